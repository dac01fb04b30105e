//! Turns Python names into C++ ones that are unique, and clear of keywords and macros.

use rustc_hash::{FxHashMap, FxHashSet};

use super::helpers;

const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char \
    char8_t char16_t char32_t class co_await co_return co_yield compl concept const const_cast \
    consteval constexpr constinit continue decltype default delete do double dynamic_cast else \
    enum explicit export extern false float for friend goto if inline int long mutable namespace \
    new noexcept not not_eq nullptr operator or or_eq private protected public register \
    reinterpret_cast requires restrict return short signed sizeof static static_assert \
    static_cast struct switch template this thread_local throw true try typedef typeid typename \
    typeof union unsigned using virtual void volatile wchar_t while xor xor_eq";

/// Macros of the headers that nvcc includes unasked, other than those that `may_be_macro` covers.
const MACROS: &str = "errno i386 linux math_errhandling stderr stdin stdout unix";

/// What the printer itself writes.
const OURS: &str = "args Arguments atomicAdd atomicAnd atomicCAS atomicDec atomicExch atomicInc \
    atomicMax atomicMin atomicOr atomicXor blockDim blockIdx ceil ceilf checks copysign copysignf \
    fabs fabsf floor floorf fma fmaf fmax fmaxf fmin fminf grid gridDim launch max memset min \
    printf rint rintf sqrt sqrtf threadIdx trunc truncf iterations warpSize";

pub(super) struct Namer {
    taken: FxHashSet<String>,
    /// The last number tried after each stem.
    numbers: FxHashMap<String, u32>,
}

impl Namer {
    pub fn new() -> Self {
        let reserved = [KEYWORDS, MACROS, OURS].into_iter().flat_map(str::split_whitespace);
        let taken = reserved.chain(helpers::names()).map(String::from).collect();
        Self { taken, numbers: FxHashMap::default() }
    }

    /// A new name that is as like `wanted` as it can be.
    pub fn like(&mut self, wanted: &str) -> String {
        let parts = wanted.split(|c: char| !c.is_ascii_alphanumeric()).filter(|s| !s.is_empty());
        let mut stem = parts.collect::<Vec<_>>().join("_");
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert(0, 'v');
        }
        let name = if may_be_macro(&stem) { format!("{stem}_") } else { stem.clone() };
        if self.taken.insert(name.clone()) { name } else { self.numbered(stem + "_") }
    }

    /// A new name for a value that had none.
    pub fn temporary(&mut self) -> String {
        self.numbered("t".into())
    }

    fn numbered(&mut self, stem: String) -> String {
        let number = self.numbers.entry(stem.clone()).or_default();
        loop {
            *number += 1;
            let name = format!("{stem}{number}");
            let name = if may_be_macro(&name) { name + "_" } else { name };
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

/// Whether `name` has the form of `EOF`, `M_PIf`, `L_tmpnam` or `cudaHostAllocMapped`.
fn may_be_macro(name: &str) -> bool {
    let capital = |byte: &u8| byte.is_ascii_uppercase() || *byte == b'_';
    name.starts_with("cuda") || name.len() > 2 && name.as_bytes()[..2].iter().all(capital)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_unique_ascii_and_unreserved() {
        let mut namer = Namer::new();
        let wanted =
            ["x", "x", "x_1", "int", "wrap_index", "θ", "Δx", "__a__b", "NAN", "_", "a[0]"];
        let names =
            ["x", "x_1", "x_1_1", "int_1", "wrap_index_1", "v", "x_2", "a_b", "NAN_", "v_1"];
        assert_eq!(wanted.map(|name| namer.like(name))[..10], names);
    }
}
