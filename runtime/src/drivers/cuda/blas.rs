//! cuBLAS, as the rest of the runtime sees it.

use std::ffi::c_void;

use super::driver::Blas;
use super::stream::GpuStream;
use crate::Result;
use crate::drivers::{Gemm, RawBlas, RawStream};

impl RawBlas for Blas {
    fn bind(&self) -> Result<*mut c_void> {
        Blas::bind(self)
    }

    unsafe fn set_stream(&self, stream: &dyn RawStream) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { Blas::set_stream(self, &GpuStream::of(stream).driver) }
    }

    unsafe fn gemm(&self, gemm: &Gemm) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { Blas::gemm(self, gemm) }
    }
}
