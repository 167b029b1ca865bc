//! Softmax-weighted sums: within a window (equations 4 and 5) and within a commit (equation 7).

use burn::tensor::Tensor;
use burn::tensor::activation::softmax;
use burn::tensor::backend::Backend;
use patchsift_neural::Groups;
use patchsift_neural::kernels::simd::{add_scaled, dot, exp_of_negative, vectorised};
use patchsift_neural::kernels::{Kernel, Matrix, Strided, multiply_into};

/// Rows of scores are filled up to a multiple of this, so that all their work is vectorised.
const LANES: usize = 16;
/// Few enough that their scores stay in the first cache.
const QUERIES_AT_ONCE: usize = 16;

/// For each window, its rows weighted by the softmax of their products with the window's probe.
///
/// Inputs: rows, and one probe for each window. No window is empty.
#[derive(Clone, Debug)]
pub(crate) struct SoftPool {
    pub windows: Groups,
}

impl SoftPool {
    /// Calls `visit` with each member of each window: the window's start, its own, and its share.
    fn weigh(&self, [rows, probes]: &[Matrix; 2], mut visit: impl FnMut(usize, usize, f32)) {
        let (values, width, mut shares) = (rows.values(), rows.width(), Vec::new());
        vectorised(
            #[inline(always)]
            || {
                for (window, (members, probe)) in self.windows.iter().zip(probes.rows()).enumerate()
                {
                    shares.resize(members.len().next_multiple_of(LANES), 0.0);
                    for (share, member) in shares.iter_mut().zip(members) {
                        *share = dot(probe, &values[*member as usize * width..][..width]);
                    }
                    normalise(&mut shares, members.len(), 1.0);
                    for (share, member) in shares.iter().zip(members) {
                        visit(window * width, *member as usize * width, *share);
                    }
                }
            },
        );
    }
}

impl Kernel<2> for SoftPool {
    fn forward(&self, inputs: &[Matrix; 2]) -> Matrix {
        let (rows, width) = (inputs[0].values(), inputs[0].width());
        let mut pooled = vec![0.0; self.windows.len() * width];
        self.weigh(
            inputs,
            #[inline(always)]
            |window, member, share| {
                add_scaled(&mut pooled[window..][..width], share, &rows[member..]);
            },
        );
        Matrix::new(pooled, width)
    }

    fn backward(&self, inputs: &[Matrix; 2], output: &Matrix, gradient: &Matrix) -> [Matrix; 2] {
        let ([rows, probes], width) = (inputs.each_ref().map(Matrix::values), output.width());
        let (output, gradient) = (output.values(), gradient.values());
        let (mut of_rows, mut of_probes) = (vec![0.0; rows.len()], vec![0.0; probes.len()]);
        self.weigh(
            inputs,
            #[inline(always)]
            |window, member, share| {
                let (window, member) = (window..window + width, member..member + width);
                let (row, gradient) = (&rows[member.clone()], &gradient[window.clone()]);
                let pull = dot(gradient, row) - dot(gradient, &output[window.clone()]);
                add_scaled(&mut of_rows[member.clone()], share, gradient);
                add_scaled(&mut of_rows[member], share * pull, &probes[window.clone()]);
                add_scaled(&mut of_probes[window], share * pull, row);
            },
        );
        [of_rows, of_probes].map(|values| Matrix::new(values, width))
    }

    fn plain<B: Backend>(&self, [rows, probes]: [Tensor<B, 2>; 2]) -> Tensor<B, 2> {
        let (rows, penalty) = self.windows.padded(rows);
        let scores = (rows.clone() * probes.unsqueeze_dim(1)).sum_dim(2) + penalty;
        (softmax(scores, 1) * rows).sum_dim(1).squeeze_dim(1)
    }
}

/// Scaled dot-product attention within each run of rows.
///
/// Inputs: queries, keys and values. No run is empty.
#[derive(Clone, Debug)]
pub(crate) struct Attend {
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

/// The softmax of the first `count` scores times `scale`. The others become all but zero.
#[inline(always)]
fn normalise(scores: &mut [f32], count: usize, scale: f32) {
    scores[count..].fill(f32::NEG_INFINITY);
    let most = reduce(scores, |a, b| if a > b { a } else { b });
    for chunk in scores.as_chunks_mut::<LANES>().0 {
        for score in chunk {
            *score = exp_of_negative((*score - most) * scale);
        }
    }
    let factor = reduce(scores, |a, b| a + b).recip();
    for score in scores {
        *score *= factor;
    }
}

#[inline(always)]
fn reduce(values: &[f32], combine: impl Fn(f32, f32) -> f32) -> f32 {
    let chunks = values.as_chunks::<LANES>().0;
    let mut lanes = chunks[0];
    for chunk in &chunks[1..] {
        for lane in 0..LANES {
            lanes[lane] = combine(lanes[lane], chunk[lane]);
        }
    }
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] = combine(lanes[lane], lanes[lane + half]);
        }
    }
    lanes[0]
}

#[cfg(test)]
mod tests {
    use patchsift_neural::kernels::check;

    use super::*;

    #[test]
    fn attention_matches_burn_and_finite_differences() {
        let windows = [(2..20).collect(), vec![0], vec![21, 1, 22]].into_iter().collect();
        check(SoftPool { windows }, [[23, 9], [3, 9]]);
        check(Attend { runs: Groups::runs([1, 18, 4]) }, [[23, 9]; 3]);
    }
}
