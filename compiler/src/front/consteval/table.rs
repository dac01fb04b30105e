//! NumPy arrays: their shapes, indexing, views and broadcasting.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use super::elements::Elements;
use super::value::{self, Opaque, Time, now};
use super::{Evaluator, Object, Result, Table, access, dtype, number, refuse};
use crate::limits;
use crate::request::{Dtype, Element};

pub(super) type Shared = Rc<RefCell<Table>>;

const MAX_RANK: usize = 32;

/// A table that shows elements of another. It has a copy of them, which each store renews.
pub(super) struct View {
    table: Weak<RefCell<Table>>,
    base: Shared,
    /// Where each element is in `base`.
    offsets: Vec<usize>,
}

type Binary = dyn Fn(&Object, &Object) -> Result<Object>;

/// A number or an array in an elementwise operation.
struct Operand {
    shape: Vec<usize>,
    array: Option<(Dtype, Elements)>,
    /// The number, or one of the array's type.
    sample: Object,
}

impl Operand {
    fn at(&self, offset: usize) -> Result<Object> {
        let Some((dtype, items)) = &self.array else { return Ok(self.sample.clone()) };
        Ok(Object::Typed(*dtype, Rc::new(items.get()?[offset].clone())))
    }
}

impl Table {
    pub(super) fn new(dtype: Dtype, shape: Vec<usize>, items: Elements) -> Self {
        Self { dtype, shape, items, c_order: true, born: now() }
    }

    /// A result that NumPy lays out like its operands.
    fn laid_out_like(self, operands: &[&Object]) -> Self {
        let is_plain = |it: &&Object| match it {
            Object::Table(table) => table.borrow().c_order || table.borrow().shape.len() < 2,
            _ => true,
        };
        Self { c_order: operands.iter().all(is_plain), ..self }
    }

    pub(crate) fn values(&self) -> Result<&[Object]> {
        self.items.get()
    }

    /// The elements as NumPy scalars.
    pub(super) fn scalars(&self) -> Result<Vec<Object>> {
        Ok(self
            .values()?
            .iter()
            .map(|item| Object::Typed(self.dtype, Rc::new(item.clone())))
            .collect())
    }
}

pub(super) fn shape(object: &Object) -> Result<Vec<usize>> {
    let extent =
        |it: &Object| it.integer()?.try_into().or_else(|_| refuse("this is not a valid extent"));
    match object {
        Object::Tuple(extents) => extents.iter().map(extent).collect(),
        Object::List(extents) => value::items(extents)?.iter().map(extent).collect(),
        _ => Ok(vec![extent(object)?]),
    }
}

/// The offsets of the elements that lie at these positions on each axis, given with its stride.
pub(super) fn offsets(axes: impl IntoIterator<Item = (Vec<usize>, usize)>) -> Vec<usize> {
    axes.into_iter().fold(vec![0], |outer, (positions, stride)| {
        outer.iter().flat_map(|base| positions.iter().map(move |at| base + at * stride)).collect()
    })
}

pub(super) fn strides(shape: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect()
}

/// The shape `from` with as many axes as `to`, if it can be stretched to that.
fn aligned(from: &[usize], to: &[usize]) -> Result<Vec<usize>> {
    let from = [&vec![1; to.len().saturating_sub(from.len())], from].concat();
    if from.len() != to.len() || from.iter().zip(to).any(|(from, to)| from != to && *from != 1) {
        return refuse(format!("the shapes {from:?} and {to:?} don't match"));
    }
    Ok(from)
}

/// The offsets that stretch an array of shape `from` to the shape `to`.
fn stretched(from: &[usize], to: &[usize]) -> Result<Vec<usize>> {
    let from = aligned(from, to)?;
    let axes = to.iter().zip(&from).zip(strides(&from));
    Ok(offsets(
        axes.map(|((&to, &from), stride)| ((0..to).collect(), if from == 1 { 0 } else { stride })),
    ))
}

