//! The devices' drivers, behind one set of traits. Every layer above is the same for all devices.
//!
//! A driver runs work in the order given, on bare addresses, and notes faults in a [`FaultLog`].

mod blas;
#[cfg(test)]
pub(crate) mod calls;
pub(crate) mod cpu;
#[cfg(feature = "__driver")]
pub(crate) mod cuda;
mod fault_log;
mod kernel;
mod properties;
mod region;
mod step;
mod walk;

use std::alloc::Layout;
use std::any::Any;
use std::fmt::Display;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

pub(crate) use blas::{Gemm, Matrix, RawBlas};
pub(crate) use cpu::Host;
#[cfg(feature = "__driver")]
pub(crate) use cuda::{gpu_count, open_gpu};
pub(crate) use fault_log::{FaultLog, POOLED};
pub use kernel::{Kernel, not_compiled, set_ptx_source};
pub use properties::{Occupancy, Properties};
pub(crate) use region::{Region, SavedRegion};
pub(crate) use step::Step;

use crate::abi::Geometry;
use crate::profiler::Ran;
use crate::{Error, Result};

/// Where a driver allocates memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    Device,
    Pinned,
    Managed,
}

impl Storage {
    pub fn out_of_memory(self, bytes: usize) -> Error {
        let memory = match self {
            Storage::Device => "device",
            Storage::Pinned => "pinned",
            Storage::Managed => "managed",
        };
        Error::OutOfMemory { bytes, memory }
    }
}

/// A device. It displays as its name.
pub(crate) trait Backend: Any + Display + Send + Sync + RefUnwindSafe {
    fn is_gpu(&self) -> bool;

    fn properties(&self) -> &Properties;

    /// The newest whose versions it can run.
    fn target(&self) -> crate::abi::Target {
        crate::abi::Target::OLDEST
    }

    /// The memory that nobody has taken, where that can be told.
    fn free_bytes(&self) -> Result<Option<usize>>;

    /// How many such blocks a multiprocessor holds, whichever version of the kernel they run.
    fn blocks_per_multiprocessor(
        &'static self,
        kernel: &'static Kernel,
        geometry: &Geometry,
    ) -> Result<usize>;

    /// Whether the device can hold all the blocks of this launch at once.
    fn is_resident(
        &'static self,
        kernel: &'static Kernel,
        words: &[u64],
        geometry: &Geometry,
    ) -> Result<bool>;

    /// An event that counts as passed until it is recorded. One that isn't `timed` is cheaper.
    fn new_event(&'static self, timed: bool) -> Result<Box<dyn RawEvent>>;

    fn new_stream(&'static self) -> Result<Box<dyn RawStream>>;

    /// Waits for all streams.
    fn synchronize(&self) -> Result<()>;

    /// Whether host memory at this address is of the ordinary kind, which is slow to copy.
    fn is_pageable(&self, _address: u64) -> Result<bool> {
        Ok(true)
    }

    fn new_blas(&'static self) -> Result<Box<dyn RawBlas>> {
        Err(Error::unsupported(format!("cuBLAS needs a GPU, but the device is {self}")))
    }

    /// Loads the kernels that copies, fills and replays use, so that their loading isn't timed.
    fn load_support(&'static self) -> Result<()> {
        Ok(())
    }

    /// Gives freed memory back to the system, where the device would otherwise keep it.
    fn trim(&self) -> Result<()> {
        Ok(())
    }

    /// How much freed memory it keeps.
    fn cache_limit(&self) -> usize {
        0
    }

    fn set_cache_limit(&self, _bytes: usize) -> Result<()> {
        Ok(())
    }

    /// Whether the host may touch managed memory while unrelated kernels run.
    fn has_managed_memory(&self) -> bool {
        true
    }
}

/// Runs work in the order given, and knows nothing of who owns the memory.
///
/// The unsafe methods require that the memory they name stays valid, and free of conflicting
/// accesses, until the work has finished. On a GPU, one thread at a time may add work.
pub(crate) trait RawStream: Any + Send + Sync + RefUnwindSafe {
    /// Memory for this stream's later work. `size` isn't zero.
    fn allocate(&self, kind: Storage, size: Layout, zeroed: bool) -> Result<u64>;

    /// Frees what `allocate` gave. [`Storage::Device`] may still be in use on this stream; the other
    /// kinds must be idle.
    unsafe fn free(&self, kind: Storage, size: Layout, address: u64) -> Result<()>;

    /// Copies between two nonempty regions of one shape. On a GPU, a region of ordinary host memory
    /// needs both to be contiguous.
    unsafe fn copy(&self, target: Region<'_>, source: Region<'_>) -> Result<()>;

    /// Stores `element` all over a nonempty region.
    unsafe fn fill(&self, target: Region<'_>, element: &[u8]) -> Result<()>;

    /// Loads what `launch` would, so that the loading isn't timed as part of the kernel.
    fn load(&self, _: &'static Kernel, _words: &[u64], _: &Geometry) -> Result<Option<Ran>> {
        Ok(None)
    }

    /// Fills in the header of `words` and runs the kernel, as this stream's work of that `number`.
    unsafe fn launch(
        &self,
        kernel: &'static Kernel,
        words: &mut [u64],
        geometry: &Geometry,
        number: u64,
    ) -> Result<()>;

    /// Makes later work wait for all that `other`, a stream of the same device, has been given.
    fn follow(&self, other: &dyn RawStream) -> Result<()>;

    /// Moves an event of this device to the end of the work so far.
    fn record(&self, event: &dyn RawEvent) -> Result<()>;

    /// Makes later work wait for an event of any device, as it was last recorded.
    fn wait(&self, event: &dyn RawEvent) -> Result<()>;

    fn synchronize(&self) -> Result<()>;

    fn is_idle(&self) -> bool;

    /// Where the faults of its launches go.
    fn log(&self) -> &Arc<FaultLog>;
}

/// A point in a stream's work. It can be recorded again.
pub(crate) trait RawEvent: Any + Send + Sync + RefUnwindSafe {
    fn synchronize(&self) -> Result<()>;

    fn has_passed(&self) -> Result<bool>;

    /// Both must be timed, recorded, passed, and of one device.
    fn seconds_since(&self, earlier: &dyn RawEvent) -> Result<f64>;
}

fn own_event<E: RawEvent>(event: &dyn RawEvent) -> &E {
    (event as &dyn Any).downcast_ref().expect("the event is of this device")
}

#[cfg(not(feature = "__driver"))]
pub(crate) fn gpu_count() -> usize {
    0
}

#[cfg(not(feature = "__driver"))]
pub(crate) fn open_gpu(_ordinal: usize) -> Result<&'static dyn Backend, String> {
    Err("chalco was built without its feature `gpu`".to_owned())
}
