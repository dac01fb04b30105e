//! What a variable is where paths meet.
//!
//! The values that arrive are merged into a *phi type*: a value of the unified type, with a hole
//! for each leaf that differs between them. Holes become the results of a block or the parameters
//! of a loop, and each arriving path converts its value to fill them.

use std::rc::Rc;

use super::Lowerer;
use super::value::{Aggregate, Num, Val, View};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::Name;
use crate::ir::{Type, Value, Values, Var};
use crate::source::Span;

/// The state of a Python variable.
#[derive(Clone, Debug)]
pub(super) enum Binding {
    Unbound,
    /// With the place where it got its type.
    Bound(Val, Span),
    /// The assignment was an error, which has been reported.
    Poisoned,
    /// Paths disagree on the type, which is an error only if the variable is read.
    Conflict(Rc<[(Val, Span); 2]>),
}

impl PartialEq for Binding {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bound(a, _), Self::Bound(b, _)) => a == b,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Binding {
    pub fn value(&self) -> Option<&Val> {
        if let Self::Bound(val, _) = self { Some(val) } else { None }
    }

    pub fn map(&self, change: impl FnOnce(&Val) -> Val) -> Self {
        match self {
            Self::Bound(val, span) => Self::Bound(change(val), *span),
            _ => self.clone(),
        }
    }
}

/// The error for using `subject` where it may be either of two values.
pub(super) fn conflict(subject: &str, sides: &[(Val, Span); 2], span: Span) -> Diagnostic {
    let [(a, first), (b, second)] = sides;
    let error = Diagnostic::at(span, format!("{subject} is {a} on one path and {b} on another"))
        .note(*first, format!("it is {a} here"))
        .note(*second, format!("it is {b} here"));
    match (a, b) {
        (Val::Num(_), Val::Num(_)) => error.help("convert one with `int64()` or `uint64()`"),
        (Val::Array(_), vector) | (vector, Val::Array(_)) if vector.is_vector() => {
            error.help("make the array a vector with `.copy()`")
        }
        (Val::Array(_), Val::Compound(..)) | (Val::Compound(..), Val::Array(_))
            if a.is_record() && b.is_record() =>
        {
            error.help("one is a reference to memory: make it a value with `.copy()`")
        }
        _ if a.is_record() && b.is_record() => error.help("their fields differ: use one struct"),
        _ => error.help("give it one type on all paths"),
    }
}

fn keeps_type(before: &Val, after: &Val) -> bool {
    !matches!((before, after), (Val::Num(a), Val::Num(b)) if a.dtype() != b.dtype())
}

/// Whether the numbers that correspond have one type, as the fields of two records must.
fn have_same_types(a: &Val, b: &Val) -> bool {
    match (a, b) {
        (Val::Compound(_, a), Val::Compound(_, b)) => {
            a.iter().zip(b.iter()).all(|(a, b)| have_same_types(a, b))
        }
        _ => keeps_type(a, b),
    }
}

fn hole(ty: Type) -> Value {
    Value::Var(Var { id: u32::MAX, ty })
}

fn is_hole(leaf: Value) -> bool {
    leaf == hole(leaf.ty())
}

fn common(a: Value, b: Value) -> Value {
    if a == b { a } else { hole(a.ty()) }
}

/// `val` with a hole for each variable from number `first` on, which is out of sight at the join.
pub(super) fn hide_from(val: &Val, first: usize) -> Val {
    val.map_leaves(&mut |leaf| match leaf {
        Value::Var(var) if var.index() >= first => hole(var.ty),
        _ => leaf,
    })
}

/// A phi type that can also be all zeros. A view with no hole is sound on any path as it is.
pub(super) fn loosen(val: &Val) -> Val {
    match val {
        Val::Num(_) => val.map_leaves(&mut |leaf| hole(leaf.ty())),
        Val::Array(view) if val.leaves().into_iter().any(is_hole) => {
            View { valid: hole(Type::Bool), ..View::clone(view) }.into()
        }
        Val::Compound(form, items) => {
            Val::Compound(form.clone(), items.iter().map(loosen).collect())
        }
        Val::Array(_) | Val::Static(_) => val.clone(),
    }
}

/// `phi` with its holes filled in order.
pub(super) fn fill(phi: &Val, next: &mut impl FnMut(Type) -> Value) -> Val {
    phi.map_leaves(&mut |leaf| if is_hole(leaf) { next(leaf.ty()) } else { leaf })
}

