//! Exact nearest-neighbour search: tiles of inner products choose candidates, and true distances rank them.

mod filter;
mod ranking;
#[cfg(feature = "mpi")]
mod sharded;
mod tiles;

use std::fmt;

use chalco::prelude::*;
use chalco::{Error, Pager, Result};

use self::filter::Filter;
use self::ranking::Ranking;
use self::tiles::{Tiler, pieces};
use crate::select::require_outputs;

/// What makes a vector near to a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// A small Euclidean distance, which is reported squared.
    L2,
    /// A large inner product. For vectors of length 1, that is the cosine.
    InnerProduct,
}

/// Finds the `k` rows of `base` that are nearest to each row of `queries`, by trying them all.
///
/// `distances` and `ids` have a row for each query, and `k` columns. The nearest comes first, ties go
/// to the lower id, and a distance of NaN comes last. If `base` has fewer than `k` rows, the rest have
/// id -1, and a distance of +∞ for [`Metric::L2`] or -∞ for [`Metric::InnerProduct`]. It is an error
/// if `k` is more than [`MAX_K`](crate::MAX_K), or if the vectors' dimensions differ.
///
/// The result is exact on any data: neighbours are ranked by distances that are worked out in `f64`
/// from the vectors themselves, and only then rounded to `f32`.
///
/// [`KnnSearch`] takes a base that is on the host, or that comes in pieces.
pub fn knn(
    resources: &dyn GpuResources,
    metric: Metric,
    base: &impl Array<f32, 2>,
    queries: &impl Array<f32, 2>,
    distances: &mut impl ArrayMut<f32, 2>,
    ids: &mut impl ArrayMut<i64, 2>,
) -> Result<()> {
    let k = distances.shape()[1];
    require_outputs([queries.shape()[0], k], distances.shape(), ids.shape())?;
    let mut search = KnnSearch::new(resources, metric, queries, k)?;
    search.add(base)?;
    search.finish(distances, ids)
}

/// A [`knn`] search whose base comes in pieces, from the device or from the host.
///
/// Vectors get their ids in the order in which they are added, from 0. Only each query's `k` best are
/// kept, so the base may be larger than any memory.
pub struct KnnSearch<'a> {
    resources: &'a dyn GpuResources,
    stream: Stream,
    tiler: Tiler,
    metric: Metric,
    queries: View<'a, f32, 2>,
    filter: Filter,
    query_sizes: TempBuffer<f32>,
    ranking: Ranking,
    /// `None` once a piece has failed part of the way through.
    next_id: Option<usize>,
}

impl<'a> KnnSearch<'a> {
    /// Starts a search for the `k` nearest to each row of `queries`, on their device.
    pub fn new(
        resources: &'a dyn GpuResources,
        metric: Metric,
        queries: &'a impl Array<f32, 2>,
        k: usize,
    ) -> Result<Self> {
        let (device, queries) = (queries.device(), queries.view());
        let (stream, tiler) = (resources.default_stream(device)?, Tiler::new(resources, device)?);
        let [count, dimension] = queries.shape();
        let filter = Filter::new(&tiler.temp, metric, dimension, k);
        Ok(KnnSearch {
            ranking: Ranking::new(&tiler.temp, &stream, metric, [count, k])?,
            query_sizes: filter.sizes(&stream, queries)?,
            filter,
            next_id: Some(0),
            resources,
            stream,
            tiler,
            metric,
            queries,
        })
    }

    /// Tries each row of `vectors`, which are on the queries' device. It doesn't wait.
    pub fn add(&mut self, vectors: &impl Array<f32, 2>) -> Result<()> {
        let [count, dimension] = vectors.shape();
        self.require_dimension(dimension)?;
        let (found, expected) = (vectors.device(), self.stream.device());
        require!(
            found == expected,
            "the base is on {found:?}, but the queries are on {expected:?}"
        );
        self.advance(count, |search, first_id| search.search(vectors.view(), first_id))
    }

