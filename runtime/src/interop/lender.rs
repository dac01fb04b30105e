//! The safe ways to take the buffers of the libraries that we know.

use bytemuck::Pod;

use crate::base::pointer;
use crate::memory::{Borrowed, BorrowedMut};
use crate::{Device, Element, ForeignBuffer, Result};

/// Another library's elements: cudarc's `CudaSlice`, `CudaView` and `CudaViewMut`, and with feature
/// `cust`, cust's `DeviceBuffer` and `UnifiedBuffer`.
pub trait Lender<T>: Reach<T> {}

/// A [`Lender`] that can be written: any but a `CudaView`.
pub trait LenderMut<T>: Lender<T> + ReachMut<T> {}

/// Seals [`Lender`].
pub trait Reach<T> {
    /// The address and length, once `device` may read them. They hold until `self` is dropped.
    #[doc(hidden)]
    fn reach(&self, device: &Device) -> Result<(u64, usize)>;
}

/// Seals [`LenderMut`].
pub trait ReachMut<T>: Reach<T> {
    /// The same, for writing.
    #[doc(hidden)]
    fn reach_mut(&mut self, device: &Device) -> Result<(u64, usize)> {
        self.reach(device)
    }
}

impl<'a, T: Element + Pod> Borrowed<'a, T> {
    /// Borrows elements that are on `device`, after waiting for their library's writes.
    pub fn new(device: &Device, elements: &'a impl Lender<T>) -> Result<Self> {
        let (address, len) = elements.reach(device)?;
        // SAFETY: the writes have finished, and the borrow keeps further ones out.
        unsafe { Borrowed::from_raw_parts(device, address, len) }
    }
}

impl<'a, T: Element + Pod> BorrowedMut<'a, T> {
    /// Borrows elements that are on `device`, after waiting for their library's uses.
    pub fn new(device: &Device, elements: &'a mut impl LenderMut<T>) -> Result<Self> {
        let (address, len) = elements.reach_mut(device)?;
        // SAFETY: the uses have finished, and the borrow keeps further ones out.
        unsafe { BorrowedMut::from_raw_parts(device, address, len) }
    }
}

impl<T: Element + Pod> ForeignBuffer<T> {
    /// Takes over a buffer that is on `device`, after waiting for its library's uses of it.
    ///
    /// Nothing is copied, and launches don't wait. [`into_owner`](Self::into_owner) gives it back.
    pub fn adopt(device: &Device, mut buffer: impl LenderMut<T> + Send + 'static) -> Result<Self> {
        let (address, len) = buffer.reach_mut(device)?;
        // SAFETY: the uses have finished, and nobody can reach the owner to make more.
        unsafe { ForeignBuffer::from_raw_parts(device, pointer(address), len, buffer) }
    }
}
