//! Calls. A helper is translated anew for each call's types, in the place of the call.

use std::rc::Rc;

use super::frame::{Env, Frame, Locals, Mode};
use super::join::Binding;
use super::promotion::Kind;
use super::value::{Closure, Form, Num, Static, Val};
use super::{Lowerer, Result};
use crate::diagnostic::Diagnostic;
use crate::front::host::{Declared, Function, Object, Scope, Signature};
use crate::front::syntax::ast::{Def, Expr, Name, ParamKind};
use crate::limits;
use crate::request::{Dtype, Element};
use crate::source::Span;

const CALLS_REMEMBERED: usize = 32;

/// The arguments of one call.
#[derive(Clone, Default)]
pub(super) struct Args {
    pub positional: Vec<(Val, Span)>,
    pub keywords: Vec<(Name, Val, Span)>,
}

/// A function that is about to be inlined.
struct Callee<'a> {
    def: &'a Rc<Def>,
    scope: Scope,
    enclosing: Option<usize>,
    mode: Mode,
}

impl Lowerer {
    /// `wanted` is false for a call that is a whole statement.
    pub(super) fn call_expression(
        &mut self,
        callee: &Expr,
        args: &[Expr],
        keywords: &[(Name, Expr)],
        wanted: bool,
    ) -> Result<Val> {
        if keywords.iter().any(|(name, _)| &**name == crate::front::syntax::ast::UNPACKED) {
            return self.unsupported("passing keywords with `**`");
        }
        let (callee, positional) = (self.expr(callee)?, self.items(args)?);
        let keywords = keywords
            .iter()
            .map(|(name, expr)| Ok((name.clone(), self.expr_or_none(expr)?, expr.span)));
        let args = Args { positional, keywords: keywords.collect::<Result<_>>()? };
        self.call(&callee, args, wanted)
    }

    fn call(&mut self, callee: &Val, mut args: Args, wanted: bool) -> Result<Val> {
        if !matches!(
            callee,
            Val::Static(Static(Object::Function(_))) | Val::Compound(Form::Closure(_), _)
        ) {
            let named = args.keywords.iter_mut().map(|(_, val, _)| val);
            for val in args.positional.iter_mut().map(|(val, _)| val).chain(named) {
                *val = self.required(val.clone());
            }
        }
        match callee {
            Val::Static(Static(Object::Function(function))) => {
                self.call_function(function, args, wanted)
            }
            Val::Static(Static(Object::External(path))) => self.call_builtin(path, args),
            Val::Static(Static(Object::Type(Element::Number(dtype)))) => {
                self.call_type(*dtype, args)
            }
            Val::Static(Static(Object::NamedTupleClass(fields))) => {
                let names: Vec<_> = fields.iter().map(|name| &**name).collect();
                let items =
                    self.match_arguments("this named tuple", &names, args)?.into_iter().zip(&names);
                let items = items.map(|(item, name)| {
                    item.map(|(val, _)| val)
                        .ok_or_else(|| self.missing("this named tuple", name, &names))
                });
                Ok(Val::Compound(Form::Named(Rc::clone(fields)), items.collect::<Result<_>>()?))
            }
            Val::Compound(Form::Closure(closure), defaults) => {
                self.call_closure(closure, defaults, args, wanted)
            }
            Val::Compound(Form::Method(name), receiver) => {
                self.call_method(&receiver[0], name, args)
            }
            Val::Array(_) => {
                let error = self.error(format!("{callee} can't be called"));
                Err(error.help("index it with square brackets").into())
            }
            _ => self.fail(format!("{callee} can't be called")),
        }
    }

    /// Arguments that the compiler itself passes.
    pub(super) fn plain_args(&self, values: impl IntoIterator<Item = Val>) -> Args {
        let positional = values.into_iter().map(|val| (val, self.build.span)).collect();
        Args { positional, keywords: Vec::new() }
    }

    /// Calls a function of the library: its variant for the first argument's precision, or else
    /// its generic one. 16-bit floats are passed as `float32`.
    pub(super) fn library(&mut self, module: &str, name: &str, args: &[Num]) -> Result<Val> {
        let plain = |num: &Num| if num.dtype().is_half() { Dtype::F32 } else { num.dtype() };
        let variant = format!("{name}_{}", args[0].value.ty().name());
        let name = if self.host.library(module, &variant)?.is_some() { &variant } else { name };
        let (path, args): (_, Vec<_>) = (
            format!("{module}.{name}"),
            args.iter().map(|num| Num { kind: plain(num).into(), ..*num }).collect(),
        );
        // Later passes share equal operations, but not equal branches.
        if let Some((.., known)) = self
            .build
            .calls
            .iter()
            .rev()
            .take(CALLS_REMEMBERED)
            .find(|call| call.0 == path && call.1 == args)
        {
            return Ok(known.clone());
        }
        let result =
            self.call_library(module, name, args.iter().map(|&num| num.into()).collect())?;
        self.build.calls.push((path, args, result.clone()));
        Ok(result)
    }

