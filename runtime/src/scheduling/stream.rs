//! Streams as users hold them, and each thread's default ones.

use std::any::Any;
use std::cell::OnceCell;
use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use super::{DroppedElsewhere, Event, Queue, capture, cleanup, unclaimed};
use crate::{Device, Result};

/// A sequence of launches, fills and copies that run in order, made by [`Device::stream`].
///
/// Uses of one buffer on different streams are ordered for you. Clones are the same stream.
#[derive(Clone)]
pub struct Stream(Arc<Handle>, Option<Arc<dyn Attachment>>);

/// What an upper layer keeps with one name of a stream. A tape's has its journal.
pub(crate) trait Attachment: Any + Send + Sync + RefUnwindSafe {}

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

impl Device {
    /// A new stream, whose work may overlap that of the others.
    pub fn stream(&self) -> Result<Stream> {
        Stream::new(self, None)
    }

    /// Marks the end of the work so far on the calling thread's default stream.
    pub fn event(&self) -> Result<Event> {
        with_default(self, |queue| Event::record(self, queue))
    }

    /// Waits for all streams, then returns the faults that a wait on the calling thread's default
    /// one would.
    pub fn synchronize(&self) -> Result<()> {
        capture::refuse("a wait")?;
        self.backend().synchronize()?;
        if self.is_gpu() {
            cleanup::finish();
        }
        let result = DEFAULTS.try_with(|defaults| defaults.get(self)?.queue().synchronize());
        result.unwrap_or_else(|_| unclaimed::claim_for_exiting_thread(self))
    }
}

impl Stream {
    fn new(device: &Device, default_of: Option<ThreadId>) -> Result<Stream> {
        Ok(Stream::of(device, Queue::new(device.backend(), default_of)?))
    }

    pub(crate) fn of(device: &Device, queue: Queue) -> Stream {
        let queue = Arc::new(queue);
        unclaimed::register(&queue, device);
        Stream(Arc::new(Handle { device: device.clone(), queue }), None)
    }

    /// The calling thread's default stream, or a new one if the thread is exiting.
    pub(crate) fn default_on(device: &Device) -> Result<Stream> {
        let found = DEFAULTS.try_with(|defaults| defaults.get(device).cloned());
        found.unwrap_or_else(|_| new_default(device))
    }

    /// Marks the end of this stream's work so far.
    pub fn event(&self) -> Result<Event> {
        Event::record(self.device(), self.queue())
    }

    /// Makes this stream's later work start after `event`, which may be another device's.
    ///
    /// Work on the same buffers needs no such call. Only the CPU device blocks here.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.queue().submit([], |stream, _| stream.wait(event.raw()))
    }

    /// Waits for this stream's work, then returns any fault of that work or of the data that it read.
    pub fn synchronize(&self) -> Result<()> {
        capture::refuse("a wait")?;
        if self.queue().partner().is_some() {
            self.queue().submit([], |_, _| Ok(()))?;
        }
        self.queue().synchronize()
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Another name of the same stream.
    pub(crate) fn attached(&self, attachment: Option<Arc<dyn Attachment>>) -> Stream {
        Stream(self.0.clone(), attachment)
    }

    #[inline]
    pub(crate) fn attachment(&self) -> Option<&dyn Any> {
        self.1.as_deref().map(|it| it as &dyn Any)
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

/// A thread's default streams. The list only grows, so a launch can borrow from it.
struct Defaults(OnceCell<Box<(DroppedElsewhere<Stream>, Defaults)>>);

thread_local! {
    static DEFAULTS: Defaults = const { Defaults(OnceCell::new()) };
}

impl Defaults {
    #[inline]
    fn get(&self, device: &Device) -> Result<&Stream> {
        let mut list = self;
        while let Some(entry) = list.0.get() {
            if entry.0.device() == device {
                return Ok(&entry.0);
            }
            list = &entry.1;
        }
        let stream = DroppedElsewhere::new(device, new_default(device)?);
        Ok(&list.0.get_or_init(|| Box::new((stream, Defaults(OnceCell::new())))).0)
    }
}

#[cold]
fn new_default(device: &Device) -> Result<Stream> {
    Stream::new(device, Some(thread::current().id()))
}

/// Calls `action` once, with the calling thread's default stream on `device`.
#[inline]
pub(crate) fn with_default<R>(
    device: &Device,
    mut action: impl FnMut(&Arc<Queue>) -> Result<R>,
) -> Result<R> {
    // A boxed error keeps the result in registers.
    match DEFAULTS.try_with(|defaults| action(defaults.get(device)?.queue()).map_err(Box::new)) {
        Ok(result) => result.map_err(|error| *error),
        // The thread is exiting, so each call has a stream of its own.
        Err(_) => action(new_default(device)?.queue()),
    }
}

pub(crate) fn default_queue(device: &Device) -> Result<Arc<Queue>> {
    with_default(device, |queue| Ok(queue.clone()))
}
