//! The softmax-weighted sum within a window (equations 4 and 5).

use burn::tensor::Tensor;
use burn::tensor::activation::softmax;
use burn::tensor::backend::Backend;
use patchsift_neural::Groups;
use patchsift_neural::kernels::simd::{LANES, add_scaled, dot, normalise, vectorised};
use patchsift_neural::kernels::{Kernel, Matrix};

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pooling_matches_burn_and_finite_differences() {
        let windows = [(2..20).collect(), vec![0], vec![21, 1, 22]].into_iter().collect();
        patchsift_neural::kernels::check(SoftPool { windows }, [[23, 9], [3, 9]]);
    }
}
