//! Effect analysis: what code that can't be run may change.
//!
//! The analysis ignores the order of statements and follows [`Aliases`] to a fixpoint. It rests on
//! one invariant: whatever can be reached by a reference that is not tracked has *escaped*, and
//! nothing that has escaped is known. So an escaped list, dict or table is unknown for good, and an
//! escaped function, class or module is analysed again whenever unknown code runs after something
//! that it reads has changed. Only the library functions in [`libraries`] let nothing escape.

mod aliases;
mod calls;
mod escape;
mod expressions;
mod forecast;
mod libraries;
mod objects;
mod reflection;
mod statements;
mod stores;
mod variables;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::aliases::Aliases;
pub(super) use self::calls::Argument;
pub(super) use self::escape::Escaped;
pub(super) use self::forecast::Forecast;
use self::variables::{Frame, Variable};
use super::elements::Elements;
use super::scope::Binding;
use super::value::Opaque;
use super::{Evaluator, Function, Object, Scope};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::Name;
use crate::limits;
use crate::source::Span;

enum Effect {
    /// A list, dict or table changes.
    Contents(Object),
    /// The variable gets one of the values that the analysis has gathered for it.
    Assigned(Scope, Name),
    /// Any variable of the scope may be set.
    AllAssigned(Scope),
    /// A function, a named tuple's class or a part of a library no longer does what it says.
    Patched(Object),
    /// Numba compiles the function, and so fixes its globals.
    Compiled(Rc<Function>),
    Imported(Scope),
    /// A folder is put on `sys.path`.
    SearchPath,
    /// The working directory changes.
    Directory,
    /// Imports are answered by other means than files.
    ImportHook,
}

/// When the code runs.
#[derive(Clone, Copy, PartialEq)]
enum Timing {
    Now,
    /// Whenever unknown code does.
    Escaped,
    /// Nothing is seen to call it, but the program might.
    Hypothetical,
}

pub(super) struct Analysis<'a> {
    evaluator: &'a mut Evaluator,
    timing: Timing,
    frame: Frame,
    /// What the code assigns to the variables of existing scopes.
    assigned: FxHashMap<(u64, Name), Variable>,
    /// The scopes in which it may assign to any name.
    overwritten: FxHashSet<u64>,
    /// Whether one of those has grown since it was read.
    is_outdated: bool,
    effects: Vec<(Effect, Span)>,
    calls: calls::Results,
    /// The objects that have been followed, which keeps their identities from being reused.
    escaped: FxHashMap<u64, Object>,
    /// The code that is being analysed.
    span: Span,
    /// Whether it calls or imports something that may raise `ImportError`.
    may_import: bool,
}

impl<'a> Analysis<'a> {
    fn new(evaluator: &'a mut Evaluator, scope: &Scope, timing: Timing, span: Span) -> Self {
        Self {
            evaluator,
            timing,
            frame: Frame::new(scope),
            assigned: FxHashMap::default(),
            overwritten: FxHashSet::default(),
            is_outdated: false,
            effects: Vec::new(),
            calls: calls::Results::default(),
            escaped: FxHashMap::default(),
            span,
            may_import: false,
        }
    }

    /// Repeats `work` until it learns nothing new.
    fn solve(&mut self, mut work: impl FnMut(&mut Self) -> Aliases) -> Aliases {
        let outer = std::mem::replace(&mut self.evaluator.state.is_analysing, true);
        let result = loop {
            let result = work(self);
            let is_outdated = self.frame.is_outdated | self.is_outdated;
            if !is_outdated || self.evaluator.lost.is_some() {
                break result;
            }
            (self.frame.is_outdated, self.is_outdated) = (false, false);
            self.calls = calls::Results::default();
        };
        self.evaluator.state.is_analysing = outer;
        result
    }

    /// Pays for some work, and tells whether to go on.
    fn step(&mut self, steps: usize) -> bool {
        if self.timing != Timing::Hypothetical {
            self.evaluator.state.fuel = self.evaluator.state.fuel.saturating_sub(steps);
        }
        self.evaluator.analysed += steps;
        if self.evaluator.analysed > limits::ANALYSIS_STEPS && self.evaluator.lost.is_none() {
            let limit = limits::ANALYSIS_STEPS;
            let message = format!("finding what this changes passes the limit of {limit} steps");
            self.evaluator.lost = Some(Diagnostic::at(self.span, message));
        }
        self.evaluator.lost.is_none()
    }

    fn record(&mut self, effect: Effect) {
        self.effects.push((effect, self.span));
    }

