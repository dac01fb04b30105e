//! Reading and changing the items and attributes of objects, without knowing which.

use super::libraries;
use super::{Aliases, Analysis, Argument, Effect, Timing};
use crate::front::host::iteration::Sequence;
use crate::front::host::value::Opaque;
use crate::front::host::words::among;
use crate::front::host::{Object, Scope, external};
use crate::front::syntax::ast::Name;

/// The attributes of an array that share no memory with it.
const MEASURES: &str = "shape size ndim dtype itemsize nbytes strides";
/// The other attributes of arrays, lists, dicts and tuples, apart from the special ones.
const DATA: &str = "T mT real imag flat flags base data ctypes all any argmax argmin argpartition \
    argsort astype byteswap choose clip compress conj conjugate copy cumprod cumsum diagonal dot dump \
    dumps fill flatten getfield item itemset max mean min newbyteorder nonzero partition prod ptp put \
    ravel repeat reshape resize round searchsorted setfield setflags sort squeeze std sum swapaxes take \
    to_device tobytes tofile tolist trace transpose var view append clear count extend index insert pop \
    remove reverse fromkeys get items keys popitem setdefault update values";
/// The attributes of compiled and cached functions that lead to the function or its cache.
const DISPATCHING: &str = "py_func forall specialize configure call compile cache_clear";
/// The attributes of a function that neither change what it does nor lead to its variables.
const LABELS: &str = "__name__ __qualname__ __doc__ __module__ __annotations__";
/// The attributes of functions, frames and classes that lead to any variable of any module.
const REFLECTION: &str = "__globals__ f_globals f_locals __subclasses__";

