//! Rewrites that look at how an operand was made. None changes any bit of a result.
//!
//! Constants move to the outside of integer sums, where they meet, and where an access can take
//! them as its displacement.

use super::Simplifier;
use crate::ir::*;

/// Fits the instruction's byte offset, and the room that [`SMALL_SPAN`] leaves.
const LARGEST_DISPLACEMENT: i128 = 1 << 20;

/// The most that [`Simplifier::clamp`] adds to a number or limits it to.
const LITTLE: i128 = 1 << 24;
/// The most operands of one `min` or `max` that it looks at.
const MOST_PARTS: usize = 8;

/// A 32-bit number of any size, and a little that is added to it, which is one of `ends`.
struct Nudged {
    number: Value,
    little: Value,
    ends: [i128; 2],
}

impl Simplifier<'_> {
    /// The operands of `value`, if `op` made it.
    fn made_by(&self, op: Op, value: Value) -> Option<Values> {
        let (made, args) = self.definitions.get(&value.as_var()?)?;
        (*made == op).then(|| args.clone())
    }

    /// `value` as `op` of a variable and a constant.
    fn with_constant(&self, op: Op, value: Value) -> Option<(Value, Value)> {
        self.made_by(op, value)
            .filter(|args| args[1].as_const().is_some())
            .map(|args| (args[0], args[1]))
    }

    fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, &[a, b], a.ty())
    }

    pub(super) fn rewrite(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        match (op, args) {
            (Op::Load(access), &[offset, Value::TRUE]) => self.table_item(access, offset, ty),
            (Op::Cast, &[from]) => self.cast_of_cast(from, ty),
            (Op::Bitcast, &[from]) => {
                let source = self.made_by(Op::Bitcast, from)?[0];
                Some(self.emit(Op::Cast, &[source], ty))
            }
            (Op::ToHalf, &[from]) => Some(self.made_by(Op::FromHalf, from)?[0]),
            (Op::Native(Native::Pair(Half::BF16)), &[from, high])
                if high == Value::zero(Type::F32) =>
            {
                self.bfloat_bits(from)
            }
            (Op::Xor, &[from, Value::TRUE]) => Some(self.emit(Op::Not, &[from], ty)),
            (Op::And, &[a, b]) if ty == Type::Bool => {
                self.range_test(a, b).or_else(|| self.range_test(b, a))
            }
            (Op::Not, &[from]) => self.negation(from),
            (Op::Select, &[condition, then, otherwise]) => {
                self.selection(condition, then, otherwise)
            }
            (Op::Div, &[a, Value::Const(b)]) if ty.is_float() => {
                let inverse = Const::from_float(ty, 1.0 / b.float());
                let exact = |c: Const| c.float().is_normal() && c.float().to_bits() << 12 == 0;
                (exact(b) && exact(inverse)).then(|| self.binary(Op::Mul, a, Value::Const(inverse)))
            }
            (Op::Add | Op::Sub, &[a, b]) if ty.is_integer() => self.sum(op, a, b),
            (Op::Min | Op::Max, &[a, limit @ Value::Const(_)]) if ty == Type::I64 => {
                self.clamp(op, a, limit)
            }
            (_, &[a, b @ Value::Const(_)]) if ty.is_integer() => self.by_constant(op, a, b),
            (Op::Wrap, &[index @ Value::Const(_), size]) => Some(self.binary(Op::Add, size, index)),
            _ => None,
        }
    }

    /// The bits, as a `U32`, of the `bfloat16` that `value` was widened from.
    fn bfloat_bits(&self, value: Value) -> Option<Value> {
        let (word, count) = self.with_constant(Op::Shl, self.made_by(Op::Bitcast, value)?[0])?;
        let types = (self.made_by(Op::Cast, word)?[0].ty(), word.ty());
        (types == (Type::U16, Type::U32) && count.as_int() == Some(16)).then_some(word)
    }

    fn sum(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        if let (Op::Sub, Some(constant)) = (op, b.as_int()) {
            return Some(self.binary(Op::Add, a, Value::int(a.ty(), -constant)));
        }
        let (inner, constant, outer) =
            match (self.with_constant(Op::Add, a), self.with_constant(Op::Add, b)) {
                (Some((x, constant)), _) if b.as_const().is_some() => {
                    (x, self.binary(op, constant, b), Op::Add)
                }
                (Some((x, constant)), _) => (self.binary(op, x, b), constant, Op::Add),
                (None, Some((y, constant))) => (self.binary(op, a, y), constant, op),
                (None, None) => return None,
            };
        Some(self.binary(outer, inner, constant))
    }

    fn by_constant(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let (ty, constant) = (a.ty(), b.as_int()?);
        let exponent = (constant > 0 && constant.count_ones() == 1).then(|| constant.ilog2());
        match op {
            Op::Div => Some(self.binary(Op::Shr, a, Value::int(Type::U32, exponent?.into()))),
            Op::Rem => exponent.map(|_| self.binary(Op::And, a, Value::int(ty, constant - 1))),
            Op::Mul if let Some((x, addend)) = self.with_constant(Op::Add, a) => {
                let (scaled, addend) =
                    (self.binary(Op::Mul, x, b), self.binary(Op::Mul, addend, b));
                Some(self.binary(Op::Add, scaled, addend))
            }
            Op::And if let Some(bits) = self.low_bits(a, constant) => Some(Value::int(ty, bits)),
            Op::Mul | Op::And | Op::Or | Op::Xor => {
                let (x, first) = self.with_constant(op, a)?;
                let both = self.binary(op, first, b);
                Some(self.binary(op, x, both))
            }
            _ => None,
        }
    }

    /// `value & mask`, if `value` is a constant away from an index whose steps leave those bits alone.
    fn low_bits(&self, value: Value, mask: i128) -> Option<i128> {
        let (index, addend) =
            self.with_constant(Op::Add, value).unwrap_or((value, Value::zero(value.ty())));
        let &(start, step) = self.counters.get(&index.as_var()?)?;
        (mask >= 0 && mask >> step.trailing_zeros().min(64) == 0)
            .then_some((start + addend.as_int()?) & mask)
    }

    /// Takes the limit of `max(x + 1, y - 2, 0)` into the sums, as `max(x, max(y, 2) - 3) + 1`. A 32-bit
    /// number plus a little needs 33 bits, but with one end cut off it needs only 32 again.
    fn clamp(&mut self, op: Op, value: Value, limit: Value) -> Option<Value> {
        limit.as_int().filter(|limit| limit.abs() <= LITTLE)?;
        let (mut sums, mut others, mut open) = (Vec::new(), Vec::new(), vec![value]);
        while let Some(part) = open.pop() {
            match (self.nudged(part), self.made_by(op, part)) {
                (Some(sum), _) => sums.push(sum),
                (None, Some(parts)) if sums.len() + others.len() + open.len() < MOST_PARTS => {
                    open.extend(parts)
                }
                _ => others.push(part),
            }
        }
        // Each step must lead away from the end that has not been cut off.
        let sign = if op == Op::Max { 1 } else { -1 };
        let ends = |sum: &Nudged| [sum.ends[0] * sign, sum.ends[1] * sign];
        sums.sort_by_key(|sum| ends(sum).into_iter().max());
        let (mut best, mut reach) = (limit, i128::MIN);
        for sum in &sums {
            let [first, second] = ends(sum);
            if first.min(second) < reach {
                others.push(std::mem::replace(&mut best, limit));
            }
            let moved = self.binary(Op::Sub, best, sum.little);
            let clamped = self.binary(op, sum.number, moved);
            (best, reach) = (self.binary(Op::Add, clamped, sum.little), first.max(second));
        }
        (!sums.is_empty()).then(|| others.into_iter().fold(best, |a, b| self.binary(op, a, b)))
    }

    fn nudged(&self, value: Value) -> Option<Nudged> {
        let ends = |little: Value| {
            let choices = self.made_by(Op::Select, little).map_or([little; 2], |it| [it[1], it[2]]);
            let [first, second] = choices.map(|it| it.as_int().filter(|it| it.abs() <= LITTLE));
            Some([first?, second?])
        };
        let is_opaque = |source: Value| {
            source
                .as_var()
                .and_then(|var| self.definitions.get(&var))
                .is_none_or(|(op, _)| op.effect() == Effect::Read)
        };
        let is_number = |value| {
            self.made_by(Op::Cast, value)
                .is_some_and(|args| args[0].ty() == Type::I32 && is_opaque(args[0]))
        };
        let args = self.made_by(Op::Add, value)?;
        [(args[0], args[1]), (args[1], args[0])]
            .into_iter()
            .filter(|&(number, _)| is_number(number))
            .find_map(|(number, little)| Some(Nudged { number, little, ends: ends(little)? }))
    }

    /// Skips the middle type if it holds every source value, or every bit that the result keeps.
    fn cast_of_cast(&mut self, from: Value, ty: Type) -> Option<Value> {
        let (source, middle) = (self.made_by(Op::Cast, from)?[0], from.ty());
        let harmless = match (source.ty(), middle) {
            (Type::F32, Type::F64) => true,
            (first, _) if first.is_float() || middle.is_float() => false,
            (first, _) => {
                let holds =
                    middle.bounds().0 <= first.bounds().0 && first.bounds().1 <= middle.bounds().1;
                holds || (ty.is_integer() && ty.bytes() <= middle.bytes())
            }
        };
        harmless.then(|| self.emit(Op::Cast, &[source], ty))
    }

    /// `0 <= x and x < n` as one test. Only narrowing makes 32-bit tests, so range analysis has
    /// read them apart by then.
    fn range_test(&mut self, lower: Value, upper: Value) -> Option<Value> {
        let (from, to) = (self.made_by(Op::Le, lower)?, self.made_by(Op::Lt, upper)?);
        (from[0] == Value::zero(Type::I32) && from[1] == to[0]).then(|| {
            let size = self.binary(Op::Max, to[1], from[0]);
            self.emit(Op::Within, &[to[0], size], Type::Bool)
        })
    }

    fn negation(&mut self, value: Value) -> Option<Value> {
        let (op, args) = self.definitions.get(&value.as_var()?)?.clone();
        let opposite = match op {
            Op::Not => return Some(args[0]),
            Op::Eq => Op::Ne,
            Op::Ne => Op::Eq,
            Op::Lt if args[0].ty().is_integer() => Op::Le,
            Op::Le if args[0].ty().is_integer() => Op::Lt,
            _ => return None,
        };
        Some(self.emit(opposite, &[args[1], args[0]], Type::Bool))
    }

    fn selection(&mut self, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
        let mut unless = || self.emit(Op::Not, &[condition], Type::Bool);
        let (op, a, b) = match (then, otherwise) {
            (_, Value::FALSE) => (Op::And, condition, then),
            (Value::TRUE, _) => (Op::Or, condition, otherwise),
            (Value::FALSE, _) => (Op::And, unless(), otherwise),
            (_, Value::TRUE) => (Op::Or, unless(), then),
            _ => {
                let opposite = self.made_by(Op::Not, condition)?[0];
                return Some(self.emit(Op::Select, &[opposite, otherwise, then], then.ty()));
            }
        };
        Some(self.binary(op, a, b))
    }

    fn table_item(&self, access: Access, offset: Value, ty: Type) -> Option<Value> {
        let Space::Table(data) = &self.interface.array(access.array).space else { return None };
        let position = usize::try_from(offset.as_int()? + i128::from(access.displacement)).ok()?;
        let bytes = data.chunks_exact(ty.bytes() as usize).nth(position)?;
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Some(if ty == Type::Bool {
            Value::bool(bits != 0)
        } else {
            Value::Const(Const::from_bits(ty, bits))
        })
    }

    pub(super) fn fold_displacement(&self, access: &mut Access, offset: &mut Value) {
        let Some((base, constant)) = self.with_constant(Op::Add, *offset) else { return };
        let total = constant.as_int().map(|constant| constant + i128::from(access.displacement));
        if let Some(total) = total.filter(|total| total.abs() <= LARGEST_DISPLACEMENT) {
            (access.displacement, *offset) = (total as i32, base);
        }
    }
}
