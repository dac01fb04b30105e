//! Streams host data through a device, a page at a time.

use std::mem;

use crate::base::require;
use crate::memory::{Access, Layout, fetch};
use crate::scheduling::{Mode, Taint};
use crate::{
    Array, ArrayMut, Device, Element, GpuResources, Result, Shape, StagingBuffer, Stream,
    TempBuffer, TempMemory, View, ViewMut,
};

/// Runs kernels over host data that may be larger than the device's memory.
///
/// While the device works on one page, the next is uploaded and the last one's results are
/// downloaded. Two pages of input and two of output are in temporary memory at a time.
///
/// ```
/// use chalco::Pager;
/// use chalco::prelude::*;
///
/// #[gpu_kernel]
/// fn square(x: &[i32], y: &mut [i32]) {
///     py! {
///         i = cuda.grid(1)
///         if i < len(x):
///             y[i] = x[i] ** 2
///     }
/// }
///
/// let (resources, device) = (StandardGpuResources::new(), Device::best()?);
/// let stream = resources.default_stream(&device)?;
/// let (x, mut y) = ([1, 2, 3, 4, 5], [0; 5]);
/// Pager::new(&resources, &device, 2)?.map((&x, 5), (&mut y, 5), |_, x, mut y| {
///     square(stream.threads(x.len()), &x, &mut y)
/// })?;
/// assert_eq!(y, [1, 4, 9, 16, 25]);
/// # Ok::<(), chalco::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pager {
    rows_per_page: usize,
    stream: Stream,
    copy_stream: Stream,
    temp: TempMemory,
    staging: StagingBuffer,
}

/// A page's results, and where they go.
struct Results<'a, U, const M: usize>(TempBuffer<U, M>, &'a mut [U]);

impl Pager {
    /// A pager whose pages hold this many indices of the first axis. The last may hold fewer.
    pub fn new(
        resources: &dyn GpuResources,
        device: &Device,
        rows_per_page: usize,
    ) -> Result<Pager> {
        require!(rows_per_page > 0, "a page must have at least one row");
        Ok(Pager {
            rows_per_page,
            stream: resources.default_stream(device)?,
            copy_stream: resources.async_copy_stream(device)?,
            temp: resources.temp_memory(device)?,
            staging: resources.pinned_buffer(device)?,
        })
    }

    /// Calls `work` with the index of each page's first row, and the page, in order.
    ///
    /// `input` is a row-major array of this `shape`. `work` should launch on the resources' default
    /// stream, and not wait. This returns when all the pages are done, or with the first error of
    /// `work`, fault of that stream, or fault on which a page's results depend.
    pub fn for_each<T: Element, const N: usize>(
        &self,
        input: &[T],
        shape: impl Shape<N>,
        mut work: impl FnMut(usize, View<'_, T, N>) -> Result<()>,
    ) -> Result<()> {
        let shape = shape.axes();
        let nothing = (&mut [0u8; 0][..], [rows_of(input, shape)?, 0]);
        self.map((input, shape), nothing, |first, page, _| work(first, page))
    }

    /// Like [`for_each`](Self::for_each), but `work` also writes the same rows of `output`, which it
    /// is given as zeros. After an error, only some of the pages before it have been stored.
    pub fn map<T: Element, U: Element, const N: usize, const M: usize>(
        &self,
        (mut input, input_shape): (&[T], impl Shape<N>),
        (mut output, output_shape): (&mut [U], impl Shape<M>),
        mut work: impl FnMut(usize, View<'_, T, N>, ViewMut<'_, U, M>) -> Result<()>,
    ) -> Result<()> {
        let (mut input_shape, mut output_shape) = (input_shape.axes(), output_shape.axes());
        let (rows, room) = (rows_of(input, input_shape)?, rows_of(output, output_shape)?);
        require!(rows == room, "the input has {rows} rows, but the output has {room}");

        let mut running = None;
        for first in (0..rows).step_by(self.rows_per_page) {
            let count = self.rows_per_page.min(rows - first);
            (input_shape[0], output_shape[0]) = (count, count);
            let mut page = self.temp.unfilled(&self.copy_stream, input_shape)?;
            let data;
            (data, input) = input.split_at(page.len());
            self.staging.upload(&self.copy_stream, &mut page, data)?;

            let finished = running.take().map(|running| self.wait_for(running)).transpose()?;
            let mut results = self.temp.zeros(&self.stream, output_shape)?;
            work(first, page.view(), results.view_mut())?;
            finished.map_or(Ok(()), |results| self.store(results))?;

            let place;
            (place, output) = mem::take(&mut output).split_at_mut(results.len());
            running = Some((page, Results(results, place)));
        }
        running.map_or(Ok(()), |running| self.store(self.wait_for(running)?))
    }

    /// A stream that follows another waits for all that the other has been given. So the host waits
    /// for one page before it starts the next, or the copy stream would end up behind both.
    fn wait_for<'a, T: Element, U: Element, const N: usize, const M: usize>(
        &self,
        (page, results): (TempBuffer<T, N>, Results<'a, U, M>),
    ) -> Result<Results<'a, U, M>> {
        // The stream may have read other callers' data too, whose faults are not ours to take.
        let (queue, mut own) = (self.stream.queue(), Taint::default());
        queue.drain()?;
        own.add(queue.log(), (0, u64::MAX));
        own.claim()?;
        Access::new(&page, Mode::Write).wait_on_host()?;
        Access::new(&results.0, Mode::Write).wait_on_host()?;
        Ok(results)
    }

    fn store<U: Element, const M: usize>(
        &self,
        Results(results, place): Results<'_, U, M>,
    ) -> Result<()> {
        fetch(self.copy_stream.queue(), Some(&self.staging), place, results.view())
    }
}

/// The extent of the first axis, if `data` has this shape.
fn rows_of<T, const N: usize>(data: &[T], shape: [usize; N]) -> Result<usize> {
    const { assert!(N > 0, "paged data needs at least one axis") };
    let (len, needed) = (data.len(), Layout::contiguous(0, size_of::<T>(), shape)?.region().len());
    require!(len == needed, "a slice of {len} elements cannot have the shape {shape:?}");
    Ok(shape[0])
}
