//! Reads advisories in the OSV format: JSON files, folders of them, or a zip export.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use patchsift_backport::citation::MIN_HASH_DIGITS;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::Tally;
use crate::dataset::cwe_numbers;

const MAX_RECORD_BYTES: u64 = 64 << 20;

/// A commit's page on GitHub, GitLab, Gitea or Bitbucket, or in cgit or gitweb.
static COMMIT_URL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(.+?)(?:/-)?(?:/pull/[0-9]+)?(?:/commits?/|/commit/?\?(?:.*&)?id=|;a=commit(?:diff)?;h=)([0-9a-f]{7,64})(?:$|[^0-9a-z])")
        .expect("the pattern is valid")
});

#[derive(Clone, Debug, PartialEq)]
pub struct Advisory {
    pub id: String,
    pub aliases: Vec<String>,
    pub cwes: Vec<u32>,
    /// The database's own word for it, or else a CVSS vector.
    pub severity: Option<String>,
    pub fixes: Vec<FixLink>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FixLink {
    pub repo: String,
    /// A hash in lower case, perhaps cut short.
    pub commit: String,
}

#[derive(Deserialize)]
struct Record {
    id: String,
    withdrawn: Option<String>,
    aliases: Option<Vec<String>>,
    severity: Option<Vec<Severity>>,
    affected: Option<Vec<Affected>>,
    references: Option<Vec<Reference>>,
    #[serde(default)]
    database_specific: Value,
}

#[derive(Deserialize)]
struct Severity {
    score: String,
}

#[derive(Deserialize)]
struct Affected {
    ranges: Option<Vec<Range>>,
}

#[derive(Deserialize)]
struct Range {
    #[serde(rename = "type")]
    kind: String,
    repo: Option<String>,
    events: Vec<Event>,
}

#[derive(Deserialize)]
struct Event {
    fixed: Option<String>,
}

#[derive(Deserialize)]
struct Reference {
    #[serde(rename = "type", default)]
    kind: String,
    url: String,
}

/// The advisories under `path` that are not withdrawn. A bad file is tallied, and the rest are used.
pub fn read(path: &Path, tally: &mut Tally) -> Vec<Advisory> {
    let has_extension = |path: &Path, wanted| {
        path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted))
    };
    let mut advisories = Vec::new();
    let mut files = 0;
    let mut take = |name: String, records: Result<Vec<Record>>| {
        files += 1;
        match records {
            Ok(records) => advisories.extend(
                records.into_iter().filter(|record| record.withdrawn.is_none()).map(Advisory::from),
            ),
            Err(error) => tally.fail(&name, error),
        }
    };
    for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                take(path.display().to_string(), Err(error.into()));
                continue;
            }
        };
        let (file, name) = (entry.path(), entry.path().display().to_string());
        if has_extension(file, "zip") {
            if let Err(error) =
                read_zip(file, |inner, records| take(format!("{name}: {inner}"), records))
            {
                take(name, Err(error));
            }
        } else if !file.is_dir() && (entry.depth() == 0 || has_extension(file, "json")) {
            take(name, File::open(file).map_err(Into::into).and_then(parse));
        }
    }
    if files == 0 {
        tally.fail(
            &path.display().to_string(),
            "it holds no .json file: name OSV records, a folder of them or all.zip",
        );
    }
    advisories
}

fn read_zip(path: &Path, mut each: impl FnMut(&str, Result<Vec<Record>>)) -> Result<()> {
    let mut archive = zip::ZipArchive::new(std::io::BufReader::new(File::open(path)?))?;
    for index in 0..archive.len() {
        let file = archive.by_index(index)?;
        let name = String::from_utf8_lossy(file.name_raw()).into_owned();
        if name.to_lowercase().ends_with(".json") {
            each(&name, parse(file));
        }
    }
    Ok(())
}

