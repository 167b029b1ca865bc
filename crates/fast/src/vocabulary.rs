//! The terms that the model knows, and the TF-IDF vector that they make of a commit.

use anyhow::Result;
use patchsift_model::Bundle;
use patchsift_model::bundle::Precision;
use patchsift_model::corpus::Viewed;
use rustc_hash::FxHashMap;

use crate::features::BLOCKS;
use crate::terms::{Key, Terms, no_message_key};

/// Columns with their values.
pub(crate) type Vector = Vec<(u32, f32)>;

const MIN_COMMITS: u32 = 10;
/// A term of only a few projects names those projects, not a kind of change.
const MIN_PROJECTS: u32 = 5;
/// The length that each block is scaled to.
const LENGTHS: [f32; BLOCKS] = [1.0, 0.9, 0.6, 0.25, 0.6];
/// Added to a block's squared length, so that a two-word message does not speak as loudly as a long one.
const DAMPING: f32 = 100.0;

/// Keys are hashes, so those that share this many leading bits are few: mostly under `NEAR`.
const RANGE_BITS: u32 = 17;
const NEAR: usize = 8;

pub(crate) struct Vocabulary {
    /// Sorted. A key's position is its column.
    keys: Vec<Key>,
    /// Each column's inverse document frequency.
    idfs: Vec<f32>,
    /// The first column of each range of keys, and then the number of columns.
    starts: Vec<u32>,
}

#[derive(Default)]
struct Spread {
    commits: u32,
    projects: u32,
    last_project: u32,
}

impl Vocabulary {
    /// A vocabulary for strangers leaves out the terms of only a few projects.
    pub fn learn<T>(
        projects: &[Viewed<T>],
        terms: fn(&T) -> &Terms,
        is_for_strangers: bool,
    ) -> Self {
        let mut spreads: FxHashMap<Key, Spread> = FxHashMap::default();
        for (number, project) in (1..).zip(projects) {
            for (key, _) in project.rows.iter().flat_map(|(_, view)| terms(view).0.iter().flatten())
            {
                let spread = spreads.entry(*key).or_default();
                spread.commits += 1;
                spread.projects += u32::from(spread.last_project != number);
                spread.last_project = number;
            }
        }
        let commits = projects.iter().map(|project| project.rows.len()).sum::<usize>() as u32;
        // A small corpus cannot afford to be so choosy.
        let min_projects =
            MIN_PROJECTS.min(projects.len().div_ceil(20) as u32) * u32::from(is_for_strangers);
        let min_commits = (commits / 5000).clamp(2, MIN_COMMITS);
        spreads
            .retain(|_, spread| spread.commits >= min_commits && spread.projects >= min_projects);
        spreads.entry(no_message_key()).or_default();
        let mut keys: Vec<Key> = spreads.keys().copied().collect();
        keys.sort_unstable();
        let idf = |key| ((1 + commits) as f32 / (1 + spreads[key].commits) as f32).ln() + 1.0;
        let idfs = keys.iter().map(idf).collect();
        Self::new(keys, idfs)
    }

    fn new(keys: Vec<Key>, idfs: Vec<f32>) -> Self {
        let mut starts = vec![0; (1 << RANGE_BITS) + 1];
        keys.iter().for_each(|key| starts[range_of(*key) + 1] += 1);
        (1..starts.len()).for_each(|range| starts[range] += starts[range - 1]);
        Self { keys, idfs, starts }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn key(&self, column: u32) -> Key {
        self.keys[column as usize]
    }

    pub fn vector(&self, terms: &Terms) -> Vector {
        let mut vector = Vector::with_capacity(terms.0.iter().map(Vec::len).sum());
        for (block, length) in terms.0.iter().zip(LENGTHS) {
            let start = vector.len();
            self.look_up(block, &mut vector);
            let squares: f32 = vector[start..].iter().map(|(_, value)| value * value).sum();
            let scale = length / (squares + DAMPING).sqrt();
            vector[start..].iter_mut().for_each(|(_, value)| *value *= scale);
        }
        vector
    }

    /// Adds the known terms, unscaled. The tables outgrow the processor's cache, so each pass
    /// avoids branching on what it loads, and many loads can be under way at once.
    fn look_up(&self, block: &[(Key, u16)], vector: &mut Vector) {
        let start = |(key, _): &(Key, u16)| self.starts[range_of(*key)] as usize;
        let mut columns: Vec<usize> = block.iter().map(start).collect();
        for (column, (key, _)) in columns.iter_mut().zip(block) {
            let near = self.keys[*column..].first_chunk::<NEAR>();
            *column += near.map_or(0, |near| near.iter().filter(|known| *known < key).count());
        }
        let mut known = vec![(0, 0); block.len()];
        let mut count = 0;
        for (mut column, (key, frequency)) in columns.into_iter().zip(block) {
            while self.keys.get(column).is_some_and(|known| known < key) {
                column += 1;
            }
            known[count] = (column, *frequency);
            count += usize::from(self.keys.get(column) == Some(key));
        }
        vector.extend(known[..count].iter().map(|(column, frequency)| {
            let frequency = if *frequency == 1 { 1.0 } else { 1.0 + f32::from(*frequency).ln() };
            (*column as u32, frequency * self.idfs[*column])
        }));
    }

    pub fn store(&self, bundle: &mut Bundle) {
        bundle.put_integers("keys", &self.keys);
        bundle.put_floats("idf", &[self.len()], &self.idfs, Precision::Int8);
    }

    pub fn load(bundle: &Bundle) -> Result<Self> {
        let keys = bundle.integers("keys")?;
        let idfs = bundle.floats("idf", &[keys.len()])?;
        Ok(Self::new(keys, idfs))
    }
}

fn range_of(key: Key) -> usize {
    (key >> (Key::BITS - RANGE_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_found_in_crowded_empty_and_last_ranges() {
        let keys: Vec<Key> = (0..40).map(|n| 2 * n).chain([1 << 20, Key::MAX - 1]).collect();
        let vocabulary = Vocabulary::new(keys.clone(), vec![1.0; keys.len()]);
        let asked = (0..99).chain([1 << 19, 1 << 20, Key::MAX - 1, Key::MAX]);
        let mut found = Vector::new();
        vocabulary.look_up(&Vec::from_iter(asked.map(|key| (key, 1))), &mut found);
        assert_eq!(Vec::from_iter(found.iter().map(|(column, _)| vocabulary.key(*column))), keys);
    }
}
