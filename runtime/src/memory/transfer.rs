//! Fills, and copies between arrays and the host.

use std::sync::Arc;

use super::array::Parts;
use super::chunks::{Direction, Span};
use super::journal::{Action, Touch};
use super::{Access, Layout, Recording, element};
use crate::base::require;
use crate::drivers::Step;
use crate::profiler::Work;
use crate::scheduling::{self, Mode, Queue, capture};
use crate::{
    Array, ArrayMut, Device, DeviceBuffer, Element, Error, Result, StagingBuffer, Stream, View,
    ViewMut,
};

/// What [`ArrayMut::copy_from`] reads: a slice, array or `Vec` on the host, or any [`Array`].
pub trait Source<T: Element, const N: usize>: Sends<T, N> {}

/// What [`Array::copy_to`] writes: a slice, array or `Vec` on the host, or any [`ArrayMut`].
pub trait Destination<T: Element, const N: usize>: Receives<T, N> {}

/// Seals [`Source`].
pub trait Sends<T, const N: usize> {
    #[doc(hidden)]
    fn send(&self, stream: &Stream, target: ViewMut<'_, T, N>) -> Result<()>;
}

/// Seals [`Destination`].
pub trait Receives<T, const N: usize> {
    #[doc(hidden)]
    fn receive(&mut self, source: View<'_, T, N>) -> Result<()>;
}

macro_rules! impl_host_data {
    ($type:ty $(, $len:ident)?) => {
        impl<T: Element, const N: usize $(, const $len: usize)?> Source<T, N> for $type {}
        impl<T: Element, const N: usize $(, const $len: usize)?> Destination<T, N> for $type {}

        impl<T: Element, const N: usize $(, const $len: usize)?> Sends<T, N> for $type {
            fn send(&self, stream: &Stream, target: ViewMut<'_, T, N>) -> Result<()> {
                upload(stream, StagingBuffer::for_plain_copy(&target).as_ref(), target, self)
            }
        }

        impl<T: Element, const N: usize $(, const $len: usize)?> Receives<T, N> for $type {
            fn receive(&mut self, source: View<'_, T, N>) -> Result<()> {
                download(self, source)
            }
        }
    };
}

impl_host_data!([T]);
impl_host_data!([T; LEN], LEN);
impl_host_data!(Vec<T>);

fn writing<T, const N: usize>(target: &(impl Parts<T, N> + ?Sized)) -> Result<Access<'_>> {
    let access = Access::new(target, Mode::Write).overwriting();
    access.require_writable(|| "the target".to_owned())?;
    Ok(access)
}

impl Stream {
    /// Like [`ArrayMut::fill`], on this stream.
    pub fn fill<T: Element, const N: usize>(
        &self,
        target: &mut (impl ArrayMut<T, N> + ?Sized),
        value: T,
    ) -> Result<()> {
        self.device().require_own(target.device(), || "the target of the fill".to_owned())?;
        if target.is_empty() {
            return Ok(());
        }
        let (to, bytes) = (writing(target)?, element::bytes_of(std::slice::from_ref(&value)));
        let touches: [Touch<'_>; 1] = [(to, None, &|| "the target of the fill".into())];
        self.noting(
            || Action::Fill(bytes[..].into()),
            &touches,
            || fill_on(self.queue(), to, &bytes),
        )
    }

    /// Like [`ArrayMut::copy_from`], on this stream. It waits only if the source is a host slice.
    pub fn copy<T: Element, const N: usize>(
        &self,
        target: &mut (impl ArrayMut<T, N> + ?Sized),
        source: &(impl Source<T, N> + ?Sized),
    ) -> Result<()> {
        source.send(self, target.view_mut())
    }
}

/// Fills a nonempty array on the queue's device.
pub(crate) fn fill_on(queue: &Arc<Queue>, to: Access<'_>, element: &[u8]) -> Result<()> {
    if capture::is_active() {
        let step = Step::Fill { target: to.region.into(), element: element.into() };
        // SAFETY: it writes only the target.
        return unsafe {
            Recording::add(to.allocation.device(), step, [(&to, "the target of a fill".into())])
        };
    }
    queue.submit([&*to], |raw, _| {
        // SAFETY: the access is on record.
        queue.observe(Work::Fill(to.region.bytes()), || unsafe { raw.fill(to.region, element) })
    })
}

/// Each copy checks this itself, since generic code can call [`Sends::send`] though it is hidden.
fn require_target(stream: &Stream, target: &Device) -> Result<()> {
    stream.device().require_own(target, || "the target of the copy".to_owned())
}

pub(super) fn copy<T: Element, const N: usize>(
    stream: &Stream,
    target: ViewMut<'_, T, N>,
    source: View<'_, T, N>,
) -> Result<()> {
    require_target(stream, target.device())?;
    target.device().require_own(source.device(), || "the source of the copy".to_owned())?;
    let (shape, room) = (source.shape(), target.shape());
    require!(shape == room, "cannot copy an array of shape {shape:?} to one of shape {room:?}");
    if target.is_empty() {
        return Ok(());
    }
    let (to, from) = (writing(&target)?, Access::new(&source, Mode::Read));
    if stream.journal().is_some() && from.overlaps_itself() {
        stream.refuse_on_tape("a copy from an array whose elements share addresses")?;
    }
    let touches: [Touch<'_>; 2] = [
        (to, None, &|| "the target of the copy".into()),
        (from, None, &|| "the source of the copy".into()),
    ];
    stream.noting(|| Action::Copy, &touches, || copy_on(stream.queue(), to, from))
}

/// Copies between two nonempty arrays of one shape on the queue's device.
pub(crate) fn copy_on(queue: &Arc<Queue>, to: Access<'_>, from: Access<'_>) -> Result<()> {
    if (to.allocation.is_foreign() || from.allocation.is_foreign()) && to.clashes(&from) {
        let (written, other) = ("the target of the copy".to_owned(), "its source".to_owned());
        return Err(Error::Overlap { written, other });
    }
    if capture::is_active() {
        let step = Step::Copy { target: to.region.into(), source: from.region.into() };
        let named = [(&to, "the target of a copy".into()), (&from, "the source of a copy".into())];
        // SAFETY: it makes only these accesses, which share no byte.
        return unsafe { Recording::add(to.allocation.device(), step, named) };
    }
    let work = Work::Copy(to.region.bytes());
    queue.submit([&*to, &*from], |stream, _| {
        // SAFETY: both accesses are on record, and they share no byte.
        queue.observe(work, || unsafe { stream.copy(to.region, from.region) })
    })
}

/// A GPU reaches ordinary host memory only by plain copies, so a strided array goes through a
/// contiguous one.
fn contiguous_stand_in<T: Element, const N: usize>(
    array: &impl Array<T, N>,
) -> Result<Option<DeviceBuffer<T, N>>> {
    let needed = array.device().is_gpu() && !array.is_contiguous();
    needed.then(|| DeviceBuffer::unfilled(array.device(), array.shape())).transpose()
}

/// Writes a nonempty array from the host, or reads it to there. Even after an error, nothing is in
/// flight when this returns.
///
/// # Safety
/// Until then, `host` must be valid for as many elements, and free of conflicting accesses.
unsafe fn exchange<const N: usize>(
    queue: &Arc<Queue>,
    staging: Option<&StagingBuffer>,
    array: Access<'_>,
    host: Layout<N>,
) -> Result<()> {
    let bytes = array.region.bytes();
    let (direction, work) = match array.mode {
        Mode::Write => (Direction::Up, Work::Upload(bytes)),
        Mode::Read => (Direction::Down, Work::Download(bytes)),
    };
    if let Some(staging) = staging
        && array.is_contiguous()
        && staging.device().backend().is_pageable(host.address)?
    {
        // Earlier work is waited for first, so that no chunk stands idle behind it.
        queue.submit([&*array], |_, _| Ok(())).and(queue.drain())?;
        let span = Span { host: host.address, device: array.region.address, bytes };
        // SAFETY: the array's earlier uses are over, and its borrow keeps later ones out.
        return queue.observe(work, || unsafe { staging.chunks().copy(queue, direction, span) });
    }
    let (to, from) = direction.target_and_source(host.region(), array.region);
    // SAFETY: the array's access is on record, and the copy is waited for.
    queue
        .submit([&*array], |stream, _| queue.observe(work, || unsafe { stream.copy(to, from) }))
        .and(queue.drain())
}

fn host_layout<T, const N: usize>(first: *const T, shape: [usize; N]) -> Result<Layout<N>> {
    Layout::contiguous(first.expose_provenance() as u64, size_of::<T>(), shape)
}

pub(super) fn upload<T: Element, const N: usize>(
    stream: &Stream,
    staging: Option<&StagingBuffer>,
    target: ViewMut<'_, T, N>,
    data: &[T],
) -> Result<()> {
    require_target(stream, target.device())?;
    capture::refuse("a copy from the host")?;
    let (len, room) = (data.len(), target.len());
    require!(len == room, "cannot copy {len} elements to an array of {room}");
    if let Some(mut stand_in) = contiguous_stand_in(&target)? {
        upload(stream, staging, stand_in.view_mut(), data)?;
        return copy(stream, target, stand_in.view());
    }
    if target.is_empty() {
        return Ok(());
    }
    let bytes = element::bytes_of(data);
    let from = host_layout(bytes.as_ptr().cast::<T>(), target.shape())?;
    let to = writing(&target)?;
    // SAFETY: `bytes` is as long, is borrowed, and is only read.
    let run = || unsafe { exchange(stream.queue(), staging, to, from) };
    stream.noting(|| Action::Upload, &[(to, None, &|| "the target of the copy".into())], run)
}

pub(super) fn require_room<T: Element, const N: usize>(
    target: &[T],
    source: &impl Array<T, N>,
) -> Result<()> {
    let (len, room) = (source.len(), target.len());
    require!(len == room, "cannot copy {len} elements to a slice of {room}");
    Ok(())
}

fn download<T: Element, const N: usize>(target: &mut [T], source: View<'_, T, N>) -> Result<()> {
    require_room(target, &source)?;
    let writer = Access::new(&source, Mode::Read).wait_on_host()?;
    // The writer's stream is idle now, while the default one may be busy with something else.
    let writer = writer.filter(|queue| !queue.is_another_threads());
    let queue = writer.map_or_else(|| scheduling::default_queue(source.device()), Ok)?;
    fetch(&queue, StagingBuffer::for_plain_copy(&source).as_ref(), target, source)
}

/// Downloads on a given queue, and leaves the faults of the array's writers in place.
pub(crate) fn fetch<T: Element, const N: usize>(
    queue: &Arc<Queue>,
    staging: Option<&StagingBuffer>,
    target: &mut [T],
    source: View<'_, T, N>,
) -> Result<()> {
    require_room(target, &source)?;
    if source.is_empty() {
        return Ok(());
    }
    let mut from = Access::new(&source, Mode::Read);
    let stand_in = contiguous_stand_in(&source)?;
    if let Some(stand_in) = &stand_in {
        copy_on(queue, writing(stand_in)?, from)?;
        from = Access::new(stand_in, Mode::Read);
    }
    let (first, len) = (target.as_mut_ptr(), source.len());
    let to = host_layout(first, source.shape())?;
    // SAFETY: the slice is as long and is borrowed, and nothing writes it once the copy is over.
    unsafe { exchange(queue, staging, from, to).and(element::normalise(first, len)) }
}

pub(super) fn to_vec<T: Element, const N: usize>(source: View<'_, T, N>) -> Result<Vec<T>> {
    let len = source.len();
    let mut values = bytemuck::try_zeroed_vec(len)
        .map_err(|()| Error::OutOfMemory { bytes: len * size_of::<T>(), memory: "host" })?;
    download(&mut values, source)?;
    Ok(values)
}
