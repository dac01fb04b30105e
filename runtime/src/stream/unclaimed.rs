//! Reports the faults that no wait has returned.

use std::ffi::c_int;
use std::sync::{Arc, Mutex, Once, Weak};

use super::Queue;
use crate::{Device, Fault, lock};

/// Every queue, as those of pooled threads and of static buffers are never dropped.
static QUEUES: Mutex<Vec<Weak<Queue>>> = Mutex::new(Vec::new());

unsafe extern "C" {
    pub(crate) safe fn atexit(handler: extern "C" fn()) -> c_int;
}

pub(super) fn report(fault: &Fault) {
    let message = format!("a kernel faulted, and nothing waited on its stream: {fault}");
    crate::tell::tell(log::Level::Error, &message);
}

/// Reports the queue's fault when the process exits, if the queue is still there.
pub(super) fn report_at_exit(queue: &Arc<Queue>, device: &Device) {
    // Handlers run in reverse order, so one that is added after the driver's still finds it alive.
    static HANDLERS: [Once; 2] = [const { Once::new() }; 2];
    HANDLERS[usize::from(device.is_gpu())].call_once(|| _ = atexit(report_all));

    let mut queues = lock(&QUEUES);
    if queues.len() == queues.capacity() {
        queues.retain(|queue| queue.strong_count() > 0);
    }
    queues.push(Arc::downgrade(queue));
}

extern "C" fn report_all() {
    let queues = std::mem::take(&mut *lock(&QUEUES));
    for fault in queues.iter().filter_map(|queue| queue.upgrade()?.take_fault_if_idle()) {
        report(&fault);
    }
}
