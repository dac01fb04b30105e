//! `cuda.fp16` and `cuda.bf16`. A *pair* is a `uint32` that holds two of their numbers.

use super::{Builtin, Call};
use crate::front::lower::value::{Num, Val};
use crate::front::lower::{Lowerer, Result};
use crate::front::syntax::ast::CmpOp;
use crate::ir::{AtomicOp, Native, Op, Type, Value};
use crate::request::Dtype;

const SIGNS: i128 = 0x8000_8000;

macro_rules! module {
    ($module:literal, $dtype:ident, $pack:literal, $unpack:literal) => {
        &[
            Builtin(
                concat!(
                    $module,
                    ".hneg .habs .hsin .hcos .htanh .hlog .hlog2 .hlog10 .hexp .hexp2 .hexp10 .hfloor \
                     .hceil .hsqrt .hrsqrt .hrcp .hrint .htrunc .htanh_approx .hisnan .hisinf"
                ),
                "x",
                |this, call| this.half_function(call, Dtype::$dtype),
            ),
            Builtin(
                concat!(
                    $module,
                    ".hadd .hsub .hmul .hdiv .hmin .hmax .heq .hne .hlt .hle .hgt .hge .hadd_rn .hsub_rn \
                     .hmul_rn .hadd_sat .hsub_sat .hmul_sat .hmin_nan .hmax_nan .hequ .hneu .hltu .hleu \
                     .hgtu .hgeu"
                ),
                "a b",
                |this, call| this.half_function(call, Dtype::$dtype),
            ),
            Builtin(concat!($module, ".hfma .hfma_sat .hfma_relu"), "a b c", |this, call| {
                this.half_function(call, Dtype::$dtype)
            }),
            Builtin(concat!($module, ".hneg2 .habs2"), "x", |this, call| {
                this.pair_function(call, Dtype::$dtype)
            }),
            Builtin(concat!($module, ".hadd2 .hsub2 .hmul2 .hmin2 .hmax2"), "a b", |this, call| {
                this.pair_function(call, Dtype::$dtype)
            }),
            Builtin(concat!($module, ".hfma2"), "a b c", |this, call| {
                this.pair_function(call, Dtype::$dtype)
            }),
            Builtin(concat!($module, $pack), "low high", |this, call| {
                Ok(this.pack_pair(&call.args[0], &call.args[1], Dtype::$dtype)?.into())
            }),
            Builtin(concat!($module, $unpack), "pair", |this, call| {
                this.unpack_pair(call, Dtype::$dtype)
            }),
            Builtin(concat!($module, ".atomic_add2"), "ary idx val", |this, call| {
                this.add_pair(call, Dtype::$dtype)
            }),
        ]
    };
}

pub(super) const OF_FLOAT16: &[Builtin] =
    module!("cuda.fp16", F16, ".floats2half2_rn", ".half22float2");
pub(super) const OF_BFLOAT16: &[Builtin] =
    module!("cuda.bf16", BF16, ".floats2bfloat162_rn", ".bfloat1622float2");

impl Lowerer {
    fn half_function(&mut self, call: &Call, dtype: Dtype) -> Result<Val> {
        let args = self.all_as(call, dtype)?;
        let (name, variant) = call.name[1..].split_once('_').unwrap_or((&call.name[1..], ""));
        let [zero, one] =
            [0.0, 1.0].map(|it| Val::from(Num::new(dtype, Value::float(Type::F32, it))));
        self.with_wide_halves(false, |this| {
            let result = match (name, &args[..]) {
                ("neg", [x]) => x.map_leaves(&mut |x| this.build.unary(Op::Neg, x)),
                ("rcp", [x]) => this.operator("div", &one, x)?,
                ("isinf", [x]) => {
                    let (is_infinite, sign) = (this.math(name, &args)?, this.sign(x)?);
                    let (is_infinite, sign) =
                        (this.truth(&is_infinite)?, this.coerce(&sign, Dtype::I32)?);
                    this.build.select(is_infinite, sign.value, Value::zero(Type::I32)).into()
                }
                ("min" | "max", [a, b]) if variant == "nan" => {
                    this.numpy_extreme(&format!("{name}imum"), a, b)?
                }
                ("abs" | "min" | "max", _) => this.math(&format!("f{name}"), &args)?,
                (_, [a, b]) if matches!(&name[..2], "eq" | "ne" | "lt" | "le" | "gt" | "ge") => {
                    this.compare_halves(name, a, b)?.into()
                }
                (_, [a, b]) => this.operator(name, a, b)?,
                _ => this.math(name, &args)?,
            };
            match variant {
                "relu" => this.numpy_extreme("maximum", &result, &zero),
                "sat" => {
                    let raised = this.math("fmax", &[result, zero])?;
                    this.math("fmin", &[raised, one])
                }
                _ => Ok(result),
            }
        })
    }

