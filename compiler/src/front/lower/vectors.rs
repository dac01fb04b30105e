//! Vectors and matrices: small arrays that are values, with NumPy's arithmetic.
//!
//! A variable holds one as nested [`Aggregate::Ndarray`]s, so that it is joined, passed and unpacked
//! as a tuple is. Operations work on the flat form, [`Dense`].

use super::promotion::NumberType;
use super::value::{Aggregate, Dim, Num, Val, View};
use super::{Lowerer, Result};
use crate::front::syntax::ast::{BinOp, CmpOp};
use crate::ir::{LoadKind, Op, Value};
use crate::limits;
use crate::request::{Dtype, Element, Vector};

/// Numbers in C order. With no axes it is one number.
#[derive(Clone)]
pub(super) struct Dense {
    pub shape: Vec<usize>,
    pub items: Vec<Num>,
}

impl Dense {
    pub fn filled(shape: &[usize], item: Num) -> Self {
        Self { shape: shape.to_vec(), items: vec![item; shape.iter().product()] }
    }

    /// The item at `index`, whose leading extra axes, and any axis of length 1, are broadcast.
    pub fn at(&self, index: &[usize]) -> Num {
        let own = &index[index.len() - self.shape.len()..];
        let axes = self.shape.iter().zip(own);
        self.items[axes.fold(0, |flat, (&extent, &at)| flat * extent + at.min(extent - 1))]
    }

    pub fn transposed(&self) -> Self {
        let shape = reversed(&self.shape);
        Self { items: indices(&shape).map(|index| self.at(&reversed(&index))).collect(), shape }
    }

    pub fn kind(&self) -> NumberType {
        self.items[0].kind
    }

    /// As a value, given that its items have one type.
    pub fn value(&self) -> Val {
        fn nest(shape: &[usize], items: &[Num]) -> Val {
            let Some((&rows, inner)) = shape.split_first() else { return items[0].into() };
            let rows = items.chunks(items.len() / rows).map(|row| nest(inner, row));
            Val::Compound(Aggregate::Ndarray, rows.collect())
        }
        nest(&self.shape, &self.items)
    }
}

fn reversed(items: &[usize]) -> Vec<usize> {
    items.iter().rev().copied().collect()
}

/// Each index into an array of this shape, in C order.
pub(super) fn indices(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> + use<> {
    let shape = shape.to_vec();
    (0..shape.iter().product()).map(move |mut flat: usize| {
        let mut index = vec![0; shape.len()];
        for (at, extent) in index.iter_mut().zip(&shape).rev() {
            (*at, flat) = (flat % extent, flat / extent);
        }
        index
    })
}

/// As Python writes a shape.
pub(super) fn shown(shape: &[usize]) -> String {
    let extents = Vec::from_iter(shape.iter().map(usize::to_string)).join(", ");
    format!("({extents}{})", if shape.len() == 1 { "," } else { "" })
}

fn broadcast(a: &[usize], b: &[usize]) -> Option<Vec<usize>> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut shape = long.to_vec();
    for (extent, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *extent != other && other.min(*extent) != 1 {
            return None;
        }
        *extent = other.max(*extent);
    }
    Some(shape)
}

impl Val {
    pub(super) fn is_vector(&self) -> bool {
        matches!(self, Self::Compound(Aggregate::Ndarray, _))
    }

    /// Whether operators work on its items: it is a vector, or an array with axes.
    pub(super) fn is_array_like(&self) -> bool {
        self.is_vector() || matches!(self, Self::Array(view) if !view.axes.is_empty())
    }

    /// The shape of a vector or a matrix, and its first number.
    pub(super) fn vector_type(&self) -> Option<(Vec<usize>, Num)> {
        let (mut shape, mut inner) = (Vec::new(), self);
        while let Self::Compound(Aggregate::Ndarray, items) = inner {
            shape.push(items.len());
            inner = &items[0];
        }
        match inner {
            Self::Num(num) if !shape.is_empty() => Some((shape, *num)),
            _ => None,
        }
    }
}

impl View {
    /// Its shape, if that is constant and not empty.
    pub(super) fn constant_shape(&self) -> Option<Vec<usize>> {
        let extent = |dim: &Dim| usize::try_from(dim.extent.as_int()?).ok().filter(|&it| it > 0);
        self.axes.iter().map(extent).collect()
    }

