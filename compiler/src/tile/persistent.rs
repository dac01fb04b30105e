//! Makes a block run many programs in turn, so that its producer loads for the next while the consumers
//! finish this one.
//!
//! Block `b` of `n` takes the programs `b`, `b + n` and so on, counted with x fastest. That is as good as
//! the card's own order only if all programs have the same work.

use super::dce::remove_dead_code;
use super::ir::*;
use super::writer::Writer;
use crate::ir::{self, Axis, Condition, Term, Type, Uniform};
use crate::source::Span;

/// Whether every program makes the same number of loads, to judge by the producer's part.
pub(super) fn is_even(producer: &Program) -> bool {
    let mut control = producer.clone();
    control.body.each_inst_mut(&mut |inst| {
        if matches!(inst.op, Op::Prefetch(..)) {
            inst.args.clear();
        }
    });
    remove_dead_code(&mut control);
    !control.body.any_inst(|it| matches!(it.op, Op::Exit | Op::Scalar(ir::Op::BlockIdx(_))))
}

/// Not if a combining function asks for the program's place, since that can use no tile from outside.
pub(super) fn is_possible(program: &Program) -> bool {
    let asks = |it: &Inst| matches!(it.op, Op::Scalar(ir::Op::BlockIdx(_) | ir::Op::GridDim(_)));
    !program.body.any_inst(|inst| inst.combining().iter().any(asks))
}

/// The programs are counted in 32 bits.
pub(super) fn condition() -> Condition {
    let all = Term { coefficient: -1, factors: Axis::ALL.map(Uniform::GridDim).into() };
    Condition::AnyOf(vec![vec![Term { coefficient: i32::MAX.into(), factors: Vec::new() }, all]])
}

/// `words` have the launch's programs along each axis.
pub(super) fn loop_over_programs(program: &mut Program, words: [u32; 3]) {
    let mut body = std::mem::take(&mut program.body);
    let (mut write, mut before, mut top) =
        (Writer { program, span: Span::default() }, Vec::new(), Vec::new());
    let mut given = |op| {
        let signed = write.scalar(&mut before, op, &[], Type::I32);
        write.scalar(&mut before, ir::Op::Cast, &[signed], Type::U32)
    };
    let [first, blocks] = [ir::Op::BlockIdx(Axis::X), ir::Op::GridDim(Axis::X)].map(&mut given);
    let [width, height, depth] = words.map(ir::Op::Param).map(given);
    let (one, index) =
        (write.constant(&mut before, Type::U32, 1), write.program.tile(Type::U32, 0, 0));
    let mut apply = |out: &mut _, op, a, b| write.define(out, op, &[a, b], Type::U32);
    let [add, sub, mul] = [ir::Op::Add, ir::Op::Sub, ir::Op::Mul].map(|op| move || Op::Scalar(op));

    let layer = apply(&mut before, mul(), width, height);
    let all = apply(&mut before, mul(), layer, depth);
    let left = apply(&mut before, sub(), all, first);
    let later = apply(&mut before, sub(), left, one);
    let more = apply(&mut before, Op::Quotient, later, blocks);
    let count = apply(&mut before, add(), more, one);

    let passed = apply(&mut top, mul(), index, blocks);
    let number = apply(&mut top, add(), first, passed);
    let row = apply(&mut top, Op::Quotient, number, width);
    let place =
        [(Op::Remainder, number, width), (Op::Remainder, row, height), (Op::Quotient, row, height)];
    let place = place.map(|(op, a, b)| apply(&mut top, op, a, b));
    let place = place.map(|it| write.scalar(&mut top, ir::Op::Cast, &[it], Type::I32));
    write.perform(&mut top, Op::Program, &place);
    body.each_inst_mut(&mut |inst| match inst.op {
        Op::Scalar(ir::Op::BlockIdx(axis)) => {
            inst.op = Op::Scalar(ir::Op::Cast);
            inst.args.push(place[axis as usize]);
        }
        Op::Scalar(ir::Op::GridDim(axis)) => {
            inst.op = Op::Scalar(ir::Op::Param(words[axis as usize]))
        }
        _ => {}
    });
    body.statements.splice(..0, top);
    let (params, init, results, span) = Default::default();
    let control = Control::Counted { index, count, stages: None };
    before.push(Stmt::Loop(Box::new(Loop { control, params, init, body, results, span })));
    program.body.statements = before;
}
