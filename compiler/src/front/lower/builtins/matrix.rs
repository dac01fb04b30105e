//! A warp's products of matrices: 16 rows and columns, and a depth of 32 bytes.
//! A fragment is the tuple of what one lane holds.

use super::tiles::Position;
use super::{Builtin, Call};
use crate::diagnostic::Diagnostic;
use crate::front::lower::value::{Val, View};
use crate::front::lower::{Lowerer, Result};
use crate::ir::{self, Axis, Factors, Op, Stmt, Type, Value};
use crate::request::{Dtype, Element};
use crate::source::Span;

/// The sums that a lane holds.
const SUMS: i64 = 8;
/// In both, the first is the default.
const FACTOR_TYPES: [Dtype; 3] = [Dtype::F16, Dtype::BF16, Dtype::I8];
const SUM_TYPES: [Dtype; 2] = [Dtype::F32, Dtype::I32];

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin("cuda.mma.load_a .load_b", "array", Lowerer::load_factor),
    Builtin("cuda.mma.load_c", "array dtype?", |this, call| {
        let ((tile, _), dtype) = (this.tile(call, 0, &[2])?, this.type_among(call, 1, &SUM_TYPES)?);
        let sums = this.sum_cells(&tile).into_iter().map(|cell| {
            let item = this.load(cell);
            this.coerce(&item, dtype)
        });
        Ok(Val::tuple(sums.collect::<Result<Vec<_>>>()?))
    }),
    Builtin("cuda.mma.zeros", "dtype?", |this, call| {
        let zero = Value::zero(this.type_among(call, 0, &SUM_TYPES)?.register());
        Ok(Val::tuple([zero; SUMS as usize]))
    }),
    Builtin("cuda.mma.multiply", "a b c dtype?", Lowerer::multiply),
    Builtin("cuda.mma.to_a", "c dtype?", |this, call| {
        let (sums, dtype) =
            (this.fragment(call, 0, Dtype::F32)?, this.type_among(call, 1, &FACTOR_TYPES[..2])?);
        this.factor_types.note(dtype);
        let pairs =
            sums.chunks(2).map(|pair| this.pack_pair(&pair[0].into(), &pair[1].into(), dtype));
        Ok(Val::tuple(pairs.collect::<Result<Vec<_>>>()?))
    }),
    Builtin("cuda.mma.store", "array c", |this, call| {
        let (tile, _) = this.tile(call, 0, &[2])?;
        let dtype = if holds_int32(&call.args[1]) { Dtype::I32 } else { Dtype::F32 };
        let sums = this.fragment(call, 1, dtype)?;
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

/// A factor's words don't tell its type, so the default is safe only in a kernel that has no other.
#[derive(Default)]
pub(in crate::front::lower) struct FactorTypes {
    other: Option<Dtype>,
    /// A product that doesn't name the type.
    unnamed: Option<Span>,
}

impl FactorTypes {
    fn note(&mut self, dtype: Dtype) {
        self.other = self.other.or((dtype != FACTOR_TYPES[0]).then_some(dtype));
    }
}

fn holds_int32(sums: &Val) -> bool {
    match sums.as_list().first() {
        Some(Val::Array(view)) => view.element == Element::Number(Dtype::I32),
        Some(Val::Num(num)) => num.dtype() == Dtype::I32,
        _ => false,
    }
}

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

    /// The type that an argument names, or else the first.
    fn type_among(&mut self, call: &Call, at: usize, types: &[Dtype]) -> Result<Dtype> {
        self.argument(call, at, |this, val| {
            let dtype = if val.is_none() { types[0] } else { this.number_type(val)? };
            if types.contains(&dtype) {
                return Ok(dtype);
            }
            let names = Vec::from_iter(types.iter().map(|it| it.name())).join(" or ");
            this.fail(format!("`{}` takes the type {names}, not {}", call.name, dtype.name()))
        })
    }

    /// One product for each half of the columns.
    fn multiply(&mut self, call: &Call) -> Result<Val> {
        let (factors, sums) = match self.type_among(call, 3, &FACTOR_TYPES)? {
            Dtype::I8 => (Factors::I8, Dtype::I32),
            dtype => (Factors::Half(dtype.half()), Dtype::F32),
        };
        if call.args[3].is_none() {
            self.factor_types.unnamed.get_or_insert(self.build.span);
        }
        let (a, b) = (self.fragment(call, 0, Dtype::U32)?, self.fragment(call, 1, Dtype::U32)?);
        let c = self.fragment(call, 2, sums)?;
        Ok(Val::tuple(b.chunks(2).zip(c.chunks(4)).flat_map(|(b, c)| {
            self.build.several(Op::TileProduct(factors), &[&a, b, c].concat(), sums.register())
        })))
    }

    pub(in crate::front::lower) fn require_factor_types(&mut self) {
        if let FactorTypes { other: Some(dtype), unnamed: Some(span) } = self.factor_types {
            let name = dtype.name();
            let message =
                format!("this kernel has factors of {name}, so each product must name its type");
            let error =
                Diagnostic::at(span, message).help(format!("write `multiply(a, b, c, {name})`"));
            self.errors.push(error);
        }
    }

    /// The items of a factor's fragment, which are `U32`, or of one of sums.
    fn fragment(&mut self, call: &Call, at: usize, dtype: Dtype) -> Result<Vec<Value>> {
        let (count, maker) = match (dtype, at) {
            (Dtype::U32, 0) => (4, "`cuda.mma.load_a`"),
            (Dtype::U32, _) => (4, "`cuda.mma.load_b`"),
            (Dtype::I32, _) => (SUMS, "`cuda.mma.zeros(int32)` or `load_c(view, int32)`"),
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

    /// Four words, one from each quarter of the factor. Each holds neighbours along the axis
    /// that is summed over, which is made the second.
    fn load_factor(&mut self, call: &Call) -> Result<Val> {
        let (mut tile, dtype) = self.tile(call, 0, &[2])?;
        if !FACTOR_TYPES.contains(&dtype) {
            return self.argument(call, 0, |this, val| {
                this.fail(format!(
                    "`{}` needs an array of float16, bfloat16 or int8, but this is {val}",
                    call.name
                ))
            });
        }
        self.factor_types.note(dtype);
        let (is_right, ty) = (call.name == "load_b", dtype.storage());
        if is_right {
            tile.axes.reverse();
        }
        let per_word = i128::from(4 / ty.bytes());
        let corner = |this: &mut Self, quarter: Value| {
            let order = if is_right { [Op::Div, Op::Rem] } else { [Op::Rem, Op::Div] };
            let [down, across] = order.map(|op| this.build.with(op, quarter, 2));
            [this.build.with(Op::Mul, down, 8), this.build.with(Op::Mul, across, 4 * per_word)]
        };
        // The hardware transposes only 16-bit numbers.
        let dense = tile.axes.iter().rposition(|dim| dim.stride == Value::i64(1));
        if let Some(dense) =
            dense.filter(|&axis| self.is_shared(&tile) && (axis == 1 || dtype.is_half()))
        {
            let [quarter, line] = self.lane_digits(8);
            let mut start = corner(self, quarter);
            start[1 - dense] = self.build.binary(Op::Add, start[1 - dense], line);
            let items = self.line(&tile, start, dense, ty);
            return Ok(Val::tuple(self.build.several(
                Op::Distribute(dense == 0),
                &items,
                Type::U32,
            )));
        }
        let [row, word] = self.lane_digits(4);
        let start = [row, self.build.with(Op::Mul, word, per_word)];
        Ok(Val::tuple((0..4).map(|quarter| {
            let [down, across] = corner(self, Value::i64(quarter));
            (0..per_word).fold(Value::zero(Type::U32), |word, at| {
                let across = self.build.with(Op::Add, across, at);
                let (cell, _) = self.cell(&tile, start, [down, across]);
                let bits = self.access(&cell, Op::Load, &[], ty.unsigned());
                let part = self.build.cast(bits, Type::U32);
                let part = self.build.with(Op::Shl, part, at * i128::from(ty.bits()));
                self.build.binary(Op::Or, word, part)
            })
        })))
    }

    /// The numbers in 16 bytes along `axis`. A shared tile is rarely cut short, so the tests are
    /// of the kind that a version may leave to its launch.
    fn line(&mut self, tile: &View, start: Position, axis: usize, ty: Type) -> Vec<Value> {
        let item = |at| {
            let mut step = [Value::i64(0); 2];
            step[axis] = Value::i64(at);
            let inside = (0..2).fold(Value::TRUE, |inside, axis| {
                let position = self.build.binary(Op::Add, start[axis], step[axis]);
                let fits = self.build.test(Op::Within, position, tile.axes[axis].extent);
                self.build.binary(Op::And, inside, fits)
            });
            let cell = self.cell_if(inside, tile, start, step);
            self.access(&cell, Op::Load, &[], ty)
        };
        (0..i64::from(16 / ty.bytes())).map(item).collect()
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
