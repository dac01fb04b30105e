//! The thread on which a capture's closure runs.

use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::thread;

use rayon_core::{ThreadBuilder, ThreadPoolBuilder, Yield};

use crate::memory::Recording;
use crate::scheduling::capture::refuse;
use crate::{Device, Error, Result};

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Calls `work` on a new thread, and gives what it has asked for.
///
/// A thread of rayon's runs other tasks while it waits, and their work must not be captured. So the
/// new thread is a pool of its own, which has no other tasks, and runs all that `work` hands to rayon.
pub(super) fn capture(
    device: &Device,
    work: impl FnOnce() -> Result<()> + Send,
) -> Result<Recording> {
    refuse("another capture")?;
    let current = Device::chosen();
    let record = || {
        current.inspect(Device::make_current);
        record(device, work)
    };
    let in_pool = || {
        let pool = ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES);
        pool.build_scoped(ThreadBuilder::run, |pool| pool.install(record)).map_err(no_thread)?
    };
    // The caller doesn't wait for the pool itself, as it might run other tasks under its own locks.
    thread::scope(|scope| {
        let waiter = thread::Builder::new().spawn_scoped(scope, in_pool).map_err(no_thread)?;
        waiter.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    })
}

fn no_thread(error: impl Display) -> Error {
    Error::unsupported(format!("cannot start a thread to capture on: {error}"))
}

fn record(device: &Device, work: impl FnOnce() -> Result<()>) -> Result<Recording> {
    Recording::start(device);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    // However `work` has ended, its tasks from `rayon::spawn` would otherwise run after the capture.
    while rayon_core::yield_now() == Some(Yield::Executed) {}
    let recording = Recording::finish();
    outcome.unwrap_or_else(|panic| panic::resume_unwind(panic)).map(|()| recording)
}
