//! A graph in a GPU's own form, with the memory that it needs there.

use std::sync::Arc;

use crate::drivers::Step;
use crate::drivers::cuda::{Gpu, GpuGraph};
use crate::memory::Access;
use crate::profiler::Work;
use crate::scheduling::{Mode, Queue, Use};
use crate::{ArrayMut, Device, DeviceBuffer, Result};

pub(super) struct NativeGraph {
    graph: GpuGraph,
    state: DeviceBuffer<u64>,
}

impl NativeGraph {
    /// `None` unless the device is a GPU.
    pub fn new(device: &Device, steps: &[Step]) -> Result<Option<NativeGraph>> {
        let Ok(gpu) = Gpu::of(device.backend()) else { return Ok(None) };
        let mut state = DeviceBuffer::unfilled(device, [GpuGraph::state_len(steps)])?;
        let address = Access::new(&state, Mode::Read).region.address;
        state.copy_from(&GpuGraph::initial_state(steps, address))?;
        Ok(Some(NativeGraph { graph: GpuGraph::new(gpu, steps, address)?, state }))
    }

    /// # Safety
    /// `uses` must be all that the steps make, and no conflicting one may be made meanwhile.
    pub unsafe fn replay(&mut self, queue: &Arc<Queue>, uses: &[Use<'_>]) -> Result<()> {
        // Writing the state orders replays on different streams.
        let state = Access::new(&self.state, Mode::Write).overwriting();
        queue.launch(uses.iter().chain([&*state]), |stream, number| {
            // SAFETY: every use is on record, the state's too.
            queue.observe(Work::Replay, || unsafe { self.graph.launch(stream, number) })
        })
    }
}
