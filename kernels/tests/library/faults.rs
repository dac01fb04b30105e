//! A routine's result has the faults of its input, and not those of another caller's.

use std::sync::Barrier;
use std::thread;

use chalco::prelude::*;
use chalco::{Error, Result};
use chalco_kernels::{Order, sort, sum};

use crate::harness::on_each_device;

#[gpu_kernel]
fn set_ones(x: &mut [f32]) {
    py! { x[cuda.grid(1)] = 1 }
}

/// Ones, from a launch that has one thread too many if it `faults`.
fn ones(device: &Device, len: usize, faults: bool) -> Result<DeviceBuffer<f32>> {
    let mut x = device.zeros(len)?;
    set_ones(device.grid(len + usize::from(faults), 1), &mut x).map(|()| x)
}

#[test]
fn a_fault_passes_through_a_routine() {
    on_each_device(|device, resources| {
        for len in [4, 20_000] {
            let x = ones(device, len, true)?;
            assert!(matches!(sum(resources, &x), Err(Error::Fault(_))));
            assert_eq!(sum(resources, &x)?, len as f32);

            let mut x = ones(device, len, true)?;
            sort(resources, Order::Ascending, &mut x)?;
            assert_eq!(sum(resources, &ones(device, len, false)?.try_clone()?)?, len as f32);
            assert!(matches!(x.to_vec(), Err(Error::Fault(_))));
            device.synchronize()?;
        }
        Ok(())
    });
}

#[test]
fn threads_that_share_resources_hear_only_of_their_own_faults() {
    on_each_device(|device, resources| {
        let (all_have_sorted, others_have_read) = (Barrier::new(4), Barrier::new(4));
        let work = |faults: bool| {
            let mut x = ones(device, 20_000, faults).unwrap();
            sort(resources, Order::Ascending, &mut x).unwrap();
            all_have_sorted.wait();
            let early = (!faults).then(|| sum(resources, &x));
            others_have_read.wait();
            early.unwrap_or_else(|| sum(resources, &x)).ok()
        };
        let sums = thread::scope(|scope| {
            let threads =
                [false, true, false, false].map(|faults| scope.spawn(move || work(faults)));
            threads.map(|thread| thread.join().unwrap())
        });
        assert_eq!(sums, [Some(2e4), None, Some(2e4), Some(2e4)]);
        Ok(())
    });
}