impl Analysis<'_> {
    /// What iterating over a value, or indexing it on `axes` axes, may give.
    pub(in crate::front::host) fn inside(&mut self, value: &Aliases, axes: usize) -> Aliases {
        let (mut items, mut found) = (value.held.clone(), Aliases::default());
        found.foreign = value.foreign;
        for object in &value.direct {
            match (object, object.opaque()) {
                (Object::Table(table), _) if table.borrow().shape.len() <= axes => {}
                // A kernel stays itself when it is configured, and so does a generic class.
                (Object::Table(_) | Object::Function(_) | Object::Namespace(_), _) => {
                    items.push(object.clone());
                }
                (Object::External(path), _) if &**path == "sys.modules" => {
                    found.add(&self.any_module());
                }
                (_, Some(Opaque::Variables(scope))) if self.timing != Timing::Hypothetical => {
                    found.add(&self.all_variables(scope));
                }
                (_, Some(Opaque::Lazy(lazy))) => {
                    let sources = Aliases::of(&lazy.sources);
                    self.start_iterators(&Aliases::of([object]).with(&sources));
                    let items = self.inside(&sources, 1);
                    let is_row = matches!(
                        lazy.sequence,
                        Sequence::Zip | Sequence::Enumerate(_) | Sequence::Items
                    );
                    found.add(&if is_row { items.contained() } else { items });
                    found.add(&Aliases::foreign().with(&Aliases::of(&*lazy.results.borrow())));
                }
                _ => {
                    object.born().inspect(|&born| self.host.watches.read_contents(born));
                    self.step(object.length().unwrap_or(0).min(1 << 20) / 16);
                    found.foreign |= !matches!(object, Object::Tuple(_));
                    items.extend(object.parts());
                }
            }
        }
        found.add(&Aliases::of(&items));
        found.add(&Aliases { held: value.held.clone(), ..Aliases::default() });
        self.start_iterators(&found);
        found
    }

    /// Whether an index takes an axis from an array. One that might be a slice doesn't, except in
    /// code where that is too rare to refuse every `table[i]` for it.
    pub(super) fn is_element(&self, index: &Aliases) -> bool {
        index.is_scalar() || self.frame.is_compiled || self.timing == Timing::Hypothetical
    }

    /// `owners[key]`, where `axes` is zero if the key may be a slice.
    pub(in crate::front::host) fn item(
        &mut self,
        owners: &Aliases,
        key: &Argument,
        axes: usize,
    ) -> Aliases {
        if owners.foreign && self.may_run_method(|name| name == "__getitem__") {
            self.escape(&key.value);
        }
        let (mut rest, mut found) = (owners.clone(), Aliases::default());
        if let Some(name) = &key.text {
            for scope in take_variables(&mut rest) {
                found.add(&self.variable(&scope, name).0);
            }
        }
        for class in classes(owners)
            .iter()
            .filter(|it| it.ancestry().any(|it| it.get("__class_getitem__").is_some()))
        {
            self.expose(class);
            self.escape(&Aliases::of([&Object::Namespace(class.clone())]));
        }
        found.add(&self.inside(&rest, axes));
        if axes == 0 && !found.is_scalar() {
            // A slice of a list or a tuple is a new one.
            if rest.foreign || rest.direct.iter().any(|it| !matches!(it, Object::Table(_))) {
                found.add(&found.clone().contained());
            }
        }
        found
    }

    /// Without a name, it is any attribute.
    pub(in crate::front::host) fn attribute(
        &mut self,
        owners: &Aliases,
        name: Option<&Name>,
    ) -> Aliases {
        let text = name.map_or("", |name| name);
        let mut found = Aliases::default();
        if among(REFLECTION, text) {
            let modules = self.any_module();
            return self.variables_of(&modules, true);
        }
        if text == "__dict__" {
            return self.variables_of(owners, false);
        }
        if text == "__class__" {
            return self.any_class();
        }
        if !among(MEASURES, text) {
            // It may be a field of a named tuple, or a method that gives what a container holds.
            found = Aliases { direct: owners.held.clone(), ..owners.clone() };
        }
        let is_data = text.is_empty() || text.starts_with('_') || among(DATA, text);
        for owner in &owners.direct {
            found.add(&match owner {
                Object::Namespace(scope) => self.member(scope, name),
                Object::External(path) if name.is_some() && path.matches('.').count() < 8 => {
                    Aliases::of(&self.host.external(&format!("{path}.{text}")).ok())
                }
                Object::External(path) if &**path == "builtins" => self.anything(),
                Object::External(_) | Object::Type(_) => Aliases::foreign(),
                Object::Function(_) => self.function_attribute(owner, text),
                Object::NamedTuple(..) | Object::Member(_) => {
                    Aliases::foreign().with(&Aliases::of(&owner.parts()))
                }
                _ if among(MEASURES, text) => Aliases::default(),
                _ if owner.born().is_some() && !is_data => Aliases::default(),
                // It may be a part that can be changed, such as the `keywords` of a partial function.
                _ if matches!(
                    owner.opaque(),
                    Some(Opaque::Partial(..) | Opaque::BoundMethod(..) | Opaque::Method(..))
                ) =>
                {
                    self.escape(&Aliases::of([owner]));
                    self.record(Effect::Patched(owner.clone()));
                    Aliases::foreign()
                }
                _ => Aliases::of([owner]),
            });
        }
        found
    }

    fn function_attribute(&mut self, object: &Object, name: &str) -> Aliases {
        let Object::Function(function) = object else { return Aliases::foreign() };
        if among("__defaults__ __kwdefaults__ __closure__", name) || name.is_empty() {
            let defaults = Aliases::of(function.defaults.iter().flatten().flatten());
            self.escape(&defaults.with(&Aliases::of(&function.unknown_defaults)));
            self.record(Effect::Patched(object.clone()));
            let frames = function.scope.chain().filter(|it| it.is_call());
            let frames: Vec<_> = frames.map(|it| Object::Namespace(it.clone())).collect();
            self.escape(&Aliases::of(&frames));
        }
        if among(LABELS, name) {
            return Aliases::default();
        }
        if name == "cache_clear"
            && self.timing != Timing::Hypothetical
            && let Some(cache) = self.host.functions.cache(function)
        {
            cache.abandon(self.span);
        }
        // What has been stored in its attributes has escaped.
        let leads_to_it = name.is_empty() || name.starts_with('_') || among(DISPATCHING, name);
        Aliases::foreign().with(&Aliases::of(leads_to_it.then_some(object)))
    }

    /// An attribute of a module or a class.
    fn member(&mut self, scope: &Scope, name: Option<&Name>) -> Aliases {
        let mut found = Aliases::default();
        for owner in scope.ancestry() {
            let (value, is_certain) = match name {
                Some(name) => self.variable(owner, name),
                None if self.timing == Timing::Hypothetical => (Aliases::foreign(), false),
                None => (self.all_variables(owner), false),
            };
            found.add(&value);
            if is_certain {
                return self.bound_to(scope, found);
            }
        }
        // It may come from a base that is not known, or be one such as `__bases__` or `__new__`.
        let is_special = name.is_none_or(|name| name.starts_with("__") || &**name == "mro");
        if scope.class().is_some()
            && (is_special || scope.ancestry().any(|it| it.opened().is_some()))
        {
            self.expose(scope);
            let all: Vec<_> = scope.ancestry().map(|it| Object::Namespace(it.clone())).collect();
            if name.is_some_and(|name| among("__base__ __bases__ __mro__ mro", name)) {
                found.add(&Aliases::of(&all).contained().with(&Aliases::of(&all)));
            }
        }
        self.bound_to(scope, found).with(&Aliases::foreign())
    }

    /// Binds the class methods among `members`.
    pub(super) fn bound_to(&mut self, class: &Scope, mut members: Aliases) -> Aliases {
        members.direct.iter_mut().for_each(|it| *it = self.host.bound(class, it.clone()));
        members
    }

    /// `vars(owner)`. With `is_deep`, it may also be the variables of a call that is running.
    pub(super) fn variables_of(&mut self, owners: &Aliases, is_deep: bool) -> Aliases {
        let mut found = Aliases::foreign();
        for owner in &owners.direct {
            match owner {
                Object::Namespace(scope) => {
                    found.add(&Aliases::of([&Opaque::Variables(scope.clone()).into()]));
                }
                Object::External(_) => self.record(Effect::Patched(owner.clone())),
                _ => {}
            }
        }
        if is_deep && self.timing != Timing::Hypothetical {
            found.add(&self.all_locals().contained());
        }
        found
    }

    /// The result of an operator. It is new, but may hold the items of a list or a tuple.
    pub(in crate::front::host) fn operate(&mut self, operands: &Aliases) -> Aliases {
        if operands.is_scalar() {
            return Aliases::default();
        }
        if operands.foreign && self.may_run_method(libraries::is_operator) {
            self.escape(operands);
        }
        self.inside(operands, usize::MAX).contained()
    }

    /// `old op= operand`
    pub(in crate::front::host) fn update(&mut self, old: &Aliases, operand: &Aliases) -> Aliases {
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
    pub(in crate::front::host) fn store_item(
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
        if rest.foreign || rest.direct.iter().any(|it| !matches!(it, Object::Table(_))) {
            // A key that can be changed can't be hashed, so it only indexes an array.
            let mut key = key.value.clone();
            key.direct.retain(|it| it.born().is_none());
            key.held.retain(|it| it.born().is_none());
            self.store(&key.with(value));
        }
    }

    /// `owners.name = value`. Without a name, it is any attribute.
    pub(in crate::front::host) fn store_attribute(
        &mut self,
        owners: &Aliases,
        name: Option<&Name>,
        value: &Aliases,
    ) {
        let mut is_tracked = !owners.foreign;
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
                }
                (Object::Function(function), Some(name))
                    if !name.starts_with("__") || among(LABELS, name) =>
                {
                    if &**name == "__name__" {
                        self.host.functions.mark_renamed(function);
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
                _ if owner.born().is_some() => self.record(Effect::Contents(owner.clone())),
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
                (Object::External(path), _) => match &**path {
                    "builtins" => self.record(Effect::Patched(object.clone())),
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

    /// Whether an operation on an object that is not tracked may call a method of the project's.
    pub(super) fn may_run_method(&self, is_it: impl Fn(&str) -> bool) -> bool {
        let may_run = !self.frame.is_compiled && self.timing != Timing::Hypothetical;
        may_run && self.host.escaped.has_method(is_it)
    }
}

/// Removes the results of `globals()` and its kin, and gives their scopes.
fn take_variables(value: &mut Aliases) -> Vec<Scope> {
    let scope = |object: &Object| match object.opaque()? {
        Opaque::Variables(scope) => Some(scope.clone()),
        _ => None,
    };
    value.direct.extract_if(.., |it| scope(it).is_some()).filter_map(|it| scope(&it)).collect()
}

pub(super) fn classes(value: &Aliases) -> Vec<Scope> {
    let class = |object: &Object| match object {
        Object::Namespace(scope) if scope.class().is_some() => Some(scope.clone()),
        _ => None,
    };
    value.objects().filter_map(class).collect()
}
