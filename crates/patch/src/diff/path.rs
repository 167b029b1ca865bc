//! Decodes the file names of a diff and makes them relative to the project's root.

use crate::lines::lossy;

/// No system allows a longer path.
const PATH_BYTES: usize = 4096;

/// What follows `--- `, `+++ ` or `*** `.
pub struct Name {
    /// `None` for `/dev/null`.
    pub path: Option<String>,
    /// A time or a revision.
    pub label: String,
}

impl Name {
    pub fn parse(line: &[u8]) -> Self {
        let text = line.get(4..).unwrap_or_default();
        let (path, label) = unquote(text).unwrap_or_else(|| {
            let (path, label) = text.split_at(end_of_path(text));
            (lossy(path).trim_end().into(), label)
        });
        let is_null = matches!(&path[..], "/dev/null" | "a/dev/null" | "b/dev/null" | "nul");
        Self { path: (!is_null).then_some(path), label: lossy(label).trim().into() }
    }
}

/// The label follows a tab, or spaces if an editor has been at it.
fn end_of_path(text: &[u8]) -> usize {
    let is_date = |text: &[u8]| {
        matches!(text, [b' ', _, _, _, _, b'-', _, _, b'-', _, _, b' ', _, _, b':', ..])
    };
    let is_label = |at: &usize| text[*at..].starts_with(b"  ") || is_date(&text[*at..]);
    memchr::memchr(b'\t', text).or_else(|| (0..text.len()).find(is_label)).unwrap_or(text.len())
}

/// A path that is alone on its line, quoted or not.
pub fn whole(text: &[u8]) -> String {
    unquote(text).map_or_else(|| lossy(text).into(), |(path, _)| path)
}

/// A leading C-style quoted string, and what follows it.
pub fn unquote(text: &[u8]) -> Option<(String, &[u8])> {
    let (mut rest, mut path) = (text.strip_prefix(b"\"")?, Vec::new());
    loop {
        let byte;
        (byte, rest) = match rest {
            [] => return None,
            [b'"', rest @ ..] => return Some((lossy(&path).into(), rest)),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), rest)
            }
            [b'\\', escape, rest @ ..] => {
                let control = b"abtnvfr".iter().position(|letter| letter == escape);
                (control.map_or(*escape, |place| 7 + place as u8), rest)
            }
            [byte, rest @ ..] => (*byte, rest),
        };
        path.push(byte);
    }
}

pub fn top(path: &str) -> Option<&str> {
    path.split_once('/').map(|(top, _)| top)
}

pub fn below_top(path: &str) -> &str {
    path.split_once('/').map_or(path, |(_, rest)| rest)
}

/// Without `.`, `..` and a leading `/`, so that it cannot name anything outside a project.
pub fn clean(path: &str) -> String {
    let parts = path[..path.floor_char_boundary(PATH_BYTES)].split('/');
    parts.filter(|part| !matches!(*part, "" | "." | "..")).collect::<Vec<_>>().join("/")
}
