//! Allocations beside the driver's pool, staged copies beside the driver's own, and a full card.

use std::hint::black_box;
use std::ptr::null_mut;

use anyhow::{Result, ensure};
use chalco::interop::cudarc::driver::sys;
use chalco::prelude::*;

use crate::bare::STREAM_NON_BLOCKING;
use crate::launch::heap_allocations;
use crate::{median, seconds};

const SCRATCH_BYTES: usize = 1 << 20;
const BUFFER_BYTES: usize = 64 << 20;
const PAIRS: usize = 200;
const BATCHES: usize = 201;
const COPY_BYTES: usize = 1 << 30;
const COPIES: usize = 5;

pub fn report() -> Result<()> {
    let device = Device::cuda(0)?;
    println!("{device}");
    report_scratch(&device)?;
    report_copies(&device)?;
    report_return(&device)
}

fn report_scratch(device: &Device) -> Result<()> {
    let resources = StandardGpuResources::new();
    let (temp, stream) = (resources.temp_memory(device)?, resources.default_stream(device)?);
    let ours =
        || temp.unfilled::<u8, 1>(&stream, SCRATCH_BYTES).map(|block| drop(black_box(block)));
    ours()?;

    let (mut bare_stream, mut pool, mut everything) = (null_mut(), null_mut(), u64::MAX);
    let keep = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
    // SAFETY: they write only their results, and chalco has made the context current. The driver's
    // pool is fastest when it keeps all that is freed.
    unsafe {
        sys::cuStreamCreate(&mut bare_stream, STREAM_NON_BLOCKING).result()?;
        sys::cuDeviceGetDefaultMemPool(&mut pool, 0).result()?;
        sys::cuMemPoolSetAttribute(pool, keep, (&raw mut everything).cast()).result()?;
    }
    let theirs = || {
        let mut address = 0;
        // SAFETY: the stream is live, and the memory is freed unused.
        unsafe {
            sys::cuMemAllocAsync(&mut address, SCRATCH_BYTES, bare_stream).result()?;
            sys::cuMemFreeAsync(address, bare_stream).result()
        }
    };
    theirs()?;

    let (mut times, mut allocations) = ([Vec::new(), Vec::new()], 0);
    for _ in 0..BATCHES {
        device.synchronize()?;
        let before = heap_allocations();
        let time = seconds(|| (0..PAIRS).try_for_each(|_| ours()))?;
        allocations += heap_allocations() - before;
        times[0].push(time);
        times[1].push(seconds(|| (0..PAIRS).try_for_each(|_| theirs()))?);
    }
    let [ours, theirs] = times.map(|times| median(times) / PAIRS as f64 * 1e6);
    println!(
        "a temporary allocation and free: chalco {ours:.3} us, the driver's pool {theirs:.3} us, \
         ratio {:.3}",
        ours / theirs
    );
    println!("heap allocations in {} of them: {allocations}", BATCHES * PAIRS);

    // Each round ends in a wait, at which a pool may shrink.
    let _live = device.zeros::<u8>(COPY_BYTES)?;
    let ours = || device.zeros::<u8>(BUFFER_BYTES).map(drop).and_then(|()| device.synchronize());
    // SAFETY: the stream is live, and the memory is set within its size and then freed.
    let theirs = || unsafe {
        let mut address = 0;
        sys::cuMemAllocAsync(&mut address, BUFFER_BYTES, bare_stream).result()?;
        sys::cuMemsetD8Async(address, 0, BUFFER_BYTES, bare_stream).result()?;
        sys::cuMemFreeAsync(address, bare_stream).result()?;
        sys::cuCtxSynchronize().result()
    };
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..BATCHES {
        times[0].push(seconds(ours)?);
        times[1].push(seconds(theirs)?);
    }
    let [ours, theirs] = times.map(|times| median(times) * 1e6);
    println!(
        "64 MiB of zeros, a drop and a wait: chalco {ours:.1} us, the driver's pool {theirs:.1} us, \
         ratio {:.3}",
        ours / theirs
    );
    Ok(())
}

fn report_return(device: &Device) -> Result<()> {
    let free_mib = || anyhow::Ok(device.free_bytes()?.unwrap_or_default() >> 20);
    device.empty_cache()?;
    let before = free_mib()?;
    let buffers = Vec::from_iter(std::iter::from_fn(|| device.zeros::<u8>(1 << 30).ok()));
    let (count, full) = (buffers.len(), free_mib()?);
    drop(buffers);
    device.synchronize()?;
    let after = free_mib()?;
    println!(
        "free MiB: {before} at first, {full} under {count} GiB of buffers, {after} after them"
    );
    Ok(())
}

fn report_copies(device: &Device) -> Result<()> {
    let data: Vec<u64> = (0..COPY_BYTES as u64 / 8).collect();
    let (mut ours, mut theirs) =
        (device.zeros::<u64>(data.len())?, device.zeros::<u64>(data.len())?);
    // SAFETY: the calls that use it wait, and chalco never touches that buffer again.
    let address = unsafe { theirs.as_mut_ptr() }? as u64;
    let (mut ours_back, mut theirs_back) = (vec![1; data.len()], vec![1; data.len()]);

    let upload = || {
        // SAFETY: both have this size. The copy may return before it has arrived, hence the wait.
        unsafe { sys::cuMemcpyHtoD_v2(address, data.as_ptr().cast(), COPY_BYTES) }.result()?;
        Ok(device.synchronize()?)
    };
    compare("an upload", || Ok(ours.copy_from(&data)?), upload)?;
    let download = || {
        // SAFETY: both have this size.
        Ok(unsafe { sys::cuMemcpyDtoH_v2(theirs_back.as_mut_ptr().cast(), address, COPY_BYTES) }
            .result()?)
    };
    compare("a download", || Ok(ours.copy_to(&mut ours_back)?), download)?;
    ensure!(ours_back == data && theirs_back == data, "a copy is wrong");
    Ok(())
}

fn compare(
    what: &str,
    mut ours: impl FnMut() -> Result<()>,
    mut theirs: impl FnMut() -> Result<()>,
) -> Result<()> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..COPIES {
        times[0].push(seconds(&mut ours)?);
        times[1].push(seconds(&mut theirs)?);
    }
    let [ours, theirs] = times.map(|times| COPY_BYTES as f64 / median(times) / 1e9);
    println!(
        "{what} of 1 GiB: chalco {ours:.1} GB/s, the driver {theirs:.1} GB/s, {:.2} times as fast",
        ours / theirs
    );
    Ok(())
}
