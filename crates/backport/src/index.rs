//! Where each telling line and each called name occurs in a copy, to find code under any name.

use patchsift_commit::Role;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::text::{Line, Strictness, Text, is_in_name};
use crate::tree::{Content, Tree, name_of};

/// A line in more files than this is an idiom, and points to none of them.
const MAX_FILES_OF_A_CLUE: usize = 4;

pub(crate) struct Index {
    paths: Vec<String>,
    /// A hash's upper half and a position in `paths`, sorted.
    entries: Vec<(u32, u32)>,
    /// Whether every code file could be read. If not, nothing is provably absent.
    pub is_complete: bool,
}

/// What a search for some lines found.
pub(crate) struct Matches<'a> {
    /// How many of the lines could have pointed somewhere.
    pub clues: usize,
    /// Files with how many of the clues they hold, the most first.
    pub files: Vec<(&'a str, usize)>,
}

impl Index {
    /// On one thread: other threads may be waiting for it inside the pool.
    pub fn of(tree: &Tree) -> Self {
        let mut index = Self { paths: Vec::new(), entries: Vec::new(), is_complete: true };
        // By name alone, since a copy may be vendored under any folder.
        for path in tree
            .paths()
            .filter(|path| matches!(Role::of(name_of(path)), Role::Code | Role::Generated))
        {
            match tree.content(path) {
                Content::Text(bytes) => index.add(path, &Text::new(path, bytes, Strictness::Loose)),
                Content::Binary => {}
                Content::Unreadable => index.is_complete = false,
            }
        }
        index.entries.sort_unstable();
        index.entries.dedup();
        index
    }

    fn add(&mut self, path: &str, text: &Text) {
        let file = self.paths.len() as u32;
        self.paths.push(path.into());
        self.entries.extend(
            text.lines.iter().filter(|line| line.is_telling).map(|line| (key(line.hash), file)),
        );
        for open in memchr::memchr_iter(b'(', &text.bytes) {
            let before = text.bytes[..open].trim_ascii_end();
            let name = &before[before.len()
                - before.iter().rev().take_while(|byte| is_in_name(**byte)).count()..];
            self.entries.extend((name.len() > 3).then(|| (key(xxh3_64(name)), file)));
        }
    }

    /// How many files call or define a function of this name.
    pub fn files_naming(&self, name: &str) -> usize {
        self.holders(xxh3_64(name.as_bytes())).len()
    }

    pub fn search<'a>(&self, lines: impl IntoIterator<Item = &'a Line>) -> Matches<'_> {
        let mut hashes: Vec<u64> =
            lines.into_iter().filter(|line| line.is_telling).map(|line| line.hash).collect();
        hashes.sort_unstable();
        hashes.dedup();
        let (mut clues, mut counts) = (0, FxHashMap::<&str, usize>::default());
        for holders in hashes
            .into_iter()
            .map(|hash| self.holders(hash))
            .filter(|holders| holders.len() <= MAX_FILES_OF_A_CLUE)
        {
            clues += 1;
            holders
                .iter()
                .for_each(|(_, file)| *counts.entry(&self.paths[*file as usize]).or_default() += 1);
        }
        let mut files: Vec<_> = counts.into_iter().collect();
        files.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(b.0)));
        Matches { clues, files }
    }

    fn holders(&self, hash: u64) -> &[(u32, u32)] {
        let rest = &self.entries[self.entries.partition_point(|entry| entry.0 < key(hash))..];
        &rest[..rest.partition_point(|entry| entry.0 == key(hash))]
    }
}

impl Matches<'_> {
    /// The share of the clues that the best file holds.
    pub fn best_share(&self) -> f64 {
        self.files.first().map_or(0.0, |(_, count)| *count as f64 / self.clues as f64)
    }
}

fn key(hash: u64) -> u32 {
    (hash >> 32) as u32
}
