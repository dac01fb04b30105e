//! Python's own functions, and the `operator` module.

use super::{Builtin, Call};
use crate::front::consteval::Object;
use crate::front::lower::promotion::NumberType;
use crate::front::lower::value::{Aggregate, Num, Val};
use crate::front::lower::{Lowerer, Result, Stop};
use crate::front::syntax::ast::{BinOp, CmpOp, UnaryOp};
use crate::ir::{Op, Rounding, Type, Value};
use crate::request::{Dtype, Element, Promotion};

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin("builtins.len", "items", |this, call| this.length(&call.args[0]).map(Val::from)),
    Builtin("builtins.range numba.prange", "*", Lowerer::range),
    Builtin("builtins.enumerate", "iterable start?", Lowerer::enumerate),
    Builtin("builtins.zip", "*", |_, call| Ok(Val::Compound(Aggregate::Zip, call.args[..].into()))),
    Builtin("builtins.reversed", "items", |_, call| {
        Ok(Val::Compound(Aggregate::Reversed, call.args[..].into()))
    }),
    Builtin("builtins.slice", "*", |this, call| {
        let parts = match &call.args[..] {
            [stop] => [Val::NONE, stop.clone(), Val::NONE],
            [start, stop] => [start.clone(), stop.clone(), Val::NONE],
            [start, stop, step] => [start, stop, step].map(Val::clone),
            _ => return this.fail("`slice` takes 1 to 3 arguments"),
        };
        Ok(Val::Compound(Aggregate::Slice, parts.into()))
    }),
    Builtin("builtins.type", "object", |this, call| {
        Ok(Val::object(Object::Type(Element::Number(this.number(&call.args[0])?.dtype()))))
    }),
    Builtin("builtins.getattr", "object name", |this, call| match call.args[1].as_str() {
        Some(name) => this.attribute(&call.args[0], name),
        None => this.fail("the name of an attribute must be a constant string"),
    }),
    Builtin("math.gcd", "a b", Lowerer::gcd),
    Builtin("operator.getitem", "a b", |this, call| {
        this.subscript(&call.args[0], &call.args[1], call.spans[0])
    }),
    Builtin("operator.contains", "a b", |this, call| {
        this.compare(CmpOp::In, &call.args[1], &call.args[0]).map(Val::from)
    }),
    Builtin("builtins.tuple", "items", |this, call| {
        this.constant_items(&call.args[0]).map(Val::tuple)
    }),
    Builtin("numba.literal_unroll .literally cuda.literal_unroll", "items", |_, call| {
        Ok(call.args[0].clone())
    }),
    Builtin("builtins.bool operator.truth", "x", |this, call| {
        this.truth(&call.args[0]).map(Val::from)
    }),
    Builtin("builtins.int", "x", Lowerer::int),
    Builtin("builtins.float", "x", Lowerer::float),
    Builtin("builtins.complex", "real imag?", |this, call| {
        this.make_complex(&call.args[0], &call.args[1])
    }),
    Builtin("builtins.abs operator.abs", "x", |this, call| this.abs(&call.args[0])),
    Builtin("builtins.min", "*", |this, call| this.extreme_of(Op::Min, call)),
    Builtin("builtins.max", "*", |this, call| this.extreme_of(Op::Max, call)),
    Builtin("builtins.sum", "items start?", Lowerer::sum),
    Builtin("builtins.any .all", "items", Lowerer::any_or_all),
    Builtin("builtins.round", "number ndigits?", Lowerer::round),
    Builtin("builtins.pow operator.pow", "base exp", |this, call| {
        this.binary(BinOp::Pow, &call.args[0], &call.args[1])
    }),
    Builtin("builtins.divmod", "a b", |this, call| {
        let [a, b] = [&call.args[0], &call.args[1]];
        Ok(Val::tuple([this.binary(BinOp::FloorDiv, a, b)?, this.binary(BinOp::Mod, a, b)?]))
    }),
    Builtin(
        "operator.add .sub .mul .truediv .floordiv .mod .lshift .rshift .and_ .or_ .xor .eq .ne .lt .le .gt .ge",
        "a b",
        |this, call| this.operator(call.name, &call.args[0], &call.args[1]),
    ),
    Builtin("operator.neg", "a", |this, call| this.unary(UnaryOp::Minus, &call.args[0])),
    Builtin("operator.pos", "a", |this, call| this.unary(UnaryOp::Plus, &call.args[0])),
    Builtin("operator.invert", "a", |this, call| this.unary(UnaryOp::Invert, &call.args[0])),
    Builtin("operator.not_", "a", |this, call| this.unary(UnaryOp::Not, &call.args[0])),
];

