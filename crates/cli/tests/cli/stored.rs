//! What users stored with an earlier release opens whole.
//!
//! Each folder of `tests/stored` was written once from an invented project, and never changes.
//! A new format adds a folder.

use std::fs;
use std::path::PathBuf;

use patchsift_model::corpus::{Sample, Split};
use patchsift_model::{Corpus, Silent};
use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::web::Served;

/// Each folder, with what its release read from it.
fn releases() -> Vec<(PathBuf, Value)> {
    let entries = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored")).unwrap();
    let folders = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let with_expected = |folder: PathBuf| {
        let expected = serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap());
        (folder, expected.unwrap())
    };
    let releases: Vec<_> = folders.map(with_expected).collect();
    assert!(!releases.is_empty());
    releases
}

/// A later release may add keys.
#[track_caller]
fn assert_holds(found: &Value, expected: &Value) {
    match expected {
        Value::Object(keys) => {
            keys.iter().for_each(|(key, value)| assert_holds(&found[key], value))
        }
        Value::Array(items) => {
            assert_eq!(found.as_array().unwrap().len(), items.len(), "{found}");
            items.iter().enumerate().for_each(|(at, item)| assert_holds(&found[at], item));
        }
        _ => assert_eq!(found, expected),
    }
}

#[test]
fn stored_models_score_as_they_did() {
    for (folder, expected) in releases() {
        let path = |name: &str| folder.join(name).display().to_string();
        for (kind, score) in expected["scores"].as_object().unwrap() {
            let (patch, model) = (path("probe.patch"), path(&format!("{kind}.model")));
            let words = ["scan", &patch, "--model", &model, "--format", "jsonl"];
            let rows = Sandbox::new().patchsift_with(&words, b"").exits(0).rows();
            let difference = rows[0]["score"].as_f64().unwrap() - score.as_f64().unwrap();
            assert!(difference.abs() < 1e-4, "{model}: {difference}");
        }
    }
}

#[test]
fn a_stored_corpus_keeps_its_labels_commits_and_sources() {
    for (folder, expected) in releases() {
        let corpus = Corpus::open(&folder.join("corpus")).unwrap();
        let projects =
            corpus.view(Split::Test, Sample::ALL, true, &Silent, |commit| commit).unwrap();
        for row in expected["corpus"].as_array().unwrap() {
            let mut rows = projects[0].rows.iter();
            let (record, commit) =
                rows.find(|(record, _)| record.id == row["record"]["id"]).unwrap();
            let sources = &commit.files[0].excerpts;
            assert_holds(&json!({ "record": record, "commit": commit, "sources": sources }), row);
        }
    }
}

#[test]
fn a_stored_database_keeps_its_findings_and_verdicts() {
    for (folder, expected) in releases() {
        let sandbox = Sandbox::new();
        sandbox.write("w.db", fs::read(folder.join("watch.db")).unwrap());
        assert_eq!(
            sandbox.patchsift("watch verdicts --db w.db").exits(0).out,
            expected["verdicts"]
        );
        let served = Served::start(&sandbox, "--db w.db");
        for (path, answer) in expected["api"].as_object().unwrap() {
            assert_holds(&served.get(path), answer);
        }
    }
}
