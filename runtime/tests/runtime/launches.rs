//! Shapes, arguments and the loading of kernels.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use chalco::__private::Code;
use chalco::prelude::*;
use chalco::{Error, Result};

use crate::kernels::{add, echo, hog_registers, leak, probe, probe_code};
use crate::{assert_fails, child, devices, output};

#[test]
fn a_kernel_sees_slices_and_strides() -> Result<()> {
    for device in devices() {
        let mut table = device.upload(&[1, 2, 3, 4, 5, 6])?.reshape([3, 2])?;
        let x = device.upload(&[0, 10, 20, 30])?;
        let mut column = table.transpose_mut().row(1)?.slice_axis(0, .., -1)?;
        add(device.threads(3), &x.slice(1..)?, &mut column)?;
        assert_fails(
            add(device.threads(2), &x.slice_axis(0, .., 2)?, &mut column),
            "argument 'x' of kernel 'add' is a slice, but was given a view with stride 2",
        );
        assert_eq!(table.to_vec()?, [1, 32, 3, 24, 5, 16]);
    }
    Ok(())
}

#[test]
fn a_grid_is_exact() -> Result<()> {
    let kernel = leak(probe_code());
    for device in devices() {
        let seen = probe(device.grid([2, 8], [5, 3, 2]), kernel)?;
        assert_eq!((seen.grid, seen.block), ([2, 8, 1], [5, 3, 2]));
        let seen = probe(device.stream()?.grid(3, [7]), kernel)?;
        assert_eq!((seen.grid, seen.block), ([3, 1, 1], [7, 1, 1]));
    }
    Ok(())
}

#[test]
fn threads_covers_the_request_with_whole_warps() -> Result<()> {
    let requests = [
        [1, 1, 1],
        [33, 1, 1],
        [5000, 1, 1],
        [3, 5, 1],
        [100, 100, 1],
        [9, 9, 9],
        [40, 600_000, 1],
        [1, 1, 70_000],
    ];
    for max_threads in [1024, 100, 32] {
        let kernel = leak(Code { max_threads, ..probe_code() });
        for threads in requests {
            let seen = probe(Device::cpu().threads(threads), kernel)?;
            let size: u32 = seen.block.iter().product();
            assert!(size.is_multiple_of(32) && size <= max_threads, "{seen:?}");
            let needed = [0, 1, 2].map(|axis| (threads[axis] as u32).div_ceil(seen.block[axis]));
            assert_eq!(seen.grid, needed);
        }
    }
    let tiny = leak(Code { max_threads: 8, ..probe_code() });
    assert_eq!(probe(Device::cpu().threads(100), tiny)?.block, [8, 1, 1]);
    Ok(())
}

#[test]
fn zero_threads_do_nothing() -> Result<()> {
    for device in devices() {
        let (x, mut y) = (device.upload(&[1])?, device.upload(&[5])?);
        for launch in
            [device.threads(0), device.threads([4, 0]), device.grid(0, 32), device.grid(1, 0)]
        {
            add(launch, &x, &mut y)?;
        }
        assert_eq!(y.get(0)?, 5);
    }
    Ok(())
}

#[test]
fn an_impossible_shape_names_its_limit() -> Result<()> {
    let kernel = leak(probe_code());
    let limited = leak(Code { max_threads: 128, static_shared_bytes: 40_000, ..probe_code() });
    for device in devices() {
        let refuses = |launch, kernel, expected| {
            assert!(matches!(probe(launch, kernel), Err(Error::LaunchShape { .. })));
            assert_fails(probe(launch, kernel), expected);
        };
        refuses(device.grid(1, 1025), kernel, "1025 threads along x, and the limit is 1024");
        refuses(device.grid(1, [1, 1, 65]), kernel, "65 threads along z, and the limit is 64");
        refuses(device.grid(1, [64, 32]), kernel, "2048 threads, and the limit is 1024");
        refuses(device.grid([1, 65_536], 1), kernel, "65536 blocks along y");
        refuses(device.grid(1 << 32, 1), kernel, "4294967296 blocks along x");
        refuses(device.threads([usize::MAX; 3]), kernel, "blocks along x");
        refuses(device.threads(1).shared_bytes(1 << 32), kernel, "4294967296 of dynamic");
        refuses(device.grid(1, 129), limited, "129 threads, and the limit is 128");
        refuses(device.threads(1).shared_bytes(200_000), limited, "40000 bytes of static");
        assert_eq!(probe(device.grid(1, 1024), kernel)?.block, [1024, 1, 1]);
    }
    Ok(())
}

#[test]
fn the_selected_version_gets_its_shared_memory() -> Result<()> {
    let kernel = leak(probe_code());
    for device in devices() {
        for (bytes, version) in [(0, 0), (64, 1), (50_000, 1), (65_536, 1), (64, 1), (0, 0)] {
            assert_eq!(probe(device.threads(1).shared_bytes(bytes), kernel)?.version, version);
        }
    }
    Ok(())
}

