//! What MultiSEM reads of a commit: marked lines of words that keep their source positions.

use std::ops::Range;
use std::sync::LazyLock;

use patchsift_commit::tokens::{TokenKind, subtokens};
use patchsift_commit::{Commit, FileChange, LineKind, Role, advisory};
use regex::Regex;

use crate::Options;

const MOST_TEXT_BYTES: usize = 8192;
const MOST_WORDS_PER_LINE: usize = 32;
const MOST_WORD_BYTES: usize = 24;
/// Tests and docs matter mostly for being there, and for their first words.
const MOST_LINES_BESIDE_CODE: usize = 8;
/// Opens every line, so that convolutions see where lines end and no line is empty.
const LINE_START: &str = "<line>";
const NUMBER: &str = "<number>";

/// Names and hashes. They tell a project or a backport, and nothing about the change.
static BOOKKEEPING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?xm)
          ^ (?i-u: (?: signed-off | reviewed | acked | co-authored ) -by
                 | (?: change | message | git-svn ) -id ) : .*
        | ^ \( cherry .*
        | (?-u: \b [0-9a-f]{7,} \b )",
    )
    .expect("the pattern is valid")
});

/// What a line is. Its number picks an embedding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    Message,
    /// How many files and lines change, since the caps hide that.
    Summary,
    Path,
    Heading,
    Context,
    Added,
    Removed,
    /// Added to a test.
    Test,
    /// Added to a document, a build file or the like.
    Other,
}

impl Mark {
    pub(crate) const COUNT: usize = Self::Other as usize + 1;
}

/// The message as one line, then the summary, then the diff with code first.
#[derive(Clone, Debug, Default)]
pub struct View {
    pub lines: Vec<Line>,
    words: Vec<Word>,
    /// All words end to end: a corpus's views must fit in memory together.
    text: String,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub mark: Mark,
    /// An index into the commit's files.
    pub file: Option<u32>,
    /// As [`patchsift_commit::Line::number`]; a heading has its hunk's first.
    pub number: Option<u32>,
    words: Range<u32>,
}

#[derive(Clone, Debug)]
struct Word {
    text: Range<u32>,
    source: Range<u16>,
}

impl View {
    pub fn of(commit: &Commit, options: &Options) -> Self {
        let mut view = Self::default();
        if !options.no_description {
            let message = advisory::mask(capped(&commit.message));
            let blank = |found: &regex::Captures| " ".repeat(found[0].len());
            view.start_line(Mark::Message, None, None);
            view.push_text(&BOOKKEEPING.replace_all(&message, blank), options.most_words, false);
        }
        if !(options.no_tokens && options.no_lines) {
            view.start_line(Mark::Summary, None, None);
            summary(commit).for_each(|word| view.push_word(&word, 0..0));
            let mut files: Vec<_> = commit.files.iter().zip(0..).collect();
            files.sort_by_key(|(file, _)| file.role);
            let lines = files.into_iter().flat_map(|(file, index)| {
                lines_of(file).map(move |(mark, number, text)| (mark, index, number, text))
            });
            for (mark, file, number, text) in lines.take(options.most_lines) {
                view.start_line(mark, Some(file), number);
                view.push_text(&advisory::mask(capped(text)), MOST_WORDS_PER_LINE, true);
            }
        }
        view
    }

    /// A line's words, each with its bytes in the message, path or line. One that we add has none.
    pub fn words(&self, line: &Line) -> impl Iterator<Item = (&str, Range<usize>)> {
        let words = &self.words[line.words.start as usize..line.words.end as usize];
        words.iter().map(|Word { text, source }| {
            let text = &self.text[text.start as usize..text.end as usize];
            (text, source.start.into()..source.end.into())
        })
    }

    pub(crate) fn word_count(&self) -> usize {
        self.words.len()
    }

    pub(crate) fn all_words(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().flat_map(|line| self.words(line)).map(|(word, _)| word)
    }

    fn start_line(&mut self, mark: Mark, file: Option<u32>, number: Option<u32>) {
        let first = self.words.len() as u32;
        self.lines.push(Line { mark, file, number, words: first..first });
        self.push_word(LINE_START, 0..0);
    }

    fn push_text(&mut self, text: &str, most_words: usize, with_operators: bool) {
        let tokens = subtokens(text).filter(|t| with_operators || t.kind != TokenKind::Operator);
        for token in tokens.take(most_words) {
            let word = match token.kind {
                TokenKind::Number if token.text.len() > 1 => NUMBER,
                _ => &token.text[..token.text.len().min(MOST_WORD_BYTES)],
            };
            self.push_word(word, token.start as u16..(token.start + token.text.len()) as u16);
        }
    }

    fn push_word(&mut self, word: &str, source: Range<u16>) {
        let start = self.text.len();
        self.text.push_str(word);
        self.text[start..].make_ascii_lowercase();
        self.words.push(Word { text: start as u32..self.text.len() as u32, source });
        self.lines.last_mut().expect("a line was started").words.end += 1;
    }
}

fn capped(text: &str) -> &str {
    &text[..text.floor_char_boundary(MOST_TEXT_BYTES)]
}

/// Counts as words such as `<added:3>`, where 3 is the count's length in bits.
fn summary(commit: &Commit) -> impl Iterator<Item = String> {
    let code = || commit.files_of(Role::Code).filter_map(|file| file.counts);
    let files = |role| commit.files_of(role).count() as u64;
    let counts = [
        ("added", code().map(|counts| u64::from(counts.added)).sum()),
        ("removed", code().map(|counts| u64::from(counts.removed)).sum()),
        ("code", files(Role::Code)),
        ("tests", files(Role::Test)),
        ("builds", files(Role::Build)),
        ("docs", files(Role::Doc)),
    ];
    let bits = |count: u64| (u64::BITS - count.leading_zeros()).min(10);
    counts.into_iter().map(move |(name, count)| format!("<{name}:{}>", bits(count)))
}

/// A file's path, then the lines worth reading.
fn lines_of(file: &FileChange) -> impl Iterator<Item = (Mark, Option<u32>, &str)> {
    let is_code = file.role == Role::Code;
    let hunks = file.hunks.iter().flat_map(move |hunk| {
        let heading = (Mark::Heading, Some(hunk.new_start), hunk.heading.as_str());
        let lines = hunk.lines().filter_map(|line| {
            let mark = match (file.role, line.kind) {
                (Role::Code, LineKind::Context) => Mark::Context,
                (Role::Code, LineKind::Added) => Mark::Added,
                (Role::Code, LineKind::Removed) => Mark::Removed,
                (_, LineKind::Context | LineKind::Removed) => return None,
                (Role::Test, LineKind::Added) => Mark::Test,
                (_, LineKind::Added) => Mark::Other,
            };
            Some((mark, Some(line.number), line.text))
        });
        is_code.then_some(heading).into_iter().chain(lines)
    });
    let lines = hunks.filter(|(_, _, text)| !text.trim_ascii().is_empty());
    let most = if is_code { usize::MAX } else { MOST_LINES_BESIDE_CODE };
    [(Mark::Path, None, file.path.as_str())].into_iter().chain(lines.take(most))
}
