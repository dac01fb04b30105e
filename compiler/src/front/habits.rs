//! Helps with what people write in an inline body out of habit, from Rust or from a Numba module.

use super::consteval::{Dialect, Entry};
use super::syntax::ast::StmtKind;
use crate::diagnostic::{Category, Diagnostic};
use crate::source::{Origin, Sources};

const COMMENT: &str = "in Python `//` divides, and a comment starts with `#`";

/// Adds Python's spelling to the errors that Rust's syntax caused.
pub(super) fn explain(sources: &Sources, errors: &mut [Diagnostic]) {
    for error in errors {
        let Some(span) = error.span else { continue };
        let file = sources.file(span.file);
        if file.origin != Origin::Inline {
            continue;
        }
        let (before, after) =
            file.text.split_at(file.text.floor_char_boundary(span.start as usize));
        let before = before.rsplit('\n').next().unwrap_or_default().trim();
        let after = after.split(['\n', '#']).next().unwrap_or_default().trim();
        if error.category == Category::Syntax {
            error.help = python_for(before, after).map(String::from);
        } else if error.category == Category::Undefined && before.ends_with("//") {
            // The name may as well be a misspelt divisor, so a suggestion stays.
            let suggestion = error.help.take().map(|help| format!("{help}\n")).unwrap_or_default();
            error.help = Some(suggestion + COMMENT);
        }
    }
}

/// The advice for a line whose syntax fails between `before` and `after`.
fn python_for(before: &str, after: &str) -> Option<&'static str> {
    let is_doubled = |sign| before.ends_with(sign) && after.starts_with(sign);
    let words_follow = |(_, rest): (_, &str)| {
        let is_word = |word: &str| word.starts_with(char::is_alphabetic);
        rest.chars().all(|it| it.is_alphabetic() || it == ' ') && is_word(after)
    };
    Some(match after {
        _ if after.starts_with("//") || before.rsplit_once("//").is_some_and(words_follow) => {
            COMMENT
        }
        _ if before == "let" => "Python has no `let`: just assign",
        _ if is_doubled('&') || is_doubled('|') => "write `and` for `&&`, and `or` for `||`",
        _ if before == "else" && after.starts_with("if ") => "write `elif`",
        _ if before.starts_with("for ") && [before, after].concat().contains("..") => {
            "write `range(start, end)` for `start..end`"
        }
        _ if after.starts_with("as ") => "convert with a call, such as `float32(x)`",
        "{" => "a block starts with `:` and is indented, with no braces",
        _ => return None,
    })
}

/// Warns of a body that is a whole `def`, as when a kernel is pasted from a module.
pub(super) fn only_a_definition(entry: &Entry) -> Option<Diagnostic> {
    let body = &entry.function.def.body;
    let StmtKind::Def(def) = &body.last()?.kind else { return None };
    let is_idle = body.iter().all(|it| matches!(it.kind, StmtKind::Def(_) | StmtKind::Import(_)));
    (entry.dialect == Dialect::Inline && is_idle).then(|| {
        let message = format!("`{}` is never called, so the kernel does nothing", def.name);
        Diagnostic::at(def.span, message)
            .help("the Rust signature takes the place of `def`: keep only the statements under it")
    })
}