/// The shape and the offsets of `table[key]`.
fn select(shape: &[usize], key: &Object) -> Result<(Vec<usize>, Vec<usize>)> {
    let keys = if let Object::Tuple(keys) = key { keys } else { std::slice::from_ref(key) };
    let mut remaining = shape.iter().copied().zip(strides(shape));
    let (mut kept, mut axes) = (Vec::new(), Vec::new());
    for key in keys {
        if let Object::None = key {
            kept.push(1);
            continue;
        }
        let Some((extent, stride)) = remaining.next() else {
            return refuse("there are too many indices");
        };
        let positions = match (key.plain(), key.opaque()) {
            (_, Some(Opaque::Slice(slice))) => {
                access::sliced(slice, extent).inspect(|it| kept.push(it.len()))?
            }
            (Object::Bool(_), _) => return key.is_not("an integer"),
            _ => vec![access::index(key, extent)?],
        };
        axes.push((positions, stride));
    }
    for (extent, stride) in remaining {
        kept.push(extent);
        axes.push(((0..extent).collect(), stride));
    }
    Ok((kept, offsets(axes)))
}

impl Evaluator {
    /// Pays for an array of this shape, and gives its size.
    pub(super) fn allot(&mut self, shape: &[usize]) -> Result<usize> {
        let bound = shape.iter().fold(1usize, |size, &extent| size.saturating_mul(extent.max(1)));
        if bound > limits::TABLE_ELEMENTS || shape.len() > MAX_RANK {
            return refuse(format!(
                "this array is larger than the limit of {} elements",
                limits::TABLE_ELEMENTS
            ));
        }
        self.spend(bound / 4).map(|()| shape.iter().product())
    }

    /// `np.array(object, dtype)`
    pub(super) fn array(&mut self, object: &Object, dtype: Option<Dtype>) -> Result<Table> {
        if let Object::Table(source) = object {
            let Table { dtype: from, shape, items, .. } = source.borrow().clone();
            let (count, to) = (self.allot(&shape)?, dtype.unwrap_or(from));
            let items = items.check_intact()?.clone();
            let items = match from == to {
                true => items,
                false => Elements::from_fn(count, move |at| {
                    number::cast(&Object::Typed(from, Rc::new(items.get()?[at].clone())), to)
                })?,
            };
            return Ok(Table::new(to, shape, items).laid_out_like(&[object]));
        }
        let mut scalars = Vec::new();
        let shape = self.flatten(object, &mut scalars, 0)?;
        self.allot(&shape)?;
        let dtype = match dtype {
            Some(dtype) => dtype,
            None => {
                let mut types = scalars.iter().map(number::dtype_of).collect::<Result<Vec<_>>>()?;
                types.dedup();
                types.into_iter().reduce(dtype::promote).unwrap_or(Dtype::F64)
            }
        };
        let items = scalars.iter().map(|it| number::cast(it, dtype)).collect::<Result<Vec<_>>>()?;
        Ok(Table::new(dtype, shape, items.into()).laid_out_like(&[object]))
    }

    fn flatten(
        &mut self,
        object: &Object,
        into: &mut Vec<Object>,
        depth: usize,
    ) -> Result<Vec<usize>> {
        match object {
            Object::Table(table) => {
                self.allot(&table.borrow().shape)?;
                into.extend(table.borrow().scalars()?);
                Ok(table.borrow().shape.clone())
            }
            _ if object.is_number() => {
                into.push(object.clone());
                Ok(Vec::new())
            }
            Object::Tuple(_) | Object::NamedTuple(..) | Object::List(_) | Object::Opaque(_)
                if depth < MAX_RANK && !matches!(object.opaque(), Some(Opaque::Lazy(_))) =>
            {
                let rows = self.iterate(object)?;
                let mut shapes = rows
                    .iter()
                    .map(|row| self.flatten(row, into, depth + 1))
                    .collect::<Result<Vec<_>>>()?;
                shapes.dedup();
                if shapes.len() > 1 {
                    return refuse("the rows of this array differ in length");
                }
                Ok([vec![rows.len()], shapes.concat()].concat())
            }
            _ => object.is_not("a number"),
        }
    }

