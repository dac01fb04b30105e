//! The CPU runs futures only where a split of the thread loop won't do.

use crate::project::{compile_files, module};

/// Every version must be run by this method of the runtime's `Grid`. Returns the Rust.
#[track_caller]
fn check(body: &str, method: &str) -> String {
    let body = format!("t = cuda.threadIdx.x\n{}", body.replace("SYNC", "cuda.syncthreads()"));
    let outcome = compile_files(&[("k.py", &module("", &body))]);
    assert_eq!(outcome.errors, []);
    let rust = outcome.kernel.unwrap().rust;
    let versions = rust.matches("unsafe fn version").count();
    assert_eq!(rust.matches(&format!("grid.{method}(")).count(), versions, "{body}\n{rust}");
    rust
}

#[test]
fn barriers_and_warp_operations_split_the_loop_under_any_control_flow() {
    for body in [
        "if t >= n:\n return\nSYNC\nx[t] = 2",
        "if t < n:\n SYNC\n x[t] = 1\nelse:\n SYNC\n x[t] += 2",
        "for i in range(t):\n x[t] += cuda.shfl_xor_sync(cuda.activemask(), x[i], 1)",
        "while t < n:\n x[t] += 1\n t += n\nSYNC\nx[0] = 2",
        "while n > 0:\n if x[t] > x[t + n]:\n  x[t] = 1\n SYNC\n n -= t",
    ] {
        check(body, "run_segments");
    }
}

#[test]
fn a_loop_that_may_wait_for_another_thread_needs_futures() {
    for body in [
        "while x[0] == 0:\n SYNC",
        "while cuda.syncthreads_or(x[t] > 0):\n x[t] -= 1",
        "SYNC\nwhile n > 0:\n if x[t] > 0:\n  x[0] = 1\n  n -= 1",
        "SYNC\nwhile n > 0:\n assert cuda.atomic.add(grid, (0, 0), 1) < 100",
    ] {
        check(body, "run_tasks");
    }
    check("cuda.cg.this_grid().sync()\nx[t] = 1", "run_cooperative");
}

#[test]
fn only_what_varies_and_is_costly_is_kept_for_each_thread() {
    let slot_bytes = |body| {
        let rust = check(body, "run_segments");
        let (_, rest) = rust.split_once("run_segments(entries, ").unwrap();
        rest.split(',').next().unwrap().parse::<usize>().unwrap()
    };
    assert_eq!(slot_bytes("k = t * 2 + n\nfor i in range(n):\n SYNC\n x[k + i] = 1"), 0);
    assert_eq!(slot_bytes("v = x[t]\nSYNC\ngrid[0, 0] = v") / 1024, size_of::<f32>());
}