/// Whether a function that kernels lack exists, though its name is near one of theirs.
pub(super) fn is_spelt_right(module: &str, name: &str) -> bool {
    let names = match module {
        "builtins" => return true,
        "math" => "isqrt lcm",
        "numpy" => {
            "asanyarray astype bitwise_count bitwise_invert copyto cov cumprod einsum flip info insert interp \
             isdtype isin isnat isreal median modf nanargmax nanargmin nancumprod nancumsum nanmedian sinc \
             sort vecdot"
        }
        "operator" => {
            "delitem iadd ifloordiv ilshift imod imul ior ipow irshift isub itruediv ixor setitem"
        }
        _ => "",
    };
    names.split(' ').any(|it| it == name)
}

impl Lowerer {
    /// A binary function of the `operator` module, or its namesake in NumPy or `cuda.fp16`.
    pub(super) fn operator(&mut self, name: &str, a: &Val, b: &Val) -> Result<Val> {
        let mut compare = |op| self.compare(op, a, b).map(Val::from);
        let op = match name {
            "eq" | "equal" => return compare(CmpOp::Eq),
            "ne" | "not_equal" => return compare(CmpOp::Ne),
            "lt" | "less" => return compare(CmpOp::Lt),
            "le" | "less_equal" => return compare(CmpOp::Le),
            "gt" | "greater" => return compare(CmpOp::Gt),
            "ge" | "greater_equal" => return compare(CmpOp::Ge),
            "add" => BinOp::Add,
            "sub" => BinOp::Sub,
            "mul" => BinOp::Mul,
            "truediv" | "div" => BinOp::Div,
            "floordiv" => BinOp::FloorDiv,
            "mod" => BinOp::Mod,
            "lshift" | "left_shift" => BinOp::Shl,
            "rshift" | "right_shift" => BinOp::Shr,
            "and_" | "bitwise_and" | "logical_and" => BinOp::And,
            "or_" | "bitwise_or" | "logical_or" => BinOp::Or,
            "xor" | "bitwise_xor" | "logical_xor" => BinOp::Xor,
            _ => return self.unsupported(&format!("`{name}`")),
        };
        self.binary(op, a, b)
    }

    fn range(&mut self, call: &Call) -> Result<Val> {
        // Numba truncates a float here.
        let numba = self.promotion() == Promotion::Numba;
        let bound =
            |this: &mut Self, val: &Val| if numba { this.real(val) } else { this.integer(val) };
        let given = (0..call.args.len())
            .map(|at| self.argument(call, at, bound))
            .collect::<Result<Vec<_>>>()?;
        let all = |test: fn(Num) -> bool| given.iter().copied().all(test);
        let dtype = match self.promotion() {
            Promotion::Numba if all(|num| num.dtype().is_unsigned()) => Dtype::U64,
            Promotion::Numba if all(|num| num.dtype().is_signed() && num.dtype().size() <= 4) => {
                Dtype::I32
            }
            Promotion::Weak if all(|num| num.dtype() == Dtype::U64) => Dtype::U64,
            _ => Dtype::I64,
        };
        let ty = if dtype == Dtype::U64 { Type::U64 } else { Type::I64 };
        let given: Vec<_> = given.iter().map(|num| self.build.cast(num.value, ty)).collect();
        let (zero, one) = (Value::zero(ty), Value::int(ty, 1));
        let bounds = match given[..] {
            [stop] => [zero, stop, one],
            [start, stop] => [start, stop, one],
            [start, stop, step] => [start, stop, step],
            _ => {
                return self
                    .fail(format!("`range` takes 1 to 3 arguments, but is given {}", given.len()));
            }
        };
        let moves = self.build.test(Op::Ne, bounds[2], zero);
        self.raise_unless(moves, "ValueError", "range() arg 3 must not be zero");
        Ok(Val::Compound(Aggregate::Range(dtype), bounds.map(Val::from).into()))
    }

