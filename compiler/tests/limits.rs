//! Past a limit the build fails and names it. Nothing hangs.

use crate::project::{compile_files, module};

fn errors(files: &[(&str, &str)]) -> Vec<String> {
    compile_files(files).errors.into_iter().map(|error| error.full).collect()
}

#[track_caller]
fn refused(top: &str, body: &str, expected: &str) {
    let errors = errors(&[("k.py", &module(top, body))]);
    assert!(matches!(&errors[..], [only] if only.contains(expected)), "{errors:#?}");
}

#[track_caller]
fn accepted(top: &str, body: &str) {
    assert_eq!(errors(&[("k.py", &module(top, body))]), [""; 0]);
}

/// Helpers `f0` to `f{count}`, where `call` is the result of each and `F` the one before.
fn helpers(count: usize, call: &str) -> String {
    let helper =
        |at| format!("def f{}(v): return {}\n", at + 1, call.replace('F', &format!("f{at}")));
    "def f0(v): return v\n".to_owned() + &(0..count).map(helper).collect::<String>()
}

#[test]
fn source_size() {
    refused(&"#".repeat(4 << 20), "pass", "limit of 4 MiB");
}

#[test]
fn nesting() {
    accepted("", &format!("x[0] = {}n", "-".repeat(900)));
    for body in [
        format!("x[0] = {}n", "-".repeat(1001)),
        format!("x[0] = n{}", " + n".repeat(1001)),
        format!("x[0] = {}n{}", "(n * ".repeat(50_000), ")".repeat(50_000)),
        (0..1001).map(|depth| " ".repeat(depth) + "if n:\n").collect::<String>()
            + &" ".repeat(1001)
            + "pass",
    ] {
        refused("", &body, "limit of 1000 levels");
    }
}

#[test]
fn syntax_errors() {
    let errors = errors(&[("k.py", &module(&"a = = 1\nb = 2\n".repeat(5000), "pass"))]);
    assert_eq!(errors.len(), 101);
    assert!(errors[100].contains("limit of 100 syntax errors"), "{}", errors[100]);
}

#[test]
fn call_depth() {
    accepted(&helpers(60, "F(v) + 1"), "x[0] = f60(n)");
    refused(&helpers(70, "F(v) + 1"), "x[0] = f70(n)", "limit of 64 calls");
    refused(&(helpers(70, "F(v) + 1") + "N = f70(1)"), "x[0] = N", "limit of 64");
}

#[test]
fn recursion() {
    let halving = "def f(v): return v if v < 2 else f(v // 2) + f(v - 1)";
    accepted(halving, "x[0] = f(9)");
    accepted(halving, "a = cuda.local.array(f(4), np.int8)\nx[a[n]] = f(n) + f(100)");
    accepted(
        "def f(v, d): return v if d == 30 else f(v, d + 1) - f(v + 1, d + 1)",
        "x[0] = f(n, 0)",
    );
    refused(
        "def f(v, t): return v and f(v - 1, (t,))",
        "f(n, 0)",
        "`f` calls itself past the limit of 64",
    );
    refused("def f(v): return g(v)\ndef g(v): return f(v)", "f(n)", "calls itself");
    refused("", "for i in range(n):\n    k(x, grid, i)", "`k` calls itself");
}

#[test]
fn what_a_recursion_holds() {
    let recursive = |first: &str| format!("def f(v):\n    {first}\n    return v and f(v - 1)\n");
    let make = "def make(): return cuda.local.array(4, np.int64)\ndef use(v): return make()[v]\n";
    accepted(&(recursive("v += use(v)") + make), "x[0] = f(n)");
    refused(&(recursive("a = make()") + make), "x[0] = f(n)", "can't have a local array");
    refused(
        &recursive("a = cuda.local.array(4, np.int8)"),
        "x[0] = f(n)",
        "can't have a local array",
    );
    refused(&recursive("cuda.syncthreads()"), "x[0] = f(n)", "can't use a barrier");
    refused(&recursive("v = cuda.warp.sum(v)"), "x[0] = f(n)", "can't use a barrier");
    let large = "a = cuda.local.array(65536, np.float32)\nx[0] = a[f(n)]";
    refused(&recursive("pass"), large, "with the stack of `f`");
}

#[test]
fn nested_branches() {
    let nest = |depth| {
        let level = |at| format!("{0}if x[{at}] > 0:\n{0} x[0] += 1\n", " ".repeat(at));
        (0..depth).map(level).collect::<String>()
    };
    refused("", &nest(201), "limit of 200 levels");
}

