//! What became of each fix upstream: its first release, its follow-ups and its reverts.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use globset::GlobMatcher;
use patchsift_backport::citation::{self, MIN_HASH_DIGITS, Relation};
use patchsift_commit::Commit;
use patchsift_git::{History, ObjectId, Repository};
use regex::Regex;
use rustc_hash::FxHashMap;

use crate::{Finding, FollowUp, Release};

/// A ticket with more commits than this tracks a project, not a fix.
const MAX_COMMITS_OF_A_TICKET: usize = 6;
const MAX_FOLLOW_UPS: usize = 20;
/// Other branches may hold work that was abandoned, and count only once they are tagged or scanned.
const MAIN_BRANCHES: [&str; 7] =
    ["main", "master", "trunk", "develop", "devel", "next", "unstable"];

/// A version after an optional name: `v1.2`, `curl-8_4_0`, `OpenSSL_1_1_1w`.
static RELEASE_TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?-u)^([A-Za-z]+\d?[-_/])*[A-Za-z]?\d+([-._]\d+)*([a-z]|[-._]?(?i:final|release|ga))?$",
    )
    .expect("the pattern is valid")
});

fn looks_released(tag: &str) -> bool {
    const EARLY: [&str; 8] =
        ["rc", "alpha", "beta", "pre", "preview", "dev", "nightly", "snapshot"];
    let mut words = tag.split(|c: char| !c.is_ascii_alphabetic());
    RELEASE_TAG.is_match(tag) && !words.any(|word| EARLY.contains(&&*word.to_ascii_lowercase()))
}

/// Commits go by their positions in `nodes`. It holds a whole history, so it keeps little of each.
#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
    positions: FxHashMap<ObjectId, usize>,
    /// Those of each node in turn.
    parents: Vec<usize>,
    /// By the start of the hash that they cite.
    citers: HashMap<String, Vec<(usize, String, Relation)>>,
    by_ticket: HashMap<u32, Vec<usize>>,
    reverts_by_subject: HashMap<String, Vec<usize>>,
    /// The subject and tickets of each commit that could be a follow-up.
    citations: FxHashMap<usize, (String, Vec<u32>)>,
}

struct Node {
    id: ObjectId,
    /// In [`Graph::parents`].
    parents: Range<u32>,
    /// Its date, raised where need be to lie after its parents'.
    order: i64,
}

/// A repository's commits from the oldest selected one on.
pub(crate) struct Lineage {
    graph: Graph,
    tags: Vec<(String, ObjectId)>,
    /// For each node, its first tag's position in `tags`.
    releases: Vec<Option<usize>>,
}

impl Lineage {
    pub fn read(
        repository: &Repository,
        selected: &History,
        tag_pattern: Option<&GlobMatcher>,
    ) -> Result<Self> {
        let mut tags = repository.references("refs/tags/")?;
        tags.retain(|(name, _)| {
            tag_pattern.map_or_else(|| looks_released(name), |glob| glob.is_match(name))
        });
        if let Some(glob) = tag_pattern {
            ensure!(
                !tags.is_empty(),
                "no tag matches `{}`: give a glob, as for `git tag --list`",
                glob.glob()
            );
        }
        let mut tips = selected.tips.clone();
        tips.extend(tags.iter().map(|(_, id)| *id).chain(repository.resolve("HEAD")));
        for (name, id) in
            [repository.references("refs/heads/")?, repository.references("refs/remotes/")?]
                .concat()
        {
            tips.extend(
                MAIN_BRANCHES.contains(&name.rsplit('/').next().unwrap_or_default()).then_some(id),
            );
        }
        // A run of wrong dates can stop a walk from the tips short of a selected commit.
        tips.splice(..0, selected.commits.iter().copied());
        let graph = Graph::read(repository, &tips, selected.oldest.unwrap_or(i64::MAX))?;
        Ok(Self { releases: graph.first_releases(&tags), graph, tags })
    }

    pub fn complete(&self, finding: &mut Finding) {
        let Self { graph, tags, releases } = self;
        if let Some(&at) = finding.object_id().and_then(|id| graph.positions.get(&id)) {
            finding.order = graph.nodes[at].order;
            finding.release = releases[at].map(|tag| Release {
                tag: tags[tag].0.clone(),
                order: graph.nodes[graph.positions[&tags[tag].1]].order,
            });
            finding.follow_ups = graph.follow_ups(at, &finding.subject);
        }
    }
}

impl Graph {
    fn read(repository: &Repository, tips: &[ObjectId], since: i64) -> Result<Self> {
        let (mut graph, mut parent_ids) = (Self::default(), Vec::new());
        repository.walk(tips, since, |id, parents, commit| {
            if parents.len() < 2 {
                graph.note_citations(graph.nodes.len(), &commit);
            }
            let first = parent_ids.len() as u32;
            parent_ids.extend(parents);
            let (parents, order) = (first..parent_ids.len() as u32, commit.committed.unwrap_or(0));
            graph.nodes.push(Node { id, parents, order });
        })?;
        graph.nodes.shrink_to_fit();
        graph.positions = graph.nodes.iter().map(|node| node.id).zip(0..).collect();
        let position = |id| graph.positions.get(id).copied().unwrap_or(usize::MAX);
        graph.parents = parent_ids.iter().map(position).collect();
        graph.order_after_parents();
        Ok(graph)
    }

