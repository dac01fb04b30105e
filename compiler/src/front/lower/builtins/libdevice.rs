//! The common names of `cuda.libdevice`.
//!
//! A float function's name ends in `f` for its `float32` form; without one it is `float64`.

use super::{Builtin, Call};
use crate::front::lower::value::Val;
use crate::front::lower::{Lowerer, Result};
use crate::ir::{Op, Rounding, Type, Value};
use crate::request::Dtype;

/// The functions that also have a `float32` form.
pub(super) const OF_FLOATS: &[Builtin] = &[
    Builtin(
        "cuda.libdevice.acos .acosh .asin .asinh .atan .atanh .cbrt .ceil .cos .cosh .cospi .erf .erfc .erfcinv \
         .erfcx .erfinv .exp .exp10 .exp2 .expm1 .fabs .floor .frexp .lgamma .log .log10 .log1p .log2 .modf \
         .nearbyint .normcdf .normcdfinv .rint .round .rsqrt .sin .sincos .sinh .sinpi .sqrt .tan .tanh .tgamma .trunc",
        "x",
        Lowerer::libdevice_float,
    ),
    Builtin(
        "cuda.libdevice.atan2 .copysign .fdim .fmax .fmin .fmod .hypot .nextafter .pow .remainder",
        "x y",
        Lowerer::libdevice_float,
    ),
    Builtin("cuda.libdevice.fma", "x y z", Lowerer::libdevice_float),
];

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin("cuda.libdevice.ldexp .ldexpf .scalbn .scalbnf", "x y", |this, call| {
        let x = this.coerce(&call.args[0], precision(call.name))?;
        this.ldexp(&x.into(), &call.args[1])
    }),
    Builtin(
        "cuda.libdevice.isnanf .isnand .isinff .isinfd .finitef .isfinited",
        "x",
        |this, call| {
            let test = ["isnan", "isinf"]
                .into_iter()
                .find(|test| call.name.starts_with(test))
                .unwrap_or("isfinite");
            let args = this.all_as(call, precision(call.name))?;
            let holds = this.math(test, &args)?;
            Ok(this.coerce(&holds, Dtype::I32)?.into())
        },
    ),
    Builtin(
        "cuda.libdevice.fast_sinf .fast_cosf .fast_tanf .fast_expf .fast_exp10f .fast_logf .fast_log2f .fast_log10f",
        "x",
        Lowerer::libdevice_fast,
    ),
    Builtin("cuda.libdevice.fast_powf .fast_fdividef", "x y", Lowerer::libdevice_fast),
    Builtin(
        "cuda.libdevice.fadd_rn .fsub_rn .fmul_rn .fdiv_rn .dadd_rn .dmul_rn .ddiv_rn",
        "x y",
        Lowerer::libdevice_rounded,
    ),
    Builtin("cuda.libdevice.fsqrt_rn .dsqrt_rn .frcp_rn .drcp_rn", "x", Lowerer::libdevice_rounded),
    Builtin("cuda.libdevice.saturatef", "x", |this, call| {
        let x = this.coerce(&call.args[0], Dtype::F32)?.value;
        let raised = this.build.binary(Op::Max, x, Value::zero(Type::F32));
        Ok(this.build.binary(Op::Min, raised, Value::float(Type::F32, 1.0)).into())
    }),
    Builtin(
        "cuda.libdevice.float2int_rn .float2int_rz .float2int_rd .float2int_ru .double2int_rn .double2int_rz \
         .double2int_rd .double2int_ru .float2uint_rn .float2uint_rz .float2ll_rn .float2ll_rz .double2ll_rn .double2ll_rz",
        "x",
        Lowerer::libdevice_to_integer,
    ),
    Builtin(
        "cuda.libdevice.float_as_int .int_as_float .double_as_longlong .longlong_as_double",
        "x",
        |this, call| {
            let (from, to) = call.name.split_once("_as_").unwrap_or_default();
            let num = this.coerce(&call.args[0], c_type(from))?;
            this.bit_cast(num, c_type(to))
        },
    ),
    Builtin(
        "cuda.libdevice.popc .popcll .clz .clzll .ffs .ffsll .brev .brevll",
        "x",
        |this, call| {
            let ty = if call.name.ends_with("ll") { Type::I64 } else { Type::I32 };
            let (name, value) =
                (call.name.trim_end_matches("ll"), this.integer_as(&call.args[0], ty)?);
            let result = this.bit_function(name, value);
            Ok(this.build.cast(result, if name == "brev" { ty } else { Type::I32 }).into())
        },
    ),
    Builtin("cuda.libdevice.byte_perm", "x y z", |this, call| {
        let args = call.args.iter().map(|arg| this.integer_as(arg, Type::U32));
        let args = args.collect::<Result<Vec<_>>>()?;
        let permuted = this.build.emit(Op::PermuteBytes, &args, Type::U32);
        Ok(this.build.cast(permuted, Type::I32).into())
    }),
    Builtin("cuda.libdevice.sad .usad", "x y z", |this, call| {
        let ty = if call.name == "sad" { Type::I32 } else { Type::U32 };
        let [x, y, z] = [0, 1, 2].map(|at| this.integer_as(&call.args[at], ty));
        let (x, y, z, build) = (x?, y?, z?, &mut this.build);
        let (high, low) = (build.binary(Op::Max, x, y), build.binary(Op::Min, x, y));
        let distance = build.binary(Op::Sub, high, low);
        let sum = build.binary(Op::Add, distance, z);
        Ok(build.cast(sum, Type::I32).into())
    }),
    Builtin("cuda.libdevice.abs .llabs", "x", |this, call| {
        let dtype = if call.name == "abs" { Dtype::I32 } else { Dtype::I64 };
        let x = this.coerce(&call.args[0], dtype)?;
        let size = this.abs(&x.into())?;
        Ok(this.coerce(&size, dtype)?.into())
    }),
    Builtin(
        "cuda.libdevice.min .max .umin .umax .llmin .llmax .ullmin .ullmax .mulhi .umulhi .mul64hi .umul64hi",
        "x y",
        Lowerer::libdevice_integers,
    ),
];

