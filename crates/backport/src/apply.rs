//! Works out how a missing fix would go into the copy, without putting it there.

use imara_diff::sources::byte_lines;
use patchsift_commit::{FileChange, Hunk, LineKind, Role, Status};
use patchsift_git::Versions;

use crate::align::{Difference, differences};
use crate::search::Fixed;
use crate::text::{Strictness, Text, without_line_end};
use crate::tree::Tree;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// Every hunk finds its lines and its context, as `git apply` needs.
    Clean,
    /// So it does once its tests and docs are left out.
    WithoutTests,
    ThreeWay,
    Conflicts,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Applies {
    pub fit: Fit,
    /// The upstream files that keep it from a better fit.
    pub files: Vec<String>,
}

impl Fit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Clean => "cleanly",
            Self::WithoutTests => "without-tests",
            Self::ThreeWay => "three-way",
            Self::Conflicts => "conflicts",
        }
    }
}

pub(crate) fn applies(files: &[Versions], tree: &Tree) -> Applies {
    let is_optional = |file: &FileChange| matches!(file.role, Role::Test | Role::Doc | Role::Asset);
    let has_essential = !files.iter().all(|versions| is_optional(&versions.file));
    let fit_of = |versions: &Versions| match fit(versions, tree) {
        Fit::Clean => Fit::Clean,
        // A test's makefile or data is part of the test.
        _ if has_essential && is_optional(&versions.file) => Fit::WithoutTests,
        fit => fit,
    };
    let fits: Vec<Fit> = files.iter().map(fit_of).collect();
    let fit = fits.iter().copied().max().unwrap_or(Fit::Clean);
    let worst = files.iter().zip(fits).filter(|(_, own)| *own == fit && fit != Fit::Clean);
    Applies { fit, files: worst.map(|(versions, _)| versions.file.path.clone()).collect() }
}

fn fit(versions: &Versions, tree: &Tree) -> Fit {
    let is_new = versions.file.status == Status::Added;
    let Some(loose) = Fixed::new(versions, Strictness::Loose) else {
        return if is_new && !tree.has(&versions.file.path) { Fit::Clean } else { Fit::Conflicts };
    };
    if is_new && !tree.has(&versions.file.path) {
        return Fit::Clean;
    }
    let mut file = versions.file.clone();
    patchsift_git::compare(&mut file, &loose.before.bytes, &loose.after.bytes, usize::MAX);
    let fit_in = |(path, copy): (String, Text)| {
        let lines: Vec<&[u8]> = byte_lines(&copy.bytes).map(without_line_end).collect();
        let is_equal =
            |own: &[u8], wanted: &str| own == wanted.as_bytes() || is_cut_or_recoded(own, wanted);
        if !is_new
            && file.hunks.iter().all(|hunk| {
                find(&lines, &side(hunk, LineKind::Added), hunk.old_start, is_equal).is_some()
            })
        {
            return Fit::Clean;
        }
        let [base, theirs, ours] = [&loose.before, &loose.after, &copy]
            .map(|text| Text::new(&path, text.bytes.clone(), Strictness::Exact));
        if merges(&base, &theirs, &ours) { Fit::ThreeWay } else { Fit::Conflicts }
    };
    loose.copies(tree).into_iter().map(fit_in).max().unwrap_or(Fit::Conflicts)
}

/// A hunk holds only the start of a long line, as UTF-8.
pub(crate) fn is_cut_or_recoded(own: &[u8], wanted: &str) -> bool {
    (own.len() > wanted.len() && wanted.len() + 4 > Hunk::MAX_LINE_BYTES || !own.is_ascii()) && {
        let mut hunk = Hunk::default();
        hunk.push(LineKind::Context, &String::from_utf8_lossy(own));
        hunk.lines().any(|line| line.text == wanted)
    }
}

/// A hunk's lines without those of one kind.
pub(crate) fn side(hunk: &Hunk, without: LineKind) -> Vec<&str> {
    hunk.lines().filter(|line| line.kind != without).map(|line| line.text).collect()
}

/// Where `wanted` lies among `lines`, nearest to the line number `expected`.
pub(crate) fn find(
    lines: &[impl AsRef<[u8]>],
    wanted: &[&str],
    expected: u32,
    is_equal: impl Fn(&[u8], &str) -> bool,
) -> Option<usize> {
    let starts = 0..(lines.len() + 1).checked_sub(wanted.len())?;
    let fitting = starts.filter(|start| {
        lines[*start..].iter().zip(wanted).all(|(own, wanted)| is_equal(own.as_ref(), wanted))
    });
    fitting.min_by_key(|start| (start + 1).abs_diff(expected as usize))
}

/// As for git, two changes conflict where they overlap or touch, unless they are the same.
fn merges(base: &Text, theirs: &Text, ours: &Text) -> bool {
    let our_changes = differences(&base.lines, &ours.lines);
    let made = |text: &Text, change: &Difference| {
        text.lines[change.to.clone()].iter().map(|line| line.hash).collect::<Vec<_>>()
    };
    differences(&base.lines, &theirs.lines).iter().all(|their| {
        let from_there =
            &our_changes[our_changes.partition_point(|our| our.from.end < their.from.start)..];
        let mut touching = from_there.iter().take_while(|our| our.from.start <= their.from.end);
        touching.all(|our| our.from == their.from && made(ours, our) == made(theirs, their))
    })
}
