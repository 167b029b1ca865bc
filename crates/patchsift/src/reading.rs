//! Reads a repository's commits with what a model needs of them: their source, and their past.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::sync::OnceLock;

use patchsift_commit::{Commit, PathFilter};
use patchsift_git::{Ancestry, Error, ObjectId, ReadOptions, Readers, Repository, batches};
use patchsift_model::history::{Trace, WINDOW};
use rayon::prelude::*;

use crate::Ranker;

/// A round's commits wait in memory until all that came before them have been glanced at.
const ROUND_PER_THREAD: usize = 512;
const LONGEST_ROUND: usize = 4096;
/// A larger commit does not wait, but is read again.
const LARGEST_HELD_BYTES: usize = 256 << 10;
const ANCESTORS_AT_ONCE: usize = 1024;
/// Beyond this, all are forgotten, and the few that are still needed are read again.
const MOST_REMEMBERED: usize = 25_000;

type Outcome = Result<Option<Commit>, Error>;

pub(crate) struct Reading {
    readers: Readers,
    /// Only for a model that reads history.
    memory: Option<Memory>,
}

struct Memory {
    ranker: Ranker,
    ancestry: Ancestry,
    /// By the commit's number in `ancestry`. `None` if it cannot be read.
    traces: HashMap<usize, Option<Trace>, rustc_hash::FxBuildHasher>,
    /// The last round's ancestors, which are mostly the next round's own commits.
    read_ahead: HashMap<ObjectId, Commit>,
}

impl Reading {
    pub fn new(repository: &Repository, with_source: bool, ranker: Option<&Ranker>) -> Self {
        let with_source = with_source || ranker.is_some_and(Ranker::needs_source);
        let memory = ranker.filter(|ranker| ranker.model().reads_history()).map(|ranker| Memory {
            ranker: ranker.clone(),
            ancestry: repository.ancestry(),
            traces: HashMap::default(),
            read_ahead: HashMap::new(),
        });
        Self { readers: repository.readers(ReadOptions { with_source }), memory }
    }

    pub fn one(&mut self, id: ObjectId) -> Result<Commit, Error> {
        let read = OnceLock::new();
        _ = self.read_each([id].into_iter(), None, |_, _, outcome| {
            ControlFlow::Break(_ = read.set(outcome))
        });
        read.into_inner().and_then(Result::transpose).unwrap_or(Err(Error::MissingObject(id)))
    }

    /// As [`Readers::read_each`].
    pub fn read_each(
        &mut self,
        commits: impl Iterator<Item = ObjectId> + Send,
        filter: Option<&PathFilter>,
        each: impl Fn(usize, ObjectId, Outcome) -> ControlFlow<()> + Sync,
    ) -> ControlFlow<()> {
        let filter = filter.filter(|filter| self.readers.is_narrowed_by(filter));
        let Some(memory) = &mut self.memory else {
            return self.readers.read_each(commits, filter, each);
        };
        let length = LONGEST_ROUND.min(ROUND_PER_THREAD * rayon::current_num_threads());
        batches(commits, length).enumerate().try_for_each(|(number, ids)| {
            memory.round(&self.readers, &ids, filter, |at, outcome| {
                each(number * length + at, ids[at], outcome)
            })
        })
    }
}

impl Memory {
    fn round(
        &mut self,
        readers: &Readers,
        ids: &[ObjectId],
        filter: Option<&PathFilter>,
        each: impl Fn(usize, Outcome) -> ControlFlow<()> + Sync,
    ) -> ControlFlow<()> {
        let Self { ranker, ancestry, traces, read_ahead } = self;
        if ancestry.count() > MOST_REMEMBERED {
            ancestry.forget();
            traces.clear();
            read_ahead.clear();
        }
        let numbers: Vec<usize> = ids.iter().map(|id| ancestry.number(*id)).collect();
        let unread: Vec<ObjectId> =
            ids.iter().filter(|id| !read_ahead.contains_key(*id)).copied().collect();
        let (mut windows, read) = rayon::join(
            || numbers.iter().map(|number| ancestry.before(*number, WINDOW)).collect::<Vec<_>>(),
            || traced(readers, &unread, filter, ranker),
        );
        let mut read = read.into_iter();
        let mut outcomes = Vec::with_capacity(ids.len());
        for (id, number) in ids.iter().zip(&numbers) {
            if let Some(commit) = read_ahead.remove(id) {
                outcomes.push(Some(Ok(Some(commit))));
            } else if let Some(Traced { held, trace }) = read.next() {
                traces.extend(trace.map(|trace| (*number, Some(trace))));
                outcomes.push(held);
            }
        }
        for ((window, number), held) in windows.iter_mut().zip(&numbers).zip(&outcomes) {
            let is_scored = matches!(held, None | Some(Ok(Some(_))));
            let trace = traces.get(number).and_then(Option::as_ref);
            if !(is_scored && trace.is_some_and(Trace::changes_code)) {
                window.clear();
            }
        }

        let ancestors = windows.par_iter().flat_map_iter(|window| window.iter().copied());
        let unknown: BTreeSet<usize> =
            ancestors.filter(|number| !traces.contains_key(number)).collect();
        for unknown in batches(unknown.into_iter(), ANCESTORS_AT_ONCE) {
            let ids: Vec<ObjectId> = unknown.iter().map(|number| ancestry.id(*number)).collect();
            if read_ahead.len() > ANCESTORS_AT_ONCE {
                read_ahead.clear();
            }
            for ((id, number), Traced { held, trace }) in
                ids.iter().zip(unknown).zip(traced(readers, &ids, None, ranker))
            {
                traces.insert(number, trace);
                if let (Some(Ok(Some(commit))), None) = (held, filter) {
                    read_ahead.insert(*id, commit);
                }
            }
        }

        let trace = |number: &usize| traces.get(number)?.as_ref();
        outcomes.into_par_iter().with_max_len(4).enumerate().try_for_each(|(at, held)| {
            let mut outcome = held.unwrap_or_else(|| readers.reader().read(ids[at]).map(Some));
            if let (Ok(Some(commit)), Some(own)) = (&mut outcome, trace(&numbers[at])) {
                commit.past =
                    own.past(commit, &Vec::from_iter(windows[at].iter().filter_map(trace)));
            }
            each(at, outcome)
        })
    }
}

struct Traced {
    /// `None` if the commit is too large to hold.
    held: Option<Outcome>,
    trace: Option<Trace>,
}

/// In the order of `ids`.
fn traced(
    readers: &Readers,
    ids: &[ObjectId],
    filter: Option<&PathFilter>,
    ranker: &Ranker,
) -> Vec<Traced> {
    readers.map(ids, filter, |outcome| {
        let commit = outcome.as_ref().ok().and_then(Option::as_ref);
        let trace = commit.map(|commit| Trace::of(commit, ranker.glance(commit)));
        let is_held = commit.is_none_or(|commit| commit.bytes() <= LARGEST_HELD_BYTES);
        Traced { held: is_held.then_some(outcome), trace }
    })
}
