//! Which commits the user's advisories have already announced.

use std::collections::HashMap;
use std::sync::Arc;

use patchsift_backport::citation::{self, MIN_HASH_DIGITS, Relation};
use patchsift_commit::Commit;
use patchsift_git::{Repository, Selection};

use crate::Mentions;
use crate::osv::Advisory;

/// A merge of more commits than this joins branches, and says nothing about any one of them.
pub(crate) const MAX_MERGED_COMMITS: usize = 30;

#[derive(Clone, Default)]
pub struct Announcements {
    /// By the start of a fixing commit's hash, each with as much of the hash as was given.
    by_commit: HashMap<String, Vec<(String, Arc<Advisory>)>>,
    /// By id and alias.
    by_name: HashMap<String, Arc<Advisory>>,
}

impl Announcements {
    pub fn new(advisories: Vec<Advisory>) -> Self {
        let mut all = Self::default();
        for advisory in advisories.into_iter().map(Arc::new) {
            advisory.fixes.iter().for_each(|fix| all.link(fix.commit.clone(), advisory.clone()));
            for name in advisory.aliases.iter().chain([&advisory.id]) {
                all.by_name.insert(name.clone(), advisory.clone());
            }
        }
        all
    }

    /// Passes what is said of a merge on to the commits that it merges, since merges are not ranked.
    pub(crate) fn resolve_merges(&mut self, repository: &Repository, selection: &Selection) {
        if self.by_commit.is_empty() {
            return;
        }
        // The scan itself reports a range that cannot be read.
        let history = |selection: &Selection| repository.history(selection).unwrap_or_default();
        for merge in history(selection).merges {
            let advisories: Vec<_> = self.linking(&merge.to_string()).cloned().collect();
            if advisories.is_empty() {
                continue;
            }
            let merged = history(&Selection::of(format!("{merge}^..{merge}"))).commits;
            for id in merged.iter().filter(|_| merged.len() <= MAX_MERGED_COMMITS) {
                advisories.iter().for_each(|advisory| self.link(id.to_string(), advisory.clone()));
            }
        }
    }

    /// Those that link the commit or its original, or that it claims to fix.
    pub(crate) fn of(&self, commit: &Commit, mentions: &Mentions) -> Vec<Arc<Advisory>> {
        if self.by_name.is_empty() {
            return Vec::new();
        }
        let originals =
            citation::hashes(&commit.message).filter(|(_, relation)| *relation == Relation::Copies);
        let hashes: Vec<String> =
            originals.map(|(hash, _)| hash).chain(commit.id.clone()).collect();
        let claimed = mentions.advisories.iter().filter(|_| mentions.claim_a_fix);
        let by_name = claimed.filter_map(|mention| self.by_name.get(&mention.id));
        let mut found: Vec<_> =
            hashes.iter().flat_map(|hash| self.linking(hash)).chain(by_name).cloned().collect();
        found.sort_by(|a, b| a.id.cmp(&b.id));
        found.dedup_by(|a, b| a.id == b.id);
        found
    }

    fn link(&mut self, hash: String, advisory: Arc<Advisory>) {
        self.by_commit.entry(hash[..MIN_HASH_DIGITS].into()).or_default().push((hash, advisory));
    }

    fn linking<'a>(&'a self, hash: &'a str) -> impl Iterator<Item = &'a Arc<Advisory>> {
        let links = hash
            .get(..MIN_HASH_DIGITS)
            .and_then(|start| self.by_commit.get(start))
            .into_iter()
            .flatten();
        links
            .filter(move |(linked, _)| hash.starts_with(linked) || linked.starts_with(hash))
            .map(|(_, advisory)| advisory)
    }
}
