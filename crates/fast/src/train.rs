//! Trains the model on a corpus.

use anyhow::Result;
use patchsift_model::bundle::Precision;
use patchsift_model::corpus::Split;
use patchsift_model::{Bundle, Training};
use serde::{Deserialize, Serialize};

use crate::regression::{self, Example};
use crate::vocabulary::Vocabulary;
use crate::{KIND, Settings, features};

const FOLDS: usize = 3;

#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[group(id = "fast")]
pub struct Options {
    /// How much the loss counts against the size of the weights; higher fits more closely
    #[arg(long, default_value_t = 2.0, value_name = "C")]
    pub cost: f32,
    /// The share of unlabelled commits to drop because they look like fixes out of fold
    #[arg(long, default_value_t = 0.025, value_name = "SHARE")]
    pub drop_suspects: f32,
}

/// An example, with what decides whether it may be dropped.
struct Row {
    example: Example,
    fold: usize,
    unlabelled: bool,
}

pub fn train(options: &Options, training: Training) -> Result<Bundle> {
    anyhow::ensure!(options.cost > 0.0 && options.cost.is_finite(), "--cost must be above 0");
    anyhow::ensure!(
        (0.0..1.0).contains(&options.drop_suspects),
        "--drop-suspects must be from 0 to below 1"
    );
    let Training { corpus, seed, progress, .. } = training;
    let projects = corpus
        .view(Split::Train, training.train, false, progress, |commit| features::of(&commit))?;
    let vocabulary = Vocabulary::learn(&projects);
    let mut rows = Vec::new();
    for (number, project) in projects.into_iter().enumerate() {
        let positive_weight = project.positive_weight();
        for (record, terms) in project.rows {
            let positive = record.label.is_positive();
            let cost = options.cost * if positive { positive_weight } else { 1.0 };
            let example = Example { vector: vocabulary.vector(&terms), positive, cost };
            rows.push(Row {
                example,
                fold: number % FOLDS,
                unlabelled: project.project.pooled && !positive,
            });
        }
    }

    let fit_on = |wanted: &dyn Fn(usize) -> bool| {
        let examples: Vec<&Example> =
            (0..rows.len()).filter(|at| wanted(*at)).map(|at| &rows[at].example).collect();
        regression::fit(&examples, vocabulary.len(), seed, progress)
    };
    // Many unlabelled commits are fixes that no advisory links, and teach the opposite of the truth.
    let mut dropped = vec![false; rows.len()];
    for fold in 0..FOLDS {
        let held_out: Vec<usize> =
            (0..rows.len()).filter(|&at| rows[at].fold == fold && rows[at].unlabelled).collect();
        let suspects = (held_out.len() as f32 * options.drop_suspects) as usize;
        if suspects > 0 && rows.iter().any(|row| row.fold != fold) {
            let weights = fit_on(&|at| rows[at].fold != fold).weights;
            let mut scored: Vec<_> = held_out
                .iter()
                .map(|&at| (regression::dot(&weights, &rows[at].example.vector), at))
                .collect();
            scored.sort_by(|a, b| b.0.total_cmp(&a.0));
            scored[..suspects].iter().for_each(|(_, at)| dropped[*at] = true);
        }
    }
    let fit = fit_on(&|at| !dropped[at]);

    let mut bundle = Bundle::new(KIND, &Settings { bias: fit.bias, options: options.clone() })?;
    vocabulary.store(&mut bundle);
    bundle.put_floats("weights", &[fit.weights.len()], &fit.weights, Precision::Float16);
    Ok(bundle)
}
