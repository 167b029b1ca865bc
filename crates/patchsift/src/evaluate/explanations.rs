//! Checks a model's explanations on the fixes of a split.

use anyhow::Result;
use patchsift_commit::{Commit, Hunk, Line, LineKind};
use patchsift_model::corpus::{Label, Sample, Split};
use patchsift_model::weakness::Family;
use patchsift_model::{Corpus, Progress};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::Figure;
use crate::Ranker;

/// In a smaller change, the evidence and a random choice are much the same lines.
const MIN_CHANGED_LINES: usize = 10;

struct Checked {
    ranked: Vec<&'static Family>,
    shown: Option<&'static Family>,
    /// How far the score falls without the evidence lines, and without as many random ones.
    drops: Option<[f64; 2]>,
}

pub fn explanation_figures(
    corpus: &Corpus,
    split: Split,
    share: f64,
    ranker: &Ranker,
    progress: &dyn Progress,
) -> Result<Vec<Figure>> {
    let fixes_only = Sample { negatives: Some(0), share };
    let corpus = corpus.with_history(split, ranker.model(), progress)?;
    let projects =
        corpus.view(split, fixes_only, false, progress, |commit| check(ranker, &commit))?;
    let fixes = || {
        projects
            .iter()
            .flat_map(|project| &project.rows)
            .filter(|(record, _)| record.label == Label::Fix)
    };
    let known = || {
        let with_family =
            fixes().filter_map(|(record, checked)| Some((Family::of(&record.cwes)?, checked)));
        with_family.filter(|(_, checked)| !checked.ranked.is_empty())
    };
    let within =
        |top| {
            mean(known().map(|(family, checked)| {
                checked.ranked.iter().take(top).any(|f| *f == family).into()
            }))
        };
    let drop = |which: usize| mean(fixes().filter_map(|(_, checked)| Some(checked.drops?[which])));
    let figures = [
        ("weakness_top1", within(1)),
        ("weakness_top3", within(3)),
        ("weakness_shown", mean(known().map(|(_, checked)| checked.shown.is_some().into()))),
        (
            "weakness_right_when_shown",
            mean(known().filter_map(|(family, checked)| Some((checked.shown? == family).into()))),
        ),
        ("drop_without_evidence", drop(0)),
        ("drop_without_random_lines", drop(1)),
    ];
    Ok(figures.map(|(name, value)| Figure { name, value }).into())
}

fn check(ranker: &Ranker, commit: &Commit) -> Checked {
    let ranked =
        ranker.model().explain(commit).weaknesses.into_iter().map(|(family, _)| family).collect();
    let mut finding = ranker.assess(commit, "");
    ranker.add_evidence(&mut finding, commit);
    let evidence = &finding.evidence;

    let lines = commit.files.iter().flat_map(|file| file.lines().map(|line| (&*file.path, line)));
    let mut changed: Vec<_> = lines.filter(|(_, line)| line.kind != LineKind::Context).collect();
    let drops = (changed.len() >= MIN_CHANGED_LINES && !evidence.lines.is_empty()).then(|| {
        changed.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(Sample::rank(&commit.message)));
        let random = &changed[..evidence.lines.len()];
        let lessened = [
            without(commit, |path, line| evidence.has_line(path, line)),
            without(commit, |path, line| random.contains(&(path, line))),
        ];
        lessened.map(|commit| finding.score - ranker.assess(&commit, "").score)
    });
    Checked { ranked, shown: evidence.weakness.map(|(family, _)| family), drops }
}

fn without(commit: &Commit, is_removed: impl Fn(&str, Line) -> bool) -> Commit {
    let mut lessened = commit.clone();
    for file in &mut lessened.files {
        for hunk in &mut file.hunks {
            let mut kept = Hunk::new(hunk.old_start, hunk.new_start, &hunk.heading);
            for line in hunk.lines().filter(|line| !is_removed(&file.path, *line)) {
                kept.push(line.kind, line.text);
            }
            *hunk = kept;
        }
    }
    lessened
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}
