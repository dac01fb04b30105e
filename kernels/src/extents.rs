//! Extents and strides as tile kernels take them.

use chalco::Result;
use chalco::prelude::*;

/// Kernels count in `i32`s, and may go a few tiles past the end.
pub(crate) const MOST: usize = 1 << 30;

pub(crate) fn count(extent: usize, what: &str) -> Result<i32> {
    require!(extent <= MOST, "there are {extent} {what}, but at most 2^30 are supported");
    Ok(extent as i32)
}

pub(crate) fn strides<T: Element, const N: usize>(x: &impl Array<T, N>) -> [i64; N] {
    x.strides().map(|stride| stride as i64)
}
