//! 16-bit floats, as their bits. Every NaN that is made here is `0x7fff`, as on a GPU.

use half::{bf16, f16};

use super::Float;
use crate::abi::{Half, HalfOp};

/// The value of the IEEE half that has these bits.
#[inline]
pub fn from_half(bits: u16) -> f32 {
    f16::from_bits(bits).to_f32()
}

/// The bits of the nearest IEEE half.
#[inline]
pub fn to_half(value: f64) -> u16 {
    narrow(Half::F16, round_to_odd(value))
}

/// The nearest 16-bit floats, in one word.
#[inline]
pub fn round_pair(half: Half, low: f32, high: f32) -> u32 {
    u32::from(narrow(half, low)) | u32::from(narrow(half, high)) << 16
}

#[inline]
pub(super) fn widen(half: Half, bits: u16) -> f32 {
    match half {
        Half::F16 => from_half(bits),
        Half::BF16 => f32::from_bits(u32::from(bits) << 16),
    }
}

#[inline]
fn narrow(half: Half, value: f32) -> u16 {
    match half {
        _ if value.is_nan() => 0x7fff,
        Half::F16 => f16::from_f32(value).to_bits(),
        Half::BF16 => bf16::from_f32(value).to_bits(),
    }
}

/// Rounding to odd first keeps the second rounding from meeting a false tie.
#[inline]
fn round_to_odd(value: f64) -> f32 {
    let near = value as f32;
    let truncated = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
    f32::from_bits(truncated | u32::from(f64::from(near) != value))
}

/// Likewise for a sum.
#[inline]
fn sum_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let share = sum - a;
    let error = (a - (sum - share)) + (b - share);
    if error.abs() > 0.0 {
        return f64::from_bits((sum.to_bits() - u64::from((error < 0.0) != (sum < 0.0))) | 1);
    }
    sum
}

/// The bits of one 16-bit float, or of two.
pub trait Halves: Sized {
    /// `op` on each. It ignores an operand that it doesn't have.
    fn apply(half: Half, op: HalfOp, operands: [Self; 3]) -> Self;
    /// The sum of each.
    fn sum(half: Half, a: Self, b: Self) -> Self;
}

impl Halves for u16 {
    #[inline]
    fn apply(half: Half, op: HalfOp, [a, b, c]: [Self; 3]) -> Self {
        let (a, b, c) = (widen(half, a), widen(half, b), widen(half, c));
        let result = match op {
            HalfOp::Fma => round_to_odd(sum_to_odd(f64::from(a) * f64::from(b), c.into())),
            HalfOp::Min => a.least(b),
            HalfOp::Max => a.greatest(b),
        };
        narrow(half, result)
    }

    /// An `f32` has over twice as many digits, so rounding twice does no harm.
    #[inline]
    fn sum(half: Half, a: Self, b: Self) -> Self {
        narrow(half, widen(half, a) + widen(half, b))
    }
}

impl Halves for u32 {
    #[inline]
    fn apply(half: Half, op: HalfOp, operands: [Self; 3]) -> Self {
        each_half(|shift| u16::apply(half, op, operands.map(|word| (word >> shift) as u16)))
    }

    #[inline]
    fn sum(half: Half, a: Self, b: Self) -> Self {
        each_half(|shift| u16::sum(half, (a >> shift) as u16, (b >> shift) as u16))
    }
}

#[inline]
fn each_half(at: impl Fn(u32) -> u16) -> u32 {
    u32::from(at(0)) | u32::from(at(16)) << 16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_double_rounds_to_half_once() {
        let tie = 1.0 + 2f64.powi(-11);
        assert_eq!([to_half(tie), to_half(tie + 2f64.powi(-40))], [0x3c00, 0x3c01]);
        assert_eq!([1e300, -1e-300, f64::INFINITY].map(to_half), [0x7c00, 0x8000, 0x7c00]);
    }
}
