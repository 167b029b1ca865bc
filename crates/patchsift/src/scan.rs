//! Scores the commits of several inputs and ranks them.

use std::sync::{Mutex, mpsc};

use globset::GlobMatcher;
use patchsift_commit::{Commit, FileChange};
use patchsift_git::{ReadOptions, Repository};
use patchsift_model::Progress;
use rayon::prelude::*;

use crate::input::Visit;
use crate::lineage::Lineage;
use crate::reading::Reading;
use crate::shortlist::{Entry, Shortlist, copy_keys};
use crate::{Announcements, Confidence, Config, Finding, Input, Ranker, Scope, Tally, forge};

/// The hunk lines that a finding keeps for a report, beside the hunks that hold its evidence.
const KEPT_DIFF_LINES: usize = 150;

/// What to read and what to list.
#[derive(Clone, Default)]
pub struct Query {
    pub scope: Scope,
    /// `None` lists every commit, with copies and those already decided.
    pub top: Option<usize>,
    pub config: Config,
    /// Which tags are releases. By default, those that look like a final version.
    pub tag_pattern: Option<GlobMatcher>,
    pub announcements: Announcements,
    pub only_unannounced: bool,
    /// Whether findings keep their hunks. Low-confidence ones of a whole history never do.
    pub with_diffs: bool,
}

/// Best first. Equal scores keep the order of their inputs. What cannot be read is tallied and stops nothing.
pub fn scan(
    inputs: &[Input],
    query: &Query,
    ranker: &Ranker,
    tally: &mut Tally,
    progress: &dyn Progress,
) -> Vec<Finding> {
    let mut findings = candidates(inputs, query, ranker, None, tally, progress);
    query.keep_top(&mut findings);
    add_evidence(inputs, query, ranker, &mut findings, tally);

    findings
}

/// The top and somewhat more, with all that reach the confidence `always`.
pub(crate) fn candidates(
    inputs: &[Input],
    query: &Query,
    ranker: &Ranker,
    always: Option<Confidence>,
    tally: &mut Tally,
    progress: &dyn Progress,
) -> Vec<Finding> {
    let shared = Mutex::new(Shortlist::new(query.top, always));
    let shortlist = || shared.lock().expect("no thread panics with the lock");
    let mut announcements = query.announcements.clone();
    for (number, input) in inputs.iter().enumerate() {
        if let Some(repository) = input.repository() {
            announcements.resolve_merges(repository, &query.scope.selection);
        }
        let visit = |position, source: &str, commit: Commit| {
            let mut finding = Finding { input: number, ..ranker.assess(&commit, source) };
            finding.announced = announcements.of(&commit, &finding.mentions);
            let decision = commit.id.as_ref().and_then(|id| query.config.decision_on(id));
            finding.decision = decision.map(|decision| decision.reason.clone());
            if shortlist().wants(&finding) {
                // Patch files are each listed: the user chose to keep them.
                let copy_keys =
                    input.repository().map_or(Vec::new(), |_| copy_keys(number, &commit));
                // Explaining every unlikely commit of a history would take as long as scoring it.
                let is_explained = query.top.is_some() || finding.is_likely();
                if is_explained && !query.explains_last(input) {
                    query.explain(ranker, &mut finding, commit);
                }
                shortlist().offer(Entry { finding, position, copy_keys });
            }
        };
        let Some(repository) = input.repository() else {
            input.read_patches(&query.scope, tally, progress, visit);
            continue;
        };
        let lineage = read_history(input, repository, query, ranker, tally, progress, visit);
        let home_page = forge::home_page_of(repository);
        shortlist().findings().filter(|finding| finding.input == number).for_each(|finding| {
            finding.home_page = home_page.clone();
            lineage.iter().for_each(|lineage| lineage.complete(finding));
        });
    }

    let mut findings = shared.into_inner().expect("no thread panics with the lock").finish();
    findings.retain(|finding| {
        let is_announced = query.only_unannounced && !finding.announced.is_empty();
        let is_decided = query.top.is_some() && finding.decision.is_some();
        tally.announced += usize::from(is_announced);
        tally.decided += usize::from(is_decided && !is_announced);
        !is_announced && !is_decided && (query.top.is_none() || finding.duplicate_of.is_none())
    });
    findings
}

