//! The buffers that own their memory.

use std::marker::PhantomData;
use std::sync::Arc;
use std::{alloc, slice};

use super::allocation::MAX_ALIGNMENT;
use super::array::{Parts, impl_array};
use super::{Access, Allocation, Layout, element, pool};
use crate::base::{pointer, require};
use crate::scheduling::{self, Mode, Queue, capture};
use crate::{ArrayMut, Device, Element, Error, MemoryKind, Result, Shape, Stream};

/// Wide enough for any access that a CPU kernel makes.
const MIN_ALIGNMENT: usize = 16;

/// Declares a struct that holds an allocation, with the methods that all such have.
macro_rules! buffer {
    ($(#[$doc:meta])* $name:ident) => {
        buffer! { $(#[$doc])* $name(Arc<Allocation>) }
    };
    ($(#[$doc:meta])* $name:ident($holder:ty)) => {
        $(#[$doc])*
        pub struct $name<T, const N: usize = 1> {
            allocation: $holder,
            layout: Layout<N>,
            element: PhantomData<T>,
        }

        impl_array!(mut $name);

        impl<T: Element, const N: usize> $name<T, N> {
            fn new((allocation, layout): ($holder, Layout<N>)) -> Self {
                const { assert!(size_of::<T>() > 0, "an array's elements cannot be zero-sized") };
                $name { allocation, layout, element: PhantomData }
            }

            /// The same elements in another shape, with nothing copied.
            ///
            /// The buffer is consumed even on an error. To keep it, reshape a view of it.
            pub fn reshape<const M: usize>(self, shape: impl Shape<M>) -> Result<$name<T, M>> {
                Ok($name::new((self.allocation, self.layout.reshape(shape.axes())?)))
            }
        }
    };
}
pub(super) use buffer;

buffer! {
    /// The device's own memory, from [`Device::upload`] or [`Allocate::zeros`].
    ///
    /// Dropping it queues the free behind the work that uses it: `cuMemFreeAsync`, or on a GPU
    /// without memory pools, a wait and `cuMemFree`.
    DeviceBuffer
}

buffer! {
    /// Page-locked host memory, from [`Allocate::pinned`]. It copies fast, and kernels can reach it.
    ///
    /// Dropping it waits for the work that uses it, then calls `cuMemFreeHost`.
    PinnedBuffer
}

buffer! {
    /// Memory that moves between host and device on demand, from [`Allocate::managed`].
    ///
    /// Dropping it waits for the work that uses it, then calls `cuMemFree`. Where the host can't
    /// share such memory with running kernels, as on Windows and WSL2, it is pinned memory instead.
    ManagedBuffer
}

/// The methods of [`Device`] and [`Stream`] that make a zeroed buffer of some shape.
///
/// A stream can reuse the memory of a buffer that was last used on it, without waiting for that work.
///
/// They are in a trait so that `device.zeros::<f32>([4, 4])` needs to name only the element type.
pub trait Allocate<const N: usize>: sealed::Allocate {
    /// Zeros in the device's own memory.
    fn zeros<T: Element>(&self, shape: impl Shape<N>) -> Result<DeviceBuffer<T, N>>;

    /// Zeros in page-locked host memory.
    fn pinned<T: Element>(&self, shape: impl Shape<N>) -> Result<PinnedBuffer<T, N>>;

    /// Zeros in managed memory.
    fn managed<T: Element>(&self, shape: impl Shape<N>) -> Result<ManagedBuffer<T, N>>;
}

mod sealed {
    pub trait Allocate {}
    impl Allocate for crate::Device {}
    impl Allocate for crate::Stream {}
}

impl Device {
    /// A buffer holding a copy of `data`.
    pub fn upload<T: Element>(&self, data: &[T]) -> Result<DeviceBuffer<T>> {
        let mut buffer = DeviceBuffer::unfilled(self, [data.len()])?;
        buffer.copy_from(data)?;
        Ok(buffer)
    }

    /// Gives back all that is kept for reuse, the idle blocks of temporary memory included.
    ///
    /// This waits for all streams, and takes no fault.
    pub fn empty_cache(&self) -> Result<()> {
        capture::refuse("a wait")?;
        pool::free_all_idle(self);
        self.backend().trim()
    }
}

impl<const N: usize> Allocate<N> for Device {
    fn zeros<T: Element>(&self, shape: impl Shape<N>) -> Result<DeviceBuffer<T, N>> {
        DeviceBuffer::on(self, None, shape.axes(), true)
    }

    fn pinned<T: Element>(&self, shape: impl Shape<N>) -> Result<PinnedBuffer<T, N>> {
        allocate::<T, N>(self, None, MemoryKind::Pinned, shape.axes(), true).map(PinnedBuffer::new)
    }

    fn managed<T: Element>(&self, shape: impl Shape<N>) -> Result<ManagedBuffer<T, N>> {
        allocate::<T, N>(self, None, MemoryKind::Managed, shape.axes(), true)
            .map(ManagedBuffer::new)
    }
}

impl<const N: usize> Allocate<N> for Stream {
    fn zeros<T: Element>(&self, shape: impl Shape<N>) -> Result<DeviceBuffer<T, N>> {
        DeviceBuffer::on(self.device(), Some(self.queue()), shape.axes(), true)
    }

    fn pinned<T: Element>(&self, shape: impl Shape<N>) -> Result<PinnedBuffer<T, N>> {
        self.device().pinned(shape)
    }

    fn managed<T: Element>(&self, shape: impl Shape<N>) -> Result<ManagedBuffer<T, N>> {
        self.device().managed(shape)
    }
}

impl<T: Element, const N: usize> DeviceBuffer<T, N> {
    /// A buffer with unspecified contents, for a caller that overwrites all of it.
    pub(crate) fn unfilled(device: &Device, shape: [usize; N]) -> Result<Self> {
        DeviceBuffer::on(device, None, shape, false)
    }

    /// A buffer that is allocated in the order of `queue`, or else of the default stream.
    ///
    /// That should be the queue that will use it. A buffer is freed on its last user's, and until
    /// that gets there, the driver maps new memory for any other.
    pub(crate) fn on(
        device: &Device,
        queue: Option<&Arc<Queue>>,
        shape: [usize; N],
        zeroed: bool,
    ) -> Result<Self> {
        allocate::<T, N>(device, queue, MemoryKind::Device, shape, zeroed).map(DeviceBuffer::new)
    }

    /// The buffer of an allocation that has just these elements, from `address` on.
    pub(crate) fn holding(
        (allocation, address): (Arc<Allocation>, u64),
        shape: [usize; N],
    ) -> Result<Self> {
        Ok(DeviceBuffer::new((allocation, Layout::contiguous(address, size_of::<T>(), shape)?)))
    }
}

fn allocate<T, const N: usize>(
    device: &Device,
    queue: Option<&Arc<Queue>>,
    kind: MemoryKind,
    shape: [usize; N],
    zeroed: bool,
) -> Result<(Arc<Allocation>, Layout<N>)> {
    capture::refuse("a new buffer")?;
    let (layout, size) = packed::<T, N>(shape)?;
    let queue = queue.cloned().map_or_else(|| scheduling::default_queue(device), Ok)?;
    let (allocation, address) = Allocation::new(device, &queue, kind, size, zeroed)?;
    Ok((Arc::new(allocation), Layout { address, ..layout }))
}

/// A row-major layout at address zero, and the memory that it needs.
pub(super) fn packed<T, const N: usize>(shape: [usize; N]) -> Result<(Layout<N>, alloc::Layout)> {
    const { assert!(align_of::<T>() <= MAX_ALIGNMENT, "elements can be aligned to 256 at most") };
    let element_bytes = size_of::<T>();
    let layout = Layout::contiguous(0, element_bytes, shape)?;
    let bytes = layout.region().len() * element_bytes;
    let size = alloc::Layout::from_size_align(bytes, align_of::<T>().max(MIN_ALIGNMENT))
        .map_err(|_| Error::SizeOverflow { shape: shape.to_vec(), element_bytes })?;
    Ok((layout, size))
}

/// Waits until the host may use a whole pinned or managed buffer, and makes its elements valid.
fn lend<T: Element, const N: usize>(
    buffer: &impl Parts<T, N>,
    mode: Mode,
) -> Result<(*mut T, usize)> {
    // A write through the slice would leave the padding uninitialised.
    require!(
        mode == Mode::Read || !element::has_padding::<T>(),
        "`{}` has padding, so the host must write it with `copy_from` or `fill`",
        std::any::type_name::<T>()
    );
    let access = Access::new(buffer, mode);
    access.wait_on_host()?;
    let (first, len) = (pointer(access.region.address), access.region.len());
    // One lender at a time, so that none writes under a slice that another has handed out.
    let _guard = access.allocation.history();
    // SAFETY: the buffer is contiguous, the host can reach it, and its writers have finished.
    unsafe { element::normalise(first, len) }?;
    Ok((first, len))
}

macro_rules! impl_host_slices {
    ($name:ident) => {
        impl<T: Element, const N: usize> $name<T, N> {
            /// The elements in row-major order. Waits for the work that writes them.
            pub fn as_slice(&self) -> Result<&[T]> {
                let (first, len) = lend(self, Mode::Read)?;
                // SAFETY: no write is in flight, and none can start while `self` is borrowed.
                Ok(unsafe { slice::from_raw_parts(first, len) })
            }

            /// The elements in row-major order. Waits for the work that reads or writes them.
            pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
                let (first, len) = lend(self, Mode::Write)?;
                // SAFETY: no use is in flight, and none can start while `self` is borrowed.
                Ok(unsafe { slice::from_raw_parts_mut(first, len) })
            }
        }
    };
}

impl_host_slices!(PinnedBuffer);
impl_host_slices!(ManagedBuffer);
