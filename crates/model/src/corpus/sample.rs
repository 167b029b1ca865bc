//! Picks a stable part of a project's records.

use xxhash_rust::xxh3::xxh3_64;

use super::{Project, Record};

/// Records are chosen by a hash of their id, so a smaller sample lies within a larger one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// The most negatives taken from a pooled project.
    pub negatives: Option<usize>,
    /// The share of all records to keep, from 0 to 1.
    pub share: f64,
}

impl Sample {
    pub const ALL: Self = Self { negatives: None, share: 1.0 };

    /// Where an id falls in the sampling order.
    pub fn rank(id: &str) -> u64 {
        xxh3_64(id.as_bytes())
    }

    /// For each record, whether it is in the sample.
    pub(super) fn choose(&self, project: &Project, records: &[Record]) -> Vec<bool> {
        let mut chosen = vec![false; records.len()];
        for positive in [true, false] {
            let mut class: Vec<usize> = (0..records.len())
                .filter(|&at| records[at].label.is_positive() == positive)
                .collect();
            class.sort_by_cached_key(|&at| Self::rank(&records[at].id));
            if let Some(most) = self.negatives.filter(|_| project.pooled && !positive) {
                class.truncate(most);
            }
            class.truncate((class.len() as f64 * self.share).ceil() as usize);
            class.into_iter().for_each(|at| chosen[at] = true);
        }
        chosen
    }
}
