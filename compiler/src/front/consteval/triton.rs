//! What a module may ask of Triton while it is imported. The answers are those of Triton 3.6 on an
//! NVIDIA GPU.

use std::rc::Rc;

use super::call::cannot_call;
use super::value::{Arguments, Opaque};
use super::words::among;
use super::{Function, Object, Result, Wrapper, dtype, number, refuse};
use crate::request::{Dtype, Element};
use crate::source::Span;

pub(super) fn is_known(module: &str) -> bool {
    matches!(module.split('.').next(), Some("triton" | "packaging"))
}

pub(super) fn constant(module: &str, name: &str) -> Option<Object> {
    Some(match (module, name) {
        ("triton", "__version__") => Object::Str("3.6.0".into()),
        ("triton.language.PropagateNan", "NONE" | "ALL") => Object::Bool(name == "ALL"),
        ("triton.language", "TRITON_MAX_TENSOR_NUMEL") => {
            Object::Int(crate::limits::TILE_ELEMENTS.into())
        }
        ("triton.language", _) => Object::Type(Element::Number(triton_type(name)?)),
        _ => return None,
    })
}

/// Whether a module has a name that only some versions of Triton have.
pub(super) fn has(module: &str, name: &str) -> Option<bool> {
    const PRESENT: &str = "assume cast constexpr dot_scaled extra float8e4nv float8e5 gather \
        histogram make_block_ptr make_tensor_descriptor range tensor_descriptor topk";
    const GONE: &str = "_experimental_make_tensor_descriptor _experimental_descriptor_load \
        _experimental_descriptor_store";
    let is_present = among(PRESENT, name);
    (module == "triton.language" && (is_present || among(GONE, name))).then_some(is_present)
}

/// The number type of this name in `tl`.
pub(crate) fn triton_type(name: &str) -> Option<Dtype> {
    match name {
        "int1" => Some(Dtype::Bool),
        "float8e4nv" => Some(Dtype::F8E4M3),
        "float8e5" => Some(Dtype::F8E5M2),
        _ => dtype::named(name).filter(|dtype| !dtype.is_complex() && *dtype != Dtype::Bool),
    }
}

fn record<const N: usize>(fields: [&str; N], values: [Object; N]) -> Object {
    Object::NamedTuple(fields.map(Into::into).into(), values.into())
}

pub(super) fn call(path: &str, mut arguments: Arguments, span: Span) -> Result<Object> {
    Ok(match path {
        "triton.language.constexpr" | "triton.constexpr_function" => {
            let [value] = arguments.exactly()?;
            value
        }
        "triton.cdiv" => {
            let [a, b] = arguments.exactly()?;
            let raised = number::checked(a.integer()?.checked_add(b.integer()? - 1))?;
            number::binary(crate::front::syntax::ast::BinOp::FloorDiv, &raised, &b)?
        }
        "triton.next_power_of_2" => match arguments.exactly::<1>()?[0].integer()? {
            ..=0 => Object::Int(0),
            count => number::checked(
                (count as u128).checked_next_power_of_two().and_then(|it| it.try_into().ok()),
            )?,
        },
        "triton.Config" => {
            let optional = ["num_warps", "num_stages", "num_ctas", "maxnreg", "pre_hook"];
            let ([kwargs], [warps, stages, blocks, registers, hook]) =
                arguments.bind(["kwargs"], optional)?;
            let or = |given: Option<Object>, usual| given.unwrap_or(Object::Int(usual));
            let [registers, hook] = [registers, hook].map(|given| given.unwrap_or(Object::None));
            let fields = ["kwargs", "num_warps", "num_stages", "num_ctas", "maxnreg", "pre_hook"];
            record(fields, [kwargs, or(warps, 4), or(stages, 3), or(blocks, 1), registers, hook])
        }
        "triton.autotune" => {
            // The other arguments only concern how Triton times the configurations.
            let mut given = std::mem::take(&mut arguments.positional).into_iter();
            let [configs, key, prune] = ["configs", "key", "prune_configs_by"]
                .map(|name| given.next().or_else(|| arguments.take(name)).unwrap_or(Object::None));
            Opaque::Wrapper(Wrapper::Autotune { configs, key, prune, span }).into()
        }
        "triton.heuristics" => {
            let ([rules], []) = arguments.bind(["values"], [])?;
            Opaque::Wrapper(Wrapper::Heuristics { rules, span }).into()
        }
        "triton.language.target_info.is_cuda" => Object::Bool(true),
        "triton.language.target_info.is_hip" => Object::Bool(false),
        "triton.runtime.driver.active.get_current_target" => {
            let why = crate::diagnostic::Diagnostic::at(span, "the GPU is not known at build time");
            record(
                ["backend", "arch", "warp_size"],
                [Object::Str("cuda".into()), Object::unknown(why), Object::Int(32)],
            )
        }
        "packaging.version.parse" | "packaging.version.Version" => {
            let [text] = arguments.exactly()?;
            let parts: Option<Vec<i128>> = text
                .string()?
                .split('.')
                .map(|part| part.parse::<u32>().ok().map(Into::into))
                .collect();
            let Some(parts) = parts.filter(|parts| parts.len() <= 3) else {
                return refuse("only a version of up to three numbers can be read at build time");
            };
            record(
                ["major", "minor", "micro"],
                [0, 1, 2].map(|at| Object::Int(parts.get(at).copied().unwrap_or(0))),
            )
        }
        _ => return Err(cannot_call(path)),
    })
}

pub(super) fn wrapped(arguments: Arguments, wrapper: &Wrapper) -> Result<Object> {
    match arguments.exactly()? {
        [Object::Function(kernel)] if kernel.jit.is_tiled => {
            let mut kernel = Function::clone(&kernel);
            kernel.jit.wrappers.insert(0, wrapper.clone());
            Ok(Object::Function(Rc::new(kernel)))
        }
        [other] => other.is_not("a function with `triton.jit`"),
    }
}
