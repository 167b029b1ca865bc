//! Follows delta chains one link at a time, and keeps every link.
//!
//! gix keeps only a chain's result, and so inflates its base again for each version of a file.

use std::cmp::Reverse;

use gix::ObjectId;
use gix::odb::pack::data::decode::entry::ResolvedBase;
use gix::odb::pack::data::{Entry, entry::Header};
use gix::odb::pack::{Bundle, cache::Never};

use crate::objects::{Bytes, Place, Recent};

/// Nearly all of a history lies in its largest packs.
const MOST_PACKS: usize = 4;
/// git makes none longer.
const LONGEST_CHAIN: usize = 4095;

pub(crate) struct Packs {
    packs: Vec<Bundle>,
    inflate: gix::zlib::Inflate,
    buffer: Vec<u8>,
}

impl Packs {
    pub fn open(store: &gix::odb::Store, most_bytes: usize) -> Self {
        let files = std::fs::read_dir(store.path().join("pack")).into_iter().flatten().flatten();
        let mut indexes: Vec<_> =
            files.filter(|file| file.path().extension().is_some_and(|end| end == "idx")).collect();
        indexes.sort_by_cached_key(|file| Reverse(file.metadata().map_or(0, |facts| facts.len())));
        // Only the store knows what a replaced object stands for.
        indexes.truncate(if store.replacements().next().is_none() { MOST_PACKS } else { 0 });
        let packs = indexes.iter().filter_map(|file| {
            let Bundle { pack, index } = Bundle::at(file.path(), store.object_hash()).ok()?;
            Some(Bundle { pack: pack.with_alloc_limit_bytes(Some(most_bytes)), index })
        });
        Self { packs: packs.collect(), inflate: Default::default(), buffer: Vec::new() }
    }

    /// `None` leaves the object, or the error, to the store.
    pub fn find(&mut self, id: ObjectId, recent: &mut Recent) -> Option<Bytes> {
        let Self { packs, inflate, buffer } = self;
        let (number, Bundle { pack, .. }, mut offset) =
            packs.iter().enumerate().find_map(|(number, bundle)| {
                Some((number, bundle, bundle.index.pack_offset_at_index(bundle.index.lookup(id)?)))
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
