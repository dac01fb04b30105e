//! The kernels of `everyday.py`, at ragged sizes.

use chalco::prelude::*;
use chalco_bench::everyday;

use crate::{assert_close, bytes, integers, on_each_device, table, uniform};

fn dot(a: impl IntoIterator<Item = f32>, b: impl IntoIterator<Item = f32>) -> f64 {
    a.into_iter().zip(b).map(|(a, b)| f64::from(a) * f64::from(b)).sum()
}

#[test]
fn naive_product() {
    let (height, inner, width) = (37, 20, 11);
    let (a, b) = (uniform(1, height * inner), uniform(2, inner * width));
    let expected = table(height, width, |i, j| {
        dot(a[i * inner..][..inner].iter().copied(), b[j..].iter().step_by(width).copied())
    });
    on_each_device(|device| {
        let a = device.upload(&a)?.reshape([height, inner])?;
        let (b, mut c) =
            (device.upload(&b)?.reshape([inner, width])?, device.zeros([height, width])?);
        everyday::naive_product(device.grid([3, 10], [4, 4]), &a, &b, &mut c)?;
        assert_close(&c, &expected, 1e-6)
    });
}

#[test]
fn bitonic_steps_sort() {
    let mut expected = uniform(1, 256);
    let values = expected.clone();
    expected.sort_by(f32::total_cmp);
    on_each_device(|device| {
        let mut a = device.upload(&values)?;
        for (k, j) in (1..=8).flat_map(|k| (0..k).rev().map(move |j| (k, j))) {
            everyday::bitonic_step(device.grid(8, 32), 1 << j, 1 << k, &mut a)?;
        }
        assert_eq!(a.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn rotate() {
    let (height, width, (cos, sin)) = (9, 14, (0.96, 0.28));
    let src = uniform(1, height * width * 3);
    let expected = table(height * width, 3, |pixel, channel| {
        let (dx, dy) = ((pixel % width) as f64 - 7.0, (pixel / width) as f64 - 4.0);
        let (u, v) = (cos * dx - sin * dy + 7.0, sin * dx + cos * dy + 4.0);
        let corners = table(2, 2, |down, across| {
            let (x, y) = (u.floor() + across as f64, v.floor() + down as f64);
            let at = (y as usize).min(height - 1) * width + (x as usize).min(width - 1);
            f64::from(src[at * 3 + channel]) * (1.0 - (u - x).abs()) * (1.0 - (v - y).abs())
        });
        corners.iter().sum::<f64>()
    });
    on_each_device(|device| {
        let src = device.upload(&src)?.reshape([height, width, 3])?;
        let mut dst = device.zeros([height, width, 3])?;
        everyday::rotate(device.threads([width, height]), cos as f32, sin as f32, &src, &mut dst)?;
        assert_close(&dst, &expected, 1e-5)
    });
}

#[test]
fn tree_dot() {
    let (a, b) = (uniform(1, 1400), uniform(2, 1400));
    let blocks = a.chunks(256).zip(b.chunks(256));
    let expected: Vec<_> = blocks.map(|(a, b)| dot(a.to_vec(), b.to_vec())).collect();
    on_each_device(|device| {
        let mut partial = device.zeros(6)?;
        everyday::tree_dot(
            device.grid(6, 256),
            &device.upload(&a)?,
            &device.upload(&b)?,
            &mut partial,
        )?;
        assert_close(&partial, &expected, 1e-6)
    });
}

#[test]
fn max_pool() {
    let src = uniform(1, 3 * 10 * 13);
    let expected = table(3 * 5, 7, |row, x| {
        let (plane, y) = (row / 5, row % 5);
        let rows = (2 * y..10).take(3).map(|y| &src[(plane * 10 + y) * 13..][..13]);
        rows.flat_map(|row| row[2 * x..].iter().take(3)).copied().fold(0.0, f32::max)
    });
    on_each_device(|device| {
        let (src, mut dst) = (device.upload(&src)?.reshape([3, 10, 13])?, device.zeros([3, 5, 7])?);
        everyday::max_pool(device.grid(4, 32), 3, 2, &src, &mut dst)?;
        assert_close(&dst, &expected, 0.0)
    });
}

#[test]
fn rms_norm() {
    let (x, gain) = (uniform(1, 3 * 150), uniform(2, 150));
    let expected = table(3, 150, |row, k| {
        let row = &x[row * 150..][..150];
        f64::from(row[k] * gain[k]) / (dot(row.to_vec(), row.to_vec()) / 150.0 + 1e-6).sqrt()
    });
    on_each_device(|device| {
        let (x, mut out) = (device.upload(&x)?.reshape([3, 150])?, device.zeros([3, 150])?);
        everyday::rms_norm(device.grid(3, 64), &x, &device.upload(&gain)?, &mut out)?;
        assert_close(&out, &expected, 1e-6)
    });
}

#[test]
fn search_sorted() {
    let (mut sorted, values) = (uniform(1, 37), uniform(2, 200));
    sorted.sort_by(f32::total_cmp);
    let expected = table(1, 200, |_, i| sorted.partition_point(|&item| item < values[i]) as u32);
    on_each_device(|device| {
        let (sorted, mut out) = (device.upload(&sorted)?, device.zeros(200)?);
        everyday::search_sorted(device.threads(200), &sorted, &device.upload(&values)?, &mut out)?;
        assert_close(&out, &expected, 0.0)
    });
}

#[test]
fn tridiagonal() {
    let (n, systems) = (9, 13);
    let (noise, x) = (uniform(1, n * systems), uniform(2, n * systems));
    let diagonal = table(n, systems, |i, s| 3.0 + noise[i * systems + s]);
    let at = |i: usize, s: usize| if i < n { f64::from(x[i * systems + s]) } else { 0.0 };
    let rhs = table(n, systems, |i, s| {
        diagonal[i * systems + s] * at(i, s) - at(i.wrapping_sub(1), s) - at(i + 1, s)
    });
    on_each_device(|device| {
        let diagonal = device.upload(&diagonal)?.reshape([n, systems])?;
        let rhs = device.upload(&rhs)?.reshape([n, systems])?;
        let (mut scratch, mut found) = (device.zeros([n, systems])?, device.zeros([n, systems])?);
        everyday::tridiagonal(device.threads(systems), &diagonal, &rhs, &mut scratch, &mut found)?;
        assert_close(&found, &table(n, systems, at), 1e-12)
    });
}

#[test]
fn matrix_vector() {
    let (a, x) = (uniform(1, 45 * 28), uniform(2, 28));
    let expected: Vec<_> = a.chunks(28).map(|row| dot(row.to_vec(), x.clone())).collect();
    on_each_device(|device| {
        let (a, mut y) = (device.upload(&a)?.reshape([45, 28])?, device.zeros(45)?);
        everyday::matrix_vector(device.grid(6, 8), &a, &device.upload(&x)?, &mut y)?;
        assert_close(&y, &expected, 1e-6)
    });
}

#[test]
fn life() {
    let (height, width) = (19, 11);
    let src = bytes(1, height * width, 2);
    let expected = table(height, width, |y, x| {
        let cell =
            |dy, dx| src[(y + height + dy - 1) % height * width + (x + width + dx - 1) % width];
        u8::from(matches!(
            (table(3, 3, cell).iter().sum::<f64>() as u8, cell(1, 1)),
            (3, _) | (4, 1)
        ))
    });
    on_each_device(|device| {
        let (src, mut dst) =
            (device.upload(&src)?.reshape([height, width])?, device.zeros([height, width])?);
        everyday::life(device.grid([3, 10], [4, 2]), &src, &mut dst)?;
        assert_close(&dst, &expected, 0.0)
    });
}

#[test]
fn edit_distance() {
    let words = [*b"sitting", *b"kitchen", *b"mittens", *b"abcdefg", *b"kittens"];
    on_each_device(|device| {
        let (words, mut out) =
            (device.upload(words.as_flattened())?.reshape([5, 7])?, device.zeros(5)?);
        everyday::edit_distance(device.threads(5), &words, &device.upload(b"kitten")?, &mut out)?;
        assert_eq!(out.to_vec()?, [3, 2, 2, 6, 1]);
        Ok(())
    });
}

#[test]
fn doubling_scan() {
    let x = integers(1, 1400, 100);
    let expected = table(1, 1400, |_, i| x[i / 256 * 256..=i].iter().sum::<i32>());
    on_each_device(|device| {
        let mut out = device.zeros(1400)?;
        everyday::doubling_scan(device.grid(6, 256), &device.upload(&x)?, &mut out)?;
        assert_close(&out, &expected, 0.0)
    });
}
