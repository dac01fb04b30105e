//! Products of matrices.
//!
//! `stack` brings the operands into a layout that suits, `plan` chooses the tiles, and `kernels`
//! launches products.py, or singles.py for one true `f32` product.

mod kernels;
mod plan;
mod quantized;
mod stack;

use chalco::prelude::*;
use chalco::{F8E4M3, F8E5M2, Result};

use self::kernels::Kernels;
pub use self::quantized::{HalfFloat, WeightBits, quantized_matmul};
use self::stack::{Stack, is_by_columns};

/// An element of the matrices that can be multiplied. No other crate can implement it.
///
/// | factors | product | sums |
/// |---|---|---|
/// | `f32`, `f64` | the same | fused multiply-adds in order, so every device gives the same bits |
/// | [`f16`](struct@f16), [`bf16`] | the same | in `f32`, then rounded once. The last bit may differ between devices |
/// | [`F8E4M3`], [`F8E5M2`] | `f32` | in `f32`. The last bits may differ between devices |
/// | `i8` | `i32` | exact, and they wrap |
#[expect(private_bounds, reason = "the methods of a public bound would be callable, and clash")]
pub trait Factor: Element + Multiply<Self::Product> {
    /// The element of a product.
    type Product: Element;
}

/// A [`Factor`] whose products are of its own type: [`f16`](struct@f16), [`bf16`], `f32` or `f64`.
pub trait MatrixElement: Factor<Product = Self> {}

impl MatrixElement for f16 {}
impl MatrixElement for bf16 {}
impl MatrixElement for f32 {}
impl MatrixElement for f64 {}

trait Multiply<P: Element>: Element {
    const KERNELS: Kernels<Self, P>;
}

macro_rules! factors {
    ($($T:ty => $P:ty: $kernels:ident),*) => {$(
        impl Factor for $T {
            type Product = $P;
        }

        impl Multiply<$P> for $T {
            const KERNELS: Kernels<$T, $P> = kernels::$kernels;
        }
    )*};
}

factors! {
    f16 => f16: F16, bf16 => bf16: BF16, f32 => f32: F32, f64 => f64: F64,
    i8 => i32: I8, F8E4M3 => f32: E4M3, F8E5M2 => f32: E5M2
}

/// Writes the matrix product `a @ b` to `product`. [`Factor`] says how each type is summed.
///
/// The arrays may have any strides. Rows of `b` may be contiguous, or its columns; large matrices
/// that are laid out otherwise go through a copy in temporary memory.
pub fn matmul<T: MatrixElement>(
    resources: &dyn GpuResources,
    a: &impl Array<T, 2>,
    b: &impl Array<T, 2>,
    product: &mut impl ArrayMut<T, 2>,
) -> Result<()> {
    widening_matmul(resources, a, b, product)
}

/// Like [`matmul`], and also for factors of 8 bits, whose products have 32. Those are fastest if the
/// columns of `b` are contiguous.
pub fn widening_matmul<T: Factor>(
    resources: &dyn GpuResources,
    a: &impl Array<T, 2>,
    b: &impl Array<T, 2>,
    product: &mut impl ArrayMut<T::Product, 2>,
) -> Result<()> {
    multiply(resources, &T::KERNELS, [a.view(), b.view()], product.view_mut())
}

/// Like [`matmul`], but on the tensor cores, which read only the first 10 bits of each factor's
/// fraction. It is fastest if the columns of `b` are contiguous.
pub fn matmul_tf32(
    resources: &dyn GpuResources,
    a: &impl Array<f32, 2>,
    b: &impl Array<f32, 2>,
    product: &mut impl ArrayMut<f32, 2>,
) -> Result<()> {
    multiply(resources, &kernels::TF32, [a.view(), b.view()], product.view_mut())
}

/// Writes `a[i] @ b[i]` to each `product[i]`, as [`widening_matmul`] would. A factor with just one
/// matrix serves every `i`.
///
/// An array that isn't contiguous goes through a copy in temporary memory, unless it is `b` and would
/// be with its last two axes swapped.
pub fn batched_matmul<T: Factor>(
    resources: &dyn GpuResources,
    a: &impl Array<T, 3>,
    b: &impl Array<T, 3>,
    product: &mut impl ArrayMut<T::Product, 3>,
) -> Result<()> {
    let (left, right, shape @ [count, m, n]) = (a.shape(), b.shape(), product.shape());
    require!(
        [left[0], right[0]].iter().all(|&it| it == 1 || it == count)
            && [left[1], left[2], right[2]] == [m, right[1], n],
        "cannot multiply stacks of shapes {left:?} and {right:?} into one of {shape:?}"
    );
    require_together([a.device(), b.device(), product.device()])?;
    let (stream, temp) =
        (resources.default_stream(a.device())?, resources.temp_memory(a.device())?);

    let turned = b.view().permute([0, 2, 1])?;
    let transposed = T::KERNELS.always_transposed || turned.is_contiguous() && !b.is_contiguous();
    let factors = [a.view(), if transposed { turned } else { b.view() }];
    let [copy_of_a, copy_of_b] = factors.map(|factor| contiguous(resources, factor));
    let copies = [copy_of_a?, copy_of_b?];
    let [a, b] = [0, 1].map(|at| -> Result<_> {
        let factor = copies[at].as_ref().map_or(factors[at], Array::view);
        let shape @ [count, rows, columns] = factor.shape();
        Ok(Stack { rows: factor.reshape([count * rows, columns])?, shape })
    });
    let multiply = |c: ViewMut<'_, T::Product, 3>| {
        let c = Stack { rows: c.reshape([count * m, n])?, shape };
        T::KERNELS.multiply(resources, [a?, b?], transposed, c)
    };
    if product.is_contiguous() {
        return multiply(product.view_mut());
    }
    let mut sums = temp.unfilled(&stream, shape)?;
    multiply(sums.view_mut())?;
    stream.copy(product, &sums)
}

fn multiply<T: Element, P: Element>(
    resources: &dyn GpuResources,
    kernels: &Kernels<T, P>,
    [a, b]: [View<'_, T, 2>; 2],
    c: ViewMut<'_, P, 2>,
) -> Result<()> {
    let (left, right, product) = (a.shape(), b.shape(), c.shape());
    require!(
        left[1] == right[0] && product == [left[0], right[1]],
        "cannot multiply matrices of shapes {left:?} and {right:?} into one of {product:?}"
    );
    require_together([a.device(), b.device(), c.device()])?;
    if is_by_columns(&c) {
        return multiply(resources, kernels, [b.transpose(), a.transpose()], c.transpose());
    }
    let transposed = kernels.always_transposed || is_by_columns(&b);
    let factors = [a, if transposed { b.transpose() } else { b }].map(Stack::single);
    kernels.multiply(resources, factors, transposed, Stack::single(c))
}

/// A launch would find this too, but not in an array that had been copied.
fn require_together<const N: usize>(devices: [&Device; N]) -> Result<()> {
    for device in devices {
        require!(device == devices[0], "the arrays are on both {:?} and {device:?}", devices[0]);
    }
    Ok(())
}

/// A contiguous copy, unless the array is so already.
fn contiguous<T: Element, const N: usize>(
    resources: &dyn GpuResources,
    array: View<'_, T, N>,
) -> Result<Option<TempBuffer<T, N>>> {
    if array.is_contiguous() {
        return Ok(None);
    }
    let stream = resources.default_stream(array.device())?;
    let mut copy = resources.temp_memory(array.device())?.unfilled(&stream, array.shape())?;
    stream.copy(&mut copy, &array)?;
    Ok(Some(copy))
}
