//! The CPU as a device. Its memory is the heap, and its work is done before each call returns.

use std::alloc::{self, Layout};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Instant;
use std::{fmt, ptr, thread};

use super::{run, sanitize};
use crate::abi::{self, Geometry, WARP_SIZE};
use crate::base::pointer;
use crate::drivers::walk::Walk;
use crate::drivers::{Backend, FaultLog, Kernel, RawEvent, RawStream, Region, Storage, own_event};
use crate::profiler::Ran;
use crate::{Error, Properties, Result, lock};

/// The limits that vary between GPUs are those of a large one, so that what it runs runs here.
const MAX_SHARED_BYTES: usize = 227 * 1024;
const _: () = assert!(MAX_SHARED_BYTES <= abi::MAX_SHARED_BYTES as usize);
const MULTIPROCESSORS: usize = 192;
const BLOCKS_PER_MULTIPROCESSOR: usize = 32;
const THREADS_PER_MULTIPROCESSOR: usize = 2048;

static PROPERTIES: LazyLock<Properties> = LazyLock::new(|| Properties {
    name: "cpu".to_owned(),
    ordinal: None,
    compute_capability: None,
    driver_version: None,
    memory_bytes: None,
    l2_cache_bytes: None,
    multiprocessors: thread::available_parallelism().map_or(1, usize::from).min(MULTIPROCESSORS),
    max_threads_per_multiprocessor: THREADS_PER_MULTIPROCESSOR,
    max_shared_bytes: MAX_SHARED_BYTES,
});

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Host {
    #[default]
    Plain,
    Sanitizing,
}

impl Backend for Host {
    fn is_gpu(&self) -> bool {
        false
    }

    fn properties(&self) -> &Properties {
        &PROPERTIES
    }

    fn free_bytes(&self) -> Result<Option<usize>> {
        Ok(None)
    }

    fn blocks_per_multiprocessor(
        &'static self,
        kernel: &'static Kernel,
        geometry: &Geometry,
    ) -> Result<usize> {
        let shared_bytes = (kernel.code.static_shared_bytes + geometry.shared_bytes) as usize;
        let by_threads =
            THREADS_PER_MULTIPROCESSOR / geometry.threads().next_multiple_of(WARP_SIZE as usize);
        Ok(BLOCKS_PER_MULTIPROCESSOR.min(by_threads).min(MAX_SHARED_BYTES / shared_bytes.max(1)))
    }

    fn is_resident(&self, _: &'static Kernel, _: &[u64], geometry: &Geometry) -> Result<bool> {
        Ok(is_resident(geometry))
    }

    fn new_event(&'static self, _timed: bool) -> Result<Box<dyn RawEvent>> {
        Ok(Box::new(HostEvent(Mutex::new(Instant::now()))))
    }

    fn new_stream(&'static self) -> Result<Box<dyn RawStream>> {
        Ok(Box::new(HostStream { host: *self, ..HostStream::default() }))
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Host::Plain { "cpu" } else { "cpu with the sanitizer" })
    }
}

/// When it was last recorded.
struct HostEvent(Mutex<Instant>);

impl RawEvent for HostEvent {
    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn has_passed(&self) -> Result<bool> {
        Ok(true)
    }

    fn seconds_since(&self, earlier: &dyn RawEvent) -> Result<f64> {
        let [start, end] = [own_event(earlier), self].map(|event| *lock(&event.0));
        Ok((end - start).as_secs_f64() - (start - end).as_secs_f64())
    }
}

#[derive(Default)]
struct HostStream {
    host: Host,
    log: Arc<FaultLog>,
}

impl RawStream for HostStream {
    fn allocate(&self, kind: Storage, size: Layout, _zeroed: bool) -> Result<u64> {
        // SAFETY: the size isn't zero.
        match unsafe { alloc::alloc_zeroed(size) }.expose_provenance() {
            0 => Err(kind.out_of_memory(size.size())),
            address => Ok(address as u64),
        }
    }

    unsafe fn free(&self, _kind: Storage, size: Layout, address: u64) -> Result<()> {
        #[cfg(test)]
        crate::drivers::calls::record_host_free(_kind);
        // SAFETY: `allocate` made it with this layout, and no work is ever in flight.
        unsafe { alloc::dealloc(pointer(address), size) };
        Ok(())
    }

    unsafe fn copy(&self, target: Region<'_>, source: Region<'_>) -> Result<()> {
        let walk = Walk::new(target, source);
        walk.for_each(target.address, source.address, |to, from| {
            // SAFETY: each run lies within its region, for which the caller vouches.
            unsafe { ptr::copy_nonoverlapping(pointer::<u8>(from), pointer(to), walk.run) }
        });
        Ok(())
    }

    unsafe fn fill(&self, target: Region<'_>, element: &[u8]) -> Result<()> {
        let walk = Walk::new(target, target);
        walk.for_each(target.address, target.address, |to, _| {
            // SAFETY: each run is whole elements within the region, for which the caller vouches.
            unsafe { repeat(element, pointer(to), walk.run) }
        });
        Ok(())
    }

    fn load(
        &self,
        kernel: &'static Kernel,
        words: &[u64],
        geometry: &Geometry,
    ) -> Result<Option<Ran>> {
        let choice = (kernel.code.select_for_cpu)(words, geometry);
        Ok((self.host != Host::Sanitizing).then_some(Ran { choice, is_specialised: false }))
    }

    unsafe fn launch(
        &self,
        kernel: &'static Kernel,
        words: &mut [u64],
        geometry: &Geometry,
        number: u64,
    ) -> Result<()> {
        let code = &kernel.code;
        if code.cooperative && !is_resident(geometry) {
            return Err(Error::grid_not_resident(code, geometry));
        }
        // SAFETY: the caller vouches for the memory that the words describe.
        let fault = unsafe {
            match kernel.bytecode.filter(|_| self.host == Host::Sanitizing) {
                Some(bytecode) => sanitize(code, bytecode, words, geometry)?,
                None => run(code, words, geometry)?,
            }
        };
        if let Some(fault) = fault {
            self.log.add(number, fault);
        }
        Ok(())
    }

    fn follow(&self, _other: &dyn RawStream) -> Result<()> {
        Ok(())
    }

    fn record(&self, event: &dyn RawEvent) -> Result<()> {
        *lock(&own_event::<HostEvent>(event).0) = Instant::now();
        Ok(())
    }

    fn wait(&self, event: &dyn RawEvent) -> Result<()> {
        event.synchronize()
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn is_idle(&self) -> bool {
        true
    }

    fn log(&self) -> &Arc<FaultLog> {
        &self.log
    }
}

/// Whether a large GPU could hold all the blocks at once.
fn is_resident(geometry: &Geometry) -> bool {
    let each = BLOCKS_PER_MULTIPROCESSOR.min(THREADS_PER_MULTIPROCESSOR / geometry.threads());
    geometry.blocks() <= (each * MULTIPROCESSORS) as u64
}

/// Fills `bytes` bytes with copies of `element`, doubling what is already there.
///
/// # Safety
/// `target` must be writable for `bytes`, a nonzero multiple of the element's size.
unsafe fn repeat(element: &[u8], target: *mut u8, bytes: usize) {
    let mut done = element.len();
    // SAFETY: each copy ends within `bytes`, and reads only what has been written before it.
    unsafe {
        ptr::copy_nonoverlapping(element.as_ptr(), target, done);
        while done < bytes {
            let more = done.min(bytes - done);
            ptr::copy_nonoverlapping(target, target.add(done), more);
            done += more;
        }
    }
}
