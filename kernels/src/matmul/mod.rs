//! The product of two matrices.

use chalco::prelude::*;
use chalco::{Instance, Result, TempMemory};

// As in kernels.py.
const HEIGHT: usize = 128;
const STAGES: usize = 3;
const PADDING: usize = 8;

/// With every extent at least this, a copy that makes a matrix suit the kernels pays for itself.
const WORTH_COPYING: usize = 128;

#[gpu_kernel(file = "src/matmul/kernels.py", TRANSPOSED = [false, true])]
fn multiply_singles<const TRANSPOSED: bool>(
    a: &Array<f32, 2>,
    b: &Array<f32, 2>,
    c: &mut Array<f32, 2>,
);

#[gpu_kernel(file = "src/matmul/kernels.py", WIDTH = [128, 256], TRANSPOSED = [false, true])]
fn multiply_halves<const WIDTH: usize, const TRANSPOSED: bool>(
    a: &Array<f16, 2>,
    b: &Array<f16, 2>,
    c: &mut Array<f16, 2>,
);

/// An element of the matrices that [`matmul`] takes: `f32` or [`f16`](struct@f16). No other crate can
/// implement it.
#[expect(private_bounds, reason = "the methods of a public bound would be callable, and clash")]
pub trait MatrixElement: Element + Multiply {}

impl MatrixElement for f32 {}
impl MatrixElement for f16 {}

trait Multiply: Element {
    /// The kernel is fastest if each row is a whole number of so many elements.
    const GRAIN: usize;

    /// `c = a @ b`, or `a @ b.T` if `transposed`. What a factor lacks is taken as zero.
    fn multiply(
        stream: &Stream,
        factors: [View<'_, Self, 2>; 2],
        transposed: bool,
        c: ViewMut<'_, Self, 2>,
    ) -> Result<()>;
}

/// Writes the matrix product `a @ b` to `product`.
///
/// The sums are `f32`. Those of `f32` matrices run in order, with fused multiply-adds, and are the
/// same on every device. `f16` matrices use the tensor cores, whose last bits may differ.
///
/// The arrays may have any strides. Rows of `b` may be contiguous, or its columns; large matrices
/// that are laid out otherwise go through a copy in temporary memory.
pub fn matmul<T: MatrixElement>(
    resources: &dyn GpuResources,
    a: &impl Array<T, 2>,
    b: &impl Array<T, 2>,
    product: &mut impl ArrayMut<T, 2>,
) -> Result<()> {
    let stream = resources.default_stream(a.device())?;
    if [a.shape(), b.shape()].as_flattened().iter().any(|&extent| extent < WORTH_COPYING) {
        return matmul_on(&stream, a, b, product);
    }
    let scratch = resources.temp_memory(a.device())?;
    multiply(&stream, Some(&scratch), [a.view(), b.view()], product.view_mut())
}

/// [`matmul`] on any stream, and with no copies.
pub(crate) fn matmul_on<T: MatrixElement>(
    stream: &Stream,
    a: &impl Array<T, 2>,
    b: &impl Array<T, 2>,
    product: &mut impl ArrayMut<T, 2>,
) -> Result<()> {
    multiply(stream, None, [a.view(), b.view()], product.view_mut())
}

fn multiply<T: MatrixElement>(
    stream: &Stream,
    scratch: Option<&TempMemory>,
    [a, b]: [View<'_, T, 2>; 2],
    c: ViewMut<'_, T, 2>,
) -> Result<()> {
    let (left, right, product) = (a.shape(), b.shape(), c.shape());
    require!(
        left[1] == right[0] && product == [left[0], right[1]],
        "cannot multiply matrices of shapes {left:?} and {right:?} into one of {product:?}"
    );
    if is_by_columns(&c) {
        return multiply(stream, scratch, [b.transpose(), a.transpose()], c.transpose());
    }
    let transposed = is_by_columns(&b);
    let (b, mut c) = (if transposed { b.transpose() } else { b }, c);

    // Zeros for a matrix that doesn't suit the kernel, in rows that do.
    let stand_in = |matrix: View<'_, T, 2>| {
        let ([rows, columns], [down, across]) = (matrix.shape(), matrix.strides());
        let suits = across == 1 && (columns | down.unsigned_abs()).is_multiple_of(T::GRAIN);
        let shape = [rows, columns.next_multiple_of(T::GRAIN)];
        scratch.filter(|_| !suits).map(|scratch| scratch.zeros::<T, 2>(stream, shape)).transpose()
    };
    let (mut copies, sums) = ([stand_in(a)?, stand_in(b)?], stand_in(c.view())?);
    let mut factors = [a, b];
    for (factor, copy) in factors.iter_mut().zip(&mut copies) {
        if let Some(copy) = copy {
            stream.copy(&mut copy.slice_axis_mut(1, ..factor.shape()[1], 1)?, factor)?;
            *factor = Array::view(copy);
        }
    }
    let Some(mut sums) = sums else { return T::multiply(stream, factors, transposed, c) };
    T::multiply(stream, factors, transposed, sums.view_mut())?;
    stream.copy(&mut c, &sums.slice_axis(1, ..product[1], 1)?)
}

fn is_by_columns<T: Element>(matrix: &impl Array<T, 2>) -> bool {
    matches!(matrix.strides(), [1, across] if across != 1)
}

fn tiles([rows, columns]: [usize; 2], width: usize) -> usize {
    rows.div_ceil(HEIGHT) * columns.div_ceil(width)
}

impl Multiply for f32 {
    const GRAIN: usize = 1;

    fn multiply(
        stream: &Stream,
        [a, b]: [View<'_, f32, 2>; 2],
        transposed: bool,
        mut c: ViewMut<'_, f32, 2>,
    ) -> Result<()> {
        let kernel = if transposed { multiply_singles::<true> } else { multiply_singles::<false> };
        kernel(stream.grid(tiles(c.shape(), 128), 256), &a, &b, &mut c)
    }
}

impl Multiply for f16 {
    const GRAIN: usize = 8;

    fn multiply(
        stream: &Stream,
        factors: [View<'_, f16, 2>; 2],
        transposed: bool,
        c: ViewMut<'_, f16, 2>,
    ) -> Result<()> {
        // Wide tiles ask less of the L2 cache, but must fit, and be enough to fill the device.
        let device = stream.device().properties();
        let wide = shared_bytes(256) <= device.max_shared_bytes
            && tiles(c.shape(), 128) > device.multiprocessors;
        let launch = match (wide, transposed) {
            (false, false) => launch_halves::<128, false>,
            (false, true) => launch_halves::<128, true>,
            (true, false) => launch_halves::<256, false>,
            (true, true) => launch_halves::<256, true>,
        };
        launch(stream, factors, c)
    }
}

/// Enough for the tiles of either layout.
fn shared_bytes(width: usize) -> usize {
    STAGES * (HEIGHT + width) * (width / 4 + PADDING) * size_of::<f16>()
}

fn launch_halves<const WIDTH: usize, const TRANSPOSED: bool>(
    stream: &Stream,
    [a, b]: [View<'_, f16, 2>; 2],
    mut c: ViewMut<'_, f16, 2>,
) -> Result<()>
where
    multiply_halves<WIDTH, TRANSPOSED>: Instance,
{
    let launch = stream.grid(tiles(c.shape(), WIDTH), WIDTH).shared_bytes(shared_bytes(WIDTH));
    multiply_halves::<WIDTH, TRANSPOSED>(launch, &a, &b, &mut c)
}
