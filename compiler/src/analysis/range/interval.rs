//! Sets of consecutive integers.

use crate::ir::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub const fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    pub fn of(ty: Type) -> Self {
        let (low, high) = ty.bounds();
        Self { low, high }
    }

    pub fn fits(self, ty: Type) -> bool {
        self.meet(Self::of(ty)) == self
    }

    /// Empty (`low > high`) only in code that can't be reached.
    pub fn meet(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// `None`, here and below, if a bound overflows.
    pub fn plus(self, other: Self) -> Option<Self> {
        Some(Self::new(self.low.checked_add(other.low)?, self.high.checked_add(other.high)?))
    }

    pub fn times(self, other: Self) -> Option<Self> {
        self.corners(other, i128::checked_mul)
    }

    /// The results of a function that is monotonic in each operand.
    pub fn corners(self, other: Self, apply: fn(i128, i128) -> Option<i128>) -> Option<Self> {
        let along =
            |a| Some(Self::point(apply(a, other.low)?).hull(Self::point(apply(a, other.high)?)));
        Some(along(self.low)?.hull(along(self.high)?))
    }

    /// The least `0..2^n` that holds these values, which are not negative.
    pub fn bit_cover(self) -> Self {
        Self::new(0, (self.high.max(0) as u128 + 1).next_power_of_two() as i128 - 1)
    }
}
