//! Weighs what the files and the records say into one status.

use patchsift_commit::Role;
use patchsift_git::{Error, ObjectId, Reader, Versions};

use crate::apply::{Applies, applies};
use crate::edit::State;
use crate::records::{Claim, Records};
use crate::search::{Fixed, Found};
use crate::text::Strictness;
use crate::tree::Tree;

/// A commit with more files, or more edits, is not compared.
const MAX_FILES: usize = 300;
const MAX_EDITS: usize = 1000;
const MAX_NAMED_PLACES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Missing,
    Unknown,
    NotAffected,
    Present,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub status: Status,
    /// In words. Paths and names in it come from the repositories.
    pub reason: String,
    /// For a fix that is missing or unknown, where its files could be read.
    pub applies: Option<Applies>,
    /// Some lines that it changes are not in the copy, though their place is.
    pub lines_differ: bool,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Unknown => "unknown",
            Self::NotAffected => "not-affected",
            Self::Present => "present",
        }
    }

    /// What is not known to be safe is treated as lacking.
    pub fn needs_action(self) -> bool {
        matches!(self, Self::Missing | Self::Unknown)
    }
}

/// `upstream` reads the repository that holds the fix `id`, and `later` is one of its newer trees.
pub fn judge(
    upstream: &mut Reader,
    id: ObjectId,
    later: &Tree,
    tree: &Tree,
    records: &Records,
) -> Result<Verdict, Error> {
    let fix = upstream.read(id)?;
    let files = upstream.versions(id, MAX_FILES)?;
    let edits = Edits(files.as_deref().map(|files| search(files, tree, later)).unwrap_or_default());
    let (status, reason) = match records.claim(id, &fix) {
        Some(claim) => edits.with_claim(claim),
        None => edits.alone(),
    };
    Ok(Verdict {
        status,
        reason,
        applies: files
            .filter(|files| status.needs_action() && !files.is_empty())
            .map(|files| applies(&files, tree)),
        lines_differ: status == Status::Missing
            && edits.0.iter().any(|edit| edit.state == State::Different && edit.changes_lines),
    })
}

/// Searches for the edits that matter most: those to code, or failing that any.
fn search(files: &[Versions], tree: &Tree, later: &Tree) -> Vec<Found> {
    for (only_code, strictness) in
        [(true, Strictness::Loose), (true, Strictness::Exact), (false, Strictness::Exact)]
    {
        let chosen = files.iter().filter(|versions| !only_code || versions.file.role == Role::Code);
        let fixed: Vec<_> = chosen
            .map(|versions| Fixed::new(versions, strictness).ok_or(&versions.file.path))
            .collect();
        let count: usize =
            fixed.iter().map(|fixed| fixed.as_ref().map_or(1, |fixed| fixed.edits.len())).sum();
        if count > MAX_EDITS {
            break;
        }
        if count > 0 {
            let unread = |path: &String| {
                vec![Found {
                    state: State::Lost,
                    place: path.clone(),
                    is_support: false,
                    changes_lines: true,
                }]
            };
            return fixed
                .into_iter()
                .flat_map(|fixed| fixed.map_or_else(unread, |fixed| fixed.search(tree, later)))
                .collect();
        }
    }
    Vec::new()
}

struct Edits(Vec<Found>);

impl Edits {
    fn count(&self, states: &[State]) -> usize {
        self.0.iter().filter(|edit| states.contains(&edit.state)).count()
    }

    fn places(&self, states: &[State]) -> String {
        let mut places: Vec<&str> = self
            .0
            .iter()
            .filter(|edit| states.contains(&edit.state))
            .map(|edit| &*edit.place)
            .collect();
        // One line of a file is enough to go by.
        places.dedup_by_key(|place| place.rsplit_once(':').map_or(*place, |(file, _)| file));
        let more = if places.len() > MAX_NAMED_PLACES { " and more" } else { "" };
        places.truncate(MAX_NAMED_PLACES);
        places.join(", ") + more
    }

    fn alone(&self) -> (Status, String) {
        const LACKING: [State; 2] = [State::Unapplied, State::Different];
        const DOUBTFUL: [State; 2] = [State::Unclear, State::Lost];
        let own = || self.0.iter().filter(|edit| !edit.is_support);
        let applied = self.count(&[State::Applied]);
        if self.0.is_empty() {
            (
                Status::Unknown,
                "its change is empty, too large or not in the clone, so it was not compared".into(),
            )
        } else if own().next().is_some() && own().all(|edit| edit.state == State::Absent) {
            (
                Status::NotAffected,
                format!("your copy has no {} under any name", self.places(&[State::Absent])),
            )
        } else if self.count(&LACKING) > 0 {
            let partly = if applied > 0 {
                format!("only {applied} of its {} edits are there; ", self.0.len())
            } else {
                String::new()
            };
            (Status::Missing, format!("{partly}the fixed code is not at {}", self.places(&LACKING)))
        } else if self.count(&DOUBTFUL) > 0 {
            (
                Status::Unknown,
                format!("your code differs too much to tell at {}", self.places(&DOUBTFUL)),
            )
        } else if self.count(&[State::Absent]) > applied {
            (
                Status::Unknown,
                format!(
                    "a little of it is there, but your copy has no {}",
                    self.places(&[State::Absent])
                ),
            )
        } else {
            (Status::Present, format!("the fixed code is at {}", self.places(&[State::Applied])))
        }
    }

    fn with_claim(&self, Claim { words, is_exact, reverted_by }: Claim) -> (Status, String) {
        let by_files = self.alone();
        let unapplied = self.count(&[State::Unapplied]);
        let old_code =
            || format!("{words}, but the old code is at {}", self.places(&[State::Unapplied]));
        match reverted_by {
            _ if by_files.0 == Status::Present => {
                (Status::Present, format!("{words}, and {}", by_files.1))
            }
            Some(revert) => (Status::Missing, format!("{words}, but {revert} reverts it")),
            None if unapplied > 0 && (!is_exact || unapplied == self.0.len()) => {
                (Status::Missing, old_code())
            }
            // Later work may have undone a part of it on purpose, or by mistake.
            None if unapplied > 0 => (Status::Unknown, old_code()),
            None if !is_exact && by_files.0 == Status::NotAffected => by_files,
            None => (Status::Present, words),
        }
    }
}
