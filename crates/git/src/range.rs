//! Turns revisions and dates into a list of commits.

use std::ops::RangeInclusive;

use gix::ObjectId;
use gix::revision::plumbing::Spec;
use gix::revision::walk::Sorting;

use crate::{Error, reftable};

/// A walk reads each commit twice: for its date, and then for its parents.
const WALK_CACHE_BYTES: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Selection {
    /// As for `git rev-list`, separated by white space. Empty means `HEAD`.
    pub revisions: String,
    /// Committer dates, in seconds since the Unix epoch.
    pub committed: RangeInclusive<i64>,
}

impl Selection {
    /// With no limit on dates.
    pub fn of(revisions: impl Into<String>) -> Self {
        Self { revisions: revisions.into(), committed: i64::MIN..=i64::MAX }
    }
}

#[derive(Debug, Default)]
pub struct History {
    /// Without merges, newest first.
    pub commits: Vec<ObjectId>,
    pub merges: Vec<ObjectId>,
    pub outside_dates: usize,
    /// Where the walk began.
    pub tips: Vec<ObjectId>,
    /// The earliest committer date among `commits`.
    pub oldest: Option<i64>,
}

/// Commits whose ancestors are included, and commits whose ancestors are not.
#[derive(Default)]
struct Ends {
    tips: Vec<ObjectId>,
    hidden: Vec<ObjectId>,
}

pub(crate) fn history(
    mut repo: gix::Repository,
    selection: &Selection,
    mut found: impl FnMut(ObjectId),
) -> Result<History, Error> {
    repo.object_cache_size(WALK_CACHE_BYTES);
    let repo = &repo;
    let mut words: Vec<&str> = selection.revisions.split_whitespace().collect();
    let first_parent = words.extract_if(.., |word| *word == "--first-parent").count() > 0;
    let ends = if words.is_empty() {
        ends_of(repo, "HEAD").map_err(|_| Error::NoCommits)?
    } else {
        ends_of_all(repo, &words)?
    };
    let mut history = History { tips: ends.tips.clone(), ..History::default() };
    let mut walk = repo
        .rev_walk(ends.tips)
        .with_hidden(ends.hidden)
        .sorting(Sorting::ByCommitTime(Default::default()));
    if first_parent {
        walk = walk.first_parent_only();
    }

    for info in walk.all().map_err(Error::damaged)? {
        let mut info = info.map_err(Error::damaged)?;
        if first_parent {
            // This walk reports neither the date nor the other parents.
            let commit = info.object().map_err(Error::damaged)?;
            info.commit_time = Some(commit.time().map_or(0, |time| time.seconds));
            info.parent_ids = commit.parent_ids().map(gix::Id::detach).collect();
        }
        if !selection.committed.contains(&info.commit_time()) {
            history.outside_dates += 1;
        } else if info.parent_ids.len() > 1 {
            history.merges.push(info.id);
        } else {
            found(info.id);
            history.commits.push(info.id);
            history.oldest = Some(info.commit_time().min(history.oldest.unwrap_or(i64::MAX)));
        }
    }
    if history.commits.len() + history.merges.len() + history.outside_dates == 0 {
        words.iter().try_for_each(|word| refuse_reversed(repo, word))?;
    }
    Ok(history)
}

pub(crate) fn single(repo: &gix::Repository, revision: &str) -> Result<ObjectId, Error> {
    match ends_of(repo, revision)? {
        Ends { tips, hidden } if tips.len() == 1 && hidden.is_empty() => Ok(tips[0]),
        _ => Err(Error::NotACommit(revision.into())),
    }
}

fn ends_of_all(repo: &gix::Repository, words: &[&str]) -> Result<Ends, Error> {
    let (mut all, mut negated) = (Ends::default(), false);
    for word in words {
        if *word == "--not" {
            negated = !negated;
            continue;
        }
        let ends = ends_of(repo, word)?;
        let Ends { tips, hidden } = if negated { ends.negated() } else { ends };
        all.tips.extend(tips);
        all.hidden.extend(hidden);
    }
    Ok(all)
}

