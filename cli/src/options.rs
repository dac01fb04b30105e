//! Spells guessed constants as arguments of the attribute.

use chalco_compiler::Literal;
use chalco_compiler::inspect::Inferred;

use crate::rust_types;

const LAZY: &str = "lazy_imports";

/// The constants and options that are guesses.
pub fn guessed_names(Inferred { consts, lists, lazy_imports, .. }: &Inferred) -> Vec<&str> {
    let names = consts.iter().map(|it| &*it.0).chain(lists.iter().map(|it| &*it.0));
    names.chain(lazy_imports.then_some(LAZY)).collect()
}

/// The user's options and the guessed ones, if there are any.
pub fn with_guesses(given: Option<&str>, inferred: &Inferred) -> Option<String> {
    let mut given = given.unwrap_or_default().trim().trim_end_matches(',').to_owned();
    let entries = inferred.consts.iter().map(|(name, it)| format!("{} = {}", key(name), value(it)));
    let (entries, mut more) = (Vec::from_iter(entries).join(", "), Vec::new());
    // The attribute takes only one `consts(…)`.
    let opening = given.match_indices("consts").find_map(|(at, word)| {
        let rest = given[at + word.len()..].trim_start().strip_prefix('(')?;
        Some(given.len() - rest.len())
    });
    match opening {
        _ if entries.is_empty() => {}
        Some(at) => given.insert_str(at, &format!("{entries}, ")),
        None => more.push(format!("consts({entries})")),
    }
    for (name, values) in &inferred.lists {
        more.push(format!("{} = [{}]", key(name), items(values)));
    }
    more.extend(inferred.lazy_imports.then(|| LAZY.into()));
    let all = Vec::from_iter([given].into_iter().chain(more).filter(|it| !it.is_empty()));
    (!all.is_empty()).then(|| all.join(", "))
}

fn key(name: &str) -> String {
    let part = |it: &str| if rust_types::is_identifier(it) { it.into() } else { format!("r#{it}") };
    Vec::from_iter(name.split('.').map(part)).join(".")
}

fn items(values: &[Literal]) -> String {
    Vec::from_iter(values.iter().map(value)).join(", ")
}

fn value(literal: &Literal) -> String {
    match literal {
        Literal::Bool(value) => value.to_string(),
        Literal::Str(text) => format!("{text:?}"),
        Literal::Type(dtype) => rust_types::number(*dtype).into(),
        Literal::Tuple(values) => format!("[{}]", items(values)),
        Literal::Python(text) => format!("py({text:?})"),
        Literal::None | Literal::Int(_) | Literal::Float(_) => literal.to_string(),
    }
}
