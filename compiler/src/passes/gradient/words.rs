//! A float that is shuffled stays a float until it has been differentiated.

use crate::ir::*;
use crate::passes::{Emit, Writer};

/// Makes each shuffle of a float one of its words.
pub(super) fn shuffle_words(region: &mut Region, ids: &mut Ids) {
    for mut stmt in std::mem::take(region) {
        stmt.regions_mut().for_each(|inner| shuffle_words(inner, ids));
        if let Stmt::Inst(inst @ Inst { op: Op::Shuffle(_), .. }) = &mut stmt
            && let [mask, value, lane] = inst.args[..]
            && value.ty().is_float()
        {
            let (ty, mut to) =
                (value.ty().unsigned(), Writer { ids, out: region, span: inst.span });
            let (bits, mut whole) = (to.emit(Op::Bitcast, &[value], ty), Value::zero(ty));
            for shift in (0..ty.bits()).step_by(32).map(|it| Value::int(Type::U32, it.into())) {
                let shifted = to.binary(Op::Shr, bits, shift);
                let word = to.emit(Op::Cast, &[shifted], Type::U32);
                let word = to.emit(inst.op, &[mask, word, lane], Type::U32);
                let widened = to.emit(Op::Cast, &[word], ty);
                let placed = to.binary(Op::Shl, widened, shift);
                whole = to.binary(Op::Or, whole, placed);
            }
            (inst.op, inst.args) = (Op::Bitcast, Values::from_slice(&[whole]));
        }
        region.push(stmt);
    }
}
