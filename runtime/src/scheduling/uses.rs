//! What one piece of work, or the host, does to some memory.

use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard};

#[cfg(any(test, feature = "nccl"))]
use super::taint::Inputs;
use super::{Footprint, History, Queue, Taint, capture};
use crate::drivers::Region;
use crate::{Fault, Result, lock};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    Write,
}

impl Mode {
    pub(super) fn conflicts(self, other: Mode) -> bool {
        self == Mode::Write || other == Mode::Write
    }
}

/// A read or a write of part of some memory.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    history: &'a Mutex<History>,
    pub region: Region<'a>,
    pub mode: Mode,
    /// Whether it writes every element and reads none, so that their old taint goes.
    pub overwrites: bool,
    /// The size of a contiguous region. A launch is quicker for finding it where the rank is known.
    pub(super) contiguous_bytes: Option<usize>,
}

impl<'a> Use<'a> {
    #[inline]
    pub fn new(history: &'a Mutex<History>, region: Region<'a>, mode: Mode) -> Self {
        let contiguous_bytes = region.is_contiguous().then(|| region.bytes());
        Use { history, region, mode, overwrites: false, contiguous_bytes }
    }

    /// Locks the history of the whole memory.
    #[inline]
    pub fn history(&self) -> MutexGuard<'a, History> {
        lock(self.history)
    }

    pub fn overwriting(self) -> Self {
        Use { overwrites: true, ..self }
    }

    pub fn is_contiguous(&self) -> bool {
        self.contiguous_bytes.is_some()
    }

    #[inline]
    pub(super) fn footprint(&self) -> Footprint {
        match self.contiguous_bytes {
            Some(bytes) => Footprint::span(self.region.address, self.region.address + bytes as u64),
            None => Footprint::of(self.region),
        }
    }

    /// The launches that its elements depend on, and that may have faulted.
    pub fn taint(&self) -> Taint {
        self.history().taint_of(&self.footprint())
    }

    /// Makes its elements depend on these launches too.
    #[cfg(any(test, feature = "nccl"))]
    pub fn add_taint(&self, queue: &Queue, mut taint: Taint) {
        self.history().pass_taint(self, &mut Inputs::new(queue.log(), &mut taint));
    }

    /// Waits until the host may make this use, and claims the faults on which its elements depend.
    /// Returns the stream that last wrote any of them.
    ///
    /// The other faults of the last writers come with those, unless they are surely another thread's.
    /// Any that came after the write are left for their own data, if there is one to return without.
    pub fn wait_on_host(&self) -> Result<Option<Arc<Queue>>> {
        capture::refuse("access by the host")?;
        let footprint = self.footprint();
        let (earlier, mut taint) = {
            let mut history = self.history();
            history.writes += u64::from(self.mode == Mode::Write);
            (history.conflicting(&footprint, self.mode), history.taint_of(&footprint))
        };
        let writes = || earlier.iter().filter(|past| past.mode == Mode::Write && !past.disowned);
        let mut later = Taint::default();
        for write in writes() {
            let is_doubtful = write.merged && write.queue.default_of().is_none();
            if !is_doubtful && !write.queue.is_another_threads() {
                write.queue.drain()?;
                taint.add(write.queue.log(), (0, write.number));
                later.add(write.queue.log(), (write.number, u64::MAX));
            }
            if !write.merged && write.footprint.covers(&footprint) {
                break;
            }
        }
        for past in &earlier {
            past.queue.wait_for(past.number)?;
        }
        taint.claim().and_then(|()| later.claim())?;
        Ok(writes().next().map(|write| write.queue.clone()))
    }

    /// Waits until the host may make this use, and gives a fault on which its elements depend
    /// without claiming it.
    pub fn peek_fault(&self) -> Result<Option<Fault>> {
        let earlier = self.history().conflicting(&self.footprint(), self.mode);
        earlier.iter().try_for_each(|past| past.queue.wait_for(past.number))?;
        Ok(self.taint().peek())
    }

    /// Whether one use writes bytes that the other uses. Borrows rule that out, unless a foreign
    /// pointer leads into another allocation.
    pub fn clashes(&self, other: &Use<'_>) -> bool {
        self.mode.conflicts(other.mode)
            && !ptr::eq(self.history, other.history)
            && self.footprint().overlaps(&other.footprint())
    }

    /// Whether a borrow that allows this use surely allows `other`.
    pub fn permits(&self, other: &Use<'_>) -> bool {
        ptr::eq(self.history, other.history)
            && (self.mode == Mode::Write || other.mode == Mode::Read)
            && self.footprint().covers(&other.footprint())
    }
}
