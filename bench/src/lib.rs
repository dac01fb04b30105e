//! The benchmark kernels, compiled from the very files that Numba runs.
//!
//! With feature `gpu` this is also the shared library that `run.py` launches them through, and
//! that `exchange.py` swaps tensors with.

#[cfg(feature = "gpu")]
mod bridge;
mod declare;
#[cfg(feature = "gpu")]
mod exchange;
#[cfg(feature = "gpu")]
mod tiles;

use declare::kernels;

#[cfg(feature = "gpu")]
const SETS: [bridge::Set; 5] = [suite::run, varied::run, everyday::run, unseen::run, tiles::run];

kernels! {
    /// The twelve kernels of `suite.py`.
    mod suite = "suite.py" {
        fn saxpy(a: f32, x: &[f32], y: &mut [f32]);
        fn jacobi(src: &Array<f32, 2>, dst: &mut Array<f32, 2>);
        fn transpose(src: &Array<f32, 2>, dst: &mut Array<f32, 2>);
        fn total(x: &[f32], out: &mut [f32]);
        fn histogram(keys: &[i32], bins: &mut [i32]);
        fn matmul_shared(a: &Array<f32, 2>, b: &Array<f32, 2>, c: &mut Array<f32, 2>);
        fn matmul_registers(a: &Array<f32, 2>, b: &Array<f32, 2>, c: &mut Array<f32, 2>);
        fn nbody(bodies: &Array<f32, 2>, accel: &mut Array<f32, 2>);
        fn black_scholes(
            rate: f32, vol: f32, spot: &[f32], strike: &[f32], years: &[f32], call: &mut [f32]
        );
        fn mandelbrot(limit: i32, image: &mut Array<i32, 2>);
        fn softmax(x: &Array<f32, 2>, out: &mut Array<f32, 2>);
        fn spmv(starts: &[i32], cols: &[i32], values: &[f32], x: &[f32], y: &mut [f32]);
    }
}

kernels! {
    /// The eight kernels of `varied.py`.
    mod varied = "varied.py" {
        fn convolve(image: &Array<f32, 2>, weights: &Array<f32, 2>, out: &mut Array<f32, 2>);
        fn heat(alpha: f32, src: &Array<f32, 3>, dst: &mut Array<f32, 3>);
        fn scan(x: &Array<i32, 2>, out: &mut Array<i32, 2>);
        fn monte_carlo(
            spot: f32, strike: f32, drift: f32, spread: f32, pairs: i32,
            seeds: &[i32], payoff: &mut [f32]
        );
        fn kmeans(points: &Array<f32, 2>, centres: &Array<f32, 2>, labels: &mut [i32]);
        fn lennard_jones(
            period: f64, cutoff: f64,
            atoms: &Array<f64, 2>, neighbours: &Array<i32, 2>, forces: &mut Array<f64, 2>
        );
        fn smith_waterman(queries: &Array<u8, 2>, targets: &Array<u8, 2>, scores: &mut [i32]);
        fn sharpen(amount: i32, image: &Array<u8, 3>, out: &mut Array<u8, 3>);
    }
}

kernels! {
    /// The twelve kernels of `everyday.py`.
    mod everyday = "everyday.py" {
        fn naive_product(a: &Array<f32, 2>, b: &Array<f32, 2>, c: &mut Array<f32, 2>);
        fn bitonic_step(j: i32, k: i32, a: &mut [f32]);
        fn rotate(cos: f32, sin: f32, src: &Array<f32, 3>, dst: &mut Array<f32, 3>);
        fn tree_dot(a: &[f32], b: &[f32], partial: &mut [f32]);
        fn max_pool(size: i32, stride: i32, src: &Array<f32, 3>, dst: &mut Array<f32, 3>);
        fn rms_norm(x: &Array<f32, 2>, gain: &[f32], out: &mut Array<f32, 2>);
        fn search_sorted(table: &[f32], values: &[f32], out: &mut [i32]);
        fn tridiagonal(
            diagonal: &Array<f64, 2>, rhs: &Array<f64, 2>,
            scratch: &mut Array<f64, 2>, x: &mut Array<f64, 2>
        );
        fn matrix_vector(a: &Array<f32, 2>, x: &[f32], y: &mut [f32]);
        fn life(src: &Array<u8, 2>, dst: &mut Array<u8, 2>);
        fn edit_distance(words: &Array<u8, 2>, query: &[u8], out: &mut [i32]);
        fn doubling_scan(x: &[i32], out: &mut [i32]);
    }
}

kernels! {
    /// The ten kernels of `unseen.py`.
    mod unseen = "unseen.py" {
        fn backproject(
            sinogram: &Array<f32, 2>, cosines: &[f32], sines: &[f32], image: &mut Array<f32, 2>
        );
        fn lattice_boltzmann(
            omega: f64, solid: &Array<u8, 2>, src: &Array<f64, 3>, dst: &mut Array<f64, 3>
        );
        fn american_put(
            rate: f64, vol: f64, steps: i32,
            spot: &[f64], strike: &[f64], years: &[f64], value: &mut [f64]
        );
        fn count_triangles(starts: &[i32], sources: &[i32], targets: &[i32], triangles: &mut [i32]);
        fn count_kmers(k: i32, reads: &Array<u8, 2>, counts: &mut [i32]);
        fn score_pairs(
            user_ids: &[i32], item_ids: &[i32],
            users: &Array<f32, 2>, items: &Array<f32, 2>, item_bias: &[f32], scores: &mut [f32]
        );
        fn nearest_station(points: &Array<f64, 2>, stations: &Array<f64, 2>, distance: &mut [f64]);
        fn fir_filter(taps: &[f32], signal: &Array<f32, 2>, out: &mut Array<f32, 2>);
        fn rolling_zscore(window: i32, series: &Array<f32, 2>, out: &mut Array<f32, 2>);
        fn bloom_contains(hashes: i32, bits: &[u8], keys: &[i64], present: &mut [u8]);
    }
}
