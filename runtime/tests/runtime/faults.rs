//! Who hears of a fault, and when.

use std::sync::{Barrier, Mutex};

use chalco::prelude::*;
use chalco::{Error, Result};

use crate::kernels::{add, slow_add};
use crate::{assert_fails, devices, in_threads};

/// Adds 1 to each element of `y`, and faults just past its end.
pub fn overrun(on: Launch<'_>, y: &mut impl ArrayMut<u32, 1>) -> Result<()> {
    add(on, &on.device().upload(&vec![1; y.len() + 1])?, y)
}

#[test]
fn a_fault_reads_like_python_and_comes_once() -> Result<()> {
    for device in devices() {
        let mut y = device.zeros::<u32>(4096)?;
        overrun(device.grid(50, 100), &mut y)?;
        let Err(Error::Fault(fault)) = y.to_vec() else { panic!("no fault on {device}") };
        assert_eq!(
            fault.to_string(),
            "IndexError: index 4096 is out of bounds for axis 0 of 'y' with size 4096\n  \
             in kernel 'add' at add.py:3, block (40, 0, 0), thread (96, 0, 0)"
        );
        add(device.threads(1), &device.upload(&[5])?, &mut y)?;
        assert_eq!(y.slice(..2)?.to_vec()?, [6, 1]);
        device.synchronize()?;
    }
    Ok(())
}

#[test]
fn every_kind_of_wait_reports_the_first_fault() -> Result<()> {
    type Wait = fn(&mut PinnedBuffer<u32>) -> Result<()>;
    let waits: [Wait; 6] = [
        |y| y.device().synchronize(),
        |y| y.to_vec().map(drop),
        |y| y.get(0).map(drop),
        |y| y.copy_to(&mut [0; 3]),
        |y| y.as_slice().map(drop),
        |y| y.as_mut_slice().map(drop),
    ];
    for device in devices() {
        for wait in waits {
            let mut y = device.pinned(3)?;
            overrun(device.threads(32), &mut y.slice_mut(..2)?)?;
            overrun(device.threads(32), &mut y)?;
            assert_fails(wait(&mut y), "index 2 is out of bounds");
            wait(&mut y)?;
        }
        let mut empty = device.zeros(0)?;
        overrun(device.threads(1), &mut empty)?;
        assert_fails(empty.to_vec(), "with size 0");
    }
    Ok(())
}

#[test]
fn a_fault_stays_away_from_other_streams_and_data() -> Result<()> {
    for device in devices() {
        let (faulty, other) = (device.stream()?, device.stream()?);
        let (mut y, mut z) = (device.zeros(2)?, device.zeros(2)?);
        overrun(faulty.threads(3), &mut y)?;
        add(other.threads(2), &device.upload(&[1, 1])?, &mut z)?;
        device.synchronize()?;
        other.synchronize()?;
        assert_eq!(z.to_vec()?, [1, 1]);
        assert_fails(faulty.synchronize(), "IndexError");
        assert_eq!(y.to_vec()?, [1, 1]);

        overrun(faulty.threads(3), &mut y)?;
        y.fill(9)?;
        assert_eq!(y.to_vec()?, [9, 9], "nothing is left of what the faulted kernel wrote");
        assert_fails(faulty.synchronize(), "IndexError");
    }
    Ok(())
}

