//! Finds the folder in which an import starts, following changes to `sys.path`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::value::Arguments;
use super::{Evaluator, Object, Result, locate, refuse};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::{disk, limits};

/// Where a module is.
pub(super) enum Place {
    /// Under this folder.
    Disk(PathBuf),
    /// Under one of these, or somewhere else.
    Ambiguous(Vec<PathBuf>, Diagnostic),
    Library(String),
    /// chalco provides it.
    BuiltIn,
    Missing,
}

#[derive(Default)]
pub(super) struct Search {
    /// What has been put on `sys.path`, in order of time.
    entries: Vec<Entry>,
    /// Why an import may give something other than a file's module.
    pub hook: Option<Diagnostic>,
    /// The paths that were looked for and missed, and the folders that were listed.
    pub watched: BTreeSet<PathBuf>,
    /// Whether only the modules that have been read may be found.
    pub is_closed: bool,
    /// Whether the working directory may have been changed.
    has_moved: bool,
    /// The folder of the kernel's file.
    pub home: Option<PathBuf>,
    /// The dotted name by which each file or folder was imported. A path doesn't show it where a
    /// package has no `__init__.py`.
    names: BTreeMap<PathBuf, String>,
}

#[derive(Clone)]
struct Entry {
    folder: Option<PathBuf>,
    is_first: bool,
    /// Whether it is surely there, and in that position.
    is_certain: bool,
    span: Span,
}

impl Search {
    pub fn add_unknown(&mut self, span: Span) {
        if !self.entries.iter().any(|it| it.folder.is_none() && it.is_first) {
            self.entries.push(Entry { folder: None, is_first: true, is_certain: false, span });
        }
    }

    pub fn change_directory(&mut self, span: Span) {
        self.has_moved = true;
        if self.entries.iter().any(|entry| !entry.is_certain) {
            self.add_unknown(span);
        }
    }

    /// The file or the folder of the module `name` in `folder`.
    pub fn look_in(&mut self, folder: &Path, name: &str) -> Option<PathBuf> {
        let found = locate::under(folder, name);
        // A package takes the place of a file, and a file that of a bare folder.
        let path = folder.join(name);
        if !locate::is_package(&path) {
            self.miss(path.with_extension("py"));
            self.miss(locate::initializer(&path));
        }
        if found.is_none() {
            self.miss(path);
        }
        found
    }

    /// The name of the module at a canonical `path`, if an import has shown it or its package's.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        self.names.get(path).cloned().or_else(|| {
            Some(format!("{}.{}", self.name_of(path.parent()?)?, path.file_stem()?.to_str()?))
        })
    }

    pub fn miss(&mut self, path: PathBuf) {
        if !self.is_closed && !disk::exists(&path) {
            self.watched.extend(std::path::absolute(path));
        }
    }

    /// Whether the module `dotted` is under `root`.
    pub fn has(&mut self, root: &Path, dotted: &str) -> bool {
        let mut folder = root.to_owned();
        dotted.split_terminator('.').all(|part| {
            let is_there = self.look_in(&folder, part).is_some();
            folder.push(part);
            is_there
        })
    }
}

impl Evaluator {
    /// A method of `sys.path`.
    pub(super) fn change_path(
        &mut self,
        method: &str,
        arguments: Arguments,
        span: Span,
    ) -> Result<Object> {
        let (folder, position) = match (method, &arguments.all()?[..]) {
            ("append", [folder]) => (folder.clone(), None),
            ("insert", [at, folder]) => (folder.clone(), Some(at.integer().unwrap_or(1))),
            ("pop" | "remove", _) => {
                self.search.entries.iter_mut().for_each(|entry| entry.is_certain = false);
                return Ok(Object::unknown(Diagnostic::at(span, "`sys.path` is not known")));
            }
            _ => return refuse("this change to `sys.path` can't be followed"),
        };
        self.watches.changed_set("path");
        let is_certain = position.is_none_or(|at| at == 0) && !self.speculation.is_uncertain();
        let entry = Entry { folder: None, is_first: position.is_some(), is_certain, span };
        match folder.string().map(|it| Path::new(&**it)) {
            Ok(path) if path.is_absolute() => {
                self.search.entries.push(Entry { folder: Some(path.into()), ..entry });
            }
            // It starts at the working directory, which is taken to be one of these.
            Ok(path) if !self.search.has_moved => {
                let home = self.search.home.clone();
                let project = home.as_deref().and_then(locate::project).map(Path::to_owned);
                for start in [home, project, Some(self.request.root.clone())].into_iter().flatten()
                {
                    let folder = Some(start.join(path));
                    self.search.entries.push(Entry { folder, is_certain: false, ..entry });
                }
            }
            _ => self.search.entries.push(entry),
        }
        Ok(Object::None)
    }

