//! Runs imports, in Python's order. Only the compiler's library is read on demand.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::effects::Aliases;
use super::load::library_file;
use super::scope::{Binding, Module};
use super::search::Place;
use super::speculation::merge;
use super::{Evaluator, Object, Result, Scope, external, locate, refuse};
use crate::diagnostic::Diagnostic;
use crate::disk;
use crate::front::syntax::ast::{Import, Name};
use crate::limits;
use crate::source::Span;

impl Evaluator {
    /// Fails if Python surely does. The name is then bound to the reason.
    pub(super) fn run_import(&mut self, import: &Import, scope: &Scope) -> Result<()> {
        let is_star = import.member.as_deref() == Some("*");
        if scope.is_library() && !is_star {
            scope.put(&import.binds(), Some(Binding::Import(Rc::new(import.clone()))));
            return Ok(());
        }
        if !is_star && self.defer(import, scope) {
            return Ok(());
        }
        let value = self.imported_value(import, scope);
        let object = value.clone().unwrap_or_else(Object::unknown);
        if is_star {
            self.import_all(object, import, scope);
        } else {
            self.bind(scope, &import.binds(), Some(object));
        }
        value.map(drop)
    }

    /// What an import binds, or the module that `*` takes from.
    pub(super) fn imported_value(&mut self, import: &Import, scope: &Scope) -> Result<Object> {
        let module = self.import_module(import, scope).map_err(|why| why.or_at(import.span));
        match (module.inspect_err(|_| self.may_raise(true))?, &import.member) {
            (module, Some(member)) if &**member != "*" => {
                self.import_member(&module, member, scope, import.span)
            }
            (module, _) => Ok(module),
        }
    }

    pub(super) fn import_member(
        &mut self,
        module: &Object,
        name: &Name,
        scope: &Scope,
        span: Span,
    ) -> Result<Object> {
        let risks = self.speculation.risks;
        let value = match (module, self.get_attribute(module, name)) {
            (Object::Namespace(of), Err(why)) if of.get("__getattr__").is_none() => {
                self.may_raise(true);
                return Err(why.or_at(span));
            }
            (_, value) => self.or_give_up(value, scope, span, |it| {
                it.attribute(&Aliases::of([module]), Some(name))
            }),
        };
        if self.speculation.risks != risks {
            self.may_raise(true);
        }
        Ok(value)
    }

    /// Runs what an import names. Gives the module that it binds or takes from, which may be unknown.
    pub(super) fn import_module(&mut self, import: &Import, scope: &Scope) -> Result<Object> {
        let is_whole = import.member.is_some() || import.alias.is_some();
        let bound: Name = if is_whole { import.module.clone() } else { import.binds() };
        let place = self.place(import, scope);
        if matches!(place, Place::Missing) && !self.is_lazy() {
            self.import_enclosing_package(import, scope);
        }
        let module = match place {
            Place::Library(dotted) => match self.library_module(&dotted)? {
                Some(module) => return Ok(Object::Namespace(module)),
                None => return refuse(format!("there is no module `{dotted}`")),
            },
            Place::Missing if import.level > 0 => {
                let dots = ".".repeat(import.level as usize);
                return refuse(format!("there is no module `{dots}{}`", import.module));
            }
            Place::Missing | Place::BuiltIn => {
                let member = import.member.as_deref().unwrap_or_default();
                if !external::is_present(&import.module)
                    && !self.has_const_under(&format!("{}.{member}", import.module))
                {
                    self.propagate_escapes();
                    self.may_raise(true);
                }
                return self.external(&bound);
            }
            Place::Disk(root) if self.is_lazy() && is_whole => {
                let module = self.open_alone(&root, import)?;
                import.member.iter().try_for_each(|name| self.import_submodule(&module, name))?;
                Object::Namespace(module)
            }
            Place::Disk(root) => {
                if import.level == 0 {
                    self.refuse_split_package(&root, &import.module, import.span);
                }
                let module = self.import_from(&root, import, &bound);
                self.allow_for_hook(scope);
                module?
            }
            Place::Ambiguous(roots, why) => {
                self.may_raise(true);
                let modules = roots.iter().filter_map(|root| {
                    self.perhaps(&why, |evaluator| evaluator.import_from(root, import, &bound)).ok()
                });
                let aliases = Aliases::of(&modules.collect::<Vec<_>>());
                self.allow_for_hook(scope);
                return Ok(Object::aliasing(why, aliases.with(&Aliases::foreign())));
            }
        };
        Ok(match self.search.hook.clone() {
            Some(why) => Object::aliasing(why, Aliases::foreign().with(&Aliases::of([&module]))),
            None => module,
        })
    }

