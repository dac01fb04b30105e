//! Which values have a say in what a thread does next.

use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::exits;
use crate::ir::*;

/// The variables of a loop that bear on what its iterations do. A count of the iterations, or a delay that
/// grows with them, doesn't.
pub(crate) fn steering(repeat: &Loop) -> Vec<Var> {
    let (sources, mut roots) = (sources_around(repeat), Vec::new());
    each_stmt(&repeat.body, &mut |stmt| match stmt {
        Stmt::Inst(Inst { op, .. }) if op.effect() == Effect::Pure || *op == Op::Sleep => {}
        Stmt::Jump { .. } => {}
        _ => stmt.each_operand(|value| roots.push(value)),
    });
    let found = behind(roots, &sources);
    repeat.params.iter().copied().filter(|param| found.contains(param)).collect()
}

/// The variables that bear on whether a loop ends, by a jump or by a fault.
pub(crate) fn deciding(repeat: &Loop) -> FxHashSet<Var> {
    fn add_roots(region: &[Stmt], found: &FxHashSet<Var>, roots: &mut Vec<Value>) {
        for stmt in region {
            let whole = std::slice::from_ref(stmt);
            let matters = stmt.results().iter().any(|var| found.contains(var))
                || !exits(whole).is_empty()
                || any_inst(whole, |inst| matches!(inst.op, Op::Check(_)));
            match stmt {
                _ if !matters => continue,
                Stmt::Inst(Inst { op: Op::Check(_), args, .. }) => roots.push(args[0]),
                Stmt::If { condition, .. } => roots.push(*condition),
                Stmt::Loop(inner) => roots.extend(inner.counter.iter().flat_map(Counter::bounds)),
                Stmt::Inst(_) | Stmt::Block { .. } | Stmt::Jump { .. } => {}
            }
            stmt.regions().for_each(|inner| add_roots(inner, found, roots));
        }
    }
    let (sources, mut found) = (sources_around(repeat), FxHashSet::default());
    loop {
        let mut roots = Vec::new();
        add_roots(&repeat.body, &found, &mut roots);
        let more = behind(roots, &sources);
        if more.len() == found.len() {
            return found;
        }
        found = more;
    }
}

/// Whether a loop may stand still until another thread acts: its end depends on none of its own variables,
/// or on an element that it reads again and again.
pub(crate) fn may_spin(interface: &Interface, repeat: &Loop) -> bool {
    if repeat.finite {
        return false;
    }
    let (deciding, sources) = (deciding(repeat), sources_around(repeat));
    let moves = |vars: &FxHashSet<Var>| repeat.params.iter().any(|param| vars.contains(param));
    let rereads = |inst: &Inst| {
        let array = inst.op.array().map(|array| interface.array(array));
        array.is_some_and(|it| it.is_writable() && !it.is_local())
            && inst.results.iter().any(|var| deciding.contains(var))
            && !moves(&behind(vec![inst.args[0]], &sources))
    };
    !moves(&deciding) || any_inst(&repeat.body, rereads)
}

/// What each variable of a loop is made from, in this iteration or the one before.
fn sources_around(repeat: &Loop) -> FxHashMap<Var, Values> {
    let mut sources = sources(&repeat.body);
    for args in arguments_to(&repeat.body, repeat.label) {
        for (&param, &arg) in repeat.params.iter().zip(args) {
            sources.entry(param).or_default().push(arg);
        }
    }
    sources
}

/// The variables that a thread compares, or puts where it or its block may compare them later.
pub(crate) fn compared(interface: &Interface, region: &[Stmt]) -> FxHashSet<Var> {
    let mut roots = Vec::new();
    each_inst(region, |Inst { op, args, .. }| match op {
        Op::Eq | Op::Ne | Op::Lt | Op::Le => roots.extend(args),
        Op::Store(access)
            if !matches!(interface.array(access.array).space, Space::Global { .. }) =>
        {
            roots.extend(&args[2..]);
        }
        _ => {}
    });
    behind(roots, &sources(region))
}

/// The variables that something uses, other than pure operations whose own results go unused.
pub(crate) fn used(region: &[Stmt]) -> FxHashSet<Var> {
    let mut roots = Vec::new();
    each_stmt(region, &mut |stmt| match stmt {
        Stmt::Inst(inst) if inst.op.effect() == Effect::Pure => {}
        _ => stmt.each_operand(|value| roots.push(value)),
    });
    behind(roots, &sources(region))
}

/// The integers and tests behind the bounds, the branches and the offsets of loops.
pub(crate) fn shaping_loops(region: &[Stmt]) -> FxHashSet<Var> {
    let (mut sources, mut roots) = (sources(region), Vec::new());
    sources.retain(|var, _| !var.ty.is_float());
    each_stmt(region, &mut |stmt| match stmt {
        Stmt::Inst(inst) if inst.op.array().is_some() => {
            inst.results.iter().for_each(|loaded| _ = sources.remove(loaded))
        }
        Stmt::Loop(repeat) => {
            roots.extend(repeat.counter.iter().flat_map(Counter::bounds));
            each_stmt(&repeat.body, &mut |inner| match inner {
                Stmt::If { condition, .. } => roots.push(*condition),
                Stmt::Inst(inst) if inst.op.access().is_some() => roots.extend(&inst.args[..2]),
                _ => {}
            });
        }
        _ => {}
    });
    behind(roots, &sources).into_iter().filter(|var| !var.ty.is_float()).collect()
}

/// The variables that `values` are, or are made from.
fn behind(mut values: Vec<Value>, sources: &FxHashMap<Var, Values>) -> FxHashSet<Var> {
    let mut found = FxHashSet::default();
    while let Some(value) = values.pop() {
        if let Some(var) = value.as_var().filter(|&var| found.insert(var)) {
            values.extend(sources.get(&var).into_iter().flatten());
        }
    }
    found
}
