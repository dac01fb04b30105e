//! NumPy's functions that make, rearrange and reduce vectors and matrices.

use super::{Builtin, Call};
use crate::front::lower::promotion::NumberType;
use crate::front::lower::value::{Num, Val};
use crate::front::lower::vectors::{Dense, indices, is_small, shown};
use crate::front::lower::{Lowerer, Result};
use crate::front::syntax::ast::{BinOp, CmpOp};
use crate::ir::{Op, Value};
use crate::limits;
use crate::request::Dtype;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin("intrinsics.as_element", "value dtype", |this, call| {
        let element = this.element_type(&call.args[1])?;
        this.as_element(&call.args[0], &element)
    }),
    Builtin("numpy.array", "object dtype?", Lowerer::array_of),
    Builtin("numpy.copy", "a", |this, call| this.copied(&call.args[0])),
    Builtin("numpy.zeros .ones .empty", "shape dtype?", |this, call| {
        let shape = this.argument(call, 0, Lowerer::vector_shape)?;
        let item = Num::python_float(if call.name == "ones" { 1.0 } else { 0.0 });
        this.typed(Dense::filled(&shape, item), &call.args[1])
    }),
    Builtin("numpy.full", "shape fill_value dtype?", |this, call| {
        let shape = this.argument(call, 0, Lowerer::vector_shape)?;
        let filled = this.broadcast_to(&call.args[1], &shape)?;
        this.typed(filled, &call.args[2])
    }),
    Builtin("numpy.zeros_like .ones_like .empty_like", "a dtype?", |this, call| {
        let value = Val::int(usize::from(call.name == "ones_like"));
        this.filled_like(&call.args[0], &value, &call.args[1])
    }),
    Builtin("numpy.full_like", "a fill_value dtype?", |this, call| {
        this.filled_like(&call.args[0], &call.args[1], &call.args[2])
    }),
    Builtin("numpy.eye", "N M? k? dtype?", |this, call| {
        let [rows, columns, above, dtype] = &call.args[..] else { unreachable!() };
        let above = if above.is_none() { 0 } else { this.constant(above, "`k`")? };
        this.eye(rows, if columns.is_none() { rows } else { columns }, above, dtype)
    }),
    Builtin("numpy.identity", "n dtype?", |this, call| {
        this.eye(&call.args[0], &call.args[0], 0, &call.args[1])
    }),
    Builtin("numpy.diag", "v", Lowerer::diag),
    Builtin("numpy.concatenate", "arrays", Lowerer::concatenate),
    Builtin("numpy.stack", "arrays axis?", |this, call| {
        let rows = this.dense(&call.args[0])?;
        let axis = this.axis(&call.args[1], rows.shape.len())?.unwrap_or(0);
        this.uniform(moved_axis(&rows, 0, axis)).map(|all| all.value())
    }),
];

/// These take the place of the functions of the same names if the first argument is a vector.
pub(super) const OF_VECTORS: &[Builtin] = &[
    Builtin(
        "numpy.sum .prod .mean .min .max .amin .amax .any .all .argmin .argmax \
         vector.sum .prod .mean .min .max .any .all .argmin .argmax",
        "a axis?",
        |this, call| {
            let all = this.dense(&call.args[0])?;
            this.along(&all, &call.args[1], &|this, items| this.reduced(call.name, items))
        },
    ),
    Builtin("numpy.transpose vector.transpose", "a", |this, call| {
        this.attribute(&call.args[0], &"T".into())
    }),
    Builtin("numpy.reshape vector.reshape", "*", Lowerer::reshape_vector),
    Builtin("numpy.ravel vector.ravel .flatten", "a", |this, call| {
        let all = this.dense(&call.args[0])?;
        Ok(Dense { shape: vec![all.items.len()], ..all }.value())
    }),
];

/// With the axis `from` moved to the place `to`.
fn moved_axis(all: &Dense, from: usize, to: usize) -> Dense {
    let moved = |mut index: Vec<usize>, from, to| {
        let at = index.remove(from);
        index.insert(to, at);
        index
    };
    if from == to {
        return all.clone();
    }
    let shape = moved(all.shape.clone(), from, to);
    Dense { items: indices(&shape).map(|it| all.at(&moved(it, to, from))).collect(), shape }
}

