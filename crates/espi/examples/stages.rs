//! Times E-SPI's stages on one thread, and writes what `bench/espi_reference.py` needs to check them.
//!
//!     stages CORPUS BUNDLE NEGATIVES SHARE > commits.jsonl
//!
//! The first line has the times. Each other has a commit of the test split, its [`Views`] and its logit.

use std::hint::black_box;
use std::io::Write;

use anyhow::{Result, bail};
use patchsift_commit::{Commit, LineKind, Role};
use patchsift_english::MessageGraph;
use patchsift_espi::Views;
use patchsift_model::corpus::{Sample, Split};
use patchsift_model::{Bundle, Corpus, Model, Silent};
use patchsift_syntax::{Changes, Sampling};
use serde_json::{Value, json};

/// As in the `patchsift` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [corpus, bundle, negatives, share] = arguments.as_slice() else {
        bail!("usage: stages CORPUS BUNDLE NEGATIVES SHARE");
    };
    let model = patchsift_espi::load(&Bundle::from_bytes(std::fs::read(bundle)?)?)?;
    let sample = Sample { negatives: Some(negatives.parse()?), share: share.parse()? };
    let projects =
        Corpus::open(corpus.as_ref())?.view(Split::Test, sample, true, &Silent, |commit| commit)?;
    let commits: Vec<&Commit> =
        projects.iter().flat_map(|project| &project.rows).map(|(_, commit)| commit).collect();

    // A stage is timed over all commits before the next, so that none finds its data in a cache.
    let (changes, extraction) = timed(&commits, |commit| Changes::of(commit));
    let (_, paths) = timed(&changes, |changes| {
        changes
            .paths(Sampling::new(500, 1.0), 0)
            .iter()
            .map(|path| black_box(path.types()).len())
            .sum::<usize>()
    });
    let (_, graphs) = timed(&commits, |commit| MessageGraph::of(&commit.message));
    let (logits, total) = timed(&commits, |commit| model.judge(commit).logit);

    let mut out = std::io::stdout().lock();
    let processing = paths + graphs;
    let times = json!({"extraction": extraction, "processing": processing, "inference": total - extraction - processing});
    writeln!(out, "{times}")?;
    for (commit, logit) in commits.iter().zip(logits) {
        let row = json!({"message": commit.message, "files": files(commit), "views": Views::of(commit), "logit": logit});
        writeln!(out, "{row}")?;
    }
    Ok(())
}

/// The results, and the mean CPU time in milliseconds.
fn timed<I, O>(inputs: &[I], work: impl Fn(&I) -> O) -> (Vec<O>, f64) {
    let start = cpu_time::ThreadTime::now();
    let outputs = inputs.iter().map(work).collect();
    (outputs, start.elapsed().as_secs_f64() * 1000.0 / inputs.len() as f64)
}

fn files(commit: &Commit) -> Vec<Value> {
    let files = commit.files_of(Role::Code).map(|file| {
        let changed = |kind| {
            file.lines()
                .filter(|line| line.kind == kind)
                .map(|line| line.number)
                .collect::<Vec<_>>()
        };
        json!({
            "extension": file.extension(),
            "excerpts": file.excerpts,
            "removed": changed(LineKind::Removed),
            "added": changed(LineKind::Added),
        })
    });
    files.collect()
}
