//! The methods that all buffers and views share.

use std::ops::RangeBounds;
use std::sync::Arc;

use super::layout::{OneMoreThan, Rank};
use super::{Access, Allocation, Layout, transfer};
use crate::base::pointer;
use crate::scheduling::Mode;
use crate::{
    Destination, Device, DeviceBuffer, Element, Result, Shape, Source, Stream, View, ViewMut,
};

/// Seals [`Array`]. The layout lies within the allocation, and its elements are `T`s.
pub trait Parts<T, const N: usize> {
    #[doc(hidden)]
    fn parts(&self) -> (&Arc<Allocation>, &Layout<N>);
}

/// A buffer or view with `N` axes. A kernel's `&[T]` or `&Array<T, N>` takes any of them.
///
/// Methods that bring values to the host wait on the stream that last wrote them. They return any
/// [fault](crate::Fault) on which the values depend, or that this stream has had.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a {N}-dimensional buffer or view of `{T}`",
    note = "host data needs `device.upload(..)`, and `reshape` changes the number of axes"
)]
pub trait Array<T: Element, const N: usize>: Parts<T, N> + Source<T, N> + Send + Sync {
    /// The device that holds it.
    fn device(&self) -> &Device {
        self.parts().0.device()
    }

    /// The extent of each axis.
    fn shape(&self) -> [usize; N] {
        self.parts().1.shape
    }

    /// The distance between neighbours along each axis, in elements.
    fn strides(&self) -> [isize; N] {
        self.parts().1.strides
    }

    /// The number of elements, over all axes.
    fn len(&self) -> usize {
        self.parts().1.region().len()
    }

    /// Whether it has no elements.
    fn is_empty(&self) -> bool {
        self.parts().1.region().is_empty()
    }

    /// Whether the elements are adjacent and in row-major order.
    fn is_contiguous(&self) -> bool {
        self.parts().1.region().is_contiguous()
    }

    /// The elements, in row-major order.
    fn to_vec(&self) -> Result<Vec<T>> {
        transfer::to_vec(self.view())
    }

    /// One element.
    fn get(&self, index: impl Shape<N>) -> Result<T> {
        let mut value = [T::zeroed()];
        self.view().element(index.axes())?.copy_to(&mut value)?;
        Ok(value[0])
    }

    /// Copies to a host slice of the same length, or to an array of the same shape and device.
    fn copy_to(&self, target: &mut (impl Destination<T, N> + ?Sized)) -> Result<()> {
        target.receive(self.view())
    }

    /// Writes a `.npy` file, which replaces any of that name only once it is complete.
    #[cfg(feature = "npy")]
    fn save_npy(&self, path: impl AsRef<std::path::Path>) -> Result<()>
    where
        T: super::Numeric,
    {
        super::npy::save(self.view(), path.as_ref())
    }

    /// A contiguous copy in a new device buffer.
    fn try_clone(&self) -> Result<DeviceBuffer<T, N>> {
        let mut copy = DeviceBuffer::unfilled(self.device(), self.shape())?;
        copy.copy_from(self)?;
        Ok(copy)
    }

    /// All of it, as a view.
    fn view(&self) -> View<'_, T, N> {
        let (allocation, layout) = self.parts();
        View::new(allocation, *layout)
    }

    /// A range of the first axis.
    fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T, N>> {
        self.view().slice(range)
    }

    /// Every `step`th index in a range of one axis. A negative step starts from the range's end.
    fn slice_axis(
        &self,
        axis: usize,
        range: impl RangeBounds<usize>,
        step: isize,
    ) -> Result<View<'_, T, N>> {
        self.view().slice_axis(axis, range, step)
    }

    /// One index of the first axis, as a view with one axis fewer.
    fn row<const M: usize>(&self, index: usize) -> Result<View<'_, T, M>>
    where
        Rank<N>: OneMoreThan<M>,
    {
        self.view().row(index)
    }

    /// A view with the axes in reverse order.
    fn transpose(&self) -> View<'_, T, N> {
        self.view().transpose()
    }

    /// The device address of element zero, for another library to read. Waits for earlier writes.
    fn as_ptr(&self) -> Result<*const T> {
        Access::new(self, Mode::Read).wait_on_host()?;
        Ok(pointer(self.parts().1.address))
    }
}

/// An [`Array`] that can be written. A kernel's `&mut [T]` or `&mut Array<T, N>` takes any of them.
///
/// Fills and copies run on the calling thread's default stream. [`Stream::fill`] and [`Stream::copy`]
/// use another.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a writable {N}-dimensional buffer or view of `{T}`",
    note = "host data needs `device.upload(..)`, and `reshape` changes the number of axes",
    note = "writable views come from the `_mut` methods"
)]
pub trait ArrayMut<T: Element, const N: usize>: Array<T, N> + Destination<T, N> {
    /// Sets every element.
    fn fill(&mut self, value: T) -> Result<()> {
        Stream::default_on(self.device())?.fill(self, value)
    }