    fn enumerate(&mut self, call: &Call) -> Result<Val> {
        let start = if call.args[1].is_none() {
            Value::i64(0)
        } else {
            self.integer_as(&call.args[1], Type::I64)?
        };
        Ok(Val::Compound(Aggregate::Enumerate, [call.args[0].clone(), start.into()].into()))
    }

    /// The items of something whose length is constant.
    pub(super) fn constant_items(&mut self, val: &Val) -> Result<Vec<Val>> {
        match self.length(val)?.as_int() {
            Some(count) => self.unpacked(val, count as usize),
            None => self
                .fail(format!("this needs a tuple, but it is {val} whose length is not constant")),
        }
    }

    fn int(&mut self, call: &Call) -> Result<Val> {
        let num = self.real(&call.args[0])?;
        Ok(if num.value.ty().is_integer() { num.plain() } else { self.convert(num, Dtype::I64) }
            .into())
    }

    fn float(&mut self, call: &Call) -> Result<Val> {
        if call.args[0].as_str().is_some() {
            return self.parse_float(&call.args[0]);
        }
        let num = self.real(&call.args[0])?;
        Ok(self.convert(num, num.kind.inexact()).into())
    }

    /// `float("inf")` and the like.
    pub(super) fn parse_float(&self, val: &Val) -> Result<Val> {
        let parsed = val.as_str().and_then(|text| text.trim().parse().ok());
        parsed.map_or_else(
            || self.fail("this string is not a number"),
            |value| Ok(Num::python_float(value).into()),
        )
    }

    pub(super) fn make_complex(&mut self, real: &Val, imag: &Val) -> Result<Val> {
        if imag.is_none() {
            let num = self.number(real)?;
            return Ok(self.convert(num, num.kind.inexact().complex()).into());
        }
        let (real, imag) = (self.real(real)?, self.real(imag)?);
        let kind = self.promotion().arithmetic(real.kind.inexact(), imag.kind.inexact()).complex();
        let [real, imag] = [real, imag].map(|part| self.convert(part, kind.part()).value);
        Ok(Num::complex(kind, real, imag).into())
    }

    pub(super) fn abs(&mut self, val: &Val) -> Result<Val> {
        let num = self.number(val)?;
        Ok(match num.dtype() {
            dtype if dtype.is_complex() => {
                self.library_number("operators", "complex_abs", &[num], num.kind.part())?
            }
            dtype if !dtype.is_integral() => {
                Num::new(num.kind, self.build.unary(Op::Abs, num.value))
            }
            dtype if dtype.is_signed() => {
                let wide = self.build.cast(num.value, Type::I64);
                let negated = self.build.unary(Op::Neg, wide);
                let size = Num::of(self.build.binary(Op::Max, wide, negated));
                if self.promotion() == Promotion::Numba { self.convert(size, dtype) } else { size }
            }
            _ => num,
        }
        .into())
    }

    fn extreme_of(&mut self, op: Op, call: &Call) -> Result<Val> {
        let items = match &call.args[..] {
            [array @ Val::Array(_)] => return self.reduce_array(&format!("f{}", call.name), array),
            [items] => self.constant_items(items)?,
            items => items.to_vec(),
        };
        let Some((first, rest)) = items.split_first() else {
            return self.fail(format!("`{}` needs at least one value", call.name));
        };
        let first = self.real(first)?;
        let best =
            rest.iter().try_fold(first, |best, item| self.extreme(op, best, self.real(item)?))?;
        Ok(best.into())
    }

