//! `patchsift scan`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result};
use patchsift::output::{self, Format};
use patchsift::{Confidence, Day, Ranker, Report, Scope, registry};
use patchsift_commit::PathFilter;
use patchsift_git::Selection;

use super::progress::Bar;
use super::{Exit, print};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 everything was read; 1 a finding reached --fail-on; \
    2 wrong usage, or nothing could be read; 3 results are printed, but some input could not be read.")]
pub struct Args {
    /// A repository or a folder in one, a git URL, a patch or mail file, a folder of them, or `-`
    #[arg(default_value = ".", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Revisions as for `git rev-list`, such as v1.0..main [default: HEAD]
    #[arg(long, value_name = "REVS", allow_hyphen_values = true)]
    range: Vec<String>,
    /// The first day to read: a committer date in UTC, as YYYY-MM-DD
    #[arg(long, value_name = "DAY")]
    since: Option<Day>,
    /// The last day to read
    #[arg(long, value_name = "DAY")]
    until: Option<Day>,
    /// Only commits that touch this file, folder or glob; can be repeated
    #[arg(long, value_name = "PATTERN")]
    path: Vec<String>,
    /// Leave out commits that touch nothing but this file, folder or glob; can be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// An embedded model (see `patchsift models`) or a bundle file
    #[arg(long, default_value = registry::DEFAULT, value_name = "NAME|PATH")]
    model: String,
    /// How many findings to print
    #[arg(long, default_value = "25", value_name = "N")]
    top: NonZeroUsize,
    /// Print every commit
    #[arg(long, conflicts_with = "top")]
    all: bool,
    #[arg(long, value_enum, default_value_t = Format::Table, ignore_case = true)]
    format: Format,
    /// Exit with 1 if a finding has this confidence or more
    #[arg(long, value_enum, value_name = "LEVEL", ignore_case = true)]
    fail_on: Option<Level>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Level {
    High,
    Medium,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let scope = Scope {
            selection: Selection {
                revisions: self.range.join(" "),
                committed: Day::span(self.since, self.until)?,
            },
            paths: PathFilter::new(&self.path, &self.exclude)
                .context("a --path or --exclude pattern is wrong")?,
            with_source: false,
        };
        let ranker = Ranker::open(&self.model)?;
        let top = (!self.all).then_some(self.top.get());
        let Report { findings, tally } =
            patchsift::scan(&self.inputs, &scope, &ranker, top, &Bar::new());

        let Some(best) = findings.first() else {
            print::problems(&tally);
            if tally.failed == 0 {
                print::error("no commit was read: widen the range, the dates or the paths");
                print::remark(&tally);
            }
            return Ok(Exit::Failed);
        };
        print::results(|out| {
            output::write(out, self.format, &findings, &ranker.name, print::terminal())
        })?;
        print::problems(&tally);
        if tally.incomplete > 0 {
            print::remark(
                "warning: the clone is shallow or partial, so some commits were scored without all their changes: \
                use a full clone, or a --range that it covers",
            );
        }
        let shown = if findings.len() < tally.read {
            format!(" Showing the top {}; --all shows the rest.", findings.len())
        } else {
            String::new()
        };
        print::remark(format_args!("{tally}{shown}"));

        let least = self.fail_on.map(|level| match level {
            Level::High => Confidence::High,
            Level::Medium => Confidence::Medium,
        });
        // A finding outranks a partial read, since scripts that tolerate 3 must still see it.
        Ok(if least.is_some_and(|least| best.confidence >= least) {
            Exit::Found
        } else if tally.everything_was_read() {
            Exit::EverythingRead
        } else {
            Exit::Partial
        })
    }
}
