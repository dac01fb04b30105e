//! What unknown code can reach.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Aliases, Analysis, Effect, Timing};
use crate::diagnostic::Diagnostic;
use crate::front::consteval::value::Opaque;
use crate::front::consteval::watch::Watcher;
use crate::front::consteval::words::among;
use crate::front::consteval::{Evaluator, Function, Object, Scope};
use crate::front::syntax::ast::{Def, Name};
use crate::source::Span;

/// Stands for the name of a method that is not known.
pub(super) const ANY_NAME: &str = "*";

/// A way for unknown code to have effects at any later time.
#[derive(Clone)]
enum Root {
    /// It may call the function.
    Function(Rc<Function>),
    /// It has an instance of the class, so it may call its methods and change what it holds.
    Instance(Scope),
    /// It has the module or the class itself, so it may also set its attributes.
    Namespace(Scope),
}

#[derive(Default)]
pub(in crate::front::consteval) struct Escaped {
    /// Each root, with where it escaped, by the watcher of what its analysis has read.
    roots: FxHashMap<Watcher, (Root, Span)>,
    seen: FxHashSet<(u64, u64)>,
    /// The classes that may have instances.
    classes: Vec<Object>,
    /// The names of the methods that such instances may have.
    methods: FxHashSet<Name>,
    /// What has escaped and has attributes that decide what it does.
    patchable: Vec<Object>,
    /// What may be inside a dict that is not tracked. An array would keep that dict, not copy it.
    pub(super) in_dicts: FxHashSet<u64>,
    /// Whether unknown code has the means to get the class of an instance.
    pub(super) opens_classes: bool,
    /// Whether it has Numba's means to replace a function.
    pub(super) overloads: bool,
    /// Whether a function that has escaped may raise `ImportError`.
    pub(super) may_import: bool,
}

impl Escaped {
    pub(super) fn has_method(&self, is_it: impl Fn(&str) -> bool) -> bool {
        self.methods.iter().any(|name| &**name == ANY_NAME || is_it(name))
    }

    pub fn has_method_named(&self, name: &str) -> bool {
        [name, ANY_NAME, "__getattr__", "__getattribute__"]
            .iter()
            .any(|it| self.methods.contains(*it))
    }
}

