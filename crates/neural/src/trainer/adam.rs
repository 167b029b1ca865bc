//! Adam, which in a table touches only the rows that a batch read.

use crate::Weights;
use crate::kernels::simd::{add_scaled, vectorised};
use crate::parameters::Use;

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

pub(super) struct Adam {
    pub means: Weights,
    pub squares: Weights,
    /// The gradients of the step under way. Zero between steps.
    sums: Weights,
}

impl Adam {
    pub fn new(weights: &Weights) -> Self {
        Self { means: weights.zeroed(), squares: weights.zeroed(), sums: weights.zeroed() }
    }

    /// Takes step `number`, counted from 1.
    pub fn step(
        &mut self,
        weights: &mut Weights,
        gradients: &[Use<Vec<f32>>],
        rate: f32,
        number: u64,
    ) {
        let unbias = |decay: f32| 1.0 / (1.0 - decay.powf(number as f32));
        let (rate, square_scale) = (rate * unbias(MEAN_DECAY), unbias(SQUARE_DECAY));
        let moments = self.means.0.values_mut().zip(self.squares.0.values_mut());
        let arrays = weights.0.iter_mut().zip(self.sums.0.values_mut()).zip(moments);
        for (((name, array), sums), (means, squares)) in arrays {
            // Any other parameter counts as one long row.
            let width = if array.is_table { array.shape[1] } else { array.values.len() };
            let (sums, mut rows) = (sums.values_mut(), Vec::new());
            for gradient in gradients.iter().filter(|gradient| gradient.name == *name) {
                match &gradient.rows {
                    Some(groups) => groups.spread(&gradient.values, sums, width),
                    None => add_scaled(sums, 1.0, &gradient.values),
                }
                rows.extend(gradient.rows.as_ref().map_or(&[0][..], |groups| groups.members()));
            }
            rows.sort_unstable();
            rows.dedup();
            let mut all = [array.values_mut(), sums, means.values_mut(), squares.values_mut()];
            for start in rows.into_iter().map(|row: u32| row as usize * width) {
                update(all.each_mut().map(|all| &mut all[start..][..width]), rate, square_scale);
            }
        }
    }
}

fn update([values, sums, means, squares]: [&mut [f32]; 4], rate: f32, square_scale: f32) {
    vectorised(
        #[inline(always)]
        || {
            let moments = means.iter_mut().zip(squares);
            for ((value, sum), (mean, square)) in values.iter_mut().zip(sums).zip(moments) {
                let gradient = std::mem::take(sum);
                *mean = MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * gradient;
                *square = SQUARE_DECAY * *square + (1.0 - SQUARE_DECAY) * gradient * gradient;
                *value -= rate * *mean / ((*square * square_scale).sqrt() + EPSILON);
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Groups;
    use crate::weights::Array;

    #[test]
    fn steps_match_a_sum_by_hand_and_leave_unread_rows_alone() {
        let table = Array { shape: [3, 1], is_table: true, values: vec![1.0; 3].into() };
        let mut weights = Weights([("table".into(), table)].into());
        let mut adam = Adam::new(&weights);
        let gradient = |rows: &[u32], values: &[f32]| Use {
            name: "table".into(),
            rows: Some(Groups::singles(rows.iter().copied()).into()),
            values: values.to_vec(),
        };
        adam.step(&mut weights, &[gradient(&[0, 1, 0], &[3.0, -5.0, -1.0])], 0.1, 1);
        adam.step(&mut weights, &[gradient(&[0], &[-1.0])], 0.1, 2);
        let second = 0.1 * (0.08 / 0.19) / (0.004_996_f32 / 0.001_999).sqrt();
        for (found, expected) in weights.0["table"].values.iter().zip([0.9 - second, 1.1, 1.0]) {
            assert!((found - expected).abs() < 1e-5, "{found} is not {expected}");
        }
    }
}
