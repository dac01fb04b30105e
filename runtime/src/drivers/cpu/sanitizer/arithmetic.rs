//! Each pure operation of the bytecode, as a function on the bits of registers.

use crate::abi::bytecode::{AccessOp, Arithmetic, Space};
use crate::abi::{Approximation, AtomicOp, Half, HalfOp, Rounding, Type};
use crate::drivers::cpu::{
    Float, Halves, Integer, Piece, dot_bytes, flushed_sum, from_half, permute_bytes, round_pair,
    to_half,
};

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

/// The function that gives `$value`, if `$ty` is one of the types listed, which its operands have.
macro_rules! typed {
    ($ty:expr, integers, $($rest:tt)*) => { typed!($ty, [I32 i32, I64 i64, U32 u32, U64 u64], $($rest)*) };
    ($ty:expr, floats, $($rest:tt)*) => { typed!($ty, [F32 f32, F64 f64], $($rest)*) };
    ($ty:expr, numbers, $($rest:tt)*) => {
        typed!($ty, integers, $($rest)*).or(typed!($ty, floats, $($rest)*))
    };
    ($ty:expr, all, $($rest:tt)*) => {
        typed!($ty, [Bool u8, I8 i8, I16 i16, U8 u8, U16 u16], $($rest)*).or(typed!($ty, numbers, $($rest)*))
    };
    ($ty:expr, [$($name:ident $rust:ty),*], |$a:pat_param, $b:pat_param, $c:pat_param| $value:expr) => {
        match $ty {
            $(Type::$name => Some::<Function>(|a, b, c| {
                let ($a, $b, $c) = (<$rust>::of(a), <$rust>::of(b), <$rust>::of(c));
                Bits::bits($value)
            }),)*
            _ => None,
        }
    };
}

/// The operation whose first operand has the type `ty`, unless there is none.
#[allow(
    unused_comparisons,
    clippy::absurd_extreme_comparisons,
    clippy::unnecessary_cast,
    reason = "one row serves all types"
)]
pub(super) fn function(op: Arithmetic, ty: Type) -> Option<Function> {
    use Arithmetic::*;
    let float = ty.is_float();
    match op {
        Copy => Some(|a, _, _| a),
        Add if float => typed!(ty, floats, |a, b, _| a + b),
        Sub if float => typed!(ty, floats, |a, b, _| a - b),
        Mul if float => typed!(ty, floats, |a, b, _| a * b),
        Div if float => typed!(ty, floats, |a, b, _| a / b),
        Neg if float => typed!(ty, floats, |a, _, _| -a),
        Min if float => typed!(ty, floats, |a, b, _| a.least(b)),
        Max if float => typed!(ty, floats, |a, b, _| a.greatest(b)),
        Add => typed!(ty, integers, |a, b, _| a.wrapping_add(b)),
        Sub => typed!(ty, integers, |a, b, _| a.wrapping_sub(b)),
        Mul => typed!(ty, integers, |a, b, _| a.wrapping_mul(b)),
        Div => typed!(ty, integers, |a, b, _| a.floor_div(b)),
        Neg => typed!(ty, integers, |a, _, _| a.wrapping_neg()),
        Min => typed!(ty, integers, |a, b, _| a.min(b)),
        Max => typed!(ty, integers, |a, b, _| a.max(b)),
        Rem => typed!(ty, integers, |a, b, _| a.floor_rem(b)),
        MulHigh => typed!(ty, integers, |a, b, _| a.mul_high(b)),

        Abs => typed!(ty, floats, |a, _, _| a.abs()),
        CopySign => typed!(ty, floats, |a, b, _| a.copysign(b)),
        Fma => typed!(ty, floats, |a, b, c| a.mul_add(b, c)),
        Sqrt => typed!(ty, floats, |a, _, _| a.sqrt()),
        Round(Rounding::Down) => typed!(ty, floats, |a, _, _| a.floor()),
        Round(Rounding::Up) => typed!(ty, floats, |a, _, _| a.ceil()),
        Round(Rounding::TowardZero) => typed!(ty, floats, |a, _, _| a.trunc()),
        Round(Rounding::NearestEven) => typed!(ty, floats, |a, _, _| a.round_ties_even()),
        Approximate(Approximation::Reciprocal) => typed!(ty, [F32 f32], |a, _, _| a.recip()),
        Approximate(Approximation::Sqrt) => typed!(ty, [F32 f32], |a, _, _| a.sqrt()),
        Approximate(Approximation::Exp2) => typed!(ty, [F32 f32], |a, _, _| a.exp2()),
        Approximate(Approximation::Log2) => typed!(ty, [F32 f32], |a, _, _| a.log2()),
        Approximate(Approximation::Sin) => typed!(ty, [F32 f32], |a, _, _| a.sin()),
        Approximate(Approximation::Cos) => typed!(ty, [F32 f32], |a, _, _| a.cos()),

        And => Some(|a, b, _| a & b),
        Or => Some(|a, b, _| a | b),
        Xor => Some(|a, b, _| a ^ b),
        Not => typed!(ty, [Bool bool, I32 i32, I64 i64, U32 u32, U64 u64], |a, _, _| !a),
        Shl => typed!(ty, integers, |a, b, _| a.unbounded_shl(b as u32)),
        Shr => typed!(ty, integers, |a, b, _| a.unbounded_shr(b as u32)),
        CountOnes => typed!(ty, integers, |a, _, _| a.count_ones()),
        LeadingZeros => typed!(ty, integers, |a, _, _| a.leading_zeros()),
        ReverseBits => typed!(ty, integers, |a, _, _| a.reverse_bits()),
        PermuteBytes => typed!(ty, [U32 u32], |a, b, c| permute_bytes(a, b, c)),
        DotBytes(Type::I32) => {
            typed!(ty, [I32 i32, U32 u32], |a, b, c| dot_bytes(a, b as i32, c as i32))
        }
        DotBytes(_) => typed!(ty, [I32 i32, U32 u32], |a, b, c| dot_bytes(a, b as u32, c as i32)),

        Eq => typed!(ty, numbers, |a, b, _| a == b),
        Ne => typed!(ty, numbers, |a, b, _| a != b),
        Lt => typed!(ty, numbers, |a, b, _| a < b),
        Le => typed!(ty, numbers, |a, b, _| a <= b),
        Select => Some(|a, b, c| if a != 0 { b } else { c }),

        Cast(Type::Bool) => None,
        Cast(Type::I8) => typed!(ty, all, |a, _, _| a as i8),
        Cast(Type::I16) => typed!(ty, all, |a, _, _| a as i16),
        Cast(Type::I32) => typed!(ty, all, |a, _, _| a as i32),
        Cast(Type::I64) => typed!(ty, all, |a, _, _| a as i64),
        Cast(Type::U8) => typed!(ty, all, |a, _, _| a as u8),
        Cast(Type::U16) => typed!(ty, all, |a, _, _| a as u16),
        Cast(Type::U32) => typed!(ty, all, |a, _, _| a as u32),
        Cast(Type::U64) => typed!(ty, all, |a, _, _| a as u64),
        Cast(Type::F32) => typed!(ty, all, |a, _, _| a as f32),
        Cast(Type::F64) => typed!(ty, all, |a, _, _| a as f64),
        FromHalf => typed!(ty, [U16 u16], |a, _, _| from_half(a)),
        ToHalf => typed!(ty, floats, |a, _, _| to_half(a as f64)),
        Pair(Half::F16) => typed!(ty, [F32 f32], |a, b, _| round_pair(Half::F16, a, b)),
        Pair(Half::BF16) => typed!(ty, [F32 f32], |a, b, _| round_pair(Half::BF16, a, b)),
        Halves { half, op } => on_halves(half, op, ty),

        Wrap => typed!(ty, integers, |a, b, _| if a < 0 { a.wrapping_add(b) } else { a }),
        // Registers have zeros above their bits, so this compares without sign at any width.
        Within => Some(|a, b, _| (a < b) as u64),
    }
}

