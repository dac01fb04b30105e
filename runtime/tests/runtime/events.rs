//! Events: waiting, awaiting and timing.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use chalco::prelude::*;
use chalco::{Event, Result};

use crate::kernels::{add, slow_add};
use crate::{assert_fails, devices};

/// The least of executors. It polls again only when it is woken.
fn block_on(mut event: Event) -> Result<()> {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        match Pin::new(&mut event).poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(result) => return result,
            Poll::Pending => thread::park(),
        }
    }
}

const WAITS: [fn(Event) -> Result<()>; 3] =
    [block_on, |event| event.synchronize(), |event| event.duration_since(&event).map(drop)];

#[test]
fn each_wait_sees_the_work_before_its_event() -> Result<()> {
    for device in devices() {
        let (stream, x) = (device.stream()?, device.upload(&[7])?);
        for wait in WAITS {
            let mut y = device.pinned::<u32>(1)?;
            let unordered = y.as_slice()?.as_ptr();
            slow_add(stream.threads(1), &x, &mut y)?;
            let event = stream.event()?;
            wait(event.clone())?;
            assert!(event.is_finished()?);
            // SAFETY: `y` is alive, and its writer has finished.
            assert_eq!(unsafe { unordered.read_volatile() }, 7);
        }
    }
    Ok(())
}

#[test]
fn an_event_reports_the_fault_before_it_once_and_none_after_it() -> Result<()> {
    for device in devices() {
        let (stream, x, mut y) = (device.stream()?, device.upload(&[1, 1])?, device.zeros(1)?);
        for wait in WAITS {
            let before = stream.event()?;
            add(stream.threads(2), &x, &mut y)?;
            let after = stream.event()?;
            while !after.is_finished()? {
                thread::yield_now();
            }
            wait(before)?;
            assert_fails(wait(after.clone()), "IndexError");
            wait(after)?;
            stream.synchronize()?;
        }
    }
    Ok(())
}

#[test]
fn the_time_between_events_lies_within_the_hosts() -> Result<()> {
    for device in devices() {
        let (x, mut y) = (device.upload(&[1; 4096])?, device.zeros(4096)?);
        let (clock, start) = (Instant::now(), device.event()?);
        slow_add(device.threads(4096), &x, &mut y)?;
        let end = device.event()?;
        let time = end.duration_since(&start)?;
        assert!(Duration::ZERO < time && time <= clock.elapsed(), "{time:?}");
        assert_eq!(start.duration_since(&end)?, Duration::ZERO);
        if device.is_gpu() {
            assert_fails(end.duration_since(&Device::cpu().event()?), "cannot time an event of");
        }
    }
    Ok(())
}

#[test]
fn a_stream_follows_an_event_of_any_device() -> Result<()> {
    for (first, second) in
        devices().iter().flat_map(|a| devices().into_iter().map(|b| (a.clone(), b)))
    {
        let (early, late) = (first.stream()?, second.stream()?);
        slow_add(early.threads(1), &first.upload(&[1])?, &mut first.zeros(1)?)?;
        let event = early.event()?;
        late.wait_for(&event)?;
        late.synchronize()?;
        assert!(event.is_finished()?);
    }
    Ok(())
}

#[test]
fn an_abandoned_future_leaves_the_work_to_finish() -> Result<()> {
    for device in devices() {
        let (x, mut y) = (device.upload(&[3])?, device.zeros(1)?);
        slow_add(device.threads(1), &x, &mut y)?;
        let _ = Pin::new(&mut device.event()?).poll(&mut Context::from_waker(Waker::noop()));
        assert_eq!(y.to_vec()?, [3]);
    }
    Ok(())
}

#[test]
fn properties_describe_the_device() -> Result<()> {
    for device in devices() {
        let properties = device.properties();
        assert!(device.to_string().contains(&properties.name));
        assert!(properties.multiprocessors > 0 && properties.max_shared_bytes >= 48 * 1024);
        assert_eq!(properties.compute_capability >= Some((7, 5)), device.is_gpu());
        assert_eq!(
            properties.ordinal.is_some_and(|gpu| gpu < Device::gpu_count()),
            device.is_gpu()
        );
        assert_eq!(device.free_bytes()? < properties.memory_bytes, device.is_gpu());
    }
    Ok(())
}
