//! Adam with decoupled weight decay, a row at a time so that unused embeddings cost nothing.

use patchsift_simd::vectorised;

use crate::matrix::Matrix;

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.995;
const WEIGHT_DECAY: f32 = 0.02;
const EPSILON: f32 = 1e-6;

/// The running moments of one matrix's gradient. A warm-up stands in for bias correction.
pub(super) struct Adam {
    mean: Matrix,
    square: Matrix,
}

impl Adam {
    pub fn new(weights: &Matrix) -> Self {
        let zeros = Matrix::zeros(weights.height(), weights.width);
        Self { mean: zeros.clone(), square: zeros }
    }

    /// Updates these `rows` of `weights`, and clears them in `gradient`.
    pub fn step(
        &mut self,
        weights: &mut Matrix,
        gradient: &mut Matrix,
        rows: impl Iterator<Item = usize>,
        rate: f32,
    ) {
        vectorised(
            #[inline(always)]
            || {
                for row in rows {
                    let values = weights.row_mut(row).iter_mut().zip(gradient.row_mut(row));
                    let moments = self.mean.row_mut(row).iter_mut().zip(self.square.row_mut(row));
                    for ((weight, gradient), (mean, square)) in values.zip(moments) {
                        let gradient = std::mem::take(gradient);
                        *mean += (1.0 - MEAN_DECAY) * (gradient - *mean);
                        *square += (1.0 - SQUARE_DECAY) * (gradient * gradient - *square);
                        *weight -=
                            rate * (*mean / (square.sqrt() + EPSILON) + WEIGHT_DECAY * *weight);
                    }
                }
            },
        );
    }
}
