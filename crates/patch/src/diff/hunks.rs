//! Collects one file's hunks: counts every line, and keeps those within the cap.

use patchsift_commit::{Caps, Content, FileChange, Hunk, LineCounts, LineKind};

use crate::lines::lossy;

/// How many closing context lines a hunk may lack. GNU patch allows as many.
pub const MISSING_CONTEXT: u32 = 3;

#[derive(Default)]
pub struct Hunks {
    kept: Vec<Hunk>,
    kept_lines: usize,
    counts: LineCounts,
    truncated: bool,
}

impl Hunks {
    pub fn open(&mut self, old_start: u32, new_start: u32, heading: &[u8]) {
        if self.has_room() {
            self.kept.push(Hunk::new(old_start, new_start, &lossy(heading)));
        }
    }

    pub fn push(&mut self, kind: LineKind, text: &[u8]) {
        self.count(kind);
        if self.has_room()
            && let Some(hunk) = self.kept.last_mut()
        {
            self.truncated |= hunk.push(kind, &lossy(text));
            self.kept_lines += 1;
        } else {
            self.truncated = true;
        }
    }

    /// Counts a line without keeping it. The limit on a commit's size rules out overflow.
    pub fn count(&mut self, kind: LineKind) {
        self.counts.added += u32::from(kind == LineKind::Added);
        self.counts.removed += u32::from(kind == LineKind::Removed);
    }

    pub fn first(&self) -> Option<&Hunk> {
        self.kept.first()
    }

    pub fn into_file(self, file: FileChange) -> FileChange {
        let (counts, truncated) = (Some(self.counts), self.truncated);
        FileChange { content: Content::Text, counts, hunks: self.kept, truncated, ..file }
    }

    fn has_room(&self) -> bool {
        self.kept_lines.max(self.kept.len().saturating_sub(1)) < Caps::SCAN.lines_per_file
    }
}

/// `15,7` or `15`.
pub fn parse_range(text: &[u8]) -> Option<(u32, Option<u32>)> {
    let text = str::from_utf8(text).ok()?;
    match text.split_once(',') {
        Some((first, second)) => Some((first.parse().ok()?, Some(second.parse().ok()?))),
        None => Some((text.parse().ok()?, None)),
    }
}
