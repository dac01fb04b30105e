//! NumPy's functions of single numbers, and its constant arrays.

use super::{Builtin, Call};
use crate::front::consteval::Object;
use crate::front::lower::promotion::NumberType;
use crate::front::lower::value::{Num, Val};
use crate::front::lower::{Lowerer, Result};
use crate::front::syntax::ast::{BinOp, CmpOp, UnaryOp};
use crate::ir::{Op, Type, Value};
use crate::request::{Dtype, Element, Promotion};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin(
        "numpy.sin .cos .tan .sinh .cosh .tanh .arcsin .arccos .arctan .arcsinh .arccosh .arctanh .exp .exp2 .expm1 \
         .log .log2 .log10 .log1p .sqrt .cbrt .fabs .rint .degrees .radians .rad2deg .deg2rad \
         .acos .asin .atan .acosh .asinh .atanh .isnan .isinf .isfinite",
        "x",
        Lowerer::float_ufunc,
    ),
    Builtin("numpy.arctan2 .atan2 .hypot .copysign .nextafter", "x1 x2", Lowerer::float_ufunc),
    Builtin("numpy.floor .ceil .trunc", "x", |this, call| match this.real(&call.args[0])? {
        num if num.dtype().is_integral() => Ok(Num::new(num.dtype(), num.value).into()),
        _ => this.float_ufunc(call),
    }),
    Builtin("numpy.fmod", "x1 x2", |this, call| {
        let (args, kind) = this.ufunc_operands(call, Dtype::I8)?;
        if !kind.dtype.is_integral() {
            return this.math("fmod", &args);
        }
        let rest = this.call_library("operators", "int_fmod", args)?;
        this.wrapped(&rest, kind)
    }),
    Builtin("numpy.fmin .fmax .minimum .maximum", "x1 x2", |this, call| {
        let (args, _) = this.ufunc_operands(call, Dtype::Bool)?;
        this.numpy_extreme(call.name, &args[0], &args[1])
    }),
    Builtin("numpy.clip vector.clip", "a a_min? a_max?", |this, call| {
        let bounds = ["maximum", "minimum"].into_iter().zip(&call.args[1..]);
        let start = this.real(&call.args[0])?.into();
        let mut given = bounds.filter(|(_, bound)| !bound.is_none());
        given.try_fold(start, |val, (name, bound)| this.numpy_extreme(name, &val, bound))
    }),
    Builtin("numpy.round .around vector.round", "a", |this, call| {
        match this.real(&call.args[0])? {
            num if num.dtype().is_integral() => Ok(num.into()),
            _ => this.math("rint", &call.args),
        }
    }),
    Builtin(
        "numpy.equal .not_equal .less .less_equal .greater .greater_equal",
        "x1 x2",
        Lowerer::ufunc_comparison,
    ),
    Builtin("numpy.logical_and .logical_or .logical_xor", "x1 x2", |this, call| {
        let (a, b) =
            (this.coerce(&call.args[0], Dtype::Bool)?, this.coerce(&call.args[1], Dtype::Bool)?);
        this.operator(call.name, &a.into(), &b.into())
    }),
    Builtin("numpy.logical_not", "x", |this, call| {
        this.unary(UnaryOp::Not, &this.number(&call.args[0])?.into())
    }),
    Builtin("numpy.bitwise_and .bitwise_or .bitwise_xor", "x1 x2", |this, call| {
        this.integer_ufunc(call, Dtype::Bool)
    }),
    Builtin("numpy.left_shift .right_shift", "x1 x2", |this, call| {
        this.integer_ufunc(call, Dtype::I8)
    }),
    Builtin("numpy.invert .bitwise_not", "x", |this, call| {
        let wide = this.unary(UnaryOp::Invert, &call.args[0])?;
        Ok(this.coerce(&wide, this.integer(&call.args[0])?.dtype())?.into())
    }),
    Builtin("numpy.power .pow", "x1 x2", |this, call| {
        let (args, kind) = this.ufunc_operands(call, Dtype::I8)?;
        // Squaring is more exact than the polar form.
        let squares = kind.dtype.is_complex() && this.number(&call.args[1])?.dtype().is_integral();
        let power =
            this.binary(BinOp::Pow, &args[0], if squares { &call.args[1] } else { &args[1] })?;
        this.wrapped(&power, kind)
    }),
    Builtin(
        "numpy.add .subtract .multiply .floor_divide .mod .remainder",
        "x1 x2",
        Lowerer::arithmetic_ufunc,
    ),
    Builtin("numpy.divide .true_divide", "x1 x2", |this, call| {
        let args = this.float_operands(call)?;
        this.binary(BinOp::Div, &args[0], &args[1])
    }),
    Builtin("numpy.negative .positive .square", "x", |this, call| {
        let (args, kind) = this.ufunc_operands(call, Dtype::I8)?;
        let result = match call.name {
            "negative" => this.unary(UnaryOp::Minus, &args[0])?,
            "square" => this.binary(BinOp::Mul, &args[0], &args[0])?,
            _ => args[0].clone(),
        };
        this.wrapped(&result, kind)
    }),
    Builtin("numpy.reciprocal", "x", |this, call| {
        let (args, kind) = this.ufunc_operands(call, Dtype::I8)?;
        if kind.dtype.is_integral() {
            let error = this.error("the reciprocal of an integer is rounded to an integer");
            return Err(error.help("write `1 / x`").into());
        }
        let one = this.wrapped(&Val::int(1), kind)?;
        this.binary(BinOp::Div, &one, &args[0])
    }),
    Builtin("numpy.isclose", "a b rtol? atol? equal_nan?", |this, call| {
        let defaults = [0.0, 0.0, 1e-5, 1e-8, 0.0].map(|it| Val::from(Num::python_float(it)));
        let args = call
            .args
            .iter()
            .zip(&defaults)
            .map(|(given, usual)| if given.is_none() { usual } else { given });
        let types = [Dtype::F64, Dtype::F64, Dtype::F64, Dtype::F64, Dtype::Bool];
        let args = args.zip(types).map(|(arg, dtype)| this.coerce(arg, dtype).map(Val::from));
        let args = args.collect::<Result<_>>()?;
        this.call_library("operators", "is_close", args)
    }),
    Builtin("numpy.abs .absolute", "x", |this, call| {
        let (args, kind) = this.ufunc_operands(call, Dtype::Bool)?;
        let size = this.abs(&args[0])?;
        this.wrapped(&size, kind.part())
    }),
    Builtin("numpy.sign", "x", |this, call| {
        let (args, _) = this.ufunc_operands(call, Dtype::I8)?;
        this.sign(&args[0])
    }),
    Builtin("numpy.real .imag", "val", |this, call| {
        this.attribute(&call.args[0], &call.name.into())
    }),
    Builtin("numpy.conj .conjugate", "x", |this, call| {
        let (args, _) = this.ufunc_operands(call, Dtype::I8)?;
        this.conjugate(&args[0])
    }),
    Builtin("numpy.finfo .iinfo .dtype", "dtype", |this, call| {
        let (callee, element) = (
            Object::External(format!("numpy.{}", call.name).into()),
            this.element_type(&call.args[0])?,
        );
        let result = this.evaluator.call(
            &callee,
            vec![Object::Type(element)],
            Vec::new(),
            this.build.span,
        )?;
        this.import_object(result)
    }),
    Builtin("numpy.array", "object dtype?", |this, call| {
        let dtype =
            (!call.args[1].is_none()).then(|| this.number_type(&call.args[1])).transpose()?;
        this.constant_array(&call.args[0], dtype)
    }),
];

