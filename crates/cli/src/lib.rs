//! The command line: one module a subcommand. Only this crate prints.

mod adapt;
mod dataset;
mod eval;
mod explain;
mod listing;
mod manual;
mod missing;
mod models;
mod print;
mod progress;
mod scan;
mod serve;
mod train;
mod watch;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};
use patchsift::Confidence;

/// Finds the commits that are security fixes, announced or not.
#[derive(Parser)]
#[command(name = "patchsift", bin_name = "patchsift", version, max_term_width = 100)]
struct Cli {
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
    /// Keep up with many repositories, scoring only what is new
    Watch(watch::Args),
    /// Serve the triage page and the JSON API
    Serve(serve::Args),
    /// Build a corpus of labelled commits
    Dataset(dataset::Args),
    /// Train a model on a corpus
    Train(Box<train::Args>),
    /// Measure models on a corpus
    Eval(eval::Args),
    /// List the embedded models, or describe a bundle
    Models(models::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, or write every command's into a folder
    Man { folder: Option<PathBuf> },
}

#[derive(Clone, Copy)]
pub(crate) enum Exit {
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

#[derive(Clone, Copy, clap::ValueEnum)]
enum Level {
    High,
    Medium,
}

impl From<Level> for Confidence {
    fn from(level: Level) -> Self {
        match level {
            Level::High => Self::High,
            Level::Medium => Self::Medium,
        }
    }
}

/// Runs a command line, whose first word is the program's name, and returns its exit status.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let exit = Cli::parse_from(words).run().unwrap_or_else(|error| {
        print::error(format_args!("{error:#}"));
        Exit::Failed
    });
    exit as u8
}

impl Cli {
    fn run(self) -> Result<Exit> {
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
            Command::Watch(args) => args.run(),
            Command::Serve(args) => args.run(),
            Command::Completions { shell } => manual::completions(shell),
            Command::Man { folder } => manual::pages(folder.as_deref()),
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
