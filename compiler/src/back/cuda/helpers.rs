//! The definitions that a kernel's text may need.
//!
//! The `.cu` files hold them in sections. Each starts with `//!` and the names that call for it, and
//! uses only sections before it. A name after a dollar sign stands for a part of chalco-contract.

use std::sync::LazyLock;

use chalco_contract::{HEADER_WORDS, barrier, header, report, slot};
use rustc_hash::FxHashSet;

use super::syntax::identifiers;

fn sections() -> impl Iterator<Item = (&'static str, &'static str)> {
    static TEXT: LazyLock<String> = LazyLock::new(text);
    TEXT.split("//! ").filter_map(|section| section.split_once('\n'))
}

fn text() -> String {
    let mut fields = [""; HEADER_WORDS];
    fields[header::SLOT] = "    u64* slot;  // the last launch that faulted, the report's address, the grid barrier's counter\n";
    fields[header::LAUNCH] = "    u64 number;\n";
    fields[header::TOKEN] = "    u64 token;\n";
    let words = [
        ("$FAULTED", slot::FAULTED),
        ("$REPORT", slot::REPORT),
        ("$BARRIER", slot::BARRIER),
        ("$FULL", report::FULL),
        ("$TOKEN", report::TOKEN),
        ("$SITE", report::SITE),
        ("$INDEX", report::INDEX),
        ("$SIZE", report::SIZE),
        ("$BLOCK", report::BLOCK),
        ("$THREAD", report::THREAD),
    ];
    let units =
        [("$WAITING", barrier::WAITING), ("$ENDED", barrier::ENDED), ("$ROUND", barrier::ROUND)];
    let words = words.map(|(name, word)| (name, word.to_string()));
    let units = units.map(|(name, unit)| (name, format!("{unit:#x}")));
    let text = [include_str!("helpers.cu"), include_str!("halves.cu"), include_str!("matrices.cu")];
    let text = text.concat().replace("$HEADER", &fields.concat());
    words.iter().chain(&units).fold(text, |text, (name, value)| text.replace(name, value))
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
