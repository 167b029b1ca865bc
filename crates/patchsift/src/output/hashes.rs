//! The commits to take, in an order that `git cherry-pick` can follow.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Write};

use patchsift_backport::Status;

use crate::Finding;

/// Reverts are left out: taking one would undo its fix unseen.
pub(super) fn write(out: &mut impl Write, findings: &[Finding]) -> io::Result<()> {
    let all_follow_ups = findings.iter().flat_map(|finding| &finding.follow_ups);
    let reverts: HashSet<&str> =
        all_follow_ups.filter(|later| later.is_revert).map(|later| &*later.commit).collect();
    let mut wanted = BTreeSet::new();
    for finding in findings
        .iter()
        .filter(|finding| finding.duplicate_of.is_none() && finding.decision.is_none())
    {
        wanted.extend(
            finding
                .commit
                .as_deref()
                .filter(|_| finding.needs_action())
                .map(|commit| (finding.order, commit)),
        );
        // A fix that is present can still lack its follow-up.
        if finding.status() != Some(Status::NotAffected) {
            let lacking =
                finding.follow_ups.iter().filter(|later| later.status != Some(Status::Present));
            let lacking = lacking.filter(|later| {
                finding.needs_action() || later.status.is_some_and(Status::needs_action)
            });
            wanted.extend(lacking.map(|later| (later.order, &*later.commit)));
        }
    }
    wanted
        .iter()
        .filter(|(_, commit)| !reverts.contains(commit))
        .try_for_each(|(_, commit)| writeln!(out, "{commit}"))
}
