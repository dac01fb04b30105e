//! Reads a module, from a file or from the library, and runs it once.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::exec::Flow;
use super::scope::{Binding, Module};
use super::value::now;
use super::{Evaluator, Object, Result, Scope, dtype, library, locate};
use crate::diagnostic::{Category, Diagnostic};
use crate::disk;
use crate::front::syntax::ast::Name;
use crate::front::syntax::{decode, parse_module};
use crate::source::{Origin, Span};

/// Ends the key of a module that is imported without its package.
const OUTSIDE: &str = "<outside>";

impl Evaluator {
    /// In the order in which they were read.
    pub(super) fn user_modules(&self) -> impl Iterator<Item = &Scope> {
        let mut all: Vec<_> =
            self.modules.values().flatten().filter(|it| !it.is_library()).collect();
        all.sort_by_key(|scope| scope.born());
        all.into_iter()
    }

    /// `sys.modules[name]`
    pub(super) fn loaded_module(&self, name: &str) -> Result<Object> {
        let mut named = self.user_modules().filter(|module| module.module().path == name);
        match (named.next(), named.next(), &self.search.hook) {
            (Some(module), None, None) if module.is_running() => {
                Ok(Object::Namespace(module.clone()))
            }
            _ => super::refuse("`sys.modules` can't be worked out at build time"),
        }
    }

    /// The kernel's module, after running it as `import` would.
    pub(super) fn load_main(&mut self, file: &Path) -> Result<Scope, Vec<Diagnostic>> {
        if let Some(checkpoint) = &self.checkpoint {
            return Ok(checkpoint.module.clone());
        }
        let file = disk::canonical(file).map_err(|error| self.unreadable(file, error))?;
        self.search.home = file.parent().map(Path::to_owned);
        // It may become a package.
        self.search.miss(file.with_file_name("__init__.py"));
        self.main_file = Some(file.clone());
        self.afresh(|evaluator| evaluator.load(&file)).inspect(|module| self.set_checkpoint(module))
    }

    pub(super) fn open(&mut self, path: &Path) -> Result<Scope> {
        self.load(path).map_err(combined)
    }

    /// A file in a package that is imported by its bare name is a module of its own.
    pub(super) fn open_outside_package(&mut self, file: &Path) -> Result<Scope> {
        let key = file.join(OUTSIDE);
        if let Some(known) = self.known_module(&key) {
            return known.map_err(combined);
        }
        let path = file.file_stem().unwrap_or_default().to_string_lossy().into();
        let scope = self.read_module(file).map(|it| Scope::of_module(Module { path, ..it }));
        self.start(key, scope).map_err(combined)
    }

    /// The outcome of importing a module, unless it is to be read now.
    fn known_module(&mut self, key: &Path) -> Option<Result<Scope, Vec<Diagnostic>>> {
        let known = self.modules.get(key).cloned();
        if self.search.is_closed {
            return known.or_else(|| Some(Err(self.unreadable(key, "it is not needed yet"))));
        }
        known.inspect(|known| known.iter().for_each(|module| self.import_again(module)))
    }

    /// The module in a file or a package folder, after running it once.
    pub(super) fn load(&mut self, path: &Path) -> Result<Scope, Vec<Diagnostic>> {
        let mut path = disk::canonical(path).map_err(|error| self.unreadable(path, error))?;
        if path.ends_with("__init__.py") {
            path.pop();
        }
        // Its package runs first, and may import it.
        let folder = path.parent().filter(|folder| locate::is_package(folder) && !self.is_lazy());
        let package = folder.and_then(|folder| self.load(folder).ok());
        if let Some(known) = self.known_module(&path) {
            return known;
        }
        let is_main = self
            .main_file
            .as_ref()
            .is_some_and(|it| *it == path || *it == locate::initializer(&path));
        if let Some(why) = self.lost.clone().filter(|_| !is_main) {
            return Err(vec![why]);
        }
        let scope = self.read_module(&path).map(Scope::of_module);
        match &scope {
            Ok(scope) if is_main => self.main = Some(scope.clone()),
            // Python can run what is only past our limits, and that may do anything.
            Err(errors)
                if !is_main && errors.iter().any(|it| it.category == Category::TooLarge) =>
            {
                self.lost.get_or_insert_with(|| combined(errors.clone()));
            }
            _ => {}
        }
        let name = Name::from(path.file_stem().unwrap_or_default().to_string_lossy());
        let module = self.start(path, scope)?;
        match package.map(|package| (package.get(&name), package)) {
            Some((None, package)) => package.set(&name, Object::Namespace(module.clone())),
            Some((_, package)) => {
                // It is no effect of the importing module, which may find this one already run.
                let (binding, nobody) =
                    (Binding::Value(Object::Namespace(module.clone())), self.watches.watcher());
                self.watching(nobody, |evaluator| evaluator.put(&package, &name, Some(binding)));
            }
            None => {}
        }
        Ok(module)
    }

    /// Records a module, so that a circle of imports ends at it, and runs it.
    pub(super) fn start(
        &mut self,
        key: PathBuf,
        scope: Result<Scope, Vec<Diagnostic>>,
    ) -> Result<Scope, Vec<Diagnostic>> {
        self.modules.insert(key.clone(), scope.clone());
        let scope = scope?;
        let mut file =
            if scope.module().is_package { locate::initializer(&key) } else { key.clone() };
        if file.ends_with(OUTSIDE) {
            file.pop();
        }
        if let Some(file) = file.to_str().filter(|file| !file.is_empty() && !scope.is_library()) {
            scope.set(&"__file__".into(), Object::Str(file.into()));
            self.watches.changed_set("modules");
            if scope.module().is_package {
                scope.set(&"__path__".into(), Object::External("__path__".into()));
            }
        }
        let name = self.search.name_of(&key).filter(|_| !key.ends_with(OUTSIDE));
        scope.set(
            &"__name__".into(),
            Object::Str(name.as_ref().unwrap_or(&scope.module().path).as_str().into()),
        );
        let raised = if self.is_lazy() {
            self.on_its_own(|evaluator| evaluator.run_module(&scope))
        } else {
            self.run_module(&scope)
        };
        match raised {
            // Python forgets the module, and runs it again at its next import.
            Some(span) => {
                self.modules.remove(&key);
                Err(vec![Diagnostic::at(span, "this raises an exception")])
            }
            None => Ok(scope),
        }
    }

