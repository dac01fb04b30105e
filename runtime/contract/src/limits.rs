//! What the compiler may assume of a launch, because the runtime refuses any other.

/// The lanes of a warp.
pub const WARP_SIZE: u32 = 32;
/// The most threads in a block.
pub const MAX_BLOCK_THREADS: u32 = 1024;
/// The most threads of a block along x, y and z.
pub const MAX_BLOCK: [usize; 3] = [1024, 1024, 64];
/// The most blocks along x, y and z.
pub const MAX_GRID: [usize; 3] = [i32::MAX as usize, 65535, 65535];
/// No extent of an argument is greater.
pub const MAX_EXTENT: u64 = 1 << 48;
/// The most bytes of statically sized shared arrays. A block that has more in all must ask for it.
pub const MAX_STATIC_SHARED_BYTES: u32 = 48 << 10;
/// No device gives a block more shared memory than this.
pub const MAX_SHARED_BYTES: u32 = 1 << 24;
/// A loop that may be long looks for a fault in any thread once in this many iterations. It is a
/// power of two.
pub const POLL_INTERVAL: u32 = 1024;
