//! What a function is specialised for: everything about a call that is known at build time.
//!
//! Calls with equal keys share one function of the IR. The rest of a call is its operands.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHasher};

use super::Lowerer;
use super::builder::Products;
use super::call::Callee;
use super::frame::Mode;
use super::join::Binding;
use super::value::{Aggregate, Static, Val};
use crate::front::consteval::{Object, Scope};
use crate::front::syntax::ast::Def;
use crate::ir::{Role, Value, Var};

pub(super) struct Key {
    pub def: Rc<Def>,
    scope: Scope,
    pub inputs: Inputs,
}

/// A call's types and constants. Its variables are numbered by their places among the operands.
#[derive(PartialEq)]
pub(super) struct Inputs {
    pub args: Vec<Val>,
    /// The variables of open frames that closures may read: the frame's id, the slot and its state.
    pub captured: Vec<(usize, usize, Binding)>,
    pub products: Products,
    /// The operands that are the kernel's own scalar arguments.
    pub scalar_arguments: Vec<Value>,
    enclosing: Option<usize>,
    /// The modes of the frames that made those closures, which the closures run in.
    homes: Vec<Mode>,
    mode: Mode,
    role: Role,
    /// For the library: the mode of the user's code that it may call back, and whether that is in
    /// a helper.
    caller: Option<(Mode, bool)>,
    is_wanted: bool,
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.def, &other.def)
            && self.scope.same(&other.scope)
            && self.inputs == other.inputs
    }
}

impl Key {
    /// The same for equal keys.
    pub fn digest(&self) -> u64 {
        let mut hasher = FxHasher::default();
        (Rc::as_ptr(&self.def), self.inputs.enclosing).hash(&mut hasher);
        self.inputs.args.iter().for_each(|arg| arg.leaves().hash(&mut hasher));
        hasher.finish()
    }
}

/// Lists the values that cross a function's boundary, and names each by its place in the list.
#[derive(Default)]
pub(super) struct Numbering {
    pub values: Vec<Value>,
    numbers: FxHashMap<Var, Var>,
}

impl Numbering {
    /// Gives `value` a place of its own.
    pub fn push(&mut self, value: Value) -> Value {
        self.values.push(value);
        Var { id: self.values.len() as u32 - 1, ty: value.ty() }.into()
    }

    /// A constant as it is, and a variable's first place.
    pub fn number(&mut self, value: Value) -> Value {
        let Value::Var(var) = value else { return value };
        let next = Var { id: self.values.len() as u32, ty: var.ty };
        let number = *self.numbers.entry(var).or_insert(next);
        if number == next { self.push(value) } else { number.into() }
    }

    /// Which of the values from place `first` on are fusable products. Their factors cross too, so
    /// that a sum on the other side fuses as if there were no call.
    pub fn products(
        &mut self,
        first: usize,
        factors: impl Fn(Value) -> Option<[Value; 2]>,
    ) -> Products {
        let places = (first..).zip(self.values[first..].to_vec());
        let product = |(at, value): (usize, Value)| {
            let factors = factors(value)?.map(|factor| self.number(factor));
            Some((Var { id: at as u32, ty: value.ty() }, factors))
        };
        places.filter_map(product).collect()
    }
}

impl Lowerer {
    /// The key and the operands of a call. A `generalised` one keeps no constant of its arguments.
    pub(super) fn key(
        &mut self,
        callee: &Callee<'_>,
        values: &[Val],
        generalised: bool,
    ) -> (Key, Vec<Value>) {
        let mut operands = Numbering::default();
        let mut number = |leaf: Value| {
            if generalised {
                return operands.push(leaf);
            }
            let (count, number) = (operands.values.len(), operands.number(leaf));
            if callee.role == Role::Math && operands.values.len() == count {
                operands.push(leaf);
            }
            number
        };
        let args = values.iter().map(|val| val.map_leaves(&mut number)).collect();
        let mut homes = Vec::new();
        let mut captured = self.captured(callee, values, &mut homes);
        for (.., binding) in &mut captured {
            *binding = binding.map(|val| val.map_leaves(&mut |leaf| operands.number(leaf)));
        }
        let is_operation = matches!(callee.role, Role::Math | Role::WarpSum | Role::BlockSum);
        let is_plain = generalised || is_operation;
        let products =
            operands.products(0, |value| self.build.factors(value).filter(|_| !is_plain));
        let is_argument =
            |(_, value): &(u32, &Value)| !is_plain && self.scalar_arguments.contains(value);
        let scalar_arguments = (0..).zip(&operands.values).filter(is_argument);
        let scalar_arguments =
            scalar_arguments.map(|(id, value)| Var { id, ty: value.ty() }.into());

        let sees_caller = callee.role != Role::User && !values.iter().all(is_only_data);
        let caller =
            sees_caller.then(|| (self.users_mode(), self.helper_frames().next().is_some()));
        let &Callee { enclosing, mode, role, is_wanted, .. } = callee;
        let inputs = Inputs {
            args,
            captured,
            products,
            scalar_arguments: scalar_arguments.collect(),
            enclosing,
            homes,
            mode,
            role,
            caller,
            is_wanted,
        };
        (Key { def: Rc::clone(callee.def), scope: callee.scope.clone(), inputs }, operands.values)
    }

    /// The variables that the callee, or a closure that it gets hold of, may read in open frames.
    fn captured(
        &mut self,
        callee: &Callee<'_>,
        values: &[Val],
        homes: &mut Vec<Mode>,
    ) -> Vec<(usize, usize, Binding)> {
        let mut pending =
            Vec::from_iter(callee.enclosing.map(|home| (Rc::clone(callee.def), home)));
        values.iter().for_each(|val| find_closures(val, &mut pending));
        let mut captured: Vec<(usize, usize, Binding)> = Vec::new();
        while let Some((def, home)) = pending.pop() {
            homes.extend(self.frames_visible_from(home).map(|frame| frame.mode));
            for name in &self.locals_of(&def).free {
                let mut visible = self.frames_visible_from(home);
                let found = visible.find_map(|frame| Some((frame, frame.locals.slot(name)?)));
                let Some((frame, slot)) = found else { continue };
                for slot in std::iter::once(slot).chain(frame.locals.flag(slot)) {
                    if !captured.iter().any(|known| (known.0, known.1) == (frame.id, slot)) {
                        let binding = frame.env.get(slot).clone();
                        binding.value().inspect(|val| find_closures(val, &mut pending));
                        captured.push((frame.id, slot, binding));
                    }
                }
            }
        }
        captured
    }
}

/// Appends each closure in `val`, with the frame whose variables it sees.
fn find_closures(val: &Val, found: &mut Vec<(Rc<Def>, usize)>) {
    if let Val::Compound(form, items) = val {
        if let Aggregate::Closure(closure) = form {
            found.push((Rc::clone(&closure.def), closure.frame));
        }
        items.iter().for_each(|item| find_closures(item, found));
    }
}

/// Whether `val` can lead to no function and no array.
fn is_only_data(val: &Val) -> bool {
    match val {
        Val::Num(_) | Val::Static(Static(Object::None | Object::Type(_))) => true,
        Val::Array(_) | Val::Static(_) | Val::Compound(Aggregate::Closure(_), _) => false,
        Val::Compound(_, items) => items.iter().all(is_only_data),
    }
}
