//! Capture and replay.

use std::panic::{self, AssertUnwindSafe};

use chalco::prelude::*;
use chalco::{Result, TempMemory};
use rayon::prelude::*;

use crate::kernels::{add, echo_to, slow_add};
use crate::{assert_fails, devices, in_threads};

#[gpu_kernel]
fn relax(old: &[f32], new: &mut [f32]) {
    py! {
        i = cuda.grid(1)
        if 0 < i < len(old) - 1:
            new[i] = 0.5 * (old[i - 1] + old[i + 1])
    }
}

#[gpu_kernel]
fn largest_change(old: &[f32], new: &[f32], residual: &mut [f32]) {
    py! {
        i = cuda.grid(1)
        if i < len(old):
            cuda.atomic.max(residual, 0, abs(new[i] - old[i]))
    }
}

#[test]
fn a_ping_pong_solver_reads_its_residual_every_50_steps() -> Result<()> {
    let mut start = [0.0f32; 20];
    start[19] = 1.0;
    let (mut rod, mut expected) = (start, Vec::new());
    while expected.last().is_none_or(|&residual| residual > 1e-4) {
        let mut old = rod;
        for _ in 0..50 {
            old = rod;
            (1..19).for_each(|i| rod[i] = 0.5 * (old[i - 1] + old[i + 1]));
        }
        expected.push(rod.iter().zip(old).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max));
    }
    assert!(expected.len() > 5);

    for device in devices() {
        let (mut a, mut b) = (device.upload(&start)?, device.upload(&start)?);
        let mut residual = device.zeros(1)?;
        let mut graph = device.capture(|| {
            for _ in 0..50 {
                relax(device.threads(20), &a, &mut b)?;
                std::mem::swap(&mut a, &mut b);
            }
            residual.fill(0.0)?;
            largest_change(device.threads(20), &b, &a, &mut residual)
        })?;
        assert_eq!(a.to_vec()?, start, "a capture runs nothing");
        for &expected in &expected {
            graph.replay((&mut a, &mut b, &mut residual))?;
            assert_eq!(residual.get(0)?, expected);
        }
        assert_eq!(a.to_vec()?, rod);
    }
    Ok(())
}

#[test]
fn copies_and_fills_take_any_strides_and_any_memory() -> Result<()> {
    for device in devices() {
        let (mut input, mut output) = (device.pinned([2, 3])?, device.pinned([3, 2])?);
        let (mut table, mut turned) = (device.zeros([2, 3])?, device.managed([3, 2])?);
        let stream = device.stream()?;
        let mut graph = device.capture(|| {
            table.copy_from(&input)?;
            stream.fill(&mut table.slice_axis_mut(1, .., 2)?.row_mut(1)?, 0x0102u16)?;
            turned.copy_from(&table.transpose())?;
            turned.row_mut(1)?.slice_mut(..1)?.fill(0x0707)?;
            stream.copy(&mut output, &turned)
        })?;
        for first in [10, 20] {
            input.as_mut_slice()?.iter_mut().zip(first..).for_each(|(place, value)| *place = value);
            graph.replay((&input, &mut table, &mut turned, &mut output))?;
            assert_eq!(output.as_slice()?, [first, 0x0102, 0x0707, first + 4, first + 2, 0x0102]);
        }
    }
    Ok(())
}

#[test]
fn dropped_and_temporary_buffers_stay_with_the_graph() -> Result<()> {
    for device in devices() {
        let (temp, stream) = (TempMemory::new(&device), device.stream()?);
        let (x, mut y) = (device.upload(&[1, 2])?, device.zeros(2)?);
        let mut capture = || {
            device.capture(|| {
                let mut scratch = temp.zeros(&stream, 2)?;
                slow_add(stream.threads(2), &x, &mut scratch)?;
                add(device.threads(2), &scratch, &mut y)
            })
        };
        let mut graphs = [capture()?, capture()?];
        drop(x);
        let (mut bystander, _filler) = (temp.unfilled(&stream, 2)?, device.upload(&[9, 9])?);
        bystander.fill(7u32)?;
        for iteration in 0..4 {
            graphs[iteration % 2].replay(&mut y)?;
        }
        drop(graphs);
        assert_eq!((y.to_vec()?, bystander.to_vec()?), (vec![4, 8], vec![7, 7]));
    }
    Ok(())
}

