//! Chooses the counted loops that must notice a fault.
//!
//! A thread goes on after a failed check, so a bound that the check was there to refuse can still
//! reach a loop. In a body that can fault, every loop that may be long therefore polls.

use crate::ir::*;

/// The most iterations that a loop may take without polling, those of its inner loops included.
const SHORT_LOOP: u64 = 4096;

pub(super) fn poll_long_loops(interface: &Interface, body: &mut Body) {
    // A gradient's bounds are those of a launch that has ended.
    if interface.is_derived() {
        return;
    }
    let goes_on = |site| Some(site) != interface.partial_warp_site;
    if any_inst(&body.statements, |inst| matches!(inst.op, Op::Check(site) if goes_on(site))) {
        mark(&mut body.statements);
    }
}

/// Whether a loop of `body` would poll in a kernel that can fault.
pub(super) fn has_long_loop(body: &mut Body) -> bool {
    mark(&mut body.statements);
    any_stmt(&body.statements, |stmt| matches!(stmt, Stmt::Loop(repeat) if repeat.polls()))
}

/// Returns the most iterations that any loop nest of `region` takes without polling.
fn mark(region: &mut Region) -> u64 {
    let unpolled = |stmt: &mut Stmt| {
        let inner = stmt.regions_mut().map(mark).max().unwrap_or(1);
        let Stmt::Loop(repeat) = stmt else { return inner };
        let constant = repeat.counter.and_then(|counter| counter.constant_trip_count());
        let nest =
            constant.map_or(repeat.most_iterations, |count| count as u64).saturating_mul(inner);
        repeat.is_long = nest > SHORT_LOOP && !always_polls(&repeat.body);
        if nest > SHORT_LOOP { 1 } else { nest }
    };
    region.iter_mut().map(unpolled).fold(1, u64::max)
}

/// Whether `region` starts with a loop that polls before it can be left.
fn always_polls(region: &[Stmt]) -> bool {
    match region.iter().find(|stmt| !matches!(stmt, Stmt::Inst(_))) {
        Some(Stmt::Block { body, .. }) => always_polls(body),
        Some(Stmt::Loop(repeat)) => repeat.counter.is_none() && repeat.polls(),
        _ => false,
    }
}
