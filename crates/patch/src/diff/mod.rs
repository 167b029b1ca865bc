//! Reads the files of one commit's diff, holding only what can survive the caps.

mod context;
mod git;
mod hunks;
mod path;
mod plain;
mod unified;

use patchsift_commit::{Caps, Commit, FileChange, Role, Status};

use crate::error::{Cause, Error};
use crate::lines::{Lines, lossy};

/// When a commit holds more hunk lines than this, the caps are applied to the files so far.
/// Later files can only take room from earlier ones, so the result is the same.
const HELD_LINES: usize = 20_000;

#[derive(Default)]
pub struct Diff {
    /// Only its files are used.
    so_far: Commit,
    held_lines: usize,
    /// The path on the last `Index:` line, as quilt, svn and CVS print it.
    index: Option<String>,
}

/// Whether a file's diff starts at the current line.
pub fn starts(lines: &Lines) -> bool {
    git::starts(lines) || plain::starts(lines)
}

impl Diff {
    pub fn is_empty(&self) -> bool {
        self.so_far.files.is_empty()
    }

    /// Takes the file that `starts` here, and so at least one line.
    pub fn take_file(&mut self, lines: &mut Lines) -> Result<(), Error> {
        let (start, index) = (lines.number(), self.index.take());
        let file =
            if git::starts(lines) { git::take(lines)? } else { Some(plain::take(lines, index)?) };
        match file {
            Some(file) if file.path.is_empty() => return Err(Cause::NoPath.at_line(start)),
            Some(file) => self.push(file),
            None => {}
        }
        Ok(())
    }

    /// Takes one line that belongs to no file.
    pub fn pass_over(&mut self, lines: &mut Lines) -> Result<(), Error> {
        let line = lines.peek(0);
        if let Some(path) = line.strip_prefix(b"Index: ") {
            self.index = Some(lossy(path).trim().into());
        }
        let stray = unified::is_header(line).then(|| lines.error(Cause::HunkWithoutFile));
        lines.advance();
        stray.map_or(Ok(()), Err)
    }

    pub fn move_into(self, commit: &mut Commit) {
        (commit.files, commit.unlisted_files) = (self.so_far.files, self.so_far.unlisted_files);
    }

    fn push(&mut self, mut file: FileChange) {
        if file.role == Role::Asset {
            // Assets are never read, so nothing is cut from one that happens to be text.
            (file.hunks, file.truncated) = (Vec::new(), false);
        }
        let is_replaced = |last: &mut FileChange| {
            (last.status, file.status) == (Status::Deleted, Status::Added) && last.path == file.path
        };
        if let Some(deleted) = self.so_far.files.pop_if(is_replaced) {
            file = type_change(deleted, file);
        }
        if self.held_lines > HELD_LINES || self.so_far.files.len() > 2 * Caps::SCAN.listed_files {
            Caps::SCAN.apply(&mut self.so_far);
            self.held_lines = 0;
        }
        self.held_lines += file.hunks.iter().map(|hunk| hunk.line_count()).sum::<usize>();
        self.so_far.files.push(file);
    }
}

/// git shows a file that became a link, or the reverse, as deleted and then added.
fn type_change(mut deleted: FileChange, added: FileChange) -> FileChange {
    let counts = deleted.counts.zip(added.counts).map(|(old, mut new)| {
        new.removed = old.removed;
        new
    });
    deleted.hunks.extend(added.hunks);
    let truncated = deleted.truncated || added.truncated;
    FileChange { status: Status::Modified, counts, hunks: deleted.hunks, truncated, ..added }
}
