//! What happens after a fault: to the thread, to its neighbours, and to the stream.

use std::thread;

use chalco::prelude::*;
use chalco::{Error, Result};

use super::exceptions::take_fault;
use crate::harness::{Placed, in_each_layout, on_each_device};

#[gpu_kernel]
fn gather(positions: &[i64], x: &[i32], y: &mut [i32]) {
    py! {
        i = cuda.grid(1)
        if i < len(positions):
            y[i] = x[positions[i]]
    }
}

#[test]
fn a_thread_stores_nothing_after_its_first_fault() {
    #[gpu_kernel]
    fn stages(x: &[i32], out: &mut Array<i32, 2>) {
        py! {
            i = cuda.grid(1)
            out[i, 0] = 1
            value = x[i]
            out[i, 1] = 2
            cuda.atomic.add(out, (i, 2), 3)
            assert i < 3
            for k in range(3, out.shape[1]):
                out[i, k] = value
        }
    }
    in_each_layout(|device, layout| {
        let mut out = Placed::new(device, layout, [4, 5], &[0; 20])?;
        stages(device.grid(1, 4), &device.upload(&[7, 8, 9])?, &mut out.view())?;
        assert_eq!(take_fault(device).exception(), "IndexError");
        let expected = [[1, 2, 3, 7, 7], [1, 2, 3, 8, 8], [1, 2, 3, 9, 9], [1, 0, 0, 0, 0]];
        assert_eq!(out.into_vec()?, expected.as_flattened());
        Ok(())
    });
}

#[test]
fn a_loop_keeps_the_stores_before_its_fault() {
    #[gpu_kernel]
    fn copy(count: usize, x: &Array<i32, 1>, y: &mut Array<i32, 1>) {
        py! {
            for k in range(count):
                y[k] = x[k] + 1
        }
    }
    in_each_layout(|device, layout| {
        for size in [0, 1, 7, 8, 9, 37] {
            let mut x = Placed::new(device, layout, [size], &vec![4; size])?;
            let mut y = Placed::new(device, layout, [50], &[0; 50])?;
            copy(device.grid(1, 1), 60, &x.view(), &mut y.view())?;
            let message =
                format!("index {size} is out of bounds for axis 0 of 'x' with size {size}");
            assert_eq!(take_fault(device).message(), message);
            assert_eq!(y.into_vec()?, [vec![5; size], vec![0; 50 - size]].concat());
        }
        Ok(())
    });
}

