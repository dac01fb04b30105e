//! Reading and writing the memory behind a view.

use super::value::{Aggregate, Dim, Num, Val, View};
use super::{Lowerer, Result};
use crate::diagnostic::Category;
use crate::ir::{Access, LoadKind, Op, Space, Type, Value};
use crate::request::{Dtype, Element};

impl Lowerer {
    /// The number or the vector that `view` refers to. An array or a record stays a reference.
    pub(super) fn load(&mut self, view: View) -> Val {
        self.load_as(view, LoadKind::Plain)
    }

    /// As [`Self::load`], but a vector stays a reference too.
    pub(super) fn load_number(&mut self, view: View) -> Val {
        if matches!(view.element, Element::Vector(_)) { view.into() } else { self.load(view) }
    }

    /// `val`, or the vector that it refers to.
    pub(super) fn loaded(&mut self, val: Val) -> Val {
        match &val {
            Val::Array(view) if matches!(view.element, Element::Vector(_)) => {
                self.load(View::clone(view))
            }
            _ => val,
        }
    }

    pub(super) fn load_as(&mut self, view: View, kind: LoadKind) -> Val {
        let load = |access| Op::Load(Access { kind, ..access });
        let dtype = match (&view.element, &view.axes[..]) {
            (Element::Number(dtype), []) => *dtype,
            (Element::Vector(vector), []) => {
                if self.spend(vector.extents().iter().product()).is_err() {
                    return Val::NONE;
                }
                let numbers = self.components(&view);
                return self.gather(&numbers, &vector.extents(), kind).value();
            }
            _ => return view.into(),
        };
        let mut part = |at| {
            let part = self.number_part(&view, dtype, at);
            let stored = self.access(&part, load, &[], dtype.storage());
            self.decode(stored, dtype)
        };
        Num { kind: dtype.into(), value: part(0), imag: dtype.is_complex().then(|| part(1)) }.into()
    }

    /// The numbers of a view of vectors, with the vectors' axes last. Any other view as it is.
    pub(super) fn components(&mut self, view: &View) -> View {
        let Element::Vector(vector) = &view.element else { return view.clone() };
        let number = Element::Number(vector.dtype);
        let mut numbers = self.project(view, &number, 0, &[]);
        numbers.axes.extend(vector.shape.iter().zip(&vector.strides).map(|(&extent, &stride)| {
            Dim {
                extent: Value::i64(extent as i64),
                stride: Value::i64((stride as i64).wrapping_mul(number.units() as i64)),
            }
        }));
        numbers
    }

    /// `view[...] = val`
    pub(super) fn store(&mut self, view: &View, val: &Val) -> Result<()> {
        self.require_writable(view)?;
        match (&view.element, view.axes.first()) {
            (Element::Vector(vector), None) => {
                let (numbers, shape) = (self.components(view), vector.extents());
                let given = self.broadcast_to(val, &shape)?;
                self.scatter(&numbers, given)
            }
            (Element::Vector(_), Some(_)) => {
                let numbers = self.components(view);
                self.store(&numbers, val)
            }
            (_, Some(dim)) => self.fill(view, dim.extent, val),
            (Element::Number(dtype), None) => {
                let num = self.coerce(val, *dtype)?;
                for (at, value) in std::iter::once(num.value).chain(num.imag).enumerate() {
                    let (part, stored) =
                        (self.number_part(view, *dtype, at), self.encode(value, *dtype));
                    self.write(&part, Op::Store, stored);
                }
                Ok(())
            }
            (Element::Record(record), None) => {
                let names = Vec::from_iter(record.fields.iter().map(|it| it.name.as_str().into()));
                for (name, item) in names.iter().zip(self.fields_of(val, &names, &record.name)?) {
                    let place = self.field(view, name)?;
                    self.store(&place, &item)?;
                }
                Ok(())
            }
        }
    }

    /// Fills an array with a number or a record, or its last axes with a tuple's items.
    fn fill(&mut self, view: &View, extent: Value, val: &Val) -> Result<()> {
        if let Val::Array(source) = val
            && !source.axes.is_empty()
        {
            return self.copy_array(view, source);
        }
        let Some(items) = val.as_tuple().filter(|_| depth(val) >= view.axes.len()) else {
            self.for_each(extent, &|this, at| {
                let part = this.step_into(view, at);
                this.store(&part, val)
            });
            return Ok(());
        };
        if let ([only], true) = (items, val.is_vector() && depth(val) == view.axes.len()) {
            return self.store(view, only);
        }
        let message = format!("{} values don't fit this slice", items.len());
        let fits = self.build.test(Op::Eq, extent, Value::i64(items.len() as i64));
        if fits == Value::FALSE {
            return self.fail(message);
        }
        self.raise_unless(fits, "ValueError", &message);
        let view = View { valid: self.build.binary(Op::And, view.valid, fits), ..view.clone() };
        items.iter().enumerate().try_for_each(|(at, item)| {
            let part = self.step_into(&view, Value::i64(at as i64));
            self.store(&part, item)
        })
    }

