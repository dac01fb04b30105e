//! Completes the operations that the lanes of a warp are waiting at, for both schedulers.

use std::cell::Cell;

use super::task::{Exchange, Seat, State};
use crate::abi::{ShuffleMode, WARP_SIZE};

pub(super) const WARP: usize = WARP_SIZE as usize;

/// Where a scheduler keeps a thread's state.
pub(super) trait Lane {
    fn state(&self) -> &Cell<State>;
}

impl Lane for Seat {
    fn state(&self) -> &Cell<State> {
        &self.0
    }
}

impl Lane for Cell<State> {
    fn state(&self) -> &Cell<State> {
        self
    }
}

/// The mask of the lanes whose state passes `test`.
pub(super) fn lanes(warp: &[impl Lane], test: impl Fn(State) -> bool) -> u32 {
    warp.iter().rfold(0, |mask, seat| mask << 1 | u32::from(test(seat.state().get())))
}

/// Completes one warp operation that all its lanes have reached, or any one if `forced`.
pub(super) fn exchange(warp: &[impl Lane], forced: bool) -> bool {
    let alive = lanes(warp, |state| !matches!(state, State::Ended));
    let mut seen = 0;
    for (lane, seat) in warp.iter().enumerate() {
        let (State::Warp { mask, .. }, 0) = (seat.state().get(), seen >> lane & 1) else {
            continue;
        };
        let group = lanes(warp, |state| matches!(state, State::Warp { mask: m, .. } if m == mask));
        if forced || mask & alive & !group == 0 {
            complete(warp, group);
            return true;
        }
        seen |= group;
    }
    false
}

/// Gives each lane of `group` the result of its warp operation.
fn complete(warp: &[impl Lane], group: u32) {
    let mut values = [None; WARP];
    for (lane, seat) in warp.iter().enumerate() {
        if let (State::Warp { value, .. }, 1) = (seat.state().get(), group >> lane & 1) {
            values[lane] = Some(value);
        }
    }
    let mut last_search = None;
    for (seat, own) in warp.iter().zip(values) {
        let (State::Warp { wants, .. }, Some(own)) = (seat.state().get(), own) else { continue };
        let result = match (wants, last_search) {
            (Exchange::Nothing, _) => 0,
            (Exchange::ValueOf(source), _) => {
                values.get(source as usize).copied().flatten().unwrap_or(own) as u32
            }
            (Exchange::LanesWith(value), Some((sought, found))) if value == sought => found,
            (Exchange::LanesWith(value), _) => {
                let found = values.iter().rfold(0, |m, &v| m << 1 | u32::from(v == Some(value)));
                last_search = Some((value, found));
                found
            }
        };
        seat.state().set(State::Ready(result));
    }
}

/// Answers the lanes at the earliest `activemask`, so that they may catch up with the later ones.
pub(super) fn converge(warp: &[impl Lane]) -> bool {
    let place = |state| if let State::ActiveMask { place } = state { Some(place) } else { None };
    let Some(first) = warp.iter().filter_map(|seat| place(seat.state().get())).min() else {
        return false;
    };
    let group = lanes(warp, |state| place(state) == Some(first));
    for seat in warp.iter().filter(|seat| place(seat.state().get()) == Some(first)) {
        seat.state().set(State::Ready(group));
    }
    true
}

/// The lane that a shuffle reads, which is past 31 where a lane keeps its own value.
pub(super) fn source_lane(mode: ShuffleMode, own: u32, operand: u32) -> u32 {
    match mode {
        ShuffleMode::Index => operand,
        ShuffleMode::Up => own.wrapping_sub(operand),
        ShuffleMode::Down => own + operand,
        ShuffleMode::Xor => own ^ operand,
    }
}
