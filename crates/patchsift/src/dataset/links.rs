//! Turns unchecked links from advisories into training projects.
//!
//! A link can name a merge, a release, a copy of another link, or a fix that a held-out project
//! shares. Each is checked against the clone, and the commits around the fixes become negatives.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use patchsift_commit::Commit;
use patchsift_git::{ObjectId, ReadOptions, Repository, Selection};
use patchsift_model::Silent;
use patchsift_model::corpus::{Label, Project, Record, Sample, Split};
use rayon::prelude::*;

use super::clones::{Clones, Job, fingerprints, recipe};
use super::lists::{self, Link, Listed, Pool};
use super::{Builder, table};
use crate::announcements::MAX_MERGED_COMMITS;
use crate::mentions::changes_code;
use crate::{Day, osv};

/// Negatives come from the years of the fixes, so that a commit's age cannot give its label away.
const WINDOW_MARGIN_SECONDS: i64 = 180 * 86_400;

pub struct Linked<'a> {
    /// CSV files with the columns repo and sha.
    pub lists: &'a [PathBuf],
    /// OSV records: files, folders or zip archives.
    pub osv: &'a [PathBuf],
    /// A file of further projects to keep out, one `owner/name` a line.
    pub hold_out: Option<&'a Path>,
}

/// What must not leak into training: the validation and test splits, and any listed projects.
#[derive(Default)]
struct HeldOut {
    /// In lower case.
    owners: HashSet<String>,
    names: HashSet<String>,
    fix_ids: Vec<ObjectId>,
    fix_prints: HashSet<u64>,
}

impl Builder<'_> {
    pub fn add_linked(&self, source: &Linked, clones: &Clones) -> Result<()> {
        let mut links = Vec::new();
        for list in source.lists {
            links.extend(lists::links(list)?);
        }
        for path in source.osv {
            let advisories = osv::read(path, &mut self.built().tally);
            links.extend(advisories.iter().flat_map(|advisory| {
                advisory.fixes.iter().map(|fix| Link {
                    repo: fix.repo.clone(),
                    id: fix.commit.clone(),
                    cwes: advisory.cwes.clone(),
                })
            }));
        }
        ensure!(!links.is_empty(), "no record links a fixing commit");
        let mut by_repo: BTreeMap<String, Vec<Link>> = BTreeMap::new();
        for link in links {
            by_repo.entry(lists::project_name(&link.repo).to_lowercase()).or_default().push(link);
        }

        let held_out = self.held_out(source.hold_out)?;
        self.progress.start("projects", by_repo.len());
        by_repo.into_values().collect::<Vec<_>>().par_iter().with_max_len(1).for_each(|links| {
            if let Err(error) = self.add_project(links, &held_out, clones) {
                self.built().tally.fail(&links[0].repo, error);
            }
            self.progress.advance(1);
        });
        Ok(())
    }

    fn held_out(&self, list: Option<&Path>) -> Result<HeldOut> {
        let mut held_out = HeldOut::default();
        let listed = list.map(table::read_text).transpose()?.unwrap_or_default();
        listed.split_whitespace().for_each(|repo| held_out.add_name(repo));
        for split in [Split::Validation, Split::Test] {
            let fixes_only = Sample { negatives: Some(0), share: 1.0 };
            if self.corpus.describe(split, fixes_only)?.iter().all(|project| project.fixes == 0) {
                continue;
            }
            for viewed in self
                .corpus
                .view(split, fixes_only, false, &Silent, |commit| fingerprints(&commit))?
            {
                held_out.add_name(&viewed.project.name);
                for (record, prints) in viewed.rows {
                    held_out.fix_ids.extend(record.id.parse::<ObjectId>());
                    held_out.fix_prints.extend(prints);
                }
            }
        }
        Ok(held_out)
    }

    fn add_project(&self, links: &[Link], held_out: &HeldOut, clones: &Clones) -> Result<()> {
        let name = &links[0].repo;
        let project = Project {
            name: lists::project_name(name),
            split: Split::Train,
            language: None,
            pooled: true,
        };
        let recipe = recipe(&(links, clones.negatives));
        if self.is_stored(&project, &recipe) {
            return Ok(());
        }
        let skip = |reason| {
            self.progress.note(&format!("{}: left out, as {reason}", project.name));
            Ok(())
        };
        if held_out.has_name(name) {
            return skip("its owner or name is held out");
        }
        let repository = clones.open(name)?;
        if !repository.held(&held_out.fix_ids).is_empty() {
            return skip("it is a fork of a held-out project");
        }
        let (listed, dates) = checked(links, &repository, held_out)?;
        let (Some(first), Some(last)) = (dates.iter().min(), dates.iter().max()) else {
            return skip("none of its links is a usable fix");
        };
        let pool = Pool {
            head: "HEAD".into(),
            since: Day::of(first.saturating_sub(WINDOW_MARGIN_SECONDS)),
            until: Day::of(last.saturating_add(WINDOW_MARGIN_SECONDS)),
        };
        self.read_job(
            &Job { project, listed, pool: Some(pool) },
            &repository,
            clones.negatives,
            recipe,
        )
    }
}

