//! The tables of names of modules, classes and calls.

use std::cell::{OnceCell, RefCell};
use std::fmt;
use std::path::PathBuf;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::import::Pending;
use super::{Host, Object};
use crate::front::syntax::ast::{Def, Expr, ExprKind, Name, Stmt, StmtKind, YIELD};
use crate::front::syntax::{Node, local_names, walk};

#[derive(Clone)]
pub(crate) struct Scope(Rc<Frame>);

struct Frame {
    kind: Kind,
    parent: Option<Scope>,
    module: Rc<Module>,
    names: RefCell<FxHashMap<Name, Binding>>,
}

pub(super) enum Kind {
    Module,
    Class(Class),
    Call(Rc<Facts>),
    Comprehension,
    /// A function's body that nobody called, whose variables `consts` may set.
    Entered,
    /// The globals of a compiled function, once Numba would have compiled it.
    Frozen,
}

pub(super) struct Class {
    pub name: Name,
    pub bases: Vec<Scope>,
    /// Set for an enum.
    pub members: OnceCell<Vec<Object>>,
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
    Import(Rc<Pending>),
}

impl Scope {
    pub(super) fn of_module(module: Module) -> Self {
        let module = Rc::new(module);
        Self(Rc::new(Frame { kind: Kind::Module, parent: None, module, names: RefCell::default() }))
    }

    pub(super) fn inside(parent: &Self, kind: Kind) -> Self {
        let (module, parent) = (parent.0.module.clone(), Some(parent.clone()));
        Self(Rc::new(Frame { kind, parent, module, names: RefCell::default() }))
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
        match self.kind() {
            Kind::Call(facts) if facts.globals.iter().any(|global| &**global == name) => {
                self.globals()
            }
            Kind::Call(_) => self.chain().find(|scope| scope.declares(name)).unwrap_or(self),
            _ => self,
        }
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
        self.0.iter().for_each(|scope| drop(scope.0.names.take()));
    }
}

/// What a function's text says about all its calls.
pub(super) struct Facts {
    pub def: Rc<Def>,
    pub locals: FxHashSet<Name>,
    pub globals: Vec<Name>,
    pub is_generator: bool,
}

impl Host {
    pub(super) fn facts(&mut self, def: &Rc<Def>) -> Rc<Facts> {
        let gather = || {
            let (mut globals, mut is_generator) = (Vec::new(), false);
            walk(&def.body, &mut |node| match node {
                Node::Stmt(Stmt { kind: StmtKind::Global(names), .. }) => {
                    globals.extend_from_slice(names)
                }
                Node::Expr(Expr { kind: ExprKind::Unsupported { what: YIELD, .. }, .. }) => {
                    is_generator = true;
                }
                _ => {}
            });
            Rc::new(Facts { def: def.clone(), locals: local_names(def), globals, is_generator })
        };
        self.facts.entry(Rc::as_ptr(def)).or_insert_with(gather).clone()
    }
}
