//! Prints each commit's id and logit, for `bench/multisem_reference.py --against`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use patchsift_model::corpus::{Sample, Split};
use patchsift_model::{Bundle, Corpus, Model, Silent};

#[derive(Parser)]
struct Args {
    bundle: PathBuf,
    corpus: PathBuf,
    split: Split,
}

fn main() -> Result<()> {
    let Args { bundle, corpus, split } = Args::parse();
    let model = patchsift_multisem::load(&Bundle::from_bytes(std::fs::read(bundle)?)?)?;
    let logit = |commit| model.judge(&commit).logit;
    let projects = Corpus::open(&corpus)?.view(split, Sample::ALL, false, &Silent, logit)?;
    let mut out = std::io::stdout().lock();
    for (record, logit) in projects.iter().flat_map(|project| &project.rows) {
        writeln!(out, "{}\t{logit}", record.id)?;
    }
    Ok(())
}
