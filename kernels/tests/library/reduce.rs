use std::cmp::Ordering::{self, Greater, Less};

use chalco::Result;
use chalco::prelude::*;
use chalco_kernels::{Number, argmax, argmin, max, max_into, min, min_into, sum, sum_into};
use fastrand::Rng;

use crate::harness::{assert_refused, on_each_device, sizes};
use crate::numbers::{Sample, draw, for_each_type};

for_each_type!(sums);
fn sums<T: Sample>(device: &Device, resources: &dyn GpuResources, rng: &mut Rng) -> Result<()> {
    for len in sizes(rng, 8192, 5, 150_000) {
        let x = draw(rng, len, T::addend);
        let expected = x.iter().copied().fold(T::default(), T::plus);
        assert_eq!(sum(resources, &device.upload(&x)?)?, expected, "of {len}");
    }
    Ok(())
}

/// The first NaN, or else the first element that none is `beyond`.
pub fn extreme<T: Sample>(x: &[T], beyond: Ordering) -> Option<usize> {
    let better = |best: usize, at: usize| if x[at].compare(&x[best]) == beyond { at } else { best };
    x.iter().position(|item| item.is_nan()).or_else(|| (0..x.len()).reduce(better))
}

for_each_type!(extremes);
fn extremes<T: Sample>(device: &Device, resources: &dyn GpuResources, rng: &mut Rng) -> Result<()> {
    for len in sizes(rng, 8192, 8, 30_000) {
        let mut x = draw(rng, len, if len % 3 == 0 { T::addend } else { T::wild });
        if rng.bool() {
            x.retain(|item| !item.is_nan());
        }
        let (there, least, most) = (device.upload(&x)?, extreme(&x, Less), extreme(&x, Greater));
        assert_eq!((argmin(resources, &there)?, argmax(resources, &there)?), (least, most));
        let found = [min(resources, &there)?, max(resources, &there)?];
        assert_eq!(found.map(|it| it.map(T::bits)), [least, most].map(|at| Some(x[at?].bits())));
    }
    Ok(())
}

#[test]
fn the_first_of_equals_wins_though_a_later_block_has_it() {
    on_each_device(|device, resources| {
        // Of two blocks, the second reads element 1500, and the first element 2048.
        let mut x = vec![-0.0f32; 10_000];
        (x[1500], x[2048]) = (0.0, 0.0);
        let x = device.upload(&x)?;
        assert_eq!((argmin(resources, &x)?, argmax(resources, &x)?), (Some(0), Some(1500)));
        assert_eq!(argmax(resources, &x.slice_axis(0, .., -1)?)?, Some(9_999 - 2048));
        Ok(())
    });
}

#[test]
fn a_sum_of_floats_is_accurate_and_the_same_on_each_device() {
    let x = draw(&mut Rng::with_seed(1), 300_001, Rng::f32);
    let exact: f64 = x.iter().copied().map(f64::from).sum();
    let first = std::cell::OnceCell::new();
    on_each_device(|device, resources| {
        let total = sum(resources, &device.upload(&x)?)?;
        assert!((f64::from(total) / exact - 1.0).abs() < 3e-7, "{total} against {exact}");
        assert_eq!(total, *first.get_or_init(|| total));
        assert!(
            sum(resources, &device.upload(&[f32::INFINITY, 1.0, f32::NEG_INFINITY])?)?.is_nan()
        );
        Ok(())
    });
}

#[test]
fn results_can_stay_on_the_device() {
    on_each_device(|device, resources| {
        let x = device.upload(&[3, -7, 9, 2])?;
        let (mut values, mut indices) = (device.zeros(3)?, device.zeros(2)?);
        min_into(resources, &x, &mut values.slice_mut(0..1)?, &mut indices.slice_mut(0..1)?)?;
        max_into(resources, &x, &mut values.slice_mut(1..2)?, &mut indices.slice_mut(1..2)?)?;
        sum_into(resources, &x, &mut values.slice_mut(2..)?)?;
        assert_eq!((values.to_vec()?, indices.to_vec()?), (vec![-7, 9, 7], vec![1, 2]));

        assert_refused(sum_into(resources, &x, &mut values), "`total` has 3");
        assert_refused(max_into(resources, &x, &mut values, &mut indices), "have (3, 2)");
        assert_refused(min_into(resources, &x.slice(..0)?, &mut values, &mut indices), "empty");
        Ok(())
    });
}

#[test]
fn the_methods_of_a_number_do_not_clash_with_a_users() {
    trait Widen {
        fn to_f64(self) -> f64;
    }
    impl Widen for i32 {
        fn to_f64(self) -> f64 {
            self.into()
        }
    }
    fn mean<T: Number + Widen>(resources: &dyn GpuResources, x: &DeviceBuffer<T>) -> Result<f64> {
        Ok(sum(resources, x)?.to_f64() / x.len() as f64)
    }
    on_each_device(|device, resources| {
        assert_eq!(mean(resources, &device.upload(&[1, 2])?)?, 1.5);
        Ok(())
    });
}