impl Lowerer {
    /// An array of constants is a table, which costs no registers and has no limit on its size.
    fn array_of(&mut self, call: &Call) -> Result<Val> {
        let (given, dtype) = (&call.args[0], &call.args[1]);
        let is_table = matches!(given, Val::Array(view) if self.is_table(view)) && dtype.is_none();
        if is_table
            || given.as_tuple().is_some() && !holds_vector(given) && given.to_object().is_some()
        {
            let dtype = (!dtype.is_none()).then(|| self.number_type(dtype)).transpose()?;
            let table = self.constant_array(given, dtype)?;
            if let Val::Array(view) = &table {
                self.own_tables.extend(&view.roots);
            }
            return Ok(table);
        }
        let all = self.dense(given)?;
        self.typed(all, dtype)
    }

    /// As `dtype`, or in the items' common type if that is `None`.
    pub(super) fn typed(&mut self, all: Dense, dtype: &Val) -> Result<Val> {
        if dtype.is_none() {
            return Ok(self.uniform(all)?.value());
        }
        let dtype = self.number_type(dtype)?;
        Ok(self.as_type(all, dtype)?.value())
    }

    fn vector_shape(&mut self, shape: &Val) -> Result<Vec<usize>> {
        let help = "for a longer array, use `cuda.local.array(shape, dtype)`";
        let extents = shape.as_list().iter().map(|extent| {
            let extent = self.constant(extent, "a vector's shape")?;
            let fitting = usize::try_from(extent).ok().filter(|&extent| extent > 0);
            fitting.ok_or_else(|| self.error(format!("a vector's length can't be {extent}")).into())
        });
        let shape = extents.collect::<Result<Vec<_>>>()?;
        if !is_small(&shape) {
            let (shape, limit) = (shown(&shape), limits::VECTOR_NUMBERS);
            let message = format!("the shape {shape} is past a vector's limit of {limit} numbers");
            return Err(self.error(message).help(help).into());
        }
        Ok(shape)
    }

    fn filled_like(&mut self, model: &Val, value: &Val, dtype: &Val) -> Result<Val> {
        let model = self.dense(model)?;
        let (kind, filled) =
            (self.uniform(model.clone())?.kind(), self.broadcast_to(value, &model.shape)?);
        if !dtype.is_none() {
            return self.typed(filled, dtype);
        }
        let filled = self.as_type(filled, kind.dtype)?;
        Ok(filled.value().map_numbers(&|num| Num { kind, ..num }))
    }

    fn eye(&mut self, rows: &Val, columns: &Val, above: i128, dtype: &Val) -> Result<Val> {
        let shape = self.vector_shape(&Val::tuple([rows.clone(), columns.clone()]))?;
        let item =
            |at: Vec<usize>| Num::python_float(f64::from(at[1] as i128 - at[0] as i128 == above));
        self.typed(Dense { items: indices(&shape).map(item).collect(), shape }, dtype)
    }

    fn diag(&mut self, call: &Call) -> Result<Val> {
        let given = self.dense(&call.args[0])?;
        let given = self.uniform(given)?;
        let zero = self.convert(Num::of(Value::i64(0)), given.kind());
        let (shape, item): (_, &dyn Fn(Vec<usize>) -> Num) = match given.shape[..] {
            [n] => (vec![n, n], &|at| if at[0] == at[1] { given.items[at[0]] } else { zero }),
            [rows, columns] => (vec![rows.min(columns)], &|at| given.at(&[at[0], at[0]])),
            _ => {
                return self
                    .fail(format!("`diag` needs a vector or a matrix, not {}", call.args[0]));
            }
        };
        self.spend(shape.iter().product())?;
        Ok(Dense { items: indices(&shape).map(item).collect(), shape }.value())
    }

    fn concatenate(&mut self, call: &Call) -> Result<Val> {
        let mut rows = Vec::new();
        for part in self.constant_items(&call.args[0])? {
            rows.extend(self.constant_items(&part)?);
        }
        let all = self.dense(&Val::tuple(rows))?;
        self.typed(all, &Val::NONE)
    }

    fn reshape_vector(&mut self, call: &Call) -> Result<Val> {
        let all = self.dense(&call.args[0])?;
        let given = call.args[1..].iter().flat_map(Val::as_list);
        let given =
            given.map(|it| self.constant(it, "a vector's shape")).collect::<Result<Vec<_>>>()?;
        let size = all.items.len();
        let others =
            given.iter().filter(|&&it| it != -1).fold(1i128, |all, &it| all.saturating_mul(it));
        let extent = |&it: &i128| if it == -1 { size as i128 / others.max(1) } else { it };
        let shape =
            Vec::from_iter(given.iter().map(|it| extent(it).clamp(0, size as i128 + 1) as usize));
        let fits = shape.iter().try_fold(1usize, |all, &it| all.checked_mul(it)) == Some(size);
        if !fits || given.iter().filter(|&&it| it == -1).count() > 1 {
            return self.fail(format!("{} can't be given this shape", call.args[0]));
        }
        Ok(Dense { shape, ..all }.value())
    }

