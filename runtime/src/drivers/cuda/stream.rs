//! A stream on a GPU, with the memory that its kernels need beside their arguments.

use std::alloc::Layout;
use std::any::Any;
use std::sync::{Arc, Mutex};

use super::commands::{Commands, Sink};
use super::driver::{self, Status};
use super::report::{RING_LEN, Reports};
use super::{Gpu, loaded, specialise};
use crate::abi::{Geometry, SLOT_WORDS, slot};
use crate::base::pointer;
use crate::drivers::{Backend, FaultLog, Kernel, RawEvent, RawStream, Region, Storage, own_event};
use crate::profiler::Ran;
use crate::{Result, lock};

const HALF_RING: u64 = RING_LEN as u64 / 2;

pub(super) struct GpuStream {
    pub gpu: &'static Gpu,
    pub driver: driver::Stream,
    /// The address of the ring of slots, or zero until it is allocated.
    slots: u64,
    reports: Arc<Reports>,
    /// Recorded each time that half the ring has been taken.
    checkpoint: driver::Event,
    log: Arc<FaultLog>,
    /// The address and bytes of the room for words that are too many to pass inline.
    spill: Mutex<Option<(u64, usize)>>,
}

impl GpuStream {
    pub fn new(gpu: &'static Gpu) -> Result<GpuStream> {
        GpuStream::on(gpu, gpu.context.stream()?)
    }

    pub fn on(gpu: &'static Gpu, driver: driver::Stream) -> Result<GpuStream> {
        let reports = Arc::new(gpu.reports.reports(&gpu.context)?);
        let mut slots = vec![[0u64; SLOT_WORDS]; RING_LEN];
        (0..RING_LEN).for_each(|place| slots[place][slot::REPORT] = reports.address(place));
        let (log, checkpoint) = (FaultLog::with_inbox(reports.clone()), gpu.context.event(false)?);
        let (log, spill) = (Arc::new(log), Mutex::new(None));
        let mut stream = GpuStream { gpu, driver, slots: 0, reports, checkpoint, log, spill };
        let (source, bytes) = (slots.as_ptr().expose_provenance() as u64, size_of_val(&*slots));
        stream.slots = stream.allocate_bytes(Storage::Device, bytes)?;
        // SAFETY: both have this size, and the copy is waited for.
        unsafe { stream.driver.copy(stream.slots, source, bytes) }?;
        // By the checkpoint, so that no launch is left to look up the driver's functions for it.
        stream.driver.record(&stream.checkpoint)?;
        stream.checkpoint.synchronize()?;
        Ok(stream)
    }

    pub fn of(stream: &dyn RawStream) -> &GpuStream {
        (stream as &dyn Any).downcast_ref().expect("the stream is a GPU's")
    }

    #[inline]
    pub fn commands(&self) -> Commands<'_, driver::Stream> {
        Commands { gpu: self.gpu, driver: &self.driver }
    }

    /// The addresses of a slot and an empty report, for the launch or replay of this number.
    #[inline]
    pub fn next_slot(&self, number: u64) -> Result<(u64, u64)> {
        let count = self.reports.taken();
        if count.is_multiple_of(HALF_RING) && count > 0 {
            self.free_half_ring(count)?;
        }
        let place = self.reports.take(number);
        Ok((self.slots + (place * SLOT_WORDS * 8) as u64, self.reports.address(place)))
    }

    /// Waits for the launches before the last half ring of them, and collects their faults.
    #[cold]
    fn free_half_ring(&self, count: u64) -> Result<()> {
        if count > HALF_RING {
            self.checkpoint.synchronize()?;
            self.log.collect_up_to(self.reports.number_after(count - HALF_RING - 1));
        }
        self.driver.record(&self.checkpoint)
    }

    fn allocate_bytes(&self, kind: Storage, bytes: usize) -> Result<u64> {
        let Gpu { context, pool, .. } = self.gpu;
        let attempt = || match (kind, pool) {
            (Storage::Device, Some(pool)) => pool.allocate(context, &self.driver, bytes),
            (Storage::Device, None) => context.allocate(bytes),
            (Storage::Pinned, _) => context.allocate_pinned(bytes),
            (Storage::Managed, _) => context.allocate_managed(bytes),
        };
        // The size is the only value that can be invalid.
        let refusals = [Status::CUDA_ERROR_OUT_OF_MEMORY, Status::CUDA_ERROR_INVALID_VALUE];
        for _ in 0..2 {
            match attempt() {
                Err(error) if refusals.iter().any(|&status| driver::is(&error, status)) => {
                    self.gpu.trim()?;
                }
                result => return result,
            }
        }
        Err(kind.out_of_memory(bytes))
    }

    /// # Safety
    /// As for [`RawStream::free`].
    unsafe fn free_bytes(&self, kind: Storage, address: u64, bytes: usize) -> Result<()> {
        let Gpu { context, pool, .. } = self.gpu;
        // SAFETY: each call matches the one in `allocate_bytes`, and comes after every use.
        unsafe {
            match (kind, pool) {
                (Storage::Device, Some(pool)) => pool.free(&self.driver, address, bytes),
                (Storage::Device, None) => {
                    self.driver.synchronize().and_then(|()| context.free(address))
                }
                (Storage::Pinned, _) => context.free_pinned(address),
                (Storage::Managed, _) => context.free(address),
            }
        }
    }

    /// Puts `words` in device memory for this stream's next kernel, and returns their address.
    #[cold]
    fn spill(&self, words: &[u64]) -> Result<u64> {
        let mut spill = lock(&self.spill);
        if let Some((address, bytes)) = spill.take_if(|(_, room)| *room < size_of_val(words)) {
            // SAFETY: only this stream has used it.
            unsafe { self.free_bytes(Storage::Device, address, bytes) }?;
        }
        let (address, _) = match *spill {
            Some(room) => room,
            None => {
                let bytes = size_of_val(words);
                *spill.insert((self.allocate_bytes(Storage::Device, bytes)?, bytes))
            }
        };
        // SAFETY: the room is long enough, and only this stream uses it.
        unsafe { self.commands().store_words(address, words) }?;
        Ok(address)
    }
}

