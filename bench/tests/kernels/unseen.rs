//! The kernels of `unseen.py`, at ragged sizes.

use std::f64::consts::PI;

use chalco::prelude::*;
use chalco_bench::unseen;

use crate::{assert_close, bytes, integers, on_each_device, table, uniform};

/// Numbers from `low` to `high`.
fn doubles(seed: u64, len: usize, low: f64, high: f64) -> Vec<f64> {
    uniform(seed, len).into_iter().map(|value| low + (high - low) * f64::from(value)).collect()
}

#[test]
fn backproject() {
    let (height, width, angles, detectors) = (9, 14, 7, 21);
    let sinogram = uniform(1, angles * detectors);
    let theta = table(1, angles, |_, a| a as f64 * PI / angles as f64);
    let cosines: Vec<f32> = theta.iter().map(|angle| angle.cos() as f32).collect();
    let sines: Vec<f32> = theta.iter().map(|angle| angle.sin() as f32).collect();
    let expected = table(height, width, |y, x| {
        let shares = table(angles, detectors, |a, k| {
            let t = (x as f64 - 6.5) * theta[a].cos() + (y as f64 - 4.0) * theta[a].sin() + 10.0;
            f64::from(sinogram[a * detectors + k]) * (1.0 - (t - k as f64).abs()).max(0.0)
        });
        shares.iter().sum::<f64>() * PI / angles as f64
    });
    on_each_device(|device| {
        let sinogram = device.upload(&sinogram)?.reshape([angles, detectors])?;
        let (cosines, sines) = (device.upload(&cosines)?, device.upload(&sines)?);
        let mut image = device.zeros([height, width])?;
        unseen::backproject(device.grid([4, 3], [4, 4]), &sinogram, &cosines, &sines, &mut image)?;
        assert_close(&image, &expected, 1e-5)
    });
}

#[test]
fn lattice_boltzmann() {
    const CX: [f64; 9] = [0.0, 1.0, 0.0, -1.0, 0.0, 1.0, -1.0, -1.0, 1.0];
    const CY: [f64; 9] = [0.0, 0.0, 1.0, 0.0, -1.0, 1.0, 1.0, -1.0, -1.0];
    let (ny, nx) = (7, 10);
    let (solid, src) = (bytes(1, ny * nx, 2), doubles(2, 9 * ny * nx, 0.1, 0.2));
    let expected = table(9, ny * nx, |q, cell| {
        let back = |at: usize, by: f64, n: usize| ((at + n) as f64 - by) as usize % n;
        let f = table(1, 9, |_, q| {
            src[(q * ny + back(cell / nx, CY[q], ny)) * nx + back(cell % nx, CX[q], nx)]
        });
        if solid[cell] != 0 {
            return f[(0..9).find(|&p| CX[p] == -CX[q] && CY[p] == -CY[q]).unwrap()];
        }
        let rho: f64 = f.iter().sum();
        let [ux, uy] = [CX, CY].map(|c| c.iter().zip(&f).map(|(c, f)| c * f).sum::<f64>() / rho);
        let weight = 4.0 / 9.0 / 4.0_f64.powf(CX[q].abs() + CY[q].abs());
        let cu = CX[q] * ux + CY[q] * uy;
        let shape = 1.0 + 3.0 * cu + 4.5 * cu * cu - 1.5 * (ux * ux + uy * uy);
        f[q] + 1.7 * (weight * rho * shape - f[q])
    });
    on_each_device(|device| {
        let solid = device.upload(&solid)?.reshape([ny, nx])?;
        let src = device.upload(&src)?.reshape([9, ny, nx])?;
        let mut dst = device.zeros([9, ny, nx])?;
        unseen::lattice_boltzmann(device.grid([3, 4], [4, 2]), 1.7, &solid, &src, &mut dst)?;
        assert_close(&dst, &expected, 1e-12)
    });
}

