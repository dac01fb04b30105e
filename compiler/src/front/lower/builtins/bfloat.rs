//! The conversions of `cuda.bf16`, by CUDA's names and by Numba's.

use super::{Builtin, Call};
use crate::front::lower::value::{Num, Val};
use crate::front::lower::{Lowerer, Result};
use crate::front::syntax::ast::CmpOp;
use crate::ir::{Op, Rounding, Type, Value};
use crate::request::Dtype;

/// Each name with each rounding mode.
macro_rules! rounded {
    ($($name:literal)*) => {
        concat!($(" .", $name, "_rn .", $name, "_rz .", $name, "_rd .", $name, "_ru"),*)
    };
}

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin(
        concat!(
            "cuda.bf16.float2bfloat16 .double2bfloat16 .float32_to_bfloat16 .float64_to_bfloat16",
            rounded!("float2bfloat16" "short2bfloat16" "ushort2bfloat16" "int2bfloat16" "uint2bfloat16"),
            rounded!("ll2bfloat16" "ull2bfloat16" "float32_to_bfloat16" "int16_to_bfloat16"),
            rounded!("uint16_to_bfloat16" "int32_to_bfloat16" "uint32_to_bfloat16"),
            rounded!("int64_to_bfloat16" "uint64_to_bfloat16"),
        ),
        "x",
        Lowerer::round_to_bfloat,
    ),
    Builtin(
        concat!(
            "cuda.bf16.bfloat162float .bfloat16_to_float32 .bfloat162char_rz .bfloat162uchar_rz",
            " .bfloat16_to_int8_rz .bfloat16_to_uint8_rz",
            rounded!("bfloat162short" "bfloat162ushort" "bfloat162int" "bfloat162uint" "bfloat162ll"),
            rounded!("bfloat162ull" "bfloat16_to_int16" "bfloat16_to_uint16" "bfloat16_to_int32"),
            rounded!("bfloat16_to_uint32" "bfloat16_to_int64" "bfloat16_to_uint64"),
        ),
        "x",
        Lowerer::convert_bfloat,
    ),
    Builtin(
        "cuda.bf16.bfloat16_as_short .bfloat16_as_ushort .short_as_bfloat16 .ushort_as_bfloat16 \
         .bfloat16_as_int16 .bfloat16_as_uint16 .int16_as_bfloat16 .uint16_as_bfloat16",
        "x",
        |this, call| {
            let (other, _) = parse(call.name);
            let [from, to] = if call.name.starts_with('b') {
                [Dtype::BF16, other]
            } else {
                [other, Dtype::BF16]
            };
            let num = this.coerce(&call.args[0], from)?;
            this.bit_cast(num, to)
        },
    ),
];

/// The type other than `bfloat16` that a name has, and its rounding.
fn parse(name: &str) -> (Dtype, Rounding) {
    let (types, rounding) = match name.rsplit_once('_') {
        Some((types, "rz")) => (types, Rounding::TowardZero),
        Some((types, "rd")) => (types, Rounding::Down),
        Some((types, "ru")) => (types, Rounding::Up),
        _ => (name.trim_end_matches("_rn"), Rounding::NearestEven),
    };
    let links = ["_to_", "_as_", "2"].into_iter();
    let mut others = links.filter_map(|link| {
        let after = types.strip_prefix("bfloat16").and_then(|rest| rest.strip_prefix(link));
        after.or_else(|| types.strip_suffix("bfloat16")?.strip_suffix(link))
    });
    let dtype = match others.next().unwrap_or_default() {
        "char" | "int8" => Dtype::I8,
        "uchar" | "uint8" => Dtype::U8,
        "short" | "int16" => Dtype::I16,
        "ushort" | "uint16" => Dtype::U16,
        "int" | "int32" => Dtype::I32,
        "uint" | "uint32" => Dtype::U32,
        "ll" | "int64" => Dtype::I64,
        "ull" | "uint64" => Dtype::U64,
        "float" | "float32" => Dtype::F32,
        "double" | "float64" => Dtype::F64,
        _ => unreachable!("`{name}` names no type"),
    };
    (dtype, rounding)
}

impl Lowerer {
    /// Takes the nearest, and steps back if that is on the wrong side.
    fn round_to_bfloat(&mut self, call: &Call) -> Result<Val> {
        let (dtype, rounding) = parse(call.name);
        let exact = self.coerce(&call.args[0], dtype)?;
        let near = self.convert(exact, Dtype::BF16);
        let toward = match rounding {
            Rounding::NearestEven => return Ok(near.into()),
            Rounding::TowardZero => 0.0,
            Rounding::Down => f64::NEG_INFINITY,
            Rounding::Up => f64::INFINITY,
        };
        let [is_above, is_below] = self.sides(near, exact)?;
        let is_wrong = match rounding {
            Rounding::Down => is_above,
            Rounding::Up => is_below,
            _ => {
                let is_positive = self.build.test(Op::Lt, Value::zero(Type::F32), near.value);
                let is_negative = self.build.test(Op::Lt, near.value, Value::zero(Type::F32));
                let is_too_low = self.build.binary(Op::And, is_negative, is_below);
                self.build.select(is_positive, is_above, is_too_low)
            }
        };
        let goal = Num::new(Dtype::BF16, Value::float(Type::F32, toward));
        let next = self.math("nextafter", &[near.into(), goal.into()])?;
        let value = self.build.select(is_wrong, self.real(&next)?.value, near.value);
        Ok(Num { value, ..near }.into())
    }

    /// Whether `near` is above `exact`, and whether it is below.
    fn sides(&mut self, near: Num, exact: Num) -> Result<[Value; 2]> {
        let back =
            self.convert(near, if exact.dtype().size() < 4 { Dtype::I32 } else { exact.dtype() });
        let [is_above, is_below] =
            [CmpOp::Gt, CmpOp::Lt].map(|op| self.compare(op, &back.into(), &exact.into()));
        if !exact.dtype().is_integral() {
            return Ok([is_above?, is_below?]);
        }
        // The way back saturates.
        let limit = Value::float(Type::F32, (back.value.ty().bounds().1 + 1) as f64);
        let is_past = self.build.test(Op::Le, limit, near.value);
        Ok([self.build.binary(Op::Or, is_above?, is_past), is_below?])
    }

    /// Integers saturate. As in CUDA, NaN gives 0, or in 64 bits the highest bit alone.
    fn convert_bfloat(&mut self, call: &Call) -> Result<Val> {
        let (dtype, rounding) = parse(call.name);
        let x = self.coerce(&call.args[0], Dtype::BF16)?.value;
        if dtype == Dtype::F32 {
            return Ok(x.into());
        }
        let (build, ty) = (&mut self.build, dtype.register());
        let whole = build.unary(Op::Round(rounding), x);
        let mut result = build.cast(whole, if ty.bytes() < 4 { Type::I32 } else { ty });
        if ty.bytes() < 4 {
            let raised = build.with(Op::Max, result, ty.bounds().0);
            let clamped = build.with(Op::Min, raised, ty.bounds().1);
            result = build.cast(clamped, ty);
        } else if ty.bytes() == 8 {
            let is_nan = build.test(Op::Ne, x, x);
            result = build.select(is_nan, Value::int(ty, 1 << 63), result);
        }
        Ok(Num::new(dtype, result).into())
    }
}
