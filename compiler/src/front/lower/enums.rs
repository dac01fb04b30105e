//! The members of enums.
//!
//! One of an `IntEnum` or an `IntFlag` is an integer, whose [`Origin`] remembers the class. Any other
//! is a [`Aggregate::Member`], and no number.

use super::promotion::Origin;
use super::value::{Aggregate, Num, Val};
use super::{Lowerer, Result};
use crate::front::consteval::{EnumKind, Member, Object};
use crate::front::syntax::ast::BinOp;
use crate::ir::{Op, Value};

/// An enum's class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Enum {
    /// As [`Lowerer::scope_number`] gives it.
    number: usize,
    kind: EnumKind,
}

pub(super) const USE_VALUE: &str = "take the member's `.value`, or derive its class from `IntEnum`";

impl Val {
    /// The class and the value of a member that is not an integer.
    pub(super) fn as_member(&self) -> Option<(Enum, &Self)> {
        match self {
            Self::Compound(Aggregate::Member(class), value) => Some((*class, &value[0])),
            _ => None,
        }
    }
}

impl Num {
    /// The same number as a member of no enum.
    pub(super) fn plain(mut self) -> Self {
        self.kind.origin = Origin::Computed;
        self
    }
}

impl Lowerer {
    pub(super) fn import_member(&mut self, member: &Member) -> Result<Val> {
        let class = Enum { number: self.scope_number(&member.class), kind: member.kind };
        let value = self.import_object(member.value.clone())?;
        let origin = match class.kind {
            EnumKind::Int => Origin::Member(class.number as u32),
            EnumKind::IntFlag => Origin::MaybeFlag,
            EnumKind::Plain | EnumKind::Flag | EnumKind::Str => {
                return Ok(Val::Compound(Aggregate::Member(class), [value].into()));
            }
        };
        let mut num = self.integer(&value)?;
        num.kind.origin = origin;
        Ok(num.into())
    }

    pub(super) fn member_truth(&mut self, class: Enum, value: &Val) -> Result<Value> {
        if class.kind == EnumKind::Plain { Ok(Value::TRUE) } else { self.truth(value) }
    }

    /// `a op b` for two members of one `Flag`, or `None` for anything else.
    pub(super) fn combine_flags(&mut self, op: BinOp, a: &Val, b: &Val) -> Option<Result<Val>> {
        let ((class, x), (other, y)) = a.as_member().zip(b.as_member())?;
        (class == other && class.kind == EnumKind::Flag && is_bitwise(op))
            .then(|| Ok(Val::Compound(Aggregate::Member(class), [self.binary(op, x, y)?].into())))
    }

    /// The values to compare for `a == b`, where one is a member that is not an integer.
    pub(super) fn member_values<'a>(&self, a: &'a Val, b: &'a Val) -> Result<(&'a Val, &'a Val)> {
        match (a.as_member(), b.as_member()) {
            (Some((class, x)), Some((other, y))) if class == other => Ok((x, y)),
            (Some(_), Some(_)) => {
                let error = self.error("these are members of different enums");
                Err(error.help("compare their `.value`s").into())
            }
            (Some((class, x)), None) if self.stands_for_member(class, b) => Ok((x, b)),
            (None, Some((class, y))) if self.stands_for_member(class, a) => Ok((a, y)),
            _ => Err(self.error(format!("{a} and {b} can't be compared")).help(USE_VALUE).into()),
        }
    }

    fn stands_for_member(&self, class: Enum, val: &Val) -> bool {
        match val {
            Val::Num(num) => self.is_argument(*num),
            _ => class.kind == EnumKind::Str && val.as_str().is_some(),
        }
    }

    /// Rust passes a member as its value.
    fn is_argument(&self, num: Num) -> bool {
        num.dtype().is_integral() && self.scalar_arguments.contains(&num.value)
    }

    /// `a is b` for two integers, either of which may be a member.
    pub(super) fn identical_integers(&mut self, a: Num, b: Num) -> Result<Value> {
        let is_member = |num: Num| matches!(num.kind.origin, Origin::Member(_) | Origin::MaybeFlag);
        let by_value = match (a.kind.origin, b.kind.origin) {
            (Origin::Member(class), Origin::Member(other)) if class != other => {
                return Ok(Value::FALSE);
            }
            (Origin::Member(_), Origin::Member(_)) => true,
            _ if is_member(a) || is_member(b) => self.is_argument(a) || self.is_argument(b),
            _ => a.dtype() == b.dtype(),
        };
        if !by_value {
            return Err(self.no_identity(&a.into(), &b.into()));
        }
        Ok(self.compare_integers(Op::Eq, a.value, b.value))
    }

    /// The key of `dict` that is the constant `member`.
    pub(super) fn member_key(&mut self, dict: &Object, member: &Val) -> Option<Object> {
        let Object::Dict(pairs) = dict else { return None };
        let keys = Vec::from_iter(pairs.borrow().iter().map(|(key, _)| key.clone()));
        keys.into_iter().find(|key| {
            matches!(key, Object::Member(it) if self.import_member(it).is_ok_and(|val| val == *member))
        })
    }
}

/// Whether `op` makes a flag of flags.
pub(super) fn is_bitwise(op: BinOp) -> bool {
    matches!(op, BinOp::And | BinOp::Or | BinOp::Xor)
}
