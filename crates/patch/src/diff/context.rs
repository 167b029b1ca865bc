//! Reads the hunks of `diff -c`, and interleaves their two sides as a unified diff would.

use std::collections::VecDeque;

use patchsift_commit::{Caps, LineKind};

use super::hunks::{Hunks, MISSING_CONTEXT, parse_range};
use crate::error::{Cause, Error};
use crate::lines::Lines;

pub const OPENER: &[u8] = b"***************";
/// More of a line than a hunk keeps, so that the hunk still sees that it was cut.
const HELD_LINE_BYTES: usize = 4096;

#[derive(Default)]
struct Side {
    /// One more than the cap at most. The rest are only counted.
    held: VecDeque<(LineKind, Vec<u8>)>,
    lines: u32,
    context: u32,
    has_replacement: bool,
}

pub fn take_hunks(lines: &mut Lines) -> Result<Hunks, Error> {
    let mut hunks = Hunks::default();
    while let Some(heading) = lines.peek(0).strip_prefix(OPENER).map(<[u8]>::to_vec) {
        lines.advance();
        let (old_start, old_length) = take_range(lines, "*** ", " ****", Cause::BadHunkHeader)?;
        let old = take_side(lines, old_length, LineKind::Removed, &mut hunks);
        let (new_start, new_length) = take_range(lines, "--- ", " ----", Cause::CutHunk)?;
        // A side with no change of its own is left out.
        let only_removes = old.lines > 0 && !old.has_replacement && new_length <= old.context;
        let expected = if only_removes { 0 } else { new_length };
        let new = take_side(lines, expected, LineKind::Added, &mut hunks);
        let missing = expected - new.lines;
        let context = if old.lines > 0 { old.context } else { old_length };
        if missing > MISSING_CONTEXT || missing > context.saturating_sub(new.context) {
            return Err(lines.error(Cause::CutHunk));
        }
        hunks.open(old_start, new_start, &heading);
        interleave(old, new, &mut hunks);
        while lines.peek(0).starts_with(b"\\ ") {
            lines.advance();
        }
        lines.skip_blank();
    }
    Ok(hunks)
}

/// The start and length of `*** 15,21 ****`.
fn take_range(
    lines: &mut Lines,
    before: &str,
    after: &str,
    cause: Cause,
) -> Result<(u32, u32), Error> {
    while lines.peek(0).starts_with(b"\\ ") {
        lines.advance();
    }
    let range = lines.peek(0).trim_ascii_end().strip_prefix(before.as_bytes());
    let range = range.and_then(|rest| parse_range(rest.strip_suffix(after.as_bytes())?));
    let (first, last) = range.ok_or_else(|| lines.error(cause))?;
    lines.advance();
    let length = last.unwrap_or(first).saturating_sub(first).saturating_add(u32::from(first > 0));
    Ok((first, length))
}

fn take_side(lines: &mut Lines, length: u32, change: LineKind, hunks: &mut Hunks) -> Side {
    let mut side = Side::default();
    while let Some(line) = lines.current().filter(|_| side.lines < length) {
        let kind = match line {
            _ if !matches!(line.get(1), None | Some(b' ' | b'\t')) => break,
            [] | [b' ', ..] => LineKind::Context,
            [marker, ..] if *marker == b'!' || char::from(*marker) == change.marker() => change,
            _ => break,
        };
        side.lines += 1;
        side.context += u32::from(kind == LineKind::Context);
        side.has_replacement |= line.starts_with(b"!");
        if side.held.len() <= Caps::SCAN.lines_per_file {
            side.held
                .push_back((kind, line.iter().skip(2).take(HELD_LINE_BYTES).copied().collect()));
        } else {
            hunks.count(kind);
        }
        lines.advance();
    }
    side
}

fn interleave(mut old: Side, mut new: Side, hunks: &mut Hunks) {
    let is_change = |line: &mut (LineKind, Vec<u8>)| line.0 != LineKind::Context;
    while let Some((kind, text)) = (old.held.pop_front_if(is_change))
        .or_else(|| new.held.pop_front_if(is_change))
        .or_else(|| old.held.pop_front().or(new.held.pop_front()))
    {
        hunks.push(kind, &text);
    }
}
