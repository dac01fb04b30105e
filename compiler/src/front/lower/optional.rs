//! Values that are `None` on some paths. Using one that is `None` is a fault.

use super::join::loosen;
use super::value::{Aggregate, Val};
use super::{Lowerer, Result};
use crate::ir::{Op, Value};

impl Val {
    pub(super) fn optional(is_present: Value, value: Self) -> Self {
        Self::Compound(Aggregate::Optional, [is_present.into(), value].into())
    }

    /// Whether it is anything but `None`, and what it is then.
    pub(super) fn presence(&self) -> (Value, Option<&Self>) {
        match self {
            Self::Compound(Aggregate::Optional, parts) => (parts[0].leaves()[0], Some(&parts[1])),
            _ if self.is_none() => (Value::FALSE, None),
            _ => (Value::TRUE, Some(self)),
        }
    }

    pub(super) fn may_be_none(&self) -> bool {
        self.is_none() || matches!(self, Self::Compound(Aggregate::Optional, _))
    }
}

impl Lowerer {
    /// The phi type for two values of which one may be `None`.
    pub(super) fn unify_optional(&self, a: &Val, b: &Val) -> Option<Val> {
        let value = match (a.presence().1, b.presence().1) {
            (Some(x), Some(y)) => self.unify(x, y)?,
            (x, y) => x.or(y)?.clone(),
        };
        Some(loosen(&Val::optional(Value::TRUE, value)))
    }

    /// Whether both are `None`, or neither is and `same` holds of them.
    pub(super) fn same_optional(
        &mut self,
        a: &Val,
        b: &Val,
        same: fn(&mut Self, &Val, &Val) -> Result<Value>,
    ) -> Result<Value> {
        let ((has_a, x), (has_b, y)) = (a.presence(), b.presence());
        let alike = x.zip(y).map_or(Ok(Value::FALSE), |(x, y)| same(self, x, y))?;
        let (both, lacks_b) =
            (self.build.binary(Op::And, has_b, alike), self.build.unary(Op::Not, has_b));
        let same = self.build.select(has_a, both, lacks_b);
        if let (Value::FALSE, flag @ Value::Var(_)) | (flag @ Value::Var(_), Value::FALSE) =
            (has_a, has_b)
        {
            self.build.none_tests.insert(same, (flag, false));
        }
        Ok(same)
    }

    /// Notes what follows from this outcome of a condition, so that a tested value needs no check.
    pub(super) fn assume(&mut self, condition: Value, outcome: bool) {
        let test = self.build.none_tests.get(&condition).copied().filter(|it| it.1 == outcome);
        self.frame_mut().env.present.extend(test.map(|(flag, _)| flag));
    }

    /// `val`, which is no longer optional if a test has shown that it is there.
    pub(super) fn narrowed(&self, val: Val) -> Val {
        match val.presence() {
            (flag, Some(value)) if self.frame().env.present.contains(&flag) => value.clone(),
            _ => val,
        }
    }

    /// `val` where `None` won't do.
    pub(super) fn required(&mut self, val: Val) -> Val {
        let Val::Compound(Aggregate::Optional, parts) = &val else { return val };
        let message = format!("expected {}, but this is None", parts[1]);
        self.raise_unless(val.presence().0, "TypeError", &message);
        parts[1].clone()
    }
}
