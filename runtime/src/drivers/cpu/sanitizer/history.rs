//! The accesses to one element that a later one may race with.

use super::order::{Clock, Group, Who};
use crate::abi::bytecode::AccessKind;

/// The time of an asynchronous copy until its thread waits for it.
pub(super) const IN_FLIGHT: u64 = u64::MAX;

/// One access.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub kind: AccessKind,
    pub who: Who,
    pub line: u32,
    pub time: u64,
    /// What it stored.
    pub bits: u64,
}

/// What the thread that makes an access knows.
pub(super) struct Viewpoint<'a> {
    pub known: &'a Clock,
    /// The last barrier of its block.
    pub barrier: u64,
    /// No access from before this time can race with any to come.
    pub settled: u64,
    /// Whether it makes an atomic and compares the result. It then knows that the element's earlier
    /// atomics are done, as the last block to take a ticket does.
    pub counts: bool,
}

/// Adds `new` to an element's history, and calls `race` on each earlier access that it races with.
///
/// Of a line's accesses that aren't ordered among themselves, the history keeps the newest and one
/// each from its warp, from its block and from another block. Whoever is ordered after these by
/// barriers of whole warps and blocks is ordered after the rest too.
pub(super) fn record(
    history: &mut Vec<Touch>,
    new: Touch,
    view: &Viewpoint<'_>,
    mut race: impl FnMut(&Touch),
) {
    let mut has_one = [false; 4];
    history.retain(|old| {
        let both_atomic = old.kind.is_atomic() && new.kind.is_atomic();
        if old.time < view.settled || old.kind == AccessKind::Atomic && view.counts {
            return false;
        }
        let conflicts = !both_atomic && (old.kind.writes() || new.kind.writes());
        let is_alike = old.line == new.line && old.kind == new.kind;
        if !conflicts && !is_alike {
            return true;
        }
        let group = old.who.group_with(new.who);
        let is_earlier = match group {
            Group::Thread => old.time != IN_FLIGHT,
            Group::Warp | Group::Block if old.time < view.barrier => true,
            _ => view.known.covers(old.who, old.time),
        };
        if conflicts && !is_earlier {
            race(old);
        }
        !is_alike || !is_earlier && !std::mem::replace(&mut has_one[group as usize], true)
    });
    history.reserve_exact(1);
    history.push(new);
}
