//! CSV, one row a finding.

use std::io::{self, Write};

use super::printable;
use crate::Finding;

const HEADER: [&str; 21] = [
    "commit",
    "subject",
    "score",
    "confidence",
    "model",
    "source",
    "author",
    "date",
    "advisories",
    "claims_fix",
    "weakness",
    "words",
    "truncated",
    "incomplete",
    "release",
    "status",
    "applies",
    "notes",
    "files",
    "added",
    "removed",
];

pub(super) fn write(out: &mut impl Write, findings: &[Finding], model: &str) -> io::Result<()> {
    let row = |finding: &Finding| {
        let ids: Vec<&str> =
            finding.mentions.advisories.iter().map(|mention| mention.id.as_str()).collect();
        let words: Vec<&str> =
            finding.evidence.words.iter().map(|word| word.text.as_str()).collect();
        let paths: Vec<&str> = finding.files.iter().map(|file| file.path.as_str()).collect();
        let counts = || finding.files.iter().filter_map(|file| file.counts);
        let cells: [&str; HEADER.len()] = [
            finding.commit.as_deref().unwrap_or_default(),
            &finding.subject,
            &finding.score.to_string(),
            finding.confidence.name(),
            model,
            &finding.source,
            finding.author.as_deref().unwrap_or_default(),
            &super::timestamp(finding).unwrap_or_default(),
            &ids.join(" "),
            &finding.mentions.claim_a_fix.to_string(),
            finding.weakness().map_or("", |(family, _)| family.name),
            &words.join(" "),
            &finding.truncated.to_string(),
            &finding.incomplete.to_string(),
            super::release(finding).unwrap_or_default(),
            finding.status().map_or("", |status| status.name()),
            finding
                .verdict
                .as_ref()
                .and_then(|verdict| verdict.applies.as_ref())
                .map_or("", |applies| applies.fit.name()),
            &super::notes(finding),
            &paths.join("|"),
            &counts().map(|counts| u64::from(counts.added)).sum::<u64>().to_string(),
            &counts().map(|counts| u64::from(counts.removed)).sum::<u64>().to_string(),
        ];
        cells.map(String::from)
    };
    write_csv(out, HEADER, findings.iter().map(row))
}

/// No cell can act as a formula.
pub fn write_csv<const N: usize>(
    out: &mut impl Write,
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> io::Result<()> {
    // Every cell is quoted, so that a spreadsheet that splits at `;` finds no cell of its own in one.
    let mut writer =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
    writer.write_record(header)?;
    for cells in rows {
        writer.write_record(cells.map(|cell| inert(&cell)))?;
    }
    out.write_all(&writer.into_inner().map_err(csv::IntoInnerError::into_error)?)
}

/// A leading apostrophe keeps a spreadsheet from reading the cell as a formula.
fn inert(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) {
        "'"
    } else {
        ""
    };
    format!("{guard}{}", printable(text))
}
