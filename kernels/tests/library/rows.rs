//! Softmax and layer norm against sums in `f64`.

use chalco::Result;
use chalco::prelude::*;
use chalco_kernels::{layer_norm, softmax};
use fastrand::Rng;

use crate::harness::{assert_refused, on_each_device, sizes};
use crate::numbers::assert_same;

const EPSILON: f32 = 1e-5;
const INF: f32 = f32::INFINITY;

fn check_softmax(resources: &dyn GpuResources, x: &impl Array<f32, 2>) -> Result<()> {
    let mut out = x.device().zeros(x.shape())?;
    softmax(resources, x, &mut out)?;
    assert_rows(x, &out, 1e-38, |row| {
        let top = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let total: f64 = row.iter().map(|x| (x - top).exp()).sum();
        row.iter().map(|x| (x - top).exp() / total).collect()
    })
}

fn check_layer_norm(
    resources: &dyn GpuResources,
    x: &impl Array<f32, 2>,
    weight: Option<View<'_, f32>>,
    bias: Option<View<'_, f32>>,
) -> Result<()> {
    let mut out = x.device().zeros(x.shape())?;
    layer_norm(resources, x, weight, bias, EPSILON, &mut out)?;
    let columns = x.shape()[1];
    let weight = weight.map_or(Ok(vec![1.0; columns]), |weight| weight.to_vec())?;
    let bias = bias.map_or(Ok(vec![0.0; columns]), |bias| bias.to_vec())?;
    assert_rows(x, &out, 1e-6, |row| {
        let mean = row.iter().sum::<f64>() / columns as f64;
        let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / columns as f64;
        let deviation = (variance + f64::from(EPSILON)).sqrt();
        let one =
            |i: usize| (row[i] - mean) / deviation * f64::from(weight[i]) + f64::from(bias[i]);
        (0..columns).map(one).collect()
    })
}

/// Asserts that each row of `out` is what `reference` makes of that row of `x`, give or take `slack`
/// and a few roundings.
fn assert_rows(
    x: &impl Array<f32, 2>,
    out: &impl Array<f32, 2>,
    slack: f64,
    reference: impl Fn(&[f64]) -> Vec<f64>,
) -> Result<()> {
    let wide: Vec<f64> = x.to_vec()?.into_iter().map(f64::from).collect();
    let expected = wide.chunks(x.shape()[1].max(1)).flat_map(reference);
    for (at, (found, expected)) in out.to_vec()?.into_iter().zip(expected).enumerate() {
        let close = (f64::from(found) - expected).abs() <= slack + 2e-6 * expected.abs();
        let agree = close || found.is_nan() && expected.is_nan();
        assert!(agree, "{:?}, element {at}: {found} is not {expected}", x.shape());
    }
    Ok(())
}

fn random(device: &Device, rng: &mut Rng, len: usize) -> Result<DeviceBuffer<f32>> {
    device.upload(&(0..len).map(|_| 4.0 * rng.f32() - 2.0).collect::<Vec<_>>())
}

#[test]
fn random_sizes() {
    on_each_device(|device, resources| {
        let mut rng = Rng::with_seed(1);
        for columns in
            [sizes(&mut rng, 512, 16, 40_000), vec![64, 65, 16_384, 16_385, 32_768, 32_769]]
                .concat()
        {
            let rows = rng.usize(1..=2 + 600 / columns.max(1));
            let x = random(device, &mut rng, rows * columns)?.reshape([rows, columns])?;
            check_softmax(resources, &x)?;
            let weight = random(device, &mut rng, columns)?;
            let bias = random(device, &mut rng, columns)?;
            let (weight, bias) =
                (rng.bool().then(|| weight.view()), rng.bool().then(|| bias.view()));
            check_layer_norm(resources, &x, weight, bias)?;
        }
        let none = device.zeros([0, 5])?;
        check_softmax(resources, &none)?;
        check_layer_norm(resources, &none, None, None)
    });
}

#[test]
fn extreme_rows() {
    let patterns: [fn(usize) -> f32; 9] = [
        |i| 1e7 + (i % 3) as f32,
        |i| -1e4 - (i % 5) as f32,
        |i| if i == 0 { 1e6 } else { i as f32 % 2.0 },
        |i| 1e30 * (i % 4) as f32,
        |_| 0.1,
        |i| if i % 2 == 0 { -INF } else { 1.0 },
        |_| -INF,
        |i| if i == 3 { INF } else { 1.0 },
        |i| if i == 4 { f32::NAN } else { 1.0 },
    ];
    on_each_device(|device, resources| {
        for columns in [5, 700, 16_400] {
            let host: Vec<f32> = patterns.iter().flat_map(|row| (0..columns).map(row)).collect();
            let x = device.upload(&host)?.reshape([patterns.len(), columns])?;
            check_softmax(resources, &x)?;
            check_layer_norm(resources, &x, None, None)?;
        }
        Ok(())
    });
}