    /// A view of numbers as a reference to one vector, if its layout is constant.
    pub(super) fn as_vector(&self) -> Option<Self> {
        let (&Element::Number(dtype), [_, ..]) = (&self.element, &self.axes[..]) else {
            return None;
        };
        let shape = self.constant_shape()?.into_iter().map(|extent| extent as u64).collect();
        // A backward stride wraps.
        let stride =
            |dim: &Dim| Some((dim.stride.as_int()? / i128::from(self.element.units())) as u64);
        let strides = self.axes.iter().map(stride).collect::<Option<_>>()?;
        let element = Element::Vector(Vector { strides, ..Vector::contiguous(dtype, shape) });
        Some(Self { element, axes: Vec::new(), ..self.clone() })
    }

    /// Its shape, if it holds few enough numbers to stand for a vector.
    pub(super) fn vector_shape(&self) -> Option<Vec<usize>> {
        let shape = self.constant_shape().filter(|_| matches!(self.element, Element::Number(_)))?;
        is_small(&shape).then_some(shape)
    }
}

pub(super) fn is_small(shape: &[usize]) -> bool {
    shape.iter().fold(1usize, |size, &extent| size.saturating_mul(extent)) <= limits::VECTOR_NUMBERS
}

impl Lowerer {
    /// What NumPy would make an array of: a number, a vector, a small array, or sequences of these.
    /// The items of a sequence keep their own types.
    pub(super) fn dense(&mut self, val: &Val) -> Result<Dense> {
        match val {
            Val::Array(view) if !matches!(view.element, Element::Record(_)) => {
                let numbers = self.components(view);
                match numbers.constant_shape().filter(|it| view.axes.is_empty() || is_small(it)) {
                    Some(shape) => Ok(self.gather(&numbers, &shape, LoadKind::Plain)),
                    None => Err(self.not_a_vector(val, &numbers)),
                }
            }
            Val::Compound(form, items)
                if val.as_tuple().is_some() && !matches!(form, Aggregate::Record(_)) =>
            {
                self.spend(items.len())?;
                let rows = items.iter().map(|item| self.dense(item)).collect::<Result<Vec<_>>>()?;
                let Some(first) = rows.first() else { return self.fail("a vector can't be empty") };
                if let Some(other) = rows.iter().find(|row| row.shape != first.shape) {
                    let (a, b) = (shown(&first.shape), shown(&other.shape));
                    return self.fail(format!("the items of {val} have the shapes {a} and {b}"));
                }
                let shape = [&[rows.len()], &first.shape[..]].concat();
                Ok(Dense { shape, items: rows.into_iter().flat_map(|row| row.items).collect() })
            }
            _ => Ok(Dense::filled(&[], self.number(val)?)),
        }
    }

    fn not_a_vector(&self, val: &Val, numbers: &View) -> super::Stop {
        let limit = limits::VECTOR_NUMBERS;
        let why = match numbers.constant_shape() {
            Some(_) => format!("it is past the limit of {limit} numbers"),
            None => "its shape is not constant".into(),
        };
        let error = self.error(format!("{val} can't be used as a vector, since {why}"));
        error
            .help("index it, loop over its elements, or declare short rows as in `&[[f32; 3]]`")
            .into()
    }

    /// Loads the numbers of a view that has this shape.
    pub(super) fn gather(&mut self, view: &View, shape: &[usize], kind: LoadKind) -> Dense {
        let items = indices(shape).filter_map(|index| {
            let cell = self.element_at(view, &index);
            if let Val::Num(num) = self.load_as(cell, kind) { Some(num) } else { None }
        });
        Dense { items: items.collect(), shape: shape.to_vec() }
    }

    /// Stores numbers in a view of their shape.
    pub(super) fn scatter(&mut self, view: &View, numbers: Dense) -> Result<()> {
        self.spend(numbers.items.len())?;
        indices(&numbers.shape).zip(numbers.items).try_for_each(|(index, number)| {
            let cell = self.element_at(view, &index);
            self.store(&cell, &number.into())
        })
    }

    /// The element at an index that is known to be in bounds.
    pub(super) fn element_at(&mut self, view: &View, index: &[usize]) -> View {
        index.iter().fold(view.clone(), |part, &at| self.step_into(&part, Value::i64(at as i64)))
    }

