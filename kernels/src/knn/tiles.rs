//! Inner products of queries and vectors, a tile at a time.

use std::env;
use std::ops::Range;

use chalco::prelude::*;
use chalco::{Blas, Error, Result, TempMemory};

use crate::matmul::matmul_on;

/// The products of a tile, where the temporary memory's limit allows. Larger ones gain nothing.
const GPU_TILE: usize = 1 << 26;
const CPU_TILE: usize = 1 << 22;
/// However low the limit is, a tile holds this many products.
const SMALLEST_TILE: usize = 1 << 14;
/// How many times as wide as it is high a tile is, given enough queries. The filter has a cost for
/// each row of each tile, and a product is slow with few rows.
const ASPECT: usize = 16;
/// A tile's sides are multiples of this, so that only the last has a ragged edge.
const SIDE_STEP: usize = 128;

/// From this shape up, cuBLAS gains more from transposed queries than their copy costs.
const WORTH_TRANSPOSING: [usize; 2] = [128, 4096];

/// Set to anything but 0, these move cuBLAS to tensor cores, whose errors the filter's bounds don't cover.
const ROUGH_PRODUCTS: [&str; 2] = ["NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION"];

/// What makes tiles.
pub(super) struct Tiler {
    pub temp: TempMemory,
    /// Tiles take these in turn, so that one's filter and ranking run beside the next one's products.
    pub streams: Vec<Stream>,
    blas: Option<Blas>,
}

impl Tiler {
    pub fn new(resources: &dyn GpuResources, device: &Device) -> Result<Self> {
        let mut streams = resources.alternate_streams(device)?;
        if streams.is_empty() {
            streams.push(resources.default_stream(device)?);
        }
        let is_rough = ROUGH_PRODUCTS.iter().filter_map(env::var_os).any(|value| value != "0");
        let blas = match resources.blas_handle(device) {
            Err(Error::Unsupported { .. }) => None,
            Ok(_) if is_rough => None,
            found => Some(found?),
        };
        Ok(Tiler { temp: resources.temp_memory(device)?, streams, blas })
    }

    /// The products in a tile. Those of all streams take at most half of the temporary memory.
    fn size(&self) -> usize {
        let best = if self.temp.device().is_gpu() { GPU_TILE } else { CPU_TILE };
        let share = self.temp.usage().limit / size_of::<f32>() / (2 * self.streams.len());
        share.clamp(SMALLEST_TILE, best)
    }

    /// The height and width of the tiles for so many queries and vectors, neither of them 0.
    pub fn shape(&self, [queries, vectors]: [usize; 2]) -> [usize; 2] {
        let size = self.size();
        // Where the rows are few, the vectors' norms count as one more.
        let width = side(size / side((size / ASPECT).isqrt()).min(queries + 1)).min(vectors);
        [side(size / width.next_multiple_of(4)), width]
    }

    /// How many vectors of the host make a page.
    pub fn page(&self, dimension: usize) -> usize {
        side(self.size() / 4 / dimension.max(1))
    }

    /// `queries @ vectors.T`, with rows padded to 16 bytes, as they are then read faster.
    pub fn products(
        &self,
        stream: &Stream,
        queries: View<'_, f32, 2>,
        vectors: View<'_, f32, 2>,
    ) -> Result<TempBuffer<f32, 2>> {
        let ([height, dimension], [width, _]) = (queries.shape(), vectors.shape());
        let mut padded = self.temp.unfilled(stream, [height, width.next_multiple_of(4)])?;
        let (vectors, tile) = (&vectors.transpose(), &mut padded.slice_axis_mut(1, ..width, 1)?);
        match &self.blas {
            None => matmul_on(stream, &queries, vectors, tile)?,
            Some(blas)
                if height >= WORTH_TRANSPOSING[0]
                    && width >= WORTH_TRANSPOSING[1].max(8 * dimension) =>
            {
                let mut columns = self.temp.unfilled(stream, [dimension, height])?;
                stream.copy(&mut columns, &queries.transpose())?;
                blas.gemm(stream, 1.0, &columns.transpose(), vectors, 0.0, tile)?;
            }
            Some(blas) => blas.gemm(stream, 1.0, &queries, vectors, 0.0, tile)?,
        }
        Ok(padded)
    }
}

/// The best length for a side that can be at most this long.
fn side(most: usize) -> usize {
    if most < SIDE_STEP { most.max(1) } else { most - most % SIDE_STEP }
}

pub(super) fn pieces(len: usize, piece: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(piece).map(move |start| start..len.min(start + piece))
}
