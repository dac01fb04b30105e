//! Carries a scalar through a loop in place of a tile to which the loop only adds scalars.
//!
//! After `pointers += BLOCK`, the tile is then its first value plus that scalar. It needs no
//! registers or layout of its own, and a later iteration's is easy to find.

use rustc_hash::FxHashMap;

use super::ir::*;
use crate::ir::{self, Const};

pub(super) fn carry_scalars(program: &mut Program) {
    let mut body = std::mem::take(&mut program.body);
    rewrite(&mut body, program);
    program.body = body;
}

fn rewrite(region: &mut Region, program: &mut Program) {
    for mut stmt in std::mem::take(&mut region.statements) {
        stmt.regions_mut().into_iter().for_each(|inner| rewrite(inner, program));
        let mut after = Vec::new();
        if let Stmt::Loop(repeat) = &mut stmt
            && matches!(repeat.control, Control::Counted { .. })
        {
            for at in 0..repeat.params.len() {
                if let Some(addends) = addends(repeat, at) {
                    after.push(replace(repeat, at, &addends, &mut region.statements, program));
                }
            }
        }
        region.statements.push(stmt);
        region.statements.extend(after);
    }
}

/// The scalars that an iteration adds to an integer tile, if it does nothing else to it.
fn addends(repeat: &Loop, at: usize) -> Option<Vec<Tile>> {
    let (param, mut tile) = (repeat.params[at], repeat.body.yields[at]);
    if param.bits == 0 || !param.ty.is_integer() || param.ty.bytes() < 4 {
        return None;
    }
    let sums: FxHashMap<_, _> = (repeat.body.statements.iter())
        .filter_map(|stmt| match stmt {
            Stmt::Inst(Inst { op: Op::Scalar(ir::Op::Add), results, args, .. }) => {
                Some((results[0], [args[0], args[1]]))
            }
            _ => None,
        })
        .collect();
    let mut addends = Vec::new();
    while tile != param {
        let [a, b] = *sums.get(&tile)?;
        let (rest, addend) = if a.bits == 0 { (b, a) } else { (a, b) };
        addends.push(Some(addend).filter(|it| it.bits == 0)?);
        tile = rest;
    }
    Some(addends)
}

/// Returns the statement that defines the old result.
fn replace(
    repeat: &mut Loop,
    at: usize,
    addends: &[Tile],
    before: &mut Vec<Stmt>,
    program: &mut Program,
) -> Stmt {
    let (ty, span) = (repeat.params[at].ty, repeat.span);
    let sum =
        |result, a, b| Stmt::Inst(Inst::new(Some(result), Op::Scalar(ir::Op::Add), &[a, b], span));
    let [zero, param, result] = [(); 3].map(|()| program.tile(ty, 0, 0));
    before.push(Stmt::Inst(Inst::new(
        Some(zero),
        Op::Constant(Const::from_bits(ty, 0)),
        &[],
        span,
    )));
    let first = std::mem::replace(&mut repeat.init[at], zero);
    let old = std::mem::replace(&mut repeat.params[at], param);
    repeat.body.statements.insert(0, sum(old, first, param));
    repeat.body.yields[at] = addends.iter().fold(param, |total, &addend| {
        let next = program.like(param);
        repeat.body.statements.push(sum(next, total, addend));
        next
    });
    sum(std::mem::replace(&mut repeat.results[at], result), first, result)
}
