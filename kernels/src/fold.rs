//! Reductions with the user's own operator, whose kernel is in the user's crate.

use chalco::prelude::*;
use chalco::{Operator, Result};

use crate::layout::{flattened, reduced, require_shape, scratch};

/// The elements that a thread combines in the first pass, where a warp's loads must stay close.
const FIRST_RUN: usize = 16;
/// And in the others, whose launches cost more than their loads.
const LATER_RUN: usize = 64;

/// All the elements of `x`, combined by `operator`, or `None` if there are none. It waits for the result.
///
/// The elements stay in row-major order, so the operator need only be associative. How they are
/// grouped depends only on their number.
pub fn reduce<T: Element, const N: usize>(
    resources: &dyn GpuResources,
    operator: Operator<T>,
    x: &impl Array<T, N>,
) -> Result<Option<T>> {
    if x.is_empty() {
        return Ok(None);
    }
    let mut result = scratch(resources, x.device(), [1])?;
    flattened(resources, x, |x| reduce_axis_into(resources, operator, &x, 0, &mut result))?;
    result.get(0).map(Some)
}

/// Like [`reduce`] along an axis, which the result keeps with one element. It is an error if the
/// axis is empty.
pub fn reduce_axis<T: Element, const N: usize>(
    resources: &dyn GpuResources,
    operator: Operator<T>,
    x: &impl Array<T, N>,
    axis: usize,
) -> Result<DeviceBuffer<T, N>> {
    let mut out = resources.default_stream(x.device())?.zeros(reduced(x.shape(), axis)?)?;
    reduce_axis_into(resources, operator, x, axis, &mut out).map(|()| out)
}

/// Writes [`reduce_axis`] to `out`.
pub fn reduce_axis_into<T: Element, const N: usize>(
    resources: &dyn GpuResources,
    operator: Operator<T>,
    x: &impl Array<T, N>,
    axis: usize,
    out: &mut impl ArrayMut<T, N>,
) -> Result<()> {
    let mut shape = x.shape();
    require_shape("out", out.shape(), reduced(shape, axis)?)?;
    require!(shape[axis] > 0, "an empty axis has no elements to combine");
    let stream = resources.default_stream(x.device())?;
    let mut parts: Option<TempBuffer<T, N>> = None;
    loop {
        let x = parts.as_ref().map_or(x.view(), Array::view);
        let run = if parts.is_none() { FIRST_RUN } else { LATER_RUN };
        shape[axis] = shape[axis].div_ceil(run);
        if shape[axis] == 1 {
            return operator.fold_runs(&stream, &x, axis, run, out);
        }
        let mut fewer = scratch(resources, x.device(), shape)?;
        operator.fold_runs(&stream, &x, axis, run, &mut fewer)?;
        parts = Some(fewer);
    }
}
