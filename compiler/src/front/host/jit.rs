//! Numba's decorators: their options and signatures, and the moment at which they fix the globals.

use std::rc::Rc;

use super::scope::{Binding, Kind};
use super::value::{Arguments, Opaque};
use super::{Declared, Function, Host, Jit, Object, Result, Scope, Signature, dtype, refuse};
use crate::front::syntax::ast::{Expr, ExprKind};
use crate::front::syntax::{free_names, parse_expression};
use crate::request::Element;
use crate::source::{Origin, Sources, Span};

impl Host {
    /// `cuda.jit(..)` and its kin. An option that is unknown is left out, which changes no result.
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
            launchable: matches!(path, "cuda.jit" | "pyccel.decorators.kernel")
                && !matches!(arguments.take("device"), Some(Object::Bool(true))),
            fastmath: matches!(arguments.take("fastmath"), Some(Object::Bool(true))),
            max_registers: arguments.take("max_registers").as_ref().and_then(count),
            max_threads: bounds.first().and_then(count),
            min_blocks: bounds.get(1).and_then(count),
            signatures: Vec::new(),
        };
        let keyword =
            arguments.take("func_or_sig").or_else(|| arguments.take("signature_or_function"));
        let first = arguments.positional.into_iter().next().or(keyword).unwrap_or(Object::None);
        match &first {
            Object::Function(_) | Object::External(_) => return self.compiled(&first, jit),
            Object::List(_) => {
                let listed = self.iterate(&first)?;
                let all =
                    listed.iter().map(|it| written_signature(it, span)).collect::<Option<_>>();
                jit.signatures = all.unwrap_or_default();
            }
            one => jit.signatures.extend(written_signature(one, span)),
        }
        Ok(Opaque::Decorator(jit, first.doubt().cloned()).into())
    }

    pub(super) fn compiled(&mut self, function: &Object, jit: Jit) -> Result<Object> {
        let function = match function {
            Object::Function(function) => function,
            Object::External(_) => return Ok(function.clone()),
            other => return other.is_not("a function"),
        };
        let scope = Scope::inside(&function.scope, Kind::Frozen);
        self.scopes.adopt(&scope);
        let compiled = Rc::new(Function {
            def: function.def.clone(),
            scope,
            defaults: function.defaults.clone(),
            jit,
        });
        self.functions.mark_compiled(function);
        if !compiled.jit.signatures.is_empty() {
            freeze(&compiled);
        }
        Ok(Object::Function(compiled))
    }
}

/// Keeps the present values of a compiled function's globals, as Numba does when it compiles it:
/// at once if it has a signature, else at its first launch.
pub(super) fn freeze(function: &Function) {
    let frozen = &function.scope;
    if !matches!(frozen.kind(), Kind::Frozen) || !frozen.names().is_empty() {
        return;
    }
    let mut helpers = Vec::new();
    for name in free_names(&function.def) {
        let mut binding = frozen.chain().find_map(|scope| scope.get(&name));
        match &mut binding {
            Some(Binding::Value(Object::Function(helper))) => helpers.push(helper.clone()),
            Some(Binding::Value(Object::Table(table))) => *table = Rc::new((**table).clone()),
            _ => {}
        }
        frozen.put(&name, binding);
    }
    helpers.iter().for_each(|helper| freeze(helper));
}

fn declared(object: &Object) -> Option<Declared> {
    match (object, object.opaque()) {
        (Object::Type(Element::Number(dtype)), _) => Some(Declared::Number(*dtype)),
        (Object::Type(Element::Record(_)), _) => Some(Declared::Other),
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
    let params = arguments.all()?;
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
        Element::Record(_) => Declared::Other,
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
        (Object::Tuple(params), _) => {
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
