//! The flags of `patchsift train` that every neural model obeys.

use std::path::PathBuf;

use anyhow::{Result, ensure};

#[derive(Clone, Debug, clap::Args)]
pub struct TrainerOptions {
    /// The most passes over the training commits
    #[arg(long, value_name = "N", default_value_t = Self::default().epochs)]
    pub epochs: usize,
    /// Stop after this many epochs without a better validation figure
    #[arg(long, value_name = "N", default_value_t = Self::default().patience)]
    pub patience: usize,
    /// Commits in one step of Adam
    #[arg(long, value_name = "N", default_value_t = Self::default().batch_size)]
    pub batch_size: usize,
    /// The size of Adam's steps
    #[arg(long, value_name = "RATE", default_value_t = Self::default().learning_rate)]
    pub learning_rate: f32,
    /// The steps over which their size grows to that
    #[arg(long, value_name = "N", default_value_t = Self::default().warm_up)]
    pub warm_up: u64,
    /// Negatives drawn anew in each epoch from each project's sampled history
    #[arg(long, value_name = "N", default_value_t = Self::default().epoch_negatives)]
    pub epoch_negatives: usize,
    /// Draw this many for each of the project's fixes instead
    #[arg(long, value_name = "N", conflicts_with = "epoch_negatives")]
    pub negatives_per_fix: Option<f32>,
    /// Give the loss each project's share of fixes, so that the model need not learn it
    #[arg(long)]
    pub project_priors: bool,
    /// Validate and keep the weights' running mean over about this many epochs; 0 for none
    #[arg(long, value_name = "EPOCHS", default_value_t = Self::default().averaging)]
    pub averaging: f32,
    /// Start word embeddings from this file, as tools/word_vectors.py writes it
    #[arg(long, value_name = "FILE")]
    pub word_vectors: Option<PathBuf>,
    /// Time between checkpoints within an epoch
    #[arg(long, value_name = "SECONDS", default_value_t = Self::default().checkpoint_every)]
    pub checkpoint_every: u64,
    /// Where to train
    #[arg(long, value_enum, default_value_t)]
    pub device: Device,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Device {
    #[default]
    Cpu,
    /// The first NVIDIA GPU; needs a build with the `cuda` feature
    Cuda,
}

impl Default for TrainerOptions {
    fn default() -> Self {
        Self {
            epochs: 30,
            patience: 3,
            batch_size: 32,
            learning_rate: 0.001,
            warm_up: 0,
            epoch_negatives: 100,
            negatives_per_fix: None,
            project_priors: false,
            averaging: 0.5,
            word_vectors: None,
            checkpoint_every: 60,
            device: Device::Cpu,
        }
    }
}

impl TrainerOptions {
    /// Cheap, so a model may call it before it reads its corpus.
    pub fn check(&self) -> Result<()> {
        for (flag, count) in [
            ("epochs", self.epochs),
            ("patience", self.patience),
            ("batch-size", self.batch_size),
            ("epoch-negatives", self.epoch_negatives),
        ] {
            ensure!(count > 0, "--{flag} must be at least 1");
        }
        let is_rate = self.learning_rate > 0.0 && self.learning_rate <= 1.0;
        ensure!(is_rate, "--learning-rate must be above 0 and at most 1");
        ensure!(
            self.negatives_per_fix.is_none_or(|n| n > 0.0),
            "--negatives-per-fix must be above 0"
        );
        ensure!((0.0..=100.0).contains(&self.averaging), "--averaging must be from 0 to 100");
        ensure!(
            self.device == Device::Cpu || cfg!(feature = "cuda"),
            "this patchsift was built without CUDA: drop --device, or see docs/neural-training.md"
        );
        Ok(())
    }

    /// Without what leaves the result alone. The word vectors show in the first weights.
    pub(super) fn decisive(&self) -> Self {
        Self { word_vectors: None, checkpoint_every: 0, ..self.clone() }
    }
}
