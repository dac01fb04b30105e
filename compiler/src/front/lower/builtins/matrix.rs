//! A warp's products of 16 x 16 matrices. A fragment is the tuple of what one lane holds.

use super::tiles::Position;
use super::{Builtin, Call};
use crate::front::lower::value::{Val, View};
use crate::front::lower::{Lowerer, Result};
use crate::ir::{self, Axis, Op, Stmt, Type, Value};
use crate::request::Dtype;

/// The sums that a lane holds.
const SUMS: i64 = 8;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin("cuda.mma.load_a .load_b", "array", Lowerer::load_factor),
    Builtin("cuda.mma.load_c", "array", |this, call| {
        let (tile, _) = this.tile(call, 0, &[2])?;
        let sums = this.sum_cells(&tile).into_iter().map(|cell| {
            let item = this.load(cell);
            this.coerce(&item, Dtype::F32)
        });
        Ok(Val::tuple(sums.collect::<Result<Vec<_>>>()?))
    }),
    Builtin("cuda.mma.zeros", "", |_, _| Ok(Val::tuple([Value::zero(Type::F32); SUMS as usize]))),
    Builtin("cuda.mma.multiply", "a b c", |this, call| {
        let (a, b) = (this.fragment(call, 0, Dtype::U32)?, this.fragment(call, 1, Dtype::U32)?);
        let operands = [a, b, this.fragment(call, 2, Dtype::F32)?].concat();
        Ok(Val::tuple(this.build.several(Op::MatrixProduct, &operands, Type::F32)))
    }),
    Builtin("cuda.mma.store", "array c", |this, call| {
        let ((tile, _), sums) = (this.tile(call, 0, &[2])?, this.fragment(call, 1, Dtype::F32)?);
        for (cell, sum) in this.sum_cells(&tile).iter().zip(sums) {
            this.store(cell, &sum.into())?;
        }
        Ok(Val::NONE)
    }),
    Builtin("cuda.mma.positions", "", |this, _| {
        let start = this.first_position();
        Ok(Val::tuple((0..SUMS).map(|at| {
            let parts = start.into_iter().zip(sum_step(at));
            Val::tuple(parts.map(|(start, step)| this.build.binary(Op::Add, start, step)))
        })))
    }),
];

/// How far a lane's sum `at` is from its first.
fn sum_step(at: i64) -> Position {
    [at / 2 % 2 * 8, at / 4 * 8 + at % 2].map(Value::i64)
}

impl Lowerer {
    /// The lane's number, as its quotient and remainder by `divisor`.
    fn lane_digits(&mut self, divisor: i128) -> [Value; 2] {
        let lane = self.build.emit(Op::LaneId, &[], Type::I32);
        let lane = self.build.cast(lane, Type::I64);
        [Op::Div, Op::Rem].map(|op| self.build.with(op, lane, divisor))
    }

    /// Where the lane's pair of neighbours starts, in each 8 x 8 quarter of a matrix.
    fn first_position(&mut self) -> Position {
        let [row, pair] = self.lane_digits(4);
        [row, self.build.with(Op::Mul, pair, 2)]
    }

    fn sum_cells(&mut self, tile: &View) -> Vec<View> {
        let start = self.first_position();
        (0..SUMS).map(|at| self.cell(tile, start, sum_step(at)).0).collect()
    }

    /// The items of a factor's fragment, which are `U32`, or of one of sums.
    fn fragment(&mut self, call: &Call, at: usize, dtype: Dtype) -> Result<Vec<Value>> {
        let (count, maker) = match (dtype, at) {
            (Dtype::U32, 0) => (4, "`cuda.mma.load_a`"),
            (Dtype::U32, _) => (4, "`cuda.mma.load_b`"),
            _ => (SUMS, "`cuda.mma.zeros` or `load_c`"),
        };
        self.argument(call, at, |this, val| {
            let is_sequence = val.as_tuple().is_some() || matches!(val, Val::Array(_));
            let fits = is_sequence && this.length(val)? == Value::i64(count);
            let items = if fits { this.constant_items(val)? } else { Vec::new() };
            let suits = |item: &Val| {
                matches!(item, Val::Num(num) if num.dtype() == dtype || dtype == Dtype::F32 && num.kind.weak)
            };
            if !fits || !items.iter().all(suits) {
                let name = dtype.name();
                let error = this.error(format!("expected a fragment of {count} {name}, but this is {val}"));
                return Err(error.help(format!("make it with {maker}")).into());
            }
            items.iter().map(|item| Ok(this.coerce(item, dtype)?.value)).collect()
        })
    }