    /// Copies from a host slice of the same length, or from an array of the same shape and device.
    fn copy_from(&mut self, source: &(impl Source<T, N> + ?Sized)) -> Result<()> {
        Stream::default_on(self.device())?.copy(self, source)
    }

    /// All of it, as a writable view.
    fn view_mut(&mut self) -> ViewMut<'_, T, N> {
        let (allocation, layout) = Parts::parts(self);
        ViewMut::new(allocation, *layout)
    }

    /// Like [`Array::slice`], but writable.
    fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T, N>> {
        self.view_mut().slice(range)
    }

    /// Like [`Array::slice_axis`], but writable.
    fn slice_axis_mut(
        &mut self,
        axis: usize,
        range: impl RangeBounds<usize>,
        step: isize,
    ) -> Result<ViewMut<'_, T, N>> {
        self.view_mut().slice_axis(axis, range, step)
    }

    /// Like [`Array::row`], but writable.
    fn row_mut<const M: usize>(&mut self, index: usize) -> Result<ViewMut<'_, T, M>>
    where
        Rank<N>: OneMoreThan<M>,
    {
        self.view_mut().row(index)
    }

    /// Like [`Array::transpose`], but writable.
    fn transpose_mut(&mut self) -> ViewMut<'_, T, N> {
        self.view_mut().transpose()
    }

    /// The parts before and from `middle` on the first axis. [`ViewMut::split`] takes any axis.
    fn split_at_mut(&mut self, middle: usize) -> Result<(ViewMut<'_, T, N>, ViewMut<'_, T, N>)> {
        self.view_mut().split(0, middle)
    }

    /// The device address of element zero, for another library to write. Waits for earlier uses.
    ///
    /// Foreign memory that can only be read is an error.
    ///
    /// # Safety
    /// Work through the pointer must keep to this array's elements, and must have finished before
    /// the array is next used or dropped.
    unsafe fn as_mut_ptr(&mut self) -> Result<*mut T> {
        let access = Access::new(self, Mode::Write);
        access.require_writable(|| "the array".to_owned())?;
        access.wait_on_host()?;
        Ok(pointer(self.parts().1.address))
    }
}

/// Implements [`Array`], and with `mut` [`ArrayMut`], for a struct of an allocation and a layout.
macro_rules! impl_array {
    ($name:ident $(<$life:lifetime>)?) => {
        impl<T: Element, const N: usize> super::array::Parts<T, N> for $name<$($life,)? T, N> {
            fn parts(&self) -> (&Arc<Allocation>, &Layout<N>) {
                (&self.allocation, &self.layout)
            }
        }

        impl<T: Element, const N: usize> super::transfer::Sends<T, N> for $name<$($life,)? T, N> {
            fn send(&self, stream: &crate::Stream, target: crate::ViewMut<'_, T, N>) -> Result<()> {
                super::transfer::copy(stream, target, crate::Array::view(self))
            }
        }

        impl<T: Element, const N: usize> crate::Source<T, N> for $name<$($life,)? T, N> {}
        impl<T: Element, const N: usize> crate::Array<T, N> for $name<$($life,)? T, N> {}

        /// The values. Past 1,000 of them it shows the ends of each axis, and `{:#}` shows all.
        impl<T, const N: usize> std::fmt::Display for $name<$($life,)? T, N>
        where
            T: Element + std::fmt::Debug,
        {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                super::display::display(crate::Array::view(self), f)
            }
        }

        impl<T, const N: usize> std::fmt::Debug for $name<$($life,)? T, N> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name))
                    .field("device", self.allocation.device())
                    .field("shape", &self.layout.shape)
                    .field("strides", &self.layout.strides)
                    .finish()
            }
        }
    };
    (mut $name:ident $(<$life:lifetime>)?) => {
        impl_array!($name $(<$life>)?);

        impl<T: Element, const N: usize> super::transfer::Receives<T, N> for $name<$($life,)? T, N> {
            fn receive(&mut self, source: crate::View<'_, T, N>) -> Result<()> {
                crate::ArrayMut::copy_from(self, &source)
            }
        }

        impl<T: Element, const N: usize> crate::Destination<T, N> for $name<$($life,)? T, N> {}
        impl<T: Element, const N: usize> crate::ArrayMut<T, N> for $name<$($life,)? T, N> {}
    };
}
pub(super) use impl_array;
