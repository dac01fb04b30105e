//! Many threads doing random things with one `StandardGpuResources`.

use std::mem;
use std::sync::Mutex;

use chalco::prelude::*;
use chalco::{ResourceOptions, Result, TempMemory};
use fastrand::Rng;

use crate::kernels::{add, slow_add};
use crate::{assert_fails, devices, in_threads};

const THREADS: u64 = 16;
const OPERATIONS: u64 = 100_000;
const HELD_BY_EACH: usize = 6;
/// So far apart that a block never serves another length, which makes the counts exact.
const LENGTHS: [usize; 4] = [3, 100, 400, 1500];
/// About what the threads hold, so that blocks are reused, evicted and overflowed.
const LIMIT: usize = 200_000;

/// A buffer, and what each of its elements must be.
struct Known {
    buffer: TempBuffer<u32>,
    value: u32,
}

impl Known {
    fn check(&self) -> Result<()> {
        assert!(self.buffer.to_vec()? == vec![self.value; self.buffer.len()]);
        Ok(())
    }
}

struct Worker<'a> {
    resources: &'a StandardGpuResources,
    temp: TempMemory,
    ones: &'a DeviceBuffer<u32>,
    /// Where threads swap buffers.
    mailbox: &'a Mutex<Known>,
    may_forget: bool,
    forgotten_bytes: usize,
    rng: Rng,
    own_stream: Stream,
    /// The only stream that is given faulty work.
    faulty_stream: Stream,
    has_fault: bool,
}

impl Worker<'_> {
    fn any_stream(&mut self) -> Result<Stream> {
        let device = self.temp.device();
        match self.rng.usize(..5) {
            index @ (0 | 1) => Ok(self.resources.alternate_streams(device)?.swap_remove(index)),
            2 => self.resources.default_stream(device),
            3 => self.resources.async_copy_stream(device),
            _ => Ok(self.own_stream.clone()),
        }
    }

    fn allocate(&mut self) -> Result<Known> {
        let (stream, len) = (self.any_stream()?, LENGTHS[self.rng.usize(..LENGTHS.len())]);
        if self.rng.bool() {
            return Ok(Known { buffer: self.temp.zeros(&stream, len)?, value: 0 });
        }
        let (mut buffer, value) = (self.temp.unfilled(&stream, len)?, self.rng.u32(..1000));
        self.any_stream()?.fill(&mut buffer, value)?;
        Ok(Known { buffer, value })
    }

    /// Adds `x` to `y` if it is long enough, and otherwise ones.
    fn add(&mut self, x: &Known, y: &mut Known) -> Result<()> {
        let (stream, len) = (self.any_stream()?, y.buffer.len());
        let fits = x.buffer.len() >= len && x.value < 1 << 20;
        let (source, value) = if fits { (x.buffer.view(), x.value) } else { (self.ones.view(), 1) };
        y.value += value;
        let (launch, source) = (stream.threads(len), source.slice(..len)?);
        match self.rng.u32(..1000) {
            0 => slow_add(launch, &source, &mut y.buffer),
            _ => add(launch, &source, &mut y.buffer),
        }
    }

    fn step(&mut self, x: &mut Known, y: &mut Known) -> Result<()> {
        match self.rng.u32(..1000) {
            0..400 => self.add(x, y)?,
            400..600 => {
                self.add(x, y)?;
                *x = self.allocate()?;
            }
            600..700 => *x = self.allocate()?,
            700..750 => {
                let mut plain = self.temp.device().zeros(x.buffer.len())?;
                self.any_stream()?.copy(&mut plain, &x.buffer)?;
                x.buffer = self.temp.unfilled(&self.own_stream, plain.len())?;
                self.any_stream()?.copy(&mut x.buffer, &plain)?;
            }
            750..800 => mem::swap(x, &mut self.mailbox.lock().unwrap()),
            800..810 => {
                let mut short = self.temp.unfilled(&self.faulty_stream, LENGTHS[1])?;
                self.faulty_stream.fill(&mut short, 0)?;
                add(self.faulty_stream.threads(LENGTHS[2]), self.ones, &mut short)?;
                self.has_fault = true;
            }
            810..820 => self.claim_fault()?,
            820 if self.may_forget && self.rng.u32(..4) == 0 => {
                self.add(x, y)?;
                self.forgotten_bytes += x.buffer.len() * size_of::<u32>();
                mem::forget(mem::replace(x, self.allocate()?));
            }
            821 => self.own_stream = self.temp.device().stream()?,
            822 if self.rng.u32(..4) == 0 => self.temp.trim()?,
            823 => {
                self.resources.set_default_stream(self.temp.device(), self.own_stream.clone())?
            }
            _ => y.check()?,
        }
        Ok(())
    }

    fn claim_fault(&mut self) -> Result<()> {
        if mem::take(&mut self.has_fault) {
            assert_fails(self.faulty_stream.synchronize(), "IndexError");
        }
        self.faulty_stream.synchronize()
    }

    fn run(mut self) -> Result<usize> {
        let mut held = (0..HELD_BY_EACH).map(|_| self.allocate()).collect::<Result<Vec<_>>>()?;
        for _ in 0..OPERATIONS / THREADS {
            self.rng.shuffle(&mut held);
            let [x, y, ..] = &mut held[..] else { unreachable!() };
            self.step(x, y)?;
        }
        held.iter().try_for_each(Known::check)?;
        self.claim_fault()?;
        Ok(self.forgotten_bytes)
    }
}

/// Runs the threads, and returns the bytes that they have forgotten.
pub fn churn(device: &Device, may_forget: bool) -> Result<usize> {
    let mut options = ResourceOptions::default();
    options.temp_limit = LIMIT;
    let resources = StandardGpuResources::with_options(options);
    let (temp, ones) = (resources.temp_memory(device)?, device.upload(&[1; LENGTHS[3]])?);
    let buffer = temp.zeros(&resources.default_stream(device)?, LENGTHS[0])?;
    let mailbox = Mutex::new(Known { buffer, value: 0 });
    let forgotten = in_threads(0..THREADS, |seed| {
        let worker = Worker {
            resources: &resources,
            temp: resources.temp_memory(device)?,
            ones: &ones,
            mailbox: &mailbox,
            may_forget,
            forgotten_bytes: 0,
            rng: Rng::with_seed(seed),
            own_stream: device.stream()?,
            faulty_stream: device.stream()?,
            has_fault: false,
        };
        worker.run()
    });
    let forgotten = forgotten.into_iter().sum::<Result<usize>>()?;
    mailbox.into_inner().unwrap().check()?;
    let usage = temp.usage();
    assert_eq!(usage.live_bytes, forgotten);
    assert!(usage.idle_bytes <= LIMIT);
    Ok(forgotten)
}

#[test]
fn sixteen_threads_share_one_resources() -> Result<()> {
    devices().iter().try_for_each(|device| churn(device, false).map(drop))
}
