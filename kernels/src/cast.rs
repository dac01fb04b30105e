//! Converts the elements of an array to another type.

use chalco::Result;
use chalco::prelude::*;

use crate::layout::{reading, require_shape, writing};

// As in cast.py.
const THREADS: usize = 256;
const COUNT: usize = 4;

#[gpu_kernel(file = "src/cast.py", promotion = "weak")]
fn convert(x: &[u8], source: (u8, u8), out: &mut [u8], target: (u8, u8));

/// `bool`, an integer of 8 to 64 bits, or a float of 16 to 64. No other crate can implement it.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Primitive: Element + Coded {}

enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
    BrainFloat,
}

trait Coded: Sized {
    const KIND: Kind;
    const CODE: (u8, u8) = (Self::KIND as u8, size_of::<Self>() as u8);
}

macro_rules! primitives {
    ($($kind:ident: $($primitive:ty)*;)*) => {$($(
        impl Primitive for $primitive {}

        impl Coded for $primitive {
            const KIND: Kind = Kind::$kind;
        }
    )*)*};
}

primitives! {
    Bool: bool;
    Signed: i8 i16 i32 i64;
    Unsigned: u8 u16 u32 u64;
    Float: f16 f32 f64;
    BrainFloat: bf16;
}

/// The elements of `x` as `U`s, converted as Rust's `as` converts them. All but zero is `true`.
///
/// Name the type as in `cast::<f32, _, _>(…)`, or in the type of the result.
pub fn cast<U: Primitive, T: Primitive, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
) -> Result<DeviceBuffer<U, N>> {
    let mut out = resources.default_stream(x.device())?.zeros(x.shape())?;
    cast_into(resources, x, &mut out).map(|()| out)
}

/// Writes the [`cast`] of `x` to `out`, which has the same shape.
pub fn cast_into<U: Primitive, T: Primitive, const N: usize>(
    resources: &dyn GpuResources,
    x: &impl Array<T, N>,
    out: &mut impl ArrayMut<U, N>,
) -> Result<()> {
    require_shape("out", out.shape(), x.shape())?;
    let (stream, len) = (resources.default_stream(x.device())?, x.len());
    let launch = stream.grid(len.div_ceil(THREADS * COUNT), THREADS);
    reading(
        resources,
        x.view(),
        |x| x.reshape(len)?.reinterpret_rows(),
        |x| {
            writing(
                resources,
                out.view_mut(),
                |out| out.reshape(len)?.reinterpret_rows(),
                |mut out| convert(launch, &x, T::CODE, &mut out, U::CODE),
            )
        },
    )
}
