//! The operations that take more than one instruction.

use super::registers::{exact, held};
use super::{Printer, emit};
use crate::ir::Type::F32;
use crate::ir::{Op, Type, Value};

impl Printer<'_> {
    pub(super) fn test(&mut self, comparison: &str, ty: Type, a: &str, b: &str) -> String {
        self.compute(Type::Bool, &format!("setp.{comparison}.{}", exact(ty)), &format!("{a}, {b}"))
    }

    pub(super) fn binary(&mut self, mnemonic: &str, ty: Type, a: &str, b: &str) -> String {
        let suffix = if matches!(mnemonic, "and" | "or" | "xor") { held(ty) } else { exact(ty) };
        self.compute(ty, &format!("{mnemonic}.{suffix}"), &format!("{a}, {b}"))
    }

    pub(super) fn select(
        &mut self,
        ty: Type,
        condition: &str,
        then: &str,
        otherwise: &str,
    ) -> String {
        if ty != Type::Bool {
            return self.compute(
                ty,
                &format!("selp.{}", held(ty)),
                &format!("{then}, {otherwise}, {condition}"),
            );
        }
        let unless = self.compute(ty, "not.pred", condition);
        let (first, second) =
            (self.binary("and", ty, condition, then), self.binary("and", ty, &unless, otherwise));
        self.binary("or", ty, &first, &second)
    }

    /// A select of 64-bit integers, a half at a time. Where the condition compares their low halves,
    /// ptxas 12.9 and 13.0 take a whole `selp.b64` for a 32-bit minimum, and lose the high half.
    pub(super) fn select_halves(&mut self, args: &[Value]) -> String {
        let condition = self.operand(args[0]);
        let [then, otherwise] = [args[1], args[2]].map(|arg| {
            let (whole, halves) =
                (self.register(arg), [Type::U32; 2].map(|ty| self.registers.fresh(ty)));
            emit!(self, "mov.b64 {{{}, {}}}, {whole}", halves[0], halves[1]);
            halves
        });
        let [low, high] =
            [0, 1].map(|at| self.select(Type::U32, &condition, &then[at], &otherwise[at]));
        self.copy(Type::U64, &format!("{{{low}, {high}}}"))
    }

    pub(super) fn float_division(&mut self, a: Value, b: Value) -> String {
        let (ty, dividend, divisor) = (a.ty(), self.operand(a), self.operand(b));
        if a == Value::float(ty, 1.0) {
            self.compute(ty, &format!("rcp.rn.{}", exact(ty)), &divisor)
        } else {
            self.binary("div.rn", ty, &dividend, &divisor)
        }
    }

    /// This and the next are what ptxas makes of `div.rn` and `sqrt.rn` for every GPU from Turing on,
    /// without the branch for extreme operands. Those give NaN here, or a tiny result.
    pub(super) fn quick_quotient(&mut self, a: Value, b: Value) -> String {
        let (dividend, divisor) = (self.register(a), self.register(b));
        let (negated, rough) = (
            self.compute(F32, "neg.f32", &divisor),
            self.compute(F32, "rcp.approx.ftz.f32", &divisor),
        );
        let error = self.fma(&negated, &rough, "0f3F800000");
        let reciprocal = self.fma(&rough, &error, &rough);
        let quotient = self.binary("mul.rn", F32, &dividend, &reciprocal);
        let remainder = self.fma(&negated, &quotient, &dividend);
        self.fma(&reciprocal, &remainder, &quotient)
    }

    pub(super) fn quick_root(&mut self, x: Value) -> String {
        let square = self.register(x);
        let inverse = self.compute(F32, "rsqrt.approx.ftz.f32", &square);
        // Flushing makes this NaN for a negative subnormal, and not infinite.
        let root = self.binary("mul.rn.ftz", F32, &square, &inverse);
        let (negated, half) = (
            self.compute(F32, "neg.f32", &root),
            self.binary("mul.rn", F32, &inverse, "0f3F000000"),
        );
        let remainder = self.fma(&negated, &root, &square);
        self.fma(&remainder, &half, &root)
    }

    fn fma(&mut self, a: &str, b: &str, c: &str) -> String {
        self.compute(F32, "fma.rn.f32", &format!("{a}, {b}, {c}"))
    }

    /// `Div` or `Rem`. PTX truncates, and leaves division by zero and `MIN / -1` open.
    pub(super) fn floor_division(&mut self, op: Op, a: Value, b: Value) -> String {
        let (ty, dividend, divisor) = (a.ty(), self.operand(a), self.operand(b));
        let positive = b.as_int().is_some_and(|divisor| divisor > 0);
        let quotient = match (ty.is_signed(), positive) {
            (false, _) => self.unsigned_quotient(ty, &dividend, b),
            (true, true) => {
                // For a negative `a`, `a // b` is `!(!a / b)`.
                let sign = self.binary("shr", ty, &dividend, &(ty.bits() - 1).to_string());
                let folded = self.binary("xor", ty, &dividend, &sign);
                let quotient = self.unsigned_quotient(ty.unsigned(), &folded, b);
                self.binary("xor", ty, &quotient, &sign)
            }
            (true, false) => self.signed_quotient(ty, &dividend, &divisor),
        };
        let result = if op == Op::Div {
            quotient
        } else {
            let multiple = self.binary("mul.lo", ty, &quotient, &divisor);
            self.binary("sub", ty, &dividend, &multiple)
        };
        if positive {
            return result;
        }
        let by_zero = self.test("eq", ty, &divisor, "0");
        self.select(ty, &by_zero, "0", &result)
    }

    /// The assembler divides by a constant as by any number, so multiply by its reciprocal here,
    /// as in Granlund and Montgomery's "Division by invariant integers using multiplication".
    fn unsigned_quotient(&mut self, ty: Type, dividend: &str, divisor: Value) -> String {
        let Some(size) = divisor.as_int().filter(|&size| size > 1).map(i128::unsigned_abs) else {
            let divisor = self.operand(divisor);
            return self.binary("div", ty, dividend, &divisor);
        };
        let (factor, shift, is_long) = reciprocal(size, ty.bits());
        let mut high = self.binary("mul.hi", ty, dividend, &format!("0x{factor:X}"));
        if is_long {
            let rest = self.binary("sub", ty, dividend, &high);
            let half = self.binary("shr", ty, &rest, "1");
            high = self.binary("add", ty, &half, &high);
        }
        self.binary("shr", ty, &high, &shift.to_string())
    }

    /// Divides the magnitudes, rounding away from zero where the signs differ.
    fn signed_quotient(&mut self, ty: Type, dividend: &str, divisor: &str) -> String {
        let unsigned = ty.unsigned();
        let [top, bottom] = [dividend, divisor].map(|operand| {
            let (negated, negative) =
                (self.binary("sub", ty, "0", operand), self.test("lt", ty, operand, "0"));
            self.select(ty, &negative, &negated, operand)
        });
        let signs = self.binary("xor", ty, dividend, divisor);
        let opposite = self.test("lt", ty, &signs, "0");
        let slack = self.binary("sub", unsigned, &bottom, "1");
        let slack = self.select(ty, &opposite, &slack, "0");
        let raised = self.binary("add", unsigned, &top, &slack);
        let size = self.binary("div", unsigned, &raised, &bottom);
        let negated = self.binary("sub", ty, "0", &size);
        self.select(ty, &opposite, &negated, &size)
    }

    /// Without their signs, an index that needs no wrapping is the lesser, and one that does is huge.
    pub(super) fn wrap(&mut self, index: Value, size: Value) -> String {
        let (ty, index, size) = (index.ty(), self.operand(index), self.operand(size));
        let from_end = self.binary("add", ty, &index, &size);
        if ty == Type::I32 {
            return self.binary("min", Type::U32, &index, &from_end);
        }
        let negative = self.test("lt", ty, &index, "0");
        self.select(ty, &negative, &from_end, &index)
    }
}

/// The factor and the shift that divide any number of so many `bits` by `divisor`, and whether
/// the factor has one more bit, which is left out.
fn reciprocal(divisor: u128, bits: u32) -> (u128, u32, bool) {
    let shift = (divisor - 1).ilog2();
    let scale = 1u128 << (bits + shift);
    let factor = scale.div_ceil(divisor);
    if factor * divisor - scale <= 1 << shift {
        return (factor, shift, false);
    }
    ((((2 << shift) - divisor) << bits) / divisor + 1, shift, true)
}

#[test]
fn a_reciprocal_divides_every_byte() {
    for divisor in 2..256 {
        let (factor, shift, is_long) = reciprocal(divisor, 8);
        for dividend in 0..256 {
            let high = (dividend * factor) >> 8;
            let high = if is_long { (dividend - high) / 2 + high } else { high };
            assert_eq!((high >> shift, factor >> 8), (dividend / divisor, 0));
        }
    }
}
