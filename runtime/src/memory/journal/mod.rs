//! What a [`Tape`](crate::Tape) notes of the work on its stream, and the values that it keeps.

mod bytes;
mod shared;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, TryLockError, Weak};

pub(crate) use self::bytes::{Mirror, Snapshot, fill_with_zeros};
pub(crate) use self::shared::{CopyOnWrite, Sharers, has_owner};
use super::{Access, Allocation};
use crate::abi::{Derivatives, Geometry, Type};
use crate::base::require;
use crate::drivers::{Kernel, SavedRegion};
use crate::scheduling::{Attachment, Mode, capture};
use crate::{Error, Result, Stream};

pub(crate) struct Journal(Mutex<Record>);

#[derive(Default)]
pub(crate) struct Record {
    pub buffers: Vec<Buffer>,
    pub entries: Vec<Entry>,
    /// With this, values are kept only for the start of each *segment* of so many entries.
    pub segment: Option<usize>,
    /// No fault of the stream's work up to this number is of the tape's own launches.
    pub settled: u64,
    pub has_frozen_scalars: bool,
    /// Whether each of several loans of one foreign tensor is meant to have a gradient of its own.
    pub allows_overlaps: bool,
    /// What a call failed with when it was too late to leave it out.
    pub failure: Option<Error>,
    /// By the address of the allocation and the number of its owner.
    numbers: HashMap<(usize, u64), usize>,
    foreign: Vec<usize>,
}

/// An allocation, in the hands of one owner.
pub(crate) struct Buffer {
    /// It also keeps another allocation from getting the address.
    pub allocation: Weak<Allocation>,
    /// The addresses that the tape has met.
    pub span: Range<u64>,
    /// Unknown until a kernel takes it.
    pub contents: Option<Contents>,
    /// The first and the last entry that use it.
    pub uses: Option<(usize, usize)>,
    pub is_frozen: bool,
    pub is_written: bool,
    /// The allocation's count of writes when the tape last saw it.
    pub writes: u64,
    /// Whether it has been changed off the tape, which only data may be.
    was_changed: bool,
    /// Those that still hold.
    snapshots: HashMap<SavedRegion, Arc<Snapshot>>,
    /// The regions that a replay of the segment of this number has right.
    replayed: (usize, HashSet<SavedRegion>),
}

/// Where the floats of a buffer are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Contents {
    Integers,
    Floats(Type),
    /// Records of this size.
    Fields(usize, &'static [(u32, Type)]),
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub action: Action,
    /// The nonempty arrays. A copy's target comes first.
    pub operands: Vec<Operand>,
}

#[derive(Clone)]
pub(crate) enum Action {
    Launch { kernel: &'static Kernel, words: Box<[u64]>, geometry: Geometry },
    Copy,
    Fill(Box<[u8]>),
    Upload,
}

#[derive(Clone)]
pub(crate) struct Operand {
    pub buffer: usize,
    pub region: SavedRegion,
    pub mode: Mode,
    /// In a launch, its place among the kernel's [`arrays`](crate::abi::Derivatives::arrays).
    pub place: Option<usize>,
    /// Its contents before the entry, if the derivatives or a replay need them.
    pub saved: Option<Arc<Snapshot>>,
}

/// An array of the work that is being noted, with its [`Operand::place`] and its name for messages.
pub(crate) type Touch<'a> = (Access<'a>, Option<usize>, &'a dyn Fn() -> String);

impl Stream {
    /// The journal of the tape that this stream belongs to.
    #[inline]
    pub(crate) fn journal(&self) -> Option<&Journal> {
        self.attachment().and_then(|it| it.downcast_ref())
    }

    /// Fails on a tape's stream, since no gradient could pass through `what`.
    pub(crate) fn refuse_on_tape(&self, what: &str) -> Result<()> {
        require!(self.journal().is_none(), "{what} has no derivative, so it can't go on a tape");
        Ok(())
    }

