//! The command line: one module a subcommand.

mod dataset;
mod eval;
mod explain;
mod listing;
mod missing;
mod models;
pub mod print;
mod progress;
mod scan;
mod train;

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Finds the commits that are security fixes, announced or not.
#[derive(Parser)]
#[command(name = "patchsift", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: one a core]
    #[arg(long, short, global = true, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
enum Command {
    /// Rank the commits of repositories and patches
    Scan(scan::Args),
    /// Say which of an upstream's likely fixes your copy lacks
    Missing(missing::Args),
    /// Show one commit as the models see it
    Explain(explain::Args),
    /// Build a corpus of labelled commits
    Dataset(dataset::Args),
    /// Train a model on a corpus
    Train(Box<train::Args>),
    /// Measure models on a corpus
    Eval(eval::Args),
    /// List the embedded models, or describe a bundle
    Models(models::Args),
}

#[derive(Clone, Copy)]
pub enum Exit {
    EverythingRead = 0,
    /// A finding reached `--fail-on`.
    Found = 1,
    /// Wrong usage, or nothing could be read.
    Failed = 2,
    /// Results are printed, but some input could not be read.
    Partial = 3,
}

/// The formats of commands that print a summary.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum SummaryFormat {
    Table,
    Jsonl,
}

impl Cli {
    pub fn run(self) -> Result<Exit> {
        if let Some(jobs) = self.jobs {
            rayon::ThreadPoolBuilder::new().num_threads(jobs.get()).build_global()?;
        }
        match self.command {
            Command::Scan(args) => args.run(),
            Command::Missing(args) => args.run(),
            Command::Explain(args) => args.run(),
            Command::Dataset(args) => args.run(),
            Command::Train(args) => args.run(),
            Command::Eval(args) => args.run(),
            Command::Models(args) => args.run(),
        }
    }
}

/// Parses a number above 0 and at most 1.
fn share(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|share| *share > 0.0 && *share <= 1.0)
        .ok_or("give a number above 0 and at most 1".into())
}
