use std::ops::Bound::{Excluded, Included};
use std::ops::RangeBounds;

use chalco::Result;
use chalco::prelude::*;
use chalco_kernels::{Number, histogram};
use fastrand::Rng;

use crate::harness::{assert_refused, on_each_device, sizes};
use crate::numbers::{Sample, draw, for_each_type};

/// The histogram, written over counts that held something else.
fn counted<T: Number>(
    (device, resources): (&Device, &dyn GpuResources),
    x: &[T],
    range: impl RangeBounds<T>,
    bins: usize,
) -> Result<Vec<u64>> {
    let mut counts = device.upload(&vec![99; bins])?;
    histogram(resources, &device.upload(x)?, range, &mut counts)?;
    counts.to_vec()
}

fn tally(bins: usize, which: impl Iterator<Item = usize>) -> Vec<u64> {
    let mut counts = vec![0; bins];
    which.for_each(|bin| counts[bin] += 1);
    counts
}

for_each_type!(integers: u32 i32 u64 i64);
fn integers<T>(device: &Device, resources: &dyn GpuResources, rng: &mut Rng) -> Result<()>
where
    T: Sample + Ord + Into<i128> + TryFrom<i128>,
{
    // The most bins are too many for shared memory.
    for (len, bins) in
        sizes(rng, 4096, 9, 20_000).into_iter().zip(sizes(rng, 12288, 10, 20_000).split_off(1))
    {
        let (a, b) = (T::wild(rng), T::wild(rng));
        let range = a.min(b)..=a.max(b);
        let (low, width) = (a.min(b).into(), (a.into() - b.into()).abs() + 1);
        // Half of the values are on an edge, or just below it.
        let x = draw(rng, len, |rng| {
            let edge = low + (rng.i128(0..=bins as i128) * width - 1).div_euclid(bins as i128) + 1;
            T::try_from(edge - rng.i128(0..2)).ok().filter(|_| rng.bool()).unwrap_or(T::wild(rng))
        });
        let inside = x.iter().filter(|item| range.contains(item));
        let expected =
            tally(bins, inside.map(|&it| ((it.into() - low) * bins as i128 / width) as usize));
        assert!(counted((device, resources), &x, range.clone(), bins)? == expected, "{range:?}");
    }
    Ok(())
}

for_each_type!(floats: f32 f64);
fn floats<T>(device: &Device, resources: &dyn GpuResources, rng: &mut Rng) -> Result<()>
where
    T: Sample + From<i16>,
{
    for len in sizes(rng, 4096, 9, 20_000) {
        let (low, step, bins) = (rng.i16(-999..999), rng.i16(1..60), rng.i16(1..300));
        let x = draw(rng, len, |rng| rng.i16(low - 9..low + step * bins + 9));
        let inside = x.iter().filter(|item| (low..low + step * bins).contains(item));
        let expected = tally(bins as usize, inside.map(|item| ((item - low) / step) as usize));
        let (x, range) = (x.into_iter().map(T::from), T::from(low)..T::from(low + step * bins));
        assert_eq!(
            counted((device, resources), &Vec::from_iter(x), range, bins as usize)?,
            expected
        );
    }
    Ok(())
}

/// The bins of `f32`s are found without `f64`, and must be those of the same values as `f64`s.
#[test]
fn both_sizes_of_float_get_the_same_bins() {
    let ranges = [
        (0.0, 1.0, 256),
        (-1.0, 1.0, 10),
        (-1.0, -0.0, 3),
        (0.1, 0.7, 12_288),
        (-3.3, 1e-30, 12_289),
        (1e7, 1e7 + 5.0, 100),
        (0.0, 1e-43, 7),
        (-1e-45, 0.0, 20_000),
        (f32::MIN, f32::MAX, 1000),
        (-1e30, 1e-30, 1),
        (0.3, 9.9, 16_382),
        (-0.3, 77.7, (1 << 22) - 2),
        (-0.3, 77.7, (1 << 22) - 1),
    ];
    on_each_device(|device, resources| {
        let (on, mut rng) = ((device, resources), Rng::with_seed(1));
        // The last two are on either side of what an `f32` can estimate, and are slow on the CPU.
        for (low, high, bins) in ranges.into_iter().filter(|it| device.is_gpu() || it.2 < 1 << 20) {
            let step = (f64::from(high) - f64::from(low)) / bins as f64;
            let mut x = draw(&mut rng, 1000, f32::wild);
            x.extend([-1e-10, -1e-17, -5e-17, -6e-17, -1e-45, -0.0, 0.0]);
            for edge in
                [vec![0, bins], Vec::from_iter((0..300).map(|_| rng.usize(..bins)))].concat()
            {
                let edge = (f64::from(low) + edge as f64 * step) as f32;
                x.extend([edge.next_down(), edge, edge.next_up(), edge + rng.f32() * step as f32]);
            }
            let wide = Vec::from_iter(x.iter().copied().map(f64::from));
            for range in [(Included(low), Included(high)), (Excluded(low), Excluded(high))] {
                let wide_range = (range.0.map(f64::from), range.1.map(f64::from));
                let expected = counted(on, &wide, wide_range, bins)?;
                assert!(counted(on, &x, range, bins)? == expected, "{range:?} in {bins} bins");
            }
        }
        Ok(())
    });
}

#[test]
fn each_form_of_range_has_its_own_ends() {
    on_each_device(|device, resources| {
        let on = (device, resources);
        let x = [f32::NAN, f32::NEG_INFINITY, -0.0, 0.5, 1.0f32.next_down(), 1.0, f32::INFINITY];
        assert_eq!(counted(on, &x, 0.0..1.0, 2)?, [1, 2]);
        assert_eq!(counted(on, &x, 0.0..=1.0, 2)?, [1, 3]);
        assert_eq!(counted(on, &x, (Excluded(0.0), Excluded(1.0)), 2)?, [0, 2]);
        assert_eq!(counted(on, &x, f32::MIN..=f32::MAX, 3)?, [0, 4, 0]);

        let x = [i64::MIN, -1, 0, 1, 4, i64::MAX];
        assert_eq!(counted(on, &x, .., 4)?, [1, 1, 3, 1]);
        assert_eq!(counted(on, &x, 0..4, 8)?, [1, 0, 1, 0, 0, 0, 0, 0]);
        assert_eq!(counted(on, &x, (Excluded(-1), Excluded(4)), 1)?, [2]);
        Ok(())
    });
}

#[test]
fn bins_that_cannot_be_made_are_refused_and_the_counts_are_kept() {
    on_each_device(|device, resources| {
        let on = (device, resources);
        assert_refused(counted(on, &[1], 0..4, 0), "can't have 0 bins");
        assert_refused(counted(on, &[1], 4..4, 1), "can't be empty");
        assert_refused(counted(on, &[1.0], 0.0.., 1), "needs both ends");
        let (x, mut counts) = (device.upload(&[1.0])?, device.upload(&[7])?);
        for range in [1.0..1.0, 2.0..1.0, 0.0..f64::INFINITY, f64::NAN..1.0, f64::MIN..f64::MAX] {
            assert_refused(histogram(resources, &x, range, &mut counts), "can't be divided");
        }
        assert_eq!(counts.to_vec()?, [7]);
        Ok(())
    });
}
