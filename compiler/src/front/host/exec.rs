//! Runs statements.

use super::import::Presence;
use super::scope::Binding;
use super::{Host, Object, Result, Scope, refuse};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::Node;
use crate::front::syntax::ast::{BinOp, Expr, ExprKind, Import, Stmt, StmtKind, WITH};
use crate::source::Span;

/// How a statement ended.
pub(super) enum Flow {
    Next,
    Break,
    Continue,
    Return(Object),
    Raise(Span),
}

impl Host {
    /// Runs a statement of a module's body, with fuel of its own.
    pub(super) fn run_alone(&mut self, stmt: &Stmt, scope: &Scope) {
        self.afresh(|host| {
            if let Err(why) = host.execute(stmt, scope) {
                host.give_up(Node::Stmt(stmt), scope, why.or_at(stmt.span));
            }
        });
    }

    /// Fails only if it can't be told where the code goes on.
    pub(super) fn run(&mut self, body: &[Stmt], scope: &Scope) -> Result<Flow> {
        for stmt in body {
            match self.execute(stmt, scope).map_err(|why| why.or_at(stmt.span)) {
                Ok(Flow::Next) => {}
                Err(why) if self.state.fuel > 0 && !may_jump(stmt, false) => {
                    self.give_up(Node::Stmt(stmt), scope, why);
                }
                other => return other,
            }
        }
        Ok(Flow::Next)
    }

    fn execute(&mut self, stmt: &Stmt, scope: &Scope) -> Result<Flow> {
        self.spend(1)?;
        match &stmt.kind {
            StmtKind::Expr(value) => drop(self.eval(value, scope)?),
            StmtKind::Assign { targets, value } => {
                let value = self.eval_leniently(value, scope)?;
                targets.iter().try_for_each(|target| self.assign(target, value.clone(), scope))?;
            }
            StmtKind::AugAssign { target, op, value } => self.update(target, *op, value, scope)?,
            StmtKind::If { arms, otherwise } => return self.run_if(stmt, arms, otherwise, scope),
            StmtKind::While { test, body, otherwise } => {
                return self.run_loop(body, otherwise, scope, |host| host.test(test, scope));
            }
            StmtKind::For { target, iter, body, otherwise } => {
                return self.run_for(target, iter, body, otherwise, scope);
            }
            StmtKind::Break => return Ok(Flow::Break),
            StmtKind::Continue => return Ok(Flow::Continue),
            StmtKind::Return(None) => return Ok(Flow::Return(Object::None)),
            StmtKind::Return(Some(value)) => {
                return self.eval_leniently(value, scope).map(Flow::Return);
            }
            StmtKind::Assert { test, .. } if self.test(test, scope)? => {}
            StmtKind::Assert { .. } | StmtKind::Raise(_) => return Ok(Flow::Raise(stmt.span)),
            StmtKind::Def(def) => {
                let function = self.define(def, scope)?;
                self.bind(scope, &def.name, Some(Binding::Value(function)))?;
            }
            StmtKind::Class { name, bases, body, fields, .. } => {
                let class = self.define_class(name, bases, body, fields, scope)?;
                self.bind(scope, name, Some(Binding::Value(class)))?;
            }
            StmtKind::Import(imports) => return self.run_imports(imports, scope),
            StmtKind::Try { body, handlers, otherwise, finally } => {
                let flow = self.run_try(body, handlers, otherwise, scope)?;
                return self
                    .run(finally, scope)
                    .map(|last| if let Flow::Next = last { flow } else { last });
            }
            StmtKind::Delete(targets) => {
                targets.iter().try_for_each(|it| self.delete(it, scope))?
            }
            StmtKind::Unsupported { what: WITH, binds, mentions, body } => {
                return self.run_with(stmt.span, binds, mentions, body, scope);
            }
            StmtKind::Unsupported { what, .. } => {
                return refuse(format!("{what} can't run at build time"));
            }
            StmtKind::Pass | StmtKind::Global(_) | StmtKind::Nonlocal(_) => {}
        }
        Ok(Flow::Next)
    }

    fn run_imports(&mut self, imports: &[Import], scope: &Scope) -> Result<Flow> {
        for import in imports {
            match self.state.in_try.then(|| self.presence(import, scope)) {
                Some(Presence::Absent) => return Ok(Flow::Raise(import.span)),
                Some(Presence::Unknown) => self.state.doubts += 1,
                Some(Presence::Present) | None => {}
            }
            self.run_import(import, scope)?;
        }
        Ok(Flow::Next)
    }