    /// If an operand is NaN, only a comparison with a final `u` holds.
    fn compare_halves(&mut self, name: &str, a: &Val, b: &Val) -> Result<Value> {
        let holds = match name {
            "ne" => {
                let (is_less, is_greater) =
                    (self.operator("lt", a, b)?, self.operator("gt", a, b)?);
                self.operator("or_", &is_less, &is_greater)?
            }
            _ => self.operator(&name[..2], a, b)?,
        };
        let mut holds = self.truth(&holds)?;
        for operand in [a, b].into_iter().filter(|_| name.ends_with('u')) {
            let is_nan = self.compare(CmpOp::Ne, operand, operand)?;
            holds = self.build.binary(Op::Or, holds, is_nan);
        }
        Ok(holds)
    }

    fn pair_function(&mut self, call: &Call, dtype: Dtype) -> Result<Val> {
        let pairs = (0..call.args.len()).map(|at| self.pair(call, at, dtype));
        let pairs = pairs.collect::<Result<Vec<_>>>()?;
        let op = match call.name {
            "hneg2" => return Ok(self.build.with(Op::Xor, pairs[0], SIGNS).into()),
            "habs2" => return Ok(self.build.with(Op::And, pairs[0], !SIGNS).into()),
            "hadd2" => Op::Add,
            "hsub2" => Op::Sub,
            "hmul2" => Op::Mul,
            "hfma2" => Op::Fma,
            "hmin2" => Op::Min,
            "hmax2" => Op::Max,
            name => unreachable!("`{name}` has no operation"),
        };
        Ok(self.on_halves(op, &pairs, dtype.half()).into())
    }

    /// Any other integer is refused, since `hmul2(pair, 2)` would not double.
    fn pair(&mut self, call: &Call, at: usize, dtype: Dtype) -> Result<Value> {
        self.argument(call, at, |this, val| match val {
            Val::Num(num) if num.dtype() == Dtype::U32 => Ok(num.value),
            _ if let Some([low, high]) = val.as_tuple() => this.pack_pair(low, high, dtype),
            _ => Err(this
                .error(format!("expected a pair of {}, but this is {val}", dtype.name()))
                .help("give two numbers, as in `(2, 2)`, or their bits as a `uint32`")
                .into()),
        })
    }

    /// Two numbers, each rounded once.
    pub(super) fn pack_pair(&mut self, low: &Val, high: &Val, dtype: Dtype) -> Result<Value> {
        let nums = [self.real(low)?, self.real(high)?];
        if nums.iter().all(|num| num.dtype() == Dtype::F32) {
            let round = Op::Native(Native::Pair(dtype.half()));
            return Ok(self.build.emit(round, &nums.map(|num| num.value), Type::U32));
        }
        let [low, high] = nums.map(|num| {
            let rounded = self.convert(num, dtype).value;
            let bits = self.encode(rounded, dtype);
            self.build.cast(bits, Type::U32)
        });
        Ok(self.build.emit(
            Op::PermuteBytes,
            &[low, high, Value::int(Type::U32, 0x5410)],
            Type::U32,
        ))
    }

    fn unpack_pair(&mut self, call: &Call, dtype: Dtype) -> Result<Val> {
        let pair = self.pair(call, 0, dtype)?;
        Ok(Val::tuple([0, 16].map(|shift| {
            let lowered = self.build.with(Op::Shr, pair, shift);
            let bits = self.build.cast(lowered, Type::U16);
            self.decode(bits, dtype)
        })))
    }

    fn add_pair(&mut self, call: &Call, dtype: Dtype) -> Result<Val> {
        let cell = self.element_argument(call)?;
        if self.atomic_type(&cell)? != Dtype::U32 {
            let error = self.error(format!(
                "`atomic_add2` needs an array of pairs, but this is {}",
                call.args[0]
            ));
            return Err(error.help("pass its `.view(uint32)`").into());
        }
        let (addend, add) = (self.pair(call, 2, dtype)?, AtomicOp::AddHalves(dtype.half()));
        Ok(self.access(&cell, |access| Op::Atomic((access, add)), &[addend], Type::U32).into())
    }
}
