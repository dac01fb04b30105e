//! Which streams have used which parts of an allocation, and so who must wait for whom.
//!
//! A use leaves only a stamp: its stream and its number there. Events are recorded when another
//! stream turns out to need one.

use std::ptr;
use std::sync::Arc;

use smallvec::SmallVec;

use super::array::Parts;
use super::footprint::Footprint;
use super::{Allocation, Region};
use crate::stream::Queue;
use crate::{Error, Result};

/// Past this many marks, those of one stream and mode are merged into one.
const MAX_MARKS_PER_STREAM: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    Write,
}

impl Mode {
    fn conflicts(self, other: Mode) -> bool {
        self == Mode::Write || other == Mode::Write
    }
}

/// A use of part of an allocation.
#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub allocation: &'a Allocation,
    pub region: Region<'a>,
    pub mode: Mode,
}

impl<'a> Access<'a> {
    pub fn new<T, const N: usize>(array: &'a (impl Parts<T, N> + ?Sized), mode: Mode) -> Self {
        let (allocation, layout) = array.parts();
        Access { allocation, region: layout.region(), mode }
    }

    /// Notes that this is work `number` of `queue`, after calling `follow` with each piece of
    /// unfinished work on another queue that has to come first.
    pub fn record(
        &self,
        queue: &Arc<Queue>,
        number: u64,
        mut follow: impl FnMut(&Arc<Queue>, u64) -> Result<()>,
    ) -> Result<()> {
        let footprint = Footprint::of(self.region);
        let mut history = self.allocation.history();
        for mark in &history.marks {
            let pending = !Arc::ptr_eq(&mark.queue, queue) && !mark.queue.has_finished(mark.number);
            if pending && mark.conflicts(&footprint, self.mode) {
                follow(&mark.queue, mark.number)?;
            }
        }
        history.add(queue, number, footprint, self.mode);
        Ok(())
    }

    /// Waits until the host may make this access, and claims the fault of whichever streams last
    /// wrote the region. Returns the latest of those.
    pub fn wait_on_host(&self) -> Result<Option<Arc<Queue>>> {
        let footprint = Footprint::of(self.region);
        let earlier: SmallVec<[Mark; 2]> = {
            let history = self.allocation.history();
            let newest_first = history.marks.iter().rev();
            newest_first.filter(|mark| mark.conflicts(&footprint, self.mode)).cloned().collect()
        };
        let writes = || earlier.iter().filter(|mark| mark.mode == Mode::Write);
        for write in writes() {
            write.queue.synchronize_for_reader(write.number)?;
            if !write.merged && write.footprint.covers(&footprint) {
                break;
            }
        }
        for mark in &earlier {
            mark.queue.wait_for(mark.number)?;
        }
        Ok(writes().next().map(|write| write.queue.clone()))
    }

    /// Whether one access writes bytes that the other uses. Borrows rule that out, unless a foreign
    /// pointer leads into another allocation.
    pub fn clashes(&self, other: &Access<'_>) -> bool {
        self.mode.conflicts(other.mode)
            && !ptr::eq(self.allocation, other.allocation)
            && Footprint::of(self.region).overlaps(&Footprint::of(other.region))
    }

    /// Refuses to write any part of a foreign buffer that has two elements at one address.
    pub fn require_distinct_elements(&self, describe: impl FnOnce() -> String) -> Result<()> {
        if self.mode == Mode::Write && self.allocation.overlaps_itself() {
            let other = "itself: its strides give two elements one address".to_owned();
            return Err(Error::Overlap { written: describe(), other });
        }
        Ok(())
    }
}

/// The latest use of some bytes by one stream.
#[derive(Clone)]
struct Mark {
    queue: Arc<Queue>,
    number: u64,
    footprint: Footprint,
    mode: Mode,
    /// Whether the footprint is a hull, which may hold bytes that weren't used.
    merged: bool,
}

impl Mark {
    /// An empty array conflicts with itself, so that reading it reports its writer's fault.
    fn conflicts(&self, footprint: &Footprint, mode: Mode) -> bool {
        self.mode.conflicts(mode)
            && (self.footprint == *footprint || self.footprint.overlaps(footprint))
    }
}

pub(super) struct History {
    /// Oldest first.
    marks: Vec<Mark>,
}

impl History {
    pub fn new() -> History {
        History { marks: Vec::with_capacity(4) }
    }

    pub fn latest_queue(&self) -> Option<Arc<Queue>> {
        self.marks.last().map(|mark| mark.queue.clone())
    }

    /// Waits for every use, and leaves faults to their streams.
    pub fn wait(&self) -> Result<()> {
        self.marks.iter().try_for_each(|mark| mark.queue.wait_for(mark.number))
    }

    fn add(&mut self, queue: &Arc<Queue>, number: u64, footprint: Footprint, mode: Mode) {
        let is_alike = |mark: &Mark| mark.mode == mode && Arc::ptr_eq(&mark.queue, queue);
        let same =
            self.marks.iter().rposition(|mark| is_alike(mark) && mark.footprint == footprint);
        if let Some(index) = same {
            let mark = &mut self.marks[index];
            (mark.number, mark.merged) = (mark.number.max(number), false);
            return self.marks[index..].rotate_left(1);
        }

        self.marks.retain(|mark| {
            let replaced = is_alike(mark) && footprint.covers(&mark.footprint);
            !replaced && !mark.queue.is_spent(mark.number)
        });
        let mut new = Mark { queue: queue.clone(), number, footprint, mode, merged: false };
        if self.marks.iter().filter(|mark| is_alike(mark)).count() >= MAX_MARKS_PER_STREAM {
            for old in self.marks.extract_if(.., |mark| is_alike(mark)) {
                new.footprint = new.footprint.hull(&old.footprint);
            }
            new.merged = true;
        }
        self.marks.push(new);
    }
}
