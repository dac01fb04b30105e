//! The largest or smallest elements of each row.

use chalco::Result;
use chalco::prelude::*;

use crate::select::{Parts, require_ids, require_outputs, with_pools};

/// Which end of each row [`top_k`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Top {
    /// The largest elements, in descending order.
    Largest,
    /// The smallest elements, in ascending order.
    Smallest,
}

#[gpu_kernel(file = "src/select/top_k.py", promotion = "weak")]
fn keep_best(x: &Array<f32, 2>, largest: bool, lists: &mut Array<u64, 3>);

#[gpu_kernel(file = "src/select/top_k.py", promotion = "weak")]
fn merge_lists(
    x: &Array<f32, 2>,
    lists: &Array<u64, 2>,
    values: &mut Array<f32, 2>,
    ids: &mut Array<i64, 2>,
);

/// Writes the `k` largest or smallest elements of each row of `x` to `values`, sorted, and their
/// columns to `indices`. Both have a row for each of `x`, and `k` columns.
///
/// NaN counts as larger than any number, and -0 as equal to +0. Among equals the lower column comes
/// first. It is an error if `k` is more than [`MAX_K`](crate::MAX_K) or than a row's length.
pub fn top_k(
    resources: &dyn GpuResources,
    top: Top,
    x: &impl Array<f32, 2>,
    values: &mut impl ArrayMut<f32, 2>,
    indices: &mut impl ArrayMut<i64, 2>,
) -> Result<()> {
    let ([rows, columns], k) = (x.shape(), values.shape()[1]);
    require_outputs([rows, k], values.shape(), indices.shape())?;
    require!(k <= columns, "k is {k}, but each row has only {columns} elements");
    let (stream, temp) =
        (resources.default_stream(x.device())?, resources.temp_memory(x.device())?);
    let parts = Parts::new(&temp, [rows, k], size_of::<u64>())?.of(columns);
    require_ids(columns)?;
    if values.is_empty() {
        return Ok(());
    }
    let mut lists = temp.unfilled(&stream, [rows, parts, k])?;
    let launch = with_pools(&stream, [rows, parts], columns / parts, k);
    keep_best(launch, x, top == Top::Largest, &mut lists)?;
    let lists = lists.view().reshape([rows, parts * k])?;
    merge_lists(with_pools(&stream, [rows, 1], parts * k, k), x, &lists, values, indices)
}
