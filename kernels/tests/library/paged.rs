//! Attention to a paged cache against sums in `f64`.

use chalco::prelude::*;
use chalco::{Error, Result};
use chalco_kernels::{PagedCache, paged_attention};
use fastrand::Rng;

use crate::attention::attend;
use crate::floats::{Float, assert_rounded, filled, random, widened};
use crate::harness::{assert_refused, on_each_device};

/// The pages are shuffled. Slots that hold no token hold NaN, and so does the first query of a
/// second sequence. Unused entries of the table are -1.
fn check<T: Float>(
    (device, resources): (&Device, &dyn GpuResources),
    rng: &mut Rng,
    [shared, group, page_size, dim]: [usize; 4],
    lengths: &[usize],
) -> Result<()> {
    let pages_each = lengths.iter().max().map_or(0, |most| most.div_ceil(page_size));
    let mut free = Vec::from_iter(0..lengths.len() * pages_each);
    rng.shuffle(&mut free);
    // Keys and values share the pages, in which a token's heads are side by side.
    let (shape, token) = ([free.len(), page_size, 2 * shared, dim], 2 * shared * dim);
    let (mut stored, mut table) = (vec![f64::NAN; shape.iter().product()], vec![-1; free.len()]);
    let of_q = [lengths.len(), shared * group, dim];
    let is_nan = |at| at == shared * group * dim;
    let q = filled::<T, 3>(device, of_q, |at| if is_nan(at) { f64::NAN } else { rng.f64() - 0.5 })?;

    let (queries, mut expected) = (widened(&q)?, Vec::new());
    for (sequence, &length) in lengths.iter().enumerate() {
        let mut by_head = vec![Vec::new(); 2 * shared];
        for at in 0..length {
            let entry = sequence * pages_each + at / page_size;
            table[entry] = free[entry] as i32;
            let slot = &mut stored[(free[entry] * page_size + at % page_size) * token..][..token];
            slot.fill_with(|| T::near(4.0 * rng.f64() - 2.0).into());
            by_head.iter_mut().zip(slot.chunks(dim)).for_each(|(all, own)| all.extend(own));
        }
        for head in 0..shared * group {
            let query = &queries[(sequence * shared * group + head) * dim..][..dim];
            let (keys, values) = (&by_head[head / group], &by_head[shared + head / group]);
            expected.extend(attend(query, keys, values, 0.4));
        }
    }

    let stored = filled(device, shape, |at| stored[at])?;
    let (keys, values) = stored.view().permute([0, 2, 1, 3])?.split(1, shared)?;
    let table = device.upload(&table)?.reshape([lengths.len(), pages_each])?;
    let lengths = device.upload(&Vec::from_iter(lengths.iter().map(|&it| it as i32)))?;
    let cache = PagedCache { keys, values, table: table.view(), lengths: lengths.view() };
    let mut out = filled(device, of_q, |_| 7.0)?;
    paged_attention(resources, &q, cache, 0.4, &mut out)?;
    assert_rounded(&out, &expected, T::EPSILON)
}

#[test]
fn random_sizes() {
    on_each_device(|device, resources| {
        let (on, rng) = ((device, resources), &mut Rng::with_seed(1));
        for dim in [64, 128, 256] {
            for check in [check::<f16>, check::<bf16>] {
                let shape = [rng.usize(1..3), rng.usize(1..5), rng.usize(1..40), dim];
                let lengths = Vec::from_iter((0..rng.usize(1..3)).map(|_| rng.usize(1..700)));
                check(on, rng, shape, &lengths)?;
            }
        }
        Ok(())
    });
}

#[test]
fn parts_large_groups_and_empty_sequences() {
    on_each_device(|device, resources| {
        let (on, rng) = ((device, resources), &mut Rng::with_seed(2));
        // Three parts, which the short sequences leave empty.
        check::<f16>(on, rng, [1, 2, 16, 64], &[770, 65, 0, 1])?;
        check::<bf16>(on, rng, [2, 17, 256, 64], &[64])?;
        check::<f16>(on, rng, [1, 1, 16, 64], &[0, 0])?;
        check::<f16>(on, rng, [1, 1, 16, 64], &[])
    });
}