    pub(super) fn require_writable(&self, view: &View) -> Result<()> {
        for array in view.roots.iter().map(|&root| self.interface.array(root)) {
            let name = &array.name;
            let error = match array.space {
                Space::Global { writable: false, .. } => self
                    .error(format!("the kernel writes to `{name}`, which is not mutable"))
                    .because(Category::Immutable)
                    .help(format!("declare `{name}` with `&mut` in the Rust signature")),
                Space::Table(_) => self.error("a constant array can't be written"),
                _ => continue,
            };
            return Err(error.into());
        }
        Ok(())
    }

    /// A load or an atomic on the one element of `view`, with a result of type `ty`.
    pub(super) fn access(
        &mut self,
        view: &View,
        op: impl Fn(Access) -> Op,
        operands: &[Value],
        ty: Type,
    ) -> Value {
        let mut result = None;
        for (access, guard) in self.guarded_roots(view) {
            let value =
                self.build.emit(op(access), &[&[view.offset, guard], operands].concat(), ty);
            result = Some(result.map_or(value, |other| self.build.select(guard, value, other)));
        }
        result.unwrap_or(Value::zero(ty))
    }

    /// A store to the one element of `view`.
    pub(super) fn write(&mut self, view: &View, op: fn(Access) -> Op, stored: Value) {
        for (access, guard) in self.guarded_roots(view) {
            self.build.perform(op(access), &[view.offset, guard, stored]);
        }
    }

    /// Each array that `view` may be in, with the condition for touching it there.
    fn guarded_roots(&mut self, view: &View) -> Vec<(Access, Value)> {
        let guarded = view.roots.iter().map(|&array| {
            let here = match view.roots.len() {
                1 => Value::TRUE,
                _ => self.build.test(Op::Eq, view.root, Value::int(Type::I32, array.0.into())),
            };
            (Access::plain(array), self.build.binary(Op::And, view.valid, here))
        });
        guarded.collect()
    }

    /// The real (0) or imaginary (1) parts of complex elements; real elements as they are.
    fn number_part(&mut self, view: &View, dtype: Dtype, at: usize) -> View {
        let part = dtype.part();
        self.project(view, &Element::Number(part), at as u64 * part.size(), &[])
    }

    /// The field of each record, or the `real` or `imag` part of each complex number.
    pub(super) fn field(&mut self, view: &View, name: &str) -> Result<View> {
        match (&view.element, name) {
            (Element::Number(dtype), "real") => Ok(self.number_part(view, *dtype, 0)),
            (Element::Number(dtype), "imag") if dtype.is_complex() => {
                Ok(self.number_part(view, *dtype, 1))
            }
            (Element::Number(_) | Element::Vector(_), _) => {
                self.fail(format!("an array of {} has no field `{name}`", view.element.name()))
            }
            (Element::Record(record), _) => match record
                .layout()
                .find(|(field, _)| field.name == name)
            {
                Some((field, at)) => Ok(self.project(view, &field.element, at, &field.shape)),
                None => {
                    let error = self.error(format!("{} has no field `{name}`", record.name));
                    Err(error.suggest(name, record.fields.iter().map(|field| &*field.name)).into())
                }
            },
        }
    }

    /// What lies `at` bytes into each element: an array of `shape` of a smaller `element`.
    fn project(&mut self, view: &View, element: &Element, at: u64, shape: &[u64]) -> View {
        let ratio = i128::from(view.element.alignment() / element.alignment());
        let scaled = self.build.with(Op::Mul, view.offset, ratio);
        let offset = self.build.with(Op::Add, scaled, (at / element.alignment()).into());
        let mut axes = view.axes.clone();
        for dim in &mut axes {
            dim.stride = self.build.with(Op::Mul, dim.stride, ratio);
        }
        axes.extend(Dim::contiguous(shape, element));
        View { element: element.clone(), offset, axes, ..view.clone() }
    }
}

/// How many axes NumPy would see in `val`.
fn depth(val: &Val) -> usize {
    match val {
        Val::Compound(Aggregate::Record(_), _) => 0,
        Val::Array(view) => view.axes.len(),
        _ => val.as_tuple().map_or(0, |items| 1 + items.first().map_or(0, depth)),
    }
}
