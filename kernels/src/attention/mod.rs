//! Attention: of whole sequences, and of their last tokens to a cache in pages.

mod dense;
mod paged;

use std::f32::consts::LOG2_E;

use chalco::prelude::*;
use chalco::{Result, TempBuffer};

pub use self::dense::{Mask, attention};
pub use self::paged::{PagedCache, paged_attention};
use crate::extents::{MOST, count};

/// What both routines ask of their heads.
struct Heads {
    /// The heads of queries.
    count: i32,
    /// How many of them share one head of keys and values.
    group: i32,
    /// The scale for powers of 2.
    scale: f32,
}

impl Heads {
    fn new(of_queries: usize, of_keys: usize, dim: usize, scale: f32) -> Result<Self> {
        require!(matches!(dim, 64 | 128 | 256), "a head has {dim} elements, not 64, 128 or 256");
        require!(
            of_queries.is_multiple_of(of_keys),
            "{of_queries} heads of queries can't be shared out evenly among {of_keys} of keys"
        );
        require!(scale > 0.0 && scale <= 1e38, "the scale is {scale}, but must be in (0, 1e38]");
        let count = count(of_queries, "heads")?;
        Ok(Self { count, group: (of_queries / of_keys.max(1)) as i32, scale: scale * LOG2_E })
    }
}

/// Whether each head's elements are adjacent, and those of one index of the last two axes are
/// within reach of an `i32`.
fn suits<T: Element, const N: usize>(x: &impl Array<T, N>) -> bool {
    let span = x.shape()[N - 2].saturating_mul(x.strides()[N - 2].unsigned_abs());
    x.is_empty() || x.strides()[N - 1] == 1 && span <= MOST
}

/// A contiguous copy of `x`, unless it suits the kernels as it is.
fn stand_in<T: Element, const N: usize>(
    resources: &dyn GpuResources,
    stream: &Stream,
    x: &impl Array<T, N>,
) -> Result<Option<TempBuffer<T, N>>> {
    if suits(x) {
        return Ok(None);
    }
    let mut copy = resources.temp_memory(stream.device())?.unfilled(stream, x.shape())?;
    stream.copy(&mut copy, x)?;
    Ok(Some(copy))
}

fn either<'a, T: Element, const N: usize>(
    stand_in: &'a Option<TempBuffer<T, N>>,
    x: &'a impl Array<T, N>,
) -> View<'a, T, N> {
    stand_in.as_ref().map_or(x.view(), Array::view)
}
