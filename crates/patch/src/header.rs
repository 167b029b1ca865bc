//! What opens a commit in each kind of input, and the headers that git, hg and svn print.

use encoding_rs::Encoding;
use patchsift_commit::Commit;

use crate::lines::{Lines, lossy, starts_with_any};
use crate::{date, diff, mail, message};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// No header: any text, DEP-3 fields or nothing.
    #[default]
    Prose,
    /// Mail as `git format-patch` wrote it.
    GitMail,
    Mail,
    GitLog,
    GitOneline,
    HgExport,
    HgLog,
    SvnLog,
}

#[derive(Clone, Debug, Default)]
pub struct Header {
    pub kind: Kind,
    /// With no files, and as much of the message as the header gives.
    pub commit: Commit,
    /// Lines that close the message: references to advisories and to upstream.
    pub references: String,
    pub charset: Option<&'static Encoding>,
    pub is_patch_mail: bool,
    pub is_cover_letter: bool,
    pub is_reply: bool,
}

impl Kind {
    pub fn is_mail(self) -> bool {
        matches!(self, Self::GitMail | Self::Mail)
    }

    /// The header that starts at the current line, if it is one that is safe to seek anywhere.
    pub fn at(lines: &Lines) -> Option<Self> {
        let line = lines.peek(0);
        let (found, kind) = match line.first()? {
            b'F' if mail::is_separator(lines) => (true, mail::kind_of_separator(line)),
            b'F' | b'D' | b'S' | b'R' => (mail::is_header(lines), Self::Mail),
            b'c' if line.starts_with(b"changeset: ") => {
                (lines.paragraph().any(|line| line.starts_with(b"user: ")), Self::HgLog)
            }
            b'c' => (is_git_log(lines), Self::GitLog),
            b'#' => (line.trim_ascii_end() == b"# HG changeset patch", Self::HgExport),
            b'-' => (line == [b'-'; 72] && is_svn_revision(lines.peek(1)), Self::SvnLog),
            _ => return None,
        };
        found.then_some(kind)
    }
}

/// Whether the input, which starts here, is a log whose commits each open with their hash.
pub fn starts_oneline_log(lines: &Lines) -> bool {
    let next = lines.peek(if lines.peek(1).is_empty() { 2 } else { 1 });
    starts_with_hash(lines.peek(0))
        && (full_hash(&lossy(lines.peek(0))).is_some()
            || starts_with_hash(next)
            || starts_with_any(next, &["diff --git ", "diff --cc ", "Notes:"])
            || message::is_diffstat(&lossy(next)))
}

/// Whether the first word is a hash, whole or abbreviated.
pub fn starts_with_hash(line: &[u8]) -> bool {
    let digits = line.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')).count();
    (7..=64).contains(&digits) && matches!(line.get(digits), None | Some(b' ' | b'\t'))
}

/// The first word, if it is a whole hash.
pub fn full_hash(text: &str) -> Option<String> {
    let word = text.split_ascii_whitespace().next()?;
    let is_full = matches!(word.len(), 40 | 64) && starts_with_hash(word.as_bytes());
    (is_full && word.bytes().any(|digit| digit != b'0')).then(|| word.to_owned())
}

fn is_git_log(lines: &Lines) -> bool {
    lines.peek(0).strip_prefix(b"commit ").is_some_and(starts_with_hash)
        && lines.paragraph().any(|line| starts_with_any(line, &["Author:", "tree ", "gpg:"]))
}

fn is_svn_revision(line: &[u8]) -> bool {
    matches!(line, [b'r', b'0'..=b'9', ..]) && line.iter().filter(|b| **b == b'|').count() >= 2
}

pub fn git_log(lines: &mut Lines) -> Commit {
    let mut commit = Commit::default();
    let fields = lines.take_while(|lines| !lines.peek(0).is_empty() && !diff::starts(lines));
    for (name, value) in lossy(&fields).lines().filter_map(|line| line.split_once(' ')) {
        // `--format=raw` puts the date after the address.
        let (person, time) = value.split_at(value.rfind('>').map_or(0, |end| end + 1));
        match name {
            "commit" => commit.id = full_hash(value),
            "Author:" => commit.author = Some(value.trim().into()),
            "Date:" | "AuthorDate:" => commit.authored = date::parse(value),
            "CommitDate:" => commit.committed = date::parse(value),
            "author" => (commit.author, commit.authored) = (Some(person.into()), date::parse(time)),
            "committer" => commit.committed = date::parse(time),
            _ => {}
        }
    }
    let text = lines.take_while(|lines| matches!(lines.peek(0), [] | [b' ', b' ', b' ', b' ', ..]));
    for line in lossy(&text).lines() {
        commit.message.extend([line.strip_prefix("    ").unwrap_or(line), "\n"]);
    }
    commit
}

pub fn git_oneline(lines: &mut Lines) -> Commit {
    let line = lossy(lines.peek(0)).into_owned();
    lines.advance();
    let mut subject = line.split_once([' ', '\t']).map_or("", |(_, subject)| subject);
    if let Some((names, rest)) = subject.strip_prefix('(').and_then(|text| text.split_once(") "))
        && ["HEAD", "tag: ", "origin/"].iter().any(|sign| names.contains(sign))
    {
        subject = rest;
    }
    Commit { id: full_hash(&line), message: subject.into(), ..Commit::default() }
}

pub fn hg_export(lines: &mut Lines) -> Commit {
    const FIELDS: &[&str] =
        &["# HG ", "# User ", "# Date ", "#   ", "# Branch ", "# Node ID ", "# Parent ", "# EXP-"];
    let fields = lines.take_while(|lines| starts_with_any(lines.peek(0), FIELDS));
    let fields = lossy(&fields);
    let field = |name| fields.lines().find_map(|line| line.strip_prefix(name));
    Commit {
        id: field("# Node ID ").and_then(full_hash),
        author: field("# User ").map(str::to_owned),
        authored: field("# Date ").and_then(date::parse),
        ..Commit::default()
    }
}

/// With `--verbose` the message follows, as plain text.
pub fn hg_log(lines: &mut Lines) -> Commit {
    let fields = lines.take_while(|lines| !matches!(lines.peek(0), b"" | b"description:"));
    lines.advance();
    let fields = lossy(&fields);
    let field = |name| fields.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    Commit {
        id: field("changeset:").and_then(|value| full_hash(value.split_once(':')?.1)),
        author: field("user:").map(str::to_owned),
        authored: field("date:").and_then(date::parse),
        message: field("summary:").unwrap_or_default().into(),
        ..Commit::default()
    }
}

pub fn svn_log(lines: &mut Lines) -> Commit {
    lines.advance();
    let revision = lossy(lines.peek(0)).into_owned();
    let mut fields = revision.split(" | ").skip(1);
    let author = fields.next().map(str::to_owned);
    let time = fields.next().and_then(|field| date::parse(field.split(" (").next()?));
    let length = fields.next().and_then(|field| field.split(' ').next()?.parse::<u32>().ok());
    // `--verbose` lists the changed paths here.
    lines.take_while(|lines| !lines.peek(0).is_empty());
    let end = lines.number() + u64::from(length.unwrap_or(0));
    let text = lines.take_while(|lines| lines.number() <= end);
    let message = lossy(&text).into_owned();
    Commit { author, authored: time, committed: time, message, ..Commit::default() }
}
