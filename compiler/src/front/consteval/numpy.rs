//! NumPy's functions, and the methods of its arrays.

use std::cmp::Ordering;

use super::dtype::{self, kind, number_type};
use super::elements::Elements;
use super::number::{self, cast, convert};
use super::value::{Arguments, Opaque};
use super::words::among;
use super::{Evaluator, Object, Result, Table, call, math, rearrange, refuse, table};
use crate::front::syntax::ast::{BinOp, UnaryOp};
use crate::request::Dtype;

fn optional_type(object: Option<Object>) -> Result<Option<Dtype>> {
    object.as_ref().map(number_type).transpose()
}

fn fortran(table: Table) -> Table {
    Table { c_order: table.shape.len() < 2, ..table }
}

impl Evaluator {
    pub(super) fn call_numpy(&mut self, name: &str, mut arguments: Arguments) -> Result<Object> {
        let is_c = |it: &Object| it.string().is_ok_and(|it| &**it == "C");
        let wants_c =
            arguments.keywords.extract_if(.., |(key, it)| &**key == "order" && is_c(it)).count()
                > 0
                || name == "ascontiguousarray";
        if matches!(name, "array" | "zeros" | "empty") {
            if let Some(records) = self.make_records(name, &arguments) {
                return records;
            }
            let is_fortran = |it: &Object| it.string().is_ok_and(|it| &**it == "F");
            if arguments
                .keywords
                .extract_if(.., |(key, it)| &**key == "order" && is_fortran(it))
                .count()
                > 0
            {
                let made = self.call_numpy(name, arguments)?;
                return Ok(fortran(self.array(&made, None)?).into());
            }
        }
        match name {
            "dtype" => dtype::construct(arguments, dtype::Spelling::Dtype),
            "finfo" | "iinfo" => {
                let ([of], []) = arguments.bind(["dtype"], [])?;
                let of = number::dtype_of(&of).or_else(|_| number_type(&of))?;
                if name == "finfo" { dtype::finfo(of) } else { dtype::iinfo(of) }
            }
            "array" | "copy" | "asarray" | "ascontiguousarray" => {
                let ([object], [dtype]) = arguments.bind(["object"], ["dtype"])?;
                match (&object, optional_type(dtype)?) {
                    (Object::Table(it), dtype)
                        if name.starts_with("as")
                            && dtype.is_none_or(|to| to == it.borrow().dtype) =>
                    {
                        if wants_c {
                            self.contiguous(it)
                        } else {
                            Ok(object)
                        }
                    }
                    (_, dtype) => {
                        let table = self.array(&object, dtype)?;
                        Ok(Table { c_order: table.c_order || wants_c, ..table }.into())
                    }
                }
            }
            "zeros" | "empty" | "ones" => {
                let ([shape], [dtype]) = arguments.bind(["shape"], ["dtype"])?;
                let dtype = optional_type(dtype)?.unwrap_or(Dtype::F64);
                self.full(table::shape(&shape)?, &Object::Bool(name == "ones"), dtype)
                    .map(Object::from)
            }
            "zeros_like" | "empty_like" | "ones_like" => {
                let ([model], [dtype]) = arguments.bind(["a"], ["dtype"])?;
                let model = self.array(&model, None)?;
                let dtype = optional_type(dtype)?.unwrap_or(model.dtype);
                let table = self.full(model.shape, &Object::Bool(name == "ones_like"), dtype)?;
                Ok(Table { c_order: model.c_order || wants_c, ..table }.into())
            }
            "full" => {
                let ([shape, value], [dtype]) =
                    arguments.bind(["shape", "fill_value"], ["dtype"])?;
                let dtype = optional_type(dtype)?.map_or_else(|| number::dtype_of(&value), Ok)?;
                self.full(table::shape(&shape)?, &value, dtype).map(Object::from)
            }
            "eye" | "identity" => self.identity(arguments),
            "arange" => self.arange(arguments),
            "linspace" => self.linspace(arguments),
            "timedelta64" => match arguments.exactly()? {
                [Object::Int(count), Object::Str(_)] if count.unsigned_abs() < 1 << 63 => {
                    self.may_raise(false);
                    Ok(Opaque::Duration(count as i64).into())
                }
                _ => Err(call::cannot_call("numpy.timedelta64")),
            },
            "asfortranarray" => {
                let ([object], [dtype]) = arguments.bind(["a"], ["dtype"])?;
                self.in_fortran_order(object, optional_type(dtype)?)
            }
            _ if among(rearrange::FUNCTIONS, name) => self.rearrange(name, arguments),
            "sum" | "prod" | "min" | "max" | "cumsum" | "cumprod" | "mean" | "reshape"
            | "ravel"
                if !arguments.positional.is_empty() =>
            {
                let array = match arguments.positional.remove(0) {
                    table @ Object::Table(_) => table,
                    other => self.array(&other, None)?.into(),
                };
                self.array_method(&array, name, arguments)
            }
            _ => match (inputs(name), &arguments.all()?[..], name.to_owned()) {
                (Some(1), [x], name) => {
                    self.map(x, move |x| of_one(&name, &convert(x, number::dtype_of(x)?)?))
                }
                (Some(2), [a, b], name) => {
                    self.broadcast(a, b, Box::new(move |a, b| of_two(&name, a, b)))
                }
                _ => Err(call::cannot_call(&format!("numpy.{name}"))),
            },
        }
    }

