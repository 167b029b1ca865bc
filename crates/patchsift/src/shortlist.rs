//! Keeps the best findings of a stream in bounded memory, and shows the copies of a fix as one.

use std::collections::{HashMap, HashSet};

use patchsift_commit::Commit;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Confidence, Finding};

/// Kept beyond twice the top, since a late arrival can turn out to join two earlier ones.
const SPARE: usize = 32;

pub(crate) struct Shortlist {
    /// `None` keeps everything.
    top: Option<usize>,
    /// Findings of this confidence are kept wherever they rank.
    always: Option<Confidence>,
    /// No lower score can still reach the top.
    floor: f64,
    next_trim: usize,
    entries: Vec<Entry>,
}

pub(crate) struct Entry {
    pub finding: Finding,
    /// Within its input.
    pub position: usize,
    /// Findings that share one are copies of each other.
    pub copy_keys: Vec<u64>,
}

/// What a cherry-pick keeps: the hunks, or else the author, the author date, the subject and the files.
pub(crate) fn copy_keys(input: usize, commit: &Commit) -> Vec<u64> {
    let names: Vec<&str> = commit.files.iter().map(|file| file.name()).collect();
    let authorship = format!("{:?}", (&commit.author, commit.authored, commit.subject(), names));
    let keys =
        patchsift_backport::patch_id(commit).into_iter().chain([xxh3_64(authorship.as_bytes())]);
    keys.map(|key| key.wrapping_add(input as u64)).collect()
}

impl Shortlist {
    pub fn new(top: Option<usize>, always: Option<Confidence>) -> Self {
        Self { top, always, floor: 0.0, next_trim: 0, entries: Vec::new() }
    }

    pub fn wants(&self, finding: &Finding) -> bool {
        finding.score >= self.floor || is_settled(finding)
    }

    pub fn offer(&mut self, entry: Entry) {
        self.entries.push(entry);
        if self.top.is_some() && self.entries.len() > self.next_trim {
            self.trim();
            self.next_trim = 2 * self.entries.len();
        }
    }

    pub fn findings(&mut self) -> impl ParallelIterator<Item = &mut Finding> {
        self.entries.par_iter_mut().map(|entry| &mut entry.finding)
    }

    /// Best first, with copies marked. It may hold more than the top.
    pub fn finish(mut self) -> Vec<Finding> {
        self.trim();
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let mut group_of_key: HashMap<u64, usize> = HashMap::new();
        for (at, entry) in self.entries.iter().enumerate() {
            let group = entry
                .copy_keys
                .iter()
                .find_map(|key| group_of_key.get(key).copied())
                .unwrap_or(groups.len());
            groups.resize(groups.len().max(group + 1), Vec::new());
            groups[group].push(at);
            entry.copy_keys.iter().for_each(|key| _ = group_of_key.entry(*key).or_insert(group));
        }
        for group in groups.iter().filter(|group| group.len() > 1) {
            self.join(group);
        }
        self.entries.into_iter().map(|entry| entry.finding).collect()
    }

    /// The oldest of a group's most convincing members stands for it. What is known of one holds for all.
    fn join(&mut self, group: &[usize]) {
        let finding = |at: &usize| &self.entries[*at].finding;
        let standing = |at: &usize| (finding(at).confidence, finding(at).mentions.claim_a_fix);
        let equals = group.iter().filter(|at| standing(at) == standing(&group[0]));
        let oldest =
            |at: &&usize| (finding(at).date, std::cmp::Reverse(self.entries[**at].position));
        let first = *equals.min_by_key(oldest).unwrap_or(&group[0]);
        let commit = finding(&first).commit.clone();
        let announced = group
            .iter()
            .map(|at| &finding(at).announced)
            .max_by_key(|all| all.len())
            .cloned()
            .unwrap_or_default();
        let decision = group.iter().find_map(|at| finding(at).decision.clone());
        for &at in group {
            let finding = &mut self.entries[at].finding;
            finding.duplicate_of = commit.clone().filter(|_| at != first);
            finding.announced = announced.clone();
            finding.decision = decision.clone();
        }
    }

    fn trim(&mut self) {
        let order = |entry: &Entry| (entry.finding.input, entry.position);
        self.entries.sort_by(|a, b| {
            b.finding.score.total_cmp(&a.finding.score).then(order(a).cmp(&order(b)))
        });
        let Some(top) = self.top else { return };
        let settled = self.entries.iter().filter(|entry| is_settled(&entry.finding));
        let mut seen: HashSet<u64> = settled.flat_map(|entry| entry.copy_keys.clone()).collect();
        let mut room = top.saturating_mul(2).saturating_add(SPARE);
        let mut floor = None;
        self.entries.retain(|Entry { finding, copy_keys, .. }| {
            if is_settled(finding) {
                return true;
            }
            let is_kept = room > 0 || self.always.is_some_and(|least| finding.confidence >= least);
            if !is_kept {
                floor.get_or_insert(finding.score);
            } else if !copy_keys.iter().any(|key| seen.contains(key)) {
                room = room.saturating_sub(1);
            }
            seen.extend(copy_keys);
            is_kept
        });
        self.floor = floor.unwrap_or(self.floor);
    }
}

/// Such a finding is kept whatever its score, and takes no room from the others.
fn is_settled(finding: &Finding) -> bool {
    !finding.announced.is_empty() || finding.decision.is_some()
}
