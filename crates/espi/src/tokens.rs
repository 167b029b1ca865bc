//! The tokens that stand for a path's ends and for a message's words.

use std::borrow::Cow;

use patchsift_commit::tokens::{TokenKind, subtokens};
use patchsift_syntax::{Path, PathKind, Side};

/// Comments and strings can be long, and their start says enough.
const MAX_SUBTOKENS: usize = 8;
const MAX_SPLIT_BYTES: usize = 200;

/// A terminal at one end of a path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct End<'a> {
    pub text: &'a str,
    /// Nothing else in a path tells an added check from a removed one.
    pub marker: &'static str,
}

impl<'a> End<'a> {
    pub fn both(path: &Path<'a>) -> [Self; 2] {
        let changed = if path.function.side == Side::Before { "<removed>" } else { "<added>" };
        let other = if path.kind == PathKind::WithinChanges { changed } else { "<context>" };
        [(path.start, changed), (path.end, other)]
            .map(|(terminal, marker)| Self { text: path.function.text(terminal), marker })
    }

    /// What equation 4 sums.
    pub fn subtokens(self) -> impl Iterator<Item = Cow<'a, str>> {
        [self.marker.into()].into_iter().chain(self.parts())
    }

    /// Of the value. Punctuation counts only where there is nothing else.
    pub fn parts(self) -> impl Iterator<Item = Cow<'a, str>> {
        let text = &self.text[..self.text.floor_char_boundary(MAX_SPLIT_BYTES)];
        let is_operator = !text.bytes().any(|byte| byte.is_ascii_alphanumeric());
        let parts =
            subtokens(text).filter(move |token| is_operator || token.kind != TokenKind::Operator);
        parts.take(MAX_SUBTOKENS).map(|token| word_token(token.text))
    }
}

pub(crate) fn word_token(word: &str) -> Cow<'_, str> {
    if word.bytes().any(|byte| byte.is_ascii_uppercase()) {
        word.to_ascii_lowercase().into()
    } else {
        word.into()
    }
}
