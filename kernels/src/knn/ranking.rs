//! Each query's `k` best so far, by true distances. It knows nothing of how candidates are chosen.

use std::ops::Range;

use chalco::prelude::*;
use chalco::{Instance, Result, TempMemory};

use super::Metric;
use crate::select::{Parts, require_ids, require_outputs};

// As in ranking.py.
const MOST_THREADS: usize = 256;
/// A thread reads the marks of so many columns at once.
pub(super) const WORD: usize = 64;

#[gpu_kernel(file = "src/knn/ranking.py", promotion = "weak", T = [f32, f16])]
pub(super) fn rank_candidates<T>(
    queries: &Array<f32, 2>,
    vectors: &Array<T, 2>,
    is_l2: bool,
    first_id: usize,
    marks: &Array<u64, 2>,
    keys: &mut Array<u64, 3>,
    ids: &mut Array<u32, 3>,
    cutoffs: &mut [f32],
);

#[gpu_kernel(file = "src/knn/ranking.py", promotion = "weak")]
fn merge_parts(
    part_keys: &Array<u64, 3>,
    part_ids: &Array<u32, 3>,
    keys: &mut Array<u64, 2>,
    ids: &mut Array<u32, 2>,
);

#[gpu_kernel(file = "src/knn/ranking.py", promotion = "weak")]
fn write_neighbours(
    keys: &Array<u64, 2>,
    ids: &Array<u32, 2>,
    sign: f32,
    distances: &mut Array<f32, 2>,
    ids_out: &mut Array<i64, 2>,
);

/// Some pairs of a tile's queries and vectors. Their room doesn't depend on how many they are.
pub(super) struct Candidates {
    /// Bit `j % 64` of `marks[i, j / 64]` is for query `i` and vector `j`. Those past the last vector
    /// mean nothing.
    pub marks: TempBuffer<u64, 2>,
}

impl Candidates {
    pub fn unfilled(
        temp: &TempMemory,
        stream: &Stream,
        [rows, columns]: [usize; 2],
    ) -> Result<Self> {
        Ok(Self { marks: temp.unfilled(stream, [rows, columns.div_ceil(WORD)])? })
    }

    pub fn all(temp: &TempMemory, stream: &Stream, shape: [usize; 2]) -> Result<Self> {
        let mut all = Self::unfilled(temp, stream, shape)?;
        stream.fill(&mut all.marks, u64::MAX).map(|()| all)
    }
}

/// Lists of neighbours along the last axis, sorted by key and then by id.
struct Lists<const N: usize> {
    keys: TempBuffer<u64, N>,
    ids: TempBuffer<u32, N>,
}

impl<const N: usize> Lists<N> {
    fn empty(temp: &TempMemory, stream: &Stream, shape: [usize; N]) -> Result<Self> {
        let (mut keys, mut ids) = (temp.unfilled(stream, shape)?, temp.unfilled(stream, shape)?);
        stream.fill(&mut keys, u64::MAX)?;
        stream.fill(&mut ids, u32::MAX)?;
        Ok(Self { keys, ids })
    }
}

pub(super) struct Ranking {
    temp: TempMemory,
    metric: Metric,
    /// How many blocks may share a query.
    parts: Parts,
    /// A list for each part of each query.
    lists: Lists<3>,
    parts_used: usize,
    /// For each query, a score that `k` vectors are within, rounded to `f32`.
    pub cutoffs: TempBuffer<f32>,
}

impl Ranking {
    pub fn new(
        temp: &TempMemory,
        stream: &Stream,
        metric: Metric,
        [queries, k]: [usize; 2],
    ) -> Result<Self> {
        let parts = Parts::new(temp, [queries, k], size_of::<u64>() + size_of::<u32>())?;
        let lists = Lists::empty(temp, stream, [queries, parts.most, k])?;
        let mut cutoffs = temp.unfilled(stream, queries)?;
        stream.fill(&mut cutoffs, f32::INFINITY)?;
        Ok(Ranking { temp: temp.clone(), metric, parts, lists, parts_used: 1, cutoffs })
    }

    /// The queries, and k.
    pub fn shape(&self) -> [usize; 2] {
        let [queries, _, k] = self.lists.keys.shape();
        [queries, k]
    }

    /// Ranks candidates among `vectors` for these `rows` of all the `queries`.
    pub fn add<T: Element>(
        &mut self,
        stream: &Stream,
        (queries, rows): (View<'_, f32, 2>, Range<usize>),
        (vectors, first_id): (View<'_, T, 2>, usize),
        Candidates { marks }: &Candidates,
    ) -> Result<()>
    where
        rank_candidates<T>: Instance,
    {
        let (columns, k) = (vectors.shape()[0], self.shape()[1]);
        require_ids(first_id + columns)?;
        let parts = self.parts.of(columns);
        self.parts_used = self.parts_used.max(parts);
        // A tile has few candidates for each query, and small blocks wait for memory side by side.
        let words = columns / parts / WORD;
        let threads = words.min(64).max(words / 32).max(k / 2);
        let launch = stream.grid([rows.len(), parts], block_of(threads));
        let (queries, is_l2) = (queries.slice(rows.clone())?, self.metric == Metric::L2);
        let keys = &mut self.lists.keys.slice_mut(rows.clone())?;
        let ids = &mut self.lists.ids.slice_mut(rows.clone())?;
        let cutoffs = &mut self.cutoffs.slice_mut(rows)?;
        rank_candidates::<T>(launch, &queries, &vectors, is_l2, first_id, marks, keys, ids, cutoffs)
    }

    /// Writes each query's neighbours, best first, and then gives `with_keys` their keys. Those order
    /// them more finely than the `f32` distances can.
    pub fn finish<T>(
        &self,
        stream: &Stream,
        mut distances: ViewMut<'_, f32, 2>,
        mut ids_out: ViewMut<'_, i64, 2>,
        with_keys: impl FnOnce(View<'_, u64, 2>) -> Result<T>,
    ) -> Result<T> {
        let ([queries, k], Lists { keys, ids }) = (self.shape(), &self.lists);
        require_outputs([queries, k], distances.shape(), ids_out.shape())?;
        let mut merged;
        let (keys, ids) = if self.parts_used == 1 {
            (keys.view().permute([1, 0, 2])?.row(0)?, ids.view().permute([1, 0, 2])?.row(0)?)
        } else {
            merged = Lists::empty(&self.temp, stream, [queries, k])?;
            let used = ..self.parts_used;
            let (keys, ids) = (keys.slice_axis(1, used, 1)?, ids.slice_axis(1, used, 1)?);
            let launch = stream.grid(queries, block_of(self.parts_used * k));
            merge_parts(launch, &keys, &ids, &mut merged.keys, &mut merged.ids)?;
            (merged.keys.view(), merged.ids.view())
        };
        if !keys.is_empty() {
            let sign = if self.metric == Metric::L2 { 1.0 } else { -1.0 };
            let launch = stream.threads(keys.len());
            write_neighbours(launch, &keys, &ids, sign, &mut distances, &mut ids_out)?;
        }
        with_keys(keys)
    }
}

fn block_of(threads: usize) -> usize {
    threads.next_power_of_two().clamp(32, MOST_THREADS)
}
