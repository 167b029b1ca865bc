//! What a copy's history and patches say about the fixes that it took.

use patchsift_commit::{Commit, FileChange, Line, LineKind, Role};
use patchsift_git::ObjectId;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use crate::citation::{self, MIN_HASH_DIGITS, Relation, plain_subject};
use crate::text::squeeze;

/// A shorter subject, like "Fix crash", is anyone's.
const MIN_SUBJECT_BYTES: usize = 12;
/// The share of a fix's changed lines that a commit with its subject must change too.
const MIN_SHARED_LINES: f64 = 0.5;

/// Commits and patches, oldest first.
#[derive(Default)]
pub struct Records {
    /// Upstream commits that the copy descends from.
    pub ancestors: FxHashSet<ObjectId>,
    entries: Vec<Entry>,
    /// Positions in `entries`, by the start of a hash that they copy or revert.
    by_hash: FxHashMap<String, Vec<(usize, String, Relation)>>,
    by_subject: FxHashMap<String, Vec<usize>>,
    reverts_by_subject: FxHashMap<String, Vec<usize>>,
    by_patch_id: FxHashMap<u64, Vec<usize>>,
}

struct Entry {
    /// For the user: a short hash or a file's name.
    name: String,
    id: Option<String>,
    changed_lines: FxHashSet<u64>,
}

/// The best that the records say of a fix.
pub(crate) struct Claim {
    pub words: String,
    /// The very change was made, not only something that is said to be it.
    pub is_exact: bool,
    pub reverted_by: Option<String>,
}

impl Records {
    /// Adds the next newer commit or patch. Without its files, only its message counts.
    pub fn add(&mut self, name: String, commit: &Commit) {
        let at = self.entries.len();
        // A patch made by `git format-patch` upstream starts with the upstream hash.
        let own = commit
            .id
            .clone()
            .filter(|_| commit.file_name.is_some())
            .map(|id| (id, Relation::Copies));
        for (hash, relation) in citation::hashes(&commit.message)
            .chain(own)
            .filter(|(_, relation)| *relation != Relation::Mentions)
        {
            self.by_hash
                .entry(hash[..MIN_HASH_DIGITS].into())
                .or_default()
                .push((at, hash, relation));
        }
        let subject = commit.subject();
        if let Some(reverted) = citation::reverted_subject(&subject) {
            self.reverts_by_subject.entry(plain_subject(reverted)).or_default().push(at);
        }
        self.by_subject.entry(plain_subject(&subject)).or_default().push(at);
        if let Some(id) = patch_id(commit) {
            self.by_patch_id.entry(id).or_default().push(at);
        }
        self.entries.push(Entry {
            name,
            id: commit.id.clone(),
            changed_lines: changed_lines(commit).collect(),
        });
    }

    pub(crate) fn claim(&self, id: ObjectId, fix: &Commit) -> Option<Claim> {
        let (hash, subject) = (id.to_string(), plain_subject(&fix.subject()));
        let lines: Vec<u64> = changed_lines(fix).collect();
        let is_similar = |at: &usize| {
            let shared =
                lines.iter().filter(|line| self.entries[*at].changed_lines.contains(line)).count();
            subject.len() >= MIN_SUBJECT_BYTES
                && shared > 0
                && shared as f64 >= MIN_SHARED_LINES * lines.len() as f64
        };
        let same_patch = patch_id(fix).and_then(|id| self.by_patch_id.get(&id)?.last().copied());
        let citing = self.citing(&hash, Relation::Copies).max();
        let same_subject =
            self.by_subject.get(&subject).and_then(|all| all.iter().copied().rfind(is_similar));
        let name = |at: usize| &self.entries[at].name;

        let is_ancestor = self.ancestors.contains(&id);
        let words = is_ancestor
            .then(|| "your history holds this commit".to_owned())
            .or(same_patch.map(|at| format!("{} has the same patch-id", name(at))))
            .or(citing.map(|at| format!("{} cites this commit", name(at))))
            .or(same_subject
                .map(|at| format!("{} has the same subject and similar changes", name(at))))?;

        // It may have been taken again after a revert, so only the latest word counts.
        let taken = [same_patch, citing, same_subject].into_iter().flatten();
        let own_hashes =
            taken.clone().filter_map(|at| self.entries[at].id.as_deref()).chain([&*hash]);
        let by_hash = own_hashes.flat_map(|hash| self.citing(hash, Relation::Reverts));
        let revert = by_hash
            .chain(self.reverts_by_subject.get(&subject).into_iter().flatten().copied())
            .max();
        let reverted_by =
            revert.filter(|revert| Some(*revert) >= taken.max()).map(|at| name(at).clone());
        Some(Claim { words, is_exact: is_ancestor || same_patch.is_some(), reverted_by })
    }

    fn citing<'a>(&'a self, hash: &'a str, wanted: Relation) -> impl Iterator<Item = usize> + 'a {
        let all = hash
            .get(..MIN_HASH_DIGITS)
            .and_then(|start| self.by_hash.get(start))
            .into_iter()
            .flatten();
        all.filter(move |(_, cited, relation)| *relation == wanted && hash.starts_with(cited))
            .map(|(at, ..)| *at)
    }
}

/// Hashes a line with its marker and without its white space.
fn squeezed(line: Line) -> u64 {
    let mut bytes = Vec::with_capacity(line.text.len());
    squeeze(line.text.as_bytes(), &mut bytes);
    xxh3_64_with_seed(&bytes, line.kind as u64)
}

fn changed_lines(commit: &Commit) -> impl Iterator<Item = u64> {
    let lines = commit
        .files_of(Role::Code)
        .flat_map(FileChange::lines)
        .filter(|line| line.kind != LineKind::Context);
    lines.map(squeezed)
}

/// Equal for two commits with the same hunks in code files of the same names, white space and
/// line numbers aside. `None` where there is no code, or it was not all read.
pub fn patch_id(commit: &Commit) -> Option<u64> {
    let mut hash = Xxh3::new();
    let mut has_lines = false;
    for file in commit.files_of(Role::Code) {
        if file.truncated || commit.is_incomplete() {
            return None;
        }
        hash.update(file.name().as_bytes());
        for line in file.lines() {
            has_lines = true;
            hash.update(&squeezed(line).to_le_bytes());
        }
    }
    has_lines.then(|| hash.digest())
}