    /// Gives the place where it surely raises an exception, if the importer may catch that.
    pub(super) fn run_module(&mut self, scope: &Scope) -> Option<Span> {
        self.scopes.adopt(scope);
        let body = &scope.module().body;
        let (start, outer) = (now(), self.state);
        self.state.module_start = start;
        self.state.is_imported = !self.main.as_ref().is_some_and(|main| main.same(scope));
        let (mut raised, may_be_caught) =
            (None, self.speculation.is_in_try() && self.state.is_imported);
        let mut run = |evaluator: &mut Self| {
            let raises = |stmt| match evaluator.run_alone(stmt, scope) {
                Flow::Raise(span) if may_be_caught => Some(span),
                _ => None,
            };
            raised = scope.running(|| body.iter().find_map(raises));
        };
        if self.speculation.is_active() {
            let ((), watcher) = self.watched_since(scope.born(), run);
            self.speculation.make_lasting(scope.born());
            if self.speculation.is_uncertain() {
                let span = body.first().map_or(Span::default(), |stmt| stmt.span);
                self.tentative.push((scope.clone(), watcher, span));
            }
        } else {
            run(self);
        }
        self.state = outer;
        raised
    }

    fn read_module(&mut self, path: &Path) -> Result<Module, Vec<Diagnostic>> {
        self.checkpoint = None;
        let is_package = disk::is_folder(path);
        let file = if is_package { locate::initializer(path) } else { path.to_owned() };
        let folder = file.parent().map(Path::to_owned);
        let mut module =
            Module { path: locate::dotted_name(path), folder, is_package, body: Vec::new() };
        if !is_package || disk::is_file(&file) {
            let text = read_text(&file);
            // Even a file that can't be decoded is recorded, so that mending it rebuilds the crate.
            let shown = text.clone().unwrap_or_default();
            let id = self.sources.add(self.display(&file), shown, Origin::File(file.clone()), 1);
            text.map_err(|(category, cause)| {
                let errors = self.unreadable(&file, cause).into_iter();
                Vec::from_iter(errors.map(|error| error.because(category)))
            })?;
            module.body = parse_module(&self.sources, id)?;
        }
        Ok(module)
    }

    fn display(&self, path: &Path) -> String {
        let root = &self.request.root;
        let relative = disk::canonical(root).ok().and_then(|root| path.strip_prefix(root).ok());
        relative.unwrap_or(path).display().to_string()
    }

    fn unreadable(&self, path: &Path, cause: impl std::fmt::Display) -> Vec<Diagnostic> {
        vec![Diagnostic::in_declaration(format!("can't read `{}`: {cause}", self.display(path)))]
    }

    pub(super) fn library_module(&mut self, name: &str) -> Result<Option<Scope>> {
        let Some((path, text)) = library_file(name) else { return Ok(None) };
        let key = PathBuf::from(format!("<chalco>/{path}"));
        if let Some(known) = self.modules.get(&key) {
            return known.clone().map(Some).map_err(combined);
        }
        let file = self.sources.add(key.display().to_string(), text.into(), Origin::Library, 1);
        let body = parse_module(&self.sources, file).map_err(combined)?;
        let is_package = path.ends_with("__init__.py");
        let scope = Scope::of_module(Module { path: name.into(), folder: None, is_package, body });
        if name == "random" {
            scope.set(&"xoroshiro128p_dtype".into(), dtype::random_state());
            scope.set(&"xoroshiro128p_type".into(), dtype::random_state());
        }
        // It is the same whatever the user's code is doing.
        let outer = (
            std::mem::take(&mut self.speculation),
            std::mem::take(&mut self.patched),
            self.lost.take(),
        );
        let module = self.start(key, Ok(scope));
        (self.speculation, self.patched, self.lost) = outer;
        module.map(Some).map_err(combined)
    }
}

/// The path and the text of a module in the library.
pub(super) fn library_file(dotted: &str) -> Option<(&'static str, &'static str)> {
    let stem = dotted.replace('.', "/");
    let is_it = |path: &str| matches!(path.strip_prefix(&stem), Some(".py" | "/__init__.py"));
    library::FILES.iter().copied().find(|(path, _)| is_it(path))
}

fn read_text(path: &Path) -> Result<String, (Category, String)> {
    let bytes = disk::contents(path).map_err(|error| match error.kind() {
        ErrorKind::FileTooLarge => (Category::TooLarge, error.to_string()),
        _ => (Category::Other, error.to_string()),
    })?;
    decode(&bytes).map_err(|cause| (Category::Other, cause))
}

/// The first error, with the others as its notes.
pub(super) fn combined(errors: Vec<Diagnostic>) -> Diagnostic {
    let add = |first: Diagnostic, other: Diagnostic| match other.span {
        Some(span) => first.note(span, other.message),
        None => first,
    };
    errors.into_iter().reduce(add).unwrap_or_else(|| Diagnostic::in_declaration("invalid syntax"))
}
