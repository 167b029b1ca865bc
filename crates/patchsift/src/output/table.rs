//! The table that people read.

use std::io::{self, Write};

use console::{Style, measure_text_width, truncate_str};
use patchsift_backport::Status;

use super::{columns, day, printable, release};
use crate::{Confidence, Finding, short_hash};

const INDENT: &str = "      ";
const SHOWN_WORDS: usize = 3;
const MIN_SUBJECT_WIDTH: usize = 30;
const MAX_SUBJECT_WIDTH: usize = 200;

/// What the place that output goes to can show. The default is a file or a pipe.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terminal {
    pub colour: bool,
    pub width: Option<usize>,
}

impl Terminal {
    pub fn paint(self, style: Style, text: &str) -> String {
        style.force_styling(self.colour).apply_to(text).to_string()
    }
}

pub(super) fn write(
    out: &mut impl Write,
    findings: &[Finding],
    terminal: Terminal,
) -> io::Result<()> {
    let header = ["#", "status", "score", "confidence", "commit", "date", "release"]
        .map(|name| Some(name.to_owned()));
    let rows: Vec<_> =
        (1..).zip(findings).map(|(rank, finding)| cells(rank, finding, terminal)).collect();
    let used: Vec<usize> =
        (0..header.len()).filter(|at| rows.iter().any(|row| row[*at].is_some())).collect();
    let filled = |row: &[Option<String>; 7]| {
        used.iter().map(|at| row[*at].clone().unwrap_or("-".into())).collect()
    };
    let starts = columns(&[&header].into_iter().chain(&rows).map(filled).collect::<Vec<_>>());
    let width = starts.iter().map(|start| measure_text_width(start)).max().unwrap_or(0) + 2;
    let line = |start: &str, end: &str| {
        format!("{start}{:pad$}{end}", "", pad = width - measure_text_width(start))
    };
    let fitted = |text: &str, indent: usize| {
        let room = terminal
            .width
            .map_or(MAX_SUBJECT_WIDTH, |all| all.saturating_sub(indent).max(MIN_SUBJECT_WIDTH));
        truncate_str(&printable(text).replace('\t', " "), room, "…").into_owned()
    };
    let has_many_sources = findings.iter().any(|finding| finding.source != findings[0].source);

    if !findings.is_empty() {
        writeln!(out, "{}", terminal.paint(Style::new().bold(), &line(&starts[0], "subject")))?;
    }
    for (start, finding) in starts[1..].iter().zip(findings) {
        let subject = if finding.subject.is_empty() { "(no message)" } else { &finding.subject };
        writeln!(out, "{}", line(start, &fitted(subject, width)))?;
        let mut remarks = finding.remarks();
        if has_many_sources || finding.commit.is_none() {
            remarks.push(format!("in {}", finding.source));
        }
        for text in finding
            .verdict_in_words()
            .into_iter()
            .chain((!remarks.is_empty()).then(|| remarks.join("; ")))
        {
            writeln!(out, "{INDENT}{}", terminal.paint(Style::new().cyan(), &printable(&text)))?;
        }
        if let Some(why) = why(finding) {
            writeln!(
                out,
                "{INDENT}{}",
                terminal.paint(Style::new().dim(), &fitted(&why, INDENT.len()))
            )?;
        }
    }
    Ok(())
}

/// A column in which no finding has anything is left out.
fn cells(rank: usize, finding: &Finding, terminal: Terminal) -> [Option<String>; 7] {
    let confidence = match finding.confidence {
        Confidence::High => Style::new().red().bold(),
        Confidence::Medium => Style::new().yellow(),
        Confidence::Low => Style::new().dim(),
    };
    let status = |status: Status| {
        let style = if status.needs_action() { Style::new().red() } else { Style::new().green() };
        terminal.paint(style, status.name())
    };
    [
        Some(rank.to_string()),
        finding.status().map(status),
        Some(format!("{:.3}", finding.score)),
        Some(terminal.paint(confidence, finding.confidence.name())),
        finding.commit.as_deref().map(|hash| short_hash(hash).into()),
        day(finding),
        release(finding).map(|tag| printable(tag).into()),
    ]
}

/// The strongest words and line of a likely fix.
fn why(finding: &Finding) -> Option<String> {
    let words =
        finding.evidence.words.iter().take(SHOWN_WORDS).map(|word| format!("\"{}\"", word.text));
    let line = finding.evidence.lines.first().map(|line| {
        let name = line.path.rsplit('/').next().unwrap_or_default();
        format!("{name}:{} {} {}", line.number, line.kind.marker(), line.text.trim())
    });
    let parts: Vec<String> = words.chain(line).collect();
    (finding.is_likely() && !parts.is_empty()).then(|| format!("why: {}", parts.join(", ")))
}
