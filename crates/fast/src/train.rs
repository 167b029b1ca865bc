//! Trains the model on a corpus.

use anyhow::{Result, ensure};
use patchsift_commit::Commit;
use patchsift_model::bundle::Precision;
use patchsift_model::corpus::{Split, Viewed};
use patchsift_model::weakness::Family;
use patchsift_model::{Bundle, Training};
use serde::{Deserialize, Serialize};

use crate::regression::{self, Example, Fit};
use crate::terms::Terms;
use crate::vocabulary::Vocabulary;
use crate::weaknesses::Weaknesses;
use crate::{KIND, Settings};

const FOLDS: usize = 3;
/// What the copy of an example without its message weighs beside it.
const BARE_WEIGHT: f32 = 0.3;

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

struct Row {
    example: Example,
    /// The same change with no message, as many patches come.
    bare: Example,
    family: Option<&'static Family>,
    /// A project lies in one fold.
    fold: usize,
    unlabelled: bool,
}

pub fn train(options: &Options, training: Training) -> Result<Bundle> {
    ensure!(options.cost > 0.0 && options.cost.is_finite(), "--cost must be above 0");
    ensure!(
        (0.0..1.0).contains(&options.drop_suspects),
        "--drop-suspects must be from 0 to below 1"
    );
    let Training { corpus, seed, progress, .. } = training;
    let projects = corpus.view(Split::Train, training.train, false, progress, |commit| {
        [Terms::of(&commit), Terms::of(&Commit { message: String::new(), ..commit })]
    })?;
    let vocabulary = Vocabulary::learn(&projects);
    let columns = vocabulary.len();
    let mut rows = rows_of(projects, &vocabulary, options.cost);
    let fit = |rows: &mut dyn Iterator<Item = &Row>| {
        regression::fit(&rows.map(|row| &row.example).collect::<Vec<_>>(), columns, seed, progress)
    };

    let mut suspects = suspects(&rows, options.drop_suspects, fit).into_iter();
    rows.retain(|_| suspects.next() == Some(false));
    let examples: Vec<&Example> = rows.iter().flat_map(|row| [&row.example, &row.bare]).collect();
    let Fit { weights, bias } = regression::fit(&examples, columns, seed, progress);

    let mut bundle = Bundle::new(KIND, &Settings { bias, options: options.clone() })?;
    vocabulary.store(&mut bundle);
    bundle.put_floats("weights", &[columns], &weights, Precision::Float16);
    let fixes: Vec<_> =
        rows.iter().filter_map(|row| Some((&row.example.vector, row.family?))).collect();
    Weaknesses::learn(&fixes, columns, seed).store(&mut bundle);
    Ok(bundle)
}

fn rows_of(projects: Vec<Viewed<[Terms; 2]>>, vocabulary: &Vocabulary, cost: f32) -> Vec<Row> {
    let mut rows = Vec::new();
    for (number, viewed) in projects.into_iter().enumerate() {
        let positive_cost = cost * viewed.positive_weight();
        let pooled = viewed.project.pooled;
        for (record, [terms, bare]) in viewed.rows {
            let positive = record.label.is_positive();
            let cost = if positive { positive_cost } else { cost };
            rows.push(Row {
                example: Example { vector: vocabulary.vector(&terms), positive, cost },
                bare: Example {
                    vector: vocabulary.vector(&bare),
                    positive,
                    cost: cost * BARE_WEIGHT,
                },
                family: Family::of(&record.cwes).filter(|_| positive),
                fold: number % FOLDS,
                unlabelled: pooled && !positive,
            });
        }
    }
    rows
}

/// Marks the unlabelled commits that other projects' examples rate highest. Many are fixes that no
/// advisory links, and would teach the opposite of the truth.
fn suspects(
    rows: &[Row],
    share: f32,
    fit: impl Fn(&mut dyn Iterator<Item = &Row>) -> Fit,
) -> Vec<bool> {
    let mut suspects = vec![false; rows.len()];
    for fold in 0..FOLDS {
        let held_out =
            rows.iter().enumerate().filter(|(_, row)| row.fold == fold && row.unlabelled);
        let count = (held_out.clone().count() as f32 * share) as usize;
        if count > 0 && rows.iter().any(|row| row.fold != fold) {
            let weights = fit(&mut rows.iter().filter(|row| row.fold != fold)).weights;
            let mut scored: Vec<_> = held_out
                .map(|(at, row)| (regression::dot(&weights, &row.example.vector), at))
                .collect();
            scored.sort_by(|a, b| b.0.total_cmp(&a.0));
            scored[..count].iter().for_each(|(_, at)| suspects[*at] = true);
        }
    }
    suspects
}
