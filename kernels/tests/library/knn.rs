//! Nearest-neighbour search against trying every pair.

use chalco::prelude::*;
use chalco::{Overflow, Result};
use chalco_kernels::{KnnSearch, MAX_K, Metric, knn, knn_f16};
use fastrand::Rng;

use crate::harness::{assert_refused, limited, on_each_device, sizes};

pub const METRICS: [Metric; 2] = [Metric::L2, Metric::InnerProduct];

/// Distances and ids, a query after another.
pub type Found = (Vec<f32>, Vec<i64>);

pub struct Vectors {
    pub numbers: Vec<f32>,
    pub shape: [usize; 2],
}

impl Vectors {
    /// Small integers, so that every sum is exact and many distances tie.
    fn whole(rng: &mut Rng, shape: [usize; 2]) -> Self {
        Self { numbers: (0..shape[0] * shape[1]).map(|_| rng.i8(-4..=4).into()).collect(), shape }
    }

    pub fn on(&self, device: &Device) -> Result<DeviceBuffer<f32, 2>> {
        device.upload(&self.numbers)?.reshape(self.shape)
    }

    fn rows(&self) -> impl Iterator<Item = &[f32]> {
        (0..self.shape[0]).map(|row| &self.numbers[row * self.shape[1]..][..self.shape[1]])
    }
}

/// What adds up to a distance or an inner product.
pub fn terms(metric: Metric, q: &[f32], b: &[f32]) -> impl Iterator<Item = f64> {
    let pairs = q.iter().zip(b).map(|(&q, &b)| (f64::from(q), f64::from(b)));
    pairs.map(move |(q, b)| if metric == Metric::L2 { (q - b) * (q - b) } else { q * b })
}

pub fn ranked_by(
    metric: Metric,
    base: &Vectors,
    queries: &Vectors,
    k: usize,
    distance: impl Fn(&[f32], &[f32]) -> f64,
) -> Found {
    let sign = if metric == Metric::L2 { 1.0 } else { -1.0 };
    let nearest = |query| {
        let mut all: Vec<_> = base.rows().map(|row| distance(query, row)).zip(0..).collect();
        all.sort_by(|(a, _), (b, _)| {
            (sign * a).partial_cmp(&(sign * b)).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
        });
        all.resize(k, (sign * f64::INFINITY, -1));
        all.into_iter().map(|(distance, id)| (distance as f32, id))
    };
    queries.rows().flat_map(nearest).unzip()
}

fn reference(metric: Metric, base: &Vectors, queries: &Vectors, k: usize) -> Found {
    ranked_by(metric, base, queries, k, |q, b| terms(metric, q, b).sum())
}

/// What `run` writes to outputs of this shape.
pub fn outputs(
    device: &Device,
    shape: [usize; 2],
    run: impl FnOnce(&mut DeviceBuffer<f32, 2>, &mut DeviceBuffer<i64, 2>) -> Result<()>,
) -> Result<Found> {
    let (mut distances, mut ids) = (device.zeros(shape)?, device.zeros(shape)?);
    run(&mut distances, &mut ids)?;
    Ok((distances.to_vec()?, ids.to_vec()?))
}

pub fn search(
    resources: &dyn GpuResources,
    metric: Metric,
    base: &impl Array<f32, 2>,
    queries: &impl Array<f32, 2>,
    k: usize,
) -> Result<Found> {
    outputs(queries.device(), [queries.shape()[0], k], |distances, ids| {
        knn(resources, metric, base, queries, distances, ids)
    })
}

#[test]
fn random_sizes() {
    on_each_device(|device, resources| {
        let mut rng = Rng::with_seed(1);
        let random = sizes(&mut rng, 256, 8, 17_000).into_iter().map(|count| {
            let k = 150f64.powf(rng.f64()) as usize;
            (count, rng.usize(1..5), rng.usize(1..=2 + 4000 / (count + 30)), k)
        });
        let edges = [(9, 0, 3, 2), (9, 2, 3, 0), (9, 2, 0, 3), (2500, 1, 2, MAX_K)];
        // Whole tiles of queries, which are shallow or not, and vectors too long for the filter.
        let deep = [(300, 65, 70, 2), (200, 65, 130, 1), (3, 1, 65_537, 2)];
        let large = [(40_001, 130, 5, 10), (9001, 66, 128, 10), (2000, 130, 200, 3)];
        let large = large.into_iter().filter(|_| device.is_gpu());
        let cases: Vec<_> = random.chain(edges).chain(deep).chain(large).collect();
        for (count, queries, dimension, k) in cases {
            let base = Vectors::whole(&mut rng, [count, dimension]);
            let queries = Vectors::whole(&mut rng, [queries, dimension]);
            for metric in METRICS {
                let found = search(resources, metric, &base.on(device)?, &queries.on(device)?, k)?;
                let case = format!("{metric:?}, {:?} in {:?}, k = {k}", queries.shape, base.shape);
                assert_eq!(found, reference(metric, &base, &queries, k), "{case}");
            }
        }
        Ok(())
    });
}

