//! The tests that choose among a kernel's versions, and the sums behind its derived words.

/// Whether no extent of an array is over `limit`, and `unit` times the elements from its lowest
/// address to its highest is not either. A slice has no strides.
#[inline]
pub fn is_small(extents: &[u64], strides: &[u64], unit: u64, limit: u64) -> bool {
    if extents.iter().any(|&size| size > limit) {
        return false;
    }
    let stride = |axis: usize| strides.get(axis).map_or(1, |&bits| (bits as i64).unsigned_abs());
    let span = || {
        extents.iter().enumerate().fold(1u64, |span, (axis, extent)| {
            span.saturating_add((extent - 1).saturating_mul(stride(axis)))
        })
    };
    extents.contains(&0) || span().saturating_mul(unit) <= limit
}

/// Whether a sum of products is at least zero. One that overflows is not.
#[inline(always)]
pub fn is_not_negative(terms: &[&[i128]]) -> bool {
    let times = |product: i64, &factor: &i128| product.checked_mul(factor.try_into().ok()?);
    let plus = |sum: i64, term: &&[i128]| sum.checked_add(term.iter().try_fold(1, times)?);
    terms.iter().try_fold(0, plus).is_some_and(|sum| sum >= 0)
}

/// The low bits of a sum of products.
#[inline(always)]
pub fn wrapping_sum(terms: &[&[i128]]) -> u64 {
    let product =
        |term: &&[i128]| term.iter().fold(1u64, |so_far, &it| so_far.wrapping_mul(it as u64));
    terms.iter().map(product).fold(0, u64::wrapping_add)
}

/// Python's `divmod`.
#[inline]
pub fn divide(a: i128, b: i128) -> Option<(i128, i128)> {
    let quotient = a.checked_div(b)? - i128::from(a % b != 0 && (a < 0) != (b < 0));
    Some((quotient, a - quotient * b))
}

/// Triton's, which gives 0 for what isn't positive.
#[inline]
pub fn next_power_of_two(count: i128) -> Option<i128> {
    if count <= 0 { Some(0) } else { count.unsigned_abs().next_power_of_two().try_into().ok() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_counts_every_axis_and_the_unit() {
        assert!(is_small(&[100], &[], 1, 100));
        assert!(!is_small(&[100], &[], 2, 199));
        assert!(is_small(&[3, 10], &[-45i64 as u64, 1], 1, 100));
        assert!(!is_small(&[3, 11], &[-45i64 as u64, 1], 1, 100));
        assert!(is_small(&[3, 3], &[1, 3], 1, 9) && !is_small(&[3, 3], &[1, 4], 1, 9));
        assert!(!is_small(&[3, 1], &[i64::MIN as u64, 1], 1, 100));
        assert!(is_small(&[0, 100], &[1 << 60, 1], 1, 100));
        assert!(!is_small(&[0, 101], &[101, 1], 1, 100));
    }

    #[test]
    fn a_sum_that_overflows_is_negative() {
        assert!(is_not_negative(&[&[2, 3], &[-6]]));
        assert!(!is_not_negative(&[&[2, 3], &[-7]]));
        assert!(!is_not_negative(&[&[1 << 32, 1 << 32]]));
        assert!(!is_not_negative(&[&[-1, u64::MAX as i128]]));
    }
}
