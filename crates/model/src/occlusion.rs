//! Explains any model, by blanking parts of a commit and seeing how far the logit falls.

use std::ops::Range;

use patchsift_commit::{Commit, Hunk, LineKind, Role};

use crate::{Explanation, Model, Origin};

/// How many times the part that matters most is halved, among the words and among the lines.
const HALVINGS: usize = 6;
const MOST_WORDS: usize = 64;
const MOST_LINES: usize = 128;

pub(crate) fn explain(model: &(impl Model + ?Sized), commit: &Commit) -> Explanation {
    let words =
        commit.message.split_inclusive(|c: char| !c.is_alphanumeric()).scan(0, |end, word| {
            *end += word.len();
            Some((*end - word.len(), word))
        });
    let words = words.filter(|(_, word)| word.len() > 3).map(|(at, _)| Origin::Message { at });
    let files = commit.files.iter().enumerate().filter(|(_, change)| change.role == Role::Code);
    let lines = files.flat_map(|(file, change)| {
        let changed = change.lines().enumerate().filter(|(_, line)| line.kind != LineKind::Context);
        let written = changed.filter(|(_, line)| line.text.contains(char::is_alphanumeric));
        written.map(move |(at, _)| Origin::Line { file, at })
    });

    let whole = model.judge(commit).logit;
    let fall = |blanks: &[Origin]| whole - model.judge(&blanked(commit, blanks)).logit;
    let [words, lines]: [Vec<Origin>; 2] =
        [words.take(MOST_WORDS).collect(), lines.take(MOST_LINES).collect()];
    narrow(&words, fall).into_iter().chain(narrow(&lines, fall)).collect()
}

/// Each origin's share of the fall without the part that it ended up in.
fn narrow(origins: &[Origin], fall: impl Fn(&[Origin]) -> f32) -> Vec<(Origin, f32)> {
    let probed = |part: Range<usize>| (fall(&origins[part.clone()]), part);
    let mut parts: Vec<(f32, Range<usize>)> = match origins.len() {
        0 => Vec::new(),
        1 => vec![probed(0..1)],
        all => vec![(f32::INFINITY, 0..all)],
    };
    for _ in 0..HALVINGS {
        let open =
            parts.iter().enumerate().filter(|(_, (fall, part))| *fall > 0.0 && part.len() > 1);
        let Some((at, _)) = open.max_by(|a, b| a.1.0.total_cmp(&b.1.0)) else { break };
        let Range { start, end } = parts.swap_remove(at).1;
        parts.extend([start..start.midpoint(end), start.midpoint(end)..end].map(probed));
    }
    let shares = parts.into_iter().flat_map(|(fall, part)| {
        origins[part.clone()].iter().map(move |origin| (*origin, fall / part.len() as f32))
    });
    shares.collect()
}

/// Positions and line numbers stay as they were.
fn blanked(commit: &Commit, blanks: &[Origin]) -> Commit {
    let mut commit = commit.clone();
    for blank in blanks {
        if let Origin::Message { at } = *blank {
            let length = commit.message[at..].find(|c: char| !c.is_alphanumeric());
            let length = length.unwrap_or(commit.message.len() - at);
            commit.message.replace_range(at..at + length, &" ".repeat(length));
        }
    }
    for (file, change) in commit.files.iter_mut().enumerate() {
        let mut origins = (0..).map(|at| Origin::Line { file, at });
        for hunk in &mut change.hunks {
            let mut kept = Hunk::new(hunk.old_start, hunk.new_start, &hunk.heading);
            for (line, origin) in hunk.lines().zip(&mut origins) {
                let is_blank = blanks.contains(&origin);
                kept.push(line.kind, if is_blank { "" } else { line.text });
                for excerpt in change.excerpts.iter_mut().filter(|_| is_blank) {
                    let (start, text) = match line.kind {
                        LineKind::Removed => (excerpt.old_start, &mut excerpt.before),
                        _ => (excerpt.new_start, &mut excerpt.after),
                    };
                    let numbered = text.split_inclusive('\n').zip(start..);
                    *text = numbered
                        .map(|(own, n)| if n == line.number { "\n" } else { own })
                        .collect();
                }
            }
            *hunk = kept;
        }
    }
    commit
}

#[cfg(test)]
mod tests {
    use patchsift_commit::{FileChange, Status};

    use super::*;
    use crate::Judgement;

    struct Needles;

    impl Model for Needles {
        fn judge(&self, commit: &Commit) -> Judgement {
            let in_lines = commit.files[0].lines().filter(|line| line.text == "needle").count();
            ((commit.message.matches("needle").count() + 2 * in_lines) as f32).into()
        }
    }

    #[test]
    fn the_word_and_the_line_that_matter_are_found() {
        let mut hunk = Hunk::default();
        (0..50)
            .for_each(|n| _ = hunk.push(LineKind::Added, if n == 37 { "needle" } else { "hay" }));
        let file = FileChange { hunks: vec![hunk], ..FileChange::new("a.c".into(), Status::Added) };
        let message = format!("{}needle, more straw", "straw ".repeat(20));
        let explanation =
            Needles.explain(&Commit { message, files: vec![file], ..Commit::default() });
        assert_eq!(
            explanation.shares().filter(|(_, share)| *share != 0.0).collect::<Vec<_>>(),
            [(Origin::Message { at: 120 }, 1.0), (Origin::Line { file: 0, at: 37 }, 2.0)]
        );
    }
}
