//! What can go wrong, each with the user's next step.

use gix::ObjectId;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("not in a git repository: name a clone, a git URL or a patch")]
    NotARepository,
    #[error("cannot open the repository ({0}): check it with `git status`, or clone it again")]
    Open(String),
    #[error("the repository has no commits on HEAD: choose a branch with --range")]
    NoCommits,
    #[error("unknown revision `{0}`: check the spelling, or fetch it with `git fetch --tags`")]
    UnknownRevision(String),
    #[error("`{0}` names no commit: give a branch, a tag or a commit's hash")]
    NotACommit(String),
    #[error(
        "`{0}` is not supported in a range: use revisions, --all, --branches, --tags, --remotes, --not or --first-parent"
    )]
    UnsupportedOption(String),
    #[error("the range `{given}` is reversed, so it holds no commits: use `{meant}`")]
    ReversedRange { given: String, meant: String },
    #[error("object {0} is not in the repository: fetch it, or clone again without --filter")]
    MissingObject(ObjectId),
    #[error("the repository is damaged ({0}): check it with `git fsck`")]
    Damaged(String),
    #[error(
        "the tree has more than {} files and folders: name a checkout of the part that matters",
        crate::trees::MAX_CHANGED_ENTRIES
    )]
    TooManyFiles,
    #[error("the remote did not finish within {0:?}: try again, or raise --timeout")]
    TimedOut(std::time::Duration),
    #[error("{0}")]
    GitCommand(String),
}

impl Error {
    pub(crate) fn damaged(cause: impl std::error::Error) -> Self {
        Self::Damaged(root_cause(&cause))
    }
}

pub(crate) fn root_cause(error: &dyn std::error::Error) -> String {
    let mut cause = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}
