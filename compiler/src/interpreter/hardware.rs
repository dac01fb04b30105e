//! The instructions that only a GPU has, by the PTX manual's tables of fragments.

use half::{bf16, f16};

use super::block::Thread;
use crate::ir::*;

/// An approximation is as exact as it can be.
pub(super) fn native(op: Op, args: &[Value]) -> Option<Value> {
    let number = |at: usize| Some(args.get(at)?.as_const()?.float() as f32);
    let x = number(0)?;
    let result = match op {
        Op::Native(Native::Divide) => x / number(1)?,
        Op::Native(Native::Exp2) | Op::Approximate(Approximation::Exp2) => x.exp2(),
        Op::Native(Native::Rsqrt) => x.sqrt().recip(),
        Op::Native(Native::Tanh) => x.tanh(),
        Op::Approximate(Approximation::Reciprocal) => x.recip(),
        Op::Approximate(Approximation::Sqrt) => x.sqrt(),
        Op::Approximate(Approximation::Log2) => x.log2(),
        Op::Approximate(Approximation::Sin) => x.sin(),
        Op::Approximate(Approximation::Cos) => x.cos(),
        _ => return None,
    };
    Some(Value::float(Type::F32, result.into()))
}

/// `ldmatrix`, once the lanes have read their rows.
pub(super) fn distribute(warp: &mut [Thread], inst: &Inst, is_transposed: bool) {
    for lane in 0..warp.len() {
        for (quarter, &result) in inst.results.iter().enumerate() {
            let [low, high] = [0, 1].map(|next| {
                let (row, column) = (lane / 4, lane % 4 * 2 + next);
                let (giver, at) = if is_transposed { (column, row) } else { (row, column) };
                let parts = inst.args.chunks(inst.args.len() / 8).nth(at).unwrap_or_default();
                parts.iter().rfold(0, |bits, &part| {
                    bits << 8 | i128::from(warp[8 * quarter + giver].constant(part).bits)
                })
            });
            warp[lane].set(result, Value::int(Type::U32, high << 16 | low));
        }
    }
}

/// The row of `a` or column of `b` whose words are these operands of a group of four lanes.
fn line(warp: &[Thread], group: usize, operands: [Value; 2], factors: Factors) -> Vec<f64> {
    let mut line = Vec::new();
    for operand in operands {
        for lane in &warp[4 * group..][..4] {
            unpack(lane.int(operand) as u32, factors, &mut line);
        }
    }
    line
}

pub(super) fn line_of_a(
    warp: &[Thread],
    words: &[Value],
    row: usize,
    factors: Factors,
) -> Vec<f64> {
    line(warp, row % 8, [words[row / 8], words[row / 8 + 2]], factors)
}

pub(super) fn dot(row: &[f64], column: &[f64], old: Const) -> Const {
    let (mut sum, mut at) = (0.0, row.len());
    while at > 0 {
        at -= 1;
        sum += row[at] * column[at];
    }
    match old.ty {
        Type::F32 => Const::from_float(old.ty, old.float() + sum),
        _ => Const::from_bits(old.ty, (old.int() + sum as i128) as u64),
    }
}

/// `mma.sync` of 16 rows and 8 columns.
pub(super) fn multiply(warp: &mut [Thread], Inst { args, results, .. }: &Inst, factors: Factors) {
    let rows = Vec::from_iter((0..16).map(|row| line_of_a(warp, args, row, factors)));
    let columns = Vec::from_iter((0..8).map(|at| line(warp, at, [args[4], args[5]], factors)));
    for (lane, thread) in warp.iter_mut().enumerate() {
        for (at, &result) in results.iter().enumerate() {
            let (row, column) = (&rows[lane / 4 + at / 2 * 8], &columns[lane % 4 * 2 + at % 2]);
            thread.set(result, Value::Const(dot(row, column, thread.constant(args[6 + at]))));
        }
    }
}

pub(super) fn unpack(word: u32, factors: Factors, line: &mut Vec<f64>) {
    let halves = [word as u16, (word >> 16) as u16];
    match factors {
        Factors::Half(Half::F16) => line.extend(halves.map(|it| f16::from_bits(it).to_f64())),
        Factors::Half(Half::BF16) => line.extend(halves.map(|it| bf16::from_bits(it).to_f64())),
        Factors::Tf32 => line.push(f32::from_bits(word & 0xFFFF_E000).into()),
        Factors::I8 => line.extend(word.to_le_bytes().map(|it| f64::from(it as i8))),
    }
}
