//! What is known of the user's functions beyond their text.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cache::Cache;
use super::{Function, Jit, Object, Scope};
use crate::front::syntax::ast::{Def, Expr, ExprKind, Name, Stmt, StmtKind};
use crate::front::syntax::{Node, walk_deeply};

#[derive(Default)]
pub(super) struct Functions {
    /// Each that has been defined, which also keeps the addresses below from being reused.
    all: Vec<Rc<Function>>,
    /// Those without parameters that have run, such as one that fills a table: their work is done.
    finished: FxHashSet<*const Def>,
    /// The latest result of compiling each.
    compiled: FxHashMap<*const Def, Rc<Function>>,
    /// Those whose `__name__` may not be the one in their text.
    renamed: FxHashSet<*const Def>,
    /// For each wrapper that a project's decorator put around a kernel, it and the kernel.
    wrappers: FxHashMap<*const Function, [Rc<Function>; 2]>,
    /// The names that those may assign outside themselves, and the functions that were searched.
    assigned: FxHashSet<Name>,
    searched: FxHashSet<*const Def>,
    /// What `functools.wraps` has put in `__wrapped__`.
    originals: FxHashMap<*const Def, Vec<Object>>,
    /// Those that `staticmethod` has been given.
    statics: FxHashSet<*const Def>,
    /// How many kernels have been made.
    pub kernels: usize,
    caches: FxHashMap<*const Function, Cache>,
}

impl Function {
    /// A function without defaults.
    pub(super) fn new(def: &Rc<Def>, scope: Scope) -> Self {
        let (defaults, unknown_defaults) = (vec![None; def.params.len()], Vec::new());
        Self { def: def.clone(), scope, defaults, unknown_defaults, jit: Jit::default() }
    }
}

impl Functions {
    pub fn add(&mut self, function: &Rc<Function>) {
        if !function.scope.is_library() {
            self.all.push(function.clone());
            if self.searched.insert(Rc::as_ptr(&function.def)) {
                walk_deeply(&function.def.body, &mut |node| {
                    outer_targets(node, &mut self.assigned)
                });
            }
        }
    }

    /// A quick test that rules out most names without an analysis of all the functions.
    pub fn may_assign(&self, name: &str) -> bool {
        self.assigned.contains(name)
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Those that the program may yet call.
    pub fn unfinished(&self) -> Vec<Rc<Function>> {
        let is_unfinished = |it: &&Rc<Function>| !self.finished.contains(&Rc::as_ptr(&it.def));
        self.all.iter().filter(is_unfinished).cloned().collect()
    }

    /// The one function that `is_it` accepts.
    pub fn only(&self, is_it: impl Fn(&Function) -> bool) -> Option<Rc<Function>> {
        let mut found = self.all.iter().filter(|it| is_it(it));
        found.next().filter(|_| found.next().is_none()).cloned()
    }

    pub fn mark_run(&mut self, function: &Function) {
        if function.def.params.is_empty() {
            self.finished.insert(Rc::as_ptr(&function.def));
        }
    }

    pub fn mark_compiled(&mut self, compiled: &Rc<Function>) {
        self.kernels += usize::from(compiled.jit.launchable);
        self.compiled.insert(Rc::as_ptr(&compiled.def), compiled.clone());
    }

    pub fn is_compiled(&self, function: &Function) -> bool {
        self.compiled.contains_key(&Rc::as_ptr(&function.def))
    }

    /// The kernel that has been made of this very function.
    pub fn launchable(&self, function: &Function) -> Option<Rc<Function>> {
        let is_its =
            |it: &&Rc<Function>| it.scope.chain().nth(1).is_some_and(|it| it.same(&function.scope));
        self.compiled
            .get(&Rc::as_ptr(&function.def))
            .filter(|it| it.jit.launchable)
            .filter(is_its)
            .cloned()
    }

    pub fn mark_static(&mut self, function: &Function) {
        self.statics.insert(Rc::as_ptr(&function.def));
    }

    pub fn is_static(&self, function: &Function) -> bool {
        self.statics.contains(&Rc::as_ptr(&function.def))
    }

    pub fn mark_renamed(&mut self, function: &Function) {
        self.renamed.insert(Rc::as_ptr(&function.def));
    }

    pub fn mark_wrapping(&mut self, wrapper: &Function, original: Object) {
        self.mark_renamed(wrapper);
        self.originals.entry(Rc::as_ptr(&wrapper.def)).or_default().push(original);
    }

    pub fn originals(&self, wrapper: &Function) -> &[Object] {
        self.originals.get(&Rc::as_ptr(&wrapper.def)).map_or(&[], Vec::as_slice)
    }

    pub fn is_renamed(&self, function: &Function) -> bool {
        self.renamed.contains(&Rc::as_ptr(&function.def))
    }

    /// `function` under `functools.lru_cache`.
    pub fn cached(&mut self, function: &Function, limit: Option<usize>) -> Rc<Function> {
        let cached = Rc::new(function.clone());
        self.caches.insert(Rc::as_ptr(&cached), Cache::new(cached.clone(), limit));
        cached
    }

    pub fn cache(&mut self, function: &Rc<Function>) -> Option<&mut Cache> {
        self.caches.get_mut(&Rc::as_ptr(function))
    }

    pub fn mark_wrapper(&mut self, wrapper: &Rc<Function>, kernel: Rc<Function>) {
        self.wrappers.insert(Rc::as_ptr(wrapper), [wrapper.clone(), kernel]);
    }

    pub fn wrapped(&self, wrapper: &Rc<Function>) -> Option<Rc<Function>> {
        self.wrappers.get(&Rc::as_ptr(wrapper)).map(|[_, kernel]| kernel.clone())
    }
}

/// Adds the names by which a node may assign to a variable of another scope.
fn outer_targets(node: Node, names: &mut FxHashSet<Name>) {
    match node {
        Node::Stmt(Stmt { kind: StmtKind::Global(outer) | StmtKind::Nonlocal(outer), .. }) => {
            names.extend(outer.iter().cloned());
        }
        Node::Expr(Expr { kind: ExprKind::Call { args, .. }, .. }) => {
            if let [_, Expr { kind: ExprKind::Str(name), .. }, _] = &args[..] {
                names.insert(name.clone());
            }
        }
        _ => {}
    }
    let mut targets: Vec<_> = node.targets().iter().collect();
    while let Some(target) = targets.pop() {
        match &target.kind {
            ExprKind::Tuple(parts) | ExprKind::List(parts) => targets.extend(parts),
            ExprKind::Starred(part) | ExprKind::Subscript { index: part, .. } => targets.push(part),
            ExprKind::Attribute { name, .. } | ExprKind::Str(name) => {
                _ = names.insert(name.clone())
            }
            _ => {}
        }
    }
}