impl Lowerer {
    /// A universal function's operands in the one type that it works in, which for bools is
    /// `for_bools`. Unlike an operator it keeps a narrow integer, and no integer widens a float.
    fn ufunc_operands(&mut self, call: &Call, for_bools: Dtype) -> Result<(Vec<Val>, NumberType)> {
        let (a, b) = (self.number(&call.args[0])?, self.number(&call.args[call.args.len() - 1])?);
        let kind = match (a.dtype().is_integral(), b.dtype().is_integral()) {
            (true, true) => match self.common_type(a, b)? {
                NumberType { dtype: Dtype::Bool, .. } => for_bools.into(),
                kind if kind.dtype.is_integral() => kind.dtype.into(),
                kind => kind,
            },
            _ if self.promotion() == Promotion::Weak => self.common_kind(a.kind, b.kind),
            (true, false) => b.kind.widened(),
            (false, true) => a.kind.widened(),
            (false, false) => self.common_kind(a.kind, b.kind).widened(),
        };
        let operands = [a, b].into_iter().take(call.args.len());
        Ok((operands.map(|num| self.convert(num, kind).into()).collect(), kind))
    }

    /// The result of an operator, which works in 64 bits, as the function's own type.
    fn wrapped(&mut self, result: &Val, kind: NumberType) -> Result<Val> {
        Ok(self.convert(self.number(result)?, kind).into())
    }

    fn arithmetic_ufunc(&mut self, call: &Call) -> Result<Val> {
        let (op, for_bools) = match call.name {
            "add" => (BinOp::Add, Dtype::Bool),
            "subtract" => (BinOp::Sub, Dtype::I8),
            "multiply" => (BinOp::Mul, Dtype::Bool),
            "floor_divide" => (BinOp::FloorDiv, Dtype::I8),
            _ => (BinOp::Mod, Dtype::I8),
        };
        let (args, kind) = self.ufunc_operands(call, for_bools)?;
        let wide = self.binary(op, &args[0], &args[1])?;
        self.wrapped(&wide, kind)
    }

