//! Cuts a run of non-space text into words.
use std::ops::Range;

pub(crate) fn split(_text: &str, chunk: Range<usize>, words: &mut Vec<Range<usize>>) {
    words.push(chunk);
}
