//! Reads the commits of a label list from clones.

use std::collections::{HashMap, HashSet};
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use patchsift_commit::{Commit, FileChange, LineKind, Role};
use patchsift_git::{ObjectId, ReadOptions, Repository, Selection, remote};
use patchsift_model::corpus::{Label, Project, Record, Sample, Split};
use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::Builder;
use super::lists::{self, Listed, Pool};
use crate::Day;

/// Commits that are read at a time.
const BATCH: usize = 256;

/// Where clones lie, and how much of each to take.
pub struct Clones<'a> {
    /// A folder of clones, or a path with `{owner}` and `{name}`. Without it, `repo` is a path or a URL.
    pub place: Option<&'a str>,
    /// How many negatives each train project gives. Other splits keep all, to be ranked against.
    pub negatives: usize,
}

/// One project's part of one split, still to be read.
#[derive(Debug)]
pub(super) struct Job {
    pub project: Project,
    pub listed: Vec<Listed>,
    pub pool: Option<Pool>,
}

impl Builder<'_> {
    /// With a list of `projects`, each project's unlabelled commits are its negatives.
    pub fn add_labelled(
        &self,
        labels: &Path,
        projects: Option<&Path>,
        clones: &Clones,
    ) -> Result<()> {
        let labels = lists::labels(labels)?;
        let mut jobs = Vec::new();
        if let Some(projects) = projects {
            for (project, clone_from, pool) in lists::projects(projects)? {
                let listed =
                    labels.iter().filter(|(repo, _)| repo.eq_ignore_ascii_case(&project.name));
                let listed = listed.flat_map(|(_, listed)| listed.clone()).collect();
                if self.split.is_none_or(|only| only == project.split) {
                    jobs.push((clone_from, Job { project, listed, pool: Some(pool) }));
                }
            }
        } else {
            for (repo, listed) in labels {
                for split in Split::ALL {
                    let is_here = |row: &&Listed| {
                        row.split.unwrap_or_else(|| self.split_of(&row.record.id)) == split
                    };
                    let listed: Vec<Listed> = listed.iter().filter(is_here).cloned().collect();
                    let project = Project {
                        name: remote::without_credentials(&repo),
                        split,
                        language: None,
                        pooled: false,
                    };
                    jobs.extend(
                        (!listed.is_empty())
                            .then(|| (repo.clone(), Job { project, listed, pool: None })),
                    );
                }
            }
        }
        self.progress.start("projects", jobs.len());
        jobs.par_iter().with_max_len(1).for_each(|(clone_from, job)| {
            let recipe = recipe(&(job, job.is_training_pool().then_some(clones.negatives)));
            if !self.is_stored(&job.project, &recipe)
                && let Err(error) = clones
                    .open(clone_from)
                    .and_then(|clone| self.read_job(job, &clone, clones.negatives, recipe))
            {
                self.built().tally.fail(&job.project.name, error);
            }
            self.progress.advance(1);
        });
        Ok(())
    }

    /// Whether an earlier run finished the project, which is then counted.
    pub(super) fn is_stored(&self, project: &Project, recipe: &str) -> bool {
        let is_stored = self.corpus.holds(project, recipe);
        self.built().already_there += usize::from(is_stored);
        is_stored
    }

    pub(super) fn read_job(
        &self,
        job: &Job,
        repository: &Repository,
        negatives: usize,
        recipe: String,
    ) -> Result<()> {
        let is_training_pool = job.is_training_pool();
        let mut is_whole = true;
        let mut fail = |id: &str, cause: &dyn std::fmt::Display| {
            is_whole = false;
            self.built().tally.fail(&job.project.name, format!("commit {id}: {cause}"));
        };

        let mut known = HashSet::new();
        let mut wanted = Vec::new();
        for Listed { record, skip, .. } in &job.listed {
            let is_unscored = matches!(record.label, Label::Backport | Label::Fuzz);
            let is_wanted = !skip && (job.project.split == Split::Train || !is_unscored);
            match repository.resolve(&record.id) {
                Ok(id) if known.insert(id) && is_wanted => {
                    wanted.push((id, Record { id: id.to_string(), ..record.clone() }))
                }
                Err(_) if is_wanted => {
                    fail(&record.id, &"it is not in the clone: fetch it, or correct the hash")
                }
                _ => {}
            }
        }
        // Fixes come first, so that it is their copies that are dropped.
        wanted.sort_by_key(|(_, record)| record.label != Label::Fix);
        if let Some(pool) = &job.pool {
            wanted.extend(unlabelled(
                repository,
                pool,
                &known,
                is_training_pool.then_some(negatives),
            )?);
        }

        let mut writer = self.corpus.writer(job.project.clone())?;
        let readers = repository.readers(ReadOptions { with_source: true });
        let mut fixes = HashSet::new();
        let mut write = |record: &Record, commit: &Commit| {
            let prints = if is_training_pool { fingerprints(commit) } else { Vec::new() };
            let is_copy =
                record.label != Label::Fix && prints.iter().any(|print| fixes.contains(print));
            if record.label.is_positive() {
                fixes.extend(prints);
            }
            if is_copy { Ok(()) } else { writer.push(record.clone(), commit) }
        };
        // Each batch is written while the next is read. An empty one lets the last be written.
        let mut unwritten: Vec<(&Record, Commit)> = Vec::new();
        for batch in wanted.chunks(BATCH).chain([&[][..]]) {
            let ids: Vec<ObjectId> = batch.iter().map(|(id, _)| *id).collect();
            let (written, outcomes) = rayon::join(
                || unwritten.iter().try_for_each(|(record, commit)| write(record, commit)),
                || readers.map(&ids, None, |outcome| outcome),
            );
            written?;
            unwritten.clear();
            for ((_, record), outcome) in batch.iter().zip(outcomes) {
                match outcome {
                    Ok(commit) => unwritten.extend(commit.map(|commit| (record, commit))),
                    Err(error) => fail(&record.id, &error),
                }
            }
        }
        // With no recipe, the next run tries the project again.
        if is_whole {
            writer.set_recipe(recipe);
        }
        self.store(writer)
    }
}

