//! The arithmetic whose GPU meaning is not that of a Rust operator or method.

/// Integer operations that never panic.
pub trait Integer {
    /// The quotient rounded down, or 0 for a zero divisor.
    fn floor_div(self, divisor: Self) -> Self;
    /// What `floor_div` leaves, or 0 for a zero divisor.
    fn floor_rem(self, divisor: Self) -> Self;
    /// The upper half of the double-width product.
    fn mul_high(self, other: Self) -> Self;
}

macro_rules! integers {
    ($($ty:ty, $wide:ty;)*) => {$(
        #[allow(unused_comparisons, reason = "unsigned types share the code")]
        impl Integer for $ty {
            #[inline]
            fn floor_div(self, divisor: Self) -> Self {
                if divisor == 0 {
                    return 0;
                }
                let rounded_up = self.wrapping_rem(divisor) != 0 && (self ^ divisor) < 0;
                self.wrapping_div(divisor) - rounded_up as Self
            }

            #[inline]
            fn floor_rem(self, divisor: Self) -> Self {
                let rest = if divisor == 0 { 0 } else { self.wrapping_rem(divisor) };
                if rest != 0 && (rest ^ divisor) < 0 { rest + divisor } else { rest }
            }

            #[inline]
            fn mul_high(self, other: Self) -> Self {
                ((self as $wide * other as $wide) >> Self::BITS) as Self
            }
        }
    )*};
}

integers! {
    i32, i64;
    u32, u64;
    i64, i128;
    u64, u128;
}

/// Four of the eight bytes of `low` and `high`, each named by the low three bits of a nibble.
#[inline]
pub fn permute_bytes(low: u32, high: u32, selector: u32) -> u32 {
    let bytes = (u64::from(high) << 32 | u64::from(low)).to_le_bytes();
    u32::from_le_bytes([0, 4, 8, 12].map(|shift| bytes[(selector >> shift) as usize & 7]))
}

/// A word of four bytes, which are signed if it is.
pub trait Word {
    /// The bytes, lowest first.
    fn bytes(self) -> [i32; 4];
}

impl Word for i32 {
    #[inline]
    fn bytes(self) -> [i32; 4] {
        self.to_le_bytes().map(|byte| byte.cast_signed().into())
    }
}

impl Word for u32 {
    #[inline]
    fn bytes(self) -> [i32; 4] {
        self.to_le_bytes().map(i32::from)
    }
}

/// `sum` plus the products of the words' bytes, wrapping.
#[inline]
pub fn dot_bytes(a: impl Word, b: impl Word, sum: i32) -> i32 {
    a.bytes().into_iter().zip(b.bytes()).fold(sum, |sum, (a, b)| sum.wrapping_add(a * b))
}

/// Extremes that ignore a NaN, and take -0.0 to be less than 0.0.
pub trait Float {
    /// The lesser.
    fn least(self, other: Self) -> Self;
    /// The greater.
    fn greatest(self, other: Self) -> Self;
}

macro_rules! floats {
    ($($ty:ty)*) => {$(
        impl Float for $ty {
            // These have no branch. `a` and `b` differ only for zeros of two signs, and for NaN.
            #[inline]
            fn least(self, other: Self) -> Self {
                let a = if self < other { self } else { other };
                let b = if other < self { other } else { self };
                let lesser = Self::from_bits(a.to_bits() | b.to_bits());
                let lesser = if self.is_nan() { other } else { lesser };
                if other.is_nan() { self } else { lesser }
            }

            #[inline]
            fn greatest(self, other: Self) -> Self {
                let a = if self > other { self } else { other };
                let b = if other > self { other } else { self };
                let greater = Self::from_bits(a.to_bits() & b.to_bits());
                let greater = if self.is_nan() { other } else { greater };
                if other.is_nan() { self } else { greater }
            }
        }
    )*};
}

floats!(f32 f64);

/// The sum that a GPU's atomic addition leaves in global memory, where subnormals count as zero.
#[inline]
pub fn flushed_sum(a: f32, b: f32) -> f32 {
    let flush = |x: f32| if x.is_subnormal() { 0f32.copysign(x) } else { x };
    flush(flush(a) + flush(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn division_is_pythons_and_never_panics() {
        let both = |a: i64, b: i64| (a.floor_div(b), a.floor_rem(b));
        assert_eq!([both(7, 2), both(-7, 2), both(7, -2)], [(3, 1), (-4, 1), (-4, -1)]);
        assert_eq!([both(-7, -2), both(-6, 2), both(5, 0)], [(3, -1), (-3, 0), (0, 0)]);
        assert_eq!(both(i64::MIN, -1), (i64::MIN, 0));
        assert_eq!((u32::MAX.floor_div(2), u32::MAX.floor_rem(2)), (u32::MAX / 2, 1));
    }

    #[test]
    fn extremes_order_zeros_and_skip_nan() {
        for (a, b) in [(0f32, -0f32), (-0.0, 0.0)] {
            assert!(a.least(b).is_sign_negative() && a.greatest(b).is_sign_positive());
        }
        for (a, b) in [(f64::NAN, 2.0), (2.0, f64::NAN)] {
            assert_eq!((a.least(b), a.greatest(b)), (2.0, 2.0));
        }
    }
}
