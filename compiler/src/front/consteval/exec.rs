//! Runs statements.

use super::effects::{Aliases, Analysis, Argument};
use super::scope::Binding;
use super::speculation::condition;
use super::{Evaluator, Object, Result, Scope, refuse};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{BinOp, Expr, ExprKind, Name, Stmt, StmtKind, WITH};
use crate::source::Span;

/// How a statement ended.
pub(super) enum Flow {
    Next,
    Break,
    Continue,
    Return(Object),
    Raise(Span),
    /// It may have gone on or jumped, and may have returned one of these.
    Unknown(Diagnostic, Aliases),
}

impl Evaluator {
    /// Runs a statement of a module's body, with fuel of its own.
    pub(super) fn run_alone(&mut self, stmt: &Stmt, scope: &Scope) -> Flow {
        self.afresh(|evaluator| evaluator.execute(stmt, scope))
    }

    pub(super) fn run(&mut self, body: &[Stmt], scope: &Scope) -> Flow {
        let mut flows = body.iter().map(|stmt| self.execute(stmt, scope)).enumerate();
        match flows.find(|(_, flow)| !matches!(flow, Flow::Next)) {
            Some((at, flow)) => self.go_on(flow, &body[at + 1..], scope),
            None => Flow::Next,
        }
    }

    /// Runs `rest` as far as `flow` may lead to it.
    pub(super) fn go_on(&mut self, flow: Flow, rest: &[Stmt], scope: &Scope) -> Flow {
        match flow {
            Flow::Next => self.run(rest, scope),
            Flow::Unknown(why, mut returned) => {
                let mut rest = rest.iter();
                // Each further doubt starts a new branch, rather than one inside this.
                while !rest.as_slice().is_empty() {
                    let end = self.perhaps(&why, |evaluator| {
                        let mut flows = rest.by_ref().map(|stmt| evaluator.execute(stmt, scope));
                        flows.find(|flow| !matches!(flow, Flow::Next))
                    });
                    returned.add(&end.as_ref().map(Flow::returned).unwrap_or_default());
                    if !matches!(end, Some(Flow::Unknown(..))) {
                        break;
                    }
                }
                Flow::Unknown(why, returned)
            }
            flow => flow,
        }
    }

    /// Takes account of a statement that can't be run.
    fn skip(&mut self, stmt: &Stmt, scope: &Scope, why: Diagnostic) -> Flow {
        self.skip_rest(stmt, scope, why, |analysis| analysis.block(std::slice::from_ref(stmt)))
    }

    /// Takes account of what is left of a statement, which `rest` analyses.
    fn skip_rest(
        &mut self,
        stmt: &Stmt,
        scope: &Scope,
        why: Diagnostic,
        rest: impl FnMut(&mut Analysis) -> Aliases,
    ) -> Flow {
        let why = why.or_at(stmt.span);
        let returned = self.give_up(scope, why.clone(), rest);
        if may_jump(stmt) { Flow::Unknown(why, Aliases::of([&returned])) } else { Flow::Next }
    }

