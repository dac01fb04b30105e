//! A stream that Python has named by its handle.

use std::ffi::c_void;

use crate::Result;
use crate::drivers::{RawStream, cuda};
use crate::scheduling::Partner;

/// The `CUstream` that is a library's current one, and so outlasts the call that it makes to us.
pub(super) struct Lender(pub usize);

impl Partner for Lender {
    fn handle(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.0)
    }

    fn lead(&self, stream: &dyn RawStream) -> Result<()> {
        // SAFETY: a tensor of the stream's device has named the handle as its library's stream.
        unsafe { cuda::follow_foreign(stream, self.handle()) }
    }

    fn follow(&self, stream: &dyn RawStream) -> Result<()> {
        // SAFETY: as above.
        unsafe { cuda::lead_foreign(stream, self.handle()) }
    }
}
