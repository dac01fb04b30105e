//! Exact nearest-neighbour search: products in `f16` choose candidates, and true distances rank them.

mod filter;
mod ranking;
#[cfg(feature = "mpi")]
mod sharded;
mod tiles;

use std::fmt;

use chalco::prelude::*;
use chalco::{Error, Instance, Pager, Result};

use self::filter::{Filter, SIDE, round_vectors};
use self::ranking::{Candidates, Ranking, rank_candidates};
use self::tiles::{Tiler, Tiling, pieces};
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
    search_at_once(resources, metric, queries, (distances, ids), |search| search.add(base))
}

/// [`knn`] for a base of [`f16`](struct@f16). The result is that of the same numbers as `f32`s.
pub fn knn_f16(
    resources: &dyn GpuResources,
    metric: Metric,
    base: &impl Array<f16, 2>,
    queries: &impl Array<f32, 2>,
    distances: &mut impl ArrayMut<f32, 2>,
    ids: &mut impl ArrayMut<i64, 2>,
) -> Result<()> {
    search_at_once(resources, metric, queries, (distances, ids), |search| search.add_f16(base))
}

fn search_at_once(
    resources: &dyn GpuResources,
    metric: Metric,
    queries: &impl Array<f32, 2>,
    (distances, ids): (&mut impl ArrayMut<f32, 2>, &mut impl ArrayMut<i64, 2>),
    add: impl FnOnce(&mut KnnSearch<'_>) -> Result<()>,
) -> Result<()> {
    let k = distances.shape()[1];
    require_outputs([queries.shape()[0], k], distances.shape(), ids.shape())?;
    let mut search = KnnSearch::new(resources, metric, queries, k)?;
    add(&mut search)?;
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
        Ok(KnnSearch {
            ranking: Ranking::new(&tiler.temp, &stream, metric, [queries.shape()[0], k])?,
            filter: Filter::new(&tiler.temp, &stream, metric, queries, k)?,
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
        self.add_array(vectors.view())
    }

    /// [`add`](Self::add) for [`f16`](struct@f16). One search can take vectors of both types.
    pub fn add_f16(&mut self, vectors: &impl Array<f16, 2>) -> Result<()> {
        self.add_array(vectors.view())
    }

    /// Tries vectors that lie one after another on the host. They go through the pinned buffer a page
    /// at a time, each copied while the one before is searched, so there may be any number of them.
    ///
    /// It returns when they have all been tried, which suits a progress bar.
    pub fn add_host(&mut self, vectors: &[f32], dimension: usize) -> Result<()> {
        self.add_pages(vectors, dimension)
    }

    /// [`add_host`](Self::add_host) for [`f16`](struct@f16).
    pub fn add_host_f16(&mut self, vectors: &[f16], dimension: usize) -> Result<()> {
        self.add_pages(vectors, dimension)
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

    fn add_array<T: Element>(&mut self, vectors: View<'_, T, 2>) -> Result<()>
    where
        round_vectors<T>: Instance,
        rank_candidates<T>: Instance,
    {
        let [count, dimension] = vectors.shape();
        self.require_dimension(dimension)?;
        let (found, expected) = (vectors.device(), self.stream.device());
        require!(
            found == expected,
            "the base is on {found:?}, but the queries are on {expected:?}"
        );
        self.advance(count, |search, first_id| search.search(vectors, first_id))
    }

    fn add_pages<T: Element>(&mut self, vectors: &[T], dimension: usize) -> Result<()>
    where
        round_vectors<T>: Instance,
        rank_candidates<T>: Instance,
    {
        self.require_dimension(dimension)?;
        let len = vectors.len();
        require!(
            len.is_multiple_of(dimension),
            "{len} numbers are not a whole number of vectors of dimension {dimension}"
        );
        let count = len / dimension.max(1);
        let page = self.tiler.page(dimension * size_of::<T>());
        let pager = Pager::new(self.resources, self.stream.device(), page)?;
        self.advance(count, |search, first_id| {
            pager.for_each(vectors, [count, dimension], |first, page| {
                search.search(page, first_id + first)
            })
        })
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

    fn search<T: Element>(&mut self, vectors: View<'_, T, 2>, first_id: usize) -> Result<()>
    where
        round_vectors<T>: Instance,
        rank_candidates<T>: Instance,
    {
        let ([queries, k], [count, dimension]) = (self.ranking.shape(), vectors.shape());
        if queries == 0 || k == 0 || count == 0 {
            return Ok(());
        }
        let Tiling { shape: [height, width], query_side } =
            self.tiler.tiling([queries, count], dimension);
        let (Tiler { temp, streams }, filter) = (&self.tiler, &self.filter);
        let start = self.stream.event()?;
        streams.iter().try_for_each(|stream| stream.wait_for(&start))?;
        let mut current = 0;
        for columns in pieces(count, width) {
            let (first_id, width) = (first_id + columns.start, columns.len());
            let vectors = vectors.slice(columns)?;
            let rounded = query_side.map(|_| filter.round(&streams[current], vectors, SIDE));
            let filtering = query_side.zip(rounded.transpose()?);
            for rows in pieces(queries, height) {
                let stream = &streams[current];
                let candidates = match &filtering {
                    None => Candidates::all(temp, stream, [rows.len(), width])?,
                    Some((side, rounded)) => {
                        let asked = self.queries.slice(rows.clone())?;
                        let asked = filter.round::<f32>(stream, asked, *side)?;
                        let cutoffs = self.ranking.cutoffs.slice(rows.clone())?;
                        filter.candidates(stream, &asked, rounded, cutoffs)?
                    }
                };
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
