//! Fills rings through the copy engine, with no barrier.
//!
//! Each slot has two signals. One says that it is *full*. Each warp arrives at the other when it has
//! read the slot, and one thread, the *leader*, waits for that before it starts the next transfers.
//! The leader is the producer's if there is one, and otherwise makes products too.

use chalco_contract::{HEADER_WORDS, TensorMap};

use super::Lowering;
use super::hazards::Place;
use super::layout::Layout;
use super::rectangle::{Extent, Rectangle};
use super::shared::{BANK_BYTES, Staged};
use crate::ir::{self, Access, Signal, Space, Type, Value};
use crate::tile::ir::*;

pub(super) const MOST_SLOTS: u32 = 8;
const SIGNAL_BYTES: u32 = 8;
/// Where each list of the slots' words starts. The last has the round that each was last filled for.
pub(super) const FULL: u32 = 0;
pub(super) const EMPTY: u32 = MOST_SLOTS * SIGNAL_BYTES;
const ROUNDS: u32 = 2 * EMPTY;

/// Those of a loop, or of a channel.
#[derive(Clone, Copy)]
pub(super) struct Signals {
    start: u32,
    slots: u32,
    /// Whether the threads have made any copies themselves, which they must then wait for.
    pub has_copies: Value,
}

/// A prefetch that the engine can make.
pub(super) struct Transfer<'a> {
    pub prefetch: (&'a Inst, Layout, Staged),
    pub rectangle: &'a Rectangle,
}

impl<'a> Lowering<'a> {
    pub(super) fn only_if(&mut self, condition: Value, work: impl FnOnce(&mut Self)) {
        let mark = self.trail.len();
        self.emit.open_usual();
        work(self);
        self.forget(mark);
        let arms = [(self.emit.close(), Vec::new()), Default::default()];
        self.emit.branch(condition, arms, &[]);
    }

    fn in_one_lane(&mut self, work: impl FnOnce(&mut Self)) {
        let is_elected = self.emit.effect(ir::Op::Elect, &[], Type::Bool, 1)[0];
        self.only_if(is_elected, work);
    }

    pub(super) fn as_leader(&mut self, condition: Value, work: impl FnOnce(&mut Self)) {
        let is_first = self.emit.test(ir::Op::Eq, self.first_lane, Value::zero(Type::I32));
        let both = self.emit.binary(ir::Op::And, is_first, condition);
        self.only_if(both, |this| this.in_one_lane(work));
    }

    pub(super) fn word_of(&mut self, signals: Signals, list: u32, slot: Value) -> Value {
        let distance = self.emit.with(ir::Op::Mul, slot, SIGNAL_BYTES);
        self.emit.with(ir::Op::Add, distance, signals.start + list)
    }

    pub(super) fn signal(
        &mut self,
        signals: Signals,
        signal: Signal,
        list: u32,
        slot: Value,
        operand: Value,
    ) {
        let byte = self.word_of(signals, list, slot);
        self.emit.perform(ir::Op::Signal((self.shared(), signal)), &[byte, operand]);
    }

    /// Once for each warp in which the condition holds.
    pub(super) fn arrive(&mut self, signals: Signals, list: u32, slot: Value, condition: Value) {
        let is_elected = self.emit.effect(ir::Op::Elect, &[], Type::Bool, 1)[0];
        let both = self.emit.binary(ir::Op::And, is_elected, condition);
        self.only_if(both, |this| this.signal(signals, Signal::Arrive, list, slot, number(0)));
    }

    pub(super) fn note_round(&mut self, signals: Signals, slot: Value, round: Value) {
        let byte = self.word_of(signals, ROUNDS, slot);
        let offset = self.emit.with(ir::Op::Shr, byte, 2);
        self.emit
            .perform(ir::Op::Store(Access::plain(self.shared())), &[offset, Value::TRUE, round]);
    }

    fn for_each_slot(&mut self, Signals { slots, .. }: Signals, work: impl Fn(&mut Self, Value)) {
        self.as_leader(Value::TRUE, |this| (0..slots).for_each(|slot| work(this, number(slot))));
    }

