//! Vectors and asynchronous copies: runs of a view's elements, of which those past its edge are
//! left out.
//!
//! Both are made of single guarded accesses, which the passes join where they are aligned.

use super::{Builtin, Call};
use crate::front::lower::value::{Dim, Val, View};
use crate::front::lower::{Lowerer, Result};
use crate::ir::{Access, LoadKind, Op, Type, Value, WIDEST_ACCESS};
use crate::request::{Dtype, Element};

/// The most groups of copies that a wait may leave pending, which is what the hardware counts.
const MOST_PENDING: i128 = 63;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin("cuda.vector.load", "array count fill?", Lowerer::load_vector),
    Builtin("cuda.vector.store", "array items", |this, call| {
        let (line, _) = this.tile(call, 0, &[1])?;
        let items = this.argument(call, 1, Lowerer::constant_items)?;
        for (at, item) in (0..).zip(&items) {
            let (cell, _) = this.cell(&line, [Value::i64(0); 2], [0, at].map(Value::i64));
            this.store(&cell, item)?;
        }
        Ok(Val::NONE)
    }),
    Builtin("cuda.pipeline.copy", "to source thread? threads?", Lowerer::copy_tile),
    Builtin("cuda.pipeline.commit", "", |this, _| this.nothing(Op::CommitCopies, &[])),
    Builtin("cuda.pipeline.wait", "pending?", |this, call| {
        let pending = this.argument(call, 0, |this, val| {
            match if val.is_none() { 0 } else { this.constant(val, "`pending`")? } {
                pending @ 0..=MOST_PENDING => Ok(pending as u32),
                _ => this.fail(format!("`pending` must be from 0 to {MOST_PENDING}")),
            }
        })?;
        this.nothing(Op::WaitCopies(pending), &[])
    }),
];

/// A row and a column, as `I64`s.
pub(super) type Position = [Value; 2];

impl Lowerer {
    /// Argument `at` as a 2-D array of numbers, if it has one of these `ranks`. A 1-D one is a row.
    pub(super) fn tile(
        &mut self,
        call: &Call,
        at: usize,
        ranks: &[usize],
    ) -> Result<(View, Dtype)> {
        self.argument(call, at, |this, val| match val {
            Val::Array(view)
                if let Element::Number(dtype) = view.element
                    && ranks.contains(&view.axes.len()) =>
            {
                let mut tile = View::clone(view);
                if tile.axes.len() == 1 {
                    tile.axes.insert(0, Dim { extent: Value::i64(1), stride: Value::i64(0) });
                }
                Ok((tile, dtype))
            }
            _ => {
                let ranks: Vec<_> = ranks.iter().map(|rank| format!("{rank}-D")).collect();
                let (name, ranks) = (call.name, ranks.join(" or "));
                this.fail(format!("`{name}` needs a {ranks} array of numbers, but this is {val}"))
            }
        })
    }

    pub(super) fn is_shared(&self, view: &View) -> bool {
        view.roots.iter().all(|&root| self.interface.array(root).is_shared())
    }

    /// The element at `start + step`, and whether the tile has it. Neither may be negative. The
    /// passes look for neighbours among the accesses with one `start` and constant steps.
    pub(super) fn cell(&mut self, tile: &View, start: Position, step: Position) -> (View, Value) {
        let mut inside = Value::TRUE;
        for axis in 0..2 {
            let room = self.build.binary(Op::Sub, tile.axes[axis].extent, start[axis]);
            let fits = self.build.test(Op::Lt, step[axis], room);
            inside = self.build.binary(Op::And, inside, fits);
        }
        (self.cell_if(inside, tile, start, step), inside)
    }

    /// The element at `start + step`, which is touched only where `inside` holds.
    pub(super) fn cell_if(
        &mut self,
        inside: Value,
        tile: &View,
        start: Position,
        step: Position,
    ) -> View {
        let mut offset = tile.offset;
        for position in [start, step] {
            let [down, across] = [0, 1]
                .map(|axis| self.build.binary(Op::Mul, position[axis], tile.axes[axis].stride));
            let distance = self.build.binary(Op::Add, down, across);
            offset = self.build.binary(Op::Add, offset, distance);
        }
        let valid = self.build.binary(Op::And, tile.valid, inside);
        View { offset, axes: Vec::new(), valid, ..tile.clone() }
    }

