//! The best k of each row, gathered from any number of tiles of scores.

use chalco::prelude::*;
use chalco::{Result, TempMemory};

/// The largest `k` of [`top_k`](crate::top_k) and of [`knn`](crate::knn).
pub const MAX_K: usize = 2048;
/// A column's id has 32 bits, and the highest marks an empty place in a list.
const MOST_COLUMNS: usize = u32::MAX as usize;
/// The columns that a thread takes in a round, as in `pool.py`.
const ITEMS: usize = 8;
const MOST_THREADS: usize = 256;
/// The blocks that keep a multiprocessor busy. Where there are fewer rows, they are split.
const BLOCKS_AT_ONCE: usize = 8;
/// One block merges a row's lists, so they hold at most this many entries together.
const MOST_MERGED: usize = 1 << 17;
/// Rows are split only while their lists take at most one in so many bytes of the temporary memory.
const MEMORY_SHARE: usize = 8;
/// A part of a row is worth a block if it has this many columns.
const SHORTEST_PART: usize = 1 << 13;

#[gpu_kernel(file = "src/select/kernels.py", promotion = "weak")]
fn keep_best(
    x: &Array<f32, 2>,
    formula: (f32, &[f32], &[f32], f32),
    first_id: usize,
    nan_wins: bool,
    lists: &mut Array<u64, 3>,
    bounds: &mut Array<u64, 2>,
);

#[gpu_kernel(file = "src/select/kernels.py", promotion = "weak")]
fn merge_lists(
    lists: &Array<u64, 2>,
    sign: f32,
    values: &mut Array<f32, 2>,
    ids: &mut Array<i64, 2>,
);

/// Which scores are best.
#[derive(Clone, Copy)]
pub(crate) struct Ranking {
    pub highest: bool,
    pub nan_wins: bool,
}

impl Ranking {
    /// The kernels keep the lowest scores, so the highest are negated on the way in and out.
    fn sign(self) -> f32 {
        if self.highest { -1.0 } else { 1.0 }
    }
}

/// Scores for some of a selection's rows and columns. Each row must meet its columns in order.
pub(crate) struct Tile<'a> {
    pub scores: View<'a, f32, 2>,
    pub first_row: usize,
    pub first_column: usize,
    /// With the squared norms of its rows and its columns, it holds inner products, and the scores
    /// are the squared distances.
    pub norms: Option<[View<'a, f32>; 2]>,
}

/// The best columns so far of each row. Ties go to the lower column.
pub(crate) struct Selection {
    ranking: Ranking,
    /// For each part of each row, up to k entries in no order.
    lists: TempBuffer<u64, 3>,
    /// For each list, an entry that a new one must beat.
    bounds: TempBuffer<u64, 2>,
    parts_used: usize,
}

impl Selection {
    pub fn new(
        temp: &TempMemory,
        stream: &Stream,
        ranking: Ranking,
        [rows, k]: [usize; 2],
    ) -> Result<Self> {
        require!(k <= MAX_K, "k is {k}, but can be at most {MAX_K}");
        let blocks = BLOCKS_AT_ONCE * stream.device().properties().multiprocessors;
        let affordable = temp.usage().limit / MEMORY_SHARE / size_of::<u64>() / (k + 1);
        let parts = (blocks.min(affordable) / rows.max(1)).clamp(1, MOST_MERGED / k.max(1));
        let mut lists = temp.unfilled(stream, [rows, parts, k])?;
        stream.fill(&mut lists, u64::MAX)?;
        let mut bounds = temp.unfilled(stream, [rows, parts])?;
        stream.fill(&mut bounds, u64::MAX)?;
        Ok(Selection { ranking, lists, bounds, parts_used: 1 })
    }

    /// The rows, and k.
    pub fn shape(&self) -> [usize; 2] {
        let [rows, _, k] = self.lists.shape();
        [rows, k]
    }

    pub fn offer(&mut self, stream: &Stream, tile: Tile<'_>) -> Result<()> {
        let Tile { scores, first_row, first_column, norms } = tile;
        let ([rows, columns], [_, parts, k]) = (scores.shape(), self.lists.shape());
        require!(
            first_column + columns <= MOST_COLUMNS,
            "cannot choose among more than {MOST_COLUMNS} candidates"
        );
        if k == 0 || scores.is_empty() {
            return Ok(());
        }
        let parts = (columns / SHORTEST_PART).clamp(1, parts);
        self.parts_used = self.parts_used.max(parts);
        let launch = with_pools(stream, [rows, parts], columns / parts, k);
        let lists = &mut self.lists.slice_mut(first_row..first_row + rows)?;
        let bounds = &mut self.bounds.slice_mut(first_row..first_row + rows)?;
        let none = scores.row(0)?.slice(..0)?;
        let formula = match &norms {
            // Rounding can take a squared distance below zero.
            Some([of_rows, of_columns]) => (-2.0, of_rows, of_columns, 0.0),
            None => (self.ranking.sign(), &none, &none, f32::NEG_INFINITY),
        };
        keep_best(launch, &scores, formula, first_column, self.ranking.nan_wins, lists, bounds)
    }

    /// Writes each row's scores and columns, best first. Where there were fewer than k, the rest are
    /// the worst infinity and -1.
    pub fn finish(
        &self,
        stream: &Stream,
        mut scores: ViewMut<'_, f32, 2>,
        mut columns: ViewMut<'_, i64, 2>,
    ) -> Result<()> {
        let [rows, parts, k] = self.lists.shape();
        require_outputs([rows, k], scores.shape(), columns.shape())?;
        if k == 0 {
            return Ok(());
        }
        let entries = self.parts_used * k;
        let lists = self.lists.view().reshape([rows, parts * k])?.slice_axis(1, ..entries, 1)?;
        let launch = with_pools(stream, [rows, 1], entries, k);
        merge_lists(launch, &lists, self.ranking.sign(), &mut scores, &mut columns)
    }
}

/// Fails unless both outputs have the expected shape.
pub(crate) fn require_outputs(
    expected: [usize; 2],
    values: [usize; 2],
    indices: [usize; 2],
) -> Result<()> {
    require!(
        values == expected && indices == expected,
        "the outputs have shapes {values:?} and {indices:?}, but both must have shape {expected:?}"
    );
    Ok(())
}

/// A launch whose blocks each choose `k` of so many candidates.
fn with_pools(stream: &Stream, blocks: [usize; 2], candidates: usize, k: usize) -> Launch<'_> {
    let threads = (candidates / (4 * ITEMS)).max(k / 2).next_power_of_two().clamp(32, MOST_THREADS);
    // With more to spare the pool is crowded less often, but its bound is staler.
    let spare = k.max(threads);
    stream.grid(blocks, threads).shared_bytes((k + spare + ITEMS * threads) * size_of::<u64>())
}
