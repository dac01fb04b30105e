//! Softmax, layer norm, top-k and nearest neighbours. Plain kernels check their results.

use anyhow::{Result, ensure};
use chalco::prelude::*;
use chalco_kernels::{self as kernels, Metric, Top};

use crate::Job;
use crate::bench::Bench;

pub const JOBS: &[Job] = &[
    ("softmax", softmax),
    ("layer_norm", layer_norm),
    ("top_k", top_k),
    ("knn_10", |bench| knn(bench, USUAL)),
    ("knn_100", |bench| knn(bench, Search { k: 100, ..USUAL })),
    ("knn_one", |bench| knn(bench, Search { queries: 1, ..USUAL })),
    ("knn_768", |bench| knn(bench, Search { dimension: 768, ..USUAL })),
    ("knn_f16", |bench| knn(bench, Search { is_f16: true, ..USUAL })),
    ("knn_clustered", |bench| knn(bench, Search { clusters: 1000, spread: 0.1, ..USUAL })),
    ("knn_far", |bench| knn(bench, Search { offset: 1000.0, ..USUAL })),
    ("knn_tied", |bench| knn(bench, Search { spread: 0.0, ..USUAL })),
];

/// Each vector is `offset`, a uniform vector times `spread` and its cluster's centre, which is uniform
/// too. A cluster's vectors lie together.
#[derive(Clone, Copy)]
struct Search {
    queries: usize,
    dimension: usize,
    k: usize,
    offset: f32,
    spread: f32,
    clusters: usize,
    is_f16: bool,
}

const USUAL: Search = Search {
    queries: 10_000,
    dimension: 128,
    k: 10,
    offset: 0.0,
    spread: 1.0,
    clusters: 0,
    is_f16: false,
};

#[gpu_kernel]
fn check_softmax(x: &Array<f32, 2>, out: &Array<f32, 2>) {
    py! {
        if (i := cuda.grid(1)) < len(x):
            total = float64(0)
            for item in x[i]:
                total += math.exp(item)
            for item, found in zip(x[i], out[i]):
                assert abs(found * total / math.exp(item) - 1) < 2e-6
    }
}

#[gpu_kernel]
fn check_layer_norm(x: &Array<f32, 2>, out: &Array<f32, 2>) {
    py! {
        if (i := cuda.grid(1)) < len(x):
            mean, variance = sum(x[i], float64(0)) / x.shape[1], float64(0)
            for item in x[i]:
                variance += (item - mean) ** 2 / x.shape[1]
            for item, found in zip(x[i], out[i]):
                assert abs(found - (item - mean) / math.sqrt(variance + 1e-5)) < 1e-6
    }
}

/// Each result must have as many elements ahead of it as its rank says.
#[gpu_kernel]
fn check_top_k(x: &Array<f32, 2>, values: &Array<f32, 2>, indices: &Array<i64, 2>) {
    py! {
        i, rank = divmod(cuda.grid(1), values.shape[1])
        if i < len(x):
            value, index, ahead = values[i, rank], indices[i, rank], 0
            for j, item in enumerate(x[i]):
                ahead += item > value or (item == value and j < index)
            assert x[i, index] == value and ahead == rank
    }
}

/// Each vector must be listed once with its distance, or be no nearer than the last that is.
#[gpu_kernel]
fn check_knn(
    base: &Array<f32, 2>,
    queries: &Array<f32, 2>,
    distances: &Array<f32, 2>,
    ids: &Array<i64, 2>,
) {
    py! {
        j, i = cuda.grid(2)
        if i < len(queries) and j < len(base):
            exact = float64(0)
            for a, b in zip(queries[i], base[j]):
                exact += (float64(a) - b) ** 2
            listed = 0
            for distance, id in zip(distances[i], ids[i]):
                if id == j:
                    assert abs(distance - exact) <= 6e-8 * exact, "a distance is wrong"
                    listed += 1
            assert listed == 1 or (listed == 0 and float32(exact) >= distances[i, -1]), "a neighbour is missing"
    }
}