/// One record, or a list of them as some projects publish.
fn parse(input: impl Read) -> Result<Vec<Record>> {
    let mut bytes = Vec::new();
    input.take(MAX_RECORD_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_RECORD_BYTES,
        "it is larger than {} MiB",
        MAX_RECORD_BYTES >> 20
    );
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let records = if text.trim_start().starts_with('[') {
        serde_json::from_str(&text)
    } else {
        serde_json::from_str(&text).map(|one| vec![one])
    };
    records.context("it is not an OSV record")
}

impl Advisory {
    /// Such as "CVE-2099-0001 (high, CWE-787)".
    pub fn summary(&self) -> String {
        let facts: Vec<String> = self
            .severity
            .iter()
            .cloned()
            .chain(self.cwes.iter().map(|cwe| format!("CWE-{cwe}")))
            .collect();
        if facts.is_empty() {
            self.id.clone()
        } else {
            format!("{} ({})", self.id, facts.join(", "))
        }
    }
}

impl From<Record> for Advisory {
    fn from(record: Record) -> Self {
        let is = |kind: &str, wanted| kind.trim().eq_ignore_ascii_case(wanted);
        let mut fixes = Vec::new();
        let ranges =
            record.affected.into_iter().flatten().flat_map(|affected| affected.ranges).flatten();
        for range in ranges.filter(|range| is(&range.kind, "GIT")) {
            let repo = range.repo.unwrap_or_default();
            let fixed = range.events.into_iter().filter_map(|event| event.fixed);
            fixes.extend(fixed.map(|commit| FixLink {
                repo: repo.clone(),
                commit: commit.trim().to_ascii_lowercase(),
            }));
        }
        // GitHub's database marks its fixing commits as WEB.
        for reference in record
            .references
            .into_iter()
            .flatten()
            .filter(|reference| is(&reference.kind, "FIX") || is(&reference.kind, "WEB"))
        {
            if let Some(parts) = COMMIT_URL.captures(&reference.url) {
                fixes
                    .push(FixLink { repo: parts[1].into(), commit: parts[2].to_ascii_lowercase() });
            }
        }
        for fix in &mut fixes {
            fix.repo = fix.repo.trim_end_matches('/').trim_end_matches(".git").into();
        }
        fixes.retain(|fix| {
            fix.commit.len() >= MIN_HASH_DIGITS
                && fix.commit.bytes().all(|byte| byte.is_ascii_hexdigit())
        });

        let own = &record.database_specific;
        let cwe_ids = own["cwe_ids"].as_array().into_iter().flatten().chain([&own["CWE"]["id"]]);
        let vector = record.severity.into_iter().flatten().next().map(|severity| severity.score);
        Self {
            id: record.id,
            aliases: record.aliases.unwrap_or_default(),
            cwes: cwe_ids.filter_map(Value::as_str).flat_map(cwe_numbers).collect(),
            severity: own["severity"].as_str().map(str::to_lowercase).or(vector),
            fixes,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fixes_come_from_git_ranges_and_commit_links() {
        let text = r#"{"id": "X-1", "database_specific": {"cwe_ids": ["CWE-79"], "severity": "HIGH"},
            "affected": [{"ranges": [{"type": "SEMVER", "events": [{"fixed": "1234567"}]},
                {"type": "GIT", "repo": "https://example.org/a/b.git", "events": [{"introduced": "0"}, {"fixed": "AAAAAAA"}]}]}],
            "references": [{"type": "WEB", "url": "https://example.org/a/b/-/commit/bbbbbbb#diff"},
                {"type": "FIX", "url": "https://example.org/a/b.git/commit/?h=main&id=ccccccc"},
                {"type": "INTRODUCED", "url": "https://example.org/a/b/commit/ddddddd"}]}"#;
        let advisory = Advisory::from(parse(text.as_bytes()).unwrap().remove(0));
        let link = |commit: &str| FixLink {
            repo: "https://example.org/a/b".into(),
            commit: commit.into(),
        };
        assert_eq!(advisory.fixes, ["aaaaaaa", "bbbbbbb", "ccccccc"].map(link));
        assert_eq!((advisory.cwes, advisory.severity.as_deref()), (vec![79], Some("high")));
    }
}
