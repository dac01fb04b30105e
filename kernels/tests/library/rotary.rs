//! Rotary embedding against products in `f64`.

use chalco::prelude::*;
use chalco::{Error, Result};
use chalco_kernels::{Pairs, rotary_embedding};
use fastrand::Rng;

use crate::floats::{Float, assert_rounded, filled, random, widened};
use crate::harness::{assert_refused, on_each_device};

const KNOWN: usize = 7;

fn check<T: Float>(
    resources: &dyn GpuResources,
    rng: &mut Rng,
    (pairs, count): (Pairs, usize),
    mut x: ViewMut<'_, T, 3>,
) -> Result<()> {
    let ([tokens, heads, dim], device) = (x.shape(), x.device().clone());
    let angles = Vec::from_iter((0..KNOWN * count).map(|_| 7.0 * rng.f32()));
    let positions = Vec::from_iter((0..tokens).map(|_| rng.i32(0..KNOWN as i32)));
    let mut expected = widened(&x)?;
    for (at, head) in expected.chunks_mut(dim.max(1)).enumerate() {
        for pair in 0..count {
            let angle = angles[positions[at / heads] as usize * count + pair];
            let (cos, sin) = (f64::from(angle.cos()), f64::from(angle.sin()));
            let [a, b] = match pairs {
                Pairs::Halves => [pair, count + pair],
                Pairs::Adjacent => [2 * pair, 2 * pair + 1],
            };
            (head[a], head[b]) = (head[a] * cos - head[b] * sin, head[b] * cos + head[a] * sin);
        }
    }
    // One table, with each cosine beside its sine, or two.
    let both = Vec::from_iter(angles.iter().flat_map(|angle| [angle.cos(), angle.sin()]));
    let both = device.upload(&both)?.reshape([KNOWN, count, 2])?;
    let both = both.view().permute([2, 0, 1])?;
    let apart = both.try_clone()?;
    let (tables, positions) =
        (if rng.bool() { both } else { apart.view() }, device.upload(&positions)?);
    rotary_embedding(resources, pairs, &tables.row(0)?, &tables.row(1)?, &positions, &mut x)?;
    assert_rounded(&x, &expected, 1e-6)
}

fn check_random_sizes<T: Float>(device: &Device, resources: &dyn GpuResources) -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    for pairs in [Pairs::Halves, Pairs::Adjacent] {
        for (dim, count) in [(0, 0), (3, 0), (7, 3), (64, 32), (80, 16), (128, 64), (256, 128)] {
            let shape = [rng.usize(..4), rng.usize(1..36), dim];
            let mut x = random::<T, 3>(device, rng, shape)?;
            check(resources, rng, (pairs, count), x.view_mut())?;
        }
        let mut x = random::<T, 3>(device, rng, [140, 3, 2])?;
        check(resources, rng, (pairs, 67), x.transpose_mut().slice_axis(1, .., -1)?)?;
        // NaN reaches only its own pair.
        let mut x = filled::<T, 3>(device, [2, 2, 16], |at| if at == 19 { f64::NAN } else { 1.0 })?;
        check(resources, rng, (pairs, 8), x.view_mut())?;
    }
    Ok(())
}

#[test]
fn random_sizes_and_strides() {
    on_each_device(check_random_sizes::<f16>);
    on_each_device(check_random_sizes::<bf16>);
}

#[test]
fn bad_arguments_are_refused_and_a_bad_position_is_a_fault() {
    on_each_device(|device, resources| {
        let (table, mut x) = (device.zeros([KNOWN, 5])?, device.zeros::<f16>([1, 2, 9])?);
        let (wide, fitting) = (table.view(), table.slice_axis(1, ..4, 1)?);
        let mut run = |cos: View<'_, f32, 2>, sin: View<'_, f32, 2>, positions: &[i32]| {
            let positions = device.upload(positions)?;
            rotary_embedding(resources, Pairs::Halves, &cos, &sin, &positions, &mut x)?;
            x.to_vec()
        };
        assert_refused(run(fitting, wide, &[0]), "but the sines have [7, 5]");
        assert_refused(run(wide, wide, &[0]), "a head of 9 elements doesn't have 5 pairs");
        assert_refused(run(fitting, fitting, &[0, 1]), "there are 1 tokens, but 2 positions");
        for position in [-1, KNOWN as i32] {
            let outcome = run(fitting, fitting, &[position]);
            assert!(matches!(outcome, Err(Error::Fault(it)) if it.to_string().contains("no row")));
        }
        Ok(())
    });
}
