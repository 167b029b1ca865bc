//! Vectorised activations: burn's call the scalar maths library for each value.

use burn::tensor::Tensor;
use burn::tensor::backend::Backend;

use super::simd::{self, vectorised};
use super::{Compute, Kernel, Matrix};

pub fn tanh<B: Compute>(input: Tensor<B, 2>) -> Tensor<B, 2> {
    B::apply(Activation::Tanh, [input])
}

pub fn sigmoid<B: Compute>(input: Tensor<B, 2>) -> Tensor<B, 2> {
    B::apply(Activation::Sigmoid, [input])
}

/// In the usual form with `tanh`, which is within 0.001 of the exact one.
pub fn gelu<B: Compute>(input: Tensor<B, 2>) -> Tensor<B, 2> {
    B::apply(Activation::Gelu, [input])
}

const GELU_LINEAR: f32 = 0.797_884_6;
const GELU_CUBIC: f32 = GELU_LINEAR * 0.044_715;

#[inline(always)]
fn gelu_gate(x: f32) -> f32 {
    0.5 + 0.5 * simd::tanh(x * (GELU_LINEAR + GELU_CUBIC * x * x))
}

#[derive(Clone, Copy, Debug)]
enum Activation {
    Tanh,
    Sigmoid,
    Gelu,
}

impl Kernel<1> for Activation {
    fn forward(&self, [input]: &[Matrix; 1]) -> Matrix {
        match self {
            Self::Tanh => combine(input, input, |x, _| simd::tanh(x)),
            Self::Sigmoid => combine(input, input, |x, _| simd::sigmoid(x)),
            Self::Gelu => combine(
                input,
                input,
                #[inline(always)]
                |x, _| x * gelu_gate(x),
            ),
        }
    }

    fn backward(&self, [input]: &[Matrix; 1], output: &Matrix, gradient: &Matrix) -> [Matrix; 1] {
        [match self {
            Self::Tanh => combine(output, gradient, |y, gradient| gradient * (1.0 - y * y)),
            Self::Sigmoid => combine(output, gradient, |y, gradient| gradient * y * (1.0 - y)),
            Self::Gelu => combine(
                input,
                gradient,
                #[inline(always)]
                |x, gradient| {
                    let (gate, slope) = (gelu_gate(x), GELU_LINEAR + 3.0 * GELU_CUBIC * x * x);
                    gradient * gate * (1.0 + 2.0 * x * (1.0 - gate) * slope)
                },
            ),
        }]
    }

    fn plain<B: Backend>(&self, [input]: [Tensor<B, 2>; 1]) -> Tensor<B, 2> {
        match self {
            Self::Tanh => input.tanh(),
            Self::Sigmoid => burn::tensor::activation::sigmoid(input),
            Self::Gelu => {
                let inner =
                    input.clone() * (input.clone() * input.clone() * GELU_CUBIC + GELU_LINEAR);
                input * (inner.tanh() * 0.5 + 0.5)
            }
        }
    }
}

fn combine(left: &Matrix, right: &Matrix, function: impl Fn(f32, f32) -> f32) -> Matrix {
    let mut values = left.values().to_vec();
    vectorised(
        #[inline(always)]
        || {
            for (value, right) in values.iter_mut().zip(right.values()) {
                *value = function(*value, *right);
            }
        },
    );
    Matrix::new(values, left.width())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn activations_match_burn_and_finite_differences() {
        super::super::check(Activation::Tanh, [[3, 7]]);
        super::super::check(Activation::Gelu, [[3, 7]]);
        super::super::check(Activation::Sigmoid, [[3, 7]]);
    }
}
