//! Matrix products of normal numbers, as the peers have them. A plain kernel checks the results.

use anyhow::Result;
use chalco::Instance;
use chalco::prelude::*;
use chalco_kernels::{MatrixElement, matmul};

use crate::Job;
use crate::bench::Bench;

pub const JOBS: &[Job] = &[
    ("matmul_f32", |bench| multiply::<f32>(bench, f32::EPSILON.into())),
    ("matmul_f16", |bench| multiply::<f16>(bench, f16::EPSILON.into())),
];

#[gpu_kernel(T = [f32, f16])]
fn make_normal<T>(u: &Array<f32, 2>, v: &Array<f32, 2>, x: &mut Array<T, 2>) {
    py! {
        j, i = cuda.grid(2)
        if i < x.shape[0] and j < x.shape[1]:
            x[i, j] = math.sqrt(-2 * math.log(1 - u[i, j])) * math.cos(math.tau * v[i, j])
    }
}

/// The errors of the f32 sums are a small part of the terms' sizes. Storing rounds once more.
#[gpu_kernel(T = [f32, f16])]
fn check_product<T>(a: &Array<T, 2>, b: &Array<T, 2>, c: &Array<T, 2>, epsilon: f64) {
    py! {
        j, i = cuda.grid(2)
        if i < c.shape[0] and j < c.shape[1]:
            exact = size = float64(0)
            for x, y in zip(a[i], b[:, j]):
                term = float64(x) * float64(y)
                exact, size = exact + term, size + abs(term)
            assert abs(c[i, j] - exact) <= 1e-5 * size + epsilon * abs(exact)
    }
}

fn multiply<T: MatrixElement>(bench: &Bench, epsilon: f64) -> Result<f64>
where
    make_normal<T>: Instance,
    check_product<T>: Instance,
{
    let (Bench { device, resources }, shape) = (bench, [bench.size(4096, 72); 2]);
    let normal = |seed| -> Result<_> {
        let (u, v) = (bench.uniform(seed, shape)?, bench.uniform(seed + 1, shape)?);
        let mut x = device.zeros(shape)?;
        make_normal::<T>(device.threads(shape), &u, &v, &mut x)?;
        Ok(x)
    };
    let (a, b, mut c) = (normal(0)?, normal(2)?, device.zeros(shape)?);
    let time = bench.microseconds(|| matmul(resources, &a, &b, &mut c))?;
    check_product::<T>(device.threads(shape), &a, &b, &c, epsilon)?;
    device.synchronize()?;
    Ok(time)
}
