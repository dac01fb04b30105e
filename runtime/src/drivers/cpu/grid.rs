//! One launch: hands out its blocks, and keeps its first fault.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::block::{Block, Progress, SCHEDULER_BYTES};
use super::deadlock::Lookout;
use super::headroom::{blocks_that_fit, has_room};
use super::memory::{Bytes, Exclusive};
use super::task::{Seat, Task};
use super::workers::share;
use crate::abi::{DEADLOCK_SITE, Geometry, OUT_OF_MEMORY_SITE, RawFault, WARP_SIZE};

/// About as many operations as run in the time that it takes to wake another OS thread.
const WORK_WORTH_SHARING: u64 = 1 << 17;
/// How many threads a worker keeps alive while they seem to wait for blocks that have not started.
pub(super) const RESIDENT_THREADS: usize = 1 << 18;
/// Likewise for the bytes of their arrays.
const RESIDENT_BYTES: usize = 1 << 27;

/// What a fault of the whole launch starts from.
const NOWHERE: RawFault = RawFault { site: 0, index: 0, size: 0, block: [0; 3], thread: [0; 3] };

/// What a kernel asks of the CPU.
pub struct Needs {
    /// The bytes of statically sized shared arrays. The dynamic ones follow them.
    pub shared_bytes: usize,
    /// The bytes of one thread's local arrays, each rounded up to its alignment.
    pub local_bytes: usize,
    /// A guess at how many operations a thread runs.
    pub work: u64,
}

/// A running launch.
pub struct Grid {
    pub(super) geometry: Geometry,
    pub(super) needs: Needs,
    next_block: AtomicU64,
    fault: OnceLock<RawFault>,
}

/// Where a thread is.
#[derive(Clone, Copy)]
pub struct Thread<'a> {
    /// Its index in its block.
    pub index: [u32; 3],
    /// Its block's index.
    pub block: [u32; 3],
    /// Its index in its warp.
    pub lane: u32,
    /// Its block's shared memory.
    pub shared: Exclusive,
    /// Its launch.
    pub grid: &'a Grid,
}

type Spawn<'s, 'a> = &'s (dyn Fn(Thread<'a>, Seat) -> Task<'a> + Sync);

impl Grid {
    /// A launch that has yet to run.
    pub fn new(geometry: &Geometry, needs: Needs) -> Self {
        Self { geometry: *geometry, needs, next_block: AtomicU64::new(0), fault: OnceLock::new() }
    }

    /// Runs a kernel whose threads never wait. If it is `#[inline(always)]`, it uses AVX2 and FMA
    /// where it can.
    pub fn run<'a>(&'a self, kernel: impl Fn(Thread<'a>) + Sync) -> Option<RawFault> {
        #[cfg(target_arch = "x86_64")]
        if super::has_fma() {
            // SAFETY: The CPU has the features.
            return self.each_strip(&|first, blocks| unsafe {
                each_thread_with_fma(first, blocks, &kernel)
            });
        }
        self.each_strip(&|first, blocks| each_thread(first, blocks, &kernel))
    }

