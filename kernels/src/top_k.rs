//! The largest or smallest elements of each row.

use chalco::Result;
use chalco::prelude::*;

use crate::select::{Ranking, Selection, Tile, require_outputs};

/// Which end of each row [`top_k`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Top {
    /// The largest elements, in descending order.
    Largest,
    /// The smallest elements, in ascending order.
    Smallest,
}

#[gpu_kernel]
fn take_columns(x: &Array<f32, 2>, indices: &Array<i64, 2>, values: &mut Array<f32, 2>) {
    py! {
        row, i = divmod(cuda.grid(1), values.shape[1])
        if row < len(values):
            values[row, i] = x[row, indices[row, i]]
    }
}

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
    let highest = top == Top::Largest;
    let ranking = Ranking { highest, nan_wins: highest };
    let mut selection = Selection::new(&temp, &stream, ranking, [rows, k])?;
    selection
        .offer(&stream, Tile { scores: x.view(), first_row: 0, first_column: 0, norms: None })?;
    selection.finish(&stream, values.view_mut(), indices.view_mut())?;
    // A selection forgets the sign of a zero and the bits of a NaN.
    take_columns(stream.threads(rows * k), x, indices, values)
}