#[test]
fn american_put() {
    let (spot, strike) = (doubles(1, 5, 80.0, 120.0), doubles(2, 5, 80.0, 120.0));
    let years = doubles(3, 5, 0.25, 2.0);
    let expected = table(1, 5, |_, option| {
        let dt = years[option] / 45.0;
        let (up, growth) = ((0.25 * dt.sqrt()).exp(), (0.03 * dt).exp());
        let p = (growth - 1.0 / up) / (up - 1.0 / up);
        let mut values = vec![0.0_f64; 47];
        for level in (0..=45_usize).rev() {
            values = table(1, level + 1, |_, j| {
                let hold = (p * values[j + 1] + (1.0 - p) * values[j]) / growth;
                hold.max(strike[option] - spot[option] * up.powi(2 * j as i32 - level as i32))
            });
        }
        values[0]
    });
    on_each_device(|device| {
        let (spot, strike) = (device.upload(&spot)?, device.upload(&strike)?);
        let (years, mut value) = (device.upload(&years)?, device.zeros(5)?);
        let grid = device.grid(5, 32);
        unseen::american_put(grid, 0.03, 0.25, 45, &spot, &strike, &years, &mut value)?;
        assert_close(&value, &expected, 1e-10)
    });
}

#[test]
fn count_triangles() {
    let n = 23;
    let coins = integers(1, n * n, 2);
    let edge = |u: usize, v: usize| u < v && coins[u * n + v] == 1;
    let (mut starts, mut sources, mut targets) = (vec![0_i32], Vec::new(), Vec::new());
    for u in 0..n {
        for v in (0..n).filter(|&v| edge(u, v)) {
            sources.push(u as i32);
            targets.push(v as i32);
        }
        starts.push(targets.len() as i32);
    }
    let expected = table(1, n, |_, u| {
        table(n, n, |v, w| u8::from(edge(u, v) && edge(u, w) && edge(v, w))).iter().sum::<f64>()
    });
    on_each_device(|device| {
        let (starts, sources) = (device.upload(&starts)?, device.upload(&sources)?);
        let (targets, mut triangles) = (device.upload(&targets)?, device.zeros(n)?);
        unseen::count_triangles(device.grid(8, 32), &starts, &sources, &targets, &mut triangles)?;
        assert_close(&triangles, &expected, 0.0)
    });
}

#[test]
fn count_kmers() {
    let bases = bytes(1, 37 * 29, 5);
    let reads: Vec<u8> = bases.iter().map(|&base| b"ACGTN"[usize::from(base)]).collect();
    let mut expected = vec![0.0; 64];
    for kmer in bases.chunks(29).flat_map(|read| read.windows(3)).filter(|kmer| !kmer.contains(&4))
    {
        let forward = kmer.iter().fold(0_u8, |code, base| code * 4 + base);
        let reverse = kmer.iter().rev().fold(0_u8, |code, base| code * 4 + 3 - base);
        expected[usize::from(forward.min(reverse))] += 1.0;
    }
    on_each_device(|device| {
        let (reads, mut counts) = (device.upload(&reads)?.reshape([37, 29])?, device.zeros(64)?);
        unseen::count_kmers(device.grid(2, 32), 3, &reads, &mut counts)?;
        assert_close(&counts, &expected, 0.0)
    });
}

#[test]
fn score_pairs() {
    let (user_ids, item_ids) = (integers(1, 11, 6), integers(2, 11, 9));
    let users: Vec<f32> = uniform(3, 6 * 45).iter().map(|value| value - 0.5).collect();
    let (items, bias) = (uniform(4, 9 * 45), uniform(5, 9));
    let expected = table(1, 11, |_, pair| {
        let (user, item) = (user_ids[pair] as usize, item_ids[pair] as usize);
        let dot: f64 =
            table(1, 45, |_, d| users[user * 45 + d] * items[item * 45 + d]).iter().sum();
        1.0 / (1.0 + (-dot - f64::from(bias[item])).exp())
    });
    on_each_device(|device| {
        let (user_ids, item_ids) = (device.upload(&user_ids)?, device.upload(&item_ids)?);
        let users = device.upload(&users)?.reshape([6, 45])?;
        let items = device.upload(&items)?.reshape([9, 45])?;
        let (bias, mut scores) = (device.upload(&bias)?, device.zeros(11)?);
        let grid = device.grid(6, 64);
        unseen::score_pairs(grid, &user_ids, &item_ids, &users, &items, &bias, &mut scores)?;
        assert_close(&scores, &expected, 1e-5)
    });
}