    /// Runs a kernel whose threads are futures.
    pub fn run_tasks<'a>(&'a self, spawn: Spawn<'_, 'a>) -> Option<RawFault> {
        let bytes = self.shared_bytes() + self.threads() * self.needs.local_bytes;
        let room = (RESIDENT_THREADS / self.threads()).min(RESIDENT_BYTES / bytes.max(1)).max(1);
        let (workers, bytes) = (self.workers(), self.block_bytes(spawn));
        let wanted = workers * room.min(self.blocks().try_into().unwrap_or(room));
        let Some(resident) = blocks_that_fit(wanted, bytes) else { return self.refuse(bytes) };
        let workers = workers.min(resident);
        let (room, tally) = (resident / workers, Mutex::default());
        share(workers, &|| {
            let (mut numbers, mut live, mut spare) =
                (self.claim(1).flatten(), Vec::<Block>::new(), Vec::new());
            let mut lookout = Lookout::join(&tally);
            loop {
                for number in numbers.by_ref().take(Block::next_batch(live.iter(), room)) {
                    live.push(self.start(number, spare.pop(), spawn));
                }
                let before = live.len();
                if before == 0 {
                    return;
                }
                spare.extend(live.extract_if(.., |block| block.advance() == Progress::Ended));
                if lookout.sees_deadlock(live.iter().filter(|it| it.was_idle).count() == before) {
                    self.report_deadlock();
                }
            }
        });
        self.outcome()
    }

    /// Runs a kernel that has a grid barrier, with all its blocks alive at once.
    pub fn run_cooperative<'a>(&'a self, spawn: Spawn<'_, 'a>) -> Option<RawFault> {
        let bytes = self.block_bytes(spawn).saturating_mul(self.blocks() as usize);
        if !has_room(bytes) {
            return self.refuse(bytes);
        }
        let start = |number| (self.start(number, None, spawn), Progress::Stalled);
        let mut live: Vec<_> = (0..self.blocks()).map(start).collect();
        while !live.is_empty() {
            let queue = Mutex::new(live.iter_mut());
            let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
            share(self.workers(), &|| {
                while let Some((block, progress)) = next() {
                    *progress = block.advance();
                }
            });
            if live.iter().all(|(block, _)| block.was_idle) {
                self.report_deadlock();
            }
            live.retain(|(_, progress)| *progress != Progress::Ended);
            if live.iter().all(|(_, progress)| *progress == Progress::AtGridBarrier) {
                live.iter().for_each(|(block, _)| block.pass_grid_barrier());
            }
        }
        self.outcome()
    }

    /// Whether any thread has faulted.
    #[inline]
    pub fn has_faulted(&self) -> bool {
        self.fault.get().is_some()
    }

    /// The launch's fault, if it has one.
    pub(super) fn outcome(&self) -> Option<RawFault> {
        self.fault.get().copied()
    }

    #[cold]
    fn report(&self, fault: RawFault) {
        self.fault.get_or_init(|| fault);
    }

    /// Ends a launch that has no room for so many bytes, and has run no thread.
    pub(super) fn refuse(&self, bytes: usize) -> Option<RawFault> {
        self.report(RawFault { site: OUT_OF_MEMORY_SITE, size: bytes as u64, ..NOWHERE });
        self.outcome()
    }

    /// About what a live block takes. A task holds its thread's smaller local arrays itself.
    fn block_bytes<'a>(&'a self, spawn: Spawn<'_, 'a>) -> usize {
        let sample = spawn(self.first_thread(0, Bytes::zeroed(0).array()), Seat::apart());
        let thread = size_of_val(&*sample).max(self.needs.local_bytes) + SCHEDULER_BYTES;
        self.shared_bytes() + self.threads() * thread
    }

    /// Says that the launch can never end. As any fault does, that makes its endless loops leave.
    pub fn report_deadlock(&self) {
        self.report(RawFault { site: DEADLOCK_SITE, ..NOWHERE });
    }

    /// Calls `run` with the first thread of each strip of blocks along x, and the strip's length.
    /// A strip is run a row of threads at a time, which suits the cache better than tiles do.
    fn each_strip<'a>(&'a self, run: &(dyn Fn(Thread<'a>, u32) + Sync)) -> Option<RawFault> {
        let rows = self.threads() as u64 / u64::from(self.geometry.block[0]);
        let longest = if self.shared_bytes() == 0 { self.geometry.grid[0] } else { 1 };
        share(self.workers(), &|| {
            let shared = Bytes::zeroed(self.shared_bytes());
            for mut numbers in self.claim(rows) {
                while !numbers.is_empty() {
                    let first = self.first_thread(numbers.start, shared.array());
                    let room = longest.min(self.geometry.grid[0] - first.block[0]);
                    let length = (numbers.end - numbers.start).min(room.into());
                    run(first, length as u32);
                    numbers.start += length;
                }
            }
        });
        self.outcome()
    }

    fn start<'a>(&'a self, number: u64, old: Option<Block<'a>>, spawn: Spawn<'_, 'a>) -> Block<'a> {
        let new = || Block::new(self.threads(), Bytes::zeroed(self.shared_bytes()));
        let mut block = old.unwrap_or_else(new);
        let first = self.first_thread(number, block.shared.array());
        block.start(|number, seat| {
            let index = unravel(number.into(), self.geometry.block);
            spawn(Thread { index, lane: number % WARP_SIZE, ..first }, seat)
        });
        block
    }

    pub(super) fn first_thread(&self, block: u64, shared: Exclusive) -> Thread<'_> {
        let block = unravel(block, self.geometry.grid);
        Thread { index: [0; 3], block, lane: 0, shared, grid: self }
    }

    /// The blocks for one worker. Workers take short runs in order, so the first block that has
    /// not ended is always running, and a block may wait for an earlier one.
    pub(super) fn claim(&self, stretch: u64) -> impl Iterator<Item = Range<u64>> {
        let (blocks, workers) = (self.blocks(), self.workers() as u64);
        let run =
            (stretch * WORK_WORTH_SHARING / self.block_work()).min(blocks / (8 * workers)).max(1);
        let next_run = move || {
            let first = self.next_block.fetch_add(run, Relaxed);
            (first < blocks).then(|| first..blocks.min(first + run))
        };
        std::iter::from_fn(next_run).fuse()
    }

    pub(super) fn workers(&self) -> usize {
        let shares = self.blocks().saturating_mul(self.block_work()) / WORK_WORTH_SHARING;
        match shares.min(self.blocks()) {
            0 | 1 => 1,
            useful => useful.min(rayon_core::current_num_threads() as u64) as usize,
        }
    }

    fn block_work(&self) -> u64 {
        self.needs.work.max(1).saturating_mul(self.threads() as u64)
    }

    fn blocks(&self) -> u64 {
        self.geometry.blocks()
    }

    pub(super) fn threads(&self) -> usize {
        self.geometry.threads()
    }

    pub(super) fn shared_bytes(&self) -> usize {
        self.needs.shared_bytes + self.geometry.shared_bytes as usize
    }
}

