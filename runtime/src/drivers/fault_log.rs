//! The faults of one stream that the program has yet to be given.

use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use crate::base::tell;
use crate::{Fault, lock};

/// Further faults are only counted, in the last record.
const MAX_RECORDS: usize = 256;

/// Holds the faults of dropped streams, once some data depends on too many of those. Each has the
/// number 1.
pub(crate) static POOLED: LazyLock<Arc<FaultLog>> = LazyLock::new(|| {
    let log = FaultLog::default();
    log.close();
    Arc::new(log)
});

/// Where a device leaves the faults of a stream's launches.
pub(crate) trait Inbox: Send + Sync {
    /// Moves out each fault that has arrived, with its launch's number. The launches numbered up to
    /// `finished` are over, and need no further look.
    fn collect(&self, finished: u64, found: &mut dyn FnMut(u64, Fault));
}

/// It outlives its stream for as long as any data depends on it, and then reports what is left.
#[derive(Default)]
pub(crate) struct FaultLog {
    /// The faults of all work up to this number have been collected.
    collected: AtomicU64,
    /// The greatest number that has had a fault, taken or not.
    last_faulted: AtomicU64,
    /// It stays set once they are pooled.
    has_records: AtomicBool,
    has_lost_stream: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    records: Vec<Record>,
    inbox: Option<Arc<dyn Inbox>>,
    /// Whether the records have moved to [`POOLED`].
    is_pooled: bool,
}

struct Record {
    numbers: RangeInclusive<u64>,
    fault: Fault,
}

impl Record {
    fn is_within(&self, numbers: &RangeInclusive<u64>) -> bool {
        self.numbers.start() <= numbers.end() && numbers.start() <= self.numbers.end()
    }
}

impl FaultLog {
    #[cfg(feature = "__driver")]
    pub fn with_inbox(inbox: Arc<dyn Inbox>) -> FaultLog {
        let log = FaultLog::default();
        lock(&log.state).inbox = Some(inbox);
        log
    }

    /// Adds the fault of the launch with this number.
    pub fn add(&self, number: u64, fault: Fault) {
        self.push(&mut lock(&self.state).records, number, fault);
    }

    fn push(&self, records: &mut Vec<Record>, number: u64, fault: Fault) {
        match records.get_mut(MAX_RECORDS - 1) {
            Some(Record { numbers, fault: first }) => {
                *numbers = number.min(*numbers.start())..=number.max(*numbers.end());
                first.absorb(fault);
            }
            None => records.push(Record { numbers: number..=number, fault }),
        }
        self.has_records.store(true, Release);
        self.last_faulted.fetch_max(number, Release);
    }

    pub fn last_faulted(&self) -> u64 {
        self.last_faulted.load(Acquire)
    }

    fn collect(&self, finished: u64) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        let State { records, inbox, .. } = &mut *state;
        if let Some(inbox) = inbox {
            inbox.collect(finished, &mut |number, fault| self.push(records, number, fault));
        }
        self.collected.fetch_max(finished, Release);
        state
    }

    /// Collects the faults of the work up to this number, which has finished.
    pub fn collect_up_to(&self, finished: u64) {
        if self.collected.load(Acquire) < finished {
            drop(self.collect(finished));
        }
    }

    /// Notes that no launch will be left running when its call has returned.
    pub fn close(&self) {
        let _inbox = lock(&self.state).inbox.take();
        self.collected.store(u64::MAX, Release);
    }

    /// Notes that the stream is gone, and has been waited for.
    pub fn end(&self) {
        self.close();
        self.has_lost_stream.store(true, Release);
    }

    /// If the stream is gone and has left faults, moves them to [`POOLED`]. Says whether it has.
    pub fn pool(&self) -> bool {
        if !self.has_lost_stream.load(Acquire) {
            return false;
        }
        let mut state = lock(&self.state);
        state.is_pooled |= !state.records.is_empty();
        state.records.drain(..).for_each(|record| POOLED.add(1, record.fault));
        state.is_pooled
    }

    /// The first of these numbers that has a fault here, or may yet get one.
    #[inline]
    pub fn first_suspect(&self, first: u64, last: u64) -> Option<u64> {
        let collected = self.collected.load(Acquire);
        let pending = (collected < last).then(|| first.max(collected + 1));
        if self.has_records.load(Acquire) {
            return self.first_recorded(first..=last).into_iter().chain(pending).min();
        }
        pending
    }

    #[cold]
    fn first_recorded(&self, numbers: RangeInclusive<u64>) -> Option<u64> {
        let state = lock(&self.state);
        if state.is_pooled {
            return POOLED.first_suspect(1, 1).map(|_| *numbers.start());
        }
        let within = state.records.iter().filter(|record| record.is_within(&numbers));
        within.map(|record| *record.numbers.start().max(numbers.start())).min()
    }

    /// Moves the faults that these launches have had so far into `taken`.
    pub fn take(&self, numbers: RangeInclusive<u64>, taken: &mut Option<Fault>) {
        if self.first_suspect(*numbers.start(), *numbers.end()).is_none() {
            return;
        }
        let State { records, is_pooled, .. } = &mut *self.collect(0);
        if *is_pooled {
            return POOLED.take(1..=1, taken);
        }
        for Record { fault, .. } in records.extract_if(.., |record| record.is_within(&numbers)) {
            match taken {
                Some(first) => first.absorb(fault),
                None => *taken = Some(fault),
            }
        }
        self.has_records.store(!records.is_empty(), Release);
    }

    /// A copy of the first fault that these launches have had so far. It stays to be taken.
    pub fn peek(&self, numbers: RangeInclusive<u64>) -> Option<Fault> {
        let state = self.collect(0);
        if state.is_pooled {
            return POOLED.peek(1..=1);
        }
        let record = state.records.iter().find(|record| record.is_within(&numbers));
        record.map(|record| record.fault.clone())
    }

    /// Tells the user of the faults that no wait will return.
    pub fn report_unclaimed(&self) {
        let mut left = None;
        self.take(0..=u64::MAX, &mut left);
        if let Some(fault) = left {
            tell::alert(&format!("a kernel faulted, and nothing waited on its stream: {fault}"));
        }
    }
}

impl Drop for FaultLog {
    fn drop(&mut self) {
        if !lock(&self.state).is_pooled {
            self.report_unclaimed();
        }
    }
}