    fn integer_ufunc(&mut self, call: &Call, for_bools: Dtype) -> Result<Val> {
        call.args.iter().try_for_each(|arg| self.integer(arg).map(drop))?;
        let (args, kind) = self.ufunc_operands(call, for_bools)?;
        if !kind.dtype.is_integral() {
            return Err(self.no_common_type(&call.args[0], &call.args[1]));
        }
        let wide = self.operator(call.name, &args[0], &args[1])?;
        self.wrapped(&wide, kind)
    }

    /// Integers compare exactly, whatever the promotion.
    fn ufunc_comparison(&mut self, call: &Call) -> Result<Val> {
        let (a, b) = (self.number(&call.args[0])?, self.number(&call.args[1])?);
        if !(a.dtype().is_integral() && b.dtype().is_integral()) {
            let (args, _) = self.ufunc_operands(call, Dtype::Bool)?;
            return self.operator(call.name, &args[0], &args[1]);
        }
        let (op, a, b) = match call.name {
            "equal" => (Op::Eq, a, b),
            "not_equal" => (Op::Ne, a, b),
            "less" => (Op::Lt, a, b),
            "less_equal" => (Op::Le, a, b),
            "greater" => (Op::Lt, b, a),
            _ => (Op::Le, b, a),
        };
        Ok(self.compare_integers(op, a.value, b.value).into())
    }

    /// Those of a function that only floats have. Integers become the smallest that holds them.
    fn float_operands(&mut self, call: &Call) -> Result<Vec<Val>> {
        let given = call.args.iter().map(|arg| self.number(arg)).collect::<Result<Vec<_>>>()?;
        Ok(if given.iter().all(|num| num.dtype().is_integral()) {
            let are_short = given.iter().all(|num| num.dtype().size() <= 2);
            let kind = if are_short { Dtype::F32.into() } else { NumberType::PYTHON_FLOAT };
            given.into_iter().map(|num| self.convert(num, kind).into()).collect()
        } else {
            self.ufunc_operands(call, Dtype::Bool)?.0
        })
    }

    fn float_ufunc(&mut self, call: &Call) -> Result<Val> {
        let args = self.float_operands(call)?;
        let name = match call.name {
            "rad2deg" => "degrees".into(),
            "deg2rad" => "radians".into(),
            name => name.replace("arc", "a"),
        };
        match &args[..] {
            [arg @ Val::Num(num)] if num.dtype().is_complex() => self.cmath(&name, arg),
            args => self.math(&name, args),
        }
    }

    /// `minimum` and `maximum` give NaN if either operand is; `fmin` and `fmax` ignore it.
    pub(super) fn numpy_extreme(&mut self, name: &str, a: &Val, b: &Val) -> Result<Val> {
        let op = if name.contains("min") { Op::Min } else { Op::Max };
        let mut best = self.extreme(op, self.real(a)?, self.real(b)?)?;
        if name.ends_with("imum") && !best.dtype().is_integral() {
            let (first, second) = (self.compare(CmpOp::Ne, a, a)?, self.compare(CmpOp::Ne, b, b)?);
            let either = self.build.binary(Op::Or, first, second);
            best.value =
                self.build.select(either, Value::float(best.value.ty(), f64::NAN), best.value);
        }
        Ok(best.into())
    }

    pub(super) fn sign(&mut self, val: &Val) -> Result<Val> {
        let (mut result, zero) = (self.real(val)?, Val::int(0));
        for (op, sign) in [(CmpOp::Eq, 0), (CmpOp::Lt, -1), (CmpOp::Gt, 1)] {
            let holds = self.compare(op, val, &zero)?;
            let sign = self.convert(Num::of(Value::int(Type::I64, sign)), result.dtype());
            result.value = self.build.select(holds, sign.value, result.value);
        }
        Ok(result.into())
    }

    pub(super) fn conjugate(&mut self, val: &Val) -> Result<Val> {
        let num = self.number(val)?;
        Ok(Num { imag: num.imag.map(|imag| self.build.unary(Op::Neg, imag)), ..num }.into())
    }

    /// A read-only array of constants.
    pub(super) fn constant_array(&mut self, val: &Val, dtype: Option<Dtype>) -> Result<Val> {
        if matches!(val, Val::Array(view) if dtype.is_none_or(|dtype| view.element == Element::Number(dtype)) && self.is_table(view))
        {
            return Ok(val.clone());
        }
        let Some(items) = val.to_object().filter(|_| val.as_tuple().is_some()) else {
            let error = self.error(format!(
                "an array made in a kernel must be of constants, but this is {val}"
            ));
            return Err(error
                .help("use `cuda.local.array(shape, dtype)` and assign its elements")
                .into());
        };
        let args =
            std::iter::once(items).chain(dtype.map(|dtype| Object::Type(Element::Number(dtype))));
        let array = Object::External("numpy.array".into());
        let table = self.evaluator.call(&array, args.collect(), Vec::new(), self.build.span)?;
        self.import_object(table)
    }
}
