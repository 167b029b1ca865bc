//! Scores a corpus's split with a model, and says how well it did.

mod bootstrap;
mod curves;
mod explanations;
mod figures;
mod groups;
pub mod plot;

use std::ops::RangeInclusive;

use anyhow::Result;
use patchsift_commit::Commit;
use patchsift_model::corpus::{Label, Sample, Split, Viewed};
use patchsift_model::{Corpus, Progress};

pub use bootstrap::intervals;
pub use explanations::explanation_figures;
pub use figures::Figure;
pub use groups::GroupRecall;

use crate::{Day, Ranker};

/// One model's scores for the fixes and negatives of a split.
#[derive(Clone)]
pub struct Scored {
    pub projects: Vec<Viewed<f64>>,
    /// For each project's rows, the changed lines that a reader would go through.
    pub efforts: Vec<Vec<u64>>,
    /// For each project's rows, the year of the commit. Resamples have none.
    years: Vec<Vec<Option<i16>>>,
}

/// What a model is given of each commit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Form {
    /// All that a repository gives
    #[default]
    Commit,
    /// The message and the diff, with no history and no source around the hunks
    Patch,
    /// The diff alone
    Diff,
}

pub fn score(
    corpus: &Corpus,
    split: Split,
    sample: Sample,
    ranker: &Ranker,
    form: Form,
    progress: &dyn Progress,
) -> Result<Scored> {
    let is_whole = form == Form::Commit;
    let corpus =
        if is_whole { &corpus.with_history(split, ranker.model(), progress)? } else { corpus };
    let mut viewed =
        corpus.view(split, sample, is_whole && ranker.needs_source(), progress, |mut commit| {
            if form == Form::Diff {
                commit.message.clear();
            }
            let year = commit.date().and_then(Day::of).map(Day::year);
            (ranker.assess(&commit, "").score, (changed_lines(&commit), year))
        })?;
    for project in &mut viewed {
        project.rows.retain(|(record, _)| matches!(record.label, Label::Fix | Label::Other));
        // No figure needs the id, and resampling copies rows many times.
        project.rows.iter_mut().for_each(|(record, _)| record.id = String::new());
    }
    let facts =
        viewed.iter().map(|project| project.rows.iter().map(|(_, (_, facts))| *facts).unzip());
    let (efforts, years): (Vec<Vec<_>>, Vec<Vec<_>>) = facts.unzip();
    Ok(Scored {
        projects: viewed.iter().map(|project| project.map(|(score, _)| *score)).collect(),
        efforts,
        years,
    })
}

/// The corpus without those commits of a split that lie outside `dates`, or have no date.
pub fn within(
    corpus: Corpus,
    split: Split,
    dates: RangeInclusive<i64>,
    progress: &dyn Progress,
) -> Result<Corpus> {
    if dates == (i64::MIN..=i64::MAX) {
        return Ok(corpus);
    }
    let viewed = corpus.view(split, Sample::ALL, false, progress, |commit| commit.date())?;
    Ok(corpus.keeping(viewed, |_, date| date.is_some_and(|date| dates.contains(&date))))
}

/// Even a commit with no lines takes a look.
fn changed_lines(commit: &Commit) -> u64 {
    let counts = commit.files.iter().filter_map(|file| file.counts);
    counts.map(|counts| u64::from(counts.added) + u64::from(counts.removed)).sum::<u64>().max(1)
}

impl Scored {
    pub fn count(&self, label: Label) -> usize {
        self.projects
            .iter()
            .flat_map(|project| &project.rows)
            .filter(|(record, _)| record.label == label)
            .count()
    }
}

#[cfg(test)]
impl Scored {
    /// One project, from rows of whether it is a fix, its score and its changed lines.
    fn of_rows(rows: &[(bool, f64, u64)]) -> Self {
        let record = |is_fix| patchsift_model::corpus::Record {
            id: String::new(),
            label: if is_fix { Label::Fix } else { Label::Other },
            silent: false,
            cwes: vec![79],
        };
        let project = patchsift_model::corpus::Project {
            name: "p".into(),
            split: Split::Test,
            language: None,
            pooled: true,
        };
        Self {
            projects: vec![Viewed {
                project,
                rows: rows.iter().map(|row| (record(row.0), row.1)).collect(),
            }],
            efforts: vec![rows.iter().map(|row| row.2).collect()],
            years: vec![vec![Some(2020); rows.len()]],
        }
    }
}
