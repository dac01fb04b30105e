//! Rust's operations on constant numbers. `None` means that the macro can't work one out.

use proc_macro2::Ident;
use syn::{BinOp, Lit};

use crate::constant::Value::{self, Bool, Float, Int};
use crate::constant::range;
use crate::element::primitive;

/// An `f32` is held as the `f64` of the same value. Rounding twice changes none of `+ - * / %`.
fn float(value: f64, ty: &'static str) -> Value {
    Float(if ty == "f32" { f64::from(value as f32) } else { value }, ty)
}

fn wrapped(value: i128, ty: &'static str) -> Value {
    let (least, most) = range(ty).into_inner();
    Int(value.wrapping_sub(least).rem_euclid(most - least + 1) + least, ty)
}

/// rustc refuses an overflow itself.
fn checked(value: Option<i128>, ty: &'static str) -> Option<Value> {
    value.filter(|value| range(ty).contains(value)).map(|value| Int(value, ty))
}

pub fn literal(lit: &Lit, wanted: Option<&'static str>) -> Option<Value> {
    let ty = if lit.suffix().is_empty() { wanted } else { Some(primitive(lit.suffix())?.0) };
    let real = |digits: &str| match ty {
        Some("f32") => digits.parse::<f32>().ok().map(|value| Float(value.into(), "f32")),
        _ => digits.parse().ok().map(|value| Float(value, "f64")),
    };
    match lit {
        Lit::Bool(value) => Some(Bool(value.value)),
        Lit::Str(text) => Some(Value::Str(text.value())),
        Lit::Byte(byte) => Some(Int(byte.value().into(), "u8")),
        Lit::Float(digits) => real(digits.base10_digits()),
        Lit::Int(digits) if ty.is_some_and(|ty| ty.starts_with('f')) => {
            real(digits.base10_digits())
        }
        Lit::Int(digits) => {
            let value =
                digits.base10_parse().ok().filter(|it: &i128| it.abs() <= u64::MAX.into())?;
            Some(Int(value, ty.filter(|&ty| ty != "bool").unwrap_or("i32")))
        }
        _ => None,
    }
}

pub fn negated(value: &Value) -> Option<Value> {
    match *value {
        Int(value, ty) => checked(value.checked_neg(), ty),
        Float(value, ty) => Some(Float(-value, ty)),
        _ => None,
    }
}

pub fn inverted(value: &Value) -> Option<Value> {
    match *value {
        Bool(value) => Some(Bool(!value)),
        Int(value, ty) => Some(wrapped(!value, ty)),
        _ => None,
    }
}

pub fn cast(value: &Value, to: &'static str) -> Option<Value> {
    let integer = match *value {
        _ if to == "bool" => return None,
        Float(value, _) if to.starts_with('f') => return Some(float(value, to)),
        Float(value, _) => (value as i128).clamp(*range(to).start(), *range(to).end()),
        Bool(value) => value.into(),
        Int(value, _) | Value::Variant(_, _, value) => value,
        _ => return None,
    };
    Some(match to {
        "f32" => Float((integer as f32).into(), to),
        "f64" => Float(integer as f64, to),
        _ => wrapped(integer, to),
    })
}

