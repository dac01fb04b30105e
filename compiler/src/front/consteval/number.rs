//! Arithmetic on Python's numbers and NumPy's scalars.

use std::cmp::Ordering;
use std::rc::Rc;

use super::dtype::{self, kind};
use super::{EnumKind, Object, Result, refuse};
use crate::front::syntax::ast::{BinOp, UnaryOp};
use crate::request::Dtype;

pub(super) fn checked(value: Option<i128>) -> Result<Object> {
    value.map_or_else(
        || refuse("this integer needs more than the limit of 128 bits"),
        |it| Ok(Object::Int(it)),
    )
}

/// The type that NumPy gives a number on its own.
pub(super) fn dtype_of(number: &Object) -> Result<Dtype> {
    Ok(match number {
        Object::Typed(dtype, _) => *dtype,
        Object::Bool(_) => Dtype::Bool,
        Object::Int(value) if *value > i64::MAX.into() => Dtype::U64,
        Object::Int(_) => Dtype::I64,
        Object::Float(_) => Dtype::F64,
        Object::Complex(..) => Dtype::C128,
        Object::Member(member) if number.is_number() => return dtype_of(&member.value),
        other => return other.is_not("a number"),
    })
}

/// `np.float32(number)` and its kin.
pub(super) fn convert(number: &Object, dtype: Dtype) -> Result<Object> {
    Ok(Object::Typed(dtype, Rc::new(cast(number, dtype)?)))
}

/// The plain number that `dtype` holds for `number`.
pub(super) fn cast(number: &Object, dtype: Dtype) -> Result<Object> {
    Ok(match kind(dtype) {
        'b' => Object::Bool(number.complex()? != (0.0, 0.0)),
        'f' => Object::Float(rounded(number.real()?, dtype)),
        'c' => {
            let ((real, imag), part) = (number.complex()?, dtype::real_part(dtype));
            Object::Complex(rounded(real, part), rounded(imag, part))
        }
        _ => {
            let (value, (min, max)) = (truncated(number)?, dtype::bounds(dtype));
            let wraps = matches!(number, Object::Typed(from, _) if kind(*from) != 'f');
            if !wraps && !(min..=max).contains(&value) {
                return refuse(format!("{value} is out of bounds for {}", dtype::name(dtype)));
            }
            Object::Int(wrapped(value, dtype))
        }
    })
}

fn wrapped(value: i128, dtype: Dtype) -> i128 {
    let (min, max) = dtype::bounds(dtype);
    (value.wrapping_sub(min) & (max - min)) + min
}

fn rounded(value: f64, dtype: Dtype) -> f64 {
    // Rounding to odd first keeps the second rounding right.
    let narrow = value as f32;
    let toward_zero = narrow.to_bits() - u32::from(f64::from(narrow).abs() > value.abs());
    let odd = f32::from_bits(toward_zero | u32::from(f64::from(narrow) != value));
    match dtype {
        Dtype::F16 => half::f16::from_f32(odd).to_f64(),
        Dtype::BF16 => half::bf16::from_f32(odd).to_f64(),
        Dtype::F32 => narrow.into(),
        _ => value,
    }
}

/// `int(number)`
pub(super) fn truncated(number: &Object) -> Result<i128> {
    match *number.plain() {
        Object::Float(value) if value.abs() < i128::MAX as f64 => Ok(value as i128),
        Object::Float(value) => refuse(format!("{value:e} can't be made an integer")),
        _ => number.integer(),
    }
}

