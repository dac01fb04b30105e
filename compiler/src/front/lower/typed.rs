//! Calls of a `#[gpu_fn]`, whose arguments and result have Rust's types.

use std::rc::Rc;

use super::arguments::Args;
use super::call::Callee;
use super::frame::Mode;
use super::value::{Aggregate, Num, Val};
use super::{Lowerer, Result};
use crate::front::consteval::{Function, Object, Typed};
use crate::ir::{Role, Value};
use crate::items::{Constant, Definition, HelperInstance};
use crate::request::{Dtype, Element, Literal, ParamType};

impl Lowerer {
    /// Each instance is one function of the IR, with all its arguments as operands.
    pub(super) fn call_typed(
        &mut self,
        function: &Function,
        typed: &Typed,
        args: Args,
    ) -> Result<Val> {
        let (def, helper) = (&function.def, &typed.helper);
        let default = |this: &mut Self, at: usize| {
            function.defaults[at].clone().map(|object| this.import_object(object?))
        };
        let mut values = self.bind_arguments(def, args, default)?;
        let number = self.choose_instance(&def.name, &helper.instances, &values)?;
        let HelperInstance { params, .. } = &helper.instances[number];
        for (val, param) in values.iter_mut().zip(params) {
            let what = format!("`{}` of `{}`", param.name, def.name);
            *val = self.with_type(val, &param.ty, &what)?;
        }
        let Some(name) = helper.derivative.as_ref().filter(|_| self.is_for_gradients()) else {
            return self.call_instance(function, typed, number, &values);
        };
        let Some(derivative) = self.evaluator.lookup(&typed.items, name, def.span)? else {
            return self.fail(format!(
                "`{name}` is no `#[gpu_fn]` of the module, so it can't be the derivative of `{}`",
                def.name
            ));
        };
        let derivative = self.import_object(derivative)?;
        let inputs = values.iter().zip(params).map(|(val, it)| self.with_all_floats(val, &it.ty));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        self.with_derivative(&derivative, &values, &inputs, |this, values| {
            this.call_instance(function, typed, number, values)
        })
    }

    /// `val` with every float that its type may have, since a derivative gives slopes for a `None` too.
    fn with_all_floats(&mut self, val: &Val, ty: &ParamType) -> Result<Val> {
        match ty {
            ParamType::Value(element) if val.is_none() => self.zeros(element, &[]),
            ParamType::Optional(inner) => {
                let (is_present, value) = val.presence();
                Ok(Val::optional(is_present, self.with_all_floats(value.unwrap_or(val), inner)?))
            }
            ParamType::Tuple(types) => {
                let item = |(at, ty)| {
                    self.with_all_floats(val.as_tuple().map_or(val, |items| &items[at]), ty)
                };
                types.iter().enumerate().map(item).collect::<Result<Vec<_>>>().map(Val::tuple)
            }
            _ => Ok(val.clone()),
        }
    }

    fn call_instance(
        &mut self,
        function: &Function,
        typed: &Typed,
        number: usize,
        values: &[Val],
    ) -> Result<Val> {
        let (def, helper) = (&function.def, &typed.helper);
        let (result, caller) = (&helper.instances[number].result, self.users_mode());
        let mode = Mode {
            promotion: typed.promotion,
            fuse: caller.fuse && !helper.no_fma,
            fastmath: caller.fastmath || helper.fastmath || function.jit.fastmath,
            wide_halves: false,
            is_derivative: caller.is_derivative,
        };
        let (name, scope) = (&*typed.name, typed.scopes[number].clone());
        let callee =
            Callee { def, name, role: Role::User, scope, enclosing: None, mode, is_wanted: true };
        // The kernel that calls it for the host has its name, and no line of the user's.
        let is_for_host = self.frames.len() == 2 && self.interface.name == typed.name;
        let (call, widenings) =
            (if is_for_host { def.span } else { self.build.span }, self.widenings.len());
        self.functions.generalised.push(Rc::clone(def));
        let returned = self.at(call, |this| this.call_specialised(&callee, values));
        self.functions.generalised.pop();
        if helper.promotion.is_some() {
            self.widenings.truncate(widenings);
        }
        let returned = returned?;
        self.at(def.span, |this| match result {
            Some(ty) => this.with_type(&returned, ty, &format!("the result of `{name}`")),
            None if returned.is_none() => Ok(Val::NONE),
            None => this.fail(format!("`{name}` returns {returned}, but declares no return type")),
        })
    }

