//! Sums, means and extremes along one axis.

use std::array;
use std::cmp::Reverse;

use chalco::prelude::*;
use chalco::{Instance, Result};

use crate::keys::{self, Code, Order};
use crate::layout::{reading, reduced, require_shape, scratch, writing};
use crate::number::{Float, Number, with_addend, with_bits};

// As in axis.py.
const THREADS: usize = 256;
/// The threads that keep a large GPU busy.
const FULL: usize = 1 << 20;
const MOST_CHUNKS: usize = 4096;

#[gpu_kernel(file = "src/axis.py", promotion = "weak", T = [u32, u64, f32, f64], differentiable)]
fn add_along<T>(x: &Array<T, 3>, length: usize, divisor: usize, sums: &mut Array<T, 3>);

#[gpu_kernel(file = "src/axis.py", promotion = "weak", K = [u32, u64])]
fn find_best_along<K>(
    x: &Array<K, 3>,
    length: usize,
    origins: &Array<i64, 3>,
    code: (u64, u64, u64),
    nans: u64,
    values: &mut Array<K, 3>,
    indices: &mut Array<i64, 3>,
);

/// The sums along an axis. The result keeps that axis with one element, so it broadcasts with `x`.
///
/// Integers wrap. Floats are added to +0, in an order that depends only on the shape and strides.
pub fn sum_axis<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    axis: usize,
) -> Result<DeviceBuffer<T, N>> {
    let mut sums = resources.default_stream(x.device())?.zeros(reduced(x.shape(), axis)?)?;
    sum_axis_into(resources, x, axis, &mut sums).map(|()| sums)
}

/// Writes [`sum_axis`] to `sums`.
pub fn sum_axis_into<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    axis: usize,
    sums: &mut impl ArrayMut<T, N>,
) -> Result<()> {
    divided_sums(resources, x.view(), axis, 1, ("sums", sums.view_mut()))
}

/// [`sum_axis`] divided by the axis's length. It is NaN if the axis is empty.
pub fn mean_axis<T: Float, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    axis: usize,
) -> Result<DeviceBuffer<T, N>> {
    let mut means = resources.default_stream(x.device())?.zeros(reduced(x.shape(), axis)?)?;
    mean_axis_into(resources, x, axis, &mut means).map(|()| means)
}

/// Writes [`mean_axis`] to `means`.
pub fn mean_axis_into<T: Float, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    axis: usize,
    means: &mut impl ArrayMut<T, N>,
) -> Result<()> {
    reduced(x.shape(), axis)?;
    divided_sums(resources, x.view(), axis, x.shape()[axis], ("means", means.view_mut()))
}

/// The elements at [`argmin_axis`].
pub fn min_axis<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    axis: usize,
) -> Result<DeviceBuffer<T, N>> {
    Ok(last_in(Order::Descending, resources, x.view(), axis)?.0)
}

/// The elements at [`argmax_axis`].
pub fn max_axis<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    axis: usize,
) -> Result<DeviceBuffer<T, N>> {
    Ok(last_in(Order::Ascending, resources, x.view(), axis)?.0)
}

/// The indices of the least elements along an axis, which the result keeps with one element.
///
/// Elements compare as in [`argmin`](crate::argmin). It is an error if the axis is empty.
pub fn argmin_axis<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    axis: usize,
) -> Result<DeviceBuffer<i64, N>> {
    Ok(last_in(Order::Descending, resources, x.view(), axis)?.1)
}

/// The indices of the greatest elements, and otherwise like [`argmin_axis`].
pub fn argmax_axis<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    axis: usize,
) -> Result<DeviceBuffer<i64, N>> {
    Ok(last_in(Order::Ascending, resources, x.view(), axis)?.1)
}

