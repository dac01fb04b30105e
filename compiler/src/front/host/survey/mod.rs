//! Keeps stale values from kernels, by accounting for the code that is not run.
//!
//! Code that is given up takes effect at once: what it may change is spoiled. A function may be
//! called at any time before a launch, so what it may change is refused to the kernel.

mod aliases;
mod calls;
mod effects;

use std::rc::Rc;

use self::effects::{Change, Survey, Target};
use super::scope::Binding;
use super::value::Opaque;
use super::{Host, Object, Result, Scope, jit};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::Node;
use crate::front::syntax::ast::Stmt;
use crate::source::Span;

/// What the user's functions may change, and how many of them there were when that was found.
#[derive(Default)]
pub(super) struct Forecast {
    functions: usize,
    changes: Rc<[Change]>,
}

impl Host {
    /// Takes account of code that can't be run, and gives its unknown value.
    pub(super) fn give_up(&mut self, node: Node, scope: &Scope, why: Diagnostic) -> Object {
        self.state.doubts += 1;
        let mut survey = Survey::new(self, scope);
        let aliases = survey.node(node);
        let bound: Vec<_> =
            node.bound_names().into_iter().map(|it| (survey.aliases(&it), it)).collect();
        let changes = survey.finish();
        self.make(&changes, &why);
        for (aliases, name) in bound {
            scope.owner(&name).set(&name, Opaque::Unknown { why: why.clone(), aliases }.into());
        }
        for change in changes.iter().filter(|_| !self.state.speculating) {
            if let Target::Launched(kernel) = &change.target {
                jit::freeze(kernel);
            }
        }
        Opaque::Unknown { why, aliases }.into()
    }

    /// Spoils what `body` may change, apart from its own variables.
    pub(super) fn spoil_effects(&mut self, body: &[Stmt], scope: &Scope, why: &Diagnostic) {
        let mut survey = Survey::new(self, scope);
        survey.block(body);
        let changes = survey.finish();
        self.make(&changes, why);
    }

    fn make(&mut self, changes: &[Change], cause: &Diagnostic) {
        for Change { target, span } in changes {
            let mut why = Diagnostic::at(*span, "it may be changed here");
            let own = cause.span.map(|span| (span, cause.message.clone()));
            why.notes.extend(cause.notes.last().cloned().or(own));
            match target {
                Target::Contents(object) => self.spoil(object, why),
                Target::Name(scope, name) => {
                    self.before_rebinding(scope);
                    let aliases = match scope.get(name) {
                        Some(Binding::Value(old)) => vec![old],
                        _ => Vec::new(),
                    };
                    scope.set(name, Opaque::Unknown { why, aliases }.into());
                }
                Target::Launched(_) => {}
            }
        }
    }

    fn spoil(&mut self, object: &Object, why: Diagnostic) {
        if object.check_intact().is_err() {
            return;
        }
        self.before_changing(object);
        let mark = Object::from(Opaque::Spoiled(why));
        // What it held stays, behind the mark, as it can still be changed through it.
        match object {
            Object::List(items) => items.borrow_mut().insert(0, mark),
            Object::Dict(pairs) => pairs.borrow_mut().insert(0, (mark, Object::None)),
            Object::Table(table) => {
                for table in self.sharing_memory(table) {
                    table.borrow_mut().items = vec![mark.clone()];
                }
            }
            _ => {}
        }
    }

    fn future_changes(&mut self) -> Rc<[Change]> {
        // A survey may read a module, and so meet more functions.
        while self.forecast.functions != self.functions.count() {
            let (functions, unfinished) = (self.functions.count(), self.functions.unfinished());
            let mut survey = Survey::new(self, &Scope::of_module(Default::default()));
            unfinished.iter().for_each(|function| survey.uncalled(function));
            self.forecast = Forecast { changes: survey.finish().into(), functions };
        }
        self.forecast.changes.clone()
    }

    /// Fails if some function may give `name` another value.
    pub(super) fn check_binding(
        &mut self,
        scope: &Scope,
        name: &str,
        value: &Object,
    ) -> Result<()> {
        if scope.is_library() || self.const_in(scope, name)?.is_some() {
            return Ok(());
        }
        let is_it = |change: &&Change| match &change.target {
            Target::Name(owner, other) => {
                &**other == name && (owner.same(scope) || inherits(scope, owner))
            }
            _ => false,
        };
        match self.future_changes().iter().find(is_it) {
            Some(change) if value.doubt().is_none() => {
                Err(Diagnostic::at(change.span, "a function assigns to it here"))
            }
            _ => Ok(()),
        }
    }

    /// Fails if a part of `object` that a kernel can read directly is unknown or may change.
    pub(super) fn check_contents(&mut self, object: &Object) -> Result<()> {
        let mut parts = object.reachable(|it| !matches!(it, Object::Dict(_) | Object::Opaque(_)));
        if let Object::Function(function) = object {
            parts.extend(function.defaults.iter().flatten().flatten().cloned());
        }
        for part in parts {
            part.check_intact()?;
            if let Some(Opaque::Decorator(_, Some(why))) = part.opaque() {
                return Err(why.clone());
            }
            let Some(memory) = self.memory_of(&part) else { continue };
            for change in self.future_changes().iter() {
                if matches!(&change.target, Target::Contents(it) if self.memory_of(it) == Some(memory))
                {
                    return Err(Diagnostic::at(change.span, "a function may change it here"));
                }
            }
        }
        Ok(())
    }

    /// `value`, if a kernel may use it.
    pub(super) fn release(&mut self, value: Object, span: Span) -> Result<Object> {
        self.check_contents(&value).map(|()| value).map_err(|why| {
            let mut error = Diagnostic::at(span, "this is not a constant");
            error.notes.push((why.span.unwrap_or(span), why.message));
            error.notes.extend(why.notes);
            error
        })
    }
}

fn inherits(scope: &Scope, base: &Scope) -> bool {
    scope.class().is_some_and(|class| class.bases.iter().any(|it| it.same(base)))
}
