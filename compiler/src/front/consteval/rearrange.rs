//! NumPy's functions that pick, order and join the elements of arrays.

use std::cmp::Ordering;

use super::dtype::{self, kind};
use super::elements::Elements;
use super::number::{self, cast};
use super::table::{offsets, strides};
use super::value::{Arguments, Opaque};
use super::{Evaluator, Object, Result, Table, access, refuse};
use crate::front::syntax::ast::BinOp;
use crate::request::Dtype;

pub(super) const FUNCTIONS: &str = "roll tile repeat flip fliplr flipud transpose concatenate stack \
    vstack hstack column_stack append outer diff where clip sort argsort argmin argmax tril triu";

const WHOLE: [Option<i128>; 3] = [None; 3];

/// A new table whose elements on `axis` are those at `positions`.
fn taken(table: &Table, axis: usize, positions: Vec<usize>) -> Result<Table> {
    let mut axes = Vec::from_iter(table.shape.iter().map(|&extent| Vec::from_iter(0..extent)));
    axes[axis] = positions;
    let shape = Vec::from_iter(axes.iter().map(Vec::len));
    let (places, items) =
        (offsets(axes.into_iter().zip(strides(&table.shape))), table.items.clone());
    let items = Elements::from_fn(places.len(), move |at| Ok(items.get()?[places[at]].clone()))?;
    Ok(Table { c_order: table.c_order || shape.len() < 2, ..Table::new(table.dtype, shape, items) })
}

fn flat(table: Table) -> Table {
    Table { shape: vec![table.shape.iter().product()], c_order: true, ..table }
}

/// The table and the axis to work on. With no axis, NumPy flattens it.
fn along(table: Table, axis: Option<Object>) -> Result<(Table, usize)> {
    match axis {
        Some(axis) => access::index(&axis, table.shape.len()).map(|axis| (table, axis)),
        None => Ok((flat(table), 0)),
    }
}

fn count(object: &Object) -> Result<usize> {
    object.integer()?.try_into().or_else(|_| refuse("this is not a valid count"))
}

/// `array[.., slice]`, on this axis.
fn on_axis(axis: usize, slice: [Option<i128>; 3]) -> Object {
    Object::tuple((0..=axis).map(|at| Opaque::Slice(if at == axis { slice } else { WHOLE }).into()))
}

impl Evaluator {
    /// One of [`FUNCTIONS`].
    pub(super) fn rearrange(&mut self, name: &str, arguments: Arguments) -> Result<Object> {
        match name {
            "roll" => {
                let ([array, shift], [axis]) = arguments.bind(["a", "shift"], ["axis"])?;
                let whole = self.array(&array, None)?;
                let shape = whole.shape.clone();
                let c_order = whole.c_order;
                let (table, axis) = along(whole, axis)?;
                let length = table.shape[axis];
                let shift = shift.integer()?.rem_euclid(length.max(1) as i128) as usize;
                let positions = (0..length).map(|at| (at + length - shift) % length).collect();
                Ok(Table { shape, c_order, ..taken(&table, axis, positions)? }.into())
            }
            "repeat" => {
                let ([array, times], [axis]) = arguments.bind(["a", "repeats"], ["axis"])?;
                let ((table, axis), times) =
                    (along(self.array(&array, None)?, axis)?, count(&times)?);
                self.allot(&[&table.shape[..], &[times]].concat())?;
                let positions = (0..table.shape[axis] * times).map(|at| at / times).collect();
                taken(&table, axis, positions).map(Object::from)
            }
            "tile" => self.tile(arguments),
            "flip" | "fliplr" | "flipud" | "transpose" => self.mirrored(name, arguments),
            "concatenate" | "stack" | "vstack" | "hstack" | "column_stack" | "append" => {
                self.join(name, arguments).map(Object::from)
            }
            "outer" => {
                let [a, b] = arguments.exactly()?;
                let (a, b) = (flat(self.array(&a, None)?), flat(self.array(&b, None)?));
                let column = Table { shape: vec![a.shape[0], 1], ..a };
                self.binary(BinOp::Mul, &column.into(), &b.into())
            }
            "diff" => {
                let [array] = arguments.exactly()?;
                let table = self.array(&array, None)?;
                let last = table.shape.len().checked_sub(1).filter(|_| table.dtype != Dtype::Bool);
                let Some(last) = last else { return array.is_not("an array of numbers") };
                let table = table.into();
                let later = self.get_item(&table, &on_axis(last, [Some(1), None, None]))?;
                let earlier = self.get_item(&table, &on_axis(last, [None, Some(-1), None]))?;
                self.binary(BinOp::Sub, &later, &earlier)
            }
            "clip" => {
                let ([array, low, high], []) = arguments.bind(["a", "a_min", "a_max"], [])?;
                // A Python number is an array here, where `maximum` would take it for weak.
                let array = self.array(&array, None)?.into();
                let raised = self.call_numpy("maximum", Arguments::of([array, low]))?;
                self.call_numpy("minimum", Arguments::of([raised, high]))
            }
            "where" => self.choose(arguments),
            "tril" | "triu" => {
                let ([array], [diagonal]) = arguments.bind(["m"], ["k"])?;
                let (table, diagonal) =
                    (self.array(&array, None)?, diagonal.map_or(Ok(0), |it| it.integer())?);
                let [_, width] = table.shape[..] else { return array.is_not("a matrix") };
                let zero = cast(&Object::Int(0), table.dtype)?;
                let outside = if name == "tril" { Ordering::Greater } else { Ordering::Less };
                let items = table.values()?.iter().enumerate().map(|(at, item)| {
                    let distance = (at % width) as i128 - (at / width) as i128;
                    if distance.cmp(&diagonal) == outside { &zero } else { item }.clone()
                });
                Ok(Table { items: Vec::from_iter(items).into(), ..table }.into())
            }
            _ => self.ranked(name, arguments),
        }
    }

