//! Numba's decorators: their options and signatures.

use std::rc::Rc;

use super::effects::Aliases;
use super::scope::Kind;
use super::value::{Arguments, Opaque, Unknown};
use super::{Declared, Evaluator, Function, Jit, Object, Result, Scope, Signature, dtype, refuse};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{Expr, ExprKind, UNPACKED};
use crate::front::syntax::parse_expression;
use crate::request::Element;
use crate::source::{Origin, Sources, Span};

pub(super) fn is_decorator(path: &str) -> bool {
    matches!(
        path.rsplit_once('.').unwrap_or_default(),
        ("cuda" | "numba", "jit" | "njit" | "vectorize" | "register_jitable")
            | ("pyccel.decorators", "kernel" | "device")
            | ("cuda", "reduce")
            | ("triton", "jit")
    )
}

impl Evaluator {
    /// `cuda.jit(..)` and its kin. An option that is unknown and changes no result is left out.
    pub(super) fn jit(
        &mut self,
        path: &str,
        mut arguments: Arguments,
        span: Span,
    ) -> Result<Object> {
        let count = |value: &Object| value.integer().ok()?.try_into().ok().filter(|&n: &u32| n > 0);
        let bounds = match arguments.take("launch_bounds") {
            Some(Object::Tuple(bounds)) => bounds.to_vec(),
            other => Vec::from_iter(other),
        };
        let mut jit = Jit {
            decorated: true,
            launchable: matches!(path, "cuda.jit" | "triton.jit" | "pyccel.decorators.kernel")
                && !matches!(arguments.take("device"), Some(Object::Bool(true))),
            fastmath: matches!(arguments.take("fastmath"), Some(Object::Bool(true))),
            max_registers: arguments.take("max_registers").as_ref().and_then(count),
            max_threads: bounds.first().and_then(count),
            min_blocks: bounds.get(1).and_then(count),
            is_vectorized: path.ends_with(".vectorize")
                && arguments
                    .take("target")
                    .is_some_and(|it| !matches!(&it, Object::Str(target) if &**target != "cuda")),
            is_tiled: path == "triton.jit",
            ..Jit::default()
        };
        let keywords = ["func_or_sig", "signature_or_function", "ftylist_or_function"];
        let keyword = keywords.into_iter().find_map(|name| arguments.take(name));
        let mut doubt = arguments.take(UNPACKED).and_then(|it| it.doubt().cloned());
        if arguments.take("locals").is_some_and(|it| it.truth() != Ok(false)) {
            doubt = Some(Diagnostic::at(span, "`locals` is not supported"));
        }
        let first = arguments.positional.into_iter().next().or(keyword).unwrap_or(Object::None);
        let listed = match &first {
            Object::Function(_) | Object::External(_) => {
                return self.compiled(&first, jit, doubt, span);
            }
            Object::None => Vec::new(),
            Object::List(_) => self.iterate(&first)?,
            _ => vec![first.clone()],
        };
        match listed.iter().map(|it| written_signature(it, span)).collect() {
            Some(signatures) => jit.signatures = signatures,
            None if first.doubt().is_some() && Aliases::of([&first]).objects().next().is_some() => {
                return first.known();
            }
            None => {
                let unread =
                    || Diagnostic::at(span, "this signature can't be worked out at build time");
                doubt = Some(listed.iter().find_map(Object::doubt).cloned().unwrap_or_else(unread));
            }
        }
        Ok(Opaque::Decorator(jit, doubt).into())
    }

    /// With `doubt` about its types, a function can only be the kernel, whose types Rust gives.
    pub(super) fn compiled(
        &mut self,
        function: &Object,
        jit: Jit,
        doubt: Option<Diagnostic>,
        span: Span,
    ) -> Result<Object> {
        let function = match function {
            Object::Function(function) if self.functions.cache(function).is_none() => function,
            Object::External(_) if jit.signatures.is_empty() => return Ok(function.clone()),
            other => return other.is_not("a plain function"),
        };
        let scope = Scope::inside(&function.scope, Kind::Frozen);
        self.scopes.adopt(&scope);
        let compiled = Rc::new(Function { scope, jit, ..Function::clone(function) });
        self.functions.mark_compiled(&compiled);
        if !compiled.jit.signatures.is_empty() {
            self.freeze(&compiled, span);
        }
        let Some(why) = doubt else { return Ok(Object::Function(compiled)) };
        self.freeze_perhaps(&compiled, span);
        let aliases = Rc::new(Aliases::of([&Object::Function(compiled.clone())]));
        Ok(Opaque::Unknown(Unknown {
            why,
            aliases,
            kernel: Some(compiled).filter(|it| it.jit.launchable),
        })
        .into())
    }
}