    fn load_vector(&mut self, call: &Call) -> Result<Val> {
        let (line, dtype) = self.tile(call, 0, &[1])?;
        let count = self.argument(call, 1, |this, val| {
            let count = this.constant(val, "a vector's length")?;
            usize::try_from(count)
                .or_else(|_| this.fail(format!("a vector's length can't be {count}")))
        })?;
        self.spend(count)?;
        let fill = self.argument(call, 2, |this, fill| {
            if fill.is_none() {
                return Ok(None);
            }
            Ok(Some(Val::from(this.coerce(fill, dtype)?).leaves()))
        })?;
        Ok(Val::tuple((0..count as i64).map(|at| {
            let (cell, inside) = self.cell(&line, [Value::i64(0); 2], [0, at].map(Value::i64));
            let mut fill = fill.iter().flatten();
            self.load(cell).map_leaves(&mut |part| {
                fill.next().map_or(part, |&fill| self.build.select(inside, part, fill))
            })
        })))
    }

    fn copy_tile(&mut self, call: &Call) -> Result<Val> {
        let (to, dtype) = self.tile(call, 0, &[1, 2])?;
        if !self.is_shared(&to) || dtype.is_complex() {
            return self.argument(call, 0, |this, _| {
                this.fail("`copy` writes to a shared array of real numbers")
            });
        }
        let (source, _) = self.tile(call, 1, &[1, 2])?;
        let [wanted, given] = [0, 1].map(|at| call.args[at].to_string());
        if wanted != given {
            let message = format!("{given} can't be copied to {wanted}");
            return self.argument(call, 1, |this, _| this.fail(message));
        }
        let [thread, threads] = match (call.args[2].is_none(), call.args[3].is_none()) {
            (true, true) => [Ok(Value::i64(0)), Ok(Value::i64(1))],
            (false, false) => [2, 3]
                .map(|at| self.argument(call, at, |this, val| this.integer_as(val, Type::I64))),
            _ => return self.fail("`copy` takes `thread` and `threads` together"),
        };
        let (thread, threads) = (thread?, self.build.with(Op::Max, threads?, 0));
        let takes_part = self.build.test(Op::Within, thread, threads);
        self.raise_unless(takes_part, "ValueError", "`thread` must be from 0 to `threads - 1`");
        let [to, source] = [to, source]
            .map(|tile| View { valid: self.build.binary(Op::And, tile.valid, takes_part), ..tile });
        self.copy_pieces(&to, &source, dtype.storage(), thread, threads);
        Ok(Val::NONE)
    }

    /// Cuts the rows of `to` into pieces that one instruction may copy, and deals them out in turn.
    fn copy_pieces(&mut self, to: &View, source: &View, ty: Type, thread: Value, threads: Value) {
        let Dim { extent: columns, stride } = to.axes[1];
        let widest = if stride == Value::i64(1) { WIDEST_ACCESS / ty.bytes() } else { 1 };
        let even = columns.as_int().map_or(widest, |columns| 1 << columns.trailing_zeros().min(4));
        let width = Value::i64(widest.min(even).into());
        let across = self.rounded_up(columns, width);
        let pieces = self.build.binary(Op::Mul, to.axes[0].extent, across);
        let iterations = self.rounded_up(pieces, threads);
        // If an iteration covers whole rows, a thread's pieces are a constant step apart.
        let covers_rows = self.build.binary(Op::Rem, threads, across) == Value::i64(0);
        self.for_each(iterations, &|this, iteration| {
            let build = &mut this.build;
            let (piece, down) = if covers_rows {
                let rows = build.binary(Op::Div, threads, across);
                (thread, build.binary(Op::Mul, iteration, rows))
            } else {
                let before = build.binary(Op::Mul, iteration, threads);
                (build.binary(Op::Add, before, thread), Value::i64(0))
            };
            let column = build.binary(Op::Rem, piece, across);
            let start =
                [build.binary(Op::Div, piece, across), build.binary(Op::Mul, column, width)];
            this.for_each(width, &|this, at| {
                let (cell, wanted) = this.cell(to, start, [down, at]);
                let (mut from, _) = this.cell(source, start, [down, at]);
                from.valid = this.build.binary(Op::And, from.valid, wanted);
                let load = |access| Op::Load(Access { kind: LoadKind::Async, ..access });
                let value = this.access(&from, load, &[], ty);
                this.write(&cell, Op::StoreAsync, value);
                Ok(())
            });
            Ok(())
        });
    }

    /// `count / size`, rounded up.
    fn rounded_up(&mut self, count: Value, size: Value) -> Value {
        let last = self.build.with(Op::Sub, count, 1);
        let before = self.build.binary(Op::Div, last, size);
        self.build.with(Op::Add, before, 1)
    }
}
