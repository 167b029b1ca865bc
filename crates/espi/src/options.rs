//! The paper's variants, as flags of `patchsift train` and as a bundle's settings.

use anyhow::{Result, ensure};
use patchsift_syntax::Sampling;
use serde::{Deserialize, Serialize};

const MAX_PATHS: usize = 5000;
const MAX_HOPS: usize = 16;

#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[group(id = "espi")]
#[serde(deny_unknown_fields)]
pub struct Options {
    /// The most AST paths that stand for a commit: the paper's k
    #[arg(long, value_name = "K", default_value_t = Self::default().paths)]
    pub paths: usize,
    /// Paths drawn anew each time a commit is learned from [default: as --paths]
    #[arg(long, value_name = "K")]
    pub train_paths: Option<usize>,
    /// Within-changes paths for each within-context path
    #[arg(long, value_name = "R", default_value_t = Self::default().ratio)]
    pub ratio: f64,
    /// Rounds of message passing over the dependency graph
    #[arg(long, value_name = "T", default_value_t = Self::default().hops)]
    pub hops: usize,
    /// The share of words and subtokens that are read as unknown while learning
    #[arg(long, value_name = "SHARE", default_value_t = Self::default().hide_tokens)]
    pub hide_tokens: f64,
    /// Turn the message encoder off
    #[arg(long)]
    pub code_only: bool,
    /// Turn the code encoder off
    #[arg(long)]
    pub message_only: bool,
    /// Draw only within-changes paths
    #[arg(long)]
    pub no_context: bool,
    /// Draw only within-context paths
    #[arg(long)]
    pub no_changes: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            paths: 500,
            train_paths: None,
            ratio: 1.0,
            hops: 2,
            hide_tokens: 0.0,
            code_only: false,
            message_only: false,
            no_context: false,
            no_changes: false,
        }
    }
}

impl Options {
    pub(crate) fn check(&self) -> Result<()> {
        for (flag, paths) in [("paths", self.paths), ("train-paths", self.train_paths.unwrap_or(1))]
        {
            ensure!((1..=MAX_PATHS).contains(&paths), "--{flag} must be from 1 to {MAX_PATHS}");
        }
        ensure!((1..=MAX_HOPS).contains(&self.hops), "--hops must be from 1 to {MAX_HOPS}");
        ensure!(
            (0.0..1.0).contains(&self.hide_tokens),
            "--hide-tokens must be at least 0 and below 1"
        );
        ensure!(self.ratio > 0.0 && self.ratio.is_finite(), "--ratio must be a number above 0");
        ensure!(
            !(self.code_only && self.message_only),
            "--code-only and --message-only leave nothing to read: drop one"
        );
        ensure!(
            !(self.no_context && self.no_changes),
            "--no-context and --no-changes leave no paths: drop one, or use --message-only"
        );
        Ok(())
    }

    pub(crate) fn sampling(&self) -> Sampling {
        self.split(self.paths)
    }

    pub(crate) fn train_sampling(&self) -> Sampling {
        self.split(self.train_paths.unwrap_or(self.paths))
    }

    fn split(&self, paths: usize) -> Sampling {
        match (self.no_context, self.no_changes) {
            (true, _) => Sampling { within_changes: paths, within_context: 0 },
            (_, true) => Sampling { within_changes: 0, within_context: paths },
            _ => Sampling::new(paths, self.ratio),
        }
    }
}
