//! Inflates git objects.

use std::sync::Arc;

use gix::ObjectId;
use gix::objs::{Find, FindHeader};

use crate::Error;
use crate::packs::{Packs, Scratch};
use crate::recent::{Place, Recent};

/// Larger files are listed but not compared.
const MAX_BLOB_BYTES: usize = 8 << 20;
/// Stops a crafted object from exhausting memory while it is inflated.
pub(crate) const MAX_OBJECT_BYTES: usize = 128 << 20;
/// For the delta chains that [`Packs`] leaves to the store.
const STORE_CACHE_BYTES: usize = 16 << 20;

pub type Bytes = Arc<[u8]>;

#[derive(Clone)]
pub enum Blob {
    Present(Bytes),
    Missing,
    TooLarge,
}

/// What the threads that read one repository share.
pub(crate) struct Shelf {
    packs: Packs,
    recent: Recent,
}

impl Shelf {
    pub fn new(store: &gix::odb::Store) -> Self {
        Self { packs: Packs::open(store, MAX_OBJECT_BYTES), recent: Recent::new() }
    }
}

/// One thread's way to the objects.
pub(crate) struct Objects {
    shelf: Arc<Shelf>,
    store: gix::OdbHandle,
    scratch: Scratch,
}

impl Objects {
    pub fn new(shelf: Arc<Shelf>, mut store: gix::OdbHandle) -> Self {
        store.set_pack_cache(|| {
            Box::new(gix::odb::pack::cache::lru::MemoryCappedHashmap::new(STORE_CACHE_BYTES))
        });
        Self { shelf, store, scratch: Scratch::default() }
    }

    pub fn get(&mut self, id: ObjectId) -> Result<Bytes, Error> {
        let (Shelf { packs, recent }, place) = (&*self.shelf, Place::Elsewhere(id));
        if let Some(bytes) = packs.find(id, recent, &mut self.scratch).or_else(|| recent.get(place))
        {
            return Ok(bytes);
        }
        let found = self.store.try_find(&id, &mut self.scratch.buffer).map_err(Error::damaged)?;
        let bytes = Bytes::from(found.ok_or(Error::MissingObject(id))?.data);
        recent.put(place, bytes.clone());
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
