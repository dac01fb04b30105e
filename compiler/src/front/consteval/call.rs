//! Calls functions.

use std::rc::Rc;

use super::effects::Aliases;
use super::exec::Flow;
use super::scope::Kind;
use super::value::{Arguments, Opaque};
use super::{
    Evaluator, Function, Object, Result, Scope, dtype, external, jit, math, paths, refuse, triton,
};
use crate::diagnostic::{Category, Diagnostic};
use crate::front::syntax::ast::{Import, ParamKind, UNPACKED};
use crate::limits;
use crate::request::Element;
use crate::source::Span;

impl Evaluator {
    /// The result may be unknown.
    pub(super) fn apply(&mut self, callee: &Object, arguments: Arguments, span: Span) -> Object {
        let scope = self.caller.clone().unwrap_or_else(|| Scope::of_module(Default::default()));
        let outer = (self.state.calls, std::mem::replace(&mut self.state.call, span));
        self.state.calls += 1;
        let spread = arguments.keywords.iter().find(|(name, _)| &**name == UNPACKED);
        let result = match spread
            .filter(|_| !matches!(callee, Object::External(path) if jit::is_decorator(path) || &**path == "triton.autotune"))
        {
            Some((_, value)) => value.is_not("a sequence"),
            None if self.state.calls > limits::CALL_DEPTH => refuse(format!(
                "calls are nested more deeply than the limit of {}",
                limits::CALL_DEPTH
            )),
            None => self
                .check_patched(callee)
                .and_then(|()| self.dispatch(callee, arguments.clone(), span)),
        };
        (self.state.calls, self.state.call) = outer;
        self.caller = Some(scope.clone());
        self.or_give_up(result, &scope, span, |it| {
            it.call(&Aliases::of([callee]), &arguments.for_analysis())
        })
    }

    fn dispatch(
        &mut self,
        callee: &Object,
        mut arguments: Arguments,
        span: Span,
    ) -> Result<Object> {
        match (callee, callee.opaque()) {
            (_, Some(Opaque::Spelled(..))) => self.dispatch(&callee.unspelled(), arguments, span),
            (Object::Function(function), _) => self.call_through_cache(function, arguments),
            (Object::External(path), _) => self.call_external(path, arguments, span),
            (Object::NamedTupleClass(fields), _) => self.named_tuple(fields, arguments),
            (Object::Namespace(class), _) if class.enumeration().is_some() => {
                self.call_enum(class, arguments)
            }
            (Object::Namespace(class), _) => self.instantiate(class, arguments),
            (Object::Type(Element::Number(dtype)), _) if !jit::are_types(&arguments) => {
                if matches!(&arguments.positional[..], [Object::None]) {
                    return Object::None.is_not("a number");
                }
                let ([], [value]) = arguments.bind([], [""])?;
                if matches!(&value, Some(Object::Table(it)) if it.borrow().dtype == *dtype) {
                    return refuse("whether this copies the array depends on the version of NumPy");
                }
                self.convert_all(&value.unwrap_or(Object::Int(0)), *dtype)
            }
            (Object::Type(_), _) | (_, Some(Opaque::Declared(_))) => {
                jit::signature(callee, arguments, span)
            }
            (_, Some(Opaque::Method(receiver, name))) => {
                self.call_method(receiver, name, arguments)
            }
            (_, Some(Opaque::Decorator(options, doubt))) => {
                let [function] = arguments.exactly()?;
                self.compiled(&function, options.clone(), doubt.clone(), span)
            }
            (_, Some(Opaque::Wrapper(wrapper))) => triton::wrapped(arguments, wrapper),
            (_, Some(Opaque::Cache(limit))) => self.lru_cache(arguments, *limit),
            (_, Some(Opaque::Wraps(original))) => match arguments.exactly()? {
                [Object::Function(wrapper)] => {
                    self.functions.mark_wrapping(&wrapper, original.clone());
                    Ok(Object::Function(wrapper))
                }
                [other] => other.is_not("a function"),
            },
            (_, Some(Opaque::BoundMethod(function, class))) => {
                arguments.positional.insert(0, Object::Namespace(class.clone()));
                Ok(self.apply(function, arguments, span))
            }
            (_, Some(Opaque::Partial(callee, given))) => {
                let mut all = given.clone();
                all.positional.append(&mut arguments.positional);
                all.keywords
                    .retain(|(name, _)| arguments.keywords.iter().all(|(it, _)| it != name));
                all.keywords.append(&mut arguments.keywords);
                Ok(self.apply(callee, all, span))
            }
            _ => callee.is_not("a function"),
        }
    }