impl Thread<'_> {
    /// Makes this the launch's fault, unless it has one.
    #[inline]
    pub fn fault(self, site: u64, index: u64, size: u64) {
        // A copy, so that the thread's own indices need not be in memory.
        let wide = |[x, y, z]: [u32; 3]| [x as u64, y as u64, z as u64];
        self.grid.report(RawFault {
            site,
            index,
            size,
            block: wide(self.block),
            thread: wide(self.index),
        });
    }
}

/// The index of the `number`th of `shape`, x fastest.
#[inline]
pub(super) fn unravel(number: u64, shape: [u32; 3]) -> [u32; 3] {
    let (width, height) = (shape[0] as u64, shape[1] as u64);
    if number < width {
        return [number as u32, 0, 0];
    }
    [(number % width) as u32, (number / width % height) as u32, (number / width / height) as u32]
}

#[inline(always)]
fn each_thread<'a>(first: Thread<'a>, blocks: u32, kernel: &impl Fn(Thread<'a>)) {
    let [width, height, depth] = first.grid.geometry.block;
    for row in 0..height * depth {
        let (y, z) = (row % height, row / height);
        for along in first.block[0]..first.block[0] + blocks {
            let block = [along, first.block[1], first.block[2]];
            // A `for` would be several calls for each thread in a debug build.
            let mut x = 0;
            while x < width {
                kernel(Thread {
                    index: [x, y, z],
                    block,
                    lane: (row * width + x) % WARP_SIZE,
                    ..first
                });
                x += 1;
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
fn each_thread_with_fma<'a>(first: Thread<'a>, blocks: u32, kernel: &impl Fn(Thread<'a>)) {
    each_thread(first, blocks, kernel);
}
