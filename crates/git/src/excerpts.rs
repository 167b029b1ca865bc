//! Cuts the source around a file's hunks, so that models can see whole functions.

use std::ops::Range;

use patchsift_commit::{Excerpt, Hunk, LineKind};

/// Only the first code files of a commit get excerpts.
pub(crate) const MAX_FILES: usize = 8;
const LINES_ABOVE: usize = 200;
const LINES_BELOW: usize = 150;
/// For each side of one file.
const MAX_BYTES: usize = 96 << 10;

/// Line indices in the old and the new file.
struct Stretch {
    old: Range<usize>,
    new: Range<usize>,
}

pub(crate) fn around(hunks: &[Hunk], old: &[u8], new: &[u8]) -> Vec<Excerpt> {
    let mut stretches: Vec<Stretch> = Vec::new();
    for next in hunks.iter().map(Stretch::around) {
        match stretches.last_mut() {
            Some(last) if next.old.start <= last.old.end => {
                (last.old.end, last.new.end) = (next.old.end, next.new.end);
            }
            _ => stretches.push(next),
        }
    }
    let (old, new) = (Lines::of(old), Lines::of(new));
    let mut room = MAX_BYTES;
    let cut = |stretch: Stretch| {
        let (before, after) = (old.slice(&stretch.old), new.slice(&stretch.new));
        room = room.checked_sub(before.len().max(after.len()))?;
        Some(Excerpt {
            old_start: stretch.old.start as u32 + 1,
            new_start: stretch.new.start as u32 + 1,
            before: String::from_utf8_lossy(before).into_owned(),
            after: String::from_utf8_lossy(after).into_owned(),
        })
    };
    stretches.into_iter().filter_map(cut).collect()
}

impl Stretch {
    fn around(hunk: &Hunk) -> Self {
        let side = |first: u32, absent: LineKind| {
            let start = first.saturating_sub(1) as usize;
            let length = hunk.lines().filter(|line| line.kind != absent).count();
            start.saturating_sub(LINES_ABOVE)..start + length + LINES_BELOW
        };
        Self {
            old: side(hunk.old_start, LineKind::Added),
            new: side(hunk.new_start, LineKind::Removed),
        }
    }
}

struct Lines<'a> {
    text: &'a [u8],
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn of(text: &'a [u8]) -> Self {
        let later_starts = memchr::memchr_iter(b'\n', text).map(|end| end + 1);
        Self { text, starts: std::iter::once(0).chain(later_starts).collect() }
    }

    fn slice(&self, lines: &Range<usize>) -> &'a [u8] {
        let offset = |line: usize| self.starts.get(line).copied().unwrap_or(self.text.len());
        &self.text[offset(lines.start)..offset(lines.end)]
    }
}
