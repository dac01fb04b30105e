//! The kernels of `varied.py`. Sizes are ragged wherever the kernel allows it.

use std::f64::consts::TAU;

use chalco::prelude::*;
use chalco_bench::varied;

use crate::{assert_close, bytes, integers, on_each_device, table, uniform};

/// The index `offset` away from `at`, kept within `extent`.
fn beside(at: usize, offset: isize, extent: usize) -> usize {
    at.saturating_add_signed(offset).min(extent - 1)
}

#[test]
fn convolve() {
    let (height, width) = (21, 45);
    let (image, weights) = (uniform(1, height * width), uniform(2, 49));
    let expected = table(height, width, |y, x| {
        let terms = table(7, 7, |i, j| {
            let (y, x) = (beside(y, i as isize - 3, height), beside(x, j as isize - 3, width));
            weights[i * 7 + j] * image[y * width + x]
        });
        terms.iter().sum::<f64>()
    });
    on_each_device(|device| {
        let image = device.upload(&image)?.reshape([height, width])?;
        let weights = device.upload(&weights)?.reshape([7, 7])?;
        let mut out = device.zeros([height, width])?;
        varied::convolve(device.grid([2, 2], [32, 16]), &image, &weights, &mut out)?;
        assert_close(&out, &expected, 2e-6)
    });
}

#[test]
fn heat() {
    let shape @ [depth, height, width] = [11, 13, 45];
    let src = uniform(1, depth * height * width);
    let expected = table(depth * height, width, |row, x| {
        let (at, place) = (row * width + x, [row / height, row % height, x]);
        if (0..3).any(|axis| place[axis] == 0 || place[axis] == shape[axis] - 1) {
            return 0.0;
        }
        let bends =
            [height * width, width, 1].map(|to| src[at - to] - 2.0 * src[at] + src[at + to]);
        src[at] + 0.1 * bends.iter().sum::<f32>()
    });
    on_each_device(|device| {
        let (src, mut dst) = (device.upload(&src)?.reshape(shape)?, device.zeros(shape)?);
        varied::heat(device.grid([2, 2], [32, 8]), 0.1, &src, &mut dst)?;
        assert_close(&dst, &expected, 2e-6)
    });
}

#[test]
fn scan() {
    let (height, width) = (3, 700);
    let x = integers(1, height * width, 1000);
    let expected = table(height, width, |i, j| x[i * width..][..=j].iter().sum::<i32>());
    on_each_device(|device| {
        let x = device.upload(&x)?.reshape([height, width])?;
        let mut out = device.zeros([height, width])?;
        varied::scan(device.grid(height, 256), &x, &mut out)?;
        assert_close(&out, &expected, 0.0)
    });
}

fn next_uniform(state: &mut u32) -> f64 {
    *state = state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
    let word = ((*state >> ((*state >> 28) + 4)) ^ *state).wrapping_mul(277_803_737);
    f64::from((((word >> 22) ^ word) >> 8) + 1) / f64::from(1 << 24)
}

#[test]
fn monte_carlo() {
    let seeds = integers(1, 300, i32::MAX);
    let expected = table(1, seeds.len(), |_, path| {
        let (mut state, mut price, mut total) = (seeds[path] as u32, 100.0, 0.0);
        for _ in 0..5 {
            let (u, v) = (next_uniform(&mut state), next_uniform(&mut state));
            for wave in [(TAU * v).cos(), (TAU * v).sin()] {
                price *= (0.01 + 0.1 * (-2.0 * u.ln()).sqrt() * wave).exp();
                total += price;
            }
        }
        f64::max(total / 10.0 - 95.0, 0.0)
    });
    on_each_device(|device| {
        let (seeds, mut payoff) = (device.upload(&seeds)?, device.zeros(seeds.len())?);
        varied::monte_carlo(device.grid(2, 256), 100.0, 95.0, 0.01, 0.1, 5, &seeds, &mut payoff)?;
        assert_close(&payoff, &expected, 1e-5)
    });
}

