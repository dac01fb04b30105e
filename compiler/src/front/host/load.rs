//! Reads a module, from a file or from the library, and runs it once.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::scope::Module;
use super::{Host, Object, Result, Scope, dtype, library, locate};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::{decode, parse_module};
use crate::limits;
use crate::source::Origin;

impl Host {
    pub(super) fn user_modules(&self) -> impl Iterator<Item = &Scope> {
        self.modules.values().flatten().filter(|scope| !scope.is_library())
    }

    pub(super) fn open(&mut self, path: &Path) -> Result<Scope> {
        self.load(path).map_err(combined)
    }

    /// The module in a file or a package folder, after running it once.
    pub(super) fn load(&mut self, path: &Path) -> Result<Scope, Vec<Diagnostic>> {
        let mut path = path.canonicalize().map_err(|error| self.unreadable(path, error))?;
        if path.ends_with("__init__.py") {
            path.pop();
        }
        if let Some(known) = self.modules.get(&path) {
            return known.clone();
        }
        if self.state.peeking {
            return Err(self.unreadable(&path, "it is not needed yet"));
        }
        let scope = self.read_module(&path).map(Scope::of_module);
        self.start(path, scope)
    }

    /// Records a module, so that a circle of imports ends at it, and runs it.
    pub(super) fn start(
        &mut self,
        key: PathBuf,
        scope: Result<Scope, Vec<Diagnostic>>,
    ) -> Result<Scope, Vec<Diagnostic>> {
        self.modules.insert(key, scope.clone());
        let scope = scope?;
        self.scopes.adopt(&scope);
        self.main.get_or_insert_with(|| scope.clone());
        scope.set(&"__name__".into(), Object::Str(scope.module().path.as_str().into()));
        for stmt in &scope.module().body {
            self.run_alone(stmt, &scope);
        }
        Ok(scope)
    }

    fn read_module(&mut self, path: &Path) -> Result<Module, Vec<Diagnostic>> {
        let is_package = path.is_dir();
        let file = if is_package { locate::initializer(path) } else { path.to_owned() };
        let folder = file.parent().map(Path::to_owned);
        let mut module =
            Module { path: locate::dotted_name(path), folder, is_package, body: Vec::new() };
        if !is_package || file.is_file() {
            let text = read_text(&file);
            // Even a file that can't be decoded is recorded, so that mending it rebuilds the crate.
            let shown = text.clone().unwrap_or_default();
            let id = self.sources.add(self.display(&file), shown, Origin::File(file.clone()), 1);
            text.map_err(|cause| self.unreadable(&file, cause))?;
            module.body = parse_module(&self.sources, id)?;
        }
        Ok(module)
    }

    fn display(&self, path: &Path) -> String {
        let root = &self.request.root;
        let relative = root.canonicalize().ok().and_then(|root| path.strip_prefix(root).ok());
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
        self.start(key, Ok(scope)).map(Some).map_err(combined)
    }
}

/// The path and the text of a module in the library.
pub(super) fn library_file(dotted: &str) -> Option<(&'static str, &'static str)> {
    let stem = dotted.replace('.', "/");
    let is_it = |path: &str| matches!(path.strip_prefix(&stem), Some(".py" | "/__init__.py"));
    library::FILES.iter().copied().find(|(path, _)| is_it(path))
}

fn read_text(path: &Path) -> Result<String, String> {
    if !path.is_file() {
        return Err("it is not a regular file".into());
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limits::SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() > limits::SOURCE_BYTES {
        return Err(format!("it is longer than the limit of {} MiB", limits::SOURCE_BYTES >> 20));
    }
    decode(&bytes)
}

/// The first error, with the others as its notes.
pub(super) fn combined(errors: Vec<Diagnostic>) -> Diagnostic {
    let add = |first: Diagnostic, other: Diagnostic| match other.span {
        Some(span) => first.note(span, other.message),
        None => first,
    };
    errors.into_iter().reduce(add).unwrap_or_else(|| Diagnostic::in_declaration("invalid syntax"))
}
