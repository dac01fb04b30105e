//! Calls functions.

use std::rc::Rc;

use super::exec::Flow;
use super::scope::Kind;
use super::value::{Arguments, Opaque};
use super::{Function, Host, Object, Result, Scope, dtype, external, jit, math, refuse};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{Name, ParamKind};
use crate::limits;
use crate::request::Element;
use crate::source::Span;

impl Host {
    /// The result may be unknown.
    pub(super) fn apply(
        &mut self,
        callee: &Object,
        arguments: Arguments,
        span: Span,
    ) -> Result<Object> {
        if self.state.calls == limits::CALL_DEPTH {
            let message =
                format!("calls are nested more deeply than the limit of {}", limits::CALL_DEPTH);
            return Err(Diagnostic::at(span, message));
        }
        self.state.calls += 1;
        let result = self.dispatch(callee, arguments, span);
        self.state.calls -= 1;
        result.map_err(|why| why.or_at(span))
    }

    fn dispatch(
        &mut self,
        callee: &Object,
        mut arguments: Arguments,
        span: Span,
    ) -> Result<Object> {
        match (callee, callee.opaque()) {
            (Object::Function(function), _) => self.call_through_cache(function, arguments),
            (Object::External(path), _) => self.call_external(path, arguments, span),
            (Object::NamedTupleClass(fields), _) => named_tuple(fields, arguments),
            (Object::Namespace(class), _) => self.instantiate(class, arguments),
            (Object::Type(Element::Number(dtype)), _) if !jit::are_types(&arguments) => {
                let ([], [value]) = arguments.bind([], [""])?;
                self.convert_all(&value.unwrap_or(Object::Int(0)), *dtype)
            }
            (Object::Type(_), _) | (_, Some(Opaque::Declared(_))) => {
                jit::signature(callee, arguments, span)
            }
            (_, Some(Opaque::Method(receiver, name))) => {
                self.call_method(receiver, name, arguments)
            }
            (_, Some(Opaque::Decorator(options, _))) => {
                let [function] = arguments.exactly()?;
                self.compiled(&function, options.clone())
            }
            (_, Some(Opaque::Partial(callee, given))) => {
                let mut all = given.clone();
                all.positional.append(&mut arguments.positional);
                all.keywords
                    .retain(|(name, _)| arguments.keywords.iter().all(|(it, _)| it != name));
                all.keywords.append(&mut arguments.keywords);
                self.apply(callee, all, span)
            }
            _ => callee.is_not("a function"),
        }
    }

    /// A cached function gives the same table each time, with whatever was stored in it since.
    fn call_through_cache(
        &mut self,
        function: &Rc<Function>,
        arguments: Arguments,
    ) -> Result<Object> {
        let Some(cache) = self.functions.cache(function) else {
            return self.call_function(function, arguments);
        };
        let names = arguments.keywords.iter().map(|(name, _)| Object::Str(name.clone()));
        let key = Object::tuple([Object::tuple(names), Object::tuple(arguments.values().cloned())]);
        let (known, size) =
            (cache.iter().find(|(it, _)| it.is_same(&key)).map(|(_, it)| it.clone()), cache.len());
        self.spend(size / 4)?;
        if let Some(result) = known {
            return Ok(result);
        }
        let result = self.call_function(function, arguments)?;
        if let Some(cache) = self.functions.cache(function) {
            cache.push((key, result.clone()));
        }
        Ok(result)
    }

    fn call_function(&mut self, function: &Rc<Function>, arguments: Arguments) -> Result<Object> {
        let facts = self.facts(&function.def);
        let name = &facts.def.name;
        if facts.is_generator {
            return refuse(format!("`{name}` is a generator, which can't run at build time"));
        }
        // Its integers wrap and its floats may be narrow, which this interpreter's don't and aren't.
        if function.jit.decorated || function.scope.is_library() {
            return refuse(format!(
                "`{name}` is a compiled function, which can't run at build time"
            ));
        }
        let scope = Scope::inside(&function.scope, Kind::Call(facts.clone()));
        self.bind_parameters(function, arguments, &scope)?;
        let flow = self.run(&function.def.body, &scope)?;
        self.functions.mark_run(function);
        match flow {
            Flow::Return(value) => Ok(value),
            Flow::Raise(span) => {
                Err(Diagnostic::at(span, format!("`{name}` raises an exception here")))
            }
            Flow::Next | Flow::Break | Flow::Continue => Ok(Object::None),
        }
    }

