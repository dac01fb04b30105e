//! `isinstance`, which is decided at build time.

use super::Builtin;
use crate::front::consteval::Object;
use crate::front::lower::value::{Aggregate, Num, Static, Val};
use crate::front::lower::{Lowerer, Result};
use crate::ir::Value;
use crate::request::{Dtype, Element, Promotion};

pub(super) const BUILTINS: &[Builtin] =
    &[Builtin("builtins.isinstance", "obj class_or_tuple", |this, call| {
        let (is_present, val) = call.args[0].presence();
        let holds = val.map_or(Ok(false), |val| this.is_instance(val, &call.args[1]))?;
        Ok(if holds { is_present } else { Value::FALSE }.into())
    })];

impl Lowerer {
    fn is_instance(&mut self, val: &Val, class: &Val) -> Result<bool> {
        if let Some((Aggregate::Tuple, classes)) = class.as_sequence() {
            let answers = Vec::from_iter(classes.iter().map(|class| self.is_instance(val, class)));
            if answers.iter().any(|answer| matches!(answer, Ok(true))) {
                return Ok(true);
            }
            return answers.into_iter().try_for_each(|answer| answer.map(drop)).map(|()| false);
        }
        let known = match class {
            Val::Static(Static(object)) => self.belongs(val, object),
            _ => None,
        };
        known.ok_or_else(|| {
            let error =
                self.error(format!("chalco can't tell whether {val} is an instance of {class}"));
            match val {
                Val::Num(_) => error.help("test for `np.floating`, `np.integer` or `np.number`"),
                _ => error,
            }
            .into()
        })
    }

    fn belongs(&mut self, val: &Val, class: &Object) -> Option<bool> {
        let form = match val {
            // These stand for values of more than one of Python's types.
            Val::Compound(Aggregate::Subarray | Aggregate::Member(_), _) => return None,
            Val::Compound(form, _) => Some(form),
            _ => None,
        };
        let path = match (class, val) {
            (Object::Type(Element::Number(dtype)), Val::Num(num)) => {
                return Some(num.dtype() == *dtype);
            }
            (Object::Type(Element::Number(_)), _) => return Some(false),
            (Object::NamedTupleClass(_), Val::Compound(Aggregate::Named(own), _))
                if own.object.is_none() =>
            {
                return None;
            }
            (Object::NamedTupleClass(fields), _) => {
                return Some(form.is_some_and(|form| *form == self.named_form(fields)));
            }
            (Object::Namespace(base), _) => {
                return match val.class() {
                    Some(Object::Namespace(own)) => Some(self.evaluator.is_subclass(own, base)),
                    // It may be a member of an enum.
                    _ if matches!(val, Val::Num(num) if num.dtype().is_integral()) => None,
                    _ => Some(false),
                };
            }
            (Object::External(path), _) => &**path,
            _ => return None,
        };
        let sequence = val.as_sequence().map(|(form, _)| form);
        match path {
            "builtins.tuple" => Some(sequence == Some(Aggregate::Tuple)),
            "builtins.list" => Some(sequence == Some(Aggregate::List)),
            "builtins.str" => Some(val.as_str().is_some()),
            "builtins.range" => Some(matches!(form, Some(Aggregate::Range(_)))),
            "builtins.slice" => Some(form == Some(&Aggregate::Slice)),
            "numpy.ndarray" => Some(val.is_array_like()),
            _ => self.is_number_of(if let Val::Num(num) = val { Some(*num) } else { None }, path),
        }
    }

    /// Numba takes `int` and `float` for its types of 64 bits. Elsewhere people mean any size by
    /// them, though NumPy doesn't, so the answer for a narrower number is left open.
    fn is_number_of(&self, num: Option<Num>, class: &str) -> Option<bool> {
        let is_numba = self.promotion() == Promotion::Numba;
        let is_integer = |it: Dtype| it.is_integral() && it != Dtype::Bool;
        let is_float = |it: Dtype| !it.is_integral() && !it.is_complex();
        let (family, exact): (&dyn Fn(Dtype) -> bool, _) = match class {
            "builtins.bool" => (&|it| it == Dtype::Bool, None),
            "builtins.int" => (&Dtype::is_integral, Some(Dtype::I64)),
            "builtins.float" => (&is_float, Some(Dtype::F64)),
            "builtins.complex" => (&Dtype::is_complex, Some(Dtype::C128)),
            "numpy.integer" => (&is_integer, None),
            "numpy.signedinteger" => (&Dtype::is_signed, None),
            "numpy.unsignedinteger" => (&Dtype::is_unsigned, None),
            "numpy.floating" => (&is_float, None),
            "numpy.complexfloating" => (&Dtype::is_complex, None),
            "numpy.number" => (&|it| it != Dtype::Bool, None),
            _ => return None,
        };
        match num.map(Num::dtype).filter(|&dtype| family(dtype)) {
            Some(dtype) if exact.is_some_and(|exact| exact != dtype) => is_numba.then_some(false),
            found => Some(found.is_some()),
        }
    }
}
