//! Work that is captured once and replayed many times.
//!
//! A capture only lists the work, and a GPU's graph is built from that list. The driver's own
//! stream capture would fail whenever another thread waited for the device.

mod arrays;
#[cfg(feature = "__driver")]
mod native;
mod worker;

use std::fmt;
use std::sync::Arc;

pub use arrays::Arrays;
use arrays::Lent;
#[cfg(feature = "__driver")]
use native::NativeGraph;

use crate::base::require;
use crate::drivers::Step;
use crate::memory::{CapturedUse, Recording, captured};
use crate::profiler::Work;
use crate::scheduling::{self, Queue, capture};
use crate::{Device, Result, Stream};

/// Launches, copies and fills that run again at the cost of one launch, from [`Device::capture`].
///
/// It keeps the buffers that it uses alive, but borrows them only during a replay.
///
/// ```
/// use chalco::prelude::*;
///
/// #[gpu_kernel]
/// fn double(x: &mut [u32]) {
///     py! { x[cuda.grid(1)] *= 2 }
/// }
///
/// let device = Device::best()?;
/// let mut x = device.upload(&[1, 3])?;
/// let mut graph = device.capture(|| (0..5).try_for_each(|_| double(device.grid(1, 2), &mut x)))?;
/// graph.replay(&mut x)?;
/// assert_eq!(x.to_vec()?, [32, 96]);
/// graph.replay(&mut x)?;
/// assert_eq!(x.to_vec()?, [1024, 3072]);
/// # Ok::<(), chalco::Error>(())
/// ```
#[must_use = "captured work runs only when it is replayed"]
pub struct Graph {
    device: Device,
    #[cfg(feature = "__driver")]
    native: Option<NativeGraph>,
    steps: Vec<Step>,
    uses: Vec<CapturedUse>,
}

impl Device {
    /// Calls `work`, and keeps the launches, copies and fills that it asks for instead of running
    /// them.
    ///
    /// `work` runs on a new thread, as do any tasks that it gives to rayon. It may name any stream of
    /// this device, and a replay keeps the order of its calls. Other threads go on as usual. What a
    /// replay could not repeat is an error from the call that asks for it: waits, events, new
    /// buffers, transfers to or from host slices, and calls into other libraries.
    pub fn capture(&self, work: impl FnOnce() -> Result<()> + Send) -> Result<Graph> {
        let Recording { steps, uses, .. } = worker::capture(self, work)?;
        steps.iter().try_for_each(|step| step.require_resident(self.backend()))?;
        Ok(Graph {
            device: self.clone(),
            #[cfg(feature = "__driver")]
            native: NativeGraph::new(self, &steps)?,
            steps,
            uses,
        })
    }
}

impl Graph {
    /// Runs the work again, on the calling thread's default stream.
    ///
    /// `arrays` lends it each buffer that it uses and that hasn't been dropped: by `&mut` if it is
    /// written, and in a tuple if there are several. One that is missing is an error.
    pub fn replay<M>(&mut self, arrays: impl Arrays<M>) -> Result<()> {
        self.submit(&scheduling::default_queue(&self.device)?, arrays)
    }

    /// Like [`replay`](Self::replay), on any stream of the graph's device.
    pub fn replay_on<M>(&mut self, stream: &Stream, arrays: impl Arrays<M>) -> Result<()> {
        let (here, there) = (&self.device, stream.device());
        require!(here == there, "a graph of {here:?} cannot be replayed on a stream of {there:?}");
        stream.refuse_on_tape("a graph")?;
        self.submit(stream.queue(), arrays)
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    fn submit<M>(&mut self, queue: &Arc<Queue>, arrays: impl Arrays<M>) -> Result<()> {
        capture::refuse("a replay")?;
        let mut lent = Vec::new();
        arrays.lend(&mut lent);
        let _claims =
            captured::claim(&self.uses, |used| lent.iter().any(|Lent(lent)| lent.permits(used)))?;
        let uses: Vec<_> = self.uses.iter().map(CapturedUse::replayed).collect();

        #[cfg(feature = "__driver")]
        if let Some(native) = &mut self.native {
            // SAFETY: the steps make only these uses, each of which is lent or claimed.
            return unsafe { native.replay(queue, &uses) };
        }
        queue.launch(&uses, |stream, number| {
            // SAFETY: as above.
            let run = |step: &mut Step| unsafe { step.run(stream, number) };
            queue.observe(Work::Replay, || self.steps.iter_mut().try_for_each(run))
        })
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (device, steps) = (&self.device, &self.steps.len());
        f.debug_struct("Graph").field("device", device).field("steps", steps).finish()
    }
}
