//! What a kernel's versions ask of the launch and of the GPU.

use crate::project::{compile_files, module};

#[track_caller]
fn versions(body: &str) -> Vec<String> {
    let outcome = compile_files(&[("k.py", &module("", body))]);
    assert_eq!(outcome.errors, []);
    outcome.kernel.unwrap().ptx
}

/// Each version's PTX version and target.
fn headers(body: &str) -> Vec<String> {
    let header = |ptx: &String| {
        let lines = ptx.lines().skip_while(|line| !line.starts_with(".version")).take(2);
        lines.filter_map(|line| line.split(' ').nth(1)).collect::<Vec<_>>().join(" ")
    };
    let mut headers: Vec<_> = versions(body).iter().map(header).collect();
    headers.dedup();
    headers
}

#[test]
fn a_version_needs_no_more_than_its_instructions_and_the_last_runs_on_turing() {
    let copy = "t = cuda.shared.array(4, np.float32)\ncuda.pipeline.copy(t, SOURCE)\n\
                cuda.pipeline.commit()\ncuda.pipeline.wait()\nx[n] = t[1]";
    assert_eq!(headers(&copy.replace("SOURCE", "x")), ["7.0 sm_80", "6.3 sm_75"]);
    assert_eq!(headers(&copy.replace("SOURCE", "t[::-1]")), ["6.3 sm_75"]);
    let product = "a = cuda.mma.load_a(cuda.shared.array((16, 16), np.float16))\n\
                   x[n] = cuda.mma.multiply(a, a, cuda.mma.zeros())[0]";
    assert_eq!(headers(product), ["7.0 sm_80", "6.5 sm_75"]);
}

#[test]
fn no_version_asks_for_an_empty_array() {
    for ptx in versions("if n > 0:\n grid[0, grid.shape[1] - 1 + len(x)] = 1") {
        assert!(!ptx.contains("x_len <= 0."), "{ptx}");
    }
}
