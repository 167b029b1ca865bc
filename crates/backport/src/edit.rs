//! Decides whether one edit of a fix is in a run of the copy's lines.
//!
//! The nearest lines above and below the edit that all three versions share fence in one passage
//! of each. The copy's passage is then compared with the other two.

use std::ops::Range;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::align::{Difference, aligned, counterparts, differences};
use crate::text::{Line, Strictness, Text, is_in_name};

/// The lines on each side of an edit that show whether the copy has the place at all.
const NEARBY_LINES: usize = 6;
const MIN_NEARBY_SHARE: f64 = 0.4;
/// Shares of the token triples that the fix adds or drops.
const NEARLY_ALL: f64 = 0.9;
const MOST: f64 = 0.6;
const FEW: f64 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum State {
    /// The code that it changes is provably not in the copy.
    Absent,
    Applied,
    /// The place was not found, which proves nothing.
    Lost,
    /// Part of the new code is there.
    Unclear,
    /// The place is there, with neither the old lines nor the new.
    Different,
    /// The old code is there.
    Unapplied,
}

/// Some lines of a text.
#[derive(Clone, Copy)]
pub(crate) struct Passage<'a> {
    pub text: &'a Text,
    pub lines: &'a [Line],
}

impl<'a> Passage<'a> {
    pub fn whole(text: &'a Text) -> Self {
        Self { text, lines: &text.lines }
    }

    /// As much of `range` as there is.
    pub fn part(self, range: Range<usize>) -> Self {
        let end = range.end.min(self.lines.len());
        Self { lines: &self.lines[range.start.min(end)..end], ..self }
    }

    fn same_as(self, other: Self) -> bool {
        self.lines.iter().map(|line| line.hash).eq(other.lines.iter().map(|line| line.hash))
    }

    /// How often each run of three tokens occurs. Line breaks do not count, so rewrapping does not.
    fn triples(self, ends: Ends) -> Triples {
        let padding: &[u64] = if ends == Ends::Marked { &[0, 0] } else { &[] };
        let mut tokens = padding.to_vec();
        for line in self.lines {
            if self.text.strictness == Strictness::Exact {
                tokens.push(line.hash);
            } else {
                let pieces = self.text.raw(line).chunk_by(|a, b| is_in_name(*a) && is_in_name(*b));
                tokens.extend(pieces.filter(|piece| !piece[0].is_ascii_whitespace()).map(xxh3_64));
            }
        }
        tokens.extend(padding);
        let mut counts = FxHashMap::default();
        for triple in tokens.windows(3).filter(|triple| triple != &[0; 3]) {
            *counts
                .entry(triple[0].rotate_left(42) ^ triple[1].rotate_left(21) ^ triple[2])
                .or_default() += 1;
        }
        Triples(counts)
    }
}

/// Whether the first and the last token also make triples with the passage's ends.
#[derive(Clone, Copy, PartialEq)]
enum Ends {
    Marked,
    Open,
}

#[derive(Default)]
struct Triples(FxHashMap<u64, usize>);

impl Triples {
    fn count(&self, triple: &u64) -> usize {
        self.0.get(triple).copied().unwrap_or(0)
    }

    /// Of the triples `among` some that these have beyond `base`, the share that `copy` has too.
    /// `None` if there are none.
    fn share_beyond(&self, base: &Self, copy: &Self, among: &Self) -> Option<f64> {
        let (mut beyond, mut shared) = (0, 0);
        for (triple, count) in &among.0 {
            let surplus = self.count(triple).saturating_sub(base.count(triple)).min(*count);
            beyond += surplus;
            shared += surplus.min(copy.count(triple).saturating_sub(base.count(triple)));
        }
        (beyond > 0).then(|| shared as f64 / beyond as f64)
    }
}

/// The code before the fix, after it and in the copy, lined up.
pub(crate) struct Comparison<'a> {
    before: Passage<'a>,
    after: Passage<'a>,
    copy: Passage<'a>,
    /// Positions, in that order, of the lines that all three share.
    posts: Vec<[usize; 3]>,
    /// Where each line lies in the copy.
    before_in_copy: Vec<Option<usize>>,
    after_in_copy: Vec<Option<usize>>,
}

