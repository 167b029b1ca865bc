//! Scores a corpus's split with one or more models, and says how well they did.

mod bootstrap;
mod curves;
mod explanations;
mod figures;
mod groups;
pub mod plot;

use std::ops::RangeInclusive;

use anyhow::Result;
use patchsift_commit::Commit;
use patchsift_model::corpus::{Label, Record, Sample, Split, Viewed};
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

/// One [`Scored`] for each ranker, from one pass over the corpus.
pub fn score(
    corpus: &Corpus,
    split: Split,
    sample: Sample,
    rankers: &[Ranker],
    with_messages: bool,
    progress: &dyn Progress,
) -> Result<Vec<Scored>> {
    let with_source = rankers.iter().any(Ranker::needs_source);
    let mut viewed = corpus.view(split, sample, with_source, progress, |mut commit| {
        if !with_messages {
            commit.message.clear();
        }
        let scores: Vec<f64> =
            rankers.iter().map(|ranker| ranker.assess(&commit, "").score).collect();
        (scores, (changed_lines(&commit), commit.date().and_then(Day::of).map(Day::year)))
    })?;
    for project in &mut viewed {
        project.rows.retain(|(record, _)| matches!(record.label, Label::Fix | Label::Other));
    }
    let facts =
        viewed.iter().map(|project| project.rows.iter().map(|(_, (_, facts))| *facts).unzip());
    let (efforts, years): (Vec<Vec<_>>, Vec<Vec<_>>) = facts.unzip();
    let scored_by = |ranker: usize| {
        let projects = viewed.iter().map(|Viewed { project, rows }| {
            // No figure needs the id, and resampling copies rows many times.
            let rows = rows.iter().map(|(record, (scores, _))| {
                (Record { id: String::new(), ..record.clone() }, scores[ranker])
            });
            Viewed { project: project.clone(), rows: rows.collect() }
        });
        Scored { projects: projects.collect(), efforts: efforts.clone(), years: years.clone() }
    };
    Ok((0..rankers.len()).map(scored_by).collect())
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
        let record = |is_fix| Record {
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
