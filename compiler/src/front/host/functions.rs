//! What is known of the user's functions beyond their text.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Function, Object, Scope};
use crate::front::syntax::ast::Def;

#[derive(Default)]
pub(super) struct Functions {
    /// Each that has been defined, which also keeps the addresses below from being reused.
    all: Vec<Rc<Function>>,
    /// Those without parameters that have run, such as one that fills a table: their work is done.
    finished: FxHashSet<*const Def>,
    compiled: FxHashSet<*const Def>,
    /// The class of each class method.
    classes: FxHashMap<*const Def, Scope>,
    /// For each wrapper that a project's decorator returned, it and what it wraps.
    wrappers: FxHashMap<*const Function, [Rc<Function>; 2]>,
    /// The arguments and results of each function under `functools.cache`.
    caches: FxHashMap<*const Function, Vec<(Object, Object)>>,
}

impl Functions {
    pub fn add(&mut self, function: &Rc<Function>) {
        if !function.scope.is_library() {
            self.all.push(function.clone());
        }
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Those that the program may yet call.
    pub fn unfinished(&self) -> Vec<Rc<Function>> {
        self.all
            .iter()
            .filter(|it| !self.finished.contains(&Rc::as_ptr(&it.def)))
            .cloned()
            .collect()
    }

    pub fn mark_run(&mut self, function: &Function) {
        if function.def.params.is_empty() {
            self.finished.insert(Rc::as_ptr(&function.def));
        }
    }

    pub fn mark_compiled(&mut self, function: &Function) {
        self.compiled.insert(Rc::as_ptr(&function.def));
    }

    pub fn is_compiled(&self, function: &Function) -> bool {
        self.compiled.contains(&Rc::as_ptr(&function.def))
    }

    pub fn mark_class_method(&mut self, function: &Function, class: &Scope) {
        self.classes.insert(Rc::as_ptr(&function.def), class.clone());
    }

    pub fn class_of(&self, function: &Function) -> Option<&Scope> {
        self.classes.get(&Rc::as_ptr(&function.def))
    }

    pub fn mark_cached(&mut self, function: &Rc<Function>) {
        self.caches.entry(Rc::as_ptr(function)).or_default();
    }

    pub fn cache(&mut self, function: &Rc<Function>) -> Option<&mut Vec<(Object, Object)>> {
        self.caches.get_mut(&Rc::as_ptr(function))
    }

    pub fn mark_replaced(&mut self, original: &Rc<Function>, result: &Rc<Function>) {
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
