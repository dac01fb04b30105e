//! Gets a tile in any layout: from registers, by computing it there, or from other threads.

use smallvec::SmallVec;

use super::Lowering;
use super::layout::{Held, LANE_BITS, Layout, subsets};
use super::shared::Staged;
use crate::ir::{self, ShuffleMode, Type, Value, Values};
use crate::tile::ir::*;

/// A conversion that needs more shared memory than this, and than is there already, goes in parts.
const ROUND_BYTES: u32 = 16 << 10;
/// With more shuffles than this, shared memory is quicker.
const MOST_SHUFFLES: u32 = 16;

/// One form in which the threads have a tile.
#[derive(Clone)]
pub(super) enum Copy {
    Held(Held),
    Staged(Staged),
    /// It was staged, but that memory has other uses now.
    Freed,
}

/// Where a layout's elements come from.
enum Source<'a> {
    /// Each thread has its own among these.
    Own(Held),
    Staged(Staged),
    Computed(&'a Inst),
    OtherThreads(Held),
}

impl<'a> Lowering<'a> {
    pub(super) fn remember(&mut self, tile: Tile, copy: Copy) {
        self.copies[tile.index()].push(copy);
        self.trail.push(tile);
    }

    /// Drops what was remembered since the trail had this length.
    pub(super) fn forget(&mut self, mark: usize) {
        self.trail.drain(mark..).for_each(|tile| _ = self.copies[tile.index()].pop());
    }

    /// The exclusive or of the images of the bits of the thread's number.
    pub(super) fn spread(&mut self, images: &[u32]) -> Value {
        let mut fields: SmallVec<[(i8, u32); 4]> = SmallVec::new();
        for (from, to) in
            (0..).zip(images).flat_map(|(from, &image)| each_bit(image).map(move |to| (from, to)))
        {
            match fields.iter_mut().find(|field| field.0 == to as i8 - from) {
                Some(field) => field.1 |= 1 << from,
                None => fields.push((to as i8 - from, 1 << from)),
            }
        }
        fields.into_iter().fold(Value::zero(Type::I32), |all, (shift, mask)| {
            let field = self.emit.with(ir::Op::And, self.thread, mask);
            let moved = self.emit.with(
                if shift < 0 { ir::Op::Shr } else { ir::Op::Shl },
                field,
                shift.abs(),
            );
            self.emit.binary(ir::Op::Xor, all, moved)
        })
    }

    /// The number of the thread's element with these register bits.
    pub(super) fn number(&mut self, layout: &Layout, registers: u32) -> Value {
        let spread = self.spread(&layout.threads.map(|bit| bit.map_or(0, |bit| 1 << bit)));
        let first = self.emit.with(ir::Op::Xor, spread, layout.start);
        self.emit.with(ir::Op::Add, first, registers)
    }

    /// Whether none of these bits of the thread's number is set.
    pub(super) fn are_clear(&mut self, bits: u32) -> Value {
        let set = self.emit.with(ir::Op::And, self.thread, bits);
        self.emit.test(ir::Op::Eq, set, Value::zero(Type::I32))
    }

    /// Whether the thread is the first of those that hold the same elements.
    pub(super) fn is_owner(&mut self, layout: &Layout) -> Value {
        self.are_clear(layout.copies(self.setting.thread_bits))
    }

    pub(super) fn scalar(&mut self, tile: Tile) -> Value {
        self.get(tile, Layout::default()).values[0]
    }

    /// The result may have fewer registers, where the others would hold the same.
    pub(super) fn get(&mut self, tile: Tile, layout: Layout) -> Held {
        let (form, layout) = (&self.setting.sure[tile], layout.without(!ones(tile.bits)));
        let linear = layout.registers & if tile.ty.bytes() >= 4 { form.linear_bits() } else { 0 };
        let core =
            Layout { registers: layout.registers & !linear & !form.constant_bits(), ..layout };
        let held = match self.source(tile, &core) {
            Source::Own(held) if held.layout == core => held,
            Source::Own(held) => self.within_warp(&held, core, form.constant_bits()),
            source => {
                let held = match source {
                    Source::Staged(staged) => self.read_shared(&staged, core),
                    Source::Computed(inst) => self.evaluate(inst, core),
                    Source::Own(held) | Source::OtherThreads(held) => {
                        self.convert(&held, core, form.constant_bits())
                    }
                };
                self.remember(tile, Copy::Held(Held { layout: core, ..self.filled(&held, core) }));
                held
            }
        };
        if linear == 0 {
            return held;
        }
        let layout = Layout { registers: held.layout.registers | linear, ..layout };
        Held::new(layout, |element| {
            self.emit.with(ir::Op::Add, held.at(element), form.distance(element & linear))
        })
    }

