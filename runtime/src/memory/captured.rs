//! The memory that a graph uses, and the proof that a replay may use it now.
//!
//! A launch's borrows keep conflicting uses out while it is given to the device. A replay needs the
//! same: each use is either covered by a borrow, or of memory that only graphs can still reach.

use std::collections::BTreeMap;
use std::sync::atomic::{Ordering, fence};
use std::sync::{Arc, Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError, Weak};

use super::{Access, Allocation};
use crate::base::require;
use crate::drivers::SavedRegion;
use crate::scheduling::{Mode, Use};
use crate::{Error, Result, lock};

/// The one reference to an allocation that all graphs share.
struct Kept {
    allocation: Arc<Allocation>,
    /// Stands in for the borrows once the buffer is gone.
    borrows: RwLock<()>,
}

/// By the allocation's address.
static KEPT: Mutex<BTreeMap<usize, Weak<Kept>>> = Mutex::new(BTreeMap::new());

impl Kept {
    fn of(allocation: &Arc<Allocation>) -> Arc<Kept> {
        let mut all = lock(&KEPT);
        let entry = all.entry(Arc::as_ptr(allocation).addr()).or_default();
        entry.upgrade().unwrap_or_else(|| {
            let kept = Arc::new(Kept { allocation: allocation.clone(), borrows: RwLock::new(()) });
            *entry = Arc::downgrade(&kept);
            kept
        })
    }

    /// Whether the buffer is gone, and with it every view and host slice. That is for good.
    fn is_orphan(&self) -> bool {
        self.allocation.sharers.evict();
        let is_orphan = Arc::strong_count(&self.allocation) == 1;
        // What its last owner did comes before the replay.
        fence(Ordering::Acquire);
        is_orphan
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        let (mut all, address) = (lock(&KEPT), Arc::as_ptr(&self.allocation).addr());
        if all.get(&address).is_some_and(|kept| kept.strong_count() == 0) {
            all.remove(&address);
        }
    }
}

pub(crate) struct CapturedUse {
    kept: Arc<Kept>,
    region: SavedRegion,
    mode: Mode,
    name: String,
}

impl CapturedUse {
    pub fn new(access: &Access<'_>, name: String) -> CapturedUse {
        let kept = Kept::of(access.allocation);
        CapturedUse { kept, region: access.region.into(), mode: access.mode, name }
    }

    /// The use that a replay makes.
    pub fn replayed(&self) -> Use<'_> {
        self.kept.allocation.use_of(self.region.region(), self.mode)
    }
}

/// Keeps other graphs from conflicting uses of an orphan.
pub(crate) enum Claim<'a> {
    Read { _guard: RwLockReadGuard<'a, ()> },
    Write { _guard: RwLockWriteGuard<'a, ()> },
}

/// Claims each use that no borrow covers, or fails if one can't be claimed.
pub(crate) fn claim<'a>(
    uses: &'a [CapturedUse],
    is_lent: impl Fn(&Use<'_>) -> bool,
) -> Result<Vec<Claim<'a>>> {
    let mut orphans = BTreeMap::new();
    for used in uses {
        let replayed = used.replayed();
        if replayed.region.is_empty() || is_lent(&replayed) {
            continue;
        }
        let (verb, borrow) = match used.mode {
            Mode::Read => ("reads", "&"),
            Mode::Write => ("writes", "&mut"),
        };
        require!(
            used.kept.is_orphan(),
            "the graph {verb} {}, so its replay must be lent that array, or its buffer, by \
             `{borrow}`",
            used.name
        );
        let strongest = orphans.entry(Arc::as_ptr(&used.kept)).or_insert(used);
        if used.mode == Mode::Write {
            *strongest = used;
        }
    }
    orphans.into_values().map(claim_orphan).collect()
}

/// It doesn't wait: a thread that runs a CPU kernel takes on other jobs, so it may hold the lock.
fn claim_orphan(used: &CapturedUse) -> Result<Claim<'_>> {
    fn unless_busy<G>(attempt: Result<G, TryLockError<G>>) -> Option<G> {
        match attempt {
            Ok(guard) => Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }
    let borrows = &used.kept.borrows;
    let claim = match used.mode {
        Mode::Read => unless_busy(borrows.try_read()).map(|_guard| Claim::Read { _guard }),
        Mode::Write => unless_busy(borrows.try_write()).map(|_guard| Claim::Write { _guard }),
    };
    claim.ok_or_else(|| {
        let name = &used.name;
        let reason = format!(
            "{name} was dropped, and another graph that shares it is being replayed at this moment"
        );
        Error::invalid(reason)
    })
}
