//! Numbers a stream's work, orders it after the conflicting work of other streams, and passes the
//! taint of what it reads to what it writes.

use std::any::Any;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, ThreadId};

use super::taint::Inputs;
use super::timer::StreamTimer;
use super::{Mode, Taint, Use, capture};
use crate::drivers::{Backend, FaultLog, RawStream};
use crate::profiler::Work;
use crate::{Result, lock};

/// A stream's state. Its work is numbered from 1.
pub(crate) struct Queue {
    raw: Box<dyn RawStream>,
    log: Arc<FaultLog>,
    /// Times the work, if `CHALCO_PROFILE` is set.
    timer: Option<Arc<StreamTimer>>,
    asynchronous: bool,
    default_of: Option<ThreadId>,
    closed: AtomicBool,
    /// All work up to this number has been handed to the device.
    issued: AtomicU64,
    /// All work up to this number is known to have finished.
    finished: AtomicU64,
    /// Locked while work is added.
    issuing: Mutex<Issuing>,
    /// The launches of other streams on which its work has depended.
    consumed: Mutex<Taint>,
}

#[derive(Default)]
struct Issuing {
    /// The work of other queues that this one already follows.
    followed: Vec<(Weak<Queue>, u64)>,
    /// Empty between calls. It is kept so that a launch needn't allocate.
    inputs: Taint,
    partner: Option<Arc<dyn Partner>>,
}

/// Another library's stream, whose work and a queue's run in the order given.
pub(crate) trait Partner: Any + Send + Sync {
    /// Its `CUstream`.
    #[cfg(feature = "__driver")]
    fn handle(&self) -> *mut std::ffi::c_void;

    /// Makes `stream` wait for the partner's work so far.
    fn lead(&self, stream: &dyn RawStream) -> Result<()>;

    /// Makes the partner wait for the stream's work so far.
    fn follow(&self, stream: &dyn RawStream) -> Result<()>;
}

#[derive(Clone, Copy, PartialEq)]
enum WorkKind {
    /// Allocating, freeing and staging, which no partner needs to know of.
    Internal,
    Plain,
    MayFault,
}

/// The uses of memory that one piece of work makes.
pub(crate) trait Uses<'a>: IntoIterator<Item = &'a Use<'a>, IntoIter: Clone> {}

impl<'a, A: IntoIterator<Item = &'a Use<'a>, IntoIter: Clone>> Uses<'a> for A {}

impl Queue {
    pub fn new(backend: &'static dyn Backend, default_of: Option<ThreadId>) -> Result<Queue> {
        Queue::on(backend, backend.new_stream()?, default_of)
    }

    pub fn on(
        backend: &'static dyn Backend,
        raw: Box<dyn RawStream>,
        default_of: Option<ThreadId>,
    ) -> Result<Queue> {
        let (asynchronous, log) = (backend.is_gpu(), raw.log().clone());
        if !asynchronous {
            log.close();
        }
        Ok(Queue {
            timer: StreamTimer::new(backend, &*raw, default_of.is_some())?,
            raw,
            log,
            asynchronous,
            default_of,
            closed: AtomicBool::new(false),
            issued: AtomicU64::new(0),
            finished: AtomicU64::new(if asynchronous { 0 } else { u64::MAX }),
            issuing: Mutex::default(),
            consumed: Mutex::default(),
        })
    }

