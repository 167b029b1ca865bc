//! Resolves revisions with git itself where references are in a reftable, which gix cannot read.

use gix::ObjectId;
use gix::revision::plumbing::Spec;

use crate::Error;
use crate::command::{git, run};

pub(crate) fn is_used_by(repo: &gix::Repository) -> bool {
    repo.common_dir().join("reftable").is_dir()
}

pub(crate) fn parse(repo: &gix::Repository, word: &str) -> Result<Vec<Spec>, Error> {
    let unknown = || Error::UnknownRevision(word.into());
    let printed = ask(repo, &["rev-parse", "--revs-only", word])?;
    let spec = |line: &str| {
        let id =
            ObjectId::from_hex(line.trim_start_matches('^').as_bytes()).map_err(|_| unknown())?;
        Ok(if line.starts_with('^') { Spec::Exclude(id) } else { Spec::Include(id) })
    };
    if printed.is_empty() {
        return Err(unknown());
    }
    printed.lines().map(spec).collect()
}

pub(crate) fn references(
    repo: &gix::Repository,
    prefix: &str,
) -> Result<Vec<(String, ObjectId)>, Error> {
    let printed = ask(repo, &["for-each-ref", "--format=%(refname) %(objectname)", prefix])?;
    let pairs = printed.lines().filter_map(|line| line.split_once(' '));
    Ok(pairs.filter_map(|(name, id)| Some((name.into(), id.parse().ok()?))).collect())
}

fn ask(repo: &gix::Repository, words: &[&str]) -> Result<String, Error> {
    let mut command = git();
    // With no transport and no file monitor, the repository's configuration can start no program.
    command
        .env("GIT_ALLOW_PROTOCOL", "")
        .args(["-c", "core.fsmonitor=false", "--git-dir"])
        .arg(repo.git_dir());
    run(command.args(words), "read references", None)
}
