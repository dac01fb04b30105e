//! Finds the file of a module.

use std::path::{Path, PathBuf};

/// The `.py` file or the package folder at `dotted` under `folder`.
pub(super) fn under(folder: &Path, dotted: &str) -> Option<PathBuf> {
    let mut path = folder.to_owned();
    path.extend(dotted.split('.').filter(|part| !part.is_empty()));
    let file = path.with_extension("py");
    if !dotted.is_empty() && !is_package(&path) && file.is_file() {
        return Some(file);
    }
    path.is_dir().then_some(path)
}

/// Where an absolute import in `folder` finds `dotted`: the folder that it starts from.
pub(super) fn root_of(folder: &Path, last_resort: Option<&Path>, dotted: &str) -> Option<PathBuf> {
    let top = dotted.split('.').next().unwrap_or_default();
    let above_packages = folder.ancestors().find(|folder| !is_package(folder));
    // A package need not have an `__init__.py` at each level.
    let above_namesake =
        folder.ancestors().find(|folder| folder.ends_with(top)).and_then(Path::parent);
    // Tests and examples import their own project, as if it were installed.
    let project = folder.ancestors().find(|folder| is_project(folder));
    let sources = project.map(|project| project.join("src"));
    let roots =
        [Some(folder), above_packages, last_resort, project, sources.as_deref(), above_namesake];
    let found = roots.into_iter().flatten().filter_map(|root| Some((root, under(root, dotted)?)));
    // As in Python, a bare folder counts only if there is nothing better.
    let best = found.min_by_key(|(_, path)| path.is_dir() && !is_package(path));
    best.map(|(root, _)| root.to_owned())
}

/// The dotted name of the module at `path`, from its top package.
pub(super) fn dotted_name(path: &Path) -> String {
    let packages = path.ancestors().skip(1).take_while(|folder| is_package(folder));
    let stems = std::iter::once(path).chain(packages).filter_map(Path::file_stem);
    let mut parts: Vec<_> = stems.map(|stem| stem.to_string_lossy()).collect();
    parts.reverse();
    parts.join(".")
}

pub(super) fn initializer(folder: &Path) -> PathBuf {
    folder.join("__init__.py")
}

fn is_project(folder: &Path) -> bool {
    ["pyproject.toml", "setup.py", "setup.cfg"].iter().any(|name| folder.join(name).is_file())
}

fn is_package(folder: &Path) -> bool {
    initializer(folder).is_file()
}
