//! Attention of each sequence's last token to a cache in pages.

use chalco::Result;
use chalco::prelude::*;

use super::{Heads, either, stand_in};
use crate::extents::{MOST, count, strides};
use crate::matmul::HalfFloat;
use crate::number::with_half;

// As in paged.py.
const ROWS: usize = 16;
const MOST_PARTS: usize = 32;
const MERGED: usize = 64;

/// Sequences are cut into enough parts for each multiprocessor to get so many programs.
const PROGRAMS_EACH: usize = 8;
/// With fewer tokens than this, a part would spend most of its time starting.
const SHORTEST_PART: usize = 256;

#[gpu_kernel(file = "src/attention/paged.py", T = [f16, bf16], DIM = [64, 128, 256], num_stages = 2)]
fn attend_to_part<T, const DIM: usize>(
    q: &Array<T, 3>,
    q_strides: (i64, i64),
    k: &Array<T, 4>,
    k_strides: (i64, i64, i64),
    v: &Array<T, 4>,
    v_strides: (i64, i64, i64),
    table: &Array<i32, 2>,
    table_strides: (i64, i64),
    lengths: &Array<i32, 1>,
    lengths_stride: i64,
    peaks: &mut [f32],
    totals: &mut [f32],
    sums: &mut [f32],
    heads: i32,
    group: i32,
    page_count: i32,
    page_size: i32,
    capacity: i32,
    scale: f32,
);

#[gpu_kernel(file = "src/attention/paged.py", T = [f16, bf16], num_warps = 2)]
fn merge_parts<T>(
    peaks: &[f32],
    totals: &[f32],
    sums: &[f32],
    out: &mut Array<T, 3>,
    out_strides: (i64, i64, i64),
    heads: i32,
    parts: i32,
    scale: f32,
);

/// The keys and values of some sequences, in pages of any one size.
#[derive(Clone, Copy)]
pub struct PagedCache<'a, T: HalfFloat> {
    /// The axes are page, head, slot and element.
    pub keys: View<'a, T, 4>,
    /// Of the same shape.
    pub values: View<'a, T, 4>,
    /// A row for each sequence, with its pages in order. Entries past its length are not read.
    pub table: View<'a, i32, 2>,
    /// How many tokens each sequence has.
    pub lengths: View<'a, i32>,
}

/// [`attention`](super::attention) of one token of each sequence to all that `cache` has of it.
///
/// The axes of `q` and `out` are sequence, head and element. A sequence of no tokens gives zeros.
/// A length that its row of the table can't hold, or a page that the cache lacks, is a fault.
pub fn paged_attention<T: HalfFloat>(
    resources: &dyn GpuResources,
    q: &impl Array<T, 3>,
    cache: PagedCache<'_, T>,
    scale: f32,
    out: &mut impl ArrayMut<T, 3>,
) -> Result<()> {
    let PagedCache { keys, values, table, lengths } = cache;
    let (of_q, of_k, of_v, of_out) = (q.shape(), keys.shape(), values.shape(), out.shape());
    require!(of_q == of_out, "the queries have shape {of_q:?}, but the output has {of_out:?}");
    require!(of_k == of_v, "the keys have shape {of_k:?}, but the values have {of_v:?}");
    let ([sequences, own_heads, dim], [pages, shared_heads, page_size, key_dim]) = (of_q, of_k);
    require!(dim == key_dim, "a query has {dim} elements, but a key has {key_dim}");
    let ([listed, pages_each], measured) = (table.shape(), lengths.len());
    require!(
        [listed, measured] == [sequences; 2],
        "there are {sequences} sequences, but {listed} rows in the table and {measured} lengths"
    );
    let Heads { count: heads, group, scale } = Heads::new(own_heads, shared_heads, dim, scale)?;
    let capacity = pages_each.saturating_mul(page_size).min(MOST);
    let (pages, page_size) = (count(pages, "pages")?, count(page_size, "slots in a page")?);
    if q.is_empty() {
        return Ok(());
    }

    let stream = &resources.default_stream(q.device())?;
    let q_copy = stand_in(resources, stream, q)?;
    let copies = (stand_in(resources, stream, &keys)?, stand_in(resources, stream, &values)?);
    let (q, k, v) = (either(&q_copy, q), either(&copies.0, &keys), either(&copies.1, &values));
    let ([q0, q1, _], [k0, k1, k2, _], [v0, v1, v2, _]) = (strides(&q), strides(&k), strides(&v));

    let (across, deep) = (sequences * shared_heads, (group as usize).div_ceil(ROWS));
    let wanted = PROGRAMS_EACH * stream.device().properties().multiprocessors;
    let parts = wanted.div_ceil(across * deep).min(capacity / SHORTEST_PART).clamp(1, MOST_PARTS);
    let (scratch, rows) = (resources.temp_memory(q.device())?, sequences * own_heads);
    let states = |each: usize| scratch.unfilled::<f32, 1>(stream, rows * parts * each);
    let (mut peaks, mut totals, mut sums) = (states(1)?, states(1)?, states(dim)?);
    with_half!(T as Own, {
        let attend = match dim {
            64 => attend_to_part::<Own, 64>,
            128 => attend_to_part::<Own, 128>,
            _ => attend_to_part::<Own, 256>,
        };
        attend(
            stream.programs([across, parts, deep]),
            &q.reinterpret()?,
            (q0, q1),
            &k.reinterpret()?,
            (k0, k1, k2),
            &v.reinterpret()?,
            (v0, v1, v2),
            &table,
            strides(&table).into(),
            &lengths,
            strides(&lengths)[0],
            &mut peaks,
            &mut totals,
            &mut sums,
            heads,
            group,
            pages,
            page_size,
            capacity as i32,
            scale,
        )?;
        let (launch, steps) = (stream.programs([rows, dim / MERGED]), strides(out).into());
        let out = &mut out.view_mut().reinterpret()?;
        merge_parts::<Own>(launch, &peaks, &totals, &sums, out, steps, heads, parts as i32, scale)
    })
}
