//! Reads a pretrained BERT model, and gives each of our words an embedding made of its pieces.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use patchsift_neural::Vocabulary;
use patchsift_neural::kernels::Matrix;
use patchsift_neural::kernels::simd::add_scaled;
use rustc_hash::FxHashMap;
use safetensors::{Dtype, SafeTensors};

use crate::network::EMBEDDING_SCALE;
use crate::options::Sizes;

pub(crate) struct Base {
    pub sizes: Sizes,
    /// By name. A dense layer has a row for each input, as ours do.
    tensors: BTreeMap<String, Vec<f32>>,
    pieces: FxHashMap<String, usize>,
}

impl Base {
    pub fn read(folder: &Path) -> Result<Self> {
        let read =
            |name| fs::read(folder.join(name)).with_context(|| format!("cannot read {name}"));
        let sizes: Sizes = serde_json::from_slice(&read("config.json")?)
            .context("config.json is not that of a BERT model")?;
        let mut tensors = BTreeMap::new();
        for (name, tensor) in SafeTensors::deserialize(&read("model.safetensors")?)?.iter() {
            if tensor.dtype() == Dtype::F32 && !tensor.data().is_empty() {
                let values = tensor.data().as_chunks().0.iter().map(|b| f32::from_le_bytes(*b));
                let values = match tensor.shape() {
                    [_, inputs] if name.contains("encoder.layer.") => {
                        Matrix::new(values.collect(), *inputs).transposed().values().to_vec()
                    }
                    _ => values.collect(),
                };
                tensors.insert(name.trim_start_matches("bert.").to_owned(), values);
            }
        }
        let pieces =
            String::from_utf8(read("vocab.txt")?)?.lines().map(Into::into).zip(0..).collect();
        let base = Self { sizes: sizes.check()?, tensors, pieces };
        base.row(&format!("encoder.layer.{}.output.LayerNorm.weight", sizes.layers - 1), 0)?;
        Ok(base)
    }

    /// The first value of every parameter that the base has.
    pub fn parameters(
        mut self,
        vocabulary: &Vocabulary,
        tokens: usize,
    ) -> Result<BTreeMap<String, Vec<f32>>> {
        ensure!(tokens <= self.sizes.tokens, "the base reads at most {} tokens", self.sizes.tokens);
        let width = self.sizes.width;
        let mut words = vec![0.0; vocabulary.size() * width];
        for (word, row) in
            ["[UNK]"].into_iter().chain(vocabulary.words()).zip(words.chunks_mut(width))
        {
            let pieces = self.split(word);
            // Unrelated vectors add up to about the root of their number in length.
            let scale = (pieces.len() as f32).sqrt().recip() / EMBEDDING_SCALE;
            for piece in pieces {
                add_scaled(row, scale, self.row("embeddings.word_embeddings.weight", piece)?);
            }
        }
        let mut positions = vec![0.0; tokens * width];
        for (position, row) in positions.chunks_mut(width).enumerate() {
            for (table, at) in [("position", position), ("token_type", 0)] {
                let part = self.row(&format!("embeddings.{table}_embeddings.weight"), at)?;
                add_scaled(row, EMBEDDING_SCALE.recip(), part);
            }
        }
        self.tensors.extend([("words".into(), words), ("positions".into(), positions)]);
        Ok(self.tensors)
    }

    /// WordPiece: the longest known piece, again and again. What has no piece is left out.
    fn split(&self, word: &str) -> Vec<usize> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        while let Some((piece, end)) = (start + 1..=word.len()).rev().find_map(|end| {
            let text = word.get(start..end)?;
            let joined = self.pieces.get(&format!("##{text}")).filter(|_| start > 0);
            Some((*joined.or(self.pieces.get(text))?, end))
        }) {
            pieces.push(piece);
            start = end;
        }
        pieces
    }

    fn row(&self, name: &str, at: usize) -> Result<&[f32]> {
        let row = self.tensors.get(name).and_then(|all| all.chunks_exact(self.sizes.width).nth(at));
        row.with_context(|| format!("model.safetensors lacks 32-bit floats for `{name}`"))
    }
}
