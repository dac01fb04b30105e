//! What an operation gives when its operands are constant or trivial.

use half::{bf16, f16};

use super::{Const, Half, HalfOp, LEAST_QUOTIENT, Op, Rounding, Type, Value};

/// The result, of type `ty`, of a pure operation whose operands are all constant.
///
/// The interpreter computes with it too, so the match names every operation.
pub(crate) fn evaluate(op: Op, args: &[Value], ty: Type) -> Option<Value> {
    use Op::*;
    let mut operands = [args.first()?.as_const()?; 3];
    for (operand, arg) in operands.iter_mut().zip(args) {
        *operand = arg.as_const()?;
    }
    let [a, b, c] = operands;
    match op {
        Select => Some(args[if a.bits == 0 { 2 } else { 1 }]),
        Unlikely => Some(args[0]),
        // Where they may be wrong they are, so that tests notice a missing guard.
        QuickDiv | QuickSqrt if a.float().abs() < LEAST_QUOTIENT / 2.0 => {
            Some(Value::float(ty, if op == QuickDiv { 1.0 } else { 0.0 }))
        }
        QuickDiv if b.float().abs() > f32::MAX.into() => Some(Value::float(ty, f64::NAN)),
        QuickDiv => float(Div, operands, ty),
        QuickSqrt => float(Sqrt, operands, ty),
        Cast => Some(cast(a, ty)),
        Bitcast => Some(Value::Const(Const::from_bits(ty, a.bits))),
        FromHalf => Some(Value::float(ty, f16::from_bits(a.bits as u16).to_f64())),
        ToHalf => Some(Value::int(ty, f16::from_f32(round_to_odd(a.float())).to_bits().into())),
        PermuteBytes => Some(Value::int(ty, permute_bytes(b.bits << 32 | a.bits, c.bits))),
        DotBytes => Some(Value::int(ty, dot_bytes(a, b) + c.int())),
        Native(super::Native::Pair(half)) => {
            Some(pair([a, b].map(|it| to_half(half, it.float())), ty))
        }
        Halves((half, op)) => {
            let part = |shift| on_halves(half, op, operands.map(|it| (it.bits >> shift) as u16));
            Some(pair([0, 16].map(part), ty))
        }
        Abs | CopySign | Fma | Sqrt | Round(_) => float(op, operands, ty),
        Add | Sub | Mul | Div | Neg | Min | Max | Eq | Ne | Lt | Le if a.ty.is_float() => {
            float(op, operands, ty)
        }
        Add | Sub | Mul | Div | Neg | Min | Max | Eq | Ne | Lt | Le | Rem | MulHigh | And | Or
        | Xor | Not | Shl | Shr | CountOnes | LeadingZeros | ReverseBits | Wrap | Within => {
            integer(op, a, b).map(|result| Value::int(ty, result))
        }
        // Devices differ in these.
        Approximate(_) | Native(_) => None,
        // These depend on more than their operands, or have no value.
        Param(_) | ThreadIdx(_) | BlockIdx(_) | BlockDim(_) | GridDim(_) | LaneId | SharedBytes
        | Check(_) | StandIn(_) | Assigned | Load(_) | Store(_) | StoreAsync(_) | CommitCopies
        | WaitCopies(_) | Atomic(_) | CompareSwap(_) | Clear(_) | Barrier | BarrierCount
        | GridBarrier | Fence(_) | Sleep | WarpBarrier | Shuffle(_) | Ballot | Match
        | ActiveMask | Distribute(_) | TileProduct(_) | BeginProducts | GroupProduct(_)
        | WaitProducts(_) | Publish | Elect | Signal(_) | Transfer(_) | Send(_) | WaitSent
        | WaitUnless(_) | Side(_) | Outlast | Program | Print(_) | Call(_) | PureCall(_)
        | Argument(_) | Return => None,
    }
}

fn permute_bytes(source: u64, selector: u64) -> i128 {
    let byte = |at: u64| (source >> (8 * ((selector >> (4 * at)) & 7))) & 0xff;
    (0..4).map(|at| i128::from(byte(at) << (8 * at))).sum()
}

fn dot_bytes(a: Const, b: Const) -> i128 {
    let byte = |word: Const, at: u32| {
        let ty = if word.ty.is_signed() { Type::I8 } else { Type::U8 };
        Const::from_bits(ty, word.bits >> (8 * at)).int()
    };
    (0..4).map(|at| byte(a, at) * byte(b, at)).sum()
}

