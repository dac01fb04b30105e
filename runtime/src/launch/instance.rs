//! What the macro's wrapper needs to get from typed arguments to a launch.

use std::any::Any;

use float8::{F8E4M3, F8E5M2};
use half::{bf16, f16};

use super::{Arg, Launch, Tuner};
use crate::Result;
use crate::drivers::Kernel;

/// A kernel with generic arguments that its attribute lists.
///
/// [`gpu_kernel`](crate::gpu_kernel) implements this for the type that has the kernel's name.
/// Generic code that launches a generic kernel names it as a bound:
///
/// ```
/// use chalco::prelude::*;
///
/// #[gpu_kernel(T = [f32, i64])]
/// fn double<T>(x: &mut [T]) {
///     py! { x[cuda.grid(1)] *= 2 }
/// }
///
/// fn doubled<T: Element>(device: &Device, values: &[T]) -> chalco::Result<Vec<T>>
/// where
///     double<T>: chalco::Instance,
/// {
///     let mut x = device.upload(values)?;
///     double(device.grid(values.len(), 1), &mut x)?;
///     x.to_vec()
/// }
///
/// assert_eq!(doubled(&Device::cpu(), &[1i64, 2])?, [2, 4]);
/// # Ok::<(), chalco::Error>(())
/// ```
///
/// # Safety
/// Only the macro may implement it.
#[diagnostic::on_unimplemented(
    message = "the kernel `{Self}` was not compiled",
    label = "its `#[gpu_kernel(…)]` does not list these generic arguments",
    note = "kernels are compiled at build time: add the arguments to the attribute's lists"
)]
pub unsafe trait Instance {
    #[doc(hidden)]
    const PTX: &'static str;
    #[doc(hidden)]
    const CUDA: &'static str;
    /// The first word of each array.
    #[doc(hidden)]
    const ARRAY_WORDS: &'static [usize];

    #[doc(hidden)]
    fn kernel() -> &'static Kernel;

    #[doc(hidden)]
    fn tuner() -> &'static Tuner;

    /// `values` is a tuple of the arguments that aren't arrays.
    ///
    /// # Safety
    /// `arrays` must be the kernel's arrays, with their declared types and words.
    #[doc(hidden)]
    unsafe fn launch(launch: Launch<'_>, values: &dyn Any, arrays: &[Arg<'_>]) -> Result<()>;
}

type Start = unsafe fn(Launch<'_>, &dyn Any, &[Arg<'_>]) -> Result<()>;

/// The first word of each of an instance's arrays, and its [`Instance::launch`].
#[inline(always)]
pub fn entry<K: Instance>() -> (&'static [usize], Start) {
    (K::ARRAY_WORDS, K::launch)
}

/// The values that a generic wrapper passed, as the types of its instance.
#[inline]
pub fn values<T: Any>(values: &dyn Any) -> &T {
    values.downcast_ref().expect("an instance has the types that it asserts")
}

/// A number that is passed in one word.
pub trait Word {
    /// Its bits, in the low end.
    fn word(&self) -> u64;
}

macro_rules! words {
    ($($($ty:ty)* => $bits:expr;)*) => {$($(
        impl Word for $ty {
            #[inline]
            fn word(&self) -> u64 {
                $bits(*self) as u64
            }
        }
    )*)*};
}

words! {
    bool u8 u16 u32 u64 usize isize => std::convert::identity;
    i8 i16 i32 i64 => Self::cast_unsigned;
    f16 bf16 f32 f64 => Self::to_bits;
    F8E4M3 F8E5M2 => bytemuck::cast::<Self, u8>;
}

/// Type equality.
///
/// # Safety
/// It must have no other implementation.
#[diagnostic::on_unimplemented(
    message = "the kernel was compiled for `{Meant}`, but this is `{Self}`",
    label = "not `{Meant}`",
    note = "a kernel knows types by their spelling, its `#[gpu_module]` and its list of records"
)]
pub unsafe trait Is<Meant> {}

// SAFETY: this is the one implementation.
#[diagnostic::do_not_recommend]
unsafe impl<T> Is<T> for T {}

/// Compiles only if the types are one.
pub const fn is<Written: Is<Meant>, Meant>() {}

/// Compiles only if the field has the type.
pub const fn field_is<Field: Is<Meant>, Meant>(_: &Field) {}

/// Stands for a field in code that is only type-checked.
pub fn any_value<T>() -> T {
    unreachable!("an assertion about types never runs")
}
