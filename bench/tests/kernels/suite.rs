//! The kernels of `suite.py`. Sizes are ragged wherever the kernel allows it.

use chalco::prelude::*;
use chalco_bench::suite;

use crate::{assert_close, integers, on_each_device, table, uniform};

#[test]
fn saxpy() {
    let (x, y) = (uniform(1, 1000), uniform(2, 1000));
    let expected = table(1, 1000, |_, i| 2.0 * x[i] + y[i]);
    on_each_device(|device| {
        let mut y = device.upload(&y)?;
        suite::saxpy(device.grid(4, 256), 2.0, &device.upload(&x)?, &mut y)?;
        assert_close(&y, &expected, 0.0)
    });
}

#[test]
fn jacobi() {
    let (height, width) = (21, 45);
    let src = uniform(1, height * width);
    let at = |i: usize, j: usize| src[i * width + j];
    let expected = table(height, width, |i, j| {
        let is_inner = (1..height - 1).contains(&i) && (1..width - 1).contains(&j);
        if is_inner {
            (at(i - 1, j) + at(i + 1, j) + at(i, j - 1) + at(i, j + 1)) / 4.0
        } else {
            0.0
        }
    });
    on_each_device(|device| {
        let src = device.upload(&src)?.reshape([height, width])?;
        let mut dst = device.zeros([height, width])?;
        suite::jacobi(device.grid([2, 3], [32, 8]), &src, &mut dst)?;
        assert_close(&dst, &expected, 0.0)
    });
}

#[test]
fn transpose() {
    let (height, width) = (70, 45);
    let src = uniform(1, height * width);
    let expected = table(width, height, |j, i| src[i * width + j]);
    on_each_device(|device| {
        let src = device.upload(&src)?.reshape([height, width])?;
        let mut dst = device.zeros([width, height])?;
        suite::transpose(device.grid([2, 3], [32, 8]), &src, &mut dst)?;
        assert_close(&dst, &expected, 0.0)
    });
}

#[test]
fn total() {
    let x = uniform(1, 10_007);
    let expected = x.iter().copied().map(f64::from).sum();
    on_each_device(|device| {
        let mut out = device.zeros(1)?;
        suite::total(device.grid(3, 256), &device.upload(&x)?, &mut out)?;
        assert_close(&out, &[expected], 2e-6)
    });
}

#[test]
fn histogram() {
    let keys = integers(1, 10_007, 256);
    let expected = table(1, 256, |_, bin| keys.iter().filter(|&&k| k == bin as i32).count() as f64);
    on_each_device(|device| {
        let mut bins = device.zeros(256)?;
        suite::histogram(device.grid(3, 256), &device.upload(&keys)?, &mut bins)?;
        assert_close(&bins, &expected, 0.0)
    });
}

type Matrix = DeviceBuffer<f32, 2>;

fn check_product(
    [height, depth, width]: [usize; 3],
    multiply: impl Fn(&Device, &Matrix, &Matrix, &mut Matrix) -> chalco::Result<()>,
) {
    let (a, b) = (uniform(1, height * depth), uniform(2, depth * width));
    let expected = table(height, width, |i, j| {
        (0..depth).map(|k| f64::from(a[i * depth + k]) * f64::from(b[k * width + j])).sum::<f64>()
    });
    on_each_device(|device| {
        let a = device.upload(&a)?.reshape([height, depth])?;
        let b = device.upload(&b)?.reshape([depth, width])?;
        let mut c = device.zeros([height, width])?;
        multiply(device, &a, &b, &mut c)?;
        assert_close(&c, &expected, 1e-5)
    });
}

#[test]
fn matmul_shared() {
    check_product([96, 128, 64], |device, a, b, c| {
        suite::matmul_shared(device.grid([2, 3], [32, 32]), a, b, c)
    });
}

#[test]
fn matmul_registers() {
    check_product([384, 24, 256], |device, a, b, c| {
        suite::matmul_registers(device.grid([2, 3], 256), a, b, c)
    });
}

