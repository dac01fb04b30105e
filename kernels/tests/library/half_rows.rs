//! Softmax and norms of 16-bit rows against sums in `f64`.

use chalco::Result;
use chalco::prelude::*;
use chalco_kernels::{layer_norm_half, rms_norm, softmax_half};
use fastrand::Rng;

use crate::floats::{Float, assert_rounded, filled, random, widened};
use crate::harness::{assert_refused, on_each_device, sizes};

fn softmax(row: &[f64]) -> Vec<f64> {
    let peak = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let total: f64 = row.iter().map(|x| (x - peak).exp()).sum();
    row.iter().map(|x| (x - peak).exp() / total).collect()
}

fn normalised(row: &[f64], is_centred: bool, epsilon: f32) -> Vec<f64> {
    let mean = if is_centred { row.iter().sum::<f64>() / row.len() as f64 } else { 0.0 };
    let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / row.len() as f64;
    let root = if variance.is_finite() { (variance + f64::from(epsilon)).sqrt() } else { f64::NAN };
    row.iter().map(|x| (x - mean) / root).collect()
}

fn check<T: Float>(
    resources: &dyn GpuResources,
    x: View<'_, T, 2>,
    [weight, bias]: [Option<View<'_, T>>; 2],
    epsilon: f32,
    mut out: ViewMut<'_, T, 2>,
) -> Result<()> {
    let (wide, columns) = (widened(&x)?, x.shape()[1]);
    let rows = || wide.chunks(columns.max(1));
    softmax_half(resources, &x, &mut out)?;
    assert_rounded(&out, &Vec::from_iter(rows().flat_map(softmax)), 0.0)?;

    let gains = weight.map_or(Ok(vec![1.0; columns]), |it| widened(&it))?;
    let scaled = |is_centred| {
        let normal = rows().flat_map(move |row| normalised(row, is_centred, epsilon));
        normal.zip(gains.iter().cycle()).map(|(x, gain)| x * gain)
    };
    rms_norm(resources, &x, weight, epsilon, &mut out)?;
    assert_rounded(&out, &Vec::from_iter(scaled(false)), 0.0)?;

    let shifts = bias.map_or(Ok(vec![0.0; columns]), |it| widened(&it))?;
    let shifted = scaled(true).zip(shifts.iter().cycle()).map(|(x, shift)| x + shift);
    layer_norm_half(resources, &x, weight, bias, epsilon, &mut out)?;
    assert_rounded(&out, &Vec::from_iter(shifted), 1e-5)
}

fn check_random_sizes<T: Float>(device: &Device, resources: &dyn GpuResources) -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    for columns in [sizes(rng, 2048, 6, 20_000), vec![128, 256, 1024, 1025, 4104]].concat() {
        let rows = rng.usize(1..=2 + 20 / (1 + columns / 256));
        let (x, affine) =
            (random(device, rng, [rows, columns])?, random(device, rng, [2, columns])?);
        let given = [0, 1].map(|at| affine.row(at).ok().filter(|_| rng.bool()));
        check::<T>(resources, x.view(), given, 1e-5, device.zeros(x.shape())?.view_mut())?;
    }
    let (none, mut out) = (device.zeros::<T>([0, 5])?, device.zeros([0, 5])?);
    check(resources, none.view(), [None; 2], 1e-5, out.view_mut())
}

#[test]
fn random_sizes() {
    on_each_device(check_random_sizes::<f16>);
    on_each_device(check_random_sizes::<bf16>);
}

fn check_extreme_rows<T: Float>(device: &Device, resources: &dyn GpuResources) -> Result<()> {
    // What is beyond `f16` becomes an infinity or 0.
    let patterns: [fn(usize) -> f64; 13] = [
        |i| 60_000.0 + 32.0 * (i % 3) as f64,
        |i| if i == 0 { 3e4 } else { (i % 2) as f64 },
        |i| if i % 2 == 0 { 3e38 } else { -2e38 },
        |i| 1e20 * (i % 4) as f64,
        |_| 3e38,
        |i| 6e-8 * (i % 3) as f64,
        |i| 1e-25 * (i * i % 11) as f64,
        |i| 1e-40 * (i % 3) as f64,
        |_| 0.0,
        |i| if i % 2 == 0 { f64::NEG_INFINITY } else { 1.0 },
        |_| f64::NEG_INFINITY,
        |i| if i == 3 { f64::INFINITY } else { 1.0 },
        |i| if i == 4 { f64::NAN } else { 1.0 },
    ];
    for (columns, epsilon) in [(5, 0.0), (40, 1e-5), (40, f32::INFINITY), (2056, 0.0)] {
        let x =
            filled(device, [patterns.len(), columns], |at| patterns[at / columns](at % columns))?;
        check::<T>(resources, x.view(), [None; 2], epsilon, device.zeros(x.shape())?.view_mut())?;
    }
    Ok(())
}

#[test]
fn extreme_rows() {
    on_each_device(check_extreme_rows::<f16>);
    on_each_device(check_extreme_rows::<bf16>);
}

#[test]
fn any_strides() {
    on_each_device(|device, resources| {
        let table = random::<f16, 2>(device, &mut Rng::with_seed(2), [600, 3])?;
        let (x, mut out) = (table.transpose().slice_axis(1, .., -1)?, device.zeros([3, 1200])?);
        check(resources, x, [Some(x.row(1)?), Some(x.row(2)?)], 0.1, out.slice_axis_mut(1, .., 2)?)
    });
}

#[test]
fn bad_arguments_are_refused() {
    on_each_device(|device, resources| {
        let (x, short) = (device.zeros::<f16>([2, 3])?, device.zeros(2)?);
        let (mut out, mut other) = (device.zeros([2, 3])?, device.zeros([3, 2])?);
        let short = Some(short.view());
        assert_refused(softmax_half(resources, &x, &mut other), "the output has shape [3, 2]");
        assert_refused(rms_norm(resources, &x, None, 0.0, &mut other), "has shape [3, 2]");
        assert_refused(rms_norm(resources, &x, short, 0.0, &mut out), "the weight has 2");
        assert_refused(rms_norm(resources, &x, None, -1.0, &mut out), "epsilon is -1");
        assert_refused(
            layer_norm_half(resources, &x, None, short, 0.0, &mut out),
            "the bias has 2",
        );
        Ok(())
    });
}
