//! Rewrites a counted loop whose direction is unknown, or whose index may wrap past its end, to
//! count its iterations instead.

use super::{Emit, Writer};
use crate::ir::*;

pub(super) fn compute_trip_counts(region: &mut Region, ids: &mut Ids) {
    for mut stmt in std::mem::take(region) {
        stmt.regions_mut().for_each(|inner| compute_trip_counts(inner, ids));
        if let Stmt::Loop(repeat) = &mut stmt
            && let Some(old) = repeat.counter.filter(|counter| counter.stepping == Stepping::Any)
        {
            let (span, ty) = (repeat.span, old.index.ty);
            let mut before = Writer { ids, out: region, span };
            let stop = trip_count(old.bounds(), |op, args, ty| before.emit(op, args, ty));
            let (iteration, steps, distance) = (ids.var(Type::U64), ids.var(ty), ids.var(ty));
            let index = [
                Inst::new(Some(steps), Op::Cast, &[iteration.into()], span),
                Inst::new(Some(distance), Op::Mul, &[steps.into(), old.step], span),
                Inst::new(Some(old.index), Op::Add, &[old.start, distance.into()], span),
            ];
            repeat.body.splice(0..0, index.map(Stmt::Inst));
            let [start, step] = [0, 1].map(|value| Value::int(Type::U64, value));
            repeat.counter =
                Some(Counter { index: iteration, start, stop, step, stepping: Stepping::Up });
        }
        region.push(stmt);
    }
}
