//! What has no derivative is refused at its line, and what has one gets atomics only where it needs them.

use chalco_compiler::{Options, Outcome};

use crate::project::{compile_files, compile_with, module};

/// The body starts on line 6.
fn source(body: &str) -> String {
    module("import math", &format!("i = cuda.grid(1)\n{body}"))
}

fn differentiate(body: &str) -> Outcome {
    compile_with(
        &[("k.py", &source(body))],
        Options { differentiable: Some(64), ..Options::default() },
    )
}

#[test]
fn a_lost_derivative_is_refused_where_it_is_lost() {
    for (body, line, words) in [
        (
            "bits = x[i].view(np.uint32)\nx[i] = np.uint32(bits + 1).view(np.float32)",
            6,
            "as its bits",
        ),
        ("y = 2 * x[i]\ngrid[i, 0] = y.view(np.int64)", 7, "that reaches `grid`"),
        ("y = np.float16(x[i])\nx[i] = y", 6, "16-bit float"),
        ("pass\nx.view(np.uint32)[i] = 5", 7, "accessed as bits"),
        ("cuda.atomic.cas(x, 0, 1.0, 2.0)", 6, "accessed as bits"),
        ("cuda.atomic.max(x, 0, x[i + 1])", 6, "accessed as bits"),
        ("old = cuda.atomic.add(x, 0, 1)\nx[i + 1] = old", 6, "order of the threads"),
        ("slot = cuda.atomic.add(grid, (0, 0), 1)\nx[n + slot] = x[i]", 6, "order of the threads"),
        (
            "x[i] = 1\nwhile cuda.atomic.load(grid, (0, 0)) == 0:\n pass\nx[n] *= 2",
            7,
            "a lock or a flag",
        ),
        (
            "cuda.atomic.exch(grid, (0, 0), i)\ncuda.syncthreads()\nx[i] *= grid[0, 0]",
            6,
            "order of the threads",
        ),
        (
            "own = cuda.local.array(9, np.float32)\ndef f(p):\n own[n] = p\n return p\nx[i] = cuda.with_derivative(f, lambda p: 1, x[i]) + own[i]",
            10,
            "write no array",
        ),
        (
            "cuda.atomic.add(grid, (0, 0), 1)\nx[i] *= cuda.ldcg(grid, (0, 0))",
            7,
            "a lock or a flag",
        ),
        ("while cuda.ldcg(grid, (0, 0)) == 0:\n pass\nx[i] *= 2", 6, "a lock or a flag"),
        ("x[i] *= 2\ncuda.cg.this_grid().sync()", 7, "synchronises its grid"),
        (
            "a = cuda.shared.array(0, np.float32)\nb = cuda.shared.array(0, np.int32)\na[0] = x[0]\nx[1] = b[0]",
            9,
            "accessed as bits",
        ),
    ] {
        assert_eq!(compile_files(&[("k.py", &source(body))]).errors, []);
        let errors = differentiate(body).errors;
        let is_right = |text: &str| text.contains(words) && text.contains(&format!("k.py:{line}:"));
        assert!(errors.len() == 1 && is_right(&errors[0].full), "{body}\n{errors:?}");
    }
}

#[test]
fn what_reaches_no_output_is_taken_and_changes_no_code() {
    for body in [
        "if x[i].view(np.int32) < 0:\n x[i] *= x[i]",
        "grid[i, 0] = cuda.stop_gradient(x[i]).view(np.int32)",
        "grid[1, cuda.atomic.add(grid, (0, int(x[i])), 1)] = i",
        "def f(p):\n own = cuda.local.array(9, np.float32)\n own[n] = p\n return own[i]\nx[i] = cuda.with_derivative(f, lambda p: 1, x[i])",
    ] {
        let (plain, outcome) = (compile_files(&[("k.py", &source(body))]), differentiate(body));
        assert_eq!(outcome.errors, []);
        assert_eq!(outcome.kernel.unwrap().ptx(), plain.kernel.unwrap().ptx());
    }
}

