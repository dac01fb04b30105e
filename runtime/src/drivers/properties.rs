//! What a device has, and how much of it a kernel can use.

/// What a device has, from [`Device::properties`](crate::Device::properties).
///
/// The CPU has the limits of a large GPU, and a multiprocessor for each hardware thread.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Properties {
    /// Such as `NVIDIA H200`, or `cpu`.
    pub name: String,
    /// A GPU's number, as given to [`Device::cuda`](crate::Device::cuda).
    pub ordinal: Option<usize>,
    /// A GPU's major and minor compute capability.
    pub compute_capability: Option<(usize, usize)>,
    /// The major and minor version of the newest CUDA that a GPU's driver supports.
    pub driver_version: Option<(usize, usize)>,
    /// The size of a GPU's memory.
    pub memory_bytes: Option<usize>,
    /// The size of a GPU's L2 cache.
    pub l2_cache_bytes: Option<usize>,
    /// How many multiprocessors run blocks.
    pub multiprocessors: usize,
    /// The most threads that one multiprocessor holds at once.
    pub max_threads_per_multiprocessor: usize,
    /// The most shared memory, static and dynamic together, that a block can have.
    pub max_shared_bytes: usize,
}

/// How many of a kernel's blocks a device holds at once, from
/// [`Launch::occupancy`](crate::Launch::occupancy).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Occupancy {
    /// The blocks on each multiprocessor.
    pub blocks_per_multiprocessor: usize,
    /// The blocks on the whole device. A kernel that synchronises the grid can have this many.
    pub blocks: usize,
    /// The share of the device's room for warps that they fill, from 0 to 1.
    pub fraction: f64,
}

impl Occupancy {
    pub(crate) fn new(
        device: &Properties,
        blocks_per_multiprocessor: usize,
        threads: usize,
    ) -> Self {
        let resident = blocks_per_multiprocessor * threads.next_multiple_of(32);
        Occupancy {
            blocks_per_multiprocessor,
            blocks: blocks_per_multiprocessor * device.multiprocessors,
            fraction: resident as f64 / device.max_threads_per_multiprocessor as f64,
        }
    }
}
