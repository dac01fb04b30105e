//! Turns what a launch asks for into a grid and a block that a GPU accepts.

use std::array;

use crate::Error;
use crate::abi::{Code, Geometry};

const WARP: usize = 32;
const PREFERRED_THREADS: usize = 256;
const MAX_THREADS: usize = 1024;
const MAX_BLOCK: [usize; 3] = [1024, 1024, 64];
const MAX_GRID: [usize; 3] = [i32::MAX as usize, 65_535, 65_535];

/// Counts along x, y and z: a `usize`, or an array of one to three. Missing ones are 1.
#[diagnostic::on_unimplemented(note = "use a `usize`, or an array of one to three")]
pub trait Dims: sealed::Dims {}

mod sealed {
    pub trait Dims {
        fn xyz(self) -> [usize; 3];
    }
}

macro_rules! dims {
    ($($type:ty: $given:pat => $xyz:expr;)*) => {$(
        impl Dims for $type {}

        impl sealed::Dims for $type {
            fn xyz(self) -> [usize; 3] {
                let $given = self;
                $xyz
            }
        }
    )*};
}

dims! {
    usize: x => [x, 1, 1];
    [usize; 1]: [x] => [x, 1, 1];
    [usize; 2]: [x, y] => [x, y, 1];
    [usize; 3]: xyz => xyz;
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Request {
    Threads([usize; 3]),
    Grid { blocks: [usize; 3], block: [usize; 3] },
}

impl Request {
    pub fn is_empty(&self) -> bool {
        match self {
            Request::Threads(threads) => threads.contains(&0),
            Request::Grid { blocks, block } => blocks.contains(&0) || block.contains(&0),
        }
    }

    /// The shape of a nonempty request, or the limit that it passes.
    pub fn geometry(
        self,
        code: &Code,
        shared_bytes: usize,
        max_shared_bytes: usize,
    ) -> Result<Geometry, String> {
        let max_threads = MAX_THREADS.min(code.max_threads as usize);
        let (grid, block) = match self {
            Request::Grid { blocks, block } => (blocks, block),
            Request::Threads(threads) => {
                let block = pick_block(threads, max_threads);
                (array::from_fn(|axis| threads[axis].div_ceil(block[axis])), block)
            }
        };
        let geometry = Geometry {
            grid: within(grid, MAX_GRID, "the grid", "blocks")?,
            block: within(block, MAX_BLOCK, "a block", "threads")?,
            shared_bytes: shared_bytes as u32,
        };
        let threads = volume(block);
        if threads > max_threads {
            return Err(format!("a block has {threads} threads, and the limit is {max_threads}"));
        }
        let static_bytes = code.static_shared_bytes as usize;
        if shared_bytes.saturating_add(static_bytes) > max_shared_bytes {
            return Err(format!(
                "a block has {static_bytes} bytes of static and {shared_bytes} of dynamic shared \
                 memory, and the limit is {max_shared_bytes} in all"
            ));
        }
        Ok(geometry)
    }
}

fn volume([x, y, z]: [usize; 3]) -> usize {
    x * y * z
}

fn within(dims: [usize; 3], max: [usize; 3], whole: &str, parts: &str) -> Result<[u32; 3], String> {
    match (0..3).find(|&axis| dims[axis] > max[axis]) {
        None => Ok(dims.map(|count| count as u32)),
        Some(axis) => {
            let (count, limit, name) = (dims[axis], max[axis], ["x", "y", "z"][axis]);
            Err(format!("{whole} has {count} {parts} along {name}, and the limit is {limit}"))
        }
    }
}

/// A block whose sides are powers of two: whole warps, unless the kernel allows less than one.
fn pick_block(threads: [usize; 3], max_threads: usize) -> [usize; 3] {
    let mut block = [1; 3];
    let mut grow = |axis: usize, side: usize, limit: usize| {
        let (side, limit) = (side.min(MAX_BLOCK[axis]), limit.min(max_threads));
        while block[axis] < side && volume(block) * 2 <= limit {
            block[axis] *= 2;
        }
    };
    // First what the grid's limits force, then a warp along x for coalescing, then the rest.
    for axis in 0..3 {
        grow(axis, threads[axis].div_ceil(MAX_GRID[axis]), MAX_THREADS);
    }
    grow(0, threads[0], WARP);
    for axis in [1, 2, 0] {
        grow(axis, threads[axis], PREFERRED_THREADS);
    }
    grow(0, WARP, WARP);
    block
}

impl Error {
    pub(crate) fn grid_not_resident(code: &Code, geometry: &Geometry) -> Error {
        let Geometry { grid, block, .. } = geometry;
        let reason = format!(
            "it synchronises the whole grid, but {grid:?} blocks of {block:?} threads don't fit \
             on the device at once"
        );
        Error::LaunchShape { kernel: code.name, reason }
    }
}
