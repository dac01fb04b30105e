//! Collective operations on the buffers of several GPUs, through NCCL.
//!
//! ```no_run
//! use chalco::interop::nccl::{Communicator, Reduction, UniqueId};
//! use chalco::prelude::*;
//!
//! # fn run(rank: usize, ranks: usize, id_from_rank_0: [u8; 128]) -> chalco::Result<()> {
//! let device = Device::cuda(rank)?;
//! let id = UniqueId::from_bytes(id_from_rank_0);
//! // SAFETY: every rank runs this same program, on arrays of one size.
//! let world = unsafe { Communicator::join(&device.stream()?, id, rank, ranks) }?;
//! let mut gradient = device.upload(&[1.0f32; 1000])?;
//! world.all_reduce_in_place(&mut gradient, Reduction::Sum)
//! # }
//! ```

mod collectives;
mod library;

use std::fmt;

pub use collectives::Reduction;
use library::{Call, Comm};

use crate::base::require;
use crate::drivers::cuda;
use crate::memory::Access;
use crate::profiler::Work;
use crate::{Error, Result, Stream};

/// Names one group of ranks. One rank makes it, and sends its bytes to the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct UniqueId([u8; 128]);

impl UniqueId {
    /// A new id, for which this process starts to listen. A missing NCCL is an error.
    pub fn new() -> Result<UniqueId> {
        library::unique_id().map(UniqueId)
    }

    /// The bytes to send.
    pub fn to_bytes(self) -> [u8; 128] {
        self.0
    }

    /// The id whose bytes were received.
    pub fn from_bytes(bytes: [u8; 128]) -> UniqueId {
        UniqueId(bytes)
    }
}

/// One rank of a group, with a GPU of its own.
///
/// Its operations run on its stream and don't wait, but are ordered with all other uses of their
/// arrays. Those must be contiguous. Dropping it waits for its operations.
pub struct Communicator {
    comm: Comm,
    stream: Stream,
    rank: usize,
    ranks: usize,
}

impl Communicator {
    /// Joins as `rank` of `ranks`, and waits for the others to join with the same `id`.
    ///
    /// # Safety
    /// All ranks must make matching calls in one order, with the same lengths, element types and
    /// roots. NCCL doesn't check this, and one rank may write straight into another's memory.
    pub unsafe fn join(stream: &Stream, id: UniqueId, rank: usize, ranks: usize) -> Result<Self> {
        require!(
            rank < ranks && i32::try_from(ranks).is_ok(),
            "there is no rank {rank} of {ranks}"
        );
        // NCCL takes the GPU whose context this makes current.
        stream.as_raw()?;
        let comm = Comm::new(id.0, rank as i32, ranks as i32)?;
        // Before 2.23, a rank writes straight into the buffer of another in its process. All have
        // opened their GPUs by now.
        cuda::Gpu::of(stream.device().backend())?.grant_peer_access()?;
        Ok(Communicator { comm, stream: stream.clone(), rank, ranks })
    }

    /// This rank's number, from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many ranks there are.
    pub fn ranks(&self) -> usize {
        self.ranks
    }

    /// The stream that its operations run on.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    fn peer(&self, rank: usize) -> Result<i32> {
        require!(rank < self.ranks, "there is no rank {rank} of {}", self.ranks);
        Ok(rank as i32)
    }

    /// # Safety
    /// The calls must read only `source`, and write only `target`.
    unsafe fn run(
        &self,
        source: Option<Access<'_>>,
        target: Option<Access<'_>>,
        calls: &[Call],
    ) -> Result<()> {
        self.stream.refuse_on_tape("an NCCL operation")?;
        for (access, role) in [(source, "source"), (target, "target")] {
            let Some(access) = access else { continue };
            let name = || format!("the {role} of an NCCL operation");
            self.stream.device().require_own(access.allocation.device(), name)?;
            require!(access.is_contiguous(), "{} must be contiguous", name());
            access.require_writable(name)?;
        }
        if source.zip(target).is_some_and(|(source, target)| source.clashes(&target)) {
            let written = "the target of an NCCL operation".to_owned();
            return Err(Error::Overlap { written, other: "its source".to_owned() });
        }
        if self.ranks > 1 {
            let sent = source.map(|source| source.taint()).unwrap_or_default();
            let received = sent.exchange();
            target.inspect(|target| target.add_taint(self.stream.queue(), received));
        }
        self.stream.queue().submit(
            source.as_deref().into_iter().chain(target.as_deref()),
            |stream, _| {
                // SAFETY: the accesses are on record, the queue admits one thread at a time, and
                // `join`'s caller vouches for the other ranks.
                let issue = || unsafe { self.comm.run(calls, cuda::stream_handle(stream)?) };
                self.stream.queue().observe(Work::Collective, issue)
            },
        )
    }
}

impl fmt::Debug for UniqueId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UniqueId").finish_non_exhaustive()
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Communicator(rank {} of {}, {:?})", self.rank, self.ranks, self.stream.device())
    }
}
