//! Shares the reading of commits among threads.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use gix::ObjectId;
use patchsift_commit::{Commit, PathFilter};
use rayon::prelude::*;

use crate::objects::{Objects, Shelf};
use crate::{Error, ReadOptions, Reader};

/// Threads that read neighbouring commits at once would inflate the same objects, so each takes a run.
const RUN_LENGTH: usize = 8;

/// They share one cache, which stays warm from one call to the next.
pub struct Readers {
    repository: gix::ThreadSafeRepository,
    shelf: Arc<Shelf>,
    /// Empty, or ending with `/`.
    subfolder: String,
    options: ReadOptions,
    idle: Mutex<Vec<Reader>>,
}

impl Readers {
    pub(crate) fn new(
        repository: gix::ThreadSafeRepository,
        subfolder: String,
        options: ReadOptions,
    ) -> Self {
        let shelf = Shelf::new(&repository.objects).into();
        Self { repository, shelf, subfolder, options, idle: Mutex::default() }
    }

    /// A reader for one thread.
    pub fn reader(&self) -> Reader {
        let store = self.repository.to_thread_local().objects;
        Reader::new(Objects::new(self.shelf.clone(), store), self.options)
    }

    /// Whether `filter` would leave some commits out.
    pub fn is_narrowed_by(&self, filter: &PathFilter) -> bool {
        !self.subfolder.is_empty() || !filter.is_empty()
    }

    /// What `view` makes of each of `commits`, in their order.
    pub fn map<T: Send>(
        &self,
        commits: &[ObjectId],
        filter: Option<&PathFilter>,
        view: impl Fn(Result<Option<Commit>, Error>) -> T + Sync,
    ) -> Vec<T> {
        let views = Mutex::new(Vec::from_iter(commits.iter().map(|_| None)));
        _ = self.read_each(commits.iter().copied(), filter, |at, _, outcome| {
            let view = view(outcome);
            views.lock().expect("no thread panics with the lock")[at] = Some(view);
            ControlFlow::Continue(())
        });
        views.into_inner().expect("no thread panics with the lock").into_iter().flatten().collect()
    }

    /// Reads `commits` in parallel, and passes each to `each` with its position, until that breaks.
    /// `None` is a commit that touches none of the filter's paths in the opened folder.
    pub fn read_each(
        &self,
        commits: impl Iterator<Item = ObjectId> + Send,
        filter: Option<&PathFilter>,
        each: impl Fn(usize, ObjectId, Result<Option<Commit>, Error>) -> ControlFlow<()> + Sync,
    ) -> ControlFlow<()> {
        let idle = || self.idle.lock().expect("no thread panics with the lock");
        // A bridge hands out the runs in order, so all threads need the same part of the history.
        batches(commits, RUN_LENGTH).enumerate().par_bridge().try_for_each(|(run, ids)| {
            let kept = idle().pop();
            let mut reader = kept.unwrap_or_else(|| self.reader());
            for (offset, id) in ids.iter().enumerate() {
                let outcome = match filter {
                    Some(filter) => reader.read_if(*id, filter, &self.subfolder),
                    None => reader.read(*id).map(Some),
                };
                each(run * RUN_LENGTH + offset, *id, outcome)?;
            }
            idle().push(reader);
            ControlFlow::Continue(())
        })
    }
}

pub fn batches<T>(
    mut items: impl Iterator<Item = T>,
    length: usize,
) -> impl Iterator<Item = Vec<T>> {
    std::iter::from_fn(move || {
        Some(Vec::from_iter(items.by_ref().take(length))).filter(|batch| !batch.is_empty())
    })
}
