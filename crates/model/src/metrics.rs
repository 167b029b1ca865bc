//! Figures that say how well scores separate fixes from other commits.

use serde::Serialize;

use crate::corpus::{Label, Viewed};

/// A project with fewer silent fixes is left out of the silent figures.
const MIN_SILENT_FIXES: usize = 3;

/// Figures over all projects' commits together.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Classification {
    pub accuracy: f64,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    pub auc: f64,
}

/// Where fixes rank within their own project, as a mean over projects.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Ranking {
    /// The share of fixes that outrank 99% of the negatives.
    pub r1: f64,
    /// The share of fixes that outrank 95% of the negatives.
    pub r5: f64,
    pub auc: f64,
}

impl Classification {
    /// A score of `threshold` or more counts as a predicted fix. An undefined ratio is 0.
    pub fn of(projects: &[Viewed<f64>], threshold: f64) -> Self {
        let fixes = sorted_scores(projects, Label::Fix);
        let others = sorted_scores(projects, Label::Other);
        let flagged =
            |scores: &[f64]| scores.len() - scores.partition_point(|score| *score < threshold);
        let (found, false_alarms) = (flagged(&fixes), flagged(&others));
        Self {
            accuracy: ratio(found + others.len() - false_alarms, fixes.len() + others.len()),
            precision: ratio(found, found + false_alarms),
            recall: ratio(found, fixes.len()),
            f1: ratio(2 * found, found + false_alarms + fixes.len()),
            auc: Ranking::among(&fixes, &others).unwrap_or_default().auc,
        }
    }
}

impl Ranking {
    /// `None` if no project has both a fix and a negative.
    pub fn of(projects: &[Viewed<f64>]) -> Option<Self> {
        Self::mean(projects.chunks(1).filter_map(|project| {
            Self::among(&sorted_scores(project, Label::Fix), &sorted_scores(project, Label::Other))
        }))
    }

    /// The same for silent fixes alone.
    pub fn of_silent(projects: &[Viewed<f64>]) -> Option<Self> {
        Self::mean(projects.chunks(1).filter_map(|project| {
            let silent = project[0]
                .rows
                .iter()
                .filter(|(record, _)| record.label == Label::Fix && record.silent);
            let fixes: Vec<f64> = silent.map(|(_, score)| *score).collect();
            Self::among(&fixes, &sorted_scores(project, Label::Other))
                .filter(|_| fixes.len() >= MIN_SILENT_FIXES)
        }))
    }

    fn among(fixes: &[f64], sorted_others: &[f64]) -> Option<Self> {
        let placed = fixes.iter().map(|score| Self::placement(*score, sorted_others));
        Self::mean(placed).filter(|_| !sorted_others.is_empty())
    }

    /// A tie counts as a random order.
    fn placement(score: f64, sorted_others: &[f64]) -> Self {
        let best = 1.0
            - ratio(sorted_others.partition_point(|other| *other <= score), sorted_others.len());
        let worst =
            1.0 - ratio(sorted_others.partition_point(|other| *other < score), sorted_others.len());
        let within = |share: f64| {
            if best == worst {
                f64::from(best < share)
            } else {
                ((share - best) / (worst - best)).clamp(0.0, 1.0)
            }
        };
        Self { r1: within(0.01), r5: within(0.05), auc: 1.0 - (best + worst) / 2.0 }
    }

    fn mean(rankings: impl Iterator<Item = Self>) -> Option<Self> {
        let rankings: Vec<Self> = rankings.collect();
        let mean = |figure: fn(&Self) -> f64| {
            rankings.iter().map(figure).sum::<f64>() / rankings.len() as f64
        };
        (!rankings.is_empty()).then(|| Self {
            r1: mean(|r| r.r1),
            r5: mean(|r| r.r5),
            auc: mean(|r| r.auc),
        })
    }
}

/// The scores of the commits with this label, lowest first.
pub fn sorted_scores(projects: &[Viewed<f64>], label: Label) -> Vec<f64> {
    let rows = projects.iter().flat_map(|project| &project.rows);
    let mut scores: Vec<f64> =
        rows.filter(|(record, _)| record.label == label).map(|(_, score)| *score).collect();
    scores.sort_by(f64::total_cmp);
    scores
}

/// The median over projects of the least score that at most `share` of their negatives reach.
pub fn typical_cut(projects: &[Viewed<f64>], share: f64) -> Option<f64> {
    let cut = |project| {
        let others = sorted_scores(project, Label::Other);
        others.iter().nth_back((others.len() as f64 * share) as usize).map(|score| score.next_up())
    };
    let mut cuts: Vec<f64> = projects.chunks(1).filter_map(cut).collect();
    cuts.sort_by(f64::total_cmp);
    cuts.get(cuts.len() / 2).copied()
}

pub(crate) fn ratio(part: usize, whole: usize) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::corpus::{Project, Record, Split};

    pub fn project(fixes: &[f64], others: &[f64]) -> Viewed<f64> {
        let row = |label, score: &f64| {
            (Record { id: String::new(), label, silent: true, cwes: vec![] }, *score)
        };
        let rows = fixes
            .iter()
            .map(|s| row(Label::Fix, s))
            .chain(others.iter().map(|s| row(Label::Other, s)));
        let project =
            Project { name: "p".into(), split: Split::Test, language: None, pooled: true };
        Viewed { project, rows: rows.collect() }
    }

    #[test]
    fn classification_matches_a_count_by_hand() {
        let figures = Classification::of(&[project(&[0.9, 0.5, 0.2], &[0.6, 0.1])], 0.5);
        assert_eq!(
            (figures.accuracy, figures.precision, figures.recall),
            (0.6, 2.0 / 3.0, 2.0 / 3.0)
        );
        assert!((figures.auc - 4.0 / 6.0).abs() < 1e-12);
    }

    #[test]
    fn ties_rank_at_random_and_projects_weigh_alike() {
        let projects = [project(&[0.5], &[0.5; 100]), project(&[1.0; 9], &[0.0; 10])];
        let ranking = Ranking::of(&projects).unwrap();
        assert_eq!((ranking.r1, ranking.r5, ranking.auc), (0.505, 0.525, 0.75));
        assert_eq!(Ranking::of_silent(&projects).unwrap().auc, 1.0);
        assert!(Ranking::of(&[project(&[1.0], &[])]).is_none());
    }
}
