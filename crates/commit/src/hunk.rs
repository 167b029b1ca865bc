//! A run of changed lines with its context.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hunk {
    /// The first line's number before the change, as in a `@@` header.
    pub old_start: u32,
    /// The first line's number after the change, as in a `@@` header.
    pub new_start: u32,
    /// What follows the `@@` header, usually the enclosing function.
    pub heading: String,
    /// Each line is a marker, its text and `\n`: one allocation for the whole hunk.
    body: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LineKind {
    Context,
    Added,
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    pub kind: LineKind,
    /// Without its marker or line end.
    pub text: &'a str,
    /// In the old file for a removed line, else in the new one.
    pub number: u32,
}

impl LineKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Context => "context",
            Self::Added => "added",
            Self::Removed => "removed",
        }
    }

    pub fn marker(self) -> char {
        match self {
            Self::Context => ' ',
            Self::Added => '+',
            Self::Removed => '-',
        }
    }
}

impl Hunk {
    /// Minified files have lines of megabytes; their start says enough.
    pub const MAX_LINE_BYTES: usize = 500;

    pub fn new(old_start: u32, new_start: u32, heading: &str) -> Self {
        Self {
            old_start,
            new_start,
            heading: within_line_cap(heading.trim()).to_owned(),
            body: String::new(),
        }
    }

    /// Appends one line, less its line end. Returns whether it was too long to keep whole.
    pub fn push(&mut self, kind: LineKind, text: &str) -> bool {
        let text = text.trim_end_matches(['\n', '\r']);
        let kept = within_line_cap(text);
        self.body.push(kind.marker());
        self.body.push_str(kept);
        self.body.push('\n');
        kept.len() < text.len()
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let (mut old, mut new) = (self.old_start, self.new_start);
        let mut start = 0;
        memchr::memchr_iter(b'\n', self.body.as_bytes()).map(move |end| {
            let line = &self.body[std::mem::replace(&mut start, end + 1)..end];
            let (kind, number) = match line.as_bytes().first() {
                Some(b'+') => (LineKind::Added, new),
                Some(b'-') => (LineKind::Removed, old),
                _ => (LineKind::Context, new),
            };
            old = old.saturating_add(u32::from(kind != LineKind::Added));
            new = new.saturating_add(u32::from(kind != LineKind::Removed));
            let text = line.get(1..).unwrap_or_default();
            Line { kind, text, number }
        })
    }

    /// All its lines, each with its marker and line end.
    pub fn text(&self) -> &str {
        &self.body
    }

    pub fn line_count(&self) -> usize {
        memchr::memchr_iter(b'\n', self.body.as_bytes()).count()
    }

    /// Keeps the first `lines` lines, which must be at least one.
    pub(crate) fn truncate(&mut self, lines: usize) {
        if let Some(end) = memchr::memchr_iter(b'\n', self.body.as_bytes()).nth(lines - 1) {
            self.body.truncate(end + 1);
        }
    }
}

fn within_line_cap(text: &str) -> &str {
    &text[..text.floor_char_boundary(Hunk::MAX_LINE_BYTES)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_numbered_on_their_own_side() {
        let mut hunk = Hunk::new(10, 20, "");
        hunk.push(LineKind::Context, "a\r\n");
        hunk.push(LineKind::Removed, "b");
        hunk.push(LineKind::Added, "c");
        hunk.push(LineKind::Context, "");
        let lines: Vec<_> = hunk.lines().map(|line| (line.text, line.number)).collect();
        assert_eq!(lines, [("a", 20), ("b", 11), ("c", 21), ("", 22)]);
    }

    #[test]
    fn a_long_line_is_cut_between_characters() {
        let mut hunk = Hunk::default();
        assert!(hunk.push(LineKind::Added, &"€".repeat(1000)));
        assert_eq!(hunk.lines().next().unwrap().text.len(), 498);
    }
}
