//! Branches and exceptions, where it may not be known which way Python goes.
//!
//! Each way is then run from the same start. A name keeps a value if all the ways that bind it
//! agree, since a kernel that uses it can't have come by another.

use super::exec::Flow;
use super::scope::Binding;
use super::value::Opaque;
use super::{Host, Object, Result, Scope};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{Expr, Name, Stmt, StmtKind};
use crate::front::syntax::{Node, bound_names};
use crate::source::Span;

/// The bindings of some names at one moment.
type Snapshot = Vec<Option<Binding>>;

/// One way that Python may go: where it starts, and what it runs.
type Way<'a> = (Snapshot, &'a [Stmt]);

impl Host {
    pub(super) fn run_if(
        &mut self,
        stmt: &Stmt,
        arms: &[(Expr, Vec<Stmt>)],
        otherwise: &[Stmt],
        scope: &Scope,
    ) -> Result<Flow> {
        let (mut possible, mut last, mut doubt) = (Vec::new(), otherwise, None);
        for (test, body) in arms {
            let outcome = self.speculating(doubt.is_some(), |host| host.test(test, scope));
            match outcome {
                Ok(false) => {}
                Ok(true) => {
                    last = body;
                    break;
                }
                Err(why) => {
                    self.give_up(Node::Expr(test), scope, why.clone());
                    doubt.get_or_insert_with(|| {
                        depends_on(test.span, "it depends on this condition", why)
                    });
                    possible.push(&body[..]);
                }
            }
        }
        let Some(why) = doubt else { return self.run(last, scope) };
        let names = Node::Stmt(stmt).bound_names();
        let start = snapshot(&names, scope);
        let ways = possible.into_iter().chain([last]).map(|body| (start.clone(), body));
        self.run_ways(ways.collect(), &names, scope, &why)
    }

    pub(super) fn run_try(
        &mut self,
        body: &[Stmt],
        handlers: &[Vec<Stmt>],
        otherwise: &[Stmt],
        scope: &Scope,
    ) -> Result<Flow> {
        let blocks = handlers.iter().map(Vec::as_slice).chain([body, otherwise]);
        let names: Vec<_> = blocks.flat_map(bound_names).collect();
        let (flow, failure) = self.attempt(body, &names, scope)?;
        let Some((start, why)) = failure.filter(|_| !handlers.is_empty()) else {
            return if let Flow::Next = flow { self.run(otherwise, scope) } else { Ok(flow) };
        };
        let mut ways: Vec<_> = handlers.iter().map(|it| (start.clone(), &it[..])).collect();
        match flow {
            Flow::Next => ways.push((snapshot(&names, scope), otherwise)),
            Flow::Raise(_) => {}
            Flow::Break | Flow::Continue | Flow::Return(_) => return Err(why),
        }
        self.run_ways(ways, &names, scope, &why)
    }

    /// Runs the body of a `try`. If it may raise, also gives what a handler would start from.
    fn attempt(
        &mut self,
        body: &[Stmt],
        names: &[Name],
        scope: &Scope,
    ) -> Result<(Flow, Option<(Snapshot, Diagnostic)>)> {
        let mut failure: Option<(Snapshot, Diagnostic)> = None;
        for stmt in body {
            let (mut start, doubts) = (snapshot(names, scope), self.state.doubts);
            self.spend(names.len() / 8)?;
            let was_in_try = std::mem::replace(&mut self.state.in_try, true);
            let flow = match &failure {
                Some((_, why)) => self.run_perhaps(std::slice::from_ref(stmt), scope, why),
                None => self.run(std::slice::from_ref(stmt), scope),
            };
            self.state.in_try = was_in_try;
            let flow = flow?;
            if self.state.doubts > doubts || matches!(flow, Flow::Raise(_)) {
                let why =
                    Diagnostic::at(stmt.span, "it depends on whether this raises an exception");
                if may_stop_halfway(stmt) {
                    let inner = Node::Stmt(stmt).bound_names();
                    for (_, binding) in
                        names.iter().zip(&mut start).filter(|(it, _)| inner.contains(it))
                    {
                        *binding = Some(Binding::Value(Object::unknown(why.clone())));
                    }
                }
                failure = Some(match failure {
                    Some((earlier, why)) => (self.merge_all(earlier, start, &why), why),
                    None => (start, why),
                });
            }
            if !matches!(flow, Flow::Next) {
                return Ok((flow, failure));
            }
        }
        Ok((Flow::Next, failure))
    }

