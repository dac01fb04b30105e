//! The kernels that combine values over a warp or a block. A peer's innermost loop is over the lanes
//! or the threads, which read neighbouring elements.

use std::array;
use std::hint::black_box;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU32};

use anyhow::Result;
use chalco::prelude::*;
use chalco_bench::suite;
use rayon::prelude::*;

use super::{Times, integers, race, uniform};

const ELEMENTS: usize = 1 << 22;
const BLOCKS: usize = 1056;
const THREADS: usize = 256;
const WARP: usize = 32;

pub fn total(cpu: &Device) -> Result<Times> {
    let x = uniform(ELEMENTS, 0.0, 1.0);
    let device_x = cpu.upload(&x)?;
    let block = |block: usize, out: &AtomicU32| {
        let mut sums = [0.0; THREADS];
        for part in strided(&x, block) {
            sums.iter_mut().zip(part).for_each(|(sum, x)| *sum += x);
        }
        for &lanes in sums.as_chunks().0 {
            let sum = butterfly(lanes, |a, b| a + b)[0];
            out.update(Relaxed, Relaxed, |old| (f32::from_bits(old) + sum).to_bits());
        }
    };
    race(
        cpu.zeros(1)?,
        |out| suite::total(cpu.grid(BLOCKS, THREADS), &device_x, out),
        |out| {
            let sum = AtomicU32::new(out[0].to_bits());
            (0..BLOCKS).into_par_iter().for_each(|number| block(number, &sum));
            out[0] = f32::from_bits(sum.into_inner());
        },
    )
}

pub fn histogram(cpu: &Device) -> Result<Times> {
    let keys = integers(ELEMENTS, THREADS);
    let device_keys = cpu.upload(&keys)?;
    let block = |block: usize, bins: &[AtomicI32]| {
        let mut counts = [0; THREADS];
        strided(&keys, block).flatten().for_each(|&key| counts[key as usize] += 1);
        bins.iter().zip(counts).for_each(|(bin, count)| _ = bin.fetch_add(count, Relaxed));
    };
    race(
        cpu.zeros(THREADS)?,
        |bins| suite::histogram(cpu.grid(BLOCKS, THREADS), &device_keys, bins),
        |bins| {
            let counts = Vec::from_iter(bins.iter().copied().map(AtomicI32::new));
            (0..BLOCKS).into_par_iter().for_each(|number| block(number, &counts));
            bins.iter_mut().zip(counts).for_each(|(bin, count)| *bin = count.into_inner());
        },
    )
}

pub fn softmax(cpu: &Device) -> Result<Times> {
    let (rows, width) = black_box((4096, ELEMENTS / 4096));
    let x = uniform(ELEMENTS, 0.0, 1.0);
    let device_x = cpu.upload(&x)?.reshape([rows, width])?;
    let warp = |(out, x): (&mut [f32], &[f32])| {
        let (mut tops, mut norms) = ([f32::NEG_INFINITY; WARP], [0.0; WARP]);
        for part in x.chunks(WARP) {
            tops.iter_mut().zip(part).for_each(|(top, &x)| *top = top.max(x));
        }
        let top = butterfly(tops, f32::max)[0];
        for part in x.chunks(WARP) {
            norms.iter_mut().zip(part).for_each(|(norm, x)| *norm += (x - top).exp());
        }
        let norm = butterfly(norms, |a, b| a + b)[0];
        out.iter_mut().zip(x).for_each(|(out, x)| *out = (x - top).exp() / norm);
    };
    race(
        cpu.zeros([rows, width])?,
        |out| suite::softmax(cpu.grid(rows * WARP / THREADS, THREADS), &device_x, out),
        |out| out.par_chunks_mut(width).zip(x.par_chunks(width)).for_each(warp),
    )
}

pub fn spmv(cpu: &Device) -> Result<Times> {
    let rows = 1 << 16;
    let starts = Vec::from_iter((0..=ELEMENTS as i32).step_by(ELEMENTS / rows));
    let (cols, values) = (integers(ELEMENTS, rows), uniform(ELEMENTS, 0.0, 1.0));
    let x = uniform(rows, 0.0, 2.0);
    let (device_starts, device_cols) = (cpu.upload(&starts)?, cpu.upload(&cols)?);
    let (device_values, device_x) = (cpu.upload(&values)?, cpu.upload(&x)?);
    let warp = |(y, ends): (&mut f32, &[i32])| {
        let (row, mut sums) = (ends[0] as usize..ends[1] as usize, [0.0; WARP]);
        for (values, cols) in values[row.clone()].chunks(WARP).zip(cols[row].chunks(WARP)) {
            for (sum, (value, &col)) in sums.iter_mut().zip(values.iter().zip(cols)) {
                *sum += value * x[col as usize];
            }
        }
        *y = butterfly(sums, |a, b| a + b)[0];
    };
    race(
        cpu.zeros(rows)?,
        |y| {
            let launch = cpu.grid(rows * WARP / THREADS, THREADS);
            suite::spmv(launch, &device_starts, &device_cols, &device_values, &device_x, y)
        },
        |y| y.par_iter_mut().zip(starts.par_windows(2)).for_each(warp),
    )
}

/// What a block reads in each iteration of a grid-stride loop.
fn strided<T>(items: &[T], block: usize) -> impl Iterator<Item = &[T]> {
    items.chunks(THREADS).skip(block).step_by(BLOCKS)
}

/// The five exchanges of `warp_sum` and `warp_max`.
fn butterfly(mut lanes: [f32; WARP], combine: impl Fn(f32, f32) -> f32) -> [f32; WARP] {
    for step in 0..5 {
        lanes = array::from_fn(|lane| combine(lanes[lane], lanes[lane ^ 16 >> step]));
    }
    lanes
}
