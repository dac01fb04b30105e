//! Turns the bits of numbers into unsigned keys that compare as the numbers do.

use crate::number::{Family, Number};

/// The direction of a sort.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// The least key first.
    #[default]
    Ascending,
    /// The greatest key first.
    Descending,
}

/// The words that `encode` of keys.py takes. Only as many of their low bits count as a key has.
pub(crate) type Code = (u64, u64, u64);

/// The code whose keys rise in `order`, and on through the NaNs.
pub(crate) fn code<T: Number>(order: Order) -> Code {
    let sign = 1 << (8 * size_of::<T>() - 1);
    // With this flipped, floats compare as signed integers do, and have NaNs at both ends.
    let if_negative = if T::FAMILY == Family::Float { sign - 1 } else { 0 };
    let always = if T::FAMILY == Family::Unsigned { 0 } else { sign };
    // The NaNs that would come first wrap round to the other end.
    match order {
        Order::Ascending => (if_negative, nans_of_one_sign::<T>(), always),
        Order::Descending => (if_negative, nans_of_one_sign::<T>().wrapping_neg(), !always),
    }
}

/// How many of the greatest keys are those of NaNs.
pub(crate) fn nans<T: Number>() -> u64 {
    2 * nans_of_one_sign::<T>()
}

fn nans_of_one_sign<T: Number>() -> u64 {
    let digits = if size_of::<T>() == 4 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
    if T::FAMILY == Family::Float { (1 << (digits - 1)) - 1 } else { 0 }
}
