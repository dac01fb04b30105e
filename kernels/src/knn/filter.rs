//! Chooses candidates by products in `f16`, and never leaves out a true neighbour.
//!
//! Each pair of a query and a vector has a lower and an upper bound on its true score. A pair is left
//! out only if its lower bound is above a score, or an upper bound, that `k` other vectors are within.
//!
//! | file | does |
//! |---|---|
//! | rounding.py | centres each vector, and rounds its direction to `f16` |
//! | keys.py | multiplies on the tensor cores, and keeps the two lowest keys of each 64 vectors |
//! | filter.py | finds the `k`th lowest of those vectors' upper bounds. It marks a group's best if its lower bound is within that, and the whole group if the second's is too |
//!
//! # The proof
//!
//! Let x and y be a query and a vector, each less the centre, exactly. Any centre leaves a distance as
//! it is, and for the inner product the centre is 0. They have d ≤ 2¹⁶ elements. Let u = 2⁻²⁴,
//! g = (d + 16) u and t = 2⁻¹⁰⁰. A root or a quotient errs by at most 4u, and other operations by u.
//!
//! 1. **Sizes.** The size m of x is √(‖x‖² + t) as `f32` gives it, and n is that of y. Underflow costs
//!    the sum at most 2⁻¹⁰⁹, which t makes up for. So ‖x‖² is at most 1.01 g m² above m², and
//!    at most 1.01 (g m² + t) below it. In particular ‖x‖ ≤ (1 + g) m.
//! 2. **Directions.** x is scaled by 2¹⁴ / m and rounded to `f16`, where it can't overflow. Rounding
//!    costs an element 2⁻¹¹ of itself, and the `f32` operations 6u. Even if subnormals were flushed, that
//!    would cost 2⁻²⁸ √d ≤ 16u of the length. So the direction is within (2⁻¹¹ + 2⁻¹⁹)(1 + g) of x / m.
//! 3. **Products.** A product of `f16`s is exact in `f32`. Tensor cores add several at once, and cut
//!    each to 24 bits of the largest, so a term costs at most 2u of the sum of their sizes, and the
//!    result 2u more. We allow 4u for each term, in any order. By Cauchy–Schwarz, the computed product
//!    c of the directions is within E = 1.01 (2⁻¹⁰ + 2⁻¹⁷ + 4g) of x·y / mn.
//! 4. **Scores.** So −mnc is within E mn of −x·y. Since 2mn ≤ m² + n², the squared distance is at
//!    most (E + 1.01g)(m² + n²) above m² + n² − 2mnc, and at most 4t more than that below it.
//! 5. **Keys.** With ε = 17/16 (2⁻¹⁰ + 5g), the bounds are:
//!
//!    | metric | key s | lower | upper, less lower |
//!    |---|---|---|---|
//!    | L2 | (1 − ε) n² − 2mnc | s + (1 − ε) m² − 4t | 2ε (m² + n²) + 4t |
//!    | inner product | −εn − nc | ms | 2εmn |
//!
//!    In units of m² + n², or of mn, ε exceeds step 4's factor by over 2⁻¹⁵. That covers a key's last six
//!    bits, which hold the vector's place and cost 1.05 × 2⁻¹⁶; under 64u for the `f32` operations here,
//!    underflow included, as m and n are at least 2⁻⁵⁰; and the true score's own error, under 2⁻²⁹.
//! 6. **Groups.** A query's lower bound, as computed, never falls as the key rises. So if a group's
//!    second key is ruled out, all but its first are.
//! 7. **The rest.** Nothing overflows while ‖x‖² and ‖y‖² are at most 2¹²⁰. Past that, or with a NaN or
//!    an infinity, a vector's key is below all others and its bounds are NaN, which rules nothing out.
//!    Such a query's bounds are all NaN. Vectors of over 2¹⁶ elements get no filter.
//!
//! A cutoff is a true score rounded to `f32`. Rounding is monotonic, so an `f32` that is above the
//! cutoff is above that score too.

use chalco::prelude::*;
use chalco::{Instance, Result, TempMemory};

use super::Metric;
use super::ranking::{Candidates, WORD};
use crate::select::with_pools;

/// The largest d of the proof.
pub(super) const MOST_DIMENSIONS: usize = 1 << 16;
/// Vectors are padded to whole tiles of so many, and queries to the first or the second.
pub(super) const SIDE: usize = 128;
pub(super) const FEW: usize = 16;
/// The vectors that a program of `lowest_keys_shallow` takes.
const RUN: usize = 4096;

#[gpu_kernel(file = "src/knn/rounding.py", num_warps = 1)]
fn find_centre(queries: &Array<f32, 2>, count: i64, strides: (i64, i64), centre: &mut [f32]);

#[gpu_kernel(file = "src/knn/rounding.py", T = [f32, f16])]
pub(super) fn round_vectors<T>(
    x: &Array<T, 2>,
    count: i32,
    dimension: i32,
    strides: (i64, i64),
    centre: &[f32],
    is_l2: bool,
    error: f32,
    halves: &mut [f16],
    depth: i32,
    sizes: &mut [f32],
    offsets: &mut [f32],
);

