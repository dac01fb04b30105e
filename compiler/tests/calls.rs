//! What a call leaves as it was, and which calls stay.

use crate::project::{compile_files, module};

fn ir(top: &str, body: &str) -> String {
    let outcome = compile_files(&[("k.py", &module(top, body))]);
    outcome.kernel.unwrap_or_else(|| panic!("{:#?}", outcome.errors)).ir
}

#[test]
fn products_fuse_across_calls() {
    let helpers =
        "def times(a, b): return a * b\ndef plus(a, b): return a + b\ndef same(a): return a";
    let start = "a, b, c = x[0], x[1], x[2]\n";
    let plain = ir("", &format!("{start}x[3] = a * b + c\nx[4] = b + c\nx[5] = a + b * c"));
    assert_eq!(plain.split("\n\n").last().unwrap().matches("fma").count(), 2);
    let called = "x[3] = plus(times(a, b), c)\nx[4] = plus(b, c)\nx[5] = a + same(times(b, c))";
    assert_eq!(ir(helpers, &format!("{start}{called}")), plain);
}

#[test]
fn a_closure_sees_the_variables_of_each_call() {
    let plain = ir("", "x[0] = n + 1\nx[1] = n * 2 + 1\nx[2] = 8");
    let body = "def f(): return m + 1\nm = n\nx[0] = f()\nm = n * 2\nx[1] = f()\nm = 7\nx[2] = f()";
    assert_eq!(ir("", body), plain);
}

#[test]
fn each_call_has_its_own_local_array() {
    let make = "def make(v):\n    a = cuda.local.array(2, np.int64)\n    a[0] = v\n    return a";
    let body = "a, b = make(n), make(n)\nb[0] = 7\ngrid[0, 0] = a[0]";
    assert_eq!(ir(make, body), ir("", "grid[0, 0] = n"));
}

#[test]
fn a_function_with_many_callers_is_printed_once() {
    for call in ["cuda.block.sum(v)", "np.sin(v)"] {
        let lines = |calls| {
            let text =
                ir("", &format!("v = x[0]\n{}x[0] = v", format!("v = {call}\n").repeat(calls)));
            text.lines().count()
        };
        assert!(lines(40) - lines(20) < 20 * 30, "{call}");
    }
}

/// The limit on depth is then passed inside `cos`.
#[test]
fn a_recursion_that_starts_from_a_constant_may_call_the_library() {
    let deep = "import math\ndef deep(p, levels):\n    return p if levels <= 0 else math.cos(p) * deep(0.7 * p, levels - 1)";
    assert_eq!(compile_files(&[("k.py", &module(deep, "x[0] = deep(0.3, n)"))]).errors, []);
}