    /// `view` with each axis whose length is not constant checked to be as long as its counterpart
    /// in `shape`. The last axes correspond, as in broadcasting.
    pub(super) fn sized_like(&mut self, view: &View, shape: &[usize]) -> View {
        let mut view = self.components(view);
        for (dim, &extent) in view.axes.iter_mut().rev().zip(shape.iter().rev()) {
            if dim.extent.as_const().is_none() && extent > 1 {
                let wanted = Value::i64(extent as i64);
                let fits = self.build.test(Op::Eq, dim.extent, wanted);
                let message = format!("expected an array of shape {}", shown(shape));
                self.raise_unless(fits, "ValueError", &message);
                (dim.extent, view.valid) = (wanted, self.build.binary(Op::And, view.valid, fits));
            }
        }
        view
    }

    /// As [`Self::dense`], where an array may take its lengths from `shape`.
    pub(super) fn dense_like(&mut self, val: &Val, shape: &[usize]) -> Result<Dense> {
        match val {
            Val::Array(view) if !view.axes.is_empty() => {
                let sized = self.sized_like(view, shape);
                self.dense(&sized.into())
            }
            _ => self.dense(val),
        }
    }

    /// The operands of an elementwise operation, and the shape that they broadcast to.
    pub(super) fn broadcast_all(&mut self, operands: &[Val]) -> Result<(Vec<Dense>, Vec<usize>)> {
        let is_open = |val: &Val| matches!(val, Val::Array(it) if it.constant_shape().is_none());
        let mut order = Vec::from_iter(0..operands.len());
        order.sort_by_key(|&at| is_open(&operands[at]));
        let (mut all, mut shape) = (vec![None; operands.len()], Vec::new());
        for at in order {
            let operand = self.dense_like(&operands[at], &shape)?;
            let Some(both) = broadcast(&shape, &operand.shape) else {
                let (a, b) = (shown(&shape), shown(&operand.shape));
                return self.fail(format!("the shapes {a} and {b} don't broadcast"));
            };
            (shape, all[at]) = (both, Some(operand));
        }
        Ok((all.into_iter().flatten().collect(), shape))
    }

    /// `val` broadcast to `shape`, as an assignment to an array of that shape would.
    pub(super) fn broadcast_to(&mut self, val: &Val, shape: &[usize]) -> Result<Dense> {
        let given = self.dense_like(val, shape)?;
        if broadcast(shape, &given.shape).as_deref() != Some(shape) {
            let (given, wanted) = (shown(&given.shape), shown(shape));
            return self.fail(format!("the shape {given} doesn't fit the shape {wanted}"));
        }
        let items = indices(shape).map(|index| given.at(&index)).collect();
        Ok(Dense { shape: shape.to_vec(), items })
    }

    /// `function` of the corresponding numbers of the operands.
    pub(super) fn elementwise(
        &mut self,
        operands: &[Val],
        function: &dyn Fn(&mut Self, Vec<Val>) -> Result<Val>,
    ) -> Result<Val> {
        let (operands, shape) = self.broadcast_all(operands)?;
        self.spend(shape.iter().product())?;
        let items = indices(&shape).map(|index| {
            let result = function(self, operands.iter().map(|it| it.at(&index).into()).collect())?;
            self.number(&result)
        });
        let items = items.collect::<Result<_>>()?;
        self.uniform(Dense { shape, items }).map(|all| all.value())
    }

    /// With the items in their common type.
    pub(super) fn uniform(&mut self, dense: Dense) -> Result<Dense> {
        let mut common = dense.items[0];
        for &item in &dense.items {
            let joined = self.promotion().join(common.kind, item.kind);
            common.kind = joined.ok_or_else(|| {
                let (a, b) = (Val::from(common), Val::from(item));
                self.error(format!("{a} and {b} have no common type"))
            })?;
        }
        let kind = if common.dtype().is_integral() { common.dtype().into() } else { common.kind };
        let items = dense.items.iter().map(|&item| self.convert(item, kind)).collect();
        Ok(Dense { items, ..dense })
    }

    /// With the items converted as a store converts them.
    pub(super) fn as_type(&mut self, dense: Dense, dtype: Dtype) -> Result<Dense> {
        let items = dense.items.iter().map(|&item| self.coerce(&item.into(), dtype));
        Ok(Dense { items: items.collect::<Result<_>>()?, ..dense })
    }