/// Writes [`min_axis`] to `values` and [`argmin_axis`] to `indices`.
pub fn min_axis_into<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    axis: usize,
    values: &mut impl ArrayMut<T, N>,
    indices: &mut impl ArrayMut<i64, N>,
) -> Result<()> {
    find_last_in(
        Order::Descending,
        resources,
        x.view(),
        axis,
        values.view_mut(),
        indices.view_mut(),
    )
}

/// Writes [`max_axis`] to `values` and [`argmax_axis`] to `indices`.
pub fn max_axis_into<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    axis: usize,
    values: &mut impl ArrayMut<T, N>,
    indices: &mut impl ArrayMut<i64, N>,
) -> Result<()> {
    find_last_in(Order::Ascending, resources, x.view(), axis, values.view_mut(), indices.view_mut())
}

/// The axes of an array as it lies in memory, in three groups: the one that is reduced, and those
/// on either side.
struct Axes<const N: usize> {
    order: [usize; N],
    shape: [usize; 3],
}

impl<const N: usize> Axes<N> {
    fn of<T: Element>(x: &impl Array<T, N>, axis: usize) -> Self {
        let (shape, strides) = (x.shape(), x.strides());
        let mut order = array::from_fn(|axis| axis);
        order.sort_by_key(|&axis| Reverse(strides[axis].unsigned_abs()));
        let extents = order.map(|axis| shape[axis]);
        let (before, rest) = extents.split_at(order.iter().take_while(|it| **it != axis).count());
        Self { order, shape: [before.iter().product(), rest[0], rest[1..].iter().product()] }
    }

    fn reading<T: Element>(
        &self,
        resources: &dyn GpuResources,
        x: View<'_, T, N>,
        work: impl FnOnce(View<'_, T, 3>) -> Result<()>,
    ) -> Result<()> {
        reading(resources, x.permute(self.order)?, |x| x.reshape(self.shape), work)
    }

    fn writing<T: Element>(
        &self,
        resources: &dyn GpuResources,
        out: ViewMut<'_, T, N>,
        work: impl FnOnce(ViewMut<'_, T, 3>) -> Result<()>,
    ) -> Result<()> {
        let [planes, _, columns] = self.shape;
        writing(resources, out.permute(self.order)?, |out| out.reshape([planes, 1, columns]), work)
    }
}

/// One launch along the middle axis.
struct Pass {
    blocks: [usize; 2],
    block: [usize; 3],
    /// The elements of a chunk.
    length: usize,
    /// It has an element for each chunk.
    result: [usize; 3],
}

impl Pass {
    fn over([planes, extent, columns]: [usize; 3]) -> Self {
        let (results, side) = ((planes * columns).max(1), columns.min(64).next_power_of_two());
        // How many threads should share a result, if that leaves each so many elements.
        let reasons = [
            (usize::MAX, 128),
            // They fill the GPU.
            (FULL / results, 16),
            // A warp reads one cache line, or at least whole sectors.
            (32 / side, 32),
            (8 / side, 8),
        ];
        let wanted =
            reasons.map(|(lanes, each)| lanes.min(extent / each)).into_iter().fold(1, usize::max);
        let block = match wanted.min(THREADS / side) {
            ..4 => [THREADS, 1, 1],
            lanes => [side, 1 << lanes.ilog2(), (THREADS / side) >> lanes.ilog2()],
        };
        let chunks = match extent / block[1] {
            ..=64 => 1,
            each => (FULL / results / block[1]).min(each / 32).clamp(1, MOST_CHUNKS),
        };
        let length = extent.div_ceil(chunks).max(1).next_multiple_of(block[1]);
        let chunks = extent.div_ceil(length).max(1);
        let blocks = [(planes * columns).div_ceil(block[0] * block[2]), chunks];
        Self { blocks, block, length, result: [planes, chunks, columns] }
    }

    fn on<'a>(&self, stream: &'a Stream) -> Launch<'a> {
        stream.grid(self.blocks, self.block)
    }

    fn is_last(&self) -> bool {
        self.result[1] == 1
    }
}

