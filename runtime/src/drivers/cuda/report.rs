//! The mapped host memory in which kernels leave their faults, so that a wait needs no copy.
//!
//! A stream has a ring of slots and reports, and each launch takes the next pair. So no fault finds
//! its report full, and the host can tell which launches faulted.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, Weak};

use super::driver::Context;
use crate::abi::{Code, REPORT_WORDS, RawFault, report};
use crate::base::pointer;
use crate::drivers::fault_log::Inbox;
use crate::{Fault, Result, lock};

/// Half of this is as many launches as the driver queues before it makes the host wait.
pub(super) const RING_LEN: usize = 2048;
/// A token's low bits are the kernel's id. Above them, a replay counts its other faulted kernels.
pub(super) const ID_BITS: u32 = 32;

static KERNELS: Mutex<Vec<&'static Code>> = Mutex::new(Vec::new());

/// Gives a kernel its id, which is its launches' token.
pub(super) fn register(code: &'static Code) -> u64 {
    let mut kernels = lock(&KERNELS);
    kernels.push(code);
    kernels.len() as u64 - 1
}

/// Freeing pinned memory stalls the whole GPU. So a stream's reports are kept for the next stream,
/// and all are freed with the last.
#[derive(Default)]
pub(super) struct Recycler(Mutex<Weak<Spares>>);

struct Spares {
    context: &'static Context,
    addresses: Mutex<Vec<u64>>,
}

impl Recycler {
    pub fn reports(&self, context: &'static Context) -> Result<Reports> {
        const WORDS: usize = RING_LEN * REPORT_WORDS;
        let spares = {
            let mut shared = lock(&self.0);
            let spares = shared.upgrade();
            let spares =
                spares.unwrap_or_else(|| Arc::new(Spares { context, addresses: Mutex::default() }));
            *shared = Arc::downgrade(&spares);
            spares
        };
        let spare = lock(&spares.addresses).pop();
        let address = spare.map_or_else(|| context.allocate_pinned(WORDS * 8), Ok)?;
        // SAFETY: the memory has this size, and no stream has it.
        unsafe { pointer::<u64>(address).write_bytes(0, WORDS) };
        let numbers = Box::new([const { AtomicU64::new(0) }; RING_LEN]);
        Ok(Reports { address, numbers, taken: 0.into(), collected: 0.into(), spares })
    }
}

impl Drop for Spares {
    fn drop(&mut self) {
        for address in lock(&self.addresses).drain(..) {
            // SAFETY: the stream that had it was waited for.
            let _ = unsafe { self.context.free_pinned(address) };
        }
    }
}

/// One stream's reports. The stream must be idle when this is dropped.
pub(super) struct Reports {
    address: u64,
    /// The number of the launch that last took each.
    numbers: Box<[AtomicU64; RING_LEN]>,
    /// How many launches have taken one.
    taken: AtomicU64,
    /// How many of those have finished, and have had any fault collected.
    collected: AtomicU64,
    spares: Arc<Spares>,
}

/// The place in the ring of the launch that comes after so many others.
#[inline]
fn place(count: u64) -> usize {
    count as usize % RING_LEN
}

impl Reports {
    pub fn address(&self, place: usize) -> u64 {
        self.address + (place * REPORT_WORDS * 8) as u64
    }

    #[inline]
    pub fn taken(&self) -> u64 {
        self.taken.load(Relaxed)
    }

    /// The number of the launch that came after so many others, and is still in the ring.
    pub fn number_after(&self, count: u64) -> u64 {
        self.numbers[place(count)].load(Relaxed)
    }

    /// Gives a launch the next place, whose last holder must have been collected.
    #[inline]
    pub fn take(&self, number: u64) -> usize {
        let count = self.taken();
        self.numbers[place(count)].store(number, Relaxed);
        self.taken.store(count + 1, Release);
        place(count)
    }

    /// Empties a report.
    fn read(&self, place: usize) -> Option<Fault> {
        // SAFETY: the memory is ours until we are dropped, and the host uses it only through this.
        let words: &[AtomicU64; REPORT_WORDS] = unsafe { &*pointer(self.address(place)) };
        if words[report::FULL].load(Acquire) == 0 {
            return None;
        }
        let contents = words.each_ref().map(|word| word.load(Relaxed));
        words[report::FULL].store(0, Release);
        let token = contents[report::TOKEN];
        let code = lock(&KERNELS).get((token % (1 << ID_BITS)) as usize).copied();
        let mut fault = Fault::new(code, RawFault::read(&contents));
        fault.count_others(token >> ID_BITS);
        Some(fault)
    }
}

impl Inbox for Reports {
    fn collect(&self, finished: u64, found: &mut dyn FnMut(u64, Fault)) {
        for count in self.collected.load(Relaxed)..self.taken.load(Acquire) {
            let number = self.number_after(count);
            if let Some(fault) = self.read(place(count)) {
                found(number, fault);
            }
            if number <= finished {
                self.collected.store(count + 1, Relaxed);
            }
        }
    }
}

impl Drop for Reports {
    fn drop(&mut self) {
        lock(&self.spares.addresses).push(self.address);
    }
}
