//! The search on data whose inner products mislead, against sums with no rounding error.

use chalco::Result;
use chalco::prelude::*;
use chalco_kernels::{KnnSearch, Metric};
use fastrand::Rng;

use crate::harness::{limited, on_each_device};
use crate::knn::{Found, METRICS, Vectors, outputs, ranked_by, search, terms};

/// Keeps the rounding error of every addition, as Python's `math.fsum` does.
fn exact_sum(terms: impl Iterator<Item = f64>) -> f64 {
    let mut parts: Vec<f64> = Vec::new();
    for mut carry in terms {
        parts.retain_mut(|part| {
            let sum = carry + *part;
            let taken = sum - carry;
            (*part, carry) = ((carry - (sum - taken)) + (*part - taken), sum);
            *part != 0.0
        });
        parts.push(carry);
    }
    parts.iter().sum()
}

fn exact(metric: Metric, base: &Vectors, queries: &Vectors, k: usize) -> Found {
    ranked_by(metric, base, queries, k, |q, b| match terms(metric, q, b).sum::<f64>() {
        rough if rough.is_finite() => exact_sum(terms(metric, q, b)),
        special => special,
    })
}

#[track_caller]
fn assert_found(found: &Found, expected: &Found, case: &str) {
    assert_eq!(found.1, expected.1, "{case}");
    for (found, expected) in found.0.iter().zip(&expected.0) {
        assert!(
            found == expected || found.is_nan() && expected.is_nan(),
            "{case}: {found}, {expected}"
        );
    }
}

/// Searches with both metrics, at once and in pieces that each tighten the cutoffs.
fn check(base: &Vectors, queries: &Vectors, ks: &[usize]) {
    let dimension = base.shape[1];
    for (metric, &k) in METRICS.into_iter().flat_map(|it| ks.iter().map(move |k| (it, k))) {
        let (expected, case) = (exact(metric, base, queries, k), format!("{metric:?}, k = {k}"));
        on_each_device(|device, resources| {
            let (asked, shape) = (queries.on(device)?, [queries.shape[0], k]);
            assert_found(
                &search(resources, metric, &base.on(device)?, &asked, k)?,
                &expected,
                &case,
            );

            let resources = limited((1 << 18) + 12 * shape[0] * k, 2);
            let mut search = KnnSearch::new(&resources, metric, &asked, k)?;
            for piece in base.numbers.chunks(base.shape[0].div_ceil(3) * dimension) {
                search.add_host(piece, dimension)?;
            }
            let found = outputs(device, shape, |distances, ids| search.finish(distances, ids))?;
            assert_found(&found, &expected, &case);
            Ok(())
        });
    }
}

fn vectors(shape: [usize; 2], mut number: impl FnMut(usize, usize) -> f32) -> Vectors {
    let numbers = (0..shape[0] * shape[1]).map(|at| number(at / shape[1], at % shape[1]));
    Vectors { numbers: numbers.collect(), shape }
}

fn first(all: &Vectors, count: usize) -> Vectors {
    Vectors { numbers: all.numbers[..count * all.shape[1]].to_vec(), shape: [count, all.shape[1]] }
}

/// The neighbours of one query in two dimensions.
fn in_plane(
    (device, resources): (&Device, &dyn GpuResources),
    metric: Metric,
    (base, query): (&[[f32; 2]], [f32; 2]),
    k: usize,
) -> Result<Found> {
    let base = device.upload(base.as_flattened())?.reshape([base.len(), 2])?;
    search(resources, metric, &base, &device.upload(&query)?.reshape([1, 2])?, k)
}

#[test]
fn known_distances() {
    const INF: f32 = f32::INFINITY;
    on_each_device(|device, resources| {
        let run = |metric, data, k| in_plane((device, resources), metric, data, k);
        let near = [[100_030.0, 100_040.0], [100_003.0, 100_004.0]];
        assert_eq!(run(Metric::L2, (&near, [1e5, 1e5]), 2)?, (vec![25.0, 2500.0], vec![1, 0]));
        // Distances that are equal as `f32`s are still in their true order.
        let far = [[-3e19, 0.0], [0.0, 0.0], [3e19, 1.0], [3e19, 0.0]];
        let expected = (vec![0.0, 1.0, INF, INF], vec![3, 2, 1, 0]);
        assert_eq!(run(Metric::L2, (&far, [3e19, 0.0]), 4)?, expected);
        let tiny = [[3e-45, 0.0], [1e-45, 0.0], [0.0, 0.0]];
        assert_eq!(run(Metric::L2, (&tiny, [0.0; 2]), 2)?, (vec![0.0; 2], vec![2, 1]));
        let opposed = [[3e19, -3e19], [-1.0, 0.0], [3e19, 0.0], [4e19, 0.0]];
        let expected = (vec![INF, INF, 0.0], vec![3, 2, 0]);
        assert_eq!(run(Metric::InnerProduct, (&opposed, [3e19; 2]), 3)?, expected);
        Ok(())
    });
}

#[test]
fn places_within_a_kilometre_find_themselves() {
    let mut rng = Rng::with_seed(1);
    let places = vectors([1000, 2], |_, axis| [48.85, 2.35][axis] + 0.009 * rng.f32());
    on_each_device(|device, resources| {
        let base = places.on(device)?;
        let found = search(resources, Metric::L2, &base, &base.slice(..200)?, 1)?;
        assert_eq!(found, (vec![0.0; 200], Vec::from_iter(0..200)));
        Ok(())
    });
    check(&places, &first(&places, 5), &[10]);
}

