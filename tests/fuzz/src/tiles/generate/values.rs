//! Tiles that are loaded, worked out element by element, or rearranged.

use chalco_compiler::Dtype::{self, *};

use super::Generator;
use super::places::{Place, Purpose};
use crate::numbers::INTEGERS;
use crate::tiles::numbers::{is_float, is_signed};
use crate::tiles::tree::Binary::{self, *};
use crate::tiles::tree::{Expr, Op, Scalar, Shape, count};

pub(super) const COMPARISONS: [Binary; 7] = [Lt, Lt, Le, Gt, Ge, Eq, Ne];

pub(super) fn is_float8(dtype: Dtype) -> bool {
    matches!(dtype, F8E4M3 | F8E5M2)
}

/// Keeps floats small, so that their sums are exact.
pub(super) fn convert(value: Expr, to: Dtype) -> Expr {
    match (is_float(value.dtype), is_float(to)) {
        (false, true) if value.dtype != Bool => value.with(Remainder, 8).to(to),
        (true, false) if !matches!(to, Bool | I64) => value.to(I32).to(to),
        _ => value.to(to),
    }
}

impl Generator {
    /// An expression of just this shape and type.
    pub(super) fn tile(&mut self, shape: &[usize], dtype: Dtype, depth: usize) -> Expr {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(shape, dtype) };
        let value = match self.rng.usize(..20) {
            0..=4 => self.elementwise(shape, dtype, depth),
            5..=6 => {
                let from = self.dtype();
                let source = self.tile(shape, from, depth);
                let is_bitcast = from.size() == dtype.size()
                    && ![from, dtype].contains(&Bool)
                    && !is_float(dtype);
                match is_bitcast && self.chance(50) {
                    true => Expr::elementwise(Op::Bitcast, [source], dtype),
                    false => convert(source, dtype),
                }
            }
            7 => {
                let (a, b) = (self.tile(shape, dtype, depth), self.operand(shape, dtype, depth));
                self.either(a, b)
            }
            8..=12 if !shape.is_empty() => self.rearranged(shape, dtype, depth),
            _ => {
                let value = self.collective(shape, dtype, depth);
                convert(self.share(value), dtype)
            }
        };
        if self.chance(35) { self.share(value) } else { value }
    }

    /// One that broadcasts to this shape, or a literal.
    pub(super) fn operand(&mut self, shape: &[usize], dtype: Dtype, depth: usize) -> Expr {
        match self.rng.usize(..10) {
            0..=1 if !is_float8(dtype) => Expr::literal(self.small_number(dtype), dtype),
            2 => self.tile(&[], dtype, depth),
            3..=5 if !shape.is_empty() => {
                let axis = self.rng.usize(..shape.len());
                let mut rest = Shape::from(shape);
                rest.remove(axis);
                let (mut smaller, value) = (Shape::from(shape), self.tile(&rest, dtype, depth));
                smaller[axis] = 1;
                let kept = (0..shape.len()).filter(|&at| at != axis).collect();
                if axis == 0 && self.chance(50) {
                    value
                } else {
                    value.then(Op::Expand(kept), &smaller)
                }
            }
            _ => self.tile(shape, dtype, depth),
        }
    }

    pub(super) fn small_number(&mut self, dtype: Dtype) -> f64 {
        match dtype {
            Bool => self.pick(&[0.0, 1.0]),
            _ if is_float(dtype) => self.pick(&[0.0, 1.0, 2.0, 3.0, 0.5, -1.0, -6.0]),
            _ if is_signed(dtype) && self.chance(20) => self.pick(&[-1.0, -2.0, -16.0, -128.0]),
            _ => self.pick(&[0.0, 1.0, 2.0, 3.0, 4.0, 7.0, 8.0, 15.0, 16.0, 32.0, 100.0]),
        }
    }

    fn leaf(&mut self, shape: &[usize], dtype: Dtype) -> Expr {
        let choice = self.rng.usize(..20);
        match choice {
            0..=7 if !self.pool.is_empty() => {
                let two = [0; 2].map(|_| self.pick(&self.pool.clone()));
                let known = two.iter().find(|it| it.shape == shape).unwrap_or(&two[0]).clone();
                self.adapted(known, shape, dtype)
            }
            8..=12 if !self.scratches.is_empty() => {
                let scratch = self.pick(&self.scratches.clone());
                let place = self.in_scratch(scratch.array, shape);
                convert(self.load_from(&place, scratch.dtype), dtype)
            }
            13..=14 => convert(self.arithmetic_of_indices(shape, 2), dtype),
            15 if self.chance(40) => {
                Expr::new(Op::Full(self.small_number(dtype)), [], shape, dtype)
            }
            _ => self.load(shape, dtype),
        }
    }

    pub(super) fn load(&mut self, shape: &[usize], dtype: Dtype) -> Expr {
        if !shape.is_empty() && self.chance(10) {
            let (array, block, checked) = self.block_pointer(shape, dtype, Purpose::Load, None);
            return self.share(Expr::new(Op::LoadBlock(array, checked), [block], shape, dtype));
        }
        let place = self.place(shape, dtype, Purpose::Load, None);
        self.load_from(&place, dtype)
    }

    pub(super) fn load_from(&mut self, place: &Place, dtype: Dtype) -> Expr {
        let shape = &place.pointers.shape;
        let mut args =
            Vec::from_iter([place.pointers.clone()].into_iter().chain(place.mask.clone()));
        if place.mask.is_some() {
            args.extend(match self.rng.usize(..12) {
                0..=2 => Some(Expr::literal(0.0, dtype)),
                3..=5 if self.oddity > 0 => Some(Expr::literal(self.small_number(dtype), dtype)),
                6 if self.oddity > 0 => Some(convert(self.arithmetic_of_indices(shape, 1), dtype)),
                _ => None,
            });
        }
        self.share(Expr::new(Op::Load(place.array), args, shape, dtype))
    }

    /// Any tile, reduced or broadcast until it fits. It adds no statement.
    pub(super) fn adapted(&mut self, value: Expr, shape: &[usize], dtype: Dtype) -> Expr {
        let (own, wanted) = (count(&value.shape), count(shape));
        let axis = shape.iter().position(|&extent| extent == own);
        let value = match &value.shape[..] {
            &[rows, columns]
                if shape == [columns, rows] && (rows != columns || self.chance(20)) =>
            {
                value.then(Op::Permute(vec![1, 0]), shape)
            }
            _ if own == wanted => value.reshape(shape),
            [] => value.broadcast(shape),
            [_] if let Some(axis) = axis => value.along(axis, shape.len()).broadcast(shape),
            _ if own < wanted => {
                let axis = self.rng.usize(..2);
                let (mut padded, mut whole) = ([own; 2], [own; 2]);
                (padded[axis], whole[axis]) = (1, wanted / own);
                value.reshape(&padded).broadcast(&whole).reshape(shape)
            }
            sizes => {
                let axis = sizes.iter().rposition(|&extent| extent == own / wanted);
                let value = if is_float8(value.dtype) { value.to(F16) } else { value };
                let value =
                    if axis.is_some() { value } else { value.reshape(&[own / wanted, wanted]) };
                self.reduced(value, Some(axis.unwrap_or(0)), false).reshape(shape)
            }
        };
        convert(value, dtype)
    }

    pub(super) fn either(&mut self, a: Expr, b: Expr) -> Expr {
        let (dtype, mut condition) = (a.dtype, self.operand(&a.shape, Bool, 1));
        if let Op::Literal(_) = condition.op {
            condition = self.condition();
        }
        Expr::elementwise(
            Op::Where,
            if self.chance(70) { [condition, a, b] } else { [condition, b, a] },
            dtype,
        )
    }

    /// A scalar that differs between programs or launches.
    pub(super) fn condition(&mut self) -> Expr {
        match self.rng.usize(..4) {
            0 => self.program.clone().with(self.pick(&[Eq, Ne]), 1),
            1 => self
                .scalar(Scalar::Size(4))
                .binary(self.pick(&[Le, Eq]), self.program.clone().with(Add, 2)),
            _ => self.tile(&[], I32, 1).with(And, self.pick(&[1, 2, 3])).with(Eq, 0),
        }
    }

    /// Some function of both, of their type. `b` may be a literal.
    pub(super) fn combined(&mut self, a: Expr, b: Expr) -> Expr {
        let op = match a.dtype {
            Bool => self.pick(&[And, Or, Xor]),
            F8E4M3 | F8E5M2 => return self.either(a, b),
            dtype if is_float(dtype) => self.pick(&[Add, Add, Add, Sub, Mul, Min, Max]),
            _ => self
                .pick(&[Add, Add, Add, Sub, Mul, Xor, Xor, And, Or, Min, Max, Quotient, Remainder]),
        };
        self.ordered(a, op, b)
    }

    pub(super) fn ordered(&mut self, a: Expr, op: Binary, b: Expr) -> Expr {
        // Only an operator leaves a literal weak.
        let is_strong = matches!(op, Min | Max) || COMPARISONS.contains(&op);
        let b = match b.op {
            Op::Literal(value) if is_strong => Expr::new(Op::Full(value), [], &[], b.dtype),
            _ => b,
        };
        if self.chance(75) { a.binary(op, b) } else { b.binary(op, a) }
    }

    fn elementwise(&mut self, shape: &[usize], dtype: Dtype, depth: usize) -> Expr {
        let own = if dtype == Bool && self.chance(70) { self.dtype() } else { dtype };
        let (a, is_integer) = (self.tile(shape, own, depth), INTEGERS.contains(&own));
        match self.rng.usize(..12) {
            _ if own != dtype => {
                let (b, op) = (self.operand(shape, own, depth), self.pick(&COMPARISONS));
                self.ordered(a, op, b)
            }
            0 if !is_float(own) => a.then(Op::Invert, shape),
            0..=1 if own != Bool && !is_float8(own) => a.then(Op::Abs, shape),
            2 if is_integer => {
                a.with(self.pick(&[Shl, Shr]), self.rng.i64(0..8 * own.size() as i64))
            }
            _ => {
                let b = self.operand(shape, own, depth);
                self.combined(a, b)
            }
        }
    }

    pub(super) fn permuted(
        &mut self,
        shape: &[usize],
        source: impl FnOnce(&mut Self, &[usize]) -> Expr,
    ) -> Expr {
        let mut order = Vec::from_iter(0..shape.len());
        while order.is_sorted() {
            self.rng.shuffle(&mut order);
        }
        let mut from = Shape::from(shape);
        order.iter().zip(shape).for_each(|(&axis, &extent)| from[axis] = extent);
        source(self, &from).then(Op::Permute(order), shape)
    }

    fn rearranged(&mut self, shape: &[usize], dtype: Dtype, depth: usize) -> Expr {
        let (&last, rest) = shape.split_last().expect("it has an axis");
        match self.rng.usize(..10) {
            0..=3 if shape.len() > 1 => {
                self.permuted(shape, |this, from| this.tile(from, dtype, depth))
            }
            0 | 4 => {
                let axis = self.rng.usize(..shape.len());
                self.tile(shape, dtype, depth).then(Op::Flip(axis), shape)
            }
            1 | 5 if count(shape) < self.most => {
                let pairs = self
                    .tile(&[rest, &[2 * last]].concat(), dtype, depth)
                    .reshape(&[shape, &[2]].concat());
                let (pairs, half) = (self.bind(pairs), self.rng.usize(..2));
                self.share(pairs.clone().then(Op::Split(1 - half), shape));
                pairs.then(Op::Split(half), shape)
            }
            2 | 6 | 7 if last > 1 => {
                let (op, half) = if last == 2 {
                    (Op::Join, rest.into())
                } else {
                    (Op::Interleave, [rest, &[last / 2]].concat())
                };
                Expr::new(
                    op,
                    [self.tile(&half, dtype, depth), self.tile(&half, dtype, 0)],
                    shape,
                    dtype,
                )
            }
            _ => {
                let (first, total) = (self.extent(count(shape)), count(shape));
                let second = self.extent(total / first);
                let from = self.pick(&[
                    vec![total],
                    vec![total / first, first],
                    vec![first, total / first / second, second],
                ]);
                self.tile(&from, dtype, depth).reshape(shape)
            }
        }
    }
}
