//! Inflates git objects, and keeps recent ones.

use std::sync::Arc;

use gix::ObjectId;
use gix::objs::{Find, FindHeader};
use lru::LruCache;
use rustc_hash::FxBuildHasher;

use crate::Error;

/// Larger files are listed but not compared.
const MAX_BLOB_BYTES: usize = 8 << 20;
/// Each of a thread's two caches gets a share of this, within the bounds.
const ALL_THREADS_BYTES: usize = 160 << 20;
const CACHE_BYTES: [usize; 2] = [12 << 20, 40 << 20];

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
    most_bytes: usize,
}

impl Objects {
    pub fn new(mut store: gix::OdbHandle) -> Self {
        let most_bytes = (ALL_THREADS_BYTES / rayon::current_num_threads())
            .clamp(CACHE_BYTES[0], CACHE_BYTES[1]);
        store.set_pack_cache(move || {
            Box::new(gix::odb::pack::cache::lru::MemoryCappedHashmap::new(most_bytes))
        });
        Self {
            store,
            buffer: Vec::new(),
            recent: LruCache::unbounded_with_hasher(FxBuildHasher),
            recent_bytes: 0,
            most_bytes,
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
        while self.recent_bytes > self.most_bytes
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
