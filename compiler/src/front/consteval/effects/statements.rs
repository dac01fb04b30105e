//! The effects of statements.

use std::rc::Rc;

use super::{Aliases, Analysis, Effect, Timing};
use crate::front::syntax::ast::{ClassDef, Def, Expr, ExprKind, Import, Stmt, StmtKind, WITH};
use crate::front::syntax::{Node, free_names, walk};

impl Analysis<'_> {
    /// Gives what the code returns.
    pub(in crate::front::consteval) fn block(&mut self, body: &[Stmt]) -> Aliases {
        walk(body, &mut |node| {
            if let Node::Stmt(stmt) = node
                && self.step(1)
            {
                self.at(stmt.span, |this| this.statement(stmt));
            }
        });
        self.frame.returned.clone()
    }

    /// Analyses a statement, apart from the statements inside it.
    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Expr(value) | StmtKind::While { test: value, .. } => _ = self.expr(value),
            StmtKind::Assert { test, message } => {
                self.expr(test);
                let message = self.all(message);
                self.keep(&message);
            }
            StmtKind::Assign { targets, value } => {
                let value = self.expr(value);
                targets.iter().for_each(|target| self.assign(target, &value));
            }
            StmtKind::AugAssign { target, value, .. } => {
                let (old, operand) = (self.expr(target), self.expr(value));
                let new = self.update(&old, &operand);
                self.assign(target, &new);
            }
            StmtKind::If { arms, .. } => _ = self.all(arms.iter().map(|(test, _)| test)),
            StmtKind::For { target, iter, .. } => {
                let iterable = self.expr(iter);
                let items = self.inside(&iterable, 1);
                self.assign(target, &items);
            }
            StmtKind::Return(value) => {
                let value = self.all(value);
                self.frame.returned.add(&value);
            }
            StmtKind::Raise(exception) => {
                let exception = self.all(exception);
                self.raise(&exception);
            }
            StmtKind::Delete(targets) => {
                targets.iter().for_each(|target| self.assign(target, &Aliases::foreign()));
            }
            StmtKind::Def(def) => {
                let function = self.inner_function(def);
                self.assign_name(&def.name, &function);
            }
            StmtKind::Class(class) => self.class(class),
            StmtKind::Import(imports) => imports.iter().for_each(|import| self.import(import)),
            StmtKind::Try { handlers, .. } => {
                for handler in handlers {
                    self.all(&handler.types);
                    handler.target.iter().for_each(|it| self.assign_name(it, &Aliases::foreign()));
                }
            }
            StmtKind::Unsupported { what, parts, targets, .. } => {
                let mut values = self.all(parts);
                if *what != WITH {
                    // A pattern may capture any part of the subject, or any attribute of it.
                    let parts = self.inside(&values, 0);
                    self.escape(&parts.with(&values));
                }
                values.foreign = true;
                targets.iter().for_each(|target| self.assign(target, &values));
            }
            StmtKind::Global(names) | StmtKind::Nonlocal(names) if self.frame.in_class => {
                for scope in self.frame.scope.clone().chain() {
                    names.iter().for_each(|name| self.assign_in(scope, name, &Aliases::foreign()));
                }
            }
            StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Pass
            | StmtKind::Global(_)
            | StmtKind::Nonlocal(_) => {}
        }
    }

    pub(in crate::front::consteval) fn assign(&mut self, target: &Expr, value: &Aliases) {
        self.at(target.span, |this| match &target.kind {
            ExprKind::Name(name) => this.assign_name(name, value),
            ExprKind::Starred(inner) => this.assign(inner, &value.clone().contained()),
            ExprKind::Tuple(targets) | ExprKind::List(targets) => {
                let items = this.inside(value, 1);
                targets.iter().for_each(|target| this.assign(target, &items));
            }
            ExprKind::Subscript { value: owner, index } => {
                let (owners, key) = (this.container(owner), this.argument(None, index));
                let is_slice = |it: &Expr| matches!(it.kind, ExprKind::Slice { .. });
                let stored = match &index.kind {
                    _ if owners.foreign && this.may_run_method(|it| it == "__setitem__") => {
                        value.clone()
                    }
                    // No list or dict can have this index, and an array copies what it is given.
                    ExprKind::Tuple(indices) if indices.iter().any(is_slice) => Aliases::default(),
                    ExprKind::Slice { .. } => this.inside(value, 1),
                    _ => value.clone(),
                };
                if let (Timing::Hypothetical, ExprKind::Name(name)) = (this.timing, &owner.kind) {
                    this.frame.assign(name, &stored.clone().contained());
                }
                this.store_item(&owners, &key, &stored);
            }
            ExprKind::Attribute { value: owner, name } => {
                let owners = this.expr(owner);
                this.store_attribute(&owners, Some(name), value);
            }
            _ => {}
        });
    }

    /// A function that is defined by code that isn't run. It is not tracked, so it escapes.
    pub(super) fn inner_function(&mut self, def: &Rc<Def>) -> Aliases {
        for decorator in &def.decorators {
            let decorator = self.expr(decorator);
            let result = self.call_with(&decorator, Aliases::foreign());
            self.keep(&result);
        }
        let defaults: Vec<_> = def.params.iter().map(|it| self.all(&it.default)).collect();
        let values = defaults.iter().map(|it| Aliases::foreign().with(it));
        let returned = self.inline(def, values.collect());
        self.keep(&returned);
        if self.timing != Timing::Hypothetical {
            // Later analyses of it won't have this frame.
            let mut captured = defaults.iter().fold(Aliases::default(), Aliases::with);
            for name in free_names(def) {
                captured
                    .add(self.frame.locals.get(&name).map_or(&Aliases::default(), |it| &it.may_be));
            }
            self.keep(&captured);
            self.escape_definition(def);
        }
        Aliases::foreign()
    }

    /// Analyses the body of an inner function, and gives what it returns.
    pub(super) fn inline(&mut self, def: &Rc<Def>, arguments: Vec<Aliases>) -> Aliases {
        def.params
            .iter()
            .zip(&arguments)
            .for_each(|(it, value)| self.frame.assign(&it.name, value));
        self.frame.functions.push(self.evaluator.facts(def));
        let outer =
            (std::mem::take(&mut self.frame.returned), std::mem::take(&mut self.frame.in_class));
        let returned = self.block(&def.body);
        (self.frame.returned, self.frame.in_class) = outer;
        self.frame.functions.pop();
        returned
    }

    fn class(&mut self, class: &ClassDef) {
        let others = self.all(class.decorators.iter().chain(&class.bases).chain(&class.keywords));
        let result = self.call_with(&others, Aliases::foreign());
        self.keep(&result);
        let outer = std::mem::replace(&mut self.frame.in_class, true);
        self.block(&class.body);
        self.frame.in_class = outer;
        // Its bases' attributes are reached through it.
        self.assign_name(&class.name, &Aliases::foreign().with(&others));
    }

    fn import(&mut self, import: &Import) {
        self.may_import = true;
        let scope = self.frame.scope.clone();
        let may_load = self.timing != Timing::Hypothetical;
        let (value, modules) = self.evaluator.import_for_analysis(import, &scope, may_load);
        modules.into_iter().for_each(|module| self.record(Effect::Imported(module)));
        let module = Aliases::of([&value]);
        match import.member.as_deref() {
            Some("*") => {
                let values = self.attribute(&module, None);
                self.escape(&values);
                self.assign_any(&scope);
            }
            Some(_) => {
                let value = self.attribute(&module, import.member.as_ref());
                self.assign_name(&import.binds(), &value);
            }
            None => self.assign_name(&import.binds(), &module),
        }
    }

    /// Raising a class makes an instance of it.
    pub(in crate::front::consteval) fn raise(&mut self, exception: &Aliases) {
        self.call(exception, &[]);
        self.may_import = true;
    }
}
