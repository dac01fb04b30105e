//! Damaged kernels compile or get an error about their source. The compiler itself never fails.
//!
//! `CHALCO_TEST_DAMAGE=20000` tries that many instead of a few hundred.

use crate::project::{compile_files, module};

const SPARE_WORDS: &str = "0 -1 1 2 64 2**63 2**64-1 -2**63 1e400 0.0 1j True None () (n,n) [] ... \
    '' x x[0] x[::-1] x[n:] grid grid.T grid[n] n float32 np.uint64(n) np.int8(n) bool(n) range(n) \
    len k math.nan _ *STEPS (lambda:n) (n:=1) é";
const SPARE_SIGNS: [&str; 24] = [
    "+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "^", "<", "==", " is ", " in ", " and ",
    " or ", ",", ":", ".", "(", "]", "=", "\t",
];
const SPARE_LINES: [&str; 8] = [
    "break",
    "continue",
    "return",
    "return n",
    "raise ValueError",
    "del n",
    "n = None",
    "x = grid",
];

/// SplitMix64.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ (mixed >> 31)) % limit as u64) as usize
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

/// Each kernel of `damage.py`, after the code that they share.
fn healthy() -> Vec<String> {
    let mut parts = include_str!("damage.py").split("\n# ");
    let shared = parts.next().unwrap();
    parts.map(|kernel| format!("{shared}\n# {kernel}")).collect()
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Replaces one of the runs of letters of some kind.
fn replace_run(line: &mut String, dice: &mut Dice, kind: fn(char) -> bool, new: &str) {
    let runs: Vec<_> = line.split(|letter| !kind(letter)).filter(|run| !run.is_empty()).collect();
    if !runs.is_empty() {
        let run = dice.pick(&runs);
        let start = run.as_ptr().addr() - line.as_ptr().addr();
        line.replace_range(start..start + run.len(), new);
    }
}

fn damage(source: &str, dice: &mut Dice) -> String {
    let own = source.split(|letter| !is_word(letter)).filter(|word| !word.is_empty());
    let (own, spare): (Vec<_>, Vec<_>) = (own.collect(), SPARE_WORDS.split(' ').collect());
    let mut lines: Vec<_> = source.lines().filter(|it| !it.is_empty()).map(String::from).collect();
    for _ in 0..=dice.below(2) {
        let (at, other) = (dice.below(lines.len()), dice.below(lines.len()));
        let indent = " ".repeat(lines[at].len() - lines[at].trim_start().len());
        match dice.below(10) {
            0 => drop(lines.remove(at)),
            1 => lines.insert(at, indent + lines[other].trim_start()),
            2 => lines.insert(at, indent + dice.pick(&SPARE_LINES)),
            3 | 4 => {
                let new = dice.pick(&SPARE_SIGNS);
                replace_run(&mut lines[at], dice, |letter| "+-*/%<>=&|!".contains(letter), new);
            }
            kind => {
                let new = dice.pick(if kind == 5 { &own } else { &spare });
                replace_run(&mut lines[at], dice, is_word, new);
            }
        }
    }
    lines.join("\n")
}

#[test]
fn damaged_kernels_never_break_the_compiler() {
    let count = std::env::var("CHALCO_TEST_DAMAGE").map_or(400, |count| count.parse().unwrap());
    let kernels = healthy();
    for kernel in &kernels {
        assert_eq!(compile_files(&[("k.py", kernel)]).errors, []);
    }
    let mut compiled = 0;
    for seed in 0..count {
        let source = damage(&kernels[seed % kernels.len()], &mut Dice(seed as u64));
        let outcome = compile_files(&[("k.py", &source)]);
        assert_eq!(outcome.kernel.is_some(), outcome.errors.is_empty(), "{source}");
        for error in &outcome.errors {
            assert!(!error.full.contains("internal error"), "{}\n{source}", error.full);
        }
        compiled += usize::from(outcome.kernel.is_some());
    }
    assert!(compiled > count / 10, "only {compiled} kernels reached the passes");
}

#[test]
fn an_error_in_a_loop_outlasts_the_attempts_to_type_it() {
    let source = module("", "while count < n:\n    count += 1");
    let errors = compile_files(&[("k.py", &source)]).errors;
    assert!(errors[0].full.contains("`count` is used before it is assigned"), "{errors:?}");
}
