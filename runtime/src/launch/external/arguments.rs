//! Matches a tuple of arguments with a tuple of parameter types.

use smallvec::SmallVec;

use crate::drivers::cuda::Parameters;
use crate::launch::Arg;
use crate::{Array, ArrayMut, Element};

/// The parameters of a [`PtxKernel`](super::PtxKernel): a tuple of up to 24 types.
pub trait Signature: Sizes {}

impl<S: Sizes> Signature for S {}

/// A tuple of arguments for the [`Signature`] `S`. `M` is always inferred.
///
/// | parameter | argument |
/// |---|---|
/// | an [`Element`] | its value |
/// | `*const T`, `*mut T` | `&` or `&mut` of a buffer or view of `T`, or `None` for a null pointer |
#[diagnostic::on_unimplemented(
    message = "`{Self}` are not the arguments of a kernel that takes `{S}`",
    note = "a `*const T` takes `&` of a buffer or view, and a `*mut T` takes `&mut`"
)]
pub trait Arguments<S, M>: Collect<S, M> {}

impl<S, M, A: Collect<S, M>> Arguments<S, M> for A {}

/// Seals [`Signature`].
pub trait Sizes {
    #[doc(hidden)]
    const SIZES: &'static [usize];
}

/// Seals [`Arguments`].
pub trait Collect<S, M> {
    #[doc(hidden)]
    fn collect<'a>(&'a mut self, all: &mut Collected<'a>);
}

/// One argument for the parameter `P`. `M` tells the implementations apart.
pub trait Argument<P, M> {
    fn add<'a>(&'a mut self, name: &'static str, all: &mut Collected<'a>);
}

#[derive(Default)]
pub struct Collected<'a> {
    pub(super) parameters: Parameters,
    pub(super) arrays: SmallVec<[Arg<'a>; 8]>,
}

impl<'a> Collected<'a> {
    fn add_array(&mut self, array: Arg<'a>) {
        self.parameters.push(&array.used().region.address.to_ne_bytes());
        self.arrays.push(array);
    }
}

impl<T: Element> Argument<T, ()> for T {
    fn add<'a>(&'a mut self, _: &'static str, all: &mut Collected<'a>) {
        all.parameters.push(&crate::memory::bytes_of(std::slice::from_ref(self)));
    }
}

impl<T: Element, const N: usize, A: Array<T, N>> Argument<*const T, [T; N]> for &A {
    fn add<'a>(&'a mut self, name: &'static str, all: &mut Collected<'a>) {
        all.add_array(Arg::array(name, 0, &**self));
    }
}

impl<T: Element, const N: usize, A: ArrayMut<T, N>> Argument<*mut T, [T; N]> for &mut A {
    fn add<'a>(&'a mut self, name: &'static str, all: &mut Collected<'a>) {
        all.add_array(Arg::array_mut(name, 0, &mut **self));
    }
}

/// What a null pointer's `None` is of.
pub enum Null {}

macro_rules! null_pointers {
    ($($pointer:ty),*) => {$(
        impl<T> Argument<$pointer, Null> for Option<Null> {
            fn add<'a>(&'a mut self, _: &'static str, all: &mut Collected<'a>) {
                all.parameters.push(&0u64.to_ne_bytes());
            }
        }
    )*};
}
null_pointers!(*const T, *mut T);

/// Implements the traits for the tuple in brackets, then for each longer one.
macro_rules! tuples {
    ([$($index:tt $argument:ident $parameter:ident $marker:ident)*] $($more:tt)*) => {
        impl<$($parameter),*> Sizes for ($($parameter,)*) {
            const SIZES: &'static [usize] = &[$(size_of::<$parameter>()),*];
        }

        impl<$($parameter, $marker, $argument: Argument<$parameter, $marker>),*>
            Collect<($($parameter,)*), ($($marker,)*)> for ($($argument,)*)
        {
            fn collect<'a>(&'a mut self, _all: &mut Collected<'a>) {
                $(self.$index.add(stringify!($index), _all);)*
            }
        }
        tuples!(@longer [$($index $argument $parameter $marker)*] $($more)*);
    };
    (@longer $all:tt) => {};
    (@longer [$($done:tt)*] $index:tt $argument:tt $parameter:tt $marker:tt $($more:tt)*) => {
        tuples!([$($done)* $index $argument $parameter $marker] $($more)*);
    };
}
tuples! {
    []
    0 A0 P0 M0  1 A1 P1 M1  2 A2 P2 M2  3 A3 P3 M3  4 A4 P4 M4  5 A5 P5 M5  6 A6 P6 M6  7 A7 P7 M7
    8 A8 P8 M8  9 A9 P9 M9  10 A10 P10 M10  11 A11 P11 M11  12 A12 P12 M12  13 A13 P13 M13
    14 A14 P14 M14  15 A15 P15 M15  16 A16 P16 M16  17 A17 P17 M17  18 A18 P18 M18
    19 A19 P19 M19  20 A20 P20 M20  21 A21 P21 M21  22 A22 P22 M22  23 A23 P23 M23
}
