//! MultiSEM's fused CPU steps.

mod attention;
mod convolution;

pub(crate) use attention::{Attend, SoftPool};
pub(crate) use convolution::{Convolve, GAP, LookUp};
