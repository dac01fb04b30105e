//! Python's unary and binary operators.

use super::enums::{USE_VALUE, is_bitwise};
use super::promotion::{NumberType, Origin};
use super::value::{Aggregate, Num, Val};
use super::{Lowerer, Result};
use crate::front::syntax::ast::{BinOp, UnaryOp};
use crate::ir::{Approximation, Op, Type, Value};
use crate::request::{Dtype, Promotion};

impl Lowerer {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: &Val) -> Result<Val> {
        if op == UnaryOp::Not {
            let truth = self.truth(operand)?;
            return Ok(self.build.unary(Op::Not, truth).into());
        }
        let method = match op {
            UnaryOp::Minus => "neg",
            UnaryOp::Invert => "invert",
            UnaryOp::Plus | UnaryOp::Not => "pos",
        };
        if let Some(result) = self.special(operand, method, &[])? {
            return Ok(result);
        }
        if operand.is_array_like() {
            return self
                .elementwise(std::slice::from_ref(operand), &|this, it| this.unary(op, &it[0]));
        }
        let num =
            if op == UnaryOp::Invert { self.integer(operand)? } else { self.number(operand)? };
        if op == UnaryOp::Invert && num.kind.origin == Origin::MaybeFlag {
            let error = self.error("`~` on a flag depends on the version of Python");
            return Err(error
                .help("to invert all of its bits, write `~` before its `.value`")
                .into());
        }
        let keeps_type = op == UnaryOp::Invert && num.dtype() == Dtype::Bool;
        let kind =
            if keeps_type { num.kind } else { self.promotion().arithmetic(num.kind, num.kind) };
        let wide = Val::from(self.convert(num, kind));
        let result = wide.map_leaves(&mut |part| match op {
            UnaryOp::Minus => self.build.unary(Op::Neg, part),
            UnaryOp::Invert => self.build.unary(Op::Not, part),
            UnaryOp::Plus | UnaryOp::Not => part,
        });
        if self.promotion() == Promotion::Numba && num.value.ty().is_integer() {
            // Numba widens only afterwards, so `~uint32(0)` has 32 ones.
            let wrapped = self.coerce(&result, num.dtype())?;
            return Ok(self.convert(wrapped, kind).into());
        }
        Ok(result)
    }

    pub(super) fn binary(&mut self, op: BinOp, left: &Val, right: &Val) -> Result<Val> {
        if let (Val::Num(a), Val::Num(b)) = (left, right)
            && let Some(result) = self.arithmetic(op, *a, *b)?
        {
            return Ok(result.into());
        }
        if let Some(result) = self.overloaded(op, left, right)? {
            return Ok(result);
        }
        if op == BinOp::Add
            && let Some(((form, first), (_, second))) = left.as_sequence().zip(right.as_sequence())
        {
            return Ok(Val::Compound(form, first.iter().chain(second).cloned().collect()));
        }
        if op == BinOp::Mul
            && let Some(((form, items), count)) =
                left.as_sequence().zip(right.as_int()).or(right.as_sequence().zip(left.as_int()))
        {
            let length = items.len().saturating_mul(count.clamp(0, u32::MAX.into()) as usize);
            self.spend(length)?;
            return Ok(Val::Compound(form, items.iter().cycle().take(length).cloned().collect()));
        }
        if left.is_array_like() || right.is_array_like() {
            return self.vector_binary(op, left, right);
        }
        if let Some(flags) = self.combine_flags(op, left, right) {
            return flags;
        }
        self.refuse_unknown(&[left, right])?;
        let error = self.error(format!("`{}` can't be used on {left} and {right}", op.symbol()));
        Err(match (left, right) {
            _ if [left, right].iter().any(|it| it.as_tuple().is_some() && !it.is_record()) => {
                error.help("for arithmetic on its items, make it a vector with `np.array(..)`")
            }
            (Val::Compound(Aggregate::Vector(_), _), _)
            | (_, Val::Compound(Aggregate::Vector(_), _)) => {
                error.help("this type has no operators: work on its fields, such as `.x`")
            }
            _ if left.as_member().or(right.as_member()).is_some() => error.help(USE_VALUE),
            _ if op == BinOp::Xor => error.help("a power is written `**`"),
            _ => error,
        }
        .into())
    }

    /// `None` if the operator does not apply to these types.
    fn arithmetic(&mut self, op: BinOp, a: Num, b: Num) -> Result<Option<Num>> {
        if op == BinOp::Pow {
            return self.power(a, b).map(Some);
        }
        if a.dtype().is_integral() && b.dtype().is_integral() && op != BinOp::Div {
            let is_flag =
                is_bitwise(op) && [a, b].iter().any(|it| it.kind.origin == Origin::MaybeFlag);
            let origin = if is_flag { Origin::MaybeFlag } else { Origin::Computed };
            let result = self.integer_arithmetic(op, a, b).map(Num::of);
            return Ok(result.map(|num| Num { kind: NumberType { origin, ..num.kind }, ..num }));
        }
        let kind = self.common_kind(a.kind, b.kind).inexact();
        let (a, b) = (self.convert(a, kind), self.convert(b, kind));
        let complex = kind.dtype.is_complex();
        Ok(Some(match op {
            BinOp::Add => self.partwise(Op::Add, a, b),
            BinOp::Sub => self.partwise(Op::Sub, a, b),
            BinOp::Mul if complex => self.complex_product(a, b),
            BinOp::Mul => self.partwise(Op::Mul, a, b),
            BinOp::Div if complex => {
                self.library_number("operators", "complex_div", &[a, b], kind)?
            }
            BinOp::Div => self.partwise(Op::Div, a, b),
            BinOp::FloorDiv if !complex => {
                self.library_number("operators", "float_floordiv", &[a, b], kind)?
            }
            BinOp::Mod if !complex => {
                self.library_number("operators", "float_mod", &[a, b], kind)?
            }
            _ => return Ok(None),
        }))
    }

    /// The type of `a + b`, noting where Numba's rules widen f32 work unasked.
    pub(super) fn common_kind(&mut self, a: NumberType, b: NumberType) -> NumberType {
        let kind = self.working_kind(self.promotion().arithmetic(a, b));
        if kind.weak && [a, b].iter().any(|operand| operand.dtype.part() == Dtype::F32) {
            self.widenings.push(self.build.span);
        }
        kind
    }

    fn integer_arithmetic(&mut self, op: BinOp, a: Num, b: Num) -> Option<Value> {
        let operation = match op {
            BinOp::Add => Op::Add,
            BinOp::Sub => Op::Sub,
            BinOp::Mul => Op::Mul,
            BinOp::FloorDiv => Op::Div,
            BinOp::Mod => Op::Rem,
            BinOp::And => Op::And,
            BinOp::Or => Op::Or,
            BinOp::Xor => Op::Xor,
            BinOp::Shl => return Some(self.shift(Op::Shl, a, b)),
            BinOp::Shr => return Some(self.shift(Op::Shr, a, b)),
            BinOp::Div | BinOp::Pow | BinOp::MatMul => return None,
        };
        let ty = match (op, a.dtype(), b.dtype()) {
            (BinOp::And | BinOp::Or | BinOp::Xor, Dtype::Bool, Dtype::Bool) => Type::Bool,
            (BinOp::Mul, Dtype::U32, Dtype::U32) => Type::U64,
            _ => self.promotion().arithmetic(a.kind, b.kind).dtype.register(),
        };
        let (a, b) = (self.build.cast(a.value, ty), self.build.cast(b.value, ty));
        if matches!(operation, Op::Div | Op::Rem) && !self.options.unchecked {
            let nonzero = self.build.test(Op::Ne, b, Value::zero(ty));
            self.raise_unless(nonzero, "ZeroDivisionError", "integer division or modulo by zero");
        }
        Some(self.build.binary(operation, a, b))
    }

    fn shift(&mut self, op: Op, value: Num, count: Num) -> Value {
        let ty = self.promotion().arithmetic(value.kind, value.kind).dtype.register();
        let value = self.build.cast(value.value, ty);
        let count = self.build.cast(count.value, Type::U64);
        let capped = self.build.with(Op::Min, count, 64);
        let count = self.build.cast(capped, Type::U32);
        self.build.binary(op, value, count)
    }

    /// `op` on the real parts and on the imaginary parts of two numbers of one type.
    fn partwise(&mut self, op: Op, a: Num, b: Num) -> Num {
        let mut part = |x, y| self.float_op(op, x, y, a.dtype());
        let value = part(a.value, b.value);
        Num { kind: a.kind, value, imag: a.imag.zip(b.imag).map(|(x, y)| part(x, y)) }
    }

    fn complex_product(&mut self, a: Num, b: Num) -> Num {
        let [ar, ai, br, bi] = [a.value, a.imag_part().value, b.value, b.imag_part().value];
        let mut sum = |op, [w, x, y, z]: [Value; 4]| {
            let first = self.float_op(Op::Mul, w, x, a.dtype());
            let second = self.float_op(Op::Mul, y, z, a.dtype());
            self.float_op(op, first, second, a.dtype())
        };
        Num::complex(a.kind, sum(Op::Sub, [ar, br, ai, bi]), sum(Op::Add, [ar, bi, ai, br]))
    }

    fn float_op(&mut self, op: Op, a: Value, b: Value, dtype: Dtype) -> Value {
        let mode = self.frame().mode;
        let result = match op {
            Op::Add | Op::Sub | Op::Mul if dtype.is_half() => {
                return self.half_arithmetic(op, &[a, b], dtype);
            }
            Op::Mul if mode.fuse => self.build.fusable_product(a, b),
            Op::Add | Op::Sub if mode.fuse => self.build.fused_sum(op, a, b),
            Op::Div if mode.fastmath && a.ty() == Type::F32 => {
                let inverse = self.build.unary(Op::Approximate(Approximation::Reciprocal), b);
                self.build.binary(Op::Mul, a, inverse)
            }
            _ => self.build.binary(op, a, b),
        };
        self.round_to(result, dtype)
    }

    fn power(&mut self, base: Num, exponent: Num) -> Result<Num> {
        if exponent.dtype().is_integral() {
            return self.integer_power(base, exponent);
        }
        let kind = self.common_kind(base.kind, exponent.kind);
        let (base, exponent) = (self.convert(base, kind), self.convert(exponent, kind));
        if kind.dtype.is_complex() {
            self.library_number("operators", "complex_pow", &[base, exponent], kind)
        } else {
            let result = self.math("pow", &[base.into(), exponent.into()])?;
            self.number(&result)
        }
    }

    fn integer_power(&mut self, base: Num, exponent: Num) -> Result<Num> {
        let integral = base.dtype().is_integral();
        let kind = if integral {
            self.promotion().arithmetic(base.kind, exponent.kind)
        } else {
            self.scaled_kind(base.kind, exponent.kind)
        };
        let base = self.convert(base, kind);
        match exponent.value.as_int() {
            Some(count @ 0..=0x10000) => self.repeated_squaring(base, count),
            _ => {
                let name = if integral { "int_pow" } else { "float_powi" };
                let exponent =
                    self.convert(exponent, if integral { kind.dtype } else { Dtype::I64 });
                self.library_number("operators", name, &[base, exponent], kind)
            }
        }
    }

    /// The type of a float with an integer exponent: its own, unless weak promotion widens it.
    pub(super) fn scaled_kind(&mut self, float: NumberType, exponent: NumberType) -> NumberType {
        if self.promotion() == Promotion::Weak { self.common_kind(float, exponent) } else { float }
    }

    fn repeated_squaring(&mut self, base: Num, mut count: i128) -> Result<Num> {
        let (mut square, mut product) = (Val::from(base), None);
        while count > 0 {
            if count & 1 == 1 {
                product = Some(match product {
                    Some(product) => self.binary(BinOp::Mul, &product, &square)?,
                    None => square.clone(),
                });
            }
            count >>= 1;
            if count > 0 {
                square = self.binary(BinOp::Mul, &square, &square)?;
            }
        }
        let result = self.number(&product.unwrap_or(Val::int(1)))?;
        Ok(self.convert(result, base.kind))
    }

    pub(super) fn promotion(&self) -> Promotion {
        self.frame().mode.promotion
    }
}
