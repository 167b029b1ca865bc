//! Why a model gave its score.

use crate::weakness::Family;

/// Weights are shares of the logit: positive ones speak for a fix.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    /// In the message's order.
    pub words: Vec<WordWeight>,
    pub lines: Vec<LineWeight>,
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