    /// The instance that the arguments suit best. Among equals, it has the caller's generics.
    fn choose_instance(
        &mut self,
        name: &str,
        instances: &[HelperInstance],
        values: &[Val],
    ) -> Result<usize> {
        if instances.len() == 1 {
            return Ok(0);
        }
        let mut ranked = Vec::new();
        for (number, HelperInstance { params, generics, .. }) in instances.iter().enumerate() {
            let cost: Cost = params.iter().zip(values).map(|(it, val)| cost(val, &it.ty)).sum();
            let foreign = generics.iter().filter(|(name, it)| !self.caller_has(name, it)).count();
            ranked.push(((cost, foreign), number));
        }
        ranked.sort_unstable();
        if ranked[0].0 != ranked[1].0 {
            return Ok(ranked[0].1);
        }
        let error = self.error(format!("these arguments suit several instances of `{name}`"));
        Err(error.help("give them the types of one, as in `float32(x)`").into())
    }

    /// Whether the generic parameter `name` has this value where the call is.
    fn caller_has(&mut self, name: &str, definition: &Definition) -> bool {
        let scope = self.frame().scope.clone();
        match (self.evaluator.lookup(&scope, name, self.build.span), definition) {
            (Ok(Some(Object::Type(own))), Definition::Type(element)) => own == *element,
            (Ok(Some(own)), Definition::Constant(Constant::Plain(literal))) => match (own, literal)
            {
                (Object::Int(own), Literal::Int(value)) => own == *value,
                (Object::Bool(own), Literal::Bool(value)) => own == *value,
                _ => false,
            },
            _ => false,
        }
    }

    /// Converts a value as a store would. An array must have the very type.
    fn with_type(&mut self, val: &Val, ty: &ParamType, what: &str) -> Result<Val> {
        if let ParamType::Optional(inner) = ty {
            return Ok(match val.presence() {
                (is_present, Some(val)) => {
                    Val::optional(is_present, self.with_type(val, inner, what)?)
                }
                (_, None) => Val::NONE,
            });
        }
        let val = self.required(val.clone());
        let (element, rank, mutable) = match ty {
            ParamType::Value(element) if !val.is_none() => return self.as_element(&val, element),
            ParamType::Tuple(types)
                if let Some(items) = val.as_tuple().filter(|it| it.len() == types.len()) =>
            {
                let items =
                    items.iter().zip(types).map(|(item, ty)| self.with_type(item, ty, what));
                return items.collect::<Result<Vec<_>>>().map(Val::tuple);
            }
            ParamType::Slice { element, mutable } => (element, 1, *mutable),
            ParamType::Array { element, rank, mutable } => (element, *rank, *mutable),
            _ => return self.fail(format!("{what} is {}, but this is {val}", describe(ty))),
        };
        match &val {
            Val::Array(view) if (&view.element, view.axes.len()) == (element, rank) => {
                if mutable {
                    self.require_writable(view)?;
                }
                Ok(val)
            }
            _ => self.fail(format!("{what} is {}, but this is {val}", describe(ty))),
        }
    }
}

fn describe(ty: &ParamType) -> String {
    match ty {
        ParamType::Value(element) => format!("of type {}", element.name()),
        ParamType::Tuple(items) => format!("a tuple of {}", items.len()),
        ParamType::Slice { element, .. } => format!("a 1-D array of {}", element.name()),
        ParamType::Array { element, rank, .. } => format!("a {rank}-D array of {}", element.name()),
        ParamType::Optional(inner) => describe(inner),
    }
}

/// Each of the constants below outweighs any number of those before it.
type Cost = u128;

const WIDENS: Cost = 2;
const NARROWS: Cost = 1 << 32;
/// A float becomes an integer, or a number a bool.
const TRUNCATES: Cost = 1 << 64;
/// What can't be converted at all.
const UNSUITED: Cost = 1 << 96;

