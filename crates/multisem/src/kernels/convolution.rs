//! Convolutions of odd size with their `tanh`, over sequences that lie end to end.
//!
//! Each row has a slot. At least `size / 2` rows before and after each sequence are [`GAP`]s,
//! whose output is zero.

use std::sync::Arc;

use burn::tensor::backend::Backend;
use burn::tensor::{Tensor, TensorData};
use patchsift_neural::Groups;
use patchsift_neural::kernels::simd::{self, vectorised};
use patchsift_neural::kernels::{Kernel, Matrix, Strided, multiply, multiply_into};

pub(crate) const GAP: u32 = u32::MAX;

/// The convolution of `embeddings[slot]`, where each embedding is multiplied only once.
///
/// Inputs: embeddings, weights as `[embedding, place × filter]`, and a bias.
#[derive(Clone, Debug)]
pub(crate) struct LookUp {
    pub size: usize,
    pub slots: Arc<[u32]>,
}

impl LookUp {
    /// For each row, the rows of the table `[slot × place, filter]` that it sums.
    fn windows(&self) -> Groups {
        let (size, reach) = (self.size as u32, self.size / 2);
        let inner = self.slots.windows(self.size);
        let edge = || std::iter::repeat_n(&[][..], reach);
        let mut windows = Groups::with_capacity(self.slots.len(), self.slots.len() * self.size);
        for window in edge().chain(inner).chain(edge()) {
            let places = window.iter().zip(0..).filter(|(slot, _)| **slot != GAP);
            windows.push(places.map(|(slot, place)| slot * size + place));
        }
        windows
    }
}

impl Kernel<3> for LookUp {
    fn forward(&self, [embeddings, weights, bias]: &[Matrix; 3]) -> Matrix {
        let table = multiply(embeddings.height(), embeddings.strided(), weights);
        activate(self.windows().sum(table.values(), bias.width()), bias, &self.slots)
    }

    fn backward(&self, inputs: &[Matrix; 3], output: &Matrix, gradient: &Matrix) -> [Matrix; 3] {
        let [embeddings, weights, bias] = inputs;
        let of_sums = before_activation(output, gradient, &self.slots);
        let mut of_table = vec![0.0; embeddings.height() * weights.width()];
        self.windows().spread(of_sums.values(), &mut of_table, bias.width());
        let of_table = Matrix::new(of_table, weights.width());
        [
            multiply(embeddings.height(), of_table.strided(), &weights.transposed()),
            multiply(embeddings.width(), embeddings.strided().transposed(), &of_table),
            of_sums.total(),
        ]
    }

    fn plain<B: Backend>(&self, [embeddings, weights, bias]: [Tensor<B, 2>; 3]) -> Tensor<B, 2> {
        let shape = [embeddings.dims()[0] * self.size, bias.dims()[1]];
        let windows = self.windows().padded(embeddings.matmul(weights).reshape(shape)).0;
        activate_plainly(windows.sum_dim(1).squeeze_dim(1) + bias, &self.slots)
    }
}

/// Inputs: rows, weights as `[place × input, filter]`, and a bias of one row or of as many.
#[derive(Clone, Debug)]
pub(crate) struct Convolve {
    pub size: usize,
    pub slots: Arc<[u32]>,
}

impl Convolve {
    /// A window is a run of whole rows, so all windows are a matrix whose rows overlap.
    fn convolve(&self, rows: &Matrix, weights: &[f32], filters: usize) -> Vec<f32> {
        let (edge, mut sums) = (self.size / 2 * filters, vec![0.0; rows.height() * filters]);
        let inner = edge..sums.len() - edge;
        multiply_into(&mut sums[inner], rows.strided(), weights, filters);
        sums
    }
}

impl Kernel<3> for Convolve {
    fn forward(&self, [rows, weights, bias]: &[Matrix; 3]) -> Matrix {
        activate(self.convolve(rows, weights.values(), weights.width()), bias, &self.slots)
    }

