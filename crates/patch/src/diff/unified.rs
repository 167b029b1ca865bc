//! Reads `@@` hunks. Their headers' counts say where they end, whatever their lines look like.

use patchsift_commit::LineKind;

use super::hunks::{Hunks, MISSING_CONTEXT, parse_range};
use crate::error::{Cause, Error};
use crate::lines::{Lines, starts_with_any};

pub fn is_header(line: &[u8]) -> bool {
    matches!(line, [b'@', b'@', b' ', b'-', b'0'..=b'9', ..])
}

/// A `---` and a `+++` line.
pub fn has_file_names(lines: &Lines) -> bool {
    lines.peek(0).starts_with(b"--- ") && lines.peek(1).starts_with(b"+++ ")
}

/// Whether `line` is meant as a hunk header, well formed or not. `@@@` belongs to a merge.
pub fn opens_hunk(line: &[u8]) -> bool {
    line.starts_with(b"@@") && !line.starts_with(b"@@@")
}

pub fn take_hunks(lines: &mut Lines, in_git_diff: bool) -> Result<Hunks, Error> {
    let mut hunks = Hunks::default();
    while opens_hunk(lines.peek(0)) {
        take_hunk(lines, &mut hunks, in_git_diff)?;
        if is_surplus_change(lines) {
            return Err(lines.error(Cause::LongHunk));
        }
        lines.skip_blank();
    }
    Ok(hunks)
}

fn take_hunk(lines: &mut Lines, hunks: &mut Hunks, in_git_diff: bool) -> Result<(), Error> {
    let (mut old_left, mut new_left) =
        open(lines.peek(0), hunks).ok_or_else(|| lines.error(Cause::BadHunkHeader))?;
    lines.advance();
    let (mut leading_context, mut has_change, mut ends_mid_change) = (0, false, false);
    while let Some(line) = lines.current() {
        let (kind, text) = match line {
            // `\ No newline at end of file`, in any language.
            [b'\\', b' ', ..] => {
                lines.advance();
                continue;
            }
            [b' ', text @ ..] => (LineKind::Context, text),
            [b'+', text @ ..] => (LineKind::Added, text),
            [b'-', ..] if old_left == new_left && follows_hunk(lines, old_left, in_git_diff) => {
                break;
            }
            [b'-', text @ ..] => (LineKind::Removed, text),
            // Editors and mailers eat the space before these.
            [] | [b'\t' | b'\x0c', ..] => (LineKind::Context, line),
            _ => break,
        };
        let (old, new) = (u32::from(kind != LineKind::Added), u32::from(kind != LineKind::Removed));
        if old > old_left || new > new_left {
            break;
        }
        (old_left, new_left) = (old_left - old, new_left - new);
        has_change |= kind != LineKind::Context;
        leading_context += u32::from(!has_change);
        ends_mid_change = kind != LineKind::Context && !lines.is_terminated();
        hunks.push(kind, text);
        lines.advance();
    }
    let lacks_only_context = old_left == new_left
        && old_left <= MISSING_CONTEXT.max(leading_context)
        && has_change
        && !ends_mid_change
        && !is_wrapped_line(lines);
    if (old_left, new_left) == (0, 0) || lacks_only_context {
        Ok(())
    } else {
        Err(lines.error(Cause::CutHunk))
    }
}

/// Opens the hunk of `@@ -15,7 +15,9 @@ heading` and returns its old and new lengths.
fn open(header: &[u8], hunks: &mut Hunks) -> Option<(u32, u32)> {
    let mut words = header.strip_prefix(b"@@ -")?.splitn(3, |byte| *byte == b' ');
    let (old_start, old_length) = parse_range(words.next()?)?;
    let (new_start, new_length) = parse_range(words.next()?.strip_prefix(b"+")?)?;
    hunks.open(old_start, new_start, words.next()?.strip_prefix(b"@@")?);
    Some((old_length.unwrap_or(1), new_length.unwrap_or(1)))
}

/// Whether this `-` line is a signature or the next file, after a hunk that lacks `left` lines.
fn follows_hunk(lines: &Lines, left: u32, in_git_diff: bool) -> bool {
    if matches!(lines.peek(0), b"-- " | b"--") {
        return !matches!(lines.peek(1), [] | [b' ' | b'+' | b'-' | b'\t' | b'\\', ..]);
    }
    // A hunk can end by changing `-- a` to `++ b`, and git would have named a new file first.
    has_file_names(lines) && is_header(lines.peek(2)) && !(in_git_diff && left == 1)
}

/// Whether the hunk goes on below a line that has no marker.
fn is_wrapped_line(lines: &Lines) -> bool {
    matches!(lines.peek(1), [b' ' | b'+' | b'-', ..])
        && !starts_with_any(
            lines.peek(0),
            &["@@", "diff ", "Index: ", "--", "==", "*** ", "Only in "],
        )
}

/// Runs of dashes are signatures, rules and boundaries.
fn is_surplus_change(lines: &Lines) -> bool {
    matches!(lines.peek(0), [b'+' | b'-', ..]) && !lines.peek(0).starts_with(b"--")
}
