//! Sums and extremes of a whole array.

use chalco::prelude::*;
use chalco::{Instance, Result};

use crate::keys::{self, Order};
use crate::layout::{flattened, scratch};
use crate::number::{Number, with_addend, with_bits};

const THREADS: usize = 1024;
/// One block reduces their results, with a thread for each.
const MOST_BLOCKS: usize = 256;
/// The elements that are worth another block.
const SHARE: usize = 8 * THREADS;

#[gpu_kernel(file = "src/reduce.py", promotion = "weak", T = [u32, u64, f32, f64], differentiable)]
fn add_up<T>(x: &Array<T, 1>, sums: &mut Array<T, 1>);

#[gpu_kernel(file = "src/reduce.py", promotion = "weak", K = [u32, u64])]
fn find_best<K>(
    x: &Array<K, 1>,
    origins: &[i64],
    code: (u64, u64, u64),
    nans: u64,
    values: &mut Array<K, 1>,
    indices: &mut Array<i64, 1>,
);

/// The sum of `x`, which is 0 if it is empty. It waits for the result.
///
/// Integers wrap. Floats are added in an order that depends only on the length, so every run on
/// every device gives the same sum.
pub fn sum<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
) -> Result<T> {
    let mut total = scratch(resources, x.device(), [1])?;
    sum_into(resources, x, &mut total)?;
    total.get(0)
}

/// Writes the [`sum`] of `x` to the one element of `total`, without waiting.
pub fn sum_into<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    total: &mut impl ArrayMut<T, 1>,
) -> Result<()> {
    require!(total.len() == 1, "a sum needs 1 element, but `total` has {}", total.len());
    flattened(resources, x, |x| {
        with_addend!(T as A, add::<A>(resources, x.reinterpret()?, total.view_mut().reinterpret()?))
    })
}

/// The element at [`argmin`], or `None` if `x` is empty. It waits for the result.
pub fn min<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
) -> Result<Option<T>> {
    last_in(Order::Descending, resources, x)?.map(|(value, _)| value.get(0)).transpose()
}

/// The element at [`argmax`], or `None` if `x` is empty. It waits for the result.
pub fn max<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
) -> Result<Option<T>> {
    last_in(Order::Ascending, resources, x)?.map(|(value, _)| value.get(0)).transpose()
}

/// The index of the least element, or `None` if `x` is empty. It waits for the result.
///
/// As in NumPy, the index counts in row-major order, the first of equals wins, and a NaN beats any
/// number. -0 is less than +0.
pub fn argmin<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
) -> Result<Option<usize>> {
    last_in(Order::Descending, resources, x)?.map(|(_, at)| Ok(at.get(0)? as usize)).transpose()
}

/// The index of the greatest element, and otherwise like [`argmin`].
pub fn argmax<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
) -> Result<Option<usize>> {
    last_in(Order::Ascending, resources, x)?.map(|(_, at)| Ok(at.get(0)? as usize)).transpose()
}

/// Writes the [`min`] and the [`argmin`] of `x` to arrays of one element, without waiting. It is an
/// error if `x` is empty.
pub fn min_into<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    value: &mut impl ArrayMut<T, 1>,
    index: &mut impl ArrayMut<i64, 1>,
) -> Result<()> {
    flattened(resources, x, |x| {
        find_last_in(Order::Descending, resources, x, value.view_mut(), index.view_mut())
    })
}

/// Writes the [`max`] and the [`argmax`] of `x`, and is otherwise like [`min_into`].
pub fn max_into<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    value: &mut impl ArrayMut<T, 1>,
    index: &mut impl ArrayMut<i64, 1>,
) -> Result<()> {
    flattened(resources, x, |x| {
        find_last_in(Order::Ascending, resources, x, value.view_mut(), index.view_mut())
    })
}

fn add<T: Element>(
    resources: &dyn GpuResources,
    x: View<'_, T>,
    mut total: ViewMut<'_, T>,
) -> Result<()>
where
    add_up<T>: Instance,
{
    let (stream, blocks) = (resources.default_stream(x.device())?, blocks_for(x.len()));
    if blocks == 1 {
        return add_up(stream.grid(1, THREADS), &x, &mut total);
    }
    let mut sums = scratch(resources, x.device(), [blocks])?;
    add_up(stream.grid(blocks, THREADS), &x, &mut sums)?;
    add_up(stream.grid(1, blocks.next_multiple_of(32)), &sums, &mut total)
}

/// The element that comes last in `order`, and its index.
fn last_in<T: Number, const N: usize>(
    order: Order,
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
) -> Result<Option<(TempBuffer<T>, TempBuffer<i64>)>> {
    if x.is_empty() {
        return Ok(None);
    }
    let mut value = scratch(resources, x.device(), [1])?;
    let mut index = scratch(resources, x.device(), [1])?;
    flattened(resources, x, |x| {
        find_last_in(order, resources, x, value.view_mut(), index.view_mut())
    })?;
    Ok(Some((value, index)))
}

fn find_last_in<T: Number>(
    order: Order,
    resources: &dyn GpuResources,
    x: View<'_, T>,
    value: ViewMut<'_, T>,
    mut index: ViewMut<'_, i64>,
) -> Result<()> {
    require!(!x.is_empty(), "an empty array has no minimum or maximum");
    let lengths = (value.len(), index.len());
    require!(lengths == (1, 1), "`value` and `index` need 1 element each, but have {lengths:?}");
    let (stream, blocks) = (resources.default_stream(x.device())?, blocks_for(x.len()));
    let (code, nans) = (keys::code::<T>(order), keys::nans::<T>());
    let (none, mut indices) =
        (scratch(resources, x.device(), [0])?, scratch(resources, x.device(), [blocks])?);
    with_bits!(T as K, {
        let (x, mut value) = (x.reinterpret::<K>()?, value.reinterpret()?);
        let mut values = scratch(resources, x.device(), [blocks])?;
        find_best(stream.grid(blocks, THREADS), &x, &none, code, nans, &mut values, &mut indices)?;
        find_best(stream.grid(1, blocks), &values, &indices, code, nans, &mut value, &mut index)
    })
}

fn blocks_for(len: usize) -> usize {
    len.div_ceil(SHARE).clamp(1, MOST_BLOCKS)
}
