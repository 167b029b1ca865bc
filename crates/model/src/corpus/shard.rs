//! One project's folder in a corpus.
//!
//! Line *n* of each compressed file belongs to record *n* of the index. The index is written
//! last, so a folder without one is unfinished.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use patchsift_commit::{Commit, Excerpt};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Project, Record};
use crate::{Progress, write_atomically};

const INDEX: &str = "index.json";
const COMMITS: &str = "commits.jsonl.zst";
const SOURCES: &str = "sources.jsonl.zst";
/// Enough commits to keep all threads busy, and few enough to bound memory.
const BATCH: usize = 256;

#[derive(Serialize, Deserialize)]
pub(super) struct Shard {
    #[serde(skip)]
    folder: PathBuf,
    pub project: Project,
    /// Identifies the inputs that it was built from.
    pub recipe: String,
    pub records: Vec<Record>,
}

impl Shard {
    pub fn open(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(INDEX);
        if !path.exists() {
            return Ok(None);
        }
        let shard: Self =
            serde_json::from_slice(&fs::read(&path)?).with_context(|| damaged(folder))?;
        Ok(Some(Self { folder: folder.into(), ..shard }))
    }

    /// The views of the `chosen` commits, in order.
    pub fn views<T: Send>(
        &self,
        chosen: &[bool],
        with_source: bool,
        progress: &dyn Progress,
        view: &(impl Fn(Commit) -> T + Sync),
    ) -> Result<Vec<T>> {
        let read = || {
            let mut commits = self.lines(COMMITS)?;
            let mut sources = with_source.then(|| self.lines(SOURCES)).transpose()?;
            let mut views = Vec::new();
            let mut rest = chosen;
            while !rest.is_empty() {
                let mut batch = Vec::new();
                while batch.len() < BATCH
                    && let Some(&wanted) = rest.split_off_first()
                {
                    let commit = next_line(&mut commits, wanted)?;
                    let source =
                        sources.as_mut().map(|lines| next_line(lines, wanted)).transpose()?;
                    batch.extend(wanted.then_some((commit, source)));
                }
                let viewed = batch
                    .par_iter()
                    .map(|(commit, source)| decode(commit, source.as_deref()).map(view));
                views.extend(viewed.collect::<Result<Vec<T>>>()?);
                progress.advance(batch.len());
            }
            anyhow::Ok(views)
        };
        read().with_context(|| damaged(&self.folder))
    }

    fn lines(&self, name: &str) -> Result<impl BufRead + use<>> {
        Ok(BufReader::with_capacity(
            1 << 17,
            zstd::Decoder::new(File::open(self.folder.join(name))?)?,
        ))
    }
}

fn damaged(folder: &Path) -> String {
    format!("{} is damaged: delete it and run `patchsift dataset` again", folder.display())
}

fn next_line(lines: &mut impl BufRead, wanted: bool) -> Result<Vec<u8>> {
    let mut line = Vec::new();
    let length =
        if wanted { lines.read_until(b'\n', &mut line)? } else { lines.skip_until(b'\n')? };
    ensure!(length > 0, "it holds fewer commits than its index");
    Ok(line)
}

fn decode(commit: &[u8], source: Option<&[u8]>) -> Result<Commit> {
    let mut commit: Commit = serde_json::from_slice(commit)?;
    // Outputs print a hash as it is.
    commit.id = commit.id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
    if let Some(source) = source {
        let excerpts: Vec<Vec<Excerpt>> = serde_json::from_slice(source)?;
        for (file, excerpts) in commit.files.iter_mut().zip(excerpts) {
            file.excerpts = excerpts;
        }
    }
    Ok(commit)
}

/// Writes one project. Until [`finish`](Self::finish), any earlier version of it stays whole.
pub struct ProjectWriter {
    shard: Shard,
    draft: PathBuf,
    commits: zstd::Encoder<'static, File>,
    sources: zstd::Encoder<'static, File>,
}

impl ProjectWriter {
    pub(super) fn create(folder: PathBuf, project: Project) -> Result<Self> {
        let draft = folder.with_added_extension(super::DRAFT_EXTENSION);
        fs::create_dir_all(&draft)?;
        let encoder = |name| {
            let mut encoder = zstd::Encoder::new(File::create(draft.join(name))?, 3)?;
            encoder.include_checksum(true)?;
            anyhow::Ok(encoder)
        };
        let (commits, sources) = (encoder(COMMITS)?, encoder(SOURCES)?);
        Ok(Self {
            shard: Shard { folder, project, recipe: String::new(), records: Vec::new() },
            draft,
            commits,
            sources,
        })
    }

    pub fn push(&mut self, record: Record, commit: &Commit) -> Result<()> {
        let excerpts: Vec<&[Excerpt]> =
            commit.files.iter().map(|file| &file.excerpts[..]).collect();
        write_line(&mut self.commits, commit)?;
        write_line(&mut self.sources, &excerpts)?;
        self.shard.records.push(record);
        Ok(())
    }

    /// Marks the project as complete for these inputs; see [`super::Corpus::holds`].
    pub fn set_recipe(&mut self, recipe: String) {
        self.shard.recipe = recipe;
    }

    /// Returns the records that were written.
    pub fn finish(self) -> Result<Vec<Record>> {
        self.commits.finish()?.sync_all()?;
        self.sources.finish()?.sync_all()?;
        write_atomically(&self.draft.join(INDEX), &serde_json::to_vec(&self.shard)?)?;
        if self.shard.folder.exists() {
            fs::remove_dir_all(&self.shard.folder)?;
        }
        fs::rename(&self.draft, &self.shard.folder)?;
        Ok(self.shard.records)
    }
}

fn write_line(out: &mut impl Write, value: &impl Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(out.write_all(&line)?)
}
