//! cudarc's slices and streams as ours, and ours as cudarc's.
//!
//! Safe code can make any of cudarc's streams capture a graph, at any moment, and such a graph keeps
//! no memory alive. So our work never goes to a stream that cudarc has, and cudarc never has ours.

use std::any::Any;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use cudarc::driver::{
    CudaContext, CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut,
    DeviceSlice, DriverError,
};

use super::lender::{Lender, LenderMut, Reach, ReachMut};
use crate::base::require;
use crate::drivers::RawStream;
use crate::drivers::cuda::{self, Gpu};
use crate::memory::Access;
use crate::scheduling::{self, Mode, Partner};
use crate::{Device, Element, Error, Result, Stream, View, ViewMut, lock};

fn failed(error: DriverError) -> Error {
    Error::Driver { call: "cudarc", code: error.0 as u32, message: error.to_string() }
}

pub(super) fn require_own(device: &Device, stream: &CudaStream, what: &str) -> Result<()> {
    Gpu::of(device.backend())?.require_context(stream.context().cu_ctx().cast(), what)
}

/// It is a partner only to streams of its own context.
impl Partner for CudaStream {
    fn handle(&self) -> *mut c_void {
        self.cu_stream().cast()
    }

    fn lead(&self, stream: &dyn RawStream) -> Result<()> {
        // SAFETY: the handle is alive, and of the stream's context.
        unsafe { cuda::follow_foreign(stream, self.handle()) }
    }

    fn follow(&self, stream: &dyn RawStream) -> Result<()> {
        // SAFETY: as above.
        unsafe { cuda::lead_foreign(stream, self.handle()) }
    }
}

impl Stream {
    /// A stream whose work runs in order with that of cudarc's stream.
    ///
    /// While cudarc captures a graph there, giving it work or waiting for it is an error.
    pub fn from_cudarc(device: &Device, stream: Arc<CudaStream>) -> Result<Stream> {
        require_own(device, &stream, "cudarc's stream")?;
        cuda::require_shared(stream.handle())?;
        let ours = device.stream()?;
        ours.queue().partner_or(stream)?;
        Ok(ours)
    }

    /// A stream of cudarc's whose work runs in order with this one's, as after
    /// [`from_cudarc`](Self::from_cudarc). Each call gives the same one.
    pub fn to_cudarc(&self) -> Result<Arc<CudaStream>> {
        Gpu::of(self.device().backend())?;
        let partner: Arc<dyn Any + Send + Sync> = match self.queue().partner() {
            Some(partner) => partner,
            None => self.queue().partner_or(tracking_stream(self.device())?)?,
        };
        Ok(partner.downcast().expect("every partner is cudarc's"))
    }
}

/// A new stream, on whose slices cudarc orders every use by events.
fn tracking_stream(device: &Device) -> Result<Arc<CudaStream>> {
    // cudarc waits for the device whenever a context goes from no streams to one.
    static FIRST: Mutex<BTreeMap<usize, Arc<CudaStream>>> = Mutex::new(BTreeMap::new());
    let ordinal = device.properties().ordinal.expect("the device is a GPU");
    let new = || CudaContext::new(ordinal)?.new_stream();
    let context = match lock(&FIRST).entry(ordinal) {
        Entry::Occupied(entry) => entry.get().context().clone(),
        Entry::Vacant(entry) => entry.insert(new().map_err(failed)?).context().clone(),
    };
    context.new_stream().map_err(failed)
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
    /// Nothing is copied: what `work` gives to `stream` comes after our earlier uses of the elements,
    /// and before our later ones. The host waits only if they depend on a launch that may have
    /// faulted, and then returns any fault instead of calling `work`.
    ///
    /// cudarc can't capture a use of the view: that call fails, and so does its capture.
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
    if !access.taint().is_empty() {
        access.wait_on_host()?;
    }

    let (queue, tracking) = (scheduling::default_queue(device)?, tracking_stream(device)?);
    let both = [&tracking, theirs];
    queue.submit([&*access], |ours, _| {
        Partner::lead(&**theirs, ours)?;
        both.iter().try_for_each(|stream| Partner::follow(&***stream, ours))
    })?;
    // SAFETY: these are `T`s that we may lend, and the slice is leaked below.
    let mut slice =
        unsafe { tracking.upgrade_device_ptr(access.region.address, access.region.len()) };
    // Each use first waits for this write's event, which the driver refuses to a stream that is
    // capturing. The leak makes the slice's stream follow the uses in turn.
    drop(slice.device_ptr_mut(&tracking));
    let result = tracking.context().check_err().map_err(failed);
    let result = result.map(|()| panic::catch_unwind(AssertUnwindSafe(|| work(&mut slice))));
    slice.leak();
    let joined = queue.submit([&*access], |ours, _| {
        both.iter().try_for_each(|stream| Partner::lead(&***stream, ours))?;
        both.iter().try_for_each(|stream| stream.context().check_err().map_err(failed))
    });
    if joined.is_err() {
        // cudarc skips a wait if it has kept an error, so its work may still be running.
        let _ = device.backend().synchronize();
    }
    let result = result?.unwrap_or_else(|panic| panic::resume_unwind(panic));
    joined.map(|()| result)
}
