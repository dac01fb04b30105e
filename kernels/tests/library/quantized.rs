//! Products with packed weights, against unpacking them first.

use chalco::prelude::*;
use chalco_kernels::{HalfFloat, WeightBits, quantized_matmul};
use fastrand::Rng;

use crate::harness::{assert_refused, on_each_device};
use crate::matmul::{Real, reference, widened};

/// The scales are small multiples of 1/4, so every sum is exact in any order.
fn check<T: HalfFloat + Real>(bits: WeightBits, width: usize) {
    on_each_device(|device, resources| {
        let mut rng = Rng::with_seed(1);
        let mut cases = vec![[0, 3, 32, 1], [3, 0, 32, 1], [2, 3, 32, 0], [1, 5, 96, 13]];
        cases.extend(device.is_gpu().then_some([16, 1030, 128, 33]));
        for _ in 0..4 {
            cases.push([rng.usize(1..20), rng.usize(1..80), 32 << rng.usize(..3), rng.usize(1..4)]);
        }
        for (case, [m, n, group, groups]) in cases.into_iter().enumerate() {
            let k = group * groups;
            let left = Vec::from_iter((0..m * k).map(|_| T::of(rng.i8(-2..=2).into())));
            let bytes = Vec::from_iter((0..n * k * width / 8).map(|_| rng.u8(..)));
            let scale = |_| T::of(f64::from(rng.i8(-5..=5)) / 4.0);
            let scales = Vec::from_iter((0..n * groups).map(scale));
            let weight = |at: usize| {
                let at = at % n * k + at / n;
                let level = i32::from(bytes[at * width / 8] >> (at * width % 8)) % (1 << width);
                T::of(f64::from(level - (1 << (width - 1))) * scales[at / group].wide())
            };
            let right = Vec::from_iter((0..k * n).map(weight));

            let (mut a, mut c) = (device.zeros([k, m])?, device.zeros([n, m])?);
            c.fill(T::of(f64::NAN))?;
            let (mut a, mut c) = match case % 2 {
                0 => (a.transpose_mut(), c.transpose_mut()),
                _ => (a.view_mut().reshape([m, k])?, c.view_mut().reshape([m, n])?),
            };
            a.copy_from(&left[..])?;
            let weights = device.upload(&bytes)?.reshape([n, k * width / 8])?;
            let scales = device.upload(&scales)?.reshape([n, groups])?;
            quantized_matmul(resources, bits, &a, &weights, &scales, &mut c)?;
            let expected = reference::<T, T>(&left, &right, [m, k, n]);
            assert!(widened(&c)? == expected, "{m} x {k} x {n} in groups of {group}");
        }
        Ok(())
    });
}

#[test]
fn random_sizes() {
    for (bits, width) in [(WeightBits::Four, 4), (WeightBits::Eight, 8)] {
        check::<f16>(bits, width);
        check::<bf16>(bits, width);
    }
}

#[test]
fn a_nan_scale_reaches_only_its_own_column() {
    on_each_device(|device, resources| {
        let a = device.upload(&[f16::ONE; 32])?.reshape([1, 32])?;
        let weights = device.upload(&[0x9a; 32])?.reshape([2, 16])?;
        let scales = device.upload(&[f16::ONE, f16::NAN])?.reshape([2, 1])?;
        let mut c = device.zeros([1, 2])?;
        quantized_matmul(resources, WeightBits::Four, &a, &weights, &scales, &mut c)?;
        assert_eq!(format!("{:?}", widened(&c)?), "[48.0, NaN]");
        Ok(())
    });
}

#[test]
fn shapes_that_do_not_agree_are_refused() {
    on_each_device(|device, resources| {
        let (a, weights) = (device.zeros::<f16>([1, 64])?, device.zeros([2, 32])?);
        let run = |bits, scales: [usize; 2]| {
            let (scales, mut c) = (device.zeros(scales)?, device.zeros([1, 2])?);
            quantized_matmul(resources, bits, &a, &weights, &scales, &mut c)
        };
        assert_refused(run(WeightBits::Eight, [2, 1]), "[1, 64] and 2 rows of 32 weights");
        for scales in [[2, 4], [2, 0], [1, 2]] {
            assert_refused(run(WeightBits::Four, scales), "groups of a multiple of 32");
        }
        Ok(())
    });
}
