//! How much of a commit is read. Every reader applies the same caps in the same order.

use crate::{Commit, Content, FileChange, Role};

/// Limits on one commit. Each role has its own share, so tests and docs cannot crowd out code.
#[derive(Clone, Copy, Debug)]
pub struct Caps {
    pub message_bytes: usize,
    pub listed_files: usize,
    /// Hunk lines, context included.
    pub lines_per_file: usize,
    shares: [Share; Role::COUNT],
}

#[derive(Clone, Copy, Debug)]
struct Share {
    files: usize,
    lines: usize,
}

impl Caps {
    /// What models see.
    pub const SCAN: Self = Self {
        message_bytes: 64 * 1024,
        listed_files: 2000,
        lines_per_file: 600,
        // In the order of `Role`.
        shares: [
            Share { files: 32, lines: 2000 },
            Share { files: 8, lines: 400 },
            Share { files: 4, lines: 200 },
            Share { files: 4, lines: 200 },
            Share { files: 1, lines: 50 },
            Share { files: 0, lines: 0 },
        ],
    };

    /// Caps a commit whose files are all in memory.
    pub fn apply(&self, commit: &mut Commit) {
        let files = commit.files.drain(..).map(|file| (file, ())).collect();
        self.fill(commit, files, |_, ()| {});
    }

    /// Puts `files` into `commit`, code first, calling `load` only for those within the caps.
    pub fn fill<T>(
        &self,
        commit: &mut Commit,
        mut files: Vec<(FileChange, T)>,
        mut load: impl FnMut(&mut FileChange, T),
    ) {
        let message_end = commit.message.floor_char_boundary(self.message_bytes);
        commit.message.truncate(message_end);
        files.sort_by(|(a, _), (b, _)| (a.role, &a.path).cmp(&(b.role, &b.path)));
        commit.unlisted_files += files.len().saturating_sub(self.listed_files);
        files.truncate(self.listed_files);

        let mut shares = self.shares;
        if files.first().is_some_and(|(file, _)| file.role == Role::Code) {
            // Beside its source, generated text tells nothing new.
            shares[Role::Generated as usize].files = 0;
        }
        for (mut file, source) in files {
            let share = &mut shares[file.role as usize];
            if share.files > 0 && share.lines > 0 {
                load(&mut file, source);
                if file.content != Content::Text || !file.hunks.is_empty() {
                    share.files -= 1;
                }
                share.lines -= keep_lines(&mut file, share.lines.min(self.lines_per_file));
            } else {
                keep_lines(&mut file, 0);
            }
            file.truncated |= file.content == Content::Unread && file.role != Role::Asset;
            commit.files.push(file);
        }
    }
}

/// Cuts the file's hunks to `most` lines and returns how many remain.
fn keep_lines(file: &mut FileChange, most: usize) -> usize {
    let mut room = most;
    file.hunks.retain_mut(|hunk| {
        let lines = hunk.line_count();
        let kept = lines.min(room);
        room -= kept;
        if kept < lines {
            file.truncated = true;
            if kept > 0 {
                hunk.truncate(kept);
            }
        }
        kept > 0
    });
    most - room
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Hunk, LineKind, Status};

    fn added(path: &str, lines: usize) -> FileChange {
        let mut hunk = Hunk::new(0, 1, "");
        for _ in 0..lines {
            hunk.push(LineKind::Added, "x");
        }
        FileChange {
            content: Content::Text,
            hunks: vec![hunk],
            ..FileChange::new(path.into(), Status::Added)
        }
    }

    #[test]
    fn tests_cannot_crowd_out_code() {
        let files = vec![added("a_test.go", 9000), added("b_test.go", 5), added("z.go", 3)];
        let mut commit = Commit { files, ..Commit::default() };
        Caps::SCAN.apply(&mut commit);
        let kept: Vec<_> =
            commit.files.iter().map(|f| (f.name(), f.lines().count(), f.truncated)).collect();
        assert_eq!(kept, [("z.go", 3, false), ("a_test.go", 400, true), ("b_test.go", 0, true)]);
    }

    #[test]
    fn files_beyond_the_caps_are_never_loaded() {
        let files = (0..3000).map(|n| (FileChange::new(format!("{n}.c"), Status::Added), ()));
        let (mut commit, mut loads) = (Commit::default(), 0);
        Caps::SCAN.fill(&mut commit, files.collect(), |file, ()| {
            loads += 1;
            *file = added(&file.path, 1);
        });
        assert_eq!((loads, commit.files.len(), commit.unlisted_files), (32, 2000, 1000));
        assert!(commit.is_truncated());
    }
}
