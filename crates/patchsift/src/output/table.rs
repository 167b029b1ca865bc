//! The table that people read.

use std::io::{self, Write};

use console::{Style, measure_text_width, truncate_str};

use super::{columns, printable};
use crate::{Confidence, Day, Finding};

const SHORT_HASH: usize = 10;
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
    let header = ["#", "score", "confidence", "commit", "date"].map(String::from).to_vec();
    let rows = (1..).zip(findings).map(|(rank, finding)| cells(rank, finding, terminal));
    let starts = columns(&[header].into_iter().chain(rows).collect::<Vec<_>>());
    let indent = starts.iter().map(|start| measure_text_width(start)).max().unwrap_or(0) + 2;
    let room = terminal
        .width
        .map_or(MAX_SUBJECT_WIDTH, |width| width.saturating_sub(indent).max(MIN_SUBJECT_WIDTH));
    let line = |start: &str, end: &str| {
        format!("{start}{:pad$}{end}", "", pad = indent - measure_text_width(start))
    };
    let has_many_sources = findings.iter().any(|finding| finding.source != findings[0].source);

    writeln!(out, "{}", terminal.paint(Style::new().bold(), &line(&starts[0], "subject")))?;
    for (start, finding) in starts[1..].iter().zip(findings) {
        let subject = printable(&finding.subject).replace('\t', " ");
        let subject = if subject.is_empty() { "(no message)" } else { &subject };
        writeln!(out, "{}", line(start, &truncate_str(subject, room, "…")))?;
        let mut remarks = finding.remarks();
        if has_many_sources || finding.commit.is_none() {
            remarks.push(format!("in {}", printable(&finding.source)));
        }
        if !remarks.is_empty() {
            writeln!(
                out,
                "{}",
                line("", &terminal.paint(Style::new().cyan(), &remarks.join("; ")))
            )?;
        }
    }
    Ok(())
}

fn cells(rank: usize, finding: &Finding, terminal: Terminal) -> Vec<String> {
    let style = match finding.confidence {
        Confidence::High => Style::new().red().bold(),
        Confidence::Medium => Style::new().yellow(),
        Confidence::Low => Style::new().dim(),
    };
    vec![
        rank.to_string(),
        format!("{:.3}", finding.score),
        terminal.paint(style, finding.confidence.name()),
        finding
            .commit
            .as_deref()
            .map_or("-".into(), |hash| hash.chars().take(SHORT_HASH).collect()),
        finding.date.and_then(Day::of).map_or("-".into(), |day| day.to_string()),
    ]
}