    /// Python runs the packages of a module before it finds that missing, and they may provide it.
    fn import_enclosing_package(&mut self, import: &Import, scope: &Scope) {
        let why = Diagnostic::at(import.span, "it depends on which package this imports");
        for (end, _) in import.module.rmatch_indices('.') {
            let outer =
                Import { module: import.module[..end].into(), member: None, ..import.clone() };
            if matches!(self.place(&outer, scope), Place::Disk(_) | Place::Ambiguous(..)) {
                _ = self.perhaps(&why, |evaluator| evaluator.import_module(&outer, scope));
                return;
            }
        }
    }

    /// Once the import system has been changed, importing a file of the project's may run any, even again.
    fn allow_for_hook(&mut self, scope: &Scope) {
        if let Some(why) = self.search.hook.clone().filter(|_| !self.search.is_closed) {
            self.give_up(scope, why, |analysis| analysis.anything());
        }
    }

    /// Runs each package on the way from `root` to the import's module, and gives `bound`.
    fn import_from(&mut self, root: &Path, import: &Import, bound: &str) -> Result<Object> {
        let mut module = if import.level > 0 { Some(self.open(root)?) } else { None };
        let (mut folder, mut wanted) = (root.to_owned(), module.clone().map(Object::Namespace));
        for (at, part) in import.module.split_terminator('.').enumerate() {
            let Some(path) = self.search.look_in(&folder, part) else {
                return refuse(format!("there is no module `{}`", import.module));
            };
            let is_top = module.is_none() && disk::is_file(&path) && locate::is_package(root);
            if import.level == 0 && !is_top {
                let parts = Vec::from_iter(import.module.split('.').take(at + 1));
                self.name_module(&path, parts.join("."));
            }
            let inner = if is_top { self.open_outside_package(&path) } else { self.open(&path) }?;
            let package = module.replace(inner.clone());
            if let Some(package) = package.as_ref().filter(|it| it.get(part).is_none()) {
                package.set(&part.into(), Object::Namespace(inner.clone()));
            }
            if at < bound.split('.').count() {
                // `import a.b as c` takes the attribute, which the package may have replaced.
                let attribute =
                    package.filter(|_| import.member.is_none()).and_then(|it| it.value(part));
                wanted = Some(attribute.unwrap_or(Object::Namespace(inner)));
            }
            folder.push(part);
        }
        if let Some((module, member)) = module.zip(import.member.as_ref()) {
            self.import_submodule(&module, member)?;
        }
        wanted.map_or_else(|| refuse("this names no module"), Ok)
    }

