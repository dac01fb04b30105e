//! What a module may ask of Triton while it is imported. The answers are those of Triton 3.6 on an
//! NVIDIA GPU.

use std::rc::Rc;

use super::call::cannot_call;
use super::value::{Arguments, Opaque};
use super::words::among;
use super::{Evaluator, Function, Object, Result, Wrapper, dtype, number, refuse};
use crate::front::syntax::ast::UNPACKED;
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

/// `torch.finfo` and `torch.iinfo`
pub(super) fn limits_of(function: &str, arguments: Arguments) -> Result<Object> {
    let [given] = arguments.exactly()?;
    let name = if let Object::External(path) = &given { path.strip_prefix("torch.") } else { None };
    // The greatest number, the bits of the fraction, and the least normal exponent.
    let (most, fraction, least) = match (function, name.unwrap_or_default()) {
        ("iinfo", name)
            if let Some(dtype) =
                dtype::named(name).filter(|it| it.storage().is_integer() && it.is_integral()) =>
        {
            let (least, most) = dtype.storage().bounds();
            return Ok(record(["min", "max"], [least, most].map(Object::Int)));
        }
        ("finfo", "float64") => (f64::MAX, 52, -1022),
        ("finfo", "float32") => (f32::MAX.into(), 23, -126),
        ("finfo", "bfloat16") => (f32::from_bits(0x7f7f_0000).into(), 7, -126),
        ("finfo", "float16") => (65504.0, 10, -14),
        ("finfo", "float8_e5m2") => (57344.0, 2, -14),
        ("finfo", "float8_e4m3fn") => (448.0, 3, -6),
        _ => return given.known().and(Err(cannot_call(&format!("torch.{function}")))),
    };
    let [eps, tiny] =
        [-fraction, least].map(|exponent: i64| f64::from_bits(((1023 + exponent) as u64) << 52));
    let fields = ["min", "max", "eps", "tiny", "smallest_normal"];
    Ok(record(fields, [-most, most, eps, tiny, tiny].map(Object::Float)))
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
        // It is private, but many copies of Triton's sort import it.
        "triton.language._log2" => {
            Object::Int(arguments.exactly::<1>()?[0].integer()?.max(1).ilog2().into())
        }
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
            // An unknown `**options` may have any that is not written out.
            let or_unknown =
                |given| match (given, arguments.keywords.iter().find(|it| &*it.0 == UNPACKED)) {
                    (Object::None, Some((_, options))) => options.clone(),
                    (given, _) => given,
                };
            let [configs, prune] = [configs, prune].map(or_unknown);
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

impl Evaluator {
    /// Whether configurations that can't be worked out may have a `pre_hook`. `span` is their decorator.
    pub fn may_have_hook(&self, configs: &Object, span: Span) -> bool {
        let hook = |object: Object| match object {
            Object::NamedTuple(fields, values) => {
                fields.iter().position(|it| &**it == "pre_hook").map(|at| values[at].clone())
            }
            _ => None,
        };
        let hooks = Vec::from_iter(configs.reachable(|_| true).into_iter().filter_map(hook));
        let text = if hooks.is_empty() {
            &self.sources.file(span.file).text
        } else {
            self.sources.text(span)
        };
        text.contains("pre_hook") || hooks.iter().any(|it| !matches!(it, Object::None))
    }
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
