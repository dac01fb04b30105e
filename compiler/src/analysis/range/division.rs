//! Quotients, remainders and shifts to the right.

use super::facts::{at_most, less};
use super::interval::Interval;
use super::plausible::Hoist;
use super::poly::{Atom, Poly};
use super::prove::quotient;
use super::{Analysis, Divisor, Trust};
use crate::ir::*;

/// A longer shift suggests a hash, whose operand won't be small.
const LONGEST_DIVIDING_SHIFT: i128 = 16;

impl Analysis<'_> {
    pub(super) fn shift_right(&mut self, result: Var, a: Value, count: Value) {
        let divides = count.as_int().is_some_and(|count| count <= LONGEST_DIVIDING_SHIFT);
        let [dividend] =
            self.narrowed(result, [a], if divides { Hoist::Sizes } else { Hoist::None });
        let values = self.operand_interval(result, a, &dividend);
        self.set_form(
            result,
            None,
            values.corners(self.interval(count), |value, count| Some(value >> count.clamp(0, 64))),
        );
        match count.as_int() {
            Some(count) => self.define_quotient(result, &dividend, &(1 << count.min(64)).into()),
            None if values.low >= 0 => self.define_fraction(result, &dividend),
            None => {}
        }
    }

    pub(super) fn division(&mut self, op: Op, result: Var, a: Value, b: Value) {
        let [x, y] = self.narrowed(result, [a, b], Hoist::Sizes);
        let (xs, ys) = (self.operand_interval(result, a, &x), self.operand_interval(result, b, &y));
        self.choose_method(result, &y, xs, ys);
        if ys.low < 0 {
            return;
        }
        // A zero divisor gives 0.
        let (positive, zero) = (Interval::new(ys.low.max(1), ys.high.max(1)), Interval::point(0));
        let values = if op == Op::Div {
            xs.corners(positive, i128::checked_div_euclid)
        } else {
            Some(Interval::new(0, positive.high - 1))
        };
        self.set_form(
            result,
            None,
            values.map(|values| if ys.low == 0 { values.hull(zero) } else { values }),
        );
        let atom = Atom::Var(result).into();
        match op {
            Op::Div if ys.low > 0 => self.define_quotient(result, &x, &y),
            Op::Rem if ys.low > 0 => self.facts.define(less(&atom, &y)),
            _ => {}
        }
        // Proofs can use a quotient's definition only if the divisor is plainly positive.
        match (xs.low >= 0, op, self.facts.interval_of(&y).is_some_and(|all| all.low > 0)) {
            (true, Op::Div, false) => self.define_fraction(result, &x),
            (true, ..) => self.facts.define(at_most(&atom, &x)),
            _ => {}
        }
    }

    /// Notes the cheapest way to divide numbers in `xs` by `divisor`, which is in `ys`.
    fn choose_method(&mut self, result: Var, divisor: &Poly, xs: Interval, ys: Interval) {
        let narrow = self.findings.operand_types.remove(&result);
        if self.trust >= Trust::Sizes
            && ys.low >= 0
            && divisor.as_constant().is_none()
            && let Some(sum) = self.known_at_launch(divisor)
            && let Some(ty) = [Type::I32, Type::I64].into_iter().find(|&ty| xs.hull(ys).fits(ty))
            && ty.bytes() <= result.ty.bytes()
        {
            let (may_divide_negative, may_be_zero) = (xs.low < 0, ys.low == 0);
            self.findings
                .divisors
                .insert(result, Divisor { sum, ty, may_divide_negative, may_be_zero });
            return;
        }
        // Unsigned division needs no correction, and only a negative divisor can overflow.
        let cheaper = match narrow {
            Some(_) if xs.low >= 0 && ys.low >= 0 => Some(Type::U32),
            None if xs.low >= 0 && ys.low >= 0 && result.ty.bytes() == 8 => Some(Type::U64),
            _ => narrow.filter(|_| ys.low >= 0),
        };
        self.findings.operand_types.extend(cheaper.map(|ty| (result, ty)));
    }

    fn known_at_launch(&self, poly: &Poly) -> Option<Vec<Term>> {
        let mut quotients =
            poly.atoms().filter_map(|atom| Some((atom, self.quotients.get(&atom)?)));
        quotients.try_fold(poly.clone(), |poly, (atom, value)| poly.with(atom, value))?.to_terms()
    }

    fn define_quotient(&mut self, result: Var, dividend: &Poly, divisor: &Poly) {
        let of_argument = divisor.as_constant().and_then(|divisor| quotient(dividend, divisor));
        self.quotients.extend(of_argument.map(|value| (Atom::Var(result), value)));
        let Some(multiple) = divisor.times(&Atom::Var(result).into()) else { return };
        self.facts.define(at_most(&multiple, dividend));
        self.facts.define(multiple.plus(divisor).and_then(|next| less(dividend, &next)));
    }

    /// An array that such a result indexes is likely shorter than `whole`, so it mustn't be asked
    /// to be as long.
    fn define_fraction(&mut self, result: Var, whole: &Poly) {
        self.facts.define_roughly(at_most(&Atom::Var(result).into(), whole));
    }
}
