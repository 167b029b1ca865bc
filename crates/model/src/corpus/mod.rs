//! Labelled commits on disk, so that training and evaluation need no clone.

mod labels;
mod sample;
mod shard;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use patchsift_commit::{Commit, Past};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

pub use labels::{Label, Project, Record, Split};
pub use sample::Sample;
pub use shard::ProjectWriter;

use crate::bundle::ProjectUse;
use crate::history::{Trace, WINDOW};
use crate::{Model, Progress, write_atomically};
use shard::Shard;

/// The newest format that this release reads, and the one that it writes.
pub const FORMAT: u32 = 1;
const MARKER: &str = "corpus.json";
const DRAFT_EXTENSION: &str = "draft";
/// Keeps a project with hundreds of advisories from drowning out the others.
const MOST_FIX_WEIGHT_PER_PROJECT: f32 = 60.0;

#[derive(Clone)]
pub struct Corpus {
    folder: PathBuf,
    /// The ids of records that no sample holds.
    hidden: HashSet<String>,
    /// By the commit's hash.
    pasts: HashMap<String, Past>,
}

#[derive(Serialize, Deserialize)]
struct Marker {
    format: u32,
}

/// A project's sampled records, each with what was made of its commit.
#[derive(Clone, Debug)]
pub struct Viewed<T> {
    pub project: Project,
    pub rows: Vec<(Record, T)>,
}

impl<T> Viewed<T> {
    /// The same records, with other views.
    pub fn map<V>(&self, mut change: impl FnMut(&T) -> V) -> Viewed<V> {
        let rows = self.rows.iter().map(|(record, view)| (record.clone(), change(view))).collect();
        Viewed { project: self.project.clone(), rows }
    }

    /// The training weight of each positive, where a negative weighs 1.
    pub fn positive_weight(&self) -> f32 {
        let positives = self.rows.iter().filter(|(record, _)| record.label.is_positive()).count();
        if self.project.pooled {
            (MOST_FIX_WEIGHT_PER_PROJECT / positives as f32).min(1.0)
        } else {
            1.0
        }
    }
}

impl Corpus {
    pub fn open(folder: &Path) -> Result<Self> {
        let not_a_corpus =
            || format!("{} is not a corpus: build one with `patchsift dataset`", folder.display());
        let marker = fs::read(folder.join(MARKER)).with_context(not_a_corpus)?;
        let Marker { format } = serde_json::from_slice(&marker).with_context(not_a_corpus)?;
        ensure!(
            format <= FORMAT,
            "{} has format {format}, and this release reads up to {FORMAT}: upgrade patchsift",
            folder.display()
        );
        Ok(Self { folder: folder.into(), hidden: HashSet::new(), pasts: HashMap::new() })
    }

    /// The same corpus, whose commits in `split` have a past if `model` reads one.
    ///
    /// A corpus keeps no graph, so a commit's window is the project's commits just before it by date.
    /// Train projects keep only a sample, and so have no past.
    pub fn with_history(
        &self,
        split: Split,
        model: &dyn Model,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let mut corpus = self.clone();
        if !model.reads_history() || split == Split::Train {
            return Ok(corpus);
        }
        let projects =
            Self::open(&self.folder)?.view(split, Sample::ALL, false, progress, |mut commit| {
                let trace = Trace::of(&commit, model.glance(&commit));
                commit.files.iter_mut().for_each(|file| file.hunks = Vec::new());
                (commit, trace)
            })?;
        for Viewed { mut rows, .. } in projects.into_iter().filter(|viewed| viewed.project.pooled) {
            // Fixes are stored first, so their place must not settle a tie.
            rows.sort_by_key(|(record, (commit, _))| {
                Reverse((commit.committed, commit.authored, Sample::rank(&record.id)))
            });
            let traces: Vec<&Trace> = rows.iter().map(|(_, (_, trace))| trace).collect();
            for (next, (record, (commit, trace))) in (1..).zip(&rows) {
                let past = trace.past(commit, &traces[next..traces.len().min(next + WINDOW)]);
                corpus.pasts.insert(record.id.clone(), Past { glance: None, ..past });
            }
        }
        Ok(corpus)
    }

    /// The same corpus, less the records of `projects` whose view is not `kept`. The files stay.
    pub fn keeping<T>(
        mut self,
        projects: Vec<Viewed<T>>,
        kept: impl Fn(&Record, &T) -> bool,
    ) -> Self {
        let rows = projects.into_iter().flat_map(|project| project.rows);
        self.hidden
            .extend(rows.filter(|(record, view)| !kept(record, view)).map(|(record, _)| record.id));
        self
    }

