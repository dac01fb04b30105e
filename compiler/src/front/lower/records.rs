//! Records that are values, and the conversion of any value to an element's type.

use super::arguments::Args;
use super::value::{Aggregate, Val};
use super::{Lowerer, Result};
use crate::front::syntax::ast::Name;
use crate::request::{Element, Record};

impl Record {
    pub(super) fn value(&self, fields: impl IntoIterator<Item = Val>) -> Val {
        let names = self.fields.iter().map(|field| field.name.as_str().into()).collect();
        Val::Compound(Aggregate::Record(names), fields.into_iter().collect())
    }
}

impl Val {
    /// Whether it is one record, as a value or in memory.
    pub(super) fn is_record(&self) -> bool {
        match self {
            Self::Array(view) => view.axes.is_empty() && matches!(view.element, Element::Record(_)),
            _ => matches!(self, Self::Compound(Aggregate::Record(_), _)),
        }
    }
}

impl Aggregate {
    /// The form of a field of this element and shape, in a record that is a value.
    pub(super) fn of_field(element: &Element, shape: &[u64]) -> Self {
        let is_vector = !matches!(element, Element::Record(_)) && !shape.contains(&0);
        if is_vector { Self::Ndarray } else { Self::Subarray }
    }
}

/// Whether taking the items by position would go against their names. A named tuple may have names
/// of its own, but not these in other places.
fn is_misnamed(form: &Aggregate, names: &[Name]) -> bool {
    match form {
        Aggregate::Record(own) => **own != *names,
        _ => form.fields().iter().zip(names).any(|(own, name)| own != name && names.contains(own)),
    }
}

impl Lowerer {
    /// `Point(1, y=2)` or `Vec3(1, 2, 3)`. With no arguments it is all zeros.
    pub(super) fn construct(&mut self, element: &Element, args: Args) -> Result<Val> {
        if args.positional.is_empty() && args.keywords.is_empty() {
            return self.zeros(element, &[]);
        }
        let subject = format!("`{}`", element.name());
        let record = match element {
            Element::Number(dtype) => return self.call_type(*dtype, args),
            Element::Record(record) => record,
            Element::Vector(_) if !args.keywords.is_empty() => {
                return self.fail(format!("{subject} takes no keywords"));
            }
            Element::Vector(vector) => {
                let given = match &args.positional[..] {
                    [(only, _)] => return self.as_element(only, element),
                    all => self.dense(&Val::tuple(all.iter().map(|(val, _)| val.clone())))?,
                };
                let shape = vector.extents();
                if given.shape != shape && given.shape != [shape.iter().product()] {
                    let given = Val::tuple(args.positional.into_iter().map(|(val, _)| val));
                    return self.fail(format!("{given} can't be made a {subject}"));
                }
                let given = super::vectors::Dense { shape, ..given };
                return Ok(self.as_type(given, vector.dtype)?.value());
            }
        };
        let names = Vec::from_iter(record.fields.iter().map(|field| &*field.name));
        let given = self.match_arguments(&subject, &names, args)?;
        let fields = record.fields.iter().zip(given).map(|(field, given)| match given {
            Some((val, span)) => {
                self.at(span, |this| this.as_array(&val, &field.element, &field.shape))
            }
            None => Err(self.missing(&subject, &field.name, &names)),
        });
        Ok(record.value(fields.collect::<Result<Vec<_>>>()?))
    }

    pub(super) fn zeros(&mut self, element: &Element, shape: &[u64]) -> Result<Val> {
        match (element, shape.split_first()) {
            (_, Some((&extent, inner))) => {
                let item = self.zeros(element, inner)?;
                self.spend((1 + item.inner_count()).saturating_mul(extent as usize))?;
                let items = vec![item; extent as usize];
                Ok(Val::Compound(Aggregate::of_field(element, shape), items.into()))
            }
            (Element::Record(record), None) => {
                let fields = record.fields.iter().map(|it| self.zeros(&it.element, &it.shape));
                Ok(record.value(fields.collect::<Result<Vec<_>>>()?))
            }
            _ => self.as_element(&Val::int(0), element),
        }
    }