#[test]
fn a_failed_load_gives_zero_and_the_thread_attends_barriers() {
    #[gpu_kernel]
    fn share(x: &[i32], out: &mut Array<i32, 2>) {
        py! {
            t, shared = cuda.threadIdx.x, cuda.shared.array(64, int32)
            if t == 33:
                raise RuntimeError
            value = x[t] + 100
            shared[t] = value
            cuda.syncthreads()
            present = cuda.syncthreads_count(1)
            beside = cuda.shfl_xor_sync(0xFFFFFFFF, value, 1)
            out[t, :] = (shared[63], beside, present)
        }
    }
    on_each_device(|device| {
        let mut out = device.zeros([64, 3])?;
        share(device.grid(1, 64), &device.upload(&[5; 63])?, &mut out)?;
        assert!([33, 63].contains(&take_fault(device).thread()[0]));
        let row = |thread| match thread {
            33 | 63 => [0; 3],
            62 => [100, 100, 64],
            _ => [100, 105, 64],
        };
        assert_eq!(out.to_vec()?, (0..64).flat_map(row).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn a_fault_before_a_grid_barrier_does_not_hang() {
    #[gpu_kernel]
    fn grid_sync(x: &[i32], y: &mut [i32]) {
        py! {
            value = x[cuda.grid(1)]
            cuda.cg.this_grid().sync()
            y[cuda.grid(1)] = value
        }
    }
    on_each_device(|device| {
        let mut y = device.zeros(128)?;
        grid_sync(device.grid(4, 32), &device.upload(&[1; 96])?, &mut y)?;
        assert_eq!(take_fault(device).block(), [3, 0, 0]);
        grid_sync(device.grid(4, 32), &device.upload(&[2; 128])?, &mut y)?;
        assert_eq!(y.to_vec()?, [2; 128]);
        Ok(())
    });
}

#[test]
fn nothing_spins_on_a_lost_lock() {
    #[gpu_kernel]
    fn count(lock: &mut [i32], counts: &mut [i32]) {
        py! {
            while cuda.atomic.cas(lock, 0, 0, 1) != 0:
                pass
            counts[cuda.blockIdx.x] += 1
            cuda.threadfence()
            cuda.atomic.exch(lock, 0, 0)
        }
    }
    on_each_device(|device| {
        let mut lock = device.zeros(1)?;
        count(device.grid(4, 40), &mut lock, &mut device.zeros(1)?)?;
        assert_eq!(take_fault(device).exception(), "IndexError");
        assert_eq!(lock.to_vec()?, [1]);
        Ok(())
    });
}

#[test]
fn no_long_loop_outlasts_a_fault() {
    #[gpu_kernel]
    fn wander(case: i32, n: i64, x: &mut [i64]) {
        py! {
            total, t = 0, cuda.threadIdx.x
            if case == 0 or (case == 1 and t == 0):
                assert n < 1000
            elif case == 2:
                total = x[n]
            elif case == 5 and cuda.grid(1) == 0:
                # The other blocks have polled many times by the end of this.
                for j in range(n >> 33):
                    total = total * 3 + j
                assert total == 0
            if case == 3:
                for j in range(n):
                    total += x[j]
            elif case == 4:
                side = int32(n >> 30)
                assert side < 1000
                for a in range(side):
                    for b in range(4000):
                        for c in range(4000):
                            total = total * 3 + (a ^ b ^ c)
            else:
                for j in range(n):
                    total = total * 3 + j
            x[t] = total
        }
    }
    let check = |device: &Device| {
        let [asserts, indexes] = ["AssertionError", "IndexError"];
        for (case, expected) in (0..).zip([asserts, asserts, indexes, indexes, asserts, asserts]) {
            let mut x = device.upload(&[7; 2])?;
            wander(device.grid(if case == 5 { 4 } else { 1 }, 2), case, 1 << 50, &mut x)?;
            assert_eq!(take_fault(device).exception(), expected);
            assert_eq!(x.to_vec()?, [7; 2]);
        }
        Ok(())
    };
    on_each_device(check);
    check(&Device::sanitizer()).unwrap();
}

#[test]
fn a_warp_leaves_a_long_product_together() {
    #[gpu_kernel]
    fn multiply(n: i64, out: &mut Array<f32, 2>) {
        py! {
            tile, sums, noise = cuda.shared.array((16, 16), float16), cuda.mma.zeros(), 0
            assert n < 1000
            for j in range(n % 4096 * cuda.laneid):
                noise = noise * 3 + j
            for j in range(n):
                factor = cuda.mma.load_a(tile)
                sums = cuda.mma.multiply(factor, factor, sums)
            cuda.mma.store(out[noise & 1:], sums)
        }
    }
    on_each_device(|device| {
        let mut out = device.zeros([16, 16])?;
        multiply(device.grid(1, 32), (1 << 50) + 40, &mut out)?;
        assert_eq!(take_fault(device).exception(), "AssertionError");
        assert_eq!(out.to_vec()?, [0.0; 256]);
        Ok(())
    });
}

#[test]
fn a_fault_in_a_helper_names_the_argument_and_the_calls() {
    let first_line = line!();
    #[gpu_kernel]
    fn pick(i: i64, j: i64, left: &[i32], right: &Array<i32, 2>, out: &mut [i32]) {
        py! {
            def item(items, at):
                return items[at]
            def twice(row, at):
                return 2 * item(row, at)
            out[0] = item(left, i)
            out[0] = twice(right[0], j)
        }
    }
    on_each_device(|device| {
        let (left, right) = (device.zeros(2)?, device.zeros([1, 3])?);
        for (i, j, expected, calls) in [
            (2, 0, "'items' (from argument 'left') with size 2", &[8][..]),
            (0, 3, "'items' (from argument 'right') with size 3", &[7, 9]),
        ] {
            pick(device.threads(1), i, j, &left, &right, &mut device.zeros(1)?)?;
            let fault = take_fault(device);
            assert!(fault.message().ends_with(expected), "{fault}");
            assert_eq!(fault.line(), first_line + 5);
            let lines = Vec::from_iter(fault.calls().iter().map(|call| call.1 - first_line));
            assert_eq!(lines, calls);
            let (file, line) = fault.calls()[calls.len() - 1];
            assert!(fault.to_string().ends_with(&format!("\n  called from {file}:{line}")));
        }
        Ok(())
    });
}

#[test]
fn a_fault_is_reported_once_and_the_next_launch_succeeds() {
    on_each_device(|device| {
        let (x, mut y) = (device.upload(&[10, 20])?, device.zeros(3)?);
        gather(device.threads(3), &device.upload(&[1, 2, 0])?, &x, &mut y)?;
        assert!(matches!(y.to_vec(), Err(Error::Fault(_))));
        assert_eq!(y.to_vec()?, [20, 0, 10]);
        gather(device.threads(3), &device.upload(&[0, -1, 1])?, &x, &mut y)?;
        assert_eq!(y.to_vec()?, [10, 20, 20]);
        device.synchronize()
    });
}

#[test]
fn a_large_launch_reports_the_thread_that_faulted() {
    const COUNT: usize = 3 << 20;
    on_each_device(|device| {
        let (mut positions, mut y) = (device.zeros(COUNT)?, device.zeros(COUNT)?);
        let bad = 1234 * 256 + 77;
        positions.slice_mut(bad..=bad)?.fill(5)?;
        gather(device.grid(COUNT / 256, 256), &positions, &device.upload(&[1])?, &mut y)?;
        let fault = take_fault(device);
        assert_eq!((fault.block(), fault.thread()), ([1234, 0, 0], [77, 0, 0]));
        assert_eq!(y.get([bad])?, 0);
        Ok(())
    });
}

#[test]
fn only_the_stream_that_faulted_hears_of_it() {
    on_each_device(|device| {
        let (good, bad, x) = (device.stream()?, device.stream()?, device.upload(&[1])?);
        gather(bad.threads(1), &device.upload(&[1])?, &x, &mut device.zeros(1)?)?;
        gather(good.threads(1), &device.upload(&[0])?, &x, &mut device.zeros(1)?)?;
        good.synchronize()?;
        device.synchronize()?;
        assert!(matches!(bad.synchronize(), Err(Error::Fault(_))));
        bad.synchronize()
    });
}

#[test]
fn only_the_host_thread_that_faulted_hears_of_it() {
    on_each_device(|device| {
        let x = &device.upload(&[7; 4])?;
        let look_up = |position: i64| -> Result<_> {
            let mut y = device.zeros(1)?;
            gather(device.threads(1), &device.upload(&[position])?, x, &mut y)?;
            y.to_vec()
        };
        let work = move |position| {
            for _ in 0..20 {
                match look_up(position) {
                    Ok(found) => assert!(position < 4 && found == [7]),
                    Err(error) => {
                        assert!(error.to_string().contains(&format!("index {position} ")))
                    }
                }
            }
        };
        thread::scope(|scope| (0..8).for_each(|position| _ = scope.spawn(move || work(position))));
        device.synchronize()
    });
}
