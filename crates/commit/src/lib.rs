//! The commit type that every patchsift reader produces and every model reads.
//!
//! Readers pass their files through [`Caps`], so one change gives one [`Commit`]
//! whether it came from a repository, a patch or a corpus.

pub mod advisory;
mod caps;
mod file;
mod filter;
mod hunk;
mod role;
pub mod tokens;

use serde::{Deserialize, Serialize};

pub use caps::Caps;
pub use file::{Content, Excerpt, FileChange, LineCounts, Status};
pub use filter::PathFilter;
pub use hunk::{Hunk, Line, LineKind};
pub use role::Role;

/// One change with its message. All text is untrusted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    /// The full hash, where the input gives one.
    pub id: Option<String>,
    /// The name of the patch file that held it, without its folder.
    pub file_name: Option<String>,
    pub message: String,
    /// `Name <address>`.
    pub author: Option<String>,
    /// Seconds since the Unix epoch.
    pub authored: Option<i64>,
    /// Seconds since the Unix epoch.
    pub committed: Option<i64>,
    /// Code first, then by path.
    pub files: Vec<FileChange>,
    /// Changed files beyond the most that a commit lists.
    pub unlisted_files: usize,
    /// The clone lacks the parent or a tree, as shallow and treeless clones do.
    pub files_unknown: bool,
    /// Filled in for a model that reads history. A patch has none.
    #[serde(skip)]
    pub past: Past,
}

/// What a quick model made of a commit's ancestors.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Past {
    /// Above 0 if recent changes near it or by its author look more like fixes than is usual.
    pub trend: f32,
    /// The file whose changes do so most, as a position in [`Commit::files`].
    pub file: usize,
    /// That model's logit for the commit itself. Whoever changes the commit must clear it.
    pub glance: Option<f32>,
}

impl Commit {
    /// The first paragraph of the message on one line, as git defines a subject.
    pub fn subject(&self) -> String {
        let lines: Vec<&str> =
            self.message[..self.subject_end()].trim().lines().map(str::trim).collect();
        lines.join(" ")
    }

    /// The byte offset at which the message's first paragraph ends.
    pub fn subject_end(&self) -> usize {
        let text = self.message.trim_start();
        let lines = text.split_inclusive('\n').take_while(|line| !line.trim().is_empty());
        self.message.len() - text.len() + lines.map(str::len).sum::<usize>()
    }

    /// The committer date, or else the author date.
    pub fn date(&self) -> Option<i64> {
        self.committed.or(self.authored)
    }

    /// Whether a cap left some of the change unread.
    pub fn is_truncated(&self) -> bool {
        self.unlisted_files > 0 || self.files.iter().any(|file| file.truncated)
    }

    /// Whether the repository lacks something that this commit needs.
    pub fn is_incomplete(&self) -> bool {
        self.files_unknown || self.files.iter().any(|f| f.content == Content::Missing)
    }

    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        let of_file = |file: &FileChange| {
            let hunks = file.hunks.iter().map(|hunk| hunk.text().len());
            let excerpts = file.excerpts.iter().map(|one| one.before.len() + one.after.len());
            size_of::<FileChange>() + file.path.len() + hunks.chain(excerpts).sum::<usize>()
        };
        self.message.len() + self.files.iter().map(of_file).sum::<usize>()
    }

    /// The files that have this role.
    pub fn files_of(&self, role: Role) -> impl Iterator<Item = &FileChange> {
        self.files.iter().filter(move |file| file.role == role)
    }
}
