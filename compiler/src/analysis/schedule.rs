//! How the CPU must run the threads of a block.

use super::influence;
use crate::ir::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Schedule {
    /// No thread waits for another, so each runs to its end in turn.
    Loop,
    /// They wait only at the body's own barriers and warp operations, where the loop is split.
    Segments,
    /// Each is a future, which may also wait in a call, in a loop, or for another block.
    Futures,
}

impl Schedule {
    pub fn of(interface: &Interface, region: &[Stmt]) -> Self {
        let any_endless = |test: &dyn Fn(&Loop) -> bool| {
            any_stmt(region, |stmt| matches!(stmt, Stmt::Loop(it) if !it.finite && test(it)))
        };
        if !any_inst(region, |inst| inst.op.is_collective()) {
            let listens = |inst: &Inst| {
                let array = inst.op.array().map(|array| interface.array(array));
                array.is_some_and(|it| it.is_writable() && !it.is_local())
                    && !inst.results.is_empty()
            };
            let spins = any_endless(&|repeat| any_inst(&repeat.body, listens));
            return if spins { Self::Futures } else { Self::Loop };
        }
        let needs_future = |inst: &Inst| {
            matches!(inst.op, Op::GridBarrier | Op::Call(_)) || inst.op.needs_whole_warp()
        };
        if any_inst(region, needs_future) || any_endless(&|repeat| may_wait(interface, repeat)) {
            Self::Futures
        } else {
            Self::Segments
        }
    }
}

/// Whether more than the loop's own variables and constant memory decides when it ends.
fn may_wait(interface: &Interface, repeat: &Loop) -> bool {
    let deciding = influence::deciding(repeat);
    any_inst(&repeat.body, |inst| {
        let is_constant = match inst.op {
            Op::Load(access) => !interface.array(access.array).is_writable(),
            op => op.effect() == Effect::Pure,
        };
        !is_constant && inst.results.iter().any(|var| deciding.contains(var))
    })
}