impl Analysis<'_> {
    /// Code that can't be seen gets this value: it may keep, change or call all that is in it.
    pub(in crate::front::consteval) fn escape(&mut self, value: &Aliases) {
        let mut pending: Vec<_> = value.objects().cloned().collect();
        while let Some(object) = pending.pop() {
            let Some(identity) = object.identity() else { continue };
            if self.escaped.insert(identity, object.clone()).is_some() || !self.step(1) {
                continue;
            }
            let is_patchable = matches!(
                object,
                Object::Function(_)
                    | Object::NamedTupleClass(_)
                    | Object::Member(_)
                    | Object::External(_)
            ) || matches!(object.opaque(), Some(Opaque::Partial(..)));
            if is_patchable
                && self.timing != Timing::Hypothetical
                && self.evaluator.escaped.seen.insert((identity, u64::MAX))
            {
                self.evaluator.escaped.patchable.push(object.clone());
                // Functions escape often, and few stores can affect them, so they are watched apart.
                match &object {
                    Object::Function(_) => {
                        self.evaluator.watches.changed_set("patchable functions")
                    }
                    Object::External(path) if !matches!(&**path, "math" | "cmath") => {}
                    _ => self.evaluator.watches.changed_set("patchable"),
                }
            }
            match (&object, object.opaque()) {
                (Object::Function(function), _) if self.timing == Timing::Hypothetical => {
                    self.call_function(function, &[]);
                }
                (Object::Function(function), _) => {
                    self.add_root(Root::Function(function.clone()), (identity, 0));
                }
                (Object::Namespace(scope), _) | (_, Some(Opaque::Variables(scope))) => {
                    self.add_root(Root::Namespace(scope.clone()), (scope.born(), 1));
                }
                (Object::External(path), _) => self.escape_external(path),
                _ => {
                    let one = Aliases::of([&object]);
                    self.start_iterators(&one);
                    if object.born().is_some() {
                        self.record(Effect::Contents(object.clone()));
                    }
                    self.step(object.length().unwrap_or(0).min(1 << 20) / 16);
                    pending.extend(object.parts());
                }
            }
        }
    }

    /// The value is put where it is not tracked, such as in an instance.
    pub(super) fn keep(&mut self, value: &Aliases) {
        if !self.frame.is_compiled {
            self.escape(value);
        }
    }

    /// Notes that this container is a dict.
    pub(super) fn note_dict(&mut self, container: Aliases) -> Aliases {
        self.evaluator.escaped.in_dicts.extend(container.objects().filter_map(Object::identity));
        container
    }

    /// The value is stored by index, perhaps in an array, which copies it, and perhaps in a list.
    pub(super) fn store(&mut self, value: &Aliases) {
        if self.timing != Timing::Hypothetical {
            self.keep(value);
        }
    }

    /// An object that is not tracked may have a function of the project's as this attribute.
    pub(super) fn add_method(&mut self, name: &str) {
        if self.timing != Timing::Hypothetical && self.evaluator.escaped.methods.insert(name.into())
        {
            self.evaluator.watches.changed_set("methods");
        }
    }

    /// The attribute `name` of an object that is not tracked changes. It may be one that has escaped.
    pub(super) fn patch_escaped(&mut self, name: &str) {
        if self.timing == Timing::Hypothetical {
            return;
        }
        let of_function = among("__defaults__ __kwdefaults__ __code__ __closure__ py_func", name);
        if of_function {
            self.evaluator.watches.read_set("patchable functions");
        }
        self.evaluator.watches.read_set("patchable");
        self.step(self.evaluator.escaped.patchable.len() / 64);
        let is_affected = |object: &&Object| match object {
            Object::Function(_) => of_function,
            Object::NamedTupleClass(fields) => {
                name.starts_with("__") || fields.iter().any(|it| &**it == name)
            }
            Object::Member(_) => matches!(name, "_value_" | "_name_"),
            Object::External(path) => matches!(&**path, "math" | "cmath"),
            _ => name == "keywords",
        };
        let affected: Vec<_> =
            self.evaluator.escaped.patchable.iter().filter(is_affected).cloned().collect();
        for object in affected {
            match &object {
                Object::External(path) => {
                    self.record(Effect::Patched(Object::External(format!("{path}.{name}").into())))
                }
                Object::Function(function) => self.open_function(function),
                _ => self.record(Effect::Patched(object)),
            }
        }
    }

    /// The class may have an instance.
    pub(in crate::front::consteval) fn expose(&mut self, class: &Scope) {
        self.release_instance(class);
        let class = class.own_class();
        if self.add_root(Root::Instance(class.clone()), (class.born(), 2)) {
            let escaped = &mut self.evaluator.escaped;
            escaped.classes.extend(class.ancestry().map(|it| Object::Namespace(it.clone())));
            self.evaluator.watches.changed_set("classes");
            class.ancestry().flat_map(Scope::names).for_each(|name| self.add_method(&name));
        }
    }

    /// Code that isn't run uses `scope`. If that is an instance, it may run any of its methods.
    pub(super) fn release_instance(&mut self, scope: &Scope) {
        if scope.is_instance() {
            self.escape(&Aliases::of([&Object::Namespace(scope.clone())]));
        }
    }

    /// A function that code which isn't run defines, and that may be called later.
    pub(super) fn escape_definition(&mut self, def: &Rc<Def>) {
        let key = (Rc::as_ptr(def).addr() as u64, self.frame.scope.born() + 3);
        let function = Function::new(def, self.frame.scope.enclosing());
        if self.add_root(Root::Function(Rc::new(function)), key) && self.frame.in_class {
            self.add_method(&def.name);
        }
    }

    fn add_root(&mut self, root: Root, key: (u64, u64)) -> bool {
        let is_new = self.timing != Timing::Hypothetical && self.evaluator.escaped.seen.insert(key);
        if is_new {
            let watcher = self.evaluator.watches.outdated_watcher();
            self.evaluator.escaped.roots.insert(watcher, (root, self.span));
        }
        is_new
    }

    /// Code that isn't run has these values, so it may draw from the iterators among them.
    pub(super) fn start_iterators(&mut self, value: &Aliases) {
        for object in &value.direct {
            if let Some(Opaque::Lazy(lazy)) = object.opaque()
                && self.timing != Timing::Hypothetical
                && let Some(function) = lazy.abandon()
            {
                let sources = Aliases::of(&lazy.sources);
                let items = self.inside(&sources, 1);
                self.escape(&items.with(&Aliases::of([function])));
            }
        }
    }

    /// `type(value)`, which only matters if it is a class of the project's.
    pub(super) fn any_class(&mut self) -> Aliases {
        self.evaluator.watches.read_set("classes");
        let classes = if self.timing == Timing::Hypothetical {
            &[][..]
        } else {
            &self.evaluator.escaped.classes
        };
        Aliases::foreign().with(&Aliases::of(classes))
    }

    pub(super) fn any_module(&mut self) -> Aliases {
        if self.timing == Timing::Hypothetical {
            return Aliases::foreign();
        }
        self.evaluator.watches.read_set("modules");
        let (own, is_lazy) = (self.frame.scope.globals(), self.evaluator.is_lazy());
        let modules = self.evaluator.user_modules().filter(|it| !is_lazy || it.same(own));
        let modules: Vec<_> = modules.map(|it| Object::Namespace(it.clone())).collect();
        let math = Object::External("math".into());
        Aliases::foreign().with(&Aliases::of(modules.iter().chain([&math])))
    }

    /// Any module, or any class at the top of one.
    pub(super) fn any_namespace(&mut self) -> Aliases {
        let modules = self.any_module();
        let members = self.attribute(&modules, None);
        let is_namespace = |it: &&Object| matches!(it, Object::Namespace(_));
        modules.with(&Aliases::of(members.direct.iter().filter(is_namespace)))
    }

    /// Python code that can't be read runs, as by `exec`.
    pub(in crate::front::consteval) fn anything(&mut self) -> Aliases {
        if self.timing != Timing::Hypothetical {
            let everything = self.any_module().with(&self.all_locals());
            self.escape(&everything);
            self.assign_any(&self.frame.scope.clone());
            self.record(Effect::SearchPath);
            // It may import a module, and patch it before anything else does.
            self.record(Effect::ImportHook);
        }
        Aliases::foreign()
    }

    fn root(&mut self, root: &Root) {
        let (Root::Instance(scope) | Root::Namespace(scope)) = root else {
            if let Root::Function(function) = root {
                let returned = self.call_function(function, &[]);
                self.escape(&returned);
                self.evaluator.watches.read_set("means");
                if self.evaluator.escaped.overloads {
                    self.record(Effect::Patched(Object::Function(function.clone())));
                }
            }
            return;
        };
        self.evaluator.watches.read_set("means");
        for owner in scope.ancestry() {
            owner.names().iter().for_each(|name| self.add_method(name));
            let values = self.all_variables(owner);
            let values = self.bound_to(scope, values);
            // A class method is called with its class, which doesn't escape by that.
            let is_method = |it: &Object| matches!(it.opaque(), Some(Opaque::BoundMethod(..)));
            let (methods, direct) = values.direct.into_iter().partition(is_method);
            self.escape(&Aliases { direct, held: values.held, foreign: true });
            let returned = self.call(&Aliases { direct: methods, ..Aliases::default() }, &[]);
            self.escape(&returned);
        }
        let gets_class = scope.ancestry().any(|it| it.get("__new__").is_some());
        if matches!(root, Root::Namespace(_)) || gets_class || self.evaluator.escaped.opens_classes
        {
            self.assign_any(scope);
            scope.class().inspect(|_| self.expose(scope));
        }
    }
}

impl Evaluator {
    /// Takes account of unknown code using what has escaped, as far as that has new effects.
    pub(in crate::front::consteval) fn propagate_escapes(&mut self) {
        while let Some(watcher) = self.watches.next_outdated().filter(|_| self.lost.is_none()) {
            let Some((root, span)) = self.escaped.roots.get(&watcher).cloned() else { continue };
            let (scope, message) = match &root {
                Root::Function(it) => {
                    (&it.scope, format!("`{}` may be called from here", it.def.name))
                }
                Root::Instance(class) => {
                    (class, "an instance of its class may be made here".into())
                }
                Root::Namespace(it) => {
                    (it, "code that can't be followed gets its scope here".into())
                }
            };
            if scope.is_library() {
                continue;
            }
            self.watching(watcher, |evaluator| {
                let mut analysis = Analysis::new(evaluator, scope, Timing::Escaped, span);
                analysis.evaluator.analysed += 100;
                analysis.solve(|analysis| {
                    analysis.root(&root);
                    Aliases::default()
                });
                analysis.evaluator.escaped.may_import |= analysis.may_import;
                analysis.commit(&Diagnostic::at(span, message));
            });
        }
    }
}
