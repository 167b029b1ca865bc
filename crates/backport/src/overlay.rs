//! Applies a packager's patches to a tree, in memory.

use imara_diff::sources::byte_lines;
use patchsift_commit::{Commit, FileChange, Hunk, LineKind, Role, Status};

use crate::apply::{find, is_cut_or_recoded, side};
use crate::tree::{Content, Tree};

/// As GNU patch does, a hunk may go without this many context lines at each end.
const MAX_FUZZ: usize = 2;

impl Tree {
    /// Returns the code files that the patch does not fit, which stay as they were.
    /// Hunks that the tree already has are passed over.
    pub fn patch(&mut self, patch: &Commit) -> Vec<String> {
        let mut failed = Vec::new();
        for file in patch
            .files
            .iter()
            .filter(|file| !file.hunks.is_empty() || file.old_path.is_some() || file.truncated)
        {
            if (self.patch_file(file).is_none() || file.truncated) && file.role == Role::Code {
                failed.push(file.path.clone());
            }
        }
        failed
    }

    fn patch_file(&mut self, file: &FileChange) -> Option<()> {
        let source = file
            .old_path
            .as_deref()
            .and_then(|old| self.target(old))
            .or_else(|| self.target(&file.path));
        let (path, mut lines) = match (source, file.status) {
            (None, Status::Deleted) => return Some(()),
            (Some(path), Status::Deleted) => {
                self.overlay(&path, None);
                return Some(());
            }
            (_, Status::Added) if file.old_path.is_none() => (file.path.clone(), Vec::new()),
            (source, _) => {
                let path = source?;
                let Content::Text(bytes) = self.content(&path) else { return None };
                (path, byte_lines(&bytes).map(<[u8]>::to_vec).collect())
            }
        };
        for hunk in &file.hunks {
            apply(hunk, &mut lines)?;
        }
        let renamed = file
            .old_path
            .as_deref()
            .and_then(|old| path.strip_suffix(old))
            .map(|root| format!("{root}{}", file.path));
        if renamed.is_some() && file.status == Status::Renamed {
            self.overlay(&path, None);
        }
        self.overlay(&renamed.unwrap_or(path), Some(lines.concat()));
        Some(())
    }

    /// The one file that a patch's path can mean, whatever `-p` level or subfolder it was made for.
    fn target(&self, path: &str) -> Option<String> {
        if self.has(path) {
            return Some(path.into());
        }
        let parts = |path: &str| path.split('/').count();
        let mut whole_ends = self
            .namesakes(path)
            .into_iter()
            .filter(|(shared, other)| *shared == parts(path).min(parts(other)));
        let (shared, best) = whole_ends.next()?;
        whole_ends.next().is_none_or(|(next, _)| next < shared).then(|| best.into())
    }
}

fn apply(hunk: &Hunk, lines: &mut Vec<Vec<u8>>) -> Option<()> {
    let is_equal = |own: &[u8], wanted: &str| {
        own.trim_ascii() == wanted.as_bytes().trim_ascii() || is_cut_or_recoded(own, wanted)
    };
    let all: Vec<_> = hunk.lines().collect();
    let is_context = |line: &&patchsift_commit::Line| line.kind == LineKind::Context;
    let (lead, trail) = (
        all.iter().take_while(is_context).count(),
        all.iter().rev().take_while(is_context).count(),
    );
    let (old, new) = (side(hunk, LineKind::Added), side(hunk, LineKind::Removed));
    if lead == all.len() {
        return Some(());
    }
    for fuzz in 0..=MAX_FUZZ {
        // One line of context stays, or the hunk would fit anywhere.
        let (skip, drop) = (fuzz.min(lead.saturating_sub(1)), fuzz.min(trail.saturating_sub(1)));
        let place = |side: &[&str], expected| {
            find(lines, &side[skip..side.len() - drop], expected, is_equal)
        };
        let (unapplied, applied) = (place(&old, hunk.old_start), place(&new, hunk.new_start));
        // Where both sides fit, the longer one holds the other, or the nearer one is meant.
        let nearness =
            |start: usize| (start + 1 - skip.min(start)).abs_diff(hunk.new_start as usize);
        let is_applied = match (unapplied, applied) {
            (None, None) => continue,
            (Some(old_start), Some(new_start))
                if old_start.abs_diff(new_start) <= old.len().abs_diff(new.len()) =>
            {
                new.len() > old.len()
            }
            (Some(old_start), Some(new_start)) => nearness(new_start) < nearness(old_start),
            (_, applied) => applied.is_some(),
        };
        if let Some(start) = unapplied.filter(|_| !is_applied) {
            let kept =
                all[skip..all.len() - drop].iter().filter(|line| line.kind != LineKind::Removed);
            lines.splice(
                start..start + old.len() - skip - drop,
                kept.map(|line| format!("{}\n", line.text).into_bytes()),
            );
        }
        return Some(());
    }
    None
}
