//! The definitions that a kernel's text may need.
//!
//! `helpers.cu` holds them in sections. Each starts with `//!` and the names that call for it, and
//! uses only sections before it.

use rustc_hash::FxHashSet;

use super::syntax::identifiers;

fn sections() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("helpers.cu").split("//! ").filter_map(|section| section.split_once('\n'))
}

/// Every name that a helper defines.
pub(super) fn names() -> impl Iterator<Item = &'static str> {
    sections().flat_map(|(names, _)| names.split_whitespace())
}

/// The helpers that `code` needs.
pub(super) fn needed_by(code: &str) -> String {
    let mut mentioned: FxHashSet<_> = identifiers(code).collect();
    let mut needed = Vec::new();
    for (names, text) in sections().collect::<Vec<_>>().into_iter().rev() {
        if names.split_whitespace().any(|name| mentioned.contains(name)) {
            mentioned.extend(identifiers(text));
            needed.push(text);
        }
    }
    needed.into_iter().rev().collect()
}
