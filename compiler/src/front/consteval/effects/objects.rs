//! Reading the items and attributes of objects, without knowing which.

use std::rc::Rc;

use super::libraries;
use super::{Aliases, Analysis, Argument, Effect, Timing};
use crate::front::consteval::iteration::Sequence;
use crate::front::consteval::value::Opaque;
use crate::front::consteval::words::among;
use crate::front::consteval::{Function, Object, Scope};
use crate::front::syntax::ast::Name;

/// The attributes of an array that share no memory with it.
const MEASURES: &str = "shape size ndim dtype itemsize nbytes strides __version__";
/// The other attributes of arrays, lists, dicts and tuples, apart from the special ones.
const DATA: &str = "T mT real imag flat flags base data ctypes all any argmax argmin argpartition \
    argsort astype byteswap choose clip compress conj conjugate copy cumprod cumsum diagonal dot dump \
    dumps fill flatten getfield item itemset max mean min newbyteorder nonzero partition prod ptp put \
    ravel repeat reshape resize round searchsorted setfield setflags sort squeeze std sum swapaxes take \
    to_device tobytes tofile tolist trace transpose var view append clear count extend index insert pop \
    remove reverse fromkeys get items keys popitem setdefault update values gpu_data \
    device_ctypes_pointer bind split getitem setitem copy_to_device";
/// The attributes of compiled and cached functions that lead to the function or its cache.
const DISPATCHING: &str = "py_func forall specialize configure call compile cache_clear";
/// The attributes of a function that neither change what it does nor lead to its variables.
pub(super) const LABELS: &str = "__name__ __qualname__ __doc__ __module__ __version__";
/// The attributes of functions, frames and classes that lead to any variable of any module.
const REFLECTION: &str = "__globals__ f_globals f_locals __subclasses__";

