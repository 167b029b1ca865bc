//! Turns a commit into hashed terms, each of which can be traced to its word or line.
//!
//! Bundles store these hashes: a change to what a term means must give it a new [`Tag`].

use patchsift_commit::tokens::{Token, TokenKind, subtokens};
use patchsift_commit::{Commit, LineKind, Role, advisory};
use patchsift_model::Origin;

use crate::terms::{Bag, Tag, Trace, hash, mix};

const CODE_LINES: usize = 200;
const OTHER_LINES: usize = 60;
const MESSAGE_WORDS: usize = 400;
const PATHS: usize = 20;
/// Words that start alike mostly mean alike: sanitise, sanitizer, sanitization.
const STEM_BYTES: usize = 5;

pub(crate) const BLOCKS: usize = 5;

/// The blocks are scaled apart, so that a long diff cannot drown a short message.
pub(crate) fn of<T: Trace>(commit: &Commit) -> [Bag<T>; BLOCKS] {
    let mut topics = Bag::default();
    [
        message(commit, &mut topics),
        code(commit, &mut topics),
        surroundings(commit, &mut topics),
        shape(commit),
        topics,
    ]
}

fn message<T: Trace>(commit: &Commit, topics: &mut Bag<T>) -> Bag<T> {
    let mut bag = Bag::default();
    let text = advisory::mask(&commit.message);
    let subject_end = commit.subject_end();
    let mut previous = 0;
    for token in
        subtokens(&text).filter(|token| token.kind != TokenKind::Operator).take(MESSAGE_WORDS)
    {
        let (word, origin) = (word(token), Origin::Message { at: token.start });
        bag.add(Tag::Message, word, origin);
        bag.add(Tag::Message, mix(previous, word), origin);
        if token.start < subject_end {
            bag.add(Tag::Subject, word, origin);
        }
        if let Some(stem) = token.text.get(..STEM_BYTES) {
            bag.add(Tag::Stem, hash(stem), origin);
        }
        add_topic(topics, token, origin);
        previous = word;
    }
    if previous == 0 {
        bag.add(Tag::NoMessage, 0, Origin::Elsewhere);
    }
    bag
}

fn code<T: Trace>(commit: &Commit, topics: &mut Bag<T>) -> Bag<T> {
    let mut bag = Bag::default();
    let (mut added, mut removed) = (Vec::new(), Vec::new());
    let mut room = CODE_LINES;
    for (file, change) in
        commit.files.iter().enumerate().filter(|(_, change)| change.role == Role::Code)
    {
        let mut line_numbers = 0..;
        for hunk in &change.hunks {
            if room > 0 {
                subtokens(&advisory::mask(&hunk.heading))
                    .for_each(|token| bag.add(Tag::Heading, word(token), Origin::Elsewhere));
            }
            for (line, at) in hunk.lines().take(room).zip(&mut line_numbers) {
                room -= 1;
                let origin = Origin::Line { file, at };
                let mut previous = 0;
                for token in subtokens(&advisory::mask(line.text)) {
                    let word = word(token);
                    match line.kind {
                        LineKind::Context => bag.add(Tag::Context, word, origin),
                        LineKind::Removed => {
                            bag.add(Tag::Removed, word, origin);
                            removed.push((word, T::from(origin)));
                        }
                        LineKind::Added => {
                            bag.add(Tag::Added, word, origin);
                            bag.add(Tag::Added, mix(previous, word), origin);
                            added.push((word, T::from(origin)));
                            add_topic(topics, token, origin);
                        }
                    }
                    previous = word;
                }
            }
        }
    }
    added.sort_unstable();
    removed.sort_unstable();
    surplus(&added, &removed).for_each(|(word, trace)| bag.add(Tag::Introduced, word, trace));
    surplus(&removed, &added).for_each(|(word, trace)| bag.add(Tag::Dropped, word, trace));
    bag
}

/// The words of `these` that are left once each of `those` has cancelled one. Both are sorted.
fn surplus<'a, T: Copy>(
    these: &'a [(u64, T)],
    mut those: &'a [(u64, T)],
) -> impl Iterator<Item = (u64, T)> + 'a {
    these.iter().copied().filter(move |(word, _)| {
        those = &those[those.iter().take_while(|(other, _)| other < word).count()..];
        let cancelled = those.first().is_some_and(|(other, _)| other == word);
        those = &those[usize::from(cancelled)..];
        !cancelled
    })
}

/// Paths, and what is added to tests and other files.
fn surroundings<T: Trace>(commit: &Commit, topics: &mut Bag<T>) -> Bag<T> {
    let mut bag = Bag::default();
    for file in commit.files.iter().take(PATHS) {
        subtokens(&advisory::mask(&file.path))
            .for_each(|token| bag.add(Tag::Path, word(token), Origin::Elsewhere));
    }
    for (role, tag) in
        [(Role::Test, Tag::TestAdded), (Role::Doc, Tag::OtherAdded), (Role::Build, Tag::OtherAdded)]
    {
        let files = commit.files.iter().enumerate().filter(|(_, change)| change.role == role);
        let lines = files.flat_map(|(file, change)| {
            change.lines().enumerate().map(move |(at, line)| (line, Origin::Line { file, at }))
        });
        for (line, origin) in
            lines.filter(|(line, _)| line.kind == LineKind::Added).take(OTHER_LINES)
        {
            let mut previous = 0;
            for token in subtokens(&advisory::mask(line.text)) {
                bag.add(tag, word(token), origin);
                bag.add(tag, mix(previous, word(token)), origin);
                previous = word(token);
                add_topic(topics, token, origin);
            }
        }
    }
    bag
}

/// One term for a word wherever it is written, so that what messages teach holds for tests and comments.
fn add_topic<T: Trace>(topics: &mut Bag<T>, token: Token, origin: Origin) {
    if token.is_word() && token.text.len() > 2 {
        topics.add(
            Tag::Topic,
            hash(token.text.get(..STEM_BYTES + 1).unwrap_or(token.text)),
            origin,
        );
    }
}

/// Sizes, in steps that double.
fn shape<T: Trace>(commit: &Commit) -> Bag<T> {
    let mut bag = Bag::default();
    if commit.is_incomplete() {
        return bag;
    }
    let lines = |role, kind| {
        commit.files_of(role).flat_map(|file| file.lines()).filter(|line| line.kind == kind).count()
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
    for (which, size) in (0..).zip(sizes) {
        let step = u64::from(usize::BITS - size.leading_zeros());
        bag.add(Tag::Shape, mix(which, step), Origin::Elsewhere);
    }
    bag
}

/// Long numbers are all one word, so that years and ticket numbers cannot stand in for a date.
fn word(token: Token) -> u64 {
    hash(if token.kind == TokenKind::Number && token.text.len() > 1 { "10" } else { token.text })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terms::Terms;

    #[test]
    fn advisory_ids_and_years_leave_no_trace() {
        let terms =
            |message: &str| Terms::of(&Commit { message: message.into(), ..Commit::default() }).0;
        assert_eq!(terms("Fix CVE-2099-1234 of 2019"), terms("fix of 2026"));
        assert_ne!(terms("fix overflow"), terms("fix typo"));
    }

    #[test]
    fn equal_words_cancel_one_for_one() {
        let [these, those] =
            [[1, 2, 2, 2, 5], [0, 2, 3, 5, 5]].map(|words| words.map(|word| (word, ())));
        assert_eq!(surplus(&these, &those).map(|(word, ())| word).collect::<Vec<_>>(), [1, 2, 2]);
    }
}
