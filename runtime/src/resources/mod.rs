//! What a library of kernels needs of each device, shared by all its calls.

mod blas;
mod pager;
mod standard;

pub use blas::Blas;
pub use pager::Pager;
pub use standard::{ResourceOptions, StandardGpuResources};

use crate::{Device, Result, StagingBuffer, Stream, TempMemory};

/// The streams, scratch memory and library handles of each device, the CPU included.
///
/// A routine takes `&dyn GpuResources`, so that its caller decides where it runs and how much it may
/// hold. Most programs share one [`StandardGpuResources`] among all their threads.
///
/// ```
/// use chalco::prelude::*;
///
/// fn reverse(resources: &dyn GpuResources, x: &mut DeviceBuffer<i32>) -> chalco::Result<()> {
///     let stream = resources.default_stream(x.device())?;
///     let mut scratch = resources.temp_memory(x.device())?.unfilled(&stream, x.len())?;
///     stream.copy(&mut scratch, &x.slice_axis(0, .., -1)?)?;
///     stream.copy(x, &scratch)
/// }
///
/// let mut x = Device::best()?.upload(&[1, 2, 3])?;
/// reverse(&StandardGpuResources::new(), &mut x)?;
/// assert_eq!(x.to_vec()?, [3, 2, 1]);
/// # Ok::<(), chalco::Error>(())
/// ```
pub trait GpuResources: Send + Sync {
    /// Makes all the device's parts now, instead of each at its first use. If that fails, the
    /// resources are as they were. A missing cuBLAS is no failure here.
    fn initialize_for_device(&self, device: &Device) -> Result<()>;

    /// cuBLAS. On the CPU, or without that library, the error is
    /// [`Error::Unsupported`](crate::Error::Unsupported).
    fn blas_handle(&self, device: &Device) -> Result<Blas>;

    /// The stream on which routines run. Unlike the one behind [`Device::threads`], it is the same
    /// for all threads.
    fn default_stream(&self, device: &Device) -> Result<Stream>;

    /// Makes routines run on `stream`, which must be this device's.
    ///
    /// The old stream keeps its work and its fault. Uses of one buffer on both stay in order.
    fn set_default_stream(&self, device: &Device, stream: Stream) -> Result<()>;

    /// More streams, for work that may overlap the default stream's.
    fn alternate_streams(&self, device: &Device) -> Result<Vec<Stream>>;

    /// The stream for copies that overlap kernels.
    fn async_copy_stream(&self, device: &Device) -> Result<Stream>;

    /// The pool from which routines take their scratch memory.
    fn temp_memory(&self, device: &Device) -> Result<TempMemory>;

    /// The pinned memory through which routines copy to and from slices.
    fn pinned_buffer(&self, device: &Device) -> Result<StagingBuffer>;

    /// Waits for the default stream's work, then returns its fault, if it has one.
    fn sync_default_stream(&self, device: &Device) -> Result<()> {
        self.default_stream(device)?.synchronize()
    }

    /// [`blas_handle`](Self::blas_handle) for [`Device::current`].
    fn blas_handle_current_device(&self) -> Result<Blas> {
        self.blas_handle(&Device::current()?)
    }

    /// [`default_stream`](Self::default_stream) for [`Device::current`].
    fn default_stream_current_device(&self) -> Result<Stream> {
        self.default_stream(&Device::current()?)
    }

    /// [`alternate_streams`](Self::alternate_streams) for [`Device::current`].
    fn alternate_streams_current_device(&self) -> Result<Vec<Stream>> {
        self.alternate_streams(&Device::current()?)
    }

    /// [`async_copy_stream`](Self::async_copy_stream) for [`Device::current`].
    fn async_copy_stream_current_device(&self) -> Result<Stream> {
        self.async_copy_stream(&Device::current()?)
    }

    /// [`temp_memory`](Self::temp_memory) for [`Device::current`].
    fn temp_memory_current_device(&self) -> Result<TempMemory> {
        self.temp_memory(&Device::current()?)
    }

    /// [`pinned_buffer`](Self::pinned_buffer) for [`Device::current`].
    fn pinned_buffer_current_device(&self) -> Result<StagingBuffer> {
        self.pinned_buffer(&Device::current()?)
    }

    /// [`sync_default_stream`](Self::sync_default_stream) for [`Device::current`].
    fn sync_default_stream_current_device(&self) -> Result<()> {
        self.sync_default_stream(&Device::current()?)
    }
}
