//! Makes functions, and applies decorators.

use std::rc::Rc;

use super::effects::Aliases;
use super::scope::Binding;
use super::value::{Arguments, Opaque, Unknown};
use super::{Evaluator, Function, Object, Scope};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{Def, Expr, ExprKind, Name, Stmt, StmtKind};
use crate::front::syntax::{Node, walk_deeply};
use crate::source::Span;

impl Evaluator {
    /// The value of a `def` or `lambda`, decorated.
    pub(super) fn define(&mut self, def: &Rc<Def>, scope: &Scope) -> Object {
        let decorators = self.decorators(&def.decorators, scope);
        let function = self.function(def, scope);
        self.functions.add(&function);
        decorators.into_iter().fold(Object::Function(function), |inner, (decorator, span)| {
            self.decorate(inner, &decorator, scope, span)
        })
    }

    /// The values of decorators, in the order in which they are applied.
    pub(super) fn decorators(&mut self, exprs: &[Expr], scope: &Scope) -> Vec<(Object, Span)> {
        let mut values: Vec<_> = exprs.iter().map(|it| (self.eval(it, scope), it.span)).collect();
        values.reverse();
        values
    }

    pub(super) fn function(&mut self, def: &Rc<Def>, scope: &Scope) -> Rc<Function> {
        let mut function = Function::new(def, scope.enclosing());
        for (param, default) in def.params.iter().zip(&mut function.defaults) {
            let value = param.default.as_ref().map(|it| self.eval(it, scope));
            function.unknown_defaults.extend(value.clone().filter(|it| it.doubt().is_some()));
            *default = value.map(Object::known);
        }
        self.scopes.adopt(&function.scope);
        Rc::new(function)
    }

    /// Around a kernel, a decorator adds only host code, so the Rust item may still name the kernel.
    fn decorate(&mut self, inner: Object, decorator: &Object, scope: &Scope, span: Span) -> Object {
        self.caller = Some(scope.clone());
        let before = self.functions.kernels;
        let result = self.apply(decorator, Arguments::of([inner.clone()]), span);
        // If it makes a kernel of its own, that is the one that runs.
        let made = self.functions.kernels - before;
        let kernel = match (self.kernel_within(&inner), &inner) {
            (Some(kernel), _) => Some(kernel).filter(|_| made == 0),
            (None, Object::Function(plain)) if !plain.jit.decorated && made <= 1 => {
                let compiled = self.functions.launchable(plain);
                compiled
                    .or_else(|| (made == 0 && self.only_compiles(decorator)).then(|| plain.clone()))
            }
            _ => None,
        };
        match (&result, result.opaque(), kernel) {
            (Object::Function(wrapper), _, Some(kernel)) if !wrapper.jit.decorated => {
                self.functions.mark_wrapper(wrapper, kernel);
            }
            (.., Some(kernel)) => return launching(result, kernel, span),
            _ => {}
        }
        result
    }

    /// The kernel that `object` is, or that it launches.
    pub(super) fn kernel_within(&self, object: &Object) -> Option<Rc<Function>> {
        match (object, object.opaque()) {
            (Object::Function(function), _) if function.jit.launchable => Some(function.clone()),
            (Object::Function(function), _) => self.functions.wrapped(function),
            (_, Some(Opaque::Unknown(unknown))) => unknown.kernel.clone(),
            _ => None,
        }
    }