#[test]
fn only_the_thread_that_faulted_hears_of_it() -> Result<()> {
    const THREADS: usize = 8;
    for device in devices() {
        let x = device.upload(&[1; 5])?;
        let mut table = device.zeros::<u32>([4, THREADS])?;
        let (mut columns, mut rest) = (Vec::new(), table.transpose_mut());
        for _ in 0..THREADS {
            let (first, others) = rest.split(0, 1)?;
            columns.push(first.row(0)?);
            rest = others;
        }
        let step = Barrier::new(THREADS);
        let heard = in_threads(columns.into_iter().enumerate(), |(me, mut column)| {
            let faults_in = |&round: &usize| {
                let launched =
                    add(device.grid(1, if round == me { 5 } else { 4 }), &x, &mut column);
                step.wait();
                let waited =
                    if round % 2 == 0 { device.synchronize() } else { column.to_vec().map(drop) };
                step.wait();
                launched.and(waited).is_err()
            };
            (0..THREADS).filter(faults_in).collect::<Vec<_>>()
        });
        assert_eq!(heard, (0..THREADS).map(|me| [me]).collect::<Vec<_>>());
        assert_eq!(table.to_vec()?, [THREADS as u32; 4 * THREADS]);
    }
    Ok(())
}

#[test]
fn writing_all_around_an_element_gives_its_reader_no_fault() -> Result<()> {
    for device in devices() {
        for stream in [None, Some(device.stream()?)] {
            let on = || stream.as_ref().map_or_else(|| device.threads(2), |own| own.threads(2));
            for faulty in 0..20 {
                let (x, mut y) = (device.upload(&[1, 1])?, device.zeros::<u32>(41)?);
                in_threads([y.slice_mut(1..2)?], |mut part| part.fill(7).unwrap());
                for iteration in 0..20 {
                    let x = x.slice(..if iteration == faulty { 2 } else { 1 })?;
                    add(on(), &x, &mut y.slice_mut(2 * iteration..=2 * iteration)?)?;
                }
                let heard = in_threads([1, 2 * faulty], |index| y.get(index).ok());
                assert_eq!(heard, [Some(7), None], "after a fault in iteration {faulty}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_fault_outlasts_any_number_of_later_writes() -> Result<()> {
    for device in devices() {
        let mut y = device.zeros::<u32>(1000)?;
        overrun(device.threads(2), &mut y.slice_mut(..1)?)?;
        (1..1000).try_for_each(|index| y.slice_mut(index..=index)?.fill(2))?;
        assert_fails(in_threads([&y], |y| y.get(0)).remove(0), "IndexError");
        assert_eq!(y.to_vec()?.iter().sum::<u32>(), 1999);
    }
    Ok(())
}

#[test]
fn reading_a_shared_input_leaves_its_uploaders_later_fault() -> Result<()> {
    for device in devices() {
        let shared = device.upload(&[1, 2])?;
        overrun(device.threads(2), &mut device.zeros(1)?)?;
        assert_eq!(in_threads([&shared], |shared| shared.to_vec().unwrap()), [[1, 2]]);
        assert_fails(device.synchronize(), "IndexError");
    }
    Ok(())
}

#[test]
fn a_fault_follows_its_buffer_out_of_a_thread() -> Result<()> {
    for device in devices() {
        let (x, mut y) = (device.upload(&[1; 3])?, device.zeros(4)?);
        let (left, right) = y.split_at_mut(2)?;
        in_threads([left], |mut half| slow_add(device.threads(3), &x, &mut half).unwrap());
        in_threads([right], |mut half| half.fill(7).unwrap());
        assert_fails(y.to_vec(), "index 2 is out of bounds");
        assert_eq!(y.to_vec()?, [1, 1, 7, 7]);
    }
    Ok(())
}

struct Logged(Mutex<Vec<String>>);

impl log::Log for Logged {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

#[test]
fn an_unclaimed_fault_is_logged() {
    static LOGGED: Logged = Logged(Mutex::new(Vec::new()));
    log::set_logger(&LOGGED).unwrap();
    log::set_max_level(log::LevelFilter::Error);
    for device in devices() {
        in_threads([77], |len| {
            overrun(device.threads(100), &mut device.zeros(len).unwrap()).unwrap()
        });
        device.synchronize().unwrap();
        let lines = std::mem::take(&mut *LOGGED.0.lock().unwrap());
        assert_eq!(lines.len(), 1, "{lines:?}");
        assert!(lines[0].contains("nothing waited on its stream: IndexError: index 77"));
    }
}
