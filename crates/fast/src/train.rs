//! Trains the model on a corpus.

use anyhow::{Result, ensure};
use patchsift_commit::Commit;
use patchsift_model::bundle::Precision;
use patchsift_model::corpus::{Split, Viewed};
use patchsift_model::weakness::Family;
use patchsift_model::{Bundle, Silent, Training};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::regression::{self, Example, Fit};
use crate::terms::Terms;
use crate::vocabulary::{Vector, Vocabulary};
use crate::weaknesses::Weaknesses;
use crate::{KIND, Settings};

const FOLDS: usize = 3;
/// A commit is learned three times: whole, without its message, as many patches come, and without
/// its strongest terms, so that the weak signs that silent fixes depend on get their due.
const COPY_WEIGHTS: [f32; 3] = [0.5, 0.3, 0.5];
const QUIET_TERMS: usize = 6;
const SUSPECT_WEIGHT: f32 = 0.3;

#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[group(id = "fast")]
pub struct Options {
    /// How much the loss counts against the size of the weights; higher fits more closely
    #[arg(long, default_value_t = 2.0, value_name = "C")]
    pub cost: f32,
    /// The share of unlabelled commits to learn as fixes, because they look like fixes out of fold
    #[arg(long, default_value_t = 0.025, value_name = "SHARE")]
    pub suspects: f32,
}

struct Row {
    example: Example,
    /// The same change with no message.
    bare: Vector,
    families: Vec<&'static Family>,
}

pub fn train(options: &Options, training: Training) -> Result<Bundle> {
    ensure!(options.cost > 0.0 && options.cost.is_finite(), "--cost must be above 0");
    ensure!((0.0..1.0).contains(&options.suspects), "--suspects must be from 0 to below 1");
    let Training { seed, progress, .. } = training;
    let (vocabulary, projects) = rows(options.cost, training)?;
    let columns = vocabulary.len();
    let rows = projects.iter().flat_map(|viewed| &viewed.rows).map(|(_, row)| row);
    let fixes = rows.filter(|row| !row.families.is_empty());
    let fixes: Vec<_> =
        fixes.map(|row| ([&row.example.vector, &row.bare], &row.families[..])).collect();
    let weaknesses = Weaknesses::learn(&fixes, columns, seed);

    let fits = folds(&projects, columns, training);
    let examples = examples(projects, &fits, options.suspects);
    let fit = regression::fit(&examples.iter().collect::<Vec<_>>(), columns, seed, progress);
    bundle_of(options, &vocabulary, &fit, &weaknesses)
}

/// Each commit's copies, with the labels that other projects' commits speak against put right.
fn examples(projects: Vec<Viewed<Row>>, fits: &[Option<Fit>], suspects: f32) -> Vec<Example> {
    let logits = out_of_fold(&projects, fits);
    let [least_suspect, median] = [suspects, 0.5].map(|share| least_of_top(&logits, share));
    let mut examples = Vec::new();
    for (number, (viewed, logits)) in projects.into_iter().zip(logits).enumerate() {
        let seen_by = fits[(number + 1) % FOLDS].as_ref();
        for ((_, Row { example, bare, .. }), (_, logit)) in viewed.rows.into_iter().zip(logits.rows)
        {
            let is_checked = viewed.project.pooled && logit.is_finite() && median.is_finite();
            let (positive, cost) = match example.positive {
                // Many are fixes that no advisory links.
                false if is_checked && logit >= least_suspect => {
                    (true, example.cost * SUSPECT_WEIGHT)
                }
                // Some links name a release, or a neighbour of the fix.
                true if is_checked && logit < median => continue,
                positive => (positive, example.cost),
            };
            let quiet = seen_by.map_or_else(
                || example.vector.clone(),
                |fit| fit.without_strongest(&example.vector, QUIET_TERMS),
            );
            for (vector, weight) in [example.vector, bare, quiet].into_iter().zip(COPY_WEIGHTS) {
                examples.push(Example { vector, positive, cost: cost * weight, offset: 0.0 });
            }
        }
    }
    examples
}

pub(crate) fn bundle_of(
    options: &Options,
    vocabulary: &Vocabulary,
    fit: &Fit,
    weaknesses: &Weaknesses,
) -> Result<Bundle> {
    let mut bundle = Bundle::new(KIND, &Settings { bias: fit.bias, options: options.clone() })?;
    vocabulary.store(&mut bundle);
    bundle.put_floats("weights", &[vocabulary.len()], &fit.weights, Precision::Float16);
    weaknesses.store(&mut bundle);
    Ok(bundle)
}

/// The least logit among the highest `share` of the unlabelled commits.
fn least_of_top(projects: &[Viewed<f32>], share: f32) -> f32 {
    let rows =
        projects.iter().filter(|viewed| viewed.project.pooled).flat_map(|viewed| &viewed.rows);
    let mut logits: Vec<f32> =
        rows.filter(|(record, _)| !record.label.is_positive()).map(|(_, logit)| *logit).collect();
    logits.sort_by(|a, b| b.total_cmp(a));
    let top = &logits[..(logits.len() as f32 * share.min(1.0)) as usize];
    top.last().copied().filter(|logit| logit.is_finite()).unwrap_or(f32::INFINITY)
}

fn rows(cost: f32, training: Training) -> Result<(Vocabulary, Vec<Viewed<Row>>)> {
    let Training { corpus, train, progress, .. } = training;
    let projects = corpus.view(Split::Train, train, false, progress, |commit| {
        [Terms::of(&commit), Terms::of(&Commit { message: String::new(), ..commit })]
    })?;
    let vocabulary = Vocabulary::learn(&projects, |[terms, _]| terms, true);
    let projects = projects.into_par_iter().map(|viewed| {
        let positive_cost = cost * viewed.positive_weight();
        let rows = viewed.rows.into_iter().map(|(record, [terms, bare])| {
            let positive = record.label.is_positive();
            let cost = if positive { positive_cost } else { cost };
            let row = Row {
                example: Example { vector: vocabulary.vector(&terms), positive, cost, offset: 0.0 },
                bare: vocabulary.vector(&bare),
                families: Family::all_of(&record.cwes).filter(|_| positive).collect(),
            };
            (record, row)
        });
        Viewed { project: viewed.project, rows: rows.collect() }
    });
    let projects = projects.collect();
    Ok((vocabulary, projects))
}

/// Each fit leaves out every third project. `None` if that leaves nothing.
fn folds(projects: &[Viewed<Row>], columns: usize, training: Training) -> Vec<Option<Fit>> {
    let fit = |fold| {
        let others = projects.iter().enumerate().filter(|(number, _)| number % FOLDS != fold);
        let examples: Vec<&Example> =
            others.flat_map(|(_, viewed)| &viewed.rows).map(|(_, row)| &row.example).collect();
        (!examples.is_empty()).then(|| regression::fit(&examples, columns, training.seed, &Silent))
    };
    training.progress.start("fitting out of fold", 0);
    (0..FOLDS).into_par_iter().map(fit).collect()
}

/// With no other project to learn from, every logit is minus infinity.
fn out_of_fold(projects: &[Viewed<Row>], fits: &[Option<Fit>]) -> Vec<Viewed<f32>> {
    let scored = projects.iter().zip(fits.iter().cycle()).map(|(viewed, fit)| {
        viewed
            .map(|row| fit.as_ref().map_or(f32::NEG_INFINITY, |fit| fit.logit(&row.example.vector)))
    });
    scored.collect()
}
