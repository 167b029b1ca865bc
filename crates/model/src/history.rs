//! Fixes come in runs: a commit is likelier to be one if the recent changes to its files, to their
//! folders or by its author look like fixes.

use patchsift_commit::{Commit, Past, Role, advisory};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::sigmoid;

/// How many commits before its own a commit looks back on.
pub const WINDOW: usize = 300;
/// Only this many of a commit's code files are looked up, and this many changes to each counted.
const FILES: usize = 8;
const CHANGES: usize = 16;
/// Every count starts with this many imagined changes of the usual chance, so no history is a trend of 0.
const IMAGINED: f32 = 2.0;
const USUAL_CHANCE: f32 = 0.06;
/// Beside the file's own trend.
const FOLDER_WEIGHT: f32 = 0.5;
const AUTHOR_WEIGHT: f32 = 0.65;

/// What later commits need to know of one.
pub struct Trace {
    /// The hashes of its code files, their folders and its author, sorted. Empty if it changes no code.
    keys: Box<[u64]>,
    chance: f32,
    glance: f32,
}

/// The file, its folder and the author.
fn keys(commit: &Commit, path: &str) -> [u64; 3] {
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let author = commit.author.as_deref().unwrap_or_default();
    [(path, 0), (folder, 1), (author, 2)]
        .map(|(text, kind)| xxh3_64_with_seed(text.as_bytes(), kind))
}

impl Trace {
    /// `glance` is the commit's logit by a quick model that reads no history.
    pub fn of(commit: &Commit, glance: f32) -> Self {
        let mut keys: Vec<u64> =
            commit.files_of(Role::Code).flat_map(|file| keys(commit, &file.path)).collect();
        keys.sort_unstable();
        keys.dedup();
        let names_advisory = advisory::ids(&commit.message).next().is_some();
        let chance = if names_advisory { 1.0 } else { sigmoid(glance.into()) as f32 };
        Self { keys: keys.into(), chance, glance }
    }

    pub fn changes_code(&self) -> bool {
        !self.keys.is_empty()
    }

    /// The past of the commit that this is the trace of. `earlier` is its window, newest first.
    pub fn past(&self, commit: &Commit, earlier: &[&Self]) -> Past {
        let trend = |key: u64| {
            let changes = earlier.iter().filter(|trace| trace.keys.binary_search(&key).is_ok());
            let add =
                |(sum, count), trace: &&Self| (sum + trace.chance / USUAL_CHANCE, count + 1.0);
            let (sum, count): (f32, f32) = changes.take(CHANGES).fold((IMAGINED, IMAGINED), add);
            (sum / count).ln()
        };
        let files = commit.files_of(Role::Code).take(FILES);
        let all: Vec<[u64; 3]> =
            files.map(|file| keys(commit, file.old_path.as_ref().unwrap_or(&file.path))).collect();
        // Code files come first, so a position among them is one among all files.
        let [(file, own), (_, folder), (_, author)] = [0, 1, 2].map(|kind| {
            let distinct =
                (0..all.len()).filter(|at| *at == 0 || all[*at][kind] != all[at - 1][kind]);
            distinct
                .map(|at| (at, trend(all[at][kind])))
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .unwrap_or_default()
        });
        Past {
            trend: own + FOLDER_WEIGHT * folder + AUTHOR_WEIGHT * author,
            file,
            glance: Some(self.glance),
        }
    }
}

#[cfg(test)]
mod tests {
    use patchsift_commit::{FileChange, Status};

    use super::*;

    #[test]
    fn files_folders_and_authors_each_carry_a_trend() {
        let commit = |author: &str, paths: &[&str]| Commit {
            author: Some(author.into()),
            files: paths
                .iter()
                .map(|path| FileChange::new((*path).into(), Status::Modified))
                .collect(),
            ..Commit::default()
        };
        let earlier = [
            Trace::of(&commit("a", &["calm/a.c"]), -30.0),
            Trace::of(&commit("b", &["hot/b.c"]), 0.0),
        ];
        let past = |commit: Commit| Trace::of(&commit, 0.0).past(&commit, &earlier.each_ref());
        let hot = ((2.0f32 + 0.5 / 0.06) / 3.0).ln();
        for (author, path, trend) in [
            ("c", "hot/b.c", 1.5 * hot),
            ("c", "hot/new.c", 0.5 * hot),
            ("b", "new.c", 0.65 * hot),
            ("c", "new.c", 0.0),
            ("b", "README", 0.0),
        ] {
            assert!((past(commit(author, &[path])).trend - trend).abs() < 1e-5, "{author} {path}");
        }
        assert!(past(commit("c", &["calm/a.c"])).trend < 0.0);
        assert_eq!(past(commit("c", &["calm/a.c", "hot/b.c", "new.c"])).file, 1);
    }
}