#[test]
fn a_cooperative_launch_starts_with_a_zero_counter() -> Result<()> {
    let kernel = leak(Code { cooperative: true, ..probe_code() });
    for device in devices() {
        for _ in 0..3 {
            let seen = probe(device.grid(4, 64), kernel)?;
            assert_eq!((seen.grid, seen.counter), ([4, 1, 1], 0));
        }
    }
    Ok(())
}

#[test]
fn any_number_of_arguments_arrives() -> Result<()> {
    for device in devices() {
        for count in [1, 507, 508, 2000, 600] {
            let values: Vec<u32> = (count..2 * count).collect();
            assert_eq!(echo(&device, &values)?, values);
        }
    }
    Ok(())
}

#[test]
fn a_large_block_runs_with_fewer_registers() -> Result<()> {
    for device in devices() {
        for threads in [32, 257, 650, 896, 1024, 32] {
            assert!(hog_registers(&device, threads)?.iter().all(|&value| value == 1));
        }
    }
    Ok(())
}

#[cfg(feature = "gpu")]
#[test]
fn the_ptx_can_be_replaced() -> Result<()> {
    fn source(code: &Code, _version: usize) -> Option<String> {
        (code.name == "replaced").then(|| crate::kernels::probe_module(7).to_owned())
    }
    // SAFETY: only the constant that one probe reports is changed.
    unsafe { chalco::__private::set_ptx_source(source) };
    let kernel = leak(Code { name: "replaced", ..probe_code() });
    assert_eq!(probe(Device::cuda(0)?.threads(1), kernel)?.version, 7);
    Ok(())
}

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static LIVE_BYTES: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static COUNTING: Counting = Counting;

// SAFETY: it passes each call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        LIVE_BYTES.set(LIVE_BYTES.get() + layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, first: *mut u8, layout: Layout) {
        LIVE_BYTES.set(LIVE_BYTES.get() - layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(first, layout) }
    }
}

#[test]
fn a_warm_launch_allocates_nothing() -> Result<()> {
    for device in devices() {
        let stream = device.stream()?;
        let (x, mut y) = (device.upload(&[1; 4])?, device.zeros::<u32>([4, 40])?);
        let mut round = || -> Result<usize> {
            let before = ALLOCATIONS.get();
            for column in 0..40 {
                let launch = if column % 3 == 0 { stream.threads(4) } else { device.threads(4) };
                add(launch, &x, &mut y.transpose_mut().row(column)?)?;
            }
            Ok(ALLOCATIONS.get() - before)
        };
        round()?;
        assert_eq!(round()?, 0);
        assert_eq!(y.to_vec()?, [2; 160]);
    }
    Ok(())
}

#[test]
fn a_loop_that_never_waits_counts_its_faults_in_bounded_memory() -> Result<()> {
    const LAUNCHES: usize = 2500;
    for device in devices() {
        let streams = [device.stream()?, device.stream()?];
        let (mut long, mut short) = (device.zeros(2)?, device.zeros(1)?);
        let mut round = || -> Result<isize> {
            for _ in 0..LAUNCHES {
                add(streams[0].grid(1, 2), &long, &mut short)?;
                add(streams[1].grid(1, 1), &short, &mut long)?;
            }
            Ok(LIVE_BYTES.get())
        };
        assert_eq!(round()?, round()?);
        let Err(Error::Fault(fault)) = long.to_vec() else { panic!("no fault on {device}") };
        assert_eq!(fault.others() as usize, 2 * LAUNCHES - 1);
        streams.iter().try_for_each(Stream::synchronize)?;
    }
    Ok(())
}

#[test]
fn a_chain_of_faulted_streams_is_counted_in_bounded_memory() -> Result<()> {
    const STREAMS: usize = 400;
    // Other tests' threads would free some of what this one is counted for.
    let test = "launches::a_chain_of_faulted_streams_is_counted_in_bounded_memory";
    if let Some(mut child) = child(&[], test) {
        assert!(output(&mut child).0.contains("1 passed"));
        return Ok(());
    }
    for device in devices() {
        let (long, mut short) = (device.zeros(2)?, device.zeros(1)?);
        add(device.stream()?.grid(1, 2), &long, &mut short)?;
        let mut early = device.zeros(1)?;
        device.stream()?.copy(&mut early, &short)?;
        let mut round = || -> Result<isize> {
            for index in 0..STREAMS {
                if index == STREAMS - 1 {
                    // So that no earlier stream is kept for its running work. It takes no fault.
                    device.synchronize()?;
                }
                add(device.stream()?.grid(1, 2), &long, &mut short)?;
            }
            Ok(LIVE_BYTES.get())
        };
        let (before, after) = (round()?, round()?);
        // Each fault that was kept apart would take over 300 bytes.
        assert!(after - before < 50 * STREAMS as isize, "{before} to {after}");
        let counted = [early.to_vec(), short.to_vec()].map(|outcome| match outcome {
            Err(Error::Fault(fault)) => 1 + fault.others() as usize,
            _ => 0,
        });
        assert!(counted[0] > 0);
        assert_eq!(counted[0] + counted[1], 2 * STREAMS + 1);
    }
    Ok(())
}
