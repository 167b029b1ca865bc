//! Training on an NVIDIA GPU, where kernels run in their plain form.

use std::panic;

use anyhow::{Result, ensure};
use burn::backend::{Autodiff, Cuda};
use burn::tensor::Tensor;

use crate::Compute;

impl Compute for Cuda {}
impl Compute for Autodiff<Cuda> {}

/// burn panics when the driver or its compiler is missing, so one small sum is tried first.
pub(super) fn probe() -> Result<()> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let sum = panic::catch_unwind(|| {
        Tensor::<Cuda, 1>::ones([2], &Default::default()).sum().into_scalar()
    });
    panic::set_hook(hook);
    ensure!(
        sum.is_ok_and(|sum| sum == 2.0),
        "CUDA does not work here: install NVIDIA's driver and NVRTC library, or drop --device"
    );
    Ok(())
}
