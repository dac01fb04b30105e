//! Records the calls that a thread makes to the driver, and the CPU device's counterparts.

use std::cell::RefCell;

use super::Storage;

thread_local! {
    static CALLS: RefCell<Option<Vec<&'static str>>> = const { RefCell::new(None) };
}

pub fn record(call: &'static str) {
    let _ = CALLS.try_with(|calls| calls.borrow_mut().as_mut().map(|calls| calls.push(call)));
}

pub fn record_host_free(kind: Storage) {
    record(match kind {
        Storage::Device => "hostFreeDevice",
        Storage::Pinned => "hostFreePinned",
        Storage::Managed => "hostFreeManaged",
    });
}

/// The calls that `action` makes on this thread, but for those that bind the context.
pub fn during(action: impl FnOnce()) -> Vec<&'static str> {
    start();
    action();
    stop()
}

pub fn start() {
    CALLS.set(Some(Vec::new()));
}

pub fn stop() -> Vec<&'static str> {
    let mut calls = CALLS.take().unwrap();
    calls.retain(|call| !call.ends_with("Current"));
    calls
}

pub fn frees_during(action: impl FnOnce()) -> Vec<&'static str> {
    during(action).into_iter().filter(|call| call.contains("Free")).collect()
}
