//! NumPy's functions, lists, vectors and enums have their own meanings, not those of their look-alikes.

use chalco::prelude::*;

use crate::harness::on_each_device;

#[gpu_kernel(file = "conformance/language/values.py", promotion = "numba")]
fn numpy_functions(n: i64, out: &mut [f64]);
#[gpu_kernel(file = "conformance/language/values.py", promotion = "numba")]
fn sequences(n: i64, out: &mut [f64]);
#[gpu_kernel(file = "conformance/language/values.py")]
fn members(given: i32, n: i64, out: &mut [i64]);
#[gpu_kernel(file = "conformance/language/values.py")]
fn rebound(a: &mut [i64], b: &mut [i64], n: i64);

#[test]
fn numpy_functions_compute_in_the_types_that_numba_gives() {
    on_each_device(|device| {
        let mut out = device.zeros(13)?;
        numpy_functions(device.grid(1, 1), (1 << 24) + 1, &mut out)?;
        let rounded = [16_777_216.0, 1.0, 16_777_216.0, 16_777_216.0];
        let narrow = [2f32.sqrt().into(), 64.0, -128.0, 2.0];
        let exact = [1.0, -(((((1i64 << 24) + 1) << 36) + 1) % 10) as f64, 0.0];
        let arrays = [(0.1f32 * 3.0).into(), 16_777_217.0];
        assert_eq!(out.to_vec()?, [&rounded[..], &narrow, &exact, &arrays].concat());
        Ok(())
    });
}

#[test]
fn lists_vectors_and_arrays_keep_their_meanings() {
    on_each_device(|device| {
        let mut out = device.zeros(10)?;
        sequences(device.grid(1, 1), 7, &mut out)?;
        assert_eq!(out.to_vec()?, [3.0, 2.0, 1.0, 1.0, 1.0, 7.0, 0.25, 1.0, 2.0, 1.0]);
        Ok(())
    });
}

#[test]
fn members_of_enums_have_pythons_meaning() {
    on_each_device(|device| {
        let mut out = device.zeros(16)?;
        members(device.grid(1, 1), 1, 0, &mut out)?;
        assert_eq!(out.to_vec()?, [1, 1, 0, 1, 0, 0, 1, 1, 6, 0, 3, -2, 2, 10, 1, 1]);
        Ok(())
    });
}

#[test]
fn a_mutable_argument_may_be_sliced_and_swapped() {
    on_each_device(|device| {
        let (mut a, mut b) = (device.zeros(2)?, device.zeros(2)?);
        rebound(device.grid(1, 1), &mut a, &mut b, 7)?;
        assert_eq!([a.to_vec()?, b.to_vec()?], [[0, 7], [0, 0]]);
        Ok(())
    });
}
