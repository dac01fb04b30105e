//! Whether a thread is capturing a graph, and so must neither run work nor wait for it.

use std::cell::Cell;

use crate::{Error, Result};

thread_local! {
    /// Apart from the captured work, so that a launch reads a flag that needs no initialising.
    static IS_ACTIVE: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn set_active(is_active: bool) {
    IS_ACTIVE.set(is_active);
}

#[inline]
pub(crate) fn is_active() -> bool {
    IS_ACTIVE.get()
}

/// Fails if the calling thread is capturing, since a replay could not repeat `what`.
#[inline]
pub(crate) fn refuse(what: &str) -> Result<()> {
    if is_active() { Err(refusal(what)) } else { Ok(()) }
}

#[cold]
fn refusal(what: &str) -> Error {
    let reason = format!(
        "{what} cannot be captured: a graph holds only launches, fills and copies between arrays"
    );
    Error::invalid(reason)
}
