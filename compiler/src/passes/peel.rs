//! Writes out a `while` loop whose counter takes constant values up to the block's size, as the
//! doubling distance of a scan does. Each iteration keeps its test.

use chalco_contract::MAX_BLOCK_THREADS;
use rustc_hash::FxHashSet;

use super::copy::Copier;
use crate::analysis::effects::size;
use crate::ir::*;

const MOST_ITERATIONS: usize = 11;
const MOST_STATEMENTS: usize = 64;

pub(super) fn peel_loops(body: &mut Body) {
    let mut block_sizes = FxHashSet::default();
    each_inst(&body.statements, |inst| {
        block_sizes.extend(inst.results.iter().filter(|_| matches!(inst.op, Op::BlockDim(_))))
    });
    peel_in(&mut body.statements, &mut body.ids, &block_sizes);
}

fn peel_in(region: &mut Region, ids: &mut Ids, block_sizes: &FxHashSet<Var>) {
    region
        .iter_mut()
        .flat_map(Stmt::regions_mut)
        .for_each(|inner| peel_in(inner, ids, block_sizes));
    let Some(Stmt::Loop(repeat)) = region.last() else { return };
    let [Stmt::Inst(test), Stmt::If { condition, then: leave, .. }, ..] = &repeat.body[..] else {
        return;
    };
    let is_exit = matches!(leave[..], [Stmt::Jump { label, .. }] if label != repeat.label)
        && matches!(test.op, Op::Le | Op::Lt)
        && *condition == test.results[0].into()
        && test.args[0].is_among(block_sizes);
    let is_plain = repeat.counter.is_none()
        && size(&repeat.body) <= MOST_STATEMENTS
        && jumps_to(&repeat.body, repeat.label) == 1;
    let Some(iterations) = (is_exit && is_plain).then(|| most_iterations(repeat, test)).flatten()
    else {
        return;
    };
    let (mut out, mut copy, mut carried) = (Vec::new(), Copier::default(), repeat.init.clone());
    for iteration in 0..=iterations {
        copy.values.extend(repeat.params.iter().copied().zip(carried));
        if iteration == iterations {
            out.extend(copy.region(ids, repeat.body[..1].iter().chain(leave)));
            break;
        }
        let (label, body) = (copy.relabel(ids, repeat.label), copy.region(ids, &repeat.body));
        let results = copy.rename_all(ids, &repeat.params);
        carried = copy.operands(&Vec::from_iter(repeat.params.iter().map(|&it| it.into())));
        out.push(Stmt::Block { label, results, body });
    }
    region.pop();
    region.extend(out);
}

/// After how many iterations `test` holds for the largest block, and so for any.
fn most_iterations(repeat: &Loop, test: &Inst) -> Option<usize> {
    let next = match repeat.body.last()? {
        Stmt::Jump { label, args } if *label == repeat.label => args,
        _ => return None,
    };
    let largest = Value::int(Type::I32, MAX_BLOCK_THREADS.into());
    let mut carried = repeat.init.clone();
    (0..MOST_ITERATIONS).find(|_| {
        let values = repeat.params.iter().copied().zip(carried.iter().copied());
        let mut known = Copier::default();
        known.values.extend(values.filter(|(_, value)| value.as_const().is_some()));
        for stmt in &repeat.body {
            if let Stmt::Inst(Inst { op, args, results, .. }) = stmt
                && let [result] = results[..]
                && op.effect() == Effect::Pure
            {
                known
                    .values
                    .extend(evaluate(*op, &known.operands(args), result.ty).map(|it| (result, it)));
            }
        }
        carried = known.operands(next);
        evaluate(test.op, &[largest, known.value(test.args[1])], Type::Bool) == Some(Value::TRUE)
    })
}
