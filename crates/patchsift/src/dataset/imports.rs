//! Imports labelled patches: folders of them, PatchDB's JSON and SPI-DB's CSV.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use patchsift_commit::{Caps, Commit};
use patchsift_model::corpus::{Label, Project, Record, Split};
use serde_json::{Map, Value};
use xxhash_rust::xxh3::xxh3_128;

use super::Builder;
use super::lists::{Flag, Verdict, cwe_numbers};
use super::table::{self, Column};
use crate::Input;

/// SPI-DB's stand-in for a line break.
const SPI_LINE_BREAK: &str = "&&&&";

struct Example {
    label: Label,
    cwes: Vec<u32>,
    commit: Commit,
}

impl Builder<'_> {
    /// Stores the patches of all the folders as one project, named after them.
    pub fn add_patches(&self, fixes: &[PathBuf], others: &[PathBuf]) -> Result<()> {
        let labelled = fixes
            .iter()
            .map(|path| (path, Label::Fix))
            .chain(others.iter().map(|path| (path, Label::Other)));
        let (mut examples, mut names) = (Vec::new(), Vec::new());
        for (path, label) in labelled {
            let patches = Input::patches(path).read_all(&mut self.built().tally, self.progress);
            examples.extend(patches.into_iter().map(|(_, commit)| Example {
                label,
                cwes: Vec::new(),
                commit,
            }));
            names.push(name_of(path));
        }
        self.add_examples(&names.join(" + "), examples)
    }

    pub fn add_patchdb(&self, path: &Path) -> Result<()> {
        let records: Vec<Value> = serde_json::from_str(&table::read_text(path)?)
            .with_context(|| format!("{} is not a JSON list of records", path.display()))?;
        ensure!(!records.is_empty(), "{} has no records", path.display());
        let example = |(number, record): (usize, Value)| {
            let fields = record.as_object().context("it is not an object");
            fields
                .and_then(patchdb_example)
                .with_context(|| format!("{}, record {number}", path.display()))
        };
        self.add_examples(&name_of(path), (1..).zip(records).map(example).collect::<Result<_>>()?)
    }

    pub fn add_spi_csv(&self, path: &Path) -> Result<()> {
        const MESSAGE: Column = &["commit_msg"];
        const PATCH: Column = &["patch"];
        const LABEL: Column = &["vulnerability"];
        let examples = table::read(path, &[MESSAGE, PATCH, LABEL], |row| {
            let text = |column| row.raw(column).unwrap_or_default().replace(SPI_LINE_BREAK, "\n");
            let Flag(is_fix) = row.required(LABEL)?;
            let commit = commit_of(&text(MESSAGE), &text(PATCH)).context("`patch`")?;
            Ok(Example {
                label: if is_fix { Label::Fix } else { Label::Other },
                cwes: Vec::new(),
                commit,
            })
        })?;
        self.add_examples(&name_of(path), examples)
    }

    fn add_examples(&self, name: &str, examples: Vec<Example>) -> Result<()> {
        let mut by_split: BTreeMap<Split, Vec<(Record, Commit)>> = BTreeMap::new();
        for Example { label, cwes, commit } in examples {
            // Equal patches get one id, and so never lie on both sides of a split.
            let content = serde_json::to_vec(&(&commit.message, &commit.files))?;
            let id = commit.id.clone().unwrap_or_else(|| format!("{:032x}", xxh3_128(&content)));
            by_split
                .entry(self.split_of(&id))
                .or_default()
                .push((Record { id, label, silent: false, cwes }, commit));
        }
        for (split, rows) in by_split {
            let mut writer = self.corpus.writer(Project {
                name: name.into(),
                split,
                language: None,
                pooled: false,
            })?;
            rows.into_iter().try_for_each(|(record, commit)| writer.push(record, &commit))?;
            self.store(writer)?;
        }
        Ok(())
    }
}

fn name_of(path: &Path) -> String {
    path.components().collect::<PathBuf>().display().to_string()
}

fn patchdb_example(fields: &Map<String, Value>) -> Result<Example> {
    let optional = |key: &str| match fields.get(key) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.clone()).filter(|text| text != "NA")),
        Some(Value::Number(number)) => Ok(Some(number.to_string())),
        Some(_) => Err(anyhow!("`{key}` is not text")),
    };
    let required = |key: &str| optional(key)?.with_context(|| format!("`{key}` is absent"));
    let Ok(Verdict(Some(label))) = required("category")?.parse() else {
        bail!("`category` is neither security nor non-security");
    };
    let message = optional("commit_message")?.unwrap_or_default();
    let commit = commit_of(&message, &required("diff_code")?).context("`diff_code`")?;
    let cwes = cwe_numbers(&optional("CWE_ID")?.unwrap_or_default());
    Ok(Example { label, cwes, commit: Commit { id: optional("commit_id")?, ..commit } })
}

fn commit_of(message: &str, diff: &str) -> Result<Commit> {
    let mut parts = Vec::new();
    if !diff.trim().is_empty() {
        // A cell may have lost its last line end, or hold hunks with no file header.
        let header =
            if diff.trim_start().starts_with("@@") { "--- a/file\n+++ b/file\n" } else { "" };
        let end = if diff.ends_with('\n') { "" } else { "\n" };
        patchsift_patch::read(
            format!("{header}{}{end}", diff.trim_start()).as_bytes(),
            None,
            |part| parts.push(part),
        );
    }
    let mut commit = Commit { message: message.trim().into(), ..Commit::default() };
    for part in parts {
        commit.files.extend(part?.files);
    }
    Caps::SCAN.apply(&mut commit);
    Ok(commit)
}
