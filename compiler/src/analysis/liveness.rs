//! Which variables an effect or a branch depends on.

use rustc_hash::FxHashSet;

use crate::ir::*;

pub(crate) fn is_droppable(inst: &Inst) -> bool {
    matches!(inst.op.effect(), Effect::Pure | Effect::Read)
}

pub(crate) fn live_vars(region: &[Stmt]) -> FxHashSet<Var> {
    let mut pending = Vec::new();
    let sources = sources(region);
    each_stmt(region, &mut |stmt| match stmt {
        Stmt::Inst(inst) if !is_droppable(inst) => pending.extend(&inst.args),
        Stmt::If { condition, .. } => pending.push(*condition),
        Stmt::Loop(repeat) => pending.extend(repeat.counter.iter().flat_map(Counter::bounds)),
        Stmt::Inst(_) | Stmt::Block { .. } | Stmt::Jump { .. } => {}
    });
    let mut live = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if let Some(var) = value.as_var().filter(|&var| live.insert(var)) {
            pending.extend(sources.get(&var).into_iter().flatten());
        }
    }
    live
}
