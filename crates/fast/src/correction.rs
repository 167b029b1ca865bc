//! Learns from a few labels what another model gets wrong.

use anyhow::Result;
use patchsift_commit::Commit;
use patchsift_model::corpus::{Sample, Viewed};
use patchsift_model::{Bundle, Silent};
use rayon::prelude::*;

use crate::regression::{self, Example, Fit};
use crate::terms::Terms;
use crate::train::{Options, bundle_of};
use crate::vocabulary::Vocabulary;
use crate::weaknesses::Weaknesses;

const FOLDS: u64 = 5;
const COST: f32 = 1.0;

pub struct Correction {
    /// A `fast` model whose logit is to be added. Over the labelled commits it is 0 on average.
    pub bundle: Bundle,
    /// Each commit's logit before, and after a correction that was learned without it.
    pub logits: Vec<Viewed<[f32; 2]>>,
}

/// Each commit comes with the other model's logit. The vocabulary is the labels' own, since a
/// project's own names are what the other model cannot know.
pub fn correct(projects: &[Viewed<(Commit, f32)>], seed: u64) -> Result<Correction> {
    let terms: Vec<_> = projects
        .iter()
        .map(|viewed| viewed.map(|(commit, logit)| (Terms::of(commit), *logit)))
        .collect();
    let vocabulary = Vocabulary::learn(&terms, |(terms, _)| terms, false);
    // Copies of one change share a subject, and so a fold.
    let rows: Vec<(u64, Example)> = (projects.iter().flat_map(|viewed| &viewed.rows))
        .zip(terms.iter().flat_map(|viewed| &viewed.rows))
        .map(|((record, (commit, _)), (_, (terms, offset)))| {
            let (vector, positive) = (vocabulary.vector(terms), record.label.is_positive());
            let name = Some(commit.subject()).filter(|subject| !subject.is_empty());
            let fold = Sample::rank(name.as_ref().unwrap_or(&record.id)) % FOLDS;
            (fold, Example { vector, positive, cost: COST, offset: *offset })
        })
        .collect();

    // The last fit leaves nothing out.
    let fit = |left_out| {
        let kept = rows.iter().filter(|(fold, _)| *fold != left_out);
        let examples: Vec<&Example> = kept.map(|(_, example)| example).collect();
        let weights = regression::fit(&examples, vocabulary.len(), seed, &Silent).weights;
        let total: f32 = examples.iter().map(|one| regression::dot(&weights, &one.vector)).sum();
        Fit { weights, bias: -total / examples.len().max(1) as f32 }
    };
    let fits: Vec<Fit> = (0..=FOLDS).into_par_iter().map(fit).collect();
    let mut logits = rows.iter().map(|(fold, example)| {
        [example.offset, example.offset + fits[*fold as usize].logit(&example.vector)]
    });
    let options = Options { cost: COST, suspects: 0.0 };
    Ok(Correction {
        bundle: bundle_of(&options, &vocabulary, &fits[FOLDS as usize], &Weaknesses::default())?,
        logits: projects
            .iter()
            .map(|viewed| viewed.map(|_| logits.next().unwrap_or_default()))
            .collect(),
    })
}
