//! Opens the user's copy: its files, its patches, and what its history says.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use patchsift_backport::{Records, Tree};
use patchsift_commit::Commit;
use patchsift_git::{ObjectId, ReadOptions, Repository, Selection, remote};
use patchsift_model::Silent;

use crate::{Input, Tally};

const DEBIAN_SERIES: &str = "debian/patches/series";
/// Where quilt lists the patches that a tree already has.
const APPLIED_PATCHES: &str = ".pc/applied-patches";
/// Of the copy's own commits, only the newest have their changes read. All have their messages read.
const MAX_COMPARED_COMMITS: usize = 5000;

/// The copy, as the user names it.
pub struct OwnCopy<'a> {
    /// A revision of the upstream, a repository, a git URL or a folder.
    pub place: &'a str,
    /// A revision, where `place` is another repository.
    pub revision: Option<&'a str>,
    pub patches: &'a [PathBuf],
}

pub(crate) struct Downstream {
    pub tree: Tree,
    history: Option<(Repository, ObjectId)>,
    patches: Vec<Commit>,
}

impl Downstream {
    pub fn open(copy: &OwnCopy, upstream: &Repository, tally: &mut Tally) -> Result<Self> {
        let path = Path::new(copy.place);
        let as_revision = upstream.resolve(copy.place).ok().filter(|_| copy.revision.is_none());
        let mut folder = None;
        let (tree, history) = if let Some(head) = as_revision {
            ensure!(
                !path.is_dir(),
                "it is both a folder and a revision: write ./{0} or {0}^0",
                copy.place
            );
            (
                Tree::of_commit(upstream, head, None)?,
                Some((Repository::discover(upstream.root())?, head)),
            )
        } else if Repository::is_at(path) || !path.exists() && remote::is_url(copy.place) {
            let root = if path.exists() {
                path.into()
            } else {
                remote::clone_or_update(copy.place, &Default::default())?
            };
            let repository = Repository::discover(&root)?;
            let head = repository.resolve(copy.revision.unwrap_or("HEAD"))?;
            folder = (copy.revision.is_none() && !repository.is_bare()).then_some(path);
            (Tree::of_commit(&repository, head, folder)?, Some((repository, head)))
        } else if path.is_dir() {
            ensure!(copy.revision.is_none(), "it is no repository's root, so --at has no meaning");
            folder = Some(path);
            // The upstream's own checkout has every fix, and is no part of the copy.
            (Tree::of_folder(path, &[upstream.root().into()])?, None)
        } else {
            bail!(
                "it is no folder, git URL or revision of the upstream: check the spelling, or unpack it first"
            );
        };

        let mut downstream = Self { tree, history, patches: Vec::new() };
        let mut own_text = |name| {
            let text = folder.map_or(Ok(None), |folder| text_within(folder, name));
            text.unwrap_or_else(|error| {
                tally.add_problem(error);
                None
            })
        };
        let has_series = copy.patches.is_empty()
            && own_text(DEBIAN_SERIES).is_some_and(|text| has_entries(&text));
        let own_patches = folder
            .filter(|_| has_series)
            .map(|folder| folder.join(DEBIAN_SERIES).with_file_name(""));
        let applied = own_text(APPLIED_PATCHES);
        for patches in copy.patches.iter().chain(&own_patches) {
            downstream.add_patches(patches, applied.as_deref().unwrap_or_default(), tally);
        }
        Ok(downstream)
    }

    fn add_patches(&mut self, path: &Path, already_applied: &str, tally: &mut Tally) {
        // These commits are the copy's, and do not count as read from the upstream.
        let mut own_tally = Tally::default();
        let patches = Input::patches(path).read_all(&mut own_tally, &Silent);
        tally.failed += own_tally.failed;
        tally.problems.extend(own_tally.problems);
        for (source, patch) in patches {
            let is_applied = already_applied
                .lines()
                .any(|name| !name.is_empty() && Path::new(&source).ends_with(name));
            let unfit = if is_applied { Vec::new() } else { self.tree.patch(&patch) };
            if unfit.is_empty() {
                self.patches.push(patch);
            } else {
                tally.fail(&source, format!("it does not apply to {}, so it is not counted: refresh it, or name a patched tree", unfit.join(", ")));
            }
        }
    }

    /// What the copy's commits since the time `since`, and then its patches, say about `fixes`.
    pub fn records(
        &self,
        fixes: &[ObjectId],
        since: i64,
        upstream_tip: ObjectId,
    ) -> Result<Records> {
        let mut records = Records::default();
        if let Some((repository, head)) = &self.history {
            let held = repository.held(fixes);
            let beyond = |tips: &[ObjectId], hidden: ObjectId| {
                let tips: String = tips.iter().map(|tip| format!("{tip} ")).collect();
                Selection::of(format!("{tips}^{hidden}"))
            };
            // A commit that was fetched without its parents cannot be walked, and is no ancestor.
            if let Ok(lacking) = repository.history(&beyond(&held, *head)) {
                records.ancestors.extend(held);
                lacking.commits.iter().for_each(|id| _ = records.ancestors.remove(id));
            }

            let mut commits = Vec::new();
            repository.walk(&[*head], since, |id, parents, commit| {
                commits.extend((parents.len() < 2).then_some((id, commit)))
            })?;
            // The walk meets children first, which orders commits of the same second.
            commits.reverse();
            commits.sort_by_key(|(_, commit)| commit.committed);
            let own = repository.history(&beyond(&[*head], upstream_tip)).ok();
            let own: Option<std::collections::HashSet<ObjectId>> =
                own.map(|history| history.commits.into_iter().collect());
            let is_own = |id: &ObjectId| own.as_ref().is_none_or(|own| own.contains(id));
            let mut reader = repository.reader(ReadOptions::default());
            for (id, commit) in
                commits.iter_mut().rev().filter(|(id, _)| is_own(id)).take(MAX_COMPARED_COMMITS)
            {
                *commit = reader.read(*id)?;
            }
            commits.iter().for_each(|(id, commit)| {
                records.add(format!("your commit {}", id.to_hex_with_len(10)), commit)
            });
        }
        for patch in &self.patches {
            records.add(
                format!("your patch {}", patch.file_name.as_deref().unwrap_or_default()),
                patch,
            );
        }
        Ok(records)
    }
}

/// `None` if there is no such file. The copy is untrusted, and a link may lead anywhere.
fn text_within(folder: &Path, name: &str) -> Result<Option<String>> {
    let path = folder.join(name);
    let Ok(real) = path.canonicalize() else { return Ok(None) };
    ensure!(
        real.starts_with(folder.canonicalize()?) && real.is_file(),
        "{} is no file within the copy, so it is not read: name the patches with --patches",
        path.display()
    );
    crate::dataset::read_text(&real).map(Some)
}

/// Many packages ship a `series` with nothing in it.
fn has_entries(series: &str) -> bool {
    series.lines().any(|line| !line.trim().is_empty() && !line.trim().starts_with('#'))
}
