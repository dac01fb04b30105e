//! Times configurations on copies of the arguments that they write, and on a stream of their own.

use std::time::Duration;

use super::Arg;
use super::tuner::Candidate;
use crate::abi::Geometry;
use crate::drivers::Region;
use crate::memory::Access;
use crate::scheduling::{Mode, Use};
use crate::{Allocate, Device, DeviceBuffer, Error, Result, Stream};

/// A GPU's first run also loads the kernel, and the least time counts.
const GPU_RUNS: usize = 5;
/// A copy's address is the same modulo this, so that it gets the same version.
const ALIGNMENT: u64 = 256;

pub(super) struct Trial {
    pub candidate: Candidate,
    pub words: Vec<u64>,
    pub geometry: Geometry,
}

/// A `&mut` argument, and memory with room for the same strides.
struct Copy<'a> {
    original: &'a Arg<'a>,
    memory: DeviceBuffer<u8>,
    /// The bytes from the argument's lowest element to its first.
    below: u64,
}

impl<'a> Copy<'a> {
    fn new(device: &Device, original: &'a Arg<'a>) -> Result<Self> {
        let (region, span) = (original.access.region, original.access.region.span());
        let memory = device.zeros((span.end - span.start + ALIGNMENT) as usize)?;
        Ok(Self { original, memory, below: region.address - span.start })
    }

    fn access(&self) -> Access<'_> {
        Access::new(&self.memory, Mode::Write)
    }

    fn region(&self) -> Region<'a> {
        let (own, first) = (self.original.access.region, self.access().region.address + self.below);
        Region { address: first + own.address.wrapping_sub(first) % ALIGNMENT, ..own }
    }

    fn reset(&self, stream: &Stream, is_zeroed: bool) -> Result<()> {
        let source =
            self.original.access.allocation.use_of(self.original.access.region, Mode::Read);
        // SAFETY: both accesses are on record, and the region is inside the memory.
        stream.queue().submit([&*self.access(), &source], |raw, _| unsafe {
            if is_zeroed {
                raw.fill(self.region(), &vec![0; source.region.element_bytes])
            } else {
                raw.copy(self.region(), source.region)
            }
        })
    }
}

/// The place of the fastest trial that ran without a fault. `None` if there is none, or no memory
/// for the copies. An earlier launch's fault that the arguments depend on is an error.
///
/// # Safety
/// Each trial must be a launch that touches only `arrays`.
pub(super) unsafe fn fastest(
    device: &Device,
    trials: Vec<Trial>,
    arrays: &[Arg<'_>],
) -> Result<Option<usize>> {
    if trials.len() < 2 || *device == Device::sanitizer() {
        return Ok(None);
    }
    let is_copied =
        |array: &&Arg<'_>| array.access.mode == Mode::Write && !array.access.region.is_empty();
    let copies = match arrays
        .iter()
        .filter(is_copied)
        .map(|array| Copy::new(device, array))
        .collect::<Result<Vec<_>>>()
    {
        Err(Error::OutOfMemory { .. }) => return Ok(None),
        copies => copies?,
    };
    // After this, any fault on the stream is a trial's own.
    let stream = device.stream()?;
    let inputs = Vec::from_iter(
        arrays.iter().map(|array| array.access.allocation.use_of(array.access.region, Mode::Read)),
    );
    stream.queue().submit(&inputs, |_, _| Ok(()))?;
    stream.synchronize()?;

    let accesses = Vec::from_iter(copies.iter().map(Copy::access));
    let uses: Vec<&Use<'_>> =
        inputs.iter().chain(accesses.iter().map(|access| &**access)).collect();
    let mut best: Option<(Duration, usize)> = None;
    for (at, Trial { candidate: (kernel, configuration), mut words, geometry }) in
        trials.into_iter().enumerate()
    {
        copies.iter().for_each(|copy| words[copy.original.word] = copy.region().address);
        let mut run = || {
            copies.iter().try_for_each(|copy| {
                copy.reset(&stream, configuration.zeroed.contains(&copy.original.word))
            })?;
            let start = stream.event()?;
            // SAFETY: the kernel touches only the inputs and the copies, which are on record.
            stream.queue().launch(uses.iter().copied(), |raw, number| unsafe {
                raw.launch(kernel, &mut words, &geometry, number)
            })?;
            let stop = stream.event()?;
            stream.synchronize().and_then(|()| stop.duration_since(&start))
        };
        match (0..if device.is_gpu() { GPU_RUNS } else { 1 })
            .try_fold(Duration::MAX, |least, _| run().map(|time| least.min(time)))
        {
            Ok(time) => best = best.into_iter().chain([(time, at)]).min(),
            Err(Error::Fault(_) | Error::LaunchShape { .. }) => {}
            Err(other) => return Err(other),
        }
    }
    Ok(best.map(|(_, at)| at))
}