    pub(super) fn at<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.span, span);
        let result = work(self);
        self.span = outer;
        result
    }

    /// Makes unknown all that the code may change. `cause` is why it can't be run.
    fn commit(self, cause: &Diagnostic) {
        let Self { evaluator, effects, assigned, frame, timing, .. } = self;
        let mut imported = Vec::new();
        for (effect, span) in effects {
            let mut why = Diagnostic::at(span, "it may be changed here");
            let own = cause.span.map(|span| (span, cause.message.clone()));
            why.notes.extend(cause.notes.last().cloned().or(own));
            match effect {
                Effect::Contents(object) => evaluator.invalidate_contents(&object, why),
                Effect::Assigned(scope, name) => {
                    let is_own = timing == Timing::Now && scope.same(&frame.scope);
                    let why = if is_own { cause.clone() } else { why };
                    evaluator.invalidate(
                        &scope,
                        &name,
                        &assigned[&(scope.born(), name.clone())].may_be,
                        why,
                    );
                }
                Effect::AllAssigned(scope) => evaluator.invalidate_all(&scope, why),
                Effect::Patched(object) => evaluator.mark_patched(&object, why),
                Effect::Compiled(function) => evaluator.freeze_perhaps(&function, span),
                Effect::Imported(module) => imported.push(module),
                Effect::SearchPath | Effect::ImportHook if evaluator.is_lazy() => {}
                Effect::SearchPath => evaluator.search.add_unknown(span),
                Effect::Directory => evaluator.search.change_directory(span),
                Effect::ImportHook => evaluator.search.hook = Some(why),
            }
        }
        // They were run before the effects above, but may come after them.
        imported.iter().for_each(|module| evaluator.import_again(module));
    }
}

impl Evaluator {
    /// Takes account of code in `scope` that can't be run, and gives its unknown value.
    pub(super) fn give_up(
        &mut self,
        scope: &Scope,
        why: Diagnostic,
        work: impl FnMut(&mut Analysis) -> Aliases,
    ) -> Object {
        self.note_running(scope);
        self.propagate_escapes();
        let mut analysis = Analysis::new(self, scope, Timing::Now, why.span.unwrap_or_default());
        analysis.step(4);
        let aliases = analysis.solve(work);
        let may_import = analysis.may_import;
        analysis.commit(&why);
        self.propagate_escapes();
        self.may_raise(may_import || self.escaped.may_import);
        Object::aliasing(why, aliases)
    }

    /// Takes account of unknown code getting these objects.
    pub(super) fn let_escape(&mut self, objects: &[Object], scope: &Scope, why: Diagnostic) {
        self.give_up(scope, why, |analysis| {
            analysis.escape(&Aliases::of(objects));
            Aliases::default()
        });
    }

    pub(super) fn invalidate(
        &mut self,
        scope: &Scope,
        name: &Name,
        new: &Aliases,
        why: Diagnostic,
    ) {
        self.watches.read(scope, name);
        let old = scope.get(name);
        let old = old.as_ref().and_then(Binding::value);
        let mut aliases = Aliases::of(old);
        if aliases.add(new) || old.is_none_or(|it| it.doubt().is_none() || self.deferred.has(it)) {
            self.put(scope, name, Some(Binding::Value(Object::aliasing(why, aliases))));
        }
    }

    /// Makes each name of a scope unknown, also those that it doesn't have yet.
    pub(super) fn invalidate_all(&mut self, scope: &Scope, why: Diagnostic) {
        self.watches.read_all(scope);
        for name in scope.names() {
            if !scope.get(&name).is_some_and(|it| it.is_fixed(&name, scope)) {
                self.invalidate(scope, &name, &Aliases::foreign(), why.clone());
            }
        }
        scope.open(why);
    }

    fn invalidate_contents(&mut self, object: &Object, why: Diagnostic) {
        if object.check_intact().is_err() {
            return;
        }
        self.note_change(object);
        let mark = Object::from(Opaque::Invalidated(why.clone()));
        // What it held stays, behind the mark, as it can still be changed through it.
        match object {
            Object::List(items) => items.borrow_mut().insert(0, mark),
            Object::Dict(pairs) => pairs.borrow_mut().insert(0, (mark, Object::None)),
            Object::Table(table) => {
                for table in self.sharing_memory(table) {
                    table.borrow_mut().items = Elements::Invalidated(Rc::new(why.clone()));
                }
            }
            _ => {}
        }
    }
}
