//! A file as the lines that matter, so that drift in white space and comments does not.

use imara_diff::sources::byte_lines;
use patchsift_git::Bytes;
use xxhash_rust::xxh3::xxh3_64;

/// A shorter line, such as `return -1;`, could stand anywhere.
const MIN_TELLING_BYTES: usize = 14;
/// Where `#` starts a directive or a name, not a comment.
const HASH_IS_CODE: [&str; 14] =
    ["c", "h", "cc", "cpp", "cxx", "hpp", "hh", "m", "mm", "cs", "rs", "css", "js", "ts"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// Without comments, blank lines and white space.
    Loose,
    /// For a change that alters nothing else. Only line ends are ignored.
    Exact,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    pub hash: u64,
    /// From 1.
    pub number: u32,
    pub is_telling: bool,
    start: u32,
    end: u32,
}

pub(crate) struct Text {
    pub bytes: Bytes,
    pub lines: Vec<Line>,
    pub strictness: Strictness,
}

impl Text {
    pub fn new(path: &str, bytes: Bytes, strictness: Strictness) -> Self {
        let extension = path.rsplit('.').next().unwrap_or_default();
        let mut comments =
            Comments { hash_starts_one: !HASH_IS_CODE.contains(&extension), is_open: false };
        let (mut lines, mut squeezed, mut end) = (Vec::new(), Vec::new(), 0);
        for (number, raw) in (1..).zip(byte_lines(&bytes)) {
            let start = end;
            end += raw.len() as u32;
            squeezed.clear();
            match strictness {
                Strictness::Exact => squeezed.extend_from_slice(without_line_end(raw)),
                Strictness::Loose if comments.cover(raw.trim_ascii()) => continue,
                Strictness::Loose => squeeze(raw.trim_ascii(), &mut squeezed),
            }
            lines.push(Line {
                hash: xxh3_64(&squeezed),
                number,
                is_telling: squeezed.len() >= MIN_TELLING_BYTES,
                start,
                end,
            });
        }
        Self { bytes, lines, strictness }
    }

    pub fn raw(&self, line: &Line) -> &[u8] {
        &self.bytes[line.start as usize..line.end as usize]
    }
}

/// Copies a line without its white space. With no branch, since spaces fall unpredictably.
pub(crate) fn squeeze(line: &[u8], squeezed: &mut Vec<u8>) {
    squeezed.resize(line.len(), 0);
    let mut length = 0;
    for byte in line {
        squeezed[length] = *byte;
        length += usize::from(*byte > b' ');
    }
    squeezed.truncate(length);
}

pub(crate) fn without_line_end(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

pub(crate) fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

struct Comments {
    hash_starts_one: bool,
    is_open: bool,
}

impl Comments {
    /// Whether a trimmed line is blank or wholly a comment.
    fn cover(&mut self, line: &[u8]) -> bool {
        if self.is_open
            || line.starts_with(b"/*") && !matches!(line.get(2), Some(b')' | b'/' | b'.'))
        {
            let close = memchr::memmem::find(line, b"*/");
            self.is_open = close.is_none();
            return close.is_none_or(|at| at + 2 == line.len());
        }
        match line {
            [] | [b'/', b'/', ..] => true,
            // PHP's attributes start with `#[`.
            [b'#', rest @ ..] => {
                self.hash_starts_one && rest.first().is_none_or(|next| b" \t#".contains(next))
            }
            _ => false,
        }
    }
}
