//! The functions of `tl` and of Python that aren't written in the library.

mod instructions;
mod print;

use std::rc::Rc;

use super::call::Args;
use super::value::{Tensor, Val, bits_of};
use super::{Result, Translator, collectives, memory};
use crate::diagnostic::Category;
use crate::front::consteval::Object;
use crate::front::syntax::ast::CmpOp;
use crate::ir::{self, Axis, Cause, Type};
use crate::request::Dtype::{self, *};
use crate::tile::ir::Op;

/// Its names, which are in `tl` unless they have a module; its parameters, where `name?` may be left
/// out and `*name` takes any number; and its translation, given the name that was called.
pub(super) struct Builtin(
    pub &'static str,
    pub &'static str,
    pub fn(&mut Translator<'_>, &str, &[Val]) -> Result<Val>,
);

pub(super) fn all() -> impl Iterator<Item = &'static Builtin> {
    [BUILTINS, OF_PYTHON, INTRINSICS, memory::BUILTINS, collectives::BUILTINS].into_iter().flatten()
}

const BUILTINS: &[Builtin] = &[
    Builtin("program_id num_programs", "axis", |this, name, args| {
        let axis = this.integer(&args[0], "the axis")?;
        let Some(&axis) = usize::try_from(axis).ok().and_then(|axis| Axis::ALL.get(axis)) else {
            return this.fail(format!("the axis of `{name}` must be 0, 1 or 2, but it is {axis}"));
        };
        let op = if name == "program_id" { ir::Op::BlockIdx(axis) } else { ir::Op::GridDim(axis) };
        Ok(Tensor::number(this.scalar(op, &[], Type::I32), &[], I32).into())
    }),
    Builtin("arange", "start end", |this, _, args| {
        let [start, end] = [0, 1].map(|at| this.integer(&args[at], "each argument of `arange`"));
        let (start, end) = (start?, end?);
        if start < 0 || end <= start || end > i32::MAX.into() {
            return this.fail(format!(
                "`arange` needs 0 <= start < end < 2**31, but they are {start} and {end}"
            ));
        } else if (end - start).count_ones() != 1 {
            let error = this
                .error(format!("arange's range must be a power of 2, but it is {}", end - start));
            return Err(error.help(format!(
                "use {}, and mask what is beyond",
                ((end - start) as u64).next_power_of_two()
            )));
        }
        let shape = this.shape(&Val::int(end - start))?;
        let numbers = if shape[0] == 1 {
            this.constant(ir::Value::zero(Type::I32))
        } else {
            this.define(Op::Iota, &[], Type::I32, &shape)
        };
        Ok(Tensor::number(this.with_int(ir::Op::Add, numbers, start, Type::I32), &shape, I32)
            .into())
    }),
    Builtin("full", "shape value dtype", |this, _, args| {
        let (shape, (dtype, ..)) = (this.shape(&args[0])?, this.dtype(&args[2])?);
        let value = match &args[1] {
            Val::Const(object) => this.literal(object, dtype)?,
            val => this.numbers(val).and_then(|it| this.cast(&it, dtype))?,
        };
        if bits_of(&value.shape) > 0 {
            return this.fail(format!("`full` takes one value, but this is {}", args[1]));
        }
        Ok(Tensor { shape, ..value }.into())
    }),
    Builtin("broadcast_to", "input *shape", |this, _, args| {
        let (tensor, shape) = (this.tensor(&args[0])?, this.shape(&args[1])?);
        this.broadcast_to(&tensor, &shape).map(Val::from)
    }),
    Builtin("broadcast", "input other", |this, _, args| {
        let tensors = [this.tensor(&args[0])?, this.tensor(&args[1])?];
        this.broadcast(tensors).map(Val::tuple)
    }),
    Builtin("reshape view", "input *shape can_reorder?", |this, _, args| {
        let (tensor, shape) = (this.tensor(&args[0])?, this.shape(&args[1])?);
        if bits_of(&shape) != bits_of(&tensor.shape) {
            return this.fail(format!(
                "`reshape` cannot change the number of elements, from {:?} to {shape:?}",
                tensor.shape
            ));
        }
        Ok(Tensor { shape, ..tensor }.into())
    }),
    Builtin("permute trans", "input *dims", |this, name, args| {
        let (tensor, given) = (this.tensor(&args[0])?, args[1].as_list());
        let (given, rank) =
            (if let [only] = given { only.as_list() } else { given }, tensor.shape.len());
        let mut dims = given.iter().map(|dim| this.axis(dim, rank)).collect::<Result<Vec<_>>>()?;
        if dims.is_empty() && name == "trans" && rank >= 2 {
            dims.extend((0..rank - 2).chain([rank - 1, rank - 2]));
        }
        let axes: Option<Vec<_>> =
            (0..rank).map(|axis| Some((dims.iter().position(|&dim| dim == axis)?, 0))).collect();
        let Some(axes) = axes.filter(|_| dims.len() == rank) else {
            return this.fail(format!(
                "`{name}` needs a permutation of the axes of {}, but is given {dims:?}",
                args[0]
            ));
        };
        Ok(this
            .reindex(&tensor, &Vec::from_iter(dims.iter().map(|&dim| tensor.shape[dim])), &axes)
            .into())
    }),
    Builtin("cast to", "input dtype fp_downcast_rounding? bitcast?", |this, _, args| {
        let (tensor, (dtype, is_pointer)) = (this.tensor(&args[0])?, this.dtype(&args[1])?);
        match args[2].as_str().map(|it| &**it) {
            _ if is_pointer => this.cast_pointers(&tensor, dtype).map(Val::from),
            _ if this.is_true(&args[3])? => this.bitcast(&tensor, dtype).map(Val::from),
            Some("rtz") => {
                this.library("formats", "toward_zero", vec![tensor.into(), dtype.into()])
            }
            None | Some("rtne") => this.cast(&tensor, dtype).map(Val::from),
            Some(other) => {
                this.fail(format!("the rounding is \"rtne\" or \"rtz\", not \"{other}\""))
            }
        }
    }),
    Builtin("to_tensor", "x", |this, _, args| this.tensor(&args[0]).map(Val::from)),
    Builtin("constexpr", "value", |_, _, args| Ok(args[0].clone())),
    Builtin("pointer_type", "element_ty address_space? const?", |this, _, args| {
        Ok(Val::of_type(this.dtype(&args[0])?.0, true, &[]))
    }),
    Builtin("block_type", "element_ty shape", |this, _, args| {
        let (dtype, is_pointer) = this.dtype(&args[0])?;
        Ok(Val::of_type(dtype, is_pointer, &this.shape(&args[1])?))
    }),
    Builtin("tuple", "args", |this, _, args| this.unpacked(&args[0]).map(Val::tuple)),
    Builtin("where", "condition x y", |this, _, args| {
        this.select(&args[0], &args[1], &args[2]).map(Val::from)
    }),
    Builtin("static_assert", "cond msg?", |this, _, args| {
        match (this.is_true(&args[0])?, args[1].as_str()) {
            (true, _) => Ok(Val::NONE),
            (_, message) => {
                let message = message.map(|it| format!(": {it}")).unwrap_or_default();
                Err(this
                    .error(format!("static assertion failed{message}"))
                    .because(Category::Infeasible))
            }
        }
    }),
    Builtin("device_assert", "cond msg? mask?", |this, _, args| {
        let message = args[1].as_str().map_or("", |it| it).into();
        this.assert(
            &args[0],
            &args[2],
            Cause::Raise { exception: "AssertionError".into(), message },
        )
        .map(|()| Val::NONE)
    }),
    Builtin("device_print builtins.print", "prefix *args hex?", |this, _, args| {
        this.print(args).map(|()| Val::NONE)
    }),
    Builtin(
        "inline_asm_elementwise",
        "asm constraints args dtype is_pure pack",
        |this, _, args| this.inline_assembly(args),
    ),
    Builtin("extra.num_warps extra.num_threads", "", |this, name, _| {
        Ok(Val::int(this.program.warps * if name.ends_with("warps") { 1 } else { 32 }))
    }),
];

