//! Hashed terms, and the bags that hold them.

use patchsift_commit::Commit;
use patchsift_model::Origin;

use crate::features::{self, BLOCKS};

pub(crate) type Key = u32;

/// Where a term stood. The same word means something else in each place.
#[derive(Clone, Copy)]
pub(crate) enum Tag {
    Message = 1,
    Subject = 2,
    Added = 3,
    Removed = 4,
    Context = 5,
    Heading = 6,
    TestAdded = 7,
    OtherAdded = 8,
    Path = 9,
    Shape = 10,
    Stem = 11,
    /// More often in the added lines than in the removed ones.
    Introduced = 12,
    Dropped = 13,
    Topic = 14,
    NoMessage = 15,
}

/// What a bag remembers of a term's origin: all of it for evidence, and nothing for a score.
pub(crate) trait Trace: From<Origin> + Copy + Ord {}

impl Trace for Origin {}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Untraced;

impl From<Origin> for Untraced {
    fn from(_: Origin) -> Self {
        Self
    }
}

impl Trace for Untraced {}

pub(crate) struct Bag<T>(Vec<(Key, T)>);

impl<T> Default for Bag<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Trace> Bag<T> {
    pub fn add(&mut self, tag: Tag, word: u64, origin: impl Into<T>) {
        self.0.push((mix(tag as u64, word) as Key, origin.into()));
    }

    /// The occurrences of each distinct term.
    pub fn grouped(&mut self) -> impl Iterator<Item = &[(Key, T)]> {
        self.0.sort_unstable_by_key(|(key, _)| *key);
        self.0.chunk_by(|a, b| a.0 == b.0)
    }

    pub fn counted(&mut self) -> Vec<(Key, u16)> {
        self.grouped()
            .map(|group| (group[0].0, u16::try_from(group.len()).unwrap_or(u16::MAX)))
            .collect()
    }
}

/// Each block's distinct terms with their counts.
pub(crate) struct Terms(pub [Vec<(Key, u16)>; BLOCKS]);

impl Terms {
    pub fn of(commit: &Commit) -> Self {
        Self(features::of::<Untraced>(commit).each_mut().map(Bag::counted))
    }
}

/// Stands in for an empty message, which training makes and histories hardly hold.
pub(crate) fn no_message_key() -> Key {
    mix(Tag::NoMessage as u64, 0) as Key
}

/// FNV-1a of the lower-case text.
pub(crate) fn hash(text: &str) -> u64 {
    let step = |hash: u64, byte: u8| {
        (hash ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x100_0000_01b3)
    };
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

pub(crate) fn mix(first: u64, second: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed =
        (first.wrapping_add(1).wrapping_mul(ODD).rotate_left(29) ^ second).wrapping_mul(ODD);
    mixed ^ (mixed >> 32)
}