    fn tile(&mut self, arguments: Arguments) -> Result<Object> {
        let ([array, times], []) = arguments.bind(["A", "reps"], [])?;
        let (mut table, times) = (self.array(&array, None)?, super::table::shape(&times)?);
        table.shape.splice(..0, vec![1; times.len().saturating_sub(table.shape.len())]);
        for (axis, &times) in (0..table.shape.len()).rev().zip(times.iter().rev()) {
            self.allot(&[&table.shape[..], &[times]].concat())?;
            let length = table.shape[axis];
            table = taken(&table, axis, (0..length * times).map(|at| at % length).collect())?;
        }
        Ok(table.into())
    }

    /// These give views.
    fn mirrored(&mut self, name: &str, arguments: Arguments) -> Result<Object> {
        let ([array], [axis]) = arguments.bind(["m"], ["axis"])?;
        let (array, rank) = match &array {
            Object::Table(table) => (array.clone(), table.borrow().shape.len()),
            _ => self
                .array(&array, None)
                .map(|it| (it.shape.len(), it))
                .map(|(n, it)| (it.into(), n))?,
        };
        let backwards = [None, None, Some(-1)];
        let key = match (name, axis) {
            ("transpose", None) => return self.get_attribute(&array, "T"),
            ("flip", None) => Object::tuple((0..rank).map(|_| Opaque::Slice(backwards).into())),
            ("flip", Some(axis)) => on_axis(access::index(&axis, rank)?, backwards),
            ("flipud" | "fliplr", None) => on_axis(usize::from(name == "fliplr"), backwards),
            _ => {
                return refuse(format!(
                    "these arguments of `{name}` are not supported at build time"
                ));
            }
        };
        self.get_item(&array, &key)
    }