    /// Whether all that a decorator does with its function is to pass it to `cuda.jit`, perhaps
    /// after keeping it in an attribute of `self`.
    fn only_compiles(&mut self, decorator: &Object) -> bool {
        let method = |class: &Scope, name: &Name| match class.get(name) {
            Some(Binding::Value(Object::Function(method))) => Some(method),
            _ => None,
        };
        let (receiver, position, others) = match decorator {
            Object::Function(function) => (Some(function.clone()), 0, Vec::new()),
            Object::Namespace(class)
                if class.ancestry().count() == 1 && class.opened().is_none() =>
            {
                let names = class.names().into_iter().filter(|name| &**name != "__init__");
                (
                    method(class, &"__init__".into()),
                    1,
                    names.filter_map(|it| method(class, &it)).collect(),
                )
            }
            _ => return false,
        };
        let Some(param) = receiver.as_ref().and_then(|it| it.def.params.get(position)) else {
            return false;
        };
        let (mut uses, mut inner) = (Uses::default(), Vec::new());
        for (function, param) in receiver
            .iter()
            .map(|it| (it, Some(&param.name)))
            .chain(others.iter().map(|it| (it, None)))
        {
            walk_deeply(&function.def.body, &mut |node| {
                if let Node::Expr(Expr { kind: ExprKind::Call { callee, args, .. }, .. }) = node
                    && let Some(first) = args.first().filter(|it| uses.is_function(it, param))
                {
                    match self.path_of(callee, &function.scope).as_deref() {
                        Some("cuda.jit") => uses.compiled.push(first.span),
                        Some("functools.wraps") => uses.harmless.push(first.span),
                        _ => {}
                    }
                }
                uses.compiles_another |= match node {
                    Node::Stmt(Stmt { kind: StmtKind::Def(def), .. }) => {
                        inner.push(def.name.clone());
                        def.decorators.iter().any(|it| {
                            self.path_of(it, &function.scope).as_deref() == Some("cuda.jit")
                        })
                    }
                    Node::Expr(Expr { kind: ExprKind::Call { callee, args, .. }, .. }) => {
                        let is_inner = args.first().is_some_and(|it| match &it.kind {
                            ExprKind::Name(name) => inner.contains(name),
                            kind => matches!(kind, ExprKind::Lambda(_)),
                        });
                        is_inner
                            && self.path_of(callee, &function.scope).as_deref() == Some("cuda.jit")
                    }
                    _ => false,
                };
                uses.visit(node, param);
            });
        }
        !uses.compiled.is_empty()
            && !uses.compiles_another
            && uses.all.iter().all(|it| uses.compiled.contains(it) || uses.harmless.contains(it))
    }

    /// The part of a library that `a.b`, or a call of it, names.
    pub(super) fn path_of(&mut self, expr: &Expr, scope: &Scope) -> Option<Name> {
        let object = match &expr.kind {
            ExprKind::Call { callee, .. } => return self.path_of(callee, scope),
            ExprKind::Name(name) => self.find(scope, name).ok()??.1,
            ExprKind::Attribute { value, name } => {
                let owner = self.path_of(value, scope)?;
                self.external(&format!("{owner}.{name}")).ok()?
            }
            _ => return None,
        };
        if let Object::External(path) = object { Some(path) } else { None }
    }
}

/// Notes that an unknown value or an instance is host code around `kernel`.
pub(super) fn launching(host: Object, kernel: Rc<Function>, span: Span) -> Object {
    let why = match host.doubt() {
        Some(why) => why.clone(),
        None if host.is_instance() => Diagnostic::at(span, "this is an instance of a class"),
        None => return host,
    };
    let aliases = Rc::new(Aliases::of([&host]));
    Opaque::Unknown(Unknown { why, aliases, kernel: Some(kernel) }).into()
}

/// The places where a decorator mentions the function that it is given.
#[derive(Default)]
struct Uses {
    /// The attributes in which it keeps the function.
    attributes: Vec<Name>,
    all: Vec<Span>,
    compiled: Vec<Span>,
    harmless: Vec<Span>,
    /// Whether it also compiles a function of its own.
    compiles_another: bool,
}

impl Uses {
    fn is_function(&self, expr: &Expr, param: Option<&Name>) -> bool {
        match &expr.kind {
            ExprKind::Name(name) => Some(name) == param,
            ExprKind::Attribute { name, .. } => self.attributes.contains(name),
            _ => false,
        }
    }

    fn visit(&mut self, node: Node, param: Option<&Name>) {
        match node {
            Node::Stmt(Stmt { kind: StmtKind::Assign { targets, value }, .. }) => {
                if let [target @ Expr { kind: ExprKind::Attribute { name, .. }, .. }] = &targets[..]
                    && self.is_function(value, param)
                {
                    self.attributes.push(name.clone());
                    self.harmless.extend([target.span, value.span]);
                }
            }
            Node::Expr(expr) if self.is_function(expr, param) => self.all.push(expr.span),
            Node::Expr(Expr { kind: ExprKind::Attribute { value, name }, .. })
                if matches!(&**name, "__name__" | "__doc__") =>
            {
                self.harmless.push(value.span);
            }
            _ => {}
        }
    }
}
