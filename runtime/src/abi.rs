//! What compiled kernels and the runtime agree on, which chalco-contract states.

pub use chalco_contract::*;

/// The site that the CPU reports when a launch can never end.
pub(crate) const DEADLOCK_SITE: u64 = u64::MAX;
/// The site that it reports, with the bytes for a size, when it has no room to start the threads.
pub(crate) const OUT_OF_MEMORY_SITE: u64 = u64::MAX - 1;