    /// `counts` are the arrivals that make a slot full, and empty. A `Publish` and a barrier must follow.
    pub(super) fn create_signals(&mut self, slots: u32, counts: [u32; 2]) -> Signals {
        let start = self.allocator.allocate(3 * EMPTY, false);
        let signals = Signals { start, slots, has_copies: Value::FALSE };
        self.touch(Place::Shared(start, start + 3 * EMPTY), true);
        self.for_each_slot(signals, |this, slot| {
            this.signal(signals, Signal::Create, FULL, slot, number(counts[0]));
            this.signal(signals, Signal::Create, EMPTY, slot, number(counts[1]));
            this.note_round(signals, slot, number(1));
        });
        signals
    }

    pub(super) fn destroy_signals(&mut self, signals: Signals) {
        self.barrier();
        self.for_each_slot(signals, |this, slot| {
            for list in [FULL, EMPTY] {
                this.signal(signals, Signal::Destroy, list, slot, number(0));
            }
        });
    }

    /// Must come before a fault ends the block, since its shared memory may then be another's.
    pub(super) fn finish_transfers(&mut self, signals: Signals) {
        self.for_each_slot(signals, |this, slot| {
            let byte = this.word_of(signals, ROUNDS, slot);
            let args = [this.emit.with(ir::Op::Shr, byte, 2), Value::TRUE];
            let round =
                this.emit.effect(ir::Op::Load(Access::plain(this.shared())), &args, Type::I32, 1);
            this.signal(signals, Signal::Wait, FULL, slot, round[0]);
        });
    }

    pub(super) fn await_transfers(&mut self, signals: Signals, args: &[Tile], pending: u32) {
        let [slot, round] = [0, 1].map(|at| self.scalar(args[at]));
        self.signal(signals, Signal::Wait, FULL, slot, round);
        self.emit.open();
        for op in [ir::Op::WaitCopies(pending), ir::Op::Publish, ir::Op::Barrier] {
            self.emit.perform(op, &[]);
        }
        self.emit.close_rare(signals.has_copies);
    }

