//! Makes the atomics of a derived kernel's version cheaper.

use chalco_contract::flags;

use super::flag_word;
use super::lockstep::ALL_LANES;
use super::words::shuffle_words;
use crate::analysis::effects::exits;
use crate::analysis::liveness::live_vars;
use crate::analysis::range::Findings;
use crate::analysis::uniformity::Uniformity;
use crate::ir::*;
use crate::passes::{Emit, Writer};

/// The most atomics that a warp adds up together. Their terms stay in registers until then.
const LARGEST_GROUP: usize = 32;

/// Makes a load and a store of each atomic on an array whose elements each have one thread.
///
/// The launch may say that derivatives are zeros, so that an element's first load is needless. It may also
/// ask to keep them, if nothing here would read what is stored.
pub(in crate::passes) fn remove_atomics(
    interface: &Interface,
    region: &mut Region,
    ids: &mut Ids,
    findings: &Findings,
) {
    for mut stmt in std::mem::take(region) {
        stmt.regions_mut().for_each(|inner| remove_atomics(interface, inner, ids, findings));
        if let Stmt::Inst(inst) = &mut stmt
            && let Op::Atomic((access, op)) = inst.op
            && findings.owned.contains(&access.array)
        {
            let (old, mut to) =
                (inst.results.remove(0), Writer { ids, out: region, span: inst.span });
            let is_shadow = interface.floats.iter().all(|it| it.0 != access.array);
            let mut unless = |flag, applies: bool| {
                if !is_shadow || !applies {
                    return inst.args[1];
                }
                let word = flag_word(interface, access.array, flag);
                let is_set = to.emit(Op::Param(word), &[], Type::Bool);
                let is_clear = to.unary(Op::Not, is_set);
                to.binary(Op::And, inst.args[1], is_clear)
            };
            let loads = unless(flags::IS_ZERO, findings.first_touches.contains(&old));
            let is_last = op == AtomicOp::Exchange && findings.taken_once.contains(&access.array);
            inst.args[1] = unless(flags::IS_KEPT, is_last);
            to.push(Some(old), Op::Load(access), &[inst.args[0], loads]);
            if op == AtomicOp::Add {
                inst.args[2] = to.binary(Op::Add, old.into(), inst.args[2]);
            }
            inst.op = Op::Store(access);
        }
        region.push(stmt);
    }
}

/// Where all threads may add to one element, as in a loop over all bodies, has a warp add up its terms first.
/// It puts off such atomics as long as it can, since several together need few more shuffles than one.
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
    let mut waiting = Vec::<Inst>::new();
    for mut stmt in std::mem::take(region) {
        stmt.regions_mut().for_each(|inner| combine(inner, ids, is_contended));
        if let Stmt::Inst(inst) = &stmt
            && is_contended(inst)
        {
            waiting.push(inst.clone());
            continue;
        }
        let alone = std::slice::from_ref(&stmt);
        let is_touched = |inst: &Inst| waiting.iter().any(|it| it.op.array() == inst.op.array());
        if !waiting.is_empty()
            && (waiting.len() >= LARGEST_GROUP / 2
                || !exits(alone).is_empty()
                || any_stmt(alone, |it| matches!(it, Stmt::Loop(_)))
                || any_inst(alone, |it| it.op.is_sync_point() || is_touched(it)))
        {
            write_groups(&mut waiting, region, ids);
        }
        region.push(stmt);
    }
    write_groups(&mut waiting, region, ids);
}

fn write_groups(waiting: &mut Vec<Inst>, out: &mut Region, ids: &mut Ids) {
    let kind = |inst: &Inst| (inst.op.array(), inst.args[0].ty(), inst.args[2].ty());
    while let Some((first, span)) = waiting.first().map(|it| (kind(it), it.span)) {
        let group = waiting.extract_if(.., |it| kind(it) == first).take(LARGEST_GROUP);
        let (group, mut to) = (Vec::from_iter(group), Writer { ids, out, span });
        // Lanes may be missing, or at another iteration. Then each adds for itself.
        let (here, mut alike) = (to.emit(Op::ActiveMask, &[], Type::U32), ALL_LANES);
        for (at, inst) in group.iter().enumerate() {
            if group[..at].iter().all(|earlier| earlier.args[0] != inst.args[0]) {
                let same = to.emit(Op::Match, &[here, inst.args[0]], Type::U32);
                alike = to.binary(Op::And, alike, same);
            }
        }
        let guard = group.iter().fold(Value::TRUE, |all, it| to.binary(Op::And, all, it.args[1]));
        let adding = to.emit(Op::Ballot, &[here, guard], Type::U32);
        let alike = to.binary(Op::And, alike, adding);
        let (condition, mut then) = (to.test(Op::Eq, alike, ALL_LANES), Vec::new());
        add_across_lanes(&group, &mut Writer { ids, out: &mut then, span });
        let otherwise = group.into_iter().map(Stmt::Inst).collect();
        out.push(Stmt::If { condition, then, otherwise, span });
    }
}

/// At each step half of the lanes take over one sum of a pair, and half the other. In the end each sum
/// is in a lane of its own, and one atomic adds them all.
fn add_across_lanes(group: &[Inst], to: &mut Writer) {
    let access = group[0].op.access().expect("it is an atomic");
    let displaced = |inst: &Inst| {
        let displacement = inst.op.access().map_or(0, |it| it.displacement);
        [to.with(Op::Add, inst.args[0], displacement.into()), inst.args[2]]
    };
    let (mut sums, mut guard) = (Vec::from_iter(group.iter().map(displaced)), Value::TRUE);
    let (lane, ty) = (to.emit(Op::LaneId, &[], Type::I32), sums[0][1].ty());
    for distance in [16, 8, 4, 2, 1] {
        let bit = to.with(Op::And, lane, distance);
        let is_lower = to.test(Op::Eq, bit, Value::zero(Type::I32));
        if sums.len() == 1 {
            guard = to.binary(Op::And, guard, is_lower);
        }
        let merge = |pair: &[[Value; 2]]| {
            let [offset, term] = pair[0];
            let [other_offset, other] = pair.get(1).copied().unwrap_or([offset, Value::zero(ty)]);
            let (kept, sent) = (to.select(is_lower, term, other), to.select(is_lower, other, term));
            let args = [ALL_LANES, sent, Value::int(Type::U32, distance)];
            let received = to.emit(Op::Shuffle(ShuffleMode::Xor), &args, ty);
            [to.select(is_lower, offset, other_offset), to.binary(Op::Add, kept, received)]
        };
        sums = sums.chunks(2).map(merge).collect();
    }
    let add = Op::Atomic((Access::plain(access.array), AtomicOp::Add));
    to.emit(add, &[sums[0][0], guard, sums[0][1]], ty);
}
