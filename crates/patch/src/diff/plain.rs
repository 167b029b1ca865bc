//! Reads one file of a diff that has no git header: from diff, quilt, svn, CVS or hg.

use patchsift_commit::{Content, FileChange, LineCounts, Status};

use super::path::{self, Name};
use super::{context, unified};
use crate::error::{Cause, Error};
use crate::header::starts_with_hash;
use crate::lines::{Lines, lossy, starts_with_any};

const SVN_BINARY: &[u8] = b"Cannot display: file marked as a binary type.";

pub fn starts(lines: &Lines) -> bool {
    match lines.peek(0).first() {
        Some(b'-') => {
            unified::has_file_names(lines)
                && (unified::opens_hunk(lines.peek(2)) || lines.ends_before(2))
        }
        Some(b'*') => {
            lines.peek(0).starts_with(b"*** ")
                && lines.peek(1).starts_with(b"--- ")
                && lines.peek(2).starts_with(context::OPENER)
        }
        Some(b'B' | b'I' | b'S') => mentioned_file(lines).is_some(),
        _ => false,
    }
}

/// `index` is the path on the `Index:` line above, if there is one.
pub fn take(lines: &mut Lines, index: Option<String>) -> Result<FileChange, Error> {
    if let Some(file) = mentioned_file(lines) {
        lines.advance();
        return Ok(file);
    }
    let is_unified = unified::has_file_names(lines);
    let [old, new] = [0, 1].map(|ahead| Name::parse(lines.peek(ahead)));
    lines.advance();
    lines.advance();
    let hunks =
        if is_unified { unified::take_hunks(lines, false)? } else { context::take_hunks(lines)? };
    let first = hunks.first().ok_or_else(|| lines.error(Cause::NoHunk))?;
    let status = if is_absent(&old, first.old_start) {
        Status::Added
    } else if is_absent(&new, first.new_start) {
        Status::Deleted
    } else {
        Status::Modified
    };
    let is_svn = [&old, &new].iter().any(|name| name.label.starts_with('('));
    let path = match (old.path, new.path) {
        (Some(old), Some(new)) => common_path(&old, &new, is_svn),
        (None, None) => String::new(),
        (Some(only), None) | (None, Some(only)) => {
            // quilt's `Index:` line has the top folder too.
            let is_quilt = !is_svn && index.is_some_and(|index| index == only);
            let has_top = is_quilt || path::top(&only).is_some_and(is_tree_name);
            path::clean(if has_top { path::below_top(&only) } else { &only })
        }
    };
    Ok(hunks.into_file(FileChange::new(path, status)))
}

/// A file whose change is stated in words: a binary, or a submodule under `--submodule=log`.
fn mentioned_file(lines: &Lines) -> Option<FileChange> {
    let line = lines.peek(0);
    let between =
        |before: &[u8], after: &[u8]| line.strip_prefix(before)?.strip_suffix(after).map(lossy);
    let path = if let Some(names) = between(b"Binary files ", b" differ") {
        let (old, new) = names.split_once(" and ")?;
        common_path(old, if new == "/dev/null" { old } else { new }, false)
    } else if let Some(name) = between(b"Binary file ", b" has changed") {
        path::clean(&name)
    } else if let Some(name) = between(b"Index: ", b"").filter(|_| lines.peek(2) == SVN_BINARY) {
        path::clean(&name)
    } else {
        let words = between(b"Submodule ", b":")?;
        let (name, range) = words.trim_end_matches(" (rewind)").rsplit_once(' ')?;
        range.split_once("..").filter(|(old, _)| starts_with_hash(old.as_bytes()))?;
        let counts = Some(LineCounts { added: 1, removed: 1 });
        let file = FileChange::new(path::clean(name), Status::Modified);
        return Some(FileChange { content: Content::Submodule, counts, ..file });
    };
    Some(FileChange { content: Content::Binary, ..FileChange::new(path, Status::Modified) })
}

/// `diff -N` dates a missing file at the epoch, and svn labels it.
fn is_absent(name: &Name, first_line: u32) -> bool {
    const LABELS: &[&str] = &["1970", "1969", "(nonexistent)", "(revision 0)"];
    name.path.is_none() || first_line == 0 && LABELS.iter().any(|sign| name.label.contains(sign))
}

/// The one file that both names stand for. A plain diff cannot rename.
fn common_path(old: &str, new: &str, is_svn: bool) -> String {
    let (old, new) = (path::clean(old), path::clean(new));
    let has_top = match (path::top(&old), path::top(&new)) {
        (Some(old_top), Some(new_top)) if old_top == new_top => !is_svn && is_tree_name(new_top),
        (Some(_), Some(_)) => path::below_top(&old) != new,
        _ => false,
    };
    let [old, new] = [&old, &new].map(|name| if has_top { path::below_top(name) } else { name });
    // Either side may be a copy with a suffix such as `.orig` or `.new`.
    let is_copy =
        new.strip_prefix(old).is_some_and(|end| starts_with_any(end, &[".", "~", "-", "_"]));
    if is_copy { old.into() } else { new.into() }
}

/// Whether a top folder names a copy of the project, not a folder within it.
fn is_tree_name(top: &str) -> bool {
    let has_version =
        top.as_bytes().windows(2).any(|pair| matches!(pair, [b'-' | b'_', b'0'..=b'9']));
    has_version || top.ends_with(".orig") || matches!(top, "a" | "b" | "old" | "new")
}
