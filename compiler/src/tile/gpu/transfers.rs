//! Fills a loop's rings through the copy engine, with no barrier.
//!
//! Each slot has two signals. One says that it is *full*. Each warp arrives at the other when it has
//! read the slot, and one thread, the *leader*, waits for that before it starts the next transfers.

use chalco_contract::{HEADER_WORDS, TensorMap};

use super::Lowering;
use super::hazards::Place;
use super::layout::{LANE_BITS, Layout};
use super::rectangle::{Extent, Rectangle};
use super::shared::Staged;
use crate::ir::{self, Access, Signal, Space, Type, Value};
use crate::tile::ir::*;

pub(super) const MOST_SLOTS: u32 = 8;
const SIGNAL_BYTES: u32 = 8;
/// Where each list of the slots' words starts. The last has the round that each was last filled for.
const FULL: u32 = 0;
const EMPTY: u32 = MOST_SLOTS * SIGNAL_BYTES;
const ROUNDS: u32 = 2 * EMPTY;

/// Those of the loop that is being lowered.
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
    fn only_if(&mut self, condition: Value, work: impl FnOnce(&mut Self)) {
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

    fn as_leader(&mut self, condition: Value, work: impl FnOnce(&mut Self)) {
        let is_first = self.emit.test(ir::Op::Eq, self.first_lane, Value::zero(Type::I32));
        let both = self.emit.binary(ir::Op::And, is_first, condition);
        self.only_if(both, |this| this.in_one_lane(work));
    }

    fn word_of(&mut self, list: u32, slot: Value) -> Value {
        let distance = self.emit.with(ir::Op::Mul, slot, SIGNAL_BYTES);
        self.emit.with(
            ir::Op::Add,
            distance,
            self.signals.expect("the loop has signals").start + list,
        )
    }

    fn signal(&mut self, signal: Signal, list: u32, slot: Value, operand: Value) {
        let byte = self.word_of(list, slot);
        self.emit.perform(ir::Op::Signal((self.shared(), signal)), &[byte, operand]);
    }

    fn note_round(&mut self, slot: Value, round: Value) {
        let byte = self.word_of(ROUNDS, slot);
        let offset = self.emit.with(ir::Op::Shr, byte, 2);
        self.emit
            .perform(ir::Op::Store(Access::plain(self.shared())), &[offset, Value::TRUE, round]);
    }

    fn for_each_slot(&mut self, work: impl Fn(&mut Self, Value)) {
        let Some(Signals { slots, .. }) = self.signals else { return };
        self.as_leader(Value::TRUE, |this| (0..slots).for_each(|slot| work(this, number(slot))));
    }

    pub(super) fn create_signals(&mut self, slots: u32) {
        let (start, warps) = (
            self.allocator.allocate(3 * EMPTY, false),
            1 << (self.setting.thread_bits - LANE_BITS),
        );
        self.signals = Some(Signals { start, slots, has_copies: Value::FALSE });
        self.touch(Place::Shared(start, start + 3 * EMPTY), true);
        self.for_each_slot(|this, slot| {
            this.signal(Signal::Create, FULL, slot, number(1));
            this.signal(Signal::Create, EMPTY, slot, number(warps));
            this.note_round(slot, number(1));
        });
        self.emit.perform(ir::Op::Publish, &[]);
        self.barrier();
    }

    pub(super) fn destroy_signals(&mut self) {
        self.barrier();
        self.for_each_slot(|this, slot| {
            [FULL, EMPTY]
                .into_iter()
                .for_each(|it| this.signal(Signal::Destroy, it, slot, number(0)));
        });
        self.signals = None;
    }

    /// Must come before a fault ends the block, since its shared memory may then be another's.
    pub(super) fn finish_transfers(&mut self) {
        self.for_each_slot(|this, slot| {
            let byte = this.word_of(ROUNDS, slot);
            let args = [this.emit.with(ir::Op::Shr, byte, 2), Value::TRUE];
            let round =
                this.emit.effect(ir::Op::Load(Access::plain(this.shared())), &args, Type::I32, 1);
            this.signal(Signal::Wait, FULL, slot, round[0]);
        });
    }

    pub(super) fn await_transfers(&mut self, signals: Signals, args: &[Tile], pending: u32) {
        let [slot, round] = [0, 1].map(|at| self.scalar(args[at]));
        self.signal(Signal::Wait, FULL, slot, round);
        self.emit.open();
        for op in [ir::Op::WaitCopies(pending), ir::Op::Publish, ir::Op::Barrier] {
            self.emit.perform(op, &[]);
        }
        self.emit.close_rare(signals.has_copies);
    }

    /// `args` are those of the `Commit`.
    pub(super) fn start_transfers(&mut self, transfers: Vec<Transfer<'a>>, args: &[Tile]) {
        let args = Vec::from_iter(args.iter().map(|&arg| self.scalar(arg)));
        let (wanted, slot, round, present) = (args[0], args[1], args[2], args.get(3).copied());
        if present.is_some() {
            self.emit.perform(ir::Op::WarpBarrier, &[Value::int(Type::U32, -1)]);
            self.in_one_lane(|this| this.signal(Signal::Arrive, EMPTY, slot, number(0)));
        }
        let extents =
            Vec::from_iter(transfers.iter().map(|it| self.extent(it.prefetch.0, it.rectangle)));
        let is_usable =
            extents.iter().fold(wanted, |all, it| self.emit.binary(ir::Op::And, all, it.is_usable));
        self.as_leader(is_usable, |this| {
            present.inspect(|&present| this.signal(Signal::Wait, EMPTY, slot, present));
            let bytes = transfers.iter().map(|it| it.prefetch.2.bytes()).sum();
            this.note_round(slot, round);
            this.signal(Signal::Arrive, FULL, slot, number(bytes));
            transfers.iter().zip(&extents).for_each(|(it, extent)| this.transfer(it, extent, slot));
        });

        let (by_threads, mark) =
            (self.emit.binary(ir::Op::Xor, wanted, is_usable), self.trail.len());
        let hazards = self.hazards.clone();
        self.emit.open();
        self.emit.perform(ir::Op::Barrier, &[]);
        self.copy_now(transfers.into_iter().map(|it| it.prefetch).collect());
        self.as_leader(Value::TRUE, |this| {
            this.note_round(slot, round);
            this.signal(Signal::Arrive, FULL, slot, number(0));
        });
        self.forget(mark);
        self.hazards.merge(&hazards);
        self.emit.close_rare(by_threads);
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

    /// One instruction for each panel.
    fn transfer(&mut self, transfer: &Transfer<'_>, extent: &Extent, slot: Value) {
        let Transfer {
            prefetch: (inst, _, staged),
            rectangle: Rectangle { along, across, stride, .. },
        } = transfer;
        let (array, bytes) = (inst.op.memory().expect("it is an access").array, staged.ty.bytes());
        let Space::Global { word, .. } = self.setting.arrays[array.0 as usize].space else {
            unreachable!("a pointer is into an argument")
        };
        let line_bytes = u32::from(Staged::in_panels(staged.ty, &staged.extent, along, across).1);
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

        let (signal, line) = (self.word_of(FULL, slot), line_bytes / bytes);
        let distance = self.emit.with(ir::Op::Mul, slot, staged.bytes());
        let zeros = (TensorMap::UNIT / bytes).ilog2();
        let start = self.emit.with(ir::Op::Shr, extent.start, zeros);
        let [start, stride] = [start, extent.stride].map(|it| self.emit.cast(it, Type::I32));
        let stride = self.emit.with(ir::Op::Shr, stride, zeros);
        let y = self.emit.binary(ir::Op::Sub, number(map.lines), extent.lines);
        let above = self.emit.binary(ir::Op::Mul, y, stride);
        for first in (0..1u32 << along.len()).step_by(line as usize) {
            let last = self.emit.with(ir::Op::Max, extent.columns, first);
            let last = self.emit.with(ir::Op::Min, last, first + line);
            let missing = self.emit.binary(ir::Op::Sub, number(first + line), last);
            let x = self.emit.with(ir::Op::Mul, missing, bytes);
            let end = self.emit.with(ir::Op::Sub, last, line);
            let end = self.emit.with(ir::Op::Shr, end, zeros);
            let end = self.emit.binary(ir::Op::Sub, end, above);
            let z = self.emit.binary(ir::Op::Add, start, end);
            let to =
                self.emit.with(ir::Op::Add, distance, staged.start + first * bytes * map.lines);
            self.emit
                .perform(ir::Op::Transfer((self.shared(), place as u8)), &[to, signal, x, y, z]);
        }
    }
}

fn number(value: u32) -> Value {
    Value::int(Type::I32, value.into())
}
