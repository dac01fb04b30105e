//! The arithmetic of one element, written from Triton's documentation and not from the compiler.

use chalco_compiler::Dtype::{self, *};

use super::tree::Binary;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Number {
    Int(i128),
    Float(f64),
}

/// In Rust and in Triton.
pub(super) fn names(dtype: Dtype) -> (&'static str, String) {
    let (rust, python) = match dtype {
        Bool => ("bool", "int1"),
        F8E4M3 => ("F8E4M3", "float8e4nv"),
        F8E5M2 => ("F8E5M2", "float8e5"),
        _ => Some(crate::numbers::spelling(dtype)).map(|it| (it.rust, it.python)).unwrap(),
    };
    (rust, format!("tl.{python}"))
}

/// A float's bits of fraction, its bias and its greatest finite number.
fn format(dtype: Dtype) -> Option<(i32, i32, f64)> {
    Some(match dtype {
        F8E4M3 => (3, 7, 448.0),
        F8E5M2 => (2, 15, 57344.0),
        F16 => (10, 15, 65504.0),
        BF16 => (7, 127, half::bf16::MAX.to_f64()),
        F32 => (23, 127, f32::MAX.into()),
        F64 => (52, 1023, f64::MAX),
        _ => return None,
    })
}

pub(super) fn is_float(dtype: Dtype) -> bool {
    matches!(dtype, F8E4M3 | F8E5M2 | F16 | BF16 | F32 | F64)
}

pub(super) fn is_signed(dtype: Dtype) -> bool {
    matches!(dtype, I8 | I16 | I32 | I64)
}

fn exponent(value: f64) -> i32 {
    (value.to_bits() >> 52 & 0x7FF) as i32 - 1023
}

/// To the nearest. An 8-bit float saturates.
fn rounded(value: f64, dtype: Dtype) -> f64 {
    let (fraction, bias, greatest) = format(dtype).expect("it is a float");
    let unit = || 2f64.powi(exponent(value).max(1 - bias) - fraction);
    let near = match dtype {
        F64 => value,
        F32 => (value as f32).into(),
        _ if value.is_finite() => (value / unit()).round_ties_even() * unit(),
        _ => value,
    };
    let beyond = if dtype.size() == 1 { greatest } else { f64::INFINITY };
    if near.abs() > greatest { beyond.copysign(near) } else { near }
}

impl Number {
    pub fn wrapped(value: i128, dtype: Dtype) -> Self {
        Self::Int(match dtype {
            Bool => value & 1,
            I8 => value as i8 as i128,
            I16 => value as i16 as i128,
            I32 => value as i32 as i128,
            I64 => value as i64 as i128,
            U8 => value as u8 as i128,
            U16 => value as u16 as i128,
            U32 => value as u32 as i128,
            _ => value as u64 as i128,
        })
    }

    pub fn of(value: f64, dtype: Dtype) -> Self {
        if is_float(dtype) {
            Self::Float(rounded(value, dtype))
        } else {
            Self::wrapped(value as i128, dtype)
        }
    }

    pub fn int(self) -> i128 {
        let Self::Int(value) = self else { unreachable!("{self:?} is not an integer") };
        value
    }

    pub fn float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// `None` if Triton leaves it open, here and below.
    pub fn cast(self, to: Dtype) -> Option<Self> {
        match self {
            _ if to == Bool => Some(Self::Int((self.float() != 0.0).into())),
            Self::Int(value) if !is_float(to) => Some(Self::wrapped(value, to)),
            Self::Int(value) => (value.abs() < 1 << 53).then(|| Self::of(value as f64, to)),
            Self::Float(value) if is_float(to) => Some(Self::of(value, to)),
            Self::Float(value) => {
                Some(Self::of(value, to)).filter(|it| it.float() == value.trunc())
            }
        }
    }

    pub fn bits(self, dtype: Dtype) -> u64 {
        let (Self::Float(value), Some((fraction, bias, _))) = (self, format(dtype)) else {
            return self.int() as u64;
        };
        let (sign, size) = (u64::from(value.is_sign_negative()), value.abs());
        let power = exponent(size).clamp(1 - bias, bias + 1);
        let units = match size {
            _ if dtype == F64 => return value.to_bits(),
            f64::INFINITY => 1 << fraction,
            _ => (size / 2f64.powi(power - fraction)) as u64,
        };
        sign << (8 * dtype.size() - 1) | ((((power + bias - 1) as u64) << fraction) + units)
    }

    /// The result has the type `dtype`.
    pub fn binary(self, op: Binary, other: Self, dtype: Dtype) -> Option<Self> {
        use Binary::*;
        let truth = |holds: bool| Some(Self::Int(holds as i128));
        match (op, self, other) {
            (Lt, ..) => truth(self < other),
            (Le, ..) => truth(self <= other),
            (Gt, ..) => truth(self > other),
            (Ge, ..) => truth(self >= other),
            (Eq, ..) => truth(self == other),
            (Ne, ..) => truth(self != other),
            (_, Self::Int(a), Self::Int(b)) => {
                let exact = match op {
                    Add => a + b,
                    Sub => a - b,
                    Mul => a.wrapping_mul(b),
                    Quotient => a.checked_div(b).unwrap_or(0),
                    Remainder => a.checked_rem(b).unwrap_or(0),
                    And => a & b,
                    Or => a | b,
                    Xor => a ^ b,
                    Shl => a << b,
                    Shr => a >> b,
                    Min => a.min(b),
                    _ => a.max(b),
                };
                Some(Self::wrapped(exact, dtype))
            }
            _ => {
                let (a, b) = (self.float(), other.float());
                let exact = match op {
                    Add => a + b,
                    Sub => a - b,
                    Mul => a * b,
                    Min => std::cmp::min_by(a, b, f64::total_cmp),
                    _ => std::cmp::max_by(a, b, f64::total_cmp),
                };
                let near = rounded(exact, dtype);
                // A product that is rounded depends on whether it is fused with a sum.
                let may_fuse = op == Mul && dtype.size() >= 2;
                let is_open = may_fuse && a.mul_add(b, -near) != 0.0 && exact.is_finite();
                (!is_open && !near.is_nan()).then_some(Self::Float(near))
            }
        }
    }
}

/// Tells whether some floats have one sum in any order, even on the tensor cores.
#[derive(Clone, Copy, Default)]
pub(super) struct Summands {
    pub total_size: f64,
    /// How many binary places they need.
    pub places: i32,
}

impl Summands {
    pub fn add(&mut self, term: f64) {
        self.total_size += term.abs();
        while term.is_finite() && (term * 2f64.powi(self.places)).fract() != 0.0 {
            self.places += 1;
        }
    }

    pub fn are_exact_in(self, dtype: Dtype) -> bool {
        let (fraction, ..) = format(dtype).expect("it is a float");
        self.total_size * 2f64.powi(self.places) <= 2f64.powi(fraction)
    }
}
