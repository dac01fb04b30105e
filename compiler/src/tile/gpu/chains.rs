//! How products depend on each other, and on their loops.

use rustc_hash::FxHashSet;

use crate::tile::ir::*;

/// `depths` has, for each tile, the loops that it changes in.
pub(super) fn find_invariant_a(
    region: &Region,
    depth: u32,
    depths: &mut [u32],
    found: &mut FxHashSet<Tile>,
) {
    for stmt in &region.statements {
        let mut own = depth;
        match stmt {
            Stmt::Inst(inst) if inst.op.is_pure() => {
                own = inst.args.iter().map(|arg| depths[arg.index()]).max().unwrap_or(0);
            }
            Stmt::Inst(Inst { op: Op::Dot(_), args, results, .. }) => {
                found.extend((depths[args[0].index()] < depth).then_some(results[0]));
            }
            Stmt::Loop(repeat) => {
                repeat.params.iter().for_each(|param| depths[param.index()] = depth + 1);
                if let Control::Counted { index, .. } = repeat.control {
                    depths[index.index()] = depth + 1;
                }
            }
            _ => {}
        }
        let inner = depth + u32::from(matches!(stmt, Stmt::Loop(_)));
        stmt.regions().into_iter().for_each(|it| find_invariant_a(it, inner, depths, found));
        stmt.results().iter().for_each(|result| depths[result.index()] = own);
    }
}

pub(super) fn accumulators(program: &Program) -> FxHashSet<Tile> {
    let (uses, mut carried) = (program.uses(), Vec::new());
    program.body.each_stmt(&mut |stmt| {
        let Stmt::Loop(repeat) = stmt else { return };
        for inner in &repeat.body.statements {
            if let Stmt::Inst(Inst { op: Op::Dot(_), args, results, .. }) = inner
                && let Some(at) = repeat.params.iter().position(|&param| param == args[2])
                && repeat.body.yields[at] == results[0]
            {
                carried.push([args[2], results[0]]);
            }
        }
    });
    let is_alone = |pair: &[Tile; 2]| pair.iter().all(|tile| uses[tile.index()] == 1);
    carried.into_iter().filter(is_alone).map(|[_, result]| result).collect()
}

/// Whether one product's sums lead to the first operand of another.
pub(super) fn has_chained_products(program: &Program) -> bool {
    let (mut is_from_product, mut found) = (vec![false; program.tiles as usize], false);
    program.body.each_inst(&mut |inst| {
        let is_product = matches!(inst.op, Op::Dot(_));
        found |= is_product && is_from_product[inst.args[0].index()];
        if is_product
            || inst.op.is_elementwise() && inst.args.iter().any(|arg| is_from_product[arg.index()])
        {
            is_from_product[inst.results[0].index()] = true;
        }
    });
    found
}
