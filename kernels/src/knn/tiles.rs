//! Cuts the queries and the base into tiles that fit the temporary memory.

use std::ops::Range;

use chalco::prelude::*;
use chalco::{Result, TempMemory};

use super::filter::{FEW, MOST_DIMENSIONS, SIDE, depth_of};
use super::ranking::WORD;

/// The bytes of a tile, where the temporary memory's limit allows.
const GPU_TILE: usize = 1 << 28;
const CPU_TILE: usize = 1 << 24;
/// However low the limit is, a tile has this many.
const SMALLEST_TILE: usize = 1 << 16;
/// More would need more programs than a grid's second axis can have.
const WIDEST: usize = 1 << 22;
/// Two keys and a word of marks, for one query and one group of vectors.
const GROUP_BYTES: usize = 16;

pub(super) struct Tiling {
    /// The most queries and vectors of a tile.
    pub shape: [usize; 2],
    /// The filter pads the queries to a multiple of this. Without one, every pair is ranked.
    pub query_side: Option<usize>,
}

pub(super) struct Tiler {
    pub temp: TempMemory,
    /// Tiles take these in turn, so that one's ranking runs beside the next one's products.
    pub streams: Vec<Stream>,
}

impl Tiler {
    pub fn new(resources: &dyn GpuResources, device: &Device) -> Result<Self> {
        let mut streams = resources.alternate_streams(device)?;
        if streams.is_empty() {
            streams.push(resources.default_stream(device)?);
        }
        Ok(Tiler { temp: resources.temp_memory(device)?, streams })
    }

    /// The bytes of a tile. Those of all streams take at most half of the temporary memory.
    fn size(&self) -> usize {
        let best = if self.temp.device().is_gpu() { GPU_TILE } else { CPU_TILE };
        (self.temp.usage().limit / (2 * self.streams.len())).clamp(SMALLEST_TILE, best)
    }

    /// For so many queries and vectors, neither of them 0. The wider a tile is, the fewer candidates
    /// a query has in all. Half of it is for its queries, and half for vectors that the streams share.
    pub fn tiling(&self, [queries, vectors]: [usize; 2], dimension: usize) -> Tiling {
        let (half, rounded) = (self.size() / 2, 2 * depth_of(dimension) + 8);
        let filtered = |side: usize| {
            let groups = (half / side).saturating_sub(rounded) / GROUP_BYTES;
            let most = (half * self.streams.len().min(2) / rounded).min(groups * WORD).min(WIDEST);
            let width = (most / SIDE * SIDE).min(vectors.next_multiple_of(SIDE));
            let height = half / (rounded + width / WORD * GROUP_BYTES) / side * side;
            (width > 0).then_some(Tiling { shape: [height, width], query_side: Some(side) })
        };
        let suits =
            |&side: &usize| dimension <= MOST_DIMENSIONS && (side == FEW || 2 * queries > side);
        [SIDE, FEW].into_iter().filter(suits).find_map(filtered).unwrap_or_else(|| {
            let width = vectors.next_multiple_of(WORD).min(half);
            Tiling { shape: [half / width.div_ceil(8), width], query_side: None }
        })
    }

    /// How many vectors of the host make a page.
    pub fn page(&self, vector_bytes: usize) -> usize {
        let most = self.size() / 4 / vector_bytes.max(1);
        if most < SIDE { most.max(1) } else { most / SIDE * SIDE }
    }
}

pub(super) fn pieces(len: usize, piece: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(piece).map(move |start| start..len.min(start + piece))
}
