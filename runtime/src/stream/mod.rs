//! Streams as users hold them, and each thread's default ones.

mod queue;

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;
use std::thread::{self, ThreadId};

pub(crate) use queue::Queue;

use crate::launch::Target;
use crate::{Device, Dims, Launch, Result};

/// A sequence of launches that run in order, made by [`Device::stream`].
///
/// Uses of one buffer on different streams are ordered for you. Clones are the same stream.
#[derive(Clone)]
pub struct Stream(Arc<Handle>);

/// Buffers keep a queue alive, to wait on it. This tells it when no more launches can come.
struct Handle {
    device: Device,
    queue: Arc<Queue>,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.queue.close();
    }
}

impl Stream {
    pub(crate) fn new(device: &Device, default_of: Option<ThreadId>) -> Result<Stream> {
        let queue = Arc::new(Queue::new(device.backend(), default_of)?);
        Ok(Stream(Arc::new(Handle { device: device.clone(), queue })))
    }

    /// Like [`Device::threads`], on this stream.
    pub fn threads(&self, threads: impl Dims) -> Launch<'_> {
        Launch::threads(Target::Stream(self), threads)
    }

    /// Like [`Device::grid`], on this stream.
    pub fn grid(&self, blocks: impl Dims, block: impl Dims) -> Launch<'_> {
        Launch::grid(Target::Stream(self), blocks, block)
    }

    /// Waits for this stream's work, then returns its fault, if it has one.
    pub fn synchronize(&self) -> Result<()> {
        self.queue().synchronize()
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    pub(crate) fn queue(&self) -> &Arc<Queue> {
        &self.0.queue
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("device", self.device()).finish_non_exhaustive()
    }
}

thread_local! {
    static DEFAULTS: RefCell<Vec<Stream>> = const { RefCell::new(Vec::new()) };
}

/// The calling thread's default stream on `device`, made on first use.
pub(crate) fn default_queue(device: &Device) -> Result<Arc<Queue>> {
    let existing = DEFAULTS.try_with(|streams| {
        let streams = streams.borrow();
        streams.iter().find(|stream| stream.device() == device).map(|found| found.queue().clone())
    });
    if let Ok(Some(queue)) = existing {
        return Ok(queue);
    }
    let stream = Stream::new(device, Some(thread::current().id()))?;
    let queue = stream.queue().clone();
    // This fails only while the thread exits. Each call then has a stream of its own.
    let _ = DEFAULTS.try_with(|streams| streams.borrow_mut().push(stream));
    Ok(queue)
}
