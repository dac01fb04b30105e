//! Kernels from other compilers, which take ordinary parameters.

use std::ffi::c_void;

use smallvec::SmallVec;

use super::Gpu;
use super::commands::Sink;
use super::driver::{Function, Module};
use super::stream::GpuStream;
use crate::Result;
use crate::abi::Geometry;
use crate::drivers::RawStream;

pub(crate) struct ExternalKernel {
    pub(super) function: Function,
    pub max_threads: usize,
    pub static_shared_bytes: usize,
    _module: Unloaded,
}

/// Unloads a module when it is dropped.
struct Unloaded(Module);

impl Drop for Unloaded {
    fn drop(&mut self) {
        // SAFETY: its one function goes with it.
        let _ = unsafe { self.0.unload() };
    }
}

impl ExternalKernel {
    pub fn load(gpu: &'static Gpu, ptx: &str, entry: &str) -> Result<ExternalKernel> {
        let module = Unloaded(gpu.context.load(entry, ptx, None)?);
        let function = module.0.function(entry)?;
        let (max_threads, static_shared_bytes) =
            (function.max_threads()?, function.static_shared_bytes()?);
        let room = gpu.properties.max_shared_bytes.saturating_sub(static_shared_bytes);
        function.allow_dynamic_shared_bytes(room)?;
        Ok(ExternalKernel { function, max_threads, static_shared_bytes, _module: module })
    }

    /// # Safety
    /// As for [`RawStream::launch`], and the parameters must be the kernel's.
    pub unsafe fn launch(
        &self,
        stream: &dyn RawStream,
        parameters: &Parameters,
        geometry: &Geometry,
    ) -> Result<()> {
        let stream = &GpuStream::of(stream).driver;
        // SAFETY: the caller's promise.
        unsafe { stream.launch(&self.function, geometry, false, &parameters.pointers()) }
    }
}

/// The values of a kernel's parameters.
#[derive(Default)]
pub(crate) struct Parameters {
    bytes: SmallVec<[u8; 128]>,
    starts: SmallVec<[usize; 16]>,
}

impl Parameters {
    pub fn push(&mut self, value: &[u8]) {
        self.starts.push(self.bytes.len());
        self.bytes.extend_from_slice(value);
    }

    pub(super) fn pointers(&self) -> SmallVec<[*const c_void; 16]> {
        self.starts.iter().map(|&start| self.bytes[start..].as_ptr().cast()).collect()
    }
}
