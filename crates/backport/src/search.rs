//! Looks for each edit of one fixed file in the copy: by path, then by name, then by content.

use std::cell::LazyCell;

use patchsift_commit::{FileChange, Role, Status};
use patchsift_git::{Bytes, Versions};

use crate::absence;
use crate::align::{Difference, differences, overlap};
use crate::edit::{Comparison, Passage, State};
use crate::text::{Strictness, Text};
use crate::tree::Tree;

/// The share of telling lines at which two files are versions of one.
pub(crate) const MIN_FILE_OVERLAP: f64 = 0.3;
const MIN_RENAMED_OVERLAP: f64 = 0.5;
const MAX_NAMESAKES: usize = 50;
/// The lines on each side of an edit by which moved code is recognised.
const WINDOW_LINES: usize = 12;
const MIN_WINDOW_SHARE: f64 = 0.6;
const MIN_WINDOW_CLUES: usize = 3;

/// One file of a fix.
pub(crate) struct Fixed<'a> {
    pub file: &'a FileChange,
    pub before: Text,
    pub after: Text,
    pub edits: Vec<Difference>,
}

/// What was found for one edit.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub state: State,
    /// `path:line` in the copy, or the upstream path or function if it is not there.
    pub place: String,
    /// It only supports other edits, as an import or a new file does.
    pub is_support: bool,
    /// It does more than add lines.
    pub changes_lines: bool,
}

impl<'a> Fixed<'a> {
    pub fn new(versions: &'a Versions, strictness: Strictness) -> Option<Self> {
        let file = &versions.file;
        let [before, after] =
            versions.texts.clone()?.map(|bytes: Bytes| Text::new(&file.path, bytes, strictness));
        Some(Self { file, edits: differences(&before.lines, &after.lines), before, after })
    }

    /// The copy's versions of the file. There are several where it was vendored more than once.
    pub fn copies(&self, tree: &Tree) -> Vec<(String, Text)> {
        let strictness = self.before.strictness;
        let names = || self.file.old_path.iter().chain([&self.file.path]);
        let likeness = |text: &Text| {
            overlap(&self.before.lines, &text.lines).max(overlap(&self.after.lines, &text.lines))
        };
        let read = |path: &str| Some((path.to_owned(), tree.text(path, strictness)?));

        for name in names() {
            let parts = name.split('/').count();
            let mut copies = Vec::new();
            let mut best = 0;
            for (shared, path) in tree.namesakes(name).into_iter().take(MAX_NAMESAKES) {
                if shared < best {
                    break;
                }
                let Some(copy) = read(path) else { continue };
                // In another folder, a file must prove by its content that it is this one.
                let least = if shared == parts { MIN_FILE_OVERLAP } else { MIN_RENAMED_OVERLAP };
                if path == name
                    || likeness(&copy.1) >= least
                    || shared == parts && parts > 1 && !tree.has(name)
                {
                    best = shared;
                    copies.push(copy);
                }
            }
            if !copies.is_empty() {
                return copies;
            }
        }
        if self.file.role != Role::Code || strictness == Strictness::Exact {
            return Vec::new();
        }
        let own = if self.file.status == Status::Added { &self.after } else { &self.before };
        let matches = tree.index().search(&own.lines);
        let is_renamed =
            matches.clues >= MIN_WINDOW_CLUES && matches.best_share() >= MIN_RENAMED_OVERLAP;
        matches
            .files
            .first()
            .filter(|_| is_renamed)
            .and_then(|(path, _)| read(path))
            .into_iter()
            .collect()
    }

