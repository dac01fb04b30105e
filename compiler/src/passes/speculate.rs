//! Gives several operations that each have a rare, slow case one branch between them.
//!
//! Those are f32 divisions and square roots, and code that tests an [`Op::Unlikely`]. A run of them
//! is computed as if no case were rare, which needs no branch and lets the assembler overlap them.
//! If one was rare after all, the run is computed again as it was written.

use rustc_hash::{FxHashMap, FxHashSet};

use super::copy::Copier;
use super::{Emit, Writer};
use crate::analysis::effects::{Effects, exits, size};
use crate::ir::*;
use crate::source::Span;

/// How many such operations make a run. Their operands stay in registers until its end.
const FEWEST: usize = 2;
const MOST: usize = 8;
/// With more statements between two of them, computing those again would cost too much.
const WIDEST_GAP: usize = 128;

pub(super) fn speculate(interface: &Interface, region: &mut Region, ids: &mut Ids) {
    for inner in region.iter_mut().flat_map(Stmt::regions_mut) {
        speculate(interface, inner, ids);
    }
    if !region.iter().any(has_rare_case) {
        return;
    }
    let old = std::mem::take(region);
    let operands: Vec<_> = old.iter().map(|it| free_variables(std::slice::from_ref(it))).collect();
    let last_uses =
        (0..).zip(&operands).flat_map(|(at, vars)| vars.iter().map(move |&var| (var, at)));
    let code =
        Code { interface, statements: &old, last_uses: last_uses.collect(), operands: &operands };
    let mut next = 0;
    while next < old.len() {
        match has_rare_case(&old[next]).then(|| code.run_from(next)).flatten() {
            Some(run) => {
                next += run.len();
                write(&run, &mut Writer { ids, out: region, span: Span::default() });
            }
            None => {
                region.push(old[next].clone());
                next += 1;
            }
        }
    }
}

fn has_rare_case(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Inst(inst) if inst.op == Op::Unlikely || quick_form(inst).is_some())
}

fn quick_form(inst: &Inst) -> Option<Op> {
    let quick = match inst.op {
        Op::Div => Op::QuickDiv,
        Op::Sqrt => Op::QuickSqrt,
        _ => return None,
    };
    (inst.results[0].ty == Type::F32).then_some(quick)
}

/// What becomes of a statement of a run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It needs no speculated value.
    Certain,
    Speculated,
    /// It goes after the branch.
    Deferred,
}

struct Code<'a> {
    interface: &'a Interface,
    statements: &'a [Stmt],
    /// Those of each statement, and the last statement that uses each variable.
    operands: &'a [Vec<Var>],
    last_uses: FxHashMap<Var, usize>,
}

impl<'a> Code<'a> {
    fn run_from(&self, first: usize) -> Option<Vec<(&'a Stmt, Role)>> {
        let (mut run, mut roles) = (Vec::new(), FxHashMap::default());
        let (mut deferred, mut unlikely) = (Effects::default(), FxHashSet::default());
        // The statements that gain, and how far the unlikely conditions so far are used.
        let (mut gaining, mut count, mut open_until) = (FxHashSet::default(), 0, first);
        let mut gap = 0;
        for (at, stmt) in self.statements.iter().enumerate().skip(first) {
            let (alone, operands) = (std::slice::from_ref(stmt), &self.operands[at]);
            let effects = Effects::of(alone);
            let is_barrier = effects.syncs
                || !exits(alone).is_empty()
                || any_stmt(alone, |it| matches!(it, Stmt::Loop(_)));
            if is_barrier || gap > WIDEST_GAP || count >= MOST && at > open_until {
                break;
            }
            let uses = |role| operands.iter().any(|var| roles.get(var) == Some(&role));
            let is_overwritten = |inst: &Inst| {
                inst.op.array().is_some_and(|array| deferred.may_change(self.interface, array))
            };
            let is_pinned = any_inst(alone, |it| it.op.effect() == Effect::Write)
                || any_inst(alone, is_overwritten)
                || uses(Role::Deferred);
            let role = match (is_pinned, has_rare_case(stmt)) {
                (true, true) => break,
                (true, false) => Role::Deferred,
                (false, is_rare) if is_rare || uses(Role::Speculated) => Role::Speculated,
                (false, _) => Role::Certain,
            };
            if let Stmt::Inst(Inst { op: Op::Unlikely, results, .. }) = stmt {
                unlikely.insert(results[0]);
                open_until = open_until.max(*self.last_uses.get(&results[0]).unwrap_or(&at));
            }
            gap += size(alone);
            if has_rare_case(stmt) || !is_pinned && operands.iter().any(|it| unlikely.contains(it))
            {
                gaining.insert(at);
                gap = 0;
            }
            count += usize::from(has_rare_case(stmt));
            deferred.add(alone);
            roles.extend(stmt.results().iter().map(|&var| (var, role)));
            run.push((stmt, role));
        }
        (count >= FEWEST).then_some(())?;
        run.truncate(gaining.iter().max()? + 1 - first);

        let mut needed = FxHashSet::<Var>::default();
        for (at, (stmt, role)) in (first..first + run.len()).zip(&mut run).rev() {
            if gaining.contains(&at) || stmt.results().iter().any(|var| needed.contains(var)) {
                needed.extend(&self.operands[at]);
            } else if *role == Role::Speculated {
                *role = Role::Deferred;
            }
        }
        Some(run)
    }
}

