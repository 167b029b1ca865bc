//! Inflates git objects, and keeps recent ones.

use std::sync::Arc;

use gix::ObjectId;
use gix::objs::{Find, FindHeader};
use lru::LruCache;
use rustc_hash::FxBuildHasher;

use crate::Error;
use crate::packs::Packs;

/// Larger files are listed but not compared.
const MAX_BLOB_BYTES: usize = 8 << 20;
/// Stops a crafted object from exhausting memory while it is inflated.
pub(crate) const MAX_OBJECT_BYTES: usize = 128 << 20;
/// Each thread's cache gets a share of this, within the bounds.
const ALL_THREADS_BYTES: usize = 192 << 20;
const CACHE_BYTES: [usize; 2] = [16 << 20, 48 << 20];

pub type Bytes = Arc<[u8]>;

#[derive(Clone)]
pub enum Blob {
    Present(Bytes),
    Missing,
    TooLarge,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    /// A pack's number, and an offset in it.
    Packed(usize, u64),
    Elsewhere(ObjectId),
}

/// What one commit reads as "before", an older one reads as "after".
pub(crate) struct Recent {
    objects: LruCache<Place, Bytes, FxBuildHasher>,
    bytes: usize,
    most_bytes: usize,
}

impl Recent {
    pub fn get(&mut self, place: Place) -> Option<Bytes> {
        self.objects.get(&place).cloned()
    }

    pub fn put(&mut self, place: Place, object: Bytes) {
        self.bytes += object.len();
        self.objects.put(place, object);
        while self.bytes > self.most_bytes
            && let Some((_, oldest)) = self.objects.pop_lru()
        {
            self.bytes -= oldest.len();
        }
    }
}

pub(crate) struct Objects {
    packs: Packs,
    store: gix::OdbHandle,
    buffer: Vec<u8>,
    recent: Recent,
}

impl Objects {
    pub fn new(mut store: gix::OdbHandle) -> Self {
        let most_bytes = (ALL_THREADS_BYTES / rayon::current_num_threads())
            .clamp(CACHE_BYTES[0], CACHE_BYTES[1]);
        store.set_pack_cache(move || {
            Box::new(gix::odb::pack::cache::lru::MemoryCappedHashmap::new(most_bytes / 2))
        });
        let recent = Recent {
            objects: LruCache::unbounded_with_hasher(FxBuildHasher),
            bytes: 0,
            most_bytes,
        };
        Self {
            packs: Packs::open(store.store_ref(), MAX_OBJECT_BYTES),
            store,
            buffer: Vec::new(),
            recent,
        }
    }

    pub fn get(&mut self, id: ObjectId) -> Result<Bytes, Error> {
        let place = Place::Elsewhere(id);
        if let Some(bytes) =
            self.recent.get(place).or_else(|| self.packs.find(id, &mut self.recent))
        {
            return Ok(bytes);
        }
        let found = self.store.try_find(&id, &mut self.buffer).map_err(Error::damaged)?;
        let bytes = Bytes::from(found.ok_or(Error::MissingObject(id))?.data);
        self.recent.put(place, bytes.clone());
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
