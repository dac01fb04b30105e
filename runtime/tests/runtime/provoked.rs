//! Failures of the driver itself, leaks and awkward exits, all made on purpose.

use std::cell::RefCell;
use std::process::{self, Output};
use std::{io, mem};

use chalco::__private::Code;
use chalco::prelude::*;
use chalco::{Error, Result};

use crate::kernels::{leak, probe, probe_code, slow_add};
use crate::{assert_fails, devices, in_threads};

#[test]
fn a_missing_device_names_what_is_missing() {
    let cause = match Device::cuda(0) {
        Ok(_) => "the driver's count of GPUs is".to_owned(),
        Err(Error::Unavailable { reason, .. }) => reason,
        Err(error) => panic!("{error}"),
    };
    let known = ["count of GPUs", "feature `gpu`", "(libcuda) was not found", "cuInit failed"];
    assert!(known.iter().any(|known| cause.contains(known)), "{cause}");
    assert_fails(Device::cuda(999), &format!("cuda:999 is not available: {cause}"));
}

#[test]
fn running_out_of_memory_loses_nothing() -> Result<()> {
    for device in devices() {
        let kept = device.upload(&[1, 2, 3])?;
        assert_fails(
            device.zeros::<u32>(1 << 48),
            "out of memory: cannot allocate 1125899906842624 bytes of device memory",
        );
        assert_eq!(kept.try_clone()?.to_vec()?, [1, 2, 3]);
    }
    Ok(())
}

#[cfg(feature = "gpu")]
#[test]
fn refused_ptx_comes_with_the_drivers_log() -> Result<()> {
    let device = Device::cuda(0)?;
    let damaged = crate::kernels::probe_module(0).replace("or.b32", "mangle.b32").leak();
    let kernel =
        leak(Code { versions: vec![crate::kernels::version(damaged)].leak(), ..probe_code() });
    assert_fails(probe(device.threads(1), kernel), "the driver refused the PTX of kernel 'probe'");
    assert_fails(probe(device.threads(1), kernel), "mangle");
    assert_eq!(probe(device.grid(2, 1), leak(probe_code()))?.grid, [2, 1, 1]);
    Ok(())
}

#[test]
fn a_cooperative_grid_must_fit() -> Result<()> {
    let kernel = leak(Code { cooperative: true, ..probe_code() });
    for device in devices() {
        assert_fails(probe(device.grid(100_000, 256), kernel), "don't fit on the device at once");
        assert_eq!(probe(device.grid(2, 256), kernel)?.grid, [2, 1, 1]);
    }
    Ok(())
}

#[test]
fn a_forgotten_buffer_stays_valid() -> Result<()> {
    for device in devices() {
        let (stream, x, mut y) = (device.stream()?, device.upload(&[1, 2])?, device.zeros(2)?);
        slow_add(stream.threads(2), &x, &mut y)?;
        mem::forget((x, stream));
        assert_eq!(y.to_vec()?, [1, 2]);
    }
    Ok(())
}

/// Runs a test again in a process of its own. In that process, this is `None`.
fn rerun(test: &str) -> Option<Output> {
    let mut child = crate::child(&[], &format!("provoked::{test}"))?;
    Some(child.env("RAYON_NUM_THREADS", "4").output().unwrap())
}

#[track_caller]
fn assert_prints(output: &Output, text: &str, times: usize) {
    let all = String::from_utf8([&output.stdout[..], &output.stderr].concat()).unwrap();
    assert!(output.status.success() && all.matches(text).count() == times, "{all}");
}

#[test]
fn sixteen_threads_leak_only_what_they_forget() -> Result<()> {
    let Some(output) = rerun("sixteen_threads_leak_only_what_they_forget") else {
        for device in devices() {
            let forgotten = crate::stress::churn(&device, true)?;
            assert!(forgotten > 0);
            assert_eq!(device.memory().live_bytes(), forgotten);
        }
        return Ok(());
    };
    assert_prints(&output, "nothing waited", 0);
    Ok(())
}

#[test]
fn idle_temporary_memory_goes_when_the_device_runs_out() -> Result<()> {
    let Some(output) = rerun("idle_temporary_memory_goes_when_the_device_runs_out") else {
        for device in devices() {
            let (temp, stream) = (chalco::TempMemory::new(&device), device.stream()?);
            let mut y = temp.zeros(&stream, 2)?;
            assert_fails(temp.unfilled::<u32, 1>(&stream, 1 << 48), "out of memory");
            drop(temp.zeros::<u8, 1>(&stream, 1000)?);
            assert_fails(device.zeros::<u32>(1 << 48), "out of memory");
            let usage = temp.usage();
            assert_eq!((usage.live_bytes, usage.idle_bytes, usage.peak_bytes), (8, 0, 1008));
            slow_add(stream.threads(2), &device.upload(&[1, 2])?, &mut y)?;
            assert_eq!(y.to_vec()?, [1, 2]);
        }
        return Ok(());
    };
    assert_prints(&output, "1 passed", 1);
    Ok(())
}

