//! What a user may choose about a scan, whether on the command line or from a program.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use patchsift_commit::PathFilter;
use patchsift_git::Selection;
use serde::Deserialize;

use crate::{Announcements, Config, Day, Input, Query, Ranker, Scope, Tally, Terms, osv};

#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Choices {
    /// Revisions as for `git rev-list`, such as v1.0..main [default: HEAD]
    #[arg(long, value_name = "REVS", allow_hyphen_values = true)]
    pub range: Vec<String>,
    /// The first day to read: a committer date in UTC, as YYYY-MM-DD
    #[arg(long, value_name = "DAY")]
    pub since: Option<Day>,
    /// The last day to read
    #[arg(long, value_name = "DAY")]
    pub until: Option<Day>,
    /// Only commits that touch this file, folder or glob; can be repeated
    #[arg(long, value_name = "PATTERN")]
    pub path: Vec<String>,
    /// Leave out commits that touch nothing but this file, folder or glob; can be repeated
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<String>,
    /// OSV records, as a file, a folder or a zip: their fixes are marked and always listed; can be repeated
    #[arg(long, value_name = "PATH")]
    pub advisories: Vec<PathBuf>,
    /// Leave out the fixes that --advisories announce
    #[arg(long)]
    pub unannounced: bool,
    /// Which tags are releases [default: those that look like a final version]
    #[arg(long, value_name = "GLOB")]
    pub tag_pattern: Option<String>,
    /// Settings and decisions [default: ./patchsift.toml, unless it lies in what is scanned]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

impl Choices {
    /// Checks them, and joins them with the configuration. The query lists every commit.
    pub fn prepare(
        &self,
        inputs: &[Input],
        ranker: Ranker,
        tally: &mut Tally,
    ) -> Result<(Query, Ranker)> {
        ensure!(
            !self.unannounced || !self.advisories.is_empty(),
            "--unannounced needs --advisories"
        );
        let config = Config::load(self.config.as_deref(), inputs)?;
        let include = if self.path.is_empty() { &config.path } else { &self.path };
        let paths = PathFilter::new(include, &[&*self.exclude, &config.exclude].concat());
        let tag_pattern = self.tag_pattern.as_ref().or(config.tag_pattern.as_ref());
        let tag_pattern = tag_pattern.map(|glob| globset::Glob::new(glob)).transpose();
        let ranker = ranker.with_terms(Terms::new(&config.extra_terms, &config.ignored_terms)?);
        let query = Query {
            scope: Scope {
                selection: Selection {
                    revisions: self.range.join(" "),
                    committed: Day::span(self.since, self.until)?,
                },
                paths: paths.context("a path or exclude pattern is wrong")?,
            },
            tag_pattern: tag_pattern
                .context("the tag pattern is wrong")?
                .map(|glob| glob.compile_matcher()),
            announcements: Announcements::new(
                self.advisories.iter().flat_map(|path| osv::read(path, tally)).collect(),
            ),
            only_unannounced: self.unannounced,
            config,
            ..Query::default()
        };
        Ok((query, ranker))
    }
}
