//! The borrows that a replay takes, as a launch takes those of its arguments.

use crate::memory::Access;
use crate::scheduling::Mode;
use crate::{Array, ArrayMut, Element};

/// What is lent to a [`Graph`](crate::Graph)'s replay: `&` or `&mut` of a buffer or view, or a
/// tuple or `Vec` of these. Tuples may be empty or nested.
///
/// `M` is always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not lend buffers to a replay",
    note = "pass references to buffers or views, as in `(&x, &mut y)`"
)]
pub trait Arrays<M>: Lend<M> {}

impl<M, A: Lend<M>> Arrays<M> for A {}

/// Seals [`Arrays`]. `M` names each array's element and rank, which nothing else would determine.
pub trait Lend<M> {
    #[doc(hidden)]
    fn lend<'a>(&'a self, lent: &mut Vec<Lent<'a>>);
}

/// An access that no other can conflict with while it lasts.
pub struct Lent<'a>(pub(super) Access<'a>);

impl<T: Element, const N: usize, A: Array<T, N>> Lend<[T; N]> for &A {
    fn lend<'a>(&'a self, lent: &mut Vec<Lent<'a>>) {
        lent.push(Lent(Access::new(&**self, Mode::Read)));
    }
}

impl<T: Element, const N: usize, A: ArrayMut<T, N>> Lend<[T; N]> for &mut A {
    fn lend<'a>(&'a self, lent: &mut Vec<Lent<'a>>) {
        lent.push(Lent(Access::new(&**self, Mode::Write)));
    }
}

impl<M, A: Lend<M>> Lend<M> for Vec<A> {
    fn lend<'a>(&'a self, lent: &mut Vec<Lent<'a>>) {
        self.iter().for_each(|array| array.lend(lent));
    }
}

impl Lend<()> for () {
    fn lend<'a>(&'a self, _: &mut Vec<Lent<'a>>) {}
}

macro_rules! tuples {
    () => {};
    ($first:ident $first_marker:ident $($part:ident $marker:ident)*) => {
        impl<$first_marker, $first: Lend<$first_marker>, $($marker, $part: Lend<$marker>),*>
            Lend<($first_marker, $($marker),*)> for ($first, $($part),*)
        {
            #[allow(non_snake_case)]
            fn lend<'a>(&'a self, lent: &mut Vec<Lent<'a>>) {
                let ($first, $($part),*) = self;
                $first.lend(lent);
                $($part.lend(lent);)*
            }
        }
        tuples!($($part $marker)*);
    };
}
tuples!(A MA B MB C MC D MD E ME F MF G MG H MH I MI J MJ K MK L ML);
