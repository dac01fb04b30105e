//! The loops of the operations that combine elements.

use super::{Lowering, int};
use crate::ir::{ArrayId, Op, Type, Value, Values};
use crate::tile::ir::{Combine, Dot, Inst};

/// The bits below an axis, in it, and above it.
fn around(axis: u32, bits: u8) -> [u8; 3] {
    let (below, within) = (axis.trailing_zeros() as u8, axis.count_ones() as u8);
    [below, within, bits - below - within]
}

impl Lowering<'_> {
    /// `high * 2^bits + low`
    fn joined(&mut self, high: Value, bits: u8, low: Value) -> Value {
        let shifted = self.emit.with(Op::Shl, high, bits);
        self.emit.binary(Op::Add, shifted, low)
    }

    /// Combines the elements at `from` and `with`, into those at `to`.
    fn combine_at(&mut self, arrays: &[ArrayId], combine: &Combine, [from, with, to]: [Value; 3]) {
        let [first, second]: [Values; 2] =
            [from, with].map(|at| arrays.iter().map(|&array| self.read(array, at)).collect());
        for (&array, value) in arrays.iter().zip(self.emit.combine(combine, &first, &second)) {
            self.write(array, to, value);
        }
    }

    /// Folds the upper half of the axis onto the lower, again and again. Sums are then as accurate
    /// as on a GPU, and the innermost loop can be vectorised.
    pub(super) fn reduce(&mut self, inst: &Inst, axis: u32, combine: &Combine) {
        let [below, within, above] = around(axis, inst.args[0].bits);
        let arrays = Vec::from_iter(inst.args.iter().map(|&arg| self.copy(arg, arg)));
        self.repeat(int(1 << above), |this, outer| {
            this.repeat(int(within.into()), |this, round| {
                let round = this.emit.cast(round, Type::U32);
                let half = this.emit.binary(Op::Shr, int(1 << (below + within - 1)), round);
                this.repeat(half, |this, inner| {
                    let low = this.joined(outer, below + within, inner);
                    let high = this.emit.binary(Op::Add, low, half);
                    this.combine_at(&arrays, combine, [low, high, low]);
                });
            });
        });
        for (&result, array) in inst.results.iter().zip(arrays) {
            self.define(result, |this, index| {
                let number = this.number(index);
                let (outer, inner) = (
                    this.emit.with(Op::Shr, number, below),
                    this.emit.with(Op::And, number, (1 << below) - 1),
                );
                let at = this.joined(outer, below + within, inner);
                this.read(array, at)
            });
        }
    }

    pub(super) fn scan(&mut self, inst: &Inst, axis: u32, is_reversed: bool, combine: &Combine) {
        let [below, within, above] = around(axis, inst.args[0].bits);
        let arrays = Vec::from_iter(inst.args.iter().map(|&arg| self.copy(arg, arg)));
        self.repeat(int(1 << above), |this, outer| {
            this.repeat(int((1 << (below + within)) - (1 << below)), |this, inner| {
                let earlier = this.joined(outer, below + within, inner);
                let later = this.emit.with(Op::Add, earlier, 1 << below);
                let [earlier, later] = [earlier, later]
                    .map(|at| this.emit.with(Op::Xor, at, if is_reversed { axis } else { 0 }));
                this.combine_at(&arrays, combine, [earlier, later, later]);
            });
        });
        inst.results.iter().zip(arrays).for_each(|(&result, array)| self.define_as(result, array));
    }

    pub(super) fn dot(&mut self, inst: &Inst, Dot { factors, batch, m, n, k }: Dot) {
        let result = inst.results[0];
        let [a, b] = [inst.args[0], inst.args[1]].map(|operand| {
            let array = self.array(result.ty, operand.bits);
            self.fill(array, operand, |this, index| {
                let value = this.element(operand, index);
                this.emit.factor(value, factors)
            });
            array
        });
        let sums = self.copy(inst.args[2], result);
        self.repeat(int(1 << (batch + m)), |this, row| {
            this.repeat(int(1 << k), |this, inner| {
                let (at, matrix) = (this.joined(row, k, inner), this.emit.with(Op::Shr, row, m));
                let (left, line) = (this.read(a, at), this.joined(matrix, k, inner));
                this.repeat(int(1 << n), |this, column| {
                    let (from, to) = (this.joined(line, n, column), this.joined(row, n, column));
                    let (right, sum) = (this.read(b, from), this.read(sums, to));
                    let sum = this.emit.multiply_add(left, right, sum);
                    this.write(sums, to, sum);
                });
            });
        });
        self.define_as(result, sums);
    }

    pub(super) fn histogram(&mut self, inst: &Inst) {
        let result = inst.results[0];
        let counts = self.array(Type::I32, result.bits);
        self.fill(counts, result, |_, _| int(0));
        self.each_element(inst.args[0], |this, index| {
            let operands = this.elements_of(&inst.args, index);
            let bin = this.emit.with(Op::And, operands[0], (1 << result.bits) - 1);
            let (old, counted) = (this.read(counts, bin), this.emit.cast(operands[1], Type::I32));
            let new = this.emit.binary(Op::Add, old, counted);
            this.write(counts, bin, new);
        });
        self.define_as(result, counts);
    }
}
