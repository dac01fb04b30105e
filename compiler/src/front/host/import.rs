//! Follows imports, once their names are used.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::load::library_file;
use super::names::FAILED_STAR;
use super::scope::{Binding, Module};
use super::{Host, Object, Result, Scope, external, locate, refuse};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{Import, Name};

/// An import statement that has run, though its module may not have been read.
pub(super) struct Pending {
    import: Import,
    /// The folder of the importing module. `None` in the library.
    folder: Option<PathBuf>,
    /// Whether that module is an inline body.
    is_inline: bool,
    value: RefCell<Option<Object>>,
    following: Cell<bool>,
}

/// Where a module is.
enum Place {
    Disk {
        root: PathBuf,
    },
    Library,
    /// chalco provides it.
    BuiltIn,
    Missing,
}

/// Whether an import would succeed.
#[derive(PartialEq)]
pub(super) enum Presence {
    Present,
    Absent,
    Unknown,
}

impl Pending {
    fn new(mut import: Import, scope: &Scope) -> Self {
        if scope.is_library() && import.level > 0 {
            let Module { path, is_package, .. } = scope.module();
            let mut parts: Vec<_> = path.split('.').collect();
            parts.truncate(
                (parts.len() + usize::from(*is_package)).saturating_sub(import.level as usize),
            );
            parts.extend(import.module.split_terminator('.'));
            (import.module, import.level) = (parts.join(".").into(), 0);
        }
        let (folder, is_inline) = (scope.module().folder.clone(), scope.module().path.is_empty());
        Self { import, folder, is_inline, value: RefCell::default(), following: Cell::default() }
    }
}

impl Host {
    pub(super) fn run_import(&mut self, import: &Import, scope: &Scope) -> Result<()> {
        let pending = Rc::new(Pending::new(import.clone(), scope));
        if import.member.as_deref() == Some("*") {
            let outcome = self.import_all(&pending, scope).map_err(|why| why.or_at(import.span));
            return outcome
                .inspect_err(|why| scope.set(&FAILED_STAR.into(), Object::unknown(why.clone())));
        }
        self.pending.push(pending.clone());
        self.bind(scope, &import.binds(), Some(Binding::Import(pending)))
    }

    pub(super) fn import_now(&mut self, import: &Import, scope: &Scope) -> Result<Object> {
        self.follow(&Pending::new(import.clone(), scope))
    }

    pub(super) fn presence(&self, import: &Import, scope: &Scope) -> Presence {
        let member = import.member.as_deref().unwrap_or_default();
        match self.place(&Pending::new(import.clone(), scope)) {
            Place::Missing if import.level > 0 => Presence::Absent,
            Place::Missing if !self.has_const_under(&format!("{}.{member}", import.module)) => {
                Presence::Unknown
            }
            _ => Presence::Present,
        }
    }

    fn import_all(&mut self, star: &Pending, scope: &Scope) -> Result<()> {
        let names = match self.imported_module(star, &star.import.module)? {
            Object::Namespace(module) => match self.own(&module, "__all__")? {
                Some(listed) if listed.check_intact().is_ok() => self
                    .iterate(&listed)?
                    .iter()
                    .map(|name| name.string().cloned())
                    .collect::<Result<_>>()?,
                _ => module.names().into_iter().filter(|name| !name.starts_with('_')).collect(),
            },
            Object::External(path) => self.exports(&path),
            _ => Vec::new(),
        };
        for name in names {
            let import = Import { member: Some(name.clone()), ..star.import.clone() };
            let old = scope.get(&name);
            self.run_import(&import, scope)?;
            if self.state.speculating {
                let why =
                    Diagnostic::at(import.span, format!("this may or may not replace `{name}`"));
                let merged = self.merge(old, scope.get(&name), &why);
                scope.put(&name, merged);
            }
        }
        Ok(())
    }

    /// What `*` takes from a module that is not on disk.
    fn exports(&self, path: &str) -> Vec<Name> {
        let given = self.request.consts.iter().filter_map(|(name, _)| name.rsplit_once('.'));
        let given = given.filter(|&(module, _)| module == path).map(|(_, name)| name);
        external::exports(path).into_iter().chain(given).map(Name::from).collect()
    }

