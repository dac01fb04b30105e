//! Which streams have used which parts of an allocation, and so who must wait for whom.
//!
//! Recording a use only notes its stream and its number there. No event is made until another
//! stream turns out to need one.

use std::sync::Arc;

use smallvec::SmallVec;

use super::taint::{Inputs, TaintedParts};
use super::{Footprint, Mode, Queue, Taint, Use};
use crate::Result;

/// Past this many records, those of one stream and mode are merged into one.
const MAX_USES_PER_STREAM: usize = 8;

/// The latest use of some bytes by one stream.
#[derive(Clone)]
pub(super) struct RecordedUse {
    pub queue: Arc<Queue>,
    pub number: u64,
    pub footprint: Footprint,
    pub mode: Mode,
    /// Whether the footprint is a hull, which may hold bytes that weren't used.
    pub merged: bool,
    /// Whether an earlier owner of the memory left it. It orders work, but passes on no fault.
    pub disowned: bool,
}

impl RecordedUse {
    fn is_by(&self, queue: &Arc<Queue>, mode: Mode) -> bool {
        self.mode == mode && Arc::ptr_eq(&self.queue, queue)
    }

    fn conflicts(&self, footprint: &Footprint, mode: Mode) -> bool {
        self.mode.conflicts(mode) && self.footprint.meets(footprint)
    }
}

pub(crate) struct History {
    /// Whether the memory may be freed as soon as a call that uses it returns, so that each must wait.
    pub(super) is_borrowed: bool,
    /// How often it has been written, and passed to another owner. A tape tells its contents by these.
    pub writes: u64,
    pub owners: u64,
    /// Writes are in order, oldest first.
    uses: Vec<RecordedUse>,
    /// The last read and the last write, unless another stream has come since or the records moved.
    shortcuts: [Option<Shortcut>; 2],
    taint: TaintedParts,
}

/// A contiguous use, and the index of its record.
#[derive(Clone, Copy)]
struct Shortcut {
    address: u64,
    bytes: usize,
    index: usize,
}

impl History {
    pub fn new(is_borrowed: bool) -> History {
        History {
            is_borrowed,
            writes: 0,
            owners: 0,
            uses: Vec::with_capacity(4),
            shortcuts: [None; 2],
            taint: TaintedParts::default(),
        }
    }

    pub fn latest_queue(&self) -> Option<Arc<Queue>> {
        self.uses.last().map(|past| past.queue.clone())
    }

    /// Waits for every use, and leaves faults to their streams.
    pub fn wait(&self) -> Result<()> {
        self.uses.iter().try_for_each(|past| past.queue.wait_for(past.number))
    }

    /// Readies the memory for another owner, who must follow these uses but not hear of their faults.
    pub fn disown(&mut self) {
        self.owners += 1;
        self.taint.clear();
        self.shortcuts = [None; 2];
        self.uses.retain_mut(|past| {
            past.disowned = true;
            !past.queue.has_finished(past.number)
        });
    }

    /// Whether `queue` could use the memory without following another.
    pub fn is_free_for(&self, queue: &Arc<Queue>, is_done: fn(&Queue, u64) -> bool) -> bool {
        let mut others = self.uses.iter().filter(|past| !Arc::ptr_eq(&past.queue, queue));
        others.all(|past| is_done(&past.queue, past.number))
    }

    /// The uses that must come before a new one of these bytes, newest first.
    pub(super) fn conflicting(
        &self,
        footprint: &Footprint,
        mode: Mode,
    ) -> SmallVec<[RecordedUse; 2]> {
        self.uses.iter().rev().filter(|past| past.conflicts(footprint, mode)).cloned().collect()
    }

    pub(super) fn taint_of(&self, footprint: &Footprint) -> Taint {
        self.taint.taint_of(footprint)
    }

    /// Adds the taint of a use's elements to `inputs`, and says whether any of it is new.
    #[inline]
    pub(super) fn read_taint(&self, used: &Use<'_>, inputs: &mut Inputs<'_>) -> bool {
        !self.taint.is_empty() && self.taint.read(&used.footprint(), inputs)
    }

    pub(super) fn write_taint(&mut self, used: &Use<'_>, inputs: &Inputs<'_>) {
        self.taint.write(&used.footprint(), inputs);
    }

