//! The list of figures that `eval` reports.

use patchsift_model::corpus::Label;
use patchsift_model::metrics::{Classification, Ranking, sorted_scores};

use super::Scored;

#[derive(Clone, Copy, Debug)]
pub struct Figure {
    pub name: &'static str,
    /// `None` where the split cannot say, as when it has no silent fixes.
    pub value: Option<f64>,
}

impl Scored {
    /// A score of `threshold` or more counts as a predicted fix.
    pub fn figures(&self, threshold: f64) -> Vec<Figure> {
        let pooled = Classification::of(&self.projects, threshold);
        let others = sorted_scores(&self.projects, Label::Other);
        let cleared = others.partition_point(|score| *score < threshold);
        let recall_minus = (!others.is_empty()).then(|| cleared as f64 / others.len() as f64);
        let with_fixes = |value| (self.count(Label::Fix) > 0).then_some(value);
        let (all, silent) = (Ranking::of(&self.projects), Ranking::of_silent(&self.projects));
        let by_effort = self.recall_by_effort(&[0.05, 0.2]);
        [
            ("accuracy", Some(pooled.accuracy)),
            ("precision", with_fixes(pooled.precision)),
            ("recall", with_fixes(pooled.recall)),
            ("recall_minus", recall_minus),
            ("false_positive_rate", recall_minus.map(|recall| 1.0 - recall)),
            ("f1", with_fixes(pooled.f1)),
            ("roc_auc", recall_minus.and(with_fixes(pooled.auc))),
            ("pr_auc", self.pr_auc()),
            ("cost_effort_5", by_effort.as_ref().map(|recalls| recalls[0])),
            ("cost_effort_20", by_effort.as_ref().map(|recalls| recalls[1])),
            ("r1", all.map(|ranking| ranking.r1)),
            ("r5", all.map(|ranking| ranking.r5)),
            ("auc", all.map(|ranking| ranking.auc)),
            ("silent_r1", silent.map(|ranking| ranking.r1)),
            ("silent_r5", silent.map(|ranking| ranking.r5)),
            ("silent_auc", silent.map(|ranking| ranking.auc)),
        ]
        .map(|(name, value)| Figure { name, value })
        .into()
    }
}