impl Job {
    fn is_training_pool(&self) -> bool {
        self.project.pooled && self.project.split == Split::Train
    }
}

/// Changes whenever the inputs, and so what would be stored, do.
pub(super) fn recipe(inputs: &impl Debug) -> String {
    format!("{:016x}", xxh3_64(format!("{inputs:?}").as_bytes()))
}

impl Clones<'_> {
    pub(super) fn open(&self, repo: &str) -> Result<Repository> {
        let (owner, name) = lists::owner_and_name(repo);
        let candidates: Vec<PathBuf> = match self.place {
            Some(pattern) if pattern.contains('{') => {
                vec![pattern.replace("{owner}", owner).replace("{name}", name).into()]
            }
            Some(folder) => [
                format!("{owner}+{name}"),
                format!("./{owner}/{name}"),
                name.into(),
                format!("{name}.git"),
            ]
            .map(|place| Path::new(folder).join(place))
            .into(),
            None if remote::is_url(repo) => {
                vec![remote::clone_or_update(repo, &Default::default())?]
            }
            None => vec![repo.into()],
        };
        let found = candidates.iter().find(|path| Repository::is_at(path));
        let path = found.with_context(|| {
            format!("no clone at {}: clone it there, or set --clones", candidates[0].display())
        })?;
        Ok(Repository::discover(path)?)
    }
}

/// A sample of the pool's commits that no label names, newest first.
fn unlabelled(
    repository: &Repository,
    pool: &Pool,
    known: &HashSet<ObjectId>,
    most: Option<usize>,
) -> Result<Vec<(ObjectId, Record)>> {
    let selection =
        Selection { revisions: pool.head.clone(), committed: Day::span(pool.since, pool.until)? };
    let mut ids = repository.history(&selection)?.commits;
    ids.retain(|id| !known.contains(id));
    let ranks: HashMap<ObjectId, u64> =
        ids.iter().map(|id| (*id, Sample::rank(&id.to_string()))).collect();
    let mut sorted: Vec<u64> = ranks.values().copied().collect();
    sorted.sort_unstable();
    if let Some(first_left_out) = most.and_then(|most| sorted.get(most)) {
        ids.retain(|id| ranks[id] < *first_left_out);
    }
    let record = |id: ObjectId| Record {
        id: id.to_string(),
        label: Label::Other,
        silent: false,
        cwes: Vec::new(),
    };
    Ok(ids.into_iter().map(|id| (id, record(id))).collect())
}

/// What a cherry-pick keeps: the changed lines of code, or failing that a subject too long to be generic.
pub(super) fn fingerprints(commit: &Commit) -> Vec<u64> {
    const MIN_SUBJECT_BYTES: usize = 30;
    let mut changed = commit
        .files_of(Role::Code)
        .flat_map(FileChange::lines)
        .filter(|line| line.kind != LineKind::Context)
        .peekable();
    let code = changed.peek().is_some().then(|| {
        let mut hash = Xxh3::new();
        changed.for_each(|line| {
            hash.update(format!("{}{}", line.kind.marker(), line.text.trim()).as_bytes())
        });
        hash.digest()
    });
    let subject = Some(commit.subject()).filter(|subject| subject.len() >= MIN_SUBJECT_BYTES);
    code.into_iter().chain(subject.map(|subject| xxh3_64(subject.as_bytes()))).collect()
}