    /// Calls `run`, which does `action` to these arrays. A tape's stream also notes that.
    pub(crate) fn noting(
        &self,
        action: impl FnOnce() -> Action,
        touches: &[Touch<'_>],
        run: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        match self.journal() {
            Some(journal) => journal.lock()?.add(self, action(), touches, run),
            None => run(),
        }
    }
}

impl Attachment for Journal {}

impl Journal {
    /// One that starts after the work of this number.
    pub fn after(settled: u64) -> Journal {
        Journal(Mutex::new(Record { settled, ..Record::default() }))
    }

    /// It doesn't wait, since a thread may take on another job of rayon's while it runs a CPU kernel.
    pub fn lock(&self) -> Result<MutexGuard<'_, Record>> {
        capture::refuse("the use of a tape")?;
        self.0.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::invalid("a tape serves one thread at a time"),
            TryLockError::Poisoned(_) => Error::invalid("a panic has left the tape incomplete"),
        })
    }
}

impl Contents {
    fn new(element_bytes: usize, floats: &'static [(u32, Type)]) -> Contents {
        match floats {
            [] => Contents::Integers,
            &[(_, ty), ..]
                if floats.iter().all(|it| it.1 == ty)
                    && floats.len() * ty.bytes() as usize == element_bytes =>
            {
                Contents::Floats(ty)
            }
            _ => Contents::Fields(element_bytes, floats),
        }
    }
}

impl Buffer {
    /// Whether it has derivatives, as far as is known.
    pub fn is_active(&self) -> bool {
        self.contents != Some(Contents::Integers) && (self.is_written || !self.is_frozen)
    }

    fn forget_values(&mut self) {
        self.snapshots.clear();
        self.replayed.1.clear();
    }
}

/// What a kernel on a tape says of its derivatives.
pub(crate) fn description(kernel: &Kernel) -> &'static Derivatives {
    kernel.derivatives.expect("a tape takes no other kernel").0
}

pub(crate) fn hull(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.min(b.start)..a.end.max(b.end)
}

pub(crate) fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

/// What tells a buffer from all others that are alive, or that a tape has met.
pub(crate) fn identity(allocation: &Arc<Allocation>) -> (usize, u64) {
    (Arc::as_ptr(allocation).addr(), allocation.history().owners)
}

impl Record {
    pub fn numbers(&self) -> &HashMap<(usize, u64), usize> {
        &self.numbers
    }

    /// The number of the buffer that a nonempty array is in.
    pub fn meet(&mut self, access: &Access<'_>, name: &dyn Fn() -> String) -> Result<usize> {
        let (key, span, allocation) =
            (identity(access.allocation), access.region.span(), access.allocation);
        let number = self.numbers.get(&key).copied().unwrap_or(self.buffers.len());
        let overlaps =
            |&other: &usize| other != number && overlap(&self.buffers[other].span, &span);
        // A buffer of our own may come back from another library too, as long as it lives.
        let has_returned = || {
            let lives = |other: usize| self.buffers[other].allocation.strong_count() > 0;
            number == self.buffers.len() && (0..number).filter(overlaps).any(lives)
        };
        let is_alias = || self.foreign.iter().any(overlaps) || has_returned();
        require!(
            self.allows_overlaps || !allocation.is_foreign() || !is_alias(),
            "{} is in memory that the tape has met as another buffer: lend a tensor once, and keep that",
            name()
        );
        if number == self.buffers.len() {
            self.numbers.insert(key, number);
            self.foreign.extend(allocation.is_foreign().then_some(number));
            self.buffers.push(Buffer {
                allocation: Arc::downgrade(allocation),
                span: span.clone(),
                contents: None,
                uses: None,
                is_frozen: false,
                is_written: false,
                writes: 0,
                was_changed: false,
                snapshots: HashMap::new(),
                replayed: Default::default(),
            });
        }
        let buffer = &mut self.buffers[number];
        buffer.span = hull(&buffer.span, &span);
        Ok(number)
    }