#[test]
fn real_numbers_keep_their_precision() {
    on_each_device(|device, resources| {
        let mut rng = Rng::with_seed(2);
        let mut real = |shape: [usize; 2]| Vectors {
            numbers: (0..shape[0] * shape[1]).map(|_| rng.f32() - 0.5).collect(),
            shape,
        };
        let (base, queries) = (real([300, 64]), real([8, 64]));
        for metric in METRICS {
            let found = search(resources, metric, &base.on(device)?, &queries.on(device)?, 5)?;
            assert_eq!(found, reference(metric, &base, &queries, 5));
        }
        let (distances, ids) =
            search(resources, Metric::L2, &base.on(device)?, &base.on(device)?.slice(..20)?, 1)?;
        assert_eq!(ids, Vec::from_iter(0..20));
        assert_eq!(distances, [0.0; 20]);
        Ok(())
    });
}

#[test]
fn a_base_in_pieces_and_past_the_memory_limit() {
    const LIMIT: usize = 1 << 18;
    let mut rng = Rng::with_seed(3);
    let (queries, k) = (Vectors::whole(&mut rng, [35, 3]), 7);
    let base = Vectors::whole(&mut rng, [2100, 3]);
    let (few, wide) = (Vectors::whole(&mut rng, [1, 64]), Vectors::whole(&mut rng, [1100, 64]));
    assert!(size_of_val(&wide.numbers[..]) > LIMIT);
    on_each_device(|device, _| {
        for (metric, streams) in [(Metric::L2, 2), (Metric::InnerProduct, 0)] {
            let (resources, on_device) = (limited(LIMIT, streams), queries.on(device)?);
            let mut search = KnnSearch::new(&resources, metric, &on_device, k)?;
            search.add(&base.on(device)?.slice(..5)?)?;
            search.add_host(&[], 3)?;
            search.add_host(&base.numbers[3 * 5..3 * 1500], 3)?;
            search.add(&base.on(device)?.slice(1500..)?)?;
            let found = outputs(device, [35, k], |distances, ids| search.finish(distances, ids))?;
            assert_eq!(found, reference(metric, &base, &queries, k));
        }
        let (resources, on_device) = (limited(LIMIT, 2), few.on(device)?);
        let mut search = KnnSearch::new(&resources, Metric::L2, &on_device, k)?;
        search.add_host(&wide.numbers, 64)?;
        let found = outputs(device, [1, k], |distances, ids| search.finish(distances, ids))?;
        assert_eq!(found, reference(Metric::L2, &wide, &few, k));
        Ok(())
    });
}

#[test]
fn one_query_stays_within_the_memory_limit() {
    let mut rng = Rng::with_seed(5);
    let (query, base) = (Vectors::whole(&mut rng, [1, 1]), Vectors::whole(&mut rng, [16_400, 1]));
    on_each_device(|device, _| {
        let (resources, k) = (limited(1 << 17, 0), 100);
        let found = search(&resources, Metric::L2, &base.on(device)?, &query.on(device)?, k)?;
        assert_eq!(found, reference(Metric::L2, &base, &query, k));
        Ok(())
    });
}

#[test]
fn tiles_on_several_streams() {
    on_each_device(|device, _| {
        let (mut rng, resources) = (Rng::with_seed(6), limited(1 << 19, 3));
        let count = if device.is_gpu() { 20_001 } else { 3001 };
        let base = Vectors::whole(&mut rng, [count, 5]);
        let (queries, metric) = (Vectors::whole(&mut rng, [60, 5]), Metric::L2);
        let (vectors, asked) = (base.on(device)?, queries.on(device)?);
        let found = search(&resources, metric, &vectors, &asked, 9)?;
        assert_eq!(found, reference(metric, &base, &queries, 9));
        Ok(())
    });
}

