//! Buffers and views.
//!
//! An [`Allocation`] owns memory and keeps the history of its uses. A [`Layout`] picks elements
//! out of it. A buffer owns one of each, and a view borrows the allocation.

mod access;
mod allocation;
mod array;
mod borrowed;
mod buffer;
pub(crate) mod captured;
mod chunks;
mod display;
mod element;
mod foreign;
pub(crate) mod journal;
mod layout;
#[cfg(any(test, feature = "candle", feature = "pyo3"))]
mod loan;
#[cfg(feature = "npy")]
mod npy;
mod number;
mod pool;
mod recording;
mod staging;
mod temp;
mod transfer;
mod view;

pub(crate) use access::Access;
pub(crate) use allocation::{Allocation, MAX_ALIGNMENT};
pub(crate) use array::Parts;
pub use array::{Array, ArrayMut};
pub use borrowed::{Borrowed, BorrowedMut};
pub use buffer::{Allocate, DeviceBuffer, ManagedBuffer, PinnedBuffer};
pub(crate) use captured::CapturedUse;
pub(crate) use element::bytes_of;
pub use element::{Bits, Element, Field, Plain};
pub use foreign::ForeignBuffer;
pub(crate) use layout::Layout;
pub use layout::Shape;
#[cfg(any(test, feature = "candle", feature = "pyo3"))]
pub(crate) use loan::{Elements, Lent, Loan};
pub(crate) use number::Class;
pub use number::Numeric;
#[cfg(any(feature = "candle", feature = "npy", feature = "pyo3"))]
pub(crate) use number::scalars;
pub(crate) use recording::Recording;
pub use staging::StagingBuffer;
pub use temp::{Overflow, TempBuffer, TempMemory, TempUsage};
pub use transfer::{Destination, Source};
#[cfg(feature = "ndarray")]
pub(crate) use transfer::{Receives, Sends};
pub(crate) use transfer::{copy_on, fetch, fill_on};
pub use view::{View, ViewMut};
