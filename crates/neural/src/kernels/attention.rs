//! Scaled dot-product attention.

use burn::tensor::Tensor;
use burn::tensor::activation::softmax;
use burn::tensor::backend::Backend;

use super::simd::{LANES, dot, normalise, vectorised};
use super::{Groups, Kernel, Matrix, Strided, multiply_into};

/// Few enough that their scores stay in the first cache.
const QUERIES_AT_ONCE: usize = 16;

/// Attention within each run of rows.
///
/// Inputs: queries, keys and values. No run is empty.
#[derive(Clone, Debug)]
pub struct Attend {
    pub runs: Groups,
}

/// A matrix with a column for each row of a run, and then filling.
struct Wide {
    values: Vec<f32>,
    columns: usize,
    row_step: usize,
}

impl Wide {
    fn transposing(rows: &[f32], width: usize) -> Self {
        let columns = rows.len() / width;
        let row_step = columns.next_multiple_of(LANES);
        let mut values = vec![0.0; width * row_step];
        for (column, row) in rows.chunks_exact(width).enumerate() {
            for (turned, value) in values.chunks_exact_mut(row_step).zip(row) {
                turned[column] = *value;
            }
        }
        Self { values, columns, row_step }
    }

    fn height(&self) -> usize {
        self.values.len() / self.row_step
    }

    /// `left · self`.
    fn products(&self, left: &[f32]) -> Self {
        let mut values = vec![0.0; left.len() / self.height() * self.row_step];
        let left = Strided { values: left, row_step: self.height(), column_step: 1 };
        multiply_into(&mut values, left, &self.values, self.row_step);
        Self { values, ..*self }
    }

    /// How much each query attends to each of these keys.
    fn shares(&self, queries: &[f32]) -> Self {
        let (mut shares, scale) = (self.products(queries), scale(self.height()));
        vectorised(
            #[inline(always)]
            || {
                for row in shares.values.chunks_exact_mut(self.row_step) {
                    normalise(row, self.columns, scale);
                }
            },
        );
        shares
    }

    fn strided(&self) -> Strided<'_> {
        Strided { values: &self.values, row_step: self.row_step, column_step: 1 }
    }
}

impl Attend {
    /// Where each run's values lie.
    fn spans(&self, width: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.runs
            .iter()
            .map(move |run| run[0] as usize * width..(run[0] as usize + run.len()) * width)
    }
}

impl Kernel<3> for Attend {
    fn forward(&self, inputs: &[Matrix; 3]) -> Matrix {
        let (width, mut output) = (inputs[0].width(), vec![0.0; inputs[0].values().len()]);
        for span in self.spans(width) {
            let [queries, keys, values] = inputs.each_ref().map(|all| &all.values()[span.clone()]);
            let (keys, block) = (Wide::transposing(keys, width), QUERIES_AT_ONCE * width);
            for (queries, output) in queries.chunks(block).zip(output[span].chunks_mut(block)) {
                multiply_into(output, keys.shares(queries).strided(), values, width);
            }
        }
        Matrix::new(output, width)
    }

    fn backward(&self, inputs: &[Matrix; 3], output: &Matrix, gradient: &Matrix) -> [Matrix; 3] {
        let width = output.width();
        let mut of_inputs = [(); 3].map(|()| vec![0.0; output.values().len()]);
        for span in self.spans(width) {
            let [queries, keys, values, output, gradient] =
                [&inputs[0], &inputs[1], &inputs[2], output, gradient]
                    .map(|all| &all.values()[span.clone()]);
            let shares = Wide::transposing(keys, width).shares(queries);
            let mut of_scores = Wide::transposing(values, width).products(gradient);
            let rows = (of_scores.values.chunks_exact_mut(shares.row_step))
                .zip(shares.values.chunks_exact(shares.row_step))
                .zip(gradient.chunks_exact(width).zip(output.chunks_exact(width)));
            for ((of_scores, shares), (gradient, output)) in rows {
                let (mean, scale) = (dot(gradient, output), scale(width));
                for (of_score, share) in of_scores.iter_mut().zip(shares) {
                    *of_score = (*of_score - mean) * share * scale;
                }
            }
            let [of_queries, of_keys, of_values] =
                of_inputs.each_mut().map(|all| &mut all[span.clone()]);
            multiply_into(of_queries, of_scores.strided(), keys, width);
            multiply_into(of_keys, of_scores.strided().transposed(), queries, width);
            multiply_into(of_values, shares.strided().transposed(), gradient, width);
        }
        of_inputs.map(|values| Matrix::new(values, width))
    }

    fn plain<B: Backend>(&self, inputs: [Tensor<B, 2>; 3]) -> Tensor<B, 2> {
        let [(queries, penalty), (keys, _), (values, _)] = inputs.map(|all| self.runs.padded(all));
        let [runs, longest, width] = queries.dims();
        let scores = queries.matmul(keys.transpose()) * scale(width) + penalty.transpose();
        let output = softmax(scores, 2).matmul(values).reshape([runs * longest, width]);
        let kept = self.runs.iter().zip((0..).step_by(longest));
        let kept = Groups::singles(kept.flat_map(|(run, first)| (first..).take(run.len())));
        kept.padded(output).0.squeeze_dim(1)
    }
}

fn scale(width: usize) -> f32 {
    (width as f32).sqrt().recip()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attention_matches_burn_and_finite_differences() {
        super::super::check(Attend { runs: Groups::runs([1, 18, 4]) }, [[23, 9]; 3]);
    }
}