    fn bind_parameters(
        &mut self,
        function: &Function,
        mut arguments: Arguments,
        scope: &Scope,
    ) -> Result<()> {
        let name = &function.def.name;
        let mut positional = std::mem::take(&mut arguments.positional).into_iter();
        for (param, default) in function.def.params.iter().zip(&function.defaults) {
            let given = match param.kind {
                ParamKind::Positional => positional.next().or_else(|| arguments.take(&param.name)),
                ParamKind::KeywordOnly => arguments.take(&param.name),
                ParamKind::Rest => Some(Object::tuple(&mut positional)),
                ParamKind::RestKeywords => Some(self.dict_of(std::mem::take(&mut arguments))?),
            };
            match given.or_else(|| Some(default.clone()?.unwrap_or_else(Object::unknown))) {
                Some(value) => scope.set(&param.name, value),
                None => return refuse(format!("`{name}` needs the argument `{}`", param.name)),
            }
        }
        match (positional.next(), arguments.keywords.first()) {
            (Some(_), _) => refuse(format!("`{name}` is given too many arguments")),
            (_, Some((keyword, _))) => {
                refuse(format!("`{name}` doesn't expect the argument `{keyword}`"))
            }
            (None, None) => Ok(()),
        }
    }

    fn call_external(
        &mut self,
        path: &str,
        mut arguments: Arguments,
        span: Span,
    ) -> Result<Object> {
        match path.rsplit_once('.').unwrap_or_default() {
            ("cuda" | "numba", "jit" | "njit" | "vectorize" | "register_jitable")
            | ("pyccel.decorators", "kernel" | "device") => self.jit(path, arguments, span),
            ("cuda", "is_available") => Ok(Object::Bool(true)),
            ("numba", "from_dtype" | "as_dtype") => dtype::construct(arguments),
            ("numba", "prange") => self.call_builtin("range", arguments, span),
            ("numba", "Array") => jit::array_type(arguments),
            ("functools", "partial") if !arguments.positional.is_empty() => {
                Ok(Opaque::Partial(arguments.positional.remove(0), arguments).into())
            }
            ("functools", "cache" | "lru_cache") | ("builtins", "staticmethod") => {
                Ok(match &arguments.positional[..] {
                    [object @ Object::Function(function)] => {
                        if path.ends_with("cache") {
                            self.functions.mark_cached(function);
                        }
                        object.clone()
                    }
                    _ => Object::External(path.into()),
                })
            }
            // Any decorator that changes nothing will do.
            ("functools", "wraps") => Ok(Object::External("builtins.staticmethod".into())),
            ("itertools", "product") => self.combinations(arguments),
            ("cuda", "declare_device") => {
                refuse("functions written in CUDA C++ can't be linked; write this one in Python")
            }
            ("functools", "reduce") => self.reduce(arguments, span),
            ("collections", "namedtuple") | ("typing", "NamedTuple") => {
                self.named_tuple_class(arguments)
            }
            ("enum", "auto") => Ok(Opaque::Auto.into()),
            ("builtins", name) => self.call_builtin(name, arguments, span),
            ("math", "prod") => self.product(arguments),
            ("math", name) => math::call(name, &arguments.all()?),
            ("cmath", name) => math::call_complex(name, &arguments.all()?),
            ("numpy", name) => self.call_numpy(name, arguments),
            ("operator", name) => self.call_operator(name, arguments),
            _ => Err(cannot_call(path)),
        }
    }
}

pub(super) fn cannot_call(path: &str) -> Diagnostic {
    Diagnostic { help: None, ..external::no_value(&format!("{path}(..)")) }
}

fn named_tuple(fields: &Rc<[Name]>, mut arguments: Arguments) -> Result<Object> {
    let mut values = std::mem::take(&mut arguments.positional);
    values.extend(fields.iter().skip(values.len()).map_while(|field| arguments.take(field)));
    if values.len() != fields.len() || !arguments.keywords.is_empty() {
        return refuse(format!(
            "this needs one value for each of the fields {}",
            fields.join(", ")
        ));
    }
    Ok(Object::NamedTuple(fields.clone(), values.into()))
}
