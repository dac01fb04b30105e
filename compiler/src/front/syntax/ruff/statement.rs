//! Converts statements.

use std::rc::Rc;

use ruff_python_ast as py;
use ruff_python_ast::visitor::{self, Visitor};
use rustc_hash::FxHashSet;

use super::expression::operator;
use super::{Converter, Parts, name};
use crate::front::syntax::ast::{
    ClassDef, Def, Expr, ExprKind, Handler, Import, Param, ParamKind, Stmt, StmtKind, WITH,
};

impl Converter<'_> {
    pub(super) fn block(&mut self, body: &[py::Stmt]) -> Vec<Stmt> {
        let mut block = Vec::new();
        for stmt in body {
            let kinds = self.nested(stmt, |this| [this.asides(stmt), Some(this.statement(stmt))]);
            let kinds = kinds.into_iter().flatten().flatten();
            block.extend(kinds.map(|kind| Stmt { kind, span: self.span(stmt) }));
        }
        block
    }

    /// Our tree drops annotations and the cause of a `raise`. Those that call something are kept as
    /// a statement of their own, for their effects.
    fn asides(&mut self, stmt: &py::Stmt) -> Option<StmtKind> {
        let mut dropped: Vec<&py::Expr> = match stmt {
            py::Stmt::AnnAssign(it) => {
                let name = it.target.as_name_expr().map(|name| self.private(&name.id));
                self.annotated.iter_mut().for_each(|names| names.extend(name.clone()));
                let target = it.value.is_none().then_some(&*it.target);
                target
                    .into_iter()
                    .chain(self.annotated.is_none().then_some(&*it.annotation))
                    .collect()
            }
            py::Stmt::Raise(it) => Vec::from_iter(it.cause.as_deref()),
            py::Stmt::FunctionDef(it) => {
                let params = it.parameters.iter().filter_map(|param| param.annotation());
                params.chain(it.returns.as_deref()).collect()
            }
            _ => return None,
        };
        dropped.retain(|it| has_effects(it));
        let parts = self.expressions(dropped);
        let (what, targets, body) = ("a call in this place", Vec::new(), Vec::new());
        (!parts.is_empty()).then_some(StmtKind::Unsupported { what, parts, targets, body })
    }

    fn statement(&mut self, stmt: &py::Stmt) -> StmtKind {
        use py::Stmt as S;
        match stmt {
            S::Expr(it) => StmtKind::Expr(self.expression(&it.value)),
            S::Assign(it) => StmtKind::Assign {
                targets: self.expressions(&it.targets),
                value: self.expression(&it.value),
            },
            S::AnnAssign(it) => it.value.as_ref().map_or(StmtKind::Pass, |value| {
                let targets = vec![self.expression(&it.target)];
                StmtKind::Assign { targets, value: self.expression(value) }
            }),
            S::AugAssign(it) => StmtKind::AugAssign {
                target: self.expression(&it.target),
                op: operator(it.op),
                value: self.expression(&it.value),
            },
            S::If(it) => self.branches(it),
            S::While(it) => StmtKind::While {
                test: self.expression(&it.test),
                body: self.block(&it.body),
                otherwise: self.block(&it.orelse),
            },
            S::For(it) if it.is_async => StmtKind::Unsupported {
                what: "`async for`",
                parts: vec![self.expression(&it.iter)],
                targets: vec![self.expression(&it.target)],
                body: [&it.body, &it.orelse].into_iter().flat_map(|it| self.block(it)).collect(),
            },
            S::For(it) => StmtKind::For {
                target: self.expression(&it.target),
                iter: self.expression(&it.iter),
                body: self.block(&it.body),
                otherwise: self.block(&it.orelse),
            },
            S::Break(_) => StmtKind::Break,
            S::Continue(_) => StmtKind::Continue,
            S::Pass(_) | S::IpyEscapeCommand(_) => StmtKind::Pass,
            S::Return(it) => StmtKind::Return(self.optional(&it.value)),
            S::Raise(it) => StmtKind::Raise(self.optional(&it.exc)),
            S::Assert(it) => StmtKind::Assert {
                test: self.expression(&it.test),
                message: self.optional(&it.msg),
            },
            S::FunctionDef(it) if it.is_async => StmtKind::Unsupported {
                what: "`async def`",
                parts: Vec::new(),
                targets: Vec::new(),
                body: vec![Stmt { kind: self.function(it), span: self.span(it) }],
            },
            S::FunctionDef(it) => self.function(it),
            S::ClassDef(it) => self.class(it),
            S::Import(it) => self.imports(&it.names, None),
            S::ImportFrom(it) => self.imports(&it.names, Some(it)),
            S::Try(it) if it.is_star => {
                let handlers =
                    it.handlers.iter().map(|py::ExceptHandler::ExceptHandler(it)| &it.body);
                let blocks =
                    [&it.body].into_iter().chain(handlers).chain([&it.orelse, &it.finalbody]);
                let body = blocks.flat_map(|block| self.block(block)).collect();
                StmtKind::Unsupported {
                    what: "`except*`",
                    parts: Vec::new(),
                    targets: Vec::new(),
                    body,
                }
            }
            S::Try(it) => StmtKind::Try {
                body: self.block(&it.body),
                handlers: (it.handlers.iter())
                    .map(|py::ExceptHandler::ExceptHandler(handler)| Handler {
                        types: self.optional(&handler.type_),
                        target: handler.name.as_ref().map(name),
                        body: self.block(&handler.body),
                    })
                    .collect(),
                otherwise: self.block(&it.orelse),
                finally: self.block(&it.finalbody),
            },
            S::Global(it) => StmtKind::Global(it.names.iter().map(|it| self.private(it)).collect()),
            S::Nonlocal(it) => {
                StmtKind::Nonlocal(it.names.iter().map(|it| self.private(it)).collect())
            }
            S::Delete(it) => StmtKind::Delete(self.expressions(&it.targets)),
            S::With(it) => StmtKind::Unsupported {
                what: WITH,
                parts: self.expressions(it.items.iter().map(|item| &item.context_expr)),
                targets: self
                    .expressions(it.items.iter().filter_map(|item| item.optional_vars.as_deref())),
                body: self.block(&it.body),
            },
            S::Match(it) => self.cases(it),
            S::TypeAlias(it) => StmtKind::Unsupported {
                what: "a `type` statement",
                parts: Vec::new(),
                targets: vec![self.expression(&it.name)],
                body: Vec::new(),
            },
        }
    }

    fn function(&mut self, def: &py::StmtFunctionDef) -> StmtKind {
        let outer = self.annotated.replace(Vec::new());
        let body = self.block(&def.body);
        let annotated = std::mem::replace(&mut self.annotated, outer).unwrap_or_default();
        StmtKind::Def(Rc::new(Def {
            name: self.private(&def.name),
            decorators: self.expressions(def.decorator_list.iter().map(|it| &it.expression)),
            params: self.parameters(&def.parameters),
            body,
            annotated,
            span: self.span(&def.name),
        }))
    }

    fn branches(&mut self, stmt: &py::StmtIf) -> StmtKind {
        let mut arms = vec![(self.expression(&stmt.test), self.block(&stmt.body))];
        let mut otherwise = Vec::new();
        for clause in &stmt.elif_else_clauses {
            match &clause.test {
                Some(test) => arms.push((self.expression(test), self.block(&clause.body))),
                None => otherwise = self.block(&clause.body),
            }
        }
        StmtKind::If { arms, otherwise }
    }

    fn cases(&mut self, stmt: &py::StmtMatch) -> StmtKind {
        let mut found = Parts { exprs: vec![&stmt.subject], captured: Vec::new() };
        for case in &stmt.cases {
            found.visit_pattern(&case.pattern);
            found.exprs.extend(case.guard.as_deref());
        }
        let target = |it: &py::Identifier| Expr {
            kind: ExprKind::Name(self.private(it)),
            span: self.span(it),
        };
        StmtKind::Unsupported {
            what: "a `match` statement",
            targets: found.captured.into_iter().map(target).collect(),
            parts: self.expressions(found.exprs),
            body: stmt.cases.iter().flat_map(|case| self.block(&case.body)).collect(),
        }
    }

    fn class(&mut self, class: &py::StmtClassDef) -> StmtKind {
        let annotated = |stmt: &py::Stmt| {
            Some(stmt.as_ann_assign_stmt()?.target.as_name_expr()?.id.as_str().into())
        };
        let outer = (self.class.replace(name(&class.name)), self.annotated.take());
        let body = self.block(&class.body);
        (self.class, self.annotated) = outer;
        StmtKind::Class(ClassDef {
            name: self.private(&class.name),
            decorators: self.expressions(class.decorator_list.iter().map(|it| &it.expression)),
            bases: self.expressions(class.bases()),
            keywords: self.expressions(class.keywords().iter().map(|it| &it.value)),
            body,
            fields: class.body.iter().filter_map(annotated).collect(),
        })
    }

    fn imports(&self, aliases: &[py::Alias], from: Option<&py::StmtImportFrom>) -> StmtKind {
        let import = |alias: &py::Alias| Import {
            level: from.map_or(0, |from| from.level),
            module: match from {
                Some(from) => from.module.as_ref().map(name).unwrap_or_default(),
                None => name(&alias.name),
            },
            member: from.map(|_| name(&alias.name)),
            alias: alias.asname.as_ref().map(name),
            span: self.span(alias),
        };
        StmtKind::Import(aliases.iter().map(import).collect())
    }

    pub(super) fn parameters(&mut self, all: &py::Parameters) -> Vec<Param> {
        let positional = all.posonlyargs.iter().chain(&all.args);
        let listed = positional
            .map(|it| (&it.parameter, it.default(), ParamKind::Positional))
            .chain(all.vararg.as_deref().map(|it| (it, None, ParamKind::Rest)))
            .chain(
                all.kwonlyargs
                    .iter()
                    .map(|it| (&it.parameter, it.default(), ParamKind::KeywordOnly)),
            )
            .chain(all.kwarg.as_deref().map(|it| (it, None, ParamKind::RestKeywords)));
        let mut seen = FxHashSet::default();
        let mut params = Vec::new();
        for (param, default, kind) in listed {
            if !seen.insert(param.name.as_str()) {
                self.error(param, format!("there are two parameters named `{}`", param.name));
            }
            params.push(Param {
                name: self.private(&param.name),
                kind,
                is_positional_only: params.len() < all.posonlyargs.len(),
                default: default.map(|default| self.expression(default)),
                annotation: param.annotation().map(|it| self.span(it)),
                span: self.span(&param.name),
            });
        }
        params
    }
}

fn has_effects(expr: &py::Expr) -> bool {
    let mut pending = Parts { exprs: vec![expr], captured: Vec::new() };
    while let Some(expr) = pending.exprs.pop() {
        if expr.is_call_expr() || expr.is_named_expr() {
            return true;
        }
        visitor::walk_expr(&mut pending, expr);
    }
    false
}
