//! `value.name`

use super::builtins::{is_builtin, methods};
use super::value::{Aggregate, Static, Val, View};
use super::{Lowerer, Result, Stop};
use crate::front::consteval::Object;
use crate::front::syntax::ast::Name;
use crate::ir::{Op, Value};
use crate::request::Element;

const ARRAY_ATTRIBUTES: [&str; 9] =
    ["shape", "size", "ndim", "dtype", "strides", "itemsize", "T", "real", "imag"];

impl Lowerer {
    pub(super) fn attribute(&mut self, owner: &Val, name: &Name) -> Result<Val> {
        self.attribute_in_place(owner, name).map(|part| self.loaded(part))
    }

    /// As [`Self::attribute`], but a vector in memory is not loaded.
    pub(super) fn attribute_in_place(&mut self, owner: &Val, name: &Name) -> Result<Val> {
        let found = match (owner, &**name) {
            (_, "__init__") => return self.unsupported("calling `__init__` by name"),
            (Val::Static(Static(object)), _) => {
                let member = self.evaluator.attribute(object, name, self.build.span)?;
                Some(self.import_object(member)?)
            }
            (Val::Num(num), "real") => Some(num.real_part().into()),
            (Val::Num(num), "imag") => Some(num.imag_part().into()),
            (Val::Num(num), "dtype") => {
                Some(Val::object(Object::Type(Element::Number(num.dtype()))))
            }
            // An argument may stand for a member of an enum.
            (Val::Num(num), "value") if num.dtype().is_integral() => Some(num.plain().into()),
            (Val::Compound(Aggregate::Member(_), value), "value") => Some(value[0].clone()),
            (Val::Array(view), _) => self.array_attribute(view, name)?,
            _ if owner.is_vector() => self.vector_attribute(owner, name)?,
            (Val::Compound(form, items), _) => {
                match form.fields().iter().position(|field| field == name) {
                    Some(at) => Some(items[at].clone()),
                    None => self.class_attribute(owner, name)?,
                }
            }
            _ => None,
        };
        let method = || Val::Compound(Aggregate::Method(name.clone()), [owner.clone()].into());
        let found = found.or_else(|| methods(owner).any(|known| known == &**name).then(method));
        found.ok_or_else(|| self.no_attribute(owner, name))
    }

    pub(super) fn no_attribute(&self, owner: &Val, name: &str) -> Stop {
        let known: Vec<&str> = match owner {
            Val::Num(_) => vec!["real", "imag"],
            _ if owner.is_array_like() => ARRAY_ATTRIBUTES.into(),
            Val::Compound(form, _) => form.fields().iter().map(|field| &**field).collect(),
            _ => Vec::new(),
        };
        let error = self.error(format!("{owner} has no attribute `{name}`"));
        match name {
            "append" | "extend" | "pop" if owner.as_tuple().is_some() => {
                error.help("a list can't change: use a `cuda.local.array` and a count")
            }
            "len" | "length" if matches!(owner, Val::Array(_)) => {
                error.help("use the function `len(..)`")
            }
            "norm" | "length" if owner.is_vector() => error.help("use `np.linalg.norm(..)`"),
            "x" | "y" | "z" | "w" if owner.is_vector() => {
                error.help("index it, or unpack it: `x, y, z = v`")
            }
            _ if matches!(owner, Val::Num(_)) && is_builtin("math", name) => {
                error.help(format!("use the function `math.{name}(..)`"))
            }
            _ => error
                .suggest(name, known.into_iter().chain(methods(owner).map(|it| -> &str { it }))),
        }
        .into()
    }

    fn array_attribute(&mut self, view: &View, name: &str) -> Result<Option<Val>> {
        let view = &if view.axes.is_empty() { self.components(view) } else { view.clone() };
        let extents = view.axes.iter().map(|dim| dim.extent);
        let is_record = matches!(view.element, Element::Record(_));
        let has_field = matches!(&view.element, Element::Record(it) if it.fields.iter().any(|it| it.name == name));
        Ok(Some(match name {
            "copy" if !has_field => return Ok(None),
            _ if is_record && (view.axes.is_empty() || !ARRAY_ATTRIBUTES.contains(&name)) => {
                let field = self.field(view, name)?;
                self.load_number(field)
            }
            "shape" => Val::tuple(extents),
            "size" => extents
                .fold(Value::i64(1), |size, extent| self.build.binary(Op::Mul, size, extent))
                .into(),
            "ndim" => Val::int(view.axes.len()),
            // NumPy's records may be packed, and these are not.
            "dtype" | "itemsize"
                if is_record
                    && view.roots.iter().any(|&root| self.interface.array(root).is_table()) =>
            {
                return self
                    .fail(format!("the `{name}` of a constant array of records is not known"));
            }
            "dtype" => Val::object(Object::Type(view.element.clone())),
            "itemsize" => Val::int(view.element.size() as usize),
            // Which order a table is in depends on how NumPy made it.
            "strides" if view.roots.iter().any(|&root| self.interface.array(root).is_table()) => {
                let error = self.error("the strides of a constant array are not known");
                return Err(error.help("index it, or work with its `.shape`").into());
            }
            "strides" => {
                let unit = view.element.alignment().into();
                Val::tuple(view.axes.iter().map(|dim| self.build.with(Op::Mul, dim.stride, unit)))
            }
            "T" if matches!(view.element, Element::Vector(_)) && view.axes.len() > 1 => {
                let error = self.error("the transpose of a table of vectors is ambiguous");
                return Err(error.help("swap the indices").into());
            }
            "T" => {
                let mut numbers = self.components(view);
                numbers.axes.reverse();
                numbers.into()
            }
            "real" | "imag" => self.field(view, name)?.into(),
            _ => return Ok(None),
        }))
    }
}