/// NumPy 2's common type, in which a Python number yields. `None` for two Python numbers.
pub(super) fn common_type(a: &Object, b: &Object) -> Result<Option<Dtype>> {
    let (strong, weak) = match (a, b) {
        (Object::Typed(a, _), Object::Typed(b, _)) => return Ok(Some(dtype::promote(*a, *b))),
        // NumPy versions differ on whether it yields.
        (Object::Typed(..), member @ Object::Member(_))
        | (member @ Object::Member(_), Object::Typed(..)) => {
            return member.is_not("a plain number");
        }
        (Object::Typed(strong, _), weak) | (weak, Object::Typed(strong, _)) => {
            (*strong, dtype_of(weak)?)
        }
        _ => return Ok(None),
    };
    Ok(Some(match (kind(strong), kind(weak)) {
        ('f', 'c') => dtype::promote(strong, Dtype::C64),
        ('b', _) | ('i' | 'u', 'f' | 'c') => weak,
        _ => strong,
    }))
}

pub(super) fn binary(op: BinOp, a: &Object, b: &Object) -> Result<Object> {
    match common_type(a, b)? {
        Some(dtype) => typed_binary(op, a, b, dtype),
        None => match (a, b) {
            (&Object::Bool(a), &Object::Bool(b))
                if matches!(op, BinOp::And | BinOp::Or | BinOp::Xor) =>
            {
                Ok(Object::Bool(integers(op, a.into(), b.into())?.truth()?))
            }
            (Object::Bool(_) | Object::Int(_), Object::Bool(_) | Object::Int(_)) => {
                integers(op, a.integer()?, b.integer()?)
            }
            (Object::Complex(..), _) | (_, Object::Complex(..)) => {
                complexes(op, a.complex()?, b.complex()?)
            }
            _ => python_floats(op, a.real()?, b.real()?),
        },
    }
}

fn typed_binary(op: BinOp, a: &Object, b: &Object, common: Dtype) -> Result<Object> {
    let dtype = match (kind(common), op) {
        ('b' | 'i' | 'u', BinOp::Div) => Dtype::F64,
        ('b', BinOp::Sub) => return refuse("NumPy's bools can't be subtracted"),
        ('b', BinOp::FloorDiv | BinOp::Mod | BinOp::Pow | BinOp::Shl | BinOp::Shr) => Dtype::I8,
        _ => common,
    };
    let (a, b) = (cast(a, dtype)?, cast(b, dtype)?);
    let result = match kind(dtype) {
        'f' => Object::Float(floats(op, a.real()?, b.real()?)?),
        'c' => complexes(op, a.complex()?, b.complex()?)?,
        'b' => integers(op, a.integer()?, b.integer()?)?,
        _ => Object::Int(wrapped(wrapping(op, a.integer()?, b.integer()?)?, dtype)),
    };
    convert(&result, dtype)
}

/// A result whose low 64 bits are right.
fn wrapping(op: BinOp, a: i128, b: i128) -> Result<i128> {
    Ok(match op {
        BinOp::Mul => a.wrapping_mul(b),
        BinOp::Pow => match u32::try_from(b) {
            Ok(exponent) => a.wrapping_pow(exponent),
            Err(_) => return refuse("this exponent is out of range for NumPy's integers"),
        },
        BinOp::Shl if b >= 0 => a << b.min(64),
        BinOp::FloorDiv | BinOp::Mod if b == 0 => 0,
        _ => integers(op, a, b)?.integer()?,
    })
}

fn integers(op: BinOp, a: i128, b: i128) -> Result<Object> {
    let inexact = || a.checked_rem(b).is_some_and(|rest| rest != 0) && (a < 0) != (b < 0);
    checked(match op {
        BinOp::Div | BinOp::FloorDiv | BinOp::Mod if b == 0 => {
            return refuse("this divides by zero");
        }
        BinOp::Shl | BinOp::Shr if b < 0 => return refuse("this shift count is negative"),
        BinOp::Pow if b < 0 => return python_floats(op, a as f64, b as f64),
        BinOp::Div => return Ok(Object::Float(quotient(a, b))),
        BinOp::Add => a.checked_add(b),
        BinOp::Sub => a.checked_sub(b),
        BinOp::Mul => a.checked_mul(b),
        BinOp::FloorDiv => a.checked_div(b).map(|it| it - i128::from(inexact())),
        BinOp::Mod => Some(a.wrapping_rem(b) + if inexact() { b } else { 0 }),
        BinOp::Pow => b.try_into().ok().and_then(|exponent| a.checked_pow(exponent)),
        BinOp::Shl => {
            Some(a << b.min(127)).filter(|it| it >> b.min(127) == a && (b < 128 || a == 0))
        }
        BinOp::Shr => Some(a >> b.min(127)),
        BinOp::And => Some(a & b),
        BinOp::Or => Some(a | b),
        BinOp::Xor => Some(a ^ b),
        BinOp::MatMul => return unsupported(op, "numbers"),
    })
}

