//! A list of steps as a CUDA graph.
//!
//! A graph's parameters are fixed, but a fault must reach the stream of its replay. So each step has
//! a slot of its own, and all share one report. After each replay the kernel `relay` moves that to
//! the stream's, counts the slots that have faulted, and clears them.

use std::sync::Arc;

use super::commands::{Commands, Sink};
use super::driver::{Executable, GraphBuilder};
use super::stream::GpuStream;
use super::{Gpu, unsupported};
use crate::abi::{MAX_INLINE_WORDS, REPORT_WORDS, SLOT_WORDS, slot};
use crate::graph::Step;
use crate::memory::{Access, Mode};
use crate::profile::{Work, observe};
use crate::stream::Queue;
use crate::{ArrayMut, Device, DeviceBuffer, Result};

/// The first with `cuGraphInstantiateWithFlags`.
const MIN_DRIVER_VERSION: (usize, usize) = (11, 4);

pub(crate) struct GpuGraph {
    executable: Executable,
    steps: usize,
    /// The report, the slots, and room for the words of a kernel that has too many to pass inline.
    state: DeviceBuffer<u64>,
}

impl GpuGraph {
    pub fn new(device: &Device, steps: &[Step]) -> Result<GpuGraph> {
        let gpu = Gpu::of(device)?;
        if gpu.properties.driver_version < Some(MIN_DRIVER_VERSION) {
            return unsupported("graphs need a driver for CUDA 11.4 or later".to_owned());
        }
        let spills = steps.iter().filter_map(|step| match step {
            Step::Launch { words, .. } if words.len() > MAX_INLINE_WORDS => Some(words.len()),
            _ => None,
        });
        let slot_word = |step: usize| REPORT_WORDS + step * SLOT_WORDS;
        let mut words = vec![0; slot_word(steps.len()) + spills.max().unwrap_or(0)];
        let mut state = DeviceBuffer::unfilled(device, [words.len()])?;
        let report = Access::new(&state, Mode::Read).region.address;
        (0..steps.len()).for_each(|step| words[slot_word(step) + slot::REPORT] = report);
        state.copy_from(&words)?;

        let (builder, slot) = (gpu.context.graph()?, |step| word_address(report, slot_word(step)));
        for (index, step) in steps.iter().enumerate() {
            let commands = Commands { gpu, driver: &builder };
            // SAFETY: nothing runs until a replay, whose caller vouches for the memory.
            unsafe { add(commands, step, slot(index), slot(steps.len())) }?;
        }
        Ok(GpuGraph { executable: builder.instantiate()?, steps: steps.len(), state })
    }

    /// # Safety
    /// `accesses` must be all that the steps make, and no conflicting one may be made meanwhile.
    pub unsafe fn replay(&mut self, queue: &Arc<Queue>, accesses: &[Access<'_>]) -> Result<()> {
        // Writing the state orders replays on different streams.
        let state = Access::new(&self.state, Mode::Write).overwriting();
        queue.launch(accesses.iter().chain([&state]), |stream, number| {
            let stream = GpuStream::of(stream);
            let (_, report) = stream.next_slot(number)?;
            // SAFETY: every access is on record, and the report is this stream's.
            observe(queue, Work::Replay, || unsafe {
                stream.driver.launch_graph(&self.executable)?;
                stream.commands().relay(state.region.address, self.steps, report)
            })
        })
    }
}

fn word_address(first: u64, index: usize) -> u64 {
    first + (index * size_of::<u64>()) as u64
}

unsafe fn add(
    commands: Commands<'_, GraphBuilder>,
    step: &Step,
    slot: u64,
    room: u64,
) -> Result<()> {
    // SAFETY: the caller's promise. The room for words is as long as the longest.
    unsafe {
        match step {
            Step::Launch { kernel, words, geometry } => {
                let header = |id| [slot, 1, id];
                let spill = |words: &[u64]| commands.store_words(room, words).map(|()| room);
                commands.launch(kernel, &mut words.clone(), geometry, header, spill)
            }
            Step::Copy { target, source } => commands.copy_region(target.region(), source.region()),
            Step::Fill { target, element } => commands.fill_region(target.region(), element),
            Step::Outside { kernel, parameters, geometry } => {
                commands.driver.launch(&kernel.function, geometry, false, &parameters.pointers())
            }
        }
    }
}
