//! Matrix products of every shape and layout.

use chalco::prelude::*;
use chalco::{F8E4M3, F8E5M2, Result};
use chalco_kernels::*;
use fastrand::Rng;

use crate::harness::{assert_refused, limited, on_each_device};

#[derive(Clone, Copy, Debug)]
enum Layout {
    Rows,
    Columns,
    /// Rows that start one element into longer ones.
    Shifted,
    /// Aligned rows with gaps between them.
    Spaced,
    /// Every other column, backwards.
    Scattered,
}

use Layout::*;

/// A matrix among NaNs, which no product may read or overwrite.
struct Matrix<T: Element> {
    buffer: DeviceBuffer<T, 2>,
    layout: Layout,
}

pub trait Real: Element {
    /// What no product here comes to.
    const UNWRITTEN: f64 = f64::NAN;

    fn of(number: f64) -> Self;
    fn wide(self) -> f64;

    fn add_product(sum: f64, x: Self, y: Self) -> f64 {
        (x.wide() as f32).mul_add(y.wide() as f32, sum as f32).into()
    }
}

macro_rules! reals {
    ($($T:ty: $of:expr, $wide:expr, { $($item:item)* })*) => {$(
        impl Real for $T {
            fn of(number: f64) -> Self {
                $of(number)
            }

            fn wide(self) -> f64 {
                $wide(self)
            }

            $($item)*
        }
    )*};
}

reals! {
    f16: f16::from_f64, f16::to_f64, {}
    bf16: bf16::from_f64, bf16::to_f64, {}
    F8E4M3: F8E4M3::from_f64, |it: Self| it.to_f64(), {}
    F8E5M2: F8E5M2::from_f64, |it: Self| it.to_f64(), {}
    f32: |it| it as f32, f64::from, {}
    f64: f64::from, f64::from, {
        fn add_product(sum: f64, x: f64, y: f64) -> f64 {
            x.mul_add(y, sum)
        }
    }
    i8: |it| it as i8, f64::from, { const UNWRITTEN: f64 = 127.0; }
    i32: |it| it as i32, f64::from, { const UNWRITTEN: f64 = 2e9; }
}

impl<T: Real> Matrix<T> {
    fn new(device: &Device, layout: Layout, [rows, columns]: [usize; 2]) -> Result<Self> {
        let mut buffer = device.zeros(match layout {
            Rows => [rows, columns],
            Columns => [columns, rows],
            Shifted => [rows, columns + 1],
            Spaced => [rows, columns + 16],
            Scattered => [rows, 2 * columns],
        })?;
        buffer.fill(T::of(T::UNWRITTEN))?;
        Ok(Self { buffer, layout })
    }

    fn view(&mut self) -> Result<ViewMut<'_, T, 2>> {
        match self.layout {
            Rows => Ok(self.buffer.view_mut()),
            Columns => Ok(self.buffer.transpose_mut()),
            Shifted => self.buffer.slice_axis_mut(1, 1.., 1),
            Spaced => self.buffer.slice_axis_mut(1, 16.., 1),
            Scattered => self.buffer.slice_axis_mut(1, .., -2),
        }
    }
}

