//! Lowers a [`Split`] program: the block's last warpgroup is the producer, and the others are its consumers.
//!
//! A side that faults makes all its arrivals, and then ends the phase of one more signal, the *stop*. The
//! other side gives up at the first wait that it can't pass after that. All its warps do so at the same
//! place, so none is left at a barrier. The producer ends only when its copies have come, and reports a
//! fault only when the consumers have ended, so that an earlier fault of theirs is the one that is heard.

use chalco_contract::TensorMap;

use super::channels::{Channel, Ring};
use super::hazards::Hazards;
use super::layout::{LANE_BITS, Layout};
use super::plan::Plan;
use super::rectangle::Extent;
use super::shared::Staged;
use super::split::Split;
use super::transfers::{EMPTY, FULL, Signals, number};
use super::warpgroup::GROUP_BITS;
use super::{Lowered, Lowering, Setting};
use crate::ir::{self, Side, Signal, Type, Value};
use crate::tile::ir::*;

pub(super) struct Channels {
    signals: Vec<Signals>,
    /// Its one slot's `FULL` is the stop.
    stop: Signals,
    side: Side,
}

/// The settings are the producer's and the consumers'. An outbox may have so many bytes. `None` if it is
/// past the limit on instructions.
pub(in crate::tile) fn lower_split(
    split: &Split,
    settings: [&Setting<'_>; 2],
    room: u32,
) -> Option<Lowered> {
    let Split { producer, consumer, .. } = split;
    let (mut producing, mut consuming) =
        (Plan::of(producer, settings[0]), Plan::of(consumer, settings[1]));
    let mut rectangles = split.rectangles.iter().cloned();
    producer.body.each_inst(&mut |inst| {
        if matches!(inst.op, Op::Prefetch(..)) {
            producing.rectangles.extend(rectangles.next().map(|it| (std::ptr::from_ref(inst), it)));
        }
    });
    consuming.find_sent(consumer, settings[1], room, TensorMap::MOST - split.rectangles.len());
    let mut lowering = Lowering::new(consumer, settings[1], &consuming);
    lowering.find_first_lane();
    lowering.emit.ends_together = true;
    lowering.create_channels(&split.channels);
    let consumers = number(1 << settings[1].thread_bits);
    let is_producer = lowering.emit.test(ir::Op::Le, consumers, lowering.first_lane);
    let sides = [
        (Side::Producer, producer, settings[0], &producing),
        (Side::Consumer, consumer, settings[1], &consuming),
    ];
    let arms = sides.map(|(side, program, setting, plan)| {
        (lowering.setting, lowering.plan) = (setting, plan);
        lowering.begin(program);
        lowering.emit.open();
        lowering.play(side, program);
        (lowering.emit.close(), Vec::new())
    });
    lowering.emit.branch(is_producer, arms, &[]);
    lowering.finish()
}

impl<'a> Lowering<'a> {
    fn create_channels(&mut self, channels: &[Channel]) {
        for Channel { rings, slots } in channels {
            for Ring { ty, along, across } in rings {
                let whole = Layout::default().completed((along.len() + across.len()) as u8);
                let mut staged = Staged::in_panels(*ty, &whole, along, across).0;
                self.allocator.align_for_warpgroups();
                staged.start = self.allocator.allocate(staged.bytes() * slots, false);
                self.rings.insert(self.rings.len(), (staged, 0));
            }
        }
        // Every warp of the producer arrives, so that none can fall a whole round behind.
        let warps = [GROUP_BITS, self.setting.thread_bits].map(|bits| 1 << (bits - LANE_BITS));
        let signals = channels.iter().map(|it| self.create_signals(it.slots, warps)).collect();
        let stop = self.create_signals(1, [1; 2]);
        self.channels = Some(Channels { signals, stop, side: Side::Consumer });
        self.emit.perform(ir::Op::Publish, &[]);
        self.barrier();
    }

    fn play(&mut self, side: Side, program: &'a Program) {
        let whole = (self.thread, self.first_lane);
        self.emit.perform(ir::Op::Side(side), &[]);
        self.channels.iter_mut().for_each(|it| it.side = side);
        if side == Side::Producer {
            let own = |it| self.emit.with(ir::Op::And, it, ones(GROUP_BITS as u8));
            [self.thread, self.first_lane] = <[Value; 2]>::from(whole).map(own);
        }
        self.reserve_outbox();
        self.statements(&program.body.statements);
        self.drain();
        // The sides run at once, so they share no memory but the channels'.
        (self.allocator.top, self.hazards) = (self.allocator.most, Hazards::default());
        (self.thread, self.first_lane) = whole;
    }

    fn channels(&self) -> &Channels {
        self.channels.as_ref().expect("the program is split")
    }

    /// A side must do this before it ends, since the block's shared memory may then be another's.
    pub(super) fn drain(&mut self) {
        if !self.plan.sent.is_empty() {
            self.emit.perform(ir::Op::WaitSent, &[]);
        }
        if let Some(Channels { signals, side: Side::Producer, .. }) = &self.channels {
            let all = signals.clone();
            self.emit.perform(ir::Op::CommitCopies, &[]);
            self.emit.perform(ir::Op::WaitCopies(0), &[]);
            all.into_iter().for_each(|signals| self.finish_transfers(signals));
        }
    }

    /// Lets a side that ends together do so early.
    fn settle(&mut self) {
        if self.channels().side == Side::Consumer {
            self.emit.perform(ir::Op::WaitProducts(0), &[]);
        }
        self.drain();
    }

    /// Must come before a fault's report, and after a barrier.
    pub(super) fn stop(&mut self) {
        let Channels { stop, side, .. } = *self.channels();
        self.settle();
        self.as_leader(Value::TRUE, |this| {
            this.signal(stop, Signal::Arrive, FULL, number(0), number(0))
        });
        if side == Side::Producer {
            self.emit.perform(ir::Op::Outlast, &[]);
        }
    }

    fn wait_or_end(&mut self, signals: Signals, list: u32, slot: Value, parity: Value) {
        let stop = self.word_of(self.channels().stop, FULL, number(0));
        let args = [self.word_of(signals, list, slot), parity, stop];
        let gave_up = self.emit.effect(ir::Op::WaitUnless(self.shared()), &args, Type::Bool, 1)[0];
        self.emit.open();
        self.settle();
        self.emit.exit();
        self.emit.close_rare(gave_up);
    }

    pub(super) fn fill(&mut self, channel: usize, args: &[Tile]) {
        let (signals, [slot, round]) =
            (self.channels().signals[channel], [0, 1].map(|at| self.scalar(args[at])));
        let transfers = std::mem::take(&mut self.queue.transfers);
        let (extents, is_quick) = self.extents(&transfers, Value::TRUE, true);
        let last_round = self.emit.with(ir::Op::Xor, round, 1);
        self.wait_or_end(signals, EMPTY, slot, last_round);

        let start = |this: &mut Self, extents: &[Extent], is_usable| {
            this.as_leader(is_usable, |this| {
                this.note_round(signals, slot, round);
                this.start_engine(signals, slot, &transfers, extents);
            });
            this.emit.not(is_usable)
        };
        let is_left = start(self, &extents, is_quick);
        self.rarely(is_left, |this| {
            let (extents, is_usable) = this.extents(&transfers, Value::TRUE, false);
            let by_threads = start(this, &extents, is_usable);
            this.rarely(by_threads, |this| {
                this.copy_by_threads(&transfers);
                this.signal(signals, Signal::Follow, FULL, slot, number(0));
                this.emit.perform(ir::Op::WarpBarrier, &[Value::int(Type::U32, -1)]);
                this.as_leader(Value::TRUE, |this| {
                    this.note_round(signals, slot, round);
                    this.signal(signals, Signal::Arrive, FULL, slot, number(0));
                });
            });
        });
        let is_other = self.emit.test(ir::Op::Ne, self.first_lane, number(0));
        self.arrive(signals, FULL, slot, is_other);
    }

    pub(super) fn take(&mut self, channel: usize, args: &[Tile]) {
        let [slot, round] = [0, 1].map(|at| self.scalar(args[at]));
        self.wait_or_end(self.channels().signals[channel], FULL, slot, round);
    }

    pub(super) fn free(&mut self, channel: usize, is_late: bool, args: &[Tile]) {
        if is_late {
            self.wait_for_last_iteration();
        }
        let [slot, condition] = [0, 1].map(|at| self.scalar(args[at]));
        self.emit.perform(ir::Op::WarpBarrier, &[Value::int(Type::U32, -1)]);
        self.arrive(self.channels().signals[channel], EMPTY, slot, condition);
    }
}
