//! Layer normalisation.

use burn::tensor::Tensor;
use burn::tensor::backend::Backend;

use super::simd::{add_scaled, dot, is_zero, vectorised};
use super::{Kernel, Matrix};

/// From rows, one row of gains and one of biases to normalised rows.
#[derive(Clone, Copy, Debug)]
pub struct LayerNorm {
    /// Added to the variance.
    pub epsilon: f32,
}

impl LayerNorm {
    /// Gives `row` mean 0 and variance 1, and returns what it was multiplied by.
    /// A dot product with `even` is a mean.
    #[inline(always)]
    fn standardise(self, row: &mut [f32], even: &[f32]) -> f32 {
        let centre = dot(row, even);
        for value in row.iter_mut() {
            *value -= centre;
        }
        let scale = 1.0 / (dot(row, row) / row.len() as f32 + self.epsilon).sqrt();
        for value in row {
            *value *= scale;
        }
        scale
    }
}

impl Kernel<3> for LayerNorm {
    fn plain<B: Backend>(&self, [input, gain, bias]: [Tensor<B, 2>; 3]) -> Tensor<B, 2> {
        let (variance, mean) = input.clone().var_mean_bias(1);
        (input - mean) / (variance + self.epsilon).sqrt() * gain + bias
    }

    fn forward(&self, [input, gain, bias]: &[Matrix; 3]) -> Matrix {
        let (gain, bias, width) = (gain.values(), bias.values(), input.width());
        let (mut output, even) = (input.values().to_vec(), vec![1.0 / width as f32; width]);
        vectorised(
            #[inline(always)]
            || {
                for row in output.chunks_exact_mut(width) {
                    self.standardise(row, &even);
                    for ((value, gain), bias) in row.iter_mut().zip(gain).zip(bias) {
                        *value = *value * gain + bias;
                    }
                }
            },
        );
        Matrix::new(output, width)
    }

    fn backward(
        &self,
        [input, gain, _]: &[Matrix; 3],
        _: &Matrix,
        gradient: &Matrix,
    ) -> [Matrix; 3] {
        let (gain, width) = (gain.values(), input.width());
        let (mut of_rows, even) =
            (vec![0.0; input.values().len()], vec![1.0 / width as f32; width]);
        let [mut of_gain, mut of_bias, mut standard] = [(); 3].map(|()| vec![0.0; width]);
        let rows = input.rows().zip(gradient.rows()).zip(of_rows.chunks_exact_mut(width));
        vectorised(
            #[inline(always)]
            || {
                for ((values, flow), of_row) in rows {
                    // Max pooling leaves most rows with no gradient.
                    if is_zero(flow) {
                        continue;
                    }
                    standard.copy_from_slice(values);
                    let scale = self.standardise(&mut standard, &even);
                    add_scaled(&mut of_bias, 1.0, flow);
                    for ((sum, flow), standard) in of_gain.iter_mut().zip(flow).zip(&standard) {
                        *sum += flow * standard;
                    }
                    for ((value, flow), gain) in of_row.iter_mut().zip(flow).zip(gain) {
                        *value = flow * gain;
                    }
                    let (shift, slope) =
                        (dot(of_row, &even), dot(of_row, &standard) / width as f32);
                    for (value, standard) in of_row.iter_mut().zip(&standard) {
                        *value = scale * (*value - shift - slope * standard);
                    }
                }
            },
        );
        [of_rows, of_gain, of_bias].map(|values| Matrix::new(values, width))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layer_norm_matches_burn_and_finite_differences() {
        super::super::check(LayerNorm { epsilon: 1e-5 }, [[3, 37], [1, 37], [1, 37]]);
    }
}
