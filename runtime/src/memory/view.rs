//! Borrowed parts of a buffer. They have no destructor, so forgetting one changes nothing.

use std::any::type_name;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use super::array::impl_array;
use super::layout::{OneMoreThan, Rank};
use super::{Allocation, Layout};
use crate::base::require;
use crate::{Element, Error, Result, Shape};

/// Some elements of a buffer, with any strides, for reading. It frees nothing.
///
/// Its own methods keep the lifetime of the buffer's borrow, so they can be chained.
#[derive(Clone, Copy)]
#[must_use = "making a view leaves its buffer as it is"]
pub struct View<'a, T, const N: usize = 1> {
    allocation: &'a Arc<Allocation>,
    layout: Layout<N>,
    borrow: PhantomData<&'a T>,
}

/// Some elements of a buffer, with any strides, for reading and writing. It frees nothing.
///
/// Its own methods consume it and give another writable view, so they can be chained. To keep it,
/// call those of [`ArrayMut`](crate::ArrayMut) instead.
#[must_use = "making a view leaves its buffer as it is"]
pub struct ViewMut<'a, T, const N: usize = 1> {
    allocation: &'a Arc<Allocation>,
    layout: Layout<N>,
    borrow: PhantomData<&'a mut T>,
}

impl_array!(View<'_>);
impl_array!(mut ViewMut<'_>);

macro_rules! impl_view {
    ($name:ident) => {
        impl<'a, T: Element, const N: usize> $name<'a, T, N> {
            pub(crate) fn new(allocation: &'a Arc<Allocation>, layout: Layout<N>) -> Self {
                $name { allocation, layout, borrow: PhantomData }
            }

            /// A range of the first axis.
            pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
                self.slice_axis(0, range, 1)
            }

            /// Every `step`th index in a range of one axis. A negative step starts from the
            /// range's end.
            pub fn slice_axis(
                self,
                axis: usize,
                range: impl RangeBounds<usize>,
                step: isize,
            ) -> Result<Self> {
                Ok(Self::new(self.allocation, self.layout.slice(axis, range, step)?))
            }

            /// The parts before and from `middle` on one axis.
            pub fn split(self, axis: usize, middle: usize) -> Result<(Self, Self)> {
                let before = Self::new(self.allocation, self.layout.slice(axis, ..middle, 1)?);
                Ok((before, self.slice_axis(axis, middle.., 1)?))
            }

            /// One index of the first axis, as a view with one axis fewer.
            pub fn row<const M: usize>(self, index: usize) -> Result<$name<'a, T, M>>
            where
                Rank<N>: OneMoreThan<M>,
            {
                Ok($name::new(self.allocation, self.layout.row(index)?))
            }

            /// The axes in reverse order.
            pub fn transpose(self) -> Self {
                Self::new(self.allocation, self.layout.transpose())
            }

            /// The axes in another order: axis `i` of the result is axis `axes[i]` of this view.
            pub fn permute(self, axes: [usize; N]) -> Result<Self> {
                Ok(Self::new(self.allocation, self.layout.permute(axes)?))
            }

            /// The same elements in another shape. As in NumPy, axes merge only where no gap lies between.
            pub fn reshape<const M: usize>(self, shape: impl Shape<M>) -> Result<$name<'a, T, M>> {
                Ok($name::new(self.allocation, self.layout.reshape(shape.axes())?))
            }

            /// The same bits as elements of another type of that size, such as `u32` for `f32`.
            pub fn reinterpret<U: Element>(self) -> Result<$name<'a, U, N>> {
                let (from, to) = (type_name::<T>(), type_name::<U>());
                require!(size_of::<T>() == size_of::<U>(), "`{from}` and `{to}` differ in size");
                let is_aligned = self.layout.address.is_multiple_of(align_of::<U>() as u64);
                require!(is_aligned, "this view of `{from}` is not aligned for `{to}`");
                Ok($name::new(self.allocation, self.layout))
            }

            /// The same bytes as elements of any size, as NumPy's `view` gives them. The last axis
            /// changes its length. It must be contiguous, and hold a whole number of `U`s.
            pub fn reinterpret_rows<U: Element>(self) -> Result<$name<'a, U, N>> {
                let is_aligned = self.layout.address.is_multiple_of(align_of::<U>() as u64);
                let layout = self.layout.recut(size_of::<U>()).filter(|_| is_aligned);
                let layout = layout.ok_or_else(|| {
                    let (from, to) = (type_name::<T>(), type_name::<U>());
                    Error::invalid(format!(
                        "these rows of `{from}` are not whole, aligned and adjacent `{to}`s"
                    ))
                })?;
                Ok($name::new(self.allocation, layout))
            }
        }
    };
}

impl_view!(View);
impl_view!(ViewMut);

impl<T: Element, const N: usize> View<'_, T, N> {
    pub(super) fn element(self, index: [usize; N]) -> Result<Self> {
        Ok(Self::new(self.allocation, self.layout.element(index)?))
    }
}