pub fn binary(op: BinOp, a: &Value, b: &Value) -> Option<Value> {
    use BinOp::*;
    let order = match (a, b) {
        (Int(a, _), Int(b, _)) => a.partial_cmp(b),
        (Float(a, _), Float(b, _)) => a.partial_cmp(b),
        (Bool(a), Bool(b)) => a.partial_cmp(b),
        _ => return None,
    };
    let holds = |test: fn(std::cmp::Ordering) -> bool| Some(Bool(order.is_some_and(test)));
    match (op, a, b) {
        (Eq(_), ..) => holds(|order| order.is_eq()),
        (Ne(_), ..) => Some(Bool(order.is_none_or(|order| order.is_ne()))),
        (Lt(_), ..) => holds(|order| order.is_lt()),
        (Le(_), ..) => holds(|order| order.is_le()),
        (Gt(_), ..) => holds(|order| order.is_gt()),
        (Ge(_), ..) => holds(|order| order.is_ge()),
        (And(_) | BitAnd(_), Bool(a), Bool(b)) => Some(Bool(a & b)),
        (Or(_) | BitOr(_), Bool(a), Bool(b)) => Some(Bool(a | b)),
        (BitXor(_), Bool(a), Bool(b)) => Some(Bool(a ^ b)),
        (Shl(_), &Int(a, ty), &Int(b @ 0..64, _)) => Some(wrapped(a << b, ty)),
        (Shr(_), &Int(a, ty), &Int(b @ 0..64, _)) => Some(Int(a >> b, ty)),
        (_, &Int(a, ty), &Int(b, _)) => checked(
            match op {
                Add(_) => a.checked_add(b),
                Sub(_) => a.checked_sub(b),
                Mul(_) => a.checked_mul(b),
                Div(_) => a.checked_div(b),
                Rem(_) => a.checked_rem(b),
                BitAnd(_) => Some(a & b),
                BitOr(_) => Some(a | b),
                BitXor(_) => Some(a ^ b),
                _ => None,
            },
            ty,
        ),
        (Add(_), &Float(a, ty), &Float(b, _)) => Some(float(a + b, ty)),
        (Sub(_), &Float(a, ty), &Float(b, _)) => Some(float(a - b, ty)),
        (Mul(_), &Float(a, ty), &Float(b, _)) => Some(float(a * b, ty)),
        (Div(_), &Float(a, ty), &Float(b, _)) => Some(float(a / b, ty)),
        (Rem(_), &Float(a, ty), &Float(b, _)) => Some(float(a % b, ty)),
        _ => None,
    }
}

pub fn method(receiver: &Value, name: &str, arguments: &[Value]) -> Option<Value> {
    match (name, receiver, arguments) {
        ("len", Value::Array(items), []) => Some(Int(items.len() as i128, "usize")),
        ("pow", &Int(a, ty), &[Int(b, _)]) => checked(a.checked_pow(b.try_into().ok()?), ty),
        ("abs", &Int(a, ty), []) => checked(a.checked_abs(), ty),
        ("ilog2", &Int(a, _), []) => Some(Int(a.checked_ilog2()?.into(), "u32")),
        ("div_ceil", &Int(a @ 0.., ty), &[Int(b @ 1.., _)]) => checked(Some((a + b - 1) / b), ty),
        ("next_power_of_two", &Int(a @ 0.., ty), []) => {
            checked(a.cast_unsigned().next_power_of_two().try_into().ok(), ty)
        }
        ("abs", &Float(a, ty), []) => Some(Float(a.abs(), ty)),
        ("recip", &Float(a, ty), []) => Some(float(a.recip(), ty)),
        ("min", &Float(a, ty), &[Float(b, _)]) => Some(Float(a.min(b), ty)),
        ("max", &Float(a, ty), &[Float(b, _)]) => Some(Float(a.max(b), ty)),
        _ => None,
    }
}

/// The float constant with one of these names, from `f32` or `f64` and the modules after them.
macro_rules! float_named {
    ($name:expr, $ty:expr, $single:path, $double:path: $($known:ident)*) => {{
        use {$double as double, $single as single};
        match ($name.to_string().as_str(), $ty) {
            $((stringify!($known), "f32") => Some(Float(single::$known.into(), "f32")),
            (stringify!($known), "f64") => Some(Float(double::$known, "f64")),)*
            _ => None,
        }
    }};
}

/// A constant of `std::f32::consts` or `std::f64::consts`.
pub fn of_math(name: &Ident, ty: &str) -> Option<Value> {
    float_named!(name, ty, std::f32::consts, std::f64::consts:
        PI TAU E SQRT_2 FRAC_1_SQRT_2 FRAC_1_PI FRAC_2_PI FRAC_2_SQRT_PI FRAC_PI_2 FRAC_PI_3
        FRAC_PI_4 FRAC_PI_6 FRAC_PI_8 LN_2 LN_10 LOG2_E LOG2_10 LOG10_E LOG10_2)
}

/// A constant such as `u8::MAX`.
pub fn limit(name: &Ident, ty: &'static str) -> Option<Value> {
    if !ty.starts_with(['i', 'u']) {
        return float_named!(name, ty, std::primitive::f32, std::primitive::f64:
            MIN MAX EPSILON MIN_POSITIVE INFINITY NEG_INFINITY NAN);
    }
    let (least, most) = range(ty).into_inner();
    match name.to_string().as_str() {
        "MIN" => Some(Int(least, ty)),
        "MAX" => Some(Int(most, ty)),
        "BITS" => Some(Int((most - least + 1).ilog2().into(), "u32")),
        _ => None,
    }
}
