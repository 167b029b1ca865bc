//! Inflates git objects, and keeps recent ones.

use std::sync::Arc;

use gix::ObjectId;
use gix::objs::{Find, FindHeader};
use lru::LruCache;
use rustc_hash::FxBuildHasher;

use crate::Error;

/// Larger files are listed but not compared.
const MAX_BLOB_BYTES: usize = 8 << 20;
const RECENT_BYTES: usize = 32 << 20;
const DELTA_BASE_BYTES: usize = 48 << 20;

pub type Bytes = Arc<[u8]>;

#[derive(Clone)]
pub enum Blob {
    Present(Bytes),
    Missing,
    TooLarge,
}

pub(crate) struct Objects {
    store: gix::OdbHandle,
    buffer: Vec<u8>,
    /// What one commit reads as "before", an older one reads as "after".
    recent: LruCache<ObjectId, Bytes, FxBuildHasher>,
    recent_bytes: usize,
}

impl Objects {
    pub fn new(mut store: gix::OdbHandle) -> Self {
        store.set_pack_cache(|| {
            Box::new(gix::odb::pack::cache::lru::MemoryCappedHashmap::new(DELTA_BASE_BYTES))
        });
        Self {
            store,
            buffer: Vec::new(),
            recent: LruCache::unbounded_with_hasher(FxBuildHasher),
            recent_bytes: 0,
        }
    }

    pub fn get(&mut self, id: ObjectId) -> Result<Bytes, Error> {
        if let Some(bytes) = self.recent.get(&id) {
            return Ok(bytes.clone());
        }
        let found = self.store.try_find(&id, &mut self.buffer).map_err(Error::damaged)?;
        let bytes = Bytes::from(found.ok_or(Error::MissingObject(id))?.data);
        self.recent_bytes += bytes.len();
        self.recent.put(id, bytes.clone());
        while self.recent_bytes > RECENT_BYTES
            && let Some((_, oldest)) = self.recent.pop_lru()
        {
            self.recent_bytes -= oldest.len();
        }
        Ok(bytes)
    }

    /// No id stands for the empty side of an added or deleted file.
    pub fn blob(&mut self, id: Option<ObjectId>) -> Result<Blob, Error> {
        let Some(id) = id else { return Ok(Blob::Present(Bytes::default())) };
        match self.get(id) {
            Ok(bytes) if bytes.len() <= MAX_BLOB_BYTES => Ok(Blob::Present(bytes)),
            Ok(_) => Ok(Blob::TooLarge),
            Err(Error::MissingObject(_)) => Ok(Blob::Missing),
            // Asking for the size first would walk every delta chain twice.
            Err(error) => match self.store.try_header(&id) {
                Ok(Some(header)) if header.size > MAX_BLOB_BYTES as u64 => Ok(Blob::TooLarge),
                _ => Err(error),
            },
        }
    }
}
