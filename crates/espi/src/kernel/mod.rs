//! E-SPI's own fused steps, and the fixed-width rows that they work on.
//!
//! Max pooling leaves most paths with no gradient, and the backward steps skip those.

mod gru;
mod lstm;

use patchsift_neural::kernels::Matrix;
use patchsift_neural::kernels::simd::is_zero;

pub(crate) use gru::GruCell;
pub(crate) use lstm::TrieLstm;

use crate::WIDTH;

/// A fixed length lets the compiler turn every loop into vector instructions.
type Row = [f32; WIDTH];
const ZEROS: Row = [0.0; WIDTH];

fn rows(matrix: &Matrix) -> &[Row] {
    matrix.values().as_chunks().0
}

/// For a matrix whose rows are several gates side by side.
fn gates<const GATES: usize>(matrix: &Matrix) -> &[[Row; GATES]] {
    rows(matrix).as_chunks().0
}

fn from_rows(rows: Vec<Row>) -> Matrix {
    Matrix::new(rows.into_flattened(), WIDTH)
}

fn from_gates<const GATES: usize>(gates: Vec<[Row; GATES]>) -> Matrix {
    Matrix::new(gates.into_flattened().into_flattened(), GATES * WIDTH)
}

/// `row!(|at| value)`. A macro, because a closure that is not inlined loses the wide instructions.
macro_rules! row {
    (|$at:ident| $value:expr) => {{
        let mut row = $crate::kernel::ZEROS;
        for ($at, slot) in row.iter_mut().enumerate() {
            *slot = $value;
        }
        row
    }};
}
use row;

#[cfg(test)]
mod tests {
    use patchsift_neural::kernels::check;

    use super::*;
    use crate::trie::Trie;

    #[test]
    fn the_lstm_matches_burn_and_finite_differences() {
        let trie = Trie::of(&[vec![0, 1, 2], vec![1], vec![0, 1], vec![0, 1, 1], vec![0, 2]]);
        check(TrieLstm::new(trie, true), [[3, 4 * WIDTH], [WIDTH, 4 * WIDTH]]);
    }

    #[test]
    fn the_gru_matches_burn_and_finite_differences() {
        check(GruCell, [[3, 3 * WIDTH], [3, 3 * WIDTH], [3, WIDTH]]);
    }
}
