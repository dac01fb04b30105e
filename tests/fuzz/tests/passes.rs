//! What each pass makes of small kernels, in the IR's text form.
//!
//! To accept a change, run the tests with `INSTA_UPDATE=always`, and read git's diff.

use chalco_fuzz::{Program, check};

use crate::TARGET;

const SIGNATURE: &str = "n: i64, x: &[f32], y: &mut [f32]";

/// Snapshots the body before and after `pass`, and runs the kernel.
#[track_caller]
fn changes(pass: &str, name: &str, body: &str) {
    let program = Program::new(SIGNATURE, body);
    let [before, after] = program.build().unwrap().change(pass).expect("the pass changes nothing");
    let mut settings = insta::Settings::clone_current();
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let text = format!("{}\n\nbefore:\n{before}\nafter:\n{after}", body.trim());
    settings.bind(|| insta::assert_snapshot!(name, text));
    check(&program, 0, 6, TARGET).unwrap();
}

#[track_caller]
fn leaves(pass: &str, body: &str) {
    assert_eq!(Program::new(SIGNATURE, body).build().unwrap().change(pass), None);
}

#[test]
fn simplifying() {
    let pass = "simplifying";
    changes(pass, "simplify-constants", "y[uint64((n + 1) * 4 - 2)] = x[uint64(n // 8)] / 4.0");
    changes(pass, "simplify-branch", "v = n + 1 if n > 0 else n - 1\ny[0] = v");
}

#[test]
fn removing_dead_code() {
    let pass = "dead code elimination";
    changes(pass, "dead-load", "unused = x[n] * 2");
    changes(
        pass,
        "dead-parameter",
        "unused = 0\nfor k in range(n):\n    unused += k\n    y[0] = k",
    );
}

#[test]
fn scalar_replacement() {
    let (pass, array) = ("scalar replacement", "t = cuda.local.array(2, float32)\n");
    changes(pass, "scalars-branch", &format!("{array}if n > 0:\n    t[1] = 2\ny[0] = t[0] + t[1]"));
    changes(pass, "scalars-loop", &format!("{array}for v in x:\n    t[0] += v\ny[0] = t[0]"));
    leaves(pass, &format!("{array}t[n] = 2\ny[0] = t[0]"));
}

#[test]
fn range_analysis() {
    let pass = "range analysis";
    changes(pass, "range-guard", "i = cuda.grid(1)\nif i < len(y):\n    y[i] = 1");
    changes(pass, "range-loaded-index", "y[int(x[0])] = 1");
    changes(pass, "range-while", "k = len(y)\nwhile k > 0:\n    k -= 1\n    y[k] = 0");
}

#[test]
fn dividing_by_multiplying() {
    let pass = "dividing by multiplying";
    changes(pass, "divide-index", "y[cuda.grid(1) % len(y)] = 1");
    changes(pass, "divide-any-number", "y[0] = int(x[0]) // n");
    leaves(pass, "y[0] = n // int(x[0])");
}

#[test]
fn narrowing() {
    let pass = "narrowing";
    changes(pass, "narrow-index", "y[cuda.grid(1) // 3] = 1");
    changes(pass, "narrow-best-sum", "y[0] = int32(min(int32(x[0]) + 2, int32(x[1]) - 1))");
    changes(pass, "narrow-only-what-fits", "y[0] = cuda.threadIdx.x * 2**40 // 3");
}

#[test]
fn computing_trip_counts() {
    let pass = "computing trip counts";
    changes(pass, "count-long-step", "for k in range(0, n * n * n * n * n, 2**62):\n    y[0] = k");
    leaves(pass, "for k in range(len(y)):\n    y[k] = k");
}

#[test]
fn loop_invariant_code_motion() {
    let pass = "loop-invariant code motion";
    changes(pass, "hoist-load", "for k in range(len(y)):\n    y[k] = x[0] * 2");
    changes(pass, "hoist-accumulator", "for v in x:\n    y[0] += v");
}

#[test]
fn coarsening() {
    let pass = "coarsening";
    changes(pass, "coarsen-copy", "i = cuda.grid(1)\nif i < len(y):\n    y[i] = x[i]");
    changes(pass, "coarsen-barrier", "i = cuda.grid(1)\nv = x[i]\ncuda.syncthreads()\ny[i] = v");
    changes(pass, "coarsen-check", "i = cuda.grid(1)\ny[i] = x[int(y[i])]");
    changes(pass, "coarsen-loop", "i = cuda.grid(1)\nfor v in x:\n    y[i] += v");
    leaves(pass, "i = cuda.grid(1)\nif i >= len(y):\n    return\ncuda.syncthreads()\ny[i] = x[i]");
    leaves(pass, "i = cuda.grid(1)\nfor k in range(i):\n    y[i] += x[k]");
}

#[test]
fn vectorising() {
    let (pass, start) = ("vectorising", "i = cuda.grid(1)\ncuda.syncthreads()\n");
    changes(
        pass,
        "vectorise-pairs",
        &format!("{start}y[2 * i + 1] = x[2 * i]\ny[2 * i] = x[2 * i + 1]"),
    );
    leaves(pass, &format!("{start}y[i] = x[3 * i] + x[3 * i + 1]"));
    leaves(pass, &format!("{start}y[i] = x[2 * i + 1] + x[2 * i + 2]"));
}

#[test]
fn unrolling() {
    let pass = "unrolling";
    changes(pass, "unroll-sum", "total = 0.0\nfor v in x:\n    total += v\ny[0] = total");
    leaves(pass, "for v in x:\n    if v < 0:\n        break\n    y[0] = v");
}

#[test]
fn versioning_loops() {
    let (pass, start) =
        ("versioning loops", "for k in range(int32(x[0]) >> 1, int32(x[1]) >> 1):\n");
    changes(pass, "version-segment", &format!("{start}    y[0] = x[k]"));
    leaves(pass, &format!("{start}    y[0] = x[k ^ 1]"));
}

#[test]
fn peeling() {
    let (pass, start) = ("peeling", "k = 1\nwhile k < cuda.blockDim.x:\n    y[0] += k\n");
    changes(pass, "peel-powers", &format!("{start}    k *= 16"));
    leaves(pass, &format!("{start}    k += 1"));
}

#[test]
fn prefetching() {
    let (pass, start) = ("prefetching", "for k in range(len(x)):\n    v = x[k]\n");
    let work = "    cuda.syncthreads()\n    for j in range(len(y)):\n        y[j] += ";
    changes(pass, "prefetch-tile", &format!("{start}    y[0] = v\n{work}1"));
    leaves(pass, &format!("{start}{work}v"));
}

#[test]
fn speculating() {
    let (pass, start) = ("speculating", "p, q, r = x[0], x[2], x[4]\n");
    changes(pass, "speculate-quotients", &format!("{start}y[0] = p / r\ny[1] = q / math.sqrt(r)"));
    leaves(pass, &format!("{start}y[0] = p / r + q"));
}
