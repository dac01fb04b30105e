//! What top-k and the search share: each has blocks that choose the best k in their parts of a row.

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

/// How many blocks share a row. Each keeps a list of `k` entries.
#[derive(Clone, Copy)]
pub(crate) struct Parts {
    pub most: usize,
}

impl Parts {
    pub fn new(temp: &TempMemory, [rows, k]: [usize; 2], entry_bytes: usize) -> Result<Self> {
        require!(k <= MAX_K, "k is {k}, but can be at most {MAX_K}");
        let blocks = BLOCKS_AT_ONCE * temp.device().properties().multiprocessors;
        let affordable = temp.usage().limit / MEMORY_SHARE / entry_bytes / k.max(1);
        Ok(Self { most: (blocks.min(affordable) / rows.max(1)).clamp(1, MOST_MERGED / k.max(1)) })
    }

    /// The parts of a row of so many columns.
    pub fn of(self, columns: usize) -> usize {
        (columns / SHORTEST_PART).clamp(1, self.most)
    }
}

/// Fails unless so many columns can each have an id.
pub(crate) fn require_ids(columns: usize) -> Result<()> {
    require!(columns <= MOST_COLUMNS, "cannot choose among more than {MOST_COLUMNS} candidates");
    Ok(())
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
pub(crate) fn with_pools(
    stream: &Stream,
    blocks: [usize; 2],
    candidates: usize,
    k: usize,
) -> Launch<'_> {
    let threads = (candidates / (4 * ITEMS)).max(k / 2).next_power_of_two().clamp(32, MOST_THREADS);
    // With more to spare the pool is crowded less often, but its bound is staler.
    let spare = k.max(threads);
    stream.grid(blocks, threads).shared_bytes((k + spare + ITEMS * threads) * size_of::<u64>())
}