#[test]
fn inlining_and_unrolling() {
    let expected = "limit of 500000 expressions";
    refused(&helpers(40, "F(F(v))"), "x[0] = f40(n)", expected);
    let nest = "for a in T:\n for b in T:\n  for c in T:\n   x[a] += b * c";
    refused("T = tuple(range(500))", nest, expected);
}

#[test]
fn tuples_that_double() {
    let expected = "limit of 500000 expressions";
    for step in ["t = t + t\n", "t = (t, t)\n", "t = (*t, *t)\n"] {
        refused("", &format!("t = (n,)\n{}x[0] = t == t", step.repeat(60)), expected);
    }
    refused(&format!("T = (1,)\n{}", "T = (T, T)\n".repeat(60)), "x[0] = T == T", expected);
}

#[test]
fn evaluation_steps() {
    let expected = "limit of 1000000 steps";
    refused("N = 0\nwhile True:\n    N += 1", "x[0] = N", expected);
    refused("def f(v): return v < 1 or f(v - 1) + f(v - 1)\nN = f(50)", "x[0] = N", expected);
    refused(
        "import itertools\nT = tuple(itertools.product((0, 1), repeat=60))",
        "x[0] = T[0][0]",
        expected,
    );
}

#[test]
fn memory() {
    accepted("", "s = cuda.shared.array(12288, np.float32)\nx[0] = s[n]");
    refused("", "s = cuda.shared.array(12289, np.float32)", "limit of 49152");
    refused("", "s = cuda.shared.array((2**40, 2**40), np.int8)", "limit of 49152");
    accepted("", "a = cuda.local.array(65536, np.float32)\nx[0] = a[n]");
    refused("", "a = cuda.local.array(65537, np.float32)", "limit of 262144");
    refused("T = np.zeros(300_000, np.complex128)", "x[0] = T[n].real", "limit of 4194304");
    refused("T = np.zeros((2048, 2048), np.int8)", "x[0] = T[n, n]", "limit of 1048576");
}

#[test]
fn deep_nests_of_accumulators_compile() {
    let depth = 24;
    let line = |level, text| format!("{}{text}\n", " ".repeat(level));
    let down = (0..depth)
        .map(|at| line(at, format!("s{at} = 0")) + &line(at, "for i in range(n):".into()));
    let up = (0..depth).rev().map(|at| line(at + 1, format!("s{at} += s{}", at + 1)));
    let nest: String = down.chain([line(depth, format!("s{depth} = x[i]"))]).chain(up).collect();
    accepted("", &(nest + "x[0] = s0"));

    let summing = "\n    s = 0\n    for i in range(v):\n        s += F(i) * 0.5\n    return s";
    accepted(&helpers(depth, summing).replace("return \n", "\n"), "x[0] = f24(n)");
}

#[test]
fn import_cycles() {
    let main = module("from a import f", "x[0] = f(n)");
    let (a, b) = ("import b\nN = 2\ndef f(v): return b.g(v)", "import a\ndef g(v): return v * a.N");
    assert_eq!(errors(&[("k.py", &main), ("a.py", a), ("b.py", b)]), [""; 0]);

    for (a, b) in [("from b import f", "from a import f"), ("from b import *", "from k import *")] {
        let errors = errors(&[("k.py", &main), ("a.py", a), ("b.py", b)]);
        assert!(matches!(&errors[..], [only] if only.contains("not defined")), "{errors:#?}");
    }
}

#[test]
fn a_large_array_has_the_elements_of_when_it_was_made() {
    let code = |top: &str| {
        let outcome = compile_files(&[("k.py", &module(top, "x[0] = N"))]);
        outcome.kernel.unwrap_or_else(|| panic!("{:?}", outcome.errors)).cuda
    };
    let top = "A = np.arange(4096)\nB = (A * 2).reshape(64, 64).T\nV = A[1:]\nF = A.astype(np.float32)\n\
               A[1] = 1000\nN = int(B[1, 0] + 10 * V[0] + 100 * F[1] + np.eye(40).sum())";
    assert_eq!(code(top), code("\n\n\n\n\nN = 10142"));

    let invalid = "A = np.arange(4096) ** (1 - 2 * (np.arange(4096) // 4095))";
    accepted(invalid, "x[0] = 1");
    refused(invalid, "x[0] = A[n]", "`A` is not a constant");
    let changed = "import foo\nA = np.zeros(4096)\nB = A + 1\nfoo.fill(A)";
    accepted(changed, "x[0] = B[n]");
    refused(changed, "x[0] = A[n]", "`A` is not a constant");
}