fn on_halves(half: Half, op: HalfOp, ty: Type) -> Option<Function> {
    macro_rules! cases {
        ($($half:ident $op:ident),*) => {
            match (half, op) {
                $((Half::$half, HalfOp::$op) => {
                    typed!(ty, [U16 u16, U32 u32], |a, b, c| Halves::apply(Half::$half, HalfOp::$op, [a, b, c]))
                })*
            }
        };
    }
    cases!(F16 Fma, F16 Min, F16 Max, BF16 Fma, BF16 Min, BF16 Max)
}

/// From the old bits and the operands: what a load gives, or what the others store.
pub(super) fn access(op: AccessOp, ty: Type, space: Space) -> Option<Function> {
    let atomic = match op {
        AccessOp::Load if ty == Type::Bool => return Some(|old, _, _| (old != 0) as u64),
        AccessOp::Load => AtomicOp::Load,
        AccessOp::Store => AtomicOp::Store,
        AccessOp::Atomic(atomic) => atomic,
        AccessOp::CompareSwap => return Some(|old, was, new| if old == was { new } else { old }),
    };
    match atomic {
        AtomicOp::Add if ty == Type::F32 && matches!(space, Space::Argument { .. }) => {
            typed!(ty, [F32 f32], |a, b, _| flushed_sum(a, b))
        }
        AtomicOp::Add => function(Arithmetic::Add, ty),
        AtomicOp::AddHalves(Half::F16) => {
            typed!(ty, [U16 u16, U32 u32], |a, b, _| Halves::sum(Half::F16, a, b))
        }
        AtomicOp::AddHalves(Half::BF16) => {
            typed!(ty, [U16 u16, U32 u32], |a, b, _| Halves::sum(Half::BF16, a, b))
        }
        AtomicOp::Min => function(Arithmetic::Min, ty),
        AtomicOp::Max => function(Arithmetic::Max, ty),
        AtomicOp::And => function(Arithmetic::And, ty),
        AtomicOp::Or => function(Arithmetic::Or, ty),
        AtomicOp::Xor => function(Arithmetic::Xor, ty),
        AtomicOp::Load => Some(|old, _, _| old),
        AtomicOp::Exchange | AtomicOp::Store => Some(|_, new, _| new),
        AtomicOp::Increment => typed!(ty, [U32 u32], |a, b, _| if a >= b { 0 } else { a + 1 }),
        AtomicOp::Decrement => {
            typed!(ty, [U32 u32], |a, b, _| if a == 0 || a > b { b } else { a - 1 })
        }
    }
}

/// How `print` shows a register of this type.
pub(super) fn piece(ty: Type, bits: u64) -> Piece {
    let unused = u64::BITS - ty.bits();
    match ty {
        Type::Bool => Piece::Bool(bool::of(bits)),
        Type::I8 | Type::I16 | Type::I32 | Type::I64 => {
            Piece::Integer((i64::of(bits << unused) >> unused).into())
        }
        Type::U8 | Type::U16 | Type::U32 | Type::U64 => Piece::Integer(bits.into()),
        Type::F32 => Piece::Float(f32::of(bits).into()),
        Type::F64 => Piece::Float(f64::of(bits)),
    }
}
