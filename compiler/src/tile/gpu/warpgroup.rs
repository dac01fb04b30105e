//! Products by Hopper's warpgroups, which read their operands from shared memory and run while the
//! threads do other work.

use rustc_hash::{FxHashMap, FxHashSet};

use super::hazards::Place;
use super::layout::{Fragments, Held, LANE_BITS, Layout, mask_of, subsets};
use super::shared::{Bits, Staged};
use super::values::Copy;
use super::{Lowering, Setting};
use crate::ir::{self, GroupProduct, SharedMatrix, ShuffleMode, Type, Value, WIDEST_ACCESS};
use crate::tile::ir::*;

/// The bits of a thread's number within its warpgroup.
pub(super) const GROUP_BITS: usize = LANE_BITS + 2;
/// The bits of the rows of one instruction, and of the most columns.
pub(super) const ROW_BITS: u8 = 6;
const COLUMN_BITS: u8 = 8;

/// An operand, as the bits of a tile that it is a transpose or a reshaping of.
#[derive(Clone)]
pub(super) struct Axes {
    pub source: Tile,
    /// The source's bit for each of the operand's.
    bits: Bits,
    depth: Bits,
    /// The rows of `a`, or the columns of `b`.
    outer: Bits,
}

/// The operands that a region keeps in shared memory for its loops, below their rings.
pub(super) struct Invariants {
    top: u32,
    /// Each with its place among its tile's copies.
    staged: Vec<(Tile, usize)>,
    has_rings: bool,
}

/// A product that has been started, and is waited for when something needs that.
pub(super) struct Started {
    pub result: Tile,
    sums: Held,
    /// Whether it only accumulates from rings, and so could run on into the next iteration.
    may_run_on: bool,
    /// What else it reads, and the allocator's top without what was staged for it.
    places: Vec<Place>,
    top: u32,
}

impl Invariants {
    pub fn above(top: u32) -> Self {
        Self { top, staged: Vec::new(), has_rings: false }
    }
}

impl Axes {
    pub fn of(inst: &Inst, dot: Dot, definitions: &[Option<&Inst>]) -> [Self; 2] {
        [0, 1].map(|at| {
            let mut source = inst.args[at];
            let mut bits = Bits::from_iter(0..source.bits);
            while let Some(Inst { op: Op::Reindex(map), args, .. }) = definitions[source.index()]
                && (map.flip, args[0].bits) == (0, source.bits)
                && let Some(moved) = bits.iter().map(|&bit| map.source_bit(bit)).collect()
            {
                (source, bits) = (args[0], moved);
            }
            let (low, high) = bits.split_at([dot.k, dot.n][at].into());
            let (depth, outer) = if at == 0 { (low, high) } else { (high, low) };
            Self { source, depth: depth.into(), outer: outer.into(), bits }
        })
    }

    /// The ways in which the tensor cores can read it: whether transposed, and the bits along and
    /// across its lines.
    fn orders(&self, ty: Type) -> impl Iterator<Item = (bool, &Bits, &Bits)> {
        let transposed = Some((true, &self.outer, &self.depth)).filter(|_| ty.bytes() == 2);
        [(false, &self.depth, &self.outer)].into_iter().chain(transposed)
    }

    /// The same, as [`Rectangle::of`](super::rectangle::Rectangle::of) takes them.
    pub fn lines(&self, ty: Type) -> impl Iterator<Item = (Bits, Bits)> {
        self.orders(ty).map(|(_, along, across)| (along.clone(), across.clone()))
    }

    /// The same, each with its place at byte 0.
    fn options(&self, ty: Type, extent: &Layout) -> impl Iterator<Item = (Staged, SharedMatrix)> {
        self.orders(ty).map(move |(is_transposed, along, across)| {
            let (staged, line_bytes) = Staged::in_panels(ty, extent, along, across);
            (staged, SharedMatrix { line_bytes, is_transposed, panel_bits: across.len() as u8 })
        })
    }

