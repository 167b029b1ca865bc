//! Shares the reading of commits among threads.

use std::ops::ControlFlow;
use std::sync::Mutex;

use gix::ObjectId;
use patchsift_commit::{Commit, PathFilter};
use rayon::prelude::*;

use crate::{Error, ReadOptions, Reader};

/// Neighbouring commits share blobs, so a thread takes a run of them.
const RUN_LENGTH: usize = 32;

/// Their caches stay warm from one call to the next.
pub struct Readers {
    pub(crate) shared: gix::ThreadSafeRepository,
    /// Empty, or ending with `/`.
    pub(crate) subfolder: String,
    pub(crate) options: ReadOptions,
    pub(crate) idle: Mutex<Vec<Reader>>,
}

impl Readers {
    /// Whether `filter` would leave some commits out.
    pub fn is_narrowed_by(&self, filter: &PathFilter) -> bool {
        !self.subfolder.is_empty() || !filter.is_empty()
    }

    /// Reads `commits` in parallel, and passes each to `each` with its position, until that breaks.
    /// `None` is a commit that touches none of the filter's paths in the opened folder.
    pub fn read_each(
        &self,
        commits: &[ObjectId],
        filter: Option<&PathFilter>,
        each: impl Fn(usize, Result<Option<Commit>, Error>) -> ControlFlow<()> + Sync,
    ) -> ControlFlow<()> {
        let idle = || self.idle.lock().expect("no thread panics with the lock");
        commits.par_chunks(RUN_LENGTH).with_max_len(1).enumerate().try_for_each(|(run, ids)| {
            let kept = idle().pop();
            let mut reader =
                kept.unwrap_or_else(|| Reader::new(self.shared.to_thread_local(), self.options));
            for (offset, id) in ids.iter().enumerate() {
                let outcome = match filter {
                    Some(filter) => reader.read_if(*id, filter, &self.subfolder),
                    None => reader.read(*id).map(Some),
                };
                each(run * RUN_LENGTH + offset, outcome)?;
            }
            idle().push(reader);
            ControlFlow::Continue(())
        })
    }
}
