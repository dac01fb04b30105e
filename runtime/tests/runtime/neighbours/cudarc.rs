//! cudarc's slices and streams as ours, and ours as cudarc's.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use chalco::Result;
use chalco::interop::cudarc::driver::{
    CudaContext, CudaSlice, CudaStream, DevicePtr, DriverError, sys,
};
use chalco::interop::{Borrowed, BorrowedMut};
use chalco::prelude::*;

use crate::assert_fails;
use crate::kernels::{add, slow_add};

fn both() -> (Device, Arc<CudaStream>) {
    (Device::cuda(0).unwrap(), CudaContext::new(0).unwrap().new_stream().unwrap())
}

#[test]
fn an_adopted_slice_comes_back_uncopied() -> Result<()> {
    let (device, theirs) = both();
    let slice = theirs.clone_htod(&[10u32, 20]).unwrap();
    let address = slice.device_ptr(&theirs).0;
    let (x, mut y) = (device.upload(&[1, 2])?, ForeignBuffer::adopt(&device, slice)?);
    assert_eq!(y.as_ptr()?.addr() as u64, address);
    slow_add(device.threads(2), &x, &mut y)?;
    let slice: CudaSlice<u32> = y.into_owner()?;
    assert_eq!(theirs.clone_dtoh(&slice).unwrap(), [11, 22]);

    assert_fails(ForeignBuffer::adopt(&Device::cpu(), slice), "needs a GPU");
    Ok(())
}

#[test]
fn a_launch_on_borrowed_slices_has_finished_when_it_returns() -> Result<()> {
    let (device, theirs) = both();
    let (x, mut y) = (theirs.clone_htod(&[1u32, 2]).unwrap(), theirs.alloc_zeros(3).unwrap());
    let (x, mut tail) = (Borrowed::new(&device, &x)?, y.slice_mut(1..));
    let mut lent = BorrowedMut::new(&device, &mut tail)?;
    slow_add(device.threads(2), &x, &mut lent)?;
    assert_eq!(theirs.clone_dtoh(&y).unwrap(), [0, 1, 2]);

    let mut y = BorrowedMut::new(&device, &mut y)?;
    assert_fails(add(device.threads(2), &x, &mut y.slice_mut(..1)?), "IndexError");
    assert_fails(device.capture(|| y.fill(0)), "is only borrowed from another library");
    assert_eq!(y.to_vec()?, [1, 1, 2]);
    Ok(())
}

#[test]
fn our_launches_run_on_cudarcs_streams() -> Result<()> {
    let (device, theirs) = both();
    for theirs in [theirs.context().default_stream(), theirs.clone()] {
        let ours = Stream::from_cudarc(&device, theirs.clone())?;
        let (x, mut y) = (device.upload(&[1, 2])?, device.zeros(2)?);
        slow_add(ours.threads(2), &x, &mut y)?;
        let after = ours.event()?;
        theirs.synchronize().unwrap();
        assert!(after.is_finished()?);
        drop((ours, x));
        assert_eq!(y.to_vec()?, [1, 2]);
        drop(y);
        theirs.synchronize().expect("cudarc's stream is still there");
    }
    let per_thread = theirs.context().per_thread_stream();
    assert_fails(Stream::from_cudarc(&device, per_thread), "per-thread stream");
    Ok(())
}

#[test]
fn cudarc_works_on_our_buffers_in_order() -> Result<()> {
    let (device, theirs) = both();
    let (busy, delay) = (device.stream()?, Stream::from_cudarc(&device, theirs.clone())?);
    let (x, mut y, mut z) = (device.upload(&[1, 2])?, device.zeros(2)?, device.zeros(2)?);
    let mut idle = device.zeros(2)?;

    slow_add(busy.threads(2), &x, &mut y)?;
    assert_eq!(y.view().with_cudarc(&theirs, |y| theirs.clone_dtoh(&y).unwrap())?, [1, 2]);

    slow_add(delay.threads(2), &x, &mut idle)?;
    z.view_mut().with_cudarc(&theirs, |mut z| {
        y.view().with_cudarc(&theirs, |y| theirs.memcpy_dtod(&y, &mut z).unwrap())
    })??;
    add(busy.threads(2), &x, &mut z)?;
    assert_eq!(z.to_vec()?, [2, 4]);

    let reversed = z.slice_axis(0, .., -1)?;
    assert_fails(reversed.with_cudarc(&theirs, |_| ()), "must be contiguous");
    let panics = AssertUnwindSafe(|| z.view().with_cudarc(&theirs, |_| panic!("on purpose")));
    assert!(panic::catch_unwind(panics).is_err());
    assert_eq!(z.to_vec()?, [2, 4]);
    Ok(())
}

#[test]
fn an_error_that_cudarc_has_kept_leaves_no_work_unordered() -> Result<()> {
    let (device, theirs) = both();
    let (delay, source) = (Stream::from_cudarc(&device, theirs.clone())?, device.upload(&[1, 2])?);
    let (mut idle, mut y) = (device.zeros(2)?, device.zeros(2)?);
    let x = theirs.clone_htod(&[3u32, 4]).unwrap();
    let lent = y.view_mut().with_cudarc(&theirs, |mut y| {
        slow_add(delay.threads(2), &source, &mut idle).unwrap();
        theirs.memcpy_dtod(&x, &mut y).unwrap();
        theirs.context().record_err::<()>(Err(DriverError(sys::CUresult::CUDA_ERROR_UNKNOWN)));
    });
    assert_fails(lent, "cudarc failed");
    assert_eq!(y.to_vec()?, [3, 4]);
    Ok(())
}

