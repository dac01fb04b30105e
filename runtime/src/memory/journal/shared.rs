//! Lets a tape keep a buffer's values without copying them, until something is about to write the buffer.
//!
//! Only a GPU's memory is shared. A writer waits for the tape to hand its work over, and on the CPU that
//! is to run it, during which the tape's own thread may take on the writer's job.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex, Weak};

use super::Mirror;
use crate::drivers::Region;
use crate::memory::{Access, Allocation};
use crate::scheduling::{Mode, capture};
use crate::{Result, Stream, lock};

/// Values that never change, though their memory may be a buffer's too.
pub(crate) struct CopyOnWrite {
    /// It makes the copy.
    stream: Stream,
    /// An error if there was no room for that.
    mirror: Mutex<Result<Arc<Mirror>>>,
}

/// Those whose values are in one allocation.
#[derive(Default)]
pub(crate) struct Sharers {
    are_any: AtomicBool,
    all: Mutex<Vec<Weak<CopyOnWrite>>>,
}

impl CopyOnWrite {
    pub fn new(stream: &Stream, mirror: Mirror) -> Arc<CopyOnWrite> {
        let mirror = Mutex::new(Ok(Arc::new(mirror)));
        Arc::new(CopyOnWrite { stream: stream.attached(None), mirror })
    }

    /// The values of a whole buffer, as the counterparts of the addresses from `start`. No write to it
    /// may be under way.
    pub fn share(stream: &Stream, buffer: Access<'_>, start: u64) -> Option<Arc<CopyOnWrite>> {
        can_be_shared(buffer).then(|| {
            let shared = CopyOnWrite::new(stream, Mirror::over(buffer, start));
            buffer.allocation.sharers.add(&shared);
            shared
        })
    }

    /// Its memory and the address there, for a new buffer of the counterparts of `region`. `None` unless
    /// those are all of it, and no buffer has it yet.
    pub fn give_out(self: &Arc<Self>, region: Region<'_>) -> Option<(Arc<Allocation>, u64)> {
        let mirror = lock(&self.mirror);
        let all = mirror.as_ref().ok().filter(|it| it.span == region.span())?;
        let all = all.access(region, Mode::Read);
        (can_be_shared(all) && !all.allocation.sharers.are_any.load(Acquire)).then(|| {
            all.allocation.sharers.add(self);
            (all.allocation.clone(), all.region.address)
        })
    }

    /// Where the values are, to be read. A writer of the buffer waits until this is dropped.
    pub fn pin(&self) -> Result<Arc<Mirror>> {
        lock(&self.mirror).clone()
    }

    fn move_out(&self) {
        let mut mirror = lock(&self.mirror);
        let Ok(old) = mirror.clone() else { return };
        *mirror = old.copied(&self.stream, old.span.clone()).map(Arc::new);
        drop(mirror);
        while Arc::strong_count(&old) > 1 {
            std::thread::yield_now();
        }
        std::sync::atomic::fence(Acquire);
    }
}

fn can_be_shared(access: Access<'_>) -> bool {
    access.allocation.device().is_gpu() && access.allocation.is_just(access.region)
}

impl Sharers {
    fn add(&self, sharer: &Arc<CopyOnWrite>) {
        let mut all = lock(&self.all);
        all.retain(|it| it.strong_count() > 0);
        all.push(Arc::downgrade(sharer));
        self.are_any.store(true, Release);
    }

    /// Gives each a copy of its own, so that the allocation may be written.
    #[inline]
    pub fn evict(&self) {
        if self.are_any.load(Acquire) {
            self.evict_now();
        }
    }

    #[cold]
    fn evict_now(&self) {
        // What is captured writes only when it is replayed.
        if !capture::is_active() {
            let mut all = lock(&self.all);
            all.drain(..).filter_map(|it| it.upgrade()).for_each(|it| it.move_out());
            self.are_any.store(false, Release);
        }
    }
}

/// Whether anything holds an allocation, besides those that share it and this reference.
pub(crate) fn has_owner(allocation: &Arc<Allocation>) -> bool {
    let all = lock(&allocation.sharers.all);
    let sharers = Vec::from_iter(all.iter().filter_map(Weak::upgrade));
    Arc::strong_count(allocation) > 1 + sharers.len()
}
