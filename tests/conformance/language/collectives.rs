//! Threads that work together: reductions, scans and flags.

use chalco::prelude::*;

use crate::harness::on_each_device;

#[gpu_kernel(file = "conformance/language/collectives.py")]
fn compose_in_warps(present: &[bool], out: &mut Array<i64, 3>);

#[gpu_kernel(file = "conformance/language/collectives.py")]
fn compose_in_block(present: &[bool], out: &mut Array<i64, 3>);

#[gpu_kernel(file = "conformance/language/collectives.py", promotion = "weak")]
fn typed(x: &[f16], whole: &mut Array<i64, 2>, real: &mut Array<f32, 2>, z: &mut [Complex<f64>]);

#[gpu_kernel(file = "conformance/language/collectives.py")]
fn repeated(out: &mut Array<i32, 2>);

#[gpu_kernel(file = "conformance/language/collectives.py", promotion = "numba")]
fn promoted(out: &mut [f64]);

fn then(f: [i64; 2], g: [i64; 2]) -> [i64; 2] {
    [f[0].wrapping_mul(g[0]), f[1].wrapping_mul(g[0]).wrapping_add(g[1])]
}

/// What `compose` writes when runs of `group` threads work together.
fn composed(present: &[bool], group: usize) -> Vec<i64> {
    let results = |thread: usize| {
        let first = thread / group * group;
        let until = |end: usize, initial| {
            let members = (first..end.min(present.len())).filter(|&t| present[t]);
            members.map(|t| [2 * t as i64 + 3, t as i64]).fold(initial, then)
        };
        let (end, identity) = (first + group, [1, 0]);
        let all = [(end, identity), (thread + 1, identity), (thread, [5, 7]), (end, [5, 7])];
        all.map(|(end, initial)| if present[thread] { until(end, initial) } else { [0, 0] })
    };
    (0..present.len()).flat_map(results).flatten().collect()
}

#[test]
fn threads_combine_in_order_in_any_block_and_without_those_that_returned() {
    let blocks = [[1, 1, 1], [31, 1, 1], [32, 1, 1], [33, 1, 1], [5, 7, 3], [8, 4, 3], [64, 16, 1]];
    let attendances: [fn(usize) -> bool; 5] =
        [|_| true, |t| t < 70, |t| t % 3 == 1, |t| t / 32 % 2 == 1, |t| t * t % 37 > 29];
    on_each_device(|device| {
        for (block, attends) in blocks.into_iter().flat_map(|b| attendances.map(|a| (b, a))) {
            let present: Vec<_> = (0..block.iter().product()).map(attends).collect();
            let (flags, mut out) = (device.upload(&present)?, device.zeros([present.len(), 4, 2])?);
            compose_in_warps(device.grid(1, block), &flags, &mut out)?;
            assert_eq!(out.to_vec()?, composed(&present, 32), "warps of {block:?}");
            compose_in_block(device.grid(1, block), &flags, &mut out)?;
            assert_eq!(out.to_vec()?, composed(&present, 1024), "a block of {block:?}");
        }
        Ok(())
    });
}

#[test]
fn results_have_the_type_that_the_operator_or_dtype_gives() {
    on_each_device(|device| {
        let number = |t: u8| f16::from_f32(if t.is_multiple_of(4) { f32::NAN } else { t.into() });
        let x = device.upload(&(0..64).map(number).collect::<Vec<_>>())?;
        let (mut whole, mut real) = (device.zeros([64, 3])?, device.zeros([64, 2])?);
        let mut plane = device.zeros(64)?;
        typed(device.grid(1, 64), &x, &mut whole, &mut real, &mut plane)?;
        let sums = (0..64).flat_map(|t| [64 * i64::from(i32::MAX), 64 * 200 % 256, t / 2 + 1]);
        assert_eq!(whole.to_vec()?, sums.collect::<Vec<_>>());
        assert_eq!(real.to_vec()?, [[1.0, 31.0].repeat(32), [1.0, 63.0].repeat(32)].concat());
        assert_eq!(plane.to_vec()?, [Complex::new(2016.0, 64.0); 64]);
        Ok(())
    });
}

#[test]
fn calls_in_a_row_need_no_barrier_between_them() {
    on_each_device(|device| {
        let mut out = device.zeros([20, 256])?;
        repeated(device.grid(1, 256), &mut out)?;
        let sums = (0..20).flat_map(|iteration| [iteration * 255 * 128; 256]);
        assert_eq!(out.to_vec()?, sums.collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn the_operator_has_the_promotion_of_the_kernel() {
    on_each_device(|device| {
        let mut out = device.zeros(2)?;
        promoted(device.grid(1, 2), &mut out)?;
        assert_eq!(out.to_vec()?, [1.0 / 3.0; 2]);
        Ok(())
    });
}

#[gpu_kernel(file = "conformance/language/collectives.py")]
fn relay(tickets: &mut [u32], flags: &mut [i32], values: &mut [f64]);

#[test]
fn blocks_hand_values_on_through_atomic_loads_and_stores() {
    on_each_device(|device| {
        let (mut flags, mut values) = (device.upload(&[1, 0, 0, 0])?, device.upload(&[8.0; 4])?);
        relay(device.grid(3, 1), &mut device.zeros(1)?, &mut flags, &mut values)?;
        assert_eq!(flags.to_vec()?, [1, -1, -1, -1]);
        assert_eq!(values.to_vec()?, [8.0, 12.0, 18.0, 27.0]);
        Ok(())
    });
}
