//! Picks elements by their indices, or by a mask.

use chalco::prelude::*;
use chalco::{Instance, Result};

use crate::exclusive_scan;
use crate::layout::{flattened, reading, require_shape, scratch, writing};

// As in gather.py.
const RUN: usize = 32;

#[gpu_kernel(file = "src/gather.py", W = [u8, u32, [u32; 4]])]
fn copy_rows<W>(x: &Array<W, 2>, indices: &Array<i64, 1>, out: &mut Array<W, 2>);

#[gpu_kernel(file = "src/gather.py")]
fn count_true(mask: &Array<bool, 1>, counts: &mut [i64]);

#[gpu_kernel(file = "src/gather.py")]
fn list_true(mask: &Array<bool, 1>, starts: &[i64], indices: &mut [i64]);

/// NumPy's `x[indices]`: for each index, what `x` has there on its first axis.
///
/// A negative index counts from the end. One that is out of bounds is an `IndexError`, which the
/// next wait for the result returns. If the rows are empty, no index is read.
pub fn gather<T: Element, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    indices: &impl Array<i64, 1>,
) -> Result<DeviceBuffer<T, N>> {
    let mut out =
        resources.default_stream(x.device())?.zeros(gathered(x.shape(), indices.len())?)?;
    gather_into(resources, x, indices, &mut out).map(|()| out)
}

/// Writes the result of [`gather`] to `out`.
pub fn gather_into<T: Element, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    indices: &impl Array<i64, 1>,
    out: &mut impl ArrayMut<T, N>,
) -> Result<()> {
    require_shape("out", out.shape(), gathered(x.shape(), indices.len())?)?;
    let columns: usize = x.shape()[1..].iter().product();
    let [from, to] = [x.shape()[0], indices.len()].map(|rows| [rows, columns]);
    let stream = resources.default_stream(x.device())?;
    // Elements of any type are moved as bytes or words, which needs the rows to be contiguous.
    reading(
        resources,
        x.view(),
        |x| x.reshape(from)?.reinterpret_rows::<u8>(),
        |x| {
            writing(
                resources,
                out.view_mut(),
                |out| out.reshape(to)?.reinterpret_rows(),
                |mut out| {
                    let indices = indices.view();
                    copy_as::<[u32; 4]>(&stream, x, indices, out.view_mut())
                        .or_else(|| copy_as::<u32>(&stream, x, indices, out.view_mut()))
                        .unwrap_or_else(|| {
                            copy_rows(stream.threads(out.len()), &x, &indices, &mut out)
                        })
                },
            )
        },
    )
}

/// The indices at which `mask` is true, counted in row-major order. It waits for their number.
pub fn nonzero<const N: usize>(
    resources: &dyn GpuResources,
    mask: &impl Array<bool, N>,
) -> Result<DeviceBuffer<i64>> {
    let (device, runs) = (mask.device(), mask.len().div_ceil(RUN));
    let stream = resources.default_stream(device)?;
    flattened(resources, mask, |mask| {
        // The run past the end is empty, and starts at the total.
        let mut counts = scratch(resources, device, [runs + 1])?;
        let mut starts = scratch(resources, device, [runs + 1])?;
        count_true(stream.threads(runs + 1), &mask, &mut counts)?;
        exclusive_scan(resources, &counts, &mut starts)?;
        let mut indices = stream.zeros(starts.get(runs)? as usize)?;
        list_true(stream.threads(runs), &mask, &starts, &mut indices).map(|()| indices)
    })
}

/// NumPy's `x[mask]`: the elements at which a mask of the same shape is true, in row-major order.
/// It waits for their number.
pub fn select<T: Element, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    mask: &impl Array<bool, N>,
) -> Result<DeviceBuffer<T>> {
    let (shape, masked) = (x.shape(), mask.shape());
    require!(shape == masked, "`x` has shape {shape:?}, but `mask` has {masked:?}");
    let indices = nonzero(resources, mask)?;
    flattened(resources, x, |x| gather(resources, &x, &indices))
}

fn gathered<const N: usize>(mut shape: [usize; N], indices: usize) -> Result<[usize; N]> {
    require!(N > 0, "an array with no axes can't be indexed");
    shape[0] = indices;
    Ok(shape)
}

/// Moves the bytes as `W`s, or gives `None` if the rows aren't made of those.
fn copy_as<W: Element + chalco::bytemuck::Pod>(
    stream: &Stream,
    x: View<'_, u8, 2>,
    indices: View<'_, i64>,
    out: ViewMut<'_, u8, 2>,
) -> Option<Result<()>>
where
    copy_rows<W>: Instance,
{
    let (x, mut out) = (x.reinterpret_rows::<W>().ok()?, out.reinterpret_rows().ok()?);
    Some(copy_rows(stream.threads(out.len()), &x, &indices, &mut out))
}
