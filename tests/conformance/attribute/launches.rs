//! Which threads a launch runs, and the shapes that it refuses for a kernel.

use chalco::prelude::*;
use chalco::{Error, Result};

use crate::harness::on_each_device;

#[gpu_kernel]
fn mark(x: &mut [i32]) {
    py! { x[cuda.grid(1)] += 1 }
}

#[gpu_kernel]
fn mark_box(x: &mut Array<i32, 3>) {
    py! {
        i, j, k = cuda.grid(3)
        x[k, j, i] += 1
    }
}

#[track_caller]
fn assert_refused(result: Result<()>, expected: &str) {
    let error = result.unwrap_err();
    assert!(matches!(error, Error::LaunchShape { .. }), "{error}");
    assert!(error.to_string().contains(expected), "{error}");
}

#[test]
fn threads_runs_just_so_many() {
    #[gpu_kernel]
    fn count(total: &mut [i32]) {
        py! { cuda.atomic.add(total, 0, 1) }
    }
    #[gpu_kernel]
    fn spelt_out(x: &mut [i32]) {
        py! { x[cuda.threadIdx.x + cuda.blockDim.x * cuda.blockIdx.x] += 1 }
    }
    on_each_device(|device| {
        // The last two end in a merged block and just after one.
        for threads in [1, 31, 100, 256, 257, 2000, (1 << 20) + 1000, (1 << 20) + 5] {
            let (mut x, mut total) = (device.zeros(threads + 300)?, device.zeros(1)?);
            mark(device.threads(threads), &mut x)?;
            spelt_out(device.threads([threads, 1]), &mut x)?;
            assert_eq!(x.to_vec()?, [vec![2; threads], vec![0; 300]].concat());
            count(device.threads(threads), &mut total)?;
            assert_eq!(usize::try_from(total.get(0)?), Ok(threads));
        }
        for [x, y, z] in [[1, 1, 1], [5, 3, 7], [33, 9, 2], [2, 300, 1]] {
            let mut cells = device.zeros([z, y, x])?;
            mark_box(device.threads([x, y, z]), &mut cells)?;
            assert_eq!(cells.to_vec()?, vec![1; x * y * z]);
        }
        Ok(())
    });
}

#[test]
fn a_replay_and_the_sanitizer_run_the_same_threads() {
    let check = |device: &Device| {
        let mut x = device.zeros(100)?;
        let mut graph = device.capture(|| mark(device.threads(100), &mut x))?;
        graph.replay(&mut x)?;
        assert_eq!(x.to_vec()?, [1; 100]);
        Ok(())
    };
    on_each_device(check);
    check(&Device::sanitizer()).unwrap();
}

#[test]
fn a_kernel_that_relies_on_whole_blocks_gets_them() {
    #[gpu_kernel]
    fn stride_grid(x: &mut [i32]) {
        py! {
            for i in range(cuda.grid(1), len(x), cuda.gridsize(1)):
                x[i] += 1
        }
    }
    #[gpu_kernel]
    fn stride_block(x: &mut [i32]) {
        py! {
            for i in range(cuda.threadIdx.x, len(x), cuda.blockDim.x):
                x[i] += 1
        }
    }
    #[gpu_kernel]
    fn count_present(x: &mut [i32]) {
        py! {
            present = cuda.syncthreads_count(1)
            if cuda.grid(1) == 0:
                x[0] = present
        }
    }
    on_each_device(|device| {
        let mut x = device.zeros(1000)?;
        stride_grid(device.threads(100), &mut x)?;
        stride_block(device.threads(100), &mut x)?;
        assert_eq!(x.to_vec()?, [2; 1000]);
        count_present(device.threads(100), &mut x)?;
        assert_eq!(x.get(0)?, 128);
        Ok(())
    });
}

#[test]
fn threads_must_have_the_axes_that_the_kernel_reads() {
    #[gpu_kernel]
    fn add_up(x: &[i32], total: &mut [i64]) {
        py! { cuda.atomic.max(total, 0, cuda.block.sum(x[cuda.grid(1)])) }
    }
    #[gpu_kernel]
    fn stride_rows(x: &mut Array<i32, 2>) {
        py! {
            i, first = cuda.grid(2)
            for j in range(first, len(x), cuda.gridsize(2)[1]):
                x[j, i] += 1
        }
    }
    on_each_device(|device| {
        let (mut x, mut cells) = (device.zeros(32)?, device.zeros([2, 2, 2])?);
        assert_refused(mark(device.threads([4, 4]), &mut x), "`threads` has 4 along y, but");
        assert_refused(mark(device.threads([4, 1, 2]), &mut x), "`threads` has 2 along z, but");
        assert_refused(mark_box(device.threads(2), &mut cells), "write `threads([x, y, z])`");
        assert_refused(mark_box(device.threads([2, 2]), &mut cells), "only 2 of 3 axes");
        assert_refused(add_up(device.threads([4, 4]), &x, &mut device.zeros(1)?), "4 along y");
        assert_eq!((x.to_vec()?, cells.to_vec()?), (vec![0; 32], vec![0; 8]));

        mark_box(device.grid(1, 2), &mut cells)?;
        assert_eq!(cells.to_vec()?, [1, 1, 0, 0, 0, 0, 0, 0]);
        let mut rows = device.zeros([3, 32])?;
        stride_rows(device.threads(32), &mut rows)?;
        assert_eq!(rows.to_vec()?, [1; 96]);
        Ok(())
    });
}

#[test]
fn dynamic_shared_memory_must_be_given_its_size() {
    #[gpu_kernel]
    fn measure(out: &mut [i64]) {
        py! { out[0] = len(cuda.shared.array(0, float32)) }
    }
    on_each_device(|device| {
        let mut out = device.upload(&[-1])?;
        for launch in [device.threads(1), device.grid(1, 1)] {
            assert_refused(measure(launch, &mut out), "its launch needs `.shared_bytes(n)`");
        }
        for (bytes, length) in [(0, 0), (40, 10)] {
            measure(device.grid(1, 1).shared_bytes(bytes), &mut out)?;
            assert_eq!(out.to_vec()?, [length]);
        }
        Ok(())
    });
}
