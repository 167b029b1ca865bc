//! Finds out what an `INPUT` is, and streams its commits.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow, bail};
use patchsift_backport::citation::MIN_HASH_DIGITS;
use patchsift_commit::{Commit, PathFilter};
use patchsift_git::remote::{self, Transfer};
use patchsift_git::{History, ObjectId, Repository, Selection};
use patchsift_model::{Progress, Silent};

use crate::patches::Patches;
use crate::reading::Reading;
use crate::tally::counted;
use crate::{Ranker, Tally};

pub(crate) const CANCELLED: &str = "reading was cancelled";

pub struct Input {
    /// As the user gave it, less any credentials.
    pub name: String,
    kind: Kind,
}

enum Kind {
    Repository(Box<Repository>),
    PatchFile(PathBuf),
    PatchFolder(PathBuf),
    StandardInput,
}

/// Which commits of an input are wanted.
#[derive(Clone)]
pub struct Scope {
    pub selection: Selection,
    pub paths: PathFilter,
}

impl Default for Scope {
    fn default() -> Self {
        Self { selection: Selection::of(""), paths: PathFilter::default() }
    }
}

/// Is given each commit with its position in the input and the name of its source.
pub(crate) trait Visit: Fn(usize, &str, Commit) + Sync {}

impl<F: Fn(usize, &str, Commit) + Sync> Visit for F {}

impl Input {
    /// A git URL is cloned or updated here. The error names the input.
    pub fn open(given: &Path) -> Result<Self> {
        Self::open_with(given, &Transfer::default())
    }

    pub fn open_with(given: &Path, transfer: &Transfer) -> Result<Self> {
        let text = given.to_string_lossy();
        let name = remote::without_credentials(&text);
        match Kind::of(given, &text, transfer) {
            Ok(kind) => Ok(Self { name, kind }),
            Err(error) => Err(error.context(name)),
        }
    }

    /// Those that can be opened. The others are tallied.
    pub fn open_all(given: &[PathBuf], tally: &mut Tally) -> Vec<Self> {
        given
            .iter()
            .filter_map(|one| Self::open(one).map_err(|error| tally.add_problem(error)).ok())
            .collect()
    }

    /// From 1 to `most` commits. One broken patch refuses all, so that none is overlooked.
    pub fn commits_in(patches: &[u8], most: usize) -> Result<Vec<Commit>> {
        let mut commits = Ok(Vec::new());
        patchsift_patch::read(patches, None, |read| match (&mut commits, read) {
            (Err(_), _) => {}
            (Ok(all), Ok(commit)) if all.len() < most => all.push(commit),
            (_, Ok(_)) => {
                commits = Err(anyhow!("it holds more than {}: split it", counted(most, "commit")))
            }
            (_, Err(error)) => commits = Err(error.into()),
        });
        commits
    }

    /// A patch file or a folder of them, even where that lies in a repository.
    pub fn patches(path: &Path) -> Self {
        let kind = if path.is_dir() {
            Kind::PatchFolder(path.into())
        } else {
            Kind::PatchFile(path.into())
        };
        Self { name: path.display().to_string(), kind }
    }

    /// The folder whose content is scanned, with links resolved.
    pub(crate) fn root(&self) -> Option<PathBuf> {
        match &self.kind {
            // A checkout belongs to its `.git` folder too.
            Kind::Repository(repository) if repository.root().ends_with(".git") => {
                repository.root().parent().map(Into::into)
            }
            Kind::Repository(repository) => Some(repository.root().into()),
            Kind::PatchFolder(folder) => folder.canonicalize().ok(),
            Kind::PatchFile(_) | Kind::StandardInput => None,
        }
    }

    pub fn repository(&self) -> Option<&Repository> {
        match &self.kind {
            Kind::Repository(repository) => Some(repository),
            _ => None,
        }
    }

    /// Visits the wanted patches in parallel, and accounts for all of them in `tally`.
    pub(crate) fn read_patches(
        &self,
        scope: &Scope,
        tally: &mut Tally,
        progress: &dyn Progress,
        visit: impl Visit,
    ) {
        if !scope.selection.revisions.is_empty() {
            return tally
                .fail(&self.name, "patches have no revisions to choose from: leave out --range");
        }
        progress.start(&self.name, 0);
        let mut patches = Patches::new(scope, tally, progress, visit);
        match &self.kind {
            Kind::PatchFile(path) => patches.read_file(path),
            Kind::PatchFolder(folder) => patches.read_folder(folder),
            _ => patches.read(std::io::stdin().lock(), &self.name, None),
        }
        patches.flush();
    }

