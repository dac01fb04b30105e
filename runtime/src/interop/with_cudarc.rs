//! cudarc's slices and streams as ours, and ours as cudarc's.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, Weak};

use bytemuck::Pod;
use cudarc::driver::{
    CudaContext, CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut,
    DeviceSlice, DriverError,
};

use super::lender::{Lender, LenderMut, Reach, ReachMut};
use crate::backend::RawStream;
use crate::backend::cuda::{self, Gpu};
use crate::error::require;
use crate::memory::{Access, Mode};
use crate::{Device, Element, Error, Result, Stream, View, ViewMut, lock, stream};

fn failed(error: DriverError) -> Error {
    Error::Driver { call: "cudarc", code: error.0 as u32, message: error.to_string() }
}

fn require_own(device: &Device, stream: &CudaStream, what: &str) -> Result<()> {
    Gpu::of(device)?.require_context(stream.context().cu_ctx().cast(), what)
}

impl Stream {
    /// Runs our work on cudarc's stream, in order with cudarc's own.
    ///
    /// Don't give it work while cudarc captures a graph on it: that graph would keep no buffer alive.
    pub fn from_cudarc(device: &Device, stream: Arc<CudaStream>) -> Result<Stream> {
        require_own(device, &stream, "cudarc's stream")?;
        // SAFETY: the stream lasts as long as its `Arc`.
        unsafe { Stream::from_raw(device, stream.cu_stream().cast(), stream) }
    }

    /// This very stream, for cudarc's work.
    ///
    /// cudarc can't say when it is done with a stream. So this one is kept until a later call finds
    /// it unused, or else until the process exits.
    pub fn to_cudarc(&self) -> Result<Arc<CudaStream>> {
        static LENT: Mutex<Vec<(Weak<CudaStream>, Stream)>> = Mutex::new(Vec::new());
        let handle = self.as_raw()?;
        // SAFETY: the handle is of this context, and the list keeps it for as long as it is used.
        let lent = unsafe { tracking_context(self.device())?.wrap_borrowed_stream(handle.cast()) };
        let mut all = lock(&LENT);
        all.retain(|(lent, _)| lent.strong_count() > 0);
        all.push((Arc::downgrade(&lent), self.clone()));
        Ok(lent)
    }
}

/// cudarc orders a slice's uses only while its context has a stream that cudarc itself made.
fn tracking_context(device: &Device) -> Result<Arc<CudaContext>> {
    static STREAMS: Mutex<BTreeMap<usize, Arc<CudaStream>>> = Mutex::new(BTreeMap::new());
    let ordinal = device.properties().ordinal.expect("only a GPU's stream has a handle");
    let new = || CudaContext::new(ordinal)?.new_stream();
    Ok(match lock(&STREAMS).entry(ordinal) {
        Entry::Occupied(entry) => entry.get().context().clone(),
        Entry::Vacant(entry) => entry.insert(new().map_err(failed)?).context().clone(),
    })
}

/// Waits for a slice's stream, once `address` has made it follow the slice's conflicting uses.
fn reach(device: &Device, stream: &CudaStream, address: impl FnOnce() -> u64) -> Result<u64> {
    require_own(device, stream, "cudarc's slice")?;
    let address = address();
    stream.synchronize().map(|()| address).map_err(failed)
}

macro_rules! lenders {
    (shared $($type:ty),*) => {$(
        impl<T> Lender<T> for $type {}
        impl<T> Reach<T> for $type {
            fn reach(&self, device: &Device) -> Result<(u64, usize)> {
                let stream = DeviceSlice::stream(self);
                Ok((reach(device, stream, || self.device_ptr(stream).0)?, self.len()))
            }
        }
    )*};
    (mut $($type:ty),*) => {$(
        impl<T> LenderMut<T> for $type {}
        impl<T> ReachMut<T> for $type {
            fn reach_mut(&mut self, device: &Device) -> Result<(u64, usize)> {
                let stream = DeviceSlice::stream(self).clone();
                Ok((reach(device, &stream, || self.device_ptr_mut(&stream).0)?, self.len()))
            }
        }
    )*};
}
lenders!(shared CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>);
lenders!(mut CudaSlice<T>, CudaViewMut<'_, T>);

impl<T: Element + Pod, const N: usize> View<'_, T, N> {
    /// Calls `work` with cudarc's view of these elements, which must be contiguous.
    ///
    /// Nothing is copied and the host doesn't wait: what `work` gives to `stream` comes after our
    /// earlier uses of the elements, and before our later ones.
    pub fn with_cudarc<R>(
        self,
        stream: &Arc<CudaStream>,
        work: impl FnOnce(CudaView<'_, T>) -> R,
    ) -> Result<R> {
        lend(Access::new(&self, Mode::Read), stream, |slice| work(slice.as_view()))
    }
}

impl<T: Element + Pod, const N: usize> ViewMut<'_, T, N> {
    /// Like [`View::with_cudarc`], but writable.
    pub fn with_cudarc<R>(
        self,
        stream: &Arc<CudaStream>,
        work: impl FnOnce(CudaViewMut<'_, T>) -> R,
    ) -> Result<R> {
        lend(Access::new(&self, Mode::Write), stream, |slice| work(slice.as_view_mut()))
    }
}

/// `work` must let only views of the slice out, since the slice would free the memory.
fn lend<T, R>(
    access: Access<'_>,
    theirs: &Arc<CudaStream>,
    work: impl FnOnce(&mut CudaSlice<T>) -> R,
) -> Result<R> {
    let (device, name) = (access.allocation.device(), "an array that is lent to cudarc");
    require_own(device, theirs, "cudarc's stream")?;
    require!(access.is_contiguous(), "{name} must be contiguous");
    access.require_writable(|| name.to_owned())?;
    let ours = |stream: &dyn RawStream| {
        let handle = cuda::stream_handle(stream)?;
        // SAFETY: the handle is of this context, and the result is dropped before the queue.
        Ok::<_, Error>(unsafe { theirs.context().wrap_borrowed_stream(handle.cast()) })
    };

    let queue = stream::default_queue(device)?;
    queue.submit([&access], |stream, _| theirs.join(&*ours(stream)?).map_err(failed))?;
    // SAFETY: these are `T`s that we may lend, and the slice is leaked below.
    let mut slice =
        unsafe { theirs.upgrade_device_ptr(access.region.address, access.region.len()) };
    // A write's event makes cudarc's other streams follow this one, and a leak makes it follow them.
    drop(slice.device_ptr_mut(theirs));
    let result = panic::catch_unwind(AssertUnwindSafe(|| work(&mut slice)));
    slice.leak();
    let joined = queue.submit([&access], |stream, _| ours(stream)?.join(theirs).map_err(failed));
    if joined.is_err() {
        // cudarc keeps an error for its next call, so this can fail with its work still running.
        let _ = device.backend().synchronize();
    }
    let result = result.unwrap_or_else(|panic| panic::resume_unwind(panic));
    joined.map(|()| result)
}
