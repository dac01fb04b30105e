//! Reductions, scans, gathers and histograms.

use super::Lowering;
use super::layout::{Held, LANE_BITS, Layout, subsets};
use super::shared::Staged;
use crate::ir::{self, Access, AtomicOp, ShuffleMode, Type, Value, Values};
use crate::tile::ir::*;

/// A thread reads at most this many partial results of other warps. Then its lanes share them out.
const MOST_PARTIALS: u32 = 8;

/// A tile for each of the values that are combined, all in one layout.
#[derive(Clone)]
struct Lists(Vec<Held>);

impl Lists {
    fn new(layout: Layout, count: usize, values: impl FnMut(u32) -> Values) -> Self {
        let all = Vec::from_iter(subsets(layout.registers).map(values));
        Self(
            (0..count)
                .map(|at| Held { layout, values: all.iter().map(|values| values[at]).collect() })
                .collect(),
        )
    }

    fn layout(&self) -> Layout {
        self.0[0].layout
    }

    fn at(&self, element: u32) -> Values {
        self.0.iter().map(|held| held.at(element)).collect()
    }
}

/// A layout in which each warp has all the partial results along `bits`. If a thread would have too
/// many, it keeps about so many.
fn within_warps(layout: Layout, bits: u32, kept: u32) -> Layout {
    let mut layout = layout.with_registers(bits);
    let is_many = 1 << layout.registers.count_ones() > MOST_PARTIALS;
    for bit in each_bit(bits).rev() {
        let free = layout.threads[..LANE_BITS].iter().position(Option::is_none);
        if let Some(lane) = free.filter(|_| is_many && 1 << layout.registers.count_ones() > kept) {
            layout.registers &= !(1 << bit);
            layout.threads[lane] = Some(bit);
        }
    }
    layout
}

