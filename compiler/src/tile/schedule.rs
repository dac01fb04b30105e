//! Moves a load above the reductions and scans that come between it and the load before, so that both
//! are in flight together.

use rustc_hash::FxHashSet;

use super::ir::*;
use crate::ir::Array;

/// What a thread may have on its way at once.
const MOST_BYTES: u32 = 256;

pub(super) fn start_loads_early(program: &mut Program, arrays: &[Array]) {
    rewrite(&mut program.body, arrays, 32 * program.warps);
}

fn rewrite(region: &mut Region, arrays: &[Array], threads: u32) {
    // Where a load could go, and the bytes that are in flight there.
    let mut place: Option<(usize, u32)> = None;
    for at in 0..region.statements.len() {
        let stmt = &mut region.statements[at];
        stmt.regions_mut().into_iter().for_each(|inner| rewrite(inner, arrays, threads));
        place = match stmt {
            Stmt::Inst(Inst { op: Op::Load(memory), results, .. }) => {
                let bytes = (results[0].ty.bytes() << results[0].bits) / threads;
                let is_constant = !arrays[memory.array.0 as usize].is_writable();
                let room = place.filter(|place| is_constant && place.1 + bytes <= MOST_BYTES);
                let moved = room.and_then(|(first, earlier)| {
                    Some((first + lift(&mut region.statements[first..=at])?, earlier + bytes))
                });
                moved.or(Some((at + 1, bytes)))
            }
            Stmt::Inst(Inst { op: Op::Reduce(..) | Op::Scan(..), .. }) => place,
            Stmt::Inst(inst) if inst.op.is_pure() => place,
            _ => None,
        };
    }
}

/// Puts the last statement first, after what it needs, if that is all pure. Returns their count.
fn lift(statements: &mut [Stmt]) -> Option<usize> {
    let (last, others) = statements.split_last()?;
    let mut needed = FxHashSet::from_iter(last.results().iter().copied().chain(last.operands()));
    let is_among = |stmt: &Stmt, needed: &FxHashSet<Tile>| {
        stmt.results().iter().any(|result| needed.contains(result))
    };
    for stmt in others.iter().rev() {
        match stmt {
            _ if !is_among(stmt, &needed) => {}
            Stmt::Inst(inst) if inst.op.is_pure() => needed.extend(&inst.args),
            _ => return None,
        }
    }
    statements.sort_by_key(|stmt| !is_among(stmt, &needed));
    Some(statements.partition_point(|stmt| is_among(stmt, &needed)))
}