#[test]
fn a_replay_must_be_lent_what_others_can_reach() -> Result<()> {
    for device in devices() {
        let (mut x, mut y) = (device.pinned(2)?, device.pinned(4)?);
        x.fill(1)?;
        let mut graph = device.capture(|| add(device.threads(2), &x, &mut y.slice_mut(1..3)?))?;
        let writes = "the graph writes argument 'y' of kernel 'add', so its replay must be lent";

        let slice = y.as_slice()?;
        assert_fails(graph.replay(&x), writes);
        assert_fails(graph.replay((&x, &y)), writes);
        assert_eq!(slice, [0; 4]);
        assert_fails(graph.replay((&x, &mut y.slice_mut(..2)?)), writes);
        assert_fails(graph.replay((&x, &mut device.zeros::<u32>(4)?)), writes);
        assert_fails(graph.replay(&mut y), "the graph reads argument 'x' of kernel 'add'");

        graph.replay((&x, &mut y.slice_mut(1..)?))?;
        graph.replay(vec![&mut y, &mut x])?;
        assert_eq!(y.as_slice()?, [0, 2, 2, 0]);
    }
    Ok(())
}

#[test]
fn graphs_that_share_a_dropped_buffer_never_race_for_it() -> Result<()> {
    for device in devices() {
        let (ones, mut count) = (device.upload(&[1; 4096])?, device.zeros(4096)?);
        let mut last = device.zeros(4096)?;
        let mut report = device.capture(|| last.copy_from(&count))?;
        let mut capture = || device.capture(|| add(device.threads(4096), &ones, &mut count));
        let graphs = [capture()?, capture()?, capture()?];
        drop(count);
        let replayed = in_threads(graphs, |mut graph| {
            let results = Vec::from_iter((0..100).map(|_| graph.replay(&ones)));
            let (done, refused): (Vec<_>, Vec<_>) = results.into_iter().partition(Result::is_ok);
            refused.into_iter().for_each(|result| assert_fails(result, "is being replayed"));
            done.len() as u32
        });
        report.replay(&mut last)?;
        assert_eq!(last.to_vec()?, [replayed.iter().sum::<u32>(); 4096]);
    }
    Ok(())
}

#[test]
fn replays_are_ordered_with_other_streams() -> Result<()> {
    for device in devices() {
        let [first, second, third] = [device.stream()?, device.stream()?, device.stream()?];
        let (one, mut x) = (device.upload(&[1])?, device.zeros(1)?);
        let (mut y, mut z) = (device.zeros(1)?, device.zeros(1)?);
        let mut graph = device.capture(|| slow_add(device.threads(1), &x, &mut y))?;
        for replaying in [&second, &third, &second] {
            slow_add(first.threads(1), &one, &mut x)?;
            graph.replay_on(replaying, (&x, &mut y))?;
            add(first.threads(1), &one, &mut x)?;
            add(device.threads(1), &y, &mut z)?;
        }
        assert_eq!(z.to_vec()?, [1 + 4 + 9]);
    }
    Ok(())
}

#[test]
fn every_replay_reports_its_fault_to_its_own_stream() -> Result<()> {
    for device in devices() {
        let streams = [device.stream()?, device.stream()?];
        let (x, mut short) = (device.upload(&[1, 1, 1])?, device.zeros(2)?);
        let mut graph = device.capture(|| add(device.threads(3), &x, &mut short))?;
        for iteration in [0, 0, 1, 0] {
            let before = streams[iteration].event()?;
            graph.replay_on(&streams[iteration], (&x, &mut short))?;
            streams[1 - iteration].synchronize()?;
            device.synchronize()?;
            before.synchronize()?;
            let fault = "index 2 is out of bounds for axis 0 of 'y' with size 2\n  in kernel 'add'";
            assert_fails(streams[iteration].synchronize(), fault);
            streams[iteration].synchronize()?;
        }

        add(device.threads(3), &x, &mut device.zeros(1)?)?;
        graph.replay((&x, &mut short))?;
        assert_fails(short.to_vec(), "with size 1");
        assert_eq!(short.to_vec()?, [5, 5]);
    }
    Ok(())
}

