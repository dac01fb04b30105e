//! Arrays of any rank and strides, in the shapes that kernels take.

use chalco::Result;
use chalco::prelude::*;

pub(crate) fn scratch<T: Element, const N: usize>(
    resources: &dyn GpuResources,
    device: &Device,
    shape: [usize; N],
) -> Result<TempBuffer<T, N>> {
    resources.temp_memory(device)?.unfilled(&resources.default_stream(device)?, shape)
}

/// Does `work` on `x` as `fit` shapes it. If that fails, `fit` gets a contiguous copy.
pub(crate) fn reading<T: Element, U: Element, R, const N: usize, const M: usize>(
    resources: &dyn GpuResources,
    x: View<'_, T, N>,
    fit: impl Fn(View<'_, T, N>) -> Result<View<'_, U, M>>,
    work: impl FnOnce(View<'_, U, M>) -> Result<R>,
) -> Result<R> {
    if let Ok(fitted) = fit(x) {
        return work(fitted);
    }
    let mut copy = scratch(resources, x.device(), x.shape())?;
    resources.default_stream(x.device())?.copy(&mut copy, &x)?;
    work(fit(copy.view())?)
}

/// Likewise for `work` that overwrites `out`.
pub(crate) fn writing<T: Element, U: Element, const N: usize, const M: usize>(
    resources: &dyn GpuResources,
    mut out: ViewMut<'_, T, N>,
    fit: impl Fn(ViewMut<'_, T, N>) -> Result<ViewMut<'_, U, M>>,
    work: impl FnOnce(ViewMut<'_, U, M>) -> Result<()>,
) -> Result<()> {
    if let Ok(fitted) = fit(out.view_mut()) {
        return work(fitted);
    }
    let mut copy = scratch(resources, out.device(), out.shape())?;
    work(fit(copy.view_mut())?)?;
    resources.default_stream(out.device())?.copy(&mut out, &copy)
}

/// Does `work` on the elements of `x` in row-major order.
pub(crate) fn flattened<T: Element, R, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    work: impl FnOnce(View<'_, T>) -> Result<R>,
) -> Result<R> {
    let len = x.len();
    reading(resources, x.view(), |x| x.reshape(len), work)
}

pub(crate) fn require_shape<const N: usize>(
    name: &str,
    found: [usize; N],
    wanted: [usize; N],
) -> Result<()> {
    require!(found == wanted, "the result has shape {wanted:?}, but `{name}` has {found:?}");
    Ok(())
}

/// The shape of a reduction along `axis`.
pub(crate) fn reduced<const N: usize>(mut shape: [usize; N], axis: usize) -> Result<[usize; N]> {
    require!(axis < N, "there is no axis {axis} in an array of shape {shape:?}");
    shape[axis] = 1;
    Ok(shape)
}
