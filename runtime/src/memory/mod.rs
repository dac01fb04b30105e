//! Buffers and views.
//!
//! An [`Allocation`] owns memory and knows which streams have used it. A [`Layout`] picks elements
//! out of it. A buffer owns one of each, and a view borrows the allocation.

mod allocation;
mod array;
#[cfg(feature = "__driver")]
mod borrowed;
mod buffer;
mod footprint;
mod foreign;
mod history;
mod lanes;
mod layout;
mod pool;
mod staging;
mod temp;
mod transfer;
mod usage;
mod view;

pub(crate) use allocation::{Allocation, Kind};
pub use array::{Array, ArrayMut};
#[cfg(feature = "__driver")]
pub use borrowed::{Borrowed, BorrowedMut};
pub use buffer::{Allocate, DeviceBuffer, ManagedBuffer, PinnedBuffer};
pub(crate) use footprint::Footprint;
pub use foreign::ForeignBuffer;
pub(crate) use history::{Access, Mode};
pub use layout::Shape;
pub(crate) use layout::{Layout, Region};
pub(crate) use pool::free_all_idle;
pub use staging::StagingBuffer;
pub use temp::{Overflow, TempBuffer, TempMemory, TempUsage};
pub(crate) use transfer::fetch;
pub use transfer::{Destination, Source};
#[cfg(feature = "ndarray")]
pub(crate) use transfer::{Receives, Sends};
pub(crate) use usage::Ledger;
pub use usage::{Memory, MemoryKind};
pub use view::{View, ViewMut};

/// Addresses are kept as integers, since most of them mean nothing to the host.
pub(crate) fn pointer<T>(address: u64) -> *mut T {
    std::ptr::with_exposed_provenance_mut(address as usize)
}
