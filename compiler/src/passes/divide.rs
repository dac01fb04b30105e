//! Divides by a number that the launch knows at the cost of a multiplication.
//!
//! The wrapper works out a multiplier and a shift for each such divisor, as
//! [`chalco_contract::multiplier`] describes.

use rustc_hash::FxHashMap;

use super::{Emit, Writer};
use crate::analysis::range::Divisor;
use crate::ir::*;

pub(super) fn divide_by_multiplying(
    interface: &mut Interface,
    region: &mut Region,
    ids: &mut Ids,
    divisors: &FxHashMap<Var, Divisor>,
) {
    for mut stmt in std::mem::take(region) {
        stmt.regions_mut().for_each(|inner| divide_by_multiplying(interface, inner, ids, divisors));
        if let Stmt::Inst(inst) = &mut stmt
            && let Some(divisor) = inst.results.first().and_then(|result| divisors.get(result))
        {
            let mut writer = Writer { ids, out: region, span: inst.span };
            let [a, b] = [0, 1].map(|at| writer.emit(Op::Cast, &[inst.args[at]], divisor.ty));
            let mut result = quotient(interface, a, divisor, &mut writer);
            if inst.op == Op::Rem {
                let multiple = writer.binary(Op::Mul, result, b);
                result = writer.binary(Op::Sub, a, multiple);
            }
            if divisor.may_be_zero {
                let zero = Value::zero(divisor.ty);
                let is_zero = writer.test(Op::Eq, b, zero);
                result = writer.emit(Op::Select, &[is_zero, zero, result], divisor.ty);
            }
            (inst.op, inst.args) = (Op::Cast, Values::from_slice(&[result]));
        }
        region.push(stmt);
    }
}

fn quotient(interface: &mut Interface, a: Value, divisor: &Divisor, writer: &mut Writer) -> Value {
    let (ty, unsigned, count) = (divisor.ty, divisor.ty.unsigned(), |it| Value::int(Type::U32, it));
    let multiplier = interface.derive(Derived::Multiplier(divisor.sum.clone(), unsigned));
    let multiplier = writer.emit(Op::Param(multiplier), &[], unsigned);
    let shift = interface.derive(Derived::Shift(divisor.sum.clone()));
    let shift = writer.emit(Op::Param(shift), &[], Type::U32);
    // For a negative `a`, `a // b` is `!(!a // b)`.
    let sign = match divisor.may_divide_negative {
        true => writer.binary(Op::Shr, a, count((ty.bits() - 1).into())),
        false => Value::zero(ty),
    };
    let folded = writer.binary(Op::Xor, a, sign);
    let doubled = writer.binary(Op::Mul, folded, Value::int(ty, 2));
    let doubled = writer.emit(Op::Cast, &[doubled], unsigned);
    let high = writer.binary(Op::MulHigh, doubled, multiplier);
    let size = writer.binary(Op::Shr, high, shift);
    let size = writer.emit(Op::Cast, &[size], ty);
    writer.binary(Op::Xor, size, sign)
}