    fn add(
        &mut self,
        stream: &Stream,
        action: Action,
        touches: &[Touch<'_>],
        run: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let touches = touches.iter().filter(|touch| !touch.0.region.is_empty());
        let operands = touches.clone().map(|touch| {
            let writes = |(other, ..): &Touch<'_>| {
                other.mode == Mode::Write && Arc::ptr_eq(other.allocation, touch.0.allocation)
            };
            self.operand(stream, &action, touch, touches.clone().any(writes))
        });
        let operands = operands.collect::<Result<Vec<_>>>()?;
        run().inspect_err(|error| _ = self.failure.get_or_insert(error.clone()))?;

        let is_repeatable = match &action {
            Action::Launch { kernel, .. } => {
                kernel.derivatives.is_some_and(|it| !it.0.depends_on_order)
            }
            other => !matches!(other, Action::Upload),
        };
        let at = self.entries.len();
        for (operand, (access, ..)) in operands.iter().zip(touches) {
            let buffer = &mut self.buffers[operand.buffer];
            buffer.uses.get_or_insert((at, at)).1 = at;
            buffer.writes = access.history().writes;
            if self.segment.is_some() {
                buffer.replayed.1.insert(access.region.into());
            }
            if operand.mode == Mode::Write {
                buffer.is_written = true;
                buffer.snapshots.clear();
            }
        }
        let written = operands.iter().filter(|it| it.mode == Mode::Write && !is_repeatable);
        written.for_each(|operand| self.buffers[operand.buffer].forget_values());
        self.entries.push(Entry { action, operands });
        Ok(())
    }

    /// `is_written` says whether the work writes any of the array's buffer.
    fn operand(
        &mut self,
        stream: &Stream,
        action: &Action,
        &(access, place, name): &Touch<'_>,
        is_written: bool,
    ) -> Result<Operand> {
        let (number, region) = (self.meet(&access, name)?, access.region);
        let (buffer, mut is_needed) = (&mut self.buffers[number], false);
        if let (Action::Launch { kernel, .. }, Some(place)) = (action, place) {
            let array = &description(kernel).arrays[place];
            let contents = Contents::new(region.element_bytes, array.floats);
            require!(
                *buffer.contents.get_or_insert(contents) == contents,
                "{} is a view of a buffer that the tape has met with another type, so its floats would \
                 lose their derivatives",
                name()
            );
            is_needed = array.is_read;
        }
        let is_changed = buffer.uses.is_some() && buffer.writes != access.history().writes;
        let gets_floats = access.mode == Mode::Write && buffer.contents != Some(Contents::Integers);
        require!(
            !(is_changed || buffer.was_changed) || !(buffer.is_active() || gets_floats),
            "{} was changed off the tape since the tape last used it: make that change on the tape, or \
             `freeze` an array that the tape only reads",
            name()
        );
        if is_changed {
            buffer.was_changed = true;
            buffer.forget_values();
        }
        if let Some(length) = self.segment {
            let segment = self.entries.len() / length;
            if buffer.replayed.0 != segment {
                buffer.replayed = (segment, HashSet::new());
            }
            is_needed = !access.overwrites && !buffer.replayed.1.contains(&region.into());
        }
        let saved = match buffer.snapshots.get(&region.into()) {
            _ if !is_needed => None,
            Some(known) => Some(known.clone()),
            None if !is_written && let Some(shared) = Snapshot::shared(stream, access) => {
                Some(Arc::new(shared))
            }
            None => Some(Arc::new(Snapshot::new(stream, region, access)?)),
        };
        // Until the first use, nothing would notice a change.
        if buffer.uses.is_none() {
            (buffer.uses, buffer.writes) =
                (Some((self.entries.len(), self.entries.len())), access.history().writes);
        }
        buffer.snapshots.extend(saved.clone().map(|saved| (region.into(), saved)));
        Ok(Operand { buffer: number, region: region.into(), mode: access.mode, place, saved })
    }
}