    fn note_citations(&mut self, at: usize, commit: &Commit) {
        let (subject, mut cites) = (commit.subject(), false);
        for (hash, relation) in citation::hashes(&commit.message) {
            self.citers
                .entry(hash[..MIN_HASH_DIGITS].into())
                .or_default()
                .push((at, hash, relation));
            cites = true;
        }
        if let Some(reverted) = citation::reverted_subject(&subject) {
            self.reverts_by_subject.entry(citation::plain_subject(reverted)).or_default().push(at);
            cites = true;
        }
        let mut tickets: Vec<u32> = citation::ticket_numbers(&commit.message).collect();
        tickets.sort_unstable();
        tickets.dedup();
        tickets.iter().for_each(|ticket| self.by_ticket.entry(*ticket).or_default().push(at));
        if cites || !tickets.is_empty() {
            self.citations.insert(at, (subject, tickets));
        }
    }

    /// Those that the walk reached.
    fn parents(&self, at: usize) -> impl Iterator<Item = usize> {
        let Range { start, end } = self.nodes[at].parents;
        self.parents[start as usize..end as usize].iter().copied().filter(|at| *at != usize::MAX)
    }

    fn order_after_parents(&mut self) {
        let mut seen = vec![false; self.nodes.len()];
        let mut waiting: Vec<(usize, bool)> = (0..self.nodes.len()).map(|at| (at, false)).collect();
        while let Some((at, parents_are_done)) = waiting.pop() {
            if parents_are_done {
                let after_parents =
                    self.parents(at).map(|parent| self.nodes[parent].order.saturating_add(1));
                self.nodes[at].order = after_parents.fold(self.nodes[at].order, i64::max);
            } else if !std::mem::replace(&mut seen[at], true) {
                waiting.push((at, true));
                waiting.extend(self.parents(at).map(|parent| (parent, false)));
            }
        }
    }

    /// For each node, the earliest tag that it is an ancestor of.
    fn first_releases(&self, tags: &[(String, ObjectId)]) -> Vec<Option<usize>> {
        let placed = tags.iter().enumerate();
        let mut placed: Vec<_> =
            placed.filter_map(|(tag, (_, id))| Some((*self.positions.get(id)?, tag))).collect();
        // Of several tags on one commit, the longest says most: `v1.2.0` before `v1`.
        placed.sort_by_key(|(at, tag)| {
            let name = &tags[*tag].0;
            (self.nodes[*at].order, std::cmp::Reverse(name.len()), name)
        });
        let mut releases = vec![None; self.nodes.len()];
        for (tip, tag) in placed {
            let mut waiting = vec![tip];
            while let Some(at) = waiting.pop() {
                if releases[at].is_none() {
                    releases[at] = Some(tag);
                    waiting.extend(self.parents(at));
                }
            }
        }
        releases
    }

    fn citing(&self, at: usize) -> impl Iterator<Item = (usize, Relation)> {
        let hash = self.nodes[at].id.to_string();
        let citers = self.citers.get(&hash[..MIN_HASH_DIGITS]).into_iter().flatten();
        citers
            .filter(move |(_, cited, _)| hash.starts_with(cited))
            .map(|(citer, _, relation)| (*citer, *relation))
    }

    /// Later commits that cite the fix or one of its follow-ups, or that share its ticket. Oldest first.
    fn follow_ups(&self, fix: usize, subject: &str) -> Vec<FollowUp> {
        let subject = citation::plain_subject(subject);
        let copies: HashSet<usize> = self
            .citing(fix)
            .filter(|(_, relation)| *relation == Relation::Copies)
            .map(|(at, _)| at)
            .collect();
        let by_subject = self
            .reverts_by_subject
            .get(&subject)
            .into_iter()
            .flatten()
            .map(|at| (*at, Relation::Reverts));
        let tickets = self.citations.get(&fix).into_iter().flat_map(|(_, tickets)| tickets);
        let tickets = tickets.map(|ticket| &self.by_ticket[ticket]);
        let by_ticket =
            tickets.filter(|commits| commits.len() <= MAX_COMMITS_OF_A_TICKET).flatten();
        let mut found: Vec<(usize, Relation)> = self
            .citing(fix)
            .chain(by_subject)
            .chain(by_ticket.map(|at| (*at, Relation::Mentions)))
            .collect();
        found.sort_by_key(|(at, relation)| (self.nodes[*at].order, *relation != Relation::Reverts));

        // The same follow-up on other branches has the same subject.
        let mut subjects = HashSet::from([subject]);
        let mut follow_ups = Vec::new();
        let mut next = 0;
        while let Some(&(at, relation)) =
            found.get(next).filter(|_| follow_ups.len() < MAX_FOLLOW_UPS)
        {
            next += 1;
            let (Node { id, order, .. }, (subject, _)) = (&self.nodes[at], &self.citations[&at]);
            if *order >= self.nodes[fix].order
                && !copies.contains(&at)
                && subjects.insert(citation::plain_subject(subject))
            {
                let is_revert = relation == Relation::Reverts;
                follow_ups.push(FollowUp {
                    commit: id.to_string(),
                    subject: subject.clone(),
                    is_revert,
                    order: *order,
                    status: None,
                });
                let further = self.citing(at).filter(|(_, relation)| *relation != Relation::Copies);
                found.extend(further.map(|(at, _)| (at, Relation::Mentions)));
            }
        }
        follow_ups.sort_by_key(|follow_up| follow_up.order);
        follow_ups
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn release_tags_are_told_from_others() {
        assert!(
            ["v1", "8.4.0", "curl-8_4_0", "OpenSSL_1_1_1w", "n6.1", "4.1.0.Final", "rel/2.0"]
                .iter()
                .all(|tag| looks_released(tag))
        );
        assert!(
            !["v1.0-rc1", "v2.0.0-beta.1", "1.6a1", "nightly", "rc-8_22_0-1"]
                .iter()
                .any(|tag| looks_released(tag))
        );
    }
}