    /// `np.float32(object)`, for a number or an array.
    pub(super) fn convert_all(&mut self, object: &Object, dtype: Dtype) -> Result<Object> {
        match object {
            Object::Str(_) => {
                let number = self.call_builtin("float", Arguments::of([object.clone()]));
                number.and_then(|it| {
                    if kind(dtype) == 'f' { convert(&it, dtype) } else { object.is_not("a number") }
                })
            }
            _ if object.is_number() => convert(object, dtype),
            _ if let (Some(&Opaque::Duration(count)), Dtype::I64) = (object.opaque(), dtype) => {
                convert(&Object::Int(count.into()), dtype)
            }
            _ => self.array(object, Some(dtype)).map(Object::from),
        }
    }

    /// An array that is in that order already is not copied.
    fn in_fortran_order(&mut self, object: Object, dtype: Option<Dtype>) -> Result<Object> {
        let copy = self.array(&object, dtype)?;
        let may_be_same = matches!(&object, Object::Table(it) if it.borrow().dtype == copy.dtype);
        let is_dense = matches!(&object, Object::Table(it) if it.borrow().c_order);
        match copy.shape.iter().filter(|&&extent| extent > 1).count() {
            _ if copy.shape.is_empty() || copy.shape.contains(&0) || may_be_same && !is_dense => {
                refuse("the order of this array is not known at build time; copy it first")
            }
            ..2 if may_be_same => Ok(object),
            _ => Ok(fortran(copy).into()),
        }
    }

    pub(super) fn full(
        &mut self,
        shape: Vec<usize>,
        value: &Object,
        dtype: Dtype,
    ) -> Result<Table> {
        let (item, count) = (cast(value, dtype)?, self.allot(&shape)?);
        Ok(Table::new(dtype, shape, Elements::computed(count, move || Ok(vec![item; count]))?))
    }

    fn identity(&mut self, mut arguments: Arguments) -> Result<Object> {
        let dtype = optional_type(arguments.take("dtype"))?.unwrap_or(Dtype::F64);
        let [n] = arguments.exactly()?;
        let shape = table::shape(&Object::tuple([n.clone(), n]))?;
        let (count, step) = (self.allot(&shape)?, shape[0] + 1);
        let item = move |at: usize| cast(&Object::Bool(at.is_multiple_of(step)), dtype);
        Ok(Table::new(dtype, shape, Elements::from_fn(count, item)?).into())
    }

