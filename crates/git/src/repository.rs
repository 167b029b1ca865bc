//! Opens a repository and shares the reading of its commits among threads.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use gix::ObjectId;
use patchsift_commit::{Commit, PathFilter};
use rayon::prelude::*;

use crate::error::root_cause;
use crate::{Error, History, ReadOptions, Reader, Selection, graph, range, remote};

/// Neighbouring commits share blobs, so a thread takes a run of them.
const RUN_LENGTH: usize = 32;
/// Stops a crafted object from exhausting memory while it is inflated.
const ALLOCATION_LIMIT: &str = "gitoxide.objects.allocLimit=128m";

pub struct Repository {
    shared: gix::ThreadSafeRepository,
    root: PathBuf,
    /// The path that was opened, from the work tree's root: empty, or ending with `/`.
    subfolder: String,
}

impl Repository {
    /// Whether `folder` is meant to be a repository itself, even a broken one.
    pub fn is_at(folder: &Path) -> bool {
        folder.join(".git").exists()
            || folder.join("objects").is_dir() && folder.join("HEAD").exists()
    }

    /// Opens the repository that is at `path` or holds it.
    pub fn discover(path: &Path) -> Result<Self, Error> {
        let path = path.canonicalize().map_err(|error| Error::Open(error.to_string()))?;
        // A search upwards would pass a broken repository by, and scan the one around it.
        let root =
            path.ancestors().find(|folder| Self::is_at(folder)).ok_or(Error::NotARepository)?;
        let shared = gix::ThreadSafeRepository::open_opts(root, options())
            .map_err(|error| Error::Open(root_cause(&error)))?;
        let subfolder = path.strip_prefix(root).unwrap_or(Path::new(""));
        let subfolder = subfolder.iter().map(|part| format!("{}/", part.display())).collect();
        Ok(Self { shared, root: root.into(), subfolder })
    }

    /// The selected commits, newest first.
    pub fn history(&self, selection: &Selection) -> Result<History, Error> {
        range::history(&self.shared.to_thread_local(), selection)
    }

    /// The commit that a revision such as a hash or a tag names.
    pub fn resolve(&self, revision: &str) -> Result<ObjectId, Error> {
        range::single(&self.shared.to_thread_local(), revision)
    }

    /// Those of `objects` that the repository holds.
    pub fn held(&self, objects: &[ObjectId]) -> Vec<ObjectId> {
        let mut repo = self.shared.to_thread_local();
        // Otherwise each miss lists the pack folder again.
        repo.objects.refresh_never();
        objects
            .iter()
            .copied()
            .filter(|id| id.kind() == repo.object_hash() && repo.has_object(id))
            .collect()
    }

    /// The references under a prefix such as `refs/tags/` that lead to commits, without the prefix.
    pub fn references(&self, prefix: &str) -> Result<Vec<(String, ObjectId)>, Error> {
        let repo = self.shared.to_thread_local();
        let to_commit = |(name, id): (String, ObjectId)| {
            Some((name.strip_prefix(prefix)?.into(), range::peeled(&repo, id)?.id))
        };
        Ok(range::references(&repo, prefix)?.into_iter().filter_map(to_commit).collect())
    }

    /// Visits the ancestors of `tips` back to the time `since`, and a few older ones, each with its
    /// parents and without its files.
    pub fn walk(
        &self,
        tips: &[ObjectId],
        since: i64,
        visit: impl FnMut(ObjectId, Vec<ObjectId>, Commit),
    ) -> Result<(), Error> {
        graph::walk(&self.shared.to_thread_local(), tips, since, visit)
    }

    /// The checkout, or for a bare repository its own folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_bare(&self) -> bool {
        !self.root.join(".git").exists()
    }

    /// The address of the remote `origin`, with no credentials.
    pub fn origin(&self) -> Option<String> {
        let url = self
            .shared
            .to_thread_local()
            .config_snapshot()
            .string("remote.origin.url")?
            .to_string();
        Some(remote::without_credentials(&url))
    }

    /// A reader for one thread.
    pub fn reader(&self, options: ReadOptions) -> Reader {
        Reader::new(self.shared.to_thread_local(), options)
    }

    /// Reads `commits` in parallel, passing each to `each` with its position and then dropping it.
    /// `None` is a commit that touches none of the filter's paths in the opened folder.
    /// Reading ends early if `each` breaks.
    pub fn read_each(
        &self,
        commits: &[ObjectId],
        filter: &PathFilter,
        options: ReadOptions,
        each: impl Fn(usize, Result<Option<Commit>, Error>) -> ControlFlow<()> + Sync,
    ) {
        let idle = Mutex::new(Vec::new());
        let idle = || idle.lock().expect("no thread panics with the lock");
        _ = commits.par_chunks(RUN_LENGTH).with_max_len(1).enumerate().try_for_each(
            |(run, ids)| {
                let kept = idle().pop();
                let mut reader = kept.unwrap_or_else(|| self.reader(options));
                for (offset, id) in ids.iter().enumerate() {
                    each(run * RUN_LENGTH + offset, reader.read_if(*id, filter, &self.subfolder))?;
                }
                idle().push(reader);
                ControlFlow::Continue(())
            },
        );
    }
}

/// Isolated, so that neither the user's configuration nor the environment changes a result.
fn options() -> gix::open::Options {
    gix::open::Options::isolated().config_overrides([ALLOCATION_LIMIT])
}
