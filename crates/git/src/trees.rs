//! Lists the paths that differ between two trees.

use std::cmp::Ordering;

use gix::ObjectId;
use gix::objs::TreeRefIter;
use gix::objs::tree::{EntryRef, name_order};
use patchsift_commit::{Content, FileChange, LineCounts, Status};

use crate::Error;
use crate::objects::{Bytes, Objects};

/// A few crafted trees can name billions of paths, or endless ones.
pub(crate) const MAX_CHANGED_ENTRIES: usize = 200_000;
const MAX_PATH_BYTES: usize = 4096;

/// The objects on the two sides of a change.
#[derive(Clone, Copy)]
pub(crate) struct Sides {
    pub old: Option<ObjectId>,
    pub new: Option<ObjectId>,
}

#[derive(Default)]
pub(crate) struct Changes {
    pub files: Vec<(FileChange, Sides)>,
    /// Files and folders that lie beyond the limits.
    pub unlisted: usize,
}

pub(crate) fn changes(
    objects: &mut Objects,
    roots: Sides,
    hash: gix::hash::Kind,
) -> Result<Changes, Error> {
    let mut changes = Changes::default();
    let mut folders = vec![(String::new(), roots)];
    let mut entries = 0;
    while let Some((folder, trees)) = folders.pop() {
        if entries > MAX_CHANGED_ENTRIES || folder.len() > MAX_PATH_BYTES {
            changes.unlisted += 1;
            continue;
        }
        let mut load = |id: Option<ObjectId>| match id {
            Some(id) if !id.is_empty_tree() => objects.get(id),
            _ => Ok(Bytes::default()),
        };
        let (old, new) = (load(trees.old)?, load(trees.new)?);
        each_difference(&old, &new, hash, |entry, sides| {
            entries += 1;
            let path = format!("{folder}{}", String::from_utf8_lossy(entry.filename));
            if entry.mode.is_tree() {
                folders.push((path + "/", sides));
            } else {
                changes.files.push((file_change(path, entry, sides), sides));
            }
        })?;
    }
    Ok(changes)
}

fn file_change(path: String, entry: EntryRef, sides: Sides) -> FileChange {
    let status = match (sides.old, sides.new) {
        (None, _) => Status::Added,
        (_, None) => Status::Deleted,
        _ => Status::Modified,
    };
    let mut file = FileChange::new(path, status);
    if entry.mode.is_commit() {
        file.content = Content::Submodule;
        file.counts = Some(LineCounts {
            added: sides.new.is_some().into(),
            removed: sides.old.is_some().into(),
        });
    }
    file
}

/// Merges two sorted trees. A file and a submodule of one name differ as a deletion and an addition.
fn each_difference(
    old: &[u8],
    new: &[u8],
    hash: gix::hash::Kind,
    mut differs: impl FnMut(EntryRef, Sides),
) -> Result<(), Error> {
    let (mut olds, mut news) =
        (TreeRefIter::from_bytes(old, hash), TreeRefIter::from_bytes(new, hash));
    fn next<'a>(entries: &mut TreeRefIter<'a>) -> Result<Option<EntryRef<'a>>, Error> {
        entries.next().transpose().map_err(Error::damaged)
    }
    let (mut old, mut new) = (next(&mut olds)?, next(&mut news)?);
    loop {
        let order = match (old, new) {
            (None, None) => return Ok(()),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (Some(a), Some(b)) => {
                name_order(a.filename, a.mode.is_tree(), b.filename, b.mode.is_tree())
                    .then(a.mode.is_commit().cmp(&b.mode.is_commit()))
            }
        };
        let (left, right) = (old.filter(|_| order.is_le()), new.filter(|_| order.is_ge()));
        if left.map(|e| (e.oid, e.mode)) != right.map(|e| (e.oid, e.mode))
            && let Some(entry) = right.or(left)
        {
            differs(
                entry,
                Sides { old: left.map(|e| e.oid.to_owned()), new: right.map(|e| e.oid.to_owned()) },
            );
        }
        if order.is_le() {
            old = next(&mut olds)?;
        }
        if order.is_ge() {
            new = next(&mut news)?;
        }
    }
}
