//! A fault follows the data that depends on it, and no other.

use std::cell::RefCell;
use std::sync::mpsc;

use chalco::interop::dlpack::Tensor;
use chalco::prelude::*;
use chalco::{Error, Fault, Pager, Result, StagingBuffer, TempMemory};

use crate::faults::overrun;
use crate::kernels::add;
use crate::{assert_fails, devices, in_threads};

/// A buffer whose writer has faulted with the index `len`.
fn faulted(stream: &Stream, len: usize) -> Result<DeviceBuffer<u32>> {
    let mut x = stream.device().zeros(len)?;
    overrun(stream.threads(len + 1), &mut x).map(|()| x)
}

#[track_caller]
fn fault_of<T: std::fmt::Debug>(outcome: Result<T>) -> Fault {
    match outcome {
        Err(Error::Fault(fault)) => fault,
        other => panic!("expected a fault, but got {other:?}"),
    }
}

type Route = fn(&Stream, &DeviceBuffer<u32>, &mut PinnedBuffer<u32>) -> Result<()>;

const ROUTES: [Route; 7] = [
    |stream, x, y| add(stream.threads(4), x, y),
    |stream, x, y| stream.copy(y, x),
    |stream, x, y| stream.copy(y, &x.slice_axis(0, .., -1)?.try_clone()?),
    |stream, x, y| stream.copy(y, x).and_then(|()| stream.fill(&mut y.slice_mut(1..)?, 0)),
    |stream, x, y| stream.device().capture(|| y.copy_from(x))?.replay_on(stream, (x, y)),
    |stream, x, y| {
        let mut scratch = TempMemory::new(stream.device()).zeros(stream, 4)?;
        add(stream.threads(4), x, &mut scratch).and_then(|()| stream.copy(y, &scratch))
    },
    |stream, x, y| {
        let mut link = x.try_clone()?;
        for _ in 0..10 {
            let mut next = stream.device().zeros(4)?;
            add(stream.device().stream()?.threads(4), &link, &mut next)?;
            link = in_threads([next], |next| next.try_clone()).remove(0)?;
        }
        stream.copy(y, &link)
    },
];

#[test]
fn every_wait_after_every_route_returns_the_fault_once() -> Result<()> {
    type Wait = fn(&Stream, PinnedBuffer<u32>) -> Result<()>;
    let waits: [Wait; 7] = [
        |_, y| y.get(0).map(drop),
        |_, y| y.as_slice().map(drop),
        |_, y| y.as_ptr().map(drop),
        |_, y| Tensor::export(y).map(drop),
        |stream, y| StagingBuffer::new(y.device(), 8)?.download(stream, &mut [0; 4], &y),
        |stream, _| stream.synchronize(),
        |stream, _| stream.event()?.synchronize(),
    ];
    for device in devices() {
        for (route, wait) in ROUTES.into_iter().flat_map(|route| waits.map(|wait| (route, wait))) {
            let (stream, mut y) = (device.stream()?, device.pinned(4)?);
            route(&stream, &faulted(&device.stream()?, 4)?, &mut y)?;
            assert_fails(wait(&stream, y), "index 4 is out of bounds");
            stream.synchronize()?;
            device.synchronize()?;
        }
    }
    Ok(())
}

#[test]
fn a_pagers_results_have_the_faults_of_what_its_kernels_read() -> Result<()> {
    let resources = StandardGpuResources::new();
    for device in devices() {
        let (stream, pager) =
            (resources.default_stream(&device)?, Pager::new(&resources, &device, 2)?);
        let (table, mut output) = (faulted(&device.stream()?, 2)?, [0; 4]);
        let mut others = device.zeros(3)?;
        stream.copy(&mut others, &faulted(&device.stream()?, 3)?)?;
        let mut run = || {
            pager.map((&[0u8; 4], 4), (&mut output, 4), |_, _, mut y| {
                add(stream.threads(2), &table, &mut y)
            })
        };
        assert_fails(run(), "index 2 is out of bounds");
        run()?;
        assert_fails(others.to_vec(), "index 3 is out of bounds");
    }
    Ok(())
}

