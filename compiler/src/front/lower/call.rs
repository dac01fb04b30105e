//! Calls, and the bodies of the functions that they lead to.

use std::rc::Rc;

use super::arguments::Args;
use super::frame::{Env, Frame, Locals, Mode};
use super::join::Binding;
use super::value::{Aggregate, Closure, Static, Val};
use super::{Lowerer, Result};
use crate::front::annotations;
use crate::front::consteval::{Declared, Function, Object, Scope, Signature};
use crate::front::syntax::ast::{Def, Expr, ExprKind, Name};
use crate::ir::Role;
use crate::limits;
use crate::request::Element;
use crate::source::Span;

/// A function that is being called.
pub(super) struct Callee<'a> {
    pub def: &'a Rc<Def>,
    /// What the IR calls it.
    pub name: &'a str,
    pub role: Role,
    pub scope: Scope,
    pub enclosing: Option<usize>,
    pub mode: Mode,
    /// Whether anyone reads its value.
    pub is_wanted: bool,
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
        let callee = self.expr(callee)?;
        let wide = self.frame().mode.wide_halves || callee.is_summing_function();
        let positional = self.with_wide_halves(wide, |this| match args {
            [first @ Expr { kind: ExprKind::Generator { .. }, span }, rest @ ..] => {
                let first = this.at(*span, |this| this.generator_argument(&callee, first))?;
                Ok([vec![(first, *span)], this.items(rest)?].concat())
            }
            _ => this.items(args),
        })?;
        let keywords = keywords
            .iter()
            .map(|(name, expr)| Ok((name.clone(), self.expr_or_none(expr)?, expr.span)));
        let args = Args { positional, keywords: keywords.collect::<Result<_>>()? };
        self.call(&callee, args, wanted)
    }

    pub(super) fn call(&mut self, callee: &Val, mut args: Args, wanted: bool) -> Result<Val> {
        let takes_none = match callee {
            Val::Static(Static(Object::External(path))) => {
                matches!(&**path, "builtins.isinstance" | "builtins.bool" | "operator.truth")
                    || path.ends_with("cuda.with_derivative")
            }
            Val::Static(Static(object)) => matches!(
                object,
                Object::Function(_) | Object::Namespace(_) | Object::NamedTupleClass(_)
            ),
            Val::Compound(Aggregate::Method(_), receiver) => receiver[0].class().is_some(),
            _ => matches!(callee, Val::Compound(Aggregate::Closure(_) | Aggregate::Instance(_), _)),
        };
        if !takes_none {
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
            Val::Static(Static(Object::Type(element))) => self.construct(element, args),
            Val::Static(Static(Object::NamedTupleClass(fields))) => self.named_tuple(fields, args),
            Val::Static(Static(class @ Object::Namespace(_)))
                if let Some(made) = self.instance(class, args.clone())? =>
            {
                Ok(made)
            }
            _ if callee.is_instance()
                && let Some(result) =
                    self.call_member(callee, "__call__", args.clone(), wanted)? =>
            {
                Ok(result)
            }
            Val::Static(Static(class @ Object::Namespace(scope)))
                if scope.is_enum() && args.positional.len() == 1 && args.keywords.is_empty() =>
            {
                self.find_member(class, &args.positional[0].0, true)
            }
            Val::Compound(Aggregate::Closure(closure), defaults) => {
                self.call_closure(closure, defaults, args, wanted)
            }
            Val::Compound(Aggregate::Method(name), receiver) => {
                match self.call_member(&receiver[0], name, args.clone(), wanted)? {
                    Some(result) => Ok(result),
                    None => self.call_method(&receiver[0], name, args),
                }
            }
            Val::Array(_) => {
                let error = self.error(format!("{callee} can't be called"));
                Err(error.help("index it with square brackets").into())
            }
            _ => self.fail(format!("{callee} can't be called")),
        }
    }

    pub(super) fn call_function(
        &mut self,
        function: &Function,
        args: Args,
        wanted: bool,
    ) -> Result<Val> {
        if let Some(typed) = &function.jit.typed {
            return self.call_typed(function, typed, args);
        }
        self.call_as(function, &function.def.name, self.role_of(&function.def), args, wanted)
    }

    pub(super) fn call_as(
        &mut self,
        function: &Function,
        name: &str,
        role: Role,
        args: Args,
        is_wanted: bool,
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
        let caller = self.users_mode();
        let mode = match role {
            Role::User => Mode { fastmath: caller.fastmath || function.jit.fastmath, ..caller },
            _ => Mode::LIBRARY,
        };
        let (def, scope) = (&function.def, function.scope.clone());
        let result = self
            .enter(&Callee { def, name, role, scope, enclosing: None, mode, is_wanted }, &values)?;
        signature.map_or(Ok(result.clone()), |found| self.as_declared(&result, &found.result))
    }

    /// A user's function keeps the kernel's options when it is the library that calls it.
    pub(super) fn users_mode(&self) -> Mode {
        let users =
            self.frames.iter().rfind(|frame| !self.evaluator.sources.is_library(frame.def.span));
        users.map_or(Mode::LIBRARY, |frame| frame.mode)
    }

    fn as_declared(&mut self, val: &Val, declared: &Declared) -> Result<Val> {
        match (val, declared) {
            (Val::Num(_) | Val::Compound(Aggregate::Optional, _), Declared::Number(dtype)) => {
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
        let (name, role, scope, mode) =
            (&*def.name, self.role_of(def), home.scope.clone(), home.mode);
        let callee =
            Callee { def, name, role, scope, enclosing: Some(*frame), mode, is_wanted: wanted };
        let default = |_: &mut Self, at: usize| {
            let earlier = def.params[..at].iter().filter(|param| param.default.is_some()).count();
            def.params[at].default.as_ref().map(|_| Ok(defaults[earlier].clone()))
        };
        let values = self.bind_arguments(def, args, default)?;
        self.enter(&callee, &values)
    }

    fn enter(&mut self, callee: &Callee<'_>, values: &[Val]) -> Result<Val> {
        if self.frames.len() == 1 {
            // A decorator of the kernel itself is host code around the launch.
            let value = self.function_body(callee, values, self.build.span);
            return self.joined_value(value, "the kernel's result");
        }
        annotations::refuse_decorators(&self.evaluator.sources, callee.def)?;
        self.call_specialised(callee, values)
    }

    pub(super) fn locals_of(&mut self, def: &Rc<Def>) -> Rc<Locals> {
        let new = || (Rc::clone(def), Rc::new(Locals::of(def)));
        Rc::clone(&self.locals.entry(Rc::as_ptr(def)).or_insert_with(new).1)
    }

    /// Translates the callee's statements, and joins the values that it returns.
    pub(super) fn function_body(
        &mut self,
        callee: &Callee<'_>,
        values: &[Val],
        call: Span,
    ) -> Binding {
        let &Callee { def, enclosing, mode, is_wanted, .. } = callee;
        let (locals, scope) = (self.locals_of(def), callee.scope.clone());
        self.block(|this, exit| {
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
                arguments: values.to_vec(),
                exit: Some((exit, is_wanted)),
                loops: Vec::new(),
                comprehended: Vec::new(),
            });
            for (param, val) in def.params.iter().zip(values) {
                this.at(param.span, |this| this.assign_name(&param.name, val.clone()));
            }
            this.statements(&def.body);
            if !this.frame().env.raised && this.build.is_reachable() {
                this.at(def.span, |this| this.leave_with(exit, Self::implicit_result));
            }
            this.leave(exit, Binding::Unbound);
            this.frames.pop();
        })
    }

    pub(super) fn check_depth(&mut self, def: &Rc<Def>) -> Result<()> {
        if self.frames.len() <= limits::CALL_DEPTH {
            return Ok(());
        }
        let limit = limits::CALL_DEPTH;
        Err(self.give_up(if self.frames.iter().any(|frame| Rc::ptr_eq(&frame.def, def)) {
            self.error(format!(
                "`{}` calls itself past the limit of {limit} nested calls",
                def.name
            ))
            .help("only a helper can recurse, and the types of its arguments must come round again")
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
