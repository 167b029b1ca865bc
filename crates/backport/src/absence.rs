//! Proves that the code which an edit repairs is nowhere in the copy.
//!
//! A wrong proof is a false all-clear, so each doubt ends it.

use patchsift_commit::{Commit, Excerpt, FileChange, Hunk, LineKind, Role};
use patchsift_syntax::{Changes, Function};

use crate::align::Difference;
use crate::search::Fixed;
use crate::text::{Line, Strictness, Text, is_in_name};
use crate::tree::Tree;

/// A file that holds this share of some code's telling lines may be that code under another name.
const SUSPICIOUS_SHARE: f64 = 0.25;
/// With fewer telling lines, not finding them means little.
const MIN_CLUES: usize = 2;
/// A name that is shorter or in more files, like `init`, says nothing about another file.
const MIN_OWN_NAME_BYTES: usize = 8;
const MAX_FILES_OF_AN_OWN_NAME: usize = 8;
/// The lines around an edit that stand for its function where no grammar finds one.
const WINDOW_LINES: usize = 12;

/// What is absent, in words. `copies` are the copy's versions of the file.
pub(crate) fn of(
    fixed: &Fixed,
    edit: &Difference,
    tree: &Tree,
    copies: &[(String, Text)],
) -> Option<String> {
    let path = &fixed.file.path;
    let mut names = fixed.file.old_path.iter().chain([path]);
    if copies.is_empty() && names.any(|name| tree.has(name)) {
        return None; // It is there, but could not be read.
    }
    if fixed.file.role != Role::Code || fixed.before.strictness == Strictness::Exact {
        // Such a file is not looked for by its content.
        return tree.namesakes(path).is_empty().then(|| format!("file {path}"));
    }
    let index = tree.index();
    let lines = &fixed.before.lines;
    if !index.is_complete
        || index.search(&lines[edit.from.clone()]).best_share() >= SUSPICIOUS_SHARE
    {
        return None;
    }

    let function = enclosing(fixed, edit);
    let body: Vec<&Line> = match &function {
        Some(function) => {
            let numbers =
                function.first_line..function.first_line + function.source.lines().count() as u32;
            lines.iter().filter(|line| numbers.contains(&line.number)).collect()
        }
        None => lines
            .iter()
            .take(edit.from.end + WINDOW_LINES)
            .skip(edit.from.start.saturating_sub(WINDOW_LINES))
            .collect(),
    };
    let body = index.search(body);
    let name = function.as_ref().and_then(plain_name);
    let is_named_elsewhere = |name: &str| {
        name.len() >= MIN_OWN_NAME_BYTES
            && (1..=MAX_FILES_OF_AN_OWN_NAME).contains(&index.files_naming(name))
    };
    if body.best_share() >= SUSPICIOUS_SHARE && (body.files[0].1 > 1 || body.clues <= MIN_CLUES)
        || name.is_some_and(is_named_elsewhere)
    {
        return None;
    }

    if copies.is_empty() {
        let whole = index.search(lines);
        (whole.clues >= MIN_CLUES && whole.best_share() < SUSPICIOUS_SHARE)
            .then(|| format!("file {path}"))
    } else {
        let name = name.filter(|name| {
            !copies
                .iter()
                .any(|(_, text)| memchr::memmem::find(&text.bytes, name.as_bytes()).is_some())
        })?;
        (body.clues >= MIN_CLUES).then(|| format!("function {name}"))
    }
}

/// The function around the edit, before the fix.
fn enclosing(fixed: &Fixed, edit: &Difference) -> Option<Function> {
    // An insertion belongs to the line above it.
    let line = fixed.before.lines.get(if edit.from.is_empty() {
        edit.from.start.checked_sub(1)?
    } else {
        edit.from.start
    })?;
    let mut hunk = Hunk::new(line.number, line.number, "");
    hunk.push(LineKind::Removed, &String::from_utf8_lossy(fixed.before.raw(line)));
    let excerpt = Excerpt {
        old_start: 1,
        new_start: 1,
        before: String::from_utf8_lossy(&fixed.before.bytes).into_owned(),
        after: String::new(),
    };
    let file = FileChange { hunks: vec![hunk], excerpts: vec![excerpt], ..fixed.file.clone() };
    Changes::of(&Commit { files: vec![file], ..Commit::default() }).functions.into_iter().next()
}

/// `parse` of `Reader::parse`, or of a signature that stands in for a long function's name.
fn plain_name(function: &Function) -> Option<&str> {
    let name = function.name.as_deref()?.split('(').next()?.trim_end();
    let start = name.bytes().rposition(|byte| !is_in_name(byte)).map_or(0, |at| at + 1);
    name.get(start..).filter(|name| !name.is_empty())
}
