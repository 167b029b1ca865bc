//! Says which of an upstream's likely fixes a copy lacks.

use anyhow::{Context, Result, ensure};
use patchsift_backport::{Records, Status, Tree, Verdict, judge, shares_code};
use patchsift_git::{ObjectId, ReadOptions, Reader, remote};
use patchsift_model::Progress;
use rayon::prelude::*;

use crate::downstream::{Downstream, OwnCopy};
use crate::scan::{Query, add_evidence, candidates};
use crate::{Confidence, Finding, Input, Ranker, Tally};

/// A distribution can ship a fix under embargo before upstream commits it.
const EMBARGO_SECONDS: i64 = 90 * 86_400;

/// Fewer checks at a time would leave threads idle.
const MIN_BATCH: usize = 16;

pub struct Lacking {
    /// Those that need action first, each part best first. Each has a verdict.
    pub findings: Vec<Finding>,
    /// The status of every commit that was checked, listed or not.
    pub checked: Vec<Status>,
}

/// Checks the top, and goes on through the likely fixes until as many need action: a top that is
/// all present must not hide a likely fix below it.
pub fn missing(
    upstream: &Input,
    copy: &OwnCopy,
    query: &Query,
    ranker: &Ranker,
    tally: &mut Tally,
    progress: &dyn Progress,
) -> Result<Lacking> {
    let repository = upstream.repository().with_context(|| {
        format!("{}: the upstream must be a repository or a git URL", upstream.name)
    })?;
    let copy_name = remote::without_credentials(copy.place);
    let downstream = Downstream::open(copy, repository, tally).context(copy_name.clone())?;
    let inputs = std::slice::from_ref(upstream);
    let mut findings = candidates(inputs, query, ranker, Some(Confidence::Medium), tally, progress);
    let mut ranks = 0..query.top.unwrap_or(usize::MAX);
    findings.retain(|finding| ranks.next().is_some() || finding.is_likely());

    let by_age = |finding: &&Finding| (finding.order, finding.date);
    let ends = [findings.iter().max_by_key(by_age), findings.iter().min_by_key(by_age)];
    let [Some(newest), Some(oldest)] = ends.map(|finding| finding?.object_id()) else {
        return Ok(Lacking { findings, checked: Vec::new() });
    };
    let follow_ups = findings
        .iter()
        .flat_map(|finding| &finding.follow_ups)
        .filter_map(|follow_up| follow_up.commit.parse().ok());
    let ids: Vec<ObjectId> =
        findings.iter().filter_map(Finding::object_id).chain(follow_ups).collect();
    let since =
        findings.iter().filter_map(|finding| finding.date).min().unwrap_or(0) - EMBARGO_SECONDS;
    let (records, related) = rayon::join(
        || downstream.records(&ids, since, newest),
        || {
            let later = Tree::of_commit(repository, newest, None)?;
            // A copy much older than the range's end may be like only its start.
            let is_related = shares_code(&later, &downstream.tree)
                || shares_code(&Tree::of_commit(repository, oldest, None)?, &downstream.tree);
            anyhow::Ok((later, is_related))
        },
    );
    let (later, is_related) = related?;
    let records = records.context(copy_name.clone())?;
    ensure!(
        is_related || !records.ancestors.is_empty(),
        "{copy_name} shares no code with {}: if it holds a copy, point --in at that folder",
        upstream.name
    );

    progress.start("checking your copy", findings.len());
    let readers = repository.readers(ReadOptions::default());
    let reader = || readers.reader();
    let check = |reader: &mut Reader, finding: &mut Finding| {
        let mut check = |commit: &str| verdict(reader, commit, &later, &downstream.tree, &records);
        finding.verdict = finding.commit.as_deref().map(&mut check);
        if query.top.is_some() || finding.is_likely() {
            finding
                .follow_ups
                .iter_mut()
                .for_each(|follow_up| follow_up.status = Some(check(&follow_up.commit).status));
        }
        progress.advance(1);
    };
    let mut wanted = query.top.unwrap_or(usize::MAX);
    let mut unchecked = &mut findings[..];
    while wanted > 0 && !unchecked.is_empty() {
        let batch;
        (batch, unchecked) = unchecked.split_at_mut(wanted.max(MIN_BATCH).min(unchecked.len()));
        batch.par_iter_mut().for_each_init(reader, check);
        wanted =
            wanted.saturating_sub(batch.iter().filter(|finding| finding.needs_action()).count());
    }
    unchecked
        .par_iter_mut()
        .filter(|finding| !finding.announced.is_empty())
        .for_each_init(reader, check);
    findings.retain(|finding| finding.verdict.is_some());

    let checked = findings.iter().filter_map(Finding::status).collect();
    findings.sort_by_key(|finding| !finding.needs_action());
    query.keep_top(&mut findings);
    add_evidence(inputs, query, ranker, &mut findings, tally);
    Ok(Lacking { findings, checked })
}

fn verdict(
    reader: &mut Reader,
    commit: &str,
    later: &Tree,
    tree: &Tree,
    records: &Records,
) -> Verdict {
    let judged = commit
        .parse()
        .map_err(anyhow::Error::from)
        .and_then(|id| Ok(judge(reader, id, later, tree, records)?));
    judged.unwrap_or_else(|error| Verdict {
        status: Status::Unknown,
        reason: error.to_string(),
        applies: None,
        lines_differ: false,
    })
}
