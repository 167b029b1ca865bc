//! The options, the output and the exit status that `scan` and `missing` share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result};
use patchsift::output::{self, Format, Report};
use patchsift::{
    Announcements, Confidence, Config, Day, Finding, Input, Query, Ranker, Scope, Tally, Terms,
    osv, registry, short_hash,
};
use patchsift_commit::PathFilter;
use patchsift_git::Selection;

use super::{Exit, print};

pub const EXIT_HELP: &str = "Exit status: 0 everything was read; 1 a finding reached --fail-on; \
    2 wrong usage, or nothing could be read; 3 results are printed, but some input could not be read.";

#[derive(clap::Args)]
pub struct Listing {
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
    /// Print every commit, with copies and those already decided
    #[arg(long, conflicts_with = "top")]
    all: bool,
    /// OSV records, as a file, a folder or a zip: their fixes are marked and always listed; can be repeated
    #[arg(long, value_name = "PATH")]
    advisories: Vec<PathBuf>,
    /// Leave out the fixes that --advisories announce
    #[arg(long, requires = "advisories")]
    unannounced: bool,
    /// Which tags are releases [default: those that look like a final version]
    #[arg(long, value_name = "GLOB")]
    tag_pattern: Option<String>,
    /// Settings and decisions [default: ./patchsift.toml, unless it lies in what is scanned]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t = Format::Table, ignore_case = true)]
    format: Format,
    /// Exit with 1 if a finding that needs action is announced, or has this confidence or more
    #[arg(long, value_enum, value_name = "LEVEL", ignore_case = true)]
    fail_on: Option<Level>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Level {
    High,
    Medium,
}

impl Listing {
    /// Checks the options, and joins them with the configuration.
    pub fn prepare(&self, inputs: &[Input], tally: &mut Tally) -> Result<(Query, Ranker)> {
        let config = Config::load(self.config.as_deref(), inputs)?;
        if let Some(path) = &config.passed_over {
            print::remark(format_args!(
                "warning: {} lies in what is being scanned, so it is not read",
                path.display()
            ));
        }
        let include = if self.path.is_empty() { &config.path } else { &self.path };
        let paths = PathFilter::new(include, &[&*self.exclude, &config.exclude].concat());
        let tag_pattern = self
            .tag_pattern
            .as_ref()
            .or(config.tag_pattern.as_ref())
            .map(|glob| globset::Glob::new(glob));
        let ranker = Ranker::open(&self.model)?
            .with_terms(Terms::new(&config.extra_terms, &config.ignored_terms)?);
        let query = Query {
            scope: Scope {
                selection: Selection {
                    revisions: self.range.join(" "),
                    committed: Day::span(self.since, self.until)?,
                },
                paths: paths.context("a path or exclude pattern is wrong")?,
                with_source: false,
            },
            top: (!self.all).then_some(self.top.get()),
            tag_pattern: tag_pattern
                .transpose()
                .context("the tag pattern is wrong")?
                .map(|glob| glob.compile_matcher()),
            announcements: Announcements::new(
                self.advisories.iter().flat_map(|path| osv::read(path, tally)).collect(),
            ),
            only_unannounced: self.unannounced,
            with_diffs: self.format == Format::Html,
            config,
        };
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
                print::error("no commit was read: widen the range, the dates or the paths");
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
        let title = format!("{name} {}", self.range.join(" "));
        let report = Report {
            title: title.trim_end(),
            summary: &summary,
            everything_was_read: tally.everything_was_read(),
            model: &ranker.name,
            findings,
        };
        print::results(|out| output::write(out, self.format, &report, print::terminal()))?;
        print::problems(tally);
        self.warn(findings, tally);
        print::remark(&summary);

        let least = self.fail_on.map(|level| match level {
            Level::High => Confidence::High,
            Level::Medium => Confidence::Medium,
        });
        // A finding outranks a partial read, since scripts that tolerate 3 must still see it.
        Ok(if least.is_some_and(|least| findings.iter().any(|finding| finding.reaches(least))) {
            Exit::Found
        } else if tally.everything_was_read() {
            Exit::EverythingRead
        } else {
            Exit::Partial
        })
    }

    fn warn(&self, findings: &[Finding], tally: &Tally) {
        if tally.incomplete > 0 {
            print::remark(
                "warning: the clone is shallow or partial, so some commits were scored without all their changes: \
                use a full clone, or a --range that it covers",
            );
        }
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
