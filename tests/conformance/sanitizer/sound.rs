//! The sanitizer is silent on sound patterns, and they end, with the right values, on each device.

use chalco::prelude::*;

use crate::harness::on_each_device;

#[gpu_kernel(file = "conformance/sanitizer/sound.py")]
fn locked_sum(mutex: &mut [i32], total: &mut [i64]);
#[gpu_kernel(file = "conformance/sanitizer/sound.py")]
fn lock_of_the_block(sums: &mut [i32]);
#[gpu_kernel(file = "conformance/sanitizer/sound.py")]
fn last_block_sums(tickets: &mut [i32], parts: &mut [i64], total: &mut [i64]);
#[gpu_kernel(file = "conformance/sanitizer/sound.py")]
fn look_back(states: &mut [i32], own: &mut [i64], inclusive: &mut [i64]);
#[gpu_kernel(file = "conformance/sanitizer/sound.py")]
fn early_return(n: i32, out: &mut [i32]);
#[gpu_kernel(file = "conformance/sanitizer/sound.py")]
fn float_extremes(highest: &mut [f32]);
#[gpu_kernel(file = "conformance/sanitizer/sound.py")]
fn pass_on(total: &mut [f32]);
#[gpu_kernel(file = "conformance/sanitizer/sound.py")]
fn slow_signal(iterations: i32, cells: &mut [i32]);
#[gpu_kernel(file = "conformance/sanitizer/sound.py")]
fn relay(turn: &mut [i32]);
#[gpu_kernel(file = "conformance/sanitizer/sound.py")]
fn patient_blocks(cells: &mut [i32]);
#[gpu_kernel(file = "conformance/sanitizer/sound.py")]
fn best_of_half_a_warp(out: &mut [i32]);

fn everywhere(test: impl Fn(&Device) -> chalco::Result<()>) {
    test(&Device::sanitizer()).unwrap();
    on_each_device(test);
}

#[test]
fn locks_order_what_they_guard() {
    everywhere(|device| {
        let (mut total, mut sums) = (device.zeros(1)?, device.zeros(3)?);
        locked_sum(device.grid(3, 20), &mut device.zeros(1)?, &mut total)?;
        lock_of_the_block(device.grid(3, 40), &mut sums)?;
        assert_eq!((total.get([0])?, sums.to_vec()?), (59 * 30, vec![39 * 20; 3]));
        Ok(())
    });
}

#[test]
fn the_last_block_may_read_what_all_wrote() {
    everywhere(|device| {
        let (mut tickets, mut total) = (device.zeros(1)?, device.zeros(1)?);
        last_block_sums(device.grid(25, 40), &mut tickets, &mut device.zeros(1000)?, &mut total)?;
        assert_eq!((tickets.get([0])?, total.get([0])?), (0, 999 * 500));
        Ok(())
    });
}

#[test]
fn a_long_chain_of_blocks_may_look_back() {
    const BLOCKS: usize = 3000;
    everywhere(|device| {
        let (mut states, mut sums) = (device.zeros(BLOCKS)?, device.zeros(BLOCKS)?);
        look_back(device.grid(BLOCKS, 2), &mut states, &mut device.zeros(BLOCKS)?, &mut sums)?;
        assert_eq!(sums.to_vec()?, Vec::from_iter((0..BLOCKS as i64).map(|n| n * (n + 1) / 2)));
        Ok(())
    });
}

#[test]
fn threads_may_return_before_a_sync_point() {
    everywhere(|device| {
        let mut out = device.zeros(64)?;
        early_return(device.grid(1, 64), 20, &mut out)?;
        let expected = (0..19).map(|t| 62 - t).chain([0]).chain([-1; 44]);
        assert_eq!(out.to_vec()?, Vec::from_iter(expected));
        Ok(())
    });
}

#[test]
fn the_atomics_of_the_library_do_not_race() {
    everywhere(|device| {
        let mut highest = device.zeros(1)?;
        float_extremes(device.grid(3, 40), &mut highest)?;
        assert_eq!(highest.get([0])?, 119.0);
        Ok(())
    });
}

#[test]
fn an_exchange_of_floats_may_initialise() {
    everywhere(|device| {
        let mut total = device.zeros(1)?;
        pass_on(device.grid(1, 40), &mut total)?;
        assert_eq!(total.get([0])?, 780.5);
        Ok(())
    });
}

#[test]
fn a_long_wait_is_no_deadlock() {
    everywhere(|device| {
        let mut cells = device.zeros(3)?;
        slow_signal(device.grid(12, 64), 30_000, &mut cells)?;
        assert_eq!(cells.to_vec()?, [30_001, 1, 12 * 64]);
        Ok(())
    });
}

#[test]
fn loops_that_seem_to_wait_may_be_at_work() {
    everywhere(|device| {
        let (mut turn, mut cells) = (device.zeros(1)?, device.zeros(3)?);
        relay(device.grid(40, 1), &mut turn)?;
        patient_blocks(device.grid(3, 8), &mut cells)?;
        assert_eq!((turn.get([0])?, cells.to_vec()?), (40, vec![0, 1, 24]));
        Ok(())
    });
}

#[test]
fn an_ignored_result_may_depend_on_an_absent_lane() {
    everywhere(|device| {
        let mut at = device.zeros(1)?;
        best_of_half_a_warp(device.grid(1, 32), &mut at)?;
        assert_eq!(at.get([0])?, 9);
        Ok(())
    });
}

#[test]
fn a_variable_may_be_unassigned_on_paths_that_do_not_read_it() {
    #[gpu_kernel]
    fn steps(out: &mut [i64]) {
        py! {
            t = cuda.threadIdx.x
            if t > 0:
                gain = 10 * t
            for k in range(4):
                if k > 0 and t > 0:
                    out[t] += previous + gain
                previous = k
            out[t] += gain if t > 0 else -1
        }
    }
    everywhere(|device| {
        let mut out = device.zeros(3)?;
        steps(device.grid(1, 3), &mut out)?;
        assert_eq!(out.to_vec()?, [-1, 43, 83]);
        Ok(())
    });
}