fn pair([low, high]: [u16; 2], ty: Type) -> Value {
    Value::int(ty, i128::from(high) << 16 | i128::from(low))
}

/// 1.0 in each 16 bits of `ty`.
pub(crate) fn ones(half: Half, ty: Type) -> Value {
    pair([to_half(half, 1.0); 2], ty)
}

fn to_half(half: Half, value: f64) -> u16 {
    match half {
        _ if value.is_nan() => 0x7FFF,
        Half::F16 => f16::from_f32(round_to_odd(value)).to_bits(),
        Half::BF16 => bf16::from_f32(round_to_odd(value)).to_bits(),
    }
}

fn on_halves(half: Half, op: HalfOp, operands: [u16; 3]) -> u16 {
    let [a, b, c] = operands.map(|bits| match half {
        Half::F16 => f16::from_bits(bits).to_f64(),
        Half::BF16 => bf16::from_bits(bits).to_f64(),
    });
    let result = match op {
        HalfOp::Fma => sum_to_odd(a * b, c),
        HalfOp::Min => least(a, b),
        HalfOp::Max => -least(-a, -b),
    };
    to_half(half, result)
}

fn least(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { a.min(b) } else { std::cmp::min_by(a, b, f64::total_cmp) }
}

/// An inexact sum gets an odd last bit, so that it can be rounded again.
fn sum_to_odd(a: f64, b: f64) -> f64 {
    let (sum, (large, small)) = (a + b, if a.abs() < b.abs() { (b, a) } else { (a, b) });
    match small - (sum - large) {
        _ if sum.to_bits() & 1 == 1 => sum,
        error if error > 0.0 => sum.next_up(),
        error if error < 0.0 => sum.next_down(),
        _ => sum,
    }
}

/// Narrows so that a second rounding, to a still shorter type, is that of `value` itself.
fn round_to_odd(value: f64) -> f32 {
    let near = value as f32;
    if f64::from(near) == value || value.is_nan() {
        return near;
    }
    let truncated = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
    f32::from_bits(truncated | 1)
}

fn cast(from: Const, to: Type) -> Value {
    match (from.ty.is_float(), to) {
        (true, Type::F32 | Type::F64) => Value::float(to, from.float()),
        (true, _) => Value::int(to, (from.float() as i128).clamp(to.bounds().0, to.bounds().1)),
        (false, Type::F32) => Value::float(to, f64::from(from.int() as f32)),
        (false, Type::F64) => Value::float(to, from.int() as f64),
        (false, _) => Value::int(to, from.int()),
    }
}

/// Computing in f64 and rounding again is exact for all of these but `Fma`.
fn float(op: Op, operands: [Const; 3], ty: Type) -> Option<Value> {
    let [a, b, c] = operands.map(Const::float);
    let result = match op {
        Op::Eq => return Some(Value::bool(a == b)),
        Op::Ne => return Some(Value::bool(a != b)),
        Op::Lt => return Some(Value::bool(a < b)),
        Op::Le => return Some(Value::bool(a <= b)),
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Div => a / b,
        Op::Neg => -a,
        Op::Abs => a.abs(),
        Op::Min => least(a, b),
        Op::Max => -least(-a, -b),
        Op::CopySign => a.copysign(b),
        Op::Fma if ty == Type::F32 => f64::from((a as f32).mul_add(b as f32, c as f32)),
        Op::Fma => a.mul_add(b, c),
        Op::Sqrt => a.sqrt(),
        Op::Round(Rounding::Down) => a.floor(),
        Op::Round(Rounding::Up) => a.ceil(),
        Op::Round(Rounding::TowardZero) => a.trunc(),
        Op::Round(Rounding::NearestEven) => a.round_ties_even(),
        _ => return None,
    };
    Some(Value::float(ty, result))
}

