use chalco::Result;
use chalco::prelude::*;
use chalco_kernels::Order::{self, Ascending, Descending};
use chalco_kernels::{sort, sort_into, sort_pairs, sort_pairs_into};
use fastrand::Rng;

use crate::harness::{assert_refused, on_each_device, sizes};
use crate::numbers::{Sample, assert_same, draw, for_each_type};

/// The keys' indices in stable order. Among NaNs, those of the sign that would come last go first.
fn ranking<T: Sample>(keys: &[T], order: Order) -> Vec<usize> {
    let compare = |a: &T, b: &T| if order == Ascending { a.compare(b) } else { b.compare(a) };
    let goes_round = |key: &T| key.is_nan() && compare(key, &T::default()).is_lt();
    let mut indices: Vec<_> = (0..keys.len()).collect();
    indices.sort_by(|&a, &b| {
        goes_round(&keys[a]).cmp(&goes_round(&keys[b])).then(compare(&keys[a], &keys[b]))
    });
    indices
}

fn picked<T: Copy>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&at| items[at]).collect()
}

for_each_type!(keys);
fn keys<T: Sample>(device: &Device, resources: &dyn GpuResources, rng: &mut Rng) -> Result<()> {
    // The CPU takes long over warp operations.
    let (tile, most) = if device.is_gpu() { (32768 / size_of::<T>(), 300_000) } else { (256, 999) };
    for (len, order) in sizes(rng, tile, 3, most).into_iter().zip([Ascending, Descending].repeat(6))
    {
        let keys = draw(rng, len, T::wild);
        let mut sorted = device.upload(&keys)?;
        sort(resources, order, &mut sorted)?;
        assert_same(&sorted.to_vec()?, &picked(&keys, &ranking(&keys, order)));
    }
    Ok(())
}

/// Sorts `tiles` tiles and a few more pairs, whose keys repeat.
fn check_pairs<K: Sample, V: Sample>(order: Order, tiles: usize) {
    on_each_device(|device, resources| {
        let rng = &mut Rng::with_seed(tiles as u64);
        let tile = 256 * (128 / size_of::<K>().max(size_of::<V>()));
        let len = tile * if device.is_gpu() { 50 * tiles } else { tiles } + rng.usize(..99);
        let (keys, values) = (draw(rng, len, K::wild), draw(rng, len, V::wild));
        let (mut sorted, mut moved) = (device.upload(&keys)?, device.upload(&values)?);
        sort_pairs(resources, order, &mut sorted, &mut moved)?;
        let ranking = ranking(&keys, order);
        assert_same(&sorted.to_vec()?, &picked(&keys, &ranking));
        assert_same(&moved.to_vec()?, &picked(&values, &ranking));
        Ok(())
    });
}

#[test]
fn pairs_with_short_keys_are_stable() {
    check_pairs::<f32, u32>(Ascending, 3);
    check_pairs::<i32, f64>(Descending, 1);
}

#[test]
fn pairs_with_long_keys_are_stable() {
    check_pairs::<u64, i32>(Ascending, 1);
    check_pairs::<f64, i64>(Descending, 2);
}

#[test]
fn keys_of_several_tiles_go_to_another_array() {
    on_each_device(|device, resources| {
        let len = if device.is_gpu() { 3_000_001 } else { 17_001 };
        let mut expected: Vec<_> = (0..len).map(|at| at / 3 * 997).collect();
        let (keys, mut out) = (device.upload(&expected)?, device.zeros(len as usize)?);
        sort_into(resources, Descending, &keys, &mut out)?;
        assert_same::<u32>(&keys.to_vec()?, &expected);
        expected.reverse();
        assert_same(&out.to_vec()?, &expected);
        Ok(())
    });
}

#[test]
fn views_may_have_any_stride_but_must_have_one_length() {
    on_each_device(|device, resources| {
        let table = device.upload(&[5, 0, -2, 1, 5, 2, -9, 3])?.reshape([4, 2])?;
        let (keys, values) = (table.transpose().row(0)?, table.transpose().row(1)?);
        let mut out = device.zeros([4, 2])?;
        let (left, right) = out.transpose_mut().split(0, 1)?;
        let (mut sorted, mut moved) = (left.row(0)?, right.row(0)?);
        sort_pairs_into(resources, Ascending, &keys, &values, &mut sorted, &mut moved)?;

        let short = &mut moved.slice_mut(1..)?;
        assert_refused(sort_into(resources, Ascending, &keys, short), "4 keys, but `out` has 3");
        assert_refused(sort_pairs(resources, Ascending, &mut sorted, short), "`values` has 3");
        let refused = sort_pairs_into(resources, Ascending, &keys, &values, &mut sorted, short);
        assert_refused(refused, "`values_out` has 3");
        assert_eq!(out.to_vec()?, [-9, 3, -2, 1, 5, 0, 5, 2]);
        Ok(())
    });
}
