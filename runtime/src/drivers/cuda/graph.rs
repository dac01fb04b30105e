//! A list of steps as a CUDA graph.
//!
//! A graph's parameters are fixed, but a fault must reach the stream of its replay. So each step has
//! a slot of its own, and all share one report. After each replay the kernel `relay` moves that to
//! the stream's, counts the slots that have faulted, and clears them.

use super::commands::{Commands, Sink};
use super::driver::{Executable, GraphBuilder};
use super::stream::GpuStream;
use super::{Gpu, unsupported};
use crate::Result;
use crate::abi::{MAX_INLINE_WORDS, REPORT_WORDS, SLOT_WORDS, slot};
use crate::drivers::{RawStream, Step};

/// The first with `cuGraphInstantiateWithFlags`.
const MIN_DRIVER_VERSION: (usize, usize) = (11, 4);

/// It needs memory on the device for its *state*: the report, the slots, and room for the words of
/// a kernel that has too many to pass inline.
pub(crate) struct GpuGraph {
    executable: Executable,
    steps: usize,
    state: u64,
}

impl GpuGraph {
    /// The length of the state, in words.
    pub fn state_len(steps: &[Step]) -> usize {
        let spills = steps.iter().filter_map(|step| match step {
            Step::Launch { words, .. } if words.len() > MAX_INLINE_WORDS => Some(words.len()),
            _ => None,
        });
        slot_word(steps.len()) + spills.max().unwrap_or(0)
    }

    /// The words that must be at the address `state` before the first launch.
    pub fn initial_state(steps: &[Step], state: u64) -> Vec<u64> {
        let mut words = vec![0; GpuGraph::state_len(steps)];
        (0..steps.len()).for_each(|step| words[slot_word(step) + slot::REPORT] = state);
        words
    }

    pub fn new(gpu: &'static Gpu, steps: &[Step], state: u64) -> Result<GpuGraph> {
        if gpu.properties.driver_version < Some(MIN_DRIVER_VERSION) {
            return unsupported("graphs need a driver for CUDA 11.4 or later".to_owned());
        }
        let (builder, slot) = (gpu.context.graph()?, |step| word_address(state, slot_word(step)));
        for (index, step) in steps.iter().enumerate() {
            let commands = Commands { gpu, driver: &builder };
            // SAFETY: nothing runs until a launch, whose caller vouches for the memory.
            unsafe { add(commands, step, slot(index), slot(steps.len())) }?;
        }
        Ok(GpuGraph { executable: builder.instantiate()?, steps: steps.len(), state })
    }

    /// Runs the steps, as the stream's work of that `number`.
    ///
    /// # Safety
    /// As for the methods of [`RawStream`], for the steps' memory and for the state, which it writes.
    pub unsafe fn launch(&mut self, stream: &dyn RawStream, number: u64) -> Result<()> {
        let stream = GpuStream::of(stream);
        let (_, report) = stream.next_slot(number)?;
        // SAFETY: the caller's promise, and the report is this stream's.
        unsafe {
            stream.driver.launch_graph(&self.executable)?;
            stream.commands().relay(self.state, self.steps, report)
        }
    }
}

fn slot_word(step: usize) -> usize {
    REPORT_WORDS + step * SLOT_WORDS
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
            Step::External { kernel, parameters, geometry } => {
                commands.driver.launch(&kernel.function, geometry, false, &parameters.pointers())
            }
        }
    }
}
