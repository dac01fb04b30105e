//! The tables of names of modules, classes and calls.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::path::PathBuf;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::dataclasses::Generated;
use super::enums::Enumeration;
use super::value::{Time, now};
use super::{Evaluator, Object};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{Def, Expr, ExprKind, Import, Name, Stmt, StmtKind, YIELD};
use crate::front::syntax::{Node, local_names, walk};
use crate::source::Span;

#[derive(Clone)]
pub(crate) struct Scope(Rc<Frame>);

struct Frame {
    kind: Kind,
    born: Time,
    /// Whether the body of this module or class is running.
    is_running: Cell<bool>,
    /// Why it may have names besides those in its table.
    opened: RefCell<Option<Rc<Diagnostic>>>,
    parent: Option<Scope>,
    module: Rc<Module>,
    names: RefCell<FxHashMap<Name, Binding>>,
}

pub(super) enum Kind {
    Module,
    Class(Box<Class>),
    Call(Rc<Facts>),
    /// With its targets.
    Comprehension(Vec<Name>),
    /// A function's body that nobody called, whose variables `consts` may set.
    Entered,
    /// The globals of a compiled function, once Numba would have compiled it.
    Frozen,
}

#[derive(Default)]
pub(super) struct Class {
    pub name: Name,
    /// Its statement.
    pub span: Span,
    /// Its ancestors, in the order in which they are searched.
    pub bases: Vec<Scope>,
    /// Whether it is an instance of the first of those.
    pub is_instance: bool,
    pub generated: RefCell<Generated>,
    /// The names that its body annotates, unless that depends on how it runs.
    pub fields: Option<Vec<Name>>,
    pub enumeration: Option<Enumeration>,
    pub outer_names: OuterNames,
    /// The names that its body assigns.
    pub locals: Vec<Name>,
}

/// The names that a body declares `global` and `nonlocal`.
#[derive(Default)]
pub(super) struct OuterNames {
    globals: Vec<Name>,
    nonlocals: Vec<Name>,
}

impl OuterNames {
    pub fn of(body: &[Stmt]) -> Self {
        let mut found = Self::default();
        walk(body, &mut |node| match node {
            Node::Stmt(Stmt { kind: StmtKind::Global(names), .. }) => {
                found.globals.extend_from_slice(names)
            }
            Node::Stmt(Stmt { kind: StmtKind::Nonlocal(names), .. }) => {
                found.nonlocals.extend_from_slice(names)
            }
            _ => {}
        });
        found
    }
}

#[derive(Default)]
pub(super) struct Module {
    /// Its dotted name, from its top package.
    pub path: String,
    /// Where its relative imports start. `None` in the compiler's library.
    pub folder: Option<PathBuf>,
    pub is_package: bool,
    pub body: Vec<Stmt>,
}

#[derive(Clone)]
pub(super) enum Binding {
    Value(Object),
    /// The name is either bound to this or not at all, for this reason.
    Maybe(Object, Rc<Diagnostic>),
    /// An import in the library, which is followed when its name is used.
    Import(Rc<Import>),
}

impl Binding {
    pub fn value(&self) -> Option<&Object> {
        match self {
            Self::Value(value) | Self::Maybe(value, _) => Some(value),
            Self::Import(_) => None,
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Value(a), Self::Value(b)) | (Self::Maybe(a, _), Self::Maybe(b, _)) => {
                a.is_same(b)
            }
            _ => false,
        }
    }

    /// Whether code that may assign to any name of `scope` is taken to leave this one.
    pub fn is_fixed(&self, name: &str, scope: &Scope) -> bool {
        match self.value() {
            Some(Object::External(path)) => !path.contains('.'),
            Some(Object::Member(member)) => member.class.same(scope),
            _ => matches!(name, "__name__" | "__file__"),
        }
    }
}

impl Scope {
    fn new(kind: Kind, parent: Option<Self>, module: Rc<Module>) -> Self {
        let (is_running, opened, names) = Default::default();
        Self(Rc::new(Frame { kind, born: now(), is_running, opened, parent, module, names }))
    }

    pub(super) fn of_module(module: Module) -> Self {
        Self::new(Kind::Module, None, Rc::new(module))
    }

    pub(super) fn inside(parent: &Self, kind: Kind) -> Self {
        Self::new(kind, Some(parent.clone()), parent.0.module.clone())
    }

    /// An empty scope in which this module can run again.
    pub(super) fn twin(&self) -> Self {
        Self::new(Kind::Module, None, self.0.module.clone())
    }

    /// When it was made, which also tells it from all others.
    pub(super) fn born(&self) -> Time {
        self.0.born
    }

    pub(super) fn is_running(&self) -> bool {
        self.0.is_running.get()
    }

    /// Runs the body of this module or class.
    pub(super) fn running<T>(&self, body: impl FnOnce() -> T) -> T {
        self.0.is_running.set(true);
        let result = body();
        self.0.is_running.set(false);
        result
    }

    pub(super) fn open(&self, why: Diagnostic) {
        self.0.opened.borrow_mut().get_or_insert_with(|| Rc::new(why));
    }

    pub(super) fn opened(&self) -> Option<Rc<Diagnostic>> {
        self.0.opened.borrow().clone()
    }

    pub(super) fn is_call(&self) -> bool {
        matches!(self.kind(), Kind::Call(_) | Kind::Comprehension(_))
    }

