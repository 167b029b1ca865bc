//! What one commit does to one file.

use serde::{Deserialize, Serialize};

use crate::{Hunk, Line, Role};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    /// Relative to the project's root. A deleted file keeps its last path.
    pub path: String,
    /// The earlier path of a renamed or copied file.
    pub old_path: Option<String>,
    pub status: Status,
    pub role: Role,
    pub content: Content,
    /// Of the whole file, even if its hunks are cut. `None` if it was not read as text.
    pub counts: Option<LineCounts>,
    pub hunks: Vec<Hunk>,
    /// A cap cut or dropped its hunks.
    pub truncated: bool,
    /// Source around the hunks, when a repository was asked for it. A corpus stores it apart.
    #[serde(skip)]
    pub excerpts: Vec<Excerpt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Added,
    Deleted,
    Modified,
    Renamed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Content {
    Text,
    Binary,
    Submodule,
    /// The repository lacks the blob, as a partial clone does.
    Missing,
    /// Beyond a cap, so never opened.
    Unread,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineCounts {
    pub added: u32,
    pub removed: u32,
}

/// One stretch of a file before and after the change. It wholly holds one or more hunks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    /// The line number, from 1, at which `before` starts.
    pub old_start: u32,
    /// The line number, from 1, at which `after` starts.
    pub new_start: u32,
    pub before: String,
    pub after: String,
}

impl FileChange {
    /// A change whose content has yet to be read.
    pub fn new(path: String, status: Status) -> Self {
        Self {
            role: Role::of(&path),
            path,
            old_path: None,
            status,
            content: Content::Unread,
            counts: None,
            hunks: Vec::new(),
            truncated: false,
            excerpts: Vec::new(),
        }
    }

    /// The lines of all its hunks.
    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.hunks.iter().flat_map(Hunk::lines)
    }

    /// The last part of the path.
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// What follows the name's last dot, or nothing.
    pub fn extension(&self) -> &str {
        self.name().rsplit_once('.').map_or("", |(_, end)| end)
    }
}
