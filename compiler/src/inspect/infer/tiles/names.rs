//! What the names of parameters customarily mean.

use super::Guess;
use crate::request::Dtype;

const POINTERS: &str = "ptr pointer ptrs";
const FLOATS: &str = "eps epsilon scale scaling alpha beta gamma lr momentum temperature softcap \
    smoothing decay coef prob p slope threshold multiplier delta";
const COUNTS: &str = "stride strides size num n dim len seqlen count";
const INDICES: &str = "idx index indices indexes id ids label labels offset offsets seqlens lens \
    lengths positions counts perm slot slots seed seeds";

/// In lower case.
pub(super) fn words(name: &str) -> Vec<String> {
    name.split('_').filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

pub(super) fn has(name: &str, among: &str) -> bool {
    words(name).iter().any(|word| among.split_whitespace().any(|it| it == word))
}

pub(super) fn is_float(name: &str) -> bool {
    has(name, FLOATS) && !has(name, COUNTS)
}

pub(super) fn array(name: &str, float: Dtype, int: Dtype) -> Guess {
    Guess::array(if has(name, INDICES) { int } else { float })
}

/// For a parameter that is no `tl.constexpr`, with what a launch passes for it.
pub(super) fn guess(name: &str, passed: Option<Guess>, float: Dtype, int: Dtype) -> Guess {
    match passed {
        Some(guess @ Guess::Array { element, .. }) if element != float => guess,
        Some(Guess::Array { .. }) => array(name, float, int),
        _ if has(name, POINTERS) && !has(name, "stride") => array(name, float, int),
        Some(Guess::Number(dtype)) if dtype != int || !is_float(name) => Guess::Number(dtype),
        _ => Guess::Number(if is_float(name) { float } else { int }),
    }
}
