//! The mapped host memory in which a kernel leaves its fault, so that a wait needs no copy.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, Weak};

use super::driver::Context;
use crate::abi::{Code, REPORT_WORDS, RawFault};
use crate::memory::pointer;
use crate::{Fault, Result, lock};

/// A token is the kernel's id above this many low bits of the launch's number.
const NUMBER_BITS: u32 = 40;
const NUMBER_MASK: u64 = (1 << NUMBER_BITS) - 1;

static KERNELS: Mutex<Vec<&'static Code>> = Mutex::new(Vec::new());

/// Gives a kernel its id.
pub(super) fn register(code: &'static Code) -> u64 {
    let mut kernels = lock(&KERNELS);
    kernels.push(code);
    kernels.len() as u64 - 1
}

pub(super) fn token(kernel: u64, number: u64) -> u64 {
    kernel << NUMBER_BITS | number & NUMBER_MASK
}

/// Freeing pinned memory stalls the whole GPU. So a stream's report is kept for the next stream,
/// and all are freed with the last.
#[derive(Default)]
pub(super) struct Recycler(Mutex<Weak<Spares>>);

struct Spares {
    context: &'static Context,
    addresses: Mutex<Vec<u64>>,
}

impl Recycler {
    pub fn report(&self, context: &'static Context) -> Result<Report> {
        let spares = {
            let mut shared = lock(&self.0);
            let spares = shared.upgrade();
            let spares =
                spares.unwrap_or_else(|| Arc::new(Spares { context, addresses: Mutex::default() }));
            *shared = Arc::downgrade(&spares);
            spares
        };
        let spare = lock(&spares.addresses).pop();
        let address = spare.map_or_else(|| context.allocate_pinned(REPORT_WORDS * 8), Ok)?;
        // SAFETY: the memory has this size, and no stream has it.
        unsafe { pointer::<u64>(address).write_bytes(0, REPORT_WORDS) };
        Ok(Report { address, last_launch: AtomicU64::new(0), reading: Mutex::new(()), spares })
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

/// One stream's report. The stream must be idle when this is dropped.
pub(super) struct Report {
    address: u64,
    last_launch: AtomicU64,
    reading: Mutex<()>,
    spares: Arc<Spares>,
}

impl Report {
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The token for the stream's next launch.
    pub fn token(&self, kernel: u64, number: u64) -> u64 {
        self.last_launch.store(number, Release);
        token(kernel, number)
    }

    fn words(&self) -> &[AtomicU64; REPORT_WORDS] {
        // SAFETY: the memory is ours until we are dropped, and the host uses it only through this.
        unsafe { &*pointer(self.address) }
    }

    pub fn is_full(&self) -> bool {
        self.words()[0].load(Acquire) != 0
    }

    /// Empties the report, if it holds the fault of a launch numbered `latest` or lower.
    pub fn take(&self, latest: u64) -> Option<Fault> {
        let _turn = lock(&self.reading);
        if !self.is_full() {
            return None;
        }
        let [_, token, site, index, size, bx, by, bz, x, y, z] =
            self.words().each_ref().map(|word| word.load(Relaxed));
        let last = self.last_launch.load(Acquire);
        let age = last.wrapping_sub(token) & NUMBER_MASK;
        if last.saturating_sub(age) > latest {
            return None;
        }
        self.words()[0].store(0, Release);
        let code = lock(&KERNELS).get((token >> NUMBER_BITS) as usize).copied();
        Some(Fault::new(
            code,
            RawFault { site, index, size, block: [bx, by, bz], thread: [x, y, z] },
        ))
    }
}

impl Drop for Report {
    fn drop(&mut self) {
        lock(&self.spares.addresses).push(self.address);
    }
}