    fn backward(&self, inputs: &[Matrix; 3], output: &Matrix, gradient: &Matrix) -> [Matrix; 3] {
        let [rows, weights, bias] = inputs;
        let (reach, width, filters) = (self.size / 2, rows.width(), weights.width());
        let of_sums = before_activation(output, gradient, &self.slots);
        let inner = &of_sums.values()[reach * filters..(rows.height() - reach) * filters];

        let mut of_weights = vec![0.0; weights.values().len()];
        multiply_into(&mut of_weights, rows.strided().transposed(), inner, filters);

        // The rows' gradient is a convolution too, with each place turned and in reverse order.
        let mut mirrored = Vec::with_capacity(of_weights.len());
        for place in weights.values().chunks_exact(width * filters).rev() {
            mirrored.extend(Matrix::new(place.to_vec(), filters).transposed().values());
        }
        let edge = vec![0.0; reach * filters];
        let padded = [&edge, of_sums.values(), &edge].concat();
        let windows = Strided { values: &padded, row_step: filters, column_step: 1 };
        [
            multiply(rows.height(), windows, &Matrix::new(mirrored, width)),
            Matrix::new(of_weights, filters),
            if bias.height() == 1 { of_sums.total() } else { of_sums },
        ]
    }

    fn plain<B: Backend>(&self, [rows, weights, bias]: [Tensor<B, 2>; 3]) -> Tensor<B, 2> {
        let ([height, width], reach) = (rows.dims(), self.size as u32 / 2);
        let last = height as u32 - 1;
        let window =
            |row: u32| (row..=row + 2 * reach).map(move |at| at.saturating_sub(reach).min(last));
        let windows = (0..=last).map(window).collect::<Groups>().padded(rows).0;
        let sums = windows.reshape([height, self.size * width]).matmul(weights);
        activate_plainly(sums + bias, &self.slots)
    }
}

fn activate(mut sums: Vec<f32>, bias: &Matrix, slots: &[u32]) -> Matrix {
    let (width, bias) = (bias.width(), bias.values());
    vectorised(
        #[inline(always)]
        || {
            for sums in sums.chunks_exact_mut(bias.len()) {
                simd::add_scaled(sums, 1.0, bias);
            }
            for sum in &mut sums {
                *sum = simd::tanh(*sum);
            }
        },
    );
    without_gaps(sums, width, slots)
}

/// The gradient of the sums that [`activate`] was given.
fn before_activation(output: &Matrix, gradient: &Matrix, slots: &[u32]) -> Matrix {
    let mut of_sums = gradient.values().to_vec();
    vectorised(
        #[inline(always)]
        || {
            for (gradient, output) in of_sums.iter_mut().zip(output.values()) {
                *gradient *= 1.0 - output * output;
            }
        },
    );
    without_gaps(of_sums, output.width(), slots)
}

fn without_gaps(mut values: Vec<f32>, width: usize, slots: &[u32]) -> Matrix {
    let gaps = values.chunks_exact_mut(width).zip(slots).filter(|(_, slot)| **slot == GAP);
    gaps.for_each(|(row, _)| row.fill(0.0));
    Matrix::new(values, width)
}

fn activate_plainly<B: Backend>(sums: Tensor<B, 2>, slots: &[u32]) -> Tensor<B, 2> {
    let mask = slots.iter().map(|slot| f32::from(*slot != GAP)).collect();
    let mask = Tensor::from_data(TensorData::new(mask, [slots.len(), 1]), &sums.device());
    sums.tanh() * mask
}

#[cfg(test)]
mod tests {
    use patchsift_neural::kernels::check;

    use super::*;

    #[test]
    fn convolutions_match_burn_and_finite_differences() {
        let slots: Arc<[u32]> = [GAP, GAP, 2, 0, 2, 1, GAP, GAP, 0, GAP, GAP].into();
        for size in [1, 3, 5] {
            check(LookUp { size, slots: slots.clone() }, [[3, 4], [4, size * 6], [1, 6]]);
            for bias in [[1, 6], [11, 6]] {
                check(Convolve { size, slots: slots.clone() }, [[11, 4], [size * 4, 6], bias]);
            }
        }
    }
}
