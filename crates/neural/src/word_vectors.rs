//! Starts embedding tables from pretrained word vectors.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use crate::Vocabulary;
use crate::weights::Array;

/// Marks a WordPiece that continues a word.
const CONTINUES: &str = "##";

/// A text file with a word and its numbers on each line, the most telling number first.
pub(crate) struct WordVectors {
    vectors: FxHashMap<String, Vec<f32>>,
    width: usize,
}

impl WordVectors {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || Self::parse(&std::fs::read_to_string(path)?);
        read().with_context(|| format!("cannot read word vectors from {}", path.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        let (mut vectors, mut width) = (FxHashMap::default(), None);
        for (line, number) in text.lines().zip(1..) {
            let mut fields = line.split_ascii_whitespace();
            let Some(word) = fields.next() else { continue };
            let numbers = fields.map(|field| field.parse().ok().filter(|v: &f32| v.is_finite()));
            let vector: Vec<f32> = (numbers.collect::<Option<_>>())
                .with_context(|| format!("line {number} is not a word and then numbers"))?;
            let (found, width) = (vector.len(), *width.get_or_insert(vector.len()));
            ensure!(found == width, "line {number} has {found} numbers, and the first has {width}");
            vectors.insert(word.to_owned(), vector);
        }
        Ok(Self { vectors, width: width.context("the file is empty")? })
    }

    /// Overwrites the rows of the words that it can spell, and returns how many.
    pub fn start(&self, table: &mut Array, vocabulary: &Vocabulary) -> Result<usize> {
        let width = table.shape[1];
        ensure!(
            width <= self.width,
            "the word vectors have {} numbers each, and the model needs {width}: export wider ones",
            self.width
        );
        let mut started = 0;
        for (word, row) in vocabulary.words().zip(table.values_mut().chunks_mut(width).skip(1)) {
            let Some(pieces) = self.pieces(&word.to_lowercase()) else { continue };
            let sum: Vec<f32> = (0..width).map(|at| pieces.iter().map(|p| p[at]).sum()).collect();
            // The row keeps its length, which the model chose.
            let scale = length(row) / length(&sum);
            if scale.is_finite() {
                row.iter_mut().zip(sum).for_each(|(value, sum)| *value = sum * scale);
                started += 1;
            }
        }
        Ok(started)
    }

    /// Spells a word from the longest pieces, as WordPiece does.
    fn pieces(&self, word: &str) -> Option<Vec<&[f32]>> {
        let (mut pieces, mut rest) = (Vec::new(), word);
        while !rest.is_empty() {
            let prefix = if pieces.is_empty() { "" } else { CONTINUES };
            let (vector, end) = (1..=rest.len()).rev().find_map(|end| {
                Some((self.vectors.get(&format!("{prefix}{}", rest.get(..end)?))?, end))
            })?;
            pieces.push(vector.as_slice());
            rest = &rest[end..];
        }
        Some(pieces)
    }
}

fn length(vector: &[f32]) -> f32 {
    vector.iter().map(|value| value * value).sum::<f32>().sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_spelled_from_pieces_and_keep_their_rows_length() {
        let vectors = WordVectors::parse("over 3 0 9\n##flow 0 4 9\n##f 7 7 7\n").unwrap();
        let values = vec![1.0, 1.0, 10.0, 0.0, 2.0, 2.0].into();
        let mut table = Array { shape: [3, 2], is_table: true, values };
        assert_eq!(vectors.start(&mut table, &Vocabulary::new(["Overflow", "é"])).unwrap(), 1);
        assert_eq!(*table.values, [1.0, 1.0, 6.0, 8.0, 2.0, 2.0]);
    }

    #[test]
    fn a_malformed_line_is_named() {
        for text in ["a 1 2\nb 1\n", "a 1 2\nb 1 x\n", "a 1 2\nb 1 NaN\n"] {
            assert!(WordVectors::parse(text).err().unwrap().to_string().starts_with("line 2 "));
        }
    }
}
