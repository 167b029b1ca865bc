//! The layer normalisation of equation 5.

use burn::prelude::*;
use patchsift_neural::kernels::simd::{add_scaled, dot, vectorised};
use patchsift_neural::kernels::{Kernel, Matrix};

use super::{Row, ZEROS, from_rows, is_zero, row, rows};
use crate::WIDTH;

const EPSILON: f32 = 1e-5;
/// A dot product with this is a mean.
const EVEN: Row = [1.0 / WIDTH as f32; WIDTH];

/// From rows, one row of gains and one of biases to normalised rows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LayerNorm;

impl Kernel<3> for LayerNorm {
    fn plain<B: Backend>(&self, [input, gain, bias]: [Tensor<B, 2>; 3]) -> Tensor<B, 2> {
        let (variance, mean) = input.clone().var_mean_bias(1);
        (input - mean) / (variance + EPSILON).sqrt() * gain + bias
    }

    fn forward(&self, [input, gain, bias]: &[Matrix; 3]) -> Matrix {
        let (gain, bias) = (&rows(gain)[0], &rows(bias)[0]);
        let mut output = Vec::with_capacity(rows(input).len());
        vectorised(
            #[inline(always)]
            || {
                for values in rows(input) {
                    let (standard, _) = standardise(values);
                    output.push(row!(|at| standard[at] * gain[at] + bias[at]));
                }
            },
        );
        from_rows(output)
    }

    fn backward(
        &self,
        [input, gain, _]: &[Matrix; 3],
        _: &Matrix,
        gradient: &Matrix,
    ) -> [Matrix; 3] {
        let gain = &rows(gain)[0];
        let (mut of_rows, mut of_gain, mut of_bias) =
            (vec![ZEROS; rows(input).len()], ZEROS, ZEROS);
        vectorised(
            #[inline(always)]
            || {
                for ((values, flow), of_row) in
                    rows(input).iter().zip(rows(gradient)).zip(&mut of_rows)
                {
                    if is_zero(flow) {
                        continue;
                    }
                    let (standard, scale) = standardise(values);
                    add_scaled(&mut of_gain, 1.0, &row!(|at| flow[at] * standard[at]));
                    add_scaled(&mut of_bias, 1.0, flow);
                    let of_standard = row!(|at| flow[at] * gain[at]);
                    let (shift, slope) =
                        (dot(&of_standard, &EVEN), dot(&of_standard, &standard) / WIDTH as f32);
                    *of_row = row!(|at| scale * (of_standard[at] - shift - slope * standard[at]));
                }
            },
        );
        [of_rows, vec![of_gain], vec![of_bias]].map(from_rows)
    }
}

/// The row with mean 0 and variance 1, and what it was multiplied by.
#[inline(always)]
fn standardise(values: &Row) -> (Row, f32) {
    let centre = dot(values, &EVEN);
    let centred = row!(|at| values[at] - centre);
    let scale = 1.0 / (dot(&centred, &centred) / WIDTH as f32 + EPSILON).sqrt();
    (row!(|at| centred[at] * scale), scale)
}
