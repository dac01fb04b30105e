//! Numbers a stream's work, and orders it after the conflicting work of other streams.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, ThreadId};

use super::unclaimed;
use crate::backend::{Backend, RawStream};
use crate::graph::capture;
use crate::memory::Access;
use crate::profile::Track;
use crate::{Error, Fault, Result, lock};

/// A stream's state. Its work is numbered from 1.
pub(crate) struct Queue {
    raw: Box<dyn RawStream>,
    /// Times the work, if `CHALCO_PROFILE` is set.
    track: Option<Arc<Track>>,
    asynchronous: bool,
    default_of: Option<ThreadId>,
    closed: AtomicBool,
    /// All work up to this number has been handed to the device.
    issued: AtomicU64,
    /// All work up to this number is known to have finished.
    finished: AtomicU64,
    /// The work of other queues that this one already follows. Locked while work is added.
    followed: Mutex<Vec<(Weak<Queue>, u64)>>,
}

impl Queue {
    pub fn new(backend: &'static dyn Backend, default_of: Option<ThreadId>) -> Result<Queue> {
        Queue::on(backend, backend.new_stream()?, default_of)
    }

    pub fn on(
        backend: &'static dyn Backend,
        raw: Box<dyn RawStream>,
        default_of: Option<ThreadId>,
    ) -> Result<Queue> {
        let asynchronous = backend.is_gpu();
        Ok(Queue {
            track: Track::new(backend, &*raw, default_of.is_some())?,
            raw,
            asynchronous,
            default_of,
            closed: AtomicBool::new(false),
            issued: AtomicU64::new(0),
            finished: AtomicU64::new(if asynchronous { 0 } else { u64::MAX }),
            followed: Mutex::default(),
        })
    }

    /// [`issue`](Self::issue), for work that a capture must neither hold nor let run.
    pub fn submit<'a, R>(
        self: &Arc<Self>,
        accesses: impl IntoIterator<Item = &'a Access<'a>>,
        work: impl FnOnce(&dyn RawStream, u64) -> Result<R>,
    ) -> Result<R> {
        capture::refuse("an event, or a call into another library,")?;
        self.issue(accesses, work)
    }

    /// Adds work that makes `accesses`, after whatever conflicts with them on other streams.
    ///
    /// Accesses are noted first, so that work which fails half-way is still waited for. No other
    /// thread can need it in between, as the caller's borrows rule out a conflicting access.
    pub fn issue<'a, R>(
        self: &Arc<Self>,
        accesses: impl IntoIterator<Item = &'a Access<'a>>,
        work: impl FnOnce(&dyn RawStream, u64) -> Result<R>,
    ) -> Result<R> {
        if !self.asynchronous {
            // No lock is held: while a CPU kernel runs, its thread may take on other pooled jobs.
            let number = self.issued.fetch_add(1, AcqRel) + 1;
            for access in accesses {
                access.record(self, number, |_, _| Ok(()))?;
            }
            return work(&*self.raw, number);
        }
        let mut followed = lock(&self.followed);
        let number = self.issued.load(Acquire) + 1;
        let mut borrows = false;
        let ordered = accesses.into_iter().try_for_each(|access| {
            borrows |= access.allocation.terms().borrowed;
            access.record(self, number, |other, needed| self.follow(other, needed, &mut followed))
        });
        let result = ordered.and_then(|()| work(&*self.raw, number));
        self.issued.store(number, Release);
        if borrows {
            drop(followed);
            self.synchronize()?;
        }
        result
    }

    #[inline(never)]
    fn follow(
        &self,
        other: &Arc<Queue>,
        needed: u64,
        followed: &mut Vec<(Weak<Queue>, u64)>,
    ) -> Result<()> {
        let is_other = |queue: &Weak<Queue>| queue.as_ptr() == Arc::as_ptr(other);
        if followed.iter().any(|(queue, number)| is_other(queue) && *number >= needed) {
            return Ok(());
        }
        let issued = other.issued.load(Acquire);
        self.raw.follow(&*other.raw)?;
        followed.retain(|(queue, _)| !is_other(queue) && queue.strong_count() > 0);
        followed.push((Arc::downgrade(other), issued));
        Ok(())
    }

    /// The stream, for what is no work and touches no memory.
    pub fn raw(&self) -> &dyn RawStream {
        &*self.raw
    }

    #[inline]
    pub fn track(&self) -> Option<&Track> {
        self.track.as_deref()
    }

    pub fn has_finished(&self, number: u64) -> bool {
        self.finished.load(Acquire) >= number
    }

    /// Like `has_finished`, but asks the device if need be. It never waits.
    pub fn poll(&self, number: u64) -> bool {
        let issued = self.issued.load(Acquire);
        if !self.has_finished(number) && self.raw.is_idle() {
            self.finished.fetch_max(issued, AcqRel);
        }
        self.has_finished(number)
    }

    /// Waits for all the work so far, and leaves any fault in place.
    pub fn drain(&self) -> Result<()> {
        let issued = self.issued.load(Acquire);
        self.raw.synchronize()?;
        self.note_finished(issued);
        Ok(())
    }

    /// Notes that the work up to this number has been seen to finish.
    pub fn note_finished(&self, number: u64) {
        self.finished.fetch_max(number, AcqRel);
    }

    /// Waits for the work of this number, and leaves any fault in place.
    pub fn wait_for(&self, number: u64) -> Result<()> {
        if self.has_finished(number) { Ok(()) } else { self.drain() }
    }

    /// Waits for all the work so far, and claims its fault.
    pub fn synchronize(&self) -> Result<()> {
        self.drain()?;
        self.claim_fault(u64::MAX)
    }

    /// Waits for the work of this number, and claims a fault from it or from before it.
    pub fn synchronize_up_to(&self, number: u64) -> Result<()> {
        self.wait_for(number)?;
        self.claim_fault(number)
    }

    fn claim_fault(&self, latest: u64) -> Result<()> {
        self.raw.take_fault(latest).map_or(Ok(()), |fault| Err(Error::Fault(fault)))
    }

    /// The fault of a stream that has no work left. It never waits.
    pub fn take_fault_if_idle(&self) -> Option<Fault> {
        self.raw.is_idle().then(|| self.raw.take_fault(u64::MAX)).flatten()
    }

    /// The number up to which work is known to have left no fault.
    pub fn faultless_up_to(&self) -> u64 {
        let finished = self.finished.load(Acquire);
        if self.raw.has_fault() { 0 } else { finished }
    }

    pub fn is_default(&self) -> bool {
        self.default_of.is_some()
    }

    pub fn is_another_threads(&self) -> bool {
        self.default_of.is_some_and(|owner| owner != thread::current().id())
    }

    pub fn close(&self) {
        self.closed.store(true, Release);
    }

    /// Whether it has no work left, and can be given no more.
    pub fn is_retired(&self) -> bool {
        self.closed.load(Acquire) && self.poll(self.issued.load(Acquire))
    }

    /// Whether nobody will ever need to wait for the work of this number, or hear of its fault.
    pub fn is_spent(&self, number: u64) -> bool {
        self.closed.load(Acquire)
            && self.issued.load(Acquire) >= number
            && (self.has_finished(number) || self.raw.is_idle())
            && !self.raw.has_fault()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let Err(Error::Fault(fault)) = self.synchronize() {
            unclaimed::report(&fault);
        }
    }
}
