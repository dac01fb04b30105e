//! Pointers and masks, in the forms that real kernels give them and some that they don't.

use chalco_compiler::Dtype::{self, *};

use super::Generator;
use crate::tiles::tree::Binary::*;
use crate::tiles::tree::{Array, Expr, Op, Scalar, count};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Load,
    /// No two elements or programs may have one place.
    Store,
    Accumulate,
}

#[derive(Clone)]
pub(super) struct Place {
    pub array: usize,
    pub pointers: Expr,
    pub mask: Option<Expr>,
    /// How far apart neighbours are along the axis that a loop walks.
    pub step: Expr,
}

/// An axis that a loop walks along. The loop masks it.
#[derive(Clone)]
pub(super) struct Walk {
    pub axis: usize,
    pub size: Expr,
    /// No index comes to this.
    pub reach: i64,
    pub start: Option<Expr>,
}

/// An array in which each program has room for a tile, to write and read in any shape.
#[derive(Clone, Copy)]
pub(super) struct Scratch {
    pub array: usize,
    pub dtype: Dtype,
}

/// The indices along one axis.
struct Line {
    indices: Expr,
    mask: Option<Expr>,
    /// Where the mask holds they are below this, and below the size if there is one.
    reach: i64,
    size: Option<Expr>,
}

pub(super) fn both(a: Option<Expr>, b: Option<Expr>) -> Option<Expr> {
    a.into_iter().chain(b).reduce(|a, b| a.binary(And, b))
}

pub(super) fn times(a: Expr, b: Expr) -> Expr {
    match (&a.op, &b.op) {
        (Op::Literal(a), Op::Literal(b)) => Expr::int((a * b) as i64),
        (_, Op::Literal(1.0)) => a,
        (Op::Literal(1.0), _) => b,
        _ => a.binary(Mul, b),
    }
}

impl Place {
    /// A store or an atomic.
    pub fn write(&self, op: Op, operands: impl Into<Vec<Expr>>) -> Expr {
        let operands = operands.into();
        let dtype = operands[0].dtype;
        let args = [self.pointers.clone()].into_iter().chain(operands).chain(self.mask.clone());
        Expr::new(op, Vec::from_iter(args), &self.pointers.shape, dtype)
    }
}

impl Generator {
    fn array(&mut self, dtype: Dtype, is_written: bool, rank: usize) -> (usize, Expr) {
        let (array, takes_last_stride) =
            (self.kernel.arrays.len(), rank == 1 || rank == 2 && self.chance(60));
        self.kernel.arrays.push(Array {
            rank,
            takes_last_stride,
            ..Array::slice(dtype, is_written)
        });
        (array, Expr::new(Op::Pointer(array), [], &[], I64))
    }

    fn last_stride(&mut self, array: usize) -> Expr {
        let Array { rank, takes_last_stride, .. } = self.kernel.arrays[array];
        if takes_last_stride { self.scalar(Scalar::Stride(array, rank - 1)) } else { Expr::int(1) }
    }

    /// Numbers below `bound`, from an array of their own.
    pub(super) fn loaded_indices(&mut self, at: Expr, bound: i64) -> Expr {
        let dtype = self.pick(&[I32, I32, I64]);
        let (array, base) = self.array(dtype, false, 0);
        self.kernel.arrays[array].below = Some(bound);
        self.bind(Expr::elementwise(Op::Load(array), [base.binary(Add, at)], dtype))
    }

    /// Whether `start + within` is below `size`.
    pub(super) fn below(&mut self, start: Option<Expr>, within: Expr, size: Expr) -> Expr {
        let indices =
            start.clone().map_or(within.clone(), |start| start.binary(Add, within.clone()));
        match (self.rng.usize(..10), start) {
            (0, _) => size.binary(Gt, indices),
            (1, _) => indices.binary(Le, size.with(Sub, 1)),
            (2, _) => Expr::elementwise(Op::Invert, [indices.binary(Ge, size)], Bool),
            (3..=5, Some(start)) => within.binary(Lt, size.binary(Sub, start)),
            _ => indices.binary(Lt, size),
        }
    }