const OF_PYTHON: &[Builtin] = &[
    Builtin("builtins.min builtins.max", "*args", |this, name, args| {
        let all = if let [only] = args[0].as_list() { only.as_list() } else { args[0].as_list() };
        let Some((first, rest)) = all.split_first() else {
            return this.fail(format!("`{name}` needs an argument"));
        };
        let (is_least, is_constant) = (name.ends_with("min"), all.iter().all(Val::is_number));
        rest.iter().try_fold(first.clone(), |best, next| {
            if !is_constant {
                return this.library(
                    "elementwise",
                    if is_least { "minimum" } else { "maximum" },
                    vec![best, next.clone()],
                );
            }
            let is_better =
                this.compare(if is_least { CmpOp::Lt } else { CmpOp::Gt }, next, &best)?;
            Ok(if this.is_true(&is_better)? { next.clone() } else { best })
        })
    }),
    Builtin("builtins.len", "x", |this, _, args| match &args[0] {
        Val::Tuple(items, _) => Ok(Val::int(items.len() as u64)),
        _ => {
            this.call_at_build_time(&Object::External("builtins.len".into()), Args::of(args.into()))
        }
    }),
    Builtin("builtins.isinstance", "x class", |this, _, args| {
        let is_one = |class: &Val| match (class, &args[0]) {
            (Val::Const(Object::External(path)), val) => {
                match (super::call::shown(path).as_str(), val) {
                    ("tl.tensor", Val::Tensor(_))
                    | ("tuple" | "tl.tuple", Val::Tuple(..))
                    | ("tl.constexpr", Val::Const(_)) => Some(true),
                    ("tl.tensor_descriptor" | "tl.tensor", Val::Block { kind, .. }) => {
                        Some((&**kind == "block") == path.ends_with("tensor"))
                    }
                    (
                        "tl.tensor"
                        | "tl.tensor_descriptor"
                        | "tl.constexpr"
                        | "tl.tuple"
                        | "tuple",
                        _,
                    )
                    | ("int" | "float" | "bool" | "str", Val::Tensor(_)) => Some(false),
                    _ => None,
                }
            }
            _ => None,
        };
        match args[1].as_list().iter().map(is_one).collect::<Option<Vec<_>>>() {
            Some(answers) => Ok(answers.contains(&true).into()),
            None => this.call_at_build_time(
                &Object::External("builtins.isinstance".into()),
                Args::of(args.into()),
            ),
        }
    }),
    Builtin("builtins.getattr", "x name", |this, _, args| match args[1].as_str() {
        Some(name) => this.attribute(&args[0], name),
        None => this.fail(format!("an attribute's name must be a string, but it is {}", args[1])),
    }),
];

