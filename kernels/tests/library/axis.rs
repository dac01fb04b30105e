//! Reductions of tables and stacks: whole, along an axis, and with the user's operator.

use std::array;
use std::cmp::Ordering::{Greater, Less};

use chalco::Result;
use chalco::prelude::*;
use chalco_kernels::*;
use fastrand::Rng;

use crate::harness::{assert_refused, limited, on_each_device};
use crate::numbers::{Sample, assert_same, draw, for_each_type};
use crate::reduce::extreme;

/// Composes two functions `x * high + low` of 16-bit integers: associative, but not commutative.
#[gpu_map(reduce)]
fn compose(first: u32, second: u32) -> u32 {
    py! {
        scale = second >> 16
        return (first >> 16) * scale << 16 | (first * scale + second) & 0xFFFF
    }
}

fn composed(first: u32, second: u32) -> u32 {
    let scale = second >> 16;
    ((first >> 16) * scale) << 16 | first.wrapping_mul(scale).wrapping_add(second) & 0xFFFF
}

/// Shapes with a long middle axis, of which the first two take two launches, and then random ones.
fn shapes(rng: &mut Rng) -> Vec<[usize; 3]> {
    let mut random = || {
        let mut shape = [60.0, 60.0, 5.0].map(|most: f64| most.powf(rng.f64()) as usize);
        rng.shuffle(&mut shape);
        shape
    };
    [[1, 17_000, 1], [2, 300, 33], [3, 130, 1]]
        .into_iter()
        .chain((0..5).map(|_| random()))
        .collect()
}

/// The array, or a view of it with its axes in another order, a step or a gap.
fn scrambled<'a, T: Element>(x: &'a DeviceBuffer<T, 3>, rng: &mut Rng) -> Result<View<'a, T, 3>> {
    let (mut order, axis) = ([0, 1, 2], rng.usize(..3));
    rng.shuffle(&mut order);
    let view = x.view().permute(order)?;
    match rng.usize(..4) {
        0 => view.slice_axis(axis, .., -2),
        1 => view.slice_axis(axis, usize::from(view.shape()[axis] > 1).., 1),
        _ => Ok(view),
    }
}

/// The elements along `axis`, for each element of the result.
fn lines<T: Element>(x: View<'_, T, 3>, axis: usize) -> Result<Vec<Vec<T>>> {
    let mut order = [0, 1, 2];
    order[axis..].rotate_left(1);
    Ok(x.permute(order)?.to_vec()?.chunks(x.shape()[axis]).map(<[T]>::to_vec).collect())
}

fn kept(shape: [usize; 3], axis: usize) -> [usize; 3] {
    array::from_fn(|at| if at == axis { 1 } else { shape[at] })
}

for_each_type!(sums);
fn sums<T: Sample>(device: &Device, resources: &dyn GpuResources, rng: &mut Rng) -> Result<()> {
    for shape in shapes(rng) {
        let x = device.upload(&draw(rng, shape.iter().product(), T::addend))?.reshape(shape)?;
        let total = |line: Vec<T>| line.into_iter().fold(T::default(), T::plus);
        for (x, axis) in [(x.view(), 1), (scrambled(&x, rng)?, rng.usize(..3))] {
            let sums = sum_axis(resources, &x, axis)?;
            assert_eq!(sums.shape(), kept(x.shape(), axis));
            assert_same(&sums.to_vec()?, &Vec::from_iter(lines(x, axis)?.into_iter().map(total)));
            assert_eq!(sum(resources, &x)?, total(x.to_vec()?));
        }
    }
    Ok(())
}

for_each_type!(extremes);
fn extremes<T: Sample>(device: &Device, resources: &dyn GpuResources, rng: &mut Rng) -> Result<()> {
    for shape in shapes(rng) {
        let one = if rng.bool() { T::addend } else { T::wild };
        let x = device.upload(&draw(rng, shape.iter().product(), one))?.reshape(shape)?;
        for (x, axis) in [(x.view(), 1), (scrambled(&x, rng)?, rng.usize(..3))] {
            let (beyond, values, indices) = if rng.bool() {
                (Less, min_axis(resources, &x, axis)?, argmin_axis(resources, &x, axis)?)
            } else {
                (Greater, max_axis(resources, &x, axis)?, argmax_axis(resources, &x, axis)?)
            };
            let best = |line: Vec<T>| extreme(&line, beyond).map(|at| (line[at], at as i64));
            let expected: (Vec<_>, Vec<_>) = lines(x, axis)?.into_iter().filter_map(best).unzip();
            assert_eq!(indices.to_vec()?, expected.1, "along {axis} of {x:?}");
            assert_same(&values.to_vec()?, &expected.0);
            assert_eq!(argmax(resources, &x)?, extreme(&x.to_vec()?, Greater));
        }
    }
    Ok(())
}