    /// The value that an import binds, which may be unknown.
    pub(super) fn follow(&mut self, pending: &Pending) -> Result<Object> {
        if let Some(value) = &*pending.value.borrow() {
            return Ok(value.clone());
        }
        let import = &pending.import;
        if pending.following.replace(true) {
            let message =
                format!("`{}` is imported in a circle, and never defined", import.binds());
            return Err(Diagnostic::at(import.span, message));
        }
        let value = match (&import.member, &import.alias) {
            (Some(member), _) => self
                .imported_module(pending, &import.module)
                .and_then(|module| self.member(&module, member)),
            (None, Some(_)) => self.imported_module(pending, &import.module),
            (None, None) => self.imported_module(pending, &import.binds()),
        };
        pending.following.set(false);
        let value = value.map_err(|why| why.or_at(import.span))?;
        pending.value.replace(Some(value.clone()));
        Ok(value)
    }

    /// The module `dotted`, which is the import's own or its top package.
    fn imported_module(&mut self, pending: &Pending, dotted: &str) -> Result<Object> {
        let module = match self.place(pending) {
            Place::Disk { root } => {
                locate::under(&root, dotted).map(|path| self.open(&path)).transpose()?
            }
            Place::Library => self.library_module(dotted)?,
            Place::Missing if pending.import.level > 0 => None,
            Place::BuiltIn | Place::Missing => return self.external(dotted),
        };
        let dots = ".".repeat(pending.import.level as usize);
        module.map_or_else(
            || refuse(format!("there is no module `{dots}{dotted}`")),
            |it| Ok(Object::Namespace(it)),
        )
    }

    fn place(&self, pending: &Pending) -> Place {
        let Import { level, module, .. } = &pending.import;
        let Some(folder) = &pending.folder else {
            return if library_file(module).is_some() { Place::Library } else { Place::BuiltIn };
        };
        let root = match *level as usize {
            0 if external::is_provided(module) => return Place::BuiltIn,
            0 => locate::root_of(folder, pending.is_inline.then_some(&*self.request.root), module),
            level => (folder.ancestors().nth(level - 1))
                .filter(|root| locate::under(root, module).is_some())
                .map(Path::to_owned),
        };
        root.map_or(Place::Missing, |root| Place::Disk { root })
    }

    /// An attribute of a module or class, which may be unknown.
    pub(super) fn member(&mut self, owner: &Object, name: &str) -> Result<Object> {
        let scope = match owner {
            Object::Namespace(scope) => scope,
            Object::External(path) => return self.external(&format!("{path}.{name}")),
            other => return other.is_not("a module"),
        };
        if let Some(value) = self.inherited(scope, name)? {
            self.share(&value);
            return Ok(value);
        }
        let module = scope.module();
        match &module.folder {
            None => {
                if let Some(inner) = self.library_module(&format!("{}.{name}", module.path))? {
                    return Ok(Object::Namespace(inner));
                }
            }
            Some(folder) if module.is_package && scope.is_module() => {
                if let Some(path) = locate::under(folder, name) {
                    return self.open(&path).map(Object::Namespace);
                }
            }
            _ => {}
        }
        let error = Diagnostic::in_declaration(format!("`{}` is not defined", scope.qualify(name)));
        let known = if self.state.peeking { Vec::new() } else { scope.names() };
        Err(error.suggest(name, known.iter().map(|name| &**name)))
    }

    fn inherited(&mut self, scope: &Scope, name: &str) -> Result<Option<Object>> {
        // `from . import a` in a package's `__init__.py` means the file.
        if matches!(scope.get(name), Some(Binding::Import(import)) if import.following.get()) {
            return Ok(None);
        }
        let bases = scope.class().map_or(&[][..], |class| &class.bases);
        for scope in std::iter::once(scope).chain(bases) {
            if let Some(value) = self.own(scope, name)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    fn share(&mut self, value: &Object) {
        let is_new = |it: &Object| self.memory_of(it).is_none_or(|at| !self.shared.contains(&at));
        let found: Vec<_> =
            value.reachable(is_new).iter().filter_map(|it| self.memory_of(it)).collect();
        self.shared.extend(found);
    }

    /// Follows the imports that have run, so that they see the values from before a change.
    fn catch_up(&mut self) {
        while !self.pending.is_empty() {
            for pending in std::mem::take(&mut self.pending) {
                // One that fails is reported if its name is used.
                let _ = self.afresh(|host| host.follow(&pending));
            }
        }
    }

    pub(super) fn before_rebinding(&mut self, scope: &Scope) {
        let is_main = self.main.as_ref().is_some_and(|main| main.same(scope.globals()));
        if !is_main && (scope.is_module() || scope.class().is_some()) {
            self.catch_up();
        }
    }

    pub(super) fn before_changing(&mut self, object: &Object) {
        if self.memory_of(object).is_some_and(|address| self.shared.contains(&address)) {
            self.catch_up();
        }
    }
}