impl Analysis<'_> {
    /// What iterating over a value, or indexing it on `axes` axes, may give.
    pub(in crate::front::consteval) fn inside(&mut self, value: &Aliases, axes: usize) -> Aliases {
        let (mut items, mut found) = (value.held.clone(), Aliases::default());
        found.foreign = value.foreign;
        // A view that is not tracked may have more axes than the table.
        let has_rank = !value.foreign || !self.is_certain_code();
        for object in &value.direct {
            match (object, object.opaque()) {
                (Object::Table(table), _)
                    if axes == usize::MAX || has_rank && table.borrow().shape.len() <= axes => {}
                (Object::Namespace(scope), _) if scope.is_instance() => {
                    self.release_instance(scope)
                }
                (_, Some(Opaque::Records(..))) if axes == usize::MAX => {}
                // A record is a view, and so is a field of them all.
                (_, Some(Opaque::Records(all, None))) if axes > 0 && has_rank => {
                    items.push(Opaque::Records(all.clone(), Some(0)).into());
                }
                (_, Some(Opaque::Records(all, Some(_)))) if axes > 0 && has_rank => {
                    items.extend(all.array_fields(None).cloned());
                }
                (_, Some(Opaque::Records(..))) => items.push(object.clone()),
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
                    object.born().inspect(|&born| self.evaluator.watches.read_contents(born));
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
        index.is_scalar() || !self.is_certain_code()
    }

    /// Whether the code is interpreted Python that may run during the import.
    pub(super) fn is_certain_code(&self) -> bool {
        !self.frame.is_compiled && self.timing != Timing::Hypothetical
    }

    /// `owners[key]`, where `axes` is zero if the key may be a slice.
    pub(in crate::front::consteval) fn item(
        &mut self,
        owners: &Aliases,
        key: &Argument,
        axes: usize,
    ) -> Aliases {
        let is_library =
            |it: &Object| matches!(it, Object::External(path) if path.starts_with("numpy."));
        if owners.foreign && self.may_run_method(|name| name == "__getitem__")
            || owners.direct.iter().any(is_library) && self.is_certain_code()
        {
            self.escape(&key.value);
        }
        let (mut rest, mut found) = (owners.clone(), Aliases::default());
        if let Some(name) = &key.text {
            for scope in take_variables(&mut rest) {
                found.add(&self.variable(&scope, name).0);
            }
            let is_record = |it: &mut Object| matches!(it.as_records(), Some((_, Some(_))));
            for record in rest.direct.extract_if(.., is_record) {
                let fields = record
                    .as_records()
                    .into_iter()
                    .flat_map(|(all, _)| all.array_fields(Some(name)));
                found.add(&Aliases::of(fields));
            }
        }
        found.add(&self.inside(&rest, axes));
        if axes == 0 && !found.is_scalar() {
            found.foreign = true;
            // A slice of a list or a tuple is a new one.
            if rest.foreign || rest.direct.iter().any(|it| !matches!(it, Object::Table(_))) {
                found.add(&found.clone().contained());
            }
        }
        found
    }

    /// Without a name, it is any attribute.
    pub(in crate::front::consteval) fn attribute(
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
        if text == "__builtins__" {
            return Aliases::of([&Object::External("builtins".into())]);
        }
        if owners.foreign && among("__defaults__ __kwdefaults__ __closure__ keywords", text) {
            self.patch_escaped(text);
        }
        if text == "__dict__" {
            return self.variables_of(owners, false);
        }
        if text == "__class__" {
            return self.class_of(owners);
        }
        if !among(MEASURES, text) {
            // It may be a method that gives what a container holds.
            found = Aliases { direct: owners.held.clone(), ..owners.clone() };
        }
        let is_data = text.is_empty() || text.starts_with('_') || among(DATA, text);
        for owner in &owners.direct {
            found.add(&match owner {
                Object::Namespace(scope) => self.member(scope, name),
                Object::External(path) if name.is_some() && path.matches('.').count() < 8 => {
                    Aliases::of(&self.evaluator.external(&format!("{path}.{text}")).ok())
                }
                Object::External(path) if &**path == "builtins" => self.anything(),
                Object::External(_) | Object::Type(_) => Aliases::foreign(),
                Object::Function(_) => self.function_attribute(owner, text),
                // It may be a method or a property.
                Object::NamedTuple(fields, _)
                    if !fields.iter().any(|it| &**it == text) && self.is_certain_code() =>
                {
                    self.escape(&Aliases::of([owner]));
                    Aliases::foreign()
                }
                Object::NamedTuple(..) | Object::Member(_) => {
                    Aliases::foreign().with(&Aliases::of(&owner.parts()))
                }
                _ if among(MEASURES, text) => Aliases::default(),
                _ if !is_data && let Some((all, Some(_))) = owner.as_records() => {
                    Aliases::of(all.array_fields(Some(text)))
                }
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
                _ => Aliases { foreign: text != "T", ..Aliases::of([owner]) },
            });
        }
        found
    }

    fn function_attribute(&mut self, object: &Object, name: &str) -> Aliases {
        let Object::Function(function) = object else { return Aliases::foreign() };
        if among("__defaults__ __kwdefaults__ __closure__", name) || name.is_empty() {
            self.open_function(function);
        }
        if name.is_empty() {
            return self
                .attribute(&Aliases::foreign(), Some(&"__globals__".into()))
                .with(&Aliases::of([object]));
        }
        if name == "__wrapped__" {
            return Aliases::of(
                self.evaluator.functions.originals(function).iter().chain([object]),
            );
        }
        if name == "__annotations__" && self.is_certain_code() {
            // They are not kept, and may be any value that was in sight.
            let values = self.all_variables(function.scope.globals());
            self.escape(&Aliases::of(values.direct.iter().filter(|it| it.born().is_some())));
        }
        if among(LABELS, name) {
            return Aliases::default();
        }
        if name == "cache_clear"
            && self.timing != Timing::Hypothetical
            && let Some(cache) = self.evaluator.functions.cache(function)
        {
            cache.abandon(self.span);
        }
        // What has been stored in its attributes has escaped.
        let leads_to_it = name.is_empty() || name.starts_with('_') || among(DISPATCHING, name);
        Aliases::foreign().with(&Aliases::of(leads_to_it.then_some(object)))
    }

    /// Code has the defaults and the closure of a function, and may change them.
    pub(super) fn open_function(&mut self, function: &Rc<Function>) {
        self.escape_defaults(function);
        self.record(Effect::Patched(Object::Function(function.clone())));
        let frames = function.scope.chain().filter(|it| it.is_call());
        let frames: Vec<_> = frames.map(|it| Object::Namespace(it.clone())).collect();
        self.escape(&Aliases::of(&frames));
    }

    pub(super) fn escape_defaults(&mut self, function: &Function) {
        let known = function.defaults.iter().flatten().flatten();
        self.escape(&Aliases::of(known.chain(&function.unknown_defaults)));
    }

    /// `type(value)`
    pub(super) fn class_of(&mut self, value: &Aliases) -> Aliases {
        let class = |it: &Object| match it {
            Object::NamedTuple(fields, _) => Some(Object::NamedTupleClass(fields.clone())),
            Object::Member(member) => Some(Object::Namespace(member.class.clone())),
            Object::Namespace(it) if it.is_instance() => {
                Some(Object::Namespace(it.own_class().clone()))
            }
            _ => None,
        };
        self.any_class()
            .with(&Aliases::of(&value.direct.iter().filter_map(class).collect::<Vec<_>>()))
    }

    /// An attribute of a module or a class.
    fn member(&mut self, scope: &Scope, name: Option<&Name>) -> Aliases {
        self.release_instance(scope);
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

    /// Binds the class methods among `members`, and for an instance adds each function as a method.
    pub(super) fn bound_to(&mut self, class: &Scope, mut members: Aliases) -> Aliases {
        members.direct.iter_mut().for_each(|it| *it = self.evaluator.bound(class, it.clone()));
        if class.is_instance() {
            let functions = members.direct.iter().filter(|it| matches!(it, Object::Function(_)));
            let bind = |it: &Object| Opaque::BoundMethod(it.clone(), class.clone()).into();
            members.add(&Aliases::of(&Vec::from_iter(functions.map(bind))));
        }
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
            for frame in self.evaluator.frames.clone() {
                found.add(&self.all_variables(&frame).contained());
            }
        }
        found
    }

    /// The result of an operator. It is new, but may hold the items of a list or a tuple.
    pub(in crate::front::consteval) fn operate(&mut self, operands: &Aliases) -> Aliases {
        if operands.is_scalar() {
            return Aliases::default();
        }
        // Containers compare their items too, at any depth.
        let items = self.inside(operands, usize::MAX);
        let is_tuple = |it: &Object| matches!(it, Object::Tuple(_) | Object::NamedTuple(..));
        let may_be_instance = items.foreign || items.direct.iter().any(is_tuple);
        if may_be_instance && self.may_run_method(libraries::is_operator) {
            self.escape(operands);
        }
        items.contained()
    }

    /// Whether an operation on an object that is not tracked may call a method of the project's.
    pub(super) fn may_run_method(&mut self, is_it: impl Fn(&str) -> bool) -> bool {
        self.evaluator.watches.read_set("methods");
        self.is_certain_code() && self.evaluator.escaped.has_method(is_it)
    }
}

/// Removes the results of `globals()` and its kin, and gives their scopes.
pub(super) fn take_variables(value: &mut Aliases) -> Vec<Scope> {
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
