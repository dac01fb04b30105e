//! Lazy imports, for a package whose import can't be followed.
//!
//! With them the user vouches that no module changes another's values. So a module may run on its
//! own, whenever a name from it is first used, and its packages need not run at all.

use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::scope::Kind;
use super::value::Opaque;
use super::{Evaluator, Object, Result, Scope, refuse};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{Import, Stmt, StmtKind};
use crate::front::syntax::{Node, walk};

/// The imports that have been put off, by the unknown values that stand for them.
#[derive(Default)]
pub(super) struct Deferred(FxHashMap<*const Opaque, Pending>);

struct Pending {
    /// Keeps its address from being reused.
    _stand_in: Rc<Opaque>,
    import: Import,
    scope: Scope,
    value: Option<Object>,
    /// Whether effect analysis has met it, and so has missed what is done to it.
    is_missed: bool,
}

impl Deferred {
    fn key(&self, object: &Object) -> Option<*const Opaque> {
        let Object::Opaque(opaque) = object else { return None };
        Some(Rc::as_ptr(opaque)).filter(|key| self.0.contains_key(key))
    }

    pub fn has(&self, object: &Object) -> bool {
        self.key(object).is_some()
    }
}

impl Evaluator {
    pub(super) fn is_lazy(&self) -> bool {
        self.request.options.lazy_imports
    }

    /// Whether the kernel's module is Triton's, and other modules may have changed all of it.
    pub fn needs_lazy_imports(&self) -> bool {
        let Some(main) = self.main.as_ref().filter(|_| !self.is_lazy()) else { return false };
        let is_lost = self.lost.is_some() || self.search.hook.is_some() || main.opened().is_some();
        is_lost && self.user_modules().count() > 1 && self.uses_triton()
    }

    /// Whether the kernel's module imports Triton, perhaps through another.
    pub fn uses_triton(&self) -> bool {
        let is_tritons =
            |import: &Import| import.module.starts_with("triton") || &*import.binds() == "tl";
        let mut found = false;
        walk(self.main.as_ref().map_or(&[], |main| &main.module().body), &mut |node| {
            if let Node::Stmt(Stmt { kind: StmtKind::Import(all), .. }) = node {
                found |= all.iter().any(is_tritons);
            }
        });
        found
    }

    /// Binds the name of an import of the project's without running that, if it may.
    pub(super) fn defer(&mut self, import: &Import, scope: &Scope) -> bool {
        let may = self.is_lazy()
            && matches!(scope.kind(), Kind::Module)
            && !self.speculation.is_active()
            && (import.member.is_some() || import.alias.is_some())
            && self.is_in_project(import, scope);
        if may
            && let Object::Opaque(stand_in) =
                Object::unknown(Diagnostic::at(import.span, "this import has not been followed"))
        {
            self.bind(scope, &import.binds(), Some(Object::Opaque(stand_in.clone())));
            let (key, import, scope) = (Rc::as_ptr(&stand_in), import.clone(), scope.clone());
            self.deferred.0.insert(
                key,
                Pending { _stand_in: stand_in, import, scope, value: None, is_missed: false },
            );
        }
        may
    }

    /// What `object` stands for. Effect analysis reads no module for it.
    pub(super) fn follow(&mut self, object: &Object) -> Option<Object> {
        let key = self.deferred.key(object)?;
        let pending = self.deferred.0.get_mut(&key)?;
        if pending.value.is_some() || self.state.is_analysing {
            pending.is_missed |= pending.value.is_none();
            return pending.value.clone();
        }
        // A circle of imports ends here.
        let (import, scope) = (pending.import.clone(), pending.scope.clone());
        pending.value = Some(Object::unknown(Diagnostic::at(import.span, "this imports itself")));
        // In `from . import a` in a package, `a` is the file.
        let own = scope.get(&import.binds());
        scope.put(&import.binds(), None);
        let value = self.on_its_own(|it| it.imported_value(&import, &scope));
        scope.put(&import.binds(), own);
        let value = value.unwrap_or_else(Object::unknown);
        let pending = self.deferred.0.get_mut(&key)?;
        pending.value = Some(value.clone());
        let mut changeable = value.reachable(|_| true);
        changeable.retain(|it| pending.is_missed && it.born().is_some());
        if !changeable.is_empty() {
            let why = Diagnostic::at(import.span, "code that can't be run uses it");
            self.let_escape(&changeable, &scope, why);
        }
        self.forecast = Default::default();
        Some(value)
    }

    /// Does `work` whether or not Python comes to the present point.
    pub(super) fn on_its_own<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (start, outer) = (super::value::now(), std::mem::take(&mut self.speculation));
        let result = work(self);
        self.speculation = outer;
        self.speculation.make_lasting(start);
        result
    }

    /// The module that an import takes from, without running the packages above it.
    pub(super) fn open_alone(&mut self, root: &Path, import: &Import) -> Result<Scope> {
        let mut path = root.to_owned();
        for part in import.module.split_terminator('.') {
            match self.search.look_in(&path, part) {
                Some(inner) => path = inner,
                None => return refuse(format!("there is no module `{}`", import.module)),
            }
        }
        self.open(&path)
    }
}
