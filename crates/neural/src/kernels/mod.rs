//! Fused, vectorised steps for the CPU, each with its own backward step.
//!
//! Other backends run a kernel's [`Kernel::plain`] form, so a network has one forward function.

mod activation;
mod attention;
mod check;
mod groups;
mod matrix;
mod norm;
mod pooling;
mod product;

use std::fmt::Debug;

use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::tensor::backend::Backend;
use burn::tensor::{Tensor, TensorPrimitive};

pub use activation::{gelu, sigmoid, tanh};
pub use attention::Attend;
pub use check::check;
pub use groups::Groups;
pub use matrix::Matrix;
pub use norm::LayerNorm;
pub use patchsift_simd::{self as simd, Strided, multiply_into};
pub use pooling::{max_rows, select_rows, sum_rows};
pub use product::{affine, multiply};

use crate::Cpu;

/// A function of `N` matrices. Test each with [`check`].
pub trait Kernel<const N: usize>: Debug + Send + 'static {
    fn forward(&self, inputs: &[Matrix; N]) -> Matrix;

    /// The gradient of each input, given that of the output.
    fn backward(&self, inputs: &[Matrix; N], output: &Matrix, gradient: &Matrix) -> [Matrix; N];

    /// The same function in burn's own operations.
    fn plain<B: Backend>(&self, inputs: [Tensor<B, 2>; N]) -> Tensor<B, 2>;
}

/// A backend that runs kernels.
pub trait Compute: Backend {
    fn apply<const N: usize>(
        kernel: impl Kernel<N>,
        inputs: [Tensor<Self, 2>; N],
    ) -> Tensor<Self, 2> {
        kernel.plain(inputs)
    }
}

impl Compute for Cpu {
    fn apply<const N: usize>(
        kernel: impl Kernel<N>,
        inputs: [Tensor<Self, 2>; N],
    ) -> Tensor<Self, 2> {
        kernel.forward(&inputs.map(Matrix::from)).into()
    }
}

impl Compute for Autodiff<Cpu> {
    fn apply<const N: usize>(
        kernel: impl Kernel<N>,
        inputs: [Tensor<Self, 2>; N],
    ) -> Tensor<Self, 2> {
        let inputs = inputs.map(|input| input.into_primitive().tensor());
        let nodes = inputs.each_ref().map(|input| input.node.clone());
        let matrices = inputs.each_ref().map(|input| Matrix::of(&input.primitive));
        let output = kernel.forward(&matrices);
        let tracked =
            match Step(kernel).prepare::<NoCheckpointing>(nodes).compute_bound().stateful() {
                OpsKind::Tracked(step) => step.finish((matrices, output.clone()), output.0),
                OpsKind::UnTracked(step) => step.finish(output.0),
            };
        Tensor::from_primitive(TensorPrimitive::Float(tracked))
    }
}

/// A kernel as a node of burn's graph.
#[derive(Debug)]
struct Step<K>(K);

impl<const N: usize, K: Kernel<N>> Backward<Cpu, N> for Step<K> {
    type State = ([Matrix; N], Matrix);

    fn backward(self, ops: Ops<Self::State, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let (inputs, output) = ops.state;
        let gradient = Matrix::of(&gradients.consume::<Cpu>(&ops.node));
        let of_inputs = self.0.backward(&inputs, &output, &gradient);
        for (parent, gradient) in ops.parents.into_iter().zip(of_inputs) {
            if let Some(parent) = parent {
                gradients.register::<Cpu>(parent.id, gradient.0);
            }
        }
    }
}

/// A tensor's values, row after row.
pub fn values_of<B: Backend>(tensor: Tensor<B, 2>) -> Vec<f32> {
    tensor.into_data().into_vec().expect("every backend here computes in f32")
}