    fn arange(&mut self, arguments: Arguments) -> Result<Object> {
        let ([first], [second, step, dtype]) =
            arguments.bind(["start"], ["stop", "step", "dtype"])?;
        let (start, stop) = second.map_or((Object::Int(0), first.clone()), |stop| (first, stop));
        let step = step.unwrap_or(Object::Int(1));
        let natural = [&start, &stop, &step].into_iter().try_fold(Dtype::I64, |all, it| {
            number::dtype_of(it).map(|it| dtype::promote(all, it))
        })?;
        let dtype = optional_type(dtype)?.unwrap_or(natural);
        let count = number::binary(BinOp::Div, &number::binary(BinOp::Sub, &stop, &start)?, &step)?;
        let count = self.allot(&[count.real()?.ceil() as usize])?;
        // NumPy steps by the difference of the first two elements, in the array's type.
        let first = convert(&start, dtype)?;
        let delta = number::binary(
            BinOp::Sub,
            &convert(&number::binary(BinOp::Add, &start, &step)?, dtype)?,
            &first,
        )?;
        let item = move |at| {
            let distance = number::binary(
                BinOp::Mul,
                &convert(&convert(&Object::size(at), Dtype::I64)?, dtype)?,
                &delta,
            )?;
            cast(&number::binary(BinOp::Add, &first, &distance)?, dtype)
        };
        Ok(Table::new(dtype, vec![count], Elements::from_fn(count, item)?).into())
    }

    fn linspace(&mut self, mut arguments: Arguments) -> Result<Object> {
        let dtype = optional_type(arguments.take("dtype"))?.unwrap_or(Dtype::F64);
        let ([start, stop], [count, endpoint]) =
            arguments.bind(["start", "stop"], ["num", "endpoint"])?;
        if number::common_type(&start, &stop)?.is_some_and(|it| kind(it) == 'f' && it != Dtype::F64)
        {
            return refuse("`linspace` between narrow floats is not supported at build time");
        }
        let (start, stop) = (start.real()?, stop.real()?);
        let count = self.allot(&table::shape(&count.unwrap_or(Object::Int(50)))?)?;
        let steps = count.saturating_sub(endpoint.map_or(Ok(true), |it| it.truth())?.into()).max(1);
        let item = move |at: usize| {
            let value = if at == steps {
                stop
            } else {
                at as f64 * ((stop - start) / steps as f64) + start
            };
            cast(
                &Object::Float(if matches!(kind(dtype), 'i' | 'u') {
                    value.floor()
                } else {
                    value
                }),
                dtype,
            )
        };
        Ok(Table::new(dtype, vec![count], Elements::from_fn(count, item)?).into())
    }

    pub(super) fn array_method(
        &mut self,
        array: &Object,
        name: &str,
        arguments: Arguments,
    ) -> Result<Object> {
        if name == "astype" {
            let ([dtype], []) = arguments.bind(["dtype"], [])?;
            return self.convert_all(array, number_type(&dtype)?);
        }
        let Object::Table(shared) = array else { return array.is_not("an array") };
        let size = self.allot(&shared.borrow().shape)?;
        match (name, &arguments.all()?[..]) {
            ("copy", []) => Ok(Table { c_order: true, ..self.array(array, None)? }.into()),
            ("flatten", []) => {
                Ok(Table { shape: vec![size], c_order: true, ..self.array(array, None)? }.into())
            }
            ("ravel", []) => self.reshaped(shared, vec![size]),
            ("reshape", [extents @ (Object::Tuple(_) | Object::List(_))]) => {
                let shape = fitted(&self.iterate(extents)?, size)?;
                self.reshaped(shared, shape)
            }
            ("reshape", extents) => self.reshaped(shared, fitted(extents, size)?),
            ("fill", [value]) => {
                self.set_item(array, &Object::tuple([]), value.clone()).map(|()| Object::None)
            }
            ("tolist", []) => self.nested_lists(array),
            ("sum" | "prod" | "min" | "max" | "cumsum" | "cumprod", []) => {
                reduction(name, &shared.borrow())
            }
            // NumPy converts other types in pieces, which changes the order of the sum.
            ("mean", []) if shared.borrow().dtype == Dtype::F64 && size > 0 => number::binary(
                BinOp::Div,
                &reduction("sum", &shared.borrow())?,
                &Object::size(size),
            ),
            ("argmin" | "argmax" | "argsort" | "transpose", []) => {
                self.rearrange(name, Arguments::of([array.clone()]))
            }
            _ => refuse(format!("these arguments of `{name}` are not supported at build time")),
        }
    }

