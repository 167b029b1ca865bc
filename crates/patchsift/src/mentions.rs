//! The advisories that a commit names, and whether it claims to fix them.

use std::sync::LazyLock;

use patchsift_commit::{Commit, Content, FileChange, Hunk, LineKind, Role, advisory};
use regex::Regex;

const MAX_LISTED: usize = 50;
const MAX_SUMMARISED: usize = 3;

/// A subject that takes something to a version: "Bump foo from 1.2 to 1.3".
static BUMP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)\b(bump|upgrad|updat)\w*\s+([!-~]+\s+){0,5}to\s+(version\s+)?[v^~]?\d+\.\d+")
        .expect("the pattern is valid")
});

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mentions {
    pub advisories: Vec<Mention>,
    /// It names an advisory and changes code. A changelog or a dependency bump only mentions one.
    pub claim_a_fix: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    pub id: String,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Message,
    FileName,
    /// An added line.
    Diff,
}

impl Mentions {
    pub fn of(commit: &Commit) -> Self {
        let lines = |kind| {
            let hunks = commit.files.iter().flat_map(|file| &file.hunks);
            let naming = hunks.filter(|hunk| advisory::ids(hunk.text()).next().is_some());
            naming.flat_map(Hunk::lines).filter(move |line| line.kind == kind)
        };
        let texts = [(Place::Message, commit.message.as_str())]
            .into_iter()
            .chain(commit.file_name.as_deref().map(|name| (Place::FileName, name)))
            .chain(lines(LineKind::Added).map(|line| (Place::Diff, line.text)));
        let mut advisories: Vec<Mention> = Vec::new();
        for (place, text) in texts {
            for id in advisory::ids(text) {
                if advisories.len() < MAX_LISTED && advisories.iter().all(|known| known.id != id) {
                    advisories.push(Mention { id, place });
                }
            }
        }
        if advisories.is_empty() {
            return Self::default();
        }
        // An id on a line that was only moved or reworded is old news.
        let removed: Vec<String> =
            lines(LineKind::Removed).flat_map(|line| advisory::ids(line.text)).collect();
        advisories.retain(|mention| mention.place != Place::Diff || !removed.contains(&mention.id));
        let claim_a_fix =
            !advisories.is_empty() && changes_code(commit) && !BUMP.is_match(&commit.subject());
        Self { advisories, claim_a_fix }
    }

    /// Such as "names CVE-2099-0001".
    pub fn summary(&self) -> Option<String> {
        let ids: Vec<&str> = self
            .advisories
            .iter()
            .take(MAX_SUMMARISED)
            .map(|mention| mention.id.as_str())
            .collect();
        let verb = if self.claim_a_fix { "names" } else { "only mentions" };
        let more = if self.advisories.len() > ids.len() { " and more" } else { "" };
        (!ids.is_empty()).then(|| format!("{verb} {}{more}", ids.join(", ")))
    }
}

/// Whether it changes more than tests, docs, manifests and version numbers.
pub(crate) fn changes_code(commit: &Commit) -> bool {
    commit.files_unknown
        || commit.files_of(Role::Code).any(|file| match file.content {
            Content::Text => file.truncated || !changes_only_versions(file),
            Content::Missing | Content::Unread => true,
            Content::Binary | Content::Submodule => false,
        })
}

/// Whether each changed line is about a version, and only its numbers change.
fn changes_only_versions(file: &FileChange) -> bool {
    let is_dotted = |text: &str| {
        text.as_bytes()
            .windows(3)
            .any(|w| w[0].is_ascii_digit() && w[1] == b'.' && w[2].is_ascii_digit())
    };
    let names_version = |text: &str| text.to_ascii_lowercase().contains("version");
    let changed = |kind| file.lines().filter(move |line| line.kind == kind).map(|line| line.text);
    let letters = |kind| changed(kind).flat_map(str::chars).filter(|c| c.is_alphabetic());
    changed(LineKind::Added).all(|text| is_dotted(text) || names_version(text))
        && (names_version(file.name()) || letters(LineKind::Added).eq(letters(LineKind::Removed)))
}

#[cfg(test)]
mod tests {
    use patchsift_commit::Status;

    use super::*;

    fn summary(message: &str, path: &str, removed: &str, added: &str) -> Option<String> {
        let mut hunk = Hunk::new(1, 1, "");
        hunk.push(LineKind::Removed, removed);
        hunk.push(LineKind::Added, added);
        let file = FileChange {
            content: Content::Text,
            hunks: vec![hunk],
            ..FileChange::new(path.into(), Status::Modified)
        };
        Mentions::of(&Commit { message: message.into(), files: vec![file], ..Commit::default() })
            .summary()
    }

    #[test]
    fn a_code_change_names_its_advisory() {
        let named = Some("names CVE-2099-0001".into());
        assert_eq!(summary("Fix CVE-2099-0001", "a.c", "char b[8];", "char b[9];"), named);
        assert_eq!(summary("Tidy", "a.c", "f();", "g(); /* cve-2099-0001 */"), named);
    }

    #[test]
    fn bumps_releases_and_changelogs_only_mention_one() {
        let mentioned = Some("only mentions CVE-2099-0001".into());
        assert_eq!(summary("Notes", "CHANGELOG.md", "", "Fixed CVE-2099-0001"), mentioned);
        assert_eq!(summary("For CVE-2099-0001", "package.json", "a", "b"), mentioned);
        assert_eq!(
            summary("Release\n\nCVE-2099-0001", "a.h", "#define V \"1.2\"", "#define V \"1.3\""),
            mentioned
        );
        assert_eq!(
            summary("Bump zip from 1.2 to 1.3\n\nCVE-2099-0001", "a.c", "f();", "g();"),
            mentioned
        );
    }

    #[test]
    fn a_reworded_line_names_nothing_new() {
        assert_eq!(summary("Reflow", "a.c", "// see CVE-2099-0001", "// See CVE-2099-0001."), None);
    }
}
