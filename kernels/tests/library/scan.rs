use chalco::Result;
use chalco::prelude::*;
use chalco_kernels::{exclusive_scan, inclusive_scan};
use fastrand::Rng;

use crate::harness::{assert_refused, on_each_device, sizes};
use crate::numbers::{Sample, assert_same, draw, for_each_type};

/// Zero, then the sum up to each element.
fn running_sums<T: Sample>(x: &[T]) -> Vec<T> {
    let mut sums = vec![T::default()];
    x.iter().for_each(|&item| sums.push(sums[sums.len() - 1].plus(item)));
    sums
}

for_each_type!(scans);
fn scans<T: Sample>(device: &Device, resources: &dyn GpuResources, rng: &mut Rng) -> Result<()> {
    for len in sizes(rng, 32768 / size_of::<T>(), 4, 40_000) {
        let x = draw(rng, len, T::addend);
        let (sums, x, mut out) = (running_sums(&x), device.upload(&x)?, device.zeros(len)?);
        inclusive_scan(resources, &x, &mut out)?;
        assert_same(&out.to_vec()?, &sums[1..]);
        exclusive_scan(resources, &x, &mut out)?;
        assert_same(&out.to_vec()?, &sums[..len]);
    }
    Ok(())
}

#[test]
fn sums_pass_through_the_upper_levels_of_the_board() {
    on_each_device(|device, resources| {
        // Two levels on the CPU, where more would take too long, and three on a GPU.
        let tiles = if device.is_gpu() { 2 * 32 * 32 + 35 } else { 2 * 32 + 3 };
        let x = draw(&mut Rng::with_seed(2), tiles * 4096 - 7, u64::addend);
        let mut out = device.zeros(x.len())?;
        inclusive_scan(resources, &device.upload(&x)?, &mut out)?;
        assert_same(&out.to_vec()?, &running_sums(&x)[1..]);
        Ok(())
    });
}

#[test]
fn sums_of_floats_are_accurate_and_the_same_on_each_device() {
    let x = draw(&mut Rng::with_seed(3), 300_001, Rng::f32);
    let exact = running_sums(&x.iter().copied().map(f64::from).collect::<Vec<_>>());
    let first = std::cell::OnceCell::new();
    on_each_device(|device, resources| {
        let mut out = device.zeros(x.len())?;
        exclusive_scan(resources, &device.upload(&x)?, &mut out)?;
        let sums = out.to_vec()?;
        assert!(sums.iter().zip(&exact).all(|(&a, b)| (f64::from(a) - b).abs() <= 1e-6 * b));
        assert_same(&sums, first.get_or_init(|| sums.clone()));
        Ok(())
    });
}

#[test]
fn an_infinity_reaches_only_later_sums_and_views_may_have_any_stride() {
    on_each_device(|device, resources| {
        let (x, mut out) = (device.upload(&[4.0, f32::INFINITY, 2.0, 1.0])?, device.zeros(8)?);
        let backwards = x.slice_axis(0, .., -1)?;
        exclusive_scan(resources, &backwards, &mut out.slice_axis_mut(0, 1.., 2)?)?;
        assert_eq!(out.to_vec()?, [0.0, 0.0, 0.0, 1.0, 0.0, 3.0, 0.0, f32::INFINITY]);
        assert_refused(inclusive_scan(resources, &x, &mut out), "has 4 elements, but `out` has 8");
        Ok(())
    });
}
