//! What no case records, such as what Triton can't run on Hopper, and where chalco differs on purpose.

use std::env;
use std::process::Command;

use chalco::prelude::*;

use crate::harness::{devices, on_each_device};

const IS_COPY: &str = "CHALCO_TEST_PRINTING";

#[gpu_kernel]
fn move_rows(x: &[i32], out: &mut [i32]) {
    py! {
        at = tl.arange(0, 8)
        rows = tl.make_tensor_descriptor(x, [6, 12], [12, 1], [1, 8]).gather(at * 3 % 8, 8)
        tl.make_tensor_descriptor(out, [7, 8], [8, 1], [1, 8]).scatter(rows, 7 - at, 2)
    }
}

#[test]
fn descriptors_gather_and_scatter_rows() {
    let mut expected = [[-1, -1, 0, 0, 0, 0, 0, 0]; 7];
    for (target, source) in [(6, 3), (4, 1), (3, 4), (1, 2), (0, 5)] {
        expected[target][2..6].copy_from_slice(&[8, 9, 10, 11].map(|at| 12 * source + at));
    }
    on_each_device(|device| {
        let (x, mut out) = (device.upload(&Vec::from_iter(0..72))?, device.upload(&[-1; 56])?);
        move_rows(device.programs(1), &x, &mut out)?;
        assert_eq!(out.to_vec()?, expected.as_flattened());
        Ok(())
    });
}

#[gpu_kernel]
fn packed_across(out: &mut [f32]) {
    py! {
        pairs, inner = tl.arange(0, 8)[:, None], tl.arange(0, 32)
        # Rows 2p and 2p + 1 share the bytes of row p. Row r has one number that is not zero, whose code is r.
        a = tl.where(inner == 2 * pairs, 2 * pairs, 0) | tl.where(inner == 2 * pairs + 1, 2 * pairs + 1, 0) << 4
        ones = tl.full((32, 8), 0x42, tl.uint8)
        product = tl.dot_scaled(a.to(tl.uint8), None, "e2m1", ones, None, "e2m1", lhs_k_pack=False, rhs_k_pack=False)
        tl.store(out + tl.arange(0, 256), product.ravel())
    }
}

#[test]
fn float4_may_be_packed_across_the_inner_axis() {
    let sizes = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0f32];
    let rows = sizes.into_iter().chain(sizes.map(|size| -size));
    let expected = Vec::from_iter(rows.flat_map(|row| [row, 2.0 * row].repeat(8)));
    on_each_device(|device| {
        let mut out = device.zeros(256)?;
        packed_across(device.programs(1), &mut out)?;
        assert_eq!(out.to_vec()?, expected);
        Ok(())
    });
}

#[gpu_kernel]
fn corners(zero: i32, out: &mut [f32]) {
    py! {
        least = zero - 2**30 - 2**30
        by_zero, by_minus_one = 7 // zero + 7 % zero, least // (zero - 1)
        tl.store(out, by_zero)
        tl.store(out + 1, by_minus_one)
        for _ in range(0, 9, zero):
            tl.store(out + 2, 1)
        # Triton rounds a literal of bfloat16 to six decimals, and each partial sum of float16 to float16.
        tl.store(out + 3, tl.full((), 2.0**-30, tl.bfloat16))
        tl.store(out + 4, tl.sum(tl.where(tl.arange(0, 16) < 8, 6e4, -6e4).to(tl.float16) + zero))
        # There a number beyond the bins may wrap around, and libdevice takes a subnormal for zero.
        tl.store(out + 5, tl.sum(tl.histogram(tl.arange(0, 64) - 8 + zero, 32)))
        tl.store(out + 6, tl.ceil(tl.full((), 1e-40, tl.float32) + zero))
        # There the bounds of a loop are compared as if they had signs.
        for at in range(zero.to(tl.uint32), 2**31 + 1, 2**30):
            tl.store(out + 7, at)
    }
}

#[test]
fn what_triton_leaves_undefined_or_rough_has_a_value() {
    on_each_device(|device| {
        let mut out = device.upload(&[-1.0; 8])?;
        corners(device.programs(1), 0, &mut out)?;
        assert_eq!(
            out.to_vec()?,
            [0.0, i32::MIN as f32, -1.0, 0.5f32.powi(30), 0.0, 32.0, 1.0, 2f32.powi(31)]
        );
        Ok(())
    });
}

#[gpu_kernel]
fn remainders(x: f32, out: &mut [f32]) {
    py! {
        tl.store(out, x % -2)
        tl.store(out + 1, x % 0.25)
    }
}

#[test]
fn a_zero_remainder_keeps_its_sign_by_a_whole_power_of_two() {
    on_each_device(|device| {
        let mut out = device.upload(&[1.0; 2])?;
        remainders(device.programs(1), -4.0, &mut out)?;
        assert_eq!(format!("{:?}", out.to_vec()?), "[-0.0, 0.0]");
        Ok(())
    });
}

#[gpu_kernel]
fn report(x: f32) {
    py! {
        if tl.program_id(0) == 1:
            tl.device_print("x", x)
            tl.device_print("row", tl.arange(0, 2)[None, :] - 1)
    }
}

/// A GPU writes past the test harness's capture, so the test reads a copy of itself.
#[test]
fn device_print_writes_a_line_for_each_element() {
    if env::var_os(IS_COPY).is_some() {
        return on_each_device(|device| {
            report(device.programs(2), 1.5)?;
            device.synchronize()
        });
    }
    let mut copy = Command::new(env::current_exe().unwrap());
    let output = copy.args(["device_print", "--nocapture"]).env(IS_COPY, "1").output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    for line in ["idx () x: 1.500000", "idx (0, 0) row: -1", "idx (0, 1) row: 0"] {
        let count = text.matches(&format!("pid (1, 0, 0) {line}\n")).count();
        assert_eq!(count, devices().len(), "{text}");
    }
}
