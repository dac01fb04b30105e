//! One search over MPI ranks, each of which holds a part of the base.

use chalco::prelude::*;
use chalco::{Error, Result};
use mpi::traits::{Communicator, CommunicatorCollectives, Equivalence};

use super::{KnnSearch, pieces};

/// The neighbours that all ranks together send at once. MPI counts in 32 bits.
const EXCHANGE: usize = 1 << 22;

/// What a rank tells the others before they exchange neighbours.
const FIELDS: usize = 6;

impl KnnSearch<'_> {
    /// Like [`finish`](Self::finish), where each of `ranks` has added its own part of the base.
    ///
    /// Every rank must call this, with the same queries, metric and `k`, and each gets the whole
    /// result. Ids count through the parts in the order of the ranks. It waits, and if it fails on one
    /// rank before the exchange, it fails on all.
    pub fn finish_across(
        &self,
        ranks: &impl Communicator,
        distances: &mut impl ArrayMut<f32, 2>,
        ids: &mut impl ArrayMut<i64, 2>,
    ) -> Result<()> {
        let ([queries, k], metric) = (self.ranking.shape(), self.metric);
        let (len, dimension) = (self.next_id.unwrap_or(0), self.queries.shape()[1]);
        let own = self.ranking().and_then(|ranking| {
            let (stream, fetch) = (&self.stream, |keys: View<'_, u64, 2>| keys.to_vec());
            let keys = ranking.finish(stream, distances.view_mut(), ids.view_mut(), fetch)?;
            Ok((keys, distances.to_vec()?, ids.to_vec()?))
        });

        let report = [own.is_err().into(), len, queries, dimension, k, metric as usize];
        let reports = gather(ranks, &report);
        let (own_keys, mut own_distances, mut own_ids) = own?;
        let first_id = first_ids(reports.as_chunks().0)?[ranks.rank() as usize];
        own_ids.iter_mut().filter(|id| **id >= 0).for_each(|id| *id += first_id as i64);

        let rows = (EXCHANGE / ranks.size() as usize / k.max(1)).max(1);
        for part in pieces(own_ids.len(), rows * k.max(1)) {
            let keys = gather(ranks, &own_keys[part.clone()]);
            let (distances, ids) = (&mut own_distances[part.clone()], &mut own_ids[part]);
            let neighbours = gather(ranks, distances).into_iter().zip(gather(ranks, ids));
            let all: Vec<_> = keys.into_iter().zip(neighbours).collect();
            for row in pieces(ids.len(), k) {
                let shards = all.chunks(ids.len()).map(|shard| &shard[row.clone()]);
                let mut candidates = shards.collect::<Vec<_>>().concat();
                // The sort is stable, and so leaves ties in the order of their ids.
                candidates.sort_by_key(|(key, _)| *key);
                row.zip(candidates).for_each(|(at, (_, best))| (distances[at], ids[at]) = best);
            }
        }
        distances.copy_from(&own_distances)?;
        ids.copy_from(&own_ids)
    }
}

/// Every rank's values, in the order of the ranks.
fn gather<T: Equivalence + Copy>(ranks: &impl Communicator, own: &[T]) -> Vec<T> {
    let mut all = own.repeat(ranks.size() as usize);
    ranks.all_gather_into(own, &mut all[..]);
    all
}

/// Where each rank's ids start, if the ranks agree. All of them come to the same verdict.
fn first_ids(reports: &[[usize; FIELDS]]) -> Result<Vec<usize>> {
    if let Some(rank) = reports.iter().position(|[failed, ..]| *failed != 0) {
        return Err(Error::invalid(format!("the search failed on rank {rank}")));
    }
    let (mut firsts, mut total) = (Vec::new(), 0);
    for (rank, [_, len, question @ ..]) in reports.iter().enumerate() {
        let names = ["number of queries", "dimension", "k", "metric"];
        for ((name, own), first) in names.iter().zip(question).zip(&reports[0][2..]) {
            require!(own == first, "the {name} on rank {rank} is not that on rank 0");
        }
        firsts.push(total);
        total += len;
    }
    Ok(firsts)
}
