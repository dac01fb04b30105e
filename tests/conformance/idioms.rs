//! Habits of kernels in the wild. The expected values are what `python idioms.py` prints.

use chalco::prelude::*;
use chalco::{Error, Result};

use crate::harness::on_each_device;

const INPUT: [i64; 6] = [-1, 0, 1, 2, 3, 5];

#[track_caller]
fn check(kernel: impl Fn(Launch<'_>, &mut DeviceBuffer<i64>) -> Result<()>, expected: [i64; 6]) {
    on_each_device(|device| {
        let mut x = device.upload(&INPUT)?;
        kernel(device.grid(1, INPUT.len()), &mut x)?;
        assert_eq!(x.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn a_value_may_be_none_on_some_paths() {
    #[gpu_kernel(file = "conformance/idioms.py")]
    fn none_on_some_paths(x: &mut [i64]);

    check(none_on_some_paths, [70089, 1080, 70080, 111, 71121, 71029]);
}

#[test]
fn loops_carry_whatever_is_read_later() {
    #[gpu_kernel(file = "conformance/idioms.py")]
    fn carried_variables(x: &mut [i64]);

    check(carried_variables, [0, 0, 0, 3, 10207, 31225]);
}

#[test]
fn constants_come_from_cupy_and_itertools() {
    #[gpu_kernel(file = "conformance/idioms.py")]
    fn library_constants(x: &mut [i64]);

    check(library_constants, [333333354, 333333333, 333333334, 333333343, 333333344, 333333354]);
}

#[test]
fn using_none_as_a_number_is_a_fault() {
    #[gpu_kernel(file = "conformance/idioms.py")]
    fn none_as_a_number(x: &mut [i64]);

    on_each_device(|device| {
        let mut x = device.upload(&[4, 5])?;
        let outcome =
            none_as_a_number(device.grid(1, 2), &mut x).and_then(|()| device.synchronize());
        let Err(error @ Error::Fault(_)) = outcome else { panic!("{outcome:?}") };
        assert!(error.to_string().starts_with("TypeError: expected an int64, but this is None"));
        assert_eq!(x.to_vec()?, [3, 5]);
        Ok(())
    });
}

#[test]
fn a_warp_that_parts_in_a_loop_meets_again_at_barriers_and_shuffles() {
    #[gpu_kernel(file = "conformance/idioms.py")]
    fn row_sums(rows: &Array<i64, 2>, sums: &mut [i64]);
    #[gpu_kernel(file = "conformance/idioms.py")]
    fn row_sums_from_data(rows: &Array<i64, 2>, sums: &mut [i64], offsets: &[i64]);

    assert!(
        row_sums_from_data::PTX.contains("barrier.sync"),
        "this should test the unaligned form"
    );

    let data: Vec<i64> = (0..216 * 200).collect();
    let expected: Vec<i64> = data.chunks(200).map(|row| row.iter().sum()).collect();
    on_each_device(|device| {
        let rows = device.upload(&data)?.reshape([216, 200])?;
        let mut sums = device.upload(&[0; 216])?;
        row_sums(device.grid(216, 128), &rows, &mut sums)?;
        assert_eq!(sums.to_vec()?, expected);

        sums.fill(0)?;
        row_sums_from_data(device.grid(216, 128), &rows, &mut sums, &device.upload(&[64; 128])?)?;
        assert_eq!(sums.to_vec()?, expected);
        Ok(())
    });
}