impl Lowering<'_> {
    fn lists(&mut self, tiles: &[Tile], layout: Layout) -> Lists {
        Lists(tiles.iter().map(|&tile| self.get_all(tile, layout)).collect())
    }

    fn choose(&mut self, condition: Value, then: &[Value], otherwise: &[Value]) -> Values {
        then.iter().zip(otherwise).map(|(&a, &b)| self.emit.select(condition, a, b)).collect()
    }

    /// Converts all of them, with one barrier if they are small.
    fn convert_lists(&mut self, lists: &Lists, layout: Layout) -> Lists {
        if let [held] = &lists.0[..] {
            return Lists(vec![self.convert(held, layout, 0)]);
        }
        let top = self.allocator.top;
        let staged = Vec::from_iter(lists.0.iter().map(|held| {
            let mut staged =
                Staged::arrange(held.values[0].ty(), &held.layout, None, &layout, false);
            staged.start = self.allocator.allocate(staged.bytes(), false);
            self.write_shared(&staged, held);
            staged
        }));
        self.allocator.top = top;
        Lists(staged.iter().map(|staged| self.read_shared(staged, layout)).collect())
    }

    /// Combines the pairs that differ in `bit`, which is in registers or lanes. Gives the elements in
    /// which it is clear, or with `is_reversed` set, and the results.
    fn combine_pairs(
        &mut self,
        lists: &Lists,
        bit: u8,
        is_reversed: bool,
        combine: &Combine,
    ) -> [Lists; 2] {
        let (layout, count) = (lists.layout(), lists.0.len());
        let rest = layout.without(1 << bit);
        let pairs = Lists::new(rest, 2 * count, |element| {
            let Some(lane) = layout.thread_bit(bit) else {
                return [is_reversed, !is_reversed]
                    .into_iter()
                    .flat_map(|is_set| lists.at(element | u32::from(is_set) << bit))
                    .collect();
            };
            let (own, distance) = (lists.at(element), Value::int(Type::I32, 1 << lane));
            let other = Values::from_iter(
                own.iter().map(|&value| self.shuffle(ShuffleMode::Xor, value, distance)),
            );
            let is_clear = self.are_clear(1 << lane);
            let (a, b) = if is_reversed { (&other, &own) } else { (&own, &other) };
            // Both lanes must get the very same result.
            let (first, second) = (self.choose(is_clear, a, b), self.choose(is_clear, b, a));
            let operands =
                if combine.is_commutative() { [own, other] } else { [first.clone(), second] };
            first
                .into_iter()
                .chain(self.emit.combine(combine, &operands[0], &operands[1]))
                .collect()
        });
        let (first, second) = pairs.0.split_at(count);
        let (first, second) = (Lists(first.into()), Lists(second.into()));
        if layout.thread_bit(bit).is_some() {
            return [first, second];
        }
        let results = Lists::new(rest, count, |element| {
            self.emit.combine(combine, &first.at(element), &second.at(element))
        });
        [first, results]
    }

    pub(super) fn reduce(&mut self, inst: &Inst, layout: Layout, axis: u32, combine: &Combine) {
        let mut lists = self.lists(&inst.args, layout);
        loop {
            let layout = lists.layout();
            for bit in each_bit(axis & layout.registers).chain(each_bit(axis & layout.lanes())) {
                [_, lists] = self.combine_pairs(&lists, bit, false, combine);
            }
            let left = axis & lists.layout().varying();
            if left == 0 {
                break;
            }
            lists = self.convert_lists(&lists, within_warps(lists.layout(), left, MOST_PARTIALS));
        }
        for (&result, held) in inst.results.iter().zip(lists.0) {
            self.define(result, Held { layout: held.layout.reduced(axis), ..held });
        }
    }

    pub(super) fn scan(
        &mut self,
        inst: &Inst,
        layout: Layout,
        axis: u32,
        is_reversed: bool,
        combine: &Combine,
    ) {
        let lists = self.lists(&inst.args, layout);
        let before = self.all_before(&lists, axis, is_reversed, combine);
        let results = Lists::new(layout, lists.0.len(), |element| {
            self.follow(&before.at(element), &lists.at(element), combine)
        });
        inst.results.iter().zip(results.0).for_each(|(&result, held)| self.define(result, held));
    }

    /// `own`, after the values of `before` if its first says that there are any.
    fn follow(&mut self, before: &[Value], own: &[Value], combine: &Combine) -> Values {
        if before[0] == Value::FALSE || Some(before[1]) == combine.identity() {
            return own.into();
        }
        let both = self.emit.combine(combine, &before[1..], own);
        self.choose(before[0], &both, own)
    }

    /// For each element: whether any comes before it along `axis`, then all those combined.
    fn all_before(
        &mut self,
        lists: &Lists,
        axis: u32,
        is_reversed: bool,
        combine: &Combine,
    ) -> Lists {
        let (layout, count) = (lists.layout(), lists.0.len() + 1);
        let mut before = Lists::new(layout, count, |element| match combine.identity() {
            Some(identity) => [Value::TRUE, identity].into_iter().collect(),
            None => [Value::FALSE].into_iter().chain(lists.at(element)).collect(),
        });
        let Some(lowest) = each_bit(axis).next() else { return before };
        if layout.thread_bit(lowest).is_some_and(|at| at >= LANE_BITS) {
            let gathered =
                self.convert_lists(lists, within_warps(layout, axis & !layout.lanes(), 1));
            let before = self.all_before(&gathered, axis, is_reversed, combine);
            return Lists(before.0.iter().map(|held| self.convert(held, layout, 0)).collect());
        }
        // One bit in registers, or a run of them in lanes, of which no level need be kept.
        let lanes = each_bit(axis).take_while(|bit| layout.lanes() >> bit & 1 == 1).count();
        let (mut totals, mut rest) = (lists.clone(), axis);
        for bit in each_bit(axis).take(lanes.max(1)) {
            let [firsts, pairs] = self.combine_pairs(&totals, bit, is_reversed, combine);
            (totals, rest) = (pairs, rest & !(1 << bit));
            before = Lists::new(layout, count, |element| {
                let is_clear = (layout.thread_bit(bit))
                    .map_or(Value::bool(element >> bit & 1 == 0), |at| self.are_clear(1 << at));
                let is_second = if is_reversed { is_clear } else { self.emit.not(is_clear) };
                let first = Values::from_iter([is_second].into_iter().chain(firsts.at(element)));
                self.join(&first, &before.at(element), combine)
            });
        }
        let outer = self.all_before(&totals, rest, is_reversed, combine);
        Lists::new(layout, count, |element| {
            self.join(&outer.at(element), &before.at(element), combine)
        })
    }

    /// Combines two lists, each of which starts with whether it has any values.
    fn join(&mut self, first: &[Value], second: &[Value], combine: &Combine) -> Values {
        let is_empty =
            |list: &[Value]| list[0] == Value::FALSE || Some(list[1]) == combine.identity();
        if is_empty(first) {
            return second.into();
        }
        let both = if is_empty(second) {
            self.choose(first[0], &first[1..], &second[1..])
        } else {
            let both = self.follow(first, &second[1..], combine);
            self.choose(second[0], &both, &first[1..])
        };
        [self.emit.binary(ir::Op::Or, first[0], second[0])].into_iter().chain(both).collect()
    }

    /// The access to the element of this number, modulo their count.
    fn numbered(&mut self, staged: &Staged, number: Value) -> (Access, Value) {
        let displacement = (staged.start / staged.ty.bytes()) as i32;
        let offset = self.emit.with(ir::Op::And, number, staged.extent.varying());
        (Access { displacement, ..Access::plain(self.shared()) }, offset)
    }

    /// New memory that holds `held`, each element at its own number.
    fn in_order(&mut self, held: &Held) -> Staged {
        let (ty, top) = (held.values[0].ty(), self.allocator.top);
        let start = self.allocator.allocate(ty.bytes() << held.layout.varying().count_ones(), true);
        self.allocator.top = top;
        let staged = Staged::in_order(ty, &held.layout, start);
        self.write_shared(&staged, held);
        staged
    }

    pub(super) fn gather(&mut self, inst: &Inst, layout: Layout) {
        let result = inst.results[0];
        let numbers = self.get_all(inst.args[1], self.plan.computed[result.index()][0]);
        let source = self.get_all(inst.args[0], layout);
        let staged = self.in_order(&source);
        self.touch(staged.place(), false);
        let held = Held::new(numbers.layout, |element| {
            let (access, offset) = self.numbered(&staged, numbers.at(element));
            self.emit.effect(ir::Op::Load(access), &[offset, Value::TRUE], result.ty, 1)[0]
        });
        self.define(result, held);
    }

    pub(super) fn histogram(&mut self, inst: &Inst, layout: Layout) {
        let (result, operands) = (inst.results[0], self.lists(&inst.args, layout));
        let own = self.plan.computed[result.index()][0];
        let (staged, is_owner) =
            (self.in_order(&Held::new(own, |_| Value::zero(Type::I32))), self.is_owner(&layout));
        self.touch(staged.place(), true);
        for element in subsets(layout.registers) {
            let values = operands.at(element);
            let ((access, offset), guard) = (
                self.numbered(&staged, values[0]),
                self.emit.binary(ir::Op::And, values[1], is_owner),
            );
            self.emit.effect(
                ir::Op::Atomic((access, AtomicOp::Add)),
                &[offset, guard, Value::int(Type::I32, 1)],
                Type::I32,
                1,
            );
        }
        let counts = self.read_shared(&staged, own);
        self.define(result, counts);
    }
}