    /// Runs the file that `from package import name` means, unless the package has the name.
    pub(super) fn import_submodule(&mut self, package: &Scope, name: &Name) -> Result<()> {
        let Module { folder: Some(folder), is_package: true, .. } = package.module() else {
            return Ok(());
        };
        let is_attribute = matches!(package.get(name), Some(Binding::Value(it)) if !matches!(it, Object::Namespace(_)));
        if is_attribute || &**name == "*" {
            return Ok(());
        }
        let Some(path) = self.search.look_in(folder, name) else { return Ok(()) };
        if let Some(outer) = self.search.name_of(folder) {
            self.name_module(&path, format!("{outer}.{name}"));
        }
        let is_other = |it: &Scope| {
            self.modules.get(&path).is_none_or(|own| !own.as_ref().is_ok_and(|own| own.same(it)))
        };
        match package.get(name) {
            Some(Binding::Value(Object::Namespace(it))) if is_other(&it) => {}
            Some(Binding::Maybe(_, why)) => {
                _ = self.perhaps(&why, |evaluator| evaluator.open(&path))
            }
            // It may answer in the place of the file.
            None if let Some(answer) = package.value("__getattr__") => {
                let why = Diagnostic::in_declaration("its package has a `__getattr__`");
                let module = self.perhaps(&why, |evaluator| evaluator.open(&path))?;
                let aliases = Aliases::of([&Object::Namespace(module), &answer]);
                package.set(name, Object::aliasing(why, aliases.with(&Aliases::foreign())));
            }
            _ => {
                let module = self.open(&path)?;
                if package.get(name).is_none() {
                    package.set(name, Object::Namespace(module));
                }
            }
        }
        Ok(())
    }

    /// A module that only may have run is imported. If what it touched has changed since, it matters
    /// whether it runs now.
    pub(super) fn import_again(&mut self, module: &Scope) {
        let Some(at) = self.tentative.iter().position(|(it, ..)| it.same(module)) else { return };
        let (_, watcher, span) = self.tentative[at];
        if self.watches.is_outdated(watcher) {
            self.tentative.remove(at);
            let why = Diagnostic::at(span, "it depends on when this module is first imported");
            let count = self.reruns.entry(module.born()).or_default();
            *count += 1;
            if *count > limits::REIMPORTS || self.lost.is_some() {
                let message = format!(
                    "{}, which passes the limit of {} choices",
                    why.message,
                    limits::REIMPORTS
                );
                self.lost.get_or_insert(Diagnostic::at(span, message));
                return;
            }
            let again = module.twin();
            for name in ["__file__", "__name__"] {
                again.set(&name.into(), module.value(name).unwrap_or(Object::None));
            }
            self.perhaps(&why, |evaluator| evaluator.run_module(&again));
            let why = Rc::new(why);
            for name in module.names().into_iter().chain(again.names()) {
                if again.get(&name).is_some() || !module.module().is_package {
                    self.put(module, &name, merge(module.get(&name), again.get(&name), &why));
                }
            }
            again.opened().inspect(|why| module.open(Diagnostic::clone(why)));
            // If this import may not run either, the next depends on what has been touched now.
            if let Some(at) = self.tentative.iter().position(|(it, ..)| it.same(&again)) {
                let (_, watcher, _) = self.tentative.remove(at);
                if self.speculation.is_uncertain() {
                    self.tentative.push((module.clone(), watcher, span));
                }
            }
        } else if !self.speculation.is_uncertain() {
            self.tentative.remove(at);
        }
    }

    /// The module of an import in code that isn't run, and the modules that were run for it.
    pub(super) fn import_for_analysis(
        &mut self,
        import: &Import,
        scope: &Scope,
        may_load: bool,
    ) -> (Object, Vec<Scope>) {
        let why = Diagnostic::at(import.span, "it depends on whether this import is run");
        let is_closed = !may_load || self.is_lazy();
        let (before, outer) =
            (self.tentative.len(), std::mem::replace(&mut self.search.is_closed, is_closed));
        let module = self.perhaps(&why, |evaluator| evaluator.import_module(import, scope));
        self.search.is_closed = outer;
        let run = self.tentative.iter().skip(before).map(|(module, ..)| module.clone());
        (module.unwrap_or_else(Object::unknown), run.collect())
    }