#[test]
fn a_shared_stream_passes_a_fault_only_to_its_own_data() -> Result<()> {
    for device in devices() {
        let (shared, mut bad, mut good) = (device.stream()?, device.zeros(2)?, device.zeros(2)?);
        let (mut x, mut y) = (device.zeros(2)?, device.zeros(2)?);
        overrun(device.threads(3), &mut bad)?;
        add(device.threads(2), &device.upload(&[5, 6])?, &mut good)?;
        let before = shared.event()?;
        add(shared.threads(2), &bad, &mut x)?;
        add(shared.threads(2), &good, &mut y)?;
        before.synchronize()?;
        assert_eq!(in_threads([&y], |y| y.to_vec().unwrap()), [[5, 6]]);
        assert_fails(in_threads([&x], |x| x.to_vec()).remove(0), "IndexError");
        assert_eq!(bad.to_vec()?, [1, 1], "the program has been given the fault");
    }
    Ok(())
}

#[test]
fn a_fault_outlasts_any_number_of_tainted_parts() -> Result<()> {
    for device in devices() {
        let (x, mut y) = (faulted(&device.stream()?, 1)?, device.zeros(1000)?);
        y.slice_mut(..1)?.copy_from(&x)?;
        let other = faulted(&device.stream()?, 2)?;
        (1..1000).try_for_each(|at| y.slice_mut(at..=at)?.copy_from(&other.slice(..1)?))?;
        assert_fails(y.get(999), "index 2 is out of bounds");
        assert_fails(y.get(0), "index 1 is out of bounds");
        device.synchronize()?;
    }
    Ok(())
}

#[test]
fn a_later_fault_waits_for_its_own_data_or_is_counted() -> Result<()> {
    for device in devices() {
        let stream = device.stream()?;
        let [x, y, z] = [1, 2, 3].map(|len| faulted(&stream, len).unwrap());
        let first = fault_of(x.to_vec());
        assert!(first.message().starts_with("index 1 ") && first.others() == 0);
        assert_fails(y.try_clone()?.to_vec(), "index 2 is out of bounds");
        assert_fails(z.to_vec(), "index 3 is out of bounds");

        (1..4).try_for_each(|len| faulted(&stream, len).map(drop))?;
        let all = fault_of(stream.synchronize());
        assert!(all.message().starts_with("index 1 ") && all.others() == 2);
        assert!(all.to_string().ends_with("\n  and 2 other launches faulted"), "{all}");
        stream.synchronize()?;
    }
    Ok(())
}

#[test]
fn each_faulted_kernel_of_a_replay_is_counted() -> Result<()> {
    for device in devices() {
        let (x, mut y) = (device.upload(&[1; 3])?, device.zeros(2)?);
        let mut graph = device.capture(|| {
            [2, 3, 2, 3, 3].into_iter().try_for_each(|len| add(device.grid(1, len), &x, &mut y))
        })?;
        for replays in [1, 2] {
            (0..replays).try_for_each(|_| graph.replay((&x, &mut y)))?;
            assert_eq!(fault_of(y.to_vec()).others(), 3 * replays - 1);
        }
    }
    Ok(())
}

#[test]
fn an_exiting_thread_hears_of_its_faults() {
    struct Late(DeviceBuffer<u32>, mpsc::Sender<[Result<()>; 2]>);
    impl Drop for Late {
        fn drop(&mut self) {
            let device = self.0.device().clone();
            overrun(device.threads(3), &mut self.0).unwrap();
            self.1.send([device.synchronize(), device.synchronize()]).unwrap();
        }
    }
    thread_local!(static LATE: RefCell<Option<Late>> = const { RefCell::new(None) });
    for device in devices() {
        let (sender, receiver) = mpsc::channel();
        in_threads([sender], |sender| {
            // Touched before the default stream is made, so destroyed after it.
            LATE.with_borrow_mut(|late| *late = Some(Late(device.zeros(2).unwrap(), sender)));
        });
        let [first, second] = receiver.recv().unwrap();
        assert_fails(first, "IndexError");
        second.unwrap();
    }
}