    pub(super) fn call_library(&mut self, module: &str, name: &str, args: Vec<Val>) -> Result<Val> {
        let Some(Object::Function(function)) = self.host.library(module, name)? else {
            return self.fail(format!("`{module}.{name}` is not available in a kernel"));
        };
        self.call_function(&function, self.plain_args(args), true)
    }

    /// Calls a function of the library whose result has type `kind`.
    pub(super) fn library_number(
        &mut self,
        module: &str,
        name: &str,
        args: &[Num],
        kind: Kind,
    ) -> Result<Num> {
        let result = self.library(module, name, args)?;
        Ok(self.convert(self.number(&result)?, kind))
    }

    pub(super) fn call_function(
        &mut self,
        function: &Function,
        args: Args,
        wanted: bool,
    ) -> Result<Val> {
        let default = |this: &mut Self, at: usize| {
            function.defaults[at].clone().map(|object| this.import_object(object?))
        };
        let mut values = self.bind_arguments(&function.def, args, default)?;
        let signature = best_signature(&function.jit.signatures, &values);
        for (val, declared) in
            values.iter_mut().zip(signature.iter().flat_map(|found| &found.params))
        {
            *val = self.as_declared(val, declared)?;
        }
        let mode = match self.frame().mode {
            _ if self.host.sources.is_library(function.def.span) => Mode::LIBRARY,
            caller => Mode { fastmath: caller.fastmath || function.jit.fastmath, ..caller },
        };
        let callee =
            Callee { def: &function.def, scope: function.scope.clone(), enclosing: None, mode };
        let result = self.inline(callee, values, wanted)?;
        signature.map_or(Ok(result.clone()), |found| self.as_declared(&result, &found.result))
    }

    fn as_declared(&mut self, val: &Val, declared: &Declared) -> Result<Val> {
        match (val, declared) {
            (Val::Num(_) | Val::Compound(Form::Optional, _), Declared::Number(dtype)) => {
                let val = self.required(val.clone());
                Ok(self.coerce(&val, *dtype)?.into())
            }
            _ => Ok(val.clone()),
        }
    }

    fn call_closure(
        &mut self,
        closure: &Closure,
        defaults: &[Val],
        args: Args,
        wanted: bool,
    ) -> Result<Val> {
        let Closure { def, frame } = closure;
        let Some(home) = self.frames.iter().find(|open| open.id == *frame) else {
            return self.fail(format!(
                "`{}` is called after the function that made it has returned",
                def.name
            ));
        };
        let callee =
            Callee { def, scope: home.scope.clone(), enclosing: Some(*frame), mode: home.mode };
        let default = |_: &mut Self, at: usize| {
            let earlier = def.params[..at].iter().filter(|param| param.default.is_some()).count();
            def.params[at].default.as_ref().map(|_| Ok(defaults[earlier].clone()))
        };
        let values = self.bind_arguments(def, args, default)?;
        self.inline(callee, values, wanted)
    }

    /// One value for each of `def`'s parameters.
    fn bind_arguments(
        &mut self,
        def: &Def,
        mut args: Args,
        default: impl Fn(&mut Self, usize) -> Option<Result<Val>>,
    ) -> Result<Vec<Val>> {
        let subject = format!("`{}`", def.name);
        let by_position =
            def.params.iter().take_while(|param| param.kind == ParamKind::Positional).count();
        let has_rest =
            def.params.get(by_position).is_some_and(|param| param.kind == ParamKind::Rest);
        let rest = args.positional.split_off(by_position.min(args.positional.len()));
        if !has_rest && !rest.is_empty() {
            let error = self.too_many(&subject, by_position, by_position + rest.len());
            return Err(self.defined_at(error, def).into());
        }
        let names: Vec<_> = def.params.iter().map(|param| &*param.name).collect();
        let given = self.match_arguments(&subject, &names, args)?;
        let values = def.params.iter().zip(given).enumerate().map(|(at, (param, given))| {
            match (param.kind, given) {
                (ParamKind::Rest, None) => Ok(Val::tuple(rest.iter().map(|(val, _)| val.clone()))),
                (ParamKind::Rest | ParamKind::RestKeywords, _) => self.unsupported("`**kwargs`"),
                (_, Some((val, _))) => Ok(val),
                (_, None) => default(self, at)
                    .unwrap_or_else(|| Err(self.missing(&subject, &param.name, &names))),
            }
        });
        values.collect()
    }

