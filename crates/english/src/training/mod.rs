//! Trains the parser on spaCy's parses and measures it against them. Not needed to parse.

mod adam;
mod agreement;
mod corpus;
mod gradient;
mod oracle;

use std::cmp::Reverse;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rustc_hash::FxHashMap;

use crate::matrix::Matrix;
use crate::{features, parser};
use adam::Adam;
pub use agreement::{Agreement, Counts};
pub use corpus::Corpus;
use gradient::{Example, Pass, Weights};

/// As many embeddings as fit in a file of 3 MB.
const MAX_FEATURES: usize = 26_000;
/// Rarer features get no embedding, so the network also learns from words it does not know.
const MIN_OCCURRENCES: usize = 3;
const BATCH_PARAGRAPHS: usize = 24;
/// The share of training in which the rate rises. Then it falls linearly to zero.
const WARM_UP: f32 = 0.02;
/// The share of training in which the parser follows only the oracle.
const GUIDED: f32 = 0.1;
/// An embedding is updated far less often than the other weights.
const EMBEDDING_RATE_FACTOR: f32 = 4.0;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {path}: {source}; tools/parser/label.py writes it")]
    Read { path: String, source: std::io::Error },
    #[error("the parses are damaged: {0}; run tools/parser/label.py again")]
    Parses(#[from] serde_json::Error),
    #[error("the corpus has {words} words and {vectors} vectors; run tools/parser/label.py again")]
    Size { words: usize, vectors: usize },
    #[error("the weights are damaged or belong to a network of other sizes; train them again")]
    Weights,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub epochs: usize,
    /// The highest learning rate.
    pub rate: f32,
    /// The weight of imitating spaCy's context vectors, beside that of its trees.
    pub imitation: f32,
    pub seed: u64,
}

/// Hands `save` the weights file after each epoch, and stops if that fails.
pub fn train<E>(
    corpus: &Corpus,
    settings: Settings,
    mut save: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<(), E> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(settings.seed);
    let features = frequent_features(corpus);
    let mut examples = examples(corpus, &features);
    let mut gradient = Weights::zeros(features.len());
    let mut weights = random_weights(features.len(), &mut rng);
    let mut embedding_adam = Adam::new(&weights.embeddings);
    let mut dense_adams: Vec<_> = weights.dense().map(|matrix| Adam::new(matrix)).collect();

    let batches = examples.len().div_ceil(BATCH_PARAGRAPHS);
    for epoch in 0..settings.epochs {
        examples.shuffle(&mut rng);
        for (index, batch) in examples.chunks(BATCH_PARAGRAPHS).enumerate() {
            let done = (epoch * batches + index) as f32 / (settings.epochs * batches) as f32;
            let (imitation, explores) = (settings.imitation, done > GUIDED);
            Pass { weights: &weights, gradient: &mut gradient, imitation, explores, loss: 0.0 }
                .run(batch);

            let rate = settings.rate * (done / WARM_UP).min(1.0 - done);
            let dense = weights.dense().zip(gradient.dense()).zip(&mut dense_adams);
            for ((matrix, gradient), adam) in dense {
                adam.step(matrix, gradient, 0..matrix.height(), rate);
            }
            let (rows, rate) = (used_rows(batch), rate * EMBEDDING_RATE_FACTOR);
            embedding_adam.step(&mut weights.embeddings, &mut gradient.embeddings, rows, rate);
        }
        save(&parser::write(&features, &weights.embeddings, weights.network.clone()))?;
    }
    Ok(())
}

/// The features that get an embedding, most frequent first.
fn frequent_features(corpus: &Corpus) -> Vec<u32> {
    let mut counts = FxHashMap::<u32, usize>::default();
    for paragraph in corpus.paragraphs() {
        for feature in features::of_words(&paragraph.text, &paragraph.spans).into_iter().flatten() {
            *counts.entry(feature).or_default() += 1;
        }
    }
    let mut counts: Vec<_> = counts.into_iter().filter(|&(_, n)| n >= MIN_OCCURRENCES).collect();
    counts.sort_unstable_by_key(|&(feature, count)| (Reverse(count), feature));
    counts.into_iter().take(MAX_FEATURES).map(|(feature, _)| feature).collect()
}

fn examples<'a>(corpus: &'a Corpus, features: &[u32]) -> Vec<Example<'a>> {
    let row_of: FxHashMap<u32, u32> = features.iter().copied().zip(0..).collect();
    let mut unread = &corpus.vectors[..];
    let examples = corpus.paragraphs().map(|paragraph| {
        let words = features::of_words(&paragraph.text, &paragraph.spans);
        let vectors;
        (vectors, unread) = unread.split_at(words.len() * corpus::VECTOR_WIDTH);
        let rows = words.iter().map(|word| word.map(|feature| row_of.get(&feature).copied()));
        Example { rows: rows.collect(), attachments: &paragraph.attachments, vectors }
    });
    examples.collect()
}

/// The embeddings that `batch` reads, once each.
fn used_rows(batch: &[Example]) -> impl Iterator<Item = usize> {
    let words = batch.iter().flat_map(|example| &example.rows);
    let mut rows: Vec<u32> = words.flatten().flatten().copied().collect();
    rows.sort_unstable();
    rows.dedup();
    rows.into_iter().map(|row| row as usize)
}

fn random_weights(features: usize, rng: &mut Xoshiro256PlusPlus) -> Weights {
    let mut weights = Weights::zeros(features);
    let mut fill = |matrix: &mut Matrix, limit: f32| {
        matrix.values.fill_with(|| rng.random_range(-limit..limit));
    };
    fill(&mut weights.embeddings, 0.2);
    weights.dense().for_each(|matrix| fill(matrix, 0.06));
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARSE: &str = r#"[{"text": "Fix the leak", "spans": [[0, 3], [4, 7], [8, 12]],
        "heads": [0, 2, 0], "relations": ["ROOT", "det", "dobj"]}]"#;

    fn corpus(parse: &str, words: usize) -> Result<Corpus, Error> {
        Corpus::new(parse.repeat(3).as_bytes(), vec![0; 3 * words * corpus::VECTOR_WIDTH])
    }

    #[test]
    fn a_small_corpus_is_learned_and_a_cut_file_is_refused() {
        let corpus = corpus(PARSE, 3).unwrap();
        let mut file = Vec::new();
        let settings = Settings { epochs: 8, rate: 0.002, imitation: 0.1, seed: 1 };
        train(&corpus, settings, |weights| {
            file = weights.to_vec();
            Ok::<_, ()>(())
        })
        .unwrap();
        assert_eq!(Agreement::measure(&file, &corpus).unwrap().all.same_head_and_relation, 9);
        for length in [0, 100, file.len() - 1] {
            assert!(matches!(Agreement::measure(&file[..length], &corpus), Err(Error::Weights)));
        }
    }

    #[test]
    fn damaged_corpora_are_refused() {
        assert!(matches!(corpus(PARSE, 2), Err(Error::Size { words: 9, vectors: 6 })));
        for (good, bad) in [("12", "13"), ("[0, 2, 0]", "[0, 3, 0]"), ("det", "neigh")] {
            assert!(matches!(corpus(&PARSE.replace(good, bad), 3), Err(Error::Parses(_))));
        }
    }
}