    /// Where an attribute is looked up: here, and in the ancestors of a class.
    pub(super) fn ancestry(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.class().map_or(&[][..], |class| &class.bases))
    }

    /// Where code in this scope looks `name` up.
    pub(super) fn visible(&self, name: &str) -> impl Iterator<Item = &Self> {
        let is_global = |scope: &Self| match scope.kind() {
            Kind::Call(facts) => facts.globals.iter().any(|it| &**it == name),
            Kind::Class(class) => class.outer_names.globals.iter().any(|it| &**it == name),
            _ => false,
        };
        let deciding = self.chain().find(|scope| is_global(scope) || scope.declares(name));
        let start = if deciding.is_some_and(is_global) { self.globals() } else { self };
        // Before a class has assigned one of its own names, it reads the global.
        let has = |names: &[Name]| names.iter().any(|it| &**it == name);
        let skips =
            self.class().is_some_and(|it| has(&it.locals) && !has(&it.outer_names.nonlocals));
        start.chain().filter(move |scope| !(skips && scope.is_call()))
    }

    /// The scope around a function or a class that is defined here. It doesn't see a class's names.
    pub(super) fn enclosing(&self) -> Self {
        self.chain().find(|scope| scope.class().is_none()).unwrap_or(self).clone()
    }

    pub fn same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn kind(&self) -> &Kind {
        &self.0.kind
    }

    pub(super) fn module(&self) -> &Module {
        &self.0.module
    }

    pub(super) fn is_module(&self) -> bool {
        matches!(self.kind(), Kind::Module)
    }

    pub(super) fn is_library(&self) -> bool {
        self.module().folder.is_none()
    }

    pub(super) fn class(&self) -> Option<&Class> {
        if let Kind::Class(class) = self.kind() { Some(class) } else { None }
    }

    /// This scope and those around it.
    pub(super) fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |scope| scope.0.parent.as_ref())
    }

    pub(super) fn globals(&self) -> &Self {
        self.chain().last().unwrap_or(self)
    }

    /// `name` as code outside this module or class would usually spell it.
    pub(super) fn qualify(&self, name: &str) -> String {
        let module = self.module().path.rsplit('.').next().unwrap_or_default();
        format!("{}.{name}", self.class().map_or(module, |class| &class.name))
    }

    /// Whether `name` is a variable of this call, assigned or not.
    pub(super) fn declares(&self, name: &str) -> bool {
        matches!(self.kind(), Kind::Call(facts) if facts.locals.contains(name))
    }

    /// The scope in which an assignment to `name` takes effect.
    pub(super) fn owner(&self, name: &str) -> &Self {
        let has = |names: &[Name]| names.iter().any(|it| &**it == name);
        let is_variable = |scope: &&Self| {
            scope.declares(name)
                || matches!(scope.kind(), Kind::Entered) && scope.get(name).is_some()
        };
        match self.kind() {
            Kind::Call(facts) if has(&facts.globals) => self.globals(),
            Kind::Class(class) if has(&class.outer_names.globals) => self.globals(),
            Kind::Class(class) if !has(&class.outer_names.nonlocals) => self,
            Kind::Call(_) | Kind::Class(_) => self.chain().find(is_variable).unwrap_or(self),
            Kind::Comprehension(targets) if !has(targets) => {
                self.0.parent.as_ref().map_or(self, |parent| parent.owner(name))
            }
            _ => self,
        }
    }

    pub(super) fn value(&self, name: &str) -> Option<Object> {
        self.0.names.borrow().get(name)?.value().cloned()
    }

    pub(super) fn get(&self, name: &str) -> Option<Binding> {
        self.0.names.borrow().get(name).cloned()
    }

    pub(super) fn put(&self, name: &Name, binding: Option<Binding>) {
        let mut names = self.0.names.borrow_mut();
        match binding {
            Some(binding) => names.insert(name.clone(), binding),
            None => names.remove(name),
        };
    }

    pub(super) fn set(&self, name: &Name, value: Object) {
        self.put(name, Some(Binding::Value(value)));
    }

    pub(super) fn names(&self) -> Vec<Name> {
        let mut names: Vec<_> = self.0.names.borrow().keys().cloned().collect();
        names.sort();
        names
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Scope({})", self.module().path)
    }
}

/// Empties its scopes in the end. They and their functions refer to each other, and an editor's
/// macro server would keep them for ever.
#[derive(Default)]
pub(super) struct Owner(Vec<Scope>);

impl Owner {
    pub fn adopt(&mut self, scope: &Scope) {
        if !self.0.last().is_some_and(|last| last.same(scope)) {
            self.0.push(scope.clone());
        }
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        for scope in &self.0 {
            drop(scope.0.names.take());
            scope.enumeration().inspect(|it| drop((it.members.take(), it.assigned.take())));
        }
    }
}

/// What a function's text says about all its calls.
pub(super) struct Facts {
    /// Keeps its address from being reused.
    pub def: Rc<Def>,
    pub locals: FxHashSet<Name>,
    pub globals: Vec<Name>,
    pub is_generator: bool,
}

impl Evaluator {
    pub(super) fn facts(&mut self, def: &Rc<Def>) -> Rc<Facts> {
        let gather = || {
            let (globals, mut is_generator) = (OuterNames::of(&def.body).globals, false);
            walk(&def.body, &mut |node| {
                is_generator |= matches!(
                    node,
                    Node::Expr(Expr { kind: ExprKind::Unsupported { what: YIELD, .. }, .. })
                );
            });
            Rc::new(Facts { def: def.clone(), locals: local_names(def), globals, is_generator })
        };
        self.facts.entry(Rc::as_ptr(def)).or_insert_with(gather).clone()
    }
}
