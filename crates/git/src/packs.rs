//! Follows delta chains one link at a time, and keeps every link.
//!
//! gix keeps only a chain's result, and so inflates its base again for each version of a file.

use std::cmp::{Ordering, Reverse};

use gix::ObjectId;
use gix::odb::pack::data::decode::entry::ResolvedBase;
use gix::odb::pack::data::{Entry, entry::Header};
use gix::odb::pack::{Bundle, cache::Never, index};

use crate::Bytes;
use crate::recent::{Place, Recent};

/// Nearly all of a history lies in its largest packs.
const MOST_PACKS: usize = 4;
/// git makes none longer.
const LONGEST_CHAIN: usize = 4095;

pub(crate) struct Packs(Vec<Bundle>);

#[derive(Default)]
pub(crate) struct Scratch {
    inflate: gix::zlib::Inflate,
    pub buffer: Vec<u8>,
}

impl Packs {
    pub fn open(store: &gix::odb::Store, most_bytes: usize) -> Self {
        let folders = store.alternate_db_paths().into_iter().flatten().chain([store.path().into()]);
        let files =
            folders.flat_map(|folder| std::fs::read_dir(folder.join("pack"))).flatten().flatten();
        let mut indexes: Vec<_> =
            files.filter(|file| file.path().extension().is_some_and(|end| end == "idx")).collect();
        indexes.sort_by_cached_key(|file| Reverse(file.metadata().map_or(0, |facts| facts.len())));
        // Only the store knows what a replaced object stands for.
        indexes.truncate(if store.replacements().next().is_none() { MOST_PACKS } else { 0 });
        let packs = indexes.iter().filter_map(|file| {
            let Bundle { pack, index } = Bundle::at(file.path(), store.object_hash()).ok()?;
            Some(Bundle { pack: pack.with_alloc_limit_bytes(Some(most_bytes)), index })
        });
        Self(packs.collect())
    }

    /// `None` leaves the object, or the error, to the store.
    pub fn find(&self, id: ObjectId, recent: &Recent, scratch: &mut Scratch) -> Option<Bytes> {
        let Scratch { inflate, buffer } = scratch;
        let (number, pack, mut offset) =
            self.0.iter().enumerate().find_map(|(number, Bundle { pack, index })| {
                Some((number, pack, index.pack_offset_at_index(position(index, id)?)))
            })?;
        let mut chain = Vec::new();
        let mut object = loop {
            if let Some(known) = recent.get(Place::Packed(number, offset)) {
                break known;
            }
            let entry = pack.entry(offset).ok()?;
            let base = match entry.header {
                Header::OfsDelta { base_distance } if chain.len() < LONGEST_CHAIN => {
                    Some(entry.checked_base_pack_offset(base_distance)?)
                }
                header if header.is_delta() => return None,
                _ => None,
            };
            chain.push((offset, entry));
            let Some(base) = base else { break Bytes::default() };
            offset = base;
        };
        for (offset, entry) in chain.into_iter().rev() {
            // Posing as a delta against another pack's object makes gix ask for the base.
            let header = if entry.header.is_delta() {
                Header::RefDelta { base_id: id }
            } else {
                entry.header
            };
            let give_base = |_: &gix::oid, out: &mut Vec<u8>| {
                out.clear();
                out.extend_from_slice(&object);
                Ok(Some(ResolvedBase::OutOfPack { kind: gix::objs::Kind::Blob, end: out.len() }))
            };
            pack.decode_entry(Entry { header, ..entry }, buffer, inflate, &give_base, &mut Never)
                .ok()?;
            object = Bytes::from(&buffer[..]);
            recent.put(Place::Packed(number, offset), object.clone());
        }
        Some(object)
    }
}

/// Hashes are spread evenly, so guessing from an id's value touches far less memory than halving does.
fn position(index: &index::File, id: ObjectId) -> Option<u32> {
    const GUESSES: usize = 12;
    let count = i64::from(index.num_objects());
    let even_place = |id: &gix::oid| {
        let start = id.as_bytes().first_chunk().map_or(0, |bytes| u32::from_be_bytes(*bytes));
        ((u64::from(start) * count as u64) >> 32) as i64
    };
    let (mut first, mut last, mut guess) = (0, count - 1, even_place(&id));
    for _ in 0..GUESSES {
        if first > last {
            return None;
        }
        let at = guess.clamp(first, last);
        let found = index.oid_at_index(at as u32);
        match found.cmp(&id) {
            Ordering::Equal => return Some(at as u32),
            Ordering::Less => first = at + 1,
            Ordering::Greater => last = at - 1,
        }
        guess = at + even_place(&id) - even_place(found);
    }
    index.lookup(id)
}
