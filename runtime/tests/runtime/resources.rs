//! `GpuResources`, and fills and copies on a chosen stream.

use std::panic::{self, AssertUnwindSafe};

use chalco::prelude::*;
use chalco::{ResourceOptions, Result};

use crate::kernels::{add, slow_add};
use crate::{assert_fails, devices, in_threads};

fn leave_a_fault(stream: &Stream) -> Result<()> {
    slow_add(stream.threads(2), &stream.device().zeros(2)?, &mut stream.device().zeros(1)?)
}

#[test]
fn each_stream_is_made_once_and_has_its_own_faults() -> Result<()> {
    let resources: &dyn GpuResources = &StandardGpuResources::new();
    let streams = |device| -> Result<Vec<Stream>> {
        let named = [resources.default_stream(device)?, resources.async_copy_stream(device)?];
        Ok([&named[..], &resources.alternate_streams(device)?].concat())
    };
    for device in &devices() {
        let earlier = streams(device)?;
        resources.initialize_for_device(device)?;
        assert_eq!(earlier.len(), 4);
        for (faulty, stream) in earlier.iter().enumerate() {
            leave_a_fault(stream)?;
            let failed = streams(device)?.into_iter().map(|stream| stream.synchronize().is_err());
            assert_eq!(failed.collect::<Vec<_>>(), [0, 1, 2, 3].map(|index| index == faulty));
        }
    }
    Ok(())
}

#[test]
fn the_default_stream_can_be_replaced() -> Result<()> {
    let resources = StandardGpuResources::new();
    for device in devices() {
        let (x, mut y) = (device.upload(&[1, 2])?, device.zeros(2)?);
        slow_add(resources.default_stream(&device)?.threads(2), &x, &mut y)?;
        let own = device.stream()?;
        resources.set_default_stream(&device, own.clone())?;
        add(resources.default_stream(&device)?.threads(2), &x, &mut y)?;
        assert_eq!(y.to_vec()?, [2, 4]);
        leave_a_fault(&own)?;
        assert_fails(resources.sync_default_stream(&device), "IndexError");
    }
    Ok(())
}

#[test]
fn options_are_taken_as_given() -> Result<()> {
    let mut options = ResourceOptions::default();
    (options.temp_limit, options.alternate_streams) = (1 << 50, 5);
    let resources = StandardGpuResources::with_options(options);
    for device in devices() {
        resources.initialize_for_device(&device)?;
        let usage = resources.temp_memory(&device)?.usage();
        assert_eq!((usage.limit, usage.idle_bytes), (1 << 50, 0));
        assert_eq!(resources.alternate_streams(&device)?.len(), 5);
    }
    Ok(())
}

#[test]
fn each_thread_has_a_current_device() -> Result<()> {
    let resources = StandardGpuResources::new();
    let results = in_threads(devices(), |device| {
        assert_eq!(Device::current()?, Device::best()?);
        device.make_current();
        assert_eq!(resources.temp_memory_current_device()?.device(), &device);
        assert_eq!(resources.async_copy_stream_current_device()?.device(), &device);
        assert_eq!(resources.alternate_streams_current_device()?[0].device(), &device);
        leave_a_fault(&resources.default_stream_current_device()?)?;
        assert_fails(resources.sync_default_stream_current_device(), "IndexError");
        Ok(())
    });
    results.into_iter().collect()
}

#[test]
fn a_launch_works_after_a_panic() -> Result<()> {
    let resources = StandardGpuResources::new();
    for device in devices() {
        let (stream, temp) = (resources.default_stream(&device)?, resources.temp_memory(&device)?);
        let x = device.upload(&[1, 2])?;
        let panics = AssertUnwindSafe(|| -> Result<()> {
            let mut y = temp.zeros(&stream, 2)?;
            slow_add(stream.threads(2), &x, &mut y)?;
            panic::resume_unwind(Box::new("on purpose"))
        });
        assert!(panic::catch_unwind(panics).is_err());
        assert_eq!(temp.usage().live_bytes, 0);
        let mut y = temp.zeros(&stream, 2)?;
        add(stream.threads(2), &x, &mut y)?;
        assert_eq!(y.to_vec()?, [1, 2]);
    }
    Ok(())
}

#[test]
fn fills_and_copies_run_on_the_stream_that_is_named() -> Result<()> {
    for device in devices() {
        let (stream, mut x, mut y) = (device.stream()?, device.zeros(4)?, device.zeros(4)?);
        stream.copy(&mut x.slice_axis_mut(0, .., -1)?, &[1, 2, 3, 4])?;
        stream.fill(&mut x.slice_mut(..1)?, 9)?;
        leave_a_fault(&stream)?;
        stream.copy(&mut y, &x)?;
        assert_fails(y.to_vec(), "IndexError");
        assert_eq!(y.to_vec()?, [9, 3, 2, 1]);
    }
    Ok(())
}
