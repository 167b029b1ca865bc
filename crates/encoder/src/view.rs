//! Chooses the tokens that the encoder reads: the message's start, and the most telling lines.

use std::ops::Range;

use patchsift_commit::{Commit, Line, LineKind, Role};
use patchsift_neural::Vocabulary;
use rustc_hash::FxHashSet;

use crate::lexicon::Lexicon;

const MESSAGE_CHUNKS: usize = 120;
/// The share of the tokens that a long message may take from a long diff.
const MESSAGE_SHARE: f32 = 0.45;
const LINES_PER_ROLE: usize = 300;
const TOKENS_PER_LINE: usize = 16;
const TOKENS_PER_NAME: usize = 3;
const SIZE_STEPS: u32 = 12;

/// Where a token stood. Each has an embedding, which is added to the word's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Subject,
    Body,
    FileName,
    Function,
    /// In an added line of code, and in no removed one.
    Introduced,
    /// In an added line of code, and in a removed one.
    Kept,
    /// In a removed line of code, and in no added one.
    Dropped,
    Test,
    Doc,
    /// The first token, which every commit has. It stands for the number of changed lines.
    Size,
}

/// The rows of the table of places: two for each, and one for each step of size.
pub(crate) const PLACE_ROWS: usize = 2 * Place::Size as usize + SIZE_STEPS as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Token {
    pub word: u32,
    /// A row of the table of places.
    pub place: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct View {
    pub tokens: Vec<Token>,
}

impl Token {
    pub fn is_in_message(&self) -> bool {
        self.place < 2 * Place::FileName as u32
    }
}

pub(crate) struct Changed<'a> {
    file: usize,
    hunk: usize,
    role: Role,
    pub line: Line<'a>,
}

/// The changed lines of code, and the added lines of tests and docs.
pub(crate) fn changed_lines(commit: &Commit) -> impl Iterator<Item = Changed<'_>> {
    [Role::Code, Role::Test, Role::Doc].into_iter().flat_map(move |role| {
        let files = commit.files.iter().enumerate().filter(move |(_, file)| file.role == role);
        let lines = files.flat_map(move |(file, change)| {
            let hunks = change.hunks.iter().enumerate();
            let lines = hunks.flat_map(|(hunk, all)| all.lines().map(move |line| (hunk, line)));
            lines.map(move |(hunk, line)| Changed { file, hunk, role, line })
        });
        let is_read = move |changed: &Changed| match changed.line.kind {
            LineKind::Added => true,
            LineKind::Removed => role == Role::Code,
            LineKind::Context => false,
        };
        lines.filter(is_read).take(LINES_PER_ROLE)
    })
}

/// Where the message's text lies, less its links, trailers and hashes.
pub(crate) fn message_chunks(commit: &Commit) -> impl Iterator<Item = Range<usize>> {
    let paragraphs = patchsift_english::paragraphs(&commit.message, MESSAGE_CHUNKS);
    paragraphs.into_iter().flatten().take(MESSAGE_CHUNKS)
}

impl View {
    /// Has from 1 to `most` tokens.
    pub fn of(commit: &Commit, lexicon: &Lexicon, most: usize) -> Self {
        let lines: Vec<Changed> = changed_lines(commit).collect();
        let step = (usize::BITS - lines.len().leading_zeros()).min(SIZE_STEPS - 1);
        let size = Token { word: Vocabulary::UNKNOWN, place: 2 * Place::Size as u32 + step };
        let mut view = Self { tokens: vec![size] };

        let message = Self::of_message(commit, lexicon);
        let reserved = message.tokens.len().min((most as f32 * MESSAGE_SHARE) as usize);
        let diff = Self::of_diff(commit, &lines, lexicon, most - 1 - reserved);
        view.extend(&message, most - 1 - diff.tokens.len());
        view.extend(&diff, most);
        view
    }

    fn of_message(commit: &Commit, lexicon: &Lexicon) -> Self {
        let (mut view, subject_end) = (Self::default(), commit.subject_end());
        for chunk in message_chunks(commit) {
            let place = if chunk.start < subject_end { Place::Subject } else { Place::Body };
            lexicon.ids(&commit.message[chunk]).into_iter().for_each(|id| view.push(id, place));
        }
        view
    }

    /// The most telling lines that fit in `room`, in their own order, each below the names of its
    /// file and function.
    fn of_diff(commit: &Commit, lines: &[Changed], lexicon: &Lexicon, mut room: usize) -> Self {
        let views = Self::of_lines(lines, lexicon);
        let file_name = |line: &Changed| {
            Self::of_name(commit.files[line.file].name(), Place::FileName, lexicon)
        };
        let function = |line: &Changed| {
            let heading = &commit.files[line.file].hunks[line.hunk].heading;
            let name = heading.split_once('(').filter(|_| line.role == Role::Code);
            Self::of_name(name.map_or("", |(name, _)| name), Place::Function, lexicon)
        };

        let mut ranked: Vec<(f32, usize)> =
            (0..lines.len()).map(|at| (views[at].salience(lexicon, lines[at].role), at)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut chosen, mut seen) = (Vec::<usize>::new(), FxHashSet::default());
        for (_, at) in ranked {
            let (line, tokens) = (&lines[at], &views[at].tokens);
            if tokens.is_empty() || tokens.len() > room || !seen.insert(tokens) {
                continue;
            }
            let mut cost = tokens.len();
            if chosen.iter().all(|other| lines[*other].file != line.file) {
                cost += file_name(line).tokens.len();
            }
            if chosen.iter().all(|other| lines[*other].hunk() != line.hunk()) {
                cost += function(line).tokens.len();
            }
            if let Some(left) = room.checked_sub(cost) {
                room = left;
                chosen.push(at);
            }
        }

        chosen.sort_unstable();
        let (mut view, mut above) = (Self::default(), None::<&Changed>);
        for at in chosen {
            let line = &lines[at];
            if above.is_none_or(|above| above.file != line.file) {
                view.extend(&file_name(line), usize::MAX);
            }
            if above.is_none_or(|above| above.hunk() != line.hunk()) {
                view.extend(&function(line), usize::MAX);
            }
            view.extend(&views[at], usize::MAX);
            above = Some(line);
        }
        view
    }

