//! A device that is as late as a GPU may be, so that ordering can be tested without one.
//!
//! It puts all work off until the host waits, and then runs only what that wait depends on. So a
//! missing dependency always gives a wrong value. One thread at a time may use it.

use std::alloc::Layout;
use std::any::Any;
use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex};

use crate::abi::Geometry;
use crate::base::pointer;
use crate::drivers::{
    Backend, FaultLog, Host, Kernel, RawEvent, RawStream, Region, Step, Storage, calls,
};
use crate::memory::MAX_ALIGNMENT;
use crate::profiler::Ran;
use crate::{Device, Properties, Result, lock};

/// What is in memory that is unfilled or freed.
const GARBAGE: u8 = 0xDD;

type Job = Box<dyn FnOnce() + Send>;

/// One stream's work.
#[derive(Default)]
struct Line {
    started: usize,
    waiting: VecDeque<Job>,
}

/// The end of so many of a line's jobs.
#[derive(Clone, Default)]
struct Point(Arc<Mutex<Line>>, usize);

impl Point {
    fn end_of(line: &Arc<Mutex<Line>>) -> Point {
        let jobs = lock(line);
        Point(line.clone(), jobs.started + jobs.waiting.len())
    }

    fn has_passed(&self) -> bool {
        lock(&self.0).started >= self.1
    }

    fn reach(&self) {
        while !self.has_passed() {
            let mut line = lock(&self.0);
            line.started += 1;
            let job = line.waiting.pop_front().unwrap();
            drop(line);
            job();
        }
    }

    fn block_on(&self) -> Result<()> {
        calls::record("lazySynchronize");
        self.reach();
        Ok(())
    }
}

pub fn device() -> Device {
    Device::isolated(Lazy::default())
}

#[derive(Default)]
struct Lazy(Mutex<Vec<Arc<Mutex<Line>>>>);

impl Backend for Lazy {
    fn is_gpu(&self) -> bool {
        true
    }

    fn properties(&self) -> &Properties {
        Host::Plain.properties()
    }

    fn free_bytes(&self) -> Result<Option<usize>> {
        Host::Plain.free_bytes()
    }

    fn blocks_per_multiprocessor(&self, kernel: &'static Kernel, on: &Geometry) -> Result<usize> {
        Host::Plain.blocks_per_multiprocessor(kernel, on)
    }

    fn is_resident(&self, kernel: &'static Kernel, words: &[u64], on: &Geometry) -> Result<bool> {
        Host::Plain.is_resident(kernel, words, on)
    }

    fn new_event(&self, _timed: bool) -> Result<Box<dyn RawEvent>> {
        Ok(Box::new(LazyEvent::default()))
    }

    fn new_stream(&self) -> Result<Box<dyn RawStream>> {
        let line = lock(&self.0).push_mut(Arc::default()).clone();
        Ok(Box::new(LazyStream { line, host: Host::Plain.new_stream()?.into() }))
    }

    fn synchronize(&self) -> Result<()> {
        lock(&self.0).iter().try_for_each(|line| Point::end_of(line).block_on())
    }
}

impl fmt::Display for Lazy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the lazy device")
    }
}

#[derive(Default)]
struct LazyEvent(Mutex<Point>);

impl RawEvent for LazyEvent {
    fn synchronize(&self) -> Result<()> {
        lock(&self.0).block_on()
    }

    fn has_passed(&self) -> Result<bool> {
        Ok(lock(&self.0).has_passed())
    }

    fn seconds_since(&self, _earlier: &dyn RawEvent) -> Result<f64> {
        unreachable!("nothing is timed on this device")
    }
}

struct LazyStream {
    line: Arc<Mutex<Line>>,
    host: Arc<dyn RawStream>,
}

fn own<T: Any>(thing: &dyn Any) -> &T {
    thing.downcast_ref().unwrap()
}

impl LazyStream {
    fn put_off(&self, job: impl FnOnce() + Send + 'static) -> Result<()> {
        lock(&self.line).waiting.push_back(Box::new(job));
        Ok(())
    }

    /// # Safety
    /// As for the methods of [`RawStream`].
    unsafe fn put_off_step(&self, name: &'static str, mut step: Step, number: u64) -> Result<()> {
        let host = self.host.clone();
        self.put_off(move || {
            calls::record(name);
            // SAFETY: the caller's promise.
            unsafe { step.run(&*host, number) }.unwrap();
        })
    }

    /// Device memory comes and goes in the stream's order, and the other kinds at once.
    ///
    /// # Safety
    /// The memory must be from `allocate`.
    unsafe fn overwrite(&self, kind: Storage, size: Layout, address: u64, byte: u8) -> Result<()> {
        // SAFETY: the caller's promise, and the heap never gets the memory back.
        let job = move || unsafe { pointer::<u8>(address).write_bytes(byte, size.size()) };
        match kind {
            Storage::Device => self.put_off(job)?,
            Storage::Pinned | Storage::Managed => job(),
        }
        Ok(())
    }
}

impl RawStream for LazyStream {
    fn allocate(&self, kind: Storage, size: Layout, zeroed: bool) -> Result<u64> {
        let aligned = size.align_to(MAX_ALIGNMENT).unwrap();
        let address = self.host.allocate(kind, aligned, zeroed)?;
        // SAFETY: it has just been allocated.
        unsafe { self.overwrite(kind, size, address, if zeroed { 0 } else { GARBAGE }) }?;
        Ok(address)
    }

    unsafe fn free(&self, kind: Storage, size: Layout, address: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.overwrite(kind, size, address, GARBAGE) }
    }

    unsafe fn copy(&self, target: Region<'_>, source: Region<'_>) -> Result<()> {
        let step = Step::Copy { target: target.into(), source: source.into() };
        // SAFETY: the caller's promise.
        unsafe { self.put_off_step("copy", step, 0) }
    }

    unsafe fn fill(&self, target: Region<'_>, element: &[u8]) -> Result<()> {
        let step = Step::Fill { target: target.into(), element: element.into() };
        // SAFETY: the caller's promise.
        unsafe { self.put_off_step("fill", step, 0) }
    }

    fn load(&self, kernel: &'static Kernel, words: &[u64], on: &Geometry) -> Result<Option<Ran>> {
        self.host.load(kernel, words, on)
    }

    unsafe fn launch(
        &self,
        kernel: &'static Kernel,
        words: &mut [u64],
        geometry: &Geometry,
        number: u64,
    ) -> Result<()> {
        let step = Step::Launch { kernel, words: words.into(), geometry: *geometry };
        // SAFETY: the caller's promise.
        unsafe { self.put_off_step("launch", step, number) }
    }

    fn follow(&self, other: &dyn RawStream) -> Result<()> {
        let point = Point::end_of(&own::<LazyStream>(other).line);
        self.put_off(move || point.reach())
    }

    fn record(&self, event: &dyn RawEvent) -> Result<()> {
        *lock(&own::<LazyEvent>(event).0) = Point::end_of(&self.line);
        Ok(())
    }

    fn wait(&self, event: &dyn RawEvent) -> Result<()> {
        let point = lock(&own::<LazyEvent>(event).0).clone();
        self.put_off(move || point.reach())
    }

    fn synchronize(&self) -> Result<()> {
        Point::end_of(&self.line).block_on()
    }

    fn is_idle(&self) -> bool {
        lock(&self.line).waiting.is_empty()
    }

    fn log(&self) -> &Arc<FaultLog> {
        self.host.log()
    }
}
