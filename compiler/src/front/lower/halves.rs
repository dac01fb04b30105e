//! When 16-bit floats stay in 16 bits under weak promotion, and the operations on their bits.
//! The rest compute in `F32` and round again.

use std::ops::RangeInclusive;

use super::promotion::{NumberType, Origin};
use super::value::{Num, Static, Val};
use super::{Lowerer, Result};
use crate::front::consteval::Object;
use crate::front::syntax::ast::{BinOp, Expr, ExprKind};
use crate::ir::{Half, HalfOp, Op, Type, Value, ones};
use crate::request::{Dtype, Promotion};

/// The sizes of the normal `float16`s.
const HALF_RANGE: RangeInclusive<f64> = 1.0 / 16384.0..=65504.0;

/// The functions that add their arguments to a total.
const SUMS: [&str; 5] =
    [".sum", ".inclusive_scan", ".exclusive_scan", ".atomic.add", ".atomic.sub"];

impl Dtype {
    /// Which 16-bit float it is, given that it is one.
    pub(super) fn half(self) -> Half {
        if self == Self::F16 { Half::F16 } else { Half::BF16 }
    }
}

impl Num {
    /// Marks a constant as a literal, if a 16-bit float neither overflows nor underflows on it.
    pub(super) fn into_literal(mut self) -> Self {
        let Some(constant) = self.value.as_const() else { return self };
        let number = if constant.ty.is_float() { constant.float() } else { constant.int() as f64 };
        let fits = number == 0.0 || !number.is_finite() || HALF_RANGE.contains(&number.abs());
        if fits && self.kind.origin == Origin::Computed && self.dtype().size() >= 8 {
            self.kind.origin = Origin::Literal;
        }
        self
    }
}

impl Val {
    /// With each 16-bit float as the `float32` of the same value.
    pub(super) fn widened(&self) -> Self {
        self.map_numbers(&|num| Num { kind: num.kind.widened(), ..num })
    }

    /// As a variable holds it. It may go on to accumulate, so it is no literal.
    pub(super) fn held(mut self) -> Self {
        if let Self::Num(num) = &mut self
            && num.kind.origin == Origin::Literal
        {
            num.kind.origin = Origin::Computed;
        }
        self
    }

    /// Whether a sum with this is wider than 16 bits.
    fn is_wide_total(&self) -> bool {
        match self {
            Self::Num(num) => !num.dtype().is_half() && num.kind.origin != Origin::Literal,
            _ => self.vector_type().is_some_and(|(_, first)| !first.dtype().is_half()),
        }
    }

    pub(super) fn is_summing_function(&self) -> bool {
        matches!(self, Self::Static(Static(Object::External(path))) if SUMS.iter().any(|name| path.ends_with(name)))
    }
}

impl Lowerer {
    /// `val`, which is the value of `expr`, marked as a literal only if it is one.
    pub(super) fn mark_literal(&self, expr: &Expr, val: Val) -> Val {
        match val.held() {
            Val::Num(num) if num.value.as_const().is_some() && self.is_literal(expr) => {
                num.into_literal().into()
            }
            val => val,
        }
    }

    fn is_literal(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Int(_) | ExprKind::Float(_) => true,
            ExprKind::Name(name) => self.variable(name).is_none(),
            ExprKind::Attribute { value, .. }
            | ExprKind::Subscript { value, .. }
            | ExprKind::Unary { operand: value, .. } => self.is_literal(value),
            ExprKind::Binary { left, right, .. } => self.is_literal(right) && self.is_literal(left),
            _ => false,
        }
    }

    /// Runs `body` with its arithmetic on 16-bit floats done in `F32`, or not.
    pub(super) fn with_wide_halves<T>(
        &mut self,
        wide: bool,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let wide = wide && self.promotion() == Promotion::Weak;
        let outer = std::mem::replace(&mut self.frame_mut().mode.wide_halves, wide);
        let result = body(self);
        self.frame_mut().mode.wide_halves = outer;
        result
    }

    /// The type that an operation on numbers of type `kind` works in here.
    pub(super) fn working_kind(&self, kind: NumberType) -> NumberType {
        if self.frame().mode.wide_halves { kind.widened() } else { kind }
    }

    /// The operand of `op` whose other operand is `other`. A term of a wide sum is computed in
    /// `F32`, so that the product in `total += a * b` can't overflow.
    pub(super) fn term(&mut self, term: &Expr, op: BinOp, other: Option<&Val>) -> Result<Val> {
        let is_wide =
            matches!(op, BinOp::Add | BinOp::Sub) && other.is_some_and(Val::is_wide_total);
        self.with_wide_halves(is_wide || self.frame().mode.wide_halves, |this| this.expr(term))
    }

    /// `val` as a variable that passes from one iteration of a loop to the next.
    pub(super) fn accumulator(&self, val: &Val) -> Val {
        let is_users = !self.evaluator.sources.is_library(self.frame().def.span);
        if is_users && self.promotion() == Promotion::Weak { val.widened() } else { val.clone() }
    }

    /// `op` on numbers of the 16-bit type `dtype`.
    pub(super) fn half_arithmetic(&mut self, op: Op, args: &[Value], dtype: Dtype) -> Value {
        let bits = Vec::from_iter(args.iter().map(|&arg| self.encode(arg, dtype)));
        let result = self.on_halves(op, &bits, dtype.half());
        self.decode(result, dtype)
    }

    /// `op` on the bits of 16-bit floats, or of pairs. Ampere's only arithmetic in `bfloat16` is the
    /// fused kind, which is as fast as any.
    pub(super) fn on_halves(&mut self, op: Op, bits: &[Value], half: Half) -> Value {
        let ty = bits[0].ty();
        let (one, signs) = (ones(half, ty), Value::int(ty, 0x8000_8000));
        let minus_one = Value::int(ty, one.as_int().unwrap_or_default() | 0x8000_8000);
        let (op, args) = match (op, bits) {
            (Op::Add, &[a, b]) => (HalfOp::Fma, &[a, one, b][..]),
            (Op::Sub, &[a, b]) => (HalfOp::Fma, &[b, minus_one, a][..]),
            (Op::Mul, &[a, b]) => (HalfOp::Fma, &[a, b, signs][..]),
            (Op::Fma, _) => (HalfOp::Fma, bits),
            (Op::Min, _) => (HalfOp::Min, bits),
            (Op::Max, _) => (HalfOp::Max, bits),
            _ => unreachable!("{op:?} has no form for 16-bit floats"),
        };
        self.build.emit(Op::Halves((half, op)), args, ty)
    }

    /// The neighbour of the 16-bit float `x` on the side of `near`, its neighbour as an `F32`.
    pub(super) fn half_neighbour(&mut self, x: Num, near: Value) -> Num {
        let bits = self.encode(near, x.dtype());
        let build = &mut self.build;
        let (size, near_size) = (build.unary(Op::Abs, x.value), build.unary(Op::Abs, near));
        let (grows, shrinks) =
            (build.test(Op::Lt, size, near_size), build.test(Op::Lt, near_size, size));
        let [bits, grows, shrinks] = [bits, grows, shrinks].map(|it| build.cast(it, Type::U32));
        let step = build.binary(Op::Sub, grows, shrinks);
        let stepped = build.binary(Op::Add, bits, step);
        let stored = build.cast(stepped, Type::U16);
        Num::new(x.kind, self.decode(stored, x.dtype()))
    }
}