    /// Reads the taint, and if the use is a write, then writes that of all the inputs so far.
    #[inline(always)]
    pub(super) fn pass_taint(&mut self, used: &Use<'_>, inputs: &mut Inputs<'_>) -> bool {
        match used.mode {
            Mode::Read => self.read_taint(used, inputs),
            Mode::Write => self.taint.update(&used.footprint(), inputs),
        }
    }

    /// Notes that a use is work `number` of `queue`, after calling `follow` with each piece of
    /// unfinished work on another queue that has to come first.
    #[inline]
    pub(super) fn record(
        &mut self,
        used: &Use<'_>,
        queue: &Arc<Queue>,
        number: u64,
        follow: impl FnMut(&Arc<Queue>, u64) -> Result<()>,
    ) -> Result<()> {
        self.writes += u64::from(used.mode == Mode::Write);
        if self.repeat(used, queue, number) {
            return Ok(());
        }
        self.record_anew(used, queue, number, follow)
    }

    /// Renumbers the record of a use that a stream makes again, which needs no further ordering.
    /// Most launches go this way.
    #[inline]
    fn repeat(&mut self, used: &Use<'_>, queue: &Arc<Queue>, number: u64) -> bool {
        let Some(Shortcut { address, bytes, index }) = self.shortcuts[used.mode as usize] else {
            return false;
        };
        let past = &mut self.uses[index];
        let repeats = Arc::ptr_eq(&past.queue, queue)
            && (address, Some(bytes)) == (used.region.address, used.contiguous_bytes);
        if repeats {
            past.number = past.number.max(number);
        }
        repeats
    }

    #[inline(never)]
    fn record_anew(
        &mut self,
        used: &Use<'_>,
        queue: &Arc<Queue>,
        number: u64,
        mut follow: impl FnMut(&Arc<Queue>, u64) -> Result<()>,
    ) -> Result<()> {
        let (footprint, mode) = (used.footprint(), used.mode);
        for past in self.uses.iter().filter(|past| !Arc::ptr_eq(&past.queue, queue)) {
            if !past.queue.has_finished(past.number) && past.conflicts(&footprint, mode) {
                follow(&past.queue, past.number)?;
            }
        }
        for shortcut in &mut self.shortcuts {
            shortcut.take_if(|last| !Arc::ptr_eq(&self.uses[last.index].queue, queue));
        }
        let index = self.insert(queue, number, footprint, mode);
        let address = used.region.address;
        self.shortcuts[mode as usize] =
            used.contiguous_bytes.map(|bytes| Shortcut { address, bytes, index });
        Ok(())
    }

    /// Renumbers or adds a record, and returns its index.
    fn insert(
        &mut self,
        queue: &Arc<Queue>,
        number: u64,
        footprint: Footprint,
        mode: Mode,
    ) -> usize {
        let is_same = |past: &RecordedUse| past.is_by(queue, mode) && past.footprint == footprint;
        if let Some(index) = self.uses.iter().rposition(is_same) {
            let past = &mut self.uses[index];
            (past.number, past.merged, past.disowned) = (past.number.max(number), false, false);
            if mode == Mode::Read || index + 1 == self.uses.len() {
                return index;
            }
            self.uses[index..].rotate_left(1);
        } else {
            self.add(queue, number, footprint, mode);
        }
        self.shortcuts = [None; 2];
        self.uses.len() - 1
    }

    fn add(&mut self, queue: &Arc<Queue>, number: u64, footprint: Footprint, mode: Mode) {
        let is_alike = |past: &RecordedUse| past.is_by(queue, mode);
        self.uses.retain(|past| {
            let replaced = is_alike(past) && footprint.covers(&past.footprint);
            !replaced && !past.queue.is_spent(past.number)
        });
        if self.uses.iter().filter(|past| is_alike(past)).count() >= MAX_USES_PER_STREAM {
            self.merge(is_alike);
        }
        let queue = queue.clone();
        self.uses.push(RecordedUse {
            queue,
            number,
            footprint,
            mode,
            merged: false,
            disowned: false,
        });
    }

    /// Replaces some records of one stream and mode by their hull.
    fn merge(&mut self, is_chosen: impl Fn(&RecordedUse) -> bool) {
        let hull =
            self.uses.extract_if(.., |past| is_chosen(past)).reduce(|hull, past| RecordedUse {
                number: hull.number.max(past.number),
                footprint: hull.footprint.hull(&past.footprint),
                disowned: hull.disowned && past.disowned,
                ..hull
            });
        self.uses.extend(hull.map(|hull| RecordedUse { merged: true, ..hull }));
    }
}
