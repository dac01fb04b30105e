//! Attributes, items and iteration.

use std::cell::RefCell;
use std::rc::Rc;

use super::dtype::Spelling;
use super::iteration::{Lazy, Sequence};
use super::scope::Binding;
use super::value::{self, Arguments, Mutable, Opaque};
use super::{
    Evaluator, Function, Jit, Object, Result, dtype, external, jit, methods, number, operators,
    paths, refuse,
};
use crate::diagnostic::Diagnostic;
use crate::request::Element;

impl Object {
    /// The start, the stop and the step of a slice.
    pub fn as_slice(&self) -> Option<[Option<i128>; 3]> {
        if let Opaque::Slice(parts) = self.opaque()? { Some(*parts) } else { None }
    }

    /// Those of a range, if they fit.
    pub fn as_range(&self) -> Option<[i64; 3]> {
        let &Opaque::Range { start, step, len } = self.opaque()? else { return None };
        let stop = start.checked_add(step.checked_mul(len as i128)?)?;
        Some([start.try_into().ok()?, stop.try_into().ok()?, step.try_into().ok()?])
    }

    pub(super) fn length(&self) -> Result<usize> {
        match (self, self.opaque()) {
            (Self::Str(text), _) => Ok(text.chars().count()),
            (Self::Tuple(items) | Self::NamedTuple(_, items), _) => Ok(items.len()),
            (Self::List(list), _) => Ok(value::items(list)?.len()),
            (Self::Dict(dict), _) => Ok(value::pairs(dict)?.len()),
            (Self::Table(table), _) if !table.borrow().shape.is_empty() => {
                self.check_intact().map(|()| table.borrow().shape[0])
            }
            (_, Some(Opaque::Range { len, .. })) => Ok(*len),
            (_, Some(Opaque::Lazy(lazy))) if let Some(dict) = lazy.viewed() => dict.length(),
            (Self::Namespace(class), _) => Ok(class.members()?.len()),
            _ => self.is_not("a sequence"),
        }
    }
}

impl Evaluator {
    /// The result may be unknown.
    pub(super) fn get_attribute(&mut self, owner: &Object, name: &str) -> Result<Object> {
        let found = match (owner, name) {
            (Object::Opaque(it), _) if let Opaque::Spelled(element, spelling) = &**it => {
                match (spelling, name) {
                    (Spelling::Dtype, "type") => Some(Spelling::Scalar.of(element.clone())),
                    _ => return self.get_attribute(&owner.unspelled(), name),
                }
            }
            (Object::Namespace(scope), _)
                if scope.is_instance()
                    && !matches!(self.binding(scope, name)?, Some(Binding::Value(_))) =>
            {
                return match self.binding(scope, name)? {
                    Some(Binding::Maybe(_, why)) => Err((*why).clone()),
                    _ => self.inherited(owner, scope.own_class(), name),
                };
            }
            (Object::Namespace(scope), _) => {
                let member = self.member(scope, name)?;
                // A package has a module as its attribute only once that has been imported.
                if let Object::Namespace(inner) = &member
                    && self.tentative.iter().any(|(it, ..)| it.same(inner))
                {
                    self.may_raise(false);
                }
                return Ok(member);
            }
            (Object::External(path), _) => {
                let value = self.external(&format!("{path}.{name}"))?;
                if !external::is_present(&format!("{path}.{name}")) {
                    self.may_raise(false);
                }
                return Ok(value);
            }
            (Object::Member(member), "value") => Some(member.value.clone()),
            (Object::Member(member), "name") => member.name.clone().map(Object::Str),
            (Object::Opaque(it), _) if let Opaque::Path(path) = &**it => {
                paths::attribute(path, name)?
            }
            (Object::NamedTuple(fields, values), _)
                if fields.iter().any(|field| &**field == name) =>
            {
                fields.iter().position(|field| &**field == name).map(|at| values[at].clone())
            }
            (Object::NamedTuple(fields, _), _)
                if let Some(body) = self.tuple_classes.body(fields).cloned()
                    && body.value(name).is_some_and(|it| {
                        matches!(
                            (&it, it.opaque()),
                            (Object::Function(_), _) | (_, Some(Opaque::Property(_)))
                        )
                    }) =>
            {
                Some(self.inherited(owner, &body, name)?)
            }
            (Object::NamedTuple(fields, _) | Object::NamedTupleClass(fields), "_fields") => {
                Some(Object::tuple(fields.iter().cloned().map(Object::Str)))
            }
            (Object::Function(function), "__name__") if !self.functions.is_renamed(function) => {
                // A private method's variable has its class's name put before it, unlike this.
                let name = &function.def.name;
                let may_be_private =
                    name.starts_with('_') && name[1..].trim_end_matches('_').contains("__");
                (!may_be_private).then(|| Object::Str(name.clone()))
            }
            (Object::Function(function), "py_func") if function.jit.decorated => {
                let scope = function.scope.chain().nth(1).unwrap_or(&function.scope).clone();
                Some(Object::Function(Rc::new(Function {
                    scope,
                    jit: Jit::default(),
                    ..Function::clone(function)
                })))
            }
            (Object::Type(_), "type" | "dtype") => Some(owner.clone()),
            (Object::Type(element), "itemsize") => Some(Object::Int(element.size().into())),
            (Object::Type(element), "bitwidth") => Some(Object::Int((8 * element.size()).into())),
            (Object::Type(Element::Number(it)), "name" | "__name__") => {
                Some(Object::Str(dtype::name(*it).into()))
            }
            (Object::Type(Element::Number(it)), "kind") => {
                Some(Object::Str(dtype::kind(*it).to_string().into()))
            }
            (Object::Typed(dtype, _), "dtype") => Some(Spelling::Dtype.of(Element::Number(*dtype))),
            (_, "shape" | "size" | "ndim" | "dtype") if let Some(table) = owner.on_device() => {
                return self.get_attribute(table, name);
            }
            (Object::Table(_), "real" | "imag") => None,
            (Object::Table(table), _) => self.table_attribute(table, name)?,
            (_, "real" | "imag") if owner.is_number() => Some(complex_part(owner, name == "imag")?),
            _ => None,
        };
        let method = || {
            methods::exists(owner, name).then(|| Opaque::Method(owner.clone(), name.into()).into())
        };
        found.or_else(method).ok_or_else(|| {
            let error = Diagnostic::in_declaration(format!(
                "{} has no attribute `{name}` at build time",
                owner.kind()
            ));
            match owner {
                Object::NamedTuple(fields, _) => error.suggest(name, fields.iter().map(|it| &**it)),
                _ => owner.doubt().cloned().unwrap_or(error),
            }
        })
    }

