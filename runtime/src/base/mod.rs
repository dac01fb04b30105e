//! What every layer uses: errors, faults, messages and a few helpers.

mod error;
mod fault;
mod finding;
pub(crate) mod tell;

use std::ffi::c_int;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub(crate) use error::require;
pub use error::{Error, Result};
pub use fault::Fault;
pub use finding::{Finding, Place};

/// How long the exit waits for the work of other threads and streams, which might never end.
pub(crate) const EXIT_PATIENCE: Duration = Duration::from_secs(5);

unsafe extern "C" {
    pub(crate) safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// Locks a mutex, even after a panic: none of ours guards a change that is made in steps.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Addresses are kept as integers, since most of them mean nothing to the host.
pub(crate) fn pointer<T>(address: u64) -> *mut T {
    std::ptr::with_exposed_provenance_mut(address as usize)
}
