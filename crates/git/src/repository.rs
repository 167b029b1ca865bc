//! Opens a repository.

use std::path::{Path, PathBuf};

use gix::ObjectId;
use patchsift_commit::Commit;

use crate::error::root_cause;
use crate::objects::MAX_OBJECT_BYTES;
use crate::{
    Ancestry, Error, History, ReadOptions, Reader, Readers, Selection, graph, range, remote,
};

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
        self.history_with(selection, drop)
    }

    /// As [`history`](Self::history), and passes each commit to `found` as soon as it is met.
    pub fn history_with(
        &self,
        selection: &Selection,
        found: impl FnMut(ObjectId),
    ) -> Result<History, Error> {
        range::history(self.shared.to_thread_local(), selection, found)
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
        self.readers(options).reader()
    }

    /// A reader for each thread.
    pub fn readers(&self, options: ReadOptions) -> Readers {
        Readers::new(self.shared.clone(), self.subfolder.clone(), options)
    }

    pub fn ancestry(&self) -> Ancestry {
        Ancestry::new(self.shared.to_thread_local().objects)
    }
}

/// Isolated, so that neither the user's configuration nor the environment changes a result.
fn options() -> gix::open::Options {
    gix::open::Options::isolated()
        .config_overrides([format!("gitoxide.objects.allocLimit={MAX_OBJECT_BYTES}")])
}
