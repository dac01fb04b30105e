//! Completes the barriers and warp operations that a block's groups wait at, once none can run.

use std::array;
use std::cell::Cell;

use super::Entry;
use super::frame::Board;
use super::scheduler::Record;
use super::shuffle::shuffle;
use super::threads::{Threads, lanes_having};
use crate::abi::WARP_SIZE;
use crate::drivers::cpu::task::{Exchange, State};
use crate::drivers::cpu::warp::{self, WARP, source_lane};

/// Returns the threads that may go on, of which there are some, and leaves their results on the board.
/// Any thread that is not `waiting` has ended.
#[inline(always)]
pub(super) fn complete(entries: &[Entry], waiting: &[Record], board: &mut Board) -> Threads {
    let is_barrier = |entry| matches!(entry, Entry::Barrier | Entry::BarrierCount);
    let mut over = waiting[0].threads.none_of_them();
    if waiting.iter().all(|group| is_barrier(entries[group.segment])) {
        waiting.iter().for_each(|group| over.add(&group.threads));
        count_votes(entries, waiting, board);
        return over;
    }
    // They are forced where the masks name lanes that will never come, and a GPU might hang.
    for forced in [false, true] {
        for (warp, over) in over.iter_mut().enumerate() {
            let mut groups = waiting.iter().filter(|group| group.threads[warp] != 0);
            let Some(Record { segment, threads, .. }) = groups.next() else { continue };
            let (entry, lanes, is_alone) =
                (entries[*segment], threads[warp], groups.next().is_none());
            *over = if is_alone && is_barrier(entry) {
                0
            } else if is_alone && complete_together(entry, lanes, warp, board) {
                lanes
            } else {
                complete_apart(entries, waiting, warp, forced, board)
            };
        }
        if !over.is_none() {
            break;
        }
    }
    over
}

fn count_votes(entries: &[Entry], waiting: &[Record], board: &mut Board) {
    let voters = waiting.iter().filter(|group| entries[group.segment] == Entry::BarrierCount);
    let mut count = None;
    for Record { threads, .. } in voters {
        let votes = threads.having(&board.values, 1).iter().map(|it| it.count_ones()).sum::<u32>();
        count = Some(count.unwrap_or(0) + votes);
    }
    if let Some(count) = count {
        board.results[..waiting[0].threads.len() * WARP].fill(count);
    }
}

/// The usual case: all `lanes` that are left of the warp are at one operation, with one mask.
/// Returns whether it has completed that.
#[inline(always)]
fn complete_together(entry: Entry, lanes: u32, warp: usize, board: &mut Board) -> bool {
    let [masks, values, operands] =
        [&board.masks, &board.values, &board.lanes].map(|all| &all.as_chunks::<WARP>().0[warp]);
    let results = &mut board.results.as_chunks_mut::<WARP>().0[warp];
    let has_one_mask = lanes_having(lanes, masks, masks[lanes.trailing_zeros() as usize]) == lanes;
    match entry {
        Entry::ActiveMask => results.fill(lanes),
        Entry::WarpBarrier if has_one_mask => {}
        Entry::Ballot if has_one_mask => results.fill(lanes_having(lanes, values, 1)),
        Entry::Shuffle(mode) if has_one_mask => *results = shuffle(mode, lanes, values, operands),
        _ => return false,
    }
    true
}

/// Completes one operation of the warp if it can, as the scheduler of futures does. Returns its lanes.
fn complete_apart(
    entries: &[Entry],
    waiting: &[Record],
    warp: usize,
    forced: bool,
    board: &mut Board,
) -> u32 {
    let states: [_; WARP] = array::from_fn(|_| Cell::new(State::Ended));
    for Record { segment, threads, .. } in waiting {
        let mut lanes = threads[warp];
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            states[lane].set(state(entries, *segment, warp * WARP + lane, board));
            lanes &= lanes - 1;
        }
    }
    if !warp::exchange(&states, forced) && !warp::converge(&states) {
        return 0;
    }
    for (state, result) in states.iter().zip(&mut board.results[warp * WARP..]) {
        if let State::Ready(value) = state.get() {
            *result = value;
        }
    }
    warp::lanes(&states, |state| matches!(state, State::Ready(_)))
}

fn state(entries: &[Entry], segment: usize, thread: usize, board: &Board) -> State {
    let (mask, value, key) = (board.masks[thread], board.values[thread].into(), board.keys[thread]);
    match entries[segment] {
        Entry::Nothing | Entry::Poll => unreachable!("no group waits there"),
        Entry::Barrier | Entry::BarrierCount => State::Barrier { vote: false },
        Entry::WarpBarrier => State::Warp { mask, value: 0, wants: Exchange::Nothing },
        Entry::Shuffle(mode) => {
            let source =
                source_lane(mode, thread as u32 % WARP_SIZE, board.lanes[thread] % WARP_SIZE);
            State::Warp { mask, value, wants: Exchange::ValueOf(source) }
        }
        Entry::Ballot => State::Warp { mask, value, wants: Exchange::LanesWith(1) },
        Entry::Match => State::Warp { mask, value: key, wants: Exchange::LanesWith(key) },
        Entry::ActiveMask => State::ActiveMask { place: segment as u32 },
    }
}