impl Lowerer {
    /// The phi type for these bindings. A poisoned one gives way, so that a loop whose first
    /// attempt read a variable too early still learns its type.
    pub(super) fn merge(&self, arriving: impl Iterator<Item = Binding>) -> Binding {
        let (mut merged, mut maybe_unbound) = (Binding::Unbound, false);
        for binding in arriving {
            maybe_unbound |= matches!(binding, Binding::Unbound);
            merged = match (merged, binding) {
                (_, conflict @ Binding::Conflict(_)) => return conflict,
                (Binding::Bound(a, first), Binding::Bound(b, second)) => match self.unify(&a, &b) {
                    Some(both) if keeps_type(&a, &both) => Binding::Bound(both, first),
                    Some(both) => Binding::Bound(both, second),
                    None => return Binding::Conflict(Rc::new([(a, first), (b, second)])),
                },
                (known @ Binding::Bound(..), _) | (known, Binding::Unbound) | (_, known) => known,
            };
        }
        if maybe_unbound { merged.map(loosen) } else { merged }
    }

    pub(super) fn unify(&self, a: &Val, b: &Val) -> Option<Val> {
        Some(match (a, b) {
            _ if a == b => a.clone(),
            _ if a.may_be_none() || b.may_be_none() => self.unify_optional(a, b)?,
            (Val::Num(x), Val::Num(y)) => {
                let kind = self.promotion().join(x.kind, y.kind)?;
                let part = hole(kind.dtype.register());
                Num { kind, value: part, imag: kind.dtype.is_complex().then_some(part) }.into()
            }
            (Val::Array(x), Val::Array(y))
                if x.element == y.element && x.axes.len() == y.axes.len() =>
            {
                let mut others = b.leaves().into_iter();
                let mut view =
                    x.map_leaves(&mut |leaf| common(leaf, others.next().unwrap_or(leaf)));
                view.roots.extend(&y.roots);
                view.roots.sort_unstable();
                view.roots.dedup();
                view.into()
            }
            (Val::Array(view), vector) | (vector, Val::Array(view)) if vector.is_vector() => {
                self.unify(&self.as_vector_type(view)?, vector)?
            }
            (Val::Compound(Aggregate::Record(_), _), _) if !have_same_types(a, b) => return None,
            (Val::Compound(form, first), Val::Compound(other, second))
                if let Some(form) = form.unified(other)
                    && first.len() == second.len() =>
            {
                let items = first.iter().zip(second.iter()).map(|(x, y)| self.unify(x, y));
                Val::Compound(form, items.collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    /// Gives each hole of `phi` a new variable, which is appended to `vars`.
    pub(super) fn instantiate(
        &mut self,
        phi: &Binding,
        name: Option<&Name>,
        vars: &mut Vec<Var>,
    ) -> Binding {
        let mut fresh = |ty| {
            let var = self.build.ids.var(ty);
            name.inspect(|name| self.build.ids.suggest_name(var, name));
            vars.push(var);
            var.into()
        };
        phi.map(|val| fill(val, &mut fresh))
    }

    /// Appends what one path puts in the holes of `phi`: its own value, converted, or zeros.
    pub(super) fn supply(&mut self, phi: &Val, val: Option<&Val>, args: &mut Values) {
        let leaves = match (phi, val) {
            (Val::Compound(Aggregate::Optional, parts), Some(val)) => {
                let (is_present, value) = val.presence();
                self.supply(&parts[0], Some(&is_present.into()), args);
                return self.supply(&parts[1], value, args);
            }
            (Val::Compound(_, parts), Some(Val::Compound(_, items))) => {
                let pairs = parts.iter().zip(items.iter());
                return pairs.for_each(|(part, item)| self.supply(part, Some(item), args));
            }
            (Val::Compound(..), Some(array @ Val::Array(_))) => {
                let vector = self.copied(array).ok();
                return self.supply(phi, vector.as_ref(), args);
            }
            (Val::Num(want), Some(Val::Num(num))) => {
                Val::from(self.convert(*num, want.kind)).leaves()
            }
            (_, Some(val)) => val.leaves(),
            (_, None) => phi.leaves().into_iter().map(|leaf| Value::zero(leaf.ty())).collect(),
        };
        let pairs = phi.leaves().into_iter().zip(leaves);
        args.extend(pairs.filter(|&(leaf, _)| is_hole(leaf)).map(|(_, value)| value));
    }

    /// `options[position]`, chosen without a branch; zeros if there is no such position.
    pub(super) fn choose(&mut self, options: &[Val], position: Value) -> Option<Val> {
        let (first, rest) = options.split_first()?;
        let phi = rest.iter().try_fold(first.clone(), |all, next| self.unify(&all, next))?;
        let phi = loosen(&phi);
        let mut chosen = Values::new();
        self.supply(&phi, None, &mut chosen);
        for (at, option) in options.iter().enumerate() {
            let mut leaves = Values::new();
            self.supply(&phi, Some(option), &mut leaves);
            let here = self.build.test(crate::ir::Op::Eq, position, Value::i64(at as i64));
            for (slot, leaf) in chosen.iter_mut().zip(leaves) {
                *slot = self.build.select(here, leaf, *slot);
            }
        }
        let mut chosen = chosen.into_iter();
        Some(fill(&phi, &mut |ty| chosen.next().unwrap_or(Value::zero(ty))))
    }
}
