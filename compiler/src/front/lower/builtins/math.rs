//! `math` and `cmath`. A few functions are operations of the IR; the rest are in the library.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use super::{Builtin, Call};
use crate::front::lower::promotion::NumberType;
use crate::front::lower::value::{Num, Val};
use crate::front::lower::{Lowerer, Result};
use crate::front::syntax::ast::BinOp;
use crate::ir::{Approximation, Op, Rounding, Type, Value};
use crate::request::Dtype;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin(
        "math.acos .asin .atan .acosh .asinh .atanh .cos .sin .tan .cosh .sinh .tanh .erf .erfc .exp .exp2 \
         .expm1 .gamma .lgamma .log2 .log10 .log1p .sqrt .cbrt .fabs .floor .ceil .trunc .degrees .radians \
         .isnan .isinf .isfinite .frexp .modf cuda.cbrt intrinsics.sqrt .floor .ceil .trunc .rint",
        "x",
        |this, call| this.math(call.name, &call.args),
    ),
    Builtin(
        "math.atan2 .hypot .fmod .remainder .nextafter .copysign intrinsics.copysign",
        "x y",
        |this, call| this.math(call.name, &call.args),
    ),
    Builtin("math.fma cuda.fma intrinsics.fma", "a b c", |this, call| this.math("fma", &call.args)),
    Builtin("math.log", "x base?", Lowerer::log),
    Builtin("math.pow", "x y", Lowerer::math_pow),
    Builtin("math.ldexp", "x i", |this, call| this.ldexp(&call.args[0], &call.args[1])),
    Builtin(
        "cmath.acos .acosh .asin .asinh .atan .atanh .cos .cosh .exp .log10 .sin .sinh .sqrt .tan .tanh \
         .isfinite .isinf .isnan .phase .polar",
        "z",
        |this, call| this.cmath(call.name, &call.args[0]),
    ),
    Builtin("cmath.log", "z base?", |this, call| {
        let log = this.cmath("log", &call.args[0])?;
        if call.args[1].is_none() {
            return Ok(log);
        }
        let base = this.cmath("log", &call.args[1])?;
        this.binary(BinOp::Div, &log, &base)
    }),
    Builtin("cmath.rect", "r phi", |this, call| {
        let (args, kind) = this.floats(&call.args)?;
        Ok(this.library_number("cmath", "rect", &args, kind.complex())?.into())
    }),
    Builtin("intrinsics.like", "x value", |this, call| {
        Ok(this.coerce(&call.args[1], this.number(&call.args[0])?.dtype())?.into())
    }),
    Builtin("intrinsics.is_float32", "x", |this, call| {
        Ok(Value::bool(this.number(&call.args[0])?.dtype().part() == Dtype::F32).into())
    }),
];

impl Lowerer {
    /// Real arguments in their common float type.
    fn floats(&mut self, args: &[Val]) -> Result<(Vec<Num>, NumberType)> {
        let nums = args.iter().map(|arg| self.real(arg)).collect::<Result<Vec<_>>>()?;
        let kinds = nums.iter().map(|num| num.kind);
        let first =
            kinds.clone().filter(|kind| !kind.dtype.is_integral()).min_by_key(|kind| kind.weak);
        let kind =
            kinds.fold(first.unwrap_or(NumberType::PYTHON_FLOAT), |a, b| self.common_kind(a, b));
        Ok((nums.into_iter().map(|num| self.convert(num, kind)).collect(), kind))
    }

    /// The real function `name` of the arguments, in their common float type.
    pub(in crate::front::lower) fn math(&mut self, name: &str, args: &[Val]) -> Result<Val> {
        let (args, kind) = self.floats(args)?;
        let values: Vec<_> = args.iter().map(|num| num.value).collect();
        let fast = self.frame().mode.fastmath && kind.dtype == Dtype::F32;
        let op = match name {
            _ if fast && let Some(rough) = self.rough_math(name, &values)? => {
                return Ok(Num::new(kind, rough).into());
            }
            "pow" if values[1] == Value::float(values[1].ty(), 2.0) => {
                return self.binary(BinOp::Mul, &args[0].into(), &args[0].into());
            }
            "sin" | "cos" => {
                let both = self.library("math", "sincos", &args)?;
                return Ok(self.floats_as(&both.as_list()[usize::from(name == "cos")], kind));
            }
            "fma" if kind.dtype.is_half() => {
                return Ok(
                    Num::new(kind, self.half_arithmetic(Op::Fma, &values, kind.dtype)).into()
                );
            }
            "nextafter" if kind.dtype.is_half() => {
                let near = self.library_number("math", name, &args, kind.widened())?;
                return Ok(self.half_neighbour(args[0], near.value).into());
            }
            "sqrt" => Op::Sqrt,
            "fabs" => Op::Abs,
            "copysign" => Op::CopySign,
            "fma" => Op::Fma,
            "fmin" => Op::Min,
            "fmax" => Op::Max,
            "floor" => Op::Round(Rounding::Down),
            "ceil" => Op::Round(Rounding::Up),
            "trunc" => Op::Round(Rounding::TowardZero),
            "rint" => Op::Round(Rounding::NearestEven),
            _ => {
                let result = self.library("math", name, &args)?;
                return Ok(self.floats_as(&result, kind));
            }
        };
        let result = self.build.emit(op, &values, values[0].ty());
        Ok(Num::new(kind, self.round_to(result, kind.dtype)).into())
    }

