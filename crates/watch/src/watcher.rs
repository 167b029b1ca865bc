//! One round over the watched repositories.
//!
//! A repository's tips move only once all commits below them are stored, so a round that is cut
//! short is taken up by the next.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use anyhow::{Context, Result};
use patchsift::{Confidence, Input, Progress, Ranker, Stream, Tally, registry};
use patchsift_git::remote::Transfer;
use patchsift_git::{ObjectId, Repository, Selection};
use patchsift_model::Bundle;

use crate::Store;
use crate::store::{Scored, Watched};

/// Fetching mostly waits, and one remote that hangs should not hold up the others.
const FETCHES_AT_ONCE: usize = 4;

pub struct Watcher {
    model: String,
    bundle: Bundle,
    fingerprint: String,
    /// Most rounds have nothing to score.
    ranker: OnceCell<Ranker>,
    transfer: Transfer,
    notify: Option<Confidence>,
}

#[derive(Default)]
pub struct Round {
    pub repositories: usize,
    pub up_to_date: usize,
    pub scored: usize,
    pub found: usize,
    /// One for each repository that is not up to date.
    pub problems: Vec<String>,
}

/// How a repository's branches differ from when it was last scored.
struct Change {
    input: Input,
    tips: Vec<ObjectId>,
    /// Newest first.
    added: Vec<ObjectId>,
    gone: Vec<ObjectId>,
}

impl Watcher {
    /// New findings that reach `notify` wait for the webhook.
    pub fn new(model: &str, timeout: Duration, notify: Option<Confidence>) -> Result<Self> {
        let bundle = registry::bundle(model)?;
        let transfer = Transfer { timeout: Some(timeout), ignores_head: true, folder: None };
        let fingerprint = bundle.fingerprint()?;
        Ok(Self {
            model: model.into(),
            bundle,
            fingerprint,
            ranker: OnceCell::new(),
            transfer,
            notify,
        })
    }

    /// Only a fault of the database or the model is an error.
    pub fn run(&self, store: &Store, progress: &dyn Progress) -> Result<Round> {
        let watched = store.watched()?;
        let mut round = Round { repositories: watched.len(), ..Round::default() };
        let (waiting, mut outcomes) = (Mutex::new(watched.iter()), Vec::new());
        let (transfer, fingerprint) = (&self.transfer, &self.fingerprint);
        std::thread::scope(|scope| {
            let (sender, fetched) = mpsc::sync_channel(FETCHES_AT_ONCE);
            for sender in vec![sender; FETCHES_AT_ONCE] {
                let next = || waiting.lock().expect("no thread panics with the lock").next();
                scope.spawn(move || {
                    std::iter::from_fn(next).all(|one| {
                        sender.send((one, Change::fetch(one, transfer, fingerprint))).is_ok()
                    })
                });
            }
            for (one, change) in fetched {
                let problem = match change {
                    Ok(None) => None,
                    Ok(Some(change)) => self.score(one, change, store, &mut round, progress)?,
                    Err(error) => Some(format!("{error:#}")),
                };
                round.up_to_date += usize::from(problem.is_none());
                round.problems.extend(problem.clone());
                outcomes.push((one.id, problem));
            }
            anyhow::Ok(())
        })?;
        store.record_outcomes(&outcomes)?;
        Ok(round)
    }

    /// Returns why the repository is not up to date, if it is not.
    fn score(
        &self,
        one: &Watched,
        Change { input, tips, added, gone }: Change,
        store: &Store,
        round: &mut Round,
        progress: &dyn Progress,
    ) -> Result<Option<String>> {
        if self.ranker.get().is_none() {
            _ = self.ranker.set(Ranker::new(&self.model, &self.bundle)?);
        }
        let ranker = self.ranker.get().context("the model is not loaded")?;
        // Oldest first, so that a fix is found before its copies, and ids follow history.
        let mut unscored = store.unscored(one.id, &added, &self.fingerprint)?;
        unscored.reverse();
        progress.start(&one.source.name, unscored.len());
        let (mut stream, mut tally) =
            (Stream::of_commits(input, unscored, ranker.clone()), Tally::default());
        let keep = |finding, commit| Scored::new(finding, &commit);
        while let Some(batch) = stream.next(&mut tally, progress, keep) {
            let batch: Vec<Scored> = batch.into_iter().collect::<Result<_>>()?;
            round.found +=
                store.insert(one.id, &batch, [&self.model, &self.fingerprint], self.notify)?;
            round.scored += batch.len();
        }
        if tally.everything_was_read() {
            store.advance(one.id, &tips, &self.fingerprint, [&gone, &added])?;
        }
        let incomplete =
            format!("{}: the clone is shallow or partial: watch a full one", one.source.name);
        Ok(tally.problems.into_iter().next().or((tally.incomplete > 0).then_some(incomplete)))
    }
}

impl Change {
    /// `None` if there is none. An error names the repository.
    fn fetch(one: &Watched, transfer: &Transfer, fingerprint: &str) -> Result<Option<Self>> {
        let name = || one.source.name.clone();
        let address = Path::new(&one.source.address);
        // Otherwise a folder that lost its `.git` would be read as part of the repository around it.
        anyhow::ensure!(
            one.source.is_url() || Repository::is_at(address),
            "{}: the repository is gone",
            name()
        );
        let input = Input::open_with(address, transfer)?;
        let repository =
            input.repository().with_context(|| format!("{}: not a repository", name()))?;
        let mut tips = Vec::new();
        for prefix in ["refs/heads/", "refs/remotes/"] {
            tips.extend(
                repository.references(prefix).with_context(name)?.into_iter().map(|(_, id)| id),
            );
        }
        // A checkout of a tag may have no branch at all.
        tips.extend(repository.resolve("HEAD"));
        tips.sort_unstable();
        tips.dedup();
        let is_same_model = one.scored_by.as_deref() == Some(fingerprint);
        if is_same_model && tips == one.tips {
            return Ok(None);
        }

        // After a force push, git may have dropped an old tip.
        let old_tips = repository.held(&one.tips);
        let between = |tips: &[ObjectId], hidden: &[ObjectId]| {
            if tips.is_empty() {
                return Ok(Vec::new());
            }
            let words = tips
                .iter()
                .map(|id| format!("{id} "))
                .chain(hidden.iter().map(|id| format!("^{id} ")));
            let committed = one.since.unwrap_or(i64::MIN)..=i64::MAX;
            let history = repository.history(&Selection { revisions: words.collect(), committed });
            history.map(|history| history.commits).with_context(name)
        };
        let added = between(&tips, if is_same_model { &old_tips } else { &[] })?;
        let gone = between(&old_tips, &tips)?;
        Ok(Some(Self { input, tips, added, gone }))
    }
}