fn declared(object: &Object) -> Option<Declared> {
    match (&object.unspelled(), object.opaque()) {
        (Object::Type(Element::Number(dtype)), _) => Some(Declared::Number(*dtype)),
        (Object::Type(_), _) => Some(Declared::Other),
        (_, Some(Opaque::Declared(declared))) => Some(declared.clone()),
        _ => None,
    }
}

/// Whether a call of a type with these arguments makes a signature, not a number.
pub(super) fn are_types(arguments: &Arguments) -> bool {
    arguments.positional.first().and_then(declared).is_some()
}

/// `result(param, ..)`
pub(super) fn signature(result: &Object, arguments: Arguments, span: Span) -> Result<Object> {
    let or_other = |object| declared(object).unwrap_or(Declared::Other);
    let params = arguments.all()?.into_iter().map(Object::known).collect::<Result<Vec<_>>>()?;
    Ok(Opaque::Signature(Signature {
        params: params.iter().map(or_other).collect(),
        result: or_other(result),
        span,
    })
    .into())
}

/// `element[:, ::1]`
pub(super) fn array_of(element: &Element, rank: usize) -> Object {
    Opaque::Declared(match element {
        Element::Number(dtype) => Declared::Array { dtype: *dtype, rank },
        _ => Declared::Other,
    })
    .into()
}

/// `types.Array(element, rank, layout)`
pub(super) fn array_type(arguments: Arguments) -> Result<Object> {
    let ([element, rank, _], _) = arguments.bind(["dtype", "ndim", "layout"], ["readonly"])?;
    match (dtype::element(&element), rank.integer()?.try_into()) {
        (Some(element), Ok(rank)) => Ok(array_of(&element, rank)),
        _ => refuse("an array type needs an element type and a rank"),
    }
}

fn written_signature(object: &Object, span: Span) -> Option<Signature> {
    match (object, object.opaque()) {
        (_, Some(Opaque::Signature(signature))) => Some(signature.clone()),
        (Object::Tuple(params), _) if params.iter().all(|it| it.doubt().is_none()) => {
            let params = params.iter().map(|it| declared(it).unwrap_or(Declared::Other)).collect();
            Some(Signature { params, result: Declared::Other, span })
        }
        (Object::Str(text), _) => parse_signature(text, span),
        _ => None,
    }
}

fn parse_signature(text: &str, span: Span) -> Option<Signature> {
    let mut sources = Sources::default();
    let file = sources.add(String::new(), text.trim().into(), Origin::Attribute, 1);
    let expr = parse_expression(&sources, file).ok()?;
    let (result, params) = match &expr.kind {
        ExprKind::Call { callee, args, .. } => (spelt(callee), args),
        ExprKind::Tuple(params) => (None, params),
        _ => return None,
    };
    // Such as `UniTuple(float32, 2)`, which converts.
    let is_compound = |it: &Expr| matches!(&it.kind, ExprKind::Call { callee, .. } if !matches!(&callee.kind, ExprKind::Name(name) if &**name == "Array"));
    if params.iter().any(is_compound)
        || matches!(&expr.kind, ExprKind::Call { callee, .. } if is_compound(callee))
    {
        return None;
    }
    let params = params.iter().map(|param| spelt(param).unwrap_or(Declared::Other)).collect();
    Some(Signature { params, result: result.unwrap_or(Declared::Other), span })
}

/// A type in a signature string.
fn spelt(expr: &Expr) -> Option<Declared> {
    let number = |expr: &Expr| match &expr.kind {
        ExprKind::Name(name) => dtype::in_numba(name),
        _ => None,
    };
    match &expr.kind {
        ExprKind::Subscript { value, index } => {
            let rank = if let ExprKind::Tuple(axes) = &index.kind { axes.len() } else { 1 };
            Some(Declared::Array { dtype: number(value)?, rank })
        }
        _ => number(expr).map(Declared::Number),
    }
}
