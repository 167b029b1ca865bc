//! Shares a commit's logit out among the words and lines that its terms came from.

use patchsift_commit::Commit;
use patchsift_model::{Explanation, Origin};
use rustc_hash::FxHashMap;

use crate::terms::{Bag, Key, Terms};
use crate::{Fast, features};

pub(crate) fn explain(model: &Fast, commit: &Commit) -> Explanation {
    let mut bags = features::of::<Origin>(commit);
    let vector = model.vocabulary.vector(&Terms(bags.each_mut().map(Bag::counted)));
    let share = |(column, value): &(u32, f32)| {
        (model.vocabulary.key(*column), value * model.weights[*column as usize])
    };
    let shares: FxHashMap<Key, f32> = vector.iter().map(share).collect();

    let of_origins = bags.iter_mut().flat_map(Bag::grouped).flat_map(|occurrences| {
        let share = shares.get(&occurrences[0].0).map(|share| share / occurrences.len() as f32);
        occurrences.iter().filter_map(move |(_, origin)| Some((*origin, share?)))
    });
    Explanation { weaknesses: model.weaknesses.rank(&vector), ..of_origins.collect() }
}