#[test]
fn a_base_of_f16_is_searched_as_its_f32s_are() {
    on_each_device(|device, resources| {
        let mut rng = Rng::with_seed(7);
        let mut halves = Vec::from_iter((0..900 * 6).map(|_| f16::from_f32(rng.f32() - 0.3)));
        halves[..3].copy_from_slice(&[f16::MAX, f16::MIN_POSITIVE_SUBNORMAL, f16::from_f32(-0.0)]);
        let base =
            Vectors { numbers: halves.iter().map(|&it| it.into()).collect(), shape: [900, 6] };
        let queries = Vectors { numbers: (0..4 * 6).map(|_| rng.f32()).collect(), shape: [4, 6] };
        let (narrow, asked) = (device.upload(&halves)?.reshape(base.shape)?, queries.on(device)?);
        for metric in METRICS {
            let expected = reference(metric, &base, &queries, 3);
            let found = outputs(device, [4, 3], |distances, ids| {
                knn_f16(resources, metric, &narrow, &asked, distances, ids)
            })?;
            assert_eq!(found, expected);

            let mut search = KnnSearch::new(resources, metric, &asked, 3)?;
            search.add_f16(&narrow.slice(..300)?)?;
            search.add_host(&base.numbers[6 * 300..6 * 500], 6)?;
            search.add_host_f16(&halves[6 * 500..], 6)?;
            let found = outputs(device, [4, 3], |distances, ids| search.finish(distances, ids))?;
            assert_eq!(found, expected);
        }
        Ok(())
    });
}

#[test]
fn vectors_too_long_for_a_tile_are_all_ranked() {
    let mut rng = Rng::with_seed(8);
    let (queries, base) =
        (Vectors::whole(&mut rng, [2, 1100]), Vectors::whole(&mut rng, [70, 1100]));
    on_each_device(|device, _| {
        let resources = limited(1 << 16, 0);
        let found = search(&resources, Metric::L2, &base.on(device)?, &queries.on(device)?, 5)?;
        assert_eq!(found, reference(Metric::L2, &base, &queries, 5));
        Ok(())
    });
}

#[test]
fn nan_comes_last_but_before_the_missing() {
    on_each_device(|device, resources| {
        let base = device.upload(&[f32::NAN, 3.0, -1e30, 2.0])?.reshape([4, 1])?;
        let queries = device.upload(&[1.0, f32::NAN])?.reshape([2, 1])?;
        for (metric, ids, distances) in [
            (Metric::L2, [3, 1, 2, 0, -1], "[1.0, 4.0, inf, NaN, inf]"),
            (Metric::InnerProduct, [1, 3, 2, 0, -1], "[3.0, 2.0, -1e30, NaN, -inf]"),
        ] {
            let found = search(resources, metric, &base, &queries, 5)?;
            assert_eq!(found.1, [ids, [0, 1, 2, 3, -1]].concat());
            assert_eq!(format!("{:?}", &found.0[..5]), distances);
        }
        Ok(())
    });
}

#[test]
fn any_strides() {
    on_each_device(|device, resources| {
        let columns = Vectors::whole(&mut Rng::with_seed(4), [5, 90]).on(device)?;
        let (base, queries) = (columns.transpose(), columns.transpose().slice_axis(0, .., -30)?);
        let expected = search(resources, Metric::L2, &base.try_clone()?, &queries.try_clone()?, 4)?;
        assert_eq!(search(resources, Metric::L2, &base, &queries, 4)?, expected);
        Ok(())
    });
}

#[test]
fn bad_arguments_are_refused_and_the_search_goes_on() {
    on_each_device(|device, resources| {
        let (queries, other) = (device.zeros([2, 3])?, device.zeros([4, 5])?);
        let start = |k| KnnSearch::new(resources, Metric::L2, &queries, k);
        assert_refused(start(MAX_K + 1), "k is 2049, but can be at most 2048");

        let mut search = start(1)?;
        assert_refused(search.add(&other), "have dimension 5, but the queries have dimension 3");
        assert_refused(search.add_host(&[0.0; 6], 2), "have dimension 2, but the queries have");
        assert_refused(
            search.add_host(&[0.0; 7], 3),
            "7 numbers are not a whole number of vectors",
        );
        search.add_host(&[1.0; 3], 3)?;
        let found = outputs(device, [2, 1], |distances, ids| search.finish(distances, ids))?;
        assert_eq!(found, (vec![3.0; 2], vec![0; 2]));

        let wrong = outputs(device, [2, 2], |distances, ids| search.finish(distances, ids));
        assert_refused(wrong, "both must have shape [2, 1]");
        search.add_host(&[0.5; 3], 3)?;
        let found = outputs(device, [2, 1], |distances, ids| search.finish(distances, ids))?;
        assert_eq!(found, (vec![0.75; 2], vec![1; 2]));
        Ok(())
    });
}

#[test]
fn a_failed_piece_ends_the_search() {
    on_each_device(|device, resources| {
        let (queries, temp) = (device.zeros([8, 1])?, resources.temp_memory(device)?);
        let mut search = KnnSearch::new(resources, Metric::L2, &queries, 1)?;
        temp.set_overflow(Overflow::Refuse);
        temp.set_limit(0);
        assert_refused(search.add(&device.zeros([100, 1])?), "memory");
        let found = outputs(device, [8, 1], |distances, ids| search.finish(distances, ids));
        assert_refused(found, "adding some of its vectors failed");
        Ok(())
    });
}
