//! Maps, reductions along an axis, casts and gathers, over a table of 2^27 elements.

use anyhow::{Result, ensure};
use chalco::prelude::*;
use chalco_kernels as kernels;

use crate::Job;
use crate::bench::Bench;

pub const JOBS: &[Job] = &[
    ("map", |bench| map(bench, None)),
    ("map_new", map_new),
    ("map_pair", |bench| map(bench, Some(shape(bench)))),
    ("map_row", |bench| map(bench, Some([1, shape(bench)[1]]))),
    ("map_column", |bench| map(bench, Some([shape(bench)[0], 1]))),
    ("map_transposed", map_transposed),
    ("map_f16", map_f16),
    ("sum_axis_0", |bench| sum_axis(bench, 0)),
    ("sum_axis_1", |bench| sum_axis(bench, 1)),
    ("reduce", reduce),
    ("cast", cast),
    ("gather", gather),
];

type Table<T = f32> = DeviceBuffer<T, 2>;

#[gpu_map(T = [f32, f16])]
fn add<T>(a: T, b: T) -> T {
    py! { return a + b }
}

#[gpu_map(reduce)]
fn greater(a: f32, b: f32) -> f32 {
    py! { return max(a, b) }
}

#[gpu_kernel(T = [f32, f16])]
fn check_add<T>(a: &Array<T, 2>, b: &Array<T, 2>, out: &Array<T, 2>) {
    py! {
        j, i = cuda.grid(2)
        assert out[i, j] == T(a[i, j] + b[i % b.shape[0], j % b.shape[1]])
    }
}

#[gpu_kernel]
fn check_sums(x: &Array<f32, 2>, sums: &Array<f32, 2>) {
    py! {
        i = cuda.grid(1)
        assert abs(sums[i, 0] / sum(x[i], float64(0)) - 1) < 1e-6
    }
}

#[gpu_kernel]
fn check_cast(x: &Array<f32, 2>, out: &Array<f16, 2>) {
    py! {
        j, i = cuda.grid(2)
        assert out[i, j] == float16(x[i, j])
    }
}

fn shape(bench: &Bench) -> [usize; 2] {
    bench.size([16_384, 8192], [64, 256])
}

fn each_element(bench: &Bench, [rows, columns]: [usize; 2]) -> Launch<'_> {
    bench.device.threads([columns, rows])
}

fn table<T: Element>(bench: &Bench) -> Result<Table<T>> {
    Ok(bench.device.zeros(shape(bench))?)
}

/// `time`, once the checks have found nothing.
fn checked(bench: &Bench, time: f64) -> Result<f64> {
    Ok(bench.device.synchronize().map(|()| time)?)
}

/// Adds an array of this shape to the table, or else a scalar.
fn map(bench: &Bench, other: Option<[usize; 2]>) -> Result<f64> {
    let (a, b) = (bench.uniform(0, shape(bench))?, bench.uniform(1, other.unwrap_or([1, 1]))?);
    let (stream, scalar) = (bench.resources.default_stream(&bench.device)?, b.get([0, 0])?);
    let mut out = table(bench)?;
    let time = bench.microseconds(|| match other {
        Some(_) => add::into_on(&stream, &mut out, &a, &b),
        None => add::into_on(&stream, &mut out, &a, scalar),
    })?;
    check_add(each_element(bench, a.shape()), &a, &b, &out)?;
    checked(bench, time)
}

fn map_new(bench: &Bench) -> Result<f64> {
    let (a, b) = (bench.uniform(0, shape(bench))?, bench.uniform(1, [1, 1])?);
    let (stream, scalar) = (bench.resources.default_stream(&bench.device)?, b.get([0, 0])?);
    let time = bench.microseconds(|| add::on(&stream, &a, scalar).map(drop))?;
    check_add(each_element(bench, a.shape()), &a, &b, &add(&a, scalar)?)?;
    checked(bench, time)
}

fn map_transposed(bench: &Bench) -> Result<f64> {
    let [rows, columns] = shape(bench);
    let (a, b) = (bench.uniform(0, [rows, columns])?, bench.uniform(1, [columns, rows])?);
    let (stream, mut out) = (bench.resources.default_stream(&bench.device)?, table(bench)?);
    let time = bench.microseconds(|| add::into_on(&stream, &mut out, &a, &b.transpose()))?;
    check_add(each_element(bench, a.shape()), &a, &b.transpose(), &out)?;
    checked(bench, time)
}

fn map_f16(bench: &Bench) -> Result<f64> {
    let Bench { device, resources } = bench;
    let a: Table<f16> = kernels::cast(resources, &bench.uniform(0, shape(bench))?)?;
    let (stream, mut out) = (resources.default_stream(device)?, table(bench)?);
    let time = bench.microseconds(|| add::into_on(&stream, &mut out, &a, f16::ONE))?;
    let one = kernels::full(resources, device, [1, 1], f16::ONE)?;
    check_add(each_element(bench, a.shape()), &a, &one, &out)?;
    checked(bench, time)
}

fn sum_axis(bench: &Bench, axis: usize) -> Result<f64> {
    let Bench { device, resources } = bench;
    let x = bench.uniform(0, shape(bench))?;
    let mut sums = kernels::sum_axis(resources, &x, axis)?;
    let time = bench.microseconds(|| kernels::sum_axis_into(resources, &x, axis, &mut sums))?;
    let order = [1 - axis, axis];
    check_sums(
        device.threads(sums.len()),
        &x.view().permute(order)?,
        &sums.view().permute(order)?,
    )?;
    checked(bench, time)
}

fn reduce(bench: &Bench) -> Result<f64> {
    let Bench { device, resources } = bench;
    let (x, mut out) =
        (bench.uniform(0, shape(bench).iter().product::<usize>())?, device.zeros(1)?);
    let time = bench.microseconds(|| {
        kernels::reduce_axis_into(resources, greater::OPERATOR, &x, 0, &mut out)
    })?;
    ensure!(Some(out.get(0)?) == kernels::max(resources, &x)?, "that is not the greatest element");
    Ok(time)
}

fn cast(bench: &Bench) -> Result<f64> {
    let (x, mut out) = (bench.uniform(0, shape(bench))?, table(bench)?);
    let time = bench.microseconds(|| kernels::cast_into(&bench.resources, &x, &mut out))?;
    check_cast(each_element(bench, x.shape()), &x, &out)?;
    checked(bench, time)
}

/// The rows, from the last to the first.
fn gather(bench: &Bench) -> Result<f64> {
    let Bench { device, resources } = bench;
    let (x, mut out) = (bench.uniform(0, shape(bench))?, table(bench)?);
    let indices = kernels::arange(resources, device, x.shape()[0] as i64 - 1, -1, -1)?;
    let time = bench.microseconds(|| kernels::gather_into(resources, &x, &indices, &mut out))?;
    let (reversed, zero) = (x.slice_axis(0, .., -1)?, device.zeros([1, 1])?);
    check_add(each_element(bench, x.shape()), &reversed, &zero, &out)?;
    checked(bench, time)
}
