//! Bit counts, products of bytes, bit casts and selection.

use super::{Builtin, Call};
use crate::front::lower::value::{Num, Val};
use crate::front::lower::{Lowerer, Result};
use crate::ir::{Op, Type, Value};
use crate::request::Dtype;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin("cuda.popc .clz .ffs .brev intrinsics.clz", "x", |this, call| {
        let num = this.integer(&call.args[0])?;
        let result = this.bit_function(call.name, num.value);
        let dtype = if call.name == "ffs" { Dtype::U32 } else { num.dtype() };
        Ok(this.convert(Num::of(result), dtype).into())
    }),
    Builtin("cuda.dp4a", "a b c", Lowerer::dot_bytes),
    Builtin("cuda.selp intrinsics.select numpy.where", "predicate a b", Lowerer::select),
    Builtin("intrinsics.unlikely", "condition", |this, call| {
        let condition = this.real(&call.args[0])?.value;
        Ok(this.build.unary(Op::Unlikely, condition).into())
    }),
    Builtin("intrinsics.to_bits", "x", |this, call| {
        let value = this.real(&call.args[0])?.value;
        Ok(this.build.reinterpret(value, value.ty().unsigned()).into())
    }),
    Builtin("intrinsics.float32_from_bits .float64_from_bits", "bits", |this, call| {
        let ty = if call.name.starts_with("float32") { Type::F32 } else { Type::F64 };
        let bits = this.integer_as(&call.args[0], ty.unsigned())?;
        Ok(this.build.reinterpret(bits, ty).into())
    }),
    Builtin("intrinsics.mul_high", "a b", |this, call| {
        let (a, b) = (
            this.integer_as(&call.args[0], Type::U64)?,
            this.integer_as(&call.args[1], Type::U64)?,
        );
        Ok(this.build.binary(Op::MulHigh, a, b).into())
    }),
];

impl Lowerer {
    /// `popc`, `clz`, `ffs` or `brev`, within the width of the value's own type.
    pub(super) fn bit_function(&mut self, name: &str, value: Value) -> Value {
        let (build, ty) = (&mut self.build, value.ty());
        let own = build.cast(value, ty.unsigned());
        let bits = build.cast(own, if ty.bytes() == 8 { Type::U64 } else { Type::U32 });
        let padding = i128::from(bits.ty().bits() - ty.bits());
        match name {
            "clz" => {
                let zeros = build.emit(Op::LeadingZeros, &[bits], Type::I32);
                build.with(Op::Sub, zeros, padding)
            }
            "brev" => {
                let reversed = build.unary(Op::ReverseBits, bits);
                let reversed = build.with(Op::Shr, reversed, padding);
                build.cast(reversed, ty.unsigned())
            }
            "ffs" => {
                let reversed = build.unary(Op::ReverseBits, bits);
                let below = build.emit(Op::LeadingZeros, &[reversed], Type::I32);
                let (first, none) = (
                    build.with(Op::Add, below, 1),
                    build.test(Op::Eq, bits, Value::zero(bits.ty())),
                );
                build.select(none, Value::zero(Type::I32), first)
            }
            "popc" => build.emit(Op::CountOnes, &[bits], Type::I32),
            _ => unreachable!("`{name}` is not a bit function"),
        }
    }

    fn dot_bytes(&mut self, call: &Call) -> Result<Val> {
        let [a, b] = [0, 1].map(|at| self.argument(call, at, |this, val| this.four_bytes(val)));
        let (a, b) = (a?, b?);
        let sum = self.argument(call, 2, |this, val| this.integer_as(val, Type::I32))?;
        let is_signed = [a, b].iter().any(|word| word.ty() == Type::I32);
        let total = self.build.emit(Op::DotBytes, &[a, b, sum], Type::I32);
        Ok(self.build.cast(total, if is_signed { Type::I32 } else { Type::U32 }).into())
    }

    /// A word whose type says whether its bytes are signed, or a constant where that doesn't matter.
    fn four_bytes(&self, val: &Val) -> Result<Value> {
        let word = self.integer(val)?.value;
        match (word.ty(), word.as_int()) {
            (Type::I32 | Type::U32, _) => Ok(word),
            (_, Some(bytes)) if bytes & !0x7F7F_7F7F == 0 => Ok(Value::int(Type::U32, bytes)),
            _ => Err(self
                .error(format!("expected a word of four bytes, but this is {val}"))
                .help("convert it with `int32` if the bytes are signed, or else with `uint32`")
                .into()),
        }
    }

    /// The bits of `num` as another real type of the same size.
    pub(super) fn bit_cast(&mut self, num: Num, dtype: Dtype) -> Result<Val> {
        let plain = |dtype: Dtype| !dtype.is_complex() && dtype != Dtype::Bool;
        if num.dtype().size() != dtype.size() || !plain(num.dtype()) || !plain(dtype) {
            return self.fail(format!("{} can't be viewed as {}", Val::from(num), dtype.name()));
        }
        let stored = self.encode(num.value, num.dtype());
        let same_bits = self.build.reinterpret(stored, dtype.storage());
        Ok(Num::new(dtype, self.decode(same_bits, dtype)).into())
    }

    fn select(&mut self, call: &Call) -> Result<Val> {
        let condition = self.coerce(&call.args[0], Dtype::Bool)?.value;
        let (a, b) = (self.number(&call.args[1])?, self.number(&call.args[2])?);
        let kind = self.common_type(a, b)?;
        let (a, b) = (self.convert(a, kind), self.convert(b, kind));
        let imag = a.imag.zip(b.imag).map(|(x, y)| self.build.select(condition, x, y));
        Ok(Num { kind, value: self.build.select(condition, a.value, b.value), imag }.into())
    }
}
