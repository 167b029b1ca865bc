//! Guesses a fix's weakness family: one regression a family, over the fixes' own vectors.

use anyhow::Result;
use patchsift_model::bundle::Precision;
use patchsift_model::weakness::{FAMILIES, Family};
use patchsift_model::{Bundle, Silent, sigmoid};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::regression::{self, Example};
use crate::vocabulary::Vector;

/// Of a fix with its message, and without.
const COSTS: [f32; 2] = [10.0, 5.0];
/// With fewer labelled fixes a guess would be worse than none.
const MIN_FIXES: usize = 200;
/// Terms whose weights are all smaller are not stored.
const MIN_WEIGHT: f32 = 0.08;

#[derive(Default)]
pub(crate) struct Weaknesses {
    columns: Vec<u32>,
    /// Each column's position in `columns`.
    rows: FxHashMap<u32, usize>,
    /// A row for each of `columns`, with a weight for each family.
    weights: Vec<f32>,
    /// One for each family, or none if nothing was learned.
    biases: Vec<f32>,
}

impl Weaknesses {
    /// Each fix comes with and without its message.
    pub fn learn(fixes: &[([&Vector; 2], &[&Family])], columns: usize, seed: u64) -> Self {
        if fixes.len() < MIN_FIXES {
            return Self::default();
        }
        let fit = |family: &Family| {
            let copies = fixes.iter().flat_map(|(vectors, own)| {
                vectors.iter().zip(COSTS).map(|(vector, cost)| Example {
                    vector: vector.to_vec(),
                    positive: own.contains(&family),
                    cost,
                    offset: 0.0,
                })
            });
            let examples: Vec<Example> = copies.collect();
            regression::fit(&examples.iter().collect::<Vec<_>>(), columns, seed, &Silent)
        };
        let fits: Vec<_> = FAMILIES.par_iter().map(fit).collect();
        let row = |column: u32| fits.iter().map(move |fit| fit.weights[column as usize]);
        let columns: Vec<u32> = (0..columns as u32)
            .filter(|column| row(*column).any(|weight| weight.abs() >= MIN_WEIGHT))
            .collect();
        let weights = columns.iter().flat_map(|column| row(*column)).collect();
        Self::new(columns, weights, fits.iter().map(|fit| fit.bias).collect())
    }

    fn new(columns: Vec<u32>, weights: Vec<f32>, biases: Vec<f32>) -> Self {
        Self { rows: columns.iter().copied().zip(0..).collect(), columns, weights, biases }
    }

    /// Likeliest first, with probabilities that add up to 1.
    pub fn rank(&self, vector: &Vector) -> Vec<(&'static Family, f64)> {
        let mut logits = self.biases.clone();
        for (column, value) in vector {
            if let Some(row) = self.rows.get(column) {
                let weights = &self.weights[row * FAMILIES.len()..];
                logits.iter_mut().zip(weights).for_each(|(logit, weight)| *logit += weight * value);
            }
        }
        let chances: Vec<f64> = logits.into_iter().map(|logit| sigmoid(logit.into())).collect();
        let total: f64 = chances.iter().sum();
        let mut ranked: Vec<_> =
            FAMILIES.iter().zip(chances.iter().map(|chance| chance / total)).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }

    pub fn store(&self, bundle: &mut Bundle) {
        bundle.put_integers("weakness.columns", &self.columns);
        bundle.put_floats(
            "weakness.weights",
            &[self.columns.len(), FAMILIES.len()],
            &self.weights,
            Precision::Int8,
        );
        bundle.put_floats(
            "weakness.biases",
            &[self.biases.len()],
            &self.biases,
            Precision::Float32,
        );
    }

    pub fn load(bundle: &Bundle) -> Result<Self> {
        let columns = bundle.integers("weakness.columns")?;
        let families = if columns.is_empty() { 0 } else { FAMILIES.len() };
        let weights = bundle.floats("weakness.weights", &[columns.len(), FAMILIES.len()])?;
        Ok(Self::new(columns, weights, bundle.floats("weakness.biases", &[families])?))
    }
}
