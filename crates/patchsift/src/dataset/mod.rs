//! Builds a corpus from label lists and clones, folders of patches, or published data sets.

mod clones;
mod imports;
mod links;
mod lists;
mod table;

use std::sync::Mutex;

use anyhow::Result;
use patchsift_model::corpus::{ProjectWriter, Sample, Split};
use patchsift_model::{Corpus, Progress};

pub use clones::Clones;
pub use links::Linked;
pub(crate) use lists::cwe_numbers;
pub use lists::{Wanted, repositories};
pub use table::read_text;

use crate::Tally;
use crate::tally::counted;

/// Adds projects to one corpus. Each is stored whole or not at all, so a rerun resumes.
pub struct Builder<'a> {
    corpus: Corpus,
    /// For commits whose list gives none. Without it they are split 80/10/10 by their ids.
    split: Option<Split>,
    progress: &'a dyn Progress,
    built: Mutex<Built>,
}

#[derive(Debug, Default)]
pub struct Built {
    pub fixes: usize,
    pub others: usize,
    /// Parts of projects that an earlier run had finished.
    pub already_there: usize,
    pub tally: Tally,
}

impl<'a> Builder<'a> {
    pub fn new(corpus: Corpus, split: Option<Split>, progress: &'a dyn Progress) -> Self {
        Self { corpus, split, progress, built: Mutex::default() }
    }

    pub fn finish(self) -> Built {
        self.built.into_inner().expect("no thread panics with the lock")
    }

    fn built(&self) -> std::sync::MutexGuard<'_, Built> {
        self.built.lock().expect("no thread panics with the lock")
    }

    fn split_of(&self, id: &str) -> Split {
        // Sampling orders ids by the high bits of the same hash.
        self.split.unwrap_or(match Sample::rank(id) % 10 {
            0 => Split::Test,
            1 => Split::Validation,
            _ => Split::Train,
        })
    }

    fn store(&self, writer: ProjectWriter) -> Result<()> {
        let records = writer.finish()?;
        let fixes = records.iter().filter(|record| record.label.is_positive()).count();
        let mut built = self.built();
        built.fixes += fixes;
        built.others += records.len() - fixes;
        Ok(())
    }
}

impl std::fmt::Display for Built {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            out,
            "Stored {}: {} positive, {} negative",
            counted(self.fixes + self.others, "commit"),
            self.fixes,
            self.others
        )?;
        if self.already_there > 0 {
            write!(out, "; kept {} from an earlier run", counted(self.already_there, "project"))?;
        }
        if self.tally.failed > 0 {
            write!(out, "; {} could not be read", counted(self.tally.failed, "input"))?;
        }
        write!(out, ".")
    }
}