#[test]
fn the_users_operator_takes_the_elements_in_order() {
    on_each_device(|device, resources| {
        let rng = &mut Rng::with_seed(1);
        for shape in shapes(rng) {
            let odd_scales = draw(rng, shape.iter().product(), |rng| rng.u32(..) | 1 << 16);
            let x = device.upload(&odd_scales)?.reshape(shape)?;
            let all = |line: Vec<u32>| line.into_iter().reduce(composed);
            for (x, axis) in [(x.view(), 1), (scrambled(&x, rng)?, rng.usize(..3))] {
                let expected = Vec::from_iter(lines(x, axis)?.into_iter().filter_map(all));
                assert_eq!(
                    reduce_axis(resources, compose::OPERATOR, &x, axis)?.to_vec()?,
                    expected
                );
                assert_eq!(reduce(resources, compose::OPERATOR, &x)?, all(x.to_vec()?));
            }
        }
        Ok(())
    });
}

#[test]
fn a_long_sum_of_floats_is_accurate_and_the_same_on_each_device() {
    let (x, first) = (draw(&mut Rng::with_seed(1), 200_000, Rng::f32), std::cell::OnceCell::new());
    on_each_device(|device, resources| {
        let sums = sum_axis(resources, &device.upload(&x)?.reshape([100_000, 2])?, 0)?.to_vec()?;
        for (column, &sum) in sums.iter().enumerate() {
            let exact: f64 = x[column..].iter().step_by(2).copied().map(f64::from).sum();
            assert!((f64::from(sum) / exact - 1.0).abs() < 3e-7, "{sum} against {exact}");
        }
        assert_eq!(&sums, first.get_or_init(|| sums.clone()));
        Ok(())
    });
}

#[test]
fn a_mean_is_the_sum_over_the_length() {
    on_each_device(|device, resources| {
        let x = device.upload(&draw(&mut Rng::with_seed(1), 9900, Rng::f64))?.reshape([300, 33])?;
        for (axis, length) in [(0, 300.0), (1, 33.0)] {
            let expected =
                sum_axis(resources, &x, axis)?.to_vec()?.into_iter().map(|it| it / length);
            assert_eq!(mean_axis(resources, &x, axis)?.to_vec()?, Vec::from_iter(expected));
        }
        assert!(mean_axis(resources, &device.zeros::<f32>(0)?, 0)?.get(0)?.is_nan());
        assert_refused(mean_axis_into(resources, &x, 2, &mut device.zeros([1, 1])?), "no axis 2");
        Ok(())
    });
}

#[test]
fn views_of_a_table_are_reduced_with_no_copy() {
    on_each_device(|device, _| {
        let (resources, x) = (&limited(0, 0), device.upload(&[1, 5, 9, 4, 2, 9])?.reshape([2, 3])?);
        let (left, mut sums) = (x.slice_axis(1, ..2, 1)?, device.zeros([2, 2])?);
        sum_axis_into(resources, &left, 1, &mut sums.slice_axis_mut(1, ..1, 1)?)?;
        sum_axis_into(resources, &left.transpose(), 1, &mut sums.slice_axis_mut(1, 1.., 1)?)?;
        assert_eq!(sums.to_vec()?, [6, 5, 6, 7]);
        let (mut values, mut indices) = (device.zeros([1, 2])?, device.zeros([1, 2])?);
        min_axis_into(resources, &left, 0, &mut values, &mut indices)?;
        assert_eq!((values.to_vec()?, indices.to_vec()?), (vec![1, 2], vec![0, 1]));
        max_axis_into(resources, &left, 0, &mut values, &mut indices)?;
        assert_eq!((values.to_vec()?, indices.to_vec()?), (vec![4, 5], vec![1, 0]));
        Ok(())
    });
}

#[test]
fn empty_axes_and_bad_arguments() {
    on_each_device(|device, resources| {
        let (x, mut out) = (device.zeros::<u32>([0, 3])?, device.upload(&[7; 3])?.reshape([1, 3])?);
        assert_refused(sum_axis(resources, &x, 2), "no axis 2 in an array of shape [0, 3]");
        assert_refused(sum_axis_into(resources, &x, 1, &mut out), "[0, 1], but `sums` has [1, 3]");
        assert_refused(max_axis(resources, &x, 0), "an empty axis");
        assert_refused(
            reduce_axis_into(resources, compose::OPERATOR, &x, 0, &mut out),
            "empty axis",
        );
        assert_refused(
            reduce_axis_into(resources, compose::OPERATOR, &x, 1, &mut out),
            "`out` has",
        );
        let mut indices = device.zeros([1, 3])?;
        let row = device.zeros([1, 3])?;
        assert_refused(min_axis_into(resources, &row, 1, &mut out, &mut indices), "`values` has");
        assert_eq!(out.to_vec()?, [7; 3]);

        sum_axis_into(resources, &x, 0, &mut out)?;
        assert_eq!(out.to_vec()?, [0; 3]);
        assert_eq!(sum_axis(resources, &x, 1)?.shape(), [0, 1]);
        assert_eq!(argmin_axis(resources, &x, 1)?.shape(), [0, 1]);
        assert_eq!(reduce_axis(resources, compose::OPERATOR, &x, 1)?.shape(), [0, 1]);
        assert_eq!((sum(resources, &x)?, reduce(resources, compose::OPERATOR, &x)?), (0, None));
        Ok(())
    });
}