    fn execute(&mut self, stmt: &Stmt, scope: &Scope) -> Flow {
        if let Err(why) = self.spend(1) {
            return self.skip(stmt, scope, why);
        }
        match &stmt.kind {
            StmtKind::Expr(value) => _ = self.eval(value, scope),
            StmtKind::Assign { targets, value } => {
                let value = self.eval(value, scope);
                targets.iter().for_each(|target| self.assign(target, value.clone(), scope));
            }
            StmtKind::AugAssign { target, op, value } => {
                self.update(target, *op, value, scope, stmt.span)
            }
            StmtKind::If { arms, otherwise } => return self.run_if(arms, otherwise, scope),
            StmtKind::While { test, body, otherwise } => {
                let flow = self.run_loop(body, otherwise, scope, |evaluator| {
                    evaluator.test(test, scope).map_err(|why| condition(test.span, why))
                });
                return flow.unwrap_or_else(|failure| {
                    let (why, returned) = *failure;
                    self.skip_rest(stmt, scope, why, |analysis| {
                        analysis.block(std::slice::from_ref(stmt)).with(&returned)
                    })
                });
            }
            StmtKind::For { target, iter, body, otherwise } => {
                let iterable = self.eval(iter, scope);
                let mut cursor = self.cursor(&iterable);
                let flow = self.run_loop(body, otherwise, scope, |evaluator| {
                    let item = cursor
                        .as_mut()
                        .map_err(|why| why.clone())
                        .and_then(|it| evaluator.advance(it));
                    let item = item.map_err(|why| why.or_at(iter.span))?;
                    Ok(item.map(|item| evaluator.assign(target, item, scope)).is_some())
                });
                return flow.unwrap_or_else(|failure| {
                    let (why, returned) = *failure;
                    self.skip_rest(stmt, scope, why, |analysis| {
                        let items = analysis.inside(&Aliases::of([&iterable]), 1);
                        analysis.assign(target, &items);
                        analysis.block(body);
                        analysis.block(otherwise).with(&returned)
                    })
                });
            }
            StmtKind::Break => return Flow::Break,
            StmtKind::Continue => return Flow::Continue,
            StmtKind::Return(None) => return Flow::Return(Object::None),
            StmtKind::Return(Some(value)) => return Flow::Return(self.eval(value, scope)),
            StmtKind::Assert { test, message } => {
                let outcome = self.test(test, scope);
                if outcome != Ok(true) {
                    let why = Diagnostic::at(stmt.span, "this may raise an exception");
                    self.give_up(scope, why, |analysis| analysis.all(message));
                }
                if outcome == Ok(false) {
                    return Flow::Raise(stmt.span);
                }
            }
            StmtKind::Raise(_) => {
                self.skip(stmt, scope, Diagnostic::at(stmt.span, "this raises an exception"));
                return Flow::Raise(stmt.span);
            }
            StmtKind::Def(def) => {
                let function = self.define(def, scope);
                self.bind(scope, &def.name, Some(function));
            }
            StmtKind::Class(class) => {
                let value = self.define_class(class, scope, stmt.span);
                self.bind(scope, &class.name, Some(value));
            }
            StmtKind::Import(imports) => {
                for import in imports {
                    if self.run_import(import, scope).is_err() && self.speculation.is_in_try() {
                        return Flow::Raise(import.span);
                    }
                }
            }
            StmtKind::Try { body, handlers, otherwise, finally } => {
                return self.run_try(body, handlers, otherwise, finally, scope);
            }
            StmtKind::Delete(targets) => targets.iter().for_each(|it| self.delete(it, scope)),
            StmtKind::Unsupported { what: WITH, parts, targets, body } => {
                return self.run_with(stmt.span, parts, targets, body, scope);
            }
            StmtKind::Unsupported { what, .. } => {
                let why = Diagnostic::at(stmt.span, format!("{what} can't run at build time"));
                return self.skip(stmt, scope, why);
            }
            StmtKind::Pass | StmtKind::Global(_) | StmtKind::Nonlocal(_) => {}
        }
        Flow::Next
    }

    fn run_if(&mut self, arms: &[(Expr, Vec<Stmt>)], otherwise: &[Stmt], scope: &Scope) -> Flow {
        for (at, (test, body)) in arms.iter().enumerate() {
            match self.test(test, scope) {
                Ok(false) => {}
                Ok(true) => return self.run(body, scope),
                Err(why) => {
                    return self.branch(
                        &condition(test.span, why),
                        2,
                        |evaluator, way| match way {
                            0 => evaluator.run(body, scope),
                            _ => evaluator.run_if(&arms[at + 1..], otherwise, scope),
                        },
                    );
                }
            }
        }
        self.run(otherwise, scope)
    }

    /// Fails, with what the loop may have returned, if it can't be followed to its end.
    fn run_loop(
        &mut self,
        body: &[Stmt],
        otherwise: &[Stmt],
        scope: &Scope,
        mut advance: impl FnMut(&mut Self) -> Result<bool>,
    ) -> Result<Flow, Box<(Diagnostic, Aliases)>> {
        while self.spend(1).and_then(|()| advance(self)).map_err(|why| (why, Aliases::default()))? {
            match self.run(body, scope) {
                Flow::Next | Flow::Continue => {}
                Flow::Break => return Ok(Flow::Next),
                Flow::Unknown(why, returned) => return Err(Box::new((why, returned))),
                flow @ (Flow::Return(_) | Flow::Raise(_)) => return Ok(flow),
            }
        }
        Ok(self.run(otherwise, scope))
    }

    pub(super) fn assign(&mut self, target: &Expr, value: Object, scope: &Scope) {
        match &target.kind {
            ExprKind::Name(name) => self.bind(scope, name, Some(value)),
            ExprKind::Starred(inner) => self.assign(inner, value, scope),
            ExprKind::Tuple(targets) | ExprKind::List(targets) => {
                let values = self.unpack(targets, &value).unwrap_or_else(|why| {
                    let item = self.give_up(scope, why.or_at(target.span), |analysis| {
                        let items = analysis.inside(&Aliases::of([&value]), 1);
                        let has_star =
                            targets.iter().any(|it| matches!(it.kind, ExprKind::Starred(_)));
                        if has_star { items.clone().contained().with(&items) } else { items }
                    });
                    vec![item; targets.len()]
                });
                targets
                    .iter()
                    .zip(values)
                    .for_each(|(target, value)| self.assign(target, value, scope));
            }
            ExprKind::Subscript { value: owner, index } => {
                let (owner, key) = (self.eval(owner, scope), self.eval(index, scope));
                self.store_item(&owner, &key, Some(value), scope, target.span);
            }
            ExprKind::Attribute { value: owner, name } => {
                let owner = self.eval(owner, scope);
                self.store_attribute(&owner, name, Some(value), scope, target.span);
            }
            _ => {}
        }
    }

