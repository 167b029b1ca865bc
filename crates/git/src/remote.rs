//! Keeps a bare clone of a git URL in the user's cache folder.
//!
//! The user's own `git` does the transfer, so their credentials, proxies and SSH settings apply.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::xxh3_64;

use crate::Error;
use crate::command::{self, git};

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

/// How a clone is made and kept.
#[derive(Clone, Debug, Default)]
pub struct Transfer {
    /// Holds the clones, in place of the user's cache folder.
    pub folder: Option<PathBuf>,
    /// For each run of git.
    pub timeout: Option<Duration>,
    /// Saves a second connection, for those who read every branch.
    pub ignores_head: bool,
}

/// Clones `url`, or updates the earlier clone, and returns its folder.
pub fn clone_or_update(url: &str, transfer: &Transfer) -> Result<PathBuf, Error> {
    let shown = without_credentials(url);
    let cache =
        transfer.folder.clone().or_else(|| Some(dirs::cache_dir()?.join("patchsift/clones")));
    let cache = cache.ok_or_else(|| {
        Error::GitCommand("there is no cache folder to clone into: set HOME".into())
    })?;
    let folder = cache.join(folder_name(url, &shown));
    let unwritable =
        |error| Error::GitCommand(format!("cannot write to {}: {error}", cache.display()));
    fs::create_dir_all(&cache).map_err(unwritable)?;
    // Two users of one URL take turns.
    let lock =
        File::options().read(true).append(true).create(true).open(folder.with_extension("lock"));
    let (lock, started) = (lock.map_err(unwritable)?, Instant::now());
    while let Err(refusal) = lock.try_lock() {
        match (refusal, transfer.timeout) {
            (TryLockError::Error(error), _) => return Err(unwritable(error)),
            (_, Some(timeout)) if started.elapsed() > timeout => {
                return Err(Error::TimedOut(timeout));
            }
            _ => std::thread::sleep(Duration::from_millis(20)),
        }
    }

    // git is given the lock as its empty input, and so holds it even if it outlives patchsift.
    let run = |command: &mut Command, purpose: &str| {
        let command = command.stdin(lock.try_clone().map_err(unwritable)?);
        command::run(command, purpose, transfer.timeout).map_err(|error| match error {
            Error::GitCommand(text) => Error::GitCommand(without_secrets_of(url, &text)),
            other => other,
        })
    };
    if folder.exists() {
        // Marks an update under way. A git that was killed leaves locks that stop every later one.
        let marker = folder.with_extension("updating");
        if marker.exists() {
            remove_locks(&folder).map_err(unwritable)?;
        }
        File::create(&marker).map_err(unwritable)?;
        update(url, &folder, transfer, run)?;
        fs::remove_file(marker).map_err(unwritable)?;
    } else {
        // Private, since git writes the whole URL into it. One that a kill left is replaced.
        let mut draft = tempfile::Builder::new();
        let name = folder.with_extension("draft");
        _ = fs::remove_dir_all(&name);
        #[cfg(unix)]
        draft.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        draft.prefix(name.file_name().unwrap_or_default()).rand_bytes(0);
        let draft = draft.tempdir_in(&cache).map_err(unwritable)?;
        let clone = ["clone", "--bare", "--quiet", "--origin=origin", "--", url];
        run(git().args(clone).arg(draft.path()), "clone it")?;
        run(git_in(draft.path()).args(["config", "remote.origin.url", &shown]), "clone it")?;
        fs::rename(draft.path(), &folder).map_err(unwritable)?;
    }
    Ok(folder)
}

/// git quotes a URL in several forms, some with the user name, which may be a token.
fn without_secrets_of(url: &str, text: &str) -> String {
    let shown = without_credentials(url);
    let text = text.replace(url, &shown);
    let mut words: Vec<String> = text.split('\'').map(without_credentials).collect();
    let query = url.rsplit_once('?').map(|(_, query)| query).filter(|query| !query.is_empty());
    let user = url.split_once("://").and_then(|(_, rest)| Some(rest.rsplit_once('@')?.0));
    // A password with a `/` is taken for a host and a path, and quoted in pieces.
    let pieces =
        user.into_iter().flat_map(|user| user.split([':', '/', '?', '#', '@'])).chain(query);
    for secret in pieces.filter(|piece| piece.len() > 3 && !shown.contains(piece)) {
        words.iter_mut().for_each(|word| *word = word.replace(secret, "***"));
    }
    words.join("'")
}

fn remove_locks(folder: &Path) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            remove_locks(&entry.path())?;
        } else if entry.path().extension().is_some_and(|extension| extension == "lock") {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

fn folder_name(url: &str, shown: &str) -> String {
    let last = shown.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']).next();
    let name: String =
        last.unwrap_or_default().chars().filter(char::is_ascii_alphanumeric).take(40).collect();
    format!("{name}-{:016x}.git", xxh3_64(url.as_bytes()))
}

fn update(
    url: &str,
    folder: &Path,
    transfer: &Transfer,
    run: impl Fn(&mut Command, &str) -> Result<String, Error>,
) -> Result<(), Error> {
    let fetch = ["fetch", "--quiet", "--prune", "--no-write-fetch-head", "--", url];
    run(
        git_in(folder).args(fetch).args(["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]),
        "update it",
    )?;
    if transfer.ignores_head {
        return Ok(());
    }
    // The default branch can change, and a fetch leaves HEAD on the old one.
    let head = run(git_in(folder).args(["ls-remote", "--symref", "--", url, "HEAD"]), "update it")?;
    if let Some(branch) =
        head.lines().find_map(|line| line.strip_prefix("ref: ")?.strip_suffix("\tHEAD"))
    {
        run(git_in(folder).args(["symbolic-ref", "--", "HEAD", branch]), "update it")?;
    }
    Ok(())
}

fn git_in(folder: &Path) -> Command {
    let mut command = git();
    command.arg("--git-dir").arg(folder);
    command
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
        let said = "no password for 'https://token@example.org': port 'hunter2'";
        assert_eq!(
            without_secrets_of("https://token:hunter2/x@example.org/a", said),
            "no password for 'https://example.org': port '***'"
        );
        assert_eq!(
            without_credentials("https://me:p/w@example.org/a?token=1"),
            "https://example.org/a"
        );
    }
}
