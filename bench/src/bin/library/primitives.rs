//! Reductions, the scan, histograms, sorts and the transpose. Plain kernels check their results.

use anyhow::{Result, ensure};
use chalco::prelude::*;
use chalco_kernels as kernels;
use chalco_kernels::Order::Ascending;

use crate::Job;
use crate::bench::Bench;

pub const JOBS: &[Job] = &[
    ("sum", sum),
    ("argmax", argmax),
    ("scan", scan),
    ("histogram", histogram),
    ("histogram_u32", histogram_u32),
    ("sort", sort),
    ("sort_pairs", sort_pairs),
    ("transpose", transpose),
];

const BINS: usize = 256;
const ROW: usize = 8192;

#[gpu_kernel]
fn add_rows(x: &Array<f32, 2>, sums: &mut [f64]) {
    py! {
        if (i := cuda.grid(1)) < len(x):
            sums[i] = sum(x[i], float64(0))
    }
}

#[gpu_kernel]
fn check_argmax(x: &[f32], value: &[f32], index: &[i64]) {
    py! {
        if (i := cuda.grid(1)) < len(x):
            assert x[i] < value[0] or (x[i] == value[0] and i >= index[0])
            assert x[index[0]] == value[0]
    }
}

#[gpu_kernel]
fn count_top_bytes(words: &[u32], counts: &mut [u64]) {
    py! {
        if (i := cuda.grid(1)) < len(words):
            cuda.atomic.add(counts, words[i] >> 24, 1)
    }
}

/// Unless `words` and `sorted` hold the same, the difference of their hashes is all but never 0.
#[gpu_kernel]
fn check_sort(words: &[u32], sorted: &[u32], shift: i32, difference: &mut [i64]) {
    py! {
        from inputs import word

        if (i := cuda.grid(1)) < len(words):
            assert i == 0 or sorted[i - 1] >> shift <= sorted[i] >> shift
            cuda.atomic.add(difference, i % len(difference), word(sorted[i], 0) - word(words[i], 0))
    }
}

/// A uniform number is the upper 24 bits of the word with its seed and index.
#[gpu_kernel]
fn check_uniform(x: &Array<f32, 2>, words: &Array<u32, 2>) {
    py! {
        j, i = cuda.grid(2)
        if i < x.shape[0] and j < x.shape[1]:
            assert x[i, j] * 2**24 == words[i, j] >> 8
    }
}

fn elements(bench: &Bench) -> usize {
    bench.size(1 << 27, 2 * ROW)
}

/// The sums of `x` up to the end of each [`ROW`] elements.
fn running_sums(x: &DeviceBuffer<f32>) -> Result<Vec<f64>> {
    let rows = x.len() / ROW;
    let mut sums = x.device().zeros(rows)?;
    add_rows(x.device().threads(rows), &x.view().reshape([rows, ROW])?, &mut sums)?;
    let mut sums = sums.to_vec()?;
    (1..rows).for_each(|row| sums[row] += sums[row - 1]);
    Ok(sums)
}

fn require_close(found: f32, exact: f64) -> Result<()> {
    ensure!((f64::from(found) / exact - 1.0).abs() < 1e-6, "a sum is {found}, not {exact}");
    Ok(())
}

fn sum(bench: &Bench) -> Result<f64> {
    let (x, mut total) = (bench.uniform(0, elements(bench))?, bench.device.zeros(1)?);
    let time = bench.microseconds(|| kernels::sum_into(&bench.resources, &x, &mut total))?;
    require_close(total.get(0)?, running_sums(&x)?[x.len() / ROW - 1])?;
    Ok(time)
}

fn argmax(bench: &Bench) -> Result<f64> {
    let Bench { device, resources } = bench;
    let x = bench.uniform(0, elements(bench))?;
    let (mut value, mut index) = (device.zeros(1)?, device.zeros(1)?);
    let time = bench.microseconds(|| kernels::max_into(resources, &x, &mut value, &mut index))?;
    check_argmax(device.threads(x.len()), &x, &value, &index)?;
    device.synchronize()?;
    Ok(time)
}

fn scan(bench: &Bench) -> Result<f64> {
    let (x, mut out) = (bench.uniform(0, elements(bench))?, bench.device.zeros(elements(bench))?);
    let time = bench.microseconds(|| kernels::inclusive_scan(&bench.resources, &x, &mut out))?;
    let ends = out.slice_axis(0, ROW - 1.., ROW as isize)?.to_vec()?;
    ends.into_iter()
        .zip(running_sums(&x)?)
        .try_for_each(|(end, exact)| require_close(end, exact))?;
    Ok(time)
}

fn histogram(bench: &Bench) -> Result<f64> {
    let x = bench.uniform(0, elements(bench))?;
    time_counting(bench, |counts| kernels::histogram(&bench.resources, &x, 0.0..1.0, counts))
}

fn histogram_u32(bench: &Bench) -> Result<f64> {
    let x = bench.words(0, elements(bench))?;
    time_counting(bench, |counts| kernels::histogram(&bench.resources, &x, .., counts))
}

fn time_counting(
    bench: &Bench,
    count: impl Fn(&mut DeviceBuffer<u64>) -> chalco::Result<()>,
) -> Result<f64> {
    let (mut counts, mut expected) = (bench.device.zeros(BINS)?, bench.device.zeros(BINS)?);
    let time = bench.microseconds(|| count(&mut counts))?;
    let words = bench.words(0, elements(bench))?;
    count_top_bytes(bench.device.threads(words.len()), &words, &mut expected)?;
    ensure!(counts.to_vec()? == expected.to_vec()?, "the counts are wrong");
    Ok(time)
}

fn sort(bench: &Bench) -> Result<f64> {
    let (keys, mut out) = (bench.words(0, elements(bench))?, bench.device.zeros(elements(bench))?);
    let time =
        bench.microseconds(|| kernels::sort_into(&bench.resources, Ascending, &keys, &mut out))?;
    require_sorted(&keys, &out, 0)?;
    Ok(time)
}

fn sort_pairs(bench: &Bench) -> Result<f64> {
    let (Bench { device, resources }, len) = (bench, elements(bench));
    let (keys, values) = (bench.uniform(0, len)?, bench.words(0, len)?);
    let (mut sorted, mut moved) = (device.zeros(len)?, device.zeros(len)?);
    let time = bench.microseconds(|| {
        kernels::sort_pairs_into(resources, Ascending, &keys, &values, &mut sorted, &mut moved)
    })?;
    require_sorted(&values, &moved, 8)?;
    check_uniform(device.threads([len, 1]), &sorted.reshape([1, len])?, &moved.reshape([1, len])?)?;
    device.synchronize()?;
    Ok(time)
}

/// `sorted` must hold `words`, in the order of their bits from `shift` up.
fn require_sorted(words: &DeviceBuffer<u32>, sorted: &DeviceBuffer<u32>, shift: i32) -> Result<()> {
    let mut differences = words.device().zeros(ROW)?;
    check_sort(words.device().threads(words.len()), words, sorted, shift, &mut differences)?;
    ensure!(differences.to_vec()?.iter().sum::<i64>() == 0, "the sort changed some elements");
    Ok(())
}

fn transpose(bench: &Bench) -> Result<f64> {
    let shape = [bench.size(8192, 100); 2];
    let (x, mut out) = (bench.uniform(0, shape)?, bench.device.zeros(shape)?);
    let time = bench.microseconds(|| kernels::transpose(&bench.resources, &x, &mut out))?;
    check_uniform(bench.device.threads(shape), &out, &bench.words(0, shape)?.transpose())?;
    bench.device.synchronize()?;
    Ok(time)
}