impl RawStream for GpuStream {
    fn allocate(&self, kind: Storage, size: Layout, zeroed: bool) -> Result<u64> {
        let address = self.allocate_bytes(kind, size.size())?;
        // SAFETY: the memory is new and has this size, and the host can reach the pinned kind.
        unsafe {
            if zeroed && kind == Storage::Pinned {
                pointer::<u8>(address).write_bytes(0, size.size());
            } else if zeroed && let Err(error) = self.driver.set(address, 0, size.size()) {
                return self.free_bytes(kind, address, size.size()).and(Err(error));
            }
        }
        Ok(address)
    }

    unsafe fn free(&self, kind: Storage, size: Layout, address: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.free_bytes(kind, address, size.size()) }
    }

    unsafe fn copy(&self, target: Region<'_>, source: Region<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.commands().copy_region(target, source) }
    }

    unsafe fn fill(&self, target: Region<'_>, element: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.commands().fill_region(target, element) }
    }

    fn load(
        &self,
        kernel: &'static Kernel,
        words: &[u64],
        geometry: &Geometry,
    ) -> Result<Option<Ran>> {
        let choice = (kernel.code.select)(words, geometry);
        let (build, _) = loaded::build(self.gpu, kernel, choice.version, geometry)?;
        let real = build.version.real(geometry, self.gpu.properties.multiprocessors);
        let is_specialised =
            specialise::ready(self.gpu, &kernel.code, build, words, &real, || false).is_some();
        Ok(Some(Ran { choice, is_specialised }))
    }

    unsafe fn launch(
        &self,
        kernel: &'static Kernel,
        words: &mut [u64],
        geometry: &Geometry,
        number: u64,
    ) -> Result<()> {
        let (slot, _) = self.next_slot(number)?;
        let header = |id| [slot, number, id];
        // SAFETY: the caller vouches for the arguments, and the header is this stream's.
        unsafe {
            self.commands().launch(kernel, words, geometry, header, |words| self.spill(words))
        }
    }

    fn follow(&self, other: &dyn RawStream) -> Result<()> {
        match (other as &dyn Any).downcast_ref::<GpuStream>() {
            Some(other) => self.driver.follow(&other.driver),
            None => other.synchronize(),
        }
    }

    fn record(&self, event: &dyn RawEvent) -> Result<()> {
        self.driver.record(own_event(event))
    }

    fn wait(&self, event: &dyn RawEvent) -> Result<()> {
        match (event as &dyn Any).downcast_ref() {
            Some(event) => self.driver.wait(event),
            None => event.synchronize(),
        }
    }

    fn synchronize(&self) -> Result<()> {
        self.driver.synchronize()
    }

    fn is_idle(&self) -> bool {
        self.driver.is_idle()
    }

    fn log(&self) -> &Arc<FaultLog> {
        &self.log
    }
}

impl Drop for GpuStream {
    fn drop(&mut self) {
        let slots =
            (self.slots != 0).then_some((self.slots, size_of::<[[u64; SLOT_WORDS]; RING_LEN]>()));
        for (address, bytes) in slots.into_iter().chain(*lock(&self.spill)) {
            // SAFETY: only this stream has used it.
            let _ = unsafe { self.free_bytes(Storage::Device, address, bytes) };
        }
        // No kernel may write a report once another stream has it.
        let _ = self.driver.synchronize();
    }
}
