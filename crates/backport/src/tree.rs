//! The files of a copy, from a folder or a commit. They are only ever read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result};
use patchsift_git::{Blob, Bytes, ObjectId, ReadOptions, Reader, Repository, is_binary};
use rustc_hash::FxHashMap;

use crate::index::Index;
use crate::text::{Strictness, Text};

const MAX_FILE_BYTES: u64 = 32 << 20;
/// Version control, and quilt's copies of the files as they were before its patches.
const SKIPPED_FOLDERS: [&str; 4] = [".git", ".hg", ".svn", ".pc"];

pub struct Tree {
    files: BTreeMap<String, Stored>,
    /// Paths by their last part.
    namesakes: FxHashMap<String, Vec<String>>,
    /// Where a file is on disk, that is what the user ships.
    folder: Option<PathBuf>,
    reader: Option<Mutex<Reader>>,
    index: OnceLock<Index>,
}

enum Stored {
    OnDisk,
    Blob(ObjectId),
    Patched(Bytes),
}

pub(crate) enum Content {
    Text(Bytes),
    Binary,
    /// It may hold anything.
    Unreadable,
}

impl Tree {
    /// Every file under `folder`, except those under `skipped`. Links to folders are not followed.
    pub fn of_folder(folder: &Path, skipped: &[PathBuf]) -> Result<Self> {
        let folder = folder.canonicalize()?;
        let is_wanted = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || !SKIPPED_FOLDERS.iter().any(|name| entry.file_name() == *name)
                    && !skipped.iter().any(|path| path == entry.path())
        };
        let mut files = BTreeMap::new();
        for entry in walkdir::WalkDir::new(&folder).into_iter().filter_entry(is_wanted) {
            let entry = entry.context("some of its files cannot be listed")?;
            if !entry.path().is_dir() {
                let parts: Vec<_> = entry
                    .path()
                    .strip_prefix(&folder)?
                    .iter()
                    .map(|part| part.to_string_lossy())
                    .collect();
                files.insert(parts.join("/"), Stored::OnDisk);
            }
        }
        Ok(Self::new(files, Some(folder), None))
    }

    /// The files of a commit. With a `checkout`, each is read from there if it is there.
    pub fn of_commit(
        repository: &Repository,
        commit: ObjectId,
        checkout: Option<&Path>,
    ) -> Result<Self> {
        let mut reader = repository.reader(ReadOptions::default());
        let files =
            reader.files(commit)?.into_iter().map(|(path, id)| (path, Stored::Blob(id))).collect();
        Ok(Self::new(
            files,
            checkout.map(Path::canonicalize).transpose()?,
            Some(Mutex::new(reader)),
        ))
    }

    fn new(
        files: BTreeMap<String, Stored>,
        folder: Option<PathBuf>,
        reader: Option<Mutex<Reader>>,
    ) -> Self {
        let mut namesakes: FxHashMap<String, Vec<String>> = FxHashMap::default();
        for path in files.keys() {
            namesakes.entry(name_of(path).into()).or_default().push(path.clone());
        }
        Self { files, namesakes, folder, reader, index: OnceLock::new() }
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// The files with the name of `path`, those that share the longest end of it first.
    pub(crate) fn namesakes(&self, path: &str) -> Vec<(usize, &str)> {
        let shared_parts = |other: &str| {
            path.rsplit('/').zip(other.rsplit('/')).take_while(|(a, b)| a == b).count()
        };
        let mut found: Vec<_> = self
            .namesakes
            .get(name_of(path))
            .into_iter()
            .flatten()
            .map(|other| (shared_parts(other), &**other))
            .collect();
        found.sort_by_key(|(shared, _)| std::cmp::Reverse(*shared));
        found
    }

    pub(crate) fn content(&self, path: &str) -> Content {
        let bytes = match self.files.get(path) {
            None => None,
            Some(Stored::Patched(bytes)) => Some(bytes.clone()),
            Some(Stored::OnDisk) => self.read_from_disk(path),
            Some(Stored::Blob(id)) => self.read_from_disk(path).or_else(|| self.read_blob(*id)),
        };
        bytes.map_or(Content::Unreadable, |bytes| {
            if is_binary(&bytes) { Content::Binary } else { Content::Text(bytes) }
        })
    }

    pub(crate) fn text(&self, path: &str, strictness: Strictness) -> Option<Text> {
        let Content::Text(bytes) = self.content(path) else { return None };
        Some(Text::new(path, bytes, strictness))
    }

    /// Built on first use, since most fixes are found by their paths.
    pub(crate) fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::of(self))
    }

    /// Changes what the tree shows, in memory. `None` removes the file.
    pub(crate) fn overlay(&mut self, path: &str, bytes: Option<Vec<u8>>) {
        let namesakes = self.namesakes.entry(name_of(path).into()).or_default();
        namesakes.retain(|other| other != path);
        if let Some(bytes) = bytes {
            namesakes.push(path.into());
            self.files.insert(path.into(), Stored::Patched(Arc::from(bytes)));
        } else {
            self.files.remove(path);
        }
        self.index.take();
    }

    fn read_from_disk(&self, path: &str) -> Option<Bytes> {
        let folder = self.folder.as_ref()?;
        // A link may lead out of the folder, or to a device.
        let file = folder.join(path).canonicalize().ok().filter(|file| file.starts_with(folder))?;
        file.metadata().ok().filter(|about| about.is_file() && about.len() <= MAX_FILE_BYTES)?;
        Some(std::fs::read(file).ok()?.into())
    }

    fn read_blob(&self, id: ObjectId) -> Option<Bytes> {
        match self.reader.as_ref()?.lock().expect("no thread panics with the lock").blob(id) {
            Ok(Blob::Present(bytes)) => Some(bytes),
            _ => None,
        }
    }
}

pub(crate) fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}
