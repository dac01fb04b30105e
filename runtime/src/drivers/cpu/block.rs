//! The scheduler of one block: runs each thread until it waits, then ends the waits that are over.

use std::cell::Cell;
use std::rc::Rc;
use std::task::{Context, Waker};

use super::memory::Bytes;
use super::task::{Seat, State, Task};
use super::warp::{WARP, converge, exchange, lanes};

/// About what the scheduler and the allocator add to each thread.
pub(super) const SCHEDULER_BYTES: usize = 128;
/// After so many rounds of pauses in which no thread ends, other blocks get to run.
const PATIENCE: u32 = 64;

/// Why [`Block::advance`] returned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Ended,
    AtGridBarrier,
    /// Some threads may be waiting for another block.
    Stalled,
}

pub(super) struct Block<'a> {
    tasks: Vec<Task<'a>>,
    seats: Vec<Seat>,
    /// For each warp, the lanes that the last [`Block::advance`] left at a pause.
    sleepers: Vec<u32>,
    pub shared: Bytes,
    /// Whether its threads only waited, throughout the last [`Block::advance`].
    pub was_idle: bool,
}

// SAFETY: A task holds numbers, the kernel's arguments (which are `Sync`), its own local arrays,
// and pointers to this block's seats and shared memory. So all that isn't thread-safe moves at once.
unsafe impl Send for Block<'_> {}

/// What the threads of a block are waiting for, when none can run.
#[derive(Default)]
struct Census {
    paused: usize,
    in_warp: usize,
    at_barrier: usize,
    votes: u32,
    ended: usize,
    /// Whether any has done more than wait.
    worked: bool,
}

impl<'a> Block<'a> {
    pub fn new(threads: usize, shared: Bytes) -> Self {
        let boards = Vec::from_iter((0..threads).step_by(WARP).map(|_| Rc::default()));
        let seat =
            |at: usize| Seat(Rc::new(Cell::new(State::Ended)), Rc::clone(&boards[at / WARP]));
        let seats = (0..threads).map(seat).collect();
        let (tasks, sleepers) = (Vec::with_capacity(threads), vec![0; boards.len()]);
        Self { tasks, seats, sleepers, shared, was_idle: false }
    }

    /// How many more blocks to start beside the `live` ones, which may be waiting for later blocks.
    pub fn next_batch<'b>(live: impl ExactSizeIterator<Item = &'b Self>, room: usize) -> usize
    where
        'a: 'b,
    {
        (room - live.len()).min(1 + live.filter(|block| block.was_idle).count())
    }

    /// Replaces the threads by new ones, which `spawn` makes from their numbers.
    pub fn start(&mut self, mut spawn: impl FnMut(u32, Seat) -> Task<'a>) {
        self.tasks.clear();
        for (number, seat) in (0..).zip(&self.seats) {
            seat.0.set(State::Ready(0));
            self.tasks.push(spawn(number, seat.clone()));
        }
    }

    /// Runs the threads for as long as they need no other block.
    ///
    /// It is idle if just its sleepers run, and all come to an idle pause at once. On their way they
    /// may synchronise, as a warp does that votes on whether to wait on.
    pub fn advance(&mut self) -> Progress {
        let progress = self.run_rounds();
        for (sleepers, warp) in self.sleepers.iter_mut().zip(self.seats.chunks(WARP)) {
            let is_ready = |state| matches!(state, State::Ready(_));
            *sleepers = if progress == Progress::Stalled { lanes(warp, is_ready) } else { 0 };
        }
        progress
    }

    fn run_rounds(&mut self) -> Progress {
        let (mut idle_rounds, mut ended) = (0, 0);
        let sleepers: u32 = self.sleepers.iter().map(|lanes| lanes.count_ones()).sum();
        self.was_idle = true;
        while idle_rounds < PATIENCE {
            let census = self.round();
            self.was_idle &= !census.worked;
            if census.paused > 0 {
                self.was_idle &= census.paused == sleepers as usize;
                idle_rounds = if census.ended > ended { 0 } else { idle_rounds + 1 };
                ended = census.ended;
                self.wake(0, |state| matches!(state, State::Paused { .. }));
                if self.was_idle {
                    break;
                }
            } else if census.in_warp > 0 {
                // The masks name lanes that will never come, where a GPU might hang.
                self.seats.chunks(WARP).for_each(|warp| _ = exchange(warp, true));
            } else if census.at_barrier > 0 {
                self.wake(census.votes, |state| matches!(state, State::Barrier { .. }));
            } else if census.ended < self.seats.len() {
                return Progress::AtGridBarrier;
            } else {
                return Progress::Ended;
            }
        }
        Progress::Stalled
    }

    pub fn pass_grid_barrier(&self) {
        self.wake(0, |state| matches!(state, State::GridBarrier));
    }

    fn wake(&self, result: u32, is_over: impl Fn(State) -> bool) {
        for seat in &self.seats {
            if is_over(seat.0.get()) {
                seat.0.set(State::Ready(result));
            }
        }
    }

    /// Runs each warp as far as it gets alone.
    fn round(&mut self) -> Census {
        let mut total = Census::default();
        let warps = self.tasks.chunks_mut(WARP).zip(self.seats.chunks(WARP));
        for ((tasks, warp), &sleepers) in warps.zip(&self.sleepers) {
            let mut census = run(tasks, warp, sleepers);
            total.worked |= census.worked;
            while census.in_warp > 0 && (exchange(warp, false) || converge(warp)) {
                census = run(tasks, warp, sleepers);
                total.worked |= census.worked;
            }
            total.paused += census.paused;
            total.in_warp += census.in_warp;
            total.at_barrier += census.at_barrier;
            total.votes += census.votes;
            total.ended += census.ended;
        }
        total
    }
}

/// Runs each lane that is ready until it waits or ends.
fn run(tasks: &mut [Task<'_>], warp: &[Seat], mut sleepers: u32) -> Census {
    let mut context = Context::from_waker(Waker::noop());
    let mut census = Census::default();
    for (task, seat) in tasks.iter_mut().zip(warp) {
        let state = &*seat.0;
        if matches!(state.get(), State::Ready(_)) {
            if task.as_mut().poll(&mut context).is_ready() {
                state.set(State::Ended);
            }
            census.worked = census.worked
                || sleepers & 1 == 0
                || matches!(
                    state.get(),
                    State::Paused { idle: false } | State::GridBarrier | State::Ended
                );
        }
        sleepers >>= 1;
        match state.get() {
            State::Paused { .. } => census.paused += 1,
            State::Warp { .. } | State::ActiveMask { .. } => census.in_warp += 1,
            State::Barrier { vote } => {
                census.at_barrier += 1;
                census.votes += u32::from(vote);
            }
            State::Ended => census.ended += 1,
            State::Ready(_) | State::GridBarrier => {}
        }
    }
    census
}