    /// Adds a launch or a replay that makes `uses`. What it writes depends on its fault.
    #[inline]
    pub fn launch<'a>(
        self: &Arc<Self>,
        uses: impl Uses<'a>,
        work: impl FnOnce(&dyn RawStream, u64) -> Result<()>,
    ) -> Result<()> {
        self.add(WorkKind::MayFault, uses.into_iter(), work)
    }

    /// Adds work that can't fault, and that a capture must neither hold nor let run.
    pub fn submit<'a, R>(
        self: &Arc<Self>,
        uses: impl Uses<'a>,
        work: impl FnOnce(&dyn RawStream, u64) -> Result<R>,
    ) -> Result<R> {
        capture::refuse("an event, or a call into another library,")?;
        self.add(WorkKind::Plain, uses.into_iter(), work)
    }

    /// Adds an allocation, a free, or a piece of a copy that has been submitted.
    pub fn issue<'a, R>(
        self: &Arc<Self>,
        uses: impl Uses<'a>,
        work: impl FnOnce(&dyn RawStream, u64) -> Result<R>,
    ) -> Result<R> {
        self.add(WorkKind::Internal, uses.into_iter(), work)
    }

    /// Adds work that makes `uses`, after whatever conflicts with them on other streams.
    ///
    /// Uses are recorded first, so that work which fails half-way is still waited for. No other
    /// thread can need it in between, as the caller's borrows rule out a conflicting use.
    #[inline]
    fn add<'a, R>(
        self: &Arc<Self>,
        kind: WorkKind,
        uses: impl Iterator<Item = &'a Use<'a>> + Clone,
        work: impl FnOnce(&dyn RawStream, u64) -> Result<R>,
    ) -> Result<R> {
        if !self.asynchronous {
            return self.run_now(uses, work);
        }
        let mut issuing = lock(&self.issuing);
        let Issuing { followed, inputs: others, partner } = &mut *issuing;
        let partner = partner.as_deref().filter(|_| kind != WorkKind::Internal);
        if let Some(partner) = partner {
            partner.lead(&*self.raw)?;
        }
        let number = self.issued.load(Acquire) + 1;
        let mut inputs = Inputs::new(&self.log, others);
        if kind == WorkKind::MayFault {
            inputs.add_own((number, number));
        }

        // An output is tainted while its history is locked, and again below if that was too early.
        let (mut borrows, mut has_written, mut is_stale) = (false, false, false);
        // A boxed error keeps the result in registers.
        let mut result = (|| {
            for used in uses.clone() {
                let mut history = used.history();
                borrows |= history.is_borrowed;
                let follow = |other: &Arc<Queue>, last| self.follow(other, last, followed);
                history.record(used, self, number, follow)?;
                if used.overwrites {
                    is_stale = true;
                } else {
                    is_stale |= history.pass_taint(used, &mut inputs) && has_written;
                    has_written |= used.mode == Mode::Write;
                }
            }
            work(&*self.raw, number).map_err(Box::new)
        })();
        if is_stale {
            taint_outputs(uses, &mut inputs, result.is_ok());
        }
        self.consume(others);
        self.issued.store(number, Release);
        if let Some(partner) = partner {
            result = partner.follow(&*self.raw).map_err(Box::new).and(result);
        }
        if borrows {
            drop(issuing);
            self.synchronize()?;
        }
        result.map_err(|error| *error)
    }

    /// No lock is held: while a CPU kernel runs, its thread may take on other pooled jobs.
    #[inline(never)]
    fn run_now<'a, R>(
        self: &Arc<Self>,
        uses: impl Iterator<Item = &'a Use<'a>> + Clone,
        work: impl FnOnce(&dyn RawStream, u64) -> Result<R>,
    ) -> Result<R> {
        let (number, mut others) = (self.issued.fetch_add(1, AcqRel) + 1, Taint::default());
        let mut inputs = Inputs::new(&self.log, &mut others);
        for used in uses.clone() {
            let mut history = used.history();
            history.record(used, self, number, |_, _| Ok(()))?;
            if !used.overwrites {
                history.read_taint(used, &mut inputs);
            }
        }
        let result = work(&*self.raw, number);
        if self.log.first_suspect(number, number).is_some() {
            inputs.add_own((number, number));
        }
        taint_outputs(uses, &mut inputs, result.is_ok());
        self.consume(&mut others);
        result
    }

    #[inline]
    fn consume(&self, others: &mut Taint) {
        if !others.is_empty() {
            let mut consumed = lock(&self.consumed);
            consumed.prune();
            consumed.merge(others);
            others.clear();
        }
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

    pub fn partner(&self) -> Option<Arc<dyn Partner>> {
        lock(&self.issuing).partner.clone()
    }

    /// Its partner, which is `new` if it had none. That one follows the work so far.
    #[cfg(feature = "__driver")]
    pub fn partner_or(&self, new: Arc<dyn Partner>) -> Result<Arc<dyn Partner>> {
        let partner = &mut lock(&self.issuing).partner;
        if partner.is_none() {
            new.follow(&*self.raw)?;
        }
        Ok(partner.get_or_insert(new).clone())
    }

    /// The stream, for what is no work and touches no memory.
    pub fn raw(&self) -> &dyn RawStream {
        &*self.raw
    }

    pub fn log(&self) -> &Arc<FaultLog> {
        &self.log
    }

    #[inline]
    pub fn timer(&self) -> Option<&StreamTimer> {
        self.timer.as_deref()
    }

    /// Calls `issue`, which gives `work` to the stream, inside a range and between two events.
    ///
    /// Called within [`submit`](Self::submit), it leaves out the time spent waiting for other streams.
    #[inline]
    pub fn observe(&self, work: Work, issue: impl FnOnce() -> Result<()>) -> Result<()> {
        let _range = work.annotate();
        match self.timer() {
            None => issue(),
            Some(timer) => timer.time(self.raw(), work, issue),
        }
    }

    /// The number of its latest work.
    pub fn issued(&self) -> u64 {
        self.issued.load(Acquire)
    }

    pub fn has_finished(&self, number: u64) -> bool {
        self.finished.load(Acquire) >= number
    }

    /// Like `has_finished`, but asks the device if need be. It never waits.
    pub fn poll(&self, number: u64) -> bool {
        let issued = self.issued.load(Acquire);
        if !self.has_finished(number) && self.raw.is_idle() {
            self.note_finished(issued);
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
        self.log.collect_up_to(number);
        self.finished.fetch_max(number, AcqRel);
    }

    /// Waits for the work of this number, and leaves any fault in place.
    pub fn wait_for(&self, number: u64) -> Result<()> {
        if self.has_finished(number) { Ok(()) } else { self.drain() }
    }

    /// Waits for all the work so far, and claims its faults and those of the data that it read.
    pub fn synchronize(&self) -> Result<()> {
        self.drain()?;
        self.taint_up_to(u64::MAX).claim()
    }

    /// Its launches up to this number, and those of other streams on which its work has depended.
    pub fn taint_up_to(&self, number: u64) -> Taint {
        let mut taint = {
            let mut consumed = lock(&self.consumed);
            consumed.prune();
            consumed.clone()
        };
        taint.add(&self.log, (0, number));
        taint
    }

    pub fn default_of(&self) -> Option<ThreadId> {
        self.default_of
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

    /// Whether its handles are gone, and nobody will need to wait for the work of this number.
    pub fn is_spent(&self, number: u64) -> bool {
        self.closed.load(Acquire) && self.poll(number)
    }
}

/// Taints what some work has written. Work that failed may have left old contents in place.
#[inline(never)]
fn taint_outputs<'a>(
    uses: impl Iterator<Item = &'a Use<'a>>,
    inputs: &mut Inputs<'_>,
    has_succeeded: bool,
) {
    for used in uses.filter(|used| used.mode == Mode::Write) {
        let mut history = used.history();
        if !has_succeeded {
            history.read_taint(used, inputs);
        }
        history.write_taint(used, inputs);
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let _ = self.drain();
        self.log.end();
    }
}
