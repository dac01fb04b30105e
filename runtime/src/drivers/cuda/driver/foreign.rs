//! Streams, memory and modules that come from elsewhere.

use std::ffi::c_void;
use std::sync::Mutex;

use super::{Context, Handle, Module, Stream, check, sys};
use crate::Result;

/// Makes a call that another library's capture of a graph would otherwise forbid, on any thread. A
/// wait that failed for that would leave a copy running past the borrow of its host slice.
pub(super) fn relaxed<R>(call: impl FnOnce() -> R) -> R {
    let mut mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
    // SAFETY: it swaps the calling thread's mode with this one, and changes nothing else.
    let mut exchange = || unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut mode) as u32 };
    let has_changed = exchange() == 0;
    let result = call();
    if has_changed {
        exchange();
    }
    result
}

impl Context {
    /// Makes calls on a thread of our own, which must disturb no capture on another.
    pub fn aside<R>(&self, calls: impl FnOnce() -> Result<R>) -> Result<R> {
        self.bind().and_then(|()| relaxed(calls))
    }

    pub fn is(&self, context: *mut c_void) -> bool {
        self.0.0 == context.cast()
    }

    /// A stream that we never destroy, or `None` if it is another context's.
    ///
    /// # Safety
    /// `handle` must be a stream until `owner` is dropped.
    pub unsafe fn adopt_stream(
        &'static self,
        handle: *mut c_void,
        owner: Box<dyn Send>,
    ) -> Result<Option<Stream>> {
        let (event, owner) = (self.event(false)?, Some(Mutex::new(owner)));
        let stream = Stream { context: self, handle: Handle(handle.cast()), event, owner };
        let mut context = std::ptr::null_mut();
        // SAFETY: the caller's promise.
        unsafe { call!(cuStreamGetCtx(stream.bind()?, &mut context)) }?;
        Ok(self.is(context.cast()).then(|| stream.listed()))
    }

    /// The context that allocated some memory, which is null for a pool's.
    #[cfg(feature = "cust")]
    pub fn context_of(&self, address: u64) -> Result<*mut c_void> {
        let attribute = sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_CONTEXT;
        let mut context: *mut c_void = std::ptr::null_mut();
        self.bind()?;
        // SAFETY: the attribute's type is a pointer.
        unsafe { call!(cuPointerGetAttribute((&raw mut context).cast(), attribute, address)) }?;
        Ok(context)
    }
}

impl Stream {
    /// Its `CUstream`. The context is left current, as the library that gets it will expect.
    pub fn handle(&self) -> Result<*mut c_void> {
        self.bind().map(|stream| stream.cast())
    }
}

impl Module {
    /// # Safety
    /// Neither it nor its functions may be used again.
    pub unsafe fn unload(&self) -> Result<()> {
        self.context.synchronize()?;
        // SAFETY: the caller's promise, and its launches have finished.
        unsafe { call!(cuModuleUnload(self.handle.0)) }
    }
}
