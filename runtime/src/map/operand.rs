//! What a map takes for each parameter, and the rank of its result.

use std::any::Any;

use super::{Input, Source, Strided};
use crate::{Array, Element};

/// An argument of a [map](crate::gpu_map) whose parameter is a `T`: a `T`, or a reference to any
/// [`Array`] of them. `K` tells which, and is always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither `{T}` nor a reference to a buffer or view of `{T}`",
    note = "pass an array as `&x`. Host data needs `device.upload(..)`"
)]
pub trait Operand<T, K>: Sealed<T, K> {}

pub trait Sealed<T, K> {
    #[doc(hidden)]
    fn source(&self) -> Source<'_>;
}

/// The kind of an [`Operand`] that is one value.
pub struct Scalar;

/// The kind of one that is an array.
pub struct Axes<const N: usize>;

impl<T: Element> Operand<T, Scalar> for T {}

impl<T: Element> Sealed<T, Scalar> for T {
    fn source(&self) -> Source<'_> {
        Source::Scalar(self as &dyn Any)
    }
}

impl<T: Element, const N: usize, A: Array<T, N>> Operand<T, Axes<N>> for &A {}

impl<T: Element, const N: usize, A: Array<T, N>> Sealed<T, Axes<N>> for &A {
    fn source(&self) -> Source<'_> {
        Source::Array(Strided::of(*self))
    }
}

/// The argument for the parameter `name`.
pub fn input<'a, T, K>(name: &'static str, operand: &'a impl Operand<T, K>) -> Input<'a> {
    Input { name, source: operand.source() }
}

/// A list `(K0, (K1, ()))` of the kinds of operands, whose broadcast has `N` axes.
#[diagnostic::on_unimplemented(
    message = "the result of this map has no known number of axes",
    note = "at least one argument must be an array. Else write to a given array, with `into`"
)]
pub trait Broadcast<const N: usize> {}

#[diagnostic::do_not_recommend]
impl<const N: usize, L: Kinds> Broadcast<N> for L where L::Widest: HasAxes<N> {}

pub trait HasAxes<const N: usize> {}

impl<const N: usize> HasAxes<N> for Axes<N> {}

pub trait Kinds {
    type Widest;
}

impl Kinds for () {
    type Widest = Scalar;
}

impl<K: Join<L::Widest>, L: Kinds> Kinds for (K, L) {
    type Widest = K::Wider;
}

/// The greater of two ranks. Generic code can tell it only if they are equal.
pub trait Join<K> {
    type Wider;
}

impl<K> Join<K> for Scalar {
    type Wider = K;
}

impl<const N: usize> Join<Scalar> for Axes<N> {
    type Wider = Self;
}

impl<const N: usize> Join<Self> for Axes<N> {
    type Wider = Self;
}

macro_rules! joins {
    () => {};
    ($least:literal $($more:literal)*) => {
        $(
            impl Join<Axes<$least>> for Axes<$more> {
                type Wider = Self;
            }

            impl Join<Axes<$more>> for Axes<$least> {
                type Wider = Axes<$more>;
            }
        )*
        joins!($($more)*);
    };
}
joins!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