#[test]
fn any_strides() {
    on_each_device(|device, resources| {
        let x = random::<f16, 4>(device, &mut Rng::with_seed(3), [64, 3, 2, 4])?;
        let (keys, values) = (x.transpose(), x.transpose().slice_axis(3, .., -1)?);
        let q = keys.row(1)?.slice_axis(1, ..2, 1)?;
        let table = device.upload(&[3, 0, 1, 2])?.reshape([2, 2])?;
        let (table, lengths) = (table.transpose(), device.upload(&[4, 9, 6])?);
        let cache = PagedCache { keys, values, table, lengths: lengths.slice_axis(0, .., -2)? };
        let (mut found, mut expected) = (device.zeros([64, 2, 2])?, device.zeros([2, 2, 64])?);
        paged_attention(resources, &q, cache, 0.1, &mut found.transpose_mut())?;

        let (keys, values, table) = (keys.try_clone()?, values.try_clone()?, table.try_clone()?);
        let (keys, values, lengths) = (keys.view(), values.view(), device.upload(&[6, 4])?);
        let cache = PagedCache { keys, values, table: table.view(), lengths: lengths.view() };
        paged_attention(resources, &q.try_clone()?, cache, 0.1, &mut expected)?;
        assert_eq!(found.transpose().to_vec()?, expected.to_vec()?);
        Ok(())
    });
}

#[test]
fn a_bad_length_or_page_is_a_fault() {
    on_each_device(|device, resources| {
        let (q, pages) = (device.zeros::<f16>([1, 1, 64])?, device.zeros([3, 1, 4, 64])?);
        let cases =
            [(9, 0, "a length is"), (-1, 0, "a length is"), (5, 3, "a page"), (5, -1, "a page")];
        for (length, page, reason) in cases {
            let (table, lengths) = (device.upload(&[1, page])?, device.upload(&[length])?);
            let (keys, table) = (pages.view(), table.view().reshape([1, 2])?);
            let cache = PagedCache { keys, values: keys, table, lengths: lengths.view() };
            let mut out = device.zeros(q.shape())?;
            paged_attention(resources, &q, cache, 1.0, &mut out)?;
            assert!(
                matches!(out.to_vec(), Err(Error::Fault(it)) if it.to_string().contains(reason))
            );
        }
        Ok(())
    });
}

#[test]
fn bad_arguments_are_refused() {
    on_each_device(|device, resources| {
        let (q, pages) = (device.zeros::<bf16>([2, 4, 64])?, device.zeros([5, 3, 4, 128])?);
        let (table, lengths) = (device.zeros([2, 1])?, device.zeros(2)?);
        let (wide, mut out) = (pages.slice_axis(1, ..2, 1)?, device.zeros(q.shape())?);
        let (keys, odd) = (wide.slice_axis(3, ..64, 1)?, pages.slice_axis(3, ..64, 1)?);
        let good = PagedCache { keys, values: keys, table: table.view(), lengths: lengths.view() };
        for (cache, reason) in [
            (PagedCache { values: wide, ..good }, "but the values have [5, 2, 4, 128]"),
            (PagedCache { keys: wide, values: wide, ..good }, "but a key has 128"),
            (PagedCache { keys: odd, values: odd, ..good }, "evenly among 3 of keys"),
            (PagedCache { table: table.slice(..1)?, ..good }, "but 1 rows in the table"),
            (PagedCache { lengths: lengths.slice(..1)?, ..good }, "and 1 lengths"),
        ] {
            assert_refused(paged_attention(resources, &q, cache, 1.0, &mut out), reason);
        }
        let outcome = paged_attention(resources, &q, good, 1.0, &mut out.slice_mut(..1)?);
        assert_refused(outcome, "but the output has [1, 4, 64]");
        Ok(())
    });
}
