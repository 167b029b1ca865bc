//! Arithmetic that the compiler can vectorise.

/// Rows of scores are filled up to a multiple of this, so that all their work is vectorised.
pub const LANES: usize = 16;

/// `tanh` to within 1e-6, as a ratio of polynomials (Eigen's coefficients).
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    let x = x.clamp(-7.905_311, 7.905_311);
    let square = x * x;
    let odd = [2.000_188e-13, -8.604_672e-11, 5.122_297e-8, 1.485_722_35e-5, 6.372_619_5e-4];
    let above = odd.iter().fold(-2.760_768_4e-16, |sum, term| sum * square + term);
    let even = [1.185_347_1e-4, 2.268_434_7e-3, 4.893_525e-3];
    let below = even.iter().fold(1.198_258_4e-6, |sum, term| sum * square + term);
    x * (above * square + 4.893_524_6e-3) / below
}

#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    0.5 + 0.5 * tanh(0.5 * x)
}

/// `exp` of a number that is at most zero, to a relative 1e-6. It is never less than `exp(-60)`.
#[inline(always)]
pub fn exp_of_negative(x: f32) -> f32 {
    // Adding this rounds to a whole number, and leaves that number in the lowest bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = x.clamp(-60.0, 0.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let twos = shifted - ROUNDER;
    let rest = x - twos * 0.693_359_4 + twos * 2.121_944_4e-4;
    let terms = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let series = terms.iter().fold(1.0 / 720.0, |sum, term| sum * rest + term);
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// Adds `scale` times `part` to `sum`.
#[inline(always)]
pub fn add_scaled(sum: &mut [f32], scale: f32, part: &[f32]) {
    for (sum, part) in sum.iter_mut().zip(part) {
        *sum += scale * part;
    }
}

#[inline(always)]
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..8 {
            sums[lane] += left[lane] * right[lane];
        }
    }
    let rest: f32 = left_rest.iter().zip(right_rest).map(|(left, right)| left * right).sum();
    let [a, b, c, d, e, f, g, h] = sums;
    ((a + e) + (c + g)) + ((b + f) + (d + h)) + rest
}

#[inline(always)]
pub fn is_zero(values: &[f32]) -> bool {
    values.iter().fold(0, |bits, value| bits | value.abs().to_bits()) == 0
}

/// The softmax of the first `count` scores times `scale`. The others become all but zero.
#[inline(always)]
pub fn normalise(scores: &mut [f32], count: usize, scale: f32) {
    scores[count..].fill(f32::NEG_INFINITY);
    let most = reduce(scores, |a, b| if a > b { a } else { b });
    for chunk in scores.as_chunks_mut::<LANES>().0 {
        for score in chunk {
            *score = exp_of_negative((*score - most) * scale);
        }
    }
    let factor = reduce(scores, |a, b| a + b).recip();
    for score in scores {
        *score *= factor;
    }
}

#[inline(always)]
fn reduce(values: &[f32], combine: impl Fn(f32, f32) -> f32) -> f32 {
    let chunks = values.as_chunks::<LANES>().0;
    let mut lanes = chunks[0];
    for chunk in &chunks[1..] {
        for lane in 0..LANES {
            lanes[lane] = combine(lanes[lane], chunk[lane]);
        }
    }
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] = combine(lanes[lane], lanes[lane + half]);
        }
    }
    lanes[0]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn approximations_are_close() {
        for x in (-3000..=3000).map(|step| step as f32 / 100.0) {
            assert!((tanh(x) - x.tanh()).abs() < 1e-6, "tanh {x}");
            assert!((sigmoid(x) - 1.0 / (1.0 + (-x).exp())).abs() < 1e-6, "sigmoid {x}");
            assert!((exp_of_negative(-x.abs()) / (-x.abs()).exp() - 1.0).abs() < 1e-6, "exp {x}");
        }
    }
}
