//! Cuts a failing kernel down.

use std::collections::BTreeSet;

use super::tree::{Expr, Kernel, Op, Stmt};

/// A smaller kernel of which `fails` still holds.
pub fn shrink(mut kernel: Kernel, fails: impl Fn(&Kernel) -> bool) -> Kernel {
    loop {
        let (before, mut at) = (kernel.to_string(), 0);
        loop {
            let (mut smaller, mut skipped) = (kernel.clone(), at);
            if !cut(&mut smaller.body, &mut skipped) {
                break;
            }
            let mut used = BTreeSet::new();
            if is_closed(&mut smaller.body, BTreeSet::new(), &mut used) {
                sweep(&mut smaller.body, &used);
                if fails(&smaller) {
                    kernel = smaller;
                    continue;
                }
            }
            at += 1;
        }
        if kernel.to_string() == before {
            return kernel;
        }
    }
}

fn is_due(skipped: &mut usize) -> bool {
    *skipped = skipped.wrapping_sub(1);
    *skipped == usize::MAX
}

/// Makes the one change that comes after so many others, if there are that many.
fn cut(block: &mut Vec<Stmt>, skipped: &mut usize) -> bool {
    for at in (0..block.len()).rev() {
        if is_due(skipped) {
            block.remove(at);
            return true;
        } else if block[at].blocks_mut().iter_mut().any(|inner| cut(inner, skipped))
            || block[at].operands_mut().iter_mut().any(|expr| simplify(expr, skipped))
        {
            return true;
        }
    }
    false
}

fn simplify(expr: &mut Expr, skipped: &mut usize) -> bool {
    let mut is_number =
        !matches!(expr.op, Op::Store(_) | Op::StoreBlock(..) | Op::Assert | Op::Advance);
    expr.each(&mut |part| is_number &= !matches!(part.op, Op::Pointer(_)));
    let is_like = |arg: &&Expr| {
        arg.dtype == expr.dtype && arg.shape == expr.shape && !matches!(arg.op, Op::Literal(_))
    };
    let simpler = match expr.op {
        Op::Load(_) | Op::LoadBlock(..) => Vec::new(),
        _ if !is_number || expr.args.is_empty() => {
            return expr.args.iter_mut().any(|it| simplify(it, skipped));
        }
        _ => expr.args.iter().filter(is_like).cloned().collect(),
    };
    let constant = Expr::new(Op::Full(1.0), [], &expr.shape, expr.dtype);
    match [constant].into_iter().chain(simpler).find(|_| is_due(skipped)) {
        Some(new) => {
            *expr = new;
            true
        }
        None => expr.args.iter_mut().any(|arg| simplify(arg, skipped)),
    }
}

/// Whether each variable is assigned before it is used.
fn is_closed(block: &mut [Stmt], mut known: BTreeSet<usize>, used: &mut BTreeSet<usize>) -> bool {
    block.iter_mut().all(|stmt| {
        let mut holds = true;
        for expr in stmt.operands_mut() {
            expr.each(&mut |part| {
                if let Op::Variable(variable) = part.op {
                    used.insert(variable);
                    holds &= known.contains(&variable);
                }
            });
        }
        if let Stmt::Assign(variable, _) = stmt {
            known.insert(*variable);
        }
        let mut inside = known.clone();
        inside.extend(if let Stmt::For(index, ..) = stmt { Some(*index) } else { None });
        holds && stmt.blocks_mut().iter_mut().all(|inner| is_closed(inner, inside.clone(), used))
    })
}

fn sweep(block: &mut Vec<Stmt>, used: &BTreeSet<usize>) {
    block.retain(|stmt| !matches!(stmt, Stmt::Assign(variable, _) if !used.contains(variable)));
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|inner| sweep(inner, used));
}