/// Every commit that the links reach, as a fix or as one to skip, and the dates of the fixes.
fn checked(
    links: &[Link],
    repository: &Repository,
    held_out: &HeldOut,
) -> Result<(Vec<Listed>, Vec<i64>)> {
    let mut reader = repository.reader(ReadOptions::default());
    let (mut listed, mut dates, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for link in links {
        // Links often name commits of forks and of closed pull requests.
        let Ok(id) = repository.resolve(&link.id) else { continue };
        let ids = if repository.resolve(&format!("{id}^2")).is_ok() {
            repository.history(&Selection::of(format!("{id}^..{id}")))?.commits
        } else {
            vec![id]
        };
        if ids.len() > MAX_MERGED_COMMITS {
            continue;
        }
        let commits: Vec<Commit> = ids.into_iter().filter_map(|id| reader.read(id).ok()).collect();
        let is_alone = commits.iter().filter(|commit| changes_code(commit)).count() == 1;
        for commit in commits {
            let prints = fingerprints(&commit);
            let is_copy = prints
                .iter()
                .any(|print| seen.contains(print) || held_out.fix_prints.contains(print));
            let is_fix = is_alone
                && changes_code(&commit)
                && !commit.is_incomplete()
                && !is_copy
                && !held_out.is_vendored_in(&commit);
            if is_fix {
                dates.extend(commit.committed);
                seen.extend(prints);
            }
            let record = Record {
                id: commit.id.unwrap_or_default(),
                label: Label::Fix,
                silent: false,
                cwes: link.cwes.clone(),
            };
            listed.push(Listed { record, skip: !is_fix, split: None });
        }
    }
    // Of two rows for one commit the first counts.
    listed.sort_by_key(|row| row.skip);
    Ok((listed, dates))
}

impl HeldOut {
    fn add_name(&mut self, repo: &str) {
        let (owner, name) = lists::owner_and_name(repo);
        self.owners.extend((!owner.is_empty()).then(|| owner.to_lowercase()));
        self.names.insert(name.to_lowercase());
    }

    fn has_name(&self, repo: &str) -> bool {
        let (owner, name) = lists::owner_and_name(repo);
        self.owners.contains(&owner.to_lowercase()) || self.names.contains(&name.to_lowercase())
    }

    /// Whether it changes a file or folder named after a held-out project.
    fn is_vendored_in(&self, commit: &Commit) -> bool {
        let mut parts =
            commit.files.iter().flat_map(|file| file.path.split('/')).map(str::to_lowercase);
        parts.any(|part| {
            let unversioned =
                part.trim_end_matches(|c: char| c.is_ascii_digit() || "-_.".contains(c));
            [&*part, unversioned, part.split('.').next().unwrap_or_default()]
                .iter()
                .any(|name| self.names.contains(*name))
        })
    }
}
