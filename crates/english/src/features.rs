//! What the network sees of a word: hashes of its spelling.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The word in lower case, its first character, its last three, and its shape and spacing.
pub(crate) type Features = [u32; 4];

/// Of a longer word, only so many characters make its shape and its lower-case form.
const MAX_CHARS: usize = 48;
const MAX_SHAPE_RUN: usize = 4;

/// The features of one paragraph's words, which are ranges of `text`.
pub(crate) fn of_words(text: &str, spans: &[Range<usize>]) -> Vec<Features> {
    let (mut lower, mut shape) = (String::new(), String::new());
    let features = spans.iter().enumerate().map(|(index, span)| {
        let word = &text[span.clone()];
        lower.clear();
        shape.clear();
        let (mut previous, mut run) = (' ', 0);
        for c in word.chars().take(MAX_CHARS) {
            lower.push(c.to_ascii_lowercase());
            let class = class_of(c);
            run = if class == previous { run + 1 } else { 1 };
            previous = class;
            if run <= MAX_SHAPE_RUN {
                shape.push(class);
            }
        }
        if spans.get(index + 1).is_some_and(|next| next.start > span.end) {
            shape.push(' ');
        }
        let first = &word[..word.ceil_char_boundary(1)];
        let ending = &word[word.char_indices().nth_back(2).map_or(0, |(at, _)| at)..];
        [hash(&lower, 0), hash(first, 1), hash(ending, 2), hash(&shape, 3)]
    });
    features.collect()
}

fn class_of(c: char) -> char {
    match c {
        '0'..='9' => 'd',
        _ if c.is_uppercase() => 'X',
        _ if c.is_alphabetic() => 'x',
        _ => c,
    }
}

fn hash(text: &str, kind: u64) -> u32 {
    xxh3_64_with_seed(text.as_bytes(), kind) as u32
}
