//! The benchmark kernels give what plain Rust gives, at small sizes, on each device.

mod everyday;
mod suite;
mod unseen;
mod varied;

use chalco::prelude::*;

/// Runs `test` on the CPU, on its sanitizer and, with feature `gpu`, on the GPU, which must then be there.
fn on_each_device(test: impl Fn(&Device) -> chalco::Result<()>) {
    let run = |device| test(&device).unwrap_or_else(|error| panic!("on {device}: {error}"));
    run(Device::cpu());
    run(Device::sanitizer());
    #[cfg(feature = "gpu")]
    run(Device::cuda(0).expect("feature `gpu` is on, so these tests need a GPU"));
}

/// Each value must be within `tolerance`, as a share of the largest that is expected.
#[track_caller]
fn assert_close<T: Element + Into<f64>, const N: usize>(
    found: &DeviceBuffer<T, N>,
    expected: &[f64],
    tolerance: f64,
) -> chalco::Result<()> {
    let device = found.device();
    assert_eq!(found.len(), expected.len());
    let bound = tolerance * expected.iter().fold(0.0, |most, value| value.abs().max(most));
    for (at, (found, expected)) in found.to_vec()?.into_iter().zip(expected).enumerate() {
        let found: f64 = found.into();
        assert!(
            (found - expected).abs() <= bound,
            "on {device}, [{at}] is {found}, not {expected}"
        );
    }
    Ok(())
}

/// Numbers from 0 to 1.
fn uniform(seed: u64, len: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| random.f32()).collect()
}

/// Integers from 0 to `end`, which is left out.
fn integers(seed: u64, len: usize, end: i32) -> Vec<i32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| random.i32(0..end)).collect()
}

fn bytes(seed: u64, len: usize, end: i32) -> Vec<u8> {
    integers(seed, len, end).into_iter().map(|value| value as u8).collect()
}

/// A table in row-major order.
fn table<T: Into<f64>>(height: usize, width: usize, cell: impl Fn(usize, usize) -> T) -> Vec<f64> {
    (0..height * width).map(|at| cell(at / width, at % width).into()).collect()
}