    /// Every patch with the name of its source, in the input's order.
    pub(crate) fn read_all(
        &self,
        tally: &mut Tally,
        progress: &dyn Progress,
    ) -> Vec<(String, Commit)> {
        let read = Mutex::new(BTreeMap::new());
        self.read_patches(&Scope::default(), tally, progress, |position, source, commit| {
            read.lock()
                .expect("no thread panics with the lock")
                .insert(position, (source.to_owned(), commit));
        });
        read.into_inner().expect("no thread panics with the lock").into_values().collect()
    }

    /// One commit with its source: a revision, or among patches the start of a hash or a position from 1.
    pub fn one(&self, wanted: Option<&str>, ranker: Option<&Ranker>) -> Result<(Commit, Tally)> {
        let mut tally = Tally::default();
        if let Some(repository) = self.repository() {
            let id = repository.resolve(wanted.unwrap_or("HEAD")).context(self.name.clone())?;
            let commit =
                Reading::new(repository, true, ranker).one(id).context(self.name.clone())?;
            tally.count(&commit);
            return Ok((commit, tally));
        }
        let is_wanted = |position: usize, commit: &Commit| match wanted {
            // Two are enough to know that the choice is ambiguous.
            None => position < 2,
            Some(text) if text.len() < MIN_HASH_DIGITS => text.parse() == Ok(position + 1),
            Some(text) => {
                commit.id.as_ref().is_some_and(|id| id.starts_with(&text.to_ascii_lowercase()))
            }
        };
        let found = Mutex::new(Vec::new());
        self.read_patches(&Scope::default(), &mut tally, &Silent, |position, _, commit| {
            if is_wanted(position, &commit) {
                found.lock().expect("no thread panics with the lock").push(commit);
            }
        });
        match <[Commit; 1]>::try_from(found.into_inner()?) {
            Ok([commit]) => Ok((commit, tally)),
            Err(_) if tally.read == 0 => bail!("{}", tally.problems.join("; ")),
            Err(_) => bail!(
                "{}: choose one of its {} by the start of its hash, or by its position from 1",
                self.name,
                counted(tally.read, "commit")
            ),
        }
    }

    /// Tallies what a selection left out, or why it failed.
    pub(crate) fn account(
        &self,
        selected: Result<History, patchsift_git::Error>,
        tally: &mut Tally,
    ) -> History {
        let history = selected.map_err(|error| tally.fail(&self.name, error)).unwrap_or_default();
        tally.merges += history.merges.len();
        tally.outside_dates += history.outside_dates;
        history
    }

    /// Visits a repository's `commits` in parallel, and accounts for all of them in `tally`.
    pub(crate) fn read_commits(
        &self,
        reading: &mut Reading,
        commits: impl Iterator<Item = ObjectId> + Send,
        paths: &PathFilter,
        tally: &mut Tally,
        progress: &dyn Progress,
        visit: impl Visit,
    ) {
        let shared = Mutex::new(tally);
        let tally = || shared.lock().expect("no thread panics with the lock");
        _ = reading.read_each(commits, Some(paths), |position, id, outcome| {
            match outcome {
                Ok(Some(commit)) => {
                    tally().count(&commit);
                    visit(position, &self.name, commit);
                }
                Ok(None) => tally().outside_paths += 1,
                Err(error) => tally().fail(&self.name, format!("commit {id}: {error}")),
            }
            progress.advance(1);
            if progress.is_cancelled() {
                tally().fail(&self.name, CANCELLED);
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        });
    }
}

impl Kind {
    fn of(path: &Path, text: &str, transfer: &Transfer) -> Result<Self> {
        let repository =
            |path: &Path| Repository::discover(path).map(|found| Self::Repository(Box::new(found)));
        if text == "-" {
            return Ok(Self::StandardInput);
        }
        if !path.try_exists().unwrap_or(true) {
            if remote::is_url(text) {
                return Ok(repository(&remote::clone_or_update(text, transfer)?)?);
            }
            bail!(
                "no such file or folder: name a clone, a git URL, a patch, or `-` for standard input"
            );
        }
        if !path.is_dir() {
            return Ok(Self::PatchFile(path.into()));
        }
        if Repository::is_at(path) {
            return Ok(repository(path)?);
        }
        if patchsift_patch::looks_like_patch_folder(path) {
            return Ok(Self::PatchFolder(path.into()));
        }
        match repository(path) {
            Err(patchsift_git::Error::NotARepository) => Ok(Self::PatchFolder(path.into())),
            found => Ok(found?),
        }
    }
}
