//! The CPU device beside plain rayon loops, and its times for the kernels whose threads synchronise.

use std::f32::consts::FRAC_1_SQRT_2;
use std::hint::black_box;

use anyhow::{Result, ensure};
use chalco::prelude::*;
use chalco_bench::suite;
use rayon::prelude::*;

use crate::{median, seconds};

const RUNS: usize = 7;

pub fn report() -> Result<()> {
    let cpu = &Device::cpu();
    println!("{cpu}\n\n{:17} {:>9} {:>9} {:>9}", "(ms)", "chalco", "rayon", "ratio");
    saxpy(cpu)?;
    jacobi(cpu)?;
    mandelbrot(cpu)?;
    black_scholes(cpu)?;
    reductions(cpu)?;
    tiled(cpu)
}

fn saxpy(cpu: &Device) -> Result<()> {
    let n = 1 << 24;
    let (a, x) = (black_box(2.0), uniform(n, 0.0, 1.0));
    let device_x = cpu.upload(&x)?;
    race(
        "saxpy",
        cpu.zeros(n)?,
        |y| suite::saxpy(cpu.grid(n / 256, 256), a, &device_x, y),
        |y| y.par_iter_mut().zip(&x).for_each(|(y, x)| *y += a * x),
    )
}

fn jacobi(cpu: &Device) -> Result<()> {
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
        "jacobi",
        cpu.zeros([side, side])?,
        |dst| suite::jacobi(cpu.grid([side / 32, side / 8], [32, 8]), &device_src, dst),
        |dst| dst[side..(side - 1) * side].par_chunks_mut(side).enumerate().for_each(relax),
    )
}

fn mandelbrot(cpu: &Device) -> Result<()> {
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
        "mandelbrot",
        cpu.zeros([side, side])?,
        |image| suite::mandelbrot(cpu.grid([side / 32, side / 8], [32, 8]), limit, image),
        |image| image.par_chunks_mut(side).enumerate().for_each(fill_row),
    )
}

fn black_scholes(cpu: &Device) -> Result<()> {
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
        "black_scholes",
        cpu.zeros(n)?,
        |call| {
            suite::black_scholes(cpu.grid(n / 256, 256), rate, vol, &spot, &strike, &years, call)
        },
        |call| inputs.par_iter().zip(call).for_each(|(option, call)| *call = price(option)),
    )
}

fn reductions(cpu: &Device) -> Result<()> {
    let (n, rows) = (1 << 22, 1 << 16);
    let (x, mut sum) = (cpu.upload(&uniform(n, 0.0, 1.0))?, cpu.zeros(1)?);
    solo("total", || suite::total(cpu.grid(1056, 256), &x, &mut sum))?;

    let (keys, mut bins) = (cpu.upload(&integers(n, 256))?, cpu.zeros(256)?);
    solo("histogram", || suite::histogram(cpu.grid(1056, 256), &keys, &mut bins))?;

    let (table, mut out) = (x.view().reshape([4096, 1024])?, cpu.zeros([4096, 1024])?);
    solo("softmax", || suite::softmax(cpu.grid(4096 / 8, 256), &table, &mut out))?;

    let starts = cpu.upload(&Vec::from_iter((0..=n as i32).step_by(n / rows)))?;
    let (cols, v) = (cpu.upload(&integers(n, rows))?, x.slice(..rows)?);
    let mut y = cpu.zeros(rows)?;
    solo("spmv", || suite::spmv(cpu.grid(rows / 8, 256), &starts, &cols, &x, &v, &mut y))
}

fn tiled(cpu: &Device) -> Result<()> {
    let matrix =
        |height, width| cpu.upload(&uniform(height * width, 0.0, 1.0))?.reshape([height, width]);
    let (src, mut dst) = (matrix(2048, 2048)?, matrix(2048, 2048)?);
    solo("transpose", || suite::transpose(cpu.grid([64, 64], [32, 8]), &src, &mut dst))?;

    let (a, b, mut c) = (matrix(512, 512)?, matrix(512, 512)?, matrix(512, 512)?);
    solo("matmul_shared", || suite::matmul_shared(cpu.grid([16, 16], [32, 32]), &a, &b, &mut c))?;
    solo("matmul_registers", || suite::matmul_registers(cpu.grid([4, 4], 256), &a, &b, &mut c))?;

    let (bodies, mut accel) = (matrix(4096, 4)?, matrix(4096, 3)?);
    solo("nbody", || suite::nbody(cpu.grid(16, 256), &bodies, &mut accel))
}

/// Checks that the two agree on an output that starts as `out`, then times them in turns.
fn race<T: Element + Into<f64>, const N: usize>(
    name: &str,
    mut out: DeviceBuffer<T, N>,
    kernel: impl Fn(&mut DeviceBuffer<T, N>) -> chalco::Result<()>,
    plain: impl Fn(&mut [T]),
) -> Result<()> {
    let mut expected = out.to_vec()?;
    kernel(&mut out)?;
    plain(&mut expected);
    // Fused multiply-adds move the Mandelbrot set's border.
    let error = relative_error(&out.to_vec()?, &expected);
    ensure!(error <= 1e-3, "{name}: relative error {error}");

    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        ours.push(seconds(|| kernel(&mut out))?);
        theirs.push(seconds(|| {
            plain(black_box(&mut expected));
            anyhow::Ok(())
        })?);
    }
    let (ours, theirs) = (median(ours) * 1e3, median(theirs) * 1e3);
    println!("{name:17} {ours:9.2} {theirs:9.2} {:9.2}", ours / theirs);
    Ok(())
}

fn solo(name: &str, mut kernel: impl FnMut() -> chalco::Result<()>) -> Result<()> {
    kernel()?;
    let times = (0..RUNS).map(|_| seconds(&mut kernel)).collect::<Result<_, _>>()?;
    Device::cpu().synchronize()?;
    println!("{name:17} {:9.2}", median(times) * 1e3);
    Ok(())
}

fn relative_error<T: Copy + Into<f64>>(found: &[T], expected: &[T]) -> f64 {
    let errors = found.iter().zip(expected).map(|(&a, &b)| (a.into() - b.into()).powi(2));
    (errors.sum::<f64>() / expected.iter().map(|&b| b.into().powi(2)).sum::<f64>()).sqrt()
}

fn uniform(len: usize, low: f32, high: f32) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(high.to_bits().into());
    (0..len).map(|_| low + (high - low) * random.f32()).collect()
}

fn integers(len: usize, end: usize) -> Vec<i32> {
    let mut random = fastrand::Rng::with_seed(0);
    (0..len).map(|_| random.usize(..end) as i32).collect()
}
