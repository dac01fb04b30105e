//! cust's buffers and streams.

use std::sync::Arc;

use cust::memory::{DeviceBuffer, DeviceCopy, UnifiedBuffer};

use super::lender::{Lender, LenderMut, Reach, ReachMut};
use crate::drivers::cuda::Gpu;
use crate::{Device, Result, Stream};

impl Stream {
    /// Runs our work on cust's stream, in order with cust's own. Pass an `Arc` to keep using it.
    pub fn from_cust(
        device: &Device,
        stream: impl Into<Arc<cust::stream::Stream>>,
    ) -> Result<Self> {
        let stream = stream.into();
        // SAFETY: the stream lasts as long as its `Arc`, and cust can't capture.
        unsafe { Stream::from_raw(device, stream.as_inner().cast(), stream) }
    }
}

/// cust doesn't know which streams have used a buffer, so this waits for all.
fn reach(device: &Device, address: u64, len: usize) -> Result<(u64, usize)> {
    let gpu = Gpu::of(device.backend())?;
    if len > 0 {
        gpu.require_memory(address, "cust's buffer")?;
    }
    device.backend().synchronize().map(|()| (address, len))
}

// cust's `DeviceSlice` is left out: it is `Copy` and has no lifetime, so it may dangle.
impl<T: DeviceCopy> Reach<T> for DeviceBuffer<T> {
    fn reach(&self, device: &Device) -> Result<(u64, usize)> {
        reach(device, self.as_device_ptr().as_raw(), self.len())
    }
}

impl<T: DeviceCopy> Reach<T> for UnifiedBuffer<T> {
    fn reach(&self, device: &Device) -> Result<(u64, usize)> {
        reach(device, self.as_ptr().expose_provenance() as u64, self.len())
    }
}

impl<T: DeviceCopy> ReachMut<T> for DeviceBuffer<T> {}
impl<T: DeviceCopy> Lender<T> for DeviceBuffer<T> {}
impl<T: DeviceCopy> LenderMut<T> for DeviceBuffer<T> {}

impl<T: DeviceCopy> ReachMut<T> for UnifiedBuffer<T> {}
impl<T: DeviceCopy> Lender<T> for UnifiedBuffer<T> {}
impl<T: DeviceCopy> LenderMut<T> for UnifiedBuffer<T> {}
