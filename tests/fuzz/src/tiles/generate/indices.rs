//! Integer tiles that the compiler can know much about, and must not be wrong about.

use chalco_compiler::Dtype::*;

use super::Generator;
use super::values::COMPARISONS;
use crate::numbers::INTEGERS;
use crate::tiles::numbers::is_signed;
use crate::tiles::tree::Binary::*;
use crate::tiles::tree::{Expr, Op, Scalar, count};

impl Generator {
    pub(super) fn arithmetic_of_indices(&mut self, shape: &[usize], depth: usize) -> Expr {
        let mut value = self.index_term(shape);
        for _ in 0..self.rng.usize(depth / 2..=depth + 1) {
            value = self.index_step(value, shape, depth);
            if self.chance(30) {
                value = self.bind(value);
            }
        }
        value.broadcast(shape)
    }

    fn index_step(&mut self, value: Expr, shape: &[usize], depth: usize) -> Expr {
        let (dtype, bits) = (value.dtype, 8 * value.dtype.size() as i64);
        let power = 1 << self.pick(&[0, 1, 1, 2, 2, 3, 4, 4, 5, 6]);
        let other = |this: &mut Self| match depth {
            0 => this.index_term(shape).to(dtype),
            _ => this.arithmetic_of_indices(shape, depth / 3).to(dtype),
        };
        match self.rng.usize(..22) {
            0..=2 => value.binary(self.pick(&[Add, Add, Sub]), other(self)),
            3 => value.binary(self.pick(&[Mul, Min, Max, Quotient, Remainder, Xor]), other(self)),
            4..=5 => value.with(self.pick(&[Add, Sub, Sub]), self.pick(&[power, power, 1, 120])),
            6..=7 => {
                value.with(Mul, self.pick(&[power, 3, if is_signed(dtype) { -power } else { 127 }]))
            }
            8..=10 => {
                value.with(self.pick(&[Quotient, Remainder]), self.pick(&[power, power, 3, 48]))
            }
            11 => value.with(And, self.pick(&[power - 1, power - 1, power])),
            12 => {
                value.with(self.pick(&[Shl, Shr, Shr]), self.pick(&[1, 2, 4, bits - 3, bits - 1]))
            }
            13..=14 if bits < 64 => {
                let (op, distance) =
                    if is_signed(dtype) { (Add, (1 << (bits - 1)) - power) } else { (Sub, power) };
                value.with(op, distance).to(self.pick(&[I64, I64, U64, I32, dtype]))
            }
            13..=15 => value.to(self.pick(&INTEGERS)),
            16 if !value.shape.is_empty() => {
                let own = value.shape.clone();
                value.then(Op::Flip(self.rng.usize(..own.len())), &own)
            }
            17 => {
                let limit = Expr::new(Op::Full(self.rng.i64(1..100) as f64), [], &[], dtype);
                let divisor = self.pick(&[power, 1]);
                value
                    .with(Mul, power)
                    .binary(self.pick(&[Min, Max]), limit)
                    .binary(Add, other(self))
                    .with(Quotient, divisor)
            }
            _ => {
                let limit = if self.chance(50) {
                    Expr::literal(power as f64, dtype)
                } else {
                    self.index_term(&[]).to(dtype)
                };
                let op = self.pick(&COMPARISONS);
                let holds = self.ordered(value.clone(), op, limit);
                match self.chance(50) {
                    true => holds.to(dtype),
                    false => Expr::elementwise(Op::Where, [holds, value, other(self)], dtype),
                }
            }
        }
    }

    fn index_term(&mut self, shape: &[usize]) -> Expr {
        let counters = Vec::from_iter(
            self.pool.iter().filter(|it| it.shape.is_empty() && it.dtype == I32).cloned(),
        );
        match self.rng.usize(..if shape.is_empty() { 5 } else { 16 }) {
            0 => self.program.clone().with(Mul, self.pick(&[1, 4, 16, 64, -32])),
            1 if !counters.is_empty() => self.pick(&counters),
            2 if self.chance(40) => self.scalar(Scalar::Huge),
            1..=3 => self.scalar(Scalar::Size(self.extents[0] as i64)),
            4 => Expr::new(Op::Full(self.small_number(I32)), [], &[], I32),
            5..=7 => Expr::arange(count(shape)).reshape(shape),
            _ => {
                let (axis, start) = (self.rng.usize(..shape.len()), self.pick(&[0, 0, 0, 1, 16]));
                Expr::new(Op::Arange(start), [], &shape[axis..=axis], I32).along(axis, shape.len())
            }
        }
    }

    /// Stores many of them, in tiles of which each thread has several elements.
    pub(super) fn output_indices(&mut self) {
        for _ in 0..12 {
            let columns = self.pick(&[4, 16, 64]);
            let shape =
                self.pick(&[vec![self.most], vec![self.most], vec![self.most / columns, columns]]);
            let depth = self.pick(&[1, 2, 3]);
            let value = self.arithmetic_of_indices(&shape, depth);
            let value = if value.dtype.size() < 4 { value.to(I32) } else { value };
            self.output(value);
        }
    }
}