fn write(run: &[(&Stmt, Role)], writer: &mut Writer) {
    let (mut quick, mut exact) = (Copier::default(), Copier::default());
    let (mut is_right, mut again, mut results) = (Value::TRUE, Vec::new(), Vec::new());
    for &(stmt, role) in run {
        match role {
            Role::Certain => writer.out.push(stmt.clone()),
            Role::Speculated => {
                let holds = write_quick_form(stmt, &mut quick, writer);
                is_right = writer.binary(Op::And, is_right, holds);
                results.extend(stmt.results());
            }
            Role::Deferred => continue,
        }
        // Copying the operations too leaves those that only a rare case needs in the branch.
        if role == Role::Speculated
            || matches!(stmt, Stmt::Inst(it) if it.op.effect() == Effect::Pure)
        {
            again.push(exact.stmt(writer.ids, stmt));
        }
    }
    let label = writer.ids.label();
    let give = |copy: &Copier| Stmt::Jump {
        label,
        args: results.iter().map(|&var: &Var| copy.value(var.into())).collect(),
    };
    again.push(give(&exact));
    let (condition, span) = (writer.emit(Op::Not, &[is_right], Type::Bool), writer.span);
    let body = vec![Stmt::If { condition, then: again, otherwise: Vec::new(), span }, give(&quick)];
    writer.out.push(Stmt::Block { label, results, body });
    let deferred = run.iter().filter(|(_, role)| *role == Role::Deferred);
    writer.out.extend(deferred.map(|&(stmt, _)| stmt.clone()));
}

/// Returns whether its results are right, given that its operands are.
fn write_quick_form(stmt: &Stmt, copy: &mut Copier, writer: &mut Writer) -> Value {
    let is_at_least = |writer: &mut Writer, least: f64, value: Value| {
        let size = writer.emit(Op::Abs, &[value], Type::F32);
        writer.test(Op::Le, Value::float(Type::F32, least), size)
    };
    if let Stmt::Inst(inst) = stmt
        && let [result] = inst.results[..]
    {
        let args = copy.operands(&inst.args);
        writer.span = inst.span;
        let known = match quick_form(inst) {
            Some(op) => {
                let value = writer.emit(op, &args, Type::F32);
                let least = if op == Op::QuickDiv { LEAST_QUOTIENT } else { LEAST_QUOTIENT.sqrt() };
                let mut holds = is_at_least(writer, least, value);
                if op == Op::QuickDiv {
                    let dividend_suits = is_at_least(writer, least, args[0]);
                    holds = writer.binary(Op::And, holds, dividend_suits);
                }
                Some((value, holds))
            }
            None if inst.op == Op::Unlikely => {
                Some((Value::FALSE, writer.emit(Op::Not, &args, Type::Bool)))
            }
            None => identity(inst.op, &args, result.ty).map(|value| (value, Value::TRUE)),
        };
        if let Some((value, holds)) = known {
            copy.values.insert(result, value);
            return holds;
        }
    }
    let copied = copy.stmt(writer.ids, stmt);
    writer.out.push(copied);
    Value::TRUE
}
