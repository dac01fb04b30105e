//! What other libraries may see of a GPU, and which of their things it accepts.

use std::any::Any;
use std::ffi::c_void;

use super::stream::GpuStream;
use super::{Gpu, unsupported};
use crate::base::require;
use crate::drivers::{Backend, RawStream};
use crate::{Error, Result};

/// The handle that stands for a different stream in each thread.
const PER_THREAD_STREAM: usize = 2;

impl Gpu {
    pub fn of(backend: &'static dyn Backend) -> Result<&'static Gpu> {
        match (backend as &dyn Any).downcast_ref() {
            Some(gpu) => Ok(gpu),
            None => unsupported("this call needs a GPU, but its device is the CPU".to_owned()),
        }
    }

    /// Fails unless `context`, to which `what` belongs, is the one that we use.
    pub fn require_context(&self, context: *mut c_void, what: &str) -> Result<()> {
        if self.context.is(context) { Ok(()) } else { Err(self.wrong_context(what)) }
    }

    /// Fails unless the memory at `address` was allocated in the context that we use.
    #[cfg(feature = "cust")]
    pub fn require_memory(&self, address: u64, what: &str) -> Result<()> {
        self.require_context(self.context.context_of(address)?, what)
    }

    fn wrong_context(&self, what: &str) -> Error {
        let (found, expected) = ("another GPU or context", format!("{self}'s primary context"));
        Error::WrongDevice { buffer: what.to_owned(), found: found.to_owned(), expected }
    }

    /// # Safety
    /// `handle` must be a `CUstream` until `owner` is dropped.
    pub unsafe fn adopt_stream(
        &'static self,
        handle: *mut c_void,
        owner: Box<dyn Send>,
    ) -> Result<Box<dyn RawStream>> {
        require_shared(handle)?;
        // SAFETY: the caller's promise.
        let stream = unsafe { self.context.adopt_stream(handle, owner) }?;
        let stream = stream.ok_or_else(|| self.wrong_context("the stream"))?;
        Ok(Box::new(GpuStream::on(self, stream)?))
    }
}

/// Fails unless this `CUstream` is the same stream on all threads.
pub(crate) fn require_shared(handle: *mut c_void) -> Result<()> {
    require!(
        handle.addr() != PER_THREAD_STREAM,
        "CUDA's per-thread stream can't become a `Stream`, which all threads share"
    );
    Ok(())
}

/// Makes a GPU's stream wait for the work so far of another library's, and never join its capture.
///
/// # Safety
/// `other` must be a `CUstream` of the same context.
pub(crate) unsafe fn follow_foreign(stream: &dyn RawStream, other: *mut c_void) -> Result<()> {
    // SAFETY: the caller's promise.
    let has_followed = unsafe { GpuStream::of(stream).driver.follow_foreign(other) }?;
    require!(
        has_followed,
        "the other library is capturing a graph on this stream, and that graph would keep no \
         buffer alive: use `Device::capture`"
    );
    Ok(())
}

/// Makes another library's stream wait for the work so far of a GPU's.
///
/// # Safety
/// As for [`follow_foreign`].
pub(crate) unsafe fn lead_foreign(stream: &dyn RawStream, other: *mut c_void) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { GpuStream::of(stream).driver.lead_foreign(other) }
}

/// The `CUstream` of a GPU's stream, whose context becomes the thread's current one.
pub(crate) fn stream_handle(stream: &dyn RawStream) -> Result<*mut c_void> {
    GpuStream::of(stream).driver.handle()
}
