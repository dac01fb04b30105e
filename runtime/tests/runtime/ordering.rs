//! Uses of one buffer on several streams and threads, and buffers that go while work is in flight.

use std::cell::RefCell;
use std::sync::mpsc;

use chalco::Result;
use chalco::prelude::*;
use rayon::prelude::*;

use crate::kernels::{add, slow_add};
use crate::{devices, in_threads};

#[test]
fn a_read_follows_a_write() -> Result<()> {
    for device in devices() {
        let (first, second) = (device.stream()?, device.stream()?);
        let (x, mut y, mut z) = (device.upload(&[1, 2])?, device.zeros(2)?, device.zeros(2)?);
        for _ in 0..3 {
            slow_add(first.threads(2), &x, &mut y)?;
            add(second.threads(2), &y, &mut z)?;
        }
        assert_eq!(z.to_vec()?, [6, 12]);
    }
    Ok(())
}

#[test]
fn a_write_follows_every_reader() -> Result<()> {
    for device in devices() {
        let mut x = device.upload(&[1, 2])?;
        let mut readers = Vec::new();
        for _ in 0..3 {
            readers.push((device.stream()?, device.zeros(2)?));
        }
        for (iterations, (stream, y)) in [3, 2, 1].into_iter().zip(&mut readers) {
            (0..iterations).try_for_each(|_| slow_add(stream.threads(2), &x, y))?;
        }
        x.fill(100)?;
        let sums: Result<Vec<_>> = readers.iter().map(|(_, y)| y.to_vec()).collect();
        assert_eq!(sums?, [[3, 6], [2, 4], [1, 2]]);
    }
    Ok(())
}

#[test]
fn a_write_follows_many_small_ones() -> Result<()> {
    for device in devices() {
        let (stream, x, mut y) = (device.stream()?, device.upload(&[1])?, device.zeros(12)?);
        for index in 0..12 {
            slow_add(stream.threads(1), &x, &mut y.slice_mut(index..=index)?)?;
        }
        y.slice_axis_mut(0, 1.., 2)?.fill(5)?;
        assert_eq!(y.to_vec()?, [1, 5].repeat(6));
    }
    Ok(())
}

#[test]
fn a_dropped_buffer_lasts_until_its_work_is_done() -> Result<()> {
    fn read_then_drop(stream: &Stream, mut x: impl ArrayMut<u32, 1>) -> Result<()> {
        let mut y = stream.device().zeros(64)?;
        x.fill(3)?;
        slow_add(stream.threads(64), &x, &mut y)?;
        x.to_vec()?;
        drop(x);
        let _reuses_the_memory = stream.device().upload(&[100u32; 64])?;
        assert_eq!(y.to_vec()?, [3; 64]);
        Ok(())
    }
    for device in devices() {
        let stream = device.stream()?;
        read_then_drop(&stream, device.zeros(64)?)?;
        read_then_drop(&stream, device.pinned(64)?)?;
        read_then_drop(&stream, device.managed(64)?)?;
    }
    Ok(())
}

#[test]
#[expect(clippy::forget_non_drop, reason = "nothing may come to depend on a view's destructor")]
fn a_forgotten_view_and_a_dropped_stream_change_nothing() -> Result<()> {
    for device in devices() {
        let (x, mut y) = (device.upload(&[1, 2])?, device.pinned(2)?);
        for _ in 0..3 {
            let mut view = y.view_mut();
            slow_add(device.stream()?.threads(2), &x, &mut view)?;
            std::mem::forget(view);
        }
        assert_eq!(y.as_slice()?, [3, 6]);
    }
    Ok(())
}

#[test]
fn a_copy_from_the_host_has_read_it_on_return() -> Result<()> {
    for device in devices() {
        let (x, mut y, mut host) = (device.upload(&[1])?, device.zeros(1)?, device.pinned(1)?);
        let lent = host.as_mut_slice()?;
        slow_add(device.threads(1), &x, &mut y)?;
        lent[0] = 8;
        y.copy_from(lent)?;
        lent[0] = 9;
        assert_eq!(y.get(0)?, 8);
    }
    Ok(())
}

#[test]
fn threads_share_a_stream_and_an_input() -> Result<()> {
    for device in devices() {
        let (shared, x) = (device.stream()?, device.upload(&[1, 2])?);
        let sums = in_threads(0..8, |_| {
            let mut y = device.zeros(2)?;
            for iteration in 0..200 {
                add(
                    if iteration % 3 == 0 { device.threads(2) } else { shared.threads(2) },
                    &x.try_clone()?,
                    &mut y,
                )?;
            }
            Ok::<_, chalco::Error>(y)
        });
        for y in sums {
            assert_eq!(y?.to_vec()?, [200, 400]);
        }
    }
    Ok(())
}

#[test]
fn buffers_and_kernels_work_while_their_thread_exits() {
    struct Late(DeviceBuffer<u32>, mpsc::Sender<Result<Vec<u32>>>);
    impl Drop for Late {
        fn drop(&mut self) {
            assert_eq!(count_threads(self.0.device()).unwrap(), 1 << 18);
            self.1.send(self.0.try_clone().and_then(|copy| copy.to_vec())).unwrap();
        }
    }
    thread_local! {
        static LATE: RefCell<Option<Late>> = const { RefCell::new(None) };
    }
    for device in devices() {
        let (sender, receiver) = mpsc::channel();
        in_threads([sender], |sender| {
            // Touched before the default stream is made, so destroyed after it.
            LATE.with_borrow_mut(|late| {
                *late = Some(Late(device.upload(&[4, 5]).unwrap(), sender))
            });
            count_threads(&device).unwrap();
        });
        assert_eq!(receiver.recv().unwrap().unwrap(), [4, 5]);
    }
}

/// Counts the threads of a launch that is large enough for the CPU to share out.
fn count_threads(device: &Device) -> Result<u32> {
    #[gpu_kernel]
    fn count(total: &mut [u32]) {
        py! { cuda.atomic.add(total, 0, 1) }
    }
    let mut total = device.zeros(1)?;
    count(device.threads(1 << 18), &mut total)?;
    total.get(0)
}

#[test]
fn kernels_run_from_pooled_tasks() -> Result<()> {
    // The global pool's threads never end, so a leak check would find their default streams.
    let mut threads = Vec::new();
    let pool = rayon::ThreadPoolBuilder::new().spawn_handler(|thread| {
        threads.push(std::thread::spawn(|| thread.run()));
        Ok(())
    });
    let pool = pool.build().unwrap();
    for device in devices() {
        let totals: Result<Vec<_>> =
            pool.install(|| (0..8).into_par_iter().map(|_| count_threads(&device)).collect());
        assert_eq!(totals?, [1 << 18; 8]);
    }
    drop(pool);
    threads.into_iter().for_each(|thread| thread.join().unwrap());
    Ok(())
}
