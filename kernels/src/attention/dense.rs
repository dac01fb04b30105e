//! Attention of whole sequences.

use chalco::Result;
use chalco::prelude::*;

use super::{Heads, either, stand_in, suits};
use crate::extents::{MOST, strides};
use crate::matmul::HalfFloat;
use crate::number::with_half;

macro_rules! kernel {
    ($name:ident, $($options:tt)*) => {
        #[gpu_kernel(
            file = "src/attention/dense.py", name = "attend", T = [f16, bf16], num_stages = 2,
            grid = "(BAND * triton.cdiv(queries, ROWS), triton.cdiv(heads, BAND), q.shape[0])", $($options)*
        )]
        fn $name<T>(
            q: &Array<T, 4>,
            q_strides: (i64, i64, i32),
            k: &Array<T, 4>,
            k_strides: (i64, i64, i32),
            v: &Array<T, 4>,
            v_strides: (i64, i64, i32),
            out: &mut Array<T, 4>,
            out_strides: (i64, i64, i32),
            heads: i32,
            group: i32,
            queries: i32,
            keys: i32,
            lead: i32,
            scale: f32,
        );
    };
}

// With these registers Hopper holds three blocks, whose softmaxes hide one another's products.
kernel!(attend_64, consts(DIM = 64, ROWS = 64, COLUMNS = 128), num_warps = 4, max_registers = 168);
kernel!(attend_128, consts(DIM = 128, ROWS = 64, COLUMNS = 64), num_warps = 4);
kernel!(attend_128_tall, consts(DIM = 128, ROWS = 128, COLUMNS = 128), num_warps = 8);
kernel!(attend_256, consts(DIM = 256, ROWS = 128, COLUMNS = 64), num_warps = 8);

/// The heads whose keys and values are to stay in the L2 cache together.
const BAND: usize = 4;
/// The most programs along y or z.
const MOST_PROGRAMS: usize = 65_535;

/// With this much shared memory, a card has room for the pipeline of `attend_128_tall`.
const TALL_BYTES: usize = 192 << 10;

/// Which keys a query sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mask {
    /// All of them.
    None,
    /// The last query sees all of them, and each earlier query one fewer.
    Causal,
}

/// Writes `softmax(q @ k.T * scale) @ v` to `out`, for each head of each sequence.
///
/// The axes are sequence, head, token and element. `out` has the shape of `q`, and `v` that of `k`.
/// A head has 64, 128 or 256 elements. If `k` has fewer heads than `q`, each serves an equal run of
/// those. The usual scale is one over the root of a head's size.
///
/// A query that sees no key gives zeros. One with a score of NaN or +∞ gives NaN throughout.
pub fn attention<T: HalfFloat>(
    resources: &dyn GpuResources,
    mask: Mask,
    q: &impl Array<T, 4>,
    k: &impl Array<T, 4>,
    v: &impl Array<T, 4>,
    scale: f32,
    out: &mut impl ArrayMut<T, 4>,
) -> Result<()> {
    let (of_q, of_k, of_v, of_out) = (q.shape(), k.shape(), v.shape(), out.shape());
    require!(of_q == of_out, "the queries have shape {of_q:?}, but the output has {of_out:?}");
    require!(of_k == of_v, "the keys have shape {of_k:?}, but the values have {of_v:?}");
    require!(
        [of_q[0], of_q[3]] == [of_k[0], of_k[3]],
        "queries of shape {of_q:?} and keys of shape {of_k:?} differ in their first or last axis"
    );
    let heads = Heads::new(of_q[1], of_k[1], of_q[3], scale)?;
    if q.is_empty() {
        return Ok(());
    }
    let (tokens, most) = (of_q[2].max(of_k[2]), MOST / of_q[3]);
    require!(tokens <= most, "a sequence has {tokens} tokens, but at most {most} are supported");
    let (count, most) = (of_q[1], BAND * MOST_PROGRAMS);
    require!(count <= most, "a sequence has {count} heads, but at most {most} are supported");

    let stream = resources.default_stream(q.device())?;
    let q_copy = stand_in(resources, &stream, q)?;
    let (k_copy, v_copy) = (stand_in(resources, &stream, k)?, stand_in(resources, &stream, v)?);
    let inputs = [either(&q_copy, q), either(&k_copy, k), either(&v_copy, v)];
    let write_to = |mut out: ViewMut<'_, T, 4>| {
        (0..of_q[0]).step_by(MOST_PROGRAMS).try_for_each(|first| {
            let some = first..of_q[0].min(first + MOST_PROGRAMS);
            let [q, k, v] = inputs.map(|x| x.slice(some.clone()));
            launch(&stream, mask, [q?, k?, v?], &heads, out.slice_mut(some)?)
        })
    };
    if suits(out) {
        return write_to(out.view_mut());
    }
    let mut means = resources.temp_memory(q.device())?.unfilled(&stream, of_out)?;
    write_to(means.view_mut())?;
    stream.copy(out, &means)
}

fn launch<T: HalfFloat>(
    stream: &Stream,
    mask: Mask,
    [q, k, v]: [View<'_, T, 4>; 3],
    &Heads { count, group, scale }: &Heads,
    out: ViewMut<'_, T, 4>,
) -> Result<()> {
    let [qs, ks, vs, os] = [q, k, v, out.view()].map(|x| {
        let [sequence, head, token, _] = strides(&x);
        (sequence, head, token as i32)
    });
    let (queries, keys) = (q.shape()[2] as i32, k.shape()[2] as i32);
    let lead = if mask == Mask::Causal { keys - queries + 1 } else { keys };
    let is_tall = queries > 64 && stream.device().properties().max_shared_bytes >= TALL_BYTES;
    with_half!(T as Own, {
        let kernel = match q.shape()[3] {
            64 => attend_64::<Own>,
            128 if is_tall => attend_128_tall::<Own>,
            128 => attend_128::<Own>,
            _ => attend_256::<Own>,
        };
        let (q, k, v) = (&q.reinterpret()?, &k.reinterpret()?, &v.reinterpret()?);
        let out = &mut out.reinterpret()?;
        kernel(stream, q, qs, k, ks, v, vs, out, os, count, group, queries, keys, lead, scale)
    })
}