fn ends_of(repo: &gix::Repository, word: &str) -> Result<Ends, Error> {
    let prefix = match word {
        "--all" => Some("refs/"),
        "--branches" => Some("refs/heads/"),
        "--tags" => Some("refs/tags/"),
        "--remotes" => Some("refs/remotes/"),
        _ if word.starts_with('-') => return Err(Error::UnsupportedOption(word.into())),
        _ => None,
    };
    if ["^-", "^!", "^@"].iter().any(|parents| word.contains(parents)) {
        // With these, gix panics on a range, which git refuses, and overlooks a negation.
        if word.contains("..") || word.starts_with("^^") {
            return Err(Error::UnknownRevision(word.into()));
        } else if let Some(negated) = word.strip_prefix('^') {
            return ends_of(repo, negated).map(Ends::negated);
        }
    }
    let specs = if let Some(prefix) = prefix {
        let head = single(repo, "HEAD").ok().filter(|_| word == "--all");
        references(repo, prefix)?
            .into_iter()
            .map(|(_, id)| id)
            .chain(head)
            .map(Spec::Include)
            .collect()
    } else if reftable::is_used_by(repo) {
        reftable::parse(repo, word)?
    } else {
        vec![repo.rev_parse(word).map_err(|_| Error::UnknownRevision(word.into()))?.detach()]
    };
    let mut ends = Ends::default();
    for spec in specs {
        // Among all references some name trees or blobs, which git passes over too.
        if ends.add(repo, spec).is_none() && prefix.is_none() {
            return Err(Error::NotACommit(word.into()));
        }
    }
    Ok(ends)
}

/// The full name and target of each reference under `prefix`.
pub(crate) fn references(
    repo: &gix::Repository,
    prefix: &str,
) -> Result<Vec<(String, ObjectId)>, Error> {
    if reftable::is_used_by(repo) {
        return reftable::references(repo, prefix);
    }
    let mut found = Vec::new();
    for reference in
        repo.references().map_err(Error::damaged)?.prefixed(prefix).map_err(Error::damaged)?
    {
        let reference = reference.map_err(|error| Error::Damaged(error.to_string()))?;
        found.extend(
            reference.try_id().map(|id| (reference.name().as_bstr().to_string(), id.detach())),
        );
    }
    Ok(found)
}

/// The commit that an object is or that a tag leads to.
pub(crate) fn peeled(repo: &gix::Repository, id: ObjectId) -> Option<gix::Commit<'_>> {
    repo.find_object(id).ok()?.peel_to_commit().ok()
}

impl Ends {
    fn negated(self) -> Self {
        Self { tips: self.hidden, hidden: self.tips }
    }

    /// `None` if `spec` names something other than commits.
    fn add(&mut self, repo: &gix::Repository, spec: Spec) -> Option<()> {
        let commit = |id| peeled(repo, id);
        let parents = |id| Some(commit(id)?.parent_ids().map(gix::Id::detach).collect::<Vec<_>>());
        match spec {
            Spec::Include(id) => self.tips.push(commit(id)?.id),
            Spec::Exclude(id) => self.hidden.push(commit(id)?.id),
            Spec::Range { from, to } => {
                self.hidden.push(commit(from)?.id);
                self.tips.push(commit(to)?.id);
            }
            Spec::Merge { theirs, ours } => {
                let (theirs, ours) = (commit(theirs)?.id, commit(ours)?.id);
                let bases = repo.merge_bases_many(theirs, &[ours]).ok()?;
                self.hidden.extend(bases.into_iter().map(gix::Id::detach));
                self.tips.extend([theirs, ours]);
            }
            Spec::IncludeOnlyParents(id) => self.tips.extend(parents(id)?),
            Spec::ExcludeParents(id) => {
                self.tips.push(commit(id)?.id);
                self.hidden.extend(parents(id)?);
            }
        }
        Some(())
    }
}

fn refuse_reversed(repo: &gix::Repository, word: &str) -> Result<(), Error> {
    if let Some((from, to)) = word.split_once("..")
        && let Ends { tips, hidden } = ends_of(repo, word)?
        && let ([tip], [base]) = (&tips[..], &hidden[..])
        && tip != base
        && repo.is_ancestor(*tip, *base).unwrap_or(false)
    {
        return Err(Error::ReversedRange { given: word.into(), meant: format!("{to}..{from}") });
    }
    Ok(())
}
