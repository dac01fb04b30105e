//! Holds the manual to the product: its Rust is compiled, its Python too, and its sessions are run.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{command, finish, with_file};

/// The crate whose doctests compile the manual, and whose files its examples name.
const EXAMPLES: &str = "../tests";

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// Each fenced block's page, language and text.
fn blocks() -> Vec<(String, String, String)> {
    let names =
        fs::read_dir(in_repository("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let pages =
        names.map(|name| format!("docs/{}", name.display())).filter(|it| it.ends_with(".md"));
    let mut blocks = Vec::new();
    for page in pages.chain(["README.md".into()]) {
        let text = fs::read_to_string(in_repository(&page)).unwrap();
        for block in text.split("\n```").skip(1).step_by(2) {
            let (language, code) = block.split_once('\n').unwrap();
            blocks.push((page.clone(), language.into(), format!("{code}\n")));
        }
    }
    blocks
}

#[test]
fn all_rust_is_in_a_doctest() {
    let crates = ["runtime/src/lib.rs", "kernels/src/lib.rs", "tests/lib.rs"];
    let roots = crates.map(|path| fs::read_to_string(in_repository(path)).unwrap()).concat();
    for (page, language, code) in blocks() {
        if language.is_empty() || language.starts_with("rust") {
            let name = page.trim_start_matches("docs/");
            assert!(roots.contains(&format!("/{name}\")")), "no crate includes {page}");
            assert!(!language.contains("ignore"), "{page} has Rust that is not compiled");
        } else if language == "text" {
            assert!(
                !code.starts_with("#[") && !code.starts_with("let "),
                "{page} has Rust as text"
            );
        }
    }
}

/// A block whose first line names a file is that file, which a doctest can then use.
#[test]
fn all_python_compiles() {
    for (page, _, code) in blocks().iter().filter(|(_, language, _)| language == "python") {
        let (first, rest) = code.split_once('\n').unwrap();
        if let Some(path) = first.strip_prefix("# ").filter(|path| path.ends_with(".py")) {
            assert_eq!(
                fs::read_to_string(in_repository("tests").join(path)).unwrap(),
                rest,
                "{page}"
            );
        }
        let run = with_file("example.py", code, &["check"]);
        // Host code has no kernels, but it must parse.
        assert!(run.code == 0 || run.err.contains("has no kernels"), "{page}: {run:?}");
    }
}

#[test]
fn all_sessions_are_true() {
    let blocks = blocks();
    let sessions = blocks.iter().filter(|(_, language, _)| language == "console");
    let mut count = 0;
    for (page, _, session) in sessions {
        for exchange in session.split("$ chalco ").skip(1) {
            let (line, expected) = exchange.split_once('\n').unwrap();
            let pieces = line.split('\'').enumerate();
            let arguments = pieces.flat_map(|(at, it)| {
                if at % 2 == 1 { vec![it] } else { it.split_whitespace().collect() }
            });
            let run = finish(command(EXAMPLES).args(arguments));
            assert_eq!(run.err + &run.out, expected, "{page}: chalco {line}");
            count += 1;
        }
    }
    assert!(count > 0);
}
