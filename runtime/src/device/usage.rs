//! Counts the bytes that a device has allocated, by kind.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::Device;
use crate::drivers::Storage;

/// What allocated memory is for. [`Memory`] counts each kind apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryKind {
    /// [`DeviceBuffer`](crate::DeviceBuffer)s.
    Device,
    /// [`PinnedBuffer`](crate::PinnedBuffer)s.
    Pinned,
    /// [`ManagedBuffer`](crate::ManagedBuffer)s.
    Managed,
    /// The blocks of every [`TempMemory`](crate::TempMemory), in use or idle.
    Temporary,
    /// The pinned memory that large copies pass through. It holds nobody's data, and is left out of
    /// the totals.
    Staging,
}

const KINDS: usize = MemoryKind::Staging as usize + 1;

impl MemoryKind {
    pub(crate) fn storage(self, device: &Device) -> Storage {
        match self {
            MemoryKind::Device | MemoryKind::Temporary => Storage::Device,
            MemoryKind::Managed if device.backend().has_managed_memory() => Storage::Managed,
            // Both sides can reach pinned memory at any time, though it never moves to the GPU.
            MemoryKind::Managed | MemoryKind::Pinned | MemoryKind::Staging => Storage::Pinned,
        }
    }
}

/// A device's use of memory across the whole process, as [`Device::memory`](crate::Device::memory)
/// found it.
#[derive(Clone, Debug)]
pub struct Memory {
    total: Level,
    kinds: [Level; KINDS],
}

#[derive(Clone, Copy, Debug)]
struct Level {
    live: usize,
    peak: usize,
}

impl Memory {
    /// The bytes in device, pinned and managed buffers, and in temporary memory.
    pub fn live_bytes(&self) -> usize {
        self.total.live
    }

    /// The most that [`live_bytes`](Self::live_bytes) has been.
    pub fn peak_bytes(&self) -> usize {
        self.total.peak
    }

    /// The bytes of one kind.
    pub fn live_bytes_of(&self, kind: MemoryKind) -> usize {
        self.kinds[kind as usize].live
    }

    /// The most that [`live_bytes_of`](Self::live_bytes_of) has been.
    pub fn peak_bytes_of(&self, kind: MemoryKind) -> usize {
        self.kinds[kind as usize].peak
    }
}

/// One device's running counts.
pub(crate) struct Ledger {
    total: Gauge,
    kinds: [Gauge; KINDS],
}

struct Gauge {
    live: AtomicUsize,
    peak: AtomicUsize,
}

impl Gauge {
    const fn new() -> Gauge {
        Gauge { live: AtomicUsize::new(0), peak: AtomicUsize::new(0) }
    }

    fn read(&self) -> Level {
        let live = self.live.load(Relaxed);
        // Another thread may have raised the one and not yet the other.
        Level { live, peak: self.peak.load(Relaxed).max(live) }
    }
}

impl Ledger {
    pub const fn new() -> Ledger {
        Ledger { total: Gauge::new(), kinds: [const { Gauge::new() }; KINDS] }
    }

    pub fn read(&self) -> Memory {
        Memory { total: self.total.read(), kinds: self.kinds.each_ref().map(Gauge::read) }
    }

    pub fn add(&self, kind: MemoryKind, bytes: usize) {
        for gauge in self.gauges(kind) {
            gauge.peak.fetch_max(gauge.live.fetch_add(bytes, Relaxed) + bytes, Relaxed);
        }
    }

    pub fn remove(&self, kind: MemoryKind, bytes: usize) {
        for gauge in self.gauges(kind) {
            gauge.live.fetch_sub(bytes, Relaxed);
        }
    }

    fn gauges(&self, kind: MemoryKind) -> impl Iterator<Item = &Gauge> {
        let total = (kind != MemoryKind::Staging).then_some(&self.total);
        total.into_iter().chain([&self.kinds[kind as usize]])
    }
}