/// What only the library calls.
const INTRINSICS: &[Builtin] = &[
    Builtin("intrinsics.require", "holds *message", |this, _, args| {
        let piece =
            |val: &Val| val.as_str().map_or_else(|| val.to_string(), |text| text.to_string());
        if this.is_true(&args[0])? {
            return Ok(Val::NONE);
        }
        let error = this.error(String::from_iter(args[1].as_list().iter().map(piece)));
        let blamed = args[1]
            .as_list()
            .iter()
            .find_map(|it| if let Val::Tensor(it) = it { Some(it) } else { None });
        Err(blamed.into_iter().fold(error, |error, tensor| this.blaming(error, tensor)))
    }),
    Builtin("intrinsics.in_range", "holds message", |this, _, args| {
        let message = args[1].as_str().map_or("", |it| it).into();
        this.assert(&args[0], &Val::NONE, Cause::Raise { exception: "IndexError".into(), message })
            .map(|()| Val::NONE)
    }),
    Builtin("intrinsics.unify", "x y", |this, _, args| {
        this.unify([&args[0], &args[1]], false).map(Val::tuple)
    }),
    Builtin("intrinsics.instruction", "name *args", |this, _, args| {
        this.instruction(args[0].as_str().map_or("", |it| it), args[1].as_list())
    }),
    // The first `count` along an axis, once each index has been inverted in the bits of `flip`.
    Builtin("intrinsics.part", "x axis count flip", |this, _, args| {
        let tensor = this.tensor(&args[0])?;
        let (at, mut shape) = (this.axis(&args[1], tensor.shape.len())?, tensor.shape.clone());
        let flip = this.integer(&args[3], "the flip")? as u32 & (shape[at] - 1);
        shape[at] = this.shape(&args[2])?.iter().product::<u32>().min(shape[at]);
        let axes =
            Vec::from_iter((0..shape.len()).map(|axis| (axis, if axis == at { flip } else { 0 })));
        Ok(this.reindex(&tensor, &shape, &axes).into())
    }),
    Builtin(
        "intrinsics.block",
        "kind base shape strides offsets block_shape padding",
        |_, _, args| {
            let names = Rc::from(
                ["base", "shape", "strides", "offsets", "block_shape", "padding"].map(Into::into),
            );
            Ok(Val::Block {
                kind: args[0].as_str().cloned().unwrap_or_default(),
                names,
                fields: args[1..].into(),
            })
        },
    ),
];

impl Translator<'_> {
    /// A number type, and whether it was that of pointers to it.
    fn dtype(&self, val: &Val) -> Result<(Dtype, bool)> {
        match (val.as_type(), val) {
            (Some((dtype, is_pointer, _)), _) => Ok((dtype, is_pointer)),
            (_, Val::Const(Object::External(path))) => Err(self.unknown(path)),
            _ => self.fail(format!("expected a type such as `tl.float32`, but this is {val}")),
        }
    }
}
