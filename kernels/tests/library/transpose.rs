use std::fmt::Debug;

use chalco::prelude::*;
use chalco_kernels::transpose;
use fastrand::Rng;

use crate::harness::{assert_refused, on_each_device, sizes};

fn check<T: Element + Debug + PartialEq>(number: fn(usize) -> T) {
    on_each_device(|device, resources| {
        let rng = &mut Rng::with_seed(size_of::<T>() as u64);
        let (heights, mut widths) = (sizes(rng, 64, 4, 200), sizes(rng, 64, 4, 200));
        rng.shuffle(&mut widths);
        for (height, width) in heights.into_iter().zip(widths) {
            let x: Vec<_> = (0..height * width).map(number).collect();
            let (x, mut out) =
                (device.upload(&x)?.reshape([height, width])?, device.zeros([width, height])?);
            transpose(resources, &x, &mut out)?;
            let expected = (0..width).flat_map(|j| (0..height).map(move |i| number(i * width + j)));
            assert!(out.to_vec()?.into_iter().eq(expected), "{height} by {width}");
        }
        Ok(())
    });
}

#[test]
fn numbers_of_each_size() {
    check(|at| at as u16);
    check(|at| at as f32);
    check(|at| -(at as i64));
}

#[test]
fn other_elements() {
    check(|at| at % 3 == 0);
    check(|at| [at as u8, (at >> 8) as u8, 7]);
}

#[test]
fn views_may_have_any_strides_but_must_have_the_shape() {
    on_each_device(|device, resources| {
        let x = device.upload(&[1, 2, 3, 4, 5, 6])?.reshape([2, 3])?;
        let mut out = device.zeros([2, 3])?;
        transpose(resources, &x.slice_axis(1, .., -1)?, &mut out.transpose_mut())?;
        assert_eq!(out.to_vec()?, [3, 2, 1, 6, 5, 4]);
        assert_refused(transpose(resources, &x, &mut out), "shape [3, 2], but `out` has [2, 3]");
        Ok(())
    });
}
