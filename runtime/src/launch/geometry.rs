//! Turns what a launch asks for into a grid and a block that a GPU accepts.

use std::array;
use std::ops::RangeInclusive;

use crate::abi::{self, Geometry, MAX_BLOCK, MAX_GRID};

const AXES: [&str; 3] = ["x", "y", "z"];
const WARP: usize = abi::WARP_SIZE as usize;
const PREFERRED_THREADS: usize = 256;
const MAX_THREADS: usize = abi::MAX_BLOCK_THREADS as usize;

/// Counts along x, y and z: a `usize`, or an array of one to three. Missing ones are 1.
#[diagnostic::on_unimplemented(note = "use a `usize`, or an array of one to three")]
pub trait Dims: sealed::Dims + Send + Sync {}

mod sealed {
    pub trait Dims {
        #[doc(hidden)]
        fn xyz(self) -> [usize; 3];

        #[doc(hidden)]
        fn axes(&self) -> usize {
            size_of_val(self) / size_of::<usize>()
        }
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
    /// `axes` of the counts were given.
    Threads {
        threads: [usize; 3],
        axes: usize,
    },
    Grid {
        blocks: [usize; 3],
        block: [usize; 3],
    },
    Programs([usize; 3]),
}

impl Request {
    #[inline]
    pub fn is_empty(&self) -> bool {
        match self {
            Request::Threads { threads: counts, .. } | Request::Programs(counts) => {
                counts.contains(&0)
            }
            Request::Grid { blocks, block } => blocks.contains(&0) || block.contains(&0),
        }
    }

    /// Fails if `threads` leaves out an axis that the kernel needs, or has several threads along
    /// one where the kernel can't tell them apart. A grid is taken as it is.
    #[inline]
    pub fn check_axes(&self, usable: &RangeInclusive<usize>) -> Result<(), String> {
        let &Request::Threads { threads, axes } = self else { return Ok(()) };
        match (*usable.end()..axes).find(|&axis| threads[axis] > 1) {
            None if axes >= *usable.start() => Ok(()),
            None => Err(too_few_axes(axes, *usable.start())),
            Some(axis) => Err(unread_axis(axis, threads[axis])),
        }
    }

    /// Fails if a block passes a limit that the kernel has set itself.
    #[inline]
    pub fn check_bounds(&self, most: usize) -> Result<(), String> {
        let Request::Grid { block, .. } = self else { return Ok(()) };
        match block.iter().fold(1usize, |threads, &side| threads.saturating_mul(side)) {
            threads if most < MAX_THREADS && threads > most => Err(past_bounds(threads, most)),
            _ => Ok(()),
        }
    }

    /// Says in each word how many threads too many the last block has along that axis.
    #[inline]
    pub fn write_surplus(&self, geometry: &Geometry, words: &mut [u64]) {
        let Request::Threads { threads, .. } = self else { return };
        for (axis, word) in words.iter_mut().enumerate() {
            let started = u64::from(geometry.grid[axis]) * u64::from(geometry.block[axis]);
            *word = started - threads[axis] as u64;
        }
    }

    /// The shape of a nonempty request, or the limit that it passes. The pair is the kernel's own
    /// largest block and static shared memory.
    #[inline]
    pub fn geometry(
        self,
        (max_threads, static_bytes): (usize, usize),
        shared_bytes: usize,
        max_shared_bytes: usize,
    ) -> Result<Geometry, String> {
        let max_threads = MAX_THREADS.min(max_threads);
        let (grid, block) = match self {
            Request::Grid { blocks, block } => (blocks, block),
            Request::Programs(programs) => (programs, [max_threads, 1, 1]),
            Request::Threads { threads, .. } => {
                let block = pick_block(threads, max_threads);
                let grid = array::from_fn(|axis| ((threads[axis] - 1) >> block[axis]) + 1);
                (grid, block.map(|log| 1 << log))
            }
        };
        within(grid, MAX_GRID, "the grid", "blocks")?;
        within(block, MAX_BLOCK, "a block", "threads")?;
        let threads = block.iter().product::<usize>();
        if threads > max_threads {
            return Err(format!("a block has {threads} threads, and the limit is {max_threads}"));
        }
        if shared_bytes.saturating_add(static_bytes) > max_shared_bytes {
            return Err(format!(
                "a block has {static_bytes} bytes of static and {shared_bytes} of dynamic shared \
                 memory, and the limit is {max_shared_bytes} in all"
            ));
        }
        let narrow = |[x, y, z]: [usize; 3]| [x as u32, y as u32, z as u32];
        Ok(Geometry::new(narrow(grid), narrow(block), shared_bytes as u32))
    }
}

#[inline]
fn within(dims: [usize; 3], max: [usize; 3], whole: &str, parts: &str) -> Result<(), String> {
    match (0..3).find(|&axis| dims[axis] > max[axis]) {
        None => Ok(()),
        Some(axis) => Err(too_many(whole, dims[axis], parts, axis, max[axis])),
    }
}

#[cold]
fn too_many(whole: &str, count: usize, parts: &str, axis: usize, limit: usize) -> String {
    format!("{whole} has {count} {parts} along {}, and the limit is {limit}", AXES[axis])
}

#[cold]
fn past_bounds(threads: usize, most: usize) -> String {
    format!(
        "a block has {threads} threads, and the limit is {most}, which the kernel sets with \
         `launch_bounds` or `max_registers`"
    )
}

#[cold]
fn too_few_axes(given: usize, needed: usize) -> String {
    let (missing, all) = (AXES[needed - 1], AXES[..needed].join(", "));
    format!(
        "it reads its index along {missing}, but `threads` has only {given} of {needed} axes: \
         write `threads([{all}])`"
    )
}

#[cold]
fn unread_axis(axis: usize, count: usize) -> String {
    format!(
        "`threads` has {count} along {}, but the kernel reads no index along that axis, so they \
         would all do the same work",
        AXES[axis]
    )
}

/// The logarithms of a block's sides. It is whole warps, unless the kernel allows less than one.
#[inline]
fn pick_block(threads: [usize; 3], max_threads: usize) -> [u32; 3] {
    let (mut block, mut total) = ([0; 3], 0);
    let most = max_threads.max(1).ilog2();
    let mut grow = |axis: usize, side: usize, limit: usize| {
        let wanted = side.min(MAX_BLOCK[axis]).next_power_of_two().ilog2();
        let room = limit.ilog2().min(most).saturating_sub(total);
        let doublings = wanted.saturating_sub(block[axis]).min(room);
        block[axis] += doublings;
        total += doublings;
    };
    // First what the grid's limits force, then a warp along x for coalescing, then the rest.
    for axis in (0..3).filter(|&axis| threads[axis] > MAX_GRID[axis]) {
        grow(axis, threads[axis].div_ceil(MAX_GRID[axis]), MAX_THREADS);
    }
    if threads[1..] != [1, 1] {
        grow(0, threads[0], WARP);
        grow(1, threads[1], PREFERRED_THREADS);
        grow(2, threads[2], PREFERRED_THREADS);
    }
    grow(0, threads[0], PREFERRED_THREADS);
    grow(0, WARP, WARP);
    block
}
