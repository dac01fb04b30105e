//! Threads that wait for each other, which the CPU has to schedule.

use chalco::Result;
use chalco::prelude::*;

use super::run_on;

#[test]
fn a_thread_may_spin_on_a_later_one() -> Result<()> {
    #[gpu_kernel]
    fn count_down(order: &mut [i32]) {
        py! {
            turn = cuda.shared.array(1, int32)
            t = cuda.threadIdx.x
            if t == 0:
                turn[0] = 0
            cuda.syncthreads()
            while cuda.atomic.add(turn, 0, 0) != len(order) - 1 - t:
                pass
            order[t] = cuda.atomic.add(turn, 0, 1)
        }
    }
    assert_eq!(run_on(&[0; 40], count_down)?, (0..40).rev().collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_block_may_wait_for_an_earlier_or_a_later_one() -> Result<()> {
    #[gpu_kernel]
    fn chain(step: i64, sums: &mut [i32]) {
        py! {
            other, before = cuda.blockIdx.x + step, 0
            while 0 <= other < len(sums) and before == 0:
                before = cuda.atomic.add(sums, other, 0)
            cuda.atomic.exch(sums, cuda.blockIdx.x, before + 1)
        }
    }
    let chained = |step| run_on(&[0; 24], |at, sums| chain(at.device().grid(24, 1), step, sums));
    assert_eq!(chained(-1)?, (1..=24).collect::<Vec<_>>());
    assert_eq!(chained(1)?, (1..=24).rev().collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_fault_ends_the_wait_for_a_lost_store() {
    #[gpu_kernel]
    fn wait(flags: &mut [i32]) {
        py! {
            if cuda.grid(1) == 1:
                flags[0] = flags[len(flags)] + 1
            while cuda.atomic.add(flags, 0, 0) == 0:
                pass
        }
    }
    assert!(run_on(&[0; 2], wait).unwrap_err().to_string().starts_with("IndexError"));
}

#[test]
fn ended_threads_and_missing_lanes_count_as_arrived() -> Result<()> {
    #[gpu_kernel]
    fn census(x: &mut [i64]) {
        py! {
            t = cuda.threadIdx.x
            if t % 2 == 0:
                return
            x[t] = uint32(cuda.ballot_sync(0xffffffff, True))
        }
    }
    let lanes = run_on(&[0; 36], census)?;
    assert_eq!([lanes[0], lanes[1], lanes[35]], [0, 0xaaaa_aaaa, 0b1010]);
    Ok(())
}

#[test]
fn the_cpu_survives_barriers_and_masks_that_disagree() -> Result<()> {
    #[gpu_kernel]
    fn disagree(x: &mut [i32]) {
        py! {
            t = cuda.threadIdx.x
            if t < 8:
                cuda.syncwarp(0xffffffff)
            elif t < 16:
                cuda.syncwarp(0xffff)
            else:
                for _ in range(t % 3):
                    cuda.syncthreads()
            x[t] = 1
        }
    }
    let cpu = Device::cpu();
    let mut x = cpu.upload(&[0; 64])?;
    disagree(cpu.grid(1, 64), &mut x)?;
    assert_eq!(x.to_vec()?, [1; 64]);
    Ok(())
}

#[test]
fn all_blocks_meet_at_a_grid_barrier() -> Result<()> {
    #[gpu_kernel]
    fn rotate(x: &mut [usize]) {
        py! {
            i = cuda.grid(1)
            for _ in range(3):
                following = x[(i + 40) % len(x)]
                cuda.cg.this_grid().sync()
                x[i] = following
                cuda.cg.this_grid().sync()
        }
    }
    let start: Vec<_> = (0..640).collect();
    let rotated = run_on(&start, |at, x| rotate(at.device().grid(20, 32), x))?;
    assert_eq!(rotated, [&start[120..], &start[..120]].concat());
    Ok(())
}

#[test]
fn a_large_local_array_needs_no_large_stack() {
    #[gpu_kernel]
    fn last_of_many(x: &mut [i64]) {
        py! {
            many = cuda.local.array(30000, int64)
            many[x[0]] = 7
            x[0] = many[29999]
        }
    }
    let small = std::thread::Builder::new().stack_size(128 << 10);
    let launch = || {
        let cpu = Device::cpu();
        let mut x = cpu.upload(&[29999])?;
        last_of_many(cpu.grid(1, 1), &mut x).and_then(|()| x.to_vec())
    };
    assert_eq!(small.spawn(launch).unwrap().join().unwrap().unwrap(), [7]);
}

#[test]
fn as_many_blocks_as_the_occupancy_says_can_synchronise() {
    #[gpu_kernel]
    fn grid_sync(counts: &mut [i32]) {
        py! {
            cuda.atomic.add(counts, 0, 1)
            cuda.cg.this_grid().sync()
            if cuda.grid(1) == 0:
                counts[1] = counts[0]
        }
    }
    crate::harness::on_each_device(|device| {
        let occupancy = device.grid(1, 256).occupancy::<grid_sync>()?;
        assert!(0.0 < occupancy.fraction && occupancy.fraction <= 1.0);
        let mut counts = device.zeros(2)?;
        grid_sync(device.grid(occupancy.blocks, 256), &mut counts)?;
        assert_eq!(usize::try_from(counts.get([1])?), Ok(occupancy.blocks * 256));

        let hungry = device.grid(1, 256).shared_bytes(device.properties().max_shared_bytes);
        assert_eq!(hungry.occupancy::<grid_sync>()?.blocks_per_multiprocessor, 1);
        assert!(device.grid(1, 2048).occupancy::<grid_sync>().is_err());
        assert!(device.threads(0).occupancy::<grid_sync>().is_err());
        Ok(())
    });
}
