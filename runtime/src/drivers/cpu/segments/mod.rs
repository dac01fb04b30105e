//! Runs a kernel whose thread loop is split at its barriers and warp operations.
//!
//! The kernel's text is a closure that runs one *segment* for a *group*: the threads of a block that
//! are at that segment and have the same uniform variables. Most blocks are one group throughout.

mod frame;
mod scheduler;
mod shuffle;
mod threads;
mod waits;

use std::mem::MaybeUninit;

pub use self::frame::Frame;
use self::frame::{Board, Memory};
pub use self::scheduler::Group;
use self::scheduler::Scheduler;
pub use self::threads::Row;
use super::headroom::blocks_that_fit;
use super::{Exclusive, Grid, Thread, share};
use crate::abi::{RawFault, ShuffleMode};

/// What happens before a segment runs. All but the first two are operations that its threads wait at.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Entry {
    Nothing,
    /// It starts an iteration of a loop that may be long, which its threads leave after a fault.
    Poll,
    Barrier,
    BarrierCount,
    WarpBarrier,
    Shuffle(ShuffleMode),
    Ballot,
    Match,
    ActiveMask,
}

/// Runs a group's segment, in the block of this first thread.
type Run<'r, 'a> = &'r (dyn Fn(Thread<'a>, &mut Group, &mut Memory) + Sync);

impl Grid {
    /// Runs a kernel with a segment for each of `entries`, which keeps variables in `slot_bytes`. If
    /// it is `#[inline(always)]`, it uses AVX2 and FMA where it can.
    pub fn run_segments<'a>(
        &'a self,
        entries: &[Entry],
        slot_bytes: usize,
        kernel: impl Fn(Thread<'a>, &mut Group, Frame) + Sync,
    ) -> Option<RawFault> {
        self.each_block(entries, slot_bytes, &|first, group, memory| {
            let Memory { board, shared, slots, locals } = memory;
            let slots = slots.spare_capacity_mut();
            #[cfg(target_arch = "x86_64")]
            if super::has_fma() {
                // SAFETY: The CPU has the features.
                return unsafe {
                    run_with_fma(&kernel, first, group, board, shared, slots, locals)
                };
            }
            run(&kernel, first, group, board, shared, slots, locals);
        })
    }

    fn each_block<'a>(
        &'a self,
        entries: &[Entry],
        slot_bytes: usize,
        run: Run<'_, 'a>,
    ) -> Option<RawFault> {
        let (shared_bytes, local_bytes) =
            (self.shared_bytes(), self.threads() * self.needs.local_bytes);
        let bytes = size_of::<Board>() + shared_bytes + slot_bytes + local_bytes;
        let Some(workers) = blocks_that_fit(self.workers(), bytes) else {
            return self.refuse(bytes);
        };
        share(workers, &|| {
            let mut scheduler = None;
            for number in self.claim(1).flatten() {
                let scheduler = scheduler.get_or_insert_with(|| {
                    let memory = Memory::new(shared_bytes, slot_bytes, local_bytes);
                    Scheduler::new(entries, self.geometry.block, memory)
                });
                scheduler.run_block(
                    self.first_thread(number, Exclusive::new(std::ptr::null_mut())),
                    run,
                );
            }
        });
        self.outcome()
    }
}

/// The memory comes as separate references, which tells rustc that no part overlaps another or an
/// argument. It needs that to vectorise the thread loops.
#[inline(never)]
fn run<'a>(
    kernel: &impl Fn(Thread<'a>, &mut Group, Frame),
    first: Thread<'a>,
    group: &mut Group,
    board: &mut Board,
    shared: &mut [u128],
    slots: &mut [MaybeUninit<u128>],
    locals: &mut [u128],
) {
    let shared = Exclusive::new(shared.as_mut_ptr().cast());
    kernel(Thread { shared, ..first }, group, Frame::new(board, slots, locals));
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
fn run_with_fma<'a>(
    kernel: &impl Fn(Thread<'a>, &mut Group, Frame),
    first: Thread<'a>,
    group: &mut Group,
    board: &mut Board,
    shared: &mut [u128],
    slots: &mut [MaybeUninit<u128>],
    locals: &mut [u128],
) {
    let shared = Exclusive::new(shared.as_mut_ptr().cast());
    kernel(Thread { shared, ..first }, group, Frame::new(board, slots, locals));
}
