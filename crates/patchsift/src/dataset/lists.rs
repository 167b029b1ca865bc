//! The two lists that describe a corpus: labelled commits, and projects.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Result, ensure};
use patchsift_model::corpus::{Label, Record, Split};

use super::table::{self, Column};
use crate::Day;

const REPO: Column = &["repo", "repository", "project"];
const SHA: Column = &["sha", "commit", "commit_id", "hash"];
const LABEL: Column = &["label"];
const SPLIT: Column = &["split"];

/// A row of a label list.
#[derive(Clone, Debug)]
pub(super) struct Listed {
    pub record: Record,
    /// Neither a positive nor a negative.
    pub skip: bool,
    pub split: Option<Split>,
}

/// A row of a project list: a history whose unlabelled commits are the negatives.
#[derive(Clone, Debug)]
pub(super) struct Pool {
    pub repo: String,
    pub clone_from: String,
    pub language: Option<String>,
    pub split: Split,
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
        let cwes = cwe_numbers(row.get(&["cwes", "cwe"]).unwrap_or_default());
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

pub(super) fn pools(path: &Path) -> Result<Vec<Pool>> {
    let mut seen = std::collections::BTreeSet::new();
    table::read(path, &[REPO, SPLIT], |row| {
        let repo: String = row.required(REPO)?;
        ensure!(seen.insert(repo.to_lowercase()), "{repo} is listed twice");
        Ok(Pool {
            clone_from: row.get(&["clone_from"]).unwrap_or(&repo).into(),
            language: row.optional(&["language"])?,
            split: row.required(SPLIT)?,
            head: row.get(&["head"]).unwrap_or("HEAD").into(),
            since: row.optional(&["since"])?,
            until: row.optional(&["until"])?,
            repo,
        })
    })
}

/// The numbers in text such as `CWE-79;CWE-116`.
pub(super) fn cwe_numbers(text: &str) -> Vec<u32> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

struct Hash(String);

impl FromStr for Hash {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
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
