//! Comparisons, identity and membership.

use super::value::{Num, Static, Val};
use super::{Lowerer, Result, Stop};
use crate::front::consteval::Object;
use crate::front::syntax::ast::CmpOp;
use crate::ir::{Op, Type, Value};
use crate::request::{Dtype, Promotion};

impl Lowerer {
    pub(super) fn compare(&mut self, op: CmpOp, a: &Val, b: &Val) -> Result<Value> {
        let (holds, negated) = match op {
            CmpOp::Eq => (self.equality(Op::Eq, a, b)?, false),
            CmpOp::Ne => (self.equality(Op::Ne, a, b)?, false),
            CmpOp::Lt => (self.order(Op::Lt, a, b)?, false),
            CmpOp::Le => (self.order(Op::Le, a, b)?, false),
            CmpOp::Gt => (self.order(Op::Lt, b, a)?, false),
            CmpOp::Ge => (self.order(Op::Le, b, a)?, false),
            CmpOp::Is | CmpOp::IsNot => (self.identical(a, b)?, op == CmpOp::IsNot),
            CmpOp::In | CmpOp::NotIn => (self.contains(b, a)?, op == CmpOp::NotIn),
        };
        Ok(if negated { self.build.unary(Op::Not, holds) } else { holds })
    }

    /// `op` is `Eq` or `Ne`.
    fn equality(&mut self, op: Op, a: &Val, b: &Val) -> Result<Value> {
        let known = |equal: bool| Value::bool(equal == (op == Op::Eq));
        let parts = |num: &Num| Val::tuple([num.real_part(), num.imag_part()]);
        match (a, b) {
            (Val::Num(x), Val::Num(y)) if x.imag.or(y.imag).is_some() => {
                self.equality(op, &parts(x), &parts(y))
            }
            (Val::Num(x), Val::Num(y)) => Ok(self.compare_reals(op, *x, *y)),
            _ if a.may_be_none() || b.may_be_none() => {
                let equal = self.same_optional(a, b, |this, x, y| this.equality(Op::Eq, x, y))?;
                Ok(if op == Op::Eq { equal } else { self.build.unary(Op::Not, equal) })
            }
            _ if a.as_member().or(b.as_member()).is_some() => {
                let (x, y) = self.member_values(a, b)?;
                self.equality(op, x, y)
            }
            (Val::Num(_), text) | (text, Val::Num(_)) if text.as_str().is_some() => {
                Ok(known(false))
            }
            (Val::Static(x), Val::Static(y)) => Ok(known(self.same_static(x, y)?)),
            _ => match a.paired_with(b) {
                Some((first, second)) if first.len() != second.len() => Ok(known(false)),
                Some((first, second)) => {
                    first.iter().zip(second).try_fold(known(true), |all, (x, y)| {
                        let pair = self.equality(op, x, y)?;
                        Ok(self.build.binary(
                            if op == Op::Eq { Op::And } else { Op::Or },
                            all,
                            pair,
                        ))
                    })
                }
                None => self
                    .refuse_unknown(&[a, b])
                    .and(self.fail(format!("{a} and {b} can't be compared"))),
            },
        }
    }

    fn same_static(&mut self, a: &Static, b: &Static) -> Result<bool> {
        let is_type = |side: &Static| matches!(side.0, Object::Type(_));
        let is_foreign = |side: &Static| matches!(side.0, Object::External(_));
        let are_dicts = matches!((&a.0, &b.0), (Object::Dict(_), Object::Dict(_)));
        match (self.evaluator.element(&a.0), self.evaluator.element(&b.0)) {
            (Some(x), Some(y)) if is_type(a) || is_type(b) => Ok(x == y),
            _ if a != b && (is_foreign(a) || is_foreign(b) || are_dicts) => {
                let [a, b] = [a, b].map(|side| Val::Static(side.clone()));
                self.fail(format!("chalco can't tell whether {a} and {b} are equal"))
            }
            _ => Ok(a == b),
        }
    }

    /// `op` is `Lt` or `Le`.
    fn order(&mut self, op: Op, a: &Val, b: &Val) -> Result<Value> {
        let (a, b) = (&self.required(a.clone()), &self.required(b.clone()));
        if let Some((first, second)) = a.paired_with(b) {
            let lengths = self.order(op, &Val::int(first.len()), &Val::int(second.len()))?;
            return first.iter().zip(second).try_rfold(lengths, |later, (x, y)| {
                let (equal, here) = (self.equality(Op::Eq, x, y)?, self.order(op, x, y)?);
                Ok(self.build.select(equal, later, here))
            });
        }
        match (a, b) {
            (Val::Num(x), Val::Num(y)) if x.imag.or(y.imag).is_none() => {
                Ok(self.compare_reals(op, *x, *y))
            }
            (Val::Num(_), Val::Num(_)) => {
                let error = self.error("complex numbers have no order");
                Err(error.help("compare their `abs()` or their `.real`").into())
            }
            _ => self
                .refuse_unknown(&[a, b])
                .and(self.fail(format!("{a} can't be compared with {b}"))),
        }
    }

