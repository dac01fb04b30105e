//! What each job gets: a device, inputs and a clock.

use anyhow::Result;
use chalco::Shape;
use chalco::prelude::*;

#[gpu_kernel(file = "src/bin/library/inputs.py", promotion = "weak")]
fn fill_words(seed: u32, out: &mut [u32]);

#[gpu_kernel(file = "src/bin/library/inputs.py", promotion = "weak")]
fn fill_uniform(seed: u32, out: &mut [f32]);

/// A debug build can take longer to launch a short routine than the GPU to run it, so it gets a head start.
const SHORT_MICROSECONDS: f64 = 100.0;
const HEAD_START_NANOSECONDS: u32 = 900_000;

#[gpu_kernel]
fn linger(nanoseconds: u32) {
    py! {
        cuda.nanosleep(nanoseconds)
    }
}

pub struct Bench {
    pub device: Device,
    pub resources: StandardGpuResources,
}

impl Bench {
    pub fn new() -> Result<Self> {
        Ok(Self { device: Device::best()?, resources: StandardGpuResources::new() })
    }

    /// The CPU only tries a job out, at a small size.
    pub fn size<T>(&self, on_gpu: T, on_cpu: T) -> T {
        if self.device.is_gpu() { on_gpu } else { on_cpu }
    }

    /// Random bits.
    pub fn words<const N: usize>(
        &self,
        seed: u32,
        shape: impl Shape<N>,
    ) -> Result<DeviceBuffer<u32, N>> {
        let mut out = self.device.zeros(shape)?;
        let len = out.len();
        fill_words(self.device.threads(len), seed, &mut out.view_mut().reshape(len)?)?;
        Ok(out)
    }

    /// Random numbers from 0 to below 1, as from `torch.rand`.
    pub fn uniform<const N: usize>(
        &self,
        seed: u32,
        shape: impl Shape<N>,
    ) -> Result<DeviceBuffer<f32, N>> {
        let mut out = self.device.zeros(shape)?;
        let len = out.len();
        fill_uniform(self.device.threads(len), seed, &mut out.view_mut().reshape(len)?)?;
        Ok(out)
    }

    /// The method of peers.py: the median of 7 batches, each a call and then 10 between two events.
    pub fn microseconds(&self, mut routine: impl FnMut() -> chalco::Result<()>) -> Result<f64> {
        let (batches, calls) = self.size((7, 10), (1, 1));
        let stream = self.resources.default_stream(&self.device)?;
        let is_short =
            self.device.is_gpu() && self.batch(calls, &mut routine)? < SHORT_MICROSECONDS;
        let times = (0..batches).map(|_| {
            if is_short {
                linger(stream.threads(1), HEAD_START_NANOSECONDS)?;
            }
            self.batch(calls, &mut routine)
        });
        let mut times = times.collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        Ok(times[batches / 2])
    }

    /// The mean microseconds of this many calls that follow a first.
    pub fn batch(
        &self,
        calls: u32,
        mut routine: impl FnMut() -> chalco::Result<()>,
    ) -> Result<f64> {
        let stream = self.resources.default_stream(&self.device)?;
        routine()?;
        let start = stream.event()?;
        (0..calls).try_for_each(|_| routine())?;
        Ok(stream.event()?.duration_since(&start)?.as_secs_f64() * 1e6 / f64::from(calls))
    }
}
