//! Moves out of a loop what is the same in every iteration: operations, loads, checks, and the element
//! that the loop accumulates in.

use rustc_hash::FxHashSet;

use super::copy::Copier;
use super::{Emit, Writer};
use crate::analysis::effects::{Effects, may_leave, plain_sequence};
use crate::ir::*;

const LONGEST_BRANCH: usize = 64;

pub(super) fn hoist_invariants(interface: &Interface, body: &mut Body) {
    hoist_in(interface, &mut body.statements, &mut body.ids);
}

fn hoist_in(interface: &Interface, region: &mut Region, ids: &mut Ids) {
    for mut stmt in std::mem::take(region) {
        stmt.regions_mut().for_each(|inner| hoist_in(interface, inner, ids));
        let mut after = Vec::new();
        if let Stmt::Loop(repeat) = &mut stmt {
            let mut before = Writer { ids, out: region, span: repeat.span };
            let entered = repeat.counter.map_or(Value::TRUE, |counter| match counter.stepping {
                Stepping::Down => before.test(Op::Lt, counter.stop, counter.start),
                Stepping::Up => before.test(Op::Lt, counter.start, counter.stop),
                Stepping::Any => {
                    let (Counter { start, stop, step, .. }, zero) =
                        (counter, Value::zero(counter.step.ty()));
                    let [rises, falls] = [[zero, step, start, stop], [step, zero, stop, start]]
                        .map(|[a, b, c, d]| {
                            let (steps, has_room) =
                                (before.test(Op::Lt, a, b), before.test(Op::Lt, c, d));
                            before.binary(Op::And, steps, has_room)
                        });
                    before.binary(Op::Or, rises, falls)
                }
            });
            let variant = hoist(interface, repeat, entered, &mut before);
            after = keep_accumulators(repeat, &variant, entered, &mut before);
        }
        region.push(stmt);
        region.extend(after);
    }
}

fn depends_on(args: &[Value], vars: &FxHashSet<Var>) -> bool {
    args.iter().any(|arg| arg.is_among(vars))
}

/// Returns the variables that are still defined in the loop. `entered` says that it has an iteration.
fn hoist(
    interface: &Interface,
    repeat: &mut Loop,
    mut entered: Value,
    before: &mut Writer,
) -> FxHashSet<Var> {
    let mut variant: FxHashSet<Var> =
        repeat.params.iter().copied().chain(repeat.counter.map(|counter| counter.index)).collect();
    let (effects, mut so_far, mut always_runs) =
        (Effects::of(&repeat.body), Effects::default(), true);
    for stmt in std::mem::take(&mut repeat.body) {
        let movable = |inst: &Inst| match inst.op {
            // A thread that may be waiting for another must load again.
            Op::Load(access) => {
                let is_stable = repeat.finite || !interface.array(access.array).is_writable();
                always_runs && is_stable && !effects.may_change(interface, access.array)
            }
            Op::Check(_) => always_runs && so_far.is_none(),
            // Predicate registers are few, so a test leaves only for a check's sake.
            _ if inst.results.iter().any(|var| var.ty == Type::Bool) && !effects.checks => false,
            op => op.effect() == Effect::Pure && (always_runs || !op.is_slow()),
        };
        match stmt {
            Stmt::Inst(mut inst) if !depends_on(&inst.args, &variant) && movable(&inst) => {
                match inst.op {
                    Op::Load(_) => inst.args[1] = before.binary(Op::And, inst.args[1], entered),
                    Op::Check(_) => {
                        inst.args[0] = before.emit(
                            Op::Select,
                            &[entered, inst.args[0], Value::TRUE],
                            Type::Bool,
                        )
                    }
                    _ => {}
                }
                before.out.push(Stmt::Inst(inst));
            }
            mut stays => {
                variant.extend(stays.results());
                if !matches!(stays, Stmt::Loop(_)) {
                    stays.regions_mut().for_each(|inner| hoist_cheap(inner, &mut variant, before));
                }
                so_far.add(std::slice::from_ref(&stays));
                match first_outcome(repeat, &stays, before) {
                    Some(goes_on) => entered = goes_on,
                    None => always_runs &= !may_leave(&stays),
                }
                repeat.body.push(stays);
            }
        }
    }
    variant
}

