//! MultiSEM's fused CPU steps.

mod convolution;
mod pool;

pub(crate) use convolution::{Convolve, GAP, LookUp};
pub(crate) use pool::SoftPool;
