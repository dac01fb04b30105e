//! The kernels whose threads never wait for each other.

use std::f32::consts::FRAC_1_SQRT_2;
use std::hint::black_box;

use anyhow::Result;
use chalco::prelude::*;
use chalco_bench::suite;
use rayon::prelude::*;

use super::{Times, race, uniform};

pub fn saxpy(cpu: &Device) -> Result<Times> {
    let n = 1 << 24;
    let (a, x) = (black_box(2.0), uniform(n, 0.0, 1.0));
    let device_x = cpu.upload(&x)?;
    race(
        cpu.zeros(n)?,
        |y| suite::saxpy(cpu.grid(n / 256, 256), a, &device_x, y),
        |y| y.par_iter_mut().zip(&x).for_each(|(y, x)| *y += a * x),
    )
}

pub fn jacobi(cpu: &Device) -> Result<Times> {
    let side = black_box(4096);
    let src = uniform(side * side, 0.0, 1.0);
    let device_src = cpu.upload(&src)?.reshape([side, side])?;
    let relax = |(above, dst): (usize, &mut [f32])| {
        let [up, row, down] = [0, 1, 2].map(|i| &src[(above + i) * side..][..side]);
        for j in 1..side - 1 {
            dst[j] = 0.25 * (up[j] + down[j] + row[j - 1] + row[j + 1]);
        }
    };
    race(
        cpu.zeros([side, side])?,
        |dst| suite::jacobi(cpu.grid([side / 32, side / 8], [32, 8]), &device_src, dst),
        |dst| dst[side..(side - 1) * side].par_chunks_mut(side).enumerate().for_each(relax),
    )
}

pub fn mandelbrot(cpu: &Device) -> Result<Times> {
    let (side, limit) = black_box((1024, 256));
    let fill_row = |(i, row): (usize, &mut [i32])| {
        for (j, steps) in row.iter_mut().enumerate() {
            let [cr, ci] = [(j, 2.0), (i, 1.5)].map(|(k, by)| 3.0 * k as f64 / side as f64 - by);
            let (mut zr, mut zi, mut n) = (0.0, 0.0, 0);
            while n < limit && zr * zr + zi * zi <= 4.0 {
                (zr, zi, n) = (zr * zr - zi * zi + cr, 2.0 * zr * zi + ci, n + 1);
            }
            *steps = n;
        }
    };
    race(
        cpu.zeros([side, side])?,
        |image| suite::mandelbrot(cpu.grid([side / 32, side / 8], [32, 8]), limit, image),
        |image| image.par_chunks_mut(side).enumerate().for_each(fill_row),
    )
}

pub fn black_scholes(cpu: &Device) -> Result<Times> {
    let n = 1 << 22;
    let (rate, vol) = black_box((0.02f32, 0.3f32));
    let inputs = (uniform(n, 5.0, 30.0), uniform(n, 1.0, 100.0), uniform(n, 0.25, 9.25));
    let (spot, strike) = (cpu.upload(&inputs.0)?, cpu.upload(&inputs.1)?);
    let years = cpu.upload(&inputs.2)?;
    let normal_cdf = |d: f32| 0.5 * libm::erfcf(-d * FRAC_1_SQRT_2);
    let price = |(spot, strike, years): (&f32, &f32, &f32)| {
        let spread = vol * years.sqrt();
        let d1 = ((spot / strike).ln() + (rate + 0.5 * vol * vol) * years) / spread;
        spot * normal_cdf(d1) - strike * (-rate * years).exp() * normal_cdf(d1 - spread)
    };
    race(
        cpu.zeros(n)?,
        |call| {
            suite::black_scholes(cpu.grid(n / 256, 256), rate, vol, &spot, &strike, &years, call)
        },
        |call| inputs.par_iter().zip(call).for_each(|(option, call)| *call = price(option)),
    )
}
