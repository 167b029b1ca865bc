//! One scored commit, as every output renders it.

use patchsift_commit::{Content, FileChange, LineCounts, Status};
use patchsift_model::bundle::Thresholds;

use crate::Mentions;

#[derive(Clone, Debug)]
pub struct Finding {
    pub commit: Option<String>,
    /// The repository or patch file.
    pub source: String,
    pub subject: String,
    pub author: Option<String>,
    /// The committer date, or else the author date, in seconds since the Unix epoch.
    pub date: Option<i64>,
    /// From 0 to 1.
    pub score: f64,
    pub confidence: Confidence,
    pub mentions: Mentions,
    /// A cap left some of the change unread.
    pub truncated: bool,
    /// The clone lacks some of the change.
    pub incomplete: bool,
    /// The model's own remark.
    pub note: Option<&'static str>,
    /// By path.
    pub files: Vec<FileSummary>,
}

#[derive(Clone, Debug)]
pub struct FileSummary {
    pub path: String,
    pub old_path: Option<String>,
    pub status: Status,
    pub content: Content,
    pub counts: Option<LineCounts>,
    pub truncated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    Low,
    Medium,
    High,
}

impl Confidence {
    pub(crate) fn of(score: f64, thresholds: Thresholds) -> Self {
        if score >= thresholds.high {
            Self::High
        } else if score >= thresholds.medium {
            Self::Medium
        } else {
            Self::Low
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

impl Finding {
    /// What a reader should know beside the score, in a few words each.
    pub fn remarks(&self) -> Vec<String> {
        let flags = [
            (self.truncated, "truncated"),
            (self.incomplete, "the clone lacks some of its content"),
        ];
        let flagged = flags.into_iter().filter_map(|(set, words)| set.then_some(words));
        self.mentions
            .summary()
            .into_iter()
            .chain(flagged.chain(self.note).map(String::from))
            .collect()
    }
}

impl From<&FileChange> for FileSummary {
    fn from(file: &FileChange) -> Self {
        Self {
            path: file.path.clone(),
            old_path: file.old_path.clone(),
            status: file.status,
            content: file.content,
            counts: file.counts,
            truncated: file.truncated,
        }
    }
}