#[gpu_kernel]
fn place(offset: f32, spread: f32, centres: &Array<f32, 2>, x: &mut Array<f32, 2>) {
    py! {
        i, j = divmod(cuda.grid(1), x.shape[1])
        if i < len(x):
            x[i, j] = offset + spread * x[i, j]
            if len(centres):
                x[i, j] += centres[divmod(i * len(centres), len(x))[0], j]
    }
}

/// Leaves in `x` what `halves` then holds.
#[gpu_kernel]
fn halve(x: &mut Array<f32, 2>, halves: &mut Array<f16, 2>) {
    py! {
        i, j = divmod(cuda.grid(1), x.shape[1])
        if i < len(x):
            x[i, j] = halves[i, j] = float16(x[i, j])
    }
}

fn rows(bench: &Bench) -> Result<[DeviceBuffer<f32, 2>; 2]> {
    let shape = [bench.size(16_384, 4), 4096];
    Ok([bench.uniform(0, shape)?, bench.device.zeros(shape)?])
}

fn softmax(bench: &Bench) -> Result<f64> {
    let [x, mut out] = rows(bench)?;
    let time = bench.microseconds(|| kernels::softmax(&bench.resources, &x, &mut out))?;
    check_softmax(bench.device.threads(x.shape()[0]), &x, &out)?;
    bench.device.synchronize()?;
    Ok(time)
}

fn layer_norm(bench: &Bench) -> Result<f64> {
    let [x, mut out] = rows(bench)?;
    let time = bench
        .microseconds(|| kernels::layer_norm(&bench.resources, &x, None, None, 1e-5, &mut out))?;
    check_layer_norm(bench.device.threads(x.shape()[0]), &x, &out)?;
    bench.device.synchronize()?;
    Ok(time)
}

fn top_k(bench: &Bench) -> Result<f64> {
    let (Bench { device, resources }, shape) = (bench, bench.size([8192, 32_768], [2, 3000]));
    let (x, top) = (bench.uniform(0, shape)?, [shape[0], 100]);
    let (mut values, mut indices) = (device.zeros(top)?, device.zeros(top)?);
    let time = bench
        .microseconds(|| kernels::top_k(resources, Top::Largest, &x, &mut values, &mut indices))?;
    check_top_k(device.threads(values.len()), &x, &values, &indices)?;
    device.synchronize()?;
    Ok(time)
}

fn knn(bench: &Bench, search: Search) -> Result<f64> {
    let (Bench { device, resources }, Search { dimension, k, .. }) = (bench, search);
    let [asked, stored] = bench.size([search.queries, 1_000_000], [3, 300]);
    let (mut queries, mut base) =
        (bench.uniform(0, [asked, dimension])?, bench.uniform(1, [stored, dimension])?);
    let centres = bench.uniform(2, [search.clusters, dimension])?;
    for vectors in [&mut queries, &mut base] {
        place(device.threads(vectors.len()), search.offset, search.spread, &centres, vectors)?;
    }
    let mut halves = search.is_f16.then(|| device.zeros(base.shape())).transpose()?;
    if let Some(halves) = &mut halves {
        halve(device.threads(base.len()), &mut base, halves)?;
    }
    let (mut distances, mut ids) = (device.zeros([asked, k])?, device.zeros([asked, k])?);
    let run = || match &halves {
        Some(it) => kernels::knn_f16(resources, Metric::L2, it, &queries, &mut distances, &mut ids),
        None => kernels::knn(resources, Metric::L2, &base, &queries, &mut distances, &mut ids),
    };
    let time = if asked == 1 { bench.microseconds(run)? } else { bench.batch(1, run)? };

    let sorted = distances.to_vec()?.chunks(k).all(<[f32]>::is_sorted);
    ensure!(sorted && ids.to_vec()?.iter().all(|&id| id >= 0), "the neighbours are out of order");
    // Trying every pair for all queries would take far longer than the search.
    let step = 303;
    let (distances, ids) = (distances.slice_axis(0, .., step)?, ids.slice_axis(0, .., step)?);
    let queries = queries.slice_axis(0, .., step)?;
    check_knn(device.threads([stored, queries.shape()[0]]), &base, &queries, &distances, &ids)?;
    device.synchronize()?;
    Ok(time)
}