#[test]
fn clusters_far_apart() {
    let mut rng = Rng::with_seed(2);
    let centres = [0.0, 30.0, -1e3, 1e5, -1e7];
    let base = vectors([600, 12], |row, _| centres[row % 5] + 4.0 * rng.f32());
    check(&base, &first(&base, 5), &[3, 130]);
}

/// The bound goes from ruling out nearly all to ruling out none, and would err in between.
#[test]
fn ever_further_from_the_origin() {
    let mut rng = Rng::with_seed(3);
    for offset in [30.0, 300.0, 3000.0] {
        let base = vectors([500, 3], |_, _| offset + rng.f32());
        check(&base, &first(&base, 6), &[2]);
    }
}

/// No centre is near all of these clusters, and in so few dimensions the errors of rounding can all
/// pull one way. So the scores of each query's nearest differ by about as much as the bound allows.
#[test]
fn near_ties_at_the_edge_of_the_bound() {
    let mut rng = Rng::with_seed(8);
    for (dimension, spread) in [(2, 0.3), (3, 0.2), (2, 0.01)] {
        let centres = vectors([40, dimension], |_, _| 2.0 * rng.f32() - 1.0);
        // A group of 64 has one vector or two of each cluster.
        let base = vectors([1200, dimension], |row, column| {
            centres.numbers[row % 40 * dimension + column] + spread * rng.f32()
        });
        check(&base, &first(&base, 48), &[2]);
    }
}

#[test]
fn huge_tiny_and_subnormal_values() {
    let mut rng = Rng::with_seed(4);
    let scales = [3e38, 3e19, 5e17, 1.0, 1e-15, 3e-20, 3e-23, 1e-30, 1e-42];
    for scale in scales {
        let base = vectors([100, 4], |_, _| scale * (2.0 * rng.f32() - 1.0));
        check(&base, &first(&base, 3), &[4]);
    }
    // Each query has its own scale, and its neighbours too.
    let base = vectors([270, 4], |row, _| scales[row % scales.len()] * (2.0 * rng.f32() - 1.0));
    check(&base, &first(&base, scales.len()), &[2]);
}

#[test]
fn inner_products_that_cancel() {
    let mut rng = Rng::with_seed(5);
    // Three large terms, and then their opposites, surround what counts.
    let mut large = [0.0; 3];
    let base = vectors([200, 7], |_, column| match column {
        0..3 => {
            large[column] = 2f32.powi(rng.i32(-20..120)) * (rng.f32() - 0.5);
            large[column]
        }
        3 => 2f32.powi(rng.i32(-60..0)) * (rng.f32() - 0.5),
        _ => -large[column - 4],
    });
    let queries = vectors([3, 7], |row, column| [1.0, -0.3, 1e25][row] * (1 + column % 4) as f32);
    on_each_device(|device, resources| {
        for k in [5, 200] {
            let (metric, asked) = (Metric::InnerProduct, queries.on(device)?);
            let found = search(resources, metric, &base.on(device)?, &asked, k)?;
            assert_found(&found, &exact(metric, &base, &queries, k), "cancellation");
        }
        Ok(())
    });
}

#[test]
fn duplicates_go_by_id() {
    let base =
        vectors([900, 3], |row, column| 1e4 + ((row % 7 == 6) as usize + column) as f32 / 3.0);
    let queries = vectors([3, 3], |row, _| [0.0, 1e4, 2e4][row]);
    check(&base, &queries, &[1, 300]);
}

#[test]
fn nans_and_infinities_affect_only_their_own_pairs() {
    let mut rng = Rng::with_seed(6);
    let special = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.0];
    let mut number = |_, _| special.get(rng.usize(..16)).copied().unwrap_or(rng.f32() - 0.5);
    check(&vectors([120, 3], &mut number), &vectors([12, 3], &mut number), &[5, 110]);
    // Groups with one such vector, with two and with none, of which the filter rules out some.
    let base = vectors([900, 3], |row, column| match (row, column) {
        (70, 0) | (400, 1) => f32::INFINITY,
        (401, 2) => f32::NAN,
        (800, 1) => 1e30,
        _ => rng.f32() - 0.5,
    });
    check(&base, &first(&base, 6), &[1, 4]);
}

/// Several blocks share the query, and each vector beats all before it.
#[test]
fn a_long_base_with_the_best_last() {
    for offset in [0.0, 1e6] {
        let base = vectors([16_500, 1], |row, _| offset + row as f32);
        let queries = vectors([1, 1], |_, _| offset + 17_000.0);
        on_each_device(|device, resources| {
            let found = search(resources, Metric::L2, &base.on(device)?, &queries.on(device)?, 70)?;
            assert_eq!(found.1, Vec::from_iter((16_430..16_500).rev()));
            Ok(())
        });
    }
}

/// Many full tiles, with some queries that the bound helps and some that it doesn't.
#[test]
#[cfg(feature = "gpu")]
fn a_large_base_of_clusters() -> Result<()> {
    let (device, mut rng) = (Device::cuda(0)?, Rng::with_seed(7));
    let centres = [0.0, 3.0, 20.0, -300.0, 1e4];
    let base = vectors([50_000, 32], |row, _| centres[row % 5] + rng.f32());
    let (queries, checked) = (first(&base, 600), first(&base, 5));
    for (metric, k) in [(Metric::L2, 2048), (Metric::L2, 7), (Metric::InnerProduct, 100)] {
        let resources = limited(1 << 26, 2);
        let found = search(&resources, metric, &base.on(&device)?, &queries.on(&device)?, k)?;
        let expected = ranked_by(metric, &base, &checked, k, |q, b| terms(metric, q, b).sum());
        assert_eq!(found.1[..5 * k], expected.1, "{metric:?}, k = {k}");
    }
    Ok(())
}
