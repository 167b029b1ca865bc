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

pub(crate) struct Vocabulary {
    /// Sorted. A key's position is its column.
    keys: Vec<Key>,
    /// Each key's column and inverse document frequency.
    columns: FxHashMap<Key, (u32, f32)>,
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
        Self::new(keys.clone(), keys.iter().map(idf))
    }

    fn new(keys: Vec<Key>, idfs: impl IntoIterator<Item = f32>) -> Self {
        let mut columns = FxHashMap::with_capacity_and_hasher(keys.len(), Default::default());
        columns.extend(keys.iter().copied().zip((0..).zip(idfs)));
        Self { keys, columns }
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
            vector.extend(block.iter().filter_map(|(key, count)| {
                let (column, idf) = self.columns.get(key)?;
                let frequency = if *count == 1 { 1.0 } else { 1.0 + f32::from(*count).ln() };
                Some((*column, frequency * idf))
            }));
            let squares: f32 = vector[start..].iter().map(|(_, value)| value * value).sum();
            let scale = length / (squares + DAMPING).sqrt();
            vector[start..].iter_mut().for_each(|(_, value)| *value *= scale);
        }
        vector
    }

    pub fn store(&self, bundle: &mut Bundle) {
        bundle.put_integers("keys", &self.keys);
        let idfs: Vec<f32> = self.keys.iter().map(|key| self.columns[key].1).collect();
        bundle.put_floats("idf", &[idfs.len()], &idfs, Precision::Int8);
    }

    pub fn load(bundle: &Bundle) -> Result<Self> {
        let keys = bundle.integers("keys")?;
        let idfs = bundle.floats("idf", &[keys.len()])?;
        Ok(Self::new(keys, idfs))
    }
}
