//! Keeps a bare clone of a git URL in the user's cache folder.
//!
//! The user's own `git` does the transfer, so their credentials, proxies and SSH settings apply.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use xxhash_rust::xxh3::xxh3_64;

use crate::Error;

/// Whether `input` is `scheme://…` or `user@host:path`.
pub fn is_url(input: &str) -> bool {
    let Some((start, rest)) = input.split_once(':') else { return false };
    !start.starts_with('-')
        && !start.contains('/')
        && (rest.starts_with("//") || start.contains('@'))
}

/// `url` with no user name, password or query, fit to be shown.
pub fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.into() };
    // The last `@` of all, because people paste passwords that hold `/` or `?` unescaped.
    let place = rest.rsplit_once('@').filter(|_| scheme != "file").map_or(rest, |(_, place)| place);
    format!("{scheme}://{}", place.split('?').next().unwrap_or_default())
}

/// Clones `url`, or updates the earlier clone, and returns its folder.
pub fn clone_or_update(url: &str) -> Result<PathBuf, Error> {
    let shown = without_credentials(url);
    let cache = dirs::cache_dir()
        .ok_or_else(|| {
            Error::GitCommand("there is no cache folder to clone into: set HOME".into())
        })?
        .join("patchsift/clones");
    let folder = cache.join(folder_name(url, &shown));
    let unwritable =
        |error| Error::GitCommand(format!("cannot write to {}: {error}", cache.display()));
    fs::create_dir_all(&cache).map_err(unwritable)?;
    // Two scans of one URL take turns.
    let lock = File::create(folder.with_extension("lock")).map_err(unwritable)?;
    lock.lock().map_err(unwritable)?;

    let transfer = if folder.exists() {
        update(url, &folder)
    } else {
        let draft = tempfile::tempdir_in(&cache).map_err(unwritable)?;
        clone(url, &shown, draft.path())
            .and_then(|()| fs::rename(draft.path(), &folder).map_err(unwritable))
    };
    transfer.map_err(|error| Error::GitCommand(error.to_string().replace(url, &shown)))?;
    Ok(folder)
}

fn folder_name(url: &str, shown: &str) -> String {
    let last = shown.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']).next();
    let name: String =
        last.unwrap_or_default().chars().filter(char::is_ascii_alphanumeric).take(40).collect();
    format!("{name}-{:016x}.git", xxh3_64(url.as_bytes()))
}

fn clone(url: &str, shown: &str, folder: &Path) -> Result<(), Error> {
    run(
        git().args(["clone", "--bare", "--quiet", "--origin=origin", "--", url]).arg(folder),
        "clone it",
    )?;
    // A password must not rest in the cache.
    run(git_in(folder).args(["config", "remote.origin.url", shown]), "clone it").map(drop)
}

fn update(url: &str, folder: &Path) -> Result<(), Error> {
    let fetch = ["fetch", "--quiet", "--prune", "--no-write-fetch-head", "--", url];
    run(
        git_in(folder).args(fetch).args(["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]),
        "update it",
    )?;
    // The default branch can change, and a fetch leaves HEAD on the old one.
    let head = run(git_in(folder).args(["ls-remote", "--symref", "--", url, "HEAD"]), "update it")?;
    if let Some(branch) =
        head.lines().find_map(|line| line.strip_prefix("ref: ")?.strip_suffix("\tHEAD"))
    {
        run(git_in(folder).args(["symbolic-ref", "--", "HEAD", branch]), "update it")?;
    }
    Ok(())
}

pub(crate) fn git() -> Command {
    let mut command = Command::new("git");
    // Set when patchsift runs inside a hook, and then about another repository.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    command.stdin(Stdio::null());
    command
}

fn git_in(folder: &Path) -> Command {
    let mut command = git();
    command.arg("--git-dir").arg(folder);
    command
}

/// What the command printed.
pub(crate) fn run(command: &mut Command, purpose: &str) -> Result<String, Error> {
    let output = command.output().map_err(|error| {
        Error::GitCommand(format!("cannot run git to {purpose} ({error}): install git"))
    })?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let cause = complaint.lines().next().unwrap_or_default().trim_start_matches("fatal: ");
        return Err(Error::GitCommand(format!(
            "git could not {purpose} ({cause}): check the address and your access"
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_told_from_paths() {
        assert!(
            is_url("https://example.org/a.git")
                && is_url("git@example.org:a.git")
                && is_url("file:///a")
        );
        assert!(
            !is_url("C:\\src")
                && !is_url("./a://b")
                && !is_url("-oProxy@x:y")
                && !is_url("ext::sh")
        );
    }

    #[test]
    fn credentials_are_not_shown() {
        assert_eq!(
            without_credentials("https://me:p/w@example.org/a?token=1"),
            "https://example.org/a"
        );
    }
}