    /// The result may be unknown.
    pub(super) fn get_item(&mut self, owner: &Object, key: &Object) -> Result<Object> {
        owner.doubt().or(key.doubt()).cloned().map_or(Ok(()), Err)?;
        match (owner, owner.opaque(), key.opaque()) {
            (_, Some(Opaque::Spelled(..)), _) => self.get_item(&owner.unspelled(), key),
            (Object::Table(table), ..) => self.table_item(table, key),
            _ if let Some(records) = owner.as_records() => self.record_item(records, key),
            (Object::Dict(dict), ..) => match self.entry(dict, key)? {
                Some(at) => Ok(dict.borrow()[at].1.clone()),
                None => refuse("the dict has no such key"),
            },
            (Object::Type(element), ..) => Ok(jit::array_of(
                element,
                if let Object::Tuple(axes) = key { axes.len() } else { 1 },
            )),
            (Object::Namespace(class), ..) if class.enumeration().is_some() => {
                match self.member(class, key.string()?)? {
                    member @ Object::Member(_) => Ok(member),
                    _ => refuse("the enum has no member of this name"),
                }
            }
            (Object::External(path), ..) if &**path == "numpy.s_" => Ok(key.clone()),
            (Object::External(path), ..) if &**path == "sys.modules" => {
                self.loaded_module(key.string()?)
            }
            (Object::External(path), ..)
                if matches!(&**path, "typing.Generic" | "typing.Protocol") =>
            {
                Ok(owner.clone())
            }
            (_, Some(Opaque::Variables(scope)), _) => match self.binding(scope, key.string()?)? {
                Some(Binding::Value(value)) => Ok(value),
                _ => refuse("this variable may not exist"),
            },
            (_, Some(Opaque::Lazy(_)), _) | (_, Some(Opaque::Range { .. }), Some(_)) => {
                owner.is_not("a list or a tuple")
            }
            (_, _, Some(Opaque::Slice(slice))) => {
                let items = self.iterate(owner)?;
                let items: Vec<_> =
                    sliced(slice, items.len())?.into_iter().map(|at| items[at].clone()).collect();
                match owner {
                    Object::Str(_) => self.call_method(
                        &Object::Str("".into()),
                        "join",
                        Arguments::of([Object::list(items)]),
                    ),
                    _ => Ok(operators::like(owner, items)),
                }
            }
            (Object::Tuple(items) | Object::NamedTuple(_, items), ..) => {
                Ok(items[index(key, items.len())?].clone())
            }
            (Object::List(list), ..) => Ok(list.borrow()[index(key, owner.length()?)?].clone()),
            (_, Some(&Opaque::Range { start, step, len }), _) => {
                Ok(Object::Int(start + step * index(key, len)? as i128))
            }
            _ => {
                let mut items = self.iterate(owner)?;
                Ok(items.swap_remove(index(key, items.len())?))
            }
        }
    }

    pub(super) fn set_item(&mut self, owner: &Object, key: &Object, value: Object) -> Result<()> {
        self.before_changing(owner)?;
        match owner {
            Object::Opaque(it) if let Opaque::Variables(scope) = &**it => {
                self.put(scope, key.string()?, Some(Binding::Value(value)));
            }
            Object::Table(table) => self.set_table_item(table, key, &value)?,
            _ if let Some(records) = owner.as_records() => {
                self.set_record_item(records, key, value)?
            }
            Object::List(list) => {
                let at = index(key, owner.length()?)?;
                list.borrow_mut()[at] = value;
            }
            Object::Dict(dict) => match self.entry(dict, key)? {
                Some(at) => dict.borrow_mut()[at].1 = value,
                None => dict.borrow_mut().push((key.clone(), value)),
            },
            _ => return owner.is_not("a list, dict or array"),
        }
        Ok(())
    }