    /// The one that suits `writer`. With a `vector`, that must be stored at once.
    pub fn arrange(&self, ty: Type, writer: &Layout, vector: Option<&[u8]>) -> Option<Staged> {
        let options = self.options(ty, writer).map(|it| it.0);
        let suiting = options.filter(|it| it.vector(writer).starts_with(vector.unwrap_or(&[])));
        suiting.min_by_key(|it| std::cmp::Reverse(it.vector(writer).len()))
    }

    fn in_source(&self, element: u32) -> u32 {
        each_bit(element).map(|bit| 1 << self.bits[usize::from(bit)]).sum()
    }
}

impl Setting<'_> {
    /// The results of the products that warpgroups can make, and should.
    pub fn group_products(&self, program: &Program) -> FxHashSet<Tile> {
        let (definitions, mut found) = (program.definitions(), FxHashSet::default());
        program.body.each_inst(&mut |inst| {
            let Op::Dot(dot @ Dot { batch: 0, m: ROW_BITS.., n: 4.., .. }) = inst.op else {
                return;
            };
            let is_whole = inst.args[0].bits == dot.m + dot.k && inst.args[1].bits == dot.k + dot.n;
            if !is_whole || self.thread_bits < GROUP_BITS || Fragments::packed(dot).is_none() {
                return;
            }
            // Only 16-bit numbers can be read across the depth.
            let [_, b] = Axes::of(inst, dot, &definitions);
            let load = definitions[b.source.index()].filter(|it| matches!(it.op, Op::Load(_)));
            let is_across = load.is_some_and(|it| self.coalesced(it).1 & !mask_of(&b.depth) != 0);
            found.extend((b.source.ty.bytes() == 2 || !is_across).then_some(inst.results[0]));
        });
        found
    }

    pub(super) fn has_group_product(&self, stmt: &Stmt) -> bool {
        let is_one = |stmt: &Stmt| stmt.results().iter().any(|it| self.grouped.contains(it));
        let mut found = is_one(stmt);
        stmt.regions().iter().for_each(|it| it.each_stmt(&mut |inner| found |= is_one(inner)));
        found
    }
}