#[gpu_kernel]
fn count_down(start: &[i32], steps: &mut [i32]) {
    py! {
        left = start[0]
        assert left >= 0
        while left != 0:
            left -= 1 if left % 3 else min(left, 1)
            cuda.atomic.add(steps, 0, 1)
    }
}

/// A long loop leaves if its launch has faulted, and a replay has the same launches as the last.
#[test]
fn a_fault_does_not_linger_into_the_next_replay() -> Result<()> {
    for device in devices() {
        let (mut start, mut steps) = (device.upload(&[-1])?, device.zeros(1)?);
        let mut graph = device.capture(|| count_down(device.grid(1, 1), &start, &mut steps))?;
        graph.replay((&start, &mut steps))?;
        assert_fails(steps.get(0), "AssertionError");
        start.fill(5000)?;
        graph.replay((&start, &mut steps))?;
        assert_eq!(steps.get(0)?, 5000);
    }
    Ok(())
}

#[test]
fn what_a_graph_cannot_hold_is_refused_and_the_capture_goes_on() -> Result<()> {
    for device in devices() {
        let (x, mut y) = (device.upload(&[1, 2])?, device.pinned(2)?);
        let (stream, event) = (device.stream()?, device.event()?);
        let (mut empty, doomed) = (device.capture(|| Ok(()))?, device.pinned::<u8>(1)?);
        let mut graph = device.capture(|| {
            assert_fails(device.synchronize(), "a wait cannot be captured");
            assert_fails(stream.synchronize(), "a wait cannot be captured");
            assert_fails(event.synchronize(), "a wait cannot be captured");
            assert_fails(stream.event(), "an event, or a call into another library, cannot be");
            assert_fails(stream.wait_for(&event), "cannot be captured");
            assert_fails(x.to_vec(), "access by the host cannot be captured");
            assert_fails(y.as_mut_slice(), "access by the host cannot be captured");
            assert_fails(y.copy_from(&[5, 5]), "a copy from the host cannot be captured");
            assert_fails(device.zeros::<u32>(2), "a new buffer cannot be captured");
            assert_fails(x.try_clone(), "a new buffer cannot be captured");
            assert_fails(device.capture(|| Ok(())), "another capture cannot be captured");
            assert_fails(empty.replay(()), "a replay cannot be captured");
            assert_fails(add(device.grid(1, 2000), &x, &mut y), "the limit is 1024");
            drop(doomed);
            in_threads([()], |()| {
                device.synchronize().unwrap();
                assert_eq!(x.try_clone().unwrap().to_vec().unwrap(), [1, 2]);
            });
            add(device.threads(2), &x, &mut y)
        })?;
        empty.replay(())?;
        graph.replay((&x, &mut y))?;
        assert_eq!(y.to_vec()?, [1, 2]);
    }
    Ok(())
}

#[test]
fn a_capture_takes_its_own_pooled_tasks_and_no_others() -> Result<()> {
    for device in devices() {
        let x = device.upload(&[1])?;
        let [mut own, mut others] =
            [8; 2].map(|count| Vec::from_iter((0..count).flat_map(|_| device.zeros(1))));
        let add_to_each = |all: &mut Vec<DeviceBuffer<u32>>| {
            all.par_iter_mut().try_for_each(|y| add(device.threads(1), &x, y))
        };
        let capture = || {
            device.capture(|| {
                // A thread that shared a pool with the other task would run it here.
                rayon::yield_now();
                add_to_each(&mut own)
            })
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
        let both = |pool: &rayon::ThreadPool| pool.join(capture, || add_to_each(&mut others));
        let (graph, ran) = pool.build_scoped(rayon::ThreadBuilder::run, both).unwrap();
        let (mut graph, ()) = (graph?, ran?);
        (0..2).try_for_each(|_| graph.replay((&x, Vec::from_iter(&mut own))))?;
        for (own, other) in own.iter().zip(&others) {
            assert_eq!([own.get(0)?, other.get(0)?], [2, 1]);
        }
    }
    Ok(())
}

#[test]
fn generic_code_can_capture() -> Result<()> {
    fn add_twice(
        threads: impl chalco::Dims,
        x: &impl Array<u32, 1>,
        y: &mut impl ArrayMut<u32, 1>,
    ) -> Result<()> {
        let mut graph = x.device().capture(|| add(x.device().threads(threads), x, y))?;
        (0..2).try_for_each(|_| graph.replay((x, &mut *y)))
    }
    for device in devices() {
        let mut y = device.zeros(2)?;
        add_twice(2, &device.upload(&[1, 2])?, &mut y)?;
        assert_eq!(y.to_vec()?, [2, 4]);
    }
    Ok(())
}

#[test]
fn the_tasks_of_a_failed_capture_run_nothing() -> Result<()> {
    let endings: [fn() -> Result<()>; 2] =
        [|| Err(chalco::Error::invalid("on purpose")), || panic::resume_unwind(Box::new(()))];
    for device in devices() {
        for end in endings {
            let (mut x, (sender, receiver)) = (device.upload(&[1])?, std::sync::mpsc::channel());
            let work = || {
                rayon::spawn(move || sender.send(x.fill(2).map(|()| x)).unwrap());
                end()
            };
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| device.capture(work)));
            assert!(!matches!(outcome, Ok(Ok(_))));
            assert_eq!(receiver.recv().unwrap()?.to_vec()?, [1]);
        }
    }
    Ok(())
}

