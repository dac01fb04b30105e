//! How a launch lets its kernel divide by multiplying.

/// For `0 <= x < 2^(bits - 1)`, `x / divisor` is the upper half of `2 * x * multiplier`, shifted
/// right by [`shift`]. The divisor must be in that range too, and positive, or the word is of no use.
///
/// The multiplier is `2^(bits - 1 + shift) / divisor` rounded up, so `divisor` times it is too much by
/// less than `2^shift`. Even `x` times that excess doesn't reach the next quotient.
#[inline]
pub fn multiplier(divisor: u64, bits: u32) -> u64 {
    (1u128 << (u64::from(bits) - 1 + shift(divisor))).div_ceil(divisor.max(1).into()) as u64
}

/// The logarithm of `divisor`, rounded up.
#[inline]
pub fn shift(divisor: u64) -> u64 {
    (u64::BITS - divisor.saturating_sub(1).leading_zeros()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_divides(x: u64, divisor: u64, bits: u32) {
        let factor = u128::from(multiplier(divisor, bits));
        let quotient = (2 * u128::from(x) * factor) >> bits >> shift(divisor);
        assert_eq!((quotient, factor >> bits), ((x / divisor).into(), 0), "{x} / {divisor}");
    }

    #[test]
    fn every_short_number_is_divided() {
        (1..512).for_each(|divisor| (0..512).for_each(|x| assert_divides(x, divisor, 10)));
    }

    #[test]
    fn so_are_the_largest_multiples_and_their_neighbours() {
        for bits in [32, 64] {
            let most = u64::MAX >> (65 - bits);
            let divisors =
                (1..bits).flat_map(|log| [(1 << log) - 1, 1 << (log - 1), most / u64::from(log)]);
            for divisor in divisors {
                let last = most - most % divisor;
                [last - 1, last, most].into_iter().for_each(|x| assert_divides(x, divisor, bits));
            }
        }
    }
}
