//! Chooses the patch files of a folder, by its `series` or else by name and content.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use patchsift_commit::Role;
use walkdir::WalkDir;

use crate::error::{Cause, Error};
use crate::lines::{Lines, lossy};
use crate::{decode, limits, reader};

const SERIES: &str = "series";

/// The patch files of `folder`, in order, or why one cannot be listed. Never empty.
pub fn list_folder(folder: &Path) -> Vec<Result<PathBuf, Error>> {
    let root = match folder.canonicalize() {
        Ok(root) => root,
        Err(error) => return vec![Err(io_error(error, folder))],
    };
    let mut found = Vec::new();
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    let mut walk = walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name()));
    while let Some(entry) = walk.next() {
        match entry {
            Ok(entry) if entry.file_type().is_dir() || entry.depth() == 0 => {
                if has_series(entry.path()) {
                    let series = entry.path().join(SERIES);
                    let listed = list_series(entry.path(), &root).unwrap_or_else(|e| vec![Err(e)]);
                    found.extend(
                        listed.into_iter().map(|path| path.map_err(|e| e.in_path(&series))),
                    );
                    walk.skip_current_dir();
                }
            }
            Ok(entry) => found.extend(list_file(entry.path(), &root)),
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                found.push(Err(io_error(error.into(), &path)));
            }
        }
    }
    if found.is_empty() {
        found.push(Err(Error::from(Cause::EmptyFolder).in_path(folder)));
    }
    found
}

/// Whether `folder` has a `series`, or directly holds patch files and no source files.
pub fn looks_like_patch_folder(folder: &Path) -> bool {
    if has_series(folder) {
        return true;
    }
    let mut has_patch = false;
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if is_hidden(&name) || entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            continue;
        } else if has_patch_extension(&name) {
            has_patch = true;
        } else if is_source(&name) {
            return false;
        }
    }
    has_patch
}

fn has_series(folder: &Path) -> bool {
    folder.join(SERIES).symlink_metadata().is_ok_and(|series| !series.is_dir())
}

fn list_series(folder: &Path, root: &Path) -> Result<Vec<Result<PathBuf, Error>>, Error> {
    let file = File::open(resolve(folder, SERIES, root)?).map_err(Cause::Io)?;
    let mut lines = Lines::new(decode::text(file)?);
    let mut found = Vec::new();
    while let Some(line) = lines.current() {
        if lines.spent() > limits::SERIES_BYTES {
            return Err(Cause::GiantSeries.into());
        }
        let line = lossy(line);
        if line.contains('\r') {
            return Err(Cause::CarriageReturns.into());
        } else if let Some(name) = series_entry(&line) {
            found.push(resolve(folder, name, root).map_err(|cause| lines.error(cause)));
        }
        lines.advance();
    }
    found.extend(lines.into_failure().map(Err));
    if found.is_empty() { Err(Cause::EmptySeries.into()) } else { Ok(found) }
}

/// The name on a line, without options such as `-p1` or a comment.
fn series_entry(line: &str) -> Option<&str> {
    let line = line.trim();
    let end = line.as_bytes().windows(2).position(|pair| match pair {
        [space, b'#' | b'-'] => space.is_ascii_whitespace(),
        _ => false,
    });
    Some(line[..end.unwrap_or(line.len())].trim_end())
        .filter(|n| !n.is_empty() && !n.starts_with('#'))
}

/// `folder/name`, if that is a regular file within `root` once links are followed.
fn resolve(folder: &Path, name: &str, root: &Path) -> Result<PathBuf, Cause> {
    let path = folder.join(name);
    let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    match path.canonicalize() {
        Ok(real) if !real.starts_with(root) => Err(Cause::Outside(name.into())),
        Ok(real) if real.is_file() => Ok(path),
        // The answer must not tell whether a file outside exists.
        _ if !Path::new(name).components().all(is_plain) => Err(Cause::Outside(name.into())),
        _ => Err(Cause::MissingEntry(name.into())),
    }
}

fn list_file(path: &Path, root: &Path) -> Option<Result<PathBuf, Error>> {
    let name = path.file_name()?;
    match path.canonicalize() {
        Ok(real) if !real.starts_with(root) => {
            let error = Error::from(Cause::Outside(name.to_string_lossy().into()));
            Some(Err(error.in_path(path.parent()?)))
        }
        Ok(real) => {
            let is_patch = real.is_file() && (has_patch_extension(name) || may_hold_diff(path));
            is_patch.then(|| Ok(path.into()))
        }
        Err(error) => has_patch_extension(name).then(|| Err(io_error(error, path))),
    }
}

/// A file that cannot be opened may, so it is listed and then reported.
fn may_hold_diff(path: &Path) -> bool {
    let Ok(Ok(text)) = File::open(path).map(decode::text) else { return true };
    let mut found = false;
    reader::read(text.take(limits::SNIFF_BYTES), None, &mut |result| {
        found |= result.err().is_none_or(|error| error.is_in_a_diff());
    });
    found
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

fn has_patch_extension(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    [".patch", ".diff", ".eml", ".mbox"].iter().any(|extension| name.ends_with(extension))
}

/// In a folder of documents, only programs count as code: not configuration, nor bare names.
fn is_source(name: &OsStr) -> bool {
    Role::of(&format!("docs/{}", name.to_string_lossy())) == Role::Code
}

fn io_error(error: io::Error, path: &Path) -> Error {
    Error::from(Cause::Io(error)).in_path(path)
}
