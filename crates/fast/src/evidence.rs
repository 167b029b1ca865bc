//! Shares a commit's logit out among the words and lines that its terms came from.

use std::collections::BTreeMap;

use patchsift_commit::Commit;
use patchsift_model::{Explanation, LineWeight, WordWeight};
use rustc_hash::FxHashMap;

use crate::terms::{Bag, Key, Origin, Terms};
use crate::{Fast, features};

pub(crate) fn explain(model: &Fast, commit: &Commit) -> Explanation {
    let mut bags = features::of::<Origin>(commit);
    let vector = model.vocabulary.vector(&Terms(bags.each_mut().map(Bag::counted)));
    let share = |(column, value): &(u32, f32)| {
        (model.vocabulary.key(*column), value * model.weights[*column as usize])
    };
    let shares: FxHashMap<Key, f32> = vector.iter().map(share).collect();

    let mut weights: BTreeMap<Origin, f32> = BTreeMap::new();
    for occurrences in bags.iter_mut().flat_map(Bag::grouped) {
        if let Some(share) = shares.get(&occurrences[0].0) {
            for (_, origin) in occurrences {
                *weights.entry(*origin).or_default() += share / occurrences.len() as f32;
            }
        }
    }
    let mut explanation =
        Explanation { weaknesses: model.weaknesses.rank(&vector), ..Explanation::default() };
    for (origin, weight) in weights {
        match origin {
            Origin::Message { at } => explanation.words.push(WordWeight { at, weight }),
            Origin::Line { file, at } => explanation.lines.push(LineWeight { file, at, weight }),
            Origin::Elsewhere => {}
        }
    }
    explanation
}