    fn compare_reals(&mut self, op: Op, a: Num, b: Num) -> Value {
        if self.promotion() == Promotion::Numba && (rounds_in_numba(a, b) || rounds_in_numba(b, a))
        {
            let (a, b) = (self.convert(a, Dtype::F64), self.convert(b, Dtype::F64));
            return self.build.test(op, a.value, b.value);
        }
        if a.dtype().is_integral() && b.dtype().is_integral() {
            return self.compare_integers(op, a.value, b.value);
        }
        // A constant rounds alike wherever it is kept, so that `x == 0.1` can hold.
        let mut kind = self.promotion().arithmetic(a.into_literal().kind, b.into_literal().kind);
        if kind.dtype == Dtype::F64 && self.is_exact_in_f32(a) && self.is_exact_in_f32(b) {
            kind = Dtype::F32.into();
        }
        let (a, b) = (self.convert(a, kind), self.convert(b, kind));
        self.build.test(op, a.value, b.value)
    }

    fn is_exact_in_f32(&mut self, num: Num) -> bool {
        let exact = |value: f64| f64::from(value as f32) == value;
        num.value.ty() == Type::F32
            || num.value.as_const().is_some()
                && self.convert(num, Dtype::F64).value.as_const().is_some_and(|c| exact(c.float()))
    }

    /// Compares the integers' true values, whatever their signedness.
    pub(super) fn compare_integers(&mut self, op: Op, a: Value, b: Value) -> Value {
        let ty = if a.ty() == Type::U64 || b.ty() == Type::U64 { Type::U64 } else { Type::I64 };
        let (x, y) = (self.build.cast(a, ty), self.build.cast(b, ty));
        let plain = self.build.test(op, x, y);
        let Some(signed) = [a, b].into_iter().find(|side| side.ty().is_signed() && ty == Type::U64)
        else {
            return plain;
        };
        let wide = self.build.cast(signed, Type::I64);
        let negative = self.build.test(Op::Lt, wide, Value::i64(0));
        let if_negative = op == Op::Ne || (op != Op::Eq && signed == a);
        self.build.select(negative, Value::bool(if_negative), plain)
    }

    fn identical(&mut self, a: &Val, b: &Val) -> Result<Value> {
        let is_bool = |val: &Val| matches!(val, Val::Num(num) if num.dtype() == Dtype::Bool);
        match (a, b) {
            (Val::Static(_), Val::Static(_)) => self.equality(Op::Eq, a, b),
            _ if a.may_be_none() || b.may_be_none() => self.same_optional(a, b, Self::identical),
            _ if is_bool(a) != is_bool(b) => Ok(Value::FALSE),
            (Val::Num(x), Val::Num(y)) if x.dtype().is_integral() && y.dtype().is_integral() => {
                self.identical_integers(*x, *y)
            }
            _ if a.as_member().or(b.as_member()).is_some()
                && a.as_str().or(b.as_str()).is_none() =>
            {
                self.equality(Op::Eq, a, b)
            }
            _ => Err(self.no_identity(a, b)),
        }
    }

    pub(super) fn no_identity(&self, a: &Val, b: &Val) -> Stop {
        let error = self.error(format!("`is` can't be used on {a} and {b}"));
        error.help("compare values with `==`").into()
    }

    fn contains(&mut self, container: &Val, wanted: &Val) -> Result<Value> {
        let keys;
        let items = match container {
            Val::Static(Static(Object::Dict(dict))) => {
                let objects = dict.borrow().iter().map(|(key, _)| key.clone()).collect();
                keys = self.import_object(Object::Tuple(objects))?;
                keys.as_list()
            }
            _ => match container.as_tuple() {
                Some(items) => items,
                None => return self.fail(format!("`in` needs a tuple, but this is {container}")),
            },
        };
        items.iter().try_fold(Value::FALSE, |found, item| {
            let equal = self.equality(Op::Eq, wanted, item)?;
            Ok(self.build.binary(Op::Or, found, equal))
        })
    }
}

/// Numba compares a `uint64` with a signed integer as floats, which shows only past 2^53.
fn rounds_in_numba(unsigned: Num, signed: Num) -> bool {
    let may_be_large = signed.value.as_int().is_none_or(|value| value.abs() >= 1 << 53);
    unsigned.dtype() == Dtype::U64 && signed.dtype() == Dtype::I64 && may_be_large
}
