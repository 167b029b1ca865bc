//! A Markdown table.

use std::io::{self, Write};

use super::{Report, day, notes, printable, release};
use crate::short_hash;

pub(super) fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let has_status = report.findings.iter().any(|finding| finding.verdict.is_some());
    writeln!(
        out,
        "## Likely security fixes: {}\n\n{}\n",
        escaped(report.title),
        escaped(report.summary)
    )?;
    let mut row = |status: &str, cells: [&str; 7]| {
        let cells: Vec<&str> = has_status.then_some(status).into_iter().chain(cells).collect();
        writeln!(out, "| {} |", cells.join(" | "))
    };
    row("Status", ["Score", "Confidence", "Commit", "Date", "Release", "Subject", "Notes"])?;
    row("---", ["---"; 7])?;
    for finding in report.findings {
        let name = escaped(finding.commit.as_deref().map_or(&finding.source, short_hash));
        let cells: [&str; 7] = [
            &format!("{:.3}", finding.score),
            finding.confidence.name(),
            &finding.url().map_or_else(|| name.clone(), |url| format!("[{name}]({url})")),
            &day(finding).unwrap_or_default(),
            &escaped(release(finding).unwrap_or_default()),
            &escaped(&finding.subject),
            &escaped(&notes(finding)),
        ];
        row(finding.status().map_or("", |status| status.name()), cells)?;
    }
    Ok(())
}

pub(super) fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for c in printable(text).replace("://", ":\u{200b}//").replace("www.", "www\u{200b}.").chars() {
        match c {
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '&' => safe.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' => safe.extend(['\\', c]),
            // A forge would notify that user, or link its own ticket of that number.
            '@' | '#' => safe.extend([c, '\u{200b}']),
            _ => safe.push(c),
        }
    }
    safe
}