impl Lowering<'_> {
    /// Where the tensor cores can read the operand, if they can.
    fn matrix(&self, axes: &Axes) -> Option<(Staged, SharedMatrix)> {
        self.copies[axes.source.index()].iter().find_map(|copy| {
            let Copy::Staged(staged) = copy else { return None };
            let mut options = axes.options(staged.ty, &staged.extent);
            options.find(|it| staged.is_panels_like(&it.0)).map(|it| (staged.clone(), it.1))
        })
    }

    fn stage_matrix(&mut self, axes: &Axes) -> (Staged, SharedMatrix) {
        self.force(axes.source);
        if let Some(known) = self.matrix(axes) {
            return known;
        }
        let held = self.get_all(axes.source, self.plan.homes[&axes.source]);
        let mut staged = axes.arrange(axes.source.ty, &held.layout, None).expect("any would do");
        self.allocator.align_for_warpgroups();
        staged.start = self.allocator.allocate(staged.bytes(), false);
        self.write_shared(&staged, &held);
        self.emit.perform(ir::Op::Publish, &[]);
        self.remember(axes.source, Copy::Staged(staged));
        self.matrix(axes).expect("it is there now")
    }

    /// The operands that a loop reads from shared memory, but doesn't make.
    fn invariants_of(&self, stmt: &Stmt) -> Vec<Axes> {
        let Stmt::Loop(repeat) = stmt else { return Vec::new() };
        let (mut inside, mut operands) = (FxHashSet::from_iter(repeat.params.clone()), Vec::new());
        repeat.body.each_stmt(&mut |stmt| {
            inside.extend(stmt.results());
            match stmt {
                Stmt::Loop(inner) => inside.extend(&inner.params),
                Stmt::Inst(inst @ Inst { op: Op::Dot(dot), results, .. })
                    if self.setting.grouped.contains(&results[0]) =>
                {
                    let has_a = self.plan.with_invariant_a.contains(&results[0]);
                    let both = Axes::of(inst, *dot, &self.definitions);
                    operands.extend(both.into_iter().skip(usize::from(!has_a)));
                }
                _ => {}
            }
        });
        operands.retain(|it| !inside.contains(&it.source));
        operands
    }

    /// Frees them if the statements that are left use none, and stages those of a loop that starts.
    pub(super) fn update_invariants(&mut self, kept: &mut Invariants, left: &[Stmt]) {
        let op =
            left.first().and_then(|it| if let Stmt::Inst(it) = it { Some(&it.op) } else { None });
        if self.setting.grouped.is_empty() || kept.has_rings || self.started.is_some() {
            kept.has_rings &= !matches!(op, Some(Op::Release(_)));
            return;
        }
        let is_kept = |axes: Axes| kept.staged.iter().any(|it| it.0 == axes.source);
        if !kept.staged.is_empty()
            && !left.iter().flat_map(|it| self.invariants_of(it)).any(is_kept)
        {
            kept.staged
                .drain(..)
                .for_each(|(tile, at)| self.copies[tile.index()][at] = Copy::Freed);
            self.allocator.top = kept.top;
        }
        kept.has_rings = matches!(op, Some(Op::Reserve { .. }));
        let is_release = |it: &Stmt| matches!(it, Stmt::Inst(Inst { op: Op::Release(_), .. }));
        // The last loop's `Release` is among the statements that end apart.
        let end =
            if kept.has_rings { left.iter().position(is_release).unwrap_or(left.len()) } else { 1 };
        for axes in left.get(end - 1).map_or(Vec::new(), |it| self.invariants_of(it)) {
            if self.matrix(&axes).is_none() {
                self.stage_matrix(&axes);
                kept.staged.push((axes.source, self.copies[axes.source.index()].len() - 1));
            }
        }
    }

    /// Where the warpgroup's part of an operand starts, in units of 16 bytes.
    fn start_of(&mut self, staged: &Staged, axes: &Axes, layout: &Layout) -> Value {
        let images = (0..).zip(layout.threads).map(|(at, bit)| {
            let bit = bit.filter(|_| at >= GROUP_BITS);
            bit.map_or(0, |bit| staged.units(axes.in_source(1 << bit)))
        });
        // The assembler knows that a whole warp gets the same from a shuffle.
        let lane = std::mem::replace(&mut self.thread, self.first_lane);
        let own = self.spread(&Vec::from_iter(images));
        self.thread = lane;
        let own = self.emit.with(ir::Op::Add, own, staged.start / WIDEST_ACCESS);
        let slot = staged.slot.unwrap_or(Value::zero(Type::I32));
        let distance = self.emit.with(ir::Op::Mul, slot, staged.bytes() / WIDEST_ACCESS);
        self.emit.binary(ir::Op::Add, own, distance)
    }

    pub(super) fn find_first_lane(&mut self) {
        self.first_lane = self.shuffle(ShuffleMode::Index, self.thread, Value::zero(Type::I32));
    }

    pub(super) fn group_dot(&mut self, inst: &Inst, dot: Dot) {
        let (Dot { n, k, .. }, result) = (dot, inst.results[0]);
        let Fragments { a, b, sums: layout, packed } = self.plan.fragments(self.setting, inst, dot);
        let (packed, factors) = packed.zip(dot.factors).expect("it is for the tensor cores");
        let first = self.get_all(inst.args[2], layout);
        let (mark, top) = (self.trail.len(), self.allocator.top);
        let [a_axes, b_axes] = Axes::of(inst, dot, &self.definitions);
        let (mut left, right) = (self.matrix(&a_axes), self.stage_matrix(&b_axes));
        let (slices, mut words) = (ones(k) & !ones(packed + 3), FxHashMap::default());
        let rows = a.registers & !ones(k + ROW_BITS);
        if left.is_none() && !self.plan.with_invariant_a.contains(&result) {
            self.visited.clear();
            self.stage_operand(inst.args[0], a);
            for depth in subsets(slices) {
                let held = self.get(inst.args[0], a.fixing(slices, depth));
                for row in subsets(rows) {
                    words.insert(row | depth, self.words_of_a(&held, row, k, packed));
                }
            }
        }
        // ptxas 12.8 to 13.0 may overwrite an `a` that it finds in registers from before the loop.
        let is_risky = |word: &Value| self.emit.is_invariant(*word);
        if left.is_none() && (words.is_empty() || words.values().flatten().any(is_risky)) {
            left = Some(self.stage_matrix(&a_axes));
        }
        let shared = || left.iter().chain([&right]).map(|it| &it.0);
        shared().filter(|it| it.slot.is_none()).for_each(|it| self.touch(it.place(), false));
        let a_start = left.as_ref().map(|it| self.start_of(&it.0, &a_axes, &a));
        let b_start = self.start_of(&right.0, &b_axes, &b);

        // Sums that may still be running must not be copied.
        let accumulates =
            self.plan.accumulators.contains(&result) && self.layout(inst.args[2]) == layout;
        let copied = if accumulates { &[][..] } else { &first.values[..] };
        let begun = self.emit.effect(ir::Op::BeginProducts, copied, result.ty, copied.len());
        let begun = if accumulates { first.values.to_vec() } else { begun };
        let mut sums = FxHashMap::from_iter(subsets(layout.registers).zip(begun));
        let columns = layout.registers & ones(n.min(COLUMN_BITS)) & !1;
        let corners = layout.registers & !columns & !1 & !(8 << n);
        for (depth, corner) in
            subsets(slices).flat_map(|it| subsets(corners).map(move |at| (it, at)))
        {
            let (row, column) = (corner >> n << k | depth, corner & ones(n) | depth << n);
            let mut args =
                vec![self.emit.with(ir::Op::Add, b_start, right.0.units(b_axes.in_source(column)))];
            match left.as_ref().zip(a_start) {
                Some(((staged, _), start)) => args.push(self.emit.with(
                    ir::Op::Add,
                    start,
                    staged.units(a_axes.in_source(row)),
                )),
                None => args.extend(words[&row]),
            }
            let within = |column| [0, 1, 8 << n, 8 << n | 1].map(|at| corner | column | at);
            let elements = Vec::from_iter(subsets(columns).flat_map(within));
            args.extend(elements.iter().map(|element| sums[element]));
            let (array, commits) = (self.shared(), (depth, corner) == (slices, corners));
            let product = GroupProduct {
                factors,
                array,
                a: left.as_ref().map(|it| it.1),
                b: right.1,
                commits,
            };
            let made =
                self.emit.effect(ir::Op::GroupProduct(product), &args, result.ty, elements.len());
            sums.extend(elements.into_iter().zip(made));
        }
        self.forget(mark);
        let places = Vec::from_iter(shared().filter(|it| it.slot.is_none()).map(Staged::place));
        let may_run_on = accumulates && left.is_some() && places.is_empty();
        let sums = Held::new(layout, |element| sums[&element]);
        self.started = Some(Started { result, sums, may_run_on, places, top });
    }

    /// Must come before a refill, whose slots the last iteration's products may still be reading.
    pub(super) fn wait_for_last_iteration(&mut self) {
        if self.started.as_ref().is_some_and(|it| it.may_run_on) && !self.refills_late {
            self.refills_late = true;
            self.emit.perform(ir::Op::WaitProducts(1), &[]);
        }
    }

    pub(super) fn finish_product(&mut self) {
        let Some(Started { result, sums, may_run_on, places, top }) = self.started.take() else {
            return;
        };
        self.allocator.top = top;
        places.into_iter().for_each(|place| self.hazards.note(place, false));
        if may_run_on && self.refills_late {
            self.running.insert(result);
            return self.remember(result, Copy::Held(sums));
        }
        let values = self.wait_for_products(&sums.values);
        self.define(result, Held { values: values.into(), ..sums });
    }

    pub(super) fn wait_for_products(&mut self, sums: &[Value]) -> Vec<Value> {
        self.emit.effect(ir::Op::WaitProducts(0), sums, sums[0].ty(), sums.len())
    }
}
