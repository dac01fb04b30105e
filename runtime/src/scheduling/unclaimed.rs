//! Finds the faults that no stream handle leads to any more: at exit, and on an exiting thread.

use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use super::{Queue, Taint, cleanup};
use crate::base::{EXIT_PATIENCE, atexit, tell};
use crate::drivers::{FaultLog, POOLED, RawEvent};
use crate::{Device, Result, lock};

/// An entry keeps some hundred bytes of a dropped stream. Among so few, such entries go at once.
const FEW_STREAMS: usize = 512;

#[derive(Clone)]
struct Entry {
    device: Device,
    default_of: Option<ThreadId>,
    queue: Weak<Queue>,
    log: Weak<FaultLog>,
}

/// Every stream, as those of pooled threads and of static buffers are never dropped.
static STREAMS: Mutex<Vec<Entry>> = Mutex::new(Vec::new());

/// Reports the queue's faults when the process exits, if they are still there.
pub(super) fn register(queue: &Arc<Queue>, device: &Device) {
    // Handlers run in reverse order, so one that is added after the driver's still finds it alive.
    device.first_stream().call_once(|| _ = atexit(report_all));

    let mut streams = lock(&STREAMS);
    if streams.len() <= FEW_STREAMS || streams.len() == streams.capacity() {
        streams.retain(|stream| stream.log.strong_count() > 0);
    }
    streams.push(Entry {
        device: device.clone(),
        default_of: queue.default_of(),
        queue: Arc::downgrade(queue),
        log: Arc::downgrade(queue.log()),
    });
}

/// Claims the faults of all the default streams that an exiting thread has had on an idle device.
pub(super) fn claim_for_exiting_thread(device: &Device) -> Result<()> {
    let thread = Some(thread::current().id());
    let is_own = |stream: &&Entry| stream.default_of == thread && stream.device == *device;
    let streams: Vec<_> = lock(&STREAMS).iter().filter(is_own).cloned().collect();
    let mut taint = Taint::default();
    for Entry { queue, log, .. } in streams {
        queue.upgrade().inspect(|queue| taint.merge(&queue.taint_up_to(u64::MAX)));
        log.upgrade().map(|log| taint.add(&log, (0, u64::MAX)));
    }
    taint.claim()
}

extern "C" fn report_all() {
    cleanup::finish();
    let streams = std::mem::take(&mut *lock(&STREAMS));
    let mut running: Vec<_> = streams.iter().filter_map(Entry::end_of_work).collect();
    let start = Instant::now();
    loop {
        running.retain(|end| end.has_passed().is_ok_and(|has_passed| !has_passed));
        if running.is_empty() || start.elapsed() >= EXIT_PATIENCE {
            break;
        }
        thread::sleep(Duration::from_micros(200));
    }
    streams.iter().filter_map(|stream| stream.log.upgrade()).for_each(|log| log.report_unclaimed());
    POOLED.report_unclaimed();
    if !running.is_empty() {
        tell::alert("the process is exiting with work still running, whose faults are unknown");
    }
}

impl Entry {
    /// An event behind the stream's work, if it has any left.
    fn end_of_work(&self) -> Option<Box<dyn RawEvent>> {
        let queue = self.queue.upgrade().filter(|queue| !queue.raw().is_idle())?;
        let event = self.device.backend().new_event(false).ok()?;
        queue.raw().record(&*event).ok().map(|()| event)
    }
}
