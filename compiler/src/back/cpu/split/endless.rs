//! Makes a loop that can never end report a deadlock.
//!
//! In a body that is split, only a loop's own variables decide when it ends. So if they come back to
//! earlier values, it never will.

use super::each_region;
use crate::analysis::influence;
use crate::ir::*;
use crate::passes::{Emit, Writer};

/// The site of the check that reports it.
pub(in crate::back::cpu) const DEADLOCK: u32 = u32::MAX;
/// The variables are copied once in so many iterations, and compared with that copy in each.
const LONGEST_CYCLE: i128 = 64;

pub(super) fn watch_endless_loops(body: &mut Region, ids: &mut Ids) {
    each_stmt_mut(body, &mut |stmt| match stmt {
        Stmt::Loop(repeat) if !repeat.finite && repeat.counter.is_none() => watch(repeat, ids),
        _ => {}
    });
}

fn watch(repeat: &mut Loop, ids: &mut Ids) {
    let (deciding, count) = (influence::deciding(repeat), ids.var(Type::U32));
    let state = repeat.params.iter().enumerate().filter(|(_, param)| deciding.contains(param));
    let state = Vec::from_iter(state.map(|(at, &param)| (at, param, ids.var(param.ty))));
    let copies = state.iter().map(|&(_, _, copy)| copy);
    for var in copies.chain([count]) {
        repeat.params.push(var);
        repeat.init.push(Value::zero(var.ty));
    }

    let (label, span, zero) = (repeat.label, repeat.span, Value::zero(Type::U32));
    each_region(&mut repeat.body, &mut |out| {
        let goes_on =
            |stmt: &mut Stmt| matches!(stmt, Stmt::Jump { label: to, .. } if *to == label);
        let Some(Stmt::Jump { mut args, .. }) = out.pop_if(goes_on) else { return };
        let mut writer = Writer { ids, out, span };
        let phase = writer.binary(Op::And, count.into(), Value::int(Type::U32, LONGEST_CYCLE - 1));
        let (is_due, mut moves) = (writer.test(Op::Eq, phase, zero), Value::FALSE);
        for &(at, param, copy) in &state {
            let copy = writer.emit(Op::Select, &[is_due, param.into(), copy.into()], param.ty);
            let [old, new] = [copy, args[at]].map(|value| bits(&mut writer, value));
            let differs = writer.test(Op::Ne, old, new);
            moves = writer.binary(Op::Or, moves, differs);
            args.push(copy);
        }
        args.push(writer.binary(Op::Add, count.into(), Value::int(Type::U32, 1)));
        let unused = Value::i64(0);
        out.push(Stmt::Inst(Inst::new(None, Op::Check(DEADLOCK), &[moves, unused, unused], span)));
        out.push(Stmt::Jump { label, args });
    });
}

fn bits(writer: &mut Writer, value: Value) -> Value {
    let ty = value.ty();
    if ty.is_float() { writer.emit(Op::Bitcast, &[value], ty.unsigned()) } else { value }
}