    /// Runs the modules that `importlib.import_module` may, and gives them.
    pub(super) fn import_unknown(
        &mut self,
        name: Option<&str>,
        is_relative: bool,
        scope: &Scope,
        span: Span,
    ) -> Vec<Scope> {
        if let Some(name) = name.filter(|name| !name.starts_with('.')) {
            let import = Import { level: 0, module: name.into(), member: None, alias: None, span };
            return self.import_for_analysis(&import, scope, true).1;
        }
        let Some(folder) = scope.module().folder.as_ref().filter(|_| !self.is_lazy()) else {
            return Vec::new();
        };
        let why = Diagnostic::at(span, "it depends on which module this imports");
        let before = self.tentative.len();
        let mut files = self.files_under(folder, span);
        if let Some(home) = self.search.home.clone().filter(|_| !is_relative) {
            let others = self.files_under(&home, span).into_iter();
            files.extend(others.filter(|file| file.parent() == Some(&home)));
        }
        for path in files {
            if !self.modules.contains_key(
                path.parent().filter(|_| path.ends_with("__init__.py")).unwrap_or(&path),
            ) {
                _ = self.perhaps(&why, |evaluator| evaluator.load(&path));
            }
        }
        self.tentative.iter().skip(before).map(|(module, ..)| module.clone()).collect()
    }

    /// `importlib.import_module(name, package)`
    pub(super) fn import_by_name(
        &mut self,
        name: &str,
        package: Option<&str>,
        scope: &Scope,
        span: Span,
    ) -> Result<Object> {
        let module = match (name.strip_prefix('.'), package) {
            (None, _) => name.to_owned(),
            (Some(rest), Some(package)) if !rest.starts_with('.') => format!("{package}.{rest}"),
            _ => return refuse("this relative import is not supported at build time"),
        };
        let (member, alias) = (Some("*".into()), None);
        self.import_module(&Import { level: 0, module: module.into(), member, alias, span }, scope)
    }

    /// The value of an import in the library.
    pub(super) fn follow_library_import(
        &mut self,
        import: &Import,
        scope: &Scope,
    ) -> Result<Object> {
        // `from . import a` in a package's `__init__.py` then means the file.
        scope.put(&import.binds(), None);
        let module = self.import_module(import, scope)?;
        let value = match &import.member {
            Some(member) => self.get_attribute(&module, member)?,
            None => module,
        };
        scope.set(&import.binds(), value.clone());
        Ok(value)
    }

    pub(super) fn is_in_project(&mut self, import: &Import, scope: &Scope) -> bool {
        matches!(self.place(import, scope), Place::Disk(_))
    }

    fn place(&mut self, import: &Import, scope: &Scope) -> Place {
        let Import { level, module, .. } = import;
        let Module { path, folder, is_package, .. } = scope.module();
        let Some(folder) = folder else {
            let mut parts: Vec<_> = path.split('.').filter(|_| *level > 0).collect();
            parts
                .truncate((parts.len() + usize::from(*is_package)).saturating_sub(*level as usize));
            parts.extend(module.split_terminator('.'));
            let dotted = parts.join(".");
            return if library_file(&dotted).is_some() {
                Place::Library(dotted)
            } else {
                Place::BuiltIn
            };
        };
        match *level as usize {
            0 if external::is_provided(module) => Place::BuiltIn,
            0 if external::is_preloaded(module) => Place::Missing,
            0 => self.search_for(module, folder, path.is_empty(), import.span),
            level => {
                let root: Option<PathBuf> = folder.ancestors().nth(level - 1).map(Path::to_owned);
                let root = root.filter(|root| self.search.has(root, module));
                // Python refuses this unless the folder happens to be imported as a package.
                let is_package = |it: &PathBuf| {
                    super::locate::is_package(it) || self.search.name_of(it).is_some()
                };
                if !root.as_ref().is_some_and(is_package) {
                    self.may_raise(true);
                }
                root.map_or(Place::Missing, Place::Disk)
            }
        }
    }
}
