//! Scores an input a batch at a time, for callers that cannot wait for all of it.

use std::collections::BTreeMap;
use std::sync::Mutex;

use patchsift_commit::Commit;
use patchsift_git::ObjectId;
use patchsift_model::Progress;

use crate::reading::Reading;
use crate::{Finding, Input, Ranker, Scope, Tally, forge};

/// The first results come soon. Later batches grow, since threads idle at the end of each.
const BATCH_SIZES: [usize; 2] = [64, 4096];

/// Findings come in the input's order, without what only a ranking knows: releases, follow-ups and copies.
pub struct Stream {
    input: Input,
    scope: Scope,
    ranker: Ranker,
    /// Only for a repository.
    reading: Option<Reading>,
    /// The commits still to read, last first. Patches are read in one batch.
    waiting: Vec<ObjectId>,
    batch_size: usize,
    is_finished: bool,
}

impl Stream {
    pub fn new(input: Input, scope: Scope, ranker: Ranker, tally: &mut Tally) -> Self {
        let selected = input.repository().map(|repository| repository.history(&scope.selection));
        let commits =
            selected.map(|selected| input.account(selected, tally).commits).unwrap_or_default();
        Self { scope, ..Self::of_commits(input, commits, ranker) }
    }

    /// Only these commits of a repository.
    pub fn of_commits(input: Input, mut commits: Vec<ObjectId>, ranker: Ranker) -> Self {
        commits.reverse();
        let reading = input.repository().map(|found| Reading::new(found, false, Some(&ranker)));
        Self {
            is_finished: reading.is_some() && commits.is_empty(),
            input,
            scope: Scope::default(),
            ranker,
            reading,
            waiting: commits,
            batch_size: BATCH_SIZES[0],
        }
    }

    /// What `keep` makes of each finding of the next batch, or `None` at the end.
    pub fn next<T: Send>(
        &mut self,
        tally: &mut Tally,
        progress: &dyn Progress,
        keep: impl Fn(Finding, Commit) -> T + Sync,
    ) -> Option<Vec<T>> {
        if self.is_finished {
            return None;
        }
        let home_page = self.input.repository().and_then(forge::home_page_of);
        let kept = Mutex::new(BTreeMap::new());
        let visit = |position, source: &str, commit: Commit| {
            let finding =
                Finding { home_page: home_page.clone(), ..self.ranker.finding(&commit, source) };
            let one = keep(finding, commit);
            kept.lock().expect("no thread panics with the lock").insert(position, one);
        };
        if let Some(reading) = &mut self.reading {
            let start = self.waiting.len().saturating_sub(self.batch_size);
            let batch = self.waiting.drain(start..).rev();
            self.input.read_commits(reading, batch, &self.scope.paths, tally, progress, visit);
            self.batch_size = BATCH_SIZES[1].min(2 * self.batch_size);
        } else {
            self.input.read_patches(&self.scope, tally, progress, visit);
        }
        self.is_finished = self.waiting.is_empty();
        Some(kept.into_inner().expect("no thread panics with the lock").into_values().collect())
    }
}