#[test]
fn nbody() {
    let count = 512;
    let bodies = uniform(1, count * 4);
    let at = |body: usize, field: usize| f64::from(bodies[body * 4 + field]);
    let pull = |i: usize, j: usize, axis: usize| {
        let offset = [0, 1, 2].map(|axis| at(j, axis) - at(i, axis));
        let square = offset.iter().map(|d| d * d).sum::<f64>() + 0.01;
        at(j, 3) * offset[axis] / (square * square.sqrt())
    };
    let expected = table(count, 3, |i, axis| (0..count).map(|j| pull(i, j, axis)).sum::<f64>());
    on_each_device(|device| {
        let bodies = device.upload(&bodies)?.reshape([count, 4])?;
        let mut accel = device.zeros([count, 3])?;
        suite::nbody(device.grid(2, 256), &bodies, &mut accel)?;
        assert_close(&accel, &expected, 1e-5)
    });
}

#[test]
fn black_scholes() {
    let (rate, vol, count) = (0.02, 0.3, 1000);
    let [spot, strike, years] =
        [(1, 25.0, 5.0), (2, 99.0, 1.0), (3, 9.0, 0.25)].map(|(seed, span, least)| {
            Vec::from_iter(uniform(seed, count).iter().map(|u| u * span + least))
        });
    let normal_cdf = |d: f64| 0.5 * libm::erfc(-d / 2f64.sqrt());
    let expected = table(1, count, |_, i| {
        let [spot, strike, years] = [spot[i], strike[i], years[i]].map(f64::from);
        let spread = vol * years.sqrt();
        let d1 = ((spot / strike).ln() + (rate + 0.5 * vol * vol) * years) / spread;
        spot * normal_cdf(d1) - strike * (-rate * years).exp() * normal_cdf(d1 - spread)
    });
    on_each_device(|device| {
        let (spot, strike) = (device.upload(&spot)?, device.upload(&strike)?);
        let (years, mut call) = (device.upload(&years)?, device.zeros(count)?);
        let (launch, rate, vol) = (device.grid(4, 256), rate as f32, vol as f32);
        suite::black_scholes(launch, rate, vol, &spot, &strike, &years, &mut call)?;
        assert_close(&call, &expected, 2e-6)
    });
}

/// The limit is too low for a fused multiply-add's rounding to grow into another count.
#[test]
fn mandelbrot() {
    let (height, width, limit) = (21, 45, 24);
    let expected = table(height, width, |i, j| {
        let (x, y) = (j as f64 / width as f64, i as f64 / height as f64);
        let c = Complex::new(3.0 * x - 2.0, 3.0 * y - 1.5);
        let orbit = std::iter::successors(Some(Complex::ZERO), |z| Some(z * z + c));
        orbit.take(limit).take_while(|z: &Complex<f64>| z.norm_sqr() <= 4.0).count() as f64
    });
    on_each_device(|device| {
        let mut image = device.zeros([height, width])?;
        suite::mandelbrot(device.grid([2, 3], [32, 8]), limit as i32, &mut image)?;
        assert_close(&image, &expected, 0.0)
    });
}

#[test]
fn softmax() {
    let (height, width) = (21, 77);
    let x = uniform(1, height * width);
    let weight = |i: usize, j: usize| f64::from(x[i * width + j]).exp();
    let expected =
        table(height, width, |i, j| weight(i, j) / (0..width).map(|k| weight(i, k)).sum::<f64>());
    on_each_device(|device| {
        let x = device.upload(&x)?.reshape([height, width])?;
        let mut out = device.zeros([height, width])?;
        suite::softmax(device.grid(3, 256), &x, &mut out)?;
        assert_close(&out, &expected, 2e-6)
    });
}

#[test]
fn spmv() {
    let (height, width) = (21, 50);
    let starts: Vec<i32> = (0..=height as i32).map(|row| 2 * row * (row - 1)).collect();
    let entries = starts[height] as usize;
    let (cols, values) = (integers(1, entries, width as i32), uniform(2, entries));
    let x = uniform(3, width);
    let expected = table(1, height, |_, row| {
        let terms = starts[row] as usize..starts[row + 1] as usize;
        terms.map(|k| f64::from(values[k]) * f64::from(x[cols[k] as usize])).sum::<f64>()
    });
    on_each_device(|device| {
        let (starts, cols) = (device.upload(&starts)?, device.upload(&cols)?);
        let (values, x) = (device.upload(&values)?, device.upload(&x)?);
        let mut y = device.zeros(height)?;
        suite::spmv(device.grid(3, 256), &starts, &cols, &values, &x, &mut y)?;
        assert_close(&y, &expected, 2e-6)
    });
}