    /// The context is unknown, so it may swallow an exception.
    pub(super) fn run_with(
        &mut self,
        span: Span,
        binds: &[Name],
        mentions: &[Name],
        body: &[Stmt],
        scope: &Scope,
    ) -> Result<Flow> {
        let (binds, mentions) = (binds.to_vec(), mentions.to_vec());
        let header = Stmt {
            kind: StmtKind::Unsupported { what: "", binds, mentions, body: Vec::new() },
            span,
        };
        let why =
            Diagnostic::at(span, "the context of a `with` statement can't be made at build time");
        self.give_up(Node::Stmt(&header), scope, why);
        self.run_try(body, &[Vec::new()], &[], scope)
    }

    fn run_ways(
        &mut self,
        ways: Vec<Way>,
        names: &[Name],
        scope: &Scope,
        why: &Diagnostic,
    ) -> Result<Flow> {
        let is_certain = ways.len() == 1;
        let (mut merged, mut raised) = (None, Flow::Next);
        for (start, body) in ways {
            self.spend(1 + names.len() / 8)?;
            restore(names, start, scope);
            match if is_certain {
                self.run(body, scope)
            } else {
                self.run_perhaps(body, scope, why)
            }? {
                flow if is_certain => return Ok(flow),
                Flow::Next => {
                    let end = snapshot(names, scope);
                    merged = Some(match merged {
                        Some(other) => self.merge_all(other, end, why),
                        None => end,
                    });
                }
                flow @ Flow::Raise(_) => raised = flow,
                Flow::Break | Flow::Continue | Flow::Return(_) => return Err(why.clone()),
            }
        }
        let Some(merged) = merged else { return Ok(raised) };
        restore(names, merged, scope);
        Ok(Flow::Next)
    }

    /// Runs code that Python may skip, having spoiled the existing objects that it may change.
    fn run_perhaps(&mut self, body: &[Stmt], scope: &Scope, why: &Diagnostic) -> Result<Flow> {
        self.spoil_effects(body, scope, why);
        self.speculating(true, |host| host.run(body, scope))
    }

    fn speculating<T>(&mut self, uncertain: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.state.speculating;
        self.state.speculating |= uncertain;
        let result = work(self);
        self.state.speculating = outer;
        result
    }

    fn merge_all(&mut self, a: Snapshot, b: Snapshot, why: &Diagnostic) -> Snapshot {
        a.into_iter().zip(b).map(|(a, b)| self.merge(a, b, why)).collect()
    }

    /// The binding of a name that has one of two.
    pub(super) fn merge(
        &mut self,
        a: Option<Binding>,
        b: Option<Binding>,
        why: &Diagnostic,
    ) -> Option<Binding> {
        let (Some(first), Some(second)) = (&a, &b) else { return a.or(b) };
        if let (Binding::Import(first), Binding::Import(second)) = (first, second)
            && std::rc::Rc::ptr_eq(first, second)
        {
            return a;
        }
        let values = [first, second].map(|it| self.bound_value(it).unwrap_or_else(Object::unknown));
        if values[0].is_same(&values[1]) {
            return a;
        }
        Some(Binding::Value(Opaque::Unknown { why: why.clone(), aliases: values.into() }.into()))
    }
}

fn depends_on(span: Span, message: &str, cause: Diagnostic) -> Diagnostic {
    let root = cause.notes.last().cloned().unwrap_or((cause.span.unwrap_or(span), cause.message));
    Diagnostic::at(span, message).note(root.0, root.1)
}

/// Whether a statement may raise after it has bound names.
fn may_stop_halfway(stmt: &Stmt) -> bool {
    matches!(
        stmt.kind,
        StmtKind::If { .. }
            | StmtKind::While { .. }
            | StmtKind::For { .. }
            | StmtKind::Try { .. }
            | StmtKind::Unsupported { .. }
    )
}

fn snapshot(names: &[Name], scope: &Scope) -> Snapshot {
    names.iter().map(|name| scope.owner(name).get(name)).collect()
}

fn restore(names: &[Name], snapshot: Snapshot, scope: &Scope) {
    for (name, binding) in names.iter().zip(snapshot) {
        // What belongs to another scope has been made unknown, and stays so.
        if scope.owner(name).same(scope) {
            scope.put(name, binding);
        }
    }
}
