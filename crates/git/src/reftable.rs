//! Resolves revisions with git itself where references are in a reftable, which gix cannot read.

use gix::ObjectId;
use gix::revision::plumbing::Spec;

use crate::Error;
use crate::remote::{git, run};

pub(crate) fn is_used_by(repo: &gix::Repository) -> bool {
    repo.common_dir().join("reftable").is_dir()
}

pub(crate) fn parse(repo: &gix::Repository, word: &str) -> Result<Vec<Spec>, Error> {
    let unknown = || Error::UnknownRevision(word.into());
    let mut command = git();
    // With no transport and no file monitor, the repository's configuration can start no program.
    command
        .env("GIT_ALLOW_PROTOCOL", "")
        .args(["-c", "core.fsmonitor=false", "--git-dir"])
        .arg(repo.git_dir());
    let printed = run(command.args(["rev-parse", "--revs-only", word]), "read references")?;
    let spec = |line: &str| {
        let id =
            ObjectId::from_hex(line.trim_start_matches('^').as_bytes()).map_err(|_| unknown())?;
        Ok(if line.starts_with('^') { Spec::Exclude(id) } else { Spec::Include(id) })
    };
    if printed.is_empty() && !word.starts_with('-') {
        return Err(unknown());
    }
    printed.lines().map(spec).collect()
}