/// The exact result, which the caller wraps.
fn integer(op: Op, first: Const, second: Const) -> Option<i128> {
    let (a, b, width) = (first.int(), second.int(), first.ty.bits());
    let quotient = || if b < 0 { (-a).div_euclid(-b) } else { a.div_euclid(b) };
    Some(match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a.wrapping_mul(b),
        Op::Div | Op::Rem if b == 0 => 0,
        Op::Div => quotient(),
        Op::Rem => a - quotient() * b,
        Op::MulHigh => a.wrapping_mul(b) >> width,
        Op::Neg => -a,
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not if first.ty == Type::Bool => a ^ 1,
        Op::Not => !a,
        Op::Shl => a << b.min(64),
        Op::Shr => a >> b.min(64),
        Op::CountOnes => first.bits.count_ones().into(),
        Op::LeadingZeros => (first.bits.leading_zeros() - (64 - width)).into(),
        Op::ReverseBits => (first.bits.reverse_bits() >> (64 - width)).into(),
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::Lt => (a < b).into(),
        Op::Le => (a <= b).into(),
        Op::Wrap if a < 0 => a + b,
        Op::Wrap => a,
        Op::Within => (0..b).contains(&a).into(),
        _ => return None,
    })
}

/// The operand or constant that a pure operation of result type `ty` is sure to give.
pub(crate) fn identity(op: Op, args: &[Value], ty: Type) -> Option<Value> {
    match (op, args) {
        (Op::Cast | Op::Bitcast, &[a]) if a.ty() == ty => Some(a),
        (Op::Select, &[Value::TRUE, a, _] | &[Value::FALSE, _, a]) => Some(a),
        (Op::Select, &[_, a, b]) if a == b => Some(a),
        (Op::Select, &[condition, Value::TRUE, Value::FALSE]) => Some(condition),
        (Op::Mul | Op::Div, &[a, b]) if ty.is_float() && b == Value::float(ty, 1.0) => Some(a),
        (_, &[a, b]) if !a.ty().is_float() => integer_identity(op, a, b, ty)
            .or_else(|| op.is_commutative().then(|| integer_identity(op, b, a, ty))?),
        _ => None,
    }
}

fn integer_identity(op: Op, a: Value, b: Value, ty: Type) -> Option<Value> {
    let ones = if ty == Type::Bool { Value::TRUE } else { Value::int(ty, -1) };
    match (op, b.as_int()) {
        (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr, Some(0)) => Some(a),
        (Op::Mul | Op::Div, Some(1)) => Some(a),
        (Op::Mul | Op::And, Some(0)) | (Op::Rem, Some(1)) => Some(Value::zero(ty)),
        (Op::And, _) if b == ones => Some(a),
        (Op::Or, _) if b == ones => Some(ones),
        (Op::And | Op::Or | Op::Min | Op::Max, _) if a == b => Some(a),
        (Op::Sub | Op::Xor | Op::Ne | Op::Lt, _) if a == b => Some(Value::zero(ty)),
        (Op::Eq | Op::Le, _) if a == b => Some(Value::TRUE),
        (Op::Wrap, _) if a.as_int().is_some_and(|index| index >= 0) => Some(a),
        _ => None,
    }
}

/// How many numbers `range(start, stop, step)` has, as a `U64`, through operations that `emit`
/// makes. Distances are unsigned, so nothing overflows.
pub(crate) fn trip_count(
    [start, stop, step]: [Value; 3],
    mut emit: impl FnMut(Op, &[Value], Type) -> Value,
) -> Value {
    let (ty, [zero, one]) = (step.ty(), [0, 1].map(|value| Value::int(Type::U64, value)));
    let down = emit(Op::Lt, &[step, Value::zero(ty)], Type::Bool);
    let low = emit(Op::Select, &[down, stop, start], ty);
    let high = emit(Op::Select, &[down, start, stop], ty);
    let end = emit(Op::Max, &[high, low], ty);
    let distance = emit(Op::Sub, &[end, low], ty);
    let distance = emit(Op::Cast, &[distance], Type::U64);
    let backward = emit(Op::Neg, &[step], ty);
    let pace = emit(Op::Select, &[down, backward, step], ty);
    let pace = emit(Op::Cast, &[pace], Type::U64);
    let whole = emit(Op::Div, &[distance, pace], Type::U64);
    let rest = emit(Op::Rem, &[distance, pace], Type::U64);
    let exact = emit(Op::Eq, &[rest, zero], Type::Bool);
    let partial = emit(Op::Select, &[exact, zero, one], Type::U64);
    emit(Op::Add, &[whole, partial], Type::U64)
}