    fn run_for(
        &mut self,
        target: &Expr,
        iter: &Expr,
        body: &[Stmt],
        otherwise: &[Stmt],
        scope: &Scope,
    ) -> Result<Flow> {
        let mut items = self.eval(iter, scope)?;
        // A list or array that the loop changes is read as it goes.
        if !matches!(items, Object::List(_) | Object::Table(_) | Object::Opaque(_)) {
            items = Object::tuple(self.iterate(&items)?);
        }
        let mut positions = 0..;
        self.run_loop(body, otherwise, scope, |host| {
            let length = items.length().map_err(|why| why.or_at(iter.span))?;
            let Some(at) = positions.next().filter(|&at| at < length) else { return Ok(false) };
            let item = host.get_item(&items, &Object::size(at))?;
            host.assign(target, item, scope).map(|()| true)
        })
    }

    fn run_loop(
        &mut self,
        body: &[Stmt],
        otherwise: &[Stmt],
        scope: &Scope,
        mut advance: impl FnMut(&mut Self) -> Result<bool>,
    ) -> Result<Flow> {
        while advance(self)? {
            match self.run(body, scope)? {
                Flow::Next | Flow::Continue => {}
                Flow::Break => return Ok(Flow::Next),
                flow @ (Flow::Return(_) | Flow::Raise(_)) => return Ok(flow),
            }
        }
        self.run(otherwise, scope)
    }

    pub(super) fn assign(&mut self, target: &Expr, value: Object, scope: &Scope) -> Result<()> {
        match &target.kind {
            ExprKind::Name(name) => self.bind(scope, name, Some(Binding::Value(value))),
            ExprKind::Tuple(targets) | ExprKind::List(targets) => {
                self.unpack(targets, &value, scope)
            }
            ExprKind::Subscript { value: owner, index } => {
                let (owner, key) = (self.eval(owner, scope)?, self.eval(index, scope)?);
                self.set_item(&owner, &key, value)
            }
            ExprKind::Attribute { value: owner, name } => match self.eval(owner, scope)? {
                Object::Namespace(owner) => self.rebind(&owner, name, Some(Binding::Value(value))),
                other => other.is_not("a module or class"),
            },
            _ => refuse("this can't be assigned to"),
        }
    }

    fn unpack(&mut self, targets: &[Expr], value: &Object, scope: &Scope) -> Result<()> {
        let mut values = self.iterate(value)?;
        let star = targets.iter().position(|target| matches!(target.kind, ExprKind::Starred(_)));
        if let (Some(at), Some(count)) = (star, (values.len() + 1).checked_sub(targets.len())) {
            let rest = values.drain(at..at + count).collect();
            values.insert(at, Object::list(rest));
        }
        if values.len() != targets.len() {
            return refuse(format!(
                "{} values can't be unpacked to {} names",
                values.len(),
                targets.len()
            ));
        }
        targets.iter().zip(values).try_for_each(|(target, value)| match &target.kind {
            ExprKind::Starred(target) => self.assign(target, value, scope),
            _ => self.assign(target, value, scope),
        })
    }

    fn update(&mut self, target: &Expr, op: BinOp, operand: &Expr, scope: &Scope) -> Result<()> {
        if let ExprKind::Subscript { value: owner, index } = &target.kind {
            let (owner, key) = (self.eval(owner, scope)?, self.eval(index, scope)?);
            let (old, operand) = (self.get_item(&owner, &key)?, self.eval(operand, scope)?);
            let new = self.in_place(op, old, &operand)?;
            return self.set_item(&owner, &key, new);
        }
        let (old, operand) = (self.eval(target, scope)?, self.eval(operand, scope)?);
        let new = self.in_place(op, old, &operand)?;
        self.assign(target, new, scope)
    }

    fn delete(&mut self, target: &Expr, scope: &Scope) -> Result<()> {
        match &target.kind {
            ExprKind::Name(name) => self.bind(scope, name, None),
            ExprKind::Tuple(targets) => targets.iter().try_for_each(|it| self.delete(it, scope)),
            _ => Err(Diagnostic::at(target.span, "this can't be deleted at build time")),
        }
    }
}

/// Whether a statement may return, or leave a loop around it.
fn may_jump(stmt: &Stmt, in_loop: bool) -> bool {
    let any = |body: &[Stmt], in_loop| body.iter().any(|stmt| may_jump(stmt, in_loop));
    match &stmt.kind {
        StmtKind::Return(_) => true,
        StmtKind::Break | StmtKind::Continue => !in_loop,
        StmtKind::If { arms, otherwise } => {
            arms.iter().any(|(_, body)| any(body, in_loop)) || any(otherwise, in_loop)
        }
        StmtKind::While { body, otherwise, .. } | StmtKind::For { body, otherwise, .. } => {
            any(body, true) || any(otherwise, in_loop)
        }
        StmtKind::Try { body, handlers, otherwise, finally } => {
            handlers.iter().chain([body, otherwise, finally]).any(|block| any(block, in_loop))
        }
        StmtKind::Unsupported { body, .. } => any(body, in_loop),
        _ => false,
    }
}
