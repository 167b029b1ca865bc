//! SARIF 2.1.0. Only findings that need action are results, since viewers show each as an alert.

use std::io::{self, Write};

use patchsift_commit::LineKind;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::text::write_json;
use super::{Report, notes, printable, release};
use crate::{Confidence, Finding};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const RULES: [(&str, &str); 2] = [
    ("security-fix", "An upstream commit is likely to be a security fix."),
    ("missing-security-fix", "This copy may lack a likely upstream security fix."),
];

pub(super) fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let rules = RULES.map(|(id, text)| json!({ "id": id, "shortDescription": { "text": text } }));
    let wanted = report
        .findings
        .iter()
        .filter(|finding| finding.needs_action() && finding.duplicate_of.is_none());
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "patchsift", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "invocations": [{
                "executionSuccessful": report.everything_was_read,
                "toolExecutionNotifications": [{ "level": "note", "message": message(report.summary) }],
            }],
            "results": wanted.map(|finding| result(finding, report.model)).collect::<Vec<_>>(),
        }],
    });
    write_json(out, &log)
}

fn result(finding: &Finding, model: &str) -> Value {
    let name = finding.commit.as_ref().unwrap_or(&finding.source);
    let level = match finding.confidence {
        _ if !finding.announced.is_empty() => "error",
        Confidence::High => "error",
        Confidence::Medium => "warning",
        Confidence::Low => "note",
    };
    let best = finding.evidence.lines.first();
    let path = best
        .map(|line| &line.path)
        .or(finding.files.first().map(|file| &file.path))
        .unwrap_or(&finding.source);
    let mut location = json!({ "artifactLocation": { "uri": utf8_percent_encode(path, ESCAPED_IN_PATHS).to_string() } });
    // A line's number holds in the upstream commit, not in the user's copy.
    if let Some(line) =
        best.filter(|line| finding.verdict.is_none() && line.kind == LineKind::Added)
    {
        location["region"] = json!({ "startLine": line.number.max(1) });
    }
    json!({
        "ruleId": RULES[usize::from(finding.verdict.is_some())].0,
        "level": level,
        "rank": finding.score * 100.0,
        "message": message(format!("{name}: {}. {}", finding.subject, notes(finding)).trim_end()),
        "locations": [{ "physicalLocation": location }],
        "partialFingerprints": { "upstreamCommit/v1": name },
        "properties": {
            "commit": finding.commit,
            "confidence": finding.confidence.name(),
            "model": model,
            "release": release(finding),
            "status": finding.status().map(|status| status.name()),
            "url": finding.url(),
        },
    })
}

/// SARIF reads brackets as links and braces as placeholders.
fn message(text: &str) -> Value {
    let text = printable(text).replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}
