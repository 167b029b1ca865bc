//! The gates of the GRU of equation 7.

use burn::prelude::*;
use burn::tensor::activation;
use patchsift_neural::kernels::simd::{sigmoid, tanh, vectorised};
use patchsift_neural::kernels::{Kernel, Matrix};

use super::{Row, from_gates, from_rows, gates, row, rows};
use crate::WIDTH;

/// From the projected input, the projected state and the state to the next state.
/// The gates are in PyTorch's order: reset, update, candidate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GruCell;

impl Kernel<3> for GruCell {
    fn plain<B: Backend>(&self, [x, h, states]: [Tensor<B, 2>; 3]) -> Tensor<B, 2> {
        let gate = |of: &Tensor<B, 2>, at: usize| of.clone().narrow(1, at * WIDTH, WIDTH);
        let reset = activation::sigmoid(gate(&x, 0) + gate(&h, 0));
        let update = activation::sigmoid(gate(&x, 1) + gate(&h, 1));
        let candidate = (gate(&x, 2) + reset * gate(&h, 2)).tanh();
        candidate.clone() + update * (states - candidate)
    }

    fn forward(&self, [x, h, states]: &[Matrix; 3]) -> Matrix {
        let mut next = Vec::with_capacity(rows(states).len());
        vectorised(
            #[inline(always)]
            || {
                for ((x, h), state) in gates(x).iter().zip(gates(h)).zip(rows(states)) {
                    let [_, update, candidate] = activate(x, h);
                    next.push(row!(|at| candidate[at] + update[at] * (state[at] - candidate[at])));
                }
            },
        );
        from_rows(next)
    }

    fn backward(&self, [x, h, states]: &[Matrix; 3], _: &Matrix, gradient: &Matrix) -> [Matrix; 3] {
        let words = states.height();
        let (mut of_x, mut of_h) = (Vec::with_capacity(words), Vec::with_capacity(words));
        let mut of_states = Vec::with_capacity(words);
        vectorised(
            #[inline(always)]
            || {
                let inputs = gates(x).iter().zip(gates(h)).zip(rows(states));
                for (((x, h), state), flow) in inputs.zip(rows(gradient)) {
                    let [reset, update, candidate] = activate(x, h);
                    let of_candidate = row!(|at| flow[at]
                        * (1.0 - update[at])
                        * (1.0 - candidate[at] * candidate[at]));
                    let of_update = row!(|at| flow[at]
                        * (state[at] - candidate[at])
                        * update[at]
                        * (1.0 - update[at]));
                    let of_reset =
                        row!(|at| of_candidate[at] * h[2][at] * reset[at] * (1.0 - reset[at]));
                    of_x.push([of_reset, of_update, of_candidate]);
                    of_h.push([of_reset, of_update, row!(|at| of_candidate[at] * reset[at])]);
                    of_states.push(row!(|at| flow[at] * update[at]));
                }
            },
        );
        [from_gates(of_x), from_gates(of_h), from_rows(of_states)]
    }
}

#[inline(always)]
fn activate(x: &[Row; 3], h: &[Row; 3]) -> [Row; 3] {
    let reset = row!(|at| sigmoid(x[0][at] + h[0][at]));
    let update = row!(|at| sigmoid(x[1][at] + h[1][at]));
    [reset, update, row!(|at| tanh(x[2][at] + reset[at] * h[2][at]))]
}