    /// With no extent, it is one index.
    fn line(&mut self, extent: Option<usize>, is_by_program: bool, purpose: Purpose) -> Line {
        let length = extent.unwrap_or(1) as i64;
        let mut within = extent.map_or(Expr::new(Op::Full(0.0), [], &[], I32), Expr::arange);
        if self.chance(self.oddity / 3) {
            within = match self.rng.usize(..2) {
                0 => Expr::int(length - 1).binary(Sub, within),
                _ => within.with(Xor, self.rng.i64(0..length)),
            };
        }
        let start = is_by_program.then(|| times(self.program.clone(), Expr::int(length)));
        let reach = length * if is_by_program { count(&self.kernel.grid) as i64 } else { 1 };
        let indices =
            start.clone().map_or(within.clone(), |start| start.binary(Add, within.clone()));
        let mut line = Line { indices: self.bind(indices), mask: None, reach, size: None };
        if self.chance(55) {
            let size = self.scalar(Scalar::Size(reach));
            (line.mask, line.size) = (Some(self.below(start, within, size.clone())), Some(size));
        }
        if self.chance(self.oddity) { self.twisted(line, purpose) } else { line }
    }

    fn twisted(&mut self, Line { indices, mask, reach, .. }: Line, purpose: Purpose) -> Line {
        let (plain, power) = (indices.clone(), self.pick(&[2, 4, 8, 16]));
        let (indices, own, reach) = match self
            .rng
            .usize(..if purpose == Purpose::Store { 7 } else { 16 })
        {
            0 => (indices.with(Mul, 2).with(Add, self.pick(&[0, 1])), None, 2 * reach),
            1 => (indices.with(Add, self.pick(&[1, power])), None, reach + power),
            2 => (indices.binary(Add, self.scalar(Scalar::Size(16))), None, reach + 16),
            // A few leave out the mask, and so are out of bounds.
            3 => (indices.with(Sub, power), self.chance(90).then(|| plain.with(Ge, power)), reach),
            4 => (indices.to(I64), None, reach),
            5 => {
                let huge = self.scalar(Scalar::Huge);
                let huge = self.pick(&[huge, Expr::int((1 << 31) - 4 * power)]);
                let sum = self.bind(indices.binary(Add, huge.clone()));
                let is_kept = self.chance(80).then(|| sum.clone().with(Ge, 0));
                (sum.to(I64).binary(Sub, huge.to(I64)), is_kept, reach)
            }
            6 => {
                let is_kept = plain.with(self.pick(&[Remainder, Quotient, And]), power).with(Ne, 1);
                (indices, Some(is_kept), reach)
            }
            7..=9 => {
                let size = self.scalar(Scalar::Size(reach));
                return Line {
                    indices: indices.binary(Remainder, size),
                    mask: None,
                    reach: reach + 16,
                    size: None,
                };
            }
            10 => (indices.binary(Min, self.scalar(Scalar::Size(reach))), None, reach),
            11 => (
                indices.with(self.pick(&[Quotient, Remainder]), self.pick(&[power, 3])),
                None,
                reach,
            ),
            12 => (indices.with(Shr, 1).with(And, 2 * power - 1), None, reach),
            13 => {
                let (pages, within) = (
                    self.loaded_indices(indices.with(Quotient, power), 4),
                    plain.with(Remainder, power),
                );
                (pages.with(Mul, power).binary(Add, within), None, 4 * power)
            }
            14 => (self.loaded_indices(indices, reach), None, reach),
            _ => {
                let any = self.arithmetic_of_indices(&indices.shape, 2).to(self.pick(&[I32, I64]));
                let any = self.bind(any);
                let is_kept = any.clone().with(Ge, 0).binary(And, any.clone().with(Lt, 64));
                (any, Some(is_kept), 64)
            }
        };
        Line { indices, mask: both(mask, own), reach, size: None }
    }

    /// The axes, fastest first.
    fn order(&mut self, rank: usize) -> Vec<usize> {
        let mut order = Vec::from_iter((0..rank).rev());
        if self.chance(35) {
            self.rng.shuffle(&mut order);
        }
        order
    }