    /// Notes that `path` is imported as `name`. Python would run it again for a second name.
    pub(super) fn name_module(&mut self, path: &Path, name: String) {
        let Ok(path) = disk::canonical(path) else { return };
        let first = self.search.names.entry(path).or_insert_with(|| name.clone());
        if *first != name {
            let message = format!("one module is imported both as `{first}` and as `{name}`");
            self.lost.get_or_insert(Diagnostic::in_declaration(message));
        }
    }

    /// Python joins the folders of a package that has no `__init__.py`, and otherwise sees only the
    /// first. Neither is followed here.
    pub(super) fn refuse_split_package(&mut self, root: &Path, dotted: &str, span: Span) {
        let top = dotted.split('.').next().unwrap_or_default();
        let is_bare = locate::under(root, top)
            .is_some_and(|it| disk::is_folder(&it) && !locate::is_package(&it));
        let Search { entries, home, .. } = &self.search;
        let folders = entries.iter().flat_map(|entry| &entry.folder).chain(home);
        let splits = |folder: &PathBuf| {
            locate::under(folder, top).is_some_and(|it| disk::is_folder(&it))
                && (is_bare || locate::under(folder, dotted).is_none())
                && disk::canonical(folder).ok() != disk::canonical(root).ok()
        };
        if !entries.is_empty() && folders.into_iter().any(splits) {
            let message = format!("`{top}` is in several folders on `sys.path`");
            self.lost.get_or_insert(Diagnostic::at(span, message));
        }
    }

    /// Where an absolute import by a module in `folder` finds `dotted`.
    pub(super) fn search_for(
        &mut self,
        dotted: &str,
        folder: &Path,
        is_inline: bool,
        span: Span,
    ) -> Place {
        if self.state.is_analysing {
            self.watches.read_set("path");
        }
        let root = self.request.root.clone();
        let (search, mut bare) = (&mut self.search, None);
        let roots =
            locate::roots(folder, search.home.as_deref(), is_inline.then_some(&*root), dotted);
        // As in Python, a bare folder counts only if there is nothing better.
        let usual = roots.into_iter().find(|root| {
            let path = search.has(root, dotted).then(|| locate::under(root, dotted)).flatten();
            let is_bare =
                path.as_ref().is_some_and(|it| disk::is_folder(it) && !locate::is_package(it));
            bare = bare.take().or_else(|| is_bare.then(|| root.clone()));
            path.is_some() && !is_bare
        });
        if usual.is_none() {
            let root = disk::canonical(&root).unwrap_or(root);
            for outer in folder.ancestors().take_while(|it| it.starts_with(&root)) {
                locate::PROJECT_FILES.iter().for_each(|name| search.miss(outer.join(name)));
            }
        }
        // A file in a package may be imported with it or run as a script, which finds its siblings.
        let home = search.home.as_deref().filter(|&home| usual.as_deref() == Some(home));
        let above = home.and_then(locate::above_packages).filter(|&above| Some(above) != home);
        if let Some((home, above)) = home.zip(above).map(|(a, b)| (a.to_owned(), b.to_owned()))
            && search.has(&above, dotted)
        {
            if home.starts_with(above.join(dotted.split('.').next().unwrap_or_default())) {
                return Place::Disk(above);
            }
            let message = format!("there is a `{dotted}` both in this package and beside it");
            return Place::Ambiguous(vec![home, above], Diagnostic::at(span, message));
        }
        // Python finds these only if their folder happens to be on its path, and nothing better is.
        let is_doubtful = usual.as_deref().map_or(bare.is_some(), |root| {
            let home = search.home.as_deref();
            root == folder && ![home, home.and_then(locate::above_packages)].contains(&Some(folder))
        });
        if is_doubtful {
            self.may_raise(true);
        }
        let search = &mut self.search;
        if search.entries.is_empty() {
            return usual.or(bare).map_or(Place::Missing, Place::Disk);
        }
        let usual = usual.map(|it| Entry {
            // A package's own folder is on the path only when a file of it is run as a script.
            is_certain: !locate::is_package(&it),
            folder: Some(it),
            is_first: false,
            span: Span::default(),
        });
        let (first, last): (Vec<_>, Vec<_>) =
            search.entries.iter().cloned().partition(|it| it.is_first);
        let span = search.entries[search.entries.len() - 1].span;
        let (mut possible, mut is_found, mut doubt) = (Vec::new(), false, None);
        for entry in first.into_iter().rev().chain(usual).chain(last) {
            let mut found = match &entry.folder {
                Some(folder) => {
                    self.search.look_in(folder, dotted.split('.').next().unwrap_or_default());
                    Vec::from_iter(self.search.has(folder, dotted).then(|| folder.clone()))
                }
                None if is_found => Vec::new(),
                None => {
                    doubt = Some(entry.span);
                    self.folders_with(dotted, entry.span)
                }
            };
            found
                .iter_mut()
                .for_each(|it| *it = disk::canonical(it).unwrap_or_else(|_| it.clone()));
            // A module that has been imported isn't looked for again.
            if let Some(root) = found.iter().find(|root| self.has_run(root, dotted) == Some(true)) {
                return Place::Disk(root.clone());
            }
            if is_found {
                let may_have_run = |root: &PathBuf| self.has_run(root, dotted).is_none();
                found.retain(|root| may_have_run(root) && !possible.contains(root));
                possible.append(&mut found);
            }
            if !is_found {
                is_found = entry.is_certain && entry.folder.is_some() && !found.is_empty();
                found.retain(|root| !possible.contains(root));
                possible.append(&mut found);
            }
        }
        match (&possible[..], doubt) {
            ([], _) => bare.map_or(Place::Missing, Place::Disk),
            ([only], None) => {
                if !is_found {
                    self.may_raise(true);
                }
                Place::Disk(only.clone())
            }
            (_, doubt) => {
                let message =
                    format!("which `{dotted}` is imported depends on this change to `sys.path`");
                Place::Ambiguous(possible, Diagnostic::at(doubt.unwrap_or(span), message))
            }
        }
    }

