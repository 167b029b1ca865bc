//! One self-contained page. The template escapes every value.

use std::collections::BTreeMap;
use std::io::{self, Write};

use askama::Template;

use super::{Report, day, notes, printable, release};
use crate::evidence::word_pieces;
use crate::{Finding, Release, short_hash};

const UNRELEASED: &str = "no release";

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report<'a>,
    has_status: bool,
    timeline: Vec<Bar<'a>>,
}

/// The findings of one release.
struct Bar<'a> {
    tag: &'a str,
    open: usize,
    settled: usize,
    /// The height of one finding, as a percentage.
    unit: f64,
}

pub(super) fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let has_status = report.findings.iter().any(|finding| finding.verdict.is_some());
    Page { report, has_status, timeline: timeline(report.findings) }.write_into(out)
}

/// Oldest first. Empty if nothing was released.
fn timeline(findings: &[Finding]) -> Vec<Bar<'_>> {
    let mut counts: BTreeMap<(bool, Option<&Release>), [usize; 2]> = BTreeMap::new();
    for finding in findings {
        let release = finding.release.as_ref();
        counts.entry((release.is_none(), release)).or_default()
            [usize::from(!finding.needs_action())] += 1;
    }
    let unit =
        100.0 / counts.values().map(|[open, settled]| open + settled).max().unwrap_or(1) as f64;
    let has_releases = findings.iter().any(|finding| finding.release.is_some());
    let bars = counts.into_iter().filter(|_| has_releases);
    bars.map(|((_, release), [open, settled])| Bar {
        tag: release.map_or(UNRELEASED, |release| &release.tag),
        open,
        settled,
        unit,
    })
    .collect()
}
