//! L2-regularised logistic regression, by coordinate ascent on its dual.

use patchsift_model::{Progress, sigmoid};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use crate::vocabulary::Vector;

const MAX_PASSES: usize = 20;
/// The largest change of any example's logit in a pass at which the fit is done.
const TOLERANCE: f64 = 0.01;

pub(crate) struct Example {
    pub vector: Vector,
    pub positive: bool,
    /// What its loss counts against half the weights' squared length.
    pub cost: f32,
    /// Added to its logit while fitting.
    pub offset: f32,
}

pub(crate) struct Fit {
    pub weights: Vec<f32>,
    pub bias: f32,
}

impl Fit {
    /// `vector` less the `count` terms that speak most for a positive.
    pub fn without_strongest(&self, vector: &Vector, count: usize) -> Vector {
        let share = |(column, value): &(u32, f32)| self.weights[*column as usize] * value;
        let mut sorted = vector.clone();
        sorted.sort_by(|a, b| share(a).total_cmp(&share(b)));
        sorted.truncate(sorted.len().saturating_sub(count));
        sorted
    }

    pub fn logit(&self, vector: &Vector) -> f32 {
        dot(&self.weights, vector) + self.bias
    }
}

pub(crate) fn dot(weights: &[f32], vector: &Vector) -> f32 {
    vector.iter().map(|(column, value)| weights[*column as usize] * value).sum()
}

/// The weights are always the sum of `cost · sign · blame · variances · vector` over the examples. At the
/// optimum an example's blame is the probability that the model gives to the wrong label.
pub(crate) fn fit(
    examples: &[&Example],
    columns: usize,
    seed: u64,
    progress: &dyn Progress,
) -> Fit {
    let mut fit = Fit { weights: vec![0.0; columns], bias: 0.0 };
    let variances = variances(examples, columns);
    let mut blames = vec![0.0; examples.len()];
    let mut order: Vec<usize> = (0..examples.len()).collect();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    progress.start("fitting", MAX_PASSES);
    for _ in 0..MAX_PASSES {
        order.shuffle(&mut random);
        let mut largest_change = 0.0f64;
        for &at in &order {
            let Example { vector, positive, cost, offset } = examples[at];
            let sign = if *positive { 1.0 } else { -1.0 };
            // The bias is one more feature, of value 1.
            let reach = f64::from(
                cost * (1.0
                    + vector
                        .iter()
                        .map(|(column, value)| variances[*column as usize] * value * value)
                        .sum::<f32>()),
            );
            let margin = f64::from(sign * (fit.logit(vector) + offset));
            let change = best_blame(margin - reach * blames[at], reach) - blames[at];
            blames[at] += change;
            let step = sign * cost * change as f32;
            vector.iter().for_each(|(column, value)| {
                fit.weights[*column as usize] += step * variances[*column as usize] * value
            });
            fit.bias += step;
            largest_change = largest_change.max(change.abs() * reach);
        }
        progress.advance(1);
        if largest_change < TOLERANCE {
            break;
        }
    }
    fit
}

/// How freely each weight may grow: the more lopsided a term is between the classes, the more.
fn variances(examples: &[&Example], columns: usize) -> Vec<f32> {
    /// Imagined examples that keep a rare term from looking lopsided.
    const SMOOTHING: f32 = 2.0;
    const LEAST_SPREAD: f32 = 0.3;
    let full_cost = examples.iter().map(|example| example.cost).fold(0.0, f32::max);
    let (mut totals, mut counts) = ([0.0; 2], vec![[0.0; 2]; columns]);
    for example in examples {
        let (class, weight) = (usize::from(example.positive), example.cost / full_cost);
        totals[class] += weight;
        example.vector.iter().for_each(|(column, _)| counts[*column as usize][class] += weight);
    }
    let variance = |[negatives, positives]: [f32; 2]| {
        let expected = negatives * totals[1] / totals[0].max(1.0);
        let lopsidedness = ((positives + SMOOTHING) / (expected + SMOOTHING)).ln().abs();
        (LEAST_SPREAD + (1.0 - LEAST_SPREAD) * lopsidedness).powi(2)
    };
    counts.into_iter().map(variance).collect()
}

/// Solves `blame = sigmoid(-(margin + reach · blame))` by bisection.
fn best_blame(margin: f64, reach: f64) -> f64 {
    let (mut low, mut high) = (sigmoid(-margin - reach), sigmoid(-margin));
    while high - low > 1e-5 {
        let middle = (low + high) / 2.0;
        *(if middle < sigmoid(-margin - reach * middle) { &mut low } else { &mut high }) = middle;
    }
    (low + high) / 2.0
}

#[cfg(test)]
mod tests {
    use patchsift_model::Silent;

    use super::*;

    #[test]
    fn the_gradient_vanishes_at_the_fit() {
        let example = |n: u32| Example {
            vector: vec![(n % 3, 1.0), (3, n as f32 / 40.0)],
            positive: n.is_multiple_of(3) || n.is_multiple_of(7),
            cost: 2.0,
            offset: (n % 2) as f32,
        };
        let examples: Vec<Example> = (0..40).map(example).collect();
        let examples: Vec<&Example> = examples.iter().collect();
        let Fit { weights, bias } = fit(&examples, 4, 1, &Silent);
        let mut gradient: Vec<f32> = weights
            .iter()
            .zip(variances(&examples, 4))
            .map(|(weight, variance)| weight / variance)
            .collect();
        for Example { vector, positive, cost, offset } in examples {
            let error = sigmoid(f64::from(dot(&weights, vector) + bias + offset)) as f32
                - f32::from(*positive);
            vector
                .iter()
                .for_each(|(column, value)| gradient[*column as usize] += cost * error * value);
        }
        assert!(
            weights[0] > 1.0 && gradient.iter().all(|slope| slope.abs() < 0.05),
            "{gradient:?}"
        );
    }
}
