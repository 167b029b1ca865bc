//! JSON Lines. These types are the published schema, apart from the ones that the program uses.

use std::io::{self, Write};

use patchsift_commit::{Content, Status};
use serde::Serialize;

use super::text::is_unsafe;
use crate::{FileSummary, Finding, Mention, Place};

/// Rises only when a key is removed or changes its meaning.
const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct Row<'a> {
    schema: u32,
    commit: Option<&'a str>,
    subject: &'a str,
    score: f64,
    confidence: &'static str,
    model: &'a str,
    source: &'a str,
    author: Option<&'a str>,
    date: Option<String>,
    advisories: Vec<Advisory<'a>>,
    claims_fix: bool,
    truncated: bool,
    incomplete: bool,
    note: Option<&'a str>,
    files: Vec<File<'a>>,
}

#[derive(Serialize)]
struct Advisory<'a> {
    id: &'a str,
    found_in: &'static str,
}

#[derive(Serialize)]
struct File<'a> {
    path: &'a str,
    old_path: Option<&'a str>,
    status: Status,
    content: Content,
    added: Option<u32>,
    removed: Option<u32>,
    truncated: bool,
}

pub(super) fn write(out: &mut impl Write, findings: &[Finding], model: &str) -> io::Result<()> {
    for finding in findings {
        let row = Row {
            schema: SCHEMA,
            commit: finding.commit.as_deref(),
            subject: &finding.subject,
            score: finding.score,
            confidence: finding.confidence.name(),
            model,
            source: &finding.source,
            author: finding.author.as_deref(),
            date: super::timestamp(finding),
            advisories: finding.mentions.advisories.iter().map(advisory).collect(),
            claims_fix: finding.mentions.claim_a_fix,
            truncated: finding.truncated,
            incomplete: finding.incomplete,
            note: finding.note,
            files: finding.files.iter().map(file).collect(),
        };
        row.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, TerminalSafe))?;
        writeln!(out)?;
    }
    Ok(())
}

fn advisory(mention: &Mention) -> Advisory<'_> {
    let found_in = match mention.place {
        Place::Message => "message",
        Place::FileName => "file-name",
        Place::Diff => "diff",
    };
    Advisory { id: &mention.id, found_in }
}

fn file(file: &FileSummary) -> File<'_> {
    File {
        path: &file.path,
        old_path: file.old_path.as_deref(),
        status: file.status,
        content: file.content,
        added: file.counts.map(|counts| counts.added),
        removed: file.counts.map(|counts| counts.removed),
        truncated: file.truncated,
    }
}

/// Also escapes the controls that JSON allows in a string but a terminal acts on.
struct TerminalSafe;

impl serde_json::ser::Formatter for TerminalSafe {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        mut text: &str,
    ) -> io::Result<()> {
        while let Some((at, c)) = text.char_indices().find(|(_, c)| is_unsafe(*c)) {
            write!(out, "{}\\u{:04x}", &text[..at], u32::from(c))?;
            text = &text[at + c.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}
