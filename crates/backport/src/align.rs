//! Lines up two runs of lines.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::text::Line;

/// Lines `from` of one side became lines `to` of the other.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Difference {
    pub from: Range<usize>,
    pub to: Range<usize>,
}

pub(crate) fn differences(from: &[Line], to: &[Line]) -> Vec<Difference> {
    let mut input = InternedInput::default();
    input.update_before(from.iter().map(|line| line.hash));
    input.update_after(to.iter().map(|line| line.hash));
    // Histogram pairs rare lines first, so that braces do not line up unrelated functions.
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_no_heuristic(&input);
    let indices = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks()
        .map(|hunk| Difference { from: indices(hunk.before), to: indices(hunk.after) })
        .collect()
}

/// For each of `from_length` lines, where it lies on the other side if it is unchanged.
pub(crate) fn counterparts(differences: &[Difference], from_length: usize) -> Vec<Option<usize>> {
    let mut places = Vec::with_capacity(from_length);
    let mut next = 0;
    for difference in differences {
        places.extend((next..difference.to.start).map(Some));
        places.resize(difference.from.end, None);
        next = difference.to.end;
    }
    places.extend((next..).take(from_length - places.len()).map(Some));
    places
}

pub(crate) fn aligned(from: &[Line], to: &[Line]) -> Vec<Option<usize>> {
    counterparts(&differences(from, to), from.len())
}

/// The share of the smaller side's telling lines that the other side has too, in any order.
pub(crate) fn overlap(one: &[Line], other: &[Line]) -> f64 {
    let telling = |lines: &[Line]| {
        lines.iter().filter(|line| line.is_telling).map(|line| line.hash).collect()
    };
    let (one, other): (rustc_hash::FxHashSet<u64>, _) = (telling(one), telling(other));
    one.intersection(&other).count() as f64 / one.len().min(other.len()).max(1) as f64
}
