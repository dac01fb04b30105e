//! A kernel's thread as a future, and the places where it waits for others.

use std::cell::{Cell, LazyCell};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use super::matrix::Board;

/// One thread of a kernel.
pub type Task<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

/// Boxes a thread. If its `async` block is `#[inline(always)]`, it uses AVX2 and FMA where it can.
#[inline]
pub fn task<'a>(thread: impl Future<Output = ()> + 'a) -> Task<'a> {
    #[cfg(target_arch = "x86_64")]
    if super::has_fma() {
        return Box::pin(WithFma(thread));
    }
    Box::pin(thread)
}

#[cfg(target_arch = "x86_64")]
struct WithFma<F>(F);

#[cfg(target_arch = "x86_64")]
impl<F: Future> Future for WithFma<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        #[target_feature(enable = "avx2,fma")]
        fn poll<F: Future>(thread: Pin<&mut F>, context: &mut Context<'_>) -> Poll<F::Output> {
            thread.poll(context)
        }
        // SAFETY: `task` has found the features, and the field is never moved.
        unsafe { poll(Pin::new_unchecked(&mut self.get_unchecked_mut().0), context) }
    }
}

/// What a thread is doing.
#[derive(Clone, Copy)]
pub(super) enum State {
    /// It can run, and this is the result of what it waited for.
    Ready(u32),
    /// It lets the others run, as it may be waiting for one of them.
    Paused {
        idle: bool,
    },
    Barrier {
        vote: bool,
    },
    GridBarrier,
    Warp {
        mask: u32,
        value: u64,
        wants: Exchange,
    },
    /// Places are numbered in the kernel's order.
    ActiveMask {
        place: u32,
    },
    Ended,
}

/// What a lane learns from the others of a warp operation.
#[derive(Clone, Copy)]
pub(super) enum Exchange {
    Nothing,
    /// The value of this lane, if it takes part.
    ValueOf(u32),
    /// Which lanes have this value.
    LanesWith(u64),
}

/// A thread's link to its block's scheduler, and to its warp's board.
#[derive(Clone)]
pub struct Seat(pub(super) Rc<Cell<State>>, pub(super) Rc<LazyCell<Box<Board>>>);

/// Pending until the scheduler makes the thread ready.
pub struct Wait<'a>(&'a Cell<State>);

impl Future for Wait<'_> {
    type Output = u32;

    #[inline]
    fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<u32> {
        if let State::Ready(result) = self.0.get() { Poll::Ready(result) } else { Poll::Pending }
    }
}

impl Seat {
    /// One in no block, for a task that is only measured.
    pub(super) fn apart() -> Self {
        Seat(Rc::new(Cell::new(State::Ended)), Rc::default())
    }

    #[inline(always)]
    fn wait(&self, state: State) -> Wait<'_> {
        self.0.set(state);
        Wait(&self.0)
    }

    /// Lets the block's other threads run. `idle` says that the thread has changed nothing since its
    /// last pause, and will change nothing until another thread does.
    #[inline]
    pub(super) fn pause(&self, idle: bool) -> Wait<'_> {
        self.wait(State::Paused { idle })
    }

    /// Pauses a loop whose further iterations depend on `state` and on memory alone. `last` is the state
    /// at its last pause, unless it has changed memory since.
    #[inline]
    pub fn pause_at<const N: usize>(
        &self,
        state: [u64; N],
        last: &mut Option<[u64; N]>,
    ) -> Wait<'_> {
        self.pause(last.replace(state) == Some(state))
    }

    /// Waits for the block, and counts the true votes.
    #[inline]
    pub fn barrier(&self, vote: bool) -> Wait<'_> {
        self.wait(State::Barrier { vote })
    }

    /// Waits for the grid.
    #[inline]
    pub fn grid_barrier(&self) -> Wait<'_> {
        self.wait(State::GridBarrier)
    }

    /// Waits for the lanes of `mask`.
    #[inline]
    pub fn warp_barrier(&self, mask: u32) -> Wait<'_> {
        self.wait(State::Warp { mask, value: 0, wants: Exchange::Nothing })
    }

    /// The value of lane `source`, or this lane's own if that one takes no part or doesn't exist.
    #[inline]
    pub fn shuffle(&self, mask: u32, value: u32, source: u32) -> Wait<'_> {
        self.wait(State::Warp { mask, value: value as u64, wants: Exchange::ValueOf(source) })
    }

    /// The lanes whose vote is true.
    #[inline]
    pub fn ballot(&self, mask: u32, vote: bool) -> Wait<'_> {
        self.wait(State::Warp { mask, value: vote as u64, wants: Exchange::LanesWith(1) })
    }

    /// The lanes that have the same value.
    #[inline]
    pub fn matching(&self, mask: u32, value: u64) -> Wait<'_> {
        self.wait(State::Warp { mask, value, wants: Exchange::LanesWith(value) })
    }

    /// The lanes that come to this place together.
    #[inline]
    pub fn active_mask(&self, place: u32) -> Wait<'_> {
        self.wait(State::ActiveMask { place })
    }
}
