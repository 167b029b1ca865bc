//! Compares two versions of a text file into the hunks that `git diff` would print.

use std::hash::BuildHasher;
use std::ops::Range;

use imara_diff::sources::byte_lines;
use imara_diff::{Algorithm, Diff, InternedInput, Token};
use memchr::{memchr_iter, memrchr_iter};
use patchsift_commit::{FileChange, Hunk, LineCounts, LineKind};
use rustc_hash::{FxBuildHasher, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

const CONTEXT_LINES: u32 = 3;
/// Equal lines kept around the changes, as room for context and for sliding a change into place.
const MARGIN_LINES: usize = 48;
/// Git cuts a hunk's heading here.
const HEADING_BYTES: usize = 80;

/// Git's test.
pub fn is_binary(content: &[u8]) -> bool {
    memchr::memchr(0, &content[..content.len().min(8000)]).is_some()
}

/// Whether so much of a long file differs that comparing it could take minutes.
pub(crate) fn is_too_different(old: &[u8], new: &[u8]) -> bool {
    const MAX_LINES: usize = 20_000;
    /// Runs this long are new wherever lines were changed or shuffled.
    const RUN_LINES: usize = 24;
    let is_long =
        |text: &[u8]| text.len() > MAX_LINES && memchr_iter(b'\n', text).count() > MAX_LINES;
    if !is_long(old) || !is_long(new) {
        return false;
    }
    let (head, tail) = equal_ends(old, new);
    let [old, new] = [old, new].map(|text| &text[head..text.len() - tail]);
    let runs = |text| {
        let lines: Vec<u64> = byte_lines(text).map(xxh3_64).collect();
        lines.windows(RUN_LINES).map(|run| FxBuildHasher.hash_one(run)).collect::<Vec<_>>()
    };
    is_long(old) && is_long(new) && {
        let known: FxHashSet<u64> = runs(old).into_iter().collect();
        runs(new).iter().filter(|run| !known.contains(run)).count() > MAX_LINES
    }
}

/// Sets the file's counts and hunks. Hunks stop once they pass `most_lines`.
pub fn compare(file: &mut FileChange, old: &[u8], new: &[u8], most_lines: usize) {
    let mut writer = HunkWriter { file, room: most_lines.saturating_add(1) };
    if old.is_empty() || new.is_empty() {
        return writer.whole_file(old, new);
    }
    let (head, tail) = equal_ends(old, new);
    let input = interned(&old[head..old.len() - tail], &new[head..new.len() - tail]);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    writer.file.counts =
        Some(LineCounts { added: diff.count_additions(), removed: diff.count_removals() });

    let skipped_lines = memchr_iter(b'\n', &old[..head]).count() as u32;
    let text = |token: &Token| input.interner[*token];
    let indices = |range: Range<u32>| range.start as usize..range.end as usize;
    let old_lines = |range| input.before[indices(range)].iter().map(text);
    let new_lines = |range| input.after[indices(range)].iter().map(text);
    let starts = memrchr_iter(b'\n', &old[..head]).map(|end| end + 1).chain([0]);
    let mut heading = starts
        .map(|start| &old[start..head])
        .find(|rest| starts_a_definition(rest))
        .and_then(|rest| byte_lines(rest).next());
    let mut searched = 0;
    let edits: Vec<_> = diff.hunks().collect();
    for group in edits.chunk_by(|a, b| b.before.start - a.before.end <= 2 * CONTEXT_LINES) {
        if writer.room == 0 {
            break;
        }
        let lead = group[0].before.start.min(CONTEXT_LINES);
        let mut at = group[0].before.start - lead;
        heading = old_lines(searched..at).rfind(|line| starts_a_definition(line)).or(heading);
        searched = at;
        writer.start(
            skipped_lines + at + 1,
            skipped_lines + group[0].after.start - lead + 1,
            heading,
        );
        for edit in group {
            writer.push(LineKind::Context, old_lines(at..edit.before.start));
            writer.push(LineKind::Removed, old_lines(edit.before.clone()));
            writer.push(LineKind::Added, new_lines(edit.after.clone()));
            at = edit.before.end;
        }
        writer.push(
            LineKind::Context,
            old_lines(at..(at + CONTEXT_LINES).min(input.before.len() as u32)),
        );
    }
}

/// As `InternedInput::new`, but a new line that goes on as the old text does needs no hashing.
fn interned<'a>(old: &'a [u8], mut new: &'a [u8]) -> InternedInput<&'a [u8]> {
    let mut input = InternedInput::default();
    let count = memchr_iter(b'\n', old).count();
    input.reserve(count as u32, count as u32);
    let InternedInput { before, after, interner } = &mut input;
    // Tokens are numbered as they are first met.
    let mut first_places = Vec::with_capacity(count);
    for (at, line) in byte_lines(old).enumerate() {
        before.push(interner.intern(line));
        first_places.resize(interner.num_tokens() as usize, at);
    }
    let mut next = 0;
    while !new.is_empty() {
        let fits =
            |token: &Token| interner[*token].ends_with(b"\n") && new.starts_with(interner[*token]);
        let token = before.get(next).copied().filter(fits).unwrap_or_else(|| {
            let token = interner.intern(byte_lines(new).next().unwrap_or(new));
            next = first_places.get(token.0 as usize).copied().unwrap_or(next);
            token
        });
        next += 1;
        new = &new[interner[token].len()..];
        after.push(token);
    }
    input
}

/// Git's default rule for a hunk's heading.
fn starts_a_definition(line: &[u8]) -> bool {
    line.first().is_some_and(|first| first.is_ascii_alphabetic() || matches!(first, b'_' | b'$'))
}

/// How many bytes of whole, equal lines can be dropped from the start and from the end of both.
fn equal_ends(old: &[u8], new: &[u8]) -> (usize, usize) {
    const BLOCK: usize = 128;
    let equal = |(a, b): &(&[u8], &[u8])| a == b;
    let shorter = old.len().min(new.len());
    let prefix =
        (old.chunks(BLOCK).zip(new.chunks(BLOCK)).take_while(equal).count() * BLOCK).min(shorter);
    let suffix = (old.rchunks(BLOCK).zip(new.rchunks(BLOCK)).take_while(equal).count() * BLOCK)
        .min(shorter - prefix);
    let head = memrchr_iter(b'\n', &old[..prefix]).nth(MARGIN_LINES).map_or(0, |end| end + 1);
    let tail = memchr_iter(b'\n', &old[old.len() - suffix..])
        .nth(MARGIN_LINES)
        .map_or(0, |end| suffix - end - 1);
    (head, tail)
}

struct HunkWriter<'a> {
    file: &'a mut FileChange,
    /// Lines that may still be written.
    room: usize,
}

