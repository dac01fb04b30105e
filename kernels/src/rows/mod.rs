//! Routines that reduce each row of a matrix and then rewrite it: softmax and norms.

mod halves;

use std::ops::RangeInclusive;

use chalco::Result;
use chalco::prelude::*;

pub use self::halves::{layer_norm_half, rms_norm, softmax_half};

/// The quads of a row that a thread takes, unless the row is very short or very long.
const QUADS: usize = 4;
const MOST_THREADS: usize = 1024;
/// The lengths of the rows that a softmax keeps in registers. Shorter ones would be mostly padding.
const HELD_ROWS: RangeInclusive<usize> = 33..=4 * QUADS * MOST_THREADS;
/// Short rows share a block of this size.
const SHARED_BLOCK: usize = 128;

#[gpu_kernel(file = "src/rows/softmax.py", promotion = "weak", HELD = [0, 4])]
fn softmax_rows<const HELD: usize>(x: &Array<f32, 2>, out: &mut Array<f32, 2>);

#[gpu_kernel(file = "src/rows/layer_norm.py", promotion = "weak", fma = false, HELD = [0, 2, 8])]
fn normalise_rows<const HELD: usize>(
    x: &Array<f32, 2>,
    weight: &Array<f32, 1>,
    bias: &Array<f32, 1>,
    epsilon: f32,
    length: (f32, f32),
    reciprocal_length: f32,
    out: &mut Array<f32, 2>,
);

/// Writes the softmax of each row of `x` to `out`, which has the same shape.
///
/// The row's maximum is subtracted first, so nothing overflows. An element of -∞ gives 0. A row
/// that holds NaN or +∞, or nothing but -∞, gives NaN throughout.
pub fn softmax(
    resources: &dyn GpuResources,
    x: &impl Array<f32, 2>,
    out: &mut impl ArrayMut<f32, 2>,
) -> Result<()> {
    require_same_shape(x.shape(), out.shape())?;
    if x.is_empty() {
        return Ok(());
    }
    let stream = resources.default_stream(x.device())?;
    if HELD_ROWS.contains(&x.shape()[1]) {
        softmax_rows::<QUADS>(by_rows(&stream, x.shape()), x, out)
    } else {
        softmax_rows::<0>(by_rows(&stream, x.shape()), x, out)
    }
}

/// Writes `(x - mean) / sqrt(variance + epsilon) * weight + bias` to `out`, with the mean and the
/// variance of each row of `x`. A weight or a bias has an element for each column.
///
/// The variance divides by the row's length. A mean that dwarfs the deviation costs no accuracy, nor do
/// huge or tiny elements. A row that holds NaN or an infinity gives NaN throughout.
pub fn layer_norm(
    resources: &dyn GpuResources,
    x: &impl Array<f32, 2>,
    weight: Option<View<'_, f32>>,
    bias: Option<View<'_, f32>>,
    epsilon: f32,
    out: &mut impl ArrayMut<f32, 2>,
) -> Result<()> {
    require_norm(x.shape(), weight, bias, epsilon, out.shape())?;
    if x.is_empty() {
        return Ok(());
    }
    let stream = resources.default_stream(x.device())?;
    let absent = x.row(0)?.slice(..0)?;
    let (weight, bias) = (weight.unwrap_or(absent), bias.unwrap_or(absent));
    let columns = x.shape()[1];
    let high = columns as f32;
    let length = (high, (columns as f64 - f64::from(high)) as f32);
    let launch = |quads: usize| in_blocks(&stream, x.shape()[0], columns.div_ceil(4 * quads));
    let share = high.recip();
    // A thread's fixed work is costly here, so it takes more quads, as long as neighbours share sectors.
    if columns <= 64 {
        normalise_rows::<2>(launch(2), x, &weight, &bias, epsilon, length, share, out)
    } else if columns <= 4 * 8 * MOST_THREADS {
        normalise_rows::<8>(launch(8), x, &weight, &bias, epsilon, length, share, out)
    } else {
        normalise_rows::<0>(launch(1), x, &weight, &bias, epsilon, length, share, out)
    }
}

fn require_norm<T: Element>(
    x: [usize; 2],
    weight: Option<View<'_, T>>,
    bias: Option<View<'_, T>>,
    epsilon: f32,
    out: [usize; 2],
) -> Result<()> {
    require_same_shape(x, out)?;
    require!(epsilon >= 0.0, "epsilon is {epsilon}, but must be 0 or more");
    let [_, columns] = x;
    for (name, array) in [("weight", weight), ("bias", bias)] {
        let len = array.map_or(columns, |array| array.len());
        require!(len == columns, "the {name} has {len} elements, but each row has {columns}");
    }
    Ok(())
}

fn require_same_shape(x: [usize; 2], out: [usize; 2]) -> Result<()> {
    require!(x == out, "the input has shape {x:?}, but the output has shape {out:?}");
    Ok(())
}

/// A launch in which the threads along a block's x axis share a row.
fn by_rows(stream: &Stream, [rows, columns]: [usize; 2]) -> Launch<'_> {
    // Lone threads would waste most of each sector that they touch.
    let quads = columns.div_ceil(4);
    in_blocks(stream, rows, quads.div_ceil(QUADS).max(quads.min(2)))
}

/// Likewise, with about so many threads for each row, or as many as a block holds.
fn in_blocks(stream: &Stream, rows: usize, threads: usize) -> Launch<'_> {
    if threads > 32 {
        return stream.grid(rows, threads.next_multiple_of(32).min(MOST_THREADS));
    }
    let threads = threads.next_power_of_two();
    let together = SHARED_BLOCK / threads;
    stream.grid(rows.div_ceil(together), [threads, together])
}