    /// Applies `function` to a number, or to each element of an array.
    pub(super) fn map(
        &mut self,
        operand: &Object,
        function: impl Fn(&Object) -> Result<Object> + 'static,
    ) -> Result<Object> {
        self.broadcast(operand, &Object::Int(0), Box::new(move |it, _| function(it)))
    }

    /// Applies `function` to numbers, or to the elements of arrays in pairs.
    pub(super) fn broadcast(
        &mut self,
        a: &Object,
        b: &Object,
        function: Box<Binary>,
    ) -> Result<Object> {
        if a.is_number() && b.is_number() {
            return function(a, b);
        }
        let operands = [a, b];
        let (a, b) = (self.operand(a)?, self.operand(b)?);
        let extent = |shape: &[usize], back: usize| {
            shape.iter().rev().nth(back).copied().filter(|&it| it != 1)
        };
        let axes = (0..a.shape.len().max(b.shape.len())).rev();
        let shape: Vec<_> = axes
            .map(|back| extent(&a.shape, back).or(extent(&b.shape, back)).unwrap_or(1))
            .collect();
        let count = self.allot(&shape)?;
        let dtype = number::dtype_of(&function(&a.sample, &b.sample)?)?;
        aligned(&a.shape, &shape).and(aligned(&b.shape, &shape))?;
        let to = shape.clone();
        let items = Elements::computed(count, move || {
            let pairs = stretched(&a.shape, &to)?.into_iter().zip(stretched(&b.shape, &to)?);
            pairs.map(|(i, j)| number::cast(&function(&a.at(i)?, &b.at(j)?)?, dtype)).collect()
        })?;
        if shape.is_empty() {
            return number::convert(&items.get()?[0], dtype);
        }
        Ok(Table::new(dtype, shape, items).laid_out_like(&operands).into())
    }

    fn operand(&mut self, object: &Object) -> Result<Operand> {
        if object.is_number() {
            return Ok(Operand { shape: Vec::new(), array: None, sample: object.clone() });
        }
        let Table { dtype, shape, items, .. } = self.array(object, None)?;
        let sample = number::convert(&Object::Int(1), dtype)?;
        Ok(Operand { shape, array: Some((dtype, items)), sample })
    }

