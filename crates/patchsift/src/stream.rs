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
    reading: Option<Reading>,
    /// The commits still to read, last first. Patches are read in one batch.
    waiting: Option<Vec<ObjectId>>,
    batch_size: usize,
}

impl Stream {
    pub fn new(input: Input, scope: Scope, tally: &mut Tally) -> Self {
        let waiting = input.repository().map(|_| input.select(&scope.selection, tally));
        Self::of(input, scope, waiting)
    }

    /// Only these commits of a repository.
    pub fn of_commits(input: Input, commits: Vec<ObjectId>) -> Self {
        Self::of(input, Scope::default(), Some(commits))
    }

    fn of(input: Input, scope: Scope, mut waiting: Option<Vec<ObjectId>>) -> Self {
        waiting.iter_mut().for_each(|commits| commits.reverse());
        Self { input, scope, reading: None, waiting, batch_size: BATCH_SIZES[0] }
    }

    /// What `keep` makes of each finding of the next batch, or `None` at the end.
    /// Every call must bring the same ranker.
    pub fn next<T: Send>(
        &mut self,
        ranker: &Ranker,
        tally: &mut Tally,
        progress: &dyn Progress,
        keep: impl Fn(Finding, Commit) -> T + Sync,
    ) -> Option<Vec<T>> {
        let home_page = self.input.repository().and_then(forge::home_page_of);
        let kept = Mutex::new(BTreeMap::new());
        let visit = |position, source: &str, commit: Commit| {
            let finding =
                Finding { home_page: home_page.clone(), ..ranker.finding(&commit, source) };
            let one = keep(finding, commit);
            kept.lock().expect("no thread panics with the lock").insert(position, one);
        };
        match (&mut self.waiting, self.input.repository()) {
            (Some(waiting), _) if waiting.is_empty() => return None,
            (Some(waiting), Some(repository)) => {
                let reading = self
                    .reading
                    .get_or_insert_with(|| Reading::new(repository, false, Some(ranker)));
                let start = waiting.len().saturating_sub(self.batch_size);
                let batch: Vec<ObjectId> = waiting.drain(start..).rev().collect();
                self.input.read_commits(reading, &batch, &self.scope.paths, tally, progress, visit);
                self.batch_size = BATCH_SIZES[1].min(2 * self.batch_size);
            }
            _ => {
                self.input.read(&self.scope, tally, progress, visit);
                self.waiting = Some(Vec::new());
            }
        }
        Some(kept.into_inner().expect("no thread panics with the lock").into_values().collect())
    }
}