    /// In a new array.
    pub(super) fn place(
        &mut self,
        shape: &[usize],
        dtype: Dtype,
        purpose: Purpose,
        walk: Option<Walk>,
    ) -> Place {
        let rank = if self.chance(35) { shape.len().min(2) } else { 0 };
        let (array, base) = self.array(dtype, purpose != Purpose::Load, rank);
        let (order, mut stride) = (self.order(shape.len().max(1)), self.last_stride(array));
        let (mut terms, mut mask, mut step) = (Vec::new(), None, Expr::int(0));
        for (position, &axis) in order.iter().enumerate() {
            let is_last = position + 1 == order.len();
            let line = match walk.clone().filter(|walk| walk.axis == axis) {
                Some(Walk { size, reach, start, .. }) => {
                    step = stride.clone();
                    let indices = start
                        .into_iter()
                        .fold(Expr::arange(shape[axis]), |all, it| it.binary(Add, all));
                    Line { indices, mask: None, reach, size: Some(size) }
                }
                None => {
                    let is_by_program =
                        if purpose == Purpose::Store { is_last } else { self.chance(50) };
                    self.line(shape.get(axis).copied(), is_by_program, purpose)
                }
            };
            let spread = |vector: Expr| vector.along(axis, shape.len());
            if purpose == Purpose::Store || !self.chance(self.oddity / 6) {
                terms.push(times(spread(line.indices), stride.clone()));
            }
            mask = both(line.mask.map(spread), mask);
            stride = match line.size {
                _ if position == 0 && rank == 2 => {
                    self.kernel.arrays[array].columns = line.reach;
                    self.scalar(Scalar::Stride(array, 0))
                }
                Some(size) if self.chance(60) => times(stride, size),
                _ => {
                    let padding =
                        if self.chance(self.oddity) { self.pick(&[1, 2, 4, 16]) } else { 0 };
                    times(stride, Expr::int(line.reach + padding))
                }
            };
        }
        if self.chance(self.oddity / 4) && walk.is_none() {
            mask = both(mask, Some(self.tile(shape, Bool, 1)));
        }
        terms.reverse();
        if self.chance(40) {
            terms = Vec::from_iter(terms.into_iter().reduce(|a, b| a.binary(Add, b)));
        }
        if self.chance(self.oddity / 6) && rank == 0 {
            terms = Vec::from_iter(terms.into_iter().map(|term| term.to(U32)));
        }
        let pointers = terms.into_iter().fold(base, |pointers, term| pointers.binary(Add, term));
        Place { array, pointers: pointers.broadcast(shape), mask, step }
    }

    /// A new array, a block pointer into it, and the axes to check.
    pub(super) fn block_pointer(
        &mut self,
        shape: &[usize],
        dtype: Dtype,
        purpose: Purpose,
        walk: Option<Walk>,
    ) -> (usize, Expr, Vec<usize>) {
        let rank = if self.chance(50) { shape.len().min(2) } else { 0 };
        let (array, base) = self.array(dtype, purpose != Purpose::Load, rank);
        let (order, mut stride) = (self.order(shape.len()), self.last_stride(array));
        let (mut parts, mut checked) = (vec![Expr::int(0); 3 * shape.len()], Vec::new());
        for (position, &axis) in order.iter().enumerate() {
            let (mut reach, mut offset) = (shape[axis] as i64, Expr::int(0));
            let size = match walk.clone().filter(|walk| walk.axis == axis) {
                Some(walk) => {
                    reach = walk.reach;
                    walk.size
                }
                None => {
                    if position + 1 == order.len() {
                        offset = times(self.program.clone(), Expr::int(reach));
                        reach *= count(&self.kernel.grid) as i64;
                    }
                    self.scalar(Scalar::Size(reach))
                }
            };
            let is_checked = self.chance(70);
            if is_checked && self.chance(self.oddity) {
                offset =
                    self.scalar(Scalar::Size(16)).binary(Sub, Expr::int(16)).binary(Add, offset);
            }
            checked.extend(is_checked.then_some(axis));
            for (which, part) in [size.clone(), stride.clone(), offset].into_iter().enumerate() {
                parts[which * shape.len() + axis] = part;
            }
            stride = if position == 0 && rank == 2 {
                self.kernel.arrays[array].columns = reach;
                self.scalar(Scalar::Stride(array, 0))
            } else {
                times(stride, if is_checked { size } else { Expr::int(reach) })
            };
        }
        parts.insert(0, base);
        (array, Expr::new(Op::Block, parts, shape, dtype), checked)
    }

    pub(super) fn add_scratch(&mut self) {
        let dtype = self.dtype();
        let (array, _) = self.array(dtype, true, 0);
        self.scratches.push(Scratch { array, dtype });
    }

    pub(super) fn in_scratch(&mut self, array: usize, shape: &[usize]) -> Place {
        let (room, size) = (self.most as i64, count(shape) as i64);
        let start = self
            .program
            .clone()
            .with(Mul, room)
            .with(Add, self.pick(&[0, 0, room - size, 1.min(room - size)]));
        let (mut pointers, mut stride) =
            (Expr::new(Op::Pointer(array), [], &[], I64).binary(Add, start), 1);
        for axis in self.order(shape.len()) {
            let (extent, mut indices) = (shape[axis] as i64, Expr::arange(shape[axis]));
            if self.chance(20) {
                indices = Expr::int(extent - 1).binary(Sub, indices);
            }
            pointers =
                pointers.binary(Add, times(indices.along(axis, shape.len()), Expr::int(stride)));
            stride *= extent;
        }
        let mask =
            self.chance(20).then(|| self.arithmetic_of_indices(shape, 1).with(And, 6).with(Ne, 2));
        Place { array, pointers: self.bind(pointers), mask, step: Expr::int(0) }
    }
}