    fn join(&mut self, name: &str, mut arguments: Arguments) -> Result<Table> {
        let (parts, axis) = match name {
            "append" => (arguments.exactly::<2>()?.to_vec(), None),
            _ => {
                let has_axis = matches!(name, "concatenate" | "stack");
                let axis = has_axis.then(|| arguments.take("axis")).flatten();
                (self.iterate(&arguments.exactly::<1>()?[0])?, axis)
            }
        };
        let mut parts = parts.iter().map(|it| self.array(it, None)).collect::<Result<Vec<_>>>()?;
        let Some(rank) = parts.first().map(|it| it.shape.len()) else {
            return refuse("there are no arrays to join");
        };
        let axis = match (name, axis) {
            (_, Some(axis)) => access::index(&axis, rank + usize::from(name == "stack"))?,
            ("hstack", _) => usize::from(rank > 1),
            _ => usize::from(name == "column_stack"),
        };
        for Table { shape, c_order, .. } in &mut parts {
            match (name, shape.len()) {
                ("append", _) => (*shape, *c_order) = (vec![shape.iter().product()], true),
                ("stack", own) if own == rank => shape.insert(axis, 1),
                ("stack", _) => return refuse("these arrays differ in shape"),
                ("vstack", own @ ..2) => drop(shape.splice(..0, vec![1; 2 - own])),
                ("hstack", 0) => shape.push(1),
                ("column_stack", ..2) => shape.resize(2, 1),
                _ => {}
            }
        }
        let others =
            |table: &Table| Some([table.shape.get(..axis)?, table.shape.get(axis + 1..)?].concat());
        if parts.iter().any(|it| others(it).is_none() || others(it) != others(&parts[0])) {
            return refuse("these arrays differ in shape");
        }
        let mut shape = parts[0].shape.clone();
        shape[axis] = parts.iter().map(|it| it.shape[axis]).sum();
        self.allot(&shape)?;
        let dtype = parts.iter().map(|it| it.dtype).fold(parts[0].dtype, dtype::promote);
        let scalars = parts.iter().map(Table::scalars).collect::<Result<Vec<_>>>()?;
        let rows: usize = shape[..axis].iter().product();
        let runs = (0..rows).flat_map(|row| {
            scalars.iter().flat_map(move |all| &all[all.len() / rows * row..][..all.len() / rows])
        });
        let items = runs.map(|it| cast(it, dtype)).collect::<Result<Vec<_>>>()?;
        let c_order = shape.len() < 2 || axis == 0 && parts.iter().all(|it| it.c_order);
        Ok(Table { c_order, ..Table::new(dtype, shape, items.into()) })
    }

    /// `np.where(condition, a, b)`, where each choice is a number or has the condition's shape.
    fn choose(&mut self, arguments: Arguments) -> Result<Object> {
        let [condition, a, b] = arguments.exactly()?;
        let condition = self.array(&condition, Some(Dtype::Bool))?;
        let mut operand = |choice: &Object| match choice {
            _ if choice.is_number() => Ok((choice.clone(), vec![choice.clone()])),
            _ => match self.array(choice, None)? {
                table if table.shape == condition.shape => {
                    Ok((number::convert(&Object::Int(1), table.dtype)?, table.scalars()?))
                }
                _ => refuse("`where` doesn't broadcast arrays at build time"),
            },
        };
        let ((sample, a), (other, b)) = (operand(&a)?, operand(&b)?);
        let natural = dtype::promote(number::dtype_of(&sample)?, number::dtype_of(&other)?);
        let dtype = number::common_type(&sample, &other)?.unwrap_or(natural);
        let items = condition.values()?.iter().enumerate().map(|(at, holds)| {
            let choice = if holds.truth()? { &a } else { &b };
            cast(&choice[at % choice.len()], dtype)
        });
        let items = items.collect::<Result<Vec<_>>>()?.into();
        let c_order = condition.shape.len() < 2;
        Ok(Table { c_order, ..Table::new(dtype, condition.shape, items) }.into())
    }

    /// `sort`, `argsort`, `argmin` or `argmax`.
    fn ranked(&mut self, name: &str, arguments: Arguments) -> Result<Object> {
        let [array] = arguments.exactly()?;
        let table = self.array(&array, None)?;
        if kind(table.dtype) == 'c' || name.ends_with("sort") && table.shape.len() != 1 {
            return array.is_not("a row of real numbers");
        }
        let values = table.values()?;
        self.spend(values.len())?;
        if values.iter().any(|it| it.real().is_ok_and(f64::is_nan)) {
            return refuse("NaN can't be sorted");
        }
        let order = |&a: &usize, &b: &usize| {
            number::order(&values[a], &values[b]).ok().flatten().unwrap_or(Ordering::Equal)
        };
        let mut places = Vec::from_iter(0..values.len());
        places.sort_by(|a, b| if name == "argmax" { order(b, a) } else { order(a, b) });
        // NumPy's sorts are not stable, which shows in the indices and in the signs of zeros.
        let is_tie = |pair: &[usize]| {
            order(&pair[0], &pair[1]).is_eq()
                && (name == "argsort" || !values[pair[0]].is_same(&values[pair[1]]))
        };
        match (name, places.first()) {
            ("argmin" | "argmax", Some(&first)) => {
                number::convert(&Object::size(first), Dtype::I64)
            }
            ("argmin" | "argmax", None) => refuse("this array is empty"),
            _ if places.windows(2).any(is_tie) => {
                refuse("the order of equal elements is up to NumPy")
            }
            ("sort", _) => taken(&table, 0, places).map(Object::from),
            _ => {
                let items = Vec::from_iter(places.into_iter().map(Object::size));
                Ok(Table::new(Dtype::I64, table.shape, items.into()).into())
            }
        }
    }
}
