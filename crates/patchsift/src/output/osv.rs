//! Draft OSV records, for a person to check and complete.

use std::io::{self, Write};

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::markdown::escaped;
use super::text::write_json;
use super::{Report, printable, release};
use crate::Finding;

pub(super) fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let modified = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
    let wanted = report
        .findings
        .iter()
        .filter(|finding| finding.needs_action() && finding.duplicate_of.is_none());
    write_json(
        out,
        &wanted.map(|finding| record(finding, report.model, &modified)).collect::<Vec<_>>(),
    )
}

fn record(finding: &Finding, model: &str, modified: &str) -> Value {
    let name = finding.commit.clone().unwrap_or_else(|| {
        format!("{:016x}", xxh3_64(format!("{}{}", finding.source, finding.subject).as_bytes()))
    });
    let mentioned = finding.mentions.advisories.iter().map(|mention| &mention.id);
    let related: std::collections::BTreeSet<_> =
        mentioned.chain(finding.announced.iter().map(|advisory| &advisory.id)).collect();
    let affected = finding.commit.iter().map(|commit| {
        let repo = finding.home_page.as_ref().unwrap_or(&finding.source);
        json!({ "ranges": [{ "type": "GIT", "repo": repo, "events": [{ "introduced": "0" }, { "fixed": commit }] }] })
    });
    json!({
        "schema_version": "1.7.0",
        // The prefix that OSV keeps for databases of one's own.
        "id": format!("x_PATCHSIFT-{name}"),
        "modified": modified,
        "related": related,
        "summary": printable(&finding.subject),
        "details": format!(
            "A draft: a model rates this commit as a security fix with {} confidence, and nobody has checked it. \
             The commit that introduced the flaw is not known.\n\n{}",
            finding.confidence.name(),
            escaped(&finding.remarks().join("; "))
        ).trim_end(),
        "affected": affected.collect::<Vec<_>>(),
        "references": finding.url().iter().map(|url| json!({ "type": "FIX", "url": url })).collect::<Vec<_>>(),
        "database_specific": {
            "draft": true,
            "model": model,
            "score": finding.score,
            "confidence": finding.confidence.name(),
            "first_release": release(finding),
            "weakness_family": finding.weakness().map(|(family, _)| family.name),
        },
    })
}
