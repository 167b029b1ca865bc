//! What can go wrong, worded as a cause and a next step.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::limits;

/// Input that could not be read. Only errors about a folder name their path.
#[derive(Debug)]
pub struct Error {
    path: Option<PathBuf>,
    line: Option<u64>,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("the input is empty; check the command or download that made it")]
    Empty,
    #[error("this is an HTML page, not a patch; download the raw patch instead")]
    Html,
    #[error("this is binary data, not a patch; unpack it first (only gzip is unpacked for you)")]
    Binary,
    #[error("no diff found; give a patch, a mail that holds one, or the output of `git log -p`")]
    NoDiff,
    #[error("its lines end in CR alone; convert them to LF")]
    CarriageReturns,
    #[error("the gzip data is truncated or damaged ({0}); download it again")]
    Gzip(io::Error),
    #[error(
        "the gzip data expands more than {} times; if you trust it, unpack it first",
        limits::GZIP_RATIO
    )]
    GzipBomb,
    #[error("cannot be read ({0}); check that it exists and that you may read it")]
    Io(io::Error),
    #[error(
        "a commit is larger than {} MiB, so reading stopped; split it or scan its repository",
        limits::COMMIT_BYTES >> 20
    )]
    GiantCommit,
    #[error(
        "the MIME mail exceeds {} MiB, {} parts or {} levels; save the patches in it as files",
        limits::MAIL_BYTES >> 20,
        limits::MAIL_PARTS,
        limits::MAIL_DEPTH
    )]
    GiantMail,
    #[error("the mail's MIME encoding is damaged; save the mail again")]
    BadMail,
    #[error("the hunk header is malformed; make or download the patch again")]
    BadHunkHeader,
    #[error("a hunk has no `---` and `+++` lines that name its file; make the patch again")]
    HunkWithoutFile,
    #[error(
        "the hunk is cut off before the end of its changed lines; \
         get a whole copy of the patch, with no line wrapped"
    )]
    CutHunk,
    #[error("the hunk has more changed lines than its header says; make the patch again")]
    LongHunk,
    #[error("the diff is cut off before its first hunk; get a whole copy of the patch")]
    NoHunk,
    #[error("a diffstat has no diff after it; get a whole copy of the patch")]
    OnlyDiffstat,
    #[error("the diff does not name its file; make the patch again")]
    NoPath,
    #[error("lists {0:?}, which is not a file; restore it or comment it out")]
    MissingEntry(String),
    #[error("{0:?} leads outside the folder, so it was not read; name that file as an input")]
    Outside(String),
    #[error("is larger than {} MiB; it should list one patch a line", limits::SERIES_BYTES >> 20)]
    GiantSeries,
    #[error("lists no patches; check that they are not all commented out")]
    EmptySeries,
    #[error("the folder holds no patches; give a folder of patches or a git repository")]
    EmptyFolder,
}

impl Cause {
    pub(crate) fn at_line(self, line: u64) -> Error {
        Error::from(self).at_line(line)
    }
}

impl Error {
    pub(crate) fn at_line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Whether the input holds a diff, though a broken one.
    pub(crate) fn is_in_a_diff(&self) -> bool {
        use Cause::{BadHunkHeader, CutHunk, LongHunk, NoHunk, NoPath};
        matches!(self.cause, BadHunkHeader | CutHunk | LongHunk | NoHunk | NoPath)
    }

    pub(crate) fn in_path(self, path: &Path) -> Self {
        Self { path: Some(path.into()), ..self }
    }
}

/// Decoders send their own causes up through `Read`.
impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self { path: None, line: None, cause }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{}: ", path.display())?;
        }
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        self.cause.fmt(f)
    }
}

impl std::error::Error for Error {}
