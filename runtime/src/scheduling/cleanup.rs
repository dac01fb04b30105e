//! Drops what a thread-local holds of a GPU, on a thread of its own.
//!
//! Windows runs thread-local destructors under the loader lock, where a call into the driver can
//! deadlock. So they only hand their values over.

use std::ops::Deref;
use std::sync::{Barrier, Condvar, Mutex, Once, PoisonError};
use std::{mem, thread};

use crate::{Device, lock};

static LEFT: Mutex<Vec<Box<dyn Send>>> = Mutex::new(Vec::new());
static HAS_WORK: Condvar = Condvar::new();

/// A value in a thread-local. If it is a GPU's, dropping this neither waits nor calls the driver.
pub(crate) struct DroppedElsewhere<T: Send + 'static> {
    /// `None` only while it is dropped.
    value: Option<T>,
    is_gpu: bool,
}

impl<T: Send> DroppedElsewhere<T> {
    pub fn new(device: &Device, value: T) -> Self {
        static STARTED: Once = Once::new();
        let is_gpu = device.is_gpu();
        if is_gpu {
            STARTED.call_once(start);
        }
        DroppedElsewhere { value: Some(value), is_gpu }
    }
}

impl<T: Send> Deref for DroppedElsewhere<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value.as_ref().expect("the value is there until it is dropped")
    }
}

impl<T: Send> Drop for DroppedElsewhere<T> {
    fn drop(&mut self) {
        if self.is_gpu {
            lock(&LEFT).push(Box::new(self.value.take()));
            HAS_WORK.notify_one();
        }
    }
}

/// If no thread can start, the next wait for a GPU cleans up, or else the exit.
fn start() {
    static IS_RUNNING: Barrier = Barrier::new(2);
    let run = || {
        IS_RUNNING.wait();
        serve();
    };
    if thread::Builder::new().name("chalco cleanup".to_owned()).spawn(run).is_ok() {
        // A thread allocates as it starts, which mustn't be counted against a later launch.
        IS_RUNNING.wait();
    }
}

fn serve() {
    loop {
        let left = HAS_WORK.wait_while(lock(&LEFT), |left| left.is_empty());
        drop(left.unwrap_or_else(PoisonError::into_inner));
        finish();
    }
}

/// Returns once all that has been handed over is gone.
pub(crate) fn finish() {
    static DROPPING: Mutex<()> = Mutex::new(());
    let _guard = lock(&DROPPING);
    let left = mem::take(&mut *lock(&LEFT));
    drop(left);
}
