//! Finds the file of a module.

use std::path::{Path, PathBuf};

use crate::disk;

pub(super) const PROJECT_FILES: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];

/// The `.py` file or the package folder at `dotted` under `folder`.
pub(super) fn under(folder: &Path, dotted: &str) -> Option<PathBuf> {
    let mut path = folder.to_owned();
    path.extend(dotted.split('.').filter(|part| !part.is_empty()));
    let file = path.with_extension("py");
    if !dotted.is_empty() && !is_package(&path) && disk::is_file(&file) {
        return Some(file);
    }
    // A folder of data would lose to an installed package.
    let is_code = |entry: &disk::Entry| {
        let path = path.join(&entry.name);
        path.extension().is_some_and(|it| it == "py") || disk::is_folder(&path)
    };
    disk::entries(&path).iter().any(is_code).then_some(path)
}

/// The folders in which an absolute import in `folder` looks for `dotted`, in order. Python would
/// start at the kernel's folder, `home`, whichever module imports.
pub(super) fn roots(
    folder: &Path,
    home: Option<&Path>,
    last_resort: Option<&Path>,
    dotted: &str,
) -> Vec<PathBuf> {
    let top = dotted.split('.').next().unwrap_or_default();
    // A package need not have an `__init__.py` at each level.
    let above_namesake =
        folder.ancestors().find(|folder| folder.ends_with(top)).and_then(Path::parent);
    // Tests and examples import their own project, as if it were installed.
    let project = project(folder);
    let sources = project.map(|project| project.join("src"));
    let home = home.unwrap_or(folder);
    let first = Some(home).filter(|&home| home == folder || !is_package(home));
    let (above_home, above) = (above_packages(home), above_packages(folder));
    let roots = [
        first,
        above_home,
        Some(folder).filter(|folder| !is_package(folder)),
        above,
        last_resort,
        project,
        sources.as_deref(),
        above_namesake,
    ];
    let mut distinct = Vec::new();
    for root in roots.into_iter().flatten().map(Path::to_owned) {
        distinct.extend((!distinct.contains(&root)).then_some(root));
    }
    distinct
}

pub(super) fn above_packages(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| !is_package(folder))
}

/// The nearest folder with the files of a Python project.
pub(super) fn project(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| is_project(folder))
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
    PROJECT_FILES.iter().any(|name| disk::is_file(&folder.join(name)))
}

pub(super) fn is_package(folder: &Path) -> bool {
    disk::is_file(&initializer(folder))
}
