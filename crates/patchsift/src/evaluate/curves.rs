//! What a reader meets on going down the ranking.

use patchsift_model::corpus::Label;

use super::Scored;

#[derive(Clone, Copy)]
struct Step {
    score: f64,
    fixes: f64,
    commits: f64,
    lines: f64,
}

impl Scored {
    /// Recall and precision at each distinct score, over all projects together.
    pub(super) fn precision_recall(&self) -> Vec<(f64, f64)> {
        let totals = self.running_totals(0..self.projects.len());
        let fixes = totals.last().map_or(0.0, |all| all.fixes);
        totals
            .iter()
            .filter(|_| fixes > 0.0)
            .map(|read| (read.fixes / fixes, read.fixes / read.commits))
            .collect()
    }

    /// Average precision: the area under that curve, taken in steps.
    pub(super) fn pr_auc(&self) -> Option<f64> {
        let curve = self.precision_recall();
        let earlier_recalls = [0.0].into_iter().chain(curve.iter().map(|(recall, _)| *recall));
        let areas = curve
            .iter()
            .zip(earlier_recalls)
            .map(|((recall, precision), earlier)| (recall - earlier) * precision);
        (!curve.is_empty()).then(|| areas.sum())
    }

    /// For each share of a project's changed lines, the share of its fixes that are read in full
    /// within them, as a mean over the projects that have fixes.
    pub(super) fn recall_by_effort(&self, shares: &[f64]) -> Option<Vec<f64>> {
        let (mut sums, mut projects) = (vec![0.0; shares.len()], 0);
        for project in 0..self.projects.len() {
            let totals = self.running_totals(project..project + 1);
            let Some(all) = totals.last().filter(|all| all.fixes > 0.0) else { continue };
            projects += 1;
            for (sum, share) in sums.iter_mut().zip(shares) {
                let within = totals.partition_point(|read| read.lines <= share * all.lines);
                *sum += totals[..within].last().map_or(0.0, |read| read.fixes / all.fixes);
            }
        }
        (projects > 0).then(|| sums.iter().map(|sum| sum / f64::from(projects)).collect())
    }

    /// Best score first. Commits with one score are read as one step, so their order cannot matter.
    fn running_totals(&self, projects: std::ops::Range<usize>) -> Vec<Step> {
        let rows = projects.flat_map(|at| self.projects[at].rows.iter().zip(&self.efforts[at]));
        let mut steps: Vec<Step> = rows
            .map(|((record, score), lines)| Step {
                score: *score,
                fixes: f64::from(record.label == Label::Fix),
                commits: 1.0,
                lines: *lines as f64,
            })
            .collect();
        steps.sort_unstable_by(|a, b| b.score.total_cmp(&a.score));
        for at in 1..steps.len() {
            let (earlier, step) = (steps[at - 1], &mut steps[at]);
            step.fixes += earlier.fixes;
            step.commits += earlier.commits;
            step.lines += earlier.lines;
        }
        steps.chunk_by(|a, b| a.score == b.score).map(|tied| tied[tied.len() - 1]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn curves_match_a_count_by_hand() {
        let scored =
            Scored::of_rows(&[(true, 0.9, 4), (false, 0.8, 10), (true, 0.7, 6), (false, 0.1, 80)]);
        assert_eq!(scored.pr_auc(), Some(0.5 + 0.5 * 2.0 / 3.0));
        assert_eq!(
            scored.recall_by_effort(&[0.03, 0.05, 0.19, 0.2]),
            Some(vec![0.0, 0.5, 0.5, 1.0])
        );
    }
}
