//! Walks commits without reading their changes.

use gix::ObjectId;
use gix::objs::{CommitRef, Find};
use patchsift_commit::Commit;
use rustc_hash::FxHashSet;

use crate::Error;
use crate::reader::described;

/// Clocks are sometimes wrong, so the walk goes on through this many commits that seem too old.
const OLD_COMMITS_IN_A_ROW: u32 = 20;

/// Visits the ancestors of `tips` back to `since`, in no fixed order, each with its parents.
pub(crate) fn walk(
    repo: &gix::Repository,
    tips: &[ObjectId],
    since: i64,
    mut visit: impl FnMut(ObjectId, Vec<ObjectId>, Commit),
) -> Result<(), Error> {
    let mut seen: FxHashSet<ObjectId> = FxHashSet::default();
    let mut waiting: Vec<(ObjectId, u32)> = tips.iter().map(|tip| (*tip, 0)).collect();
    let mut buffer = Vec::new();
    while let Some((id, old_in_a_row)) = waiting.pop() {
        if !seen.insert(id) {
            continue;
        }
        // A shallow clone lacks the parents of its oldest commits.
        let Some(object) = repo.objects.try_find(&id, &mut buffer).map_err(Error::damaged)? else {
            continue;
        };
        let header = CommitRef::from_bytes(object.data, id.kind()).map_err(Error::damaged)?;
        let commit = described(id, &header);
        let old_in_a_row =
            if commit.committed.is_some_and(|time| time < since) { old_in_a_row + 1 } else { 0 };
        if old_in_a_row < OLD_COMMITS_IN_A_ROW {
            waiting.extend(header.parents().map(|parent| (parent, old_in_a_row)));
        }
        visit(id, header.parents().collect(), commit);
    }
    Ok(())
}
