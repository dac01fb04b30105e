//! Buffers and views.
//!
//! An [`Allocation`] owns memory and knows which streams have used it. A [`Layout`] picks elements
//! out of it. A buffer owns one of each, and a view borrows the allocation.

mod allocation;
mod array;
mod buffer;
mod footprint;
mod foreign;
mod history;
mod layout;
mod transfer;
mod view;

use std::sync::atomic::Ordering;

pub(crate) use allocation::{Allocation, Kind};
pub use array::{Array, ArrayMut};
pub use buffer::{Allocate, DeviceBuffer, ManagedBuffer, PinnedBuffer};
pub use foreign::ForeignBuffer;
pub(crate) use history::{Access, Mode};
pub use layout::Shape;
pub(crate) use layout::{Layout, Region};
pub use transfer::{Destination, Source};
pub use view::{View, ViewMut};

use crate::Device;

/// A device's use of memory at one moment, from [`Device::memory`].
#[derive(Clone, Debug)]
pub struct Memory {
    live_bytes: usize,
}

impl Memory {
    pub(crate) fn of(device: &Device) -> Memory {
        Memory { live_bytes: device.live_bytes().load(Ordering::Relaxed) }
    }

    /// The bytes in the device's device, pinned and managed buffers, across the whole process.
    pub fn live_bytes(&self) -> usize {
        self.live_bytes
    }
}

/// Addresses are kept as integers, since most of them mean nothing to the host.
pub(crate) fn pointer<T>(address: u64) -> *mut T {
    std::ptr::with_exposed_provenance_mut(address as usize)
}