/// Rows whose squares, sums, offsets or reciprocal deviations are beyond `f32`, or whose means lie
/// between neighbouring `f32`s. Even the elements nearest to the mean must keep their digits.
#[test]
fn layer_norm_keeps_its_digits_at_any_size() {
    let patterns: [fn(usize) -> f32; 10] = [
        |i| if i == 1 { f32::MAX } else { f32::MIN },
        |i| if i % 2 == 0 { 3e38 } else { -2e38 },
        |_| 3e38,
        |i| 1e-45 * (i % 3) as f32,
        |i| 1e-25 * (i * i % 11) as f32,
        |i| if i == 2 { 16_777_215.0 } else { 16_777_214.0 },
        |i| 1e19 * (1.0 + (i % 7) as f32 * f32::EPSILON),
        |i| if i < 16_384 { (i % 2) as f32 } else { 1e4 },
        |i| (i * 7919 % 1009) as f32 / 8.0 - 60.0,
        |_| 0.0,
    ];
    on_each_device(|device, resources| {
        for (columns, epsilon) in
            [(3, 0.0), (7, 0.0), (40, 1e-40), (40, INF), (703, 0.0), (32_771, 0.0)]
        {
            let host: Vec<f32> = patterns.iter().flat_map(|row| (0..columns).map(row)).collect();
            let x = device.upload(&host)?.reshape([patterns.len(), columns])?;
            let mut out = device.zeros(x.shape())?;
            layer_norm(resources, &x, None, None, epsilon, &mut out)?;
            for (row, found) in host.chunks(columns).zip(out.to_vec()?.chunks(columns)) {
                let offsets = || row.iter().map(|&x| f64::from(x) - f64::from(row[0]));
                let mean = offsets().sum::<f64>() / columns as f64;
                let variance = offsets().map(|x| (x - mean).powi(2)).sum::<f64>() / columns as f64;
                for (offset, &found) in offsets().zip(found) {
                    let expected = (offset - mean) / (variance + f64::from(epsilon)).sqrt();
                    let close =
                        (f64::from(found) - expected).abs() <= 3e-7 * expected.abs() + 1e-30;
                    let agree = close || found.is_nan() && expected.is_nan();
                    assert!(agree, "{columns} from {:?}: {found} is not {expected}", &row[..3]);
                }
            }
        }
        Ok(())
    });
}

#[test]
fn any_strides() {
    on_each_device(|device, resources| {
        let table = random(device, &mut Rng::with_seed(2), 600 * 3)?.reshape([600, 3])?;
        let x = table.transpose().slice_axis(1, .., -1)?;
        check_softmax(resources, &x)?;
        check_layer_norm(resources, &x, Some(x.row(1)?), Some(x.row(2)?))
    });
}

#[test]
fn each_device_and_layout_gives_the_same_bits() {
    for columns in [24, 200, 700] {
        let first = std::cell::OnceCell::new();
        on_each_device(|device, resources| {
            let x = random(device, &mut Rng::with_seed(3), 3 * columns)?.reshape([3, columns])?;
            let (weight, bias) = (Some(x.row(1)?), Some(x.row(2)?));
            for step in [1, -2] {
                let mut room = device.zeros([6, columns * isize::unsigned_abs(step)])?;
                let mut out = room.slice_axis_mut(1, .., step)?;
                softmax(resources, &x, &mut out.slice_mut(..3)?)?;
                layer_norm(resources, &x, weight, bias, EPSILON, &mut out.slice_mut(3..)?)?;
                let found = out.to_vec()?;
                assert_same(&found, first.get_or_init(|| found.clone()));
            }
            Ok(())
        });
    }
}

#[test]
fn bad_arguments_are_refused() {
    on_each_device(|device, resources| {
        let (x, short) = (device.zeros([2, 3])?, device.zeros(2)?);
        let (mut out, mut other) = (device.zeros([2, 3])?, device.zeros([3, 2])?);
        assert_refused(softmax(resources, &x, &mut other), "the output has shape [3, 2]");
        assert_refused(layer_norm(resources, &x, None, None, 0.0, &mut other), "has shape [3, 2]");
        let mut run =
            |weight, bias, epsilon| layer_norm(resources, &x, weight, bias, epsilon, &mut out);
        assert_refused(
            run(Some(short.view()), None, 0.0),
            "the weight has 2 elements, but each row has 3",
        );
        assert_refused(run(None, Some(short.view()), 0.0), "the bias has 2 elements");
        assert_refused(run(None, None, f32::NAN), "epsilon is NaN");
        Ok(())
    });
}