impl<'a> Comparison<'a> {
    pub fn new(before: Passage<'a>, after: Passage<'a>, copy: Passage<'a>) -> Self {
        let in_after = counterparts(&differences(before.lines, after.lines), before.lines.len());
        let (before_in_copy, after_in_copy) =
            (aligned(before.lines, copy.lines), aligned(after.lines, copy.lines));
        let post = |at: usize| {
            let (later, copied) = (in_after[at]?, before_in_copy[at]?);
            (after_in_copy[later] == Some(copied)).then_some([at, later, copied])
        };
        let posts = (0..before.lines.len()).filter_map(post).collect();
        Self { before, after, copy, posts, before_in_copy, after_in_copy }
    }

    /// The three passages that hold the edit, and where the copy's starts.
    fn passages(&self, edit: &Difference) -> ([Passage<'a>; 3], usize) {
        let first_below =
            self.posts.partition_point(|post| post[0] < edit.from.end || post[1] < edit.to.end);
        let above = self.posts[..first_below]
            .iter()
            .rfind(|post| post[0] < edit.from.start && post[1] < edit.to.start);
        let start = above.map_or([0; 3], |post| post.map(|at| at + 1));
        let end = self.posts.get(first_below).copied().unwrap_or([usize::MAX; 3]);
        let sides = [self.before, self.after, self.copy];
        ([0, 1, 2].map(|side| sides[side].part(start[side]..end[side])), start[2])
    }

    /// Whether the copy has at the edit's place just what `other`'s copy has.
    pub fn agrees_with(&self, other: &Self, edit: &Difference) -> bool {
        let ([own_before, _, own], _) = self.passages(edit);
        let ([other_before, _, other], _) = other.passages(edit);
        own.lines.iter().any(|line| line.is_telling)
            && own.same_as(other)
            && own_before.same_as(other_before)
    }

    /// Whether the copy lacks the code on both sides of the edit, as when its function is not there.
    pub fn lacks_surroundings(&self, edit: &Difference) -> bool {
        let ([before, _, copy], _) = self.passages(edit);
        let old = before.triples(Ends::Open);
        let kept = old.share_beyond(&Triples::default(), &copy.triples(Ends::Open), &old);
        before.lines.len() > edit.from.len() && kept.is_some_and(|kept| kept <= FEW)
    }

    /// The edit's state, and the number of the copy's line at which it lies.
    pub fn state(&self, edit: &Difference) -> (State, u32) {
        let ([before, after, copy], start) = self.passages(edit);
        let line =
            self.copy.lines.get(start).or(self.copy.lines.last()).map_or(1, |line| line.number);

        let state = if copy.same_as(after)
            && !after.lines.is_empty()
            && self.has_place(edit, start, copy, 0.0)
        {
            State::Applied
        } else if copy.same_as(before) && before.lines.iter().any(|line| line.is_telling) {
            State::Unapplied
        } else if !self.has_place(edit, start, copy, MIN_NEARBY_SHARE) {
            State::Lost
        } else if copy.same_as(before) {
            State::Unapplied
        } else if copy.same_as(after) || self.has_new_lines_in_place(edit) {
            State::Applied
        } else {
            by_tokens(
                [before, after, copy],
                [self.before.part(edit.from.clone()), self.after.part(edit.to.clone())],
            )
        };
        (state, line)
    }

    /// Whether the copy has the new lines in one piece and joined to their neighbours, and no old one.
    fn has_new_lines_in_place(&self, edit: &Difference) -> bool {
        let is_one_piece = |lines: Range<usize>| {
            let places = self.after_in_copy.get(lines.clone()).unwrap_or_default();
            places.windows(2).all(|pair| pair[0].is_some_and(|at| pair[1] == Some(at + 1)))
                && self.after.lines.get(lines).is_some_and(|lines| {
                    lines.len() > 1 && lines.iter().any(|line| line.is_telling)
                })
        };
        let Range { start, end } = edit.to;
        let is_joined = if edit.to.is_empty() {
            start > 0 && is_one_piece(start - 1..end + 1)
        } else {
            is_one_piece(start.saturating_sub(1)..end) || is_one_piece(start..end + 1)
        };
        is_joined
            && edit
                .from
                .clone()
                .all(|at| !self.before.lines[at].is_telling || self.before_in_copy[at].is_none())
    }

    /// Whether the copy has, around its passage, more than `least` of the code around the edit.
    fn has_place(&self, edit: &Difference, copy_start: usize, copy: Passage, least: f64) -> bool {
        let reach = 2 * NEARBY_LINES;
        let around = self
            .copy
            .part(copy_start.saturating_sub(reach)..copy_start + copy.lines.len() + reach)
            .triples(Ends::Open);
        let nearby = [
            edit.from.start.saturating_sub(NEARBY_LINES)..edit.from.start,
            edit.from.end..edit.from.end + NEARBY_LINES,
        ];
        let nothing = Triples::default();
        let shares: Vec<f64> = nearby
            .into_iter()
            .map(|side| self.before.part(side).triples(Ends::Open))
            .filter_map(|side| side.share_beyond(&nothing, &around, &side))
            .collect();
        shares.is_empty() || shares.iter().sum::<f64>() / shares.len() as f64 > least
    }
}

/// `passages` are before, after and in the copy; `edited` are the edit's own old and new lines.
fn by_tokens(passages: [Passage; 3], edited: [Passage; 2]) -> State {
    let [old, new, own] = passages.map(|passage| passage.triples(Ends::Marked));
    let [removed, added] = edited.map(|passage| passage.triples(Ends::Open));
    // Where nothing new is long enough to tell, the triples that join it to its neighbours must.
    let gained = new
        .share_beyond(&old, &own, &added)
        .or_else(|| new.share_beyond(&old, &own, &new))
        .unwrap_or(0.0);
    let kept = old.share_beyond(&new, &own, &removed).unwrap_or(0.0);
    if gained >= NEARLY_ALL && kept <= FEW {
        State::Applied
    } else if kept >= MOST && gained < MOST {
        State::Unapplied
    } else if gained <= FEW {
        State::Different
    } else {
        State::Unclear
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: &str = "int parse(struct packet *packet)\n{\n  size_t length = read_length(packet);\n  log_packet(packet, length);\n  memcpy(packet->name, packet->data, length);\n  return finish_packet(packet);\n}\n";
    const CHECK: &str =
        "  if (length > sizeof(packet->name))\n    return ERROR_TOO_LONG;\n  memcpy";

    fn state(copy: &str) -> State {
        let [before, after, copy] = [BEFORE, &BEFORE.replace("  memcpy", CHECK), copy]
            .map(|text| Text::new("a.c", text.as_bytes().into(), Strictness::Loose));
        let comparison =
            Comparison::new(Passage::whole(&before), Passage::whole(&after), Passage::whole(&copy));
        comparison.state(&differences(&before.lines, &after.lines)[0]).0
    }

    #[test]
    fn drift_does_not_hide_a_fix() {
        let fixed = BEFORE.replace("  memcpy", CHECK);
        assert_eq!(state(&fixed.replace("  ", "\t").replace('\n', "\r\n")), State::Applied);
        assert_eq!(state(&fixed.replace("))\n    return", ")) return")), State::Applied);
        assert_eq!(
            state(&fixed.replace("  log_packet(packet, length);\n", "  /* quiet */\n")),
            State::Applied
        );
    }

    #[test]
    fn a_weakened_or_commented_out_fix_is_not_applied() {
        assert_eq!(state(BEFORE), State::Unapplied);
        assert_eq!(
            state(&BEFORE.replace(
                "  memcpy",
                &CHECK.replace("  if", "/*\n if").replace("  memcpy", "*/\n  memcpy")
            )),
            State::Unapplied
        );
        assert_eq!(
            state(&BEFORE.replace("  memcpy", &CHECK.replace(" > ", " < "))),
            State::Unclear
        );
        assert_eq!(state("int other(void)\n{\n  return something_else();\n}\n"), State::Lost);
    }
}
