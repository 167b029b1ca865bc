//! The dynamic oracle for the arc-hybrid system (Goldberg and Nivre, 2013).

use crate::transition::{Attachment, Move, State};

/// For each move, whether it is allowed and loses no more arcs of `wanted` than any other.
pub(super) fn best_moves(state: &State, wanted: &[Attachment]) -> [bool; 3] {
    let costs = Move::ALL.map(|step| state.allows(step).then(|| cost(state, step, wanted)));
    let least = costs.into_iter().flatten().min();
    costs.map(|cost| cost == least)
}

/// How many arcs that are still within reach `step` puts out of reach.
fn cost(state: &State, step: Move, wanted: &[Attachment]) -> usize {
    let head_of = |word: usize| wanted[word].map(|(head, _)| head);
    let (&top, below) = state.stack.split_last().expect("a move is chosen only over a stack");
    let next = state.next;
    if step == Move::Shift {
        let dependents = state.stack.iter().filter(|&&word| head_of(word) == Some(next)).count();
        return dependents + usize::from(head_of(next).is_none_or(|head| below.contains(&head)));
    }
    let dependents = (next..wanted.len()).filter(|&word| head_of(word) == Some(top)).count();
    let head = head_of(top);
    let is_reachable = head == state.stacked(1) || head.is_some_and(|head| head >= next);
    dependents + usize::from(is_reachable && head != state.head_after(step))
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::seq::IteratorRandom;

    use super::*;

    /// Parses ten words with moves drawn from those that `is_open` accepts.
    fn walk(seed: u64, is_open: impl Fn(&State, Move) -> bool) -> Vec<Attachment> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut state = State::new(10);
        while state.advance() {
            let open = Move::ALL.into_iter().filter(|&step| is_open(&state, step));
            let step = open.choose(&mut rng).unwrap();
            state.apply(step, state.head_after(step).map(|_| 0));
        }
        state.attachments
    }

    #[test]
    fn any_path_of_best_moves_builds_the_wanted_trees() {
        for seed in 0..500 {
            let wanted = walk(seed, State::allows);
            let built = walk(!seed, |state, step| best_moves(state, &wanted)[step as usize]);
            assert_eq!(built, wanted);
        }
    }
}
