//! Removes the tiles that no effect depends on. A load that nothing uses goes too, with its check.

use super::ir::*;

pub(super) fn remove_dead_code(program: &mut Program) {
    let mut sources = vec![Tiles::new(); program.tiles as usize];
    let mut pending = Vec::new();
    program.body.each_stmt(&mut |stmt| match stmt {
        Stmt::Inst(inst) if has_effect(inst) => pending.extend(&inst.args),
        Stmt::Inst(inst) => {
            inst.results.iter().for_each(|result| sources[result.index()] = inst.args.clone());
        }
        Stmt::If { condition, arms, results, .. } => {
            pending.push(*condition);
            for (result, &given) in arms.iter().flat_map(|arm| results.iter().zip(&arm.yields)) {
                sources[result.index()].push(given);
            }
        }
        Stmt::Loop(repeat) => {
            pending.push(match &repeat.control {
                Control::Counted { count, .. } => *count,
                Control::While(test) => test.yields[0],
            });
            for (at, &param) in repeat.params.iter().enumerate() {
                sources[param.index()].extend([repeat.init[at], repeat.body.yields[at]]);
                sources[repeat.results[at].index()].push(param);
            }
        }
    });
    let mut live = vec![false; sources.len()];
    while let Some(tile) = pending.pop() {
        if !std::mem::replace(&mut live[tile.index()], true) {
            pending.extend(&sources[tile.index()]);
        }
    }
    sweep(&mut program.body, &live);
    if prune(&mut program.body) {
        remove_dead_code(program);
    }
}

/// Removes the branches and counted loops that are left with nothing. Returns whether there were any.
fn prune(region: &mut Region) -> bool {
    let mut found = false;
    region.statements.retain_mut(|stmt| {
        stmt.regions_mut().into_iter().for_each(|inner| found |= prune(inner));
        let is_empty = !matches!(stmt, Stmt::Inst(_))
            && !stmt.is_while()
            && stmt.results().is_empty()
            && stmt.regions().iter().all(|inner| inner.statements.is_empty());
        found |= is_empty;
        !is_empty
    });
    found
}

fn has_effect(inst: &Inst) -> bool {
    inst.results.is_empty() || matches!(inst.op, Op::Atomic(..))
}

fn sweep(region: &mut Region, live: &[bool]) {
    let keep = |tiles: &mut Vec<Tile>, deciding: &[Tile]| {
        let mut deciding = deciding.iter();
        tiles.retain(|_| deciding.next().is_some_and(|tile| live[tile.index()]));
    };
    region.statements.retain_mut(|stmt| {
        stmt.regions_mut().into_iter().for_each(|inner| sweep(inner, live));
        match stmt {
            Stmt::Inst(inst) => {
                if let Op::Atomic(_, _, ordering) = &mut inst.op
                    && !inst.results.iter().any(|tile| live[tile.index()])
                {
                    // Nothing can depend on what it saw.
                    (ordering.acquires, inst.results) = (false, Default::default());
                }
                return has_effect(inst) || inst.results.iter().any(|tile| live[tile.index()]);
            }
            Stmt::If { arms, results, .. } => {
                arms.iter_mut().for_each(|arm| keep(&mut arm.yields, results));
                results.retain(|tile| live[tile.index()]);
            }
            Stmt::Loop(repeat) => {
                let Loop { params, init, body, results, .. } = &mut **repeat;
                [init, &mut body.yields, results].into_iter().for_each(|it| keep(it, params));
                params.retain(|tile| live[tile.index()]);
            }
        }
        true
    });
}