/// `a / b`, rounded once.
fn quotient(a: i128, b: i128) -> f64 {
    let (dividend, divisor) = (a.unsigned_abs(), b.unsigned_abs());
    let (mut digits, mut rest, mut exponent) = (dividend / divisor, dividend % divisor, 0);
    while rest != 0 && digits < 1 << 56 {
        digits = 2 * digits + 2 * rest / divisor;
        rest = 2 * rest % divisor;
        exponent -= 1;
    }
    let size = libm::ldexp((digits | u128::from(rest != 0)) as f64, exponent);
    if (a < 0) != (b < 0) { -size } else { size }
}

fn python_floats(op: BinOp, a: f64, b: f64) -> Result<Object> {
    let result = floats(op, a, b)?;
    match op {
        BinOp::Div | BinOp::FloorDiv | BinOp::Mod if b == 0.0 => refuse("this divides by zero"),
        BinOp::Pow if a.is_finite() && b.is_finite() && !result.is_finite() => {
            refuse("this power has no finite real value")
        }
        _ => Ok(Object::Float(result)),
    }
}

fn floats(op: BinOp, a: f64, b: f64) -> Result<f64> {
    let rest = || a % b;
    let overshoots = || rest() != 0.0 && (rest() < 0.0) != (b < 0.0);
    Ok(match op {
        BinOp::Add => a + b,
        BinOp::Sub => a - b,
        BinOp::Mul => a * b,
        BinOp::Div => a / b,
        BinOp::FloorDiv if b == 0.0 => a / b,
        BinOp::FloorDiv => match (a - rest()) / b - f64::from(overshoots()) {
            0.0 => 0f64.copysign(a / b),
            near => near.floor() + f64::from(near - near.floor() > 0.5),
        },
        BinOp::Mod if overshoots() => rest() + b,
        BinOp::Mod => rest().copysign(b),
        BinOp::Pow => a.powf(b),
        _ => return unsupported(op, "floats"),
    })
}

fn complexes(op: BinOp, a: (f64, f64), b: (f64, f64)) -> Result<Object> {
    let times = |a: (f64, f64), b: (f64, f64)| (a.0 * b.0 - a.1 * b.1, a.0 * b.1 + a.1 * b.0);
    let (real, imag) = match op {
        BinOp::Add => (a.0 + b.0, a.1 + b.1),
        BinOp::Sub => (a.0 - b.0, a.1 - b.1),
        BinOp::Mul => times(a, b),
        BinOp::Div if b == (0.0, 0.0) => return refuse("this divides by zero"),
        BinOp::Div if b.0.abs() >= b.1.abs() => {
            let ratio = b.1 / b.0;
            let scale = b.0 + b.1 * ratio;
            ((a.0 + a.1 * ratio) / scale, (a.1 - a.0 * ratio) / scale)
        }
        BinOp::Div => {
            let ratio = b.0 / b.1;
            let scale = b.0 * ratio + b.1;
            ((a.0 * ratio + a.1) / scale, (a.1 * ratio - a.0) / scale)
        }
        BinOp::Pow if b.1 == 0.0 && b.0.fract() == 0.0 && b.0.abs() <= 100.0 => {
            let (mut power, mut square) = ((1.0, 0.0), a);
            for bit in 0..7 {
                if (b.0.abs() as u32) >> bit & 1 == 1 {
                    power = times(power, square);
                }
                square = times(square, square);
            }
            if b.0 < 0.0 {
                return complexes(BinOp::Div, (1.0, 0.0), power);
            }
            power
        }
        _ => return unsupported(op, "these complex numbers"),
    };
    Ok(Object::Complex(real, imag))
}

