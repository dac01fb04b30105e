//! Each module of the runtime imports only from those that lib.rs declares before it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::TokenTree::{Group, Ident, Punct};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The text of each file, by its path under `src/`.
type Sources = BTreeMap<PathBuf, String>;

fn sources() -> Sources {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut sources, mut paths) = (Sources::new(), vec![root.clone()]);
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            sources.insert(path.strip_prefix(&root).unwrap().to_owned(), text);
        }
    }
    sources
}

fn list(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

/// Every name in these tokens, at any depth.
fn names(tokens: &[TokenTree]) -> Vec<String> {
    let of = |token: &TokenTree| match token {
        Ident(name) => vec![name.to_string()],
        Group(group) => names(&list(group.stream())),
        _ => vec![],
    };
    tokens.iter().flat_map(of).collect()
}

/// What lib.rs declares.
#[derive(Default)]
struct Root {
    /// From the bottom up.
    layers: Vec<String>,
    /// The module or other crate from which it imports each name.
    origins: BTreeMap<String, String>,
}

impl Root {
    fn new(text: &str) -> Root {
        let (tokens, mut root) = (list(text.parse().unwrap()), Root::default());
        for item in tokens.split(|token| matches!(token, Punct(end) if end.as_char() == ';')) {
            let is_use = |token: &TokenTree| matches!(token, Ident(word) if word == "use");
            if let [.., Ident(word), Ident(name)] = item
                && word == "mod"
            {
                root.layers.push(name.to_string());
            } else if let Some(start) = item.iter().position(is_use) {
                let mut path = names(&item[start + 1..]);
                path.retain(|name| name != "crate" && name != "self");
                root.origins.extend(path.iter().map(|name| (name.clone(), path[0].clone())));
            }
        }
        root
    }

    /// The height of the layer that has this name of the root, or `None` for another crate's. All
    /// else, such as the prelude or a glob, may lead anywhere, and so is above every layer.
    fn height(&self, name: &str) -> Option<usize> {
        let layer = |name: &str| self.layers.iter().position(|layer| layer == name);
        layer(name).or_else(|| self.origins.get(name).map_or(Some(usize::MAX), |from| layer(from)))
    }
}

/// Adds each name of the root that a path takes, when it goes on from a module at this depth.
fn follow(path: &[TokenTree], depth: usize, found: &mut Vec<String>) {
    match path {
        [Ident(word), rest @ ..] if word == "crate" || word == "super" || word == "self" => {
            let up = usize::from(word == "super");
            let depth = if word == "crate" { 0 } else { depth.saturating_sub(up) };
            match rest {
                [Punct(_), Punct(colon), rest @ ..] if colon.as_char() == ':' => {
                    follow(rest, depth, found);
                }
                // Another name for the root.
                [Ident(word), ..] if word == "as" && depth == 0 => found.push("*".to_owned()),
                _ => {}
            }
        }
        [Group(group), ..] => list(group.stream())
            .split(|token| matches!(token, Punct(comma) if comma.as_char() == ','))
            .for_each(|path| follow(path, depth, found)),
        [name, ..] if depth == 0 => found.push(name.to_string()),
        _ => {}
    }
}

/// Follows every path in a module at this depth, also in macros. Unit tests may use any layer.
fn scan(tokens: &[TokenTree], depth: usize, found: &mut Vec<String>) {
    for (at, token) in tokens.iter().enumerate() {
        match (&tokens[..at], token) {
            (_, Ident(word)) if word == "crate" || word == "super" => {
                follow(&tokens[at..], depth, found);
            }
            ([before @ .., Ident(word), Ident(_)], Group(body))
                if word == "mod" && body.delimiter() == Delimiter::Brace =>
            {
                let attribute = &before[before.len().saturating_sub(1)..];
                if names(attribute) != ["cfg", "test"] {
                    scan(&list(body.stream()), depth + 1, found);
                }
            }
            (_, Group(group)) => scan(&list(group.stream()), depth, found),
            _ => {}
        }
    }
}

/// Each pair of layers of which the first imports from the second, and each import that runs upwards.
fn imports(sources: &Sources) -> (BTreeSet<(usize, usize)>, Vec<String>) {
    let root = Root::new(&sources[Path::new("lib.rs")]);
    let (mut pairs, mut upward) = (BTreeSet::new(), Vec::new());
    for (file, text) in sources {
        let module = file.with_extension("");
        let module = Vec::from_iter(module.iter().filter(|part| *part != "mod"));
        if module[0] == "lib" || module[0] == "tests" {
            continue;
        }
        let own = root.layers.iter().position(|layer| module[0] == layer.as_str());
        let (own, mut found) = (own.expect("lib.rs declares each module"), Vec::new());
        scan(&list(text.parse().unwrap()), module.len(), &mut found);
        for name in found {
            let Some(other) = root.height(&name).filter(|&other| other != own) else { continue };
            pairs.insert((own, other));
            upward.extend((other > own).then(|| format!("{} imports `{name}`", file.display())));
        }
    }
    (pairs, upward)
}

#[test]
fn no_import_runs_upwards() {
    let (pairs, upward) = imports(&sources());
    println!("{} imports among the modules", pairs.len());
    assert!(upward.is_empty(), "these run upwards, by the order in lib.rs: {upward:#?}");
}

#[test]
fn a_planted_import_is_found() {
    let (all, file) = (sources(), Path::new("scheduling/queue.rs"));
    let upward = |planted: &str| {
        let mut sources = Sources::from([(file.to_owned(), format!("{}{planted}", all[file]))]);
        sources.insert("lib.rs".into(), all[Path::new("lib.rs")].clone());
        imports(&sources).1
    };
    for (planted, name) in [
        ("use crate::memory::Allocation;", "memory"),
        ("use crate::{Error, drivers::{Region, Step}, View as V};", "View"),
        ("#[cfg(feature = \"gpu\")] pub(crate) use crate::{interop::PtxKernel};", "interop"),
        ("fn f(graph: Option<crate::Graph>) {}", "Graph"),
        ("macro_rules! m { () => { $crate::launch::Arg::slice() } }", "launch"),
        ("use super::super::Launch;", "Launch"),
        ("use super::{Taint, super::Pager};", "Pager"),
        ("mod inner { use super::super::super::Blas; }", "Blas"),
        ("use crate::prelude::*;", "prelude"),
        ("use crate::*;", "*"),
        ("use crate::{self as root};", "*"),
    ] {
        assert_eq!(upward(planted), [format!("{} imports `{name}`", file.display())], "{planted}");
    }
    for allowed in [
        "use crate::{Device, Stream, f16, drivers::Step};",
        "/// A link to [`View`](crate::View).\nfn f() {}",
        "#[cfg(test)] mod tests { use crate::View; }",
    ] {
        assert_eq!(upward(allowed), [""; 0], "{allowed}");
    }
}
