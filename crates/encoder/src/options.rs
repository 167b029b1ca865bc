//! The encoder's flags, and the sizes that its bundle keeps.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, clap::Args)]
#[group(id = "encoder")]
pub struct Options {
    /// A folder with a BERT model (config.json, model.safetensors, vocab.txt) to fine-tune, or an
    /// encoder bundle to distil
    #[arg(long, value_name = "PATH")]
    pub base: Option<PathBuf>,
    /// Keep only this many of the base's layers
    #[arg(long, value_name = "N")]
    pub encoder_layers: Option<usize>,
    /// The most tokens read of a commit, where the base is a folder
    #[arg(long, value_name = "N", default_value_t = 112)]
    pub encoder_tokens: usize,
}

/// The names are those of a BERT model's `config.json`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Sizes {
    #[serde(rename = "num_hidden_layers")]
    pub layers: usize,
    #[serde(rename = "num_attention_heads")]
    pub heads: usize,
    #[serde(rename = "hidden_size")]
    pub width: usize,
    #[serde(rename = "intermediate_size")]
    pub inner: usize,
    #[serde(rename = "max_position_embeddings")]
    pub tokens: usize,
}

impl Sizes {
    pub fn check(self) -> Result<Self> {
        ensure!((1..=48).contains(&self.layers), "an encoder has from 1 to 48 layers");
        ensure!((16..=512).contains(&self.tokens), "an encoder reads from 16 to 512 tokens");
        ensure!(
            self.width > 0 && self.width.is_multiple_of(self.heads),
            "an encoder's width is a multiple of its heads"
        );
        Ok(self)
    }
}
