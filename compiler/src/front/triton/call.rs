//! Calls. A function is translated anew, in place, for each.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::builtins;
use super::stmt::Flow;
use super::value::Val;
use super::{Frame, Result, Translator};
use crate::diagnostic::{Category, Diagnostic};
use crate::front::consteval::{Function, Object};
use crate::front::syntax::ast::{Name, ParamKind};
use crate::limits::CALL_DEPTH;

const LANGUAGE: &str = "triton.language.";

#[derive(Default)]
pub(super) struct Args {
    pub positional: Vec<Val>,
    pub keywords: Vec<(Name, Val)>,
}

/// A parameter's name and kind, and whether it may be left out.
type Param<'a> = (&'a str, ParamKind, bool);

impl Args {
    pub fn of(positional: Vec<Val>) -> Self {
        Self { positional, keywords: Vec::new() }
    }
}

/// A path as a kernel's author would write it.
pub(super) fn shown(path: &str) -> String {
    path.strip_prefix(LANGUAGE)
        .map_or_else(|| path.trim_start_matches("builtins.").into(), |name| format!("tl.{name}"))
}

impl Translator<'_> {
    pub(super) fn call(&mut self, callee: &Val, mut args: Args) -> Result<Val> {
        match callee {
            Val::Const(Object::Function(function)) => self.call_function(function, args),
            Val::Const(Object::External(path)) => self.call_external(path, args),
            Val::Const(Object::NamedTupleClass(fields)) => {
                let params = Vec::from_iter(
                    fields.iter().map(|name| (&**name, ParamKind::Positional, false)),
                );
                Ok(Val::Tuple(
                    self.bind("this named tuple", &params, args)?.into_iter().flatten().collect(),
                    Some(fields.clone()),
                ))
            }
            Val::Method(receiver, name)
                if let Some((dtype, is_pointer, shape)) = receiver.as_type() =>
            {
                self.type_method(dtype, is_pointer, shape, name)
            }
            Val::Method(receiver, name) => {
                args.positional.insert(0, Val::clone(receiver));
                match &**receiver {
                    Val::Block { kind, .. }
                        if let Some(method) =
                            self.in_library("blocks", &format!("{kind}_{name}"))? =>
                    {
                        self.call_function(&method, args)
                    }
                    Val::Tensor(it)
                        if matches!(&**name, "load" | "store")
                            && matches!(args.positional.get(1), Some(Val::Tuple(..))) =>
                    {
                        let error = self
                            .error(format!("expected a tensor descriptor, but this is {receiver}"));
                        Err(self.blaming(error, it).help("to pass one, pass an array and give its block, as in `consts(desc.block_shape = (64, 32))`"))
                    }
                    _ => self.call_external(&format!("{LANGUAGE}{name}"), args),
                }
            }
            Val::Const(object) if callee.as_type().is_none() => {
                self.call_at_build_time(object, args)
            }
            _ => self.fail(format!("{callee} can't be called")),
        }
    }

    pub(super) fn call_at_build_time(&mut self, callee: &Object, args: Args) -> Result<Val> {
        let constant = |val: &Val| {
            val.to_object().ok_or_else(|| {
                self.error(format!(
                    "{} works only on `tl.constexpr` values here, but is given {val}",
                    Val::Const(callee.clone())
                ))
            })
        };
        let positional = args.positional.iter().map(constant).collect::<Result<_>>()?;
        let keywords = args
            .keywords
            .iter()
            .map(|(name, val)| Ok((name.clone(), constant(val)?)))
            .collect::<Result<_>>()?;
        let value = self.scalars.evaluator().call(callee, positional, keywords, self.span)?;
        self.import(value)
    }

    fn in_library(&mut self, module: &str, name: &str) -> Result<Option<Rc<Function>>> {
        let found = self
            .scalars
            .evaluator()
            .library(["tiles", module].join(".").trim_end_matches('.'), name)?;
        Ok(if let Some(Object::Function(function)) = found { Some(function) } else { None })
    }

    pub(super) fn library(&mut self, module: &str, name: &str, args: Vec<Val>) -> Result<Val> {
        let function = self.in_library(module, name)?.expect("the library has it");
        self.call_function(&function, Args::of(args))
    }

    fn call_external(&mut self, path: &str, mut args: Args) -> Result<Val> {
        let name = path.strip_prefix(LANGUAGE).unwrap_or(path);
        let is_private = path.starts_with("intrinsics.") && !self.frame().is_library;
        let is_it = |builtin: &&builtins::Builtin| builtin.0.split(' ').any(|own| own == name);
        if let Some(builtin) = builtins::all()
            .find(is_it)
            .filter(|_| !is_private && (name != path || path.contains('.')))
        {
            let mut kind = ParamKind::Positional;
            let params = Vec::from_iter(builtin.1.split_whitespace().map(|param| {
                match param.strip_prefix('*') {
                    Some(rest) => {
                        kind = ParamKind::KeywordOnly;
                        (rest, ParamKind::Rest, true)
                    }
                    None => (param.trim_end_matches('?'), kind, param.ends_with('?')),
                }
            }));
            let given = self.bind(&format!("`{}`", shown(path)), &params, args)?;
            return builtin.2(
                self,
                name,
                &Vec::from_iter(given.into_iter().map(|it| it.unwrap_or(Val::NONE))),
            );
        } else if name == path || name == "_log2" || name.starts_with("target_info.") {
            return self.call_at_build_time(&Object::External(path.into()), args);
        }
        let function = match name.strip_prefix("libdevice.") {
            Some(name) => {
                args.positional.insert(0, Val::Const(Object::Str(name.into())));
                self.in_library("libdevice", "call")?
            }
            None => self.in_library("", name.trim_start_matches("extra."))?,
        };
        let function = function.ok_or_else(|| self.unknown(path))?;
        self.call_function(&function, args)
    }

    /// The error for using something that chalco knows only by name.
    pub(super) fn unknown(&self, path: &str) -> Diagnostic {
        let error = self
            .error(format!("`{}` is not available in a kernel", shown(path)))
            .because(Category::Unsupported);
        match path.strip_prefix(LANGUAGE) {
            Some(name) => error.suggest(
                name,
                builtins::all()
                    .flat_map(|it| it.0.split(' '))
                    .chain(crate::front::consteval::library_words("tiles/__init__.py")),
            ),
            None => error.help(format!(
                "if it is a constant, give its value with `consts({} = ..)`",
                shown(path)
            )),
        }
    }

    /// The argument for each parameter.
    fn bind(&self, subject: &str, params: &[Param<'_>], args: Args) -> Result<Vec<Option<Val>>> {
        let mut positional = args.positional.into_iter();
        let mut given = Vec::from_iter(params.iter().map(|param| match param.1 {
            ParamKind::Positional => positional.next(),
            ParamKind::Rest => Some(Val::tuple(&mut positional)),
            ParamKind::KeywordOnly | ParamKind::RestKeywords => None,
        }));
        let names = || params.iter().map(|param| param.0);
        let takes = || format!("it takes `({})`", Vec::from_iter(names()).join(", "));
        if positional.next().is_some() {
            return Err(self.error(format!("{subject} is given too many arguments")).help(takes()));
        }
        for (name, val) in args.keywords {
            let Some(at) = names().position(|own| own == &*name) else {
                return Err(self
                    .error(format!("{subject} has no parameter `{name}`"))
                    .suggest(&name, names()));
            };
            if given[at]
                .replace(val)
                .is_some_and(|old| params[at].1 != ParamKind::Rest || !old.as_list().is_empty())
            {
                return self.fail(format!("{subject} is given `{name}` twice"));
            }
        }
        match params.iter().zip(&given).find(|(param, given)| given.is_none() && !param.2) {
            Some(((name, ..), _)) => {
                Err(self.error(format!("{subject} is missing its argument `{name}`")).help(takes()))
            }
            None => Ok(given),
        }
    }

    fn call_function(&mut self, function: &Rc<Function>, args: Args) -> Result<Val> {
        let (def, is_library) =
            (&function.def, self.scalars.evaluator().sources.is_library(function.def.span));
        let mut all = args.positional.iter().chain(args.keywords.iter().map(|it| &it.1));
        if function.jit.decorated && !function.jit.is_tiled {
            return self.fail(format!(
                "`{}` is a function of thread kernels, which a tile kernel can't call",
                def.name
            ));
        } else if !function.jit.decorated && !is_library && all.all(|val| val.to_object().is_some())
        {
            // Such as one with `triton.constexpr_function`.
            let copy =
                Args { positional: args.positional.clone(), keywords: args.keywords.clone() };
            if let Ok(value) = self.call_at_build_time(&Object::Function(function.clone()), copy) {
                return Ok(value);
            }
        }
        let params =
            Vec::from_iter(def.params.iter().map(|it| (&*it.name, it.kind, it.default.is_some())));
        let given = self.bind(&format!("`{}`", def.name), &params, args)?;
        let mut variables = FxHashMap::default();
        for ((param, given), default) in def.params.iter().zip(given).zip(&function.defaults) {
            let val = match (given, default.clone()) {
                (Some(val), _) => val,
                (None, default) => self.import(default.unwrap_or(Ok(Object::None))?)?,
            };
            variables.insert(param.name.clone(), val);
        }
        self.enter(function, variables)
    }

    pub(super) fn enter(
        &mut self,
        function: &Rc<Function>,
        variables: FxHashMap<Name, Val>,
    ) -> Result<Val> {
        if self.frames.len() > CALL_DEPTH {
            return self.fail(format!("helpers are nested past the limit of {CALL_DEPTH} calls"));
        }
        let is_library = self.scalars.evaluator().sources.is_library(function.def.span);
        let (call, is_called_by_user) =
            (self.span, self.frames.last().is_some_and(|it| !it.is_library));
        self.frames.push(Frame { function: function.clone(), variables, is_library, call });
        let flow = self.statements(&function.def.body, Some(&[]));
        self.frames.pop();
        self.span = call;
        if flow.is_err() && self.frames.len() == 1 {
            self.failed_call = Some(call);
        }
        match flow {
            Ok(Flow::Returned(val)) => Ok(val),
            Ok(Flow::Next) => Ok(Val::NONE),
            Err(error) if is_called_by_user && !is_library && error.notes.len() < 3 => {
                Err(error.note(call, "it is called here"))
            }
            Err(error) => Err(error),
        }
    }
}