    /// Tries vectors that lie one after another on the host. They go through the pinned buffer a page
    /// at a time, each copied while the one before is searched, so there may be any number of them.
    ///
    /// It returns when they have all been tried, which suits a progress bar.
    pub fn add_host(&mut self, vectors: &[f32], dimension: usize) -> Result<()> {
        self.require_dimension(dimension)?;
        let len = vectors.len();
        require!(
            len.is_multiple_of(dimension),
            "{len} numbers are not a whole number of vectors of dimension {dimension}"
        );
        let count = len / dimension.max(1);
        let pager = Pager::new(self.resources, self.stream.device(), self.tiler.page(dimension))?;
        self.advance(count, |search, first_id| {
            pager.for_each(vectors, [count, dimension], |first, page| {
                search.search(page, first_id + first)
            })
        })
    }

    /// Writes the result for the vectors so far as [`knn`] does, without waiting.
    ///
    /// The search is unchanged, so it can take more vectors, or other outputs if these are refused.
    pub fn finish(
        &self,
        distances: &mut impl ArrayMut<f32, 2>,
        ids: &mut impl ArrayMut<i64, 2>,
    ) -> Result<()> {
        self.ranking()?.finish(&self.stream, distances.view_mut(), ids.view_mut(), |_| Ok(()))
    }

    fn ranking(&self) -> Result<&Ranking> {
        self.next_id.map(|_| &self.ranking).ok_or_else(incomplete)
    }

    fn require_dimension(&self, found: usize) -> Result<()> {
        let expected = self.queries.shape()[1];
        require!(
            found == expected,
            "the base's vectors have dimension {found}, but the queries have dimension {expected}"
        );
        Ok(())
    }

    /// Gives `work` the first of `count` new ids. If it fails, nobody knows which of them were tried.
    fn advance(
        &mut self,
        count: usize,
        work: impl FnOnce(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        let first_id = self.next_id.take().ok_or_else(incomplete)?;
        work(self, first_id)?;
        self.next_id = Some(first_id + count);
        Ok(())
    }

    fn search(&mut self, vectors: View<'_, f32, 2>, first_id: usize) -> Result<()> {
        let ([queries, k], [count, _]) = (self.ranking.shape(), vectors.shape());
        if queries == 0 || k == 0 || count == 0 {
            return Ok(());
        }
        let ([height, width], streams) = (self.tiler.shape([queries, count]), &self.tiler.streams);
        let start = self.stream.event()?;
        streams.iter().try_for_each(|stream| stream.wait_for(&start))?;
        let mut current = 0;
        for columns in pieces(count, width) {
            let (first_id, width) = (first_id + columns.start, columns.len());
            let (vectors, parts) = (vectors.slice(columns)?, self.ranking.parts.of(width));
            let vector_sizes = self.filter.sizes(&streams[current], vectors)?;
            for rows in pieces(queries, height) {
                let stream = &streams[current];
                let padded =
                    self.tiler.products(stream, self.queries.slice(rows.clone())?, vectors)?;
                let products = padded.slice_axis(1, ..width, 1)?;
                let sizes = [self.query_sizes.slice(rows.clone())?, vector_sizes.view()];
                let cutoffs = self.ranking.cutoffs.slice(rows.clone())?;
                let candidates = self.filter.candidates(stream, products, sizes, cutoffs, parts)?;
                self.ranking.add(stream, (self.queries, rows), (vectors, first_id), &candidates)?;
                current = (current + 1) % streams.len();
            }
        }
        streams.iter().try_for_each(|stream| self.stream.wait_for(&stream.event()?))
    }
}

impl fmt::Debug for KnnSearch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KnnSearch")
            .field("metric", &self.metric)
            .field("queries", &self.queries)
            .field("k", &self.ranking.shape()[1])
            .finish_non_exhaustive()
    }
}

fn incomplete() -> Error {
    Error::invalid("the search cannot go on, as adding some of its vectors failed")
}