pub(super) fn find(name: &str) -> Option<&'static Builtin> {
    let single = || {
        super::find("cuda.libdevice", name.strip_suffix('f')?)
            .filter(|row| OF_FLOATS.iter().any(|float| float.0 == row.0))
    };
    super::find("cuda.libdevice", name).or_else(single)
}

fn precision(name: &str) -> Dtype {
    let is_double = !name.ends_with('f') || ["erf", "modf", "normcdf"].contains(&name);
    if is_double { Dtype::F64 } else { Dtype::F32 }
}

fn c_type(name: &str) -> Dtype {
    match name {
        "float" => Dtype::F32,
        "double" => Dtype::F64,
        "int" => Dtype::I32,
        "uint" => Dtype::U32,
        "ll" | "longlong" => Dtype::I64,
        _ => unreachable!("`{name}` is not a type in libdevice's names"),
    }
}

impl Lowerer {
    pub(super) fn all_as(&mut self, call: &Call, dtype: Dtype) -> Result<Vec<Val>> {
        call.args.iter().map(|arg| self.coerce(arg, dtype).map(Val::from)).collect()
    }

    fn all_values(&mut self, call: &Call, dtype: Dtype) -> Result<Vec<Value>> {
        Ok(self.all_as(call, dtype)?.iter().flat_map(Val::leaves).collect())
    }

    fn libdevice_float(&mut self, call: &Call) -> Result<Val> {
        let dtype = precision(call.name);
        let name = match &call.name[..call.name.len() - usize::from(dtype == Dtype::F32)] {
            "nearbyint" => "rint",
            "round" => "round_away",
            "tgamma" => "gamma",
            name => name,
        };
        let args = self.all_as(call, dtype)?;
        self.math(name, &args)
    }

    fn libdevice_fast(&mut self, call: &Call) -> Result<Val> {
        let (name, values) =
            (&call.name["fast_".len()..call.name.len() - 1], self.all_values(call, Dtype::F32)?);
        match self.rough_math(name, &values)? {
            Some(rough) => Ok(rough.into()),
            None => self.math(name, &values.into_iter().map(Val::from).collect::<Vec<_>>()),
        }
    }

    /// One IEEE operation, which is never fused or approximated.
    fn libdevice_rounded(&mut self, call: &Call) -> Result<Val> {
        let dtype = if call.name.starts_with('f') { Dtype::F32 } else { Dtype::F64 };
        let mut values = self.all_values(call, dtype)?;
        let op = match &call.name[1..] {
            "add_rn" => Op::Add,
            "sub_rn" => Op::Sub,
            "mul_rn" => Op::Mul,
            "sqrt_rn" => Op::Sqrt,
            "rcp_rn" => {
                values.insert(0, Value::float(dtype.register(), 1.0));
                Op::Div
            }
            "div_rn" => Op::Div,
            _ => unreachable!("`{}` has no operation", call.name),
        };
        Ok(self.build.emit(op, &values, dtype.register()).into())
    }

    fn libdevice_to_integer(&mut self, call: &Call) -> Result<Val> {
        let (types, mode) = call.name.split_once('_').unwrap_or_default();
        let (from, to) = types.split_once('2').unwrap_or_default();
        let rounding = match mode {
            "rn" => Rounding::NearestEven,
            "rd" => Rounding::Down,
            "ru" => Rounding::Up,
            "rz" => Rounding::TowardZero,
            _ => unreachable!("`{mode}` is not a rounding mode"),
        };
        let x = self.coerce(&call.args[0], c_type(from))?.value;
        let whole = self.build.unary(Op::Round(rounding), x);
        let converted = self.build.cast(whole, c_type(to).register());
        // Numba declares the unsigned ones as signed.
        Ok(self.build.cast(converted, if to == "ll" { Type::I64 } else { Type::I32 }).into())
    }

    fn libdevice_integers(&mut self, call: &Call) -> Result<Val> {
        let signed = if call.name.contains("ll") || call.name.contains("64") {
            Type::I64
        } else {
            Type::I32
        };
        let ty = if call.name.starts_with('u') { signed.unsigned() } else { signed };
        let (a, b) = (self.integer_as(&call.args[0], ty)?, self.integer_as(&call.args[1], ty)?);
        let op = match call.name {
            name if name.ends_with("min") => Op::Min,
            name if name.ends_with("max") => Op::Max,
            name if name.ends_with("hi") => Op::MulHigh,
            name => unreachable!("`{name}` has no operation"),
        };
        let result = self.build.binary(op, a, b);
        Ok(self.build.cast(result, signed).into())
    }
}