    pub(super) fn delete_item(&mut self, owner: &Object, key: &Object) -> Result<()> {
        self.before_changing(owner)?;
        match owner {
            Object::List(list) => {
                let at = index(key, owner.length()?)?;
                list.borrow_mut().remove(at);
            }
            Object::Dict(dict) => match self.entry(dict, key)? {
                Some(at) => _ = dict.borrow_mut().remove(at),
                None => return refuse("the dict has no such key"),
            },
            _ => return owner.is_not("a list or a dict"),
        }
        Ok(())
    }

    /// Where a dict has `key`.
    pub(super) fn entry(
        &mut self,
        dict: &RefCell<Vec<(Object, Object)>>,
        key: &Object,
    ) -> Result<Option<usize>> {
        if let Some(part) = key
            .reachable(|_| true)
            .iter()
            .find(|it| it.born().is_some() || it.check_comparable().is_err())
        {
            return part.is_not("a key");
        }
        let at = self.position(value::pairs(dict)?.iter().map(|(key, _)| key), key)?;
        if at.is_some_and(|at| !hash_alike(&dict.borrow()[at].0, key)) {
            return refuse("these keys are equal, but may have different hashes");
        }
        Ok(at)
    }

    pub(super) fn dict(&mut self, pairs: Vec<(Object, Object)>) -> Result<Object> {
        let dict = Object::Dict(Mutable::new(Vec::new()));
        pairs.into_iter().try_for_each(|(key, value)| self.set_item(&dict, &key, value))?;
        Ok(dict)
    }

    /// `dict(..)`
    pub(super) fn dict_of(&mut self, arguments: Arguments) -> Result<Object> {
        let dict = self.dict(Vec::new())?;
        self.fill_dict(&dict, arguments).map(|()| dict)
    }

    /// `dict.update(..)`
    pub(super) fn fill_dict(&mut self, dict: &Object, mut arguments: Arguments) -> Result<()> {
        let keywords = std::mem::take(&mut arguments.keywords);
        let pairs = match arguments.bind([], [""])? {
            ([], [Some(other @ Object::Dict(_))]) => Lazy::of(Sequence::Items, vec![other]),
            ([], [pairs]) => pairs.unwrap_or_else(|| Object::tuple([])),
        };
        self.for_each(&pairs, |evaluator, pair| {
            let [key, value] = Arguments::of(evaluator.iterate(&pair)?).exactly()?;
            evaluator.set_item(dict, &key, value)
        })?;
        keywords.into_iter().try_for_each(|(name, it)| self.set_item(dict, &Object::Str(name), it))
    }
}

/// Whether two equal objects surely have one hash. NumPy converts before it compares.
fn hash_alike(a: &Object, b: &Object) -> bool {
    match (a, b) {
        (Object::Tuple(a), Object::Tuple(b)) => a.iter().zip(&**b).all(|(a, b)| hash_alike(a, b)),
        _ if a.is_number() => {
            number::order(a.plain(), b.plain()) == Ok(Some(std::cmp::Ordering::Equal))
        }
        _ if a.spelling().or(b.spelling()).is_some() => a.is_same(b),
        _ => true,
    }
}

fn complex_part(number: &Object, imaginary: bool) -> Result<Object> {
    match *number {
        Object::Typed(dtype, ref value) => {
            number::convert(&complex_part(value, imaginary)?, dtype::real_part(dtype))
        }
        Object::Complex(real, imag) => Ok(Object::Float(if imaginary { imag } else { real })),
        Object::Float(real) => Ok(Object::Float(if imaginary { 0.0 } else { real })),
        _ => Ok(Object::Int(if imaginary { 0 } else { number.integer()? })),
    }
}

/// The position that `key` means in a sequence.
pub(super) fn index(key: &Object, length: usize) -> Result<usize> {
    let given = key.integer()?;
    match usize::try_from(if given < 0 { given + length as i128 } else { given }) {
        Ok(at) if at < length => Ok(at),
        _ => refuse(format!("index {given} is out of range for a length of {length}")),
    }
}

/// The positions that a slice takes from a sequence.
pub(crate) fn sliced(
    &[start, stop, step]: &[Option<i128>; 3],
    length: usize,
) -> Result<Vec<usize>> {
    let (length, step) = (length as i128, step.unwrap_or(1).clamp(-(1 << 62), 1 << 62));
    let (first, end) = match step {
        0 => return refuse("a slice's step can't be zero"),
        1.. => (0, length),
        _ => (length - 1, -1),
    };
    let clip =
        |at: i128| (if at < 0 { at + length } else { at }).clamp(first.min(end), first.max(end));
    let (start, stop) = (start.map_or(first, clip), stop.map_or(end, clip));
    let positions =
        (0..).map(|n| start + n * step).take_while(|at| (stop - at).signum() == step.signum());
    Ok(positions.map(|at| at as usize).collect())
}
