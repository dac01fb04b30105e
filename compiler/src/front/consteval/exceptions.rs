//! `try` and `with`, where it may not be known whether an exception is raised.

use super::effects::Aliases;
use super::exec::{Flow, may_jump};
use super::words::among;
use super::{Evaluator, Object, Scope};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{Expr, ExprKind, Handler, Stmt};
use crate::source::Span;

/// The contexts that swallow no exception and run none of the project's code.
const TRANSPARENT: &str = "builtins.open numpy.errstate warnings.catch_warnings torch.no_grad";

/// Which exceptions a handler catches.
#[derive(Clone, Copy, PartialEq)]
enum Catches {
    Import,
    Any,
}

impl Evaluator {
    pub(super) fn run_try(
        &mut self,
        body: &[Stmt],
        handlers: &[Handler],
        otherwise: &[Stmt],
        finally: &[Stmt],
        scope: &Scope,
    ) -> Flow {
        let span = body.first().map(|stmt| stmt.span).unwrap_or_default();
        let why = Diagnostic::at(span, "it depends on whether this code raises an exception");
        let guarded =
            |evaluator: &mut Self| evaluator.run_handled(body, handlers, otherwise, scope, &why);
        // Otherwise an exception ends the import, and no value matters.
        let may_go_on = self.speculation.is_in_try() || finally.iter().any(may_jump);
        if finally.is_empty() || !may_go_on {
            let flow = guarded(self);
            return self.run_finally(flow, finally, scope);
        }
        let risks = self.speculation.risks;
        let (flow, failed) = self.attempt(&why, guarded);
        if self.speculation.risks == risks {
            return self.run_finally(flow, finally, scope);
        }
        let mut flow = Some(flow);
        self.branch(&why, 2, |evaluator, _| {
            if let Some(flow) = flow.take() {
                return evaluator.run_finally(flow, finally, scope);
            }
            evaluator.restore(&failed);
            let flow = evaluator.run_finally(Flow::Raise(span), finally, scope);
            evaluator.may_raise(true);
            flow
        })
    }

    fn run_finally(&mut self, flow: Flow, finally: &[Stmt], scope: &Scope) -> Flow {
        match (self.run(finally, scope), flow) {
            (Flow::Next, flow) => flow,
            (last, flow @ Flow::Unknown(..)) | (flow @ Flow::Unknown(..), last) => {
                let returned = flow.returned().with(&last.returned());
                if let Flow::Unknown(why, _) = flow { Flow::Unknown(why, returned) } else { last }
            }
            (last, _) => last,
        }
    }

    fn run_handled(
        &mut self,
        body: &[Stmt],
        handlers: &[Handler],
        otherwise: &[Stmt],
        scope: &Scope,
        why: &Diagnostic,
    ) -> Flow {
        if handlers.is_empty() {
            return self.run(body, scope);
        }
        let before = self.speculation.risks;
        let (flow, failed) = self.attempt(why, |evaluator| evaluator.run(body, scope));
        let after = self.speculation.risks;
        let mut possible = Vec::new();
        for handler in handlers.iter().filter(|_| after != before) {
            if self.catches(handler, scope) == Catches::Any || after.import > before.import {
                possible.push(handler);
            }
        }
        // With no handler that fits, the exception ends the import or goes to an outer `try`.
        let completes = !matches!(flow, Flow::Raise(_)) || possible.is_empty();
        let mut flow = Some(flow);
        self.branch(why, possible.len() + usize::from(completes), |evaluator, at| {
            let Some(handler) = possible.get(at) else {
                return evaluator.go_on(flow.take().unwrap_or(Flow::Next), otherwise, scope);
            };
            evaluator.restore(&failed);
            if let Some(name) = &handler.target {
                evaluator.bind(scope, name, Some(Object::unknown(why.clone())));
            }
            let flow = evaluator.run(&handler.body, scope);
            handler.target.iter().for_each(|name| evaluator.bind(scope, name, None));
            flow
        })
    }

    fn catches(&mut self, handler: &Handler, scope: &Scope) -> Catches {
        let Some(types) = &handler.types else { return Catches::Any };
        let why = Diagnostic::at(types.span, "this is evaluated only after an exception");
        let types = self.perhaps(&why, |evaluator| evaluator.eval(types, scope));
        let is_import_error = |it: &Object| {
            matches!(it, Object::External(path)
                if matches!(&**path, "builtins.ImportError" | "builtins.ModuleNotFoundError"))
        };
        match &types {
            Object::Tuple(all) if all.iter().all(is_import_error) => Catches::Import,
            one if is_import_error(one) => Catches::Import,
            _ => Catches::Any,
        }
    }

    /// A context that is unknown may swallow an exception.
    pub(super) fn run_with(
        &mut self,
        span: Span,
        contexts: &[Expr],
        targets: &[Expr],
        body: &[Stmt],
        scope: &Scope,
    ) -> Flow {
        let why =
            Diagnostic::at(span, "the context of a `with` statement can't be made at build time");
        // With one, the order in which they are evaluated and bound is plain.
        let first = contexts.first().filter(|_| contexts.len() == 1).map(|it| self.eval(it, scope));
        self.give_up(scope, why.clone(), |analysis| {
            let value =
                first.as_ref().map_or_else(|| analysis.all(contexts), |it| Aliases::of([it]));
            let entered = analysis.call_method(&value, &"__enter__".into(), &[]);
            targets.iter().for_each(|target| analysis.assign(target, &entered));
            Aliases::default()
        });
        let why = Diagnostic::at(span, "it depends on whether this swallows an exception");
        let before = self.speculation.risks;
        if contexts
            .iter()
            .all(|it| self.path_of(it, scope).is_some_and(|it| among(TRANSPARENT, &it)))
        {
            let flow = self.run(body, scope);
            self.may_raise(false);
            return flow;
        }
        let (flow, failed) = self.attempt(&why, |evaluator| {
            if first.is_none() || targets.iter().any(|it| !matches!(it.kind, ExprKind::Name(_))) {
                evaluator.may_raise(true);
            }
            evaluator.run(body, scope)
        });
        let mut flow = Some(flow);
        let count = 1 + usize::from(self.speculation.risks != before);
        let flow = self.branch(&why, count, |evaluator, _| {
            flow.take().unwrap_or_else(|| {
                evaluator.restore(&failed);
                Flow::Next
            })
        });
        self.give_up(scope, why, |_| Aliases::default());
        flow
    }
}
