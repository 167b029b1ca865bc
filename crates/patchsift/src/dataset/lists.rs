//! The lists that describe a corpus: labelled commits, unchecked links, and projects.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Result, ensure};
use patchsift_backport::citation::is_hash;
use patchsift_model::corpus::{Label, Project, Record, Split};

use super::table::{self, Column};
use crate::Day;

const REPO: Column = &["repo", "repository", "project"];
const SHA: Column = &["sha", "commit", "commit_id", "hash"];
const LABEL: Column = &["label"];
const CWES: Column = &["cwes", "cwe"];
const SPLIT: Column = &["split"];

/// A row of a label list.
#[derive(Clone, Debug)]
pub(super) struct Listed {
    pub record: Record,
    /// Neither a positive nor a negative.
    pub skip: bool,
    pub split: Option<Split>,
}

/// A row of a list of unchecked links.
#[derive(Debug)]
pub(super) struct Link {
    pub repo: String,
    pub id: String,
    pub cwes: Vec<u32>,
}

/// A history whose unlabelled commits are the negatives.
#[derive(Clone, Debug)]
pub(super) struct Pool {
    pub head: String,
    pub since: Option<Day>,
    pub until: Option<Day>,
}

/// The labelled commits of each repository, each once.
pub(super) fn labels(path: &Path) -> Result<BTreeMap<String, Vec<Listed>>> {
    let mut by_repo: BTreeMap<String, BTreeMap<String, Listed>> = BTreeMap::new();
    table::read(path, &[REPO, SHA, LABEL], |row| {
        let Hash(id) = row.required(SHA)?;
        let Verdict(label) = row.required(LABEL)?;
        let silent = row.optional(&["silent"])?.is_some_and(|Flag(set)| set);
        let cwes = cwe_numbers(row.get(CWES).unwrap_or_default());
        let record = Record { id: id.clone(), label: label.unwrap_or(Label::Other), silent, cwes };
        let listed = Listed { record, skip: label.is_none(), split: row.optional(SPLIT)? };
        match by_repo.entry(row.required(REPO)?).or_default().entry(id) {
            Entry::Vacant(slot) => drop(slot.insert(listed)),
            Entry::Occupied(earlier) => {
                let meaning = |listed: &Listed| (listed.record.label, listed.skip, listed.split);
                ensure!(
                    meaning(earlier.get()) == meaning(&listed),
                    "{} is listed earlier with another label or split",
                    earlier.key()
                );
            }
        }
        Ok(())
    })?;
    Ok(by_repo.into_iter().map(|(repo, commits)| (repo, commits.into_values().collect())).collect())
}

pub(super) fn links(path: &Path) -> Result<Vec<Link>> {
    table::read(path, &[REPO, SHA], |row| {
        let Hash(id) = row.required(SHA)?;
        Ok(Link {
            repo: row.required(REPO)?,
            id,
            cwes: cwe_numbers(row.get(CWES).unwrap_or_default()),
        })
    })
}

/// Each project, with the repository to clone it from.
pub(super) fn projects(path: &Path) -> Result<Vec<(Project, String, Pool)>> {
    let mut seen = std::collections::BTreeSet::new();
    table::read(path, &[REPO, SPLIT], |row| {
        let name: String = row.required(REPO)?;
        ensure!(seen.insert(name.to_lowercase()), "{name} is listed twice");
        let clone_from = row.get(&["clone_from"]).unwrap_or(&name).into();
        let pool = Pool {
            head: row.get(&["head"]).unwrap_or("HEAD").into(),
            since: row.optional(&["since"])?,
            until: row.optional(&["until"])?,
        };
        let (split, language) = (row.required(SPLIT)?, row.optional(&["language"])?);
        Ok((Project { name, split, language, pooled: true }, clone_from, pool))
    })
}

/// A repository to scan, and which of its commits.
#[derive(Debug, serde::Serialize)]
pub struct Wanted {
    pub repo: String,
    pub range: Option<String>,
    pub since: Option<String>,
    pub until: Option<String>,
}

/// One repository a line, or a table with the column `repo`.
pub fn repositories(path: &Path) -> Result<Vec<Wanted>> {
    let text = table::read_text(path)?;
    if table::has_header(&text, &[REPO]) {
        return table::read(path, &[REPO], |row| {
            let day = |column| anyhow::Ok(row.optional::<Day>(column)?.map(|day| day.to_string()));
            let (repo, range) = (row.required(REPO)?, row.optional(&["range", "head"])?);
            Ok(Wanted { repo, range, since: day(&["since"])?, until: day(&["until"])? })
        });
    }
    let lines = text.split(['\r', '\n']).map(|line| line.trim().trim_matches('"'));
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    let wanted: Vec<Wanted> = lines
        .map(|repo| Wanted { repo: repo.into(), range: None, since: None, until: None })
        .collect();
    ensure!(!wanted.is_empty(), "{} names no repository", path.display());
    Ok(wanted)
}

/// The last two parts of a name, path or URL.
pub(super) fn owner_and_name(repo: &str) -> (&str, &str) {
    let mut parts = repo.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
    let name = parts.next().unwrap_or_default();
    (parts.next().unwrap_or_default(), name)
}

/// `owner/name`, so that a URL and a name of one project are stored as one.
pub(super) fn project_name(repo: &str) -> String {
    let (owner, name) = owner_and_name(repo);
    format!("{owner}/{name}").trim_start_matches('/').into()
}

/// The numbers in text such as `CWE-79;CWE-116`.
pub(crate) fn cwe_numbers(text: &str) -> Vec<u32> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

struct Hash(String);

impl FromStr for Hash {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if is_hash(text) {
            Ok(Self(text.to_ascii_lowercase()))
        } else {
            Err(format!(
                "`{text}` is not a hash of 7 to 64 hex digits; in a spreadsheet, format the column as text"
            ))
        }
    }
}

pub(super) struct Flag(pub bool);

impl FromStr for Flag {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "1" | "1.0" | "true" | "yes" => Ok(Self(true)),
            "0" | "0.0" | "false" | "no" => Ok(Self(false)),
            _ => Err(format!("`{text}` is not 1 or 0")),
        }
    }
}

/// `None` is `skip`.
pub(super) struct Verdict(pub Option<Label>);

impl FromStr for Verdict {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self(match (text.to_ascii_lowercase().as_str(), text.parse()) {
            ("fix" | "security", _) | (_, Ok(Flag(true))) => Some(Label::Fix),
            ("other" | "non-security", _) | (_, Ok(Flag(false))) => Some(Label::Other),
            ("backport", _) => Some(Label::Backport),
            ("fuzz", _) => Some(Label::Fuzz),
            ("skip", _) => None,
            _ => return Err(format!("`{text}` is not 1, 0, fix, other, backport, fuzz or skip")),
        }))
    }
}
