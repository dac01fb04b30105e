//! The list that takes a thread's work while it captures.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use super::step::{SavedRegion, Step};
use super::uses::Use;
use crate::error::require;
use crate::memory::{Access, Allocation, Mode};
use crate::{Device, Error, Result};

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

pub(super) fn during(
    device: &Device,
    work: impl FnOnce() -> Result<()>,
) -> Result<(Vec<Step>, Vec<Use>)> {
    /// Ends the capture after an error or a panic too.
    struct Ending;
    impl Drop for Ending {
        fn drop(&mut self) {
            IS_ACTIVE.set(false);
            drop(CAPTURE.take());
        }
    }

    refuse("another capture")?;
    let capture =
        Capture { device: device.clone(), steps: vec![], uses: vec![], seen: HashSet::new() };
    let has_begun = CAPTURE.try_with(|place| place.replace(Some(capture))).is_ok();
    require!(has_begun, "a thread that is exiting cannot capture a graph");
    IS_ACTIVE.set(true);
    let _ending = Ending;
    work()?;
    let Capture { steps, uses, .. } = CAPTURE.take().expect("the thread is capturing");
    Ok((steps, uses))
}
