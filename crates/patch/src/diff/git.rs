//! Reads one file of a git diff: its `diff --git` line, extended header and hunks.

use patchsift_commit::{Content, FileChange, Status};

use super::path::{self, Name};
use super::unified;
use crate::error::{Cause, Error};
use crate::lines::{Lines, lossy, starts_with_any};

const OPENER: &str = "diff --git ";
const FIELDS: &[&str] = &[
    "index ",
    "new file mode ",
    "deleted file mode ",
    "old mode ",
    "new mode ",
    "similarity index ",
    "dissimilarity index ",
    "rename from ",
    "rename to ",
    "copy from ",
    "copy to ",
];
const BINARY_MARKERS: &[&str] = &["GIT binary patch", "Binary files ", "Binary file "];
/// How the hash of an empty file starts, in SHA-1 and SHA-256.
const EMPTY_BLOBS: &[&str] = &["e69d", "473a"];

#[derive(Default)]
struct Fields {
    status: Option<Status>,
    from: Option<String>,
    to: Option<String>,
    changes_mode: bool,
    changes_content: bool,
    is_submodule: bool,
}

pub fn starts(lines: &Lines) -> bool {
    let next = lines.peek(1);
    lines.peek(0).starts_with(OPENER.as_bytes())
        && (starts_with_any(next, FIELDS)
            || starts_with_any(next, BINARY_MARKERS)
            || starts_with_any(next, &["--- ", "@@ "])
            || lines.ends_before(2))
}

/// `None` for a header whose hunks were deleted, as backports leave them.
pub fn take(lines: &mut Lines) -> Result<Option<FileChange>, Error> {
    let opener = lines.peek(0)[OPENER.len()..].to_vec();
    lines.advance();
    let fields = take_fields(lines);
    let is_binary = starts_with_any(lines.peek(0), BINARY_MARKERS);
    let names = unified::has_file_names(lines).then(|| [0, 1].map(|n| Name::parse(lines.peek(n))));
    (0..usize::from(is_binary) + 2 * usize::from(names.is_some())).for_each(|_| lines.advance());
    let hunks = unified::take_hunks(lines, true)?;

    if hunks.first().is_none() && !is_binary {
        let stands_alone = fields.status.is_some() || fields.changes_mode;
        // `--irreversible-delete` leaves out what a deleted file held.
        let lacks_hunks = fields.changes_content && fields.status != Some(Status::Deleted);
        // What follows shows that the hunks were deleted, and the input was not cut off.
        let next = lines.peek(0);
        let goes_on = next == b"-- " || starts_with_any(next, &["diff ", "Index: "]);
        if (lacks_hunks || !stands_alone) && !goes_on {
            return Err(lines.error(Cause::NoHunk));
        } else if !stands_alone {
            return Ok(None);
        }
    }
    let status = fields.status.unwrap_or(match &names {
        Some([old, _]) if old.path.is_none() => Status::Added,
        Some([_, new]) if new.path.is_none() => Status::Deleted,
        _ => Status::Modified,
    });
    let path = fields.to.unwrap_or_else(|| unprefixed_path(&opener, names));
    let old_path = fields.from.as_deref().map(path::clean);
    let file = FileChange { old_path, ..FileChange::new(path::clean(&path), status) };
    Ok(Some(if is_binary {
        FileChange { content: Content::Binary, ..file }
    } else if fields.is_submodule {
        FileChange { content: Content::Submodule, hunks: Vec::new(), ..hunks.into_file(file) }
    } else {
        hunks.into_file(file)
    }))
}

fn take_fields(lines: &mut Lines) -> Fields {
    let mut fields = Fields::default();
    while let Some((name, value)) =
        FIELDS.iter().find_map(|name| Some((*name, lines.peek(0).strip_prefix(name.as_bytes())?)))
    {
        match name {
            "new file mode " => fields.status = Some(Status::Added),
            "deleted file mode " => fields.status = Some(Status::Deleted),
            "new mode " => fields.changes_mode = true,
            "rename from " | "copy from " => fields.from = Some(path::whole(value)),
            "rename to " | "copy to " => {
                fields.status =
                    Some(if name == "copy to " { Status::Added } else { Status::Renamed });
                fields.to = Some(path::whole(value));
            }
            "index " => {
                let new_blob = value.rsplit(|byte| *byte == b'.').next().unwrap_or_default();
                fields.changes_content = !starts_with_any(new_blob, EMPTY_BLOBS);
            }
            _ => {}
        }
        let mode = value.rsplit(|byte| *byte == b' ').next().unwrap_or_default();
        fields.is_submodule |=
            mode == b"160000" && !name.ends_with("from ") && !name.ends_with("to ");
        lines.advance();
    }
    fields
}

/// Whatever the prefixes are, git makes them differ; so equal names have none.
fn unprefixed_path(opener: &[u8], names: Option<[Name; 2]>) -> String {
    let (old, new) = match (names.map(|names| names.map(|name| name.path)), split_opener(opener)) {
        (Some([Some(old), Some(new)]), _) => (old, new),
        (Some([Some(only), None] | [None, Some(only)]), (old, new)) if old != new => {
            return path::below_top(&only).into();
        }
        (_, both) => both,
    };
    if old == new { new } else { path::below_top(&new).into() }
}

/// Spaces are not quoted, so the two names are parted where they are equal below their prefixes.
fn split_opener(opener: &[u8]) -> (String, String) {
    if let Some((old, rest)) = path::unquote(opener) {
        return (old, path::whole(rest.trim_ascii_start()));
    }
    // A file's name may be nothing but spaces.
    let trimmed = Some(opener.trim_ascii_end()).filter(|trimmed| !trimmed.ends_with(b"/"));
    let opener = lossy(trimmed.unwrap_or(opener));
    let spaces =
        std::iter::once(opener.len() / 2).chain(opener.match_indices(' ').map(|(at, _)| at));
    let mut splits = spaces.take(32).filter_map(|at| {
        let (old, rest) = opener.split_at_checked(at)?;
        Some((old, rest.strip_prefix(' ')?))
    });
    let equal = splits.find(|(old, new)| path::below_top(old) == path::below_top(new));
    let (old, new) = equal.or_else(|| opener.rsplit_once(' ')).unwrap_or_default();
    (old.into(), new.into())
}