    /// A library function's result, with its floats in the caller's type.
    fn floats_as(&mut self, result: &Val, kind: NumberType) -> Val {
        match result {
            Val::Num(num) if num.dtype().is_complex() => self.convert(*num, kind.complex()).into(),
            Val::Num(num) if !num.dtype().is_integral() => self.convert(*num, kind.part()).into(),
            Val::Compound(_, items) => {
                Val::tuple(items.iter().map(|item| self.floats_as(item, kind)))
            }
            _ => result.clone(),
        }
    }

    /// Like [`approximate`](Self::approximate), with a derivative for a power, whose parts have infinite
    /// slopes at zero.
    pub(super) fn rough_math(&mut self, name: &str, args: &[Value]) -> Result<Option<Value>> {
        if name != "pow" || !self.is_for_gradients() || args[1] == Value::float(Type::F32, 2.0) {
            return Ok(self.approximate(name, args));
        }
        let args = args.iter().copied().map(Val::from).collect();
        let power = self.with_math_derivative(("math", name), args, |this, args| {
            Ok(this.approximate(name, &Val::tuple(args).leaves()).expect("it is no square").into())
        })?;
        Ok(power.leaves().first().copied())
    }

    /// The hardware's rough form of an f32 function, if it has one.
    pub(super) fn approximate(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        use Approximation::*;
        let constant = |value| Value::float(Type::F32, value);
        let (before, function, after) = match name {
            "sqrt" => (1.0, Sqrt, 1.0),
            "sin" => (1.0, Sin, 1.0),
            "cos" => (1.0, Cos, 1.0),
            "exp" => (LOG2_E, Exp2, 1.0),
            "exp2" => (1.0, Exp2, 1.0),
            "exp10" => (LOG2_10, Exp2, 1.0),
            "log" => (1.0, Log2, LN_2),
            "log2" => (1.0, Log2, 1.0),
            "log10" => (1.0, Log2, LOG10_2),
            "tan" => {
                let (sin, cos) = (self.approximate("sin", args)?, self.approximate("cos", args)?);
                return self.approximate("fdivide", &[sin, cos]);
            }
            "fdivide" => {
                let inverse = self.build.unary(Op::Approximate(Reciprocal), args[1]);
                return Some(self.build.binary(Op::Mul, args[0], inverse));
            }
            "pow" if args[1] != constant(2.0) => {
                let log = self.approximate("log2", args)?;
                let scaled = self.build.binary(Op::Mul, log, args[1]);
                return self.approximate("exp2", &[scaled]);
            }
            _ => return None,
        };
        let scaled = self.build.binary(Op::Mul, args[0], constant(before));
        let rough = self.build.unary(Op::Approximate(function), scaled);
        Some(self.build.binary(Op::Mul, rough, constant(after)))
    }

    fn log(&mut self, call: &Call) -> Result<Val> {
        let log = self.math("log", &call.args[..1])?;
        if call.args[1].is_none() {
            return Ok(log);
        }
        let base = self.math("log", &call.args[1..])?;
        self.binary(BinOp::Div, &log, &base)
    }

    /// Numba keeps a float's type for an exponent of up to 32 bits, but not for a literal.
    fn math_pow(&mut self, call: &Call) -> Result<Val> {
        let (base, exponent) = (self.real(&call.args[0])?, self.real(&call.args[1])?);
        if !base.dtype().is_integral()
            && exponent.dtype().is_signed()
            && exponent.dtype().size() <= 4
        {
            return self.binary(BinOp::Pow, &call.args[0], &call.args[1]);
        }
        self.math("pow", &call.args)
    }

    pub(super) fn ldexp(&mut self, x: &Val, exponent: &Val) -> Result<Val> {
        let (mut args, kind) = self.floats(std::slice::from_ref(x))?;
        args.push(Num::of(self.integer_as(exponent, Type::I64)?));
        let kind = self.scaled_kind(kind, self.integer(exponent)?.kind);
        Ok(self.library_number("math", "ldexp", &args, kind)?.into())
    }

    pub(super) fn cmath(&mut self, name: &str, arg: &Val) -> Result<Val> {
        let num = self.number(arg)?;
        let z = self.convert(num, num.kind.inexact().complex());
        let result = self.library("cmath", name, &[z])?;
        Ok(self.floats_as(&result, z.kind))
    }
}
