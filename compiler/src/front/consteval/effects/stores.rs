//! Changing the items and attributes of objects, without knowing which.

use super::escape::ANY_NAME;
use super::objects::{LABELS, take_variables};
use super::{Aliases, Analysis, Argument, Effect, Timing};
use crate::front::consteval::value::Opaque;
use crate::front::consteval::words::among;
use crate::front::consteval::{Object, external};
use crate::front::syntax::ast::Name;

impl Analysis<'_> {
    /// `old op= operand`
    pub(in crate::front::consteval) fn update(
        &mut self,
        old: &Aliases,
        operand: &Aliases,
    ) -> Aliases {
        self.change(old);
        let is_array = |it: &Object| matches!(it, Object::Table(_));
        if !self.frame.is_compiled && (old.foreign || !old.direct.iter().all(is_array)) {
            // A list takes the operand's items.
            let items = self.inside(operand, 1);
            self.store(&items);
        }
        self.operate(&old.clone().with(operand)).with(old)
    }

    /// `owners[key] = value`
    pub(in crate::front::consteval) fn store_item(
        &mut self,
        owners: &Aliases,
        key: &Argument,
        value: &Aliases,
    ) {
        let mut rest = owners.clone();
        if let Some(name) = &key.text {
            take_variables(&mut rest).iter().for_each(|scope| self.assign_in(scope, name, value));
        }
        self.change(&rest);
        if rest.foreign && self.may_run_method(|name| name == "__setitem__") {
            self.escape(&key.value);
        }
        // Compiled code stores only numbers, but for in a list that it has made.
        if self.frame.is_compiled && !rest.held.is_empty() {
            self.escape(value);
        }
        if rest.foreign || rest.direct.iter().any(|it| !matches!(it, Object::Table(_))) {
            // A key that can be changed can't be hashed, so it only indexes an array.
            let mut key = key.value.clone();
            key.direct.retain(|it| it.born().is_none());
            key.held.retain(|it| it.born().is_none());
            self.store(&key.with(value));
        }
    }

    /// `owners.name = value`. Without a name, it is any attribute.
    pub(in crate::front::consteval) fn store_attribute(
        &mut self,
        owners: &Aliases,
        name: Option<&Name>,
        value: &Aliases,
    ) {
        let mut is_tracked = !owners.foreign;
        if owners.foreign {
            self.patch_escaped(name.map_or("", |name| name));
            if value.direct.iter().any(Object::is_function) {
                self.add_method(name.map_or(ANY_NAME, |name| name));
            }
        }
        for owner in &owners.direct {
            is_tracked &= matches!(owner, Object::Namespace(_)) && name.is_some();
            match (owner, name) {
                (Object::Namespace(scope), Some(name))
                    if !name.starts_with("__") || among(LABELS, name) =>
                {
                    self.assign_in(scope, name, value);
                }
                (Object::Namespace(scope), _) => {
                    self.assign_any(scope);
                    self.keep(value);
                    if scope.enumeration().is_some() {
                        self.record(Effect::Patched(owner.clone()));
                    }
                }
                (Object::Function(function), Some(name))
                    if !name.starts_with("__") && &**name != "py_func" || among(LABELS, name) =>
                {
                    if &**name == "__name__" {
                        self.evaluator.functions.mark_renamed(function);
                    }
                }
                (Object::External(path), Some(name)) => {
                    let target =
                        Object::External(external::canonical(&format!("{path}.{name}")).into());
                    self.change(&Aliases::of([&target]));
                    self.record(Effect::Patched(target));
                }
                (Object::Member(member), _) => {
                    self.record(Effect::Patched(Object::Namespace(member.class.clone())))
                }
                _ if owner.born().is_some() || owner.as_records().is_some() => {
                    self.change(&Aliases::of([owner]))
                }
                _ => self.record(Effect::Patched(owner.clone())),
            }
        }
        if !is_tracked {
            self.keep(value);
        }
    }

    /// The contents of these objects change, but they don't escape.
    pub(super) fn change(&mut self, value: &Aliases) {
        for object in &value.direct {
            match (object, object.opaque()) {
                (_, Some(Opaque::Variables(scope))) => self.assign_any(scope),
                (_, Some(Opaque::Records(all, _))) => self.change(&Aliases::of(&all.columns)),
                (Object::External(path), _) => match &**path {
                    "builtins" => self.record(Effect::Patched(object.clone())),
                    "__path__" if self.timing != Timing::Hypothetical => _ = self.anything(),
                    "sys.path" => self.record(Effect::SearchPath),
                    "sys.modules" | "sys.meta_path" | "sys.path_hooks" | "builtins.__import__" => {
                        self.record(Effect::ImportHook);
                    }
                    _ => {}
                },
                _ if object.born().is_some() => self.record(Effect::Contents(object.clone())),
                _ => {}
            }
        }
    }
}
