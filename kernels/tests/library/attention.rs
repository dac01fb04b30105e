//! Attention against sums in `f64`.

use chalco::Result;
use chalco::prelude::*;
use chalco_kernels::{Mask, attention};
use fastrand::Rng;

use crate::floats::{Float, assert_rounded, filled, random, widened};
use crate::harness::{assert_refused, on_each_device};

/// The mean of the values for one query. There is a row of `values` for each row of `keys`.
pub fn attend(query: &[f64], keys: &[f64], values: &[f64], scale: f32) -> Vec<f64> {
    let score = |key: &[f64]| query.iter().zip(key).map(|(a, b)| a * b).sum::<f64>();
    let scores = Vec::from_iter(keys.chunks(query.len()).map(score));
    let peak = scores.iter().copied().fold(f64::MIN, f64::max);
    let (mut total, mut sums) = (0.0, vec![0.0; query.len()]);
    for (score, value) in scores.iter().zip(values.chunks(query.len())) {
        let weight = ((score - peak) * f64::from(scale)).exp();
        total += weight;
        sums.iter_mut().zip(value).for_each(|(sum, value)| *sum += weight * value);
    }
    sums.iter().map(|sum| if total == 0.0 { 0.0 } else { sum / total }).collect()
}

fn check<T: Float>(
    resources: &dyn GpuResources,
    mask: Mask,
    [q, k, v]: [View<'_, T, 4>; 3],
    scale: f32,
    mut out: ViewMut<'_, T, 4>,
) -> Result<()> {
    out.fill(T::near(7.0))?;
    attention(resources, mask, &q, &k, &v, scale, &mut out)?;
    let ([_, heads, queries, dim], [_, shared, keys, _]) = (q.shape(), k.shape());
    let (q, k, v) = (widened(&q)?, widened(&k)?, widened(&v)?);
    let expected = q.chunks(dim).enumerate().flat_map(|(row, query)| {
        let hidden = if mask == Mask::Causal { queries - 1 - row % queries } else { 0 };
        let first = row / queries / (heads / shared) * keys;
        let seen = first * dim..(first + keys.saturating_sub(hidden)) * dim;
        attend(query, &k[seen.clone()], &v[seen], scale)
    });
    // Each weight is rounded to `T`, and no value is above 2.
    assert_rounded(&out, &Vec::from_iter(expected), T::EPSILON)
}

fn check_random<T: Float>(
    (device, resources): (&Device, &dyn GpuResources),
    rng: &mut Rng,
    mask: Mask,
    [sequences, shared, group]: [usize; 3],
    [queries, keys, dim]: [usize; 3],
) -> Result<()> {
    let q = random::<T, 4>(device, rng, [sequences, shared * group, queries, dim])?;
    let [k, v] = [(); 2].map(|()| random(device, rng, [sequences, shared, keys, dim]));
    let (scale, mut out) = ((dim as f32).powf(-0.5), device.zeros(q.shape())?);
    check(resources, mask, [q.view(), k?.view(), v?.view()], scale, out.view_mut())
}

#[test]
fn random_sizes() {
    on_each_device(|device, resources| {
        let (on, rng) = ((device, resources), &mut Rng::with_seed(1));
        // The longest go round each ring of a GPU's pipeline. A debug build is slow on the CPU.
        let longest = if device.is_gpu() { 700 } else { 280 };
        for dim in [64, 128, 256].repeat(2) {
            for check in [check_random::<f16>, check_random::<bf16>] {
                let mask = if rng.bool() { Mask::Causal } else { Mask::None };
                let heads = [1, 1, rng.usize(1..=2)];
                let lengths = [rng.usize(1..280), rng.usize(1..longest), dim];
                check(on, rng, mask, heads, lengths)?;
            }
        }
        Ok(())
    });
}

#[test]
fn lengths_at_the_edges_of_tiles() {
    on_each_device(|device, resources| {
        let (on, rng) = ((device, resources), &mut Rng::with_seed(2));
        // In the last three, the first queries see no key.
        for [queries, keys] in
            [[1, 1], [64, 64], [65, 65], [2, 128], [3, 129], [2, 129], [2, 1], [70, 3], [5, 0]]
        {
            for mask in [Mask::None, Mask::Causal] {
                check_random::<f16>(on, rng, mask, [1, 1, 1], [queries, keys, 64])?;
            }
        }
        check_random::<bf16>(on, rng, Mask::Causal, [1, 1, 1], [129, 129, 128])?;
        check_random::<f16>(on, rng, Mask::Causal, [1, 1, 1], [64, 200, 128])?;
        check_random::<f16>(on, rng, Mask::Causal, [1, 1, 1], [2, 65, 256])
    });
}

#[test]
fn grouped_heads_of_several_sequences() {
    on_each_device(|device, resources| {
        let (on, rng) = ((device, resources), &mut Rng::with_seed(3));
        // More than one band of heads, with two tiles of queries in each.
        check_random::<f16>(on, rng, Mask::Causal, [3, 2, 3], [66, 5, 64])?;
        // On a GPU these take a second launch.
        let sequences = if device.is_gpu() { 65_537 } else { 2 };
        check_random::<f16>(on, rng, Mask::None, [sequences, 1, 1], [1, 2, 64])?;
        for (heads, queries) in [([0, 2, 2], 3), ([2, 0, 1], 3), ([2, 1, 0], 3), ([1, 1, 1], 0)] {
            check_random::<bf16>(on, rng, Mask::None, heads, [queries, 3, 64])?;
        }
        Ok(())
    });
}

#[test]
fn any_strides() {
    on_each_device(|device, resources| {
        let rng = &mut Rng::with_seed(4);
        // As one product leaves them: each token's queries, keys and values side by side.
        let fused = random::<f16, 4>(device, rng, [2, 9, 4, 64])?;
        let heads = |range| fused.view().permute([0, 2, 1, 3])?.slice_axis(1, range, 1);
        let (q, k, v) = (heads(0..2)?, heads(2..3)?, heads(3..4)?);
        let mut out = device.zeros([2, 9, 2, 64])?;
        check(resources, Mask::Causal, [q, k, v], 0.1, out.view_mut().permute([0, 2, 1, 3])?)?;

        let wide = random::<f16, 4>(device, rng, [2, 1, 9, 131])?;
        let unaligned = wide.slice_axis(3, 1..65, 1)?.slice_axis(2, .., -1)?;
        let (spread, mut out) = (wide.slice_axis(3, ..128, -2)?, device.zeros([2, 1, 64, 9])?);
        for inputs in [[unaligned, spread, unaligned], [spread, unaligned, spread]] {
            check(resources, Mask::None, inputs, 0.1, out.view_mut().permute([0, 1, 3, 2])?)?;
        }
        Ok(())
    });
}

#[test]
fn extreme_scores() {
    const SHAPE: [usize; 4] = [1, 1, 70, 64];
    on_each_device(|device, resources| {
        let (rng, mut out) = (&mut Rng::with_seed(5), device.zeros(SHAPE)?);
        let v = random::<f16, 4>(device, rng, SHAPE)?;
        let mut run = |q: &dyn Fn(usize) -> f64, k: &dyn Fn(usize) -> f64| {
            let (q, k) = (filled(device, SHAPE, q)?, filled(device, SHAPE, k)?);
            check(resources, Mask::Causal, [q.view(), k.view(), v.view()], 0.3, out.view_mut())
        };
        let one = |row: usize, odd: f64| move |at: usize| if at == row * 64 { odd } else { 0.5 };
        // Scores of up to 2e11, whose sums are exact.
        run(&|at| if at / 64 % 2 == 0 { 49152.0 } else { -49152.0 }, &|at| {
            (at / 64 % 7 * 8192) as f64
        })?;
        run(&one(3, f64::NAN), &|_| 1.0)?;
        // Earlier queries don't see these keys.
        run(&|_| 1.0, &one(30, f64::NAN))?;
        run(&|_| 1.0, &one(66, f64::INFINITY))?;
        // The first query sees nothing else.
        run(&|_| 1.0, &one(0, f64::NEG_INFINITY))
    });
}

#[test]
fn bad_arguments_are_refused() {
    on_each_device(|device, resources| {
        let refused = |[q, k, v, out]: [[usize; 4]; 4], scale, reason| -> Result<()> {
            let [q, k, v] = [q, k, v].map(|shape| device.zeros::<f16>(shape).unwrap());
            let mut out = filled(device, out, |_| 7.0)?;
            assert_refused(attention(resources, Mask::None, &q, &k, &v, scale, &mut out), reason);
            assert_rounded(&out, &vec![7.0; out.len()], 0.0)
        };
        let (good, longer) = ([1, 3, 2, 64], [1, 3, 5, 64]);
        refused([good, good, good, longer], 1.0, "but the output has [1, 3, 5, 64]")?;
        refused([good, good, longer, good], 1.0, "but the values have [1, 3, 5, 64]")?;
        for other in [[2, 3, 2, 64], [1, 3, 2, 128]] {
            refused([good, other, other, good], 1.0, "differ in their first or last axis")?;
        }
        for other in [[1, 2, 2, 64], [1, 0, 2, 64]] {
            refused([good, other, other, good], 1.0, "3 heads of queries can't be shared out")?;
        }
        refused([[1, 1, 1, 80]; 4], 1.0, "a head has 80 elements, not 64, 128 or 256")?;
        for scale in [0.0, -1.0, f32::NAN, f32::MAX] {
            refused([good; 4], scale, "but must be in (0, 1e38]")?;
        }
        Ok(())
    });
}
