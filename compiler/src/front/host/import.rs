//! Reads modules, and follows imports once their names are used.

use std::cell::{Cell, RefCell};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::scope::{Binding, Module};
use super::{Host, Object, Result, Scope, dtype, external, library, locate, refuse};
use crate::diagnostic::Diagnostic;
use crate::front::syntax::ast::{Import, Name};
use crate::front::syntax::{decode, parse_module};
use crate::limits;
use crate::source::Origin;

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
            return self.import_all(&pending, scope).map_err(|why| why.or_at(import.span));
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
            let mutable = value
                .reachable(|_| true)
                .iter()
                .filter_map(|it| self.memory_of(it))
                .collect::<Vec<_>>();
            self.shared.extend(mutable);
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
        Err(error.suggest(name, scope.names().iter().map(|name| &**name)))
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

    pub(super) fn user_modules(&self) -> impl Iterator<Item = &Scope> {
        self.modules.values().flatten().filter(|scope| !scope.is_library())
    }

    fn open(&mut self, path: &Path) -> Result<Scope> {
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
fn library_file(dotted: &str) -> Option<(&'static str, &'static str)> {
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