#[test]
fn faulted_data_is_not_lent() -> Result<()> {
    let (device, theirs) = both();
    let mut x = device.zeros(2)?;
    slow_add(device.stream()?.threads(3), &device.upload(&[1; 3])?, &mut x)?;
    let copy = x.try_clone()?;
    let read = || copy.view().with_cudarc(&theirs, |copy| theirs.clone_dtoh(&copy).unwrap());
    assert_fails(read(), "IndexError");
    assert_eq!(read()?, [1, 1]);
    Ok(())
}

mod provoked {
    use sys::CUstreamCaptureMode::*;

    use super::*;

    const NO_FLAGS: sys::CUgraphInstantiate_flags = sys::CUgraphInstantiate_flags(0);

    /// While any stream captures, no thread can wait for the device. So such tests run alone.
    fn runs_alone(test: &str) -> bool {
        let name = format!("neighbours::cudarc::provoked::{test}");
        let Some(mut child) = crate::child(&[], &name) else { return true };
        let output = child.output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
        false
    }

    #[test]
    fn cudarc_captures_none_of_our_work() -> Result<()> {
        if !runs_alone("cudarc_captures_none_of_our_work") {
            return Ok(());
        }
        let (device, theirs) = both();
        let (adopted, lent) = (Stream::from_cudarc(&device, theirs.clone())?, device.stream()?);
        let x = device.upload(&[1, 2])?;
        for (theirs, ours) in [(theirs, adopted), (lent.to_cudarc()?, lent)] {
            let (mut y, mut doomed) = (device.zeros(2)?, device.zeros(2)?);
            let mut graph = device.capture(|| y.fill(9))?;
            add(ours.threads(2), &x, &mut doomed)?;
            slow_add(ours.threads(2), &x, &mut y)?;

            theirs.begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
            assert_fails(add(ours.threads(2), &x, &mut y), "capturing a graph");
            assert_fails(ours.fill(&mut y, 7), "capturing a graph");
            assert_fails(ours.copy(&mut y, &[7, 7]), "capturing a graph");
            assert_fails(graph.replay_on(&ours, &mut y), "capturing a graph");
            assert_fails(ours.synchronize(), "capturing a graph");
            assert_fails(x.view().with_cudarc(&theirs, |_| ()), "capturing a graph");
            // Without a pool, the driver lets no thread free memory during such a capture.
            let _kept = (device.cache_limit() == 0).then_some(doomed);
            add(device.threads(2), &x, &mut y)?;
            device.event()?.synchronize()?;
            assert_eq!(y.to_vec()?, [2, 4]);
            theirs.end_capture(NO_FLAGS).unwrap().unwrap().launch().unwrap();

            add(ours.threads(2), &x, &mut y)?;
            assert_eq!(y.to_vec()?, [3, 6]);
        }
        Ok(())
    }

    #[test]
    fn cudarc_cannot_capture_a_lent_view() -> Result<()> {
        if !runs_alone("cudarc_cannot_capture_a_lent_view") {
            return Ok(());
        }
        let (device, tracked) = both();
        // A context with no stream of its own records no events.
        let untracked = CudaContext::new(0).unwrap().per_thread_stream();
        let mut y = device.upload(&[1u32, 2])?;
        for (named, capturing) in
            [(&tracked, &tracked), (&untracked, &untracked), (&tracked, &untracked)]
        {
            for mode in [CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_RELAXED] {
                let graph = y.view_mut().with_cudarc(named, |mut y| {
                    device.synchronize().unwrap();
                    capturing.begin_capture(mode).unwrap();
                    let _ = (capturing.memset_zeros(&mut y), capturing.context().check_err());
                    capturing.end_capture(NO_FLAGS)
                })?;
                assert!(graph.is_err());
                assert_eq!(y.to_vec()?, [1, 2]);
            }
        }
        Ok(())
    }

    #[test]
    fn cudarc_works_on_our_stream_after_we_have_dropped_it() -> Result<()> {
        let device = Device::cuda(0)?;
        let ours = device.stream()?;
        let theirs = ours.to_cudarc()?;
        assert_eq!(theirs.cu_stream().addr(), ours.as_raw()?.addr());
        drop(ours);
        let _another = device.stream()?.to_cudarc()?;
        assert_eq!(theirs.clone_dtoh(&theirs.clone_htod(&[1, 2]).unwrap()).unwrap(), [1, 2]);
        Ok(())
    }

    /// cudarc can make one with only some of its CUDA versions.
    fn second_context() -> Arc<CudaContext> {
        type Create = unsafe extern "C" fn(*mut sys::CUcontext, u32, sys::CUdevice) -> u32;
        let mut context = std::ptr::null_mut();
        // SAFETY: the driver is loaded, this is the function's signature, and the context is new.
        unsafe {
            let driver = libloading::Library::new("libcuda.so.1").unwrap();
            assert_eq!(driver.get::<Create>("cuCtxCreate_v2").unwrap()(&mut context, 0, 0), 0);
            CudaContext::from_raw_context(0, 0, context).unwrap()
        }
    }

    #[test]
    fn another_contexts_things_are_refused() -> Result<()> {
        let device = Device::cuda(0)?;
        let theirs = second_context().new_stream().unwrap();
        let (slice, elsewhere) = (theirs.alloc_zeros::<u32>(1).unwrap(), "another GPU or context");
        assert_fails(Borrowed::new(&device, &slice), elsewhere);
        assert_fails(Stream::from_cudarc(&device, theirs.clone()), elsewhere);
        // SAFETY: the owner holds the stream.
        assert_fails(
            unsafe { Stream::from_raw(&device, theirs.cu_stream().cast(), theirs) },
            elsewhere,
        );
        Ok(())
    }
}
