//! Memory that another library owns.

use std::any::type_name;
use std::marker::PhantomData;
use std::sync::Arc;

use super::allocation::{MAX_ALIGNMENT, Terms};
use super::array::impl_array;
use super::buffer::buffer;
use super::{Access, Allocation, Layout};
use crate::base::require;
use crate::scheduling::{Mode, footprint};
use crate::{Device, Element, Error, Result, Shape};

buffer! {
    /// Another library's memory, held alive by an owner that is moved in.
    ///
    /// Dropping it waits for the work that uses it, then drops the owner. It frees nothing itself.
    /// If a [`Graph`](crate::Graph) has captured it, all that is put off until the graph is dropped.
    ForeignBuffer
}

impl<T: Element, const N: usize> ForeignBuffer<T, N> {
    /// Wraps contiguous, row-major memory. A null or misaligned pointer is an error.
    ///
    /// # Safety
    /// Until `owner` is dropped, the elements must be initialised memory that `device` can read
    /// and, if this buffer is ever written, write. No other use of that memory may conflict with
    /// one through this buffer: the other library's work must have finished, and ours must be
    /// waited for before it starts more.
    pub unsafe fn from_raw_parts(
        device: &Device,
        first: *mut T,
        shape: impl Shape<N>,
        owner: impl Send + 'static,
    ) -> Result<Self> {
        let shape = shape.axes();
        let strides = Layout::contiguous(0, size_of::<T>(), shape)?.strides;
        // SAFETY: the caller's promise is the same.
        unsafe { Self::from_strided_parts(device, first, shape, strides, owner) }
    }

    /// Wraps memory with any strides, counted in elements from element zero at `first`.
    ///
    /// If the strides give two elements one address, the buffer can be read but not written.
    ///
    /// # Safety
    /// As for [`from_raw_parts`](Self::from_raw_parts).
    pub unsafe fn from_strided_parts(
        device: &Device,
        first: *mut T,
        shape: [usize; N],
        strides: [isize; N],
        owner: impl Send + 'static,
    ) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        unsafe { Self::wrap(device, first, (shape, strides), owner, false) }
    }

    /// # Safety
    /// As for [`from_raw_parts`](Self::from_raw_parts).
    pub(crate) unsafe fn wrap(
        device: &Device,
        first: *mut T,
        (shape, strides): ([usize; N], [isize; N]),
        owner: impl Send + 'static,
        read_only: bool,
    ) -> Result<Self> {
        let layout = layout(first, shape, strides)?;
        let overlaps_itself = footprint::overlaps_itself(layout.region());
        let terms = Terms { overlaps_itself, read_only, ..Terms::default() };
        Ok(Self::new((Arc::new(Allocation::foreign(device, Box::new(owner), terms)), layout)))
    }

    /// Waits for the work that uses it, and gives back the owner that was moved in.
    ///
    /// It fails if that isn't an `O`, if a graph still holds the buffer, or with a fault that a
    /// read would return. The buffer is consumed even then: to keep it past a fault, call
    /// [`as_ptr`](crate::Array::as_ptr) first, until it succeeds.
    pub fn into_owner<O: 'static>(self) -> Result<O> {
        Access::new(&self, Mode::Write).wait_on_host()?;
        // A tape that has met it has a weak reference, which is no claim.
        let Some(mut allocation) = Arc::into_inner(self.allocation) else {
            return Err(Error::invalid("a graph still holds the buffer, and so its owner"));
        };
        let owner = allocation.take_owner().and_then(|owner| owner.downcast().ok());
        let wrong = || Error::invalid(format!("the buffer's owner is no `{}`", type_name::<O>()));
        owner.map(|owner| *owner).ok_or_else(wrong)
    }
}

/// Checks where another library says that its elements are.
pub(super) fn layout<T, const N: usize>(
    first: *mut T,
    shape: [usize; N],
    strides: [isize; N],
) -> Result<Layout<N>> {
    let packed = Layout::contiguous(MAX_ALIGNMENT as u64, size_of::<T>(), shape)?;
    if packed.region().is_empty() {
        return Ok(packed);
    }
    require!(!first.is_null(), "a foreign buffer's pointer is null");
    require!(
        first.is_aligned(),
        "a foreign buffer's pointer {first:p} isn't aligned to the {} bytes of `{}`",
        align_of::<T>(),
        type_name::<T>()
    );
    let layout = Layout { address: first.expose_provenance() as u64, strides, ..packed };
    require!(
        is_addressable(&layout),
        "shape {shape:?} with strides {strides:?} from {first:p} overflows the address space"
    );
    Ok(layout)
}

/// Whether all of a nonempty layout lies where address arithmetic can't overflow.
fn is_addressable<const N: usize>(layout: &Layout<N>) -> bool {
    let element = layout.element_bytes as i128;
    let (mut start, mut end) = (i128::from(layout.address), i128::from(layout.address) + element);
    for (extent, stride) in layout.shape.into_iter().zip(layout.strides) {
        let reach = (extent as i128 - 1) * element * stride as i128;
        start = start.saturating_add(reach.min(0));
        end = end.saturating_add(reach.max(0));
    }
    start > 0 && end <= u64::MAX.into() && end - start <= isize::MAX as i128
}
