//! A program is one thread of control, so the sanitizer finds races only between programs.

use chalco::Result;
use chalco::prelude::*;

use crate::fault_of;
use crate::harness::devices;

#[gpu_kernel]
fn reverse_twice(x: &mut [i32], apart: i32) {
    py! {
        own, at = x + tl.program_id(0) * apart, tl.arange(0, 512)
        tl.store(own + at, tl.load(own + 511 - at) * 2)
        tl.store(own + 511 - at, tl.load(own + at) + tl.load(own))
    }
}

#[test]
fn a_program_sees_its_own_stores_without_a_barrier() -> Result<()> {
    for device in devices().into_iter().chain([Device::sanitizer()]) {
        let mut x = device.upload(&Vec::from_iter(0..1024))?;
        reverse_twice(device.programs(2), &mut x, 512)?;
        assert_eq!(x.to_vec()?, Vec::from_iter((0..1024).map(|at| 2 * (at + (at | 511)))));
    }
    Ok(())
}

#[test]
fn programs_that_share_an_element_race() -> Result<()> {
    let device = Device::sanitizer();
    reverse_twice(device.programs(2), &mut device.zeros(1024)?, 511)?;
    let fault = fault_of(device.synchronize());
    assert_eq!(fault.exception(), "RaceError");
    assert!(fault.message().contains("x[511]"), "{fault}");
    let programs = fault.findings()[0].places().iter().map(|place| place.block[0]);
    assert_eq!(programs.sum::<usize>(), 1, "{fault}");
    Ok(())
}

#[gpu_kernel]
fn publish(parts: &mut [i32], count: &mut [i32], is_ordered: bool) {
    py! {
        tl.store(parts + tl.program_id(0), 1)
        ticket = tl.atomic_add(count, 1) if is_ordered else tl.atomic_add(count, 1, sem="relaxed")
        if ticket == 3:
            tl.store(count + 1, tl.sum(tl.load(parts + tl.arange(0, 4))))
    }
}

#[test]
fn a_relaxed_atomic_orders_nothing() -> Result<()> {
    let device = Device::sanitizer();
    let (mut parts, mut count) = (device.zeros(4)?, device.zeros(2)?);
    publish(device.programs(4), &mut parts, &mut count, true)?;
    assert_eq!(count.to_vec()?, [4, 4]);
    publish(device.programs(4), &mut parts, &mut device.zeros(2)?, false)?;
    assert_eq!(fault_of(device.synchronize()).exception(), "RaceError");
    Ok(())
}
