//! The list that takes a thread's launches, copies and fills while it captures a graph.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::Arc;

use super::{Access, CapturedUse};
use crate::base::require;
use crate::drivers::{SavedRegion, Step};
use crate::scheduling::{Mode, capture};
use crate::{Device, Result};

pub(crate) struct Recording {
    device: Device,
    pub steps: Vec<Step>,
    pub uses: Vec<CapturedUse>,
    /// A replay records each distinct use once, however many steps make it.
    seen: HashSet<(usize, SavedRegion, bool)>,
}

thread_local! {
    static RECORDING: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

impl Recording {
    /// Makes the calling thread capture, until it calls [`finish`](Self::finish).
    pub fn start(device: &Device) {
        let (device, seen) = (device.clone(), HashSet::new());
        RECORDING.set(Some(Recording { device, steps: vec![], uses: vec![], seen }));
        capture::set_active(true);
    }

    pub fn finish() -> Recording {
        capture::set_active(false);
        RECORDING.take().expect("the thread is capturing")
    }

    /// Adds a step that makes `accesses`, each with its name for messages. The thread is capturing.
    ///
    /// # Safety
    /// The step must be safe to run whenever those accesses are.
    #[cold]
    pub unsafe fn add<'a>(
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
        RECORDING.with_borrow_mut(|recording| {
            let recording = recording.as_mut().expect("the thread is capturing");
            let own = &recording.device;
            require!(own == device, "work on {device:?} cannot be captured in a graph of {own:?}");
            for (access, name) in accesses {
                let key = (
                    Arc::as_ptr(access.allocation).addr(),
                    access.region.into(),
                    access.mode == Mode::Write,
                );
                if recording.seen.insert(key) {
                    recording.uses.push(CapturedUse::new(access, name));
                }
            }
            recording.steps.push(step);
            Ok(())
        })
    }
}