    /// One view for each line. A line that only moved has no tokens.
    fn of_lines(lines: &[Changed], lexicon: &Lexicon) -> Vec<Self> {
        let mut views = Vec::with_capacity(lines.len());
        for hunk in lines.chunk_by(|a, b| a.hunk() == b.hunk()) {
            let words: Vec<Vec<u32>> =
                hunk.iter().map(|changed| lexicon.ids(changed.line.text)).collect();
            let [added, removed] = [LineKind::Added, LineKind::Removed].map(|kind| {
                let side = hunk.iter().zip(&words).filter(|(changed, _)| changed.line.kind == kind);
                let texts: FxHashSet<&str> =
                    side.clone().map(|(c, _)| c.line.text.trim()).collect();
                (texts, side.flat_map(|(_, words)| words).collect::<FxHashSet<_>>())
            });
            for (changed, words) in hunk.iter().zip(&words) {
                let is_added = changed.line.kind == LineKind::Added;
                let (other_texts, other_words) = if is_added { &removed } else { &added };
                let (mut view, is_moved) =
                    (Self::default(), other_texts.contains(changed.line.text.trim()));
                for word in words.iter().filter(|_| !is_moved) {
                    let place = match (changed.role, is_added, other_words.contains(word)) {
                        (Role::Code, true, true) => Place::Kept,
                        (Role::Code, true, false) => Place::Introduced,
                        (Role::Code, false, true) => continue,
                        (Role::Code, false, false) => Place::Dropped,
                        (Role::Test, ..) => Place::Test,
                        _ => Place::Doc,
                    };
                    if view.tokens.len() < TOKENS_PER_LINE {
                        view.push(*word, place);
                    }
                }
                views.push(view);
            }
        }
        views
    }

    /// The last known words of a name.
    fn of_name(name: &str, place: Place, lexicon: &Lexicon) -> Self {
        let (mut view, mut ids) = (Self::default(), lexicon.ids(name));
        ids.retain(|id| *id != Vocabulary::UNKNOWN);
        for id in &ids[ids.len().saturating_sub(TOKENS_PER_NAME)..] {
            view.push(*id, place);
        }
        view
    }

    /// Code goes before tests and docs unless they say something telling.
    fn salience(&self, lexicon: &Lexicon, role: Role) -> f32 {
        let new = self.tokens.iter().filter(|token| token.place / 2 != Place::Kept as u32);
        let telling = new.map(|token| lexicon.salience[token.word as usize].max(0.0).powi(2));
        telling.sum::<f32>() / (self.tokens.len() as f32 + 4.0).sqrt()
            + if role == Role::Code { 0.3 } else { 0.0 }
    }

    /// A view's first token is marked, and a run of unknown words is one token.
    fn push(&mut self, word: u32, place: Place) {
        let last = self.tokens.last();
        if word != Vocabulary::UNKNOWN || last.is_none_or(|last| last.word != word) {
            self.tokens.push(Token { word, place: 2 * place as u32 + u32::from(last.is_none()) });
        }
    }

    fn extend(&mut self, other: &Self, most: usize) {
        self.tokens.extend(other.tokens.iter().take(most));
    }
}

impl Changed<'_> {
    fn hunk(&self) -> (usize, usize) {
        (self.file, self.hunk)
    }
}

#[cfg(test)]
mod tests {
    use patchsift_commit::{Content, FileChange, Hunk, Status};

    use super::*;

    #[test]
    fn a_telling_line_is_read_however_far_down_it_lies() {
        let vocabulary = Vocabulary::new(["fix", "a", "b", "overflow"]);
        let lexicon = Lexicon { vocabulary, salience: vec![0.0, 0.0, 0.0, 0.0, 2.0] };
        let mut hunk = Hunk::new(1, 1, "");
        for line in 0..200 {
            hunk.push(LineKind::Added, &format!("{}b", "a ".repeat(line % 9)));
        }
        hunk.push(LineKind::Added, "a(overflow);");
        let file = FileChange {
            content: Content::Text,
            hunks: vec![hunk],
            ..FileChange::new("x.c".into(), Status::Modified)
        };
        let commit = Commit { message: "fix ".repeat(500), files: vec![file], ..Commit::default() };
        for most in 16..40 {
            let view = View::of(&commit, &lexicon, most);
            assert_eq!(view.tokens.len(), most);
            assert_eq!(view.tokens[most - 1].word, lexicon.vocabulary.id("overflow"));
        }
        assert_eq!(View::of(&Commit::default(), &lexicon, 16).tokens.len(), 1);
    }
}