    pub(super) fn table_attribute(
        &mut self,
        shared: &Shared,
        name: &str,
    ) -> Result<Option<Object>> {
        // Code that may change an array may also set its shape.
        shared.borrow().items.check_intact()?;
        let (dtype, shape) = (shared.borrow().dtype, shared.borrow().shape.clone());
        let size: usize = shape.iter().product();
        Ok(Some(match name {
            "shape" => Object::tuple(shape.into_iter().map(Object::size)),
            "ndim" => Object::size(shape.len()),
            "size" => Object::size(size),
            "dtype" => dtype::Spelling::Dtype.of(Element::Number(dtype)),
            "itemsize" => Object::Int(dtype.size().into()),
            "nbytes" => Object::size(size * dtype.size() as usize),
            "T" => {
                let axes = shape.iter().map(|&extent| (0..extent).collect()).zip(strides(&shape));
                self.view(shared, shape.iter().rev().copied().collect(), offsets(axes.rev()))?
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn table_item(&mut self, shared: &Shared, key: &Object) -> Result<Object> {
        let (shape, offsets) = select(&shared.borrow().shape, key)?;
        if !shape.is_empty() {
            return self.view(shared, shape, offsets);
        }
        let table = shared.borrow();
        Ok(Object::Typed(table.dtype, Rc::new(table.values()?[offsets[0]].clone())))
    }

    pub(super) fn set_table_item(
        &mut self,
        shared: &Shared,
        key: &Object,
        value: &Object,
    ) -> Result<()> {
        let (dtype, (shape, offsets)) =
            (shared.borrow().dtype, select(&shared.borrow().shape, key)?);
        self.allot(&shape)?;
        let source = self.array(value, Some(dtype))?;
        let (base, offsets) = self.in_base(shared, offsets);
        let mut stored = base.borrow_mut();
        let (target, values) = (stored.items.get_mut()?, source.values()?);
        for (to, from) in offsets.into_iter().zip(stretched(&source.shape, &shape)?) {
            target[to] = values[from].clone();
        }
        let mut copied = 0;
        self.views.retain(|view| view.table.strong_count() > 0);
        for view in self.views.iter().filter(|view| Rc::ptr_eq(&view.base, &base)) {
            if let Some(table) = view.table.upgrade() {
                let items: Vec<_> = view.offsets.iter().map(|&at| target[at].clone()).collect();
                table.borrow_mut().items = items.into();
                copied += view.offsets.len();
            }
        }
        self.spend((copied + self.views.len()) / 8)
    }

    /// The same elements in another shape.
    pub(super) fn reshaped(&mut self, shared: &Shared, shape: Vec<usize>) -> Result<Object> {
        let size = shared.borrow().shape.iter().product();
        if self.allot(&shape)? != size {
            return refuse(format!("an array of {size} elements can't have the shape {shape:?}"));
        }
        // Whether NumPy would give a view or a copy depends on the strides.
        if !shared.borrow().c_order {
            return refuse(
                "an array that is not in C order can't be reshaped at build time; copy it first",
            );
        }
        self.view(shared, shape, (0..size).collect())
    }

    fn view(&mut self, shared: &Shared, shape: Vec<usize>, offsets: Vec<usize>) -> Result<Object> {
        self.allot(&shape)?;
        self.spend(self.views.len() / 8)?;
        let source = shared.borrow();
        let (values, places) = (source.items.check_intact()?.clone(), offsets.clone());
        let items =
            Elements::from_fn(places.len(), move |at| Ok(values.get()?[places[at]].clone()))?;
        let (base, offsets) = self.in_base(shared, offsets);
        let c_order =
            base.borrow().c_order && offsets.windows(2).all(|pair| pair[0] + 1 == pair[1]);
        let table =
            Rc::new(RefCell::new(Table { c_order, ..Table::new(source.dtype, shape, items) }));
        self.views.retain(|view| view.table.strong_count() > 0);
        self.views.push(View { table: Rc::downgrade(&table), base, offsets });
        Ok(Object::Table(table))
    }

    /// The table that owns these elements, and their offsets in it.
    fn in_base(&self, shared: &Shared, offsets: Vec<usize>) -> (Shared, Vec<usize>) {
        match self.views.iter().find(|view| view.table.as_ptr() == Rc::as_ptr(shared)) {
            Some(view) => {
                (view.base.clone(), offsets.into_iter().map(|at| view.offsets[at]).collect())
            }
            None => (shared.clone(), offsets),
        }
    }

    /// `np.ascontiguousarray(table)`, which is the table itself or a copy.
    pub(super) fn contiguous(&mut self, shared: &Shared) -> Result<Object> {
        let object = Object::Table(shared.clone());
        if shared.borrow().c_order && !shared.borrow().shape.is_empty() {
            return Ok(object);
        }
        if !self.in_base(shared, Vec::new()).0.borrow().c_order || shared.borrow().shape.is_empty()
        {
            return refuse("the order of this array is not known at build time; copy it first");
        }
        Ok(Table { c_order: true, ..self.array(&object, None)? }.into())
    }

    /// The table that owns the elements of `shared`, and all its views.
    pub(super) fn sharing_memory(&self, shared: &Shared) -> Vec<Shared> {
        let (base, _) = self.in_base(shared, Vec::new());
        let views = self.views.iter().filter(|view| Rc::ptr_eq(&view.base, &base));
        views.filter_map(|view| view.table.upgrade()).chain([base.clone()]).collect()
    }

    /// The identity of a mutable object, which an array shares with its views.
    pub(super) fn memory_of(&self, object: &Object) -> Option<Time> {
        match object {
            Object::Table(table) => Object::Table(self.in_base(table, Vec::new()).0).born(),
            _ => object.born(),
        }
    }
}