#[test]
fn nearest_station() {
    let (points, stations) = (doubles(1, 75 * 2, -1.0, 1.0), doubles(2, 13 * 2, -1.0, 1.0));
    let expected = table(1, 75, |_, i| {
        let (lat, lon) = (points[2 * i], points[2 * i + 1]);
        let cosine =
            |s: &[f64]| lat.sin() * s[0].sin() + lat.cos() * s[0].cos() * (lon - s[1]).cos();
        6371.0 * stations.chunks(2).map(cosine).fold(-1.0, f64::max).acos()
    });
    on_each_device(|device| {
        let points = device.upload(&points)?.reshape([75, 2])?;
        let stations = device.upload(&stations)?.reshape([13, 2])?;
        let mut distance = device.zeros(75)?;
        unseen::nearest_station(device.grid(2, 16), &points, &stations, &mut distance)?;
        assert_close(&distance, &expected, 1e-9)
    });
}

#[test]
fn fir_filter() {
    let (taps, signal) = (uniform(1, 37), uniform(2, 3 * 75));
    let expected = table(3, 75, |channel, i| {
        let past = signal[channel * 75..][..=i].iter().rev();
        past.zip(&taps).map(|(&value, &tap)| f64::from(value) * f64::from(tap)).sum::<f64>()
    });
    on_each_device(|device| {
        let (signal, mut out) = (device.upload(&signal)?.reshape([3, 75])?, device.zeros([3, 75])?);
        unseen::fir_filter(
            device.grid([3, 3], [32, 1]),
            &device.upload(&taps)?,
            &signal,
            &mut out,
        )?;
        assert_close(&out, &expected, 1e-5)
    });
}

#[test]
fn rolling_zscore() {
    let series = uniform(1, 19 * 11);
    let expected = table(19, 11, |t, column| {
        if t < 5 {
            return 0.0;
        }
        let window = table(1, 6, |_, back| series[(t - back) * 11 + column]);
        let mean = window.iter().sum::<f64>() / 6.0;
        let squares: f64 = window.iter().map(|value| (value - mean).powi(2)).sum();
        (window[0] - mean) / (squares / 5.0).sqrt()
    });
    on_each_device(|device| {
        let series = device.upload(&series)?.reshape([19, 11])?;
        let mut out = device.zeros([19, 11])?;
        unseen::rolling_zscore(device.grid([3, 10], [4, 2]), 6, &series, &mut out)?;
        assert_close(&out, &expected, 1e-5)
    });
}

#[test]
fn bloom_contains() {
    let bits = bytes(1, 53, 256);
    let keys: Vec<i64> = (-100..100_i64).map(|key| key * 0x0012_3456_789A_BCDF).collect();
    let expected = table(1, 200, |_, i| {
        let round = |h: u64, by: u64| (h ^ (h >> 33)).wrapping_mul(by);
        let h = [0xFF51_AFD7_ED55_8CCD, 0xC4CE_B9FE_1A85_EC53, 1]
            .into_iter()
            .fold(keys[i] as u64, round);
        let mut positions = (0..3).map(|j| ((h & 0xFFFF_FFFF) + j * ((h >> 32) | 1)) % (53 * 8));
        u8::from(positions.all(|at| (bits[at as usize / 8] >> (at % 8)) & 1 == 1))
    });
    on_each_device(|device| {
        let (bits, keys) = (device.upload(&bits)?, device.upload(&keys)?);
        let mut present = device.zeros(200)?;
        unseen::bloom_contains(device.grid(7, 32), 3, &bits, &keys, &mut present)?;
        assert_close(&present, &expected, 0.0)
    });
}