    /// An operator of which one operand is a vector or an array.
    pub(super) fn vector_binary(&mut self, op: BinOp, left: &Val, right: &Val) -> Result<Val> {
        if op == BinOp::MatMul {
            return self.matmul(left, right);
        }
        self.elementwise(&[left.clone(), right.clone()], &|this, pair| {
            // As in NumPy, bools add and multiply as bools.
            let is_bool = |val: &Val| matches!(val, Val::Num(num) if num.dtype() == Dtype::Bool);
            let op = match op {
                BinOp::Add if pair.iter().all(is_bool) => BinOp::Or,
                BinOp::Mul if pair.iter().all(is_bool) => BinOp::And,
                _ => op,
            };
            this.binary(op, &pair[0], &pair[1])
        })
    }

    /// A comparison, which gives a vector of bools if an operand is a vector.
    pub(super) fn comparison(&mut self, op: CmpOp, a: &Val, b: &Val) -> Result<Val> {
        if let Some(result) = self.overloaded_comparison(op, a, b)? {
            return Ok(result);
        }
        let is_order = !matches!(op, CmpOp::Is | CmpOp::IsNot | CmpOp::In | CmpOp::NotIn);
        let operands = [a.clone(), b.clone()];
        if is_order
            && operands.iter().any(Val::is_array_like)
            && !operands.iter().any(|it| matches!(it, Val::Static(_)))
        {
            let operands = operands.map(|it| self.required(it));
            let compare =
                |this: &mut Self, pair: Vec<Val>| Ok(this.compare(op, &pair[0], &pair[1])?.into());
            return self.elementwise(&operands, &compare);
        }
        self.compare(op, a, b).map(Val::from)
    }

    /// The result of `old op= ..` on a vector or an array, which as in NumPy keeps its shape and
    /// its type. Python's floats have no type to keep.
    pub(super) fn updated_in_place(&mut self, op: BinOp, old: &Val, new: Val) -> Result<Val> {
        let (shape, kind) = match (old, old.vector_type()) {
            (_, Some((shape, first))) => (Some(shape), first.kind),
            (Val::Array(view), _) if let Element::Number(dtype) = view.element => {
                (view.constant_shape(), dtype.into())
            }
            _ => return Ok(new),
        };
        let Some((new_shape, first)) = new.vector_type() else {
            return self.fail(format!("`{}=` makes {new} of {old}", op.symbol()));
        };
        let loses_fraction = kind.dtype.is_integral() && !first.dtype().is_integral();
        if loses_fraction || shape.is_some_and(|shape| shape != new_shape) {
            let symbol = op.symbol();
            let error = self.error(format!("`{symbol}=` can't change {old} to {new}"));
            return Err(error.help(format!("make a new one, as in `a = a {symbol} b`")).into());
        }
        if kind.is_open() {
            return Ok(new.map_numbers(&|num| Num { kind: num.kind.adopted(), ..num }));
        }
        let new = self.dense(&new)?;
        Ok(self.as_type(new, kind.dtype)?.value())
    }

    pub(super) fn vector_attribute(&mut self, vector: &Val, name: &str) -> Result<Option<Val>> {
        let dense = self.dense(vector)?;
        let dtype = dense.kind().dtype;
        Ok(Some(match name {
            "shape" => Val::tuple(dense.shape.iter().map(|&extent| Val::int(extent))),
            "size" => Val::int(dense.items.len()),
            "ndim" => Val::int(dense.shape.len()),
            "dtype" => Val::object(crate::front::consteval::Object::Type(Element::Number(dtype))),
            "itemsize" => Val::int(dtype.size() as usize),
            "T" => dense.transposed().value(),
            "real" => vector.map_numbers(&Num::real_part),
            "imag" => vector.map_numbers(&Num::imag_part),
            _ => return Ok(None),
        }))
    }

    /// The type of the vector that an array can be copied to where paths meet. Nothing can write
    /// it, so no program can tell the copy from the array.
    pub(super) fn as_vector_type(&self, view: &View) -> Option<Val> {
        let (Element::Number(dtype), Some(shape)) = (&view.element, view.vector_shape()) else {
            return None;
        };
        let is_fixed = view.roots.iter().all(|&root| !self.interface.array(root).is_writable());
        let zero = Value::zero(dtype.register());
        let item =
            Num { kind: (*dtype).into(), value: zero, imag: dtype.is_complex().then_some(zero) };
        is_fixed.then(|| super::join::loosen(&Dense::filled(&shape, item).value()))
    }
}