    /// With them comes whether they are `wanted` and the engine can make them all.
    pub(super) fn extents(
        &mut self,
        transfers: &[Transfer<'a>],
        wanted: Value,
        is_quick: bool,
    ) -> (Vec<Extent>, Value) {
        let extents = Vec::from_iter(
            transfers.iter().map(|it| self.extent(it.prefetch.0, it.rectangle, is_quick)),
        );
        let is_usable =
            extents.iter().fold(wanted, |all, it| self.emit.binary(ir::Op::And, all, it.is_usable));
        (extents, is_usable)
    }

    /// The leader's arrival, and its transfers.
    pub(super) fn start_engine(
        &mut self,
        signals: Signals,
        slot: Value,
        transfers: &[Transfer<'a>],
        extents: &[Extent],
    ) {
        let bytes = transfers.iter().map(|it| it.prefetch.2.bytes()).sum();
        self.signal(signals, Signal::Arrive, FULL, slot, number(bytes));
        let full = self.word_of(signals, FULL, slot);
        for (Transfer { prefetch: (inst, _, staged), rectangle }, extent) in
            transfers.iter().zip(extents)
        {
            let (map, panels) = self.panels(inst, rectangle, extent);
            let distance = self.emit.with(ir::Op::Mul, slot, staged.bytes());
            for (byte, [x, y, z]) in panels {
                let to = self.emit.with(ir::Op::Add, distance, staged.start + byte);
                self.emit.perform(ir::Op::Transfer((self.shared(), map)), &[to, full, x, y, z]);
            }
        }
    }

    /// Opens an arm for `work`, which the caller must close.
    fn in_arm<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (mark, hazards) = (self.trail.len(), self.hazards.clone());
        self.emit.open();
        let result = work(self);
        self.forget(mark);
        self.hazards.merge(&hazards);
        result
    }

    pub(super) fn rarely(&mut self, condition: Value, work: impl FnOnce(&mut Self)) {
        self.in_arm(work);
        self.emit.close_rare(condition);
    }

    /// The threads make the copies themselves, with their usual checks.
    pub(super) fn copy_by_threads(&mut self, transfers: &[Transfer<'a>]) {
        self.copy_now(transfers.iter().map(|it| it.prefetch.clone()).collect());
    }

    /// `args` are those of the `Commit`.
    pub(super) fn start_transfers(
        &mut self,
        signals: Signals,
        transfers: &[Transfer<'a>],
        args: &[Tile],
    ) {
        let args = Vec::from_iter(args.iter().map(|&arg| self.scalar(arg)));
        let (wanted, slot, round, present) = (args[0], args[1], args[2], args.get(3).copied());
        if present.is_some() {
            self.emit.perform(ir::Op::WarpBarrier, &[Value::int(Type::U32, -1)]);
            self.arrive(signals, EMPTY, slot, Value::TRUE);
        }
        // Gives whether the slot is still to be filled.
        let try_engine = |this: &mut Self, wanted, is_quick| {
            let (extents, is_usable) = this.extents(transfers, wanted, is_quick);
            this.as_leader(is_usable, |this| {
                present
                    .inspect(|&present| this.signal(signals, Signal::Wait, EMPTY, slot, present));
                this.note_round(signals, slot, round);
                this.start_engine(signals, slot, transfers, &extents);
            });
            this.emit.binary(ir::Op::Xor, wanted, is_usable)
        };
        let is_left = try_engine(self, wanted, present.is_some());
        let by_threads = self.in_arm(|this| {
            let by_threads =
                if present.is_some() { try_engine(this, Value::TRUE, false) } else { Value::TRUE };
            this.rarely(by_threads, |this| {
                this.emit.perform(ir::Op::Barrier, &[]);
                this.copy_by_threads(transfers);
                this.as_leader(Value::TRUE, |this| {
                    this.note_round(signals, slot, round);
                    this.signal(signals, Signal::Arrive, FULL, slot, number(0));
                });
            });
            by_threads
        });
        let by_threads = self.emit.close_rare_with(is_left, by_threads);
        self.note_copies(by_threads);
    }

    /// Takes the last of a loop's carried values.
    pub(super) fn carry_signals(&mut self, last: Option<&Value>) {
        if let Some((signals, last)) = self.signals.as_mut().zip(last) {
            signals.has_copies = *last;
        }
    }

    pub(super) fn note_copies(&mut self, condition: Value) {
        if let Some(Signals { has_copies, .. }) = &mut self.signals {
            *has_copies = self.emit.binary(ir::Op::Or, *has_copies, condition);
        }
    }

    /// The number of the access's map. With it come each panel's first byte in the tile, and its coordinates.
    pub(super) fn panels(
        &mut self,
        access: &Inst,
        rectangle: &Rectangle,
        extent: &Extent,
    ) -> (u8, Vec<(u32, [Value; 3])>) {
        let Rectangle { along, across, stride, .. } = rectangle;
        let (array, bytes) = (
            access.op.memory().expect("it is an access").array,
            self.setting.element(access).bytes(),
        );
        let Space::Global { word, .. } = self.setting.arrays[array.0 as usize].space else {
            unreachable!("a pointer is into an argument")
        };
        let line_bytes = BANK_BYTES.min(bytes << along.len());
        let map = TensorMap {
            address: HEADER_WORDS + word as usize,
            stride: stride.coefficient as u32 * bytes,
            factor: stride.word.map(|(word, _)| HEADER_WORDS + word as usize),
            line_bytes,
            lines: 1 << across.len(),
        };
        let place = self.maps.iter().position(|it| *it == map).unwrap_or(self.maps.len());
        self.maps.extend((place == self.maps.len()).then_some(map));
        self.alignments.insert(array, TensorMap::UNIT);

        let line = line_bytes / bytes;
        let zeros = (TensorMap::UNIT / bytes).ilog2();
        let start = self.emit.with(ir::Op::Shr, extent.start, zeros);
        let [start, stride] = [start, extent.stride].map(|it| self.emit.cast(it, Type::I32));
        let stride = self.emit.with(ir::Op::Shr, stride, zeros);
        let y = self.emit.binary(ir::Op::Sub, number(map.lines), extent.lines);
        let above = self.emit.binary(ir::Op::Mul, y, stride);
        let panel = |first: u32| {
            let last = self.emit.with(ir::Op::Max, extent.columns, first);
            let last = self.emit.with(ir::Op::Min, last, first + line);
            let missing = self.emit.binary(ir::Op::Sub, number(first + line), last);
            let x = self.emit.with(ir::Op::Mul, missing, bytes);
            let end = self.emit.with(ir::Op::Sub, last, line);
            let end = self.emit.with(ir::Op::Shr, end, zeros);
            let end = self.emit.binary(ir::Op::Sub, end, above);
            (first * bytes * map.lines, [x, y, self.emit.binary(ir::Op::Add, start, end)])
        };
        (place as u8, (0..1 << along.len()).step_by(line as usize).map(panel).collect())
    }
}

pub(super) fn number(value: u32) -> Value {
    Value::int(Type::I32, value.into())
}
