//! Chooses among the commits of patch files, and visits them in batches.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use patchsift_commit::Commit;
use patchsift_model::Progress;
use rayon::prelude::*;

use crate::input::{CANCELLED, Visit};
use crate::{Scope, Tally};

/// Patches are parsed in order on one thread, and this many are then handled in parallel.
const PATCH_BATCH: usize = 256;

pub(crate) struct Patches<'a, V> {
    scope: &'a Scope,
    tally: &'a mut Tally,
    progress: &'a dyn Progress,
    visit: V,
    batch: Vec<(usize, String, Commit)>,
    position: usize,
}

impl<'a, V: Visit> Patches<'a, V> {
    pub fn new(
        scope: &'a Scope,
        tally: &'a mut Tally,
        progress: &'a dyn Progress,
        visit: V,
    ) -> Self {
        Self { scope, tally, progress, visit, batch: Vec::new(), position: 0 }
    }

    pub fn read_folder(&mut self, folder: &Path) {
        for entry in patchsift_patch::list_folder(folder) {
            match entry {
                Ok(path) => self.read_file(&path),
                Err(error) => self.tally.add_problem(error),
            }
        }
    }

    pub fn read_file(&mut self, path: &Path) {
        let source = path.display().to_string();
        match File::open(path) {
            Ok(file) => self.read(
                file,
                &source,
                path.file_name().map(|name| name.to_string_lossy()).as_deref(),
            ),
            Err(error) => self.tally.fail(&source, format!("cannot open it: {error}")),
        }
    }

    pub fn read(&mut self, bytes: impl Read, source: &str, file_name: Option<&str>) {
        patchsift_patch::read(bytes, file_name, |outcome| match outcome {
            Ok(commit) => self.accept(source, commit),
            Err(error) => self.tally.fail(source, error),
        });
    }

    fn accept(&mut self, source: &str, commit: Commit) {
        // A patch with no date is kept: hiding it could hide a fix.
        if commit.date().is_some_and(|date| !self.scope.selection.committed.contains(&date)) {
            self.tally.outside_dates += 1;
        } else if commit.unlisted_files == 0 && !self.scope.paths.accepts("", &commit.files) {
            self.tally.outside_paths += 1;
        } else {
            self.tally.count(&commit);
            self.batch.push((self.position, source.into(), commit));
            self.position += 1;
            if self.batch.len() == PATCH_BATCH {
                self.flush();
            }
        }
    }

    pub fn flush(&mut self) {
        self.progress.advance(self.batch.len());
        if self.progress.is_cancelled() {
            self.batch.clear();
            return self.tally.add_problem(CANCELLED);
        }
        let visit = &self.visit;
        self.batch
            .par_drain(..)
            .for_each(|(position, source, commit)| visit(position, &source, commit));
    }
}