    /// The lesser or greater of two real numbers, in their common type.
    pub(super) fn extreme(&mut self, op: Op, a: Num, b: Num) -> Result<Num> {
        let kind = self.common_type(a, b)?;
        let ty = match kind.dtype.register() {
            ty if ty.is_float() || ty == Type::U64 => ty,
            _ => Type::I64,
        };
        let [a, b] = [a, b].map(|num| {
            let value = self.convert(num, kind).value;
            self.build.cast(value, ty)
        });
        let best = Num::of(self.build.binary(op, a, b));
        Ok(if ty.is_float() { Num { kind, ..best } } else { self.convert(best, kind) })
    }

    pub(super) fn common_type(&self, a: Num, b: Num) -> Result<NumberType> {
        let kind = self.promotion().join(a.kind, b.kind);
        kind.ok_or_else(|| self.no_common_type(&a.into(), &b.into()))
    }

    pub(super) fn no_common_type(&self, a: &Val, b: &Val) -> Stop {
        let error = self.error(format!("{a} and {b} have no common type"));
        error.help("convert one with `int64()` or `uint64()`").into()
    }

    fn sum(&mut self, call: &Call) -> Result<Val> {
        let mut start =
            if call.args[1].is_none() { Val::int(0) } else { call.args[1].widened().held() };
        if call.args[0].as_tuple().is_none() {
            // The library has weak promotion, so the total gets its type here.
            if let (Val::Array(view), Val::Num(num)) = (&call.args[0], &start)
                && let Element::Number(dtype) = view.element
            {
                let total = self.common_kind(num.kind, dtype.into()).widened();
                start = self.convert(*num, total.dtype).into();
            }
            return self.call_library("arrays", "fold_sum", vec![call.args[0].clone(), start]);
        }
        call.args[0]
            .as_list()
            .iter()
            .try_fold(start, |total, item| self.binary(BinOp::Add, &total, item))
    }

    fn any_or_all(&mut self, call: &Call) -> Result<Val> {
        if matches!(&call.args[0], Val::Array(view) if view.axes.len() == 1) {
            return self.reduce_array(call.name, &call.args[0]);
        }
        let (op, empty) =
            if call.name == "any" { (Op::Or, Value::FALSE) } else { (Op::And, Value::TRUE) };
        let result = self.constant_items(&call.args[0])?.iter().try_fold(
            empty,
            |so_far, item| -> Result<_> {
                let truth = self.truth(item)?;
                Ok(self.build.binary(op, so_far, truth))
            },
        );
        result.map(Val::from)
    }

    fn gcd(&mut self, call: &Call) -> Result<Val> {
        let (a, b) = (self.integer(&call.args[0])?, self.integer(&call.args[1])?);
        let kind = self.promotion().arithmetic(a.kind, b.kind);
        let sizes = [a, b].map(|num| {
            let wide = if num.dtype() == Dtype::U64 { num } else { self.convert(num, Dtype::I64) };
            let size = self.abs(&wide.into())?;
            self.coerce(&size, Dtype::U64).map(Val::from)
        });
        let divisor =
            self.call_library("operators", "gcd", sizes.into_iter().collect::<Result<_>>()?)?;
        Ok(self.coerce(&divisor, kind.dtype)?.into())
    }

    fn round(&mut self, call: &Call) -> Result<Val> {
        let num = self.real(&call.args[0])?;
        if !call.args[1].is_none() {
            let digits =
                Num::of(self.argument(call, 1, |this, val| this.integer_as(val, Type::I64))?);
            let args = [self.convert(num, Dtype::F64), digits];
            let kind = num.kind.inexact();
            return self.library_number("operators", "round_digits", &args, kind).map(Val::from);
        }
        if num.dtype().is_integral() {
            return Ok(num.into());
        }
        let whole = self.build.unary(Op::Round(Rounding::NearestEven), num.value);
        Ok(self.build.cast(whole, Type::I64).into())
    }
}
