//! One side of a file's change as lines: its excerpts, and the hunks that no excerpt holds.

use patchsift_commit::{FileChange, Hunk, LineKind};

use crate::Side;

/// Consecutive lines of a file.
pub(crate) struct Source<'a> {
    pub first_line: u32,
    pub lines: Vec<SourceLine<'a>>,
    /// The `@@` heading of a hunk that came with no source around it.
    pub bare_heading: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub(crate) struct SourceLine<'a> {
    pub text: &'a str,
    pub changed: bool,
}

/// Minified code has lines of megabytes; their start says enough.
const MAX_LINE_BYTES: usize = 500;

impl<'a> SourceLine<'a> {
    fn new(text: &'a str, changed: bool) -> Self {
        Self { text: &text[..text.floor_char_boundary(MAX_LINE_BYTES)], changed }
    }
}

impl<'a> Source<'a> {
    /// The stretches that have a changed line on this side, in the file's order.
    pub fn all(file: &'a FileChange, side: Side) -> Vec<Self> {
        let excerpts = file.excerpts.iter().map(|excerpt| {
            let (first_line, text) = match side {
                Side::Before => (excerpt.old_start, &excerpt.before),
                Side::After => (excerpt.new_start, &excerpt.after),
            };
            let lines = text.lines().map(|text| SourceLine::new(text, false)).collect();
            Self { first_line, lines, bare_heading: None }
        });
        let mut excerpts: Vec<Self> = excerpts.collect();
        let mut sources = Vec::new();
        for hunk in file.hunks.iter().map(|hunk| Self::of_hunk(hunk, side)) {
            if !excerpts.iter_mut().any(|excerpt| excerpt.take_in(&hunk)) {
                sources.push(hunk);
            }
        }
        sources.append(&mut excerpts);
        sources.retain(|source| source.lines.iter().any(|line| line.changed));
        sources.sort_by_key(|source| source.first_line);
        sources
    }

    fn of_hunk(hunk: &'a Hunk, side: Side) -> Self {
        let (first_line, own) = match side {
            Side::Before => (hunk.old_start, LineKind::Removed),
            Side::After => (hunk.new_start, LineKind::Added),
        };
        let lines = hunk.lines().filter(|line| line.kind == own || line.kind == LineKind::Context);
        let lines = lines.map(|line| SourceLine::new(line.text, line.kind == own)).collect();
        Self { first_line, lines, bare_heading: Some(&hunk.heading) }
    }

    /// Marks the hunk's changed lines here, if all of the hunk lies here.
    fn take_in(&mut self, hunk: &Self) -> bool {
        let offset = hunk.first_line.checked_sub(self.first_line).map(|offset| offset as usize);
        let Some(lines) =
            offset.and_then(|at| self.lines.get_mut(at..)?.get_mut(..hunk.lines.len()))
        else {
            return false;
        };
        for (line, in_hunk) in lines.iter_mut().zip(&hunk.lines) {
            line.changed |= in_hunk.changed;
        }
        true
    }
}
