//! NumPy's functions of single numbers, and its constant arrays.

use super::{Builtin, Call};
use crate::front::host::Object;
use crate::front::lower::value::{Num, Val};
use crate::front::lower::{Lowerer, Result};
use crate::front::syntax::ast::{BinOp, CmpOp, UnaryOp};
use crate::ir::{Op, Type, Value};
use crate::request::{Dtype, Element};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin(
        "numpy.sin .cos .tan .sinh .cosh .tanh .arcsin .arccos .arctan .arcsinh .arccosh .arctanh .exp .exp2 .expm1 \
         .log .log2 .log10 .log1p .sqrt .cbrt .fabs .floor .ceil .trunc .rint .degrees .radians .rad2deg .deg2rad \
         .isnan .isinf .isfinite",
        "x",
        Lowerer::ufunc,
    ),
    Builtin("numpy.arctan2 .hypot .copysign .fmod .nextafter", "x1 x2", Lowerer::ufunc),
    Builtin("numpy.fmin .fmax .minimum .maximum", "x1 x2", |this, call| {
        this.numpy_extreme(call.name, &call.args[0], &call.args[1])
    }),
    Builtin("numpy.clip", "a a_min a_max", |this, call| {
        let raised = this.numpy_extreme("maximum", &call.args[0], &call.args[1])?;
        this.numpy_extreme("minimum", &raised, &call.args[2])
    }),
    Builtin(
        "numpy.equal .not_equal .less .less_equal .greater .greater_equal",
        "x1 x2",
        |this, call| this.operator(call.name, &call.args[0], &call.args[1]),
    ),
    Builtin("numpy.logical_and .logical_or .logical_xor", "x1 x2", |this, call| {
        let (a, b) = (this.truth(&call.args[0])?, this.truth(&call.args[1])?);
        this.operator(call.name, &a.into(), &b.into())
    }),
    Builtin(
        "numpy.bitwise_and .bitwise_or .bitwise_xor .left_shift .right_shift",
        "x1 x2",
        |this, call| {
            let kind =
                this.common_type(this.integer(&call.args[0])?, this.integer(&call.args[1])?)?;
            let wide = this.operator(call.name, &call.args[0], &call.args[1])?;
            Ok(this.coerce(&wide, kind.dtype)?.into())
        },
    ),
    Builtin("numpy.invert .bitwise_not", "x", |this, call| {
        let wide = this.unary(UnaryOp::Invert, &call.args[0])?;
        Ok(this.coerce(&wide, this.integer(&call.args[0])?.dtype())?.into())
    }),
    Builtin("numpy.power", "x1 x2", |this, call| {
        this.binary(BinOp::Pow, &call.args[0], &call.args[1])
    }),
    Builtin("numpy.sign", "x", Lowerer::sign),
    Builtin("numpy.real .imag", "val", |this, call| {
        this.attribute(&call.args[0], &call.name.into())
    }),
    Builtin("numpy.conj .conjugate", "x", |this, call| this.conjugate(&call.args[0])),
    Builtin("numpy.sum .min .max", "a", |this, call| this.reduce_array(call.name, &call.args[0])),
    Builtin("numpy.finfo .iinfo .dtype", "dtype", |this, call| {
        let (callee, element) = (
            Object::External(format!("numpy.{}", call.name).into()),
            this.element_type(&call.args[0])?,
        );
        let result =
            this.host.call(&callee, vec![Object::Type(element)], Vec::new(), this.build.span)?;
        this.import_object(result)
    }),
    Builtin("numpy.array", "object dtype?", |this, call| {
        let dtype =
            (!call.args[1].is_none()).then(|| this.number_type(&call.args[1])).transpose()?;
        this.constant_array(&call.args[0], dtype)
    }),
];

impl Lowerer {
    fn ufunc(&mut self, call: &Call) -> Result<Val> {
        let name = match call.name {
            "rad2deg" => "degrees".into(),
            "deg2rad" => "radians".into(),
            name => name.replace("arc", "a"),
        };
        match &call.args[..] {
            [arg @ Val::Num(num)] if num.dtype().is_complex() => self.cmath(&name, arg),
            args => self.math(&name, args),
        }
    }

    /// `minimum` and `maximum` give NaN if either operand is; `fmin` and `fmax` ignore it.
    fn numpy_extreme(&mut self, name: &str, a: &Val, b: &Val) -> Result<Val> {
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

    fn sign(&mut self, call: &Call) -> Result<Val> {
        let (mut result, zero) = (self.real(&call.args[0])?, Val::int(0));
        for (op, sign) in [(CmpOp::Eq, 0), (CmpOp::Lt, -1), (CmpOp::Gt, 1)] {
            let holds = self.compare(op, &call.args[0], &zero)?;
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
        let table = self.host.call(&array, args.collect(), Vec::new(), self.build.span)?;
        self.import_object(table)
    }
}
