//! What a kernel's versions ask of the launch and of the GPU.

use chalco_compiler::{Compiled, Target};

use crate::project::{compile_files, module};

#[track_caller]
fn compiled(body: &str) -> Compiled {
    let outcome = compile_files(&[("k.py", &module("", body))]);
    assert_eq!(outcome.errors, []);
    outcome.kernel.unwrap()
}

/// The PTX versions and targets of the modules, then of those for Turing.
fn headers(body: &str) -> Vec<String> {
    let header = |ptx: &str| {
        let lines = ptx.lines().skip_while(|line| !line.starts_with(".version")).take(2);
        lines.filter_map(|line| line.split(' ').nth(1)).collect::<Vec<_>>().join(" ")
    };
    let compiled = compiled(body);
    let on_turing = compiled.versions.iter().map(|version| &*version.modules.last().unwrap().1);
    let mut headers: Vec<_> = compiled.ptx().into_iter().chain(on_turing).map(header).collect();
    headers.dedup();
    headers
}

const PRODUCT: &str = "a = cuda.mma.load_a(cuda.shared.array((16, 16), np.float16))\n\
                       x[n] = cuda.mma.multiply(a, a, cuda.mma.zeros())[0]";

#[test]
fn a_version_needs_no_more_than_its_instructions_and_each_runs_on_turing() {
    let copy = "t = cuda.shared.array(4, np.float32)\ncuda.pipeline.copy(t, SOURCE)\n\
                cuda.pipeline.commit()\ncuda.pipeline.wait()\nx[n] = t[1]";
    assert_eq!(headers(&copy.replace("SOURCE", "x")), ["7.0 sm_80", "6.3 sm_75"]);
    assert_eq!(headers(&copy.replace("SOURCE", "t[::-1]")), ["6.3 sm_75"]);
    assert_eq!(headers(PRODUCT), ["7.0 sm_80", "6.5 sm_75"]);
}

#[test]
fn turing_keeps_the_fastest_version_with_its_matrix_loads() {
    let modules = &compiled(PRODUCT).versions[0].modules;
    let [(Target::Ampere, newer), (Target::Turing, older)] = &modules[..] else {
        panic!("{modules:?}")
    };
    assert_eq!(older.split(".version").next(), newer.split(".version").next());
    assert!(older.contains("ldmatrix") && older.contains("m16n8k8"), "{older}");
}

#[test]
fn only_a_long_loop_that_may_follow_a_fault_polls() {
    let polls = |body: &str| compiled(body).ptx().last().unwrap().contains("$poll");
    let sum = "s = 0\nfor j in range(COUNT):\n s = s * 3 + j\nif len(x) > 0:\n x[0] = s";
    assert!(!polls(&sum.replace("COUNT", "n")));
    assert!(polls(&format!("assert n < 9\n{}", sum.replace("COUNT", "n"))));
    assert!(!polls(&format!("assert n < 9\n{}", sum.replace("COUNT", "n % 1000"))));
}

/// ptxas 13.0 has miscompiled loops that yield, as those with a volatile load or an `atom` do.
#[test]
fn a_loop_yields_only_if_it_may_spin_or_uses_an_atomic() {
    let yields = |body: &str| {
        let kernel = compiled(body);
        let hot = kernel.ptx().last().unwrap().split("$report:").next().unwrap();
        assert!(hot.contains("$poll"), "{hot}");
        hot.contains("ld.volatile") || hot.contains("atom.")
    };
    assert!(!yields("while x[n] > 0:\n n += 1\n x[n] = 2"));
    assert!(!yields("while x[n] > 0:\n n += 1\n cuda.atomic.max(grid, (0, 0), 1)"));
    assert!(yields("while x[n] > 0:\n n += cuda.atomic.max(grid, (0, 0), 1)"));
    assert!(yields("while x[n] > 0:\n cuda.threadfence()"));
    assert!(yields("k = 0\nwhile x[n] > 0 and k != n:\n k += 2\n cuda.threadfence()"));
    assert!(yields("while n > 0:\n pass"));
}

#[test]
fn an_uncached_load_is_fenced_only_where_the_array_can_change() {
    let is_fenced = |body| compiled(body).ptx()[0].contains("membar.gl");
    assert!(is_fenced("x[0] = cuda.ldcg(x, 1)"));
    assert!(!is_fenced("x[0] = cuda.ldcg(cuda.const.array_like((1, 2)), n)"));
}

#[test]
fn no_version_asks_for_an_empty_array() {
    for ptx in compiled("if n > 0:\n grid[0, grid.shape[1] - 1 + len(x)] = 1").ptx() {
        assert!(!ptx.contains("len(x) <= 0."), "{ptx}");
    }
}

#[test]
fn merged_threads_keep_their_wide_stores() {
    let kernel = compiled("i = 4 * cuda.grid(1)\nfor k in range(4):\n x[i + k] = n + k");
    let (name, ptx) = (&kernel.versions[0].name, kernel.ptx()[0]);
    assert_eq!((&**name, ptx.matches("st.global.v4.f32").count()), ("merged-aligned", 5), "{ptx}");
}
