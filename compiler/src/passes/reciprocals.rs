//! Shares one reciprocal among neighbouring f32 divisions by the same number.
//!
//! With `r` the correctly rounded `1 / b` and `q = a * r`, `fma(fma(-b, q, a), r, q)` is the
//! correctly rounded `a / b`, as Markstein showed, unless something overflows or underflows.
//! Operands of extreme size, and zeros, are divided as before.

use super::copy::{Copier, Writer};
use crate::ir::*;

const FEWEST_DIVISIONS: usize = 3;
/// Between this and its reciprocal, every intermediate value is a normal number.
const LARGEST_OPERAND: f64 = (1u64 << 50) as f64;

pub(super) fn share_reciprocals(region: &mut Region, ids: &mut Ids) {
    region.iter_mut().flat_map(Stmt::regions_mut).for_each(|inner| share_reciprocals(inner, ids));
    let mut run: Vec<Inst> = Vec::new();
    for stmt in std::mem::take(region) {
        let joins = |inst: &Inst| {
            run.iter().all(|earlier| {
                earlier.args[1] == inst.args[1] && inst.args[0] != earlier.results[0].into()
            })
        };
        if !matches!(&stmt, Stmt::Inst(inst) if is_division(inst) && joins(inst)) {
            write(std::mem::take(&mut run), region, ids);
        }
        match stmt {
            Stmt::Inst(inst) if is_division(&inst) => run.push(inst),
            other => region.push(other),
        }
    }
    write(run, region, ids);
}

pub(super) fn is_division(inst: &Inst) -> bool {
    inst.op == Op::Div && inst.results[0].ty == Type::F32
}

fn write(run: Vec<Inst>, out: &mut Region, ids: &mut Ids) {
    if run.len() < FEWEST_DIVISIONS {
        return out.extend(run.into_iter().map(Stmt::Inst));
    }
    let (divisor, span) = (run[0].args[1], run[0].span);
    let mut writer = Writer { ids, out, span };
    let reciprocal = writer.binary(Op::Div, Value::float(Type::F32, 1.0), divisor);
    let (negated, size) =
        (writer.emit(Op::Neg, &[divisor], Type::F32), writer.emit(Op::Abs, &[divisor], Type::F32));
    let (mut least, mut greatest, mut quick) = (size, size, Values::new());
    for dividend in run.iter().map(|inst| inst.args[0]) {
        let size = writer.emit(Op::Abs, &[dividend], Type::F32);
        (least, greatest) =
            (writer.binary(Op::Min, least, size), writer.binary(Op::Max, greatest, size));
        let estimate = writer.binary(Op::Mul, dividend, reciprocal);
        let remainder = writer.emit(Op::Fma, &[negated, estimate, dividend], Type::F32);
        quick.push(writer.emit(Op::Fma, &[remainder, reciprocal, estimate], Type::F32));
    }
    let tiny = writer.test(Op::Lt, least, Value::float(Type::F32, LARGEST_OPERAND.recip()));
    let huge = writer.test(Op::Lt, Value::float(Type::F32, LARGEST_OPERAND), greatest);
    let condition = writer.binary(Op::Or, tiny, huge);

    let (results, label, mut copy) = (
        run.iter().map(|inst| inst.results[0]).collect::<Vec<_>>(),
        ids.label(),
        Copier::default(),
    );
    let mut then = copy.region(ids, &run.into_iter().map(Stmt::Inst).collect::<Vec<_>>());
    then.push(Stmt::Jump {
        label,
        args: results.iter().map(|&result| copy.value(result.into())).collect(),
    });
    let body = vec![
        Stmt::If { condition, then, otherwise: Vec::new(), span },
        Stmt::Jump { label, args: quick },
    ];
    out.push(Stmt::Block { label, results, body });
}
