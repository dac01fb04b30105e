//! Joins, reorders and repeats operations, so that more loads are in flight and fewer registers are in use.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ir::*;
use crate::ir::Array;

/// What a thread may have on its way at once.
const MOST_BYTES: u32 = 256;

/// With fewer of a tile's elements in each thread, widening them again saves too little.
const LEAST_WIDENED: u32 = 16;

pub(super) fn schedule(program: &mut Program, arrays: &[Array]) {
    let uses = program.uses();
    let mut body = std::mem::take(&mut program.body);
    accumulate(&mut body, &uses, &mut FxHashSet::default());
    start_loads_early(&mut body, arrays, 32 * program.warps);
    widen_again(&mut body, program);
    program.body = body;
}

/// Turns `sums + dot(a, b)` into `dot(a, b, sums)`, as Triton does.
fn accumulate(region: &mut Region, uses: &[u32], zeros: &mut FxHashSet<Tile>) {
    let mut products = FxHashMap::<Tile, Inst>::default();
    for stmt in &mut region.statements {
        stmt.regions_mut().into_iter().for_each(|inner| accumulate(inner, uses, zeros));
        let Stmt::Inst(inst) = stmt else { continue };
        match inst.op {
            Op::Constant(constant) if constant.bits == 0 => zeros.extend(&inst.results),
            Op::Reindex(_) if zeros.contains(&inst.args[0]) => zeros.extend(&inst.results),
            Op::Dot(_) if zeros.contains(&inst.args[2]) && uses[inst.results[0].index()] == 1 => {
                products.insert(inst.results[0], inst.clone());
            }
            Op::Scalar(crate::ir::Op::Add) if inst.args[0].bits == inst.args[1].bits => {
                let product = |at: usize| Some((products.get(&inst.args[at])?, inst.args[1 - at]));
                if let Some((product, sums)) = product(1).or(product(0)) {
                    let args = [product.args[0], product.args[1], sums].into();
                    *inst = Inst { results: inst.results.clone(), args, ..product.clone() };
                }
            }
            _ => {}
        }
    }
}

/// Keeps 16-bit floats packed across each reduction, scan and store, which ends a *phase*.
fn widen_again(region: &mut Region, program: &mut Program) {
    // The phase in which each short tile was first widened, and what each wide one is made from.
    let (mut firsts, mut sources) = (FxHashMap::default(), FxHashMap::default());
    let (mut phase, mut renewed) = (0, FxHashMap::default());
    for mut stmt in std::mem::take(&mut region.statements) {
        stmt.regions_mut().into_iter().for_each(|inner| widen_again(inner, program));
        let Stmt::Inst(inst) = &mut stmt else {
            region.statements.push(stmt);
            continue;
        };
        for arg in &mut inst.args {
            let Some(&(short, half)) = sources.get(arg) else { continue };
            let Some(way) = u32::checked_sub(phase, *firsts.entry(short).or_insert(phase) + 1)
            else {
                continue;
            };
            *arg = *renewed.entry((short, half)).or_insert_with(|| {
                let (wide, op) = (program.like(*arg), Op::WidenAgain(half, way));
                region.statements.push(Stmt::Inst(Inst::new(Some(wide), op, &[short], inst.span)));
                wide
            });
        }
        match inst.op {
            Op::Widen(half) if 1 << inst.args[0].bits >= LEAST_WIDENED * 32 * program.warps => {
                sources.insert(inst.results[0], (inst.args[0], half));
            }
            Op::Reduce(..) | Op::Scan(..) | Op::Store(_) => {
                phase += 1;
                renewed.clear();
            }
            _ => {}
        }
        region.statements.push(stmt);
    }
}

/// Moves a load above the reductions and scans that come between it and the load before.
fn start_loads_early(region: &mut Region, arrays: &[Array], threads: u32) {
    // Where a load could go, and the bytes that are in flight there.
    let mut place: Option<(usize, u32)> = None;
    for at in 0..region.statements.len() {
        let stmt = &mut region.statements[at];
        stmt.regions_mut().into_iter().for_each(|inner| start_loads_early(inner, arrays, threads));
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
