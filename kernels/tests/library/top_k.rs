//! Top-k against a stable sort.

use chalco::Result;
use chalco::prelude::*;
use chalco_kernels::{MAX_K, Top, top_k};
use fastrand::Rng;

use crate::harness::{assert_refused, limited, on_each_device, sizes};

/// Checks both ends of each row of `x`, bit for bit.
fn check(resources: &dyn GpuResources, x: &impl Array<f32, 2>, k: usize) -> Result<()> {
    let ([rows, columns], host) = (x.shape(), x.to_vec()?);
    for top in [Top::Largest, Top::Smallest] {
        let (mut values, mut indices) =
            (x.device().zeros([rows, k])?, x.device().zeros([rows, k])?);
        top_k(resources, top, x, &mut values, &mut indices)?;
        let (values, indices) = (values.to_vec()?, indices.to_vec()?);
        for r in 0..rows {
            let row = &host[r * columns..][..columns];
            let mut order: Vec<usize> = (0..columns).collect();
            order.sort_by(|&a, &b| {
                let (a, b) = if top == Top::Largest { (row[b], row[a]) } else { (row[a], row[b]) };
                a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
            });
            for (rank, &column) in order[..k].iter().enumerate() {
                assert_eq!(
                    (indices[r * k + rank], values[r * k + rank].to_bits()),
                    (column as i64, row[column].to_bits()),
                    "{top:?} {k} of {rows} x {columns}: row {r}, rank {rank}"
                );
            }
        }
    }
    Ok(())
}

fn random(device: &Device, rng: &mut Rng, shape: [usize; 2]) -> Result<DeviceBuffer<f32, 2>> {
    let host: Vec<f32> = (0..shape[0] * shape[1]).map(|_| rng.f32() - 0.5).collect();
    device.upload(&host)?.reshape(shape)
}

#[test]
fn random_sizes() {
    on_each_device(|device, resources| {
        let mut rng = Rng::with_seed(1);
        for columns in sizes(&mut rng, 256, 16, 40_000) {
            let k = (columns.min(300) as f64).powf(rng.f64()).round() as usize;
            let rows = rng.usize(1..4);
            check(resources, &random(device, &mut rng, [rows, columns])?, k)?;
        }
        for (shape, k) in [([0, 9], 3), ([2, 9], 0), ([70, 9], 9), ([1, 700], 700)] {
            check(resources, &random(device, &mut rng, shape)?, k)?;
        }
        check(resources, &random(device, &mut rng, [1, 20_000])?, MAX_K)
    });
}

#[test]
fn sorted_rows_ties_and_special_values() {
    const COLUMNS: usize = 2500;
    const SPECIAL: [f32; 8] =
        [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.0, -0.0, f32::MIN, 1e-45];
    let patterns: [fn(usize) -> f32; 9] = [
        |i| i as f32,
        |i| -(i as f32),
        |_| 7.0,
        |_| f32::NAN,
        |_| f32::INFINITY,
        |i| if i % 3 == 0 { -0.0 } else { 0.0 },
        |i| f32::from_bits(0x3f80_0000 + (i * 7 % 300) as u32),
        |i| SPECIAL[i * i / 7 % SPECIAL.len()],
        |i| if i % 97 == 96 { SPECIAL[i % SPECIAL.len()] } else { (i % 11) as f32 },
    ];
    let host: Vec<f32> = patterns.iter().flat_map(|pattern| (0..COLUMNS).map(pattern)).collect();
    on_each_device(|device, resources| {
        let x = device.upload(&host)?.reshape([patterns.len(), COLUMNS])?;
        [1, 70].into_iter().try_for_each(|k| check(resources, &x, k))
    });
}

#[test]
fn ties_across_the_parts_of_a_long_row() {
    let host: Vec<f32> = (0..40_000).map(|i| (i % 5000) as f32).collect();
    on_each_device(|device, resources| {
        check(resources, &device.upload(&host)?.reshape([1, host.len()])?, 20)
    });
}

#[test]
fn any_strides() {
    on_each_device(|device, resources| {
        let x = random(device, &mut Rng::with_seed(2), [600, 3])?;
        check(resources, &x.transpose().slice_axis(1, .., -1)?, 5)
    });
}

#[test]
fn outputs_may_have_any_strides() {
    on_each_device(|device, resources| {
        let x = device.upload(&[1.0, 5.0, 3.0, 6.0, 2.0, 4.0])?.reshape([2, 3])?;
        let (mut values, mut indices) = (device.zeros([2, 2])?, device.zeros([2, 4])?);
        let backwards = &mut indices.slice_axis_mut(1, .., -2)?;
        top_k(resources, Top::Largest, &x, &mut values.transpose_mut(), backwards)?;
        assert_eq!(values.to_vec()?, [5.0, 6.0, 3.0, 4.0]);
        assert_eq!(indices.to_vec()?, [0, 2, 0, 1, 0, 2, 0, 0]);
        Ok(())
    });
}

#[test]
fn a_row_is_split_only_as_far_as_the_memory_limit_allows() {
    on_each_device(|device, _| {
        check(&limited(4096, 0), &random(device, &mut Rng::with_seed(3), [1, 300])?, 100)
    });
}

#[test]
fn bad_shapes_are_refused() {
    on_each_device(|device, resources| {
        let run = |x: [usize; 2], values: [usize; 2], indices: [usize; 2]| {
            let (mut values, mut indices) = (device.zeros(values)?, device.zeros(indices)?);
            top_k(resources, Top::Largest, &device.zeros(x)?, &mut values, &mut indices)
        };
        assert_refused(run([2, 3], [2, 4], [2, 4]), "k is 4, but each row has only 3 elements");
        assert_refused(run([1, 3000], [1, 2049], [1, 2049]), "k is 2049, but can be at most 2048");
        assert_refused(run([2, 3], [2, 2], [2, 1]), "both must have shape [2, 2]");
        assert_refused(run([3, 3], [2, 2], [2, 2]), "both must have shape [3, 2]");
        Ok(())
    });
}