/// How far `val` is from the type. A Python number suits any type that holds its kind.
fn cost(val: &Val, ty: &ParamType) -> Cost {
    match (ty, val) {
        (ParamType::Optional(_), _) if val.is_none() => 0,
        (ParamType::Optional(inner), _) => cost(val, inner),
        (_, Val::Compound(Aggregate::Optional, parts)) => cost(&parts[1], ty),
        (ParamType::Tuple(types), _) => match val.as_tuple() {
            Some(items) => items.iter().zip(types).map(|(item, ty)| cost(item, ty)).sum(),
            None => UNSUITED,
        },
        (ParamType::Value(element), _) => element_cost(val, element, &[]),
        (ParamType::Slice { element, .. }, Val::Array(view)) if view.element == *element => 0,
        (ParamType::Array { element, rank, .. }, Val::Array(view))
            if (&view.element, view.axes.len()) == (element, *rank) =>
        {
            0
        }
        _ => UNSUITED,
    }
}

/// The same for an array of this `shape` of the element.
fn element_cost(val: &Val, element: &Element, shape: &[u64]) -> Cost {
    match (val, element, shape) {
        (Val::Array(view), ..) => {
            let extents = view.axes.iter().map(|dim| dim.extent);
            let (own, wanted) = (flattened(&view.element), flattened(element));
            let all = Vec::from_iter(
                extents.map(Value::as_int).chain(own.1.iter().map(|&it| Some(it.into()))),
            );
            let meant = Vec::from_iter(shape.iter().chain(wanted.1));
            let fits =
                |(own, meant): (&Option<i128>, &&u64)| own.is_none_or(|it| it == (**meant).into());
            match (own.0, wanted.0) {
                _ if all.len() != meant.len() || !all.iter().zip(&meant).all(fits) => UNSUITED,
                (Element::Number(from), Element::Number(to)) => conversion_cost(from, to),
                (from, to) => Cost::from(from != to) * NARROWS,
            }
        }
        (Val::Compound(_, items), _, [count, rest @ ..]) if items.len() as u64 == *count => {
            items.iter().map(|item| element_cost(item, element, rest)).sum()
        }
        (_, Element::Vector(vector), []) => {
            element_cost(val, &Element::Number(vector.dtype), &vector.shape)
        }
        (Val::Compound(_, items), Element::Record(record), []) => {
            let pairs = items.iter().zip(&record.fields);
            pairs.map(|(item, field)| element_cost(item, &field.element, &field.shape)).sum()
        }
        (Val::Num(num), Element::Number(dtype), _) => {
            number_cost(*num, *dtype) + shape.len() as Cost
        }
        _ => UNSUITED,
    }
}

fn number_cost(num: Num, to: Dtype) -> Cost {
    let (from, constant) = (num.dtype(), num.value.as_int());
    let is_negative = from == Dtype::I64 && constant.is_some_and(|it| it < 0);
    let plain = conversion_cost(from, to);
    if !(num.kind.weak || is_negative) || plain >= TRUNCATES {
        return plain;
    }
    if !to.is_integral() {
        return Cost::from(from.is_integral() || from.is_complex() != to.is_complex());
    }
    let (least, most) = to.register().bounds();
    if constant.is_none_or(|it| (least..=most).contains(&it)) { 0 } else { NARROWS }
}

/// All floats suit an integer alike, since under weak promotion no integer widens a float.
fn conversion_cost(from: Dtype, to: Dtype) -> Cost {
    let holds = match (from.is_integral(), to.is_integral()) {
        _ if from == to => return 0,
        _ if from.is_complex() && !to.is_complex() => return UNSUITED,
        _ if to == Dtype::Bool => return TRUNCATES,
        (false, true) => return TRUNCATES,
        (true, false) => false,
        (true, true) => {
            let (own, wanted) = (from.register().bounds(), to.register().bounds());
            wanted.0 <= own.0 && own.1 <= wanted.1
        }
        (false, false) => from.part() == to.part() || from.part().size() < to.part().size(),
    };
    if holds { WIDENS } else { NARROWS }
}

/// What an element holds, and the shape of those if it is a vector.
fn flattened(element: &Element) -> (Element, &[u64]) {
    match element {
        Element::Vector(vector) => (Element::Number(vector.dtype), &vector.shape),
        other => (other.clone(), &[]),
    }
}
