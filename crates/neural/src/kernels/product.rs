//! Matrix products, as tensor operations.

use burn::tensor::Tensor;
use burn::tensor::backend::Backend;

use super::simd::{Strided, add_scaled, multiply_into, vectorised};
use super::{Compute, Kernel, Matrix};

impl Matrix {
    pub fn strided(&self) -> Strided<'_> {
        Strided { values: self.values(), row_step: self.width(), column_step: 1 }
    }

    pub fn transposed(&self) -> Self {
        const BAND: usize = 16;
        let (values, height, width) = (self.values(), self.height(), self.width());
        let mut turned = vec![0.0; values.len()];
        // A band of rows at a time, so that they stay in the cache.
        for (first, band) in (0..).step_by(BAND).zip(values.chunks(BAND * width)) {
            for (column, turned) in turned.chunks_exact_mut(height).enumerate() {
                for (turned, row) in turned[first..].iter_mut().zip(band.chunks_exact(width)) {
                    *turned = row[column];
                }
            }
        }
        Self::new(turned, height)
    }

    /// The sum of its rows.
    pub fn total(&self) -> Self {
        let mut total = vec![0.0; self.width()];
        vectorised(
            #[inline(always)]
            || {
                for row in self.rows() {
                    add_scaled(&mut total, 1.0, row);
                }
            },
        );
        Self::new(total, self.width())
    }
}

/// `input · weight + bias`.
pub fn affine<B: Compute>(
    input: Tensor<B, 2>,
    weight: Tensor<B, 2>,
    bias: Tensor<B, 2>,
) -> Tensor<B, 2> {
    B::apply(Affine, [input, weight, bias])
}

/// The first `height` rows of `left`, times `right`.
pub fn multiply(height: usize, left: Strided, right: &Matrix) -> Matrix {
    let mut product = vec![0.0; height * right.width()];
    multiply_into(&mut product, left, right.values(), right.width());
    Matrix::new(product, right.width())
}

#[derive(Clone, Debug)]
struct Affine;

impl Kernel<3> for Affine {
    fn forward(&self, [input, weight, bias]: &[Matrix; 3]) -> Matrix {
        assert_eq!((input.width(), weight.width()), (weight.height(), bias.width()));
        let mut output = bias.values().repeat(input.height());
        multiply_into(&mut output, input.strided(), weight.values(), weight.width());
        Matrix::new(output, weight.width())
    }

    fn backward(&self, inputs: &[Matrix; 3], _: &Matrix, gradient: &Matrix) -> [Matrix; 3] {
        let [input, weight, _] = inputs;
        [
            multiply(input.height(), gradient.strided(), &weight.transposed()),
            multiply(input.width(), input.strided().transposed(), gradient),
            gradient.total(),
        ]
    }

    fn plain<B: Backend>(&self, [input, weight, bias]: [Tensor<B, 2>; 3]) -> Tensor<B, 2> {
        input.matmul(weight) + bias
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tile_shape_matches_burn_and_finite_differences() {
        for [height, depth, width] in
            [[1, 1, 1], [9, 3, 115], [3, 131, 2], [131, 2, 17], [37, 3, 307]]
        {
            super::super::check(Affine, [[height, depth], [depth, width], [1, width]]);
        }
    }
}
