//! Casts, with Rust's results.

use super::Printer;
use super::registers::exact;
use crate::ir::{Type, Value};

/// The type of the whole register that holds a number of type `ty`.
fn extended(ty: Type) -> Type {
    match ty {
        Type::I8 | Type::I16 => Type::I32,
        Type::U8 | Type::U16 => Type::U32,
        _ => ty,
    }
}

impl Printer<'_> {
    pub(super) fn cast(&mut self, value: Value, to: Type) -> String {
        let (from, source) = (extended(value.ty()), self.register(value));
        let convert = |this: &mut Self, rounding: &str, to: Type, from: Type, source: &str| {
            this.compute(to, &format!("cvt{rounding}.{}.{}", exact(to), exact(from)), source)
        };
        match (from.is_float(), to.is_float()) {
            _ if from == Type::Bool => {
                let one = self.operand(if to.is_float() {
                    Value::float(to, 1.0)
                } else {
                    Value::int(to, 1)
                });
                let zero = self.operand(Value::zero(to));
                self.select(to, &source, &one, &zero)
            }
            (true, true) => {
                convert(self, if to.bytes() < from.bytes() { ".rn" } else { "" }, to, from, &source)
            }
            (false, true) => convert(self, ".rn", to, from, &source),
            (true, false) => {
                let whole = convert(self, ".rzi", to, from, &source);
                if from.bytes() == 4 && to.bytes() == 4 {
                    return whole;
                }
                // With 64 bits on either side, the hardware turns NaN into the top bit.
                let is_nan = self.test("nan", from, &source, &source);
                self.select(to, &is_nan, "0", &whole)
            }
            (false, false) if to.bytes() < 4 => {
                let word = if from.bytes() == 8 {
                    convert(self, "", Type::U32, Type::U64, &source)
                } else {
                    source
                };
                convert(self, "", extended(to), to, &word)
            }
            (false, false) if to.bytes() == from.bytes() => self.copy(to, &source),
            // ptxas 12.9 and 13.0 take `cvt.s64.u32` to extend the sign if a shift follows.
            (false, false) if from.is_unsigned() => convert(self, "", to.unsigned(), from, &source),
            (false, false) => convert(
                self,
                "",
                if to.bytes() == 8 { Type::I64 } else { Type::I32 },
                from,
                &source,
            ),
        }
    }
}