    /// Four words, one from each quarter of the factor. Each holds two neighbours along the axis
    /// that is summed over, which is made the second.
    fn load_factor(&mut self, call: &Call) -> Result<Val> {
        let (mut tile, dtype) = self.tile(call, 0, &[2])?;
        if dtype != Dtype::F16 {
            return self.argument(call, 0, |this, val| {
                this.fail(format!("`{}` needs an array of float16, but this is {val}", call.name))
            });
        }
        let is_right = call.name == "load_b";
        if is_right {
            tile.axes.reverse();
        }
        let corner = |this: &mut Self, quarter: Value| {
            let order = if is_right { [Op::Div, Op::Rem] } else { [Op::Rem, Op::Div] };
            order.map(|op| {
                let half = this.build.with(op, quarter, 2);
                this.build.with(Op::Mul, half, 8)
            })
        };
        let dense = tile.axes.iter().rposition(|dim| dim.stride == Value::i64(1));
        if let Some(dense) = dense.filter(|_| self.is_shared(&tile)) {
            let [quarter, line] = self.lane_digits(8);
            let mut start = corner(self, quarter);
            start[1 - dense] = self.build.binary(Op::Add, start[1 - dense], line);
            let halves = self.line(&tile, start, dense);
            return Ok(Val::tuple(self.build.several(
                Op::Distribute(dense == 0),
                &halves,
                Type::U32,
            )));
        }
        let start = self.first_position();
        Ok(Val::tuple((0..4).map(|quarter| {
            let [down, across] = corner(self, Value::i64(quarter));
            let [low, high] = [0, 1].map(|at| {
                let across = self.build.with(Op::Add, across, at);
                let (cell, _) = self.cell(&tile, start, [down, across]);
                let half = self.access(&cell, Op::Load, &[], Type::U16);
                let word = self.build.cast(half, Type::U32);
                self.build.with(Op::Shl, word, 16 * at)
            });
            self.build.binary(Op::Or, low, high)
        })))
    }

    /// The bits of eight halves along `axis`. A shared tile is rarely cut short, so the tests are
    /// of the kind that a version may leave to its launch.
    fn line(&mut self, tile: &View, start: Position, axis: usize) -> Vec<Value> {
        let half = |at| {
            let mut step = [Value::i64(0); 2];
            step[axis] = Value::i64(at);
            let inside = (0..2).fold(Value::TRUE, |inside, axis| {
                let position = self.build.binary(Op::Add, start[axis], step[axis]);
                let fits = self.build.test(Op::Within, position, tile.axes[axis].extent);
                self.build.binary(Op::And, inside, fits)
            });
            let cell = self.cell_if(inside, tile, start, step);
            self.access(&cell, Op::Load, &[], Type::U16)
        };
        (0..8).map(half).collect()
    }

    /// Makes a kernel with matrix operations fault at once, unless its block is whole warps. The
    /// hardware would use whatever the missing lanes' registers hold, even as addresses.
    pub(in crate::front::lower) fn require_whole_warps(&mut self) {
        let first =
            ir::first_span(&self.functions.all, self.build.statements(), Op::needs_whole_warp);
        let Some(span) = first else { return };
        let (kernel, label) = (self.build.take_statements(), self.build.ids.label());
        let leave = Stmt::Jump { label, args: Default::default() };
        self.build.span = span;
        let threads = Axis::ALL.into_iter().fold(Value::int(Type::I32, 1), |threads, axis| {
            let size = self.build.emit(Op::BlockDim(axis), &[], Type::I32);
            self.build.binary(Op::Mul, threads, size)
        });
        let spare = self.build.with(Op::Rem, threads, 32);
        let condition = self.build.test(Op::Ne, spare, Value::zero(Type::I32));
        let outer = self.build.open();
        let site = self.raise_site("ValueError", "`cuda.mma` needs a block of whole warps");
        self.interface.partial_warp_site = Some(site);
        self.build.perform(Op::Check(site), &[Value::FALSE, Value::i64(0), Value::i64(0)]);
        self.build.push(leave.clone());
        let then = self.build.close(outer);

        let outer = self.build.open();
        self.build.push(Stmt::If { condition, then, otherwise: Vec::new(), span });
        self.build.extend(kernel);
        self.build.push(leave);
        let body = self.build.close(outer);
        self.build.push(Stmt::Block { label, results: Vec::new(), body });
    }
}
