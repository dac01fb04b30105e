//! Each pure operation of a listing, as a function on the bits of registers.

use crate::cpu::{Float, Integer, Piece, flushed_sum, from_half, to_half};

/// It ignores the operands that it doesn't have.
pub(super) type Function = fn(u64, u64, u64) -> u64;

/// A type that a register can hold.
trait Bits {
    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! bits {
    ($($ty:ty: |$bits:ident| $of:expr, |$value:ident| $to:expr;)*) => {$(
        impl Bits for $ty {
            #[inline(always)]
            fn of($bits: u64) -> Self {
                $of
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                let $value = self;
                $to as u64
            }
        }
    )*};
}

bits! {
    bool: |bits| bits != 0, |value| value;
    u8: |bits| bits as u8, |value| value;
    u16: |bits| bits as u16, |value| value;
    u32: |bits| bits as u32, |value| value;
    u64: |bits| bits, |value| value;
    i8: |bits| bits as i8, |value| value as u8;
    i16: |bits| bits as i16, |value| value as u16;
    i32: |bits| bits as i32, |value| value as u32;
    i64: |bits| bits as i64, |value| value;
    f32: |bits| f32::from_bits(bits as u32), |value| value.to_bits();
    f64: |bits| f64::from_bits(bits), |value| value.to_bits();
}

/// Returns the function of this name, if it is one of those listed. Its operands are of type `$ty`.
macro_rules! table {
    ($name:expr, $ty:ty, |$a:ident, $b:ident, $c:ident| $($key:expr => $value:expr,)*) => {
        $(if $name == $key {
            #[allow(unused_variables, clippy::unnecessary_cast, reason = "all rows have one form")]
            return Some(|a, b, c| {
                let ($a, $b, $c) = (<$ty>::of(a), <$ty>::of(b), <$ty>::of(c));
                Bits::bits($value)
            });
        })*
    };
}

macro_rules! casts {
    ($name:expr, $ty:ty) => {{
        table! { $name, $ty, |a, b, c|
            "cast.i8" => a as i8, "cast.i16" => a as i16, "cast.i32" => a as i32,
            "cast.u8" => a as u8, "cast.u16" => a as u16, "cast.u32" => a as u32,
            "cast.i64" => a as i64, "cast.u64" => a as u64,
            "cast.f32" => a as f32, "cast.f64" => a as f64,
        }
    }};
}

macro_rules! numbers {
    ($name:expr, $ty:ty) => {
        table! { $name, $ty, |a, b, c| "lt" => a < b, "le" => a <= b, "eq" => a == b, "ne" => a != b, }
        casts!($name, $ty);
    };
}

macro_rules! integers {
    ($name:expr, $ty:ty, $unsigned:ty) => {{
        table! { $name, $ty, |a, b, c|
            "add" => a.wrapping_add(b),
            "sub" => a.wrapping_sub(b),
            "mul" => a.wrapping_mul(b),
            "within" => (a as $unsigned) < (b as $unsigned),
            "wrap" => if a < <$ty>::of(0) { a.wrapping_add(b) } else { a },
            "div" => a.floor_div(b),
            "rem" => a.floor_rem(b),
            "mul_high" => a.mul_high(b),
            "neg" => a.wrapping_neg(),
            "min" => a.min(b),
            "max" => a.max(b),
            "not" => !a,
            "shl" => a.unbounded_shl(b as u32),
            "shr" => a.unbounded_shr(b as u32),
            "count_ones" => a.count_ones(),
            "leading_zeros" => a.leading_zeros(),
            "reverse_bits" => a.reverse_bits(),
            "compare_swap" => if a == b { c } else { a },
        }
        numbers!($name, $ty);
    }};
}

macro_rules! floats {
    ($name:expr, $ty:ty) => {{
        table! { $name, $ty, |a, b, c|
            "fma" => a.mul_add(b, c),
            "add" => a + b,
            "sub" => a - b,
            "mul" => a * b,
            "div" => a / b,
            "neg" => -a,
            "min" => a.least(b),
            "max" => a.greatest(b),
            "abs" => a.abs(),
            "copy_sign" => a.copysign(b),
            "sqrt" => a.sqrt(),
            "round.down" => a.floor(),
            "round.up" => a.ceil(),
            "round.towardzero" => a.trunc(),
            "round.nearesteven" => a.round_ties_even(),
            "to_half" => to_half(a as f64),
        }
        numbers!($name, $ty);
    }};
}

/// The operation of this name, whose first operand has the type `ty`. Those of atomics take the
/// old value first.
pub(super) fn function(name: &str, ty: &str) -> Option<Function> {
    if ty == "bool" {
        table! { name, u8, |a, b, c| "load" => a != 0, "not" => a == 0, }
    }
    table! { name, u64, |a, b, c|
        "copy" => a,
        "and" => a & b,
        "load" => a,
        "select" => if a != 0 { b } else { c },
        "or" => a | b,
        "xor" => a ^ b,
        "bitcast" => a,
        "exchange" => b,
        "store" => b,
    }
    match ty {
        "i64" => integers!(name, i64, u64),
        "u64" => integers!(name, u64, u64),
        "i32" => integers!(name, i32, u32),
        "u32" => integers!(name, u32, u32),
        "f32" => floats!(name, f32),
        "f64" => floats!(name, f64),
        _ => {}
    }
    rare_function(name, ty)
}

fn rare_function(name: &str, ty: &str) -> Option<Function> {
    table! { name, f32, |a, b, c|
        "flushed_sum" => flushed_sum(a, b),
        "approximate.reciprocal" => a.recip(),
        "approximate.sqrt" => a.sqrt(),
        "approximate.exp2" => a.exp2(),
        "approximate.log2" => a.log2(),
        "approximate.sin" => a.sin(),
        "approximate.cos" => a.cos(),
    }
    table! { name, u32, |a, b, c|
        "from_half" => from_half(a as u16),
        "increment" => if a >= b { 0 } else { a + 1 },
        "decrement" => if a == 0 || a > b { b } else { a - 1 },
    }
    match ty {
        "i8" => casts!(name, i8),
        "i16" => casts!(name, i16),
        "bool" | "u8" | "u16" => casts!(name, u16),
        _ => {}
    }
    None
}

pub(super) fn bytes(ty: &str) -> Option<i64> {
    if ty == "bool" { Some(1) } else { Some(ty[1..].parse::<i64>().ok()? / 8) }
}

/// How `print` shows an operand of this type.
pub(super) fn piece(ty: &str) -> Option<fn(u64) -> Piece> {
    Some(match ty {
        "bool" => |bits| Piece::Bool(bool::of(bits)),
        "i64" => |bits| Piece::Integer(i64::of(bits).into()),
        "u64" => |bits| Piece::Integer(bits.into()),
        "f64" => |bits| Piece::Float(f64::of(bits)),
        _ => return None,
    })
}

/// The lane that a shuffle reads, which is past 31 where a lane keeps its own value.
pub(super) fn source_lane(mode: &str) -> Option<fn(u32, u32) -> u32> {
    Some(match mode {
        "index" => |_, lane| lane,
        "up" => u32::wrapping_sub,
        "down" => |own, distance| own + distance,
        "xor" => |own, flips| own ^ flips,
        _ => return None,
    })
}
