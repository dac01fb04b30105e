//! Rotary position embedding.

use chalco::Result;
use chalco::prelude::*;

use crate::extents::{count, strides};
use crate::matmul::HalfFloat;
use crate::number::with_half;

// As in rotary.py.
const HEADS: usize = 16;

#[gpu_kernel(file = "src/rotary.py", T = [f16, bf16], ADJACENT = [false, true])]
fn rotate<T, const ADJACENT: bool>(
    x: &mut Array<T, 3>,
    x_strides: (i64, i64, i64),
    cos: &Array<f32, 2>,
    cos_strides: (i64, i64),
    sin: &Array<f32, 2>,
    sin_strides: (i64, i64),
    positions: &Array<i32, 1>,
    positions_stride: i64,
    heads: i32,
    table_shape: (i64, i32),
);

/// Which two elements of a head make pair `i` of `n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairs {
    /// `i` and `n + i`, as in GPT-NeoX.
    Halves,
    /// `2 * i` and `2 * i + 1`, as in GPT-J.
    Adjacent,
}

/// Turns each pair `(a, b)` of `x` into `(a * cos - b * sin, b * cos + a * sin)`, in place.
///
/// The axes of `x` are token, head and element. Each token has a position, which picks a row of
/// `cos` and of `sin`; one that they lack is a fault. They have a column for each pair. A head's
/// elements after the pairs stay as they are.
pub fn rotary_embedding<T: HalfFloat>(
    resources: &dyn GpuResources,
    pairs: Pairs,
    cos: &impl Array<f32, 2>,
    sin: &impl Array<f32, 2>,
    positions: &impl Array<i32, 1>,
    x: &mut impl ArrayMut<T, 3>,
) -> Result<()> {
    let ([tokens, heads, dim], of_cos, of_sin) = (x.shape(), cos.shape(), sin.shape());
    require!(of_cos == of_sin, "the cosines have shape {of_cos:?}, but the sines have {of_sin:?}");
    let ([known, columns], given) = (of_cos, positions.len());
    require!(columns <= dim / 2, "a head of {dim} elements doesn't have {columns} pairs");
    require!(given == tokens, "there are {tokens} tokens, but {given} positions");
    if x.is_empty() {
        return Ok(());
    }
    let stream = resources.default_stream(x.device())?;
    let launch = stream.programs([tokens, heads.div_ceil(HEADS)]);
    let (heads, table) =
        (count(heads, "heads")?, (known as i64, count(2 * columns, "elements")? / 2));
    let (xs, cs, ss) = (strides(x).into(), strides(cos).into(), strides(sin).into());
    with_half!(T as Own, {
        let kernel = match pairs {
            Pairs::Halves => rotate::<Own, false>,
            Pairs::Adjacent => rotate::<Own, true>,
        };
        let (x, [step]) = (&mut x.view_mut().reinterpret()?, strides(positions));
        kernel(
            launch,
            x,
            xs,
            &cos.view(),
            cs,
            &sin.view(),
            ss,
            &positions.view(),
            step,
            heads,
            table,
        )
    })
}
