//! The parts of `os.path` and `pathlib` with which a module finds the folders around it.

use std::path::{Component, Path, PathBuf};

use super::value::Opaque;
use super::{Object, Result, call, refuse};
use crate::disk;

fn path_of(object: &Object) -> Result<PathBuf> {
    match object.opaque() {
        Some(Opaque::Path(path)) => Ok(path.clone()),
        _ => object.string().map(|text| PathBuf::from(&**text)),
    }
}

pub(super) fn text(path: &Path) -> Result<Object> {
    path.to_str().map_or_else(|| refuse("this path is not UTF-8"), |it| Ok(Object::Str(it.into())))
}

/// Only a path that is spelt plainly has the same parts for Rust as for Python.
fn parent(path: &Path) -> Result<PathBuf> {
    let is_plain = path.components().collect::<PathBuf>().as_os_str() == path.as_os_str();
    match path.parent().filter(|_| is_plain && path.is_absolute()) {
        Some(parent) => Ok(parent.to_owned()),
        None => refuse("the parent of this path can't be worked out at build time"),
    }
}

fn absolute(path: &Path, follows_links: bool) -> Result<PathBuf> {
    if !path.is_absolute() {
        return refuse("the working directory is not known at build time");
    }
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir { _ = plain.pop() } else { plain.push(part) }
    }
    Ok(disk::canonical(path).ok().filter(|_| follows_links).unwrap_or(plain))
}

fn joined(parts: &[Object]) -> Result<PathBuf> {
    parts.iter().map(path_of).collect()
}

/// A function of `os.path`.
pub(super) fn call(name: &str, args: &[Object]) -> Result<Object> {
    text(&match (name, args) {
        ("join", [_, ..]) => joined(args)?,
        ("dirname", [path]) => parent(&path_of(path)?)?,
        ("abspath" | "normpath" | "realpath", [path]) => {
            absolute(&path_of(path)?, name == "realpath")?
        }
        _ => return Err(call::cannot_call(&format!("os.path.{name}"))),
    })
}

/// `pathlib.Path(..)`, and `path / part`.
pub(super) fn construct(parts: &[Object]) -> Result<Object> {
    let path: PathBuf = joined(parts)?.components().collect();
    if !path.is_absolute() {
        return refuse("the working directory is not known at build time");
    }
    Ok(Opaque::Path(path).into())
}

pub(super) fn attribute(path: &Path, name: &str) -> Result<Option<Object>> {
    Ok(match name {
        "parent" => Some(Opaque::Path(parent(path)?).into()),
        "parents" => {
            Some(Object::tuple(path.ancestors().skip(1).map(|it| Opaque::Path(it.into()).into())))
        }
        _ => None,
    })
}

pub(super) fn method(path: &Path, name: &str) -> Result<Object> {
    Ok(Opaque::Path(if name == "resolve" { absolute(path, true)? } else { path.to_owned() }).into())
}
