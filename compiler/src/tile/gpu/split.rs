//! Splits a program in two: a producer that makes the loads of its products, and the consumers' rest.
//!
//! Both have the program's control flow, as far as they need it. Each carries every channel's place through
//! all loops, so the producer runs ahead across their ends too.

use chalco_contract::{MAX_INLINE_WORDS, Roles, TensorMap, WARP_SIZE};
use rustc_hash::FxHashMap;

use super::Setting;
use super::channels::{Channel, Group, Survey};
use super::rectangle::Rectangle;
use super::transfers::MOST_SLOTS;
use crate::ir::{self, Type};
use crate::source::Span;
use crate::tile::dce::remove_dead_code;
use crate::tile::ir::*;
use crate::tile::pipeline::MOST_BYTES;
use crate::tile::writer::Writer;

pub(in crate::tile) struct Split {
    pub producer: Program,
    pub consumer: Program,
    /// The most registers that the sums of one loop take in a thread.
    pub sums: u32,
    pub(super) channels: Vec<Channel>,
    /// Those of the producer's prefetches, in order.
    pub(super) rectangles: Vec<Rectangle>,
}

/// The slot that a channel is at, and the parity of its round.
type Place = [Tile; 2];

impl Split {
    /// `None` if the producer couldn't make all the loads that are worth starting early.
    pub fn of(program: &Program, setting: &Setting<'_>) -> Option<Self> {
        let exits = |it: &&Region| it.any_inst(|inst| matches!(inst.op, Op::Exit));
        let is_unfit = |it: &Stmt| {
            it.is_while() || matches!(it, Stmt::Loop(_)) && it.regions().iter().any(exits)
        };
        // An `assert` may guard unchecked loads, which the producer would make all the same.
        let is_guard = |it: &Inst| setting.is_unchecked && matches!(it.op, Op::Assert(_));
        if program.body.any_stmt(is_unfit)
            || program.body.any_inst(is_guard)
            || 2 * setting.words >= MAX_INLINE_WORDS
        {
            return None;
        }
        let survey = Survey::of(program, setting);
        if survey.has_other_loads
            || survey.streams.is_empty()
            || survey.rectangles.len() > TensorMap::MOST
        {
            return None;
        }
        let Survey { mut channels, streams, groups, mut rectangles, sums, .. } = survey;
        while channels.iter().map(Channel::bytes).sum::<u32>() > MOST_BYTES {
            let longest = *streams.iter().max_by_key(|&&at| channels[at].slots)?;
            channels[longest].slots = channels[longest].slots.checked_sub(1)?;
        }
        if streams.iter().any(|&at| channels[at].slots < 2) {
            return None;
        }
        let mut order = Vec::new();
        let [mut producer, consumer] = [true, false].map(|is_producer| {
            let (mut program, span) = (program.clone(), Span::default());
            let (mut body, mut start) = (std::mem::take(&mut program.body), Vec::new());
            let mut write = Writer { program: &mut program, span };
            let mut places = vec![[write.constant(&mut start, Type::I32, 0); 2]; channels.len()];
            let (channels, groups, order) = (&channels, &groups, &mut order);
            Rewriter { write, is_producer, channels, groups, order }.region(&mut body, &mut places);
            body.statements.splice(..0, start);
            program.body = body;
            remove_dead_code(&mut program);
            program
        });
        producer.warps = Roles::GROUP / WARP_SIZE;
        let sums = sums >> setting.thread_bits;
        // What the consumers write or combine is not the producer's to know. It might round otherwise.
        let is_theirs = |inst: &Inst| match inst.op {
            Op::Load(memory) => setting.arrays[memory.array.0 as usize].is_writable(),
            _ => matches!(inst.op, Op::Dot(_) | Op::Atomic(..) | Op::Reduce(..) | Op::Scan(..)),
        };
        let rectangles = order.iter().map(|load| rectangles.remove(load)).collect::<Option<_>>()?;
        let is_apart = !producer.body.any_inst(is_theirs);
        is_apart.then_some(Self { producer, consumer, sums, channels, rectangles })
    }

    /// The shared memory of the rings.
    pub fn bytes(&self) -> u32 {
        self.channels.iter().map(Channel::bytes).sum()
    }
}

/// Rewrites a copy of the program for one side.
struct Rewriter<'a> {
    write: Writer<'a>,
    is_producer: bool,
    channels: &'a [Channel],
    groups: &'a [Group],
    /// The loads that the producer has prefetched.
    order: &'a mut Vec<Tile>,
}

