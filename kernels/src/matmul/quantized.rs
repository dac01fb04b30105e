//! Products of a few rows with weights of 4 or 8 bits.

use chalco::Result;
use chalco::prelude::*;

use super::plan::Tile;
use super::{MatrixElement, contiguous, require_together};

/// As in products.py: the depth of a step, and of the runs that groups are made of.
const STEP: usize = 128;
const RUN: usize = 32;
/// Unpacking waits for the scales, so a multiprocessor needs several programs.
const PROGRAMS_AT_ONCE: usize = 6;
/// A share of the depth is worth a program if it has so many steps.
const FEWEST_STEPS: usize = 4;
const MOST_EXTENT: usize = 1 << 30;

/// The size of each weight of a [`quantized_matmul`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WeightBits {
    /// Two to a byte, the first in its low half. A weight is `(level - 8) * scale`.
    Four,
    /// A weight is `(level - 128) * scale`.
    Eight,
}

/// [`f16`](struct@f16) or [`bf16`]. No other crate can implement it.
#[expect(private_bounds, reason = "the methods of a public bound would be callable, and clash")]
pub trait HalfFloat: MatrixElement + Unpack {}

trait Unpack: Element {
    fn unpack_and_multiply(
        launch: Launch<'_>,
        bits: WeightBits,
        inputs: (View<'_, Self>, View<'_, u8>, View<'_, Self>),
        parts: ViewMut<'_, f32>,
        sizes: (i32, i32, i32, i32, i32, i32),
    ) -> Result<()>;
}

macro_rules! half_floats {
    ($($T:ty),*) => {$(
        impl HalfFloat for $T {}

        impl Unpack for $T {
            fn unpack_and_multiply(
                launch: Launch<'_>,
                bits: WeightBits,
                (a, weights, scales): (View<'_, $T>, View<'_, u8>, View<'_, $T>),
                mut parts: ViewMut<'_, f32>,
                sizes: (i32, i32, i32, i32, i32, i32),
            ) -> Result<()> {
                let kernel = match bits {
                    WeightBits::Four => multiply_quantized::<$T, 4>,
                    WeightBits::Eight => multiply_quantized::<$T, 8>,
                };
                kernel(launch, &a, &weights, &scales, &mut parts, sizes)
            }
        }
    )*};
}

half_floats!(f16, bf16);

#[gpu_kernel(file = "src/matmul/products.py", T = [f16, bf16], BITS = [4, 8])]
fn multiply_quantized<T, const BITS: usize>(
    a: &[T],
    weights: &[u8],
    scales: &[T],
    parts: &mut [f32],
    sizes: (i32, i32, i32, i32, i32, i32),
);

/// Writes `a @ w.T` to `product`, where each row of `w` is a row of `weights`, unpacked and scaled.
///
/// The columns of `scales` divide each row of `w` into equal groups, whose length must be a multiple
/// of 32. Each weight is rounded to `T`, and the sums are those of [`matmul`](crate::matmul).
///
/// It reads the weights once for every 16 rows of `a`, and so suits few rows. An input that isn't
/// contiguous goes through a copy in temporary memory.
pub fn quantized_matmul<T: HalfFloat>(
    resources: &dyn GpuResources,
    bits: WeightBits,
    a: &impl Array<T, 2>,
    weights: &impl Array<u8, 2>,
    scales: &impl Array<T, 2>,
    product: &mut impl ArrayMut<T, 2>,
) -> Result<()> {
    let ([m, k], [n, length], [scaled, groups]) = (a.shape(), weights.shape(), scales.shape());
    let (depth, shape) = (length * if bits == WeightBits::Four { 2 } else { 1 }, product.shape());
    require!(
        depth == k && shape == [m, n],
        "cannot multiply a matrix of shape {:?} and {n} rows of {depth} weights into one of {shape:?}",
        [m, k]
    );
    require!(
        scaled == n && k.is_multiple_of(groups * RUN),
        "scales of shape {:?} don't divide {n} rows of {k} weights into groups of a multiple of {RUN}",
        scales.shape()
    );
    require!(m.max(n).max(k) <= MOST_EXTENT, "an extent can be at most {MOST_EXTENT}");
    let device = a.device();
    require_together([device, weights.device(), scales.device(), product.device()])?;
    if product.is_empty() {
        return Ok(());
    }

    let (stream, tiles) = (resources.default_stream(device)?, Tile::Thin.count([1, m, n]));
    let wanted = PROGRAMS_AT_ONCE * device.properties().multiprocessors / tiles;
    let (shares, width) = (wanted.min(k / (FEWEST_STEPS * STEP)).max(1), n.next_multiple_of(4));
    let mut parts = resources.temp_memory(device)?.unfilled(&stream, shares * m * width)?;
    let sizes = [m, n, k, length, width, (k / groups.max(1)).max(RUN)].map(|it| it as i32).into();

    let copies = (contiguous(resources, a.view())?, contiguous(resources, scales.view())?);
    let copy_of_weights = contiguous(resources, weights.view())?;
    let (a, scales) = (flat(a, &copies.0)?, flat(scales, &copies.1)?);
    let (weights, launch) = (flat(weights, &copy_of_weights)?, stream.programs([tiles, shares]));
    T::unpack_and_multiply(launch, bits, (a, weights, scales), parts.view_mut(), sizes)?;
    let add_parts = T::KERNELS.add_parts.expect("programs can share the depth in 16 bits");
    add_parts(&stream, parts.view().reshape([1, shares, m, width])?, product.view_mut())
}

fn flat<'a, T: Element>(
    array: &'a impl Array<T, 2>,
    copy: &'a Option<TempBuffer<T, 2>>,
) -> Result<View<'a, T>> {
    copy.as_ref().map_or(array.view(), Array::view).reshape(array.len())
}
