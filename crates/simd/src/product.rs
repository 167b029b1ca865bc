//! Matrix products.
//!
//! Each row of a result is summed in the same order whatever rows stand beside it.

use pulp::{Simd, WithSimd};

use crate::with_vectors;

/// The terms summed at a time, so that their part of the right matrix stays in the first cache.
const DEPTH_BLOCK: usize = 128;

/// The rows of a wider right matrix fall on too few sets of that cache, so its tiles are copied.
const WIDEST_IN_PLACE: usize = 256;

/// A left factor, read in place. Its rows may overlap, as the windows of a convolution do.
#[derive(Clone, Copy)]
pub struct Strided<'a> {
    pub values: &'a [f32],
    /// How far apart two rows start.
    pub row_step: usize,
    /// How far apart two values of a row lie.
    pub column_step: usize,
}

impl Strided<'_> {
    pub fn transposed(self) -> Self {
        Self { row_step: self.column_step, column_step: self.row_step, ..self }
    }
}

/// Adds `left · right` to `sum`. The rows of `sum` and `right` are `width` long.
pub fn multiply_into(sum: &mut [f32], left: Strided, right: &[f32], width: usize) {
    for (block, right) in right.chunks(DEPTH_BLOCK * width).enumerate() {
        let values = &left.values[block * DEPTH_BLOCK * left.column_step..];
        with_vectors(Product { sum, left: Strided { values, ..left }, right, width });
    }
}

struct Product<'a> {
    sum: &'a mut [f32],
    left: Strided<'a>,
    right: &'a [f32],
    width: usize,
}

/// The columns of the right matrix that one tile needs.
#[derive(Clone, Copy)]
struct Panel<'a> {
    values: &'a [f32],
    /// Where they start within a row.
    start: usize,
    step: usize,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        // A tile's sums must fit in the registers, beside one row of the right matrix.
        let mut column = 0;
        if S::REGISTER_COUNT >= 32 {
            column = self.columns::<S, 4, 4>(simd, column);
            column = self.columns::<S, 8, 2>(simd, column);
        } else {
            column = self.columns::<S, 6, 2>(simd, column);
        }
        column = self.columns::<S, 8, 1>(simd, column);
        self.columns::<_, 8, 1>(pulp::Scalar, column);
    }
}

impl Product<'_> {
    /// Fills as many whole tiles as fit from `column` on, and returns the first column left.
    #[inline(always)]
    fn columns<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        mut column: usize,
    ) -> usize {
        let (height, span) = (self.sum.len() / self.width, VECTORS * S::F32_LANES);
        let is_packed = self.width > WIDEST_IN_PLACE && height > 4 * ROWS;
        let mut packed: Vec<f32> = Vec::new();
        while column + span <= self.width {
            let (mut right, mut start, mut step) = (self.right, column, self.width);
            if is_packed {
                // Vectors that straddle two cache lines load at half the speed.
                packed.clear();
                packed.reserve(DEPTH_BLOCK * span + S::F32_LANES);
                let filling = packed.as_ptr().align_offset(size_of::<S::f32s>()) % S::F32_LANES;
                packed.resize(filling, 0.0);
                for row in self.right.chunks_exact(self.width) {
                    packed.extend_from_slice(&row[column..][..span]);
                }
                (right, start, step) = (&packed[filling..], 0, span);
            }
            let right = Panel { values: right, start, step };
            for tile in 0..height / ROWS {
                self.tile::<S, ROWS, VECTORS>(simd, tile * ROWS, column, right);
            }
            for row in height - height % ROWS..height {
                self.tile::<S, 1, VECTORS>(simd, row, column, right);
            }
            column += span;
        }
        column
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "fixed indices keep the sums in registers")]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        first_row: usize,
        column: usize,
        right: Panel,
    ) {
        let Strided { values, row_step, column_step } = self.left;
        let (width, span) = (self.width, VECTORS * S::F32_LANES);
        let depth = self.right.len() / width;
        // Rows of one length need one bounds check between them.
        let mut left = [&values[..0]; ROWS];
        for row in 0..ROWS {
            left[row] = &values[(first_row + row) * row_step..][..(depth - 1) * column_step + 1];
        }
        let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
        for (term, values) in right.values.chunks_exact(right.step).enumerate() {
            let right = S::as_simd_f32s(&values[right.start..][..span]).0;
            for row in 0..ROWS {
                let factor = simd.splat_f32s(left[row][term * column_step]);
                for at in 0..VECTORS {
                    sums[row][at] = simd.mul_add_f32s(factor, right[at], sums[row][at]);
                }
            }
        }
        for row in 0..ROWS {
            let start = (first_row + row) * width + column;
            let sum = S::as_mut_simd_f32s(&mut self.sum[start..][..span]).0;
            for at in 0..VECTORS {
                sum[at] = simd.add_f32s(sum[at], sums[row][at]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_products(multiply: impl Fn(Product)) {
        let filled = |length: usize| Vec::from_iter((0..length).map(|at| (at as f32).sin()));
        for (height, width) in [(1, 64), (5, 115), (13, 3), (37, 307)] {
            let (values, right) = (filled((height + 2) * 7), filled(21 * width));
            let (mut sum, left) = (
                vec![0.0; height * width],
                Strided { values: &values, row_step: 7, column_step: 1 },
            );
            multiply(Product { sum: &mut sum, left, right: &right, width });
            for (at, found) in sum.into_iter().enumerate() {
                let (window, column) = (&values[at / width * 7..], &right[at % width..]);
                assert_eq!(
                    found,
                    (0..21).fold(0.0, |sum, k| window[k].mul_add(column[k * width], sum))
                );
            }
        }
    }

    #[test]
    fn every_instruction_set_matches_a_plain_loop_to_the_bit() {
        check_products(|product| with_vectors(product));
        check_products(|product| pulp::Scalar.vectorize(product));
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = pulp::x86::V3::try_new() {
            check_products(|product| Simd::vectorize(avx2, product));
        }
    }
}
