//! Splits a body at its barriers and warp operations, so that each part can be a loop over threads.
//!
//! The parts are *segments*. The runtime runs a segment for a *group*: the threads of a block that
//! have come to it with the same uniform variables. Where threads take different exits their group
//! divides, so nothing has to be proved about who comes to a barrier.
//!
//! `cut` makes the control flow between segments explicit, also in the loops that `lockstep` chooses.
//! `classify` finds the variables that are uniform, and those that are cheap. `connect` then takes
//! each variable to the segments that use it: it is recomputed if it is cheap, passed as a scalar if
//! it is uniform, and otherwise kept in a *slot*, which has an element for each thread.

mod classify;
mod connect;
mod cut;
mod endless;
mod lockstep;

pub(super) use self::endless::DEADLOCK;
use crate::ir::*;

pub(super) struct Split {
    /// In the body's order. All threads start at the first.
    pub segments: Vec<Segment>,
    /// The thread's number in its block, which is its offset in each slot.
    pub thread: Var,
    /// The bytes of all slots.
    pub slot_bytes: u32,
}

pub(super) struct Segment {
    pub entry: Entry,
    /// The uniform variables that it is given.
    pub scalars: Vec<Var>,
    /// The uniform operations, which run once for a group.
    pub prologue: Region,
    /// What each thread runs. It ends by a jump to `label` with the number of its exit. An operation
    /// that waits comes just before such a jump, and has no results.
    pub body: Region,
    pub label: Label,
    pub exits: Vec<Exit>,
    /// Whether the threads of a group may take different exits.
    pub may_divide: bool,
}

/// What happens before a segment runs.
pub(super) enum Entry {
    Nothing,
    /// It starts an iteration of a loop that polls.
    Poll,
    /// The threads wait at this operation, and get its result.
    Wait(Op, Option<Var>),
}

pub(super) struct Exit {
    /// The next segment, unless the thread ends.
    pub target: Option<usize>,
    /// A value for each of that segment's `scalars`.
    pub scalars: Vec<Value>,
}

/// The slots are parts of the array `slots`.
pub(super) fn split(interface: &Interface, body: &Body, slots: ArrayId) -> Split {
    let Body { mut statements, mut ids } = body.clone();
    let lockstep = lockstep::lockstep_loops(interface, &statements);
    endless::watch_endless_loops(&mut statements, &mut ids);
    let pieces = cut::cut(statements, &lockstep, &mut ids);
    let classes = classify::Classes::of(&pieces.all);
    connect::connect(pieces, &classes, slots, &mut ids)
}

impl Entry {
    pub fn result(&self) -> Option<Var> {
        if let Self::Wait(_, result) = self { *result } else { None }
    }
}

/// Calls `visit` on `region` and on all regions inside it, inner ones first.
fn each_region(region: &mut Region, visit: &mut impl FnMut(&mut Region)) {
    region.iter_mut().flat_map(Stmt::regions_mut).for_each(|inner| each_region(inner, visit));
    visit(region);
}
