//! Dense `f32` matrices.

use std::ops::{Deref, DerefMut, Range};

use patchsift_simd::Strided;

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
    pub fn view(&self, first: usize) -> Strided<'_> {
        Strided { values: &self.values[first * self.width..], row_step: self.width, column_step: 1 }
    }
}
