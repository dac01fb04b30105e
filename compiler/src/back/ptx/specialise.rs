//! Finds the places in a module where the runtime may write a launch's integers as constants.
//!
//! Only those that steer a loop, or its accesses, are worth it: the assembler can then unroll the
//! loop, fold its addresses and keep a local array in registers.

use chalco_contract::{Edit, Input, Replacement};
use rustc_hash::FxHashSet;

use super::{LOAD_PARAMETER, NO_UNROLLING_YET, parameter};
use crate::analysis::influence::shaping_loops;
use crate::ir::*;

/// In the order of the text. There are none if the version is not to be specialised.
pub(super) fn edits(kernel: &Kernel, version: &Version, ptx: &str) -> Vec<Edit> {
    if version.conditions.is_empty() || !is_suitable(kernel, &version.body.statements) {
        return Vec::new();
    }
    let (shaping, mut inputs) = (shaping_loops(&version.body.statements), Vec::new());
    each_inst(&version.body.statements, |inst| {
        let is_wanted = |var: &Var| shaping.contains(var) && var.ty.bytes() >= 4;
        let input = match inst.op {
            _ if !inst.results.iter().any(is_wanted) => return,
            Op::Param(word) => Input::Word(HEADER_WORDS as u16 + word as u16),
            Op::BlockDim(axis) => Input::BlockDim(axis),
            Op::GridDim(axis) => Input::GridDim(axis),
            _ => return,
        };
        inputs.extend((!inputs.contains(&input)).then_some(input));
    });

    let edit =
        |start: usize, old: &str, new| Edit { start: start as u32, len: old.len() as u8, new };
    let mut edits = Vec::new();
    for &input in &inputs {
        let operand = match input {
            Input::Word(index) => parameter(index.into()),
            Input::BlockDim(axis) => format!("%ntid.{}", axis.name()),
            Input::GridDim(axis) => format!("%nctaid.{}", axis.name()),
        };
        for (at, _) in ptx.match_indices(&operand) {
            let load = ptx[..at].rfind(LOAD_PARAMETER).filter(|_| matches!(input, Input::Word(_)));
            edits.extend(load.map(|start| edit(start, LOAD_PARAMETER, Replacement::Move)));
            edits.push(edit(at, &operand, Replacement::Value(input)));
        }
    }
    let pragmas = ptx.match_indices(NO_UNROLLING_YET).filter(|_| !inputs.is_empty());
    edits.extend(pragmas.map(|(at, old)| edit(at, old, Replacement::Nothing)));
    edits.sort_by_key(|edit| edit.start);
    edits
}

/// Whether several of the user's loops read one input, as a softmax does, with no barrier.
pub(super) fn rereads(interface: &Interface, body: &Body) -> bool {
    let (mut read, mut is_read_again) = (FxHashSet::default(), false);
    each_stmt(&body.statements, &mut |stmt| {
        if let Stmt::Loop(repeat) = stmt
            && repeat.counter.is_some_and(|counter| counter.constant_trip_count().is_none())
            && !any_stmt(&repeat.body, |inner| matches!(inner, Stmt::Loop(_)))
        {
            let mut inputs = FxHashSet::default();
            each_inst(&repeat.body, |inst| {
                inputs
                    .extend(inst.op.array().filter(|&array| !interface.array(array).is_writable()))
            });
            inputs.into_iter().for_each(|array| is_read_again |= !read.insert(array));
        }
    });
    is_read_again && !any_inst(&body.statements, |inst| inst.op == Op::Barrier)
}

/// The assembler might fold an approximation to another value than the hardware's. And blocks that
/// wait for each other count on as many fitting at once as before.
fn is_suitable(Kernel { interface, functions, .. }: &Kernel, body: &[Stmt]) -> bool {
    let mut is_suitable = interface.has_inline_words()
        && !interface.is_tiled
        && !any_stmt(body, |stmt| matches!(stmt, Stmt::Loop(repeat) if !repeat.finite));
    each_reachable_inst(functions, body, |inst| {
        is_suitable &= !matches!(inst.op, Op::Approximate(_) | Op::GridBarrier);
    });
    is_suitable
}
