//! Picks, sums and maximises groups of rows. An empty group gives zeros.

use std::sync::Arc;

use burn::tensor::Tensor;
use burn::tensor::backend::Backend;

use super::simd::vectorised;
use super::{Compute, Groups, Kernel, Matrix};

pub fn select_rows<B: Compute>(
    input: Tensor<B, 2>,
    rows: impl IntoIterator<Item = u32>,
) -> Tensor<B, 2> {
    sum_rows(input, Groups::singles(rows))
}

pub fn sum_rows<B: Compute>(input: Tensor<B, 2>, groups: impl Into<Arc<Groups>>) -> Tensor<B, 2> {
    B::apply(Sum(groups.into()), [input])
}

pub fn max_rows<B: Compute>(input: Tensor<B, 2>, groups: impl Into<Arc<Groups>>) -> Tensor<B, 2> {
    B::apply(Max(groups.into()), [input])
}

#[derive(Clone, Debug)]
struct Sum(Arc<Groups>);

impl Kernel<1> for Sum {
    fn forward(&self, [input]: &[Matrix; 1]) -> Matrix {
        Matrix::new(self.0.sum(input.values(), input.width()), input.width())
    }

    fn backward(&self, [input]: &[Matrix; 1], _: &Matrix, gradient: &Matrix) -> [Matrix; 1] {
        let mut of_input = vec![0.0; input.values().len()];
        self.0.spread(gradient.values(), &mut of_input, input.width());
        [Matrix::new(of_input, input.width())]
    }

    fn plain<B: Backend>(&self, [input]: [Tensor<B, 2>; 1]) -> Tensor<B, 2> {
        self.0.padded(input).0.sum_dim(1).squeeze_dim(1)
    }
}

#[derive(Clone, Debug)]
struct Max(Arc<Groups>);

impl Kernel<1> for Max {
    fn forward(&self, [input]: &[Matrix; 1]) -> Matrix {
        let (rows, width) = (input.values(), input.width());
        let mut maxima = vec![0.0; self.0.len() * width];
        vectorised(
            #[inline(always)]
            || {
                for (group, most) in self.0.iter().zip(maxima.chunks_exact_mut(width)) {
                    most.fill(if group.is_empty() { 0.0 } else { f32::NEG_INFINITY });
                    for member in group {
                        for (most, value) in most.iter_mut().zip(&rows[*member as usize * width..])
                        {
                            *most = if *value > *most { *value } else { *most };
                        }
                    }
                }
            },
        );
        Matrix::new(maxima, width)
    }

    fn backward(&self, [input]: &[Matrix; 1], output: &Matrix, gradient: &Matrix) -> [Matrix; 1] {
        let (rows, width) = (input.values(), input.width());
        let mut of_input = vec![0.0; rows.len()];
        // The first member that equals the maximum takes the gradient, and leaves none for a tie.
        let mut unclaimed = gradient.values().to_vec();
        let of_groups = output.rows().zip(unclaimed.chunks_exact_mut(width));
        vectorised(
            #[inline(always)]
            || {
                for (group, (most, unclaimed)) in self.0.iter().zip(of_groups) {
                    for start in group.iter().map(|member| *member as usize * width) {
                        let of_member = of_input[start..].iter_mut().zip(&rows[start..]);
                        for ((sum, value), (most, unclaimed)) in
                            of_member.zip(most.iter().zip(unclaimed.iter_mut()))
                        {
                            let claimed = if value == most { *unclaimed } else { 0.0 };
                            *sum += claimed;
                            *unclaimed -= claimed;
                        }
                    }
                }
            },
        );
        [Matrix::new(of_input, width)]
    }

    fn plain<B: Backend>(&self, [input]: [Tensor<B, 2>; 1]) -> Tensor<B, 2> {
        let (rows, penalty) = self.0.padded(input);
        let emptiness = penalty.clone().max_dim(1);
        ((rows + penalty).max_dim(1) - emptiness).squeeze_dim(1)
    }
}

#[cfg(test)]
mod tests {
    use super::super::check;
    use super::*;

    #[test]
    fn pooling_matches_burn_and_finite_differences() {
        let groups: Arc<Groups> =
            Arc::new([vec![0, 3, 3], vec![], vec![1], vec![3, 1, 4]].into_iter().collect());
        check(Sum(groups.clone()), [[5, 19]]);
        check(Sum(groups.clone()), [[5, 64]]);
        check(Max(groups), [[5, 19]]);
    }
}
