//! JSON Lines. These types are the published schema, apart from the ones that the program uses.

use std::io::{self, Write};

use patchsift_commit::{Content, Role, Status};
use serde::Serialize;

use super::text::write_json;
use crate::{EvidenceLine, FileSummary, Finding, Mention, Place};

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
    weakness: Option<Weakness>,
    evidence: Evidence<'a>,
    truncated: bool,
    incomplete: bool,
    note: Option<&'a str>,
    term: Option<&'a str>,
    url: Option<String>,
    release: Option<&'a str>,
    follow_ups: Vec<FollowUp<'a>>,
    duplicate_of: Option<&'a str>,
    announced: Vec<Announcement<'a>>,
    decision: Option<&'a str>,
    #[serde(flatten)]
    verdict: Option<Verdict<'a>>,
    files: Vec<File<'a>>,
}

#[derive(Serialize)]
struct Advisory<'a> {
    id: &'a str,
    found_in: &'static str,
}

#[derive(Serialize)]
struct FollowUp<'a> {
    commit: &'a str,
    subject: &'a str,
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<&'static str>,
}

#[derive(Serialize)]
struct Announcement<'a> {
    id: &'a str,
    aliases: &'a [String],
    cwes: &'a [u32],
    severity: Option<&'a str>,
}

#[derive(Serialize)]
struct Verdict<'a> {
    status: &'static str,
    reason: &'a str,
    applies: Option<&'static str>,
    blocking_files: &'a [String],
    lines_differ: bool,
}

#[derive(Serialize)]
struct Weakness {
    family: &'static str,
    cwes: &'static [u32],
    probability: f64,
}

#[derive(Serialize)]
struct Evidence<'a> {
    words: Vec<Word<'a>>,
    lines: Vec<Line<'a>>,
    history: Option<History<'a>>,
}

#[derive(Serialize)]
struct History<'a> {
    path: &'a str,
    weight: f32,
}

#[derive(Serialize)]
struct Word<'a> {
    text: &'a str,
    weight: f32,
}

#[derive(Serialize)]
struct Line<'a> {
    path: &'a str,
    change: &'static str,
    line: u32,
    text: &'a str,
    weight: f32,
}

#[derive(Serialize)]
struct File<'a> {
    path: &'a str,
    old_path: Option<&'a str>,
    status: Status,
    role: Role,
    content: Content,
    added: Option<u32>,
    removed: Option<u32>,
    truncated: bool,
}

pub(super) fn write(out: &mut impl Write, findings: &[Finding], model: &str) -> io::Result<()> {
    findings.iter().try_for_each(|finding| write_json(out, &json_row(finding, model)))
}

/// A finding as one row of JSON Lines has it.
pub fn json_row<'a>(finding: &'a Finding, model: &'a str) -> impl Serialize + 'a {
    Row {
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
        weakness: finding.weakness().map(|(family, probability)| Weakness {
            family: family.name,
            cwes: family.cwes,
            probability,
        }),
        evidence: Evidence {
            words: finding
                .evidence
                .words
                .iter()
                .map(|word| Word { text: &word.text, weight: word.weight })
                .collect(),
            lines: finding.evidence.lines.iter().map(line).collect(),
            history: finding
                .evidence
                .history
                .as_ref()
                .map(|(path, weight)| History { path, weight: *weight }),
        },
        truncated: finding.truncated,
        incomplete: finding.incomplete,
        note: finding.note,
        term: finding.term.as_deref(),
        url: finding.url(),
        release: super::release(finding),
        follow_ups: finding.follow_ups.iter().map(follow_up).collect(),
        duplicate_of: finding.duplicate_of.as_deref(),
        announced: finding.announced.iter().map(|advisory| announcement(advisory)).collect(),
        decision: finding.decision.as_deref(),
        verdict: finding.verdict.as_ref().map(verdict),
        files: finding.files.iter().map(file).collect(),
    }
}

fn advisory(mention: &Mention) -> Advisory<'_> {
    let found_in = match mention.place {
        Place::Message => "message",
        Place::FileName => "file-name",
        Place::Diff => "diff",
    };
    Advisory { id: &mention.id, found_in }
}

fn follow_up(later: &crate::FollowUp) -> FollowUp<'_> {
    let kind = if later.is_revert { "revert" } else { "follow-up" };
    FollowUp {
        commit: &later.commit,
        subject: &later.subject,
        kind,
        status: later.status.map(|status| status.name()),
    }
}

fn announcement(advisory: &crate::osv::Advisory) -> Announcement<'_> {
    let crate::osv::Advisory { id, aliases, cwes, severity, .. } = advisory;
    Announcement { id, aliases, cwes, severity: severity.as_deref() }
}

fn verdict(verdict: &patchsift_backport::Verdict) -> Verdict<'_> {
    let applies = verdict.applies.as_ref();
    Verdict {
        status: verdict.status.name(),
        reason: &verdict.reason,
        applies: applies.map(|applies| applies.fit.name()),
        blocking_files: applies.map_or(&[], |applies| &applies.files),
        lines_differ: verdict.lines_differ,
    }
}

fn line(line: &EvidenceLine) -> Line<'_> {
    let change = line.kind.name();
    Line { path: &line.path, change, line: line.number, text: &line.text, weight: line.weight }
}

fn file(file: &FileSummary) -> File<'_> {
    File {
        path: &file.path,
        old_path: file.old_path.as_deref(),
        status: file.status,
        role: file.role,
        content: file.content,
        added: file.counts.map(|counts| counts.added),
        removed: file.counts.map(|counts| counts.removed),
        truncated: file.truncated,
    }
}