/// If `stmt` is the test of a `while`, which follows the loop's body so far, whether the first
/// iteration passes it.
fn first_outcome(repeat: &Loop, stmt: &Stmt, before: &mut Writer) -> Option<Value> {
    let Stmt::If { condition, then, otherwise, .. } = stmt else { return None };
    let leaves = matches!(then[..], [Stmt::Jump { label, .. }] if label != repeat.label);
    let is_pure =
        |stmt: &Stmt| matches!(stmt, Stmt::Inst(inst) if inst.op.effect() == Effect::Pure);
    (leaves && otherwise.is_empty() && repeat.counter.is_none() && repeat.body.iter().all(is_pure))
        .then_some(())?;
    let values = repeat.params.iter().copied().zip(repeat.init.iter().copied()).collect();
    let mut first = Copier { values, ..Copier::default() };
    before.out.extend(first.region(before.ids, &repeat.body));
    Some(before.emit(Op::Not, &[first.value(*condition)], Type::Bool))
}

/// Takes the quick operations that need nothing `variant` out of a branch, unless it is long and
/// so likely rare.
pub(super) fn hoist_cheap(branch: &mut Region, variant: &mut FxHashSet<Var>, before: &mut Writer) {
    let is_short = branch.len() <= LONGEST_BRANCH;
    for mut stmt in std::mem::take(branch) {
        match &stmt {
            Stmt::Inst(inst)
                if is_short
                    && inst.op.effect() == Effect::Pure
                    && !inst.op.is_slow()
                    && inst.results[0].ty != Type::Bool
                    && !depends_on(&inst.args, variant) =>
            {
                before.out.push(stmt);
                continue;
            }
            Stmt::Inst(_) | Stmt::Loop(_) | Stmt::Jump { .. } => {}
            Stmt::If { .. } | Stmt::Block { .. } if !is_short => {}
            Stmt::If { .. } | Stmt::Block { .. } => {
                stmt.regions_mut().for_each(|inner| hoist_cheap(inner, variant, before))
            }
        }
        variant.extend(stmt.results());
        branch.push(stmt);
    }
}

/// Carries `y[i] += ..` in a parameter. Returns the stores that go after the loop.
///
/// A loop with a check keeps its stores, since those before a fault must have happened.
fn keep_accumulators(
    repeat: &mut Loop,
    variant: &FxHashSet<Var>,
    entered: Value,
    before: &mut Writer,
) -> Region {
    let effects = Effects::of(&repeat.body);
    let Some((work, _)) = plain_sequence(repeat).filter(|_| !effects.syncs && !effects.checks)
    else {
        return Vec::new();
    };
    let stores = work.iter().filter_map(|stmt| match stmt {
        Stmt::Inst(inst) if matches!(inst.op, Op::Store(_)) && inst.args.len() == 3 => Some(inst),
        _ => None,
    });
    let is_alone = |store: &&Inst| {
        let same_place = |inst: &Inst| {
            matches!(inst.op, Op::Load(_) | Op::Store(_))
                && inst.op.access() == store.op.access()
                && inst.args[..2] == store.args[..2]
                && inst.results.len() + inst.args.len() == store.args.len()
                && inst.accessed_type() == store.accessed_type()
        };
        let elsewhere = |stmt: &Stmt| match stmt {
            Stmt::Inst(inst) if same_place(inst) => false,
            _ => any_inst(std::slice::from_ref(stmt), |inst| inst.op.array() == store.op.array()),
        };
        store.args[1] == Value::TRUE
            && !depends_on(&store.args[..1], variant)
            && !work.iter().any(elsewhere)
    };
    let mut stores: Vec<_> = stores.filter(is_alone).cloned().collect();
    stores.sort_by_key(|store| store.op.array());
    stores.dedup_by_key(|store| store.op.array());
    stores.into_iter().filter_map(|store| carry(repeat, store, entered, before)).collect()
}

fn carry(repeat: &mut Loop, mut store: Inst, entered: Value, before: &mut Writer) -> Option<Stmt> {
    let (access, ty) = (store.op.access()?, store.args[2].ty());
    let param = before.ids.var(ty);
    repeat.params.push(param);
    repeat.init.push(before.emit(Op::Load(access), &[store.args[0], entered], ty));
    let mut held = Value::from(param);
    repeat.body.retain_mut(|stmt| {
        match stmt {
            Stmt::Inst(inst) if inst.op == Op::Load(access) => inst.replace_by(held),
            Stmt::Inst(inst) if inst.op == Op::Store(access) => {
                held = inst.args[2];
                return false;
            }
            Stmt::Jump { args, .. } => args.push(held),
            _ => {}
        }
        true
    });
    (store.args[1], store.args[2]) = (entered, param.into());
    Some(Stmt::Inst(store))
}
