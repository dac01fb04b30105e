//! Points in a stream's work, to wait for and to time.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use super::{Queue, Taint, capture, watcher};
use crate::base::require;
use crate::drivers::RawEvent;
use crate::{Device, Result};

/// The point that a stream's work had come to, from [`Stream::event`](crate::Stream::event) or
/// [`Device::event`].
///
/// It is also a future, for any executor, whose output is that of
/// [`synchronize`](Self::synchronize).
///
/// ```
/// use chalco::prelude::*;
///
/// let device = Device::best()?;
/// let mut x = device.zeros(1 << 20)?;
/// let start = device.event()?;
/// x.fill(1.5f32)?;
/// println!("the fill took {:?}", device.event()?.duration_since(&start)?);
/// # Ok::<(), chalco::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "an event does nothing until it is waited for or timed"]
pub struct Event {
    device: Device,
    queue: Arc<Queue>,
    number: u64,
    /// The launches whose faults it returns.
    taint: Taint,
    raw: Arc<dyn RawEvent>,
}

impl Event {
    pub(crate) fn record(device: &Device, queue: &Arc<Queue>) -> Result<Event> {
        let raw = Arc::<dyn RawEvent>::from(device.backend().new_event(true)?);
        let (number, taint) = queue.submit([], |stream, number| {
            stream.record(&*raw).map(|()| (number, queue.taint_up_to(number)))
        })?;
        Ok(Event { device: device.clone(), queue: queue.clone(), number, taint, raw })
    }

    /// Whether the work before it has finished. This never waits, and leaves any fault in place.
    pub fn is_finished(&self) -> Result<bool> {
        self.raw.has_passed()
    }

    /// Waits for the work before it, then returns any fault of that work or of the data that it read.
    pub fn synchronize(&self) -> Result<()> {
        capture::refuse("a wait")?;
        self.raw.synchronize()?;
        self.queue.note_finished(self.number);
        self.taint.claim()
    }

    /// Waits for both events, and gives the device's time between them: zero if `earlier` is later.
    ///
    /// Work that faulted has no meaningful time, so its fault is returned instead.
    pub fn duration_since(&self, earlier: &Event) -> Result<Duration> {
        let (here, there) = (&self.device, &earlier.device);
        require!(here == there, "cannot time an event of {here:?} from one of {there:?}");
        earlier.synchronize()?;
        self.synchronize()?;
        Ok(Duration::from_secs_f64(self.raw.seconds_since(&*earlier.raw)?.max(0.0)))
    }

    pub(super) fn raw(&self) -> &dyn RawEvent {
        &*self.raw
    }
}

impl Future for Event {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        if self.is_finished()? {
            return Poll::Ready(self.synchronize());
        }
        watcher::wake_after(&self.raw, context.waker())?;
        Poll::Pending
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").field("device", &self.device).finish_non_exhaustive()
    }
}
