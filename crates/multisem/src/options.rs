//! MultiSEM's sizes and switches: flags of `patchsift train`, and a bundle's settings.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[group(id = "multisem")]
pub struct Options {
    /// Drop the token level (the paper's TL)
    #[arg(long)]
    pub no_tokens: bool,
    /// Drop the line level (SL)
    #[arg(long)]
    pub no_lines: bool,
    /// Drop the description level (DL)
    #[arg(long)]
    pub no_description: bool,
    /// The most tokens of changed lines that the token level reads
    #[arg(long, value_name = "N", default_value_t = Self::default().most_tokens)]
    pub most_tokens: usize,
    /// The most lines of the diff that are read
    #[arg(long, value_name = "N", default_value_t = Self::default().most_lines)]
    pub most_lines: usize,
    /// The most words of the message that are read
    #[arg(long, value_name = "N", default_value_t = Self::default().most_words)]
    pub most_words: usize,
    /// The most words that get an embedding of their own
    #[arg(long, value_name = "N", default_value_t = Self::default().vocabulary_size)]
    pub vocabulary_size: usize,
    /// Numbers in a word's embedding
    #[arg(long, value_name = "N", default_value_t = Self::default().embedding_size)]
    pub embedding_size: usize,
    /// The odd kernel size of each convolutional channel
    #[arg(long, value_name = "SIZES", value_delimiter = ',', default_values_t = Self::default().kernels)]
    pub kernels: Vec<usize>,
    /// Filters in each channel
    #[arg(long, value_name = "N", default_value_t = Self::default().filters)]
    pub filters: usize,
    /// Residual blocks in each channel
    #[arg(long, value_name = "N", default_value_t = Self::default().residual_blocks)]
    pub residual_blocks: usize,
    /// Tokens or lines that self-attentive pooling turns into one vector
    #[arg(long, value_name = "N", default_value_t = Self::default().window)]
    pub window: usize,
    /// How the attended vectors become one
    #[arg(long, value_enum, default_value_t = Self::default().final_pooling)]
    pub final_pooling: Pooling,
    /// The share of words, and of their embeddings' numbers, hidden while learning
    #[arg(long, value_name = "SHARE", default_value_t = Self::default().dropout)]
    pub dropout: f32,
    /// The share of commits that lose their message while learning; as many lose their diff
    #[arg(long, value_name = "SHARE", default_value_t = Self::default().level_dropout)]
    pub level_dropout: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    Max,
    Mean,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            no_tokens: false,
            no_lines: false,
            no_description: false,
            most_tokens: 384,
            most_lines: 128,
            most_words: 160,
            vocabulary_size: 16_000,
            embedding_size: 64,
            kernels: vec![1, 3],
            filters: 32,
            residual_blocks: 1,
            window: 2,
            final_pooling: Pooling::Max,
            dropout: 0.2,
            level_dropout: 0.25,
        }
    }
}

impl Options {
    /// The limits bound the time that one commit takes, whoever made the bundle.
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(
            !(self.no_tokens && self.no_lines && self.no_description),
            "nothing is left to read: keep one of the tokens, the lines and the description"
        );
        for (flag, value, most) in [
            ("most-tokens", self.most_tokens, 4096),
            ("most-lines", self.most_lines, 1024),
            ("most-words", self.most_words, 1024),
            ("vocabulary-size", self.vocabulary_size, 1_000_000),
            ("embedding-size", self.embedding_size, 512),
            ("filters", self.filters, 256),
            ("residual-blocks", self.residual_blocks, 8),
            ("window", self.window, 256),
        ] {
            ensure!((1..=most).contains(&value), "--{flag} must be from 1 to {most}");
        }
        ensure!(
            (1..=8).contains(&self.kernels.len())
                && self.kernels.iter().all(|size| size % 2 == 1 && *size <= 15),
            "--kernels takes up to 8 odd sizes from 1 to 15, such as 1,3,5"
        );
        ensure!((0.0..=0.9).contains(&self.dropout), "--dropout must be from 0 to 0.9");
        ensure!((0.0..=0.5).contains(&self.level_dropout), "--level-dropout must be from 0 to 0.5");
        Ok(())
    }

    /// The width of a level's vectors: all channels side by side.
    pub(crate) fn hidden_size(&self) -> usize {
        self.kernels.len() * self.filters
    }
}
