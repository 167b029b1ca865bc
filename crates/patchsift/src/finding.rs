//! One scored commit, as every output renders it.

use std::sync::Arc;

use patchsift_backport::{Fit, Status, Verdict};
use patchsift_commit::{Content, FileChange, LineCounts, Past, Role};
use patchsift_git::ObjectId;
use patchsift_model::bundle::Thresholds;
use patchsift_model::weakness::Family;

use crate::osv::Advisory;
use crate::{Evidence, Mentions, forge};

const SHORT_HASH: usize = 10;
const MAX_NAMED: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Finding {
    pub commit: Option<String>,
    /// The repository or patch file.
    pub source: String,
    /// The position of its input among those scanned.
    pub input: usize,
    /// The repository's web page.
    pub home_page: Option<String>,
    pub subject: String,
    pub author: Option<String>,
    /// The committer date, or else the author date, in seconds since the Unix epoch.
    pub date: Option<i64>,
    /// Sorts oldest first, and never a commit before its ancestor.
    pub order: i64,
    /// From 0 to 1.
    pub score: f64,
    pub confidence: Confidence,
    pub mentions: Mentions,
    /// One of the user's extra terms that it has.
    pub term: Option<String>,
    pub evidence: Evidence,
    /// A cap left some of the change unread.
    pub truncated: bool,
    /// The clone lacks some of the change.
    pub incomplete: bool,
    /// The model's own remark.
    pub note: Option<&'static str>,
    /// What its score took from its ancestors.
    pub past: Past,
    /// By path.
    pub files: Vec<FileSummary>,
    /// The first hunks and those with evidence, where they were asked for.
    pub diff: Vec<FileChange>,
    pub release: Option<Release>,
    /// Oldest first.
    pub follow_ups: Vec<FollowUp>,
    pub duplicate_of: Option<String>,
    /// The user's advisories that announce it.
    pub announced: Vec<Arc<Advisory>>,
    /// The reason given in the configuration, if it is already dealt with.
    pub decision: Option<String>,
    /// Whether the user's copy has it.
    pub verdict: Option<Verdict>,
}

#[derive(Clone, Debug)]
pub struct FileSummary {
    pub path: String,
    pub old_path: Option<String>,
    pub status: patchsift_commit::Status,
    pub role: Role,
    pub content: Content,
    pub counts: Option<LineCounts>,
    pub truncated: bool,
}

/// The first release that contains a commit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    pub order: i64,
    pub tag: String,
}

#[derive(Clone, Debug)]
pub struct FollowUp {
    pub commit: String,
    pub subject: String,
    pub is_revert: bool,
    pub order: i64,
    /// In the user's copy.
    pub status: Option<Status>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    #[default]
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

pub fn short_hash(hash: &str) -> &str {
    &hash[..hash.floor_char_boundary(SHORT_HASH)]
}

impl Finding {
    /// It is announced, or has at least medium confidence.
    pub fn is_likely(&self) -> bool {
        self.confidence > Confidence::Low || !self.announced.is_empty()
    }

    /// It is not decided, and not known to be safe in the user's copy.
    pub fn needs_action(&self) -> bool {
        self.decision.is_none() && self.status().is_none_or(Status::needs_action)
    }

    /// Whether it should fail a run. An announced fix is certain, whatever the model thinks.
    pub fn reaches(&self, least: Confidence) -> bool {
        self.needs_action() && (self.confidence >= least || !self.announced.is_empty())
    }

    pub fn status(&self) -> Option<Status> {
        self.verdict.as_ref().map(|verdict| verdict.status)
    }

    pub fn url(&self) -> Option<String> {
        Some(forge::commit_page(self.home_page.as_ref()?, self.commit.as_ref()?))
    }

    /// The model's guess. It is withheld at low confidence, and where an advisory says better.
    pub fn weakness(&self) -> Option<(&'static Family, f64)> {
        let is_known = self.announced.iter().any(|advisory| !advisory.cwes.is_empty());
        self.evidence.weakness.filter(|_| self.confidence > Confidence::Low && !is_known)
    }

    pub(crate) fn object_id(&self) -> Option<ObjectId> {
        self.commit.as_ref()?.parse().ok()
    }

    /// What a reader should know beside the score, in a few words each. The text is untrusted.
    pub fn remarks(&self) -> Vec<String> {
        let later = |is_revert: bool, words: &str| {
            let of_kind =
                self.follow_ups.iter().filter(|follow_up| follow_up.is_revert == is_revert);
            let named = of_kind.map(|follow_up| {
                let status = follow_up
                    .status
                    .filter(|_| !is_revert)
                    .map(|status| format!(" ({})", status.name()));
                format!("{}{}", short_hash(&follow_up.commit), status.unwrap_or_default())
            });
            listed(named).map(|list| format!("{words} {list}"))
        };
        [
            listed(self.announced.iter().map(|advisory| advisory.summary()))
                .map(|list| format!("announced in {list}")),
            self.mentions.summary().filter(|_| self.announced.is_empty()),
            self.term.as_ref().map(|term| format!("has the term \"{term}\"")),
            self.weakness().map(|(family, _)| format!("weakness: {}", family.name)),
            self.evidence.history.as_ref().map(|(path, _)| {
                format!("follows other likely fixes near {path} or by its author")
            }),
            later(true, "reverted by"),
            later(false, "followed by"),
            self.duplicate_of
                .as_deref()
                .map(|original| format!("a copy of {}", short_hash(original))),
            self.decision.as_ref().map(|reason| format!("decided: {reason}")),
            self.truncated.then(|| "truncated".into()),
            self.incomplete.then(|| "the clone lacks some of its content".into()),
            self.note.map(String::from),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// Why it has its status, and how it would apply. The text is untrusted.
    pub fn verdict_in_words(&self) -> Option<String> {
        let Verdict { reason, applies, lines_differ, .. } = self.verdict.as_ref()?;
        let applies = applies.as_ref().map(|applies| {
            let files = listed(applies.files.iter().cloned()).unwrap_or_default();
            match applies.fit {
                Fit::Clean => "applies cleanly".into(),
                Fit::WithoutTests => format!("applies without {files}"),
                Fit::ThreeWay => format!("merges three-way in {files}"),
                Fit::Conflicts => format!("conflicts in {files}"),
            }
        });
        let hint =
            lines_differ.then(|| "the lines that it changes may be newer than your version".into());
        Some(
            [Some(reason.clone()), applies, hint]
                .into_iter()
                .flatten()
                .collect::<Vec<String>>()
                .join("; "),
        )
    }
}

/// The first few, or `None` of nothing.
fn listed(mut items: impl Iterator<Item = String>) -> Option<String> {
    let named: Vec<String> = items.by_ref().take(MAX_NAMED).collect();
    let more = if items.next().is_some() { " and more" } else { "" };
    (!named.is_empty()).then(|| named.join(", ") + more)
}

impl From<&FileChange> for FileSummary {
    fn from(file: &FileChange) -> Self {
        Self {
            path: file.path.clone(),
            old_path: file.old_path.clone(),
            status: file.status,
            role: file.role,
            content: file.content,
            counts: file.counts,
            truncated: file.truncated,
        }
    }
}
