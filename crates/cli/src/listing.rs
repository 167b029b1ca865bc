//! The options, the output and the exit status that `scan` and `missing` share.

use std::num::NonZeroUsize;

use anyhow::Result;
use patchsift::output::{self, Format, Report};
use patchsift::{Choices, Confidence, Finding, Input, Query, Ranker, Tally, registry, short_hash};

use crate::{Exit, Level, print};

pub const EXIT_HELP: &str = "Exit status: 0 everything was read; 1 a finding reached --fail-on; \
    2 wrong usage, or nothing could be read; 3 results are printed, but some input could not be read.";

#[derive(clap::Args)]
pub struct Listing {
    #[command(flatten)]
    choices: Choices,
    /// An embedded model (see `patchsift models`) or a bundle file
    #[arg(long, default_value = registry::DEFAULT, value_name = "NAME|PATH")]
    model: String,
    /// How many findings to print
    #[arg(long, default_value = "25", value_name = "N")]
    top: NonZeroUsize,
    /// Print every commit, with copies and those already decided
    #[arg(long, conflicts_with = "top")]
    all: bool,
    #[arg(long, value_enum, default_value_t = Format::Table, ignore_case = true)]
    format: Format,
    /// Exit with 1 if a finding that needs action is announced, or has this confidence or more
    #[arg(long, value_enum, value_name = "LEVEL", ignore_case = true)]
    fail_on: Option<Level>,
}

impl Listing {
    /// Checks the options, and joins them with the configuration.
    pub fn prepare(&self, inputs: &[Input], tally: &mut Tally) -> Result<(Query, Ranker)> {
        let (query, ranker) = self.choices.prepare(inputs, Ranker::open(&self.model)?, tally)?;
        if let Some(path) = &query.config.passed_over {
            print::remark(format_args!(
                "warning: {} lies in what is being scanned, so it is not read",
                path.display()
            ));
        }
        let top = (!self.all).then_some(self.top.get());
        let query = Query { top, with_diffs: self.format == Format::Html, ..query };
        Ok((query, ranker))
    }

    /// `checked` says what else was done with the commits that were read.
    pub fn finish(
        &self,
        name: &str,
        findings: &[Finding],
        ranker: &Ranker,
        tally: &Tally,
        checked: &str,
    ) -> Result<Exit> {
        if tally.read == 0 {
            print::problems(tally);
            if tally.failed == 0 {
                print::remark(tally);
            }
            return Ok(Exit::Failed);
        }
        let is_cut = findings.len() + tally.decided + tally.announced < tally.read;
        let shown = if is_cut {
            format!(" Showing the top {}; --all shows the rest.", findings.len())
        } else {
            String::new()
        };
        let summary = format!("{tally}{checked}{shown}");
        let title = format!("{name} {}", self.choices.range.join(" "));
        let report = Report {
            title: title.trim_end(),
            summary: &summary,
            everything_was_read: tally.everything_was_read(),
            model: &ranker.name,
            findings,
        };
        print::results(|out| output::write(out, self.format, &report, print::terminal()))?;
        print::problems(tally);
        self.warn(findings);
        print::remark(&summary);

        let least = self.fail_on.map(Confidence::from);
        // A finding outranks a partial read, since scripts that tolerate 3 must still see it.
        Ok(if least.is_some_and(|least| findings.iter().any(|finding| finding.reaches(least))) {
            Exit::Found
        } else if tally.everything_was_read() {
            Exit::EverythingRead
        } else {
            Exit::Partial
        })
    }

    fn warn(&self, findings: &[Finding]) {
        // Hashes have no room for these remarks.
        for finding in findings
            .iter()
            .filter(|finding| self.format == Format::Hashes && finding.needs_action())
        {
            match (&finding.commit, finding.follow_ups.iter().find(|later| later.is_revert)) {
                (None, _) => print::remark(format_args!(
                    "warning: {} has no hash, so it is not listed",
                    finding.source
                )),
                (Some(commit), Some(revert)) => print::remark(format_args!(
                    "warning: upstream reverted {} in {}, which is not listed",
                    short_hash(commit),
                    short_hash(&revert.commit)
                )),
                _ => {}
            }
        }
    }
}
