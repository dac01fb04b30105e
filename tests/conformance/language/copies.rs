//! Assignment of one array to another, and functions that are given an output.

use chalco::prelude::*;

use super::exceptions::outcome;
use crate::harness::also_sanitized;

#[gpu_kernel]
fn copy_slice(a: &mut [i32], to: (i64, i64), source: (i64, i64), count: i64) {
    py! { a[to[0]::to[1]][:count] = a[source[0]::source[1]][:count] }
}

#[test]
fn overlapping_slices_are_copied_as_if_read_first_or_are_a_fault() {
    const COUNT: i64 = 4;
    let places = |(start, step): (i64, i64)| (0..COUNT).map(move |at| start + at * step);
    let slices = (0..10).flat_map(|start| [-2, -1, 1, 2, 3].map(|step| (start, step)));
    let slices = Vec::from_iter(slices.filter(|&it| places(it).all(|at| (0..10).contains(&at))));
    also_sanitized(|device| {
        for (&to, &source) in slices.iter().flat_map(|to| slices.iter().map(move |it| (to, it))) {
            let mut a = device.upload(&Vec::from_iter(0..10))?;
            copy_slice(device.grid(1, 1), &mut a, to, source, COUNT)?;
            let mut expected = Vec::from_iter(0..10);
            let mut orders = places(source).enumerate().filter_map(|(read, at)| {
                places(to).position(|it| it == at).map(|written| written.cmp(&read))
            });
            if orders.clone().any(|it| it.is_lt()) && orders.any(|it| it.is_gt()) {
                assert!(outcome(device).starts_with("ValueError: these arrays overlap"));
            } else {
                places(to)
                    .zip(places(source))
                    .for_each(|(to, at)| expected[to as usize] = at as i32);
            }
            assert_eq!(a.to_vec()?, expected, "{to:?} = {source:?}");
        }
        Ok(())
    });
}

#[gpu_kernel]
fn rows(a: &mut Array<i32, 2>, b: &Array<f32, 2>) {
    py! {
        a.T[1:, 1:] = a.T[:-1, :-1]
        a[0] = b[1]
        a[2, :] = a[:, 0]
        a[1] *= 2
        few = cuda.local.array(3, int32)
        few[:] = b[0]
        few[:] = few[::-1]
        a[0] += few
    }
}

#[test]
fn rows_are_copied_converted_and_updated() {
    also_sanitized(|device| {
        let mut a = device.upload(&Vec::from_iter(0..9))?.reshape([3, 3])?;
        let b = device.upload(&[100.0, 200.0, 300.0, 10.5, 20.5, 30.5])?;
        rows(device.grid(1, 1), &mut a, &b.view().reshape([2, 3])?)?;
        assert_eq!(a.to_vec()?, [310, 220, 130, 6, 0, 2, 10, 3, 6]);
        rows(device.grid(1, 1), &mut a, &b.view().reshape([3, 2])?)?;
        assert_eq!(outcome(device), "ValueError: the array's shape doesn't fit this slice");
        Ok(())
    });
}

#[gpu_kernel]
fn outputs(x: &[f32], y: &mut Array<f32, 2>) {
    py! {
        np.sqrt(x, y)
        np.maximum(y[1], 2.5, out=y[1])
    }
}

#[test]
fn a_universal_function_fills_its_output() {
    also_sanitized(|device| {
        let mut y = device.zeros([2, 2])?;
        outputs(device.grid(1, 1), &device.upload(&[4.0, 9.0])?, &mut y)?;
        assert_eq!(y.to_vec()?, [2.0, 3.0, 2.5, 3.0]);
        outputs(device.grid(1, 1), &device.upload(&[1.0; 3])?, &mut y)?;
        assert!(outcome(device).starts_with("ValueError"));
        assert_eq!(y.to_vec()?, [2.0, 3.0, 2.5, 3.0]);
        Ok(())
    });
}

#[gpu_kernel]
fn neighbours(a: &mut [i32], b: &mut [i32]) {
    py! {
        np.add(a[:-1], a[1:], out=a[1:])
        few = cuda.local.array(4, int32)
        few[:] = a
        np.subtract(few, few[::-1], out=few)
        a[0] = few[3]
        np.add(b[:-2], b[2:], out=b[1:-1])
    }
}

#[test]
fn operands_that_overlap_the_output_are_read_first_or_are_a_fault() {
    also_sanitized(|device| {
        let (mut a, mut b) = (device.upload(&[1, 2, 3, 4])?, device.upload(&[1, 2])?);
        neighbours(device.grid(1, 1), &mut a, &mut b)?;
        assert_eq!((a.to_vec()?, b.to_vec()?), (vec![6, 3, 5, 7], vec![1, 2]));
        neighbours(device.grid(1, 1), &mut a, &mut device.zeros(5)?)?;
        assert!(outcome(device).starts_with("ValueError: these arrays overlap"));
        Ok(())
    });
}