    /// The value that storing `val` in such an element would leave there.
    pub(super) fn as_element(&mut self, val: &Val, element: &Element) -> Result<Val> {
        let val = &self.required(val.clone());
        match element {
            Element::Number(dtype) => self.coerce(val, *dtype).map(Val::from),
            Element::Vector(vector) => {
                let given = self.broadcast_to(val, &vector.extents())?;
                Ok(self.as_type(given, vector.dtype)?.value())
            }
            Element::Record(record) => {
                let names = Vec::from_iter(record.fields.iter().map(|it| it.name.as_str().into()));
                let given = self.fields_of(val, &names, &record.name)?;
                let fields = record.fields.iter().zip(&given);
                let fields = fields.map(|(it, val)| self.as_array(val, &it.element, &it.shape));
                Ok(record.value(fields.collect::<Result<Vec<_>>>()?))
            }
        }
    }

    /// Likewise for a field that is an array of this shape.
    fn as_array(&mut self, val: &Val, element: &Element, shape: &[u64]) -> Result<Val> {
        let Some((&extent, inner)) = shape.split_first() else {
            return self.as_element(val, element);
        };
        let form = Aggregate::of_field(element, shape);
        if let (Aggregate::Ndarray, Element::Number(dtype)) = (&form, element) {
            let given =
                self.broadcast_to(val, &Vec::from_iter(shape.iter().map(|&it| it as usize)))?;
            return Ok(self.as_type(given, *dtype)?.value());
        }
        let items = self.exactly(val, extent as usize)?;
        let items = items.iter().map(|item| self.as_array(item, element, inner));
        Ok(Val::Compound(form, items.collect::<Result<_>>()?))
    }

    fn exactly(&mut self, val: &Val, count: usize) -> Result<Vec<Val>> {
        match self.unpacked(val, count)? {
            items if items.len() == count => Ok(items),
            items => self.fail(format!("expected {count} items, but {val} has {}", items.len())),
        }
    }

    /// The values for the fields of a record: those of a record with the same fields, as a struct
    /// and its NumPy type have, or else the items of a tuple.
    pub(super) fn fields_of(
        &mut self,
        val: &Val,
        names: &[Name],
        record: &str,
    ) -> Result<Vec<Val>> {
        match val {
            Val::Array(view)
                if let (Element::Record(other), []) = (&view.element, &view.axes[..])
                    && other.fields.iter().map(|it| &*it.name).eq(names.iter().map(|it| &**it)) =>
            {
                names.iter().map(|name| self.attribute(val, name)).collect()
            }
            Val::Compound(form, _) if is_misnamed(form, names) => {
                let (own, wanted) = (form.fields().join(", "), names.join(", "));
                self.fail(format!(
                    "{val} with the fields ({own}) can't be stored in a {record} with ({wanted})"
                ))
            }
            _ if let Some(items) = val.as_tuple().filter(|it| it.len() == names.len()) => {
                Ok(items.to_vec())
            }
            _ => self.fail(format!("{val} can't be stored in a {record}")),
        }
    }

    /// `new` in the types and shapes of `old`, which is a part of a record that is a value.
    pub(super) fn typed_like(&mut self, old: &Val, new: &Val) -> Result<Val> {
        if let Some((shape, first)) = old.vector_type() {
            let given = self.broadcast_to(new, &shape)?;
            return Ok(self.as_type(given, first.dtype())?.value());
        }
        let Val::Compound(form, items) = old else {
            return Ok(self.coerce(new, self.number(old)?.dtype())?.into());
        };
        let given = match form {
            Aggregate::Record(names) => self.fields_of(new, names, "record")?,
            _ => self.exactly(new, items.len())?,
        };
        let items = items.iter().zip(&given).map(|(old, new)| self.typed_like(old, new));
        Ok(Val::Compound(form.clone(), items.collect::<Result<_>>()?))
    }

    /// `val.copy()`: a value that no later store changes.
    pub(super) fn copied(&mut self, val: &Val) -> Result<Val> {
        match val {
            Val::Array(view) if matches!(view.element, Element::Record(_)) => {
                let Some(shape) = view.constant_shape() else {
                    return self.fail(format!("{val} can't be copied: its shape is not constant"));
                };
                self.as_array(
                    val,
                    &view.element,
                    &Vec::from_iter(shape.iter().map(|&it| it as u64)),
                )
            }
            Val::Array(_) => Ok(self.dense(val)?.value()),
            _ => Ok(val.clone()),
        }
    }
}
