//! What must hold of every reader, whatever it is given. The tests try seeded mutations of each
//! target's samples, and `run` lets libFuzzer search for longer.

mod bundles;
mod corpora;
mod patches;
mod paths;
mod ranges;

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use patchsift::output::{self, Format, Report, Terminal};
use patchsift::{Finding, Ranker, registry};
use patchsift_commit::Commit;
use patchsift_model::Bundle;

/// Parts an input that stands for several things.
const SEPARATOR: u8 = 0x1e;

pub struct Target {
    pub name: &'static str,
    /// Panics on a fault.
    pub check: fn(&[u8]),
    pub samples: fn() -> Vec<Vec<u8>>,
}

pub static TARGETS: [Target; 6] = [
    Target { name: "patch", check: patches::check, samples: patches::samples },
    Target { name: "mail", check: patches::check_mail, samples: patches::mail_samples },
    Target { name: "range", check: ranges::check, samples: ranges::samples },
    Target { name: "bundle", check: bundles::check, samples: bundles::samples },
    Target { name: "corpus", check: corpora::check, samples: corpora::samples },
    Target { name: "paths", check: paths::check, samples: paths::samples },
];

/// Those that are not there are empty.
fn parts<const N: usize>(input: &[u8]) -> [&[u8]; N] {
    let mut parts = input.splitn(N, |byte| *byte == SEPARATOR);
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

fn joined<const N: usize>(parts: [&[u8]; N]) -> Vec<u8> {
    parts.join(&SEPARATOR)
}

fn in_crates(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

fn stored(name: &str) -> PathBuf {
    in_crates("cli/tests/stored/1").join(name)
}

/// A model that is small enough to run thousands of times a second.
fn small_bundle(kind: &str) -> Bundle {
    registry::bundle(&stored(&format!("{kind}.model")).to_string_lossy()).unwrap()
}

/// The commit gets a score, and nothing in any output would act on a terminal.
fn check_shown(ranker: &Ranker, commit: &Commit) {
    let mut finding = Finding { diff: commit.files.clone(), ..ranker.assess(commit, "input") };
    assert!((0.0..=1.0).contains(&finding.score), "{}", finding.score);
    ranker.add_evidence(&mut finding, commit);
    let mut shown = Vec::new();
    output::write_explanation(&mut shown, commit, &finding, "", Terminal::default()).unwrap();
    let findings = &[finding];
    let report = Report { title: "", summary: "", everything_was_read: true, model: "", findings };
    for format in Format::value_variants() {
        output::write(&mut shown, *format, &report, Terminal::default()).unwrap();
    }
    for line in String::from_utf8(shown).unwrap().lines() {
        assert_eq!(line, output::printable(line));
    }
}