/// Selecting the commits, and then tracing their lineage, takes one thread. The others score meanwhile.
fn read_history(
    input: &Input,
    repository: &Repository,
    query: &Query,
    ranker: &Ranker,
    tally: &mut Tally,
    progress: &dyn Progress,
    visit: impl Visit + Send,
) -> Option<Lineage> {
    let Scope { selection, paths } = &query.scope;
    let (sender, commits) = mpsc::channel();
    let mut reading = Reading::new(repository, false, Some(ranker));
    progress.start(&input.name, 0);
    // The first closure runs first, so even a lone thread never waits for itself.
    let ((selected, lineage), ()) = rayon::join(
        || {
            let selected = repository.history_with(selection, move |id| _ = sender.send(id));
            let history = selected.as_ref().ok().filter(|history| !history.commits.is_empty());
            let lineage = history.map(|history| {
                progress.set_steps(history.commits.len());
                Lineage::read(repository, history, query.tag_pattern.as_ref())
            });
            (selected, lineage)
        },
        || input.read_commits(&mut reading, commits.into_iter(), paths, tally, progress, visit),
    );
    input.account(selected, tally);
    lineage?.map_err(|error| tally.fail(&input.name, error)).ok()
}

impl Query {
    /// Most of a shortlist never reaches the top, and a repository's commits can be read again.
    fn explains_last(&self, input: &Input) -> bool {
        self.top.is_some() && input.repository().is_some()
    }

    fn explain(&self, ranker: &Ranker, finding: &mut Finding, commit: Commit) {
        ranker.add_evidence(finding, &commit);
        if self.with_diffs {
            finding.diff = kept_diff(commit, finding);
        }
    }

    /// Announced fixes stay wherever they rank.
    pub(crate) fn keep_top(&self, findings: &mut Vec<Finding>) {
        let mut ranks = 0..self.top.unwrap_or(usize::MAX);
        findings.retain(|finding| ranks.next().is_some() || !finding.announced.is_empty());
    }
}

/// Gives evidence to the findings that [`candidates`] left without.
pub(crate) fn add_evidence(
    inputs: &[Input],
    query: &Query,
    ranker: &Ranker,
    findings: &mut [Finding],
    tally: &mut Tally,
) {
    for (number, input) in inputs.iter().enumerate().filter(|(_, input)| query.explains_last(input))
    {
        let Some(repository) = input.repository() else { continue };
        let readers = repository.readers(ReadOptions { with_source: ranker.needs_source() });
        let own = findings.par_iter_mut().filter(|finding| finding.input == number);
        let explained = own.try_for_each_init(
            || readers.reader(),
            |reader, finding| {
                let Some(id) = finding.object_id() else { return Ok(()) };
                let past = finding.past;
                reader
                    .read(id)
                    .map(|commit| query.explain(ranker, finding, Commit { past, ..commit }))
            },
        );
        if let Err(error) = explained {
            tally.fail(&input.name, error);
        }
    }
}

fn kept_diff(commit: Commit, finding: &Finding) -> Vec<FileChange> {
    let mut room = KEPT_DIFF_LINES;
    let mut files = commit.files;
    for file in &mut files {
        file.excerpts.clear();
        file.hunks.retain(|hunk| {
            let is_kept =
                room > 0 || hunk.lines().any(|line| finding.evidence.has_line(&file.path, line));
            room = room.saturating_sub(hunk.line_count());
            file.truncated |= !is_kept;
            is_kept
        });
    }
    files.retain(|file| !file.hunks.is_empty());
    files
}