    /// `owner[key] = value`, or without a value `del owner[key]`.
    fn store_item(
        &mut self,
        owner: &Object,
        key: &Object,
        value: Option<Object>,
        scope: &Scope,
        span: Span,
    ) {
        let outcome = match &value {
            Some(value) => self.set_item(owner, key, value.clone()),
            None => self.delete_item(owner, key),
        };
        if let Err(why) = outcome {
            self.give_up(scope, why.or_at(span), |analysis| {
                let value = value.as_ref().map_or_else(Aliases::foreign, |it| Aliases::of([it]));
                analysis.at(span, |it| {
                    it.store_item(&Aliases::of([owner]), &Argument::of(None, key), &value)
                });
                Aliases::default()
            });
        }
    }

    /// `owner.name = value`, or without a value `del owner.name`.
    fn store_attribute(
        &mut self,
        owner: &Object,
        name: &Name,
        value: Option<Object>,
        scope: &Scope,
        span: Span,
    ) {
        if let Err(why) = self.set_attribute(owner, name, value.clone()) {
            self.give_up(scope, why.or_at(span), |analysis| {
                let value = value.as_ref().map_or_else(Aliases::foreign, |it| Aliases::of([it]));
                analysis
                    .at(span, |it| it.store_attribute(&Aliases::of([owner]), Some(name), &value));
                Aliases::default()
            });
        }
    }

    fn unpack(&mut self, targets: &[Expr], value: &Object) -> Result<Vec<Object>> {
        let mut values = self.iterate(value)?;
        let star = targets.iter().position(|target| matches!(target.kind, ExprKind::Starred(_)));
        if let (Some(at), Some(count)) = (star, (values.len() + 1).checked_sub(targets.len())) {
            let rest = values.drain(at..at + count).collect();
            values.insert(at, Object::list(rest));
        }
        if values.len() != targets.len() {
            let (values, names) = (values.len(), targets.len());
            return refuse(format!("{values} values can't be unpacked to {names} names"));
        }
        Ok(values)
    }

    fn update(&mut self, target: &Expr, op: BinOp, operand: &Expr, scope: &Scope, span: Span) {
        let updated = |evaluator: &mut Self, old: Object| {
            let operand = evaluator.eval(operand, scope);
            let new = evaluator.in_place(op, old.clone(), &operand);
            evaluator.or_give_up(new, scope, span, |analysis| {
                analysis.update(&Aliases::of([&old]), &Aliases::of([&operand]))
            })
        };
        match &target.kind {
            ExprKind::Subscript { value: owner, index } => {
                let (owner, key) = (self.eval(owner, scope), self.eval(index, scope));
                let old = self.load_item(&owner, &key, scope, target.span);
                let new = updated(self, old);
                self.store_item(&owner, &key, Some(new), scope, target.span);
            }
            ExprKind::Attribute { value: owner, name } => {
                let owner = self.eval(owner, scope);
                let old = self.load_attribute(&owner, name, scope, target.span);
                let new = updated(self, old);
                self.store_attribute(&owner, name, Some(new), scope, target.span);
            }
            _ => {
                let old = self.eval(target, scope);
                let new = updated(self, old);
                self.assign(target, new, scope);
            }
        }
    }

    fn delete(&mut self, target: &Expr, scope: &Scope) {
        match &target.kind {
            ExprKind::Name(name) => {
                if !matches!(scope.owner(name).get(name), Some(Binding::Value(_))) {
                    self.may_raise(false);
                }
                self.bind(scope, name, None);
            }
            ExprKind::Tuple(targets) | ExprKind::List(targets) => {
                targets.iter().for_each(|it| self.delete(it, scope));
            }
            ExprKind::Subscript { value: owner, index } => {
                let (owner, key) = (self.eval(owner, scope), self.eval(index, scope));
                self.store_item(&owner, &key, None, scope, target.span);
            }
            ExprKind::Attribute { value: owner, name } => {
                let owner = self.eval(owner, scope);
                self.store_attribute(&owner, name, None, scope, target.span);
            }
            _ => {}
        }
    }
}

/// Whether a statement may return, or leave a loop around it.
pub(super) fn may_jump(stmt: &Stmt) -> bool {
    jumps(std::slice::from_ref(stmt), false)
}

fn jumps(body: &[Stmt], in_loop: bool) -> bool {
    body.iter().any(|stmt| match &stmt.kind {
        StmtKind::Return(_) => true,
        StmtKind::Break | StmtKind::Continue => !in_loop,
        StmtKind::If { arms, otherwise } => {
            arms.iter().any(|(_, body)| jumps(body, in_loop)) || jumps(otherwise, in_loop)
        }
        StmtKind::While { body, otherwise, .. } | StmtKind::For { body, otherwise, .. } => {
            jumps(body, true) || jumps(otherwise, in_loop)
        }
        StmtKind::Try { body, handlers, otherwise, finally } => {
            let handlers = handlers.iter().map(|handler| &handler.body);
            handlers.chain([body, otherwise, finally]).any(|block| jumps(block, in_loop))
        }
        StmtKind::Unsupported { body, .. } => jumps(body, in_loop),
        _ => false,
    })
}
