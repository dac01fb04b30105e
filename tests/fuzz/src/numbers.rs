//! The number types, and values of them that are likely to show a mistake.

use chalco_compiler::Dtype::{self, *};
use fastrand::Rng;
use half::{bf16, f16};

pub(crate) struct Spelling {
    pub dtype: Dtype,
    pub rust: &'static str,
    pub python: &'static str,
}

const fn row(dtype: Dtype, rust: &'static str, python: &'static str) -> Spelling {
    Spelling { dtype, rust, python }
}

pub(crate) static TYPES: [Spelling; 13] = [
    row(Bool, "bool", "boolean"),
    row(I8, "i8", "int8"),
    row(I16, "i16", "int16"),
    row(I32, "i32", "int32"),
    row(I64, "i64", "int64"),
    row(U8, "u8", "uint8"),
    row(U16, "u16", "uint16"),
    row(U32, "u32", "uint32"),
    row(U64, "u64", "uint64"),
    row(F16, "f16", "float16"),
    row(BF16, "bf16", "bfloat16"),
    row(F32, "f32", "float32"),
    row(F64, "f64", "float64"),
];
pub(crate) const INTEGERS: [Dtype; 8] = [I8, I16, I32, I64, U8, U16, U32, U64];
pub(crate) const FLOATS: [Dtype; 6] = [F16, BF16, F32, F32, F64, F64];

pub(crate) fn spelling(dtype: Dtype) -> &'static Spelling {
    TYPES.iter().find(|row| row.dtype == dtype).expect("it is a real type")
}

pub(crate) fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// An integer beside a power of two at which some type ends.
pub(crate) fn extreme_integer(rng: &mut Rng) -> i64 {
    let power = 1i64 << pick(rng, &[7, 8, 15, 16, 24, 30, 31, 31, 31, 32, 32, 33, 53, 62, 63, 63]);
    power.wrapping_mul(pick(rng, &[1, 1, -1])).wrapping_add(pick(rng, &[-3, -1, -1, 0, 0, 1, 2]))
}

fn extreme_float(rng: &mut Rng) -> f64 {
    let (tiny, ties) = ([5e-324, 1e-40, 6e-8], [0.5, 2.5, 2049.0, 65520.0, 1.000_488_281_250_1]);
    let size = match rng.u8(..4) {
        0 => pick(rng, &[0.0, f64::NAN, f64::INFINITY, f64::MAX, f32::MAX.into()]),
        1 => pick(rng, &tiny),
        2 => pick(rng, &ties),
        _ => extreme_integer(rng) as f64,
    };
    if rng.bool() { size } else { -size }
}

/// The bits of a number, which is extreme or arbitrary `wild` times in a hundred.
pub(crate) fn random_bits(rng: &mut Rng, dtype: Dtype, wild: u8) -> u64 {
    let is_wild = rng.u8(..100) < wild;
    let float = if is_wild { extreme_float(rng) } else { f64::from(rng.i32(-40..120)) / 7.0 };
    let bits = match dtype {
        Bool => rng.bool().into(),
        _ if is_wild && rng.u8(..3) == 0 => rng.u64(..),
        F16 => f16::from_f64(float).to_bits().into(),
        BF16 => bf16::from_f64(float).to_bits().into(),
        F32 => (float as f32).to_bits().into(),
        F64 => float.to_bits(),
        _ if is_wild => extreme_integer(rng) as u64,
        I8 | I16 | I32 | I64 => rng.i64(-2..9) as u64,
        _ => rng.u64(..9),
    };
    truncated(dtype, bits)
}

pub(crate) fn truncated(dtype: Dtype, bits: u64) -> u64 {
    bits & (u64::MAX >> (64 - 8 * dtype.size()))
}

/// Whether the bits are equal, or both are NaN.
pub(crate) fn agree(dtype: Dtype, a: u64, b: u64) -> bool {
    let is_nan = |bits: u64| match dtype {
        F16 => f16::from_bits(bits as u16).is_nan(),
        BF16 => bf16::from_bits(bits as u16).is_nan(),
        F32 => f32::from_bits(bits as u32).is_nan(),
        F64 => f64::from_bits(bits).is_nan(),
        _ => false,
    };
    a == b || (is_nan(a) && is_nan(b))
}
