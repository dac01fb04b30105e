//! Transposes a matrix.

use chalco::prelude::*;
use chalco::{Instance, Result};

// As in transpose.py.
const SIDE: usize = 64;
const ROWS: usize = 4;

#[gpu_kernel(file = "src/transpose.py", T = [u16, u32, u64])]
fn transpose_tiles<T>(x: &Array<T, 2>, out: &mut Array<T, 2>);

/// Writes `x[i, j]` to each `out[j, i]`.
///
/// It takes any element type, and is fastest for numbers of 2, 4 or 8 bytes.
pub fn transpose<T: Element>(
    resources: &dyn GpuResources,
    x: &impl Array<T, 2>,
    out: &mut impl ArrayMut<T, 2>,
) -> Result<()> {
    let (wanted, found) = (x.transpose().shape(), out.shape());
    require!(found == wanted, "the transpose has shape {wanted:?}, but `out` has {found:?}");
    let stream = resources.default_stream(x.device())?;
    let (x, mut out) = (x.view(), out.view_mut());
    by_tiles::<T, u16>(&stream, x, &mut out)
        .or_else(|| by_tiles::<T, u32>(&stream, x, &mut out))
        .or_else(|| by_tiles::<T, u64>(&stream, x, &mut out))
        .unwrap_or_else(|| stream.copy(&mut out, &x.transpose()))
}

/// `None` unless the elements can be moved as `Bits`.
fn by_tiles<T: Element, Bits: Element>(
    stream: &Stream,
    x: View<'_, T, 2>,
    out: &mut ViewMut<'_, T, 2>,
) -> Option<Result<()>>
where
    transpose_tiles<Bits>: Instance,
{
    let (x, mut out) = (x.reinterpret::<Bits>().ok()?, out.view_mut().reinterpret().ok()?);
    let tiles: usize = x.shape().map(|extent| extent.div_ceil(SIDE)).iter().product();
    Some(transpose_tiles(stream.grid(tiles, [SIDE, ROWS]), &x, &mut out))
}