    fn nested_lists(&mut self, array: &Object) -> Result<Object> {
        if array.is_number() {
            return Ok(array.plain().clone());
        }
        self.iterate(array)?
            .iter()
            .map(|row| self.nested_lists(row))
            .collect::<Result<_>>()
            .map(Object::list)
    }
}

/// A shape in which -1 takes what the other extents leave of `size`.
fn fitted(extents: &[Object], size: usize) -> Result<Vec<usize>> {
    let given = extents.iter().map(Object::integer).collect::<Result<Vec<_>>>()?;
    let others = given.iter().filter(|&&it| it > 0).fold(1i128, |all, &it| all.saturating_mul(it));
    table::shape(&Object::tuple(
        given.iter().map(|&it| Object::Int(if it == -1 { size as i128 / others } else { it })),
    ))
}

fn reduction(name: &str, table: &Table) -> Result<Object> {
    let dtype = match (name, kind(table.dtype)) {
        ("min" | "max", _) | (_, 'f' | 'c') => table.dtype,
        (_, 'u') => Dtype::U64,
        _ => Dtype::I64,
    };
    let items = table.values()?.iter().map(|it| convert(it, dtype)).collect::<Result<Vec<_>>>()?;
    let mut total = convert(&Object::Bool(name.ends_with("prod")), dtype)?;
    match (name, items.first()) {
        ("sum" | "prod", _) if kind(dtype) == 'f' && !table.c_order && table.shape.len() > 1 => {
            refuse("the rounding of this depends on the order of the array")
        }
        ("sum", _) if matches!(dtype, Dtype::F32 | Dtype::F64) => pairwise_sum(&items, &total),
        ("sum", _) if matches!(kind(dtype), 'i' | 'u') => sum(&total, &items),
        ("prod", _) if dtype != Dtype::F16 => {
            items.iter().try_fold(total, |all, it| number::binary(BinOp::Mul, &all, it))
        }
        ("min", Some(first)) => {
            items.iter().try_fold(first.clone(), |all, it| of_two("minimum", &all, it))
        }
        ("max", Some(first)) => {
            items.iter().try_fold(first.clone(), |all, it| of_two("maximum", &all, it))
        }
        ("cumsum" | "cumprod", _) => {
            let op = if name == "cumsum" { BinOp::Add } else { BinOp::Mul };
            let running = |item| {
                total = number::binary(op, &total, item)?;
                Ok(total.plain().clone())
            };
            Ok(Table::new(
                dtype,
                vec![items.len()],
                items.iter().map(running).collect::<Result<Vec<_>>>()?.into(),
            )
            .into())
        }
        _ => refuse(format!("`{name}` of this array is not supported at build time")),
    }
}

fn sum<'a>(start: &Object, items: impl IntoIterator<Item = &'a Object>) -> Result<Object> {
    items
        .into_iter()
        .try_fold(start.clone(), |total, item| number::binary(BinOp::Add, &total, item))
}

