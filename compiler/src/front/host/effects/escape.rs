//! What unknown code can reach.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Aliases, Analysis, Effect, Timing};
use crate::diagnostic::Diagnostic;
use crate::front::host::value::Opaque;
use crate::front::host::watch::Watcher;
use crate::front::host::{Function, Host, Object, Scope};
use crate::front::syntax::ast::{Def, Name};
use crate::source::Span;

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
pub(in crate::front::host) struct Escaped {
    /// Each root, with where it escaped, by the watcher of what its analysis has read.
    roots: FxHashMap<Watcher, (Root, Span)>,
    seen: FxHashSet<(u64, u64)>,
    /// The classes that may have instances.
    classes: Vec<Object>,
    /// The names of the methods that such instances may have.
    methods: FxHashSet<Name>,
}

impl Escaped {
    pub(super) fn has_method(&self, is_it: impl Fn(&str) -> bool) -> bool {
        self.methods.iter().any(|name| is_it(name))
    }

    pub fn has_method_named(&self, name: &str) -> bool {
        self.methods.contains(name)
    }
}

impl Analysis<'_> {
    /// Code that can't be seen gets this value: it may keep, change or call all that is in it.
    pub(in crate::front::host) fn escape(&mut self, value: &Aliases) {
        let mut pending: Vec<_> = value.objects().cloned().collect();
        while let Some(object) = pending.pop() {
            let Some(identity) = object.identity() else { continue };
            if self.escaped.insert(identity, object.clone()).is_some() || !self.step(1) {
                continue;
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
                (Object::External(path), _) if &**path != "builtins" => self.escape_external(path),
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

    /// The value is stored by index, perhaps in an array, which copies it, and perhaps in a list.
    pub(super) fn store(&mut self, value: &Aliases) {
        if self.timing != Timing::Hypothetical {
            self.keep(value);
        }
    }

    /// The class may have an instance.
    pub(in crate::front::host) fn expose(&mut self, class: &Scope) {
        if self.add_root(Root::Instance(class.clone()), (class.born(), 2)) {
            let escaped = &mut self.host.escaped;
            escaped.classes.extend(class.ancestry().map(|it| Object::Namespace(it.clone())));
            escaped.methods.extend(class.ancestry().flat_map(Scope::names));
            self.host.watches.changed_set("classes");
        }
    }

    /// A function that code which isn't run defines, and that may be called later.
    pub(super) fn escape_definition(&mut self, def: &Rc<Def>) {
        let key = (Rc::as_ptr(def).addr() as u64, self.frame.scope.born() + 3);
        let function = Function::new(def, self.frame.scope.enclosing());
        if self.add_root(Root::Function(Rc::new(function)), key) {
            self.host.escaped.methods.extend(self.frame.in_class.then(|| def.name.clone()));
        }
    }

    fn add_root(&mut self, root: Root, key: (u64, u64)) -> bool {
        let is_new = self.timing != Timing::Hypothetical && self.host.escaped.seen.insert(key);
        if is_new {
            let watcher = self.host.watches.outdated_watcher();
            self.host.escaped.roots.insert(watcher, (root, self.span));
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
        self.host.watches.read_set("classes");
        let classes =
            if self.timing == Timing::Hypothetical { &[][..] } else { &self.host.escaped.classes };
        Aliases::foreign().with(&Aliases::of(classes))
    }

    pub(super) fn any_module(&mut self) -> Aliases {
        if self.timing == Timing::Hypothetical {
            return Aliases::foreign();
        }
        self.host.watches.read_set("modules");
        let modules: Vec<_> =
            self.host.user_modules().map(|it| Object::Namespace(it.clone())).collect();
        Aliases::foreign().with(&Aliases::of(&modules))
    }

    /// Any module, or any class at the top of one.
    pub(super) fn any_namespace(&mut self) -> Aliases {
        let modules = self.any_module();
        let members = self.attribute(&modules, None);
        let is_namespace = |it: &&Object| matches!(it, Object::Namespace(_));
        modules.with(&Aliases::of(members.direct.iter().filter(is_namespace)))
    }

    /// Python code that can't be read runs, as by `exec`.
    pub(super) fn anything(&mut self) -> Aliases {
        if self.timing != Timing::Hypothetical {
            let everything = self.any_module().with(&self.all_locals());
            self.escape(&everything);
            self.assign_any(&self.frame.scope.clone());
            self.record(Effect::SearchPath);
        }
        Aliases::foreign()
    }

    fn root(&mut self, root: &Root) {
        let (Root::Instance(scope) | Root::Namespace(scope)) = root else {
            if let Root::Function(function) = root {
                let returned = self.call_function(function, &[]);
                self.escape(&returned);
            }
            return;
        };
        for owner in scope.ancestry() {
            let values = self.all_variables(owner);
            let values = self.bound_to(scope, values);
            // A class method is called with its class, which doesn't escape by that.
            let is_method = |it: &Object| matches!(it.opaque(), Some(Opaque::BoundMethod(..)));
            let (methods, direct) = values.direct.into_iter().partition(is_method);
            self.escape(&Aliases { direct, held: values.held, foreign: true });
            let returned = self.call(&Aliases { direct: methods, ..Aliases::default() }, &[]);
            self.escape(&returned);
        }
        if let Root::Namespace(_) = root {
            self.assign_any(scope);
            scope.class().inspect(|_| self.expose(scope));
        }
    }
}

impl Host {
    /// Takes account of unknown code using what has escaped, as far as that has new effects.
    pub(in crate::front::host) fn settle(&mut self) {
        while let Some(watcher) = self.watches.next_outdated() {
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
            self.watching(watcher, |host| {
                let mut analysis = Analysis::new(host, scope, Timing::Escaped, span);
                analysis.solve(|analysis| {
                    analysis.root(&root);
                    Aliases::default()
                });
                analysis.commit(&Diagnostic::at(span, message));
            });
        }
    }
}
