//! Works out which launches of `threads` suit a kernel, and keeps their surplus threads from running.
//!
//! `threads(100)` starts whole blocks. The launch passes how many threads too many the last block
//! has along each axis, and those end at once. A kernel that relies on whole blocks keeps them all.

use rustc_hash::FxHashMap;

use super::{Emit, Writer};
use crate::ir::*;
use crate::source::Span;

/// Completes what the front end has found of a kernel's shape.
pub(super) fn describe(shape: &mut LaunchShape, kernel: &[Stmt]) {
    let sized = axes_with_size_read(kernel);
    // A kernel that reads the size along an axis can stride over it, so one thread there will do.
    let is_needed = |&axis: &usize| {
        !sized[axis] && any_inst(kernel, |inst| inst.op == Op::BlockIdx(Axis::ALL[axis]))
    };
    shape.most_axes = shape.most_axes.max(1);
    shape.least_axes = (0..shape.most_axes).rfind(is_needed).map_or(1, |axis| axis + 1);
    shape.is_exact = sized == [false; 3] && !any_inst(kernel, |inst| inst.op.is_collective());
}

/// Adds the words that [`end_surplus_threads`] reads.
pub(super) fn add_surplus_words(interface: &mut Interface) {
    let shape = &mut interface.shape;
    let surplus = |axis: &Axis| Word {
        name: format!("surplus_{}", axis.name()),
        kind: WordKind::Scalar(Type::I32),
    };
    shape.first_surplus = interface.words.len() as u32;
    interface.words.extend(shape.exact_axes().iter().map(surplus));
}

/// The axes whose `gridDim` is read, or whose `blockDim` does more than scale their `blockIdx`.
fn axes_with_size_read(kernel: &[Stmt]) -> [bool; 3] {
    // The variables that are a multiple of a `BlockIdx` or a `BlockDim`, and of which.
    let (mut multiples, mut is_read) = (FxHashMap::<Value, Op>::default(), [false; 3]);
    each_stmt(kernel, &mut |stmt| {
        let mut factors = Vec::new();
        stmt.each_operand(|operand| factors.extend(multiples.get(&operand).copied()));
        let op = if let Stmt::Inst(inst) = stmt { Some(inst.op) } else { None };
        match (op, &factors[..]) {
            (Some(Op::GridDim(axis)), _) => is_read[axis as usize] = true,
            (Some(factor @ (Op::BlockIdx(_) | Op::BlockDim(_))), _)
            | (Some(Op::Cast | Op::Mul | Op::Shl), &[factor]) => {
                multiples.insert(stmt.results()[0].into(), factor);
            }
            (
                Some(Op::Mul),
                [Op::BlockIdx(a), Op::BlockDim(b)] | [Op::BlockDim(a), Op::BlockIdx(b)],
            ) if a == b => {}
            _ => {
                for factor in factors {
                    if let Op::BlockDim(axis) = factor {
                        is_read[axis as usize] = true;
                    }
                }
            }
        }
    });
    is_read
}

/// Starts the body with the test that ends a surplus thread. It comes after range analysis, which
/// has no use for it.
pub(super) fn end_surplus_threads(interface: &Interface, body: &mut Body) {
    let (axes, span) = (interface.shape.exact_axes(), Span::default());
    let mut kernel = Vec::new();
    let mut start = Writer { ids: &mut body.ids, out: &mut kernel, span };
    let mut condition = None;
    for (word, &axis) in (interface.shape.first_surplus..).zip(axes) {
        let [block, blocks, thread, threads, surplus] = [
            Op::BlockIdx(axis),
            Op::GridDim(axis),
            Op::ThreadIdx(axis),
            Op::BlockDim(axis),
            Op::Param(word),
        ]
        .map(|op| start.emit(op, &[], Type::I32));
        let here = if axis == Axis::X {
            let last = start.binary(Op::Sub, blocks, Value::int(Type::I32, 1));
            let wanted = start.binary(Op::Sub, threads, surplus);
            let (is_last, is_late) =
                (start.test(Op::Eq, block, last), start.test(Op::Le, wanted, thread));
            start.binary(Op::And, is_last, is_late)
        } else {
            // Along these axes a position has only 26 bits.
            let [before, all] = [block, blocks].map(|it| start.binary(Op::Mul, it, threads));
            let (position, wanted) =
                (start.binary(Op::Add, before, thread), start.binary(Op::Sub, all, surplus));
            start.test(Op::Le, wanted, position)
        };
        condition = Some(condition.map_or(here, |before| start.binary(Op::Or, before, here)));
    }
    let Some(condition) = condition else { return };
    let label = body.ids.label();
    let end = Stmt::Jump { label, args: Values::new() };
    kernel.push(Stmt::If { condition, then: vec![end.clone()], otherwise: Vec::new(), span });
    kernel.append(&mut body.statements);
    kernel.extend((!diverges(&kernel)).then_some(end));
    body.statements.push(Stmt::Block { label, results: Vec::new(), body: kernel });
}
