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
use crate::error::require;
use crate::graph::capture;
use crate::stream::Queue;
use crate::taint::{Inputs, Taint, TaintedParts};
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
    /// The same, for a graph to keep. Only an array's access has it.
    pub shared: Option<&'a Arc<Allocation>>,
    pub region: Region<'a>,
    pub mode: Mode,
    /// Whether it writes every element and reads none, so that their old taint goes.
    pub overwrites: bool,
    /// The size of a contiguous region. A launch is quicker for finding it where the rank is known.
    contiguous_bytes: Option<usize>,
}

impl<'a> Access<'a> {
    pub fn new<T, const N: usize>(array: &'a (impl Parts<T, N> + ?Sized), mode: Mode) -> Self {
        let (allocation, layout) = array.parts();
        Access { shared: Some(allocation), ..Access::of_region(allocation, layout.region(), mode) }
    }

    #[inline]
    pub fn of_region(allocation: &'a Allocation, region: Region<'a>, mode: Mode) -> Self {
        let contiguous_bytes = region.is_contiguous().then(|| region.bytes());
        Access { allocation, shared: None, region, mode, overwrites: false, contiguous_bytes }
    }

    pub fn overwriting(self) -> Self {
        Access { overwrites: true, ..self }
    }

    pub fn is_contiguous(&self) -> bool {
        self.contiguous_bytes.is_some()
    }

    #[inline]
    fn footprint(&self) -> Footprint {
        match self.contiguous_bytes {
            Some(bytes) => Footprint::span(self.region.address, self.region.address + bytes as u64),
            None => Footprint::of(self.region),
        }
    }

    /// The launches that its elements depend on, and that may have faulted.
    #[cfg(any(test, feature = "__driver"))]
    pub fn taint(&self) -> Taint {
        self.allocation.history().taint.taint_of(&self.footprint())
    }

    /// Makes its elements depend on these launches too.
    #[cfg(any(test, feature = "nccl"))]
    pub fn add_taint(&self, queue: &Queue, mut taint: Taint) {
        self.allocation.history().pass_taint(self, &mut Inputs::new(queue.log(), &mut taint));
    }

    /// Waits until the host may make this access, and claims the faults on which its elements depend.
    /// Returns the stream that last wrote any of them.
    ///
    /// The other faults of the last writers come with those, unless they are surely another thread's.
    /// Any that came after the write are left for their own data, if there is one to return without.
    pub fn wait_on_host(&self) -> Result<Option<Arc<Queue>>> {
        capture::refuse("access by the host")?;
        let footprint = self.footprint();
        let (earlier, mut taint): (SmallVec<[Mark; 2]>, _) = {
            let history = self.allocation.history();
            let newest_first = history.marks.iter().rev();
            let earlier = newest_first.filter(|mark| mark.conflicts(&footprint, self.mode));
            (earlier.cloned().collect(), history.taint.taint_of(&footprint))
        };
        let writes = || earlier.iter().filter(|mark| mark.mode == Mode::Write && !mark.disowned);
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
        for mark in &earlier {
            mark.queue.wait_for(mark.number)?;
        }
        taint.claim().and_then(|()| later.claim())?;
        Ok(writes().next().map(|write| write.queue.clone()))
    }

    /// Whether one access writes bytes that the other uses. Borrows rule that out, unless a foreign
    /// pointer leads into another allocation.
    pub fn clashes(&self, other: &Access<'_>) -> bool {
        self.mode.conflicts(other.mode)
            && !ptr::eq(self.allocation, other.allocation)
            && self.footprint().overlaps(&other.footprint())
    }

    /// Whether a borrow that allows this access surely allows `other`.
    pub fn permits(&self, other: &Access<'_>) -> bool {
        ptr::eq(self.allocation, other.allocation)
            && (self.mode == Mode::Write || other.mode == Mode::Read)
            && self.footprint().covers(&other.footprint())
    }

