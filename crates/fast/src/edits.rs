//! Terms for what an edit does: a guard added, an operator tightened, a call swapped or wrapped.
//!
//! They come from the lines alone, so they hold for every language and for bare patches.

use patchsift_commit::tokens::{TokenKind, subtokens};
use patchsift_commit::{Commit, LineKind, Role};
use patchsift_model::Origin;

use crate::features::{CODE_LINES, word};
use crate::terms::{Bag, Tag, Trace, hash, mix};

/// A longer run of added lines is new code, not a guard.
const GUARD_LINES: usize = 8;
/// Lines that differ in more tokens were rewritten, not edited.
const EDIT_TOKENS: usize = 8;
const EXITS: [&str; 12] = [
    "return", "throw", "raise", "goto", "break", "continue", "abort", "exit", "die", "panic",
    "bail", "reject",
];

struct Changed {
    origin: Origin,
    tokens: Vec<(u64, TokenKind)>,
}

pub(crate) fn of<T: Trace>(commit: &Commit) -> Bag<T> {
    let (mut bag, mut room) = (Bag::default(), CODE_LINES);
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for (file, change) in commit.files.iter().enumerate().filter(|(_, c)| c.role == Role::Code) {
        for (at, line) in change.lines().enumerate().take(room) {
            room -= 1;
            let changed = || Changed {
                origin: Origin::Line { file, at },
                tokens: subtokens(line.text).map(|token| (word(token), token.kind)).collect(),
            };
            match line.kind {
                LineKind::Context => add_run(&mut bag, &mut removed, &mut added),
                LineKind::Removed => removed.push(changed()),
                LineKind::Added => added.push(changed()),
            }
        }
        add_run(&mut bag, &mut removed, &mut added);
    }
    bag
}

/// Takes the lines of one run of changes.
fn add_run<T: Trace>(bag: &mut Bag<T>, removed: &mut Vec<Changed>, added: &mut Vec<Changed>) {
    if removed.len() == added.len() {
        removed.iter().zip(added.iter()).for_each(|(old, new)| add_replacement(bag, old, new));
    } else if let ([old], [first, .., last]) = (&removed[..], &added[..]) {
        [first, last].into_iter().for_each(|new| add_replacement(bag, old, new));
    }
    if let Some(first) = added.first().or(removed.first()) {
        let size = |lines: &[Changed]| u64::from(usize::BITS - lines.len().leading_zeros());
        bag.add(Tag::Run, mix(size(removed), size(added)), first.origin);
    }
    if removed.len() < added.len() && added.len() - removed.len() <= GUARD_LINES {
        add_guards(bag, added);
    }
    removed.clear();
    added.clear();
}

/// What stands between the two lines' common start and end.
fn add_replacement<T: Trace>(bag: &mut Bag<T>, old: &Changed, new: &Changed) {
    let (origin, old, new) = (new.origin, &old.tokens, &new.tokens);
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = ends.take_while(|(a, b)| a == b).count();
    let (gone, come) = (&old[start..old.len() - end], &new[start..new.len() - end]);
    if start + end == 0 {
        return;
    }
    let lead = new.first().map_or(0, |(word, _)| *word);
    let kind = mix(gone.len().min(3) as u64, come.len().min(3) as u64);
    bag.add(Tag::Replaced, mix(lead, kind), origin);
    if gone.len() <= 2 && come.len() <= 2 {
        let both = gone.iter().chain(&[(0, TokenKind::Word)]).chain(come);
        bag.add(Tag::Replaced, both.fold(0, |all, (word, _)| mix(all, *word)), origin);
    }
    if come.len() <= gone.len() + EDIT_TOKENS {
        for token in come.iter().filter(|token| !gone.contains(token)) {
            bag.add(Tag::Inserted, token.0, origin);
        }
    }
}

/// A condition, and an exit on its line or one of the next two.
fn add_guards<T: Trace>(bag: &mut Bag<T>, added: &[Changed]) {
    let has = |line: &Changed, words: &[u64]| line.tokens.iter().any(|(word, _)| words.contains(word));
    let (conditions, exits) = (["if", "unless"].map(hash), EXITS.map(hash));
    for (at, line) in added.iter().enumerate().filter(|(_, line)| has(line, &conditions)) {
        if added[at..].iter().take(3).any(|line| has(line, &exits)) {
            line.tokens.iter().for_each(|(word, _)| bag.add(Tag::Guard, *word, line.origin));
        }
    }
}

#[cfg(test)]
mod tests {
    use patchsift_commit::{FileChange, Hunk, Status};

    use super::*;

    fn terms(tag: Tag, word: &str, lines: &[&str]) -> usize {
        let mut hunk = Hunk::default();
        for line in lines {
            let kind = if line.starts_with('+') { LineKind::Added } else { LineKind::Removed };
            hunk.push(kind, &line[1..]);
        }
        let file = FileChange { hunks: vec![hunk], ..FileChange::new("a.c".into(), Status::Modified) };
        let counted = of::<Origin>(&Commit { files: vec![file], ..Commit::default() }).counted();
        counted.iter().filter(|(key, _)| *key == mix(tag as u64, hash(word)) as u32).count()
    }

    #[test]
    fn guards_need_an_exit_and_insertions_a_line_to_stand_in() {
        assert_eq!(terms(Tag::Guard, ">", &["+if (n > max)", "+  return -1;"]), 1);
        assert_eq!(terms(Tag::Guard, ">", &["+if (n > max)", "+  log(n);"]), 0);
        assert_eq!(terms(Tag::Inserted, "escape", &["-show(name);", "+show(escape(name));"]), 1);
        assert_eq!(terms(Tag::Inserted, "escape", &["+show(escape(name));"]), 0);
    }
}
