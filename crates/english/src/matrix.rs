//! Dense `f32` matrices and the few vector operations that the network needs.
//!
//! Sums are taken in one fixed order, so every instruction set gives the same bits.

use std::ops::{Deref, DerefMut, Range};

use pulp::{Simd, WithSimd};

/// A product's width must be a multiple of this: two of the widest vectors.
const PANEL: usize = 32;
/// With two vectors a row, the sums fill 12 of AVX2's 16 registers.
const TILE_ROWS: usize = 6;
const DOT_LANES: usize = 16;
const CACHE_LINE: usize = 64;

/// Row-major.
#[derive(Clone)]
pub(crate) struct Matrix {
    pub values: Aligned,
    pub width: usize,
}

/// Values that start on a cache line, so that no vector load straddles two.
pub(crate) struct Aligned {
    buffer: Vec<f32>,
    used: Range<usize>,
}

impl Aligned {
    fn zeros(length: usize) -> Self {
        let buffer = vec![0.0; length + CACHE_LINE / size_of::<f32>()];
        let start = buffer.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<f32>();
        Self { buffer, used: start..start + length }
    }
}

impl Clone for Aligned {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl Deref for Aligned {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.buffer[self.used.clone()]
    }
}

impl DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.buffer[self.used.clone()]
    }
}

/// A left factor whose rows may overlap, which makes a convolution one product.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    values: &'a [f32],
    row_step: usize,
    column_step: usize,
}

impl View<'_> {
    pub fn transposed(self) -> Self {
        Self { row_step: self.column_step, column_step: self.row_step, ..self }
    }
}

impl Matrix {
    pub fn zeros(height: usize, width: usize) -> Self {
        Self { values: Aligned::zeros(height * width), width }
    }

    pub fn height(&self) -> usize {
        self.values.len() / self.width
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.width..][..self.width]
    }

    /// Every row but the first and the last.
    pub fn inner(&self) -> &[f32] {
        &self.values[self.width..self.values.len() - self.width]
    }

    pub fn inner_mut(&mut self) -> &mut [f32] {
        let end = self.values.len() - self.width;
        &mut self.values[self.width..end]
    }

    /// The rows from `first` on. Against a right factor three times as high as this matrix is
    /// wide, each of them runs on into the next two.
    pub fn view(&self, first: usize) -> View<'_> {
        View { values: &self.values[first * self.width..], row_step: self.width, column_step: 1 }
    }
}

/// `sum += left × right`, where the rows of `sum` and `right` have `width` values.
pub(crate) fn add_product(sum: &mut [f32], left: View, right: &[f32], width: usize) {
    assert!(width.is_multiple_of(PANEL));
    dispatch(Product { sum, left, right, width });
}

/// Runs `work`, as far as it is inlined, with the widest vectors that this processor has.
#[inline(always)]
pub(crate) fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    // The `FnOnce` bound matters: other closures are called through a shim that is not inlined.
    dispatch(work)
}

#[inline(always)]
fn dispatch<Work: WithSimd>(work: Work) -> Work::Output {
    let arch = pulp::Arch::new();
    // `Arch` knows of AVX2 only under a feature that the workspace leaves off.
    #[cfg(target_arch = "x86_64")]
    if let (pulp::Arch::Scalar, Some(avx2)) = (arch, pulp::x86::V3::try_new()) {
        return Simd::vectorize(avx2, work);
    }
    arch.dispatch(work)
}

struct Product<'a> {
    sum: &'a mut [f32],
    left: View<'a>,
    right: &'a [f32],
    width: usize,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { sum, left, right, width } = self;
        let (height, depth) = (sum.len() / width, right.len() / width);
        let (sum, right) = (S::as_mut_simd_f32s(sum).0, S::as_simd_f32s(right).0);
        let vectors = width / S::F32_LANES;
        let reach = depth.saturating_sub(1) * left.column_step + 1;
        for column in (0..vectors).step_by(2) {
            for top in (0..height).step_by(TILE_ROWS) {
                // A short last tile repeats the last row and drops the extra sums.
                let mut rows = [&left.values[..0]; TILE_ROWS];
                for (offset, row) in rows.iter_mut().enumerate() {
                    *row = &left.values[(top + offset).min(height - 1) * left.row_step..][..reach];
                }
                let mut tile = [[simd.splat_f32s(0.0); 2]; TILE_ROWS];
                let mut at = 0;
                for right_row in right.chunks_exact(vectors) {
                    let pair = [right_row[column], right_row[column + 1]];
                    for offset in 0..TILE_ROWS {
                        let factor = simd.splat_f32s(rows[offset][at]);
                        tile[offset][0] = simd.mul_add_f32s(factor, pair[0], tile[offset][0]);
                        tile[offset][1] = simd.mul_add_f32s(factor, pair[1], tile[offset][1]);
                    }
                    at += left.column_step;
                }
                for (offset, sums) in tile.into_iter().enumerate() {
                    if top + offset < height {
                        let at = (top + offset) * vectors + column;
                        sum[at] = simd.add_f32s(sum[at], sums[0]);
                        sum[at + 1] = simd.add_f32s(sum[at + 1], sums[1]);
                    }
                }
            }
        }
    }
}

#[inline(always)]
pub(crate) fn add_scaled(sum: &mut [f32], scale: f32, values: &[f32]) {
    for (sum, value) in sum.iter_mut().zip(values) {
        *sum += scale * value;
    }
}

/// Both lengths must be a multiple of [`DOT_LANES`].
#[inline(always)]
pub(crate) fn dot(left: &[f32], right: &[f32]) -> f32 {
    let mut lanes = [0.0; DOT_LANES];
    let (left, right) = (left.as_chunks::<DOT_LANES>().0, right.as_chunks::<DOT_LANES>().0);
    for (left, right) in left.iter().zip(right) {
        for lane in 0..DOT_LANES {
            lanes[lane] += left[lane] * right[lane];
        }
    }
    lanes.iter().sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(height: usize, width: usize) -> Matrix {
        let mut matrix = Matrix::zeros(height, width);
        matrix.values.iter_mut().zip(0..).for_each(|(value, at)| *value = (at as f32).sin());
        matrix
    }

    fn check_products(multiply: impl Fn(Product)) {
        for height in [1, 5, 6, 13] {
            let (left, right) = (filled(height + 2, 7), filled(21, 64));
            let mut sum = Matrix::zeros(height, 64);
            multiply(Product {
                sum: &mut sum.values,
                left: left.view(0),
                right: &right.values,
                width: 64,
            });
            for (at, &found) in sum.values.iter().enumerate() {
                let (window, column) = (&left.values[at / 64 * 7..], at % 64);
                let wanted =
                    (0..21).fold(0.0, |sum, k| window[k].mul_add(right.row(k)[column], sum));
                assert_eq!(found, wanted);
            }
        }
    }

    #[test]
    fn every_instruction_set_matches_a_plain_loop_to_the_bit() {
        check_products(|product| dispatch(product));
        check_products(|product| pulp::Scalar.vectorize(product));
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = pulp::x86::V3::try_new() {
            check_products(|product| Simd::vectorize(avx2, product));
        }
    }
}
