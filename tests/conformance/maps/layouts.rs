//! Any shapes and strides, against a loop on the host.

use std::array;

use chalco::Result;
use chalco::prelude::*;

use super::{join, relu};
use crate::harness::on_each_device;

struct Random(u64);

impl Random {
    fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % end
    }
}

/// A view with padding, steps and its axes in any order. Most axes are left plain, so that some merge.
struct Scattered<const N: usize> {
    buffer: DeviceBuffer<i32, N>,
    order: [usize; N],
    /// The elements that are skipped on each axis, and the step.
    slices: [(usize, isize); N],
}

impl<const N: usize> Scattered<N> {
    fn new(device: &Device, shape: [usize; N], random: &mut Random) -> Result<Self> {
        let mut order = array::from_fn(|axis| axis);
        for _ in 0..random.below(3) {
            order.swap(random.below(N), random.below(N));
        }
        let choices = [(1, 1), (4, 1), (0, -1), (0, 2)];
        let slices = array::from_fn(|_| *choices.get(random.below(4 * N)).unwrap_or(&(0, 1)));
        let mut padded = [0; N];
        for (axis, (skipped, step)) in slices.into_iter().enumerate() {
            padded[order[axis]] = skipped + shape[axis] * isize::unsigned_abs(step);
        }
        let values = (0..padded.iter().product()).map(|_| random.below(1000).try_into().unwrap());
        Ok(Self { buffer: device.upload(&Vec::from_iter(values))?.reshape(padded)?, order, slices })
    }

    fn view(&mut self) -> Result<ViewMut<'_, i32, N>> {
        let mut view = self.buffer.view_mut().permute(self.order)?;
        for (axis, (skipped, step)) in self.slices.into_iter().enumerate() {
            view = view.slice_axis(axis, skipped.., step)?;
        }
        Ok(view)
    }
}

/// The elements of `x`, repeated along its axes of one element to fill `shape`.
fn stretched<const N: usize>(x: &impl Array<i32, N>, shape: [usize; N]) -> Result<Vec<i32>> {
    let (values, own) = (x.to_vec()?, x.shape());
    let value = |mut rest: usize| {
        let (mut at, mut stride) = (0, 1);
        for axis in (0..N).rev() {
            at += rest % shape[axis] % own[axis] * stride;
            (rest, stride) = (rest / shape[axis], stride * own[axis]);
        }
        values[at]
    };
    Ok((0..shape.iter().product()).map(value).collect())
}

fn check<const N: usize>(device: &Device, most: usize, random: &mut Random) -> Result<()> {
    let mut shape: [usize; N] = array::from_fn(|_| 1 + random.below(most));
    shape[N - 1] *= [1, 4, 7][random.below(3)];
    let mut operand = || {
        let shape = shape.map(|extent| if random.below(4) == 0 { 1 } else { extent });
        Scattered::new(device, shape, random)
    };
    let (mut high, mut low) = (operand()?, operand()?);
    let (high, low, mut out) = (high.view()?, low.view()?, Scattered::new(device, shape, random)?);
    let joined = |high: Vec<i32>, low: Vec<i32>| {
        Vec::from_iter(high.into_iter().zip(low).map(|(high, low)| 1000 * high + low))
    };
    let case = format!("{high:?} and {low:?} to {:?}", out.view()?);

    let new = join(&high, &low)?;
    let own = new.shape();
    assert_eq!(own, array::from_fn(|axis| high.shape()[axis].max(low.shape()[axis])), "{case}");
    assert_eq!(new.to_vec()?, joined(stretched(&high, own)?, stretched(&low, own)?), "{case}");

    let (before, old) = (out.buffer.to_vec()?, out.view()?.to_vec()?);
    join::in_place(&mut out.view()?, &low)?;
    assert_eq!(out.view()?.to_vec()?, joined(old.clone(), stretched(&low, shape)?), "{case}");
    join::into(&mut out.view()?, &high, &low)?;
    assert_eq!(out.view()?.to_vec()?, stretched(&new, shape)?, "{case}");
    out.view()?.copy_from(&old[..])?;
    assert_eq!(out.buffer.to_vec()?, before, "beside the view, {case}");
    Ok(())
}

#[test]
fn random_views_of_any_rank() {
    let all = |device: &Device, cases, longest| {
        let mut random = Random(1);
        (0..cases).try_for_each(|_| {
            check::<1>(device, longest, &mut random)?;
            check::<2>(device, longest / 25, &mut random)?;
            check::<3>(device, 5, &mut random)?;
            check::<6>(device, 3, &mut random)
        })
    };
    all(&Device::sanitizer(), 3, 100).unwrap();
    on_each_device(|device| all(device, 40, 1000));
}

#[test]
fn the_fastest_version_moves_16_bytes_at_a_time() {
    let count = |access: &str| relu::PTX.matches(access).count();
    // A thread takes two runs of each operand, or of the target in place of the first.
    assert_eq!([count("ld.global.nc.v4.f32"), count("ld.global.v4.f32")], [4, 2]);
    assert_eq!(count("st.global.v4.f32"), 2);
}
