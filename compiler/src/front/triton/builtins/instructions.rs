//! Operations of the IR by name, for the library and for inline assembly.

use crate::front::triton::value::{Tensor, Val};
use crate::front::triton::{Result, Translator};
use crate::ir::{self, Approximation, Native, Rounding};
use crate::request::Dtype::{self, F32, I32};

/// The operation of this name, and the type of its result if that is not its operands'.
fn instruction(name: &str) -> Option<(ir::Op, Option<Dtype>)> {
    use ir::Op::*;
    let op = match name {
        "popc" => return Some((CountOnes, Some(I32))),
        "clz" => return Some((LeadingZeros, Some(I32))),
        "brev" => ReverseBits,
        "byte_perm" => PermuteBytes,
        "mulhi" => MulHigh,
        "add" => Add,
        "sub" => Sub,
        "mul" => Mul,
        "div" => Div,
        "min" => Min,
        "max" => Max,
        "abs" => Abs,
        "copysign" => CopySign,
        "fma" => Fma,
        "sqrt" => Sqrt,
        "floor" => Round(Rounding::Down),
        "ceil" => Round(Rounding::Up),
        "trunc" => Round(Rounding::TowardZero),
        "rint" => Round(Rounding::NearestEven),
        "exp2.gradual" => Native(self::Native::Exp2),
        "rsqrt.approx" => Native(self::Native::Rsqrt),
        "tanh.approx" => Native(self::Native::Tanh),
        "ex2.approx" => Approximate(Approximation::Exp2),
        "lg2.approx" => Approximate(Approximation::Log2),
        "rcp.approx" => Approximate(Approximation::Reciprocal),
        "sqrt.approx" => Approximate(Approximation::Sqrt),
        "sin.approx" => Approximate(Approximation::Sin),
        "cos.approx" => Approximate(Approximation::Cos),
        _ => return None,
    };
    Some((op, None))
}

impl Translator<'_> {
    /// An operation of the IR, or else a function of the library's `math`.
    pub(super) fn instruction(&mut self, name: &str, args: &[Val]) -> Result<Val> {
        let mut tensors = args.iter().map(|it| self.numbers(it)).collect::<Result<Vec<_>>>()?;
        self.broadcast_all(&mut tensors)?;
        let tiles = tensors.iter().map(|it| self.widened(it)).collect::<Result<Vec<_>>>()?;
        let (op, dtype) = match instruction(name) {
            Some(found) => found,
            None => (
                ir::Op::PureCall(
                    self.scalars.math(name, &Vec::from_iter(tiles.iter().map(|it| it.ty)))?,
                ),
                None,
            ),
        };
        let tile = self.scalar(op, &tiles, dtype.map_or(tiles[0].ty, Dtype::storage));
        Ok(match dtype {
            Some(dtype) => Tensor::number(tile, &tensors[0].shape, dtype).into(),
            None => self.narrowed(tile, &tensors[0])?.into(),
        })
    }

    /// Takes the arguments of `inline_asm_elementwise`.
    pub(super) fn inline_assembly(&mut self, args: &[Val]) -> Result<Val> {
        let text = String::from_iter(args[0].as_str().map_or("", |it| it).split_whitespace());
        let name = text.trim_matches(['{', '}']).strip_suffix(".f32$0,$1;").unwrap_or_default();
        let name = name.replace(".ftz", "");
        if let ([Val::Tensor(x)], [result]) = (args[2].as_list(), args[3].as_list())
            && x.dtype == F32
            && result.is_same(&F32.into())
            && self.integer(&args[5], "`pack`") == Ok(1)
            && name.ends_with(".approx")
            && instruction(&name).is_some()
        {
            return self.instruction(&name, args[2].as_list());
        }
        Err(self.unsupported("inline assembly").help(
            "it can't be checked, or run on the CPU. Only one `.approx.f32` instruction is known: \
             tanh, sin, cos, ex2, lg2, rcp, sqrt or rsqrt",
        ))
    }
}