#[test]
fn exit_with_work_in_flight_is_clean() -> Result<()> {
    let Some(output) = rerun("exit_with_work_in_flight_is_clean") else {
        let device = devices().pop().unwrap();
        let (x, mut y) = (device.pinned(2)?, device.zeros(2)?);
        let resources = StandardGpuResources::new();
        resources.initialize_for_device(&device)?;
        let stream = resources.default_stream(&device)?;
        let mut scratch = resources.temp_memory(&device)?.zeros(&stream, 2)?;
        let large = device.upload(&vec![1; 4 << 20])?;
        slow_add(device.threads(2), &x, &mut y)?;
        slow_add(stream.threads(2), &large.slice(..2)?, &mut scratch)?;
        process::exit(42);
    };
    assert_eq!(
        (output.status.code(), String::from_utf8_lossy(&output.stderr)),
        (Some(42), "".into())
    );
    Ok(())
}

/// Leaves a fault on the calling thread's default stream, which is then idle.
fn leave_a_fault(device: &Device) -> Result<()> {
    slow_add(device.threads(2), &device.pinned(2)?, &mut device.pinned(1)?)
}

#[test]
fn the_fault_of_a_thread_that_never_ends_is_logged_at_exit() -> Result<()> {
    let Some(output) = rerun("the_fault_of_a_thread_that_never_ends_is_logged_at_exit") else {
        let on_a_pooled_thread = |device| rayon::scope(|_| leave_a_fault(device));
        return devices().iter().try_for_each(on_a_pooled_thread);
    };
    assert_prints(&output, "nothing waited on its stream: IndexError", devices().len());
    Ok(())
}

#[test]
fn the_exit_waits_for_a_running_kernels_fault() -> Result<()> {
    let Some(output) = rerun("the_exit_waits_for_a_running_kernels_fault") else {
        let device = devices().pop().unwrap();
        let (stream, x, mut y) = (device.stream()?, device.zeros(2)?, device.zeros(1)?);
        (0..3).try_for_each(|_| slow_add(stream.threads(2), &x, &mut y))?;
        process::exit(0);
    };
    assert_prints(&output, "nothing waited on its stream: IndexError", 1);
    assert_prints(&output, "and 2 other launches faulted", 1);
    Ok(())
}

#[test]
fn a_logger_that_filters_us_out_hides_no_fault() {
    /// It drops every record, whatever it says.
    struct Deaf;
    impl log::Log for Deaf {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }

        fn log(&self, _: &log::Record<'_>) {}

        fn flush(&self) {}
    }

    let Some(output) = rerun("a_logger_that_filters_us_out_hides_no_fault") else {
        log::set_logger(&Deaf).unwrap();
        log::set_max_level(log::LevelFilter::Trace);
        in_threads(devices(), |device| leave_a_fault(&device).unwrap());
        return;
    };
    assert_prints(&output, "nothing waited on its stream: IndexError", devices().len());
}

#[test]
fn a_logger_that_is_gone_before_its_thread_loses_no_fault() {
    thread_local! {
        static LINE: RefCell<String> = const { RefCell::new(String::new()) };
    }
    struct Buffered;
    impl log::Log for Buffered {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }

        fn log(&self, record: &log::Record<'_>) {
            LINE.set(record.args().to_string());
            LINE.with_borrow(|line| eprintln!("{line}"));
        }

        fn flush(&self) {}
    }

    let Some(output) = rerun("a_logger_that_is_gone_before_its_thread_loses_no_fault") else {
        log::set_logger(&Buffered).unwrap();
        log::set_max_level(log::LevelFilter::Error);
        in_threads(devices(), |device| {
            leave_a_fault(&device).unwrap();
            log::error!("first used after the default stream, so destroyed before it");
        });
        return;
    };
    assert_prints(
        &output,
        "chalco: a kernel faulted, and nothing waited on its stream: IndexError",
        devices().len(),
    );
}

#[test]
fn a_kernel_prints_while_its_caller_has_locked_the_output() -> Result<()> {
    #[gpu_kernel]
    fn greet() {
        py! {
            if cuda.threadIdx.x == 0:
                print("a block")
        }
    }
    let Some(output) = rerun("a_kernel_prints_while_its_caller_has_locked_the_output") else {
        let _locked = io::stdout().lock();
        return greet(Device::cpu().grid(4096, 1024));
    };
    assert_prints(&output, "a block\n", 4096);
    Ok(())
}