    /// Refuses to write any part of a foreign buffer that is read-only, or that has two elements at
    /// one address.
    pub fn require_writable(&self, describe: impl FnOnce() -> String) -> Result<()> {
        let (writes, terms) = (self.mode == Mode::Write, self.allocation.terms());
        require!(!(writes && terms.read_only), "{} is read-only", describe());
        if writes && terms.overlaps_itself {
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
    /// Whether an earlier owner of the memory left it. It orders work, but passes on no fault.
    disowned: bool,
}

impl Mark {
    fn is_by(&self, queue: &Arc<Queue>, mode: Mode) -> bool {
        self.mode == mode && Arc::ptr_eq(&self.queue, queue)
    }

    fn conflicts(&self, footprint: &Footprint, mode: Mode) -> bool {
        self.mode.conflicts(mode) && self.footprint.meets(footprint)
    }
}

pub(crate) struct History {
    /// Writes are in order, oldest first.
    marks: Vec<Mark>,
    /// The last read and the last write, unless another stream has come since or the marks moved.
    shortcuts: [Option<Shortcut>; 2],
    taint: TaintedParts,
}

/// A contiguous access, and the index of its mark.
#[derive(Clone, Copy)]
struct Shortcut {
    address: u64,
    bytes: usize,
    mark: usize,
}

impl History {
    pub fn new() -> History {
        History {
            marks: Vec::with_capacity(4),
            shortcuts: [None; 2],
            taint: TaintedParts::default(),
        }
    }

    pub fn latest_queue(&self) -> Option<Arc<Queue>> {
        self.marks.last().map(|mark| mark.queue.clone())
    }

    /// Waits for every use, and leaves faults to their streams.
    pub fn wait(&self) -> Result<()> {
        self.marks.iter().try_for_each(|mark| mark.queue.wait_for(mark.number))
    }

    /// Readies the memory for another owner, who must follow these uses but not hear of their faults.
    pub fn disown(&mut self) {
        self.taint.clear();
        self.shortcuts = [None; 2];
        self.marks.retain_mut(|mark| {
            mark.disowned = true;
            !mark.queue.has_finished(mark.number)
        });
    }

    /// Whether `queue` could use the memory without following another.
    pub fn is_free_for(&self, queue: &Arc<Queue>, is_done: fn(&Queue, u64) -> bool) -> bool {
        let mut others = self.marks.iter().filter(|mark| !Arc::ptr_eq(&mark.queue, queue));
        others.all(|mark| is_done(&mark.queue, mark.number))
    }

    /// Adds the taint of an access's elements to `inputs`, and says whether any of it is new.
    #[inline]
    pub fn read_taint(&self, access: &Access<'_>, inputs: &mut Inputs<'_>) -> bool {
        !self.taint.is_empty() && self.taint.read(&access.footprint(), inputs)
    }

    pub fn write_taint(&mut self, access: &Access<'_>, inputs: &Inputs<'_>) {
        self.taint.write(&access.footprint(), inputs);
    }

    /// Reads the taint, and if the access is a write, then writes that of all the inputs so far.
    #[inline(always)]
    pub fn pass_taint(&mut self, access: &Access<'_>, inputs: &mut Inputs<'_>) -> bool {
        match access.mode {
            Mode::Read => self.read_taint(access, inputs),
            Mode::Write => self.taint.update(&access.footprint(), inputs),
        }
    }

    /// Notes that an access is work `number` of `queue`, after calling `follow` with each piece of
    /// unfinished work on another queue that has to come first.
    #[inline]
    pub fn record(
        &mut self,
        access: &Access<'_>,
        queue: &Arc<Queue>,
        number: u64,
        follow: impl FnMut(&Arc<Queue>, u64) -> Result<()>,
    ) -> Result<()> {
        if self.repeat(access, queue, number) {
            return Ok(());
        }
        self.record_anew(access, queue, number, follow)
    }

    /// Renumbers the mark of an access that a stream makes again, which needs no further ordering.
    /// Most launches go this way.
    #[inline]
    fn repeat(&mut self, access: &Access<'_>, queue: &Arc<Queue>, number: u64) -> bool {
        let Some(Shortcut { address, bytes, mark }) = self.shortcuts[access.mode as usize] else {
            return false;
        };
        let mark = &mut self.marks[mark];
        let repeats = Arc::ptr_eq(&mark.queue, queue)
            && (address, Some(bytes)) == (access.region.address, access.contiguous_bytes);
        if repeats {
            mark.number = mark.number.max(number);
        }
        repeats
    }

    #[inline(never)]
    fn record_anew(
        &mut self,
        access: &Access<'_>,
        queue: &Arc<Queue>,
        number: u64,
        mut follow: impl FnMut(&Arc<Queue>, u64) -> Result<()>,
    ) -> Result<()> {
        let (footprint, mode) = (access.footprint(), access.mode);
        for mark in self.marks.iter().filter(|mark| !Arc::ptr_eq(&mark.queue, queue)) {
            if !mark.queue.has_finished(mark.number) && mark.conflicts(&footprint, mode) {
                follow(&mark.queue, mark.number)?;
            }
        }
        for shortcut in &mut self.shortcuts {
            shortcut.take_if(|last| !Arc::ptr_eq(&self.marks[last.mark].queue, queue));
        }
        let mark = self.stamp(queue, number, footprint, mode);
        let address = access.region.address;
        self.shortcuts[mode as usize] =
            access.contiguous_bytes.map(|bytes| Shortcut { address, bytes, mark });
        Ok(())
    }

    /// Renumbers or adds a mark, and returns its index.
    fn stamp(
        &mut self,
        queue: &Arc<Queue>,
        number: u64,
        footprint: Footprint,
        mode: Mode,
    ) -> usize {
        let is_same = |mark: &Mark| mark.is_by(queue, mode) && mark.footprint == footprint;
        if let Some(index) = self.marks.iter().rposition(is_same) {
            let mark = &mut self.marks[index];
            (mark.number, mark.merged, mark.disowned) = (mark.number.max(number), false, false);
            if mode == Mode::Read || index + 1 == self.marks.len() {
                return index;
            }
            self.marks[index..].rotate_left(1);
        } else {
            self.add(queue, number, footprint, mode);
        }
        self.shortcuts = [None; 2];
        self.marks.len() - 1
    }

    fn add(&mut self, queue: &Arc<Queue>, number: u64, footprint: Footprint, mode: Mode) {
        let is_alike = |mark: &Mark| mark.is_by(queue, mode);
        self.marks.retain(|mark| {
            let replaced = is_alike(mark) && footprint.covers(&mark.footprint);
            !replaced && !mark.queue.is_spent(mark.number)
        });
        if self.marks.iter().filter(|mark| is_alike(mark)).count() >= MAX_MARKS_PER_STREAM {
            self.merge(is_alike);
        }
        let queue = queue.clone();
        self.marks.push(Mark { queue, number, footprint, mode, merged: false, disowned: false });
    }

    /// Replaces some marks of one stream and mode by their hull.
    fn merge(&mut self, is_chosen: impl Fn(&Mark) -> bool) {
        let hull = self.marks.extract_if(.., |mark| is_chosen(mark)).reduce(|hull, mark| Mark {
            number: hull.number.max(mark.number),
            footprint: hull.footprint.hull(&mark.footprint),
            disowned: hull.disowned && mark.disowned,
            ..hull
        });
        self.marks.extend(hull.map(|hull| Mark { merged: true, ..hull }));
    }
}