    /// The argument given for each of `names`, by position or by keyword.
    pub(super) fn match_arguments(
        &self,
        subject: &str,
        names: &[&str],
        args: Args,
    ) -> Result<Vec<Option<(Val, Span)>>> {
        if args.positional.len() > names.len() {
            return Err(self.too_many(subject, names.len(), args.positional.len()).into());
        }
        let mut given: Vec<_> = args.positional.into_iter().map(Some).collect();
        given.resize(names.len(), None);
        for (name, val, span) in args.keywords {
            let Some(at) = names.iter().position(|known| **known == *name) else {
                let error = self.error(format!("{subject} has no parameter `{name}`"));
                return Err(error.suggest(&name, names.iter().copied()).into());
            };
            if given[at].replace((val, span)).is_some() {
                return self.fail(format!("{subject} is given `{name}` twice"));
            }
        }
        Ok(given)
    }

    fn too_many(&self, subject: &str, most: usize, given: usize) -> Diagnostic {
        let plural = if most == 1 { "" } else { "s" };
        self.error(format!("{subject} takes at most {most} argument{plural}, but is given {given}"))
    }

    pub(super) fn missing(&self, subject: &str, name: &str, all: &[&str]) -> super::Stop {
        let error = self.error(format!("{subject} is missing its argument `{name}`"));
        error.help(format!("it takes `({})`", all.join(", "))).into()
    }

    fn defined_at(&self, error: Diagnostic, def: &Def) -> Diagnostic {
        if self.host.sources.is_library(def.span) {
            error
        } else {
            error.note(def.span, "it is defined here")
        }
    }

    fn inline(&mut self, callee: Callee<'_>, values: Vec<Val>, wanted: bool) -> Result<Val> {
        let Callee { def, scope, enclosing, mode } = callee;
        self.check_depth(def)?;
        let locals = self
            .locals
            .entry(Rc::as_ptr(def))
            .or_insert_with(|| (Rc::clone(def), Rc::new(Locals::of(def))));
        let (locals, call) = (Rc::clone(&locals.1), self.build.span);
        let value = self.block(|this, exit| {
            this.frames_made += 1;
            this.frames.push(Frame {
                id: this.frames_made,
                def: Rc::clone(def),
                env: Env::new(&locals),
                locals,
                enclosing,
                scope,
                mode,
                call,
                arguments: values.clone(),
                exit: Some((exit, wanted)),
                loops: Vec::new(),
            });
            for (param, val) in def.params.iter().zip(values) {
                this.at(param.span, |this| this.assign_name(&param.name, val));
            }
            this.statements(&def.body);
            if !this.frame().env.raised {
                this.leave(exit, Binding::Bound(Val::NONE, def.span));
            }
            this.leave(exit, Binding::Unbound);
            this.frames.pop();
        });
        self.joined_value(value, &format!("the result of `{}`", def.name))
    }

    fn check_depth(&mut self, def: &Rc<Def>) -> Result<()> {
        if self.frames.len() <= limits::CALL_DEPTH {
            return Ok(());
        }
        let limit = limits::CALL_DEPTH;
        Err(self.give_up(if self.frames.iter().any(|frame| Rc::ptr_eq(&frame.def, def)) {
            self.error(format!(
                "`{}` calls itself past the limit of {limit} nested calls",
                def.name
            ))
            .help("helpers are inlined, so write the recursion as a loop")
        } else {
            self.error(format!("helpers are nested past the limit of {limit} calls"))
        }))
    }
}

/// The signature that Numba would call: the one that converts the arguments least.
fn best_signature<'a>(signatures: &'a [Signature], values: &[Val]) -> Option<&'a Signature> {
    let cost = |(declared, val): (&Declared, &Val)| match (declared, val) {
        (Declared::Number(dtype), Val::Num(num)) => {
            let wider = crate::request::Promotion::Numba.join(num.kind, (*dtype).into());
            match wider.is_some_and(|wider| wider.dtype == *dtype) {
                _ if num.dtype() == *dtype => 0,
                true if num.dtype().is_integral() == dtype.is_integral() => 1,
                true => 1 << 8,
                false => 1 << 16,
            }
        }
        (Declared::Array { dtype, .. }, Val::Array(view))
            if view.element != Element::Number(*dtype) =>
        {
            1 << 24
        }
        _ => 0u64,
    };
    let fitting = signatures.iter().filter(|signature| signature.params.len() == values.len());
    fitting.min_by_key(|signature| signature.params.iter().zip(values).map(cost).sum::<u64>())
}
