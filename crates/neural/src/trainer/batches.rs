//! Decides which commits an epoch sees, and in what batches.

use patchsift_model::corpus::Viewed;
use rand::seq::SliceRandom;

use crate::{Random, TrainerOptions};

/// Commits are sorted by length within this many batches. More would make batches too alike.
const BATCHES_PER_BUCKET: usize = 8;

pub(super) struct Example<'a, V> {
    pub view: &'a V,
    pub is_fix: bool,
    pub weight: f32,
    /// Added to the logit in the loss, so that the network gains nothing by telling projects apart.
    pub prior: f32,
}

/// Every positive, and every negative or, of a pooled project, as many as the options say.
pub(super) fn draw<'a, V>(
    projects: &'a [Viewed<V>],
    options: &TrainerOptions,
    random: &mut Random,
) -> Vec<Example<'a, V>> {
    let mut examples = Vec::new();
    for project in projects {
        let (fixes, mut others): (Vec<_>, Vec<_>) =
            project.rows.iter().partition(|(record, _)| record.label.is_positive());
        let fix_weight = project.positive_weight();
        if project.project.pooled {
            others.shuffle(random);
            let for_fixes = |ratio: f32| (ratio * fix_weight * fixes.len() as f32).ceil() as usize;
            others.truncate(options.negatives_per_fix.map_or(options.epoch_negatives, for_fixes));
        }

        let odds = (fixes.len() as f32 * fix_weight + 1.0) / (others.len() as f32 + 1.0);
        let prior = if options.project_priors { odds.ln() } else { 0.0 };
        for (rows, is_fix, weight) in [(fixes, true, fix_weight), (others, false, 1.0)] {
            examples.extend(rows.iter().map(|(_, view)| Example { view, is_fix, weight, prior }));
        }
    }
    // Centred, so that a bare logit suits a typical project.
    let mean = examples.iter().map(|example| example.prior).sum::<f32>() / examples.len() as f32;
    examples.iter_mut().for_each(|example| example.prior -= mean);
    examples
}

/// Batches of similar length, in random order.
pub(super) fn arrange<'a, 'v, V>(
    examples: &'a mut [Example<'v, V>],
    batch_size: usize,
    length: impl Fn(&V) -> usize,
    random: &mut Random,
) -> Vec<&'a [Example<'v, V>]> {
    examples.shuffle(random);
    for bucket in examples.chunks_mut(batch_size.saturating_mul(BATCHES_PER_BUCKET)) {
        bucket.sort_by_cached_key(|example| length(example.view));
    }
    let mut batches: Vec<_> = examples.chunks(batch_size).collect();
    batches.shuffle(random);
    batches
}

#[cfg(test)]
mod tests {
    use patchsift_model::corpus::{Label, Project, Record, Split};
    use rand::SeedableRng;

    use super::*;

    /// Views 0 to 119 are fixes, and 120 to 319 are not.
    fn project(pooled: bool) -> [Viewed<usize>; 1] {
        let row = |view| {
            let label = if view < 120 { Label::Fix } else { Label::Other };
            (Record { id: String::new(), label, silent: false, cwes: vec![] }, view)
        };
        let project = Project { name: "p".into(), split: Split::Train, language: None, pooled };
        [Viewed { project, rows: (0..320).map(row).collect() }]
    }

    #[test]
    fn only_a_pooled_project_is_resampled_and_weighted() {
        let random = &mut Random::seed_from_u64(0);
        let options = TrainerOptions { epoch_negatives: 10, ..TrainerOptions::default() };
        let mut drawn = |pooled| -> Vec<(usize, f32)> {
            draw(&project(pooled), &options, random).iter().map(|e| (*e.view, e.weight)).collect()
        };
        assert_eq!(drawn(false), (0..320).map(|view| (view, 1.0)).collect::<Vec<_>>());
        let (first, second) = (drawn(true), drawn(true));
        assert_eq!((first.len(), first[119], first[120].1), (130, (119, 0.5), 1.0));
        assert_ne!(first, second);
    }

    #[test]
    fn priors_differ_as_the_projects_odds_do() {
        let projects = [project(true), project(false)].concat();
        let options = TrainerOptions {
            project_priors: true,
            epoch_negatives: 10,
            ..TrainerOptions::default()
        };
        let examples = draw(&projects, &options, &mut Random::seed_from_u64(0));
        let ratio = (examples[0].prior - examples[130].prior).exp();
        assert!((ratio - (61.0 / 11.0) / (121.0 / 201.0)).abs() < 1e-4);
        assert!(examples.iter().map(|example| example.prior).sum::<f32>().abs() < 1e-2);
    }

    #[test]
    fn batches_hold_every_commit_once_and_are_of_similar_length() {
        let (projects, random) = (project(false), &mut Random::seed_from_u64(0));
        let mut examples = draw(&projects, &TrainerOptions::default(), random);
        let batches = arrange(&mut examples, 40, |view| *view, random);
        let mut views: Vec<Vec<usize>> =
            batches.iter().map(|batch| batch.iter().map(|e| *e.view).collect()).collect();
        assert!(!views.is_sorted());
        views.sort();
        assert_eq!(views.concat(), (0..320).collect::<Vec<_>>());
    }
}
