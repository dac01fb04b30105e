//! New arrays.

use chalco::prelude::*;
use chalco::{Result, Shape};

use crate::number::{Family, Number, with_bits};

#[gpu_kernel(file = "src/create.py", promotion = "weak", fma = false, K = [u32, u64])]
fn count_up<K>(start: u64, step: u64, are_floats: bool, out: &mut [K]);

/// A new buffer with `value` in every element.
pub fn full<T: Element, const N: usize>(
    resources: &dyn GpuResources,
    device: &Device,
    shape: impl Shape<N>,
    value: T,
) -> Result<DeviceBuffer<T, N>> {
    let stream = resources.default_stream(device)?;
    let mut out = stream.zeros(shape)?;
    stream.fill(&mut out, value).map(|()| out)
}

/// A new buffer with `start + i * step` at each `i`, up to but not including `stop`.
///
/// As in NumPy, it has `ceil((stop - start) / step)` elements, or none, with that quotient in
/// `T`. Float elements are worked out as `f64`s. A step of zero is an error, as is a float that
/// isn't finite.
pub fn arange<T: Number>(
    resources: &dyn GpuResources,
    device: &Device,
    start: T,
    stop: T,
    step: T,
) -> Result<DeviceBuffer<T>> {
    require!(step.to_f64() != 0.0, "the step of a range cannot be zero");
    let are_floats = T::FAMILY == Family::Float;
    let (len, start, step) = if are_floats {
        let all @ [start, _, step] = [start, stop, step].map(T::to_f64);
        require!(all.iter().all(|it| it.is_finite()), "a range needs finite numbers, not {all:?}");
        (float_count(all, size_of::<T>() == 4), start.to_bits(), step.to_bits())
    } else {
        let [start, stop, step] = [start, stop, step].map(T::to_i128);
        let len = (stop - start + step - step.signum()) / step;
        (usize::try_from(len.max(0)).unwrap_or(usize::MAX), start as u64, step as u64)
    };
    let stream = resources.default_stream(device)?;
    let mut out = stream.zeros::<T>(len)?;
    with_bits!(T as K, {
        let mut bits = out.view_mut().reinterpret::<K>()?;
        count_up(stream.threads(len), start, step, are_floats, &mut bits)?;
    });
    Ok(out)
}

fn float_count([start, stop, step]: [f64; 3], are_single: bool) -> usize {
    let rounded = |x: f64| if are_single { f64::from(x as f32) } else { x };
    let distance = rounded(stop - start);
    let steps = if distance.is_finite() { distance / step } else { stop / step - start / step };
    // The quotient may underflow.
    let has_first = if step > 0.0 { start < stop } else { start > stop };
    (rounded(steps).ceil() as usize).max(has_first.into())
}
