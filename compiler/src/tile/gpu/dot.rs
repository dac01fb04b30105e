//! Matrix products, a slice of the depth at a time.

use rustc_hash::FxHashMap;

use super::Lowering;
use super::layout::{Fragments, Held, subsets};
use crate::ir::{self, Value, Values};
use crate::tile::ir::*;

/// Without the tensor cores, a slice is one widest read of `a`.
const PLAIN_SLICE_BITS: u8 = 2;

impl Lowering<'_> {
    /// The word of the elements from `first`, in which the depth starts at bit `shift`.
    fn word(&mut self, held: &Held, first: u32, shift: u8, packed: u8) -> Value {
        let parts = (0..1 << packed).map(|part| held.at(first | part << shift));
        self.emit.pack(&Values::from_iter(parts))
    }

    /// The thread's share of the 16 rows from `row`, in a slice of the depth.
    pub(super) fn words_of_a(&mut self, held: &Held, row: u32, k: u8, packed: u8) -> [Value; 4] {
        let (lower, deeper) = (8 << k, 4 << packed);
        [0, lower, deeper, lower | deeper].map(|at| self.word(held, row | at, 0, packed))
    }

    pub(super) fn dot(&mut self, inst: &Inst, dot: Dot) {
        let Dot { factors, m, n, k, .. } = dot;
        let Fragments { a, b, sums: layout, packed } = self.plan.fragments(self.setting, inst, dot);
        let first = self.get(inst.args[2], layout);
        let mut sums = FxHashMap::from_iter(
            subsets(layout.registers).map(|element| (element, first.at(element))),
        );
        let (mark, top) = (self.trail.len(), self.allocator.top);
        self.visited.clear();
        self.stage_operand(inst.args[0], a);
        self.stage_operand(inst.args[1], b);

        // The first elements of the row of `a` and the column of `b` that give this sum.
        let starts =
            |element: u32| (element >> n << k, element >> (n + m) << (n + k) | element & ones(n));
        let slice = packed.map_or(k.min(PLAIN_SLICE_BITS), |packed| packed + 3);
        let slices = ones(k) & !ones(slice);
        let share = self.check_queue().div_ceil(1 << slices.count_ones());
        for depth in subsets(slices) {
            if self.is_too_large() {
                break;
            }
            let left = self.get(inst.args[0], a.fixing(slices, depth));
            let right = self.get(inst.args[1], b.fixing(slices << n, depth << n));
            self.start_copies(share);
            let Some((packed, factors)) = packed.zip(factors) else {
                for (inner, element) in (0..1 << slice)
                    .flat_map(|inner| subsets(layout.registers).map(move |it| (inner, it)))
                {
                    let (row, column) = starts(element);
                    let [x, y] = [left.at(row | inner), right.at(column | inner << n)]
                        .map(|it| self.emit.factor(it, factors));
                    sums.insert(element, self.emit.multiply_add(x, y, sums[&element]));
                }
                continue;
            };
            for corner in subsets(layout.registers & !1 & !(8 << n)) {
                let (row, column) = starts(corner);
                let mut args = Vec::from(self.words_of_a(&left, row, k, packed));
                let firsts = [column, column | 4 << packed << n];
                args.extend(firsts.map(|first| self.word(&right, first, n, packed)));
                let elements = [0, 1, 8 << n, 8 << n | 1].map(|at| corner | at);
                args.extend(elements.map(|element| sums[&element]));
                let results: Vec<Value> =
                    self.emit.effect(ir::Op::TileProduct(factors), &args, inst.results[0].ty, 4);
                sums.extend(elements.into_iter().zip(results));
            }
        }
        self.forget(mark);
        self.allocator.top = top;
        self.define(inst.results[0], Held::new(layout, |element| sums[&element]));
    }
}
