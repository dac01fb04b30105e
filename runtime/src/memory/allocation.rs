//! Owns memory, and gives it back in the way its kind requires once no work can touch it.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::{alloc, mem};

use super::journal::Sharers;
use super::pool;
use crate::base::tell;
use crate::drivers::{Region, Storage};
use crate::scheduling::{self, History, Mode, Queue, Use};
use crate::{Device, Error, MemoryKind, Result, lock};

/// The least that the driver aligns an allocation to. It is also the address of an empty one.
pub(crate) const MAX_ALIGNMENT: usize = 256;

enum Origin {
    Empty,
    Owned { kind: MemoryKind, size: alloc::Layout, address: u64 },
    // The mutex only makes the owner `Sync`.
    Foreign { owner: Mutex<Box<dyn Any + Send>>, terms: Terms },
}

/// The limits on the use of another library's memory.
#[derive(Clone, Copy, Default)]
pub(crate) struct Terms {
    pub overlaps_itself: bool,
    pub read_only: bool,
    /// Whether it may be freed as soon as the call that uses it returns.
    pub borrowed: bool,
    /// Whether a `Loan` orders that free after our uses, so that they needn't wait.
    pub on_loan: bool,
}

/// Memory on a device, with the record of its uses.
pub struct Allocation {
    device: Device,
    origin: Origin,
    history: Mutex<History>,
    /// Set for a block of temporary memory that a graph has kept.
    pub(super) debt: OnceLock<pool::Debt>,
    pub(super) sharers: Sharers,
}

impl Allocation {
    /// New memory that `queue` allocates, and its address. Unless `zeroed`, its bytes are arbitrary.
    pub(super) fn new(
        device: &Device,
        queue: &Arc<Queue>,
        kind: MemoryKind,
        size: alloc::Layout,
        zeroed: bool,
    ) -> Result<(Allocation, u64)> {
        if size.size() == 0 {
            return Ok((Allocation::empty(device), MAX_ALIGNMENT as u64));
        }
        let attempt = || queue.issue([], |raw, _| raw.allocate(kind.storage(device), size, zeroed));
        let address = match attempt() {
            Err(Error::OutOfMemory { .. }) if pool::free_all_idle(device) => attempt(),
            result => result,
        }?;
        device.ledger().add(kind, size.size());
        let allocation = Allocation::of(device, Origin::Owned { kind, size, address });
        // The memory exists only in this stream's order, so every other must follow it.
        queue.issue([&allocation.whole(address, size)], |_, _| Ok(()))?;
        Ok((allocation, address))
    }

    pub(crate) fn empty(device: &Device) -> Self {
        Allocation::of(device, Origin::Empty)
    }

    pub(super) fn foreign(device: &Device, owner: Box<dyn Any + Send>, terms: Terms) -> Self {
        Allocation::of(device, Origin::Foreign { owner: Mutex::new(owner), terms })
    }

    fn of(device: &Device, origin: Origin) -> Allocation {
        let waits = |terms: Terms| terms.borrowed && !terms.on_loan;
        let is_borrowed = matches!(origin, Origin::Foreign { terms, .. } if waits(terms));
        let history = Mutex::new(History::new(is_borrowed));
        let (debt, sharers) = Default::default();
        Allocation { device: device.clone(), origin, history, debt, sharers }
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn is_foreign(&self) -> bool {
        matches!(self.origin, Origin::Foreign { .. })
    }

    #[inline]
    pub(crate) fn terms(&self) -> Terms {
        match self.origin {
            Origin::Foreign { terms, .. } => terms,
            _ => Terms::default(),
        }
    }

    /// Where it is, if we allocated it.
    pub(crate) fn storage(&self) -> Option<Storage> {
        match self.origin {
            Origin::Owned { kind, .. } => Some(kind.storage(&self.device)),
            _ => None,
        }
    }

    /// Whether it is a device buffer's, and `region` is all of it in order.
    pub(super) fn is_just(&self, region: Region<'_>) -> bool {
        let Origin::Owned { kind: MemoryKind::Device, size, address } = self.origin else {
            return false;
        };
        region.is_contiguous() && (region.address, region.bytes()) == (address, size.size())
    }

    /// Gives up a foreign owner. Every use must have finished.
    pub(super) fn take_owner(&mut self) -> Option<Box<dyn Any + Send>> {
        let Origin::Foreign { owner, .. } = &self.origin else { return None };
        Some(mem::replace(&mut *lock(owner), Box::new(())))
    }

    pub(crate) fn history(&self) -> MutexGuard<'_, History> {
        lock(&self.history)
    }

    /// Every write starts here, so this is where tapes copy the values that they still need.
    #[inline]
    pub(crate) fn use_of<'a>(&'a self, region: Region<'a>, mode: Mode) -> Use<'a> {
        if mode == Mode::Write {
            self.sharers.evict();
        }
        Use::new(&self.history, region, mode)
    }

    fn whole(&self, address: u64, size: alloc::Layout) -> Use<'_> {
        let region = Region { address, element_bytes: size.size(), shape: &[], strides: &[] };
        self.use_of(region, Mode::Write).overwriting()
    }

    fn release(&self) -> Result<()> {
        let (kind, size, address) = match self.origin {
            Origin::Empty => return Ok(()),
            Origin::Foreign { .. } => return self.history().wait(),
            Origin::Owned { kind, size, address } => (kind, size, address),
        };
        self.device.ledger().remove(kind, size.size());
        let kind = kind.storage(&self.device);
        if kind != Storage::Device {
            self.history().wait()?;
        }
        // A recent user's stream needs the fewest events, and is there even while a thread exits.
        let latest = self.history().latest_queue();
        let queue = latest.map_or_else(|| scheduling::default_queue(&self.device), Ok)?;
        // SAFETY: the stream follows every use, the host has waited where the kind needs it, and no
        // view is left to make another.
        queue.issue([&self.whole(address, size)], |raw, _| unsafe { raw.free(kind, size, address) })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Err(error) = self.release() {
            // Work may still be running, so a foreign owner must not free the memory either.
            mem::forget(mem::replace(&mut self.origin, Origin::Empty));
            tell::try_log(log::Level::Debug, &format!("a buffer was not freed: {error}"));
        }
    }
}
