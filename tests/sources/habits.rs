//! What people write out of habit, from Rust, CUDA C++ or a Numba module.

use chalco_compiler::{Body, Options, Outcome};

use super::{FOLDER, compile, compile_body};

fn inline(text: &str) -> Outcome {
    let body =
        Body::Inline { text: text.into(), file: "main.rs".into(), folder: ".".into(), line: 1 };
    compile_body(FOLDER.as_ref(), body, Options::default())
}

/// The help of the first error, which is empty if it has none.
fn help(text: &str) -> String {
    let outcome = inline(text);
    outcome.errors[0].full.split_once("help: ").unwrap_or_default().1.into()
}

#[test]
fn foreign_names_are_translated() {
    for (text, advice) in [
        ("y[0] = true", "`True`"),
        ("y[0] = f32(n)", "`float32`"),
        ("y[threadIdx.x] = 0", "`cuda.threadIdx`"),
        ("__syncthreads()", "`cuda.syncthreads`"),
        ("cuda.synchronize()", "`cuda.syncthreads()`"),
        ("cuda.atomicAdd(y, 0, 1)", "`cuda.atomic.add`"),
        ("y[0] = sqrt(x[0])", "`math.sqrt`"),
        ("y[0] = x[0].sqrt()", "`math.sqrt(..)`"),
        ("y[0] = x.len()", "`len(..)`"),
        ("y[0] = SCALE", "`consts(SCALE = ..)`"),
        ("SCALE = 2\ny[0] = SCAEL", "did you mean `SCALE`?"),
        ("xoroshiro128p_next(x, 0)", "from numba.cuda.random import"),
    ] {
        assert!(help(text).contains(advice), "{text}: {}", help(text));
    }
}

#[test]
fn rust_syntax_is_translated() {
    for (text, advice) in [
        ("// the first\ny[0] = 1", "`#`"),
        ("y[0] = 1 // the first", "`#`"),
        ("y[0] = 1 // first", "`#`"),
        ("let i = 0;", "no `let`"),
        ("y[0] = n > 0 && n < 4", "`and`"),
        ("y[0] = n < 0 || n > 4", "`or`"),
        ("if n:\n pass\nelse if n:\n pass", "`elif`"),
        ("if n {\n y[0] = 1\n}", "no braces"),
        ("for i in 0..4:\n pass", "`range(start, end)`"),
        ("y[0] = n as f32", "`float32(x)`"),
    ] {
        assert!(help(text).contains(advice), "{text}: {}", help(text));
    }
    for text in ["if n // 2\n pass", "y[0] = n // 2 +", "y[0] = n & # let"] {
        assert_eq!(help(text), "", "{text}");
    }
}

#[test]
fn a_body_that_only_defines_is_warned_of() {
    let definition = "def fill(y):\n y[0] = 1\n";
    assert!(inline(definition).warnings[0].full.contains("`fill` is never called"));
    assert!(inline(&format!("{definition}fill(y)")).warnings.is_empty());
}

#[test]
fn a_missing_file_says_where_paths_start() {
    let outcome = compile(FOLDER.as_ref(), "absent.py", "kernel", Options::default());
    assert!(outcome.errors[0].full.contains("the folder of Cargo.toml"));
}
