//! What Triton leaves undefined, and is reported here.

use chalco::Result;
use chalco::prelude::*;

use crate::fault_of;
use crate::harness::on_each_device;

/// Waits for a fault, and checks its class and message, its program and its element.
#[track_caller]
fn assert_faults(device: &Device, text: &str, program: usize, element: &[usize]) {
    let fault = fault_of(device.synchronize());
    assert_eq!(format!("{}: {}", fault.exception(), fault.message()), text);
    assert_eq!((fault.block(), fault.element()), ([program, 0, 0], element));
}

fn missed(offset: i64, size: usize, array: &str) -> String {
    format!("IndexError: offset {offset} is not one of the {size} elements of '{array}'")
}

#[gpu_kernel]
fn copy(x: &[f32], out: &mut [f32], shift: i32, n: i32) {
    py! {
        at = tl.program_id(0) * 256 + tl.arange(0, 4)[:, None] * 64 + tl.arange(0, 64)
        tl.store(out + at, tl.load(x + at + shift, mask=at < n), mask=at < n)
    }
}

#[test]
fn an_access_faults_only_under_a_true_mask() {
    on_each_device(|device| {
        let (x, mut out) = (device.upload(&[1.0; 400])?, device.zeros(512)?);
        copy(device.programs(2), &x, &mut out, 0, 400)?;
        copy(device.programs(2), &x, &mut out, i32::MIN, 0)?;
        assert_eq!(out.to_vec()?, [&[1.0; 400][..], &[0.0; 112]].concat());

        copy(device.programs(2), &x, &mut out, 0, 401)?;
        assert_faults(device, &missed(400, 400, "x"), 1, &[2, 16]);
        copy(device.programs(2), &x, &mut out, -1, 400)?;
        assert_faults(device, &missed(-1, 400, "x"), 0, &[0, 0]);
        Ok(())
    });
}

#[test]
fn a_store_stays_within_its_view() {
    on_each_device(|device| {
        let (x, mut all) = (device.upload(&[1.0; 256])?, device.zeros(256)?);
        copy(device.programs(1), &x, &mut all.view_mut().slice(16..80)?, 0, 65)?;
        assert_faults(device, &missed(64, 64, "out"), 0, &[1, 0]);
        let all = all.to_vec()?;
        assert!(all[..16].iter().chain(&all[80..]).all(|&it| it == 0.0));
        Ok(())
    });
}

#[gpu_kernel]
fn strided_sum(x: &[i32], out: &mut [i32], stride: i32) {
    py! { tl.store(out, tl.sum(tl.load(x + tl.arange(0, 4) * stride, mask=tl.arange(0, 4) % 2 == 0))) }
}

#[test]
fn an_offset_that_has_wrapped_is_reported() {
    on_each_device(|device| {
        let (x, mut out) = (device.upload(&[1, 2, 4, 8])?, device.zeros(1)?);
        strided_sum(device.programs(1), &x, &mut out, 1)?;
        assert_eq!(out.to_vec()?, [5]);
        strided_sum(device.programs(1), &x, &mut out, 1 << 30)?;
        assert_faults(device, &missed(i32::MIN.into(), 4, "x"), 0, &[2]);
        Ok(())
    });
}

#[gpu_kernel]
fn misuse(x: &mut [i32], y: &mut [i32], way: i32) {
    py! {
        at = tl.arange(0, 8)
        if way == 0:
            tl.device_assert(at != 5, "not five", mask=at > 2)
        elif way == 1:
            assert tl.program_id(0) != 1, "not the second"
        elif way == 2:
            tl.store(x + at, tl.gather(at, at + 1, 0))
        elif way == 3:
            tl.atomic_add(x + at * 2, 1, mask=at < 5)
        elif way == 4:
            tl.store(tl.where(at < 4, x + at, y + at + 1), 1)
        elif way == 5:
            tl.store(tl.make_block_ptr(x, (8,), (1,), (5,), (4,), (0,)), 1)
        elif way == 6:
            tl.make_tensor_descriptor(x, [9], [1], [8]).store([4], at)
        else:
            tl.store(y + way, 1)
    }
}

#[test]
fn each_kind_of_fault_names_its_element() {
    on_each_device(|device| {
        let check = |way, programs: usize, text: &str, element: &[usize]| -> Result<()> {
            misuse(device.programs(programs), &mut device.zeros(8)?, &mut device.zeros(8)?, way)?;
            assert_faults(device, text, programs - 1, element);
            Ok(())
        };
        check(0, 1, "AssertionError: not five", &[5])?;
        check(1, 2, "AssertionError: not the second", &[])?;
        check(2, 1, "IndexError: an index of `gather` is out of range", &[7])?;
        check(3, 1, &missed(8, 8, "x"), &[4])?;
        check(4, 1, &missed(8, 8, "y"), &[7])?;
        check(5, 1, &missed(8, 8, "x"), &[3])?;
        check(6, 1, &missed(8, 8, "x"), &[4])?;
        check(8, 1, &missed(8, 8, "y"), &[])
    });
}

#[gpu_kernel]
fn square(x: &[f16], out: &mut [f32], steps: i32, reach: i32) {
    py! {
        at = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)
        total = tl.zeros((16, 16), tl.float32)
        for step in range(steps):
            tile = tl.load(x + step * 256 + at, mask=step * 256 + at < reach)
            total = tl.dot(tile, tile, total)
        tl.store(out + at, total)
    }
}

#[test]
fn a_pipelined_loop_faults_only_in_the_iterations_that_it_runs() {
    on_each_device(|device| {
        let (x, mut out) = (device.upload(&[f16::ONE; 1024])?, device.zeros(256)?);
        square(device.programs(1), &x, &mut out, 4, i32::MAX)?;
        assert_eq!(out.to_vec()?, [64.0; 256]);
        square(device.programs(1), &x, &mut out, 5, 1025)?;
        assert_faults(device, &missed(1024, 1024, "x"), 0, &[0, 0]);
        Ok(())
    });
}
