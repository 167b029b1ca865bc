//! What patchsift's models share: the trait, the bundle that stores one, the corpus that
//! trains it and the figures that judge it.

pub mod bundle;
pub mod corpus;
mod explanation;
pub mod history;
pub mod metrics;
mod occlusion;
pub mod weakness;

use std::path::Path;

use patchsift_commit::Commit;

pub use bundle::Bundle;
pub use corpus::Corpus;
pub use explanation::{Explanation, LineWeight, Origin, WordWeight};

/// Scores one commit at a time, so that no score depends on its neighbours.
pub trait Model: Send + Sync {
    fn judge(&self, commit: &Commit) -> Judgement;

    /// By default from some two dozen more judgements, each with a part of the commit blanked.
    fn explain(&self, commit: &Commit) -> Explanation {
        occlusion::explain(self, commit)
    }

    /// Whether readers should fill in [`patchsift_commit::FileChange::excerpts`].
    fn needs_source(&self) -> bool {
        false
    }

    /// Whether readers should fill in [`Commit::past`].
    fn reads_history(&self) -> bool {
        false
    }

    /// The quick logit, with no history, that the past of later commits is made from.
    fn glance(&self, commit: &Commit) -> f32 {
        self.judge(commit).logit
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Judgement {
    /// Log-odds of being a security fix.
    pub logit: f32,
    /// What the user should know about how this commit was scored.
    pub note: Option<&'static str>,
}

impl From<f32> for Judgement {
    fn from(logit: f32) -> Self {
        Self { logit, note: None }
    }
}

/// What every model's `train` function is given.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    pub corpus: &'a Corpus,
    /// The part of the train split to learn from.
    pub train: corpus::Sample,
    /// The part of the validation split to stop early on.
    pub validation: corpus::Sample,
    pub seed: u64,
    /// A file for state that survives a kill. The caller removes it once the bundle is saved.
    pub checkpoint: &'a Path,
    pub progress: &'a dyn Progress,
}

/// Where long work reports. Only the binary prints.
pub trait Progress: Sync {
    /// A new stage of `steps` steps begins: 0 if they are not known.
    fn start(&self, _stage: &str, _steps: usize) {}
    /// The stage turns out to have this many.
    fn set_steps(&self, _steps: usize) {}
    fn advance(&self, _steps: usize) {}
    /// A line worth keeping, such as an epoch's figures.
    fn note(&self, _line: &str) {}
    /// Whether reading should stop early.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Progress that nobody watches.
pub struct Silent;

impl Progress for Silent {}

pub fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// Writes beside `path` and then renames, so that a kill or a full disk leaves the old file whole.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    use anyhow::Context;
    use std::io::Write;

    let partial = path.with_added_extension("partial");
    let write = || {
        let mut file = std::fs::File::create(&partial)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        std::fs::rename(&partial, path)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
