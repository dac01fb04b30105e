//! The list that takes a thread's work while it captures.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::thread;

use rayon::{ThreadBuilder, ThreadPoolBuilder, Yield};

use super::step::{SavedRegion, Step};
use super::uses::Use;
use crate::error::require;
use crate::memory::{Access, Allocation, Mode};
use crate::{Device, Error, Result};

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

struct Capture {
    device: Device,
    steps: Vec<Step>,
    uses: Vec<Use>,
    /// A replay stamps each distinct use once, however many steps make it.
    seen: HashSet<(*const Allocation, SavedRegion, bool)>,
}

thread_local! {
    /// Apart from the list, so that a launch reads a flag that needs no initialising.
    static IS_ACTIVE: Cell<bool> = const { Cell::new(false) };
    static CAPTURE: RefCell<Option<Capture>> = const { RefCell::new(None) };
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

/// Adds a step that makes `accesses`, each with its name for messages. The thread is capturing.
///
/// # Safety
/// The step must be safe to run whenever those accesses are.
#[cold]
pub(crate) unsafe fn add<'a>(
    device: &Device,
    step: Step,
    accesses: impl IntoIterator<Item = (&'a Access<'a>, String)>,
) -> Result<()> {
    let accesses = Vec::from_iter(accesses);
    for (access, name) in &accesses {
        require!(
            !access.allocation.terms().borrowed,
            "{name} is only borrowed from another library, so a graph cannot keep it: move it \
             into a `ForeignBuffer`"
        );
    }
    CAPTURE.with_borrow_mut(|capture| {
        let capture = capture.as_mut().expect("the thread is capturing");
        let own = &capture.device;
        require!(own == device, "work on {device:?} cannot be captured in a graph of {own:?}");
        for (access, name) in accesses {
            let key =
                (&raw const *access.allocation, access.region.into(), access.mode == Mode::Write);
            if capture.seen.insert(key) {
                capture.uses.push(Use::new(access, name));
            }
        }
        capture.steps.push(step);
        Ok(())
    })
}

/// Calls `work` on a new thread, and gives what it has asked for.
///
/// A thread of rayon's runs other tasks while it waits, and their work must not be captured. So the
/// new thread is a pool of its own, which has no other tasks, and runs all that `work` hands to rayon.
pub(super) fn during(
    device: &Device,
    work: impl FnOnce() -> Result<()> + Send,
) -> Result<(Vec<Step>, Vec<Use>)> {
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

fn record(device: &Device, work: impl FnOnce() -> Result<()>) -> Result<(Vec<Step>, Vec<Use>)> {
    let capture =
        Capture { device: device.clone(), steps: vec![], uses: vec![], seen: HashSet::new() };
    CAPTURE.set(Some(capture));
    IS_ACTIVE.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    // However `work` has ended, its tasks from `rayon::spawn` would otherwise run after the capture.
    while rayon::yield_now() == Some(Yield::Executed) {}
    IS_ACTIVE.set(false);
    let Capture { steps, uses, .. } = CAPTURE.take().expect("the thread is capturing");
    outcome.unwrap_or_else(|panic| panic::resume_unwind(panic)).map(|()| (steps, uses))
}