    pub(super) fn call_function(
        &mut self,
        function: &Rc<Function>,
        arguments: Arguments,
    ) -> Result<Object> {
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
        self.note_running(&function.scope);
        let scope = Scope::inside(&function.scope, Kind::Call(facts.clone()));
        self.bind_parameters(function, arguments, &scope)?;
        self.frames.push(scope.clone());
        let flow = self.run(&function.def.body, &scope);
        self.frames.pop();
        self.functions.mark_run(function);
        Ok(match flow {
            Flow::Return(value) => value,
            Flow::Raise(span) => {
                Object::unknown(Diagnostic::at(span, format!("`{name}` raises an exception here")))
            }
            Flow::Unknown(why, returned) => {
                Object::aliasing(why, returned.with(&Aliases::foreign()))
            }
            _ => Object::None,
        })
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
                ParamKind::Positional if param.is_positional_only => positional.next(),
                ParamKind::Positional => positional.next().or_else(|| arguments.take(&param.name)),
                ParamKind::KeywordOnly => arguments.take(&param.name),
                ParamKind::Rest => Some(Object::tuple(&mut positional)),
                ParamKind::RestKeywords => Some(self.dict_of(std::mem::take(&mut arguments))?),
            };
            let unknown = |why| Object::aliasing(why, Aliases::of(&function.unknown_defaults));
            match given.or_else(|| Some(default.clone()?.unwrap_or_else(unknown))) {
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
            _ if jit::is_decorator(path) => self.jit(path, arguments, span),
            (module, _) if triton::is_known(module) => triton::call(path, arguments, span),
            ("importlib.metadata", "version")
                if let [Object::Str(package)] = &arguments.positional[..]
                    && &**package == "triton" =>
            {
                self.external("triton.__version__")
            }
            ("torch", name @ ("finfo" | "iinfo")) => triton::limits_of(name, arguments),
            ("cuda", "to_device") => self.copy_to_device(arguments),
            ("cuda", "is_available") => Ok(Object::Bool(true)),
            ("numba", "from_dtype") => dtype::construct(arguments, dtype::Spelling::Numba),
            ("numba", "as_dtype") => dtype::construct(arguments, dtype::Spelling::Dtype),
            ("numba", "prange") => self.call_builtin("range", arguments),
            ("numba", "Array") => jit::array_type(arguments),
            ("functools", "partial") if !arguments.positional.is_empty() => {
                Ok(Opaque::Partial(arguments.positional.remove(0), arguments).into())
            }
            ("functools", "cache") => self.lru_cache(arguments, None),
            ("functools", "lru_cache") => self.lru_cache(arguments, Some(128)),
            ("functools", "wraps") => {
                arguments.exactly().map(|[original]| Opaque::Wraps(original).into())
            }
            ("dataclasses", "dataclass")
            | ("functools", "total_ordering")
            | ("enum", "unique")
            | ("typing", "final") => self.add_methods(path, arguments),
            // A mark only labels a test.
            ("pytest.mark", _) => Ok(match &arguments.positional[..] {
                [test @ (Object::Function(_) | Object::Namespace(_))] => test.clone(),
                _ => Object::External(path.into()),
            }),
            ("builtins", "__import__") if let Some(scope) = self.caller.clone() => {
                let module = arguments.exactly::<1>()?[0].string()?.clone();
                self.import_module(
                    &Import { level: 0, module, member: None, alias: None, span },
                    &scope,
                )
            }
            ("sys.path", method) => self.change_path(method, arguments, span),
            ("os.path", name) => paths::call(name, &arguments.all()?),
            ("pathlib", "Path") => paths::construct(&arguments.all()?),
            ("importlib", "import_module") if let Some(scope) = self.caller.clone() => {
                let ([name], [package]) = arguments.bind(["name"], ["package"])?;
                let package = package.as_ref().map(Object::string).transpose()?;
                self.import_by_name(name.string()?, package.map(|it| &**it), &scope, span)
            }
            ("itertools", "product") => self.combinations(arguments),
            ("cuda", "declare_device") => {
                refuse("functions written in CUDA C++ can't be linked; write this one in Python")
                    .map_err(|why| why.because(Category::Unsupported))
            }
            ("functools", "reduce") => self.reduce(arguments, span),
            ("collections", "namedtuple") | ("typing", "NamedTuple") => {
                self.named_tuple_class(arguments)
            }
            ("enum", "Enum" | "IntEnum" | "Flag" | "IntFlag") => {
                self.enum_from_names(path, arguments, span)
            }
            ("enum", "auto") => Ok(Opaque::Auto(Default::default()).into()),
            ("builtins", name) => self.call_builtin(name, arguments),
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
