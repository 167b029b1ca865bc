//! Checks that a tree is a copy of the upstream at all.

use patchsift_commit::Role;

use crate::align::overlap;
use crate::search::MIN_FILE_OVERLAP;
use crate::text::Strictness;
use crate::tree::{Tree, name_of};

const SAMPLED_FILES: usize = 40;
/// Of the smaller side's code files. Unrelated projects often share a few, such as `getopt.c`.
const MIN_SHARED_FILES: f64 = 0.1;

pub fn shares_code(upstream: &Tree, copy: &Tree) -> bool {
    let theirs: Vec<&str> = upstream.paths().filter(|path| Role::of(path) == Role::Code).collect();
    let ours = copy.paths().filter(|path| Role::of(name_of(path)) == Role::Code).count();
    let needed = (theirs.len().min(ours) as f64 * MIN_SHARED_FILES).max(1.0);
    let estimate = |paths: &[&str], is_shared: &dyn Fn(&str) -> bool| {
        let sample: Vec<&str> =
            paths.iter().copied().step_by(paths.len().div_ceil(SAMPLED_FILES).max(1)).collect();
        sample.iter().filter(|path| is_shared(path)).count() as f64 * paths.len() as f64
            / sample.len().max(1) as f64
    };
    let by_name = |path: &str| {
        let Some(text) = upstream.text(path, Strictness::Loose) else { return false };
        let mut namesakes = copy
            .namesakes(path)
            .into_iter()
            .take(3)
            .filter_map(|(_, other)| copy.text(other, Strictness::Loose));
        namesakes.any(|other| overlap(&text.lines, &other.lines) >= MIN_FILE_OVERLAP)
    };
    let by_content = |path: &str| {
        upstream
            .text(path, Strictness::Loose)
            .is_some_and(|text| copy.index().search(&text.lines).best_share() >= MIN_FILE_OVERLAP)
    };
    let named_alike: Vec<&str> =
        theirs.iter().copied().filter(|path| !copy.namesakes(path).is_empty()).collect();
    estimate(&named_alike, &by_name) >= needed || estimate(&theirs, &by_content) >= needed
}
