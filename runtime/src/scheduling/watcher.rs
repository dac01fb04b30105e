//! Wakes the tasks that await events, from one thread that lives while any of them waits.
//!
//! The driver's own callbacks won't do: they hold up their stream, never come if it fails, and may
//! not call the driver, which a waker can do by dropping a buffer.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, Weak};
use std::task::Waker;
use std::thread;
use std::time::{Duration, Instant};

use crate::drivers::RawEvent;
use crate::{Error, Result, lock};

/// A pause is an eighth of the newest wait's age, within these bounds.
const PAUSES: [Duration; 2] = [Duration::from_micros(20), Duration::from_millis(1)];
/// How long the thread stays for the next wait, as starting one costs more than a short kernel.
const LINGER: Duration = Duration::from_millis(100);

struct Wait {
    event: Weak<dyn RawEvent>,
    waker: Waker,
}

struct Watcher {
    arrivals: Vec<Wait>,
    thread: Option<thread::Thread>,
}

static WATCHER: Mutex<Watcher> = Mutex::new(Watcher { arrivals: Vec::new(), thread: None });

/// Wakes `waker` once the event has passed, failed or been dropped.
pub(super) fn wake_after(event: &Arc<dyn RawEvent>, waker: &Waker) -> Result<()> {
    let wait = Wait { event: Arc::downgrade(event), waker: waker.clone() };
    let mut watcher = lock(&WATCHER);
    match &watcher.thread {
        Some(thread) => thread.unpark(),
        None => watcher.thread = Some(start()?),
    }
    watcher.arrivals.push(wait);
    Ok(())
}

fn start() -> Result<thread::Thread> {
    match thread::Builder::new().name("chalco events".to_owned()).spawn(watch) {
        Ok(handle) => Ok(handle.thread().clone()),
        Err(error) => {
            Err(Error::Unsupported { reason: format!("cannot start a thread to wait on: {error}") })
        }
    }
}

/// Wakers and events are used and dropped outside the lock, since they can run any code.
fn watch() {
    let (mut waits, mut newest) = (Vec::<Wait>::new(), Instant::now());
    loop {
        let arrivals = {
            let mut watcher = lock(&WATCHER);
            if waits.is_empty() && watcher.arrivals.is_empty() && newest.elapsed() >= LINGER {
                watcher.thread = None;
                return;
            }
            std::mem::take(&mut watcher.arrivals)
        };
        for wait in arrivals {
            newest = Instant::now();
            if !waits.iter().any(|other| other.is_like(&wait)) {
                waits.push(wait);
            }
        }
        for wait in waits.extract_if(.., |wait| wait.is_over()) {
            // One executor's panic must not strand the tasks of the others.
            let _ = panic::catch_unwind(AssertUnwindSafe(|| wait.waker.wake()));
        }
        let pause = (newest.elapsed() / 8).clamp(PAUSES[0], PAUSES[1]);
        thread::park_timeout(if waits.is_empty() { LINGER } else { pause });
    }
}

impl Wait {
    fn is_like(&self, other: &Wait) -> bool {
        self.event.ptr_eq(&other.event) && self.waker.will_wake(&other.waker)
    }

    fn is_over(&self) -> bool {
        self.event.upgrade().is_none_or(|event| event.has_passed().unwrap_or(true))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::sync::mpsc;
    use std::task::Wake;

    use super::*;

    /// The CPU's events have always passed, so this stands in for a GPU's.
    #[derive(Default)]
    struct Gate(AtomicBool);

    impl RawEvent for Gate {
        fn synchronize(&self) -> Result<()> {
            unreachable!("the watcher never blocks on an event")
        }

        fn has_passed(&self) -> Result<bool> {
            Ok(self.0.load(Ordering::Acquire))
        }

        fn seconds_since(&self, _earlier: &dyn RawEvent) -> Result<f64> {
            unreachable!("the watcher times nothing")
        }
    }

    struct Task(usize, mpsc::Sender<usize>);

    impl Wake for Task {
        fn wake(self: Arc<Self>) {
            self.1.send(self.0).unwrap();
            assert_ne!(self.0, 2, "this waker panics on purpose");
        }
    }

    #[test]
    fn each_task_is_woken_when_its_own_event_passes_or_is_dropped() {
        let (sender, woken) = mpsc::channel();
        let [first, second, third] = [0, 1, 2].map(|task| {
            let gate = Arc::new(Gate::default());
            let waker = Waker::from(Arc::new(Task(task, sender.clone())));
            wake_after(&(gate.clone() as Arc<dyn RawEvent>), &waker).unwrap();
            gate
        });
        third.0.store(true, Ordering::Release);
        assert_eq!(woken.recv(), Ok(2));
        drop(first);
        assert_eq!(woken.recv(), Ok(0));
        second.0.store(true, Ordering::Release);
        assert_eq!(woken.recv(), Ok(1));
    }
}