impl HunkWriter<'_> {
    fn whole_file(&mut self, old: &[u8], new: &[u8]) {
        let count = |text: &[u8]| {
            memchr_iter(b'\n', text).count() as u32
                + u32::from(text.last().is_some_and(|last| *last != b'\n'))
        };
        self.file.counts = Some(LineCounts { added: count(new), removed: count(old) });
        if old.len() + new.len() > 0 {
            self.start(u32::from(!old.is_empty()), u32::from(!new.is_empty()), None);
            self.push(LineKind::Removed, byte_lines(old));
            self.push(LineKind::Added, byte_lines(new));
        }
    }

    fn start(&mut self, old_start: u32, new_start: u32, heading: Option<&[u8]>) {
        let heading = heading.map_or(&[][..], |line| &line[..line.len().min(HEADING_BYTES)]);
        self.file.hunks.push(Hunk::new(old_start, new_start, &String::from_utf8_lossy(heading)));
    }

    fn push<'t>(&mut self, kind: LineKind, lines: impl Iterator<Item = &'t [u8]>) {
        let hunk = self.file.hunks.last_mut().expect("a hunk is started first");
        for line in lines.take(self.room) {
            self.file.truncated |= hunk.push(kind, &String::from_utf8_lossy(line));
            self.room -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use patchsift_commit::Status;

    use super::*;

    /// Applies the hunks as `patch` would, checking every line that they expect.
    fn apply(file: &FileChange, old: &[String]) -> Vec<String> {
        let (mut new, mut at) = (Vec::new(), 0);
        for hunk in &file.hunks {
            let start = hunk.old_start.saturating_sub(1) as usize;
            new.extend_from_slice(&old[at..start]);
            at = start;
            for line in hunk.lines() {
                if line.kind != LineKind::Added {
                    assert_eq!(old[at], line.text);
                    at += 1;
                }
                if line.kind != LineKind::Removed {
                    new.push(line.text.to_owned());
                    assert_eq!(line.number as usize, new.len());
                }
            }
        }
        new.extend_from_slice(&old[at..]);
        new
    }

    #[test]
    fn only_a_long_rewritten_file_is_too_different() {
        let text = |seed: u32| {
            (seed..seed + 30_000)
                .map(|n| format!("{}\n", xxh3_64(&n.to_le_bytes()) % 3))
                .collect::<String>()
        };
        assert!(is_too_different(text(0).as_bytes(), text(50_000).as_bytes()));
        assert!(!is_too_different(text(0).as_bytes(), text(100).as_bytes()));
    }

    #[test]
    fn hunks_turn_the_old_file_into_the_new() {
        let mut state = 1u64;
        let mut below = |limit: usize| {
            state = xxh3_64(&state.to_le_bytes());
            state as usize % limit
        };
        for _ in 0..300 {
            let variety = 1 + below(40);
            let old: Vec<String> =
                (0..below(400)).map(|_| format!("line {}", below(variety))).collect();
            let mut new = old.clone();
            for _ in 0..below(5) {
                let start = below(new.len() + 1);
                let end = (start + below(4)).min(new.len());
                new.splice(start..end, (0..below(4)).map(|n| format!("line {n}")));
            }
            let text =
                |lines: &[String]| lines.iter().flat_map(|line| [line, "\n"]).collect::<String>();
            let mut file = FileChange::new("a.c".into(), Status::Modified);
            compare(&mut file, text(&old).as_bytes(), text(&new).as_bytes(), usize::MAX);
            assert_eq!(apply(&file, &old), new);
        }
    }
}
