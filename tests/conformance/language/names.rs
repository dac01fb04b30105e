//! Names that mean something else in Rust, C++ or PTX, or that aren't ASCII.

use chalco::prelude::*;

use crate::harness::on_each_device;

#[gpu_kernel(file = "cases/names.py", name = "größe")]
fn awkward(scale: i64, out: &mut [i64]);

#[test]
fn any_python_name_works() {
    on_each_device(|device| {
        let mut out = device.upload(&[1, 2])?;
        awkward(device.grid(1, 2), 10, &mut out)?;
        assert_eq!(out.to_vec()?, [2 * 10 + 1, 10 + 2]);
        Ok(())
    });
}
