//! Recall for each kind of weakness and each language.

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
}

impl Scored {
    pub fn recall_by_weakness(&self, threshold: f64) -> Vec<GroupRecall> {
        self.recall_by(threshold, |_, record| Some(Family::of(&record.cwes)?.name))
    }

    pub fn recall_by_language(&self, threshold: f64) -> Vec<GroupRecall> {
        self.recall_by(threshold, |project, _| project.language.as_deref())
    }

    fn recall_by<'a>(
        &'a self,
        threshold: f64,
        group: impl Fn(&'a Project, &Record) -> Option<&'a str>,
    ) -> Vec<GroupRecall> {
        let mut counts: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
        for project in &self.projects {
            for (record, score) in
                project.rows.iter().filter(|(record, _)| record.label == Label::Fix)
            {
                if let Some(group) = group(&project.project, record) {
                    let (fixes, found) = counts.entry(group).or_default();
                    *fixes += 1;
                    *found += usize::from(*score >= threshold);
                }
            }
        }
        let recall = |(group, (fixes, found)): (&str, (usize, usize))| GroupRecall {
            group: group.into(),
            fixes,
            recall: found as f64 / fixes as f64,
        };
        counts.into_iter().map(recall).collect()
    }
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
    }
}
