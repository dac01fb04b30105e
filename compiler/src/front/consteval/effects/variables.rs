//! The variables of the code that is being analysed.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Aliases, Analysis, Effect, Timing};
use crate::front::consteval::scope::{Binding, Facts, Kind};
use crate::front::consteval::{Scope, external};
use crate::front::syntax::ast::Name;

#[derive(Default)]
pub(super) struct Variable {
    pub may_be: Aliases,
    is_read: bool,
    is_assigned: bool,
}

impl Variable {
    fn read(&mut self) -> &Aliases {
        self.is_read = true;
        &self.may_be
    }

    /// Tells whether an earlier read has missed something.
    fn assign(&mut self, value: &Aliases) -> bool {
        let is_first = !std::mem::replace(&mut self.is_assigned, true);
        (self.may_be.add(value) || is_first) && std::mem::take(&mut self.is_read)
    }
}

/// One call, with the functions and classes that it defines.
pub(super) struct Frame {
    pub scope: Scope,
    /// The functions that enclose the code, within `scope`, innermost last.
    pub functions: Vec<Rc<Facts>>,
    /// The variables of those, and of comprehensions and classes. Namesakes share one.
    pub locals: FxHashMap<Name, Variable>,
    /// Whether one of them has grown since it was read.
    pub is_outdated: bool,
    pub returned: Aliases,
    pub in_class: bool,
    /// A compiled function has no containers to keep a reference in.
    pub is_compiled: bool,
}

impl Frame {
    pub fn new(scope: &Scope) -> Self {
        Self {
            scope: scope.clone(),
            functions: Vec::new(),
            locals: FxHashMap::default(),
            is_outdated: false,
            returned: Aliases::default(),
            in_class: false,
            is_compiled: false,
        }
    }

    pub fn assign(&mut self, name: &Name, value: &Aliases) {
        self.is_outdated |= self.locals.entry(name.clone()).or_default().assign(value);
    }

    /// The innermost function that has `name` as a variable, or declares it global.
    fn declaring(&self, name: &Name) -> Option<&Facts> {
        let declares = |it: &&Rc<Facts>| it.locals.contains(name) || it.globals.contains(name);
        self.functions.iter().rev().find(declares).map(|it| &**it)
    }
}

impl Analysis<'_> {
    pub(super) fn read(&mut self, name: &Name) -> Aliases {
        let mut found = self.frame.locals.entry(name.clone()).or_default().read().clone();
        let start = match self.frame.declaring(name) {
            Some(function) if function.locals.contains(name) => return found,
            Some(_) => self.frame.scope.globals().clone(),
            None => self.frame.scope.clone(),
        };
        for scope in start.visible(name) {
            let (value, is_certain) = self.variable(scope, name);
            found.add(&value);
            if is_certain || scope.declares(name) {
                return found;
            }
        }
        match external::builtin(name) {
            Some(builtin) => found.with(&Aliases::of([&builtin])),
            None if self.frame.locals.get(name).is_some_and(|it| it.is_assigned) => found,
            // It may be a built-in name that isn't listed.
            None => found.with(&Aliases::foreign()),
        }
    }

    /// What `name` may be in this very scope, and whether it is surely there.
    pub(super) fn variable(&mut self, scope: &Scope, name: &Name) -> (Aliases, bool) {
        let mut found =
            self.assigned.entry((scope.born(), name.clone())).or_default().read().clone();
        found.foreign |= self.overwritten.contains(&scope.born());
        let binding = self.evaluator.binding(scope, name).ok().flatten();
        found.add(&Aliases::of(binding.as_ref().and_then(Binding::value)));
        self.start_iterators(&found);
        (found, matches!(binding, Some(Binding::Value(_))))
    }

    /// The values of all the variables of a scope.
    pub(super) fn all_variables(&mut self, scope: &Scope) -> Aliases {
        self.evaluator.watches.read_all(scope);
        let mut names = scope.names();
        self.step(names.len() + self.effects.len());
        names.extend(self.effects.iter().filter_map(|(effect, _)| match effect {
            Effect::Assigned(owner, name) if owner.same(scope) => Some(name.clone()),
            _ => None,
        }));
        let each: Vec<_> = names.iter().map(|name| self.variable(scope, name).0).collect();
        let direct = Aliases::of(each.iter().flat_map(|it| &it.direct)).direct;
        let held = Aliases::of(each.iter().flat_map(|it| &it.held)).direct;
        Aliases { direct, held, foreign: true }
    }

    /// The values of the variables of the function that is running.
    pub(super) fn all_locals(&mut self) -> Aliases {
        let Some(function) = self.frame.functions.last().cloned() else {
            return self.all_variables(&self.frame.scope.clone());
        };
        let mut names: Vec<_> = function.locals.iter().collect();
        names.sort();
        names.into_iter().fold(Aliases::foreign(), |all, name| all.with(&self.read(name)))
    }

    pub(super) fn assign_name(&mut self, name: &Name, value: &Aliases) {
        if self.frame.in_class {
            self.frame.assign(name, value);
            return self.keep(value);
        }
        let scope = self.frame.scope.clone();
        let owner = match self.frame.declaring(name) {
            Some(function) if function.locals.contains(name) => None,
            Some(_) => Some(scope.globals()),
            None if self.frame.functions.is_empty() => Some(scope.owner(name)),
            None => {
                scope.chain().find(|it| it.declares(name) || matches!(it.kind(), Kind::Entered))
            }
        };
        match owner {
            Some(owner) => self.assign_in(owner, name, value),
            None => self.frame.assign(name, value),
        }
    }

    pub(super) fn assign_in(&mut self, scope: &Scope, name: &Name, value: &Aliases) {
        self.release_instances(scope);
        let variable = self.assigned.entry((scope.born(), name.clone())).or_default();
        let is_first = !variable.is_assigned;
        self.is_outdated |= variable.assign(value);
        if is_first {
            self.record(Effect::Assigned(scope.clone(), name.clone()));
        }
    }

    /// Takes account of assignments to names that are not known.
    pub(super) fn assign_any(&mut self, scope: &Scope) {
        // A function that nothing calls, such as one that resets settings, would rule out them all.
        if self.timing != Timing::Hypothetical && self.overwritten.insert(scope.born()) {
            self.is_outdated = true;
            self.record(Effect::AllAssigned(scope.clone()));
            self.release_instances(scope);
        }
    }

    /// What is assigned in a class may be a descriptor, and in an instance it may call one.
    fn release_instances(&mut self, scope: &Scope) {
        self.release_instance(scope);
        self.escape(&Aliases::of(&self.evaluator.instances_of(scope)));
    }
}
