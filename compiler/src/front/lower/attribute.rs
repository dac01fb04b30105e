//! `value.name`

use super::builtins::{is_builtin, methods};
use super::value::{Aggregate, Static, Val, View};
use super::{Lowerer, Result};
use crate::front::consteval::Object;
use crate::front::syntax::ast::Name;
use crate::ir::{Op, Value};
use crate::request::Element;

const ARRAY_ATTRIBUTES: [&str; 9] =
    ["shape", "size", "ndim", "dtype", "strides", "itemsize", "T", "real", "imag"];

impl Lowerer {
    pub(super) fn attribute(&mut self, owner: &Val, name: &Name) -> Result<Val> {
        let found = match (owner, &**name) {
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
            (Val::Compound(form, items), _) => {
                form.fields().iter().position(|field| field == name).map(|at| items[at].clone())
            }
            _ => None,
        };
        let method = || Val::Compound(Aggregate::Method(name.clone()), [owner.clone()].into());
        found.or_else(|| methods(owner).any(|known| known == &**name).then(method)).ok_or_else(
            || {
                let known: Vec<&str> = match owner {
                    Val::Num(_) => vec!["real", "imag"],
                    Val::Array(_) => ARRAY_ATTRIBUTES.into(),
                    Val::Compound(form, _) => form.fields().iter().map(|field| &**field).collect(),
                    _ => Vec::new(),
                };
                let error = self.error(format!("{owner} has no attribute `{name}`"));
                if owner.as_tuple().is_some() && matches!(&**name, "append" | "extend" | "pop") {
                    return error
                        .help("a list can't change: use a `cuda.local.array` and a count")
                        .into();
                }
                if matches!(owner, Val::Array(_)) && matches!(&**name, "len" | "length") {
                    return error.help("use the function `len(..)`").into();
                }
                if matches!(owner, Val::Num(_)) && is_builtin("math", name) {
                    return error.help(format!("use the function `math.{name}(..)`")).into();
                }
                error
                    .suggest(
                        name,
                        known.into_iter().chain(methods(owner).map(|name| -> &str { name })),
                    )
                    .into()
            },
        )
    }

    fn array_attribute(&mut self, view: &View, name: &str) -> Result<Option<Val>> {
        let extents = view.axes.iter().map(|dim| dim.extent);
        let is_record = matches!(view.element, Element::Record(_));
        Ok(Some(match name {
            _ if is_record && (view.axes.is_empty() || !ARRAY_ATTRIBUTES.contains(&name)) => {
                let field = self.field(view, name)?;
                self.load(field)
            }
            "shape" => Val::tuple(extents),
            "size" => extents
                .fold(Value::i64(1), |size, extent| self.build.binary(Op::Mul, size, extent))
                .into(),
            "ndim" => Val::int(view.axes.len()),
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
            "T" => View { axes: view.axes.iter().rev().copied().collect(), ..view.clone() }.into(),
            "real" | "imag" => self.field(view, name)?.into(),
            _ => return Ok(None),
        }))
    }
}
