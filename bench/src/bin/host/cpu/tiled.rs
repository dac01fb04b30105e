//! The kernels that go through tiles of shared memory. A peer has the same tiles on its stack.

use std::array;
use std::hint::black_box;

use anyhow::Result;
use chalco::prelude::*;
use chalco_bench::suite;
use rayon::prelude::*;

use super::{Times, race, uniform};

const TILE: usize = 32;
const BODIES: usize = 256;

pub fn transpose(cpu: &Device) -> Result<Times> {
    let side = black_box(2048);
    let src = uniform(side * side, 0.0, 1.0);
    let device_src = cpu.upload(&src)?.reshape([side, side])?;
    let band = |(band, dst): (usize, &mut [f32])| {
        let mut tile = [[0.0; TILE + 1]; TILE];
        for row in (0..side).step_by(TILE) {
            for (y, line) in tile.iter_mut().enumerate() {
                line[..TILE].copy_from_slice(&src[(row + y) * side + band * TILE..][..TILE]);
            }
            for (y, dst) in dst.chunks_mut(side).enumerate() {
                dst[row..][..TILE].iter_mut().zip(&tile).for_each(|(dst, line)| *dst = line[y]);
            }
        }
    };
    race(
        cpu.zeros([side, side])?,
        |dst| suite::transpose(cpu.grid([side / TILE, side / TILE], [TILE, 8]), &device_src, dst),
        |dst| dst.par_chunks_mut(TILE * side).enumerate().for_each(band),
    )
}

pub fn matmul_shared(cpu: &Device) -> Result<Times> {
    let side = black_box(512);
    let (a, b) = (uniform(side * side, 0.0, 1.0), uniform(side * side, -1.0, 2.0));
    let [device_a, device_b] = [&a, &b].map(|it| cpu.upload(it)?.reshape([side, side]));
    let (device_a, device_b) = (device_a?, device_b?);
    let block = |row: usize, col: usize| {
        let mut sums = [[0.0; TILE]; TILE];
        for base in (0..side).step_by(TILE) {
            let sa: [[_; TILE]; TILE] = array::from_fn(|y| run(&a, (row + y) * side + base));
            let sb: [[_; TILE]; TILE] = array::from_fn(|y| run(&b, (base + y) * side + col));
            for (sums, sa) in sums.iter_mut().zip(&sa) {
                for (a, sb) in sa.iter().zip(&sb) {
                    sums.iter_mut().zip(sb).for_each(|(sum, b)| *sum += a * b);
                }
            }
        }
        sums
    };
    let blocks = [side / TILE; 2];
    race(
        cpu.zeros([side, side])?,
        |c| suite::matmul_shared(cpu.grid(blocks, [TILE, TILE]), &device_a, &device_b, c),
        |c| fill_by_blocks(c, side, block),
    )
}

pub fn matmul_registers(cpu: &Device) -> Result<Times> {
    let side = black_box(512);
    let (a, b) = (uniform(side * side, 0.0, 1.0), uniform(side * side, -1.0, 2.0));
    let [device_a, device_b] = [&a, &b].map(|it| cpu.upload(it)?.reshape([side, side]));
    let (device_a, device_b) = (device_a?, device_b?);
    let block = |row: usize, col: usize| {
        let mut sums = [[[0.0; 8]; 8]; 256];
        for base in (0..side).step_by(8) {
            let sa: [[_; 128]; 8] =
                array::from_fn(|k| array::from_fn(|y| a[(row + y) * side + base + k]));
            let sb: [[_; 128]; 8] = array::from_fn(|k| run(&b, (base + k) * side + col));
            for (thread, sums) in sums.iter_mut().enumerate() {
                for (sa, sb) in sa.iter().zip(&sb) {
                    let (sa, sb) = (run::<8>(sa, thread / 16 * 8), run::<8>(sb, thread % 16 * 8));
                    for (sums, a) in sums.iter_mut().zip(sa) {
                        sums.iter_mut().zip(sb).for_each(|(sum, b)| *sum += a * b);
                    }
                }
            }
        }
        array::from_fn::<_, 128, _>(|y| array::from_fn(|x| sums[y / 8 * 16 + x / 8][y % 8][x % 8]))
    };
    race(
        cpu.zeros([side, side])?,
        |c| suite::matmul_registers(cpu.grid([side / 128; 2], 256), &device_a, &device_b, c),
        |c| fill_by_blocks(c, side, block),
    )
}

pub fn nbody(cpu: &Device) -> Result<Times> {
    let n = black_box(4096);
    let bodies = uniform(4 * n, 0.0, 1.0);
    let device_bodies = cpu.upload(&bodies)?.reshape([n, 4])?;
    let tiles = bodies.as_chunks::<4>().0.as_chunks::<BODIES>().0;
    let block = |(accel, own): (&mut [f32], &[[f32; 4]; BODIES])| {
        let [x, y, z]: [[_; BODIES]; 3] = array::from_fn(|axis| array::from_fn(|t| own[t][axis]));
        let [mut ax, mut ay, mut az] = [[0.0; BODIES]; 3];
        for near in tiles.iter().copied().flatten() {
            for t in 0..BODIES {
                let (dx, dy, dz) = (near[0] - x[t], near[1] - y[t], near[2] - z[t]);
                let r2 = dx * dx + dy * dy + dz * dz + 0.01;
                let pull = near[3] / (r2 * r2.sqrt());
                (ax[t], ay[t], az[t]) = (ax[t] + pull * dx, ay[t] + pull * dy, az[t] + pull * dz);
            }
        }
        for (t, accel) in accel.as_chunks_mut().0.iter_mut().enumerate() {
            *accel = [ax[t], ay[t], az[t]];
        }
    };
    race(
        cpu.zeros([n, 3])?,
        |accel| suite::nbody(cpu.grid(n / BODIES, BODIES), &device_bodies, accel),
        |accel| accel.par_chunks_mut(3 * BODIES).zip(tiles).for_each(block),
    )
}

/// The `N` elements from `start`.
fn run<const N: usize>(items: &[f32], start: usize) -> [f32; N] {
    items[start..start + N].try_into().expect("the slice has that length")
}

/// Fills a square matrix with what `block` makes of each tile's first row and column, a task for each.
fn fill_by_blocks<const N: usize>(
    matrix: &mut [f32],
    side: usize,
    block: impl Fn(usize, usize) -> [[f32; N]; N] + Sync,
) {
    matrix.par_chunks_mut(N * side).enumerate().for_each(|(y, band)| {
        let mut tiles = Vec::from_iter((0..side / N).map(|_| Vec::with_capacity(N)));
        band.chunks_mut(N).enumerate().for_each(|(at, line)| tiles[at % (side / N)].push(line));
        tiles.into_par_iter().enumerate().for_each(|(x, lines)| {
            let sums = block(y * N, x * N);
            lines.into_iter().zip(&sums).for_each(|(line, sums)| line.copy_from_slice(sums));
        });
    });
}
