//! Derivatives of kernels, and the tape. `tests/fuzz` has the random kernels, and the compiler's tests
//! have what is refused.

mod kernels;
mod tape;
mod threads;
mod values;

use chalco::prelude::*;

/// Runs `test` under the sanitizer, on the CPU, and on the GPU if the build has that feature.
#[track_caller]
fn on_each_device(test: impl Fn(&Device) -> chalco::Result<()>) {
    test(&Device::sanitizer()).unwrap();
    without_sanitizer(test);
}

#[track_caller]
fn without_sanitizer(test: impl Fn(&Device) -> chalco::Result<()>) {
    test(&Device::cpu()).unwrap();
    #[cfg(feature = "gpu")]
    test(&Device::cuda(0).expect("feature `gpu` is on, so these tests need a GPU")).unwrap();
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let is_close = |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= 1e-10 * b.abs().max(1e-3);
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_close),
        "{found:?} is not {expected:?}"
    );
}

#[track_caller]
fn assert_fails<T>(result: chalco::Result<T>, words: &str) {
    let message = result.err().expect("it should fail").to_string();
    assert!(message.contains(words), "`{message}` lacks `{words}`");
}

/// The gradient of the sum of what `run` leaves in its second argument, which starts as `outputs` zeros.
/// Forward mode must agree with it.
fn gradient_of_sum(
    device: &Device,
    input: &[f64],
    outputs: usize,
    run: impl Fn(&chalco::Tape, &DeviceBuffer<f64>, &mut DeviceBuffer<f64>) -> chalco::Result<()>,
) -> chalco::Result<Vec<f64>> {
    let (x, mut y, tape) =
        (device.upload(input)?, device.zeros(outputs)?, chalco::Tape::new(device));
    run(&tape, &x, &mut y)?;
    let gradient =
        tape.backward_from(&y, &device.upload(&vec![1.0; outputs])?)?.of(&x)?.to_vec()?;
    let direction = Vec::from_iter((0..input.len()).map(|at| 1.0 + at as f64));
    let tangents = tape.forward(&x, &device.upload(&direction)?)?.of(&y)?.to_vec()?;
    assert_close(
        &[tangents.iter().sum()],
        &[gradient.iter().zip(direction).map(|(a, b)| a * b).sum()],
    );
    Ok(gradient)
}
