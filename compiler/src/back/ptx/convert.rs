//! Casts, with Rust's results.

use super::registers::exact;
use super::{Printer, emit};
use crate::ir::{Half, Type, Value};
use crate::target::Feature;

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

    pub(super) fn round_pair(&mut self, half: Half, values: [Value; 2]) -> String {
        if Feature::DeepMatrices.is_on(self.target) {
            self.require(Feature::DeepMatrices);
            let [low, high] = values.map(|value| self.register(value));
            let name = if half == Half::F16 { "f16" } else { "bf16" };
            return self.compute(
                Type::U32,
                &format!("cvt.rn.{name}x2.f32"),
                &format!("{high}, {low}"),
            );
        }
        let [low, high] = values.map(|value| {
            if half == Half::F16 {
                return self.with_half(value, Type::U16);
            }
            let float = self.register(value);
            let bits = self.copy(Type::U32, &float);
            let odd = self.compute(Type::U32, "bfe.u32", &format!("{bits}, 16, 1"));
            let biased = self.binary("add", Type::U32, &bits, &odd);
            let biased = self.binary("add", Type::U32, &biased, "0x7FFF");
            let rounded = self.binary("shr", Type::U32, &biased, "16");
            let is_nan = self.test("nan", Type::F32, &float, &float);
            self.select(Type::U32, &is_nan, "0x7FFF", &rounded)
        });
        self.compute(Type::U32, "prmt.b32", &format!("{low}, {high}, 0x5410"))
    }

    /// From a half's bits to a float, or back, through the 16-bit register that `cvt` needs.
    pub(super) fn with_half(&mut self, value: Value, to: Type) -> String {
        const DECLARATION: &str = "  .reg .b16 %half;\n";
        if !self.declarations.contains(DECLARATION) {
            self.declarations += DECLARATION;
        }
        let source = self.register(value);
        if to.is_float() {
            emit!(self, "cvt.u16.u32 %half, {source}");
            self.compute(to, "cvt.f32.f16", "%half")
        } else {
            emit!(self, "cvt.rn.f16.{} %half, {source}", exact(value.ty()));
            self.compute(to, "cvt.u32.u16", "%half")
        }
    }
}
