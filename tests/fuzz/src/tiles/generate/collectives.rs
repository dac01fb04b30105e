//! Reductions, scans, gathers, histograms and sorts.

use chalco_compiler::Dtype::{self, *};

use super::Generator;
use super::values::is_float8;
use crate::numbers::INTEGERS;
use crate::tiles::numbers::is_float;
use crate::tiles::tree::Binary::*;
use crate::tiles::tree::{Combiner, Expr, Op, Shape, count};

/// Sorting is many passes.
const LONGEST_SORT: usize = 64;

impl Generator {
    /// Its type may not be the one that is wanted.
    pub(super) fn collective(&mut self, shape: &[usize], wanted: Dtype, depth: usize) -> Expr {
        let dtype = if is_float8(wanted) { F16 } else { wanted };
        let axis = self.rng.usize(..shape.len().max(1));
        match (self.rng.usize(..16), shape) {
            (0..=2, [_, ..]) => self.scan(shape, dtype, axis, depth),
            (3, [_, ..]) => {
                let mut from = Shape::from(shape);
                from[axis] = self.extent(self.most / count(shape) * shape[axis]);
                let (source, ty) =
                    (self.tile(&from, wanted, depth), self.pick(&[I32, I32, I64, U32]));
                let bound = from[axis] as i64 - i64::from(self.chance(95));
                let indices = self.tile(shape, ty, depth.min(1)).with(And, bound);
                Expr::new(Op::Gather(axis), [source, indices], shape, wanted)
            }
            (4..=6, &[bins]) if bins <= 256 => {
                let from = [self.pick(&[self.most, self.extents[0].min(self.most)])];
                let numbers = self.tile(&from, I32, depth).with(Remainder, bins as i64 + 1);
                let mask = self.chance(40).then(|| self.tile(&from, Bool, 1));
                Expr::new(
                    Op::Histogram,
                    Vec::from_iter([numbers].into_iter().chain(mask)),
                    shape,
                    I32,
                )
            }
            (7, &[.., last]) if last <= LONGEST_SORT && dtype != Bool => {
                // Sorting need not tell the zeros apart.
                let keys = self.tile(shape, dtype, depth);
                let keys = if is_float(dtype) { keys.with(Add, 0) } else { keys };
                keys.then(Op::Sort(self.chance(50)), shape)
            }
            (8..=9, [_, _] | [_, _, _]) => self.product(shape, depth),
            _ => self.reduction(shape, dtype, depth),
        }
    }

    fn combiner(&mut self, dtype: Dtype) -> Combiner {
        let op = match dtype {
            Bool => self.pick(&[Xor, Xor, Or, And]),
            F16 | BF16 => self.pick(&[Min, Max]),
            F32 | F64 => self.pick(&[Add, Add, Min, Max]),
            _ => self.pick(&[Add, Add, Add, Xor, Min, Max]),
        };
        if dtype.size() >= 4 && self.chance(80) {
            Combiner::Builtin(op)
        } else {
            Combiner::Helper(op)
        }
    }

    pub(super) fn reduced(&mut self, value: Expr, axis: Option<usize>, keeps: bool) -> Expr {
        let (combiner, shape) = (self.combiner(value.dtype), without(&value.shape, axis, keeps));
        value.then(Op::Reduce(combiner, axis, keeps), &shape)
    }

    /// Loads a large tile, and uses it again after each of some reductions of it.
    pub(super) fn normalise(&mut self) {
        let (rows, dtype) = (self.pick(&[1, 1, 2, 8]), self.pick(&[F16, BF16, F32]));
        let values = self.load(&[rows, self.most / rows], dtype).to(F32);
        let values = self.share(values);
        for _ in 0..self.rng.usize(1..4) {
            let axis = self.pick(&[0, 1, 1, 1]);
            let totals = self.reduced(values.clone(), Some(axis), true);
            let totals = self.share(totals);
            let result = self.combined(values.clone(), totals);
            self.output(result.to(dtype));
        }
    }

    fn reduction(&mut self, shape: &[usize], dtype: Dtype, depth: usize) -> Expr {
        let room = self.most / count(shape);
        let extent = if self.chance(40) { room.max(1) } else { self.extent(room) };
        let (mut from, unit) = (Shape::from(shape), shape.iter().position(|&extent| extent == 1));
        let axis = unit.unwrap_or_else(|| self.rng.usize(..=shape.len()));
        from.splice(axis..axis + usize::from(unit.is_some()), [extent]);
        if shape.is_empty() && self.chance(40) {
            let from = [self.shape(), vec![1]].concat();
            let whole = self.tile(&from[..(from.len() - 1).max(1)], dtype, depth);
            return self.reduced(whole, None, false);
        }
        let values = self.tile(&from, dtype, depth);
        match self.rng.usize(..8) {
            0 if dtype != Bool => {
                let op = Op::ArgExtreme(axis, self.chance(50));
                Expr::new(op, [values], &without(&from, Some(axis), false), I32).reshape(shape)
            }
            1 if INTEGERS.contains(&dtype) => {
                let (combiner, operands) = self.pairs(values, Combiner::Best);
                let dtype = operands[usize::from(combiner == Combiner::Best(1))].dtype;
                Expr::new(Op::Reduce(combiner, Some(axis), unit.is_some()), operands, shape, dtype)
            }
            _ => self.reduced(values, Some(axis), unit.is_some()),
        }
    }

    /// The operands of a combiner of pairs, and which half to keep.
    fn pairs(&mut self, first: Expr, combiner: fn(usize) -> Combiner) -> (Combiner, [Expr; 2]) {
        let combiner = combiner(self.pick(&[0, 1, 1, 1]));
        let (first, dtype) = match combiner {
            Combiner::Best(_) => (first.with(And, 7), self.pick(&INTEGERS)),
            // An even factor would soon hide all that came before.
            _ => (first.clone().with(Or, 1), first.dtype),
        };
        let second = self.tile(&first.shape, dtype, 0);
        (combiner, [first, second])
    }

    fn scan(&mut self, shape: &[usize], dtype: Dtype, axis: usize, depth: usize) -> Expr {
        let (values, is_reversed) = (self.tile(shape, dtype, depth), self.chance(35));
        if INTEGERS.contains(&dtype) && self.chance(50) {
            let (combiner, operands) = self.pairs(values, Combiner::Compose);
            return Expr::new(Op::Scan(combiner, axis, is_reversed), operands, shape, dtype);
        }
        values.then(Op::Scan(self.combiner(dtype), axis, is_reversed), shape)
    }
}

fn without(shape: &[usize], axis: Option<usize>, keeps: bool) -> Shape {
    let kept = |(at, &extent): (usize, &usize)| match axis.is_none_or(|axis| axis == at) {
        true => keeps.then_some(1),
        false => Some(extent),
    };
    shape.iter().enumerate().filter_map(kept).collect()
}