#[test]
fn an_error_or_a_panic_ends_the_capture() -> Result<()> {
    for device in devices() {
        let (x, mut y) = (device.upload(&[1, 2])?, device.zeros(2)?);
        let failed =
            device.capture(|| add(device.threads(2), &x, &mut y).and(device.synchronize()));
        assert_fails(failed, "cannot be captured");
        let panics = AssertUnwindSafe(|| {
            device.capture(|| add(device.threads(2), &x, &mut y).map(|()| panic!("on purpose")))
        });
        assert!(panic::catch_unwind(panics).is_err());
        add(device.threads(2), &x, &mut y)?;
        assert_eq!(y.to_vec()?, [1, 2]);
    }
    Ok(())
}

#[gpu_kernel]
fn rotate(x: &mut [u32]) {
    py! {
        i = cuda.grid(1)
        value = x[(i + 33) % len(x)]
        cuda.cg.this_grid().sync()
        x[i] = value
    }
}

#[test]
fn a_grid_can_synchronise_in_a_graph() -> Result<()> {
    for device in devices() {
        let mut values = Vec::from_iter(0..128);
        let mut x = device.upload(&values)?;
        let mut graph =
            device.capture(|| (0..2).try_for_each(|_| rotate(device.grid(4, 32), &mut x)))?;
        (0..3).try_for_each(|_| graph.replay(&mut x))?;
        values.rotate_left(6 * 33 % 128);
        assert_eq!(x.to_vec()?, values);

        let too_large = device.capture(|| rotate(device.grid(100_000, 256), &mut x));
        assert_fails(too_large, "don't fit on the device at once");
    }
    Ok(())
}

#[test]
fn kernels_in_a_graph_take_any_number_of_arguments() -> Result<()> {
    let lists = [Vec::from_iter(0..600), Vec::from_iter(5..1500), vec![7]];
    for device in devices() {
        let outs = lists.iter().map(|list| device.zeros(list.len()));
        let mut outs = outs.collect::<Result<Vec<_>>>()?;
        let mut graph = device.capture(|| {
            outs.iter_mut().zip(&lists).try_for_each(|(out, list)| echo_to(out, list))
        })?;
        graph.replay(Vec::from_iter(&mut outs))?;
        for (out, list) in outs.iter().zip(&lists) {
            assert_eq!(&out.to_vec()?, list);
        }
    }
    Ok(())
}

#[cfg(feature = "gpu")]
#[test]
fn a_graph_keeps_to_its_device() -> Result<()> {
    let (cpu, gpu) = (Device::cpu(), Device::cuda(0)?);
    let mut x = cpu.zeros(1)?;
    assert_fails(gpu.capture(|| x.fill(1)), "work on Device(cpu) cannot be captured in a graph of");
    let mut graph = cpu.capture(|| x.fill(1))?;
    assert_fails(graph.replay_on(&gpu.stream()?, &mut x), "cannot be replayed on a stream of");
    Ok(())
}
