//! Scratch memory that is cheap to take and to give back.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::array::impl_array;
use super::buffer::{buffer, packed};
use super::pool::{Lease, Pool};
use super::{Allocation, Layout};
use crate::{Device, Element, Result, Shape, Stream};

buffer! {
    /// Scratch memory on the device, from a [`TempMemory`]. Any stream may use it.
    ///
    /// Dropping it returns it to the pool without waiting. Its next owner's work follows its own.
    TempBuffer(Lease)
}

/// A pool of scratch memory on one device. Clones are the same pool.
///
/// It starts empty, and keeps what its buffers give back, up to a limit. Buffers may be dropped in
/// any order and on any thread, and may outlive the pool.
///
/// ```
/// use chalco::TempMemory;
/// use chalco::prelude::*;
///
/// let device = Device::best()?;
/// let (temp, stream) = (TempMemory::new(&device), device.stream()?);
/// for _ in 0..3 {
///     let sums = temp.zeros::<f32, 2>(&stream, [16, 16])?;
///     assert_eq!(sums.get([3, 4])?, 0.0);
/// }
/// assert_eq!(temp.usage().idle_bytes, 1024);
/// # Ok::<(), chalco::Error>(())
/// ```
#[derive(Clone)]
pub struct TempMemory(Arc<Pool>);

/// What a [`TempMemory`] does with a request that would take its live bytes past its limit. Either
/// way, the request counts as an overflow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overflow {
    /// Allocates the memory all the same, and keeps none idle until it is within the limit again.
    #[default]
    Allocate,
    /// Fails with [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    Refuse,
}

/// A [`TempMemory`]'s counts at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TempUsage {
    /// The most that it holds, live and idle together, unless it overflows.
    pub limit: usize,
    /// The bytes in the blocks that buffers and graphs have now. A reused block may be larger than
    /// its buffer by a quarter, plus 256 bytes.
    pub live_bytes: usize,
    /// The most that `live_bytes` has been.
    pub peak_bytes: usize,
    /// The bytes kept for later buffers.
    pub idle_bytes: usize,
    /// How many requests have not fitted within the limit.
    pub overflows: u64,
}

impl TempMemory {
    pub(crate) const DEFAULT_LIMIT: usize = 1 << 30;

    /// An empty pool with a limit of 1 GiB.
    pub fn new(device: &Device) -> TempMemory {
        TempMemory(Pool::new(device, Self::DEFAULT_LIMIT))
    }

    /// The device whose memory it holds.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// A buffer that `stream` fills with zeros.
    pub fn zeros<T: Element, const N: usize>(
        &self,
        stream: &Stream,
        shape: impl Shape<N>,
    ) -> Result<TempBuffer<T, N>> {
        let mut buffer = self.unfilled(stream, shape)?;
        stream.fill(&mut buffer, T::zeroed())?;
        Ok(buffer)
    }

    /// A buffer for use on `stream`, whose contents are unspecified but safe to read.
    ///
    /// If that stream has given back a block of this size, this calls neither the driver nor the
    /// heap's allocator.
    pub fn unfilled<T: Element, const N: usize>(
        &self,
        stream: &Stream,
        shape: impl Shape<N>,
    ) -> Result<TempBuffer<T, N>> {
        self.device().require_own(stream.device(), || "the stream".to_owned())?;
        let (layout, size) = packed::<T, N>(shape.axes())?;
        let lease = self.0.lend(stream.queue(), size.size())?;
        let layout = Layout { address: lease.address(), ..layout };
        Ok(TempBuffer::new((lease, layout)))
    }

    /// Sets the limit to exactly `bytes`, and frees the idle blocks that no longer fit.
    pub fn set_limit(&self, bytes: usize) {
        self.0.set_limit(bytes);
    }

    /// Decides what happens at the limit.
    pub fn set_overflow(&self, overflow: Overflow) {
        self.0.set_overflow(overflow);
    }

    /// Gives the idle blocks back, so that other processes and libraries can have the memory.
    ///
    /// This waits for all the device's streams, and takes no fault.
    pub fn trim(&self) -> Result<()> {
        self.0.free_idle();
        self.device().backend().trim()
    }

    /// Its counts now.
    pub fn usage(&self) -> TempUsage {
        self.0.usage()
    }
}

impl fmt::Debug for TempMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TempMemory")
            .field("device", self.device())
            .field("usage", &self.usage())
            .finish()
    }
}
