//! NumPy's reductions and searches of an array, by one thread. They have Numba's types.

use super::{Builtin, Call};
use crate::front::lower::promotion::NumberType;
use crate::front::lower::value::{Num, Val};
use crate::front::lower::{Lowerer, Result};
use crate::front::syntax::ast::BinOp;
use crate::ir::Value;
use crate::request::{Dtype, Element, Promotion};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin(
        "numpy.sum .prod .min .max .amin .amax .ptp .argmin .argmax .mean .var .std .any .all .count_nonzero \
         .nansum .nanprod .nanmin .nanmax .nanmean .nanvar .nanstd",
        "a",
        |this, call| this.reduce_array(call.name, &call.args[0]),
    ),
    Builtin("numpy.searchsorted", "a v side?", Lowerer::search_sorted),
];

impl Lowerer {
    /// NumPy's function `name` of all of an array's elements, or else `fmin` or `fmax` of them.
    pub(super) fn reduce_array(&mut self, name: &str, array: &Val) -> Result<Val> {
        let dtype = match array {
            Val::Array(view) if let Element::Number(dtype) = view.element => dtype,
            Val::Array(_) => {
                return self.fail(format!("{array} has no `{}`", name.trim_start_matches('f')));
            }
            _ => return self.fail(format!("expected an array, but this is {array}")),
        };
        let (skips_nan, plain) = (name.starts_with("nan"), name.trim_start_matches("nan"));
        let total = self.promotion().arithmetic(dtype.into(), dtype.into()).widened();
        match plain {
            "sum" | "prod" => {
                let start = self.number_of(i64::from(plain == "prod"), total);
                self.over(plain, array, [start, Value::bool(skips_nan).into()])
            }
            "mean" | "var" | "std" => self.moment(plain, array, dtype, skips_nan),
            "any" | "all" | "count_nonzero" => self.over(plain, array, []),
            _ if dtype.is_complex() => self.fail("complex numbers have no order"),
            "ptp" => {
                let (most, least) = (self.over("max", array, [])?, self.over("min", array, [])?);
                self.binary(BinOp::Sub, &most, &least)
            }
            "min" | "max" if skips_nan => self.over(&format!("f{plain}"), array, []),
            "amin" | "amax" => self.over(&name[1..], array, []),
            _ => self.over(name, array, []),
        }
    }

    fn over<const N: usize>(&mut self, name: &str, array: &Val, rest: [Val; N]) -> Result<Val> {
        let args = std::iter::once(array.clone()).chain(rest).collect();
        self.call_library("arrays", &format!("array_{name}"), args)
    }

    fn number_of(&mut self, value: i64, kind: NumberType) -> Val {
        self.convert(Num::of(Value::i64(value)), kind).into()
    }

    fn moment(&mut self, name: &str, array: &Val, dtype: Dtype, skips_nan: bool) -> Result<Val> {
        // Numba keeps a `float32` only for `mean` itself.
        let is_numba = self.promotion() == Promotion::Numba;
        let own =
            if dtype.is_integral() { Dtype::F64.into() } else { NumberType::from(dtype).widened() };
        let wide = if is_numba { self.common_kind(own, Dtype::F64.into()) } else { own };
        let kind = if skips_nan { wide } else { own };
        let (zero, skips) = (self.number_of(0, kind), Val::from(Value::bool(skips_nan)));
        let total = self.over("sum", array, [zero, skips.clone()])?;
        let count = match skips_nan {
            true => self.over("count_numbers", array, [])?,
            false => self.attribute(array, &"size".into())?,
        };
        let mean = self.binary(BinOp::Div, &total, &count)?;
        let mean = self.convert(self.number(&mean)?, kind).into();
        if name == "mean" {
            return Ok(mean);
        }
        let zero = self.number_of(0, wide.part());
        let spread = self.over("spread", array, [mean, zero, skips])?;
        let variance = self.binary(BinOp::Div, &spread, &count)?;
        if name == "var" { Ok(variance) } else { self.math("sqrt", &[variance]) }
    }

    fn search_sorted(&mut self, call: &Call) -> Result<Val> {
        let is_right =
            self.argument(call, 2, |this, side| match side.as_str().map(|it| &**it) {
                _ if side.is_none() => Ok(false),
                Some(side @ ("left" | "right")) => Ok(side == "right"),
                _ => this.fail("`side` is \"left\" or \"right\""),
            })?;
        let dtype = match &call.args[0] {
            Val::Array(view)
                if let (Element::Number(dtype), 1) = (&view.element, view.axes.len()) =>
            {
                *dtype
            }
            other => {
                return self.fail(format!("expected a 1-D array of numbers, but this is {other}"));
            }
        };
        // NumPy makes an array of the value, so not even a literal is weak.
        let value = self.argument(call, 1, |this, val| this.real(val))?;
        let kind =
            Promotion::Numba.join(dtype.into(), value.dtype().into()).unwrap_or(Dtype::F64.into());
        let value = self.convert(value, kind.dtype).into();
        self.over("search", &call.args[0], [value, Value::bool(is_right).into()])
    }
}
