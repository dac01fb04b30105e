//! The CPU device beside plain rayon loops that take the same steps.

mod independent;
mod reductions;
mod tiled;

use std::hint::black_box;

use anyhow::{Context, Result, ensure};
use chalco::prelude::*;

use crate::{median, seconds};

const RUNS: usize = 7;

/// The median seconds of the kernel and of its peer.
type Times = [f64; 2];
type Race = fn(&Device) -> Result<Times>;

const RACES: [(&str, Race); 12] = [
    ("saxpy", independent::saxpy),
    ("jacobi", independent::jacobi),
    ("mandelbrot", independent::mandelbrot),
    ("black_scholes", independent::black_scholes),
    ("total", reductions::total),
    ("histogram", reductions::histogram),
    ("softmax", reductions::softmax),
    ("spmv", reductions::spmv),
    ("transpose", tiled::transpose),
    ("matmul_shared", tiled::matmul_shared),
    ("matmul_registers", tiled::matmul_registers),
    ("nbody", tiled::nbody),
];

/// Times the kernels whose names start with `prefix`.
pub fn report(prefix: &str) -> Result<()> {
    let cpu = &Device::cpu();
    println!("{cpu}\n\n{:17} {:>9} {:>9} {:>9}", "(ms)", "chalco", "rayon", "ratio");
    for (name, race) in RACES.into_iter().filter(|(name, _)| name.starts_with(prefix)) {
        let [ours, theirs] = race(cpu).context(name)?.map(|seconds| seconds * 1e3);
        println!("{name:17} {ours:9.2} {theirs:9.2} {:9.2}", ours / theirs);
    }
    Ok(())
}

/// Checks that the two agree on an output that starts as `out`, then times them alternately.
fn race<T: Element + Into<f64>, const N: usize>(
    mut out: DeviceBuffer<T, N>,
    kernel: impl Fn(&mut DeviceBuffer<T, N>) -> chalco::Result<()>,
    plain: impl Fn(&mut [T]),
) -> Result<Times> {
    let mut expected = out.to_vec()?;
    kernel(&mut out)?;
    plain(&mut expected);
    // Fused multiply-adds move the Mandelbrot set's border.
    let error = relative_error(&out.to_vec()?, &expected);
    ensure!(error <= 1e-3, "relative error {error}");

    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        ours.push(seconds(|| kernel(&mut out))?);
        theirs.push(seconds(|| {
            plain(black_box(&mut expected));
            anyhow::Ok(())
        })?);
    }
    Ok([ours, theirs].map(median))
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
