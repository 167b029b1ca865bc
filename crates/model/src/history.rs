//! Fixes come in runs: a file whose recent changes look like fixes is likelier to get another.

use patchsift_commit::{Commit, Past, Role, advisory};
use xxhash_rust::xxh3::xxh3_64;

use crate::sigmoid;

/// How many commits before its own a commit looks back on.
pub const WINDOW: usize = 300;
/// Only this many of a commit's code files are looked up, and this many of a file's changes counted.
const FILES: usize = 8;
const CHANGES: usize = 16;
/// Each file starts with this many imagined changes, of this chance of being a fix.
const IMAGINED: f32 = 3.0;
const USUAL_CHANCE: f32 = 0.02;

/// What later commits need to know of one.
pub struct Trace {
    /// The hashes of its code files' paths, sorted.
    paths: Box<[u64]>,
    chance: f32,
    glance: f32,
}

impl Trace {
    /// `glance` is the commit's logit by a quick model that reads no history.
    pub fn of(commit: &Commit, glance: f32) -> Self {
        let mut paths: Box<[u64]> =
            commit.files_of(Role::Code).map(|file| xxh3_64(file.path.as_bytes())).collect();
        paths.sort_unstable();
        let names_advisory = advisory::ids(&commit.message).next().is_some();
        Self {
            paths,
            chance: if names_advisory { 1.0 } else { sigmoid(glance.into()) as f32 },
            glance,
        }
    }

    /// The past of the commit that this is the trace of. `earlier` is its window, newest first.
    pub fn past(&self, commit: &Commit, earlier: &[&Self]) -> Past {
        let trends = commit.files_of(Role::Code).take(FILES).map(|file| {
            let path = xxh3_64(file.old_path.as_ref().unwrap_or(&file.path).as_bytes());
            let changes = earlier.iter().filter(|trace| trace.paths.binary_search(&path).is_ok());
            let (sum, count) =
                changes.take(CHANGES).fold((IMAGINED, IMAGINED), |(sum, count), trace| {
                    (sum + trace.chance / USUAL_CHANCE, count + 1.0)
                });
            (sum / count).ln()
        });
        // Code files come first, so this is also the position among all files.
        let (file, trend) =
            trends.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        Past { trend, file, glance: Some(self.glance) }
    }
}

#[cfg(test)]
mod tests {
    use patchsift_commit::{FileChange, Status};

    use super::*;

    #[test]
    fn the_trend_is_that_of_the_file_with_the_likeliest_fixes() {
        let commit = |paths: &[&str]| Commit {
            files: paths
                .iter()
                .map(|path| FileChange::new((*path).into(), Status::Modified))
                .collect(),
            ..Commit::default()
        };
        let earlier = [Trace::of(&commit(&["calm.c"]), -30.0), Trace::of(&commit(&["hot.c"]), 0.0)];
        let past = |paths| {
            let past = Trace::of(&commit(paths), 0.0).past(&commit(paths), &earlier.each_ref());
            (past.file, (past.trend.exp() * 100.0).round())
        };
        assert_eq!(past(&["calm.c", "hot.c", "new.c"]), (1, 700.0));
        assert_eq!(
            [past(&["calm.c"]), past(&["new.c"]), past(&[])],
            [(0, 75.0), (0, 100.0), (0, 100.0)]
        );
    }
}
