//! Keeps stale values from kernels, by accounting for the code that is not run.
//!
//! Code that is given up takes effect at once: what it may change is spoiled. A function may be
//! called at any time before a launch, so what it may change is refused to the kernel.

mod effects;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::effects::{Change, Survey, Target};
use super::scope::Binding;
use super::value::Opaque;
use super::{Function, Host, Object, Result, Scope, jit};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::Node;
use crate::front::syntax::ast::{Def, Stmt};
use crate::source::Span;

/// The functions that the user's modules have defined.
#[derive(Default)]
pub(super) struct Functions {
    all: Vec<Rc<Function>>,
    /// Those without parameters that have run, such as one that fills a table: their work is done.
    finished: FxHashSet<*const Def>,
    compiled: FxHashSet<*const Def>,
    /// For each wrapper that a project's decorator returned, it and what it wraps.
    wrappers: FxHashMap<*const Function, [Rc<Function>; 2]>,
    /// What they may change, and how many there were when that was found.
    changes: (usize, Rc<[Change]>),
}

impl Functions {
    pub fn add(&mut self, function: &Rc<Function>) {
        if !function.scope.is_library() {
            self.all.push(function.clone());
        }
    }

    pub fn has_run(&mut self, function: &Function) {
        if function.def.params.is_empty() {
            self.finished.insert(Rc::as_ptr(&function.def));
        }
    }

    pub fn is_compiled(&mut self, function: &Function) {
        self.compiled.insert(Rc::as_ptr(&function.def));
    }

    pub fn replaced(&mut self, original: &Rc<Function>, result: &Rc<Function>) {
        if !result.jit.decorated && !Rc::ptr_eq(original, result) {
            let original = self.unwrapped(original.clone());
            self.wrappers.insert(Rc::as_ptr(result), [result.clone(), original]);
        }
    }

    /// A kernel without the host code that a decorator put around it.
    pub fn unwrapped(&self, function: Rc<Function>) -> Rc<Function> {
        self.wrappers.get(&Rc::as_ptr(&function)).map_or(function, |[_, original]| original.clone())
    }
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
        self.make(changes, &why);
        for (aliases, name) in bound {
            scope.owner(&name).set(&name, Opaque::Unknown { why: why.clone(), aliases }.into());
        }
        Opaque::Unknown { why, aliases }.into()
    }

    /// Spoils what `body` may change, apart from its own variables.
    pub(super) fn spoil_effects(&mut self, body: &[Stmt], scope: &Scope, why: &Diagnostic) {
        let mut survey = Survey::new(self, scope);
        survey.block(body);
        let changes = survey.finish();
        self.make(changes, why);
    }

    fn make(&mut self, changes: Vec<Change>, cause: &Diagnostic) {
        for Change { target, span } in changes {
            let mut why = Diagnostic::at(span, "it may be changed here");
            let own = cause.span.map(|span| (span, cause.message.clone()));
            why.notes.extend(cause.notes.last().cloned().or(own));
            match target {
                Target::Contents(object) => self.spoil(&object, why),
                Target::Name(scope, name) => {
                    self.before_rebinding(&scope);
                    let aliases = match scope.get(&name) {
                        Some(Binding::Value(old)) => vec![old],
                        _ => Vec::new(),
                    };
                    scope.set(&name, Opaque::Unknown { why, aliases }.into());
                }
                Target::Launched(kernel) => jit::freeze(&kernel),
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
        while self.functions.changes.0 != self.functions.all.len() {
            let functions = self.functions.all.clone();
            let mut changes = Vec::new();
            for function in &functions {
                if !self.functions.finished.contains(&Rc::as_ptr(&function.def)) {
                    let mut survey = Survey::new(self, &function.scope);
                    survey.uncalled(function);
                    changes.extend(survey.finish());
                }
            }
            self.functions.changes = (functions.len(), changes.into());
        }
        self.functions.changes.1.clone()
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
