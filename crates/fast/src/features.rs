//! Turns a commit into hashed terms.
//!
//! Bundles store these hashes: a change to what a term means must give it a new [`Tag`].

use patchsift_commit::tokens::{Token, TokenKind, subtokens};
use patchsift_commit::{Commit, FileChange, LineKind, Role, advisory};

const CODE_LINES: usize = 200;
const OTHER_LINES: usize = 60;
const MESSAGE_WORDS: usize = 400;
const PATHS: usize = 20;

pub(crate) type Key = u32;

/// Distinct terms with their counts, in blocks that are each scaled to one length.
pub(crate) struct Terms(pub [Vec<(Key, u16)>; BLOCKS]);

pub(crate) const BLOCKS: usize = 4;

/// Where a term stood. The same word means something else in each place.
#[derive(Clone, Copy)]
enum Tag {
    Message = 1,
    Subject = 2,
    Added = 3,
    Removed = 4,
    Context = 5,
    Heading = 6,
    TestAdded = 7,
    OtherAdded = 8,
    Path = 9,
    Shape = 10,
    Stem = 11,
    Introduced = 12,
    Dropped = 13,
}

pub(crate) fn of(commit: &Commit) -> Terms {
    Terms([message(commit), code(commit), surroundings(commit), shape(commit)].map(Bag::counted))
}

fn message(commit: &Commit) -> Bag {
    let mut bag = Bag::default();
    let text = advisory::mask(&commit.message);
    let prose = |text| {
        subtokens(text).filter(|token| token.kind != TokenKind::Operator).take(MESSAGE_WORDS)
    };
    bag.add_with_pairs(Tag::Message, prose(&text).map(word));
    bag.add(Tag::Stem, prose(&text).filter_map(|token| token.text.get(..5)).map(hash));
    bag.add(Tag::Subject, prose(&advisory::mask(&commit.subject())).map(word));
    bag
}

fn code(commit: &Commit) -> Bag {
    let mut bag = Bag::default();
    let (mut added, mut removed) = (Vec::new(), Vec::new());
    let mut room = CODE_LINES;
    for hunk in commit.files_of(Role::Code).flat_map(|file| &file.hunks) {
        if room == 0 {
            break;
        }
        bag.add(Tag::Heading, words(&hunk.heading));
        for line in hunk.lines().take(room) {
            room -= 1;
            let words = words(line.text);
            match line.kind {
                LineKind::Context => bag.add(Tag::Context, words),
                LineKind::Removed => {
                    removed.extend_from_slice(&words);
                    bag.add(Tag::Removed, words);
                }
                LineKind::Added => {
                    added.extend_from_slice(&words);
                    bag.add_with_pairs(Tag::Added, words);
                }
            }
        }
    }
    added.sort_unstable();
    removed.sort_unstable();
    bag.add(Tag::Introduced, surplus(&added, &removed));
    bag.add(Tag::Dropped, surplus(&removed, &added));
    bag
}

/// The words of `these` that are left once each of `those` has cancelled one. Both are sorted.
fn surplus<'a>(these: &'a [u64], mut those: &'a [u64]) -> impl Iterator<Item = u64> + 'a {
    these.iter().copied().filter(move |word| {
        those = &those[those.iter().take_while(|other| *other < word).count()..];
        let cancelled = those.first() == Some(word);
        those = &those[usize::from(cancelled)..];
        !cancelled
    })
}

/// Paths, and what is added to tests and other files.
fn surroundings(commit: &Commit) -> Bag {
    let mut bag = Bag::default();
    for file in commit.files.iter().take(PATHS) {
        bag.add(Tag::Path, words(&file.path));
    }
    for (role, tag) in
        [(Role::Test, Tag::TestAdded), (Role::Doc, Tag::OtherAdded), (Role::Build, Tag::OtherAdded)]
    {
        let lines = commit.files_of(role).flat_map(FileChange::lines);
        for line in lines.filter(|line| line.kind == LineKind::Added).take(OTHER_LINES) {
            bag.add(tag, words(line.text));
        }
    }
    bag
}

/// Sizes, in steps that double.
fn shape(commit: &Commit) -> Bag {
    let mut bag = Bag::default();
    if commit.is_incomplete() {
        return bag;
    }
    let lines = |role, kind| {
        commit.files_of(role).flat_map(FileChange::lines).filter(|line| line.kind == kind).count()
    };
    let sizes = [
        commit.files_of(Role::Code).count(),
        commit.files_of(Role::Test).count(),
        commit.files_of(Role::Doc).count(),
        commit.files_of(Role::Build).count(),
        commit.files_of(Role::Code).map(|file| file.hunks.len()).sum(),
        lines(Role::Code, LineKind::Added),
        lines(Role::Code, LineKind::Removed),
        lines(Role::Test, LineKind::Added),
    ];
    let step = |size: usize| u64::from(usize::BITS - size.leading_zeros());
    bag.add(Tag::Shape, (0..).zip(sizes).map(|(which, size)| mix(which, step(size))));
    bag
}

#[derive(Default)]
struct Bag(Vec<Key>);

impl Bag {
    fn add(&mut self, tag: Tag, words: impl IntoIterator<Item = u64>) {
        self.0.extend(words.into_iter().map(|word| mix(tag as u64, word) as Key));
    }

    fn add_with_pairs(&mut self, tag: Tag, words: impl IntoIterator<Item = u64>) {
        let mut previous = 0;
        for word in words {
            self.add(tag, [word, mix(previous, word)]);
            previous = word;
        }
    }

    fn counted(mut self) -> Vec<(Key, u16)> {
        self.0.sort_unstable();
        let runs = self.0.chunk_by(|a, b| a == b);
        runs.map(|run| (run[0], u16::try_from(run.len()).unwrap_or(u16::MAX))).collect()
    }
}

fn words(text: &str) -> Vec<u64> {
    subtokens(&advisory::mask(text)).map(word).collect()
}

/// Long numbers are all one word, so that years and ticket numbers cannot stand in for a date.
fn word(token: Token) -> u64 {
    hash(if token.kind == TokenKind::Number && token.text.len() > 1 { "10" } else { token.text })
}

/// FNV-1a of the lower-case text.
fn hash(text: &str) -> u64 {
    let step = |hash: u64, byte: u8| {
        (hash ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x100_0000_01b3)
    };
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

fn mix(first: u64, second: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed =
        (first.wrapping_add(1).wrapping_mul(ODD).rotate_left(29) ^ second).wrapping_mul(ODD);
    mixed ^ (mixed >> 32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advisory_ids_and_years_leave_no_trace() {
        let terms = |message: &str| of(&Commit { message: message.into(), ..Commit::default() }).0;
        assert_eq!(terms("Fix CVE-2099-1234 of 2019"), terms("fix of 2026"));
        assert_ne!(terms("fix overflow"), terms("fix typo"));
    }

    #[test]
    fn equal_words_cancel_one_for_one() {
        assert_eq!(surplus(&[1, 2, 2, 2, 5], &[0, 2, 3, 5, 5]).collect::<Vec<_>>(), [1, 2, 2]);
    }
}
