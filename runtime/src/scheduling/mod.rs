//! Streams, the order of their work, and the faults that each wait returns.
//!
//! Each piece of work comes to a [`Queue`] with its [`Use`]s of memory. The memory's [`History`]
//! says which work of other streams has to come first, and passes on the [`Taint`] of any fault.

pub(crate) mod capture;
pub(crate) mod cleanup;
mod event;
pub(crate) mod footprint;
mod history;
mod queue;
mod stream;
mod taint;
mod timer;
mod unclaimed;
mod uses;
mod watcher;

pub(crate) use cleanup::DroppedElsewhere;
pub use event::Event;
use footprint::Footprint;
pub(crate) use history::History;
#[cfg(any(test, feature = "__driver", feature = "candle", feature = "pyo3"))]
pub(crate) use queue::Partner;
pub(crate) use queue::Queue;
pub use stream::Stream;
pub(crate) use stream::{Attachment, default_queue, with_default};
pub(crate) use taint::Taint;
pub(crate) use uses::{Mode, Use};
