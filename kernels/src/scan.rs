//! Prefix sums.

use chalco::Result;
use chalco::prelude::*;

use crate::number::{Number, with_addend};

// As in scan.py.
const THREADS: usize = 256;
const TILE_BYTES: usize = 128 * THREADS;

#[gpu_kernel(file = "src/scan.py", promotion = "weak", T = [u32, u64, f32, f64])]
fn scan_tiles<T>(
    x: &Array<T, 1>,
    out: &mut Array<T, 1>,
    is_inclusive: bool,
    tickets: &mut [u64],
    board: &mut Array<u64, 2>,
);

/// Writes `x[0] + … + x[i]` to each `out[i]`. The arrays must have the same length.
///
/// Integers wrap. Floats are added in a fixed order, so every run on every device gives the same
/// sums. It is not from left to right, so the sums of positive floats can dip by a rounding error.
pub fn inclusive_scan<T: Number>(
    resources: &dyn GpuResources,
    x: &impl Array<T, 1>,
    out: &mut impl ArrayMut<T, 1>,
) -> Result<()> {
    scan(resources, x.view(), out.view_mut(), true)
}

/// Like [`inclusive_scan`], but leaves `x[i]` out of `out[i]`, so that `out[0]` is 0.
pub fn exclusive_scan<T: Number>(
    resources: &dyn GpuResources,
    x: &impl Array<T, 1>,
    out: &mut impl ArrayMut<T, 1>,
) -> Result<()> {
    scan(resources, x.view(), out.view_mut(), false)
}

fn scan<T: Number>(
    resources: &dyn GpuResources,
    x: View<'_, T>,
    out: ViewMut<'_, T>,
    is_inclusive: bool,
) -> Result<()> {
    require!(out.len() == x.len(), "`x` has {} elements, but `out` has {}", x.len(), out.len());
    let (stream, temp) =
        (resources.default_stream(x.device())?, resources.temp_memory(x.device())?);
    let tiles = x.len().div_ceil(TILE_BYTES / size_of::<T>());
    // Each level of the board has half the room of the one below, and the eighth must have some.
    let entries = 2 * tiles + (1 << 8);
    let mut zeros = temp.zeros(&stream, [1 + entries, size_of::<T>() / 4])?;
    let (tickets, mut board) = zeros.split_at_mut(1)?;
    let (launch, mut tickets) = (stream.grid(tiles, THREADS), tickets.row(0)?);
    with_addend!(T as A, {
        let (x, mut out) = (x.reinterpret::<A>()?, out.reinterpret()?);
        scan_tiles(launch, &x, &mut out, is_inclusive, &mut tickets, &mut board)
    })
}