    /// With a register for each that `layout` has.
    pub(super) fn filled(&self, held: &Held, layout: Layout) -> Held {
        if held.layout.registers == layout.registers {
            Held { layout, values: held.values.clone() }
        } else {
            Held::new(layout, |element| held.at(element))
        }
    }

    pub(super) fn get_all(&mut self, tile: Tile, layout: Layout) -> Held {
        let held = self.get(tile, layout);
        self.filled(&held, layout)
    }

    fn source(&mut self, tile: Tile, wanted: &Layout) -> Source<'a> {
        self.force(tile);
        let (constant, copies) =
            (self.setting.sure[tile].constant_bits(), &self.copies[tile.index()]);
        let wanted = wanted.without(constant);
        let (mut own, mut staged, mut other) = (None, None, None);
        for copy in copies {
            match copy {
                Copy::Held(held) => {
                    let layout = held.layout.without(constant);
                    if layout.covers(&wanted) && layout.agrees(&wanted, 0..) {
                        if layout.threads == wanted.threads {
                            return Source::Own(held.clone());
                        }
                        own = Some(held);
                    } else if layout.covers(&wanted) {
                        other = other.or(Some(held));
                    }
                }
                Copy::Freed => {}
                Copy::Staged(it) => {
                    staged =
                        staged.or(Some(it).filter(|it| it.extent.without(constant).covers(&wanted)))
                }
            }
        }
        let is_planned = !self.plan.computed[tile.index()].is_empty();
        let pure = self.definitions[tile.index()].filter(|inst| inst.op.is_pure());
        match (pure, staged, own.or(other)) {
            (_, Some(staged), _) => Source::Staged(staged.clone()),
            (Some(inst), _, held) if held.is_none() || !is_planned => Source::Computed(inst),
            (_, _, Some(held)) if own.is_some() => Source::Own(held.clone()),
            (_, _, held) => {
                Source::OtherThreads(held.expect("a tile that isn't pure is held whole").clone())
            }
        }
    }

    /// Computes a tile in the layouts that the plan gives it, if that was put off.
    pub(super) fn force(&mut self, tile: Tile) {
        let Some(inst) = self.deferred[tile.index()].take() else { return };
        for &layout in &self.plan.computed[tile.index()] {
            let form = &self.setting.sure[tile];
            let held = self.evaluate(
                inst,
                Layout { registers: layout.registers & !form.constant_bits(), ..layout },
            );
            self.remember(tile, Copy::Held(self.filled(&held, layout)));
        }
        self.convert_early(tile);
    }

    pub(super) fn convert_early(&mut self, tile: Tile) {
        self.plan.early[tile.index()].iter().for_each(|&layout| _ = self.get(tile, layout));
    }

    fn evaluate(&mut self, inst: &Inst, layout: Layout) -> Held {
        let outer = std::mem::replace(&mut self.emit.span, inst.span);
        let held = match &inst.op {
            Op::Scalar(ir::Op::Param(word)) if self.setting.assumptions.units.contains(word) => {
                Held::new(layout, |_| Value::int(inst.results[0].ty, 1))
            }
            Op::Iota => Held::new(layout, |element| self.number(&layout, element)),
            Op::Reindex(map) => {
                let source = self.get(inst.args[0], layout.pulled_back(map));
                let registers = source.layout.pushed_forward(map).registers & layout.registers;
                Held::new(Layout { registers, ..layout }, |element| {
                    source.at(map.source(layout.start | element))
                })
            }
            op => {
                let args: SmallVec<[Held; 3]> =
                    inst.args.iter().map(|&arg| self.get(arg, layout)).collect();
                let registers = args.iter().fold(0, |all, arg| all | arg.layout.registers);
                Held::new(Layout { registers, ..layout }, |element| {
                    let operands: Values = args.iter().map(|arg| arg.at(element)).collect();
                    self.emit.elementwise(op, &operands, inst.results[0].ty)
                })
            }
        };
        self.emit.span = outer;
        held
    }

    /// Puts in shared memory whatever a product's operand needs from other warps. It can then be
    /// read a slice at a time.
    pub(super) fn stage_operand(&mut self, tile: Tile, layout: Layout) {
        let constant = self.setting.sure[tile].constant_bits();
        match self.source(tile, &layout.without(!ones(tile.bits))) {
            _ if tile.bits == 0 => {}
            Source::OtherThreads(held) => {
                let staged = self.stage(
                    &Held::new(held.layout.without(constant), |it| held.at(it)),
                    &layout.without(constant),
                    true,
                );
                self.remember(tile, Copy::Staged(staged));
            }
            Source::Computed(Inst { op: Op::Reindex(map), args, .. }) => {
                self.stage_operand(args[0], layout.pulled_back(map))
            }
            Source::Computed(inst) if self.visited.insert((tile, layout)) => {
                inst.args.iter().for_each(|&arg| self.stage_operand(arg, layout))
            }
            _ => {}
        }
    }

    /// `held` covers `wanted`, but for the `constant` bits.
    pub(super) fn convert(&mut self, held: &Held, wanted: Layout, constant: u32) -> Held {
        let (from, to) = (held.layout.without(constant), wanted.without(constant));
        let shuffles = 1 << (to.varying() & from.registers | to.registers).count_ones();
        if from.agrees(&to, 0..) || from.agrees(&to, LANE_BITS..) && shuffles <= MOST_SHUFFLES {
            return self.within_warp(held, wanted, constant);
        }
        // Only the registers that are wanted go.
        let unwanted = from.registers & !to.varying();
        let from = from.fixing(unwanted, to.start);
        let (common, bytes) = (
            from.registers & to.registers,
            held.values[0].ty().bytes() << from.varying().count_ones(),
        );
        let room = ROUND_BYTES.max(self.allocator.most.saturating_sub(self.allocator.top));
        let rounds =
            each_bit(common).rev().take(bytes.div_ceil(room).next_power_of_two().ilog2() as usize);
        let rounds = rounds.map(|bit| 1 << bit).sum();
        let parts = Vec::from_iter(subsets(rounds).map(|round| {
            let (top, part) = (self.allocator.top, from.fixing(rounds, round));
            let staged = self.stage(
                &Held::new(part, |element| held.at(part.start | element)),
                &to.fixing(rounds, round),
                false,
            );
            self.allocator.top = top;
            (round, self.read_shared(&staged, to.fixing(rounds, round)))
        }));
        Held::new(Layout { registers: to.registers, ..wanted }, |element| {
            parts
                .iter()
                .find(|(round, _)| *round == element & rounds)
                .expect("each round was made")
                .1
                .at(element)
        })
    }

    /// Each warp already has the elements that it wants.
    fn within_warp(&mut self, held: &Held, wanted: Layout, constant: u32) -> Held {
        let (from, to) = (held.layout.without(constant), wanted.without(constant));
        let chosen = from.registers & to.across_threads();
        let lane = (!from.agrees(&to, 0..)).then(|| {
            let mut images = to
                .threads
                .map(|bit| bit.and_then(|bit| from.thread_bit(bit)).map_or(0, |at| 1 << at));
            images.iter_mut().for_each(|image| *image &= ones(LANE_BITS as u8));
            self.spread(&images)
        });
        Held::new(Layout { registers: to.registers, ..wanted }, |registers| {
            let element = to.start | registers;
            let mut values =
                Vec::from_iter(subsets(chosen).map(|choice| held.at(element ^ choice)));
            if let Some(lane) = lane {
                let differing = each_bit((element ^ from.start) & from.lanes())
                    .filter_map(|bit| from.thread_bit(bit));
                let lane =
                    self.emit.with(ir::Op::Xor, lane, differing.map(|at| 1 << at).sum::<u32>());
                values
                    .iter_mut()
                    .for_each(|value| *value = self.shuffle(ShuffleMode::Index, *value, lane));
            }
            for at in each_bit(chosen).filter_map(|bit| to.thread_bit(bit)) {
                let is_first = self.are_clear(1 << at);
                values = values
                    .chunks(2)
                    .map(|pair| self.emit.select(is_first, pair[0], pair[1]))
                    .collect();
            }
            values[0]
        })
    }

    pub(super) fn shuffle(&mut self, mode: ShuffleMode, value: Value, lane: Value) -> Value {
        let (ty, lane) = (value.ty(), self.emit.cast(lane, Type::U32));
        if value.as_const().is_some() {
            return value;
        }
        let moved = |this: &mut Self, word| {
            this.emit.effect(
                ir::Op::Shuffle(mode),
                &[Value::int(Type::U32, -1), word, lane],
                Type::U32,
                1,
            )[0]
        };
        if ty.bytes() <= 4 {
            let word = self.emit.pack(&[value]);
            let word = moved(self, word);
            return self.emit.unpack(word, ty)[0];
        }
        let reinterpret = if ty.is_float() { ir::Op::Bitcast } else { ir::Op::Cast };
        let bits = self.emit.pure(reinterpret, &[value], Type::U64);
        let [low, high] = [0, 32].map(|shift| {
            let half = self.emit.with(ir::Op::Shr, bits, shift);
            let word = self.emit.cast(half, Type::U32);
            let word = moved(self, word);
            let half = self.emit.cast(word, Type::U64);
            self.emit.with(ir::Op::Shl, half, shift)
        });
        let bits = self.emit.binary(ir::Op::Or, low, high);
        self.emit.pure(reinterpret, &[bits], ty)
    }
}