#[test]
fn a_load_that_may_see_an_atomic_is_not_replayed() {
    let depends_on_order = |write: &str| {
        let body = format!("{write}\ngrid[1, i] = cuda.ldcg(grid, (0, 0))");
        differentiate(&body).kernel.unwrap().rust.contains("depends_on_order: true")
    };
    assert!(depends_on_order("cuda.atomic.add(grid, (0, 0), 1)"));
    assert!(!depends_on_order("grid[2, i] = 1"));
}

#[test]
fn an_adjoint_has_atomics_only_for_elements_that_threads_share() {
    let fastest = |body| differentiate(body).kernel.unwrap().derived[0].ptx()[0].to_owned();
    let has_atomics = |ptx: &str| {
        ptx.lines()
            .any(|line| line.contains(".f32") && (line.contains("atom.") || line.contains("red.")))
    };
    let own = fastest("x[i] = math.sin(x[i])");
    assert!(!has_atomics(&own) && !own.contains("exch.b32"), "{own}");
    assert!(!has_atomics(&fastest("x[2 * i + 1] *= x[2 * i]\nx[2 * i] *= x[2 * i + 1]")));
    assert!(!has_atomics(&fastest(
        "for j in range(i, len(x), cuda.gridsize(1)):\n x[j] = 2 * x[j]"
    )));
    assert!(has_atomics(&fastest("for j in range(i, len(x), cuda.blockDim.x):\n x[n] = x[j]")));
    assert!(has_atomics(&fastest("x[i] = x[n + grid[i, 0]]")));
    assert!(fastest("x[i + 1] *= x[0]").contains("shfl.sync.bfly"));
}

#[test]
fn the_loops_of_a_gradient_have_no_atom_and_no_poll() {
    let body = "y = x[i]\nfor j in range(grid[i, 0]):\n while y < x[grid[j, 1]]:\n  y *= x[j]\nx[n] = math.fmod(y, 3)";
    let kernel = differentiate(body).kernel.unwrap();
    let ptx = kernel.derived[0].ptx().concat();
    assert!(ptx.contains("red.global.add.f32") && !ptx.contains("atom.global.add"));
    assert!(!ptx.contains("$poll"));
}

#[test]
fn a_sum_needs_no_checkpoints_and_other_loops_do() {
    let has_checkpoints = |step: &str| {
        let body = format!(
            "total, at = x[i], i\nfor _ in range(n):\n {step}\n at = at * 5 % n\nx[i] = total"
        );
        differentiate(&body).kernel.unwrap().derived[0].ptx()[0].contains(".local")
    };
    assert!(!has_checkpoints("total += x[at] ** 2"));
    assert!(!has_checkpoints("if x[at] > 0:\n  total -= math.sin(x[at])"));
    assert!(has_checkpoints("total = total / 2 + x[at]"));
}

#[test]
fn a_loop_that_changes_each_element_once_saves_nothing() {
    let saves = |range: &str, index: &str| {
        let body = format!("for j in range({range}):\n x[{index}] = math.sin(x[{index}])");
        differentiate(&body).kernel.unwrap().derived[0].ptx()[0].contains(".local")
    };
    assert!(!saves("n", "j") && saves("n", "j // 2"));
    // The second may wrap.
    assert!(!saves("len(x) // 2", "2 * j") && saves("n", "np.uint64(2 * j)"));
}

/// The sanitizer takes an array as unwritten after that.
#[test]
fn a_restored_array_is_not_cleared_after_its_first_store() {
    let body = "own = cuda.local.array(40, np.float32)\nown[n] = x[i]\nfor j in range(n):\n x[i] *= own[j]";
    let ir = differentiate(body).kernel.unwrap().derived.remove(0).ir;
    let version = ir.split("\n\n").next().unwrap();
    assert!(version.rfind("clear own").unwrap() < version.find("store own").unwrap(), "{ir}");
}
