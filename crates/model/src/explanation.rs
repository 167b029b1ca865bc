//! Why a model gave its score.

use std::collections::BTreeMap;

use crate::weakness::Family;

/// Weights are shares of the logit: positive ones speak for a fix.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    /// In the message's order.
    pub words: Vec<WordWeight>,
    pub lines: Vec<LineWeight>,
    /// The share of [`patchsift_commit::Commit::past`].
    pub history: f32,
    /// If it is a fix: the likeliest family first, each with its probability.
    pub weaknesses: Vec<(&'static Family, f64)>,
}

#[derive(Clone, Copy, Debug)]
pub struct WordWeight {
    /// A byte offset in the message, within the word.
    pub at: usize,
    pub weight: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct LineWeight {
    /// A position in [`patchsift_commit::Commit::files`].
    pub file: usize,
    /// A position in that file's [`patchsift_commit::FileChange::lines`].
    pub at: usize,
    pub weight: f32,
}

/// Where in a commit a term or token stood.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// As in [`WordWeight`].
    Message {
        at: usize,
    },
    /// As in [`LineWeight`].
    Line {
        file: usize,
        at: usize,
    },
    Elsewhere,
}

impl Explanation {
    /// The weight of each word and line.
    pub fn shares(&self) -> impl Iterator<Item = (Origin, f32)> {
        let words = self.words.iter().map(|word| (Origin::Message { at: word.at }, word.weight));
        let line = |&LineWeight { file, at, weight }| (Origin::Line { file, at }, weight);
        words.chain(self.lines.iter().map(line))
    }
}

/// Adds up the shares of each word and line.
impl FromIterator<(Origin, f32)> for Explanation {
    fn from_iter<I: IntoIterator<Item = (Origin, f32)>>(shares: I) -> Self {
        let mut weights: BTreeMap<Origin, f32> = BTreeMap::new();
        shares.into_iter().for_each(|(origin, share)| *weights.entry(origin).or_default() += share);
        let mut explanation = Self::default();
        for (origin, weight) in weights {
            match origin {
                Origin::Message { at } => explanation.words.push(WordWeight { at, weight }),
                Origin::Line { file, at } => {
                    explanation.lines.push(LineWeight { file, at, weight })
                }
                Origin::Elsewhere => {}
            }
        }
        explanation
    }
}
