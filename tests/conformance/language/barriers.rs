//! What threads keep across barriers and warp operations, and how their loops end.

use chalco::prelude::*;

use super::exceptions::take_fault;
use crate::harness::on_each_device;

#[test]
fn warps_that_loop_apart_keep_their_own_counts() {
    #[gpu_kernel]
    fn rounds(out: &mut Array<i64, 2>) {
        py! {
            size, index = cuda.blockDim, cuda.threadIdx
            t = (index.z * size.y + index.y) * size.x + index.x
            kept, count, value = cuda.local.array(2, int64), 0, t * 1
            kept[t % 2], kept[1 - t % 2] = t, -t
            while count < t // 32:
                value = cuda.shfl_xor_sync(0xFFFFFFFF, value, 1) + 100
                count += 1
            if t % 8 == 7:
                return
            present = cuda.syncthreads_count(1)
            cuda.syncthreads()
            out[t, :] = count, value, kept[0], present
        }
    }
    on_each_device(|device| {
        for block in [[2, 1, 1], [100, 1, 1], [6, 7, 3], [32, 8, 4]] {
            let threads = block.iter().product::<usize>();
            let mut out = device.zeros([threads, 4])?;
            rounds(device.grid(1, block), &mut out)?;
            let present = (threads - threads / 8) as i64;
            let row = |t: i64| match t / 32 {
                _ if t % 8 == 7 => [0; 4],
                warp => [warp, (t ^ (warp % 2)) + 100 * warp, t - t % 2 * 2 * t, present],
            };
            assert_eq!(out.to_vec()?, Vec::from_iter((0..threads as i64).flat_map(row)));
        }
        Ok(())
    });
}

#[test]
fn each_thread_adds_in_its_own_order_in_a_strided_loop() {
    #[gpu_kernel]
    fn sums(x: &[f32], out: &mut [f32]) {
        py! {
            total = float32(0)
            for i in range(cuda.grid(1), len(x), cuda.gridsize(1)):
                total += x[i]
            cuda.syncthreads()
            out[cuda.grid(1)] = total
        }
    }
    let x = Vec::from_iter((1..1000).map(|at| 1.0 / at as f32));
    on_each_device(|device| {
        for (blocks, threads) in [(1, 1), (3, 37), (5, 256)] {
            let mut out = device.zeros(blocks * threads)?;
            sums(device.grid(blocks, threads), &device.upload(&x)?, &mut out)?;
            let sum = |first| x.iter().skip(first).step_by(blocks * threads).sum::<f32>();
            assert_eq!(out.to_vec()?, Vec::from_iter((0..blocks * threads).map(sum)));
        }
        Ok(())
    });
}

#[test]
fn a_fault_stops_the_stores_of_its_thread_alone_across_barriers() {
    #[gpu_kernel]
    fn stages(out: &mut Array<i32, 2>) {
        py! {
            i = cuda.grid(1)
            for stage in range(out.shape[1]):
                assert i != 5 or stage != 1
                cuda.syncthreads()
                out[i, stage] = 1
        }
    }
    on_each_device(|device| {
        let mut out = device.zeros([24, 3])?;
        stages(device.grid(3, 8), &mut out)?;
        assert_eq!(take_fault(device).thread(), [5, 0, 0]);
        let row = |i| if i == 5 { [1, 0, 0] } else { [1; 3] };
        assert_eq!(out.to_vec()?, Vec::from_iter((0..24).flat_map(row)));
        Ok(())
    });
}

#[test]
fn no_long_loop_at_or_between_barriers_outlasts_a_fault() {
    #[gpu_kernel]
    fn wander(case: i32, n: i64, x: &mut [f32]) {
        py! {
            total, t = float32(0), cuda.threadIdx.x
            assert t != 1
            cuda.syncthreads()
            if case == 0:
                for j in range(n):
                    total += cuda.syncthreads_count(1)
            elif case == 1:
                for j in range(t, n, 2):
                    total += 1
            else:
                for j in range(n + t):
                    total += 1
            x[t] = total
        }
    }
    on_each_device(|device| {
        for case in 0..3 {
            let mut x = device.upload(&[7.0; 2])?;
            wander(device.grid(1, 2), case, 1 << 50, &mut x)?;
            assert_eq!(take_fault(device).exception(), "AssertionError");
            assert_eq!(x.to_vec()?, [7.0; 2]);
        }
        Ok(())
    });
}

/// A GPU would hang.
#[test]
fn a_loop_that_comes_back_to_its_start_is_a_deadlock_on_the_cpu() -> chalco::Result<()> {
    #[gpu_kernel]
    fn circle(case: i32, step: i64, x: &mut [i64]) {
        py! {
            i = cuda.threadIdx.x * 1
            while case == 0 and i < 100:
                cuda.syncthreads()
                i += step
            while case == 1 and i < 100:
                i = i ^ 1 if step == 0 else i + step
            while case == 2:
                x[i] = 1
                i += 2
            x[cuda.threadIdx.x] = i
        }
    }
    let cpu = &Device::cpu();
    for case in 0..2 {
        let mut x = cpu.zeros(2)?;
        circle(cpu.grid(1, 2), case, 1, &mut x)?;
        assert_eq!(x.to_vec()?, [100; 2]);
        circle(cpu.grid(1, 2), case, 0, &mut x)?;
        assert_eq!(take_fault(cpu).exception(), "DeadlockError");
    }
    circle(cpu.grid(1, 2), 2, 0, &mut cpu.zeros(500)?)?;
    assert_eq!(take_fault(cpu).exception(), "IndexError");
    Ok(())
}