    fn axis(&self, axis: &Val, rank: usize) -> Result<Option<usize>> {
        if axis.is_none() {
            return Ok(None);
        }
        match (self.constant(axis, "an axis")?, rank as i128) {
            (axis, rank) if (-rank..rank).contains(&axis) => {
                Ok(Some(axis.rem_euclid(rank) as usize))
            }
            (axis, rank) => self.fail(format!("there is no axis {axis} among {rank}")),
        }
    }

    /// `reduce` of all the numbers, or of each line of them along `axis`.
    pub(super) fn along(
        &mut self,
        all: &Dense,
        axis: &Val,
        reduce: &dyn Fn(&mut Self, &[Num]) -> Result<Num>,
    ) -> Result<Val> {
        let Some(axis) = self.axis(axis, all.shape.len())? else {
            return reduce(self, &all.items).map(Val::from);
        };
        let Dense { mut shape, items } = moved_axis(all, axis, all.shape.len() - 1);
        let lines = items.chunks(shape.pop().unwrap_or(1)).map(|line| reduce(self, line));
        let items = lines.collect::<Result<_>>()?;
        self.typed(Dense { shape, items }, &Val::NONE)
    }

    /// The sum or the product, from left to right, in at least 32 bits.
    pub(super) fn folded(&mut self, op: BinOp, items: &[Num]) -> Result<Num> {
        let kind = self.promotion().arithmetic(items[0].kind, items[0].kind).widened();
        let first = self.convert(items[0], kind);
        items[1..].iter().try_fold(first, |total, &item| self.operate(op, total, item))
    }

    pub(super) fn operate(&mut self, op: BinOp, a: Num, b: Num) -> Result<Num> {
        let result = self.binary(op, &a.into(), &b.into())?;
        self.number(&result)
    }

    pub(super) fn reduced(&mut self, name: &str, items: &[Num]) -> Result<Num> {
        match name {
            "sum" => self.folded(BinOp::Add, items),
            "prod" => self.folded(BinOp::Mul, items),
            "mean" => {
                let kind: NumberType = items[0].kind.inexact().widened();
                let items = Vec::from_iter(items.iter().map(|&item| self.convert(item, kind)));
                let total = self.folded(BinOp::Add, &items)?;
                let count = self.convert(Num::of(Value::i64(items.len() as i64)), kind);
                self.operate(BinOp::Div, total, count)
            }
            "any" | "all" => {
                let op = if name == "any" { Op::Or } else { Op::And };
                let result = items.iter().try_fold(Value::bool(name == "all"), |so_far, &item| {
                    self.truth(&item.into()).map(|truth| self.build.binary(op, so_far, truth))
                });
                result.map(Num::of)
            }
            _ => {
                let (best, at) =
                    self.best(if name.ends_with("min") { CmpOp::Lt } else { CmpOp::Gt }, items)?;
                Ok(if name.starts_with("arg") { Num::new(Dtype::I64, at) } else { best })
            }
        }
    }

    /// The first item that no other beats, and its place. As in NumPy, a NaN wins.
    fn best(&mut self, beats: CmpOp, items: &[Num]) -> Result<(Num, Value)> {
        let (mut best, mut place) = (self.real(&items[0].into())?, Value::i64(0));
        let holds = if beats == CmpOp::Lt { CmpOp::Ge } else { CmpOp::Le };
        for (at, &item) in items.iter().enumerate().skip(1) {
            let (old, new) = (Val::from(best), Val::from(item));
            let (is_no_better, is_nan) =
                (self.compare(holds, &new, &old)?, self.compare(CmpOp::Ne, &old, &old)?);
            let stays = self.build.binary(Op::Or, is_no_better, is_nan);
            best.value = self.build.select(stays, best.value, item.value);
            place = self.build.select(stays, place, Value::i64(at as i64));
        }
        Ok((best, place))
    }
}

fn holds_vector(val: &Val) -> bool {
    val.is_vector() || val.as_tuple().is_some_and(|items| items.iter().any(holds_vector))
}