#[test]
fn kmeans() {
    let count = 300;
    let (points, centres) = (integers(1, 16 * count, 256), integers(2, 64 * 16, 256));
    let distance = |i: usize, centre: usize| -> i32 {
        (0..16).map(|d| (points[d * count + i] - centres[centre * 16 + d]).pow(2)).sum()
    };
    let expected = table(1, count, |_, i| (0..64).min_by_key(|&c| distance(i, c)).unwrap() as f64);
    let floats = |values: &[i32]| Vec::from_iter(values.iter().map(|&value| value as f32));
    on_each_device(|device| {
        let points = device.upload(&floats(&points))?.reshape([16, count])?;
        let centres = device.upload(&floats(&centres))?.reshape([64, 16])?;
        let mut labels = device.zeros(count)?;
        varied::kmeans(device.grid(2, 256), &points, &centres, &mut labels)?;
        assert_close(&labels, &expected, 0.0)
    });
}

#[test]
fn lennard_jones() {
    let (side, cutoff) = (5usize, 2.3);
    let (count, length) = (side.pow(3), side as f64);
    let shake = uniform(1, count * 3);
    let atoms = table(count, 3, |i, axis| {
        (i / side.pow(axis as u32) % side) as f64 + 0.2 * f64::from(shake[i * 3 + axis])
    });
    let force = |i: usize, j: usize, axis: usize| {
        let offset = [0, 1, 2].map(|axis| atoms[i * 3 + axis] - atoms[j * 3 + axis]);
        let offset = offset.map(|d| d - length * (d / length).round());
        let r = offset.iter().map(|d| d * d).sum::<f64>().sqrt();
        if r < cutoff { (48.0 * r.powi(-14) - 24.0 * r.powi(-8)) * offset[axis] } else { 0.0 }
    };
    let others = |i: usize| (1..count).map(move |k| (i + k) % count);
    let expected = table(count, 3, |i, axis| others(i).map(|j| force(i, j, axis)).sum::<f64>());
    let lists: Vec<i32> = (0..count).flat_map(others).map(|j| j as i32).collect();
    on_each_device(|device| {
        let atoms = device.upload(&atoms)?.reshape([count, 3])?;
        let neighbours =
            device.upload(&lists)?.reshape([count, count - 1])?.transpose().try_clone()?;
        let mut forces = device.zeros([count, 3])?;
        varied::lennard_jones(
            device.grid(2, 64),
            length,
            cutoff,
            &atoms,
            &neighbours,
            &mut forces,
        )?;
        assert_close(&forces, &expected, 1e-12)
    });
}

fn best_alignment(query: &[u8], target: &[u8]) -> i32 {
    let mut scores = vec![vec![0; target.len() + 1]; query.len() + 1];
    for (i, a) in query.iter().enumerate() {
        for (j, b) in target.iter().enumerate() {
            let paired = scores[i][j] + if a == b { 3 } else { -2 };
            scores[i + 1][j + 1] =
                paired.max(scores[i][j + 1] - 2).max(scores[i + 1][j] - 2).max(0);
        }
    }
    scores.concat().into_iter().fold(0, i32::max)
}

#[test]
fn smith_waterman() {
    let (pairs, length) = (3, 77);
    let (queries, targets) = (bytes(1, pairs * 256, 4), bytes(2, pairs * length, 4));
    let expected = table(1, pairs, |_, pair| {
        best_alignment(&queries[pair * 256..][..256], &targets[pair * length..][..length])
    });
    on_each_device(|device| {
        let queries = device.upload(&queries)?.reshape([pairs, 256])?;
        let targets = device.upload(&targets)?.reshape([pairs, length])?;
        let mut scores = device.zeros(pairs)?;
        varied::smith_waterman(device.grid(pairs, 256), &queries, &targets, &mut scores)?;
        assert_close(&scores, &expected, 0.0)
    });
}

#[test]
fn sharpen() {
    let shape @ [height, width, _] = [21, 45, 3];
    let image = bytes(1, height * width * 3, 256);
    let expected = table(height * width, 3, |pixel, channel| {
        let at = |i: usize, j: usize| {
            let y = beside(pixel / width, i as isize - 1, height);
            let x = beside(pixel % width, j as isize - 1, width);
            f64::from(image[(y * width + x) * 3 + channel])
        };
        let bell = [0.25, 0.5, 0.25];
        let blurred: f64 = table(3, 3, |i, j| bell[i] * bell[j] * at(i, j)).iter().sum();
        (at(1, 1) + 1.5 * (at(1, 1) - blurred)).round().clamp(0.0, 255.0)
    });
    on_each_device(|device| {
        let (image, mut out) = (device.upload(&image)?.reshape(shape)?, device.zeros(shape)?);
        varied::sharpen(device.grid([2, 3], [32, 8]), 24, &image, &mut out)?;
        assert_close(&out, &expected, 0.0)
    });
}