    /// `None` if it may have.
    fn has_run(&self, root: &Path, dotted: &str) -> Option<bool> {
        let top = dotted.split('.').next().unwrap_or_default();
        let module =
            locate::under(root, top).and_then(|path| self.modules.get(&path)?.as_ref().ok());
        let module = module.filter(|module| module.module().path == top);
        let is_tentative = |module| self.tentative.iter().any(|(it, ..)| it.same(module));
        (!module.is_some_and(is_tentative)).then_some(module.is_some())
    }

    /// The folders of the project that have the module `dotted`.
    fn folders_with(&mut self, dotted: &str, span: Span) -> Vec<PathBuf> {
        let Some(home) = self.search.home.clone() else { return Vec::new() };
        let root = disk::canonical(&self.request.root).ok().filter(|root| home.starts_with(root));
        let top = locate::project(&home).or(root.as_deref()).unwrap_or(&home).to_owned();
        let files = self.files_under(&top, span);
        let ends = [dotted.replace('.', "/") + ".py", dotted.replace('.', "/") + "/__init__.py"]
            .map(PathBuf::from);
        let root_of = |file: &PathBuf| {
            let end = ends.iter().find(|end| file.ends_with(end))?;
            file.ancestors().nth(end.components().count()).map(Path::to_owned)
        };
        files.iter().filter_map(root_of).collect()
    }

    /// The Python files under `top`, leaving out hidden folders, caches and virtual environments.
    pub(super) fn files_under(&mut self, top: &Path, span: Span) -> Vec<PathBuf> {
        if let Some(files) = self.listings.get(top) {
            return files.clone();
        }
        let (mut files, mut folders, mut count) = (Vec::new(), vec![top.to_owned()], 0);
        while let Some(folder) = folders.pop().filter(|_| self.lost.is_none()) {
            for disk::Entry { name, is_folder } in disk::entries(&folder) {
                let path = folder.join(&name);
                let is_skipped = name.as_encoded_bytes().starts_with(b".") || name == "__pycache__";
                if !is_folder {
                    files.extend(path.extension().is_some_and(|it| it == "py").then_some(path));
                } else if !is_skipped
                    && !["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|it| disk::exists(&path.join(it)))
                {
                    folders.push(path);
                }
                count += 1;
            }
            self.search.watched.insert(folder);
            if count > limits::SEARCHED_FILES {
                let limit = limits::SEARCHED_FILES;
                let message =
                    format!("finding what this may import passes the limit of {limit} files");
                self.lost = Some(Diagnostic::at(span, message));
            }
        }
        files.sort();
        self.listings.insert(top.to_owned(), files.clone());
        files
    }
}
