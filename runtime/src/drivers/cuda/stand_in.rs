//! Makes a GPU stand in for an older card, so that tests reach what such a card would run.
//!
//! With `CHALCO_TEST_GPU=sm_75` or `sm_86` it has that card's compute capability and limits. It also
//! lacks memory pools and concurrent managed memory, as cards do under some of Windows's drivers.

use std::env;

use super::{Gpu, unsupported};
use crate::Result;
use crate::abi::Geometry;

const MAX_BLOCKS_PER_MULTIPROCESSOR: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct StandIn {
    compute_capability: (usize, usize),
    max_threads_per_multiprocessor: usize,
    max_shared_bytes: usize,
    /// The shared memory that the driver takes for itself in each block.
    reserved_shared_bytes: usize,
}

const CARDS: [(&str, StandIn); 2] =
    [("sm_75", StandIn::new((7, 5), 1024, 64, 0)), ("sm_86", StandIn::new((8, 6), 1536, 99, 1))];

impl StandIn {
    const fn new(
        capability: (usize, usize),
        threads: usize,
        kib: usize,
        reserved_kib: usize,
    ) -> Self {
        StandIn {
            compute_capability: capability,
            max_threads_per_multiprocessor: threads,
            max_shared_bytes: kib << 10,
            reserved_shared_bytes: reserved_kib << 10,
        }
    }

    /// How many such blocks the card's threads and shared memory have room for.
    pub fn blocks_per_multiprocessor(&self, geometry: &Geometry, static_bytes: usize) -> usize {
        let bytes = static_bytes + geometry.shared_bytes as usize + self.reserved_shared_bytes;
        let by_memory = (self.max_shared_bytes + self.reserved_shared_bytes) / bytes.max(1);
        let by_threads =
            self.max_threads_per_multiprocessor / geometry.threads().next_multiple_of(32);
        by_memory.min(by_threads).min(MAX_BLOCKS_PER_MULTIPROCESSOR)
    }
}

impl Gpu {
    /// This GPU as the card that `CHALCO_TEST_GPU` names, if any.
    pub(super) fn standing_in(mut self) -> Result<Gpu> {
        let Some(name) = env::var_os("CHALCO_TEST_GPU").filter(|name| !name.is_empty()) else {
            return Ok(self);
        };
        let Some(&(name, card)) = CARDS.iter().find(|(known, _)| name == *known) else {
            return unsupported(format!("CHALCO_TEST_GPU is {name:?}, but must be sm_75 or sm_86"));
        };
        let properties = &mut self.properties;
        if properties.compute_capability < Some(card.compute_capability) {
            return unsupported(format!("CHALCO_TEST_GPU is {name}, which is newer than the GPU"));
        }
        properties.name += &format!(" as {name}");
        properties.compute_capability = Some(card.compute_capability);
        properties.max_threads_per_multiprocessor = card.max_threads_per_multiprocessor;
        properties.max_shared_bytes = card.max_shared_bytes;
        Ok(Gpu { pool: None, shares_managed_memory: false, stand_in: Some(card), ..self })
    }
}
