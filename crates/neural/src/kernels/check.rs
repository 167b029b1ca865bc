//! Tests a kernel against its plain form and against finite differences.

use burn::backend::Autodiff;
use burn::tensor::Tensor;
use rand::{RngExt, SeedableRng};

use super::{Compute, Kernel, Matrix, values_of};
use crate::{Cpu, Random};

type Learning = Autodiff<Cpu>;

const STEP: f32 = 2e-3;
const PROBES: usize = 12;

/// Panics unless the kernel's three forms agree on seeded inputs of these shapes.
pub fn check<const N: usize>(kernel: impl Kernel<N> + Clone, shapes: [[usize; 2]; N]) {
    let mut random = Random::seed_from_u64(1);
    let mut draw = |[height, width]: [usize; 2]| {
        Matrix::new((0..height * width).map(|_| random.random_range(-1.0..1.0)).collect(), width)
    };
    let inputs = shapes.map(&mut draw);
    let output = kernel.forward(&inputs);
    let slope = draw([output.height(), output.width()]);

    let differentiate = |function: &dyn Fn([Tensor<Learning, 2>; N]) -> Tensor<Learning, 2>| {
        let leaves = inputs.clone().map(|input| Tensor::from_inner(input.into()).require_grad());
        let output = function(leaves.clone());
        let all = (output.clone() * Tensor::from_inner(slope.clone().into())).sum().backward();
        let of_leaves = leaves.map(|leaf| values_of(leaf.grad(&all).expect("every input is used")));
        (values_of(output), of_leaves)
    };
    let (fused, gradients) = differentiate(&|leaves| Learning::apply(kernel.clone(), leaves));
    let (plain, plain_gradients) = differentiate(&|leaves| kernel.plain(leaves));
    assert_close("the output", &fused, &plain, 1e-4);

    for (which, gradient) in gradients.iter().enumerate() {
        assert_close(&format!("gradient {which}"), gradient, &plain_gradients[which], 1e-4);
        for at in (0..PROBES).map(|_| random.random_range(0..gradient.len())) {
            let objective = |shift: f32| -> f64 {
                let (mut shifted, mut values) = (inputs.clone(), inputs[which].values().to_vec());
                values[at] += shift;
                shifted[which] = Matrix::new(values, shapes[which][1]);
                let output = kernel.forward(&shifted);
                let terms = output.values().iter().zip(slope.values());
                terms.map(|(value, slope)| f64::from(*value) * f64::from(*slope)).sum()
            };
            let difference = (objective(STEP) - objective(-STEP)) as f32 / (2.0 * STEP);
            assert_close(&format!("difference {which}"), &gradient[at..=at], &[difference], 5e-3);
        }
    }
}

fn assert_close(what: &str, found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len(), "the size of {what}");
    for (found, expected) in found.iter().zip(expected) {
        let is_close = (found - expected).abs() <= tolerance * (1.0 + expected.abs());
        assert!(is_close, "{what}: {found} is not {expected}");
    }
}
