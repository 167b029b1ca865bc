//! Recall for each kind of weakness, each language and each year.

use std::collections::BTreeMap;

use patchsift_model::corpus::{Label, Project, Record};
use patchsift_model::weakness::Family;
use serde::Serialize;

use super::Scored;

#[derive(Clone, Debug, Serialize)]
pub struct GroupRecall {
    pub group: String,
    pub fixes: usize,
    pub recall: f64,
    /// Wilson's 95% interval, over fixes.
    pub interval: [f64; 2],
}

impl Scored {
    pub fn recall_by_weakness(&self, threshold: f64) -> Vec<GroupRecall> {
        self.recall_by(threshold, |_, record, _| Some(Family::of(&record.cwes)?.name.into()))
    }

    pub fn recall_by_language(&self, threshold: f64) -> Vec<GroupRecall> {
        self.recall_by(threshold, |project, _, _| project.language.clone())
    }

    pub fn recall_by_year(&self, threshold: f64) -> Vec<GroupRecall> {
        self.recall_by(threshold, |_, _, year| Some(year?.to_string()))
    }

    fn recall_by(
        &self,
        threshold: f64,
        group: impl Fn(&Project, &Record, Option<i16>) -> Option<String>,
    ) -> Vec<GroupRecall> {
        let mut counts: BTreeMap<String, (usize, usize)> = BTreeMap::new();
        for (viewed, years) in self.projects.iter().zip(&self.years) {
            for ((record, score), year) in viewed.rows.iter().zip(years) {
                if record.label == Label::Fix
                    && let Some(group) = group(&viewed.project, record, *year)
                {
                    let (fixes, found) = counts.entry(group).or_default();
                    *fixes += 1;
                    *found += usize::from(*score >= threshold);
                }
            }
        }
        let recall = |(group, (fixes, found))| {
            let recall = found as f64 / fixes as f64;
            GroupRecall { group, fixes, recall, interval: wilson(recall, fixes as f64) }
        };
        counts.into_iter().map(recall).collect()
    }
}

fn wilson(share: f64, count: f64) -> [f64; 2] {
    let pull = 1.96f64.powi(2) / count;
    let reach = (pull * share * (1.0 - share) + pull * pull / 4.0).sqrt();
    [-reach, reach].map(|side| ((share + pull / 2.0 + side) / (1.0 + pull)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_fixes_count_towards_a_weakness() {
        let groups = Scored::of_rows(&[(true, 0.9, 1), (true, 0.1, 1), (false, 0.9, 1)])
            .recall_by_weakness(0.5);
        assert_eq!(
            (groups.len(), &*groups[0].group, groups[0].fixes, groups[0].recall),
            (1, "xss", 2, 0.5)
        );
        assert_eq!(format!("{:.3?}", groups[0].interval), "[0.095, 0.905]");
    }
}
