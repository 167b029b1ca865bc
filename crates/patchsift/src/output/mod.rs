//! Renders findings. Their text is untrusted, and stays text in every format.

mod csv;
mod explanation;
mod jsonl;
mod table;
mod text;

use std::io::{self, Write};

use crate::Finding;

pub use explanation::write_explanation;
pub use table::Terminal;
pub use text::{columns, printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    Table,
    /// One JSON object a line
    Jsonl,
    /// For spreadsheets
    Csv,
}

/// `model` is the name of the ranker that made the findings.
pub fn write(
    out: &mut impl Write,
    format: Format,
    findings: &[Finding],
    model: &str,
    terminal: Terminal,
) -> io::Result<()> {
    match format {
        Format::Table => table::write(out, findings, terminal),
        Format::Jsonl => jsonl::write(out, findings, model),
        Format::Csv => csv::write(out, findings, model),
    }
}

/// RFC 3339, in UTC.
fn timestamp(finding: &Finding) -> Option<String> {
    Some(jiff::Timestamp::from_second(finding.date?).ok()?.to_string())
}