    /// Opens a corpus, or starts one in a new or empty folder.
    pub fn open_or_create(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        if !folder.join(MARKER).exists() {
            let is_empty = fs::read_dir(folder)?.next().is_none();
            ensure!(is_empty, "{} holds other files: name a new or empty folder", folder.display());
            write_atomically(
                &folder.join(MARKER),
                &serde_json::to_vec(&Marker { format: FORMAT })?,
            )?;
        }
        Self::open(folder)
    }

    /// Whether `project` is already stored, built from the inputs that `recipe` identifies.
    pub fn holds(&self, project: &Project, recipe: &str) -> bool {
        matches!(Shard::open(&self.folder_of(project)), Ok(Some(shard)) if shard.recipe == recipe)
    }

    pub fn writer(&self, project: Project) -> Result<ProjectWriter> {
        ProjectWriter::create(self.folder_of(&project), project)
    }

    /// Runs `view` in parallel on every sampled commit of a split, which must not be empty.
    pub fn view<T: Send>(
        &self,
        split: Split,
        sample: Sample,
        with_source: bool,
        progress: &dyn Progress,
        view: impl Fn(Commit) -> T + Sync,
    ) -> Result<Vec<Viewed<T>>> {
        let shards = self.sampled(split, sample)?;
        let total = shards.iter().flat_map(|(_, chosen)| chosen).filter(|chosen| **chosen).count();
        ensure!(
            total > 0,
            "{} has no {} split: add one with `patchsift dataset`",
            self.folder.display(),
            split.name()
        );
        progress.start(&format!("reading {}", split.name()), total);
        let view = |commit: Commit| {
            let past =
                commit.id.as_ref().and_then(|id| self.pasts.get(id)).copied().unwrap_or_default();
            view(Commit { past, ..commit })
        };
        let viewed = shards.into_iter().map(|(shard, chosen)| {
            let views = shard.views(&chosen, with_source, progress, &view)?;
            let rows = among(shard.records, &chosen).zip(views).collect();
            Ok(Viewed { project: shard.project, rows })
        });
        viewed.collect()
    }

    /// What a sample holds, for a bundle's manifest.
    pub fn describe(&self, split: Split, sample: Sample) -> Result<Vec<ProjectUse>> {
        let described = self.sampled(split, sample)?.into_iter().map(|(shard, chosen)| {
            let (mut fixes, mut others, mut digest) = (0, 0, Xxh3::new());
            for record in among(shard.records, &chosen) {
                let positive = record.label.is_positive();
                *(if positive { &mut fixes } else { &mut others }) += 1;
                digest.update(record.id.as_bytes());
                digest.update(&[u8::from(positive)]);
            }
            ProjectUse {
                project: shard.project.name,
                fixes,
                others,
                digest: format!("{:016x}", digest.digest()),
            }
        });
        Ok(described.collect())
    }

    fn sampled(&self, split: Split, sample: Sample) -> Result<Vec<(Shard, Vec<bool>)>> {
        let folder = self.folder.join(split.name());
        let mut shards = Vec::new();
        if folder.exists() {
            for entry in fs::read_dir(folder)? {
                let path = entry?.path();
                if path.extension().is_none_or(|extension| extension != DRAFT_EXTENSION) {
                    shards.extend(Shard::open(&path)?);
                }
            }
        }
        shards.sort_by(|a, b| a.project.name.cmp(&b.project.name));
        let with_choice = |shard: Shard| {
            let mut chosen = sample.choose(&shard.project, &shard.records);
            for (chosen, record) in chosen.iter_mut().zip(&shard.records) {
                *chosen &= !self.hidden.contains(&record.id);
            }
            (shard, chosen)
        };
        Ok(shards.into_iter().map(with_choice).collect())
    }

    /// Names come from users' files: only safe characters are kept, and a hash keeps them apart.
    fn folder_of(&self, project: &Project) -> PathBuf {
        let safe = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
        let readable: String = project.name.chars().map(safe).take(80).collect();
        let hash = xxh3_64(project.name.as_bytes()) as u32;
        self.folder.join(project.split.name()).join(format!("{readable}-{hash:08x}"))
    }
}

fn among(records: Vec<Record>, chosen: &[bool]) -> impl Iterator<Item = Record> {
    records.into_iter().zip(chosen).filter_map(|(record, chosen)| chosen.then_some(record))
}