fn unsupported<T>(op: BinOp, operands: &str) -> Result<T> {
    refuse(format!("`{}` can't be applied to {operands}", op.symbol()))
}

pub(super) fn unary(op: UnaryOp, number: &Object) -> Result<Object> {
    Ok(match (op, number) {
        (UnaryOp::Not, _) => Object::Bool(!number.truth()?),
        (UnaryOp::Invert, Object::Typed(Dtype::Bool, _)) => {
            convert(&Object::Bool(!number.truth()?), Dtype::Bool)?
        }
        (UnaryOp::Invert, Object::Member(member)) if member.kind != EnumKind::Int => {
            return refuse("`~` on a flag depends on the version of Python");
        }
        (_, Object::Typed(Dtype::Bool, _)) => return refuse("NumPy's bools have no sign"),
        (_, Object::Typed(dtype, value)) => retyped(unary(op, value)?, *dtype),
        (UnaryOp::Invert, _) => Object::Int(!number.integer()?),
        (UnaryOp::Plus, Object::Float(_) | Object::Complex(..)) => number.clone(),
        (UnaryOp::Plus, _) => Object::Int(number.integer()?),
        (UnaryOp::Minus, Object::Float(value)) => Object::Float(-value),
        (UnaryOp::Minus, Object::Complex(real, imag)) => Object::Complex(-real, -imag),
        (UnaryOp::Minus, _) => checked(number.integer()?.checked_neg())?,
    })
}

fn retyped(value: Object, dtype: Dtype) -> Object {
    let value = match value {
        Object::Int(value) if dtype == Dtype::Bool => Object::Bool(value != 0),
        Object::Int(value) => Object::Int(wrapped(value, dtype)),
        Object::Float(value) => Object::Float(rounded(value, dtype)),
        other => other,
    };
    Object::Typed(dtype, Rc::new(value))
}

pub(super) fn absolute(number: &Object) -> Result<Object> {
    match number {
        Object::Typed(dtype, value) => Ok(retyped(absolute(value)?, dtype::real_part(*dtype))),
        Object::Float(value) => Ok(Object::Float(value.abs())),
        Object::Complex(real, imag) => Ok(Object::Float(real.hypot(*imag))),
        _ => checked(number.integer()?.checked_abs()),
    }
}

/// `None` if a NaN or unequal complex numbers leave them unordered.
pub(super) fn order(a: &Object, b: &Object) -> Result<Option<Ordering>> {
    let [a, b] = [a, b].map(|it| if let Object::Member(_) = it { it.plain() } else { it });
    if let Some(dtype) = common_type(a, b)?.filter(|&it| matches!(kind(it), 'f' | 'c'))
        && (a.integer().is_err() || b.integer().is_err())
    {
        return order(&cast(a, dtype)?, &cast(b, dtype)?);
    }
    Ok(match (a.plain(), b.plain()) {
        (Object::Complex(..), _) | (_, Object::Complex(..)) => {
            (a.complex()? == b.complex()?).then_some(Ordering::Equal)
        }
        (Object::Float(a), Object::Float(b)) => a.partial_cmp(b),
        (Object::Float(_), _) => order(b.plain(), a.plain())?.map(Ordering::reverse),
        (_, &Object::Float(float)) => {
            let integer = a.integer()?;
            (integer as f64).partial_cmp(&float).map(|it| it.then(integer.cmp(&(float as i128))))
        }
        _ => Some(a.integer()?.cmp(&b.integer()?)),
    })
}
