//! Lists of names, written as words with spaces between.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

/// Whether `word` is one of `words`.
pub(super) fn among(words: &'static str, word: &str) -> bool {
    type Sets = FxHashMap<*const str, FxHashSet<&'static str>>;
    thread_local!(static SETS: RefCell<Sets> = RefCell::default());
    SETS.with_borrow_mut(|sets| {
        sets.entry(words).or_insert_with(|| words.split_ascii_whitespace().collect()).contains(word)
    })
}
