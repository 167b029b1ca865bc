//! What a run read, skipped and failed on.

use patchsift_commit::Commit;

/// A damaged repository can fail on every commit; the first few say why.
const MAX_KEPT_PROBLEMS: usize = 50;

const INCOMPLETE: &str = "the clone is shallow or partial, so some commits were scored without all their changes: \
    use a full clone, or a --range that it covers";

#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub read: usize,
    /// Of those read, how many met a cap.
    pub truncated: usize,
    /// Of those read, how many the clone lacks some content of.
    pub incomplete: usize,
    pub merges: usize,
    pub outside_dates: usize,
    pub outside_paths: usize,
    /// Of those read, how many are not listed because an advisory announces them.
    pub announced: usize,
    /// Of those read, how many are not listed because the configuration has decided them.
    pub decided: usize,
    /// Inputs and commits that could not be read.
    pub failed: usize,
    /// The first failures, each naming its input and cause.
    pub problems: Vec<String>,
}

impl Tally {
    /// What to say of a run that read nothing and met no problem.
    pub const NOTHING_READ: &str = "no commit was read: widen the range, the dates or the paths";

    pub(crate) fn count(&mut self, commit: &Commit) {
        self.read += 1;
        self.truncated += usize::from(commit.is_truncated());
        self.incomplete += usize::from(commit.is_incomplete());
    }

    pub fn fail(&mut self, source: &str, cause: impl std::fmt::Display) {
        self.add_problem(format_args!("{source}: {cause:#}"));
    }

    /// For a problem that names its own source.
    pub fn add_problem(&mut self, problem: impl std::fmt::Display) {
        self.failed += 1;
        if self.problems.len() < MAX_KEPT_PROBLEMS {
            self.problems.push(format!("{problem:#}"));
        }
    }

    /// What kept the input from being read whole, a line each.
    pub fn complaints(&self) -> Vec<String> {
        let unlisted = self.failed - self.problems.len();
        let mut lines = self.problems.clone();
        lines.extend((unlisted > 0).then(|| format!("and {unlisted} more")));
        lines.extend((self.read + self.failed == 0).then(|| Self::NOTHING_READ.into()));
        lines.extend((self.incomplete > 0).then(|| INCOMPLETE.into()));
        lines
    }

    pub fn everything_was_read(&self) -> bool {
        self.failed + self.incomplete == 0
    }
}

/// Such as "1 merge" and "2 merges".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl std::fmt::Display for Tally {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let listed = |parts: &[(usize, String)]| {
            let present: Vec<&str> =
                parts.iter().filter(|(count, _)| *count > 0).map(|(_, text)| &**text).collect();
            Some(present.join(", ")).filter(|list| !list.is_empty())
        };
        let part = |count: usize, words: &str| (count, format!("{count} {words}"));
        write!(out, "Read {}", counted(self.read, "commit"))?;
        let partly = [
            part(self.truncated, "truncated"),
            part(self.incomplete, "with content that the clone lacks"),
            part(self.announced, "announced"),
            part(self.decided, "already decided"),
        ];
        if let Some(partly) = listed(&partly) {
            write!(out, " ({partly})")?;
        }
        let skipped = listed(&[
            (self.merges, counted(self.merges, "merge")),
            part(self.outside_dates, "outside the dates"),
            part(self.outside_paths, "outside the paths"),
            part(self.failed, "that could not be read"),
        ]);
        write!(out, "; skipped {}.", skipped.as_deref().unwrap_or("none"))
    }
}