macro_rules! key_kernels {
    ($($name:ident: $($option:meta),*;)*) => {$(
        #[gpu_kernel(file = "src/knn/keys.py", $($option),*)]
        fn $name(
            queries: &[f16], query_sizes: &[f32], vectors: &[f16], sizes: &[f32], offsets: &[f32],
            depth: i32, count: i32, is_l2: bool, keys: &mut [f32],
        );
    )*};
}

key_kernels! {
    lowest_keys: consts(TILE = (128, 128, 64));
    lowest_keys_of_few: name = "lowest_keys", consts(TILE = (16, 128, 32)), num_stages = 4;
    lowest_keys_shallow: consts(TILE = (128, 4096, 128));
}

#[gpu_kernel(file = "src/knn/filter.py", promotion = "weak")]
fn mark_candidates(
    keys: &Array<f32, 2>,
    query_sizes: &[f32],
    sizes: &[f32],
    is_l2: bool,
    error: f32,
    k: u16,
    cutoffs: &[f32],
    marks: &mut Array<u64, 2>,
);

/// Queries or vectors as the filter takes them, with padding after the first `count`.
pub(super) struct Rounded {
    count: usize,
    halves: TempBuffer<f16>,
    sizes: TempBuffer<f32>,
    /// The part of each key that is the same for all queries.
    offsets: TempBuffer<f32>,
}

pub(super) struct Filter {
    temp: TempMemory,
    k: usize,
    is_l2: bool,
    /// The ε of step 5.
    error: f32,
    centre: TempBuffer<f32>,
}

/// The length of a rounded vector, which is a multiple of 16 bytes.
pub(super) fn depth_of(dimension: usize) -> usize {
    dimension.next_multiple_of(8)
}

impl Filter {
    pub fn new(
        temp: &TempMemory,
        stream: &Stream,
        metric: Metric,
        queries: View<'_, f32, 2>,
        k: usize,
    ) -> Result<Self> {
        let (is_l2, [count, dimension]) = (metric == Metric::L2, queries.shape());
        let mut centre =
            temp.zeros(stream, if dimension > MOST_DIMENSIONS { 0 } else { dimension })?;
        if is_l2 && count > 0 {
            let strides = queries.strides().map(|it| it as i64).into();
            find_centre(
                stream.programs(centre.len()),
                &queries,
                count as i64,
                strides,
                &mut centre,
            )?;
        }
        let g = (dimension + 16) as f64 * f64::from(f32::EPSILON / 2.0);
        let error = ((17.0 / 16.0 * (1.0 / 1024.0 + 5.0 * g)) as f32).next_up();
        Ok(Filter { temp: temp.clone(), k, is_l2, error, centre })
    }

    /// Pads them to a multiple of `side`.
    pub fn round<T: Element>(
        &self,
        stream: &Stream,
        vectors: View<'_, T, 2>,
        side: usize,
    ) -> Result<Rounded>
    where
        round_vectors<T>: Instance,
    {
        let (Filter { temp, is_l2, error, centre, .. }, [count, dimension]) =
            (self, vectors.shape());
        let (rows, depth) = (count.next_multiple_of(side), depth_of(dimension));
        let mut halves = temp.unfilled(stream, rows * depth)?;
        let (mut sizes, mut offsets) = (temp.unfilled(stream, rows)?, temp.unfilled(stream, rows)?);
        round_vectors::<T>(
            stream.programs(rows / FEW),
            &vectors,
            count as i32,
            dimension as i32,
            vectors.strides().map(|it| it as i64).into(),
            centre,
            *is_l2,
            *error,
            &mut halves,
            depth as i32,
            &mut sizes,
            &mut offsets,
        )?;
        Ok(Rounded { count, halves, sizes, offsets })
    }

    /// The pairs whose scores may be within the `cutoffs` of their queries, and among the `k` lowest.
    pub fn candidates(
        &self,
        stream: &Stream,
        queries: &Rounded,
        vectors: &Rounded,
        cutoffs: View<'_, f32>,
    ) -> Result<Candidates> {
        let Filter { ref temp, k, is_l2, error, .. } = *self;
        let (height, width) = (queries.sizes.len(), vectors.sizes.len());
        let depth = depth_of(self.centre.len());
        let (kernel, [rows, columns]): (fn(_, _, _, _, _, _, _, _, _, _) -> _, _) = match depth {
            _ if !height.is_multiple_of(SIDE) => (lowest_keys_of_few, [FEW, SIDE]),
            65..=128 => (lowest_keys_shallow, [SIDE, RUN]),
            _ => (lowest_keys, [SIDE, SIDE]),
        };
        let mut keys = temp.unfilled(stream, height * 2 * width / WORD)?;
        kernel(
            stream.programs([height / rows, width.div_ceil(columns)]),
            &queries.halves,
            &queries.sizes,
            &vectors.halves,
            &vectors.sizes,
            &vectors.offsets,
            depth as i32,
            width as i32,
            is_l2,
            &mut keys,
        )?;

        let keys = keys.view().reshape([height, 2 * width / WORD])?;
        let mut found = Candidates::unfilled(temp, stream, [queries.count, vectors.count])?;
        let launch = with_pools(stream, [queries.count, 1], keys.shape()[1], k);
        let (own, sizes, marks) =
            (&queries.sizes, vectors.sizes.slice(..vectors.count)?, &mut found.marks);
        mark_candidates(launch, &keys, own, &sizes, is_l2, error, k as u16, &cutoffs, marks)?;
        Ok(found)
    }
}
