//! Exact nearest-neighbour search: tiles of inner products, each selected from as soon as it is made.

#[cfg(feature = "mpi")]
mod sharded;
mod tiles;

use std::fmt;

use chalco::prelude::*;
use chalco::{Error, Pager, Result};

use self::tiles::{Tiler, pieces};
use crate::rows::squared_norms;
use crate::select::{Ranking, Selection, Tile, require_outputs};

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
    /// For [`Metric::L2`].
    query_norms: Option<TempBuffer<f32>>,
    selection: Selection,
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
        let ranking = Ranking { highest: metric == Metric::InnerProduct, nan_wins: false };
        Ok(KnnSearch {
            selection: Selection::new(&tiler.temp, &stream, ranking, [queries.shape()[0], k])?,
            query_norms: norms(metric, &tiler, &stream, queries)?,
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
        self.next_id.ok_or_else(incomplete)?;
        self.selection.finish(&self.stream, distances.view_mut(), ids.view_mut())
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
        let ([queries, k], [count, _]) = (self.selection.shape(), vectors.shape());
        if queries == 0 || k == 0 || count == 0 {
            return Ok(());
        }
        let ([height, width], streams) = (self.tiler.shape([queries, count]), &self.tiler.streams);
        let start = self.stream.event()?;
        streams.iter().try_for_each(|stream| stream.wait_for(&start))?;
        let mut turn = 0;
        for columns in pieces(count, width) {
            let (first_column, width) = (first_id + columns.start, columns.len());
            let vectors = vectors.slice(columns)?;
            let vector_norms = norms(self.metric, &self.tiler, &streams[turn], vectors)?;
            for rows in pieces(queries, height) {
                let (stream, first_row) = (&streams[turn], rows.start);
                let products =
                    self.tiler.products(stream, self.queries.slice(rows.clone())?, vectors)?;
                let norms = match (&self.query_norms, &vector_norms) {
                    (Some(of_queries), Some(of_vectors)) => {
                        Some([of_queries.slice(rows)?, of_vectors.view()])
                    }
                    _ => None,
                };
                let scores = products.slice_axis(1, ..width, 1)?;
                self.selection.offer(stream, Tile { scores, first_row, first_column, norms })?;
                turn = (turn + 1) % streams.len();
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
            .field("k", &self.selection.shape()[1])
            .finish_non_exhaustive()
    }
}

/// The squared norms that the metric needs.
fn norms(
    metric: Metric,
    tiler: &Tiler,
    stream: &Stream,
    vectors: View<'_, f32, 2>,
) -> Result<Option<TempBuffer<f32>>> {
    (metric == Metric::L2).then(|| squared_norms(&tiler.temp, stream, vectors)).transpose()
}

fn incomplete() -> Error {
    Error::invalid("the search cannot go on, as adding some of its vectors failed")
}
