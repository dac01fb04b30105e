//! The element types of reductions, scans, histograms and sorts.

use chalco::Element;

/// `i32`, `u32`, `f32`, `i64`, `u64` or `f64`. No other crate can implement it.
#[diagnostic::on_unimplemented(
    note = "`cast` a narrower number first. Vectors and structs are combined by `reduce`, with a `#[gpu_map(reduce)]`"
)]
#[expect(private_bounds, reason = "the methods of a public bound would be callable, and clash")]
pub trait Number: Element + Sealed {}

/// `f32` or `f64`.
pub trait Float: Number {}

impl Float for f32 {}
impl Float for f64 {}

/// Kernels are compiled in every user's build, so types share one wherever their bits allow it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Unsigned,
    Signed,
    Float,
}

pub(crate) trait Sealed {
    const FAMILY: Family;

    /// Exact for an integer.
    fn to_i128(self) -> i128;

    /// Exact for a float.
    fn to_f64(self) -> f64;
}

macro_rules! numbers {
    ($($family:ident: $($number:ty)*;)*) => {$($(
        impl Number for $number {}

        impl Sealed for $number {
            const FAMILY: Family = Family::$family;

            fn to_i128(self) -> i128 {
                self as i128
            }

            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*)*};
}

numbers! {
    Unsigned: u32 u64;
    Signed: i32 i64;
    Float: f32 f64;
}

/// Evaluates `$body` with `$Bits` as the unsigned type of the size of the [`Number`] `$T`.
macro_rules! with_bits {
    ($T:ty as $Bits:ident, $body:expr) => {
        if size_of::<$T>() == 4 {
            type $Bits = u32;
            $body
        } else {
            type $Bits = u64;
            $body
        }
    };
}

/// Likewise with the type that adds as `$T` does: a float's own, and an integer's unsigned one.
macro_rules! with_addend {
    ($T:ty as $Addend:ident, $body:expr) => {
        if <$T>::FAMILY != $crate::number::Family::Float {
            $crate::number::with_bits!($T as $Addend, $body)
        } else if size_of::<$T>() == 4 {
            type $Addend = f32;
            $body
        } else {
            type $Addend = f64;
            $body
        }
    };
}

/// Likewise with the type that the [`HalfFloat`](crate::HalfFloat) `$T` is.
macro_rules! with_half {
    ($T:ty as $Own:ident, $body:expr) => {
        if std::any::TypeId::of::<$T>() == std::any::TypeId::of::<chalco::f16>() {
            type $Own = chalco::f16;
            $body
        } else {
            type $Own = chalco::bf16;
            $body
        }
    };
}

pub(crate) use {with_addend, with_bits, with_half};
