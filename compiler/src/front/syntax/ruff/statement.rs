//! Converts statements.

use std::rc::Rc;

use ruff_python_ast as py;
use ruff_python_ast::visitor::Visitor;
use rustc_hash::FxHashSet;

use super::expression::operator;
use super::{Converter, Names, name};
use crate::front::syntax::ast::{Def, Import, Param, ParamKind, Stmt, StmtKind, WITH};

impl Converter<'_> {
    pub(super) fn block(&mut self, body: &[py::Stmt]) -> Vec<Stmt> {
        let convert = |stmt| {
            let kind = self.nested(stmt, |this| this.statement(stmt))?;
            Some(Stmt { kind, span: self.span(stmt) })
        };
        body.iter().filter_map(convert).collect()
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
            S::For(it) if it.is_async => {
                let mut names = Names::default();
                names.visit_expr(&it.target);
                names.visit_expr(&it.iter);
                self.unsupported("`async for`", names, [&it.body[..], &it.orelse[..]])
            }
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
            S::FunctionDef(it) if it.is_async => {
                let names = Names { bound: vec![name(&it.name)], ..Names::default() };
                self.unsupported("`async def`", names, [])
            }
            S::FunctionDef(it) => StmtKind::Def(Rc::new(Def {
                name: name(&it.name),
                decorators: self.expressions(it.decorator_list.iter().map(|it| &it.expression)),
                params: self.parameters(&it.parameters),
                body: self.block(&it.body),
                span: self.span(&it.name),
            })),
            S::ClassDef(it) => self.class(it),
            S::Import(it) => self.imports(&it.names, None),
            S::ImportFrom(it) => self.imports(&it.names, Some(it)),
            S::Try(it) => StmtKind::Try {
                body: self.block(&it.body),
                handlers: (it.handlers.iter())
                    .map(|py::ExceptHandler::ExceptHandler(handler)| self.block(&handler.body))
                    .collect(),
                otherwise: self.block(&it.orelse),
                finally: self.block(&it.finalbody),
            },
            S::Global(it) => StmtKind::Global(it.names.iter().map(name).collect()),
            S::Nonlocal(it) => StmtKind::Nonlocal(it.names.iter().map(name).collect()),
            S::Delete(it) => StmtKind::Delete(self.expressions(&it.targets)),
            S::With(it) => {
                let mut names = Names::default();
                it.items.iter().for_each(|item| names.visit_with_item(item));
                self.unsupported(WITH, names, [&it.body[..]])
            }
            S::Match(it) => self.cases(it),
            S::TypeAlias(it) => {
                let mut names = Names::default();
                names.visit_expr(&it.name);
                self.unsupported("a `type` statement", names, [])
            }
        }
    }

    fn unsupported<'b>(
        &mut self,
        what: &'static str,
        names: Names,
        blocks: impl IntoIterator<Item = &'b [py::Stmt]>,
    ) -> StmtKind {
        let body = blocks.into_iter().flat_map(|block| self.block(block)).collect();
        StmtKind::Unsupported { what, binds: names.bound, mentions: names.read, body }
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
        let mut names = Names::default();
        names.visit_expr(&stmt.subject);
        for case in &stmt.cases {
            names.visit_pattern(&case.pattern);
            case.guard.iter().for_each(|guard| names.visit_expr(guard));
        }
        self.unsupported("a `match` statement", names, stmt.cases.iter().map(|case| &case.body[..]))
    }

    fn class(&mut self, class: &py::StmtClassDef) -> StmtKind {
        let annotated = |stmt: &py::Stmt| {
            Some(stmt.as_ann_assign_stmt()?.target.as_name_expr()?.id.as_str().into())
        };
        StmtKind::Class {
            name: name(&class.name),
            decorators: self.expressions(class.decorator_list.iter().map(|it| &it.expression)),
            bases: self.expressions(class.bases()),
            body: self.block(&class.body),
            fields: class.body.iter().filter_map(annotated).collect(),
        }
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
                name: name(&param.name),
                kind,
                default: default.map(|default| self.expression(default)),
                annotation: param.annotation().map(|it| self.span(it)),
                span: self.span(&param.name),
            });
        }
        params
    }
}