type Routine<T, P> = fn(&dyn GpuResources, [View<'_, T, 2>; 2], ViewMut<'_, P, 2>) -> Result<()>;

fn widening<T: Factor>(
    resources: &dyn GpuResources,
    [a, b]: [View<'_, T, 2>; 2],
    mut c: ViewMut<'_, T::Product, 2>,
) -> Result<()> {
    widening_matmul(resources, &a, &b, &mut c)
}

/// What sums in order give, for contiguous matrices.
pub fn reference<T: Real, P: Real>(a: &[T], b: &[T], [m, k, n]: [usize; 3]) -> Vec<f64> {
    let dot = |at: usize| {
        (0..k).fold(0.0, |sum, d| T::add_product(sum, a[at / n * k + d], b[d * n + at % n]))
    };
    (0..m * n).map(|at| P::of(dot(at)).wide()).collect()
}

pub fn widened<T: Real, const N: usize>(array: &impl Array<T, N>) -> Result<Vec<f64>> {
    Ok(array.to_vec()?.into_iter().map(T::wide).collect())
}

/// Multiplies matrices of `draw`n numbers, and expects just the reference.
fn check<T: Real, P: Real>(
    (device, resources, routine): (&Device, &dyn GpuResources, Routine<T, P>),
    [m, k, n]: [usize; 3],
    layouts: [Layout; 3],
    mut draw: impl FnMut() -> f64,
) -> Result<()> {
    // The rows of a large product repeat, which keeps the reference quick.
    let period = (3_000_000 / (k * n).max(1)).clamp(3, 131) | 1;
    let [left, right] =
        [m.min(period) * k, k * n].map(|count| Vec::from_iter((0..count).map(|_| T::of(draw()))));
    let mut a = Matrix::<T>::new(device, layouts[0], [m, k])?;
    let mut b = Matrix::<T>::new(device, layouts[1], [k, n])?;
    let mut c = Matrix::<P>::new(device, layouts[2], [m, n])?;
    for (matrix, items) in [(&mut a, &left), (&mut b, &right)] {
        let mut view = matrix.view()?;
        view.copy_from(&Vec::from_iter(items.iter().copied().cycle().take(view.len()))[..])?;
    }
    routine(resources, [a.view()?.view(), b.view()?.view()], c.view()?)?;

    let expected = reference::<T, P>(&left, &right, [m.min(period), k, n]);
    let found = widened(&c.view()?)?;
    let wrong = found.iter().zip(expected.iter().cycle()).position(|(found, it)| found != it);
    assert_eq!(wrong, None, "{m} x {k} x {n} in {layouts:?}");
    let is_written = |item: &f64| !item.is_nan() && *item != P::UNWRITTEN;
    let written = widened(&c.buffer)?.into_iter().filter(is_written).count();
    assert_eq!(written, m * n, "a store missed the product");
    Ok(())
}

fn all_shapes_and_layouts<T: Real, P: Real>(routine: Routine<T, P>, draw: fn(&mut Rng) -> f64) {
    on_each_device(|device, resources| {
        let (mut rng, mut numbers) = (Rng::with_seed(1), Rng::with_seed(2));
        let mut check = |sizes, layouts| {
            check((device, resources, routine), sizes, layouts, || draw(&mut numbers))
        };
        // Of the last, only the product needs a copy.
        let mut shapes =
            vec![[0, 3, 2], [3, 0, 2], [3, 2, 0], [1, 1, 1], [130, 48, 144], [2, 272, 77]];
        // For 16 bits these take each tile, and the last two share out the depth.
        let multiprocessors = device.properties().multiprocessors;
        if device.is_gpu() {
            let tall = 128 * multiprocessors;
            shapes.extend([[tall - 3, 336, 112], [tall - 3, 336, 240], [tall / 2 + 1, 80, 272]]);
            shapes.extend([[9, 4112, 272], [130, 8208, 144]]);
        } else {
            shapes.extend([[128 * multiprocessors.min(9) - 3, 16, 128]]);
        }
        for sizes in shapes {
            check(sizes, [Rows, Rows, Rows])?;
            check(sizes, [Rows, Columns, Rows])?;
        }
        check([70, 32, 48], [Spaced; 3])?;
        for _ in 0..if device.is_gpu() { 40 } else { 8 } {
            let sizes = [140f64, 140.0, 140.0].map(|most| most.powf(rng.f64().sqrt()) as usize);
            let layouts = [Rows, Rows, Columns, Shifted, Spaced, Scattered];
            check(sizes, [(); 3].map(|()| layouts[rng.usize(..layouts.len())]))?;
        }
        // Large enough to go through copies.
        check([128, 129, 129], [Columns, Scattered, Shifted])
    });
}

fn small_integer(rng: &mut Rng) -> f64 {
    rng.i8(-8..=8).into()
}

#[test]
fn f32_and_f64_products_are_sums_in_order() {
    let routine: Routine<f32, f32> = |resources, [a, b], mut c| matmul(resources, &a, &b, &mut c);
    all_shapes_and_layouts(routine, |rng| rng.f64() - 0.5);
    all_shapes_and_layouts(widening::<f64>, |rng| rng.f64() - 0.5);
}

#[test]
fn products_of_integers_in_16_bits_are_rounded_once() {
    all_shapes_and_layouts(widening::<f16>, |rng| rng.i8(-16..=16).into());
    all_shapes_and_layouts(widening::<bf16>, |rng| rng.i8(-40..=40).into());
}

#[test]
fn products_of_integers_in_8_bits_are_exact() {
    all_shapes_and_layouts(widening::<i8>, |rng| rng.i8(..).into());
    all_shapes_and_layouts(widening::<F8E4M3>, small_integer);
    all_shapes_and_layouts(widening::<F8E5M2>, small_integer);
}

#[test]
fn large_factors_of_8_bits_are_widened_first() {
    on_each_device(|device, resources| {
        let (mut rng, sizes) = (Rng::with_seed(4), [259, 272, 256]);
        let mut draw = || small_integer(&mut rng) / 64.0;
        check((device, resources, widening::<F8E4M3>), sizes, [Rows, Columns, Rows], &mut draw)?;
        check((device, resources, widening::<F8E5M2>), sizes, [Rows; 3], &mut draw)
    });
}

#[test]
fn tf32_products_of_short_fractions_are_exact() {
    let routine: Routine<f32, f32> = |it, [a, b], mut c| matmul_tf32(it, &a, &b, &mut c);
    all_shapes_and_layouts(routine, |rng| small_integer(rng) * 2f64.powi(40));
}

/// The least that takes each on a CPU. Without temporary memory, the depth stays whole.
#[test]
fn wide_tiles_and_shared_depths() {
    on_each_device(|device, resources| {
        let (mut rng, cores) = (Rng::with_seed(3), device.properties().multiprocessors);
        let mut draw = || small_integer(&mut rng);
        let scarce = limited(0, 0);
        for (sizes, resources) in
            [([128 * cores, 8, 256], resources), ([3, 2600, 8], resources), ([3, 2601, 9], &scarce)]
        {
            check((device, resources, widening::<f16>), sizes, [Rows; 3], &mut draw)?;
        }
        Ok(())
    });
}

fn check_batches<T: Factor<Product: Real> + Real>(draw: fn(&mut Rng) -> f64) {
    on_each_device(|device, resources| {
        let mut rng = Rng::with_seed(4);
        let mut cases = vec![[0, 2, 3, 4], [2, 3, 0, 4], [3, 65, 16, 32], [2, 3, 2600, 8]];
        cases.extend(device.is_gpu().then_some([66, 130, 16, 128]));
        cases.extend((0..6).map(|_| [5, 20, 40, 70].map(|most| rng.usize(1..most))));
        for (case, [count, m, k, n]) in cases.into_iter().enumerate() {
            let counts = [[count, count], [1, count], [count, 1]][case % 3];
            let [left, right] = [counts[0] * m * k, counts[1] * k * n]
                .map(|len| Vec::from_iter((0..len).map(|_| T::of(draw(&mut rng)))));
            // Each array is contiguous, or has two of its axes swapped.
            let mut order = || [[0, 1, 2], [0, 1, 2], [0, 2, 1], [1, 0, 2]][rng.usize(..4)];
            let [of_a, of_b, of_c] = [order(), order(), order()];
            let mut a = device.zeros::<T>(of_a.map(|axis| [counts[0], m, k][axis]))?;
            let mut b = device.zeros::<T>(of_b.map(|axis| [counts[1], k, n][axis]))?;
            let mut c = device.zeros(of_c.map(|axis| [count, m, n][axis]))?;
            let (mut a, mut b) = (a.view_mut().permute(of_a)?, b.view_mut().permute(of_b)?);
            let mut c = c.view_mut().permute(of_c)?;
            a.copy_from(&left[..])?;
            b.copy_from(&right[..])?;
            c.fill(Real::of(1.0))?;
            batched_matmul(resources, &a, &b, &mut c)?;

            let each = |at: usize| {
                let (a, b) = (&left[at % counts[0] * m * k..], &right[at % counts[1] * k * n..]);
                reference::<T, T::Product>(a, b, [m, k, n])
            };
            let expected = Vec::from_iter((0..count).flat_map(each));
            assert!(widened(&c)? == expected, "{counts:?} of {m} x {k} x {n}");
        }
        Ok(())
    });
}

#[test]
fn batches_in_any_order_of_axes() {
    check_batches::<f32>(|rng| rng.f64() - 0.5);
    check_batches::<bf16>(small_integer);
    check_batches::<i8>(small_integer);
}

fn check_special<T: Factor<Product: Real> + Real>() {
    const INF: f64 = f64::INFINITY;
    on_each_device(|device, resources| {
        let a = [1.0, 2.0, f64::NAN, 0.0, INF, 1.0].map(T::of);
        let (a, b) = (device.upload(&a)?, device.upload(&[1.0, 0.0, 1.0, 1.0].map(T::of))?);
        let mut c = device.zeros([3, 2])?;
        widening_matmul(resources, &a.reshape([3, 2])?, &b.reshape([2, 2])?, &mut c)?;
        assert_eq!(format!("{:?}", widened(&c)?), "[3.0, 2.0, NaN, NaN, inf, NaN]");
        Ok(())
    });
}

#[test]
fn nans_and_infinities_reach_only_their_own_sums() {
    check_special::<f16>();
    check_special::<bf16>();
    check_special::<f32>();
    check_special::<f64>();
}

#[test]
fn shapes_that_do_not_agree_are_refused() {
    on_each_device(|device, resources| {
        let (a, mut c) = (device.zeros::<f32>([2, 3])?, device.zeros([2, 3])?);
        assert_refused(matmul(resources, &a, &a, &mut c), "shapes [2, 3] and [2, 3]");
        assert_refused(matmul(resources, &a, &a.transpose(), &mut c), "into one of [2, 3]");
        let (a, mut c) = (device.zeros::<f32>([2, 3, 3])?, device.zeros([4, 3, 3])?);
        assert_refused(batched_matmul(resources, &a, &a, &mut c), "into one of [4, 3, 3]");
        Ok(())
    });
}
