//! Softmax and norms of 16-bit rows.

use chalco::Result;
use chalco::prelude::*;

use super::{require_norm, require_same_shape};
use crate::extents::{count, strides};
use crate::matmul::HalfFloat;
use crate::number::with_half;

// As in halves.py.
const TILE: usize = 2048;
/// The columns of a tile that rows share, and the longest rows that do.
const NARROW: usize = 256;
const LONGEST_SHARED: usize = 1024;

#[gpu_kernel(file = "src/rows/halves.py", T = [f16, bf16], COLUMNS = [256, 2048])]
fn softmax_halves<T, const COLUMNS: usize>(
    x: &Array<T, 2>,
    x_strides: (i64, i64),
    out: &mut Array<T, 2>,
    out_strides: (i64, i64),
    shape: (i64, i32),
);

#[gpu_kernel(file = "src/rows/halves.py", T = [f16, bf16], COLUMNS = [256, 2048])]
fn normalise_halves<T, const COLUMNS: usize>(
    x: &Array<T, 2>,
    x_strides: (i64, i64),
    weight: &Array<T, 1>,
    weight_extent: (i32, i64),
    bias: &Array<T, 1>,
    bias_extent: (i32, i64),
    out: &mut Array<T, 2>,
    out_strides: (i64, i64),
    shape: (i64, i32),
    is_centred: bool,
    epsilon: f32,
);

/// [`softmax`](super::softmax) for `f16` and `bf16`. It works in `f32`, and rounds once.
pub fn softmax_half<T: HalfFloat>(
    resources: &dyn GpuResources,
    x: &impl Array<T, 2>,
    out: &mut impl ArrayMut<T, 2>,
) -> Result<()> {
    require_same_shape(x.shape(), out.shape())?;
    if x.is_empty() {
        return Ok(());
    }
    let stream = resources.default_stream(x.device())?;
    let Tiling { launch, shape, is_narrow } = Tiling::new(&stream, x.shape())?;
    let (x_strides, out_strides) = (strides(x).into(), strides(out).into());
    with_half!(T as Own, {
        let kernel =
            if is_narrow { softmax_halves::<Own, NARROW> } else { softmax_halves::<Own, TILE> };
        let (x, out) = (&x.view().reinterpret()?, &mut out.view_mut().reinterpret()?);
        kernel(launch, x, x_strides, out, out_strides, shape)
    })
}

/// [`layer_norm`](super::layer_norm) for `f16` and `bf16`. It works in `f32`, and rounds once.
pub fn layer_norm_half<T: HalfFloat>(
    resources: &dyn GpuResources,
    x: &impl Array<T, 2>,
    weight: Option<View<'_, T>>,
    bias: Option<View<'_, T>>,
    epsilon: f32,
    out: &mut impl ArrayMut<T, 2>,
) -> Result<()> {
    normalise(resources, x.view(), true, [weight, bias], epsilon, out.view_mut())
}

/// Writes `x / sqrt(mean(x²) + epsilon) * weight` to `out`, with the mean of each row of `x`. A
/// weight has an element for each column.
///
/// It works in `f32`, and rounds once. A row that holds NaN or an infinity gives NaN throughout.
pub fn rms_norm<T: HalfFloat>(
    resources: &dyn GpuResources,
    x: &impl Array<T, 2>,
    weight: Option<View<'_, T>>,
    epsilon: f32,
    out: &mut impl ArrayMut<T, 2>,
) -> Result<()> {
    normalise(resources, x.view(), false, [weight, None], epsilon, out.view_mut())
}

fn normalise<T: HalfFloat>(
    resources: &dyn GpuResources,
    x: View<'_, T, 2>,
    is_centred: bool,
    [weight, bias]: [Option<View<'_, T>>; 2],
    epsilon: f32,
    out: ViewMut<'_, T, 2>,
) -> Result<()> {
    require_norm(x.shape(), weight, bias, epsilon, out.shape())?;
    if x.is_empty() {
        return Ok(());
    }
    let stream = resources.default_stream(x.device())?;
    let Tiling { launch, shape, is_narrow } = Tiling::new(&stream, x.shape())?;
    let absent = x.row(0)?.slice(..0)?;
    let (w, b) = (weight.unwrap_or(absent), bias.unwrap_or(absent));
    let [ws, bs] = [w, b].map(|array| (array.len() as i32, strides(&array)[0]));
    let (xs, os) = (strides(&x).into(), strides(&out).into());
    with_half!(T as Own, {
        let kernel =
            if is_narrow { normalise_halves::<Own, NARROW> } else { normalise_halves::<Own, TILE> };
        let (x, w, b) = (&x.reinterpret()?, &w.reinterpret()?, &b.reinterpret()?);
        kernel(launch, x, xs, w, ws, b, bs, &mut out.reinterpret()?, os, shape, is_centred, epsilon)
    })
}

struct Tiling<'a> {
    launch: Launch<'a>,
    shape: (i64, i32),
    is_narrow: bool,
}

impl<'a> Tiling<'a> {
    fn new(stream: &'a Stream, [rows, columns]: [usize; 2]) -> Result<Self> {
        let is_narrow = columns <= LONGEST_SHARED;
        let launch = stream.programs(rows.div_ceil(if is_narrow { TILE / NARROW } else { 1 }));
        Ok(Self { launch, shape: (rows as i64, count(columns, "columns")?), is_narrow })
    }
}
