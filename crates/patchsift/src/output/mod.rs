//! Renders findings. Their text is untrusted, and stays text in every format.

mod csv;
mod explanation;
mod hashes;
mod html;
mod jsonl;
mod markdown;
mod osv;
mod sarif;
mod table;
mod text;

use std::io::{self, Write};

use crate::{Day, Finding};

pub use csv::write_csv;
pub use explanation::write_explanation;
pub use jsonl::json_row;
pub use table::Terminal;
pub use text::{columns, printable, write_json};

/// The colours, and the looks of tables and diffs, that every page shares.
pub const STYLE: &str = include_str!("../../templates/report.css");

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    Table,
    /// One JSON object a line
    Jsonl,
    /// For spreadsheets
    Csv,
    /// One self-contained page, with diffs
    Html,
    /// A table for an issue or a pull request
    Markdown,
    /// SARIF 2.1.0, for code-scanning tools
    Sarif,
    /// A JSON list of draft OSV records
    Osv,
    /// Oldest first and with follow-ups, for `git cherry-pick`
    Hashes,
}

pub struct Report<'a> {
    /// What was asked, such as "curl v1..v2".
    pub title: &'a str,
    /// What was read, skipped and left out. A report that travels alone must say so itself.
    pub summary: &'a str,
    pub everything_was_read: bool,
    pub model: &'a str,
    pub findings: &'a [Finding],
}

pub fn write(
    out: &mut impl Write,
    format: Format,
    report: &Report,
    terminal: Terminal,
) -> io::Result<()> {
    match format {
        Format::Table => table::write(out, report.findings, terminal),
        Format::Jsonl => jsonl::write(out, report.findings, report.model),
        Format::Csv => csv::write(out, report.findings, report.model),
        Format::Html => html::write(out, report),
        Format::Markdown => markdown::write(out, report),
        Format::Sarif => sarif::write(out, report),
        Format::Osv => osv::write(out, report),
        Format::Hashes => hashes::write(out, report.findings),
    }
}

/// RFC 3339, in UTC.
fn timestamp(finding: &Finding) -> Option<String> {
    Some(jiff::Timestamp::from_second(finding.date?).ok()?.to_string())
}

fn day(finding: &Finding) -> Option<String> {
    Some(Day::of(finding.date?)?.to_string())
}

fn release(finding: &Finding) -> Option<&str> {
    Some(&finding.release.as_ref()?.tag)
}

/// The verdict and the remarks, as one untrusted sentence.
fn notes(finding: &Finding) -> String {
    finding.verdict_in_words().into_iter().chain(finding.remarks()).collect::<Vec<_>>().join("; ")
}
