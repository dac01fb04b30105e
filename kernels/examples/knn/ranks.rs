//! The processes that share a search: those of `mpirun` with feature `mpi`, or else this one alone.

use std::env;
use std::ops::Range;

use anyhow::{Result, ensure};
use chalco::{Device, DeviceBuffer};
use chalco_kernels::KnnSearch;

/// What Open MPI, MPICH and Slurm call the number of ranks.
const RANK_COUNTS: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];

pub struct Ranks {
    rank: usize,
    count: usize,
    /// This process's number among the ranks on its machine.
    local_rank: usize,
    #[cfg(feature = "mpi")]
    universe: Option<mpi::environment::Universe>,
}

impl Ranks {
    #[cfg(any(test, not(feature = "mpi")))]
    pub const ALONE: Ranks = Ranks {
        rank: 0,
        count: 1,
        local_rank: 0,
        #[cfg(feature = "mpi")]
        universe: None,
    };

    #[cfg(feature = "mpi")]
    pub fn join() -> Result<Ranks> {
        use mpi::traits::Communicator;
        // The runtime has threads of its own, but only this one calls MPI.
        let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled)
            .expect("nothing else starts MPI");
        let world = universe.world();
        let (rank, count) = (world.rank() as usize, world.size() as usize);
        let local_rank = world.split_shared(world.rank()).rank() as usize;
        let ranks = Ranks { rank, count, local_rank, universe: Some(universe) };
        ranks.unless_others_are_missed("this program was built with another MPI than mpirun's")
    }

    #[cfg(not(feature = "mpi"))]
    pub fn join() -> Result<Ranks> {
        Ranks::ALONE.unless_others_are_missed("this program was built without `--features mpi`")
    }

    /// Otherwise each process would do all the work, and write the same file.
    fn unless_others_are_missed(self, cause: &str) -> Result<Ranks> {
        let started = RANK_COUNTS.iter().find_map(|name| env::var(name).ok()?.parse().ok());
        let started: usize = started.unwrap_or(1);
        ensure!(self.count > 1 || started <= 1, "{started} ranks were started, but {cause}");
        Ok(self)
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether this is the rank that shows progress and writes the results.
    pub fn is_first(&self) -> bool {
        self.rank == 0
    }

    /// The ranks on one machine take its GPUs in turn, unless `CHALCO_DEVICE` names a device.
    pub fn device(&self) -> Result<Device> {
        let is_named = env::var_os("CHALCO_DEVICE").is_some_and(|name| !name.is_empty());
        Ok(match self.local_rank.checked_rem(Device::gpu_count()) {
            Some(gpu @ 1..) if !is_named => Device::cuda(gpu)?,
            _ => Device::best()?,
        })
    }

    /// The part of the database that this rank searches.
    pub fn shard(&self, len: usize) -> Range<usize> {
        let start = |rank: usize| (len as u128 * rank as u128 / self.count as u128) as usize;
        start(self.rank)..start(self.rank + 1)
    }

    pub fn finish(
        &self,
        search: &KnnSearch<'_>,
        distances: &mut DeviceBuffer<f32, 2>,
        ids: &mut DeviceBuffer<i64, 2>,
    ) -> Result<()> {
        #[cfg(feature = "mpi")]
        if let Some(universe) = &self.universe {
            return Ok(search.finish_across(&universe.world(), distances, ids)?);
        }
        Ok(search.finish(distances, ids)?)
    }

    /// Ends the other ranks after a failure here, as they would wait for this one for ever.
    pub fn abort_others(&self) {
        #[cfg(feature = "mpi")]
        if let Some(universe) = self.universe.as_ref().filter(|_| self.count > 1) {
            mpi::traits::Communicator::abort(&universe.world(), 1);
        }
    }
}
