//! The commits just before a commit, which depend on nothing but the commit itself.

use std::collections::BinaryHeap;

use gix::ObjectId;
use gix::objs::{CommitRef, Find};
use rustc_hash::FxHashMap;

/// Merges are passed over, but a history of nothing else must not make a walk endless.
const STEPS_PER_COMMIT: usize = 4;

/// The part of a history's graph that has been walked. Commits go by their numbers in it.
pub struct Ancestry {
    store: gix::OdbHandle,
    buffer: Vec<u8>,
    numbers: FxHashMap<ObjectId, usize>,
    nodes: Vec<Node>,
    walks: u32,
}

struct Node {
    id: ObjectId,
    /// The committer date and the parents, once they have been read.
    links: Option<(i64, Box<[usize]>)>,
    last_walk: u32,
}

impl Ancestry {
    pub(crate) fn new(mut store: gix::OdbHandle) -> Self {
        // Otherwise each parent that a shallow clone lacks lists the pack folder again.
        store.refresh_never();
        Self {
            store,
            buffer: Vec::new(),
            numbers: FxHashMap::default(),
            nodes: Vec::new(),
            walks: 0,
        }
    }

    pub fn number(&mut self, id: ObjectId) -> usize {
        *self.numbers.entry(id).or_insert_with(|| {
            self.nodes.push(Node { id, links: None, last_walk: 0 });
            self.nodes.len() - 1
        })
    }

    /// How many commits have a number.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Takes back all numbers.
    pub fn forget(&mut self) {
        self.numbers.clear();
        self.nodes.clear();
    }

    pub fn id(&self, number: usize) -> ObjectId {
        self.nodes[number].id
    }

    /// Up to `count` ancestors that are not merges, in the order of `git log`.
    pub fn before(&mut self, commit: usize, count: usize) -> Vec<usize> {
        self.walks += 1;
        let (mut found, mut waiting) = (Vec::with_capacity(count), BinaryHeap::new());
        let mut at = commit;
        for step in 0..STEPS_PER_COMMIT * count {
            let parents = self.links(at).1.len();
            found.extend((at != commit && parents <= 1).then_some(at));
            for nth in 0..parents {
                let parent = self.links(at).1[nth];
                if std::mem::replace(&mut self.nodes[parent].last_walk, self.walks) != self.walks {
                    // Numbers depend on earlier walks, so a tie must be settled before it comes to them.
                    waiting.push((self.links(parent).0, !step, !nth, parent));
                }
            }
            match waiting.pop() {
                Some((.., next)) if found.len() < count => at = next,
                _ => break,
            }
        }
        found
    }

    /// A commit that cannot be read has no parents.
    fn links(&mut self, number: usize) -> &(i64, Box<[usize]>) {
        if self.nodes[number].links.is_none() {
            let id = self.id(number);
            let object = self.store.try_find(&id, &mut self.buffer).ok().flatten();
            let header =
                object.and_then(|object| CommitRef::from_bytes(object.data, id.kind()).ok());
            let links = header.map(|header| {
                (
                    header.committer().map_or(0, |who| who.seconds()),
                    header.parents().collect::<Vec<_>>(),
                )
            });
            let (time, parents) = links.unwrap_or_default();
            self.nodes[number].links =
                Some((time, parents.into_iter().map(|id| self.number(id)).collect()));
        }
        self.nodes[number].links.get_or_insert_default()
    }
}
