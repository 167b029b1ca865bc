//! The arithmetic under the parser and the neural models, with instructions chosen at run time.
//!
//! Sums are taken in one fixed order, so every instruction set gives the same bits.

mod arithmetic;
mod product;

use pulp::WithSimd;

pub use arithmetic::{LANES, add_scaled, dot, exp_of_negative, is_zero, normalise, sigmoid, tanh};
pub use product::{Strided, multiply_into};

/// Runs `work` with the widest vectors that this CPU has.
///
/// Only inlined code gains: mark a closure `#[inline(always)]`, and write plain loops in it.
#[inline]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    // This bound makes the closure `FnOnce` itself. Any other is called through a shim that
    // is not inlined.
    with_vectors(work)
}

#[inline]
fn with_vectors<W: WithSimd>(work: W) -> W::Output {
    // pulp's own choice leaves AVX2 out under the features that burn selects.
    #[cfg(target_arch = "x86_64")]
    if let (None, Some(avx2)) = (pulp::x86::V4::try_new(), pulp::x86::V3::try_new()) {
        return pulp::Simd::vectorize(avx2, work);
    }
    pulp::Arch::new().dispatch(work)
}
