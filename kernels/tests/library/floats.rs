//! Arrays of 16-bit floats, and how they are held against results in `f64`.

use chalco::Result;
use chalco::prelude::*;
use chalco_kernels::HalfFloat;
use fastrand::Rng;

pub trait Float: HalfFloat + Into<f64> {
    const EPSILON: f64;
    /// The distance between subnormal numbers.
    const LEAST: f64;

    fn near(x: f64) -> Self;
}

impl Float for f16 {
    const EPSILON: f64 = f16::EPSILON.to_f64_const();
    const LEAST: f64 = f16::MIN_POSITIVE_SUBNORMAL.to_f64_const();

    fn near(x: f64) -> Self {
        f16::from_f64(x)
    }
}

impl Float for bf16 {
    const EPSILON: f64 = bf16::EPSILON.to_f64_const();
    const LEAST: f64 = bf16::MIN_POSITIVE_SUBNORMAL.to_f64_const();

    fn near(x: f64) -> Self {
        bf16::from_f64(x)
    }
}

/// An array whose elements `element` gives, by their numbers in row-major order.
pub fn filled<T: Float, const N: usize>(
    device: &Device,
    shape: [usize; N],
    element: impl FnMut(usize) -> f64,
) -> Result<DeviceBuffer<T, N>> {
    let host = Vec::from_iter((0..shape.iter().product()).map(element).map(T::near));
    device.upload(&host)?.reshape(shape)
}

/// Elements from -2 to 2.
pub fn random<T: Float, const N: usize>(
    device: &Device,
    rng: &mut Rng,
    shape: [usize; N],
) -> Result<DeviceBuffer<T, N>> {
    filled(device, shape, |_| 4.0 * rng.f64() - 2.0)
}

pub fn widened<T: Float, const N: usize>(x: &impl Array<T, N>) -> Result<Vec<f64>> {
    Ok(x.to_vec()?.into_iter().map(T::into).collect())
}

/// Asserts that each element is the expected one rounded once, give or take `slack`.
#[track_caller]
pub fn assert_rounded<T: Float, const N: usize>(
    found: &impl Array<T, N>,
    expected: &[f64],
    slack: f64,
) -> Result<()> {
    assert_eq!(found.len(), expected.len());
    for (at, (one, &expected)) in widened(found)?.into_iter().zip(expected).enumerate() {
        let close = (one - expected).abs() <= slack + T::LEAST + 0.51 * T::EPSILON * expected.abs();
        let agree = close && expected.is_finite() || one.is_nan() && expected.is_nan();
        assert!(agree, "{:?}, element {at}: {one} is not {expected}", found.shape());
    }
    Ok(())
}
