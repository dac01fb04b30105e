//! `emit`, `explain` and `doctor`.

use chalco::prelude::*;

use crate::{chalco, command, finish, with_file};

const GATHER: &str = "(table: &Array<f32, 2>, rows: &[i32], n: i32, out: &mut Array<f32, 2>)";

#[gpu_kernel(T = [f32, i32])]
fn lookup<T>(table: &Array<T, 2>, keys: &[i32], at: f32, step: i32, out: &mut Array<T, 2>) {
    r#"
    def twice(value):
        return value + value

    i = cuda.grid(1)
    if i >= len(keys):
        return
    total = 0
    for k in range(2):
        total += twice(table[keys[i], k]) + twice(k)
    while total > 1 + i % step:
        total /= 2
    out[i, 0], out[i, 1] = table[0, int(at)], total
    "#
}

#[test]
fn emit_prints_what_the_macro_compiles() {
    let emit = |more: &[&str]| finish(command(".").args(["emit", "tests/reports.rs"]).args(more));
    // The macro knows this file by its path from the workspace.
    let text = |run: crate::Run| run.out.replace("tests/reports.rs", file!());
    assert_eq!(text(emit(&["--to", "cuda"])).trim(), lookup::<f32>::CUDA.trim());
    let code = |ptx: &str| ptx.lines().filter(|line| !line.contains(".file")).collect::<String>();
    assert_eq!(code(&emit(&["--instance", "T=i32"]).out), code(lookup::<i32>::PTX));
    assert_eq!(emit(&["--instance", "T = u8"]).code, 2);
}

#[test]
fn emit_prints_each_form_and_version() {
    let emit = |more: &[&str]| {
        chalco(&[&["emit", "untyped.py", "-k", "gather", "-s", GATHER], more].concat())
    };
    for (form, part) in [
        ("ptx", ".entry gather_kernel"),
        ("cuda", "__global__"),
        ("rust", "fn cpu"),
        ("ir", "general gather"),
    ] {
        let run = emit(&["--to", form]);
        assert!(run.code == 0 && run.out.contains(part) && run.err.is_empty(), "{run:?}");
    }
    assert_ne!(emit(&["--kernel-version", "general"]).out, emit(&[]).out);
    assert!(emit(&["--kernel-version", "best"]).err.contains("`general`"));
}

#[test]
fn explain_gives_types_reasons_and_conditions() {
    let run = chalco(&["explain", "../reports.rs"]);
    assert!(run.err.contains("T = f32"), "{run:?}");
    insta::assert_snapshot!("explain", run.out);
}

#[test]
fn explain_says_which_version_a_launch_runs() {
    let module =
        "def k(a, n, y):\n    i = cuda.grid(1)\n    if i < len(a):\n        y[i] = a[i, n]\n";
    let explain = |launch: &str| {
        let signature = "(a: &Array<f32, 2>, n: u8, y: &mut [f32])";
        let arguments =
            ["explain", "-k", "k", "-s", signature].into_iter().chain(launch.split(' '));
        with_file("k.py", &format!("from numba import cuda\n{module}"), &Vec::from_iter(arguments))
    };
    for (launch, verdict) in [
        ("--threads 2000000 -a a=2000000,3 -a y=2000000 -a n=2", "runs merged.\n"),
        (
            "--grid 4 --block 64 -a a=200,3:1,200 -a y=200 -a n=2",
            "runs strided.\n    proved needs stride(a, 1) == 1\n",
        ),
        (
            "--threads 200 -a a=200,3 -a y=200 -a n=3",
            "runs small.\n    strided needs 1 + n <= a.shape[1]\n",
        ),
    ] {
        let run = explain(launch);
        assert!(run.code == 0 && run.out.contains(verdict), "{run:?}");
    }
    for (launch, cause) in [
        ("--threads 9 -a a=9,3 -a n=2", "the shape of `y`"),
        ("--threads 9 -a a=9,3 -a y=9", "the value of `n`"),
        ("--threads 9 -a a=9", "needs 2 numbers"),
        ("--threads 9 -a n=256", "fits `u8`"),
        ("--threads 9 -a z=1", "called `z`"),
        ("--threads 9 -a y=9:2", "is a slice"),
        ("--grid 1 --block 2000 -a a=9,3 -a y=9 -a n=0", "the limit is 1024"),
        ("--threads 0", "no threads"),
        ("-a n=1", "--threads"),
    ] {
        let run = explain(launch);
        assert!(run.code == 2 && run.err.contains(cause), "{run:?}");
    }
}

#[test]
fn explain_calls_a_float_plain_only_where_it_adapts() {
    let module = "from numba import cuda\n@cuda.jit\ndef k(x):\n    half = 0.5\n    x[0] = half\n";
    for (options, expected) in
        [("promotion = \"numba\"", "float64"), ("promotion = \"weak\"", "float")]
    {
        let run = with_file("k.py", module, &["explain", "--options", options]);
        assert!(run.out.contains(&format!("half: {expected}\n")), "{run:?}");
    }
}

#[test]
fn doctor_runs_a_kernel_on_each_device() {
    let run = chalco(&["doctor"]);
    assert_eq!(run.out.matches("ran correctly").count(), 1 + Device::gpu_count(), "{run:?}");
    assert_eq!(run.out.contains("no GPU to use"), Device::gpu_count() == 0, "{run:?}");
    assert!(!run.out.contains("built without"), "{run:?}");

    let run = finish(command(".").arg("doctor").env("CHALCO_DEVICE", "cuda:99"));
    assert!(run.code == 1 && run.out.contains("cuda:99 is not available"), "{run:?}");
}
