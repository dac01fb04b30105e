//! Matrix products of every shape and layout.

use chalco::Result;
use chalco::prelude::*;
use chalco_kernels::{MatrixElement, matmul};
use fastrand::Rng;

use crate::harness::{assert_refused, on_each_device};

/// The rows of a tall left factor repeat, which keeps the reference quick.
const PERIOD: usize = 131;

#[derive(Clone, Copy, Debug)]
enum Layout {
    Rows,
    Columns,
    /// Rows that start one element into longer ones.
    Shifted,
    /// Every other column, backwards.
    Scattered,
}

use Layout::*;

/// A matrix among NaNs, which no product may read or overwrite.
struct Matrix<T: Element> {
    buffer: DeviceBuffer<T, 2>,
    layout: Layout,
}

trait Float: MatrixElement {
    fn from_f32(number: f32) -> Self;
    fn to_f32(self) -> f32;
}

impl Float for f32 {
    fn from_f32(number: f32) -> Self {
        number
    }

    fn to_f32(self) -> f32 {
        self
    }
}

impl Float for f16 {
    fn from_f32(number: f32) -> Self {
        f16::from_f32(number)
    }

    fn to_f32(self) -> f32 {
        self.into()
    }
}

impl<T: Float> Matrix<T> {
    fn new(device: &Device, layout: Layout, [rows, columns]: [usize; 2]) -> Result<Self> {
        let mut buffer = device.zeros(match layout {
            Rows => [rows, columns],
            Columns => [columns, rows],
            Shifted => [rows, columns + 1],
            Scattered => [rows, 2 * columns],
        })?;
        buffer.fill(T::from_f32(f32::NAN))?;
        Ok(Self { buffer, layout })
    }

    fn view(&mut self) -> Result<ViewMut<'_, T, 2>> {
        match self.layout {
            Rows => Ok(self.buffer.view_mut()),
            Columns => Ok(self.buffer.transpose_mut()),
            Shifted => self.buffer.slice_axis_mut(1, 1.., 1),
            Scattered => self.buffer.slice_axis_mut(1, .., -2),
        }
    }
}

/// Multiplies matrices of `draw`n numbers, and expects just what sums in order give.
fn check<T: Float>(
    (device, resources): (&Device, &dyn GpuResources),
    [m, k, n]: [usize; 3],
    layouts: [Layout; 3],
    mut draw: impl FnMut() -> f32,
) -> Result<()> {
    let [left, right] =
        [m.min(PERIOD) * k, k * n].map(|count| Vec::from_iter((0..count).map(|_| draw())));
    let mut a = Matrix::<T>::new(device, layouts[0], [m, k])?;
    let mut b = Matrix::<T>::new(device, layouts[1], [k, n])?;
    let mut c = Matrix::<T>::new(device, layouts[2], [m, n])?;
    for (matrix, items) in [(&mut a, &left), (&mut b, &right)] {
        let mut view = matrix.view()?;
        let items = items.iter().cycle().take(view.len()).map(|&item| T::from_f32(item));
        view.copy_from(&Vec::from_iter(items)[..])?;
    }
    matmul(resources, &a.view()?, &b.view()?, &mut c.view()?)?;

    let dot = |at: usize| {
        let term = |sum, d: usize| left[at / n * k + d].mul_add(right[d * n + at % n], sum);
        T::from_f32((0..k).fold(0.0, term)).to_f32()
    };
    let expected = Vec::from_iter((0..m.min(PERIOD) * n).map(dot));
    let found = c.view()?.to_vec()?.into_iter().map(T::to_f32);
    let wrong = found.zip(expected.iter().cycle()).position(|(found, &wanted)| found != wanted);
    assert_eq!(wrong, None, "{m} x {k} x {n} in {layouts:?}");
    let written = c.buffer.to_vec()?.into_iter().filter(|item| !item.to_f32().is_nan()).count();
    assert_eq!(written, m * n, "a store missed the product");
    Ok(())
}

fn all_shapes_and_layouts<T: Float>(draw: fn(&mut Rng) -> f32) {
    on_each_device(|device, resources| {
        let (mut rng, mut numbers) = (Rng::with_seed(1), Rng::with_seed(2));
        let mut check =
            |sizes, layouts| check::<T>((device, resources), sizes, layouts, || draw(&mut numbers));
        for sizes in [[0, 3, 2], [3, 0, 2], [3, 2, 0], [1, 1, 1], [130, 104, 136]] {
            check(sizes, [Rows, Rows, Rows])?;
            check(sizes, [Rows, Columns, Rows])?;
        }
        for _ in 0..12 {
            let sizes = [140, 100, 140].map(|most| rng.usize(1..most));
            check(
                sizes,
                [(); 3].map(|()| [Rows, Rows, Columns, Shifted, Scattered][rng.usize(..5)]),
            )?;
        }
        // Large enough to go through copies.
        check([128, 129, 128], [Columns, Scattered, Shifted])?;
        // More tiles than multiprocessors, in more than one band.
        let m = 128 * (device.properties().multiprocessors / 2).max(8) + 1;
        let k = if device.is_gpu() { 264 } else { 8 };
        check([m, k, 264], [Rows, Rows, Rows])?;
        check([m, k, 264], [Rows, Columns, Rows])
    });
}

#[test]
fn f32_products_are_sums_in_order() {
    all_shapes_and_layouts::<f32>(|rng| rng.f32() - 0.5);
}

#[test]
fn f16_products_of_integers_are_rounded_once() {
    all_shapes_and_layouts::<f16>(|rng| rng.i8(-40..=40).into());
}

#[test]
fn shapes_that_do_not_agree_are_refused() {
    on_each_device(|device, resources| {
        let (a, mut c) = (device.zeros::<f32>([2, 3])?, device.zeros([2, 3])?);
        assert_refused(matmul(resources, &a, &a, &mut c), "shapes [2, 3] and [2, 3]");
        assert_refused(matmul(resources, &a, &a.transpose(), &mut c), "into one of [2, 3]");
        Ok(())
    });
}
