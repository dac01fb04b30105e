//! What depends on the order in which threads happen to run. A derived kernel can't repeat that.

use crate::analysis::effects::exits;
use crate::analysis::liveness::live_vars;
use crate::ir::*;
use crate::source::Span;

/// Whether another run may give other values, beyond the rounding of sums.
pub(super) fn depends_on_order(body: &[Stmt]) -> bool {
    let live = live_vars(body);
    any_inst(body, |inst| match inst.op {
        Op::Atomic((_, AtomicOp::Exchange | AtomicOp::Store)) | Op::CompareSwap(_) => true,
        Op::Atomic(_) | Op::ActiveMask => live.contains(&inst.results[0]),
        op => may_see_atomic(op, body) && live.contains(&inst.results[0]),
    })
}

/// Whether it is a load, such as `ldcg`, that an atomic in `body` may signal to. A plain store is no signal.
fn may_see_atomic(op: Op, body: &[Stmt]) -> bool {
    is_coherent_load(op) && any_inst(body, |it| is_atomic(it.op) && it.op.array() == op.array())
}

fn is_coherent_load(op: Op) -> bool {
    matches!(op, Op::Load(Access { kind: LoadKind::Coherent, .. }))
}

fn is_atomic(op: Op) -> bool {
    matches!(op, Op::Atomic(_) | Op::CompareSwap(_))
}

/// Where a thread looks at what another has done, to order its own accesses after those: in a loop that
/// may be waiting for it, or anywhere in a kernel with a fence.
pub(super) fn first_wait(body: &[Stmt]) -> Option<Span> {
    let (live, mut found) = (live_vars(body), None);
    let mut search = |region: &[Stmt], load_looks: &dyn Fn(Op) -> bool| {
        each_inst(region, |inst| {
            let looks = is_atomic(inst.op) || load_looks(inst.op);
            found = found.or((looks && live.contains(&inst.results[0])).then_some(inst.span));
        })
    };
    each_stmt(body, &mut |stmt| match stmt {
        Stmt::Loop(repeat) if exits(&repeat.body).iter().any(|&it| it != repeat.label) => {
            search(&repeat.body, &is_coherent_load)
        }
        _ => {}
    });
    if any_inst(body, |inst| matches!(inst.op, Op::Fence(_))) {
        search(body, &|op| may_see_atomic(op, body));
    }
    found
}