impl<'a> Rewriter<'a> {
    fn groups_in(&self, region: &Region) -> Vec<&'a Group> {
        let is_here =
            |group: &&Group| region.statements.iter().any(|it| it.results() == &group.loads[..1]);
        self.groups.iter().filter(is_here).collect()
    }

    fn ring(&self, group: &Group, at: usize) -> usize {
        self.channels[..group.channel].iter().map(|it| it.rings.len()).sum::<usize>() + at
    }

    fn region(&mut self, region: &mut Region, places: &mut [Place]) {
        let (groups, mut loads) = (self.groups_in(region), FxHashMap::default());
        let (statements, out) = (std::mem::take(&mut region.statements), &mut region.statements);
        for (at, mut stmt) in statements.into_iter().enumerate() {
            for group in groups.iter().filter(|it| it.first_use == at && !self.is_producer) {
                self.write.perform(out, Op::Take(group.channel), &places[group.channel]);
            }
            let member = |group: &&'a Group| {
                Some((*group, group.loads.iter().position(|&it| stmt.results() == [it])?))
            };
            match (groups.iter().find_map(member), &mut stmt) {
                (Some((group, own)), Stmt::Inst(inst)) if self.is_producer => {
                    loads.insert(inst.results[0], inst.clone());
                    if own + 1 == group.loads.len() {
                        self.fill(out, group, &loads, places[group.channel]);
                    }
                }
                (Some((group, own)), Stmt::Inst(inst)) => {
                    (inst.op, inst.args) =
                        (Op::Fetched(self.ring(group, own)), places[group.channel][..1].into());
                }
                _ => {}
            }
            let after = self.carry(&mut stmt, places, out);
            let is_effect =
                |it: &Inst| it.results.is_empty() && !matches!(it.op, Op::Exit | Op::Program);
            match stmt {
                Stmt::Inst(inst) if self.is_producer && is_effect(&inst) => {}
                // It stays only if something needs it, and the split is then given up.
                Stmt::Inst(Inst { op: Op::Atomic(memory, ..), results, args, span })
                    if self.is_producer =>
                {
                    out.push(Stmt::Inst(Inst { op: Op::Load(memory), results, args, span }));
                }
                stmt => out.push(stmt),
            }
            out.extend(after);
            for &&Group { channel, is_late, .. } in groups.iter().filter(|it| it.last_use == at) {
                if !self.is_producer && !is_late {
                    let always = self.write.constant(out, Type::Bool, 1);
                    self.write.perform(
                        out,
                        Op::Free { channel, is_late },
                        &[places[channel][0], always],
                    );
                }
                places[channel] =
                    self.write.advance(out, places[channel], self.channels[channel].slots);
            }
        }
    }

    fn fill(
        &mut self,
        out: &mut Vec<Stmt>,
        group: &Group,
        loads: &FxHashMap<Tile, Inst>,
        place: Place,
    ) {
        for (at, Inst { op, args, span, .. }) in group.loads.iter().map(|it| &loads[it]).enumerate()
        {
            self.write.span = *span;
            let prefetch = Op::Prefetch(op.memory().expect("it is a load"), self.ring(group, at));
            self.write.perform(out, prefetch, &[args[0], args[1], place[0]]);
        }
        self.order.extend(&group.loads);
        self.write.perform(out, Op::Fill(group.channel), &place);
    }

    /// Takes the places through a branch or a loop. Returns what must follow it.
    fn carry(
        &mut self,
        stmt: &mut Stmt,
        places: &mut [Place],
        before: &mut Vec<Stmt>,
    ) -> Vec<Stmt> {
        let (count, mut after) = (places.len(), Vec::new());
        let fresh = |this: &mut Self| {
            Vec::from_iter(
                (0..count).map(|_| [(); 2].map(|()| this.write.program.tile(Type::I32, 0, 0))),
            )
        };
        let is_load = |inst: &Inst| self.groups.iter().any(|it| inst.results[..] == it.loads[..1]);
        let is_carried = stmt.regions().iter().any(|it| it.any_inst(is_load));
        let ends = if is_carried { fresh(self) } else { Vec::new() };
        match stmt {
            Stmt::Inst(_) => {}
            Stmt::If { arms, results, .. } => {
                for arm in arms {
                    let mut own = places.to_vec();
                    self.region(arm, &mut own);
                    if is_carried && !arm.exits() {
                        arm.yields.extend(own.concat());
                    }
                }
                results.extend(ends.concat());
            }
            Stmt::Loop(repeat) if !is_carried => self.region(&mut repeat.body, places),
            Stmt::Loop(repeat) => {
                let (starts, mut late) = (fresh(self), self.groups_in(&repeat.body));
                late.retain(|it| it.is_late && !self.is_producer);
                let mut own = starts.clone();
                self.region(&mut repeat.body, &mut own);
                repeat.init.extend(places.concat());
                repeat.params.extend(starts.concat());
                repeat.body.yields.extend(own.concat());
                repeat.results.extend(ends.concat());
                for &Group { channel, .. } in late {
                    self.free_late(repeat, channel, starts[channel][0], [before, &mut after]);
                }
            }
        }
        places[..ends.len()].copy_from_slice(&ends);
        after
    }

    /// Frees each iteration's `slot` after the next one's first product has started, or after the loop.
    fn free_late(
        &mut self,
        repeat: &mut Loop,
        channel: usize,
        slot: Tile,
        [before, after]: [&mut Vec<Stmt>; 2],
    ) {
        let none = self.write.constant(before, Type::I32, MOST_SLOTS);
        let [earlier, last] = [(); 2].map(|()| self.write.program.like(slot));
        repeat.init.push(none);
        repeat.params.push(earlier);
        repeat.body.yields.push(slot);
        repeat.results.push(last);
        let mut inside = Vec::new();
        for (out, slot, is_late) in [(&mut inside, earlier, true), (after, last, false)] {
            let is_taken = self.write.scalar(out, ir::Op::Ne, &[slot, none], Type::Bool);
            self.write.perform(out, Op::Free { channel, is_late }, &[slot, is_taken]);
        }
        let is_product = |it: &Stmt| matches!(it, Stmt::Inst(Inst { op: Op::Dot(_), .. }));
        let at = repeat.body.statements.iter().position(is_product).expect("it accumulates") + 1;
        repeat.body.statements.splice(at..at, inside);
    }
}
