//! Recently inflated objects: what one commit reads as "before", an older one reads as "after".

use std::hash::BuildHasher;
use std::sync::{Mutex, MutexGuard};

use gix::ObjectId;
use lru::LruCache;
use rustc_hash::FxBuildHasher;

use crate::Bytes;

const BYTES_PER_THREAD: usize = 48 << 20;
const MOST_BYTES: usize = 192 << 20;
/// A part must hold several versions of a large file.
const PART_BYTES: usize = 24 << 20;
/// What the cache itself spends on an object.
const ENTRY_BYTES: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    /// A pack's number, and an offset in it.
    Packed(usize, u64),
    Elsewhere(ObjectId),
}

/// Shared by all threads, in parts so that they seldom wait for each other.
pub(crate) struct Recent(Vec<Mutex<Part>>);

#[repr(align(128))]
struct Part {
    objects: LruCache<Place, Bytes, FxBuildHasher>,
    bytes: usize,
}

impl Recent {
    pub fn new() -> Self {
        let bytes = MOST_BYTES.min(BYTES_PER_THREAD * rayon::current_num_threads());
        let part = |_| Part { objects: LruCache::unbounded_with_hasher(FxBuildHasher), bytes: 0 };
        Self((0..bytes / PART_BYTES).map(part).map(Mutex::new).collect())
    }

    pub fn get(&self, place: Place) -> Option<Bytes> {
        self.part(place).objects.get(&place).cloned()
    }

    pub fn put(&self, place: Place, object: Bytes) {
        let cost = |object: &Bytes| object.len() + ENTRY_BYTES;
        let mut part = self.part(place);
        part.bytes += cost(&object);
        part.bytes -= part.objects.put(place, object).as_ref().map_or(0, cost);
        while part.bytes > PART_BYTES
            && let Some((_, oldest)) = part.objects.pop_lru()
        {
            part.bytes -= cost(&oldest);
        }
    }

    fn part(&self, place: Place) -> MutexGuard<'_, Part> {
        // The low and the top bits choose the place within a part.
        let number = (FxBuildHasher.hash_one(place) >> 32) as usize % self.0.len();
        self.0[number].lock().expect("no thread panics with the lock")
    }
}
