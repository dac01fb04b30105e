//! What a launch costs the host: once warm, and the first time.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};
use chalco::__private::{Specialising, set_specialising};
use chalco::prelude::*;
use chalco_bench::everyday::edit_distance;
use chalco_bench::suite::saxpy;

use crate::bare::BareSaxpy;
use crate::{median, seconds};

const THREADS: usize = 256;
/// Few enough that the driver's queue never fills, which would time the GPU instead.
const LAUNCHES: usize = 200;
const BATCHES: usize = 201;

pub fn report_warm() -> Result<()> {
    let device = Device::cuda(0)?;
    let (x, mut y) = (device.upload(&[1.0; THREADS])?, device.zeros(THREADS)?);
    let mut bare_y = device.zeros(THREADS)?;
    let mut bare = BareSaxpy::new(2.0, &x, &mut bare_y)?;
    let mut launch = || saxpy(device.grid(1, THREADS), 2.0, &x, &mut y);
    launch()?;
    bare.launch()?;

    let (mut ours, mut theirs, mut allocations) = (Vec::new(), Vec::new(), 0);
    for _ in 0..BATCHES {
        device.synchronize()?;
        let before = heap_allocations();
        let time = seconds(|| (0..LAUNCHES).try_for_each(|_| launch()))?;
        allocations += heap_allocations() - before;
        ours.push(time);
        device.synchronize()?;
        theirs.push(seconds(|| (0..LAUNCHES).try_for_each(|_| bare.launch()))?);
    }
    drop(bare);
    let expected = [2.0 * (1 + BATCHES * LAUNCHES) as f32; THREADS];
    ensure!(y.to_vec()? == expected && bare_y.to_vec()? == expected, "saxpy's result is wrong");

    let [ours, theirs] = [ours, theirs].map(|times| median(times) / LAUNCHES as f64 * 1e6);
    println!("{device}");
    println!(
        "a launch: chalco {ours:.3} us, cuLaunchKernel {theirs:.3} us, ratio {:.3}",
        ours / theirs
    );
    println!("heap allocations in {} launches: {allocations}", BATCHES * LAUNCHES);
    Ok(())
}

/// Prints only the seconds, for `first_launch.py`.
pub fn report_first() -> Result<()> {
    let device = Device::cuda(0)?;
    let (x, mut y) = (device.upload(&[1.0; THREADS])?, device.upload(&[1.0; THREADS])?);
    device.synchronize()?;
    let time = seconds(|| {
        saxpy(device.grid(1, THREADS), 2.0, &x, &mut y)?;
        device.synchronize()
    })?;
    ensure!(y.to_vec()? == [3.0; THREADS], "saxpy's result is wrong");
    println!("{time}");
    Ok(())
}

/// How long the calls of a recurring launch take while it is being specialised, and without that.
pub fn report_specialising() -> Result<()> {
    let (device, count) = (Device::cuda(0)?, 100_000);
    let words = device.upload(&vec![1; count * 32])?.reshape([count, 32])?;
    let (query, mut out) = (device.upload(&[1; 40])?, device.zeros(count)?);
    let mut launch = || edit_distance(device.threads(count), &words, &query, &mut out);
    launch()?;
    for (mode, name) in [(Specialising::Never, "without"), (Specialising::Recurring, "while")] {
        set_specialising(mode);
        device.synchronize()?;
        // The GPU is idle between launches, so the code is loaded as soon as it is assembled.
        let mut paced = |_| seconds(&mut launch).inspect(|_| sleep(Duration::from_micros(400)));
        let times: Vec<_> = (0..3000).map(&mut paced).collect::<Result<_, _>>()?;
        let (longest, usual) = (times.iter().copied().fold(0.0, f64::max), median(times));
        println!(
            "{name} specialising, a launch takes {:.1} us, and at most {:.0} us",
            usual * 1e6,
            longest * 1e6
        );
    }
    ensure!(out.to_vec()? == vec![8; count], "edit_distance's result is wrong");
    Ok(())
}

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

pub fn heap_allocations() -> usize {
    ALLOCATIONS.load(Relaxed)
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Counting;

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}
