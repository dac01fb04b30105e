//! Makes the atomics of a derived kernel's version cheaper.

use super::lockstep::ALL_LANES;
use super::words::shuffle_words;
use crate::analysis::liveness::live_vars;
use crate::analysis::uniformity::Uniformity;
use crate::ir::*;
use crate::passes::{Emit, Writer};

/// Makes a load and a store of each atomic on an array whose elements each have one thread.
pub(in crate::passes) fn remove_atomics(region: &mut Region, ids: &mut Ids, owned: &[ArrayId]) {
    for mut stmt in std::mem::take(region) {
        stmt.regions_mut().for_each(|inner| remove_atomics(inner, ids, owned));
        if let Stmt::Inst(inst) = &mut stmt
            && let Op::Atomic((access, op)) = inst.op
            && owned.contains(&access.array)
        {
            let old = inst.results.remove(0);
            region.push(Stmt::Inst(Inst::new(
                Some(old),
                Op::Load(access),
                &inst.args[..2],
                inst.span,
            )));
            if op == AtomicOp::Add {
                inst.args[2] = Writer { ids, out: region, span: inst.span }.binary(
                    Op::Add,
                    old.into(),
                    inst.args[2],
                );
            }
            inst.op = Op::Store(access);
        }
        region.push(stmt);
    }
}

/// Where all threads may add to one element, as in a loop over all bodies, has a warp add up its terms first.
pub(in crate::passes) fn combine_atomics(interface: &Interface, body: &mut Body) {
    let (uniformity, live) =
        (Uniformity::of(interface, &body.statements), live_vars(&body.statements));
    let is_contended = |inst: &Inst| {
        matches!(inst.op, Op::Atomic((_, AtomicOp::Add)))
            && inst.results[0].ty.is_float()
            && !live.contains(&inst.results[0])
            && uniformity.is_uniform(inst.args[0])
    };
    combine(&mut body.statements, &mut body.ids, &is_contended);
    shuffle_words(&mut body.statements, &mut body.ids);
}

fn combine(region: &mut Region, ids: &mut Ids, is_contended: &dyn Fn(&Inst) -> bool) {
    for mut stmt in std::mem::take(region) {
        stmt.regions_mut().for_each(|inner| combine(inner, ids, is_contended));
        if let Stmt::Inst(inst) = &mut stmt
            && is_contended(inst)
        {
            // Lanes may be missing, or at another iteration. Then each adds for itself.
            let (span, [offset, guard, term]) = (inst.span, [0, 1, 2].map(|at| inst.args[at]));
            let mut to = Writer { ids, out: region, span };
            let here = to.emit(Op::ActiveMask, &[], Type::U32);
            let alike = to.emit(Op::Match, &[here, offset], Type::U32);
            let adding = to.emit(Op::Ballot, &[here, guard], Type::U32);
            let alike = to.binary(Op::And, alike, adding);
            let condition = to.test(Op::Eq, alike, ALL_LANES);
            let (label, results) = (ids.label(), vec![ids.var(Type::Bool), ids.var(term.ty())]);

            let (mut then, mut sum) = (Vec::new(), term);
            let mut to = Writer { ids, out: &mut then, span };
            for distance in [16, 8, 4, 2, 1].map(|it| Value::int(Type::U32, it)) {
                let other =
                    to.emit(Op::Shuffle(ShuffleMode::Xor), &[ALL_LANES, sum, distance], sum.ty());
                sum = to.binary(Op::Add, sum, other);
            }
            let lane = to.emit(Op::LaneId, &[], Type::I32);
            let is_first = to.test(Op::Eq, lane, Value::zero(Type::I32));
            then.push(Stmt::Jump { label, args: Values::from_slice(&[is_first, sum]) });
            let otherwise = vec![Stmt::Jump { label, args: Values::from_slice(&[guard, term]) }];
            (inst.args[1], inst.args[2]) = (results[0].into(), results[1].into());
            let body = vec![Stmt::If { condition, then, otherwise, span }];
            region.push(Stmt::Block { label, results, body });
        }
        region.push(stmt);
    }
}