    /// One for each edit. `later` is the upstream at some time after the fix.
    pub fn search(&self, tree: &Tree, later: &Tree) -> Vec<Found> {
        let copies = self.copies(tree);
        let (before, after) = (Passage::whole(&self.before), Passage::whole(&self.after));
        let comparisons: Vec<_> = copies
            .iter()
            .map(|(path, text)| (path, Comparison::new(before, after, Passage::whole(text))))
            .collect();
        let later_text = LazyCell::new(|| later.text(&self.file.path, self.before.strictness));
        let later = LazyCell::new(|| {
            Some(Comparison::new(before, after, Passage::whole(later_text.as_ref()?)))
        });
        let search_one = |edit: &Difference| {
            let in_copies = comparisons.iter().map(|(path, comparison)| {
                let (state, line) = comparison.state(edit);
                // Upstream may have reworked the fixed lines since, and the copy taken that too.
                let may_be_reworked =
                    state == State::Unclear || state == State::Different && !edit.from.is_empty();
                let is_reworked = may_be_reworked
                    && later.as_ref().is_some_and(|later| comparison.agrees_with(later, edit));
                (if is_reworked { State::Applied } else { state }, format!("{path}:{line}"))
            });
            // Of several copies, the one that is worst off counts.
            let (state, place) = match in_copies.max() {
                None if self.file.status == Status::Added => {
                    (State::Different, self.file.path.clone())
                }
                None | Some((State::Lost, _)) => self
                    .elsewhere(edit, tree, &copies)
                    .unwrap_or((State::Lost, self.file.path.clone())),
                Some(found @ (State::Different, _))
                    if comparisons
                        .iter()
                        .all(|(_, comparison)| comparison.lacks_surroundings(edit)) =>
                {
                    self.elsewhere(edit, tree, &copies).unwrap_or(found)
                }
                Some(found) => found,
            };
            Found {
                state,
                place,
                is_support: self.file.status == Status::Added || self.only_imports(edit),
                changes_lines: !edit.from.is_empty(),
            }
        };
        self.edits.iter().map(search_one).collect()
    }

    fn elsewhere(
        &self,
        edit: &Difference,
        tree: &Tree,
        copies: &[(String, Text)],
    ) -> Option<(State, String)> {
        let is_searchable =
            self.file.role == Role::Code && self.before.strictness == Strictness::Loose;
        let moved = is_searchable.then(|| self.moved(edit, tree)).flatten();
        // Finding only a place with other code in it leaves open whether this code is anywhere.
        let is_open = moved.as_ref().is_none_or(|(state, _)| *state == State::Different);
        let absent = is_open.then(|| absence::of(self, edit, tree, copies)).flatten();
        absent.map(|what| (State::Absent, what)).or(moved)
    }

    /// Finds the lines around the edit in any file, and compares there.
    fn moved(&self, edit: &Difference, tree: &Tree) -> Option<(State, String)> {
        let lead = edit.from.start.min(edit.to.start).min(WINDOW_LINES);
        let before =
            Passage::whole(&self.before).part(edit.from.start - lead..edit.from.end + WINDOW_LINES);
        let after =
            Passage::whole(&self.after).part(edit.to.start - lead..edit.to.end + WINDOW_LINES);
        let matches = tree.index().search(before.lines);
        let (path, _) = matches.files.first().filter(|(_, count)| *count >= MIN_WINDOW_CLUES)?;
        let text = tree.text(path, Strictness::Loose)?;

        let wanted: rustc_hash::FxHashSet<u64> =
            before.lines.iter().filter(|line| line.is_telling).map(|line| line.hash).collect();
        let hits: Vec<usize> =
            (0..text.lines.len()).filter(|at| wanted.contains(&text.lines[*at].hash)).collect();
        let span = before.lines.len().max(after.lines.len()) + WINDOW_LINES;
        let hits_within_span =
            |first: &usize| hits[*first..].partition_point(|at| *at < hits[*first] + span);
        let start = hits[(0..hits.len()).rev().max_by_key(hits_within_span)?];
        let copy = Passage::whole(&text).part(start.saturating_sub(WINDOW_LINES)..start + span);

        let shifted =
            Difference { from: lead..lead + edit.from.len(), to: lead..lead + edit.to.len() };
        let (state, line) = Comparison::new(before, after, copy).state(&shifted);
        // Similar code elsewhere may have been right all along, which says nothing about this code.
        let is_credible = state != State::Applied || matches.best_share() >= MIN_WINDOW_SHARE;
        (state != State::Lost && is_credible).then(|| (state, format!("{path}:{line}")))
    }

    fn only_imports(&self, edit: &Difference) -> bool {
        const STARTS: [&[u8]; 6] =
            [b"#include", b"import ", b"from ", b"use ", b"using ", b"require"];
        let is_import = |text: &Text, line| {
            STARTS.iter().any(|start| text.raw(line).trim_ascii().starts_with(start))
        };
        edit.from.is_empty()
            && self.after.lines[edit.to.clone()].iter().all(|line| is_import(&self.after, line))
    }
}