/// Adds in NumPy's order, which decides the last bits: halves, then eight running sums.
fn pairwise_sum(items: &[Object], zero: &Object) -> Result<Object> {
    if items.len() > 128 {
        let (left, right) = items.split_at(items.len() / 16 * 8);
        return sum(&pairwise_sum(left, zero)?, [&pairwise_sum(right, zero)?]);
    }
    let (whole, rest) = items.split_at(items.len() / 8 * 8);
    let mut lanes = (0..8)
        .map(|lane| sum(zero, whole.iter().skip(lane).step_by(8)))
        .collect::<Result<Vec<_>>>()?;
    while lanes.len() > 1 {
        lanes = lanes.chunks(2).map(|pair| sum(zero, pair)).collect::<Result<_>>()?;
    }
    sum(&lanes[0], rest)
}

/// `math`'s name for one of NumPy's functions.
fn in_math(name: &str) -> String {
    name.replace("arc", "a")
}

fn operator(name: &str) -> Option<BinOp> {
    Some(match name {
        "add" => BinOp::Add,
        "subtract" => BinOp::Sub,
        "multiply" => BinOp::Mul,
        "divide" | "true_divide" => BinOp::Div,
        "floor_divide" => BinOp::FloorDiv,
        "mod" | "remainder" => BinOp::Mod,
        "power" | "pow" => BinOp::Pow,
        _ => return None,
    })
}

/// How many inputs an elementwise function has. An argument after them is its output.
pub(super) fn inputs(name: &str) -> Option<usize> {
    match name {
        "abs" | "absolute" | "negative" | "square" | "round" | "around" => Some(1),
        "minimum" | "maximum" | "dot" | "matmul" => Some(2),
        "clip" => Some(3),
        _ if math::of_one(&in_math(name)).is_some() || math::predicate(name).is_some() => Some(1),
        _ => (operator(name).is_some() || math::of_two(&in_math(name)).is_some()).then_some(2),
    }
}

fn of_one(name: &str, x: &Object) -> Result<Object> {
    let dtype = number::dtype_of(x)?;
    let float = dtype::promote(dtype, if kind(dtype) == 'f' { dtype } else { Dtype::F16 });
    match name {
        "abs" | "absolute" => number::absolute(x),
        "negative" => number::unary(UnaryOp::Minus, x),
        "square" => number::binary(BinOp::Mul, x, x),
        "round" | "around" if dtype == Dtype::Bool => x.is_not("an integer or a float"),
        "round" | "around" | "floor" | "ceil" | "trunc" if x.integer().is_ok() => Ok(x.clone()),
        "round" | "around" => of_one("rint", x),
        _ if kind(dtype) == 'c' => {
            convert(&math::call_complex(name, std::slice::from_ref(x))?, dtype)
        }
        _ if let Some(test) = math::predicate(name) => {
            convert(&Object::Bool(test(x.real()?)), Dtype::Bool)
        }
        _ if let Some(function) = math::of_one(&in_math(name)) => {
            convert(&Object::Float(function(x.real()?)), float)
        }
        _ => Err(call::cannot_call(&format!("numpy.{name}"))),
    }
}

fn of_two(name: &str, a: &Object, b: &Object) -> Result<Object> {
    let natural = dtype::promote(number::dtype_of(a)?, number::dtype_of(b)?);
    let dtype = number::common_type(a, b)?.unwrap_or(natural);
    let (a, b) = (convert(a, dtype)?, convert(b, dtype)?);
    match name {
        "minimum" | "maximum" => Ok(match number::order(&a, &b)? {
            None => convert(&Object::Float(a.real()? + b.real()?), dtype)?,
            Some(order) if (order == Ordering::Less) == (name == "minimum") => a,
            Some(_) => b,
        }),
        "fmod" | "nextafter" if dtype != Dtype::F64 => {
            Err(call::cannot_call(&format!("numpy.{name}")))
        }
        _ if let Some(op) = operator(name) => number::binary(op, &a, &b),
        _ if let Some(function) = math::of_two(&in_math(name)) => convert(
            &Object::Float(function(a.real()?, b.real()?)),
            dtype::promote(dtype, Dtype::F16),
        ),
        _ => Err(call::cannot_call(&format!("numpy.{name}"))),
    }
}