fn divided_sums<T: Number, const N: usize>(
    resources: &dyn GpuResources,
    x: View<'_, T, N>,
    axis: usize,
    divisor: usize,
    (name, out): (&str, ViewMut<'_, T, N>),
) -> Result<()> {
    require_shape(name, out.shape(), reduced(x.shape(), axis)?)?;
    let axes = Axes::of(&x, axis);
    with_addend!(T as A, {
        axes.reading(resources, x.reinterpret::<A>()?, |x| {
            axes.writing(resources, out.reinterpret()?, |out| add(resources, x, divisor, out))
        })
    })
}

fn add<T: Element>(
    resources: &dyn GpuResources,
    x: View<'_, T, 3>,
    divisor: usize,
    mut sums: ViewMut<'_, T, 3>,
) -> Result<()>
where
    add_along<T>: Instance,
{
    let (stream, pass) = (resources.default_stream(x.device())?, Pass::over(x.shape()));
    if pass.is_last() {
        return add_along(pass.on(&stream), &x, pass.length, divisor, &mut sums);
    }
    let mut parts = scratch(resources, x.device(), pass.result)?;
    add_along(pass.on(&stream), &x, pass.length, 1, &mut parts)?;
    add(resources, parts.view(), divisor, sums)
}

/// The elements that come last in `order`, and their indices.
fn last_in<T: Number, const N: usize>(
    order: Order,
    resources: &dyn GpuResources,
    x: View<'_, T, N>,
    axis: usize,
) -> Result<(DeviceBuffer<T, N>, DeviceBuffer<i64, N>)> {
    let shape = reduced(x.shape(), axis)?;
    let stream = resources.default_stream(x.device())?;
    let (mut values, mut indices) = (stream.zeros(shape)?, stream.zeros(shape)?);
    find_last_in(order, resources, x, axis, values.view_mut(), indices.view_mut())?;
    Ok((values, indices))
}

fn find_last_in<T: Number, const N: usize>(
    order: Order,
    resources: &dyn GpuResources,
    x: View<'_, T, N>,
    axis: usize,
    values: ViewMut<'_, T, N>,
    indices: ViewMut<'_, i64, N>,
) -> Result<()> {
    let shape = reduced(x.shape(), axis)?;
    require!(x.shape()[axis] > 0, "an empty axis has no minimum or maximum");
    require_shape("values", values.shape(), shape)?;
    require_shape("indices", indices.shape(), shape)?;
    let (axes, coding) = (Axes::of(&x, axis), (keys::code::<T>(order), keys::nans::<T>()));
    let none = scratch(resources, x.device(), [axes.shape[0], 0, axes.shape[2]])?;
    with_bits!(T as K, {
        axes.reading(resources, x.reinterpret::<K>()?, |x| {
            axes.writing(resources, values.reinterpret()?, |values| {
                axes.writing(resources, indices, |indices| {
                    find_best(resources, coding, (x, none.view()), (values, indices))
                })
            })
        })
    })
}

fn find_best<K: Element>(
    resources: &dyn GpuResources,
    (code, nans): (Code, u64),
    (x, origins): (View<'_, K, 3>, View<'_, i64, 3>),
    (mut values, mut indices): (ViewMut<'_, K, 3>, ViewMut<'_, i64, 3>),
) -> Result<()>
where
    find_best_along<K>: Instance,
{
    let (stream, pass) = (resources.default_stream(x.device())?, Pass::over(x.shape()));
    let (launch, length) = (pass.on(&stream), pass.length);
    if pass.is_last() {
        return find_best_along(
            launch,
            &x,
            length,
            &origins,
            code,
            nans,
            &mut values,
            &mut indices,
        );
    }
    let mut parts = scratch(resources, x.device(), pass.result)?;
    let mut places = scratch(resources, x.device(), pass.result)?;
    find_best_along(launch, &x, length, &origins, code, nans, &mut parts, &mut places)?;
    find_best(resources, (code, nans), (parts.view(), places.view()), (values, indices))
}
