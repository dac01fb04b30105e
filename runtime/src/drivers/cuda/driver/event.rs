//! Events, which mark a point in a stream's work.

use std::ffi::c_void;

use super::sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE as NOT_CAPTURING;
use super::{Context, Handle, Status, Stream, check, is, relaxed, sys};
use crate::Result;

pub(in super::super) struct Event {
    context: &'static Context,
    handle: Handle<sys::CUevent_st>,
}

impl Context {
    pub fn event(&'static self, timed: bool) -> Result<Event> {
        const DISABLE_TIMING: u32 = 2;
        self.bind()?;
        // SAFETY: it writes only its result.
        let event = unsafe { get!(cuEventCreate(if timed { 0 } else { DISABLE_TIMING })) }?;
        Ok(Event { context: self, handle: Handle(event) })
    }
}

impl Event {
    fn bind(&self) -> Result<sys::CUevent> {
        self.context.bind().map(|()| self.handle.0)
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: it only waits.
        relaxed(|| unsafe { call!(cuEventSynchronize(self.bind()?)) })
    }

    pub fn has_passed(&self) -> Result<bool> {
        // SAFETY: it only asks.
        match relaxed(|| unsafe { call!(cuEventQuery(self.bind()?)) }) {
            Err(error) if is(&error, Status::CUDA_ERROR_NOT_READY) => Ok(false),
            result => result.map(|()| true),
        }
    }

    pub fn milliseconds_since(&self, earlier: &Event) -> Result<f32> {
        // SAFETY: it writes only its result.
        unsafe { get!(unbound cuEventElapsedTime(earlier.handle.0, self.bind()?)) }
    }
}

impl Stream {
    pub fn record(&self, event: &Event) -> Result<()> {
        // SAFETY: both are alive.
        unsafe { call!(cuEventRecord(event.handle.0, self.bind()?)) }
    }

    /// Makes later work wait for the event, as it was last recorded.
    pub fn wait(&self, event: &Event) -> Result<()> {
        // SAFETY: both are alive.
        unsafe { call!(cuStreamWaitEvent(self.bind()?, event.handle.0, 0)) }
    }
}

impl Stream {
    /// Makes later work wait for all that another library's stream has been given, unless that is
    /// capturing a graph. Says whether it did.
    ///
    /// # Safety
    /// `other` must be a stream of this context.
    pub unsafe fn follow_foreign(&self, other: *mut c_void) -> Result<bool> {
        let (event, mut status) = (self.event.bind()?, NOT_CAPTURING);
        // SAFETY: the caller's promise.
        unsafe {
            call!(cuStreamIsCapturing(other.cast(), &mut status))?;
            if status != NOT_CAPTURING {
                return Ok(false);
            }
            call!(cuEventRecord(event, other.cast()))?;
        }
        // Another thread may have begun a capture since, which a wait would make us join. The driver
        // refuses to say whether a captured event has passed.
        self.event.has_passed()?;
        self.wait(&self.event).map(|()| true)
    }

    /// Makes the later work of another library's stream wait for all that this one has been given.
    ///
    /// # Safety
    /// `other` must be a stream of this context.
    pub unsafe fn lead_foreign(&self, other: *mut c_void) -> Result<()> {
        self.record(&self.event)?;
        // SAFETY: the caller's promise.
        unsafe { call!(cuStreamWaitEvent(other.cast(), self.event.handle.0, 0)) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: it isn't used again, and the driver keeps it for the streams that wait on it.
        let _ = self.bind().and_then(|event| unsafe { call!(cuEventDestroy_v2(event)) });
    }
}
