//! Removes what says nothing about the change from a message, and finds its paragraphs.

use std::ops::Range;
use std::sync::LazyLock;

use patchsift_commit::advisory;
use regex::Regex;

/// A line that is bookkeeping from end to end. `Fixes:` with prose after it is not.
static TRAILER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi-u) ^ (?:
            (?: [a-z][a-z0-9-]* - (?: by | to | on | id | revid | url | link | bot | bots | queue
                                    | result | position | from | commit | branch | with | after )
              | (?: signed\ off | reviewed | reported | submitted | approved | sponsored | tested
                  | acked | patch | found ) \ by
              | cc | link | author | authors | reviewer | reviewers | subscribers | auto-submit
              | differential\ revision | pull\ request\ resolved | obtained\ from | mfc\ after
            ) \ ? :
          | fixes: \ + (?: commit\ )? [0-9a-f]{7,} \ + \(
          | \(? cherry[\ -]picked\ from\ commit
          | (?: r | tbr ) =
        )",
    )
});

/// Links and addresses. A link's last character is never one that closes a sentence or bracket.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)
          (?: [a-zA-Z][a-zA-Z+]{1,9}:// | www\. ) [^\x00-\x20<>]* [^\x00-\x20<>.,;:!?)\]"']
        | [a-zA-Z0-9._%+-]+ (?: \[bot\] )? @ [a-zA-Z0-9-]+ (?: \.[a-zA-Z0-9-]+ )* \.[a-zA-Z]{2,}"#,
    )
});

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// The message without links, addresses, trailers, commit hashes and advisory ids.
///
/// Each line of the result is one paragraph or list item, with single spaces between its words.
pub fn clean(message: &str) -> String {
    let lines = paragraphs(message, usize::MAX).into_iter().map(|chunks| {
        chunks.into_iter().map(|chunk| &message[chunk]).collect::<Vec<_>>().join(" ")
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Where the runs of non-space text that cleaning keeps lie in `message`, paragraph by paragraph.
/// Reading stops after the line that brings their number to `enough`.
pub fn paragraphs(message: &str, enough: usize) -> Vec<Vec<Range<usize>>> {
    let mut paragraphs: Vec<Vec<Range<usize>>> = Vec::new();
    let (mut offset, mut count) = (0, 0);
    let (mut past_subject, mut continues) = (false, false);
    for line in message.split_inclusive('\n') {
        // A subject such as `user-id: check the length` only looks like a trailer.
        let kept = if past_subject { blank_body_line(line) } else { blank_noise(line) };
        past_subject |= !line.trim().is_empty();
        let found: Vec<_> = chunks(&kept).map(|at| offset + at.start..offset + at.end).collect();
        offset += line.len();
        count += found.len();
        let has_text = !found.is_empty();
        match paragraphs.last_mut() {
            Some(open) if continues && !starts_item(line) => open.extend(found),
            _ if has_text => paragraphs.push(found),
            _ => {}
        }
        continues = has_text;
        if count >= enough {
            break;
        }
    }
    paragraphs
}

/// Like [`blank_noise`], but empty for a trailer, a ruler, or a label whose value was noise.
fn blank_body_line(line: &str) -> String {
    if TRAILER.is_match(line.trim_start()) {
        return String::new();
    }
    let kept = blank_noise(line);
    let is_bare_label = kept != line && kept.split_whitespace().nth(1).is_none();
    if is_bare_label || !kept.contains(char::is_alphanumeric) { String::new() } else { kept }
}

/// `line` with spaces in place of each byte of noise, so that positions still hold.
fn blank_noise(line: &str) -> String {
    // Links go first: masking an id inside one would cut it in two.
    let unlinked = LINK.replace_all(line, |found: &regex::Captures| " ".repeat(found[0].len()));
    let mut bytes = advisory::mask(&unlinked).into_owned().into_bytes();
    for word in bytes.split_mut(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_') {
        if is_hash(word) {
            word.fill(b' ');
        }
    }
    blank_emptied_brackets(&mut bytes, line.as_bytes());
    String::from_utf8(bytes).expect("only whole characters were replaced")
}

fn is_hash(word: &[u8]) -> bool {
    word.len() >= 7
        && word.iter().all(u8::is_ascii_hexdigit)
        && word.iter().any(u8::is_ascii_digit)
        && word.iter().any(u8::is_ascii_alphabetic)
}

/// Left in, `( )` would tell a model that an advisory id stood there.
fn blank_emptied_brackets(kept: &mut [u8], original: &[u8]) {
    let mut opening = None;
    for at in 0..kept.len() {
        match (kept[at], opening) {
            (b'(' | b'[' | b'<', _) => opening = Some(at),
            (b')' | b']' | b'>', Some(start)) => {
                if kept[start..at] != original[start..at] {
                    kept[start..=at].fill(b' ');
                }
                opening = None;
            }
            (b' ' | b',', _) => {}
            _ => opening = None,
        }
    }
}

fn starts_item(line: &str) -> bool {
    let marker = line.split_whitespace().next().unwrap_or_default();
    let is_number = |digits: &str| digits.len() <= 2 && digits.parse::<u8>().is_ok();
    matches!(marker, "*" | "-" | "+" | "•")
        || marker.strip_suffix(['.', ')']).is_some_and(is_number)
}

/// The runs of `text` between spaces and control characters.
pub(crate) fn chunks(text: &str) -> impl Iterator<Item = Range<usize>> {
    let pieces = text.split(|c: char| c.is_whitespace() || c.is_control());
    pieces.filter(|piece| !piece.is_empty()).map(move |piece| {
        let start = piece.as_ptr().addr() - text.as_ptr().addr();
        start..start + piece.len()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trailers_go_and_prose_stays() {
        let message = "user-id: check the length\r\n\r\nThe copy ran\r\npast the end.\n\n\
            Fixes: out of array read\nFixes: 0123abcd (\"Add users\")\nCc: stable\n\
            Signed-off-by: A Person <a@example.org>\nChange-Id: I00\n---\n\
            (cherry picked from commit 0123abcd)\nBug: https://example.org/1\n";
        let wanted =
            "user-id: check the length\nThe copy ran past the end.\nFixes: out of array read";
        assert_eq!(clean(message), wanted);
    }

    #[test]
    fn links_addresses_and_hashes_go() {
        let message = "Undo 0123abc, see https://example.org/é?a=1. Ask <a@example.org> now";
        assert_eq!(clean(message), "Undo , see . Ask now");
        let kept = "defaced 20990101 0xdeadbee1 pkg@1.2.3 f()";
        assert_eq!(clean(kept), kept);
    }

    #[test]
    fn advisory_ids_leave_no_trace() {
        let message = "Check it (CVE-2099-0001, GHSA-aaaa-bbbb-cccc)\n\nCVE: CVE-2099-0001\n\
            https://example.org/CVE-2099-0001/details";
        assert_eq!(clean(message), "Check it");
    }

    #[test]
    fn list_items_are_paragraphs() {
        assert_eq!(
            clean("Do\n* one\n  more\n2) two\n-1 is kept"),
            "Do\n* one more\n2) two -1 is kept"
        );
    }
}
