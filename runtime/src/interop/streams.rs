//! Streams by their CUDA handles.

use std::ffi::c_void;

use crate::drivers::cuda::{self, Gpu};
use crate::scheduling::Queue;
use crate::{Device, Result, Stream};

impl Stream {
    /// Runs our work on another library's `CUstream` or `cudaStream_t`, in order with its own.
    ///
    /// It waits for that stream once. Null is CUDA's legacy default stream.
    ///
    /// # Safety
    /// `handle` must be a stream until `owner` is dropped, which is after the last buffer that was
    /// used on it. It must not be capturing a graph while it is given our work.
    pub unsafe fn from_raw(
        device: &Device,
        handle: *mut c_void,
        owner: impl Send + 'static,
    ) -> Result<Stream> {
        // SAFETY: the caller's promise.
        let raw = unsafe { Gpu::of(device.backend())?.adopt_stream(handle, Box::new(owner)) }?;
        Ok(Stream::of(device, Queue::on(device.backend(), raw, None)?))
    }

    /// The `CUstream`, for another library's work. It is valid while this stream is.
    pub fn as_raw(&self) -> Result<*mut c_void> {
        Gpu::of(self.device().backend())?;
        let own = self.queue().submit([], |stream, _| cuda::stream_handle(stream))?;
        Ok(self.queue().partner().map_or(own, |partner| partner.handle()))
    }
}
