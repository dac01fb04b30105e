//! `check` and `bind`, where Rust gives no types.

use chalco::prelude::*;

use crate::{chalco, with_file};

#[allow(dead_code, missing_docs)]
mod bound {
    include!("kernels/bound.rs");
}

#[test]
fn what_bind_prints_is_what_these_tests_compile() {
    let run = chalco(&["bind", "untyped.py"]);
    let mend = "accept it with `chalco bind untyped.py > bound.rs` in cli/tests/kernels";
    assert!(run.out == include_str!("kernels/bound.rs"), "{}\n{mend}", run.out);
    assert_eq!((run.code, &*run.err), (0, ""));
}

#[test]
fn bound_kernels_run() -> chalco::Result<()> {
    let device = Device::cpu();
    let table = device.upload(&[1.0, 2.0, 3.0, 4.0])?.reshape([2, 2])?;
    let mut out = device.zeros([2, 2])?;
    bound::gather(device.threads(2), &table, &device.upload(&[1, 0])?, 2, &mut out)?;
    assert_eq!(out.to_vec()?, [3.0, 4.0, 1.0, 2.0]);

    let body = bound::Body { alive: 1, mass: 7.0, ..bytemuck::Zeroable::zeroed() };
    let (mut bodies, mut total) = (device.upload(&[body])?, device.zeros(1)?);
    let field = bound::Field { strength: 2.0, axis: [0.0, 0.0, 3.0] };
    bound::fall(device.grid(1, 1), &mut bodies, field, &mut total)?;
    assert_eq!((bodies.get(0)?.at, total.get(0)?), ([0.0, 0.0, -6.0], 7.0));
    Ok(())
}

#[test]
fn check_tells_a_kernels_faults_from_those_of_a_guess() {
    let run = chalco(&["check", "mistakes.py"]);
    assert_eq!(run.code, 1);
    insta::assert_snapshot!("check", run.out);

    assert_eq!(chalco(&["check", "mistakes.py", "-k", "any_rank"]).code, 3);
    let signature = "(x: &[f32], out: &mut [f32])";
    assert_eq!(chalco(&["check", "mistakes.py", "-k", "any_rank", "-s", signature]).code, 0);
}

#[test]
fn bind_comments_out_what_would_not_compile() {
    let run = chalco(&["bind", "mistakes.py"]);
    let code: Vec<_> = run.out.lines().filter(|line| line.starts_with("pub fn")).collect();
    assert_eq!((run.code, &code[..]), (1, &["pub fn right("][..]));
    assert!(run.err.contains("4 kernels commented out"), "{run:?}");
}

const AWKWARD_NAMES: &str = "from numba import cuda\n\
    @cuda.jit\ndef spaced(p, out):\n    out[0] = p[0]['x y']\n\
    @cuda.jit\ndef reserved(p, out):\n    out[0] = p[0].self\n\
    @cuda.jit\ndef keywords(self, _, type):\n    type[0] = self[0].mass\n";

#[test]
fn a_field_that_rust_cannot_name_stops_only_its_kernel() {
    let run = with_file("k.py", AWKWARD_NAMES, &["bind"]);
    let items = Vec::from_iter(run.out.lines().filter(|line| line.starts_with("pub ")));
    assert_eq!((run.code, &items[..]), (1, &["pub struct Self_ {", "pub fn keywords("][..]));
    assert!(run.out.contains("a field named `x y`") && run.out.contains("a field named `self`"));
}

#[test]
fn the_guessed_flags_can_be_pasted() {
    let command = ["emit", "-k", "keywords"];
    let guessed = with_file("k.py", AWKWARD_NAMES, &command);
    let (_, flags) = guessed.err.trim_end().split_once("change ").unwrap();
    let flags = flags.split_terminator('\'').map(str::trim);
    let pasted =
        with_file("k.py", AWKWARD_NAMES, &Vec::from_iter(command.into_iter().chain(flags)));
    assert_eq!((pasted.code, &*pasted.err), (0, ""));
}

#[test]
fn options_and_widths_reach_the_declaration() {
    let module = "import os\nfrom numba import cuda\nN = int(os.environ['N'])\n\
                  @cuda.jit\ndef shift(x, k, out):\n    out[k + N] = x[k]\n";
    assert_eq!(with_file("k.py", module, &["check"]).code, 3);
    let options = "consts(N = 4), same(out = x)";
    let run =
        with_file("k.py", module, &["bind", "--options", options, "--float=f32", "--int=i32"]);
    assert_eq!(run.code, 0, "{run:?}");
    for part in [options, "x: &mut [f32],", "k: i32,"] {
        assert!(run.out.contains(part), "{}", run.out);
    }
}

#[test]
fn pyccels_annotations_are_believed() {
    let run = chalco(&["bind", "../../../tests/cases/pyccel_spelling.py"]);
    assert!(run.out.contains("fn launch_indices(out: &mut Array<i64, 4>);"), "{run:?}");
    assert!(run.out.contains("(a: &[f32], out: &mut Array<f64, 2>);"), "{run:?}");
}

#[test]
fn code_that_grows_without_end_is_still_answered() {
    let doubling = "    t = (t, t)\n".repeat(40);
    let nested: String =
        (1..30).map(|n| format!("{}for i in range(9):\n", " ".repeat(3 + n))).collect();
    for body in [format!("    t = x\n{doubling}"), format!("{nested}{}x = x[0]\n", " ".repeat(40))]
    {
        let module = format!("from numba import cuda\n@cuda.jit\ndef k(x):\n{body}");
        let run = with_file("k.py", &module, &["check"]);
        assert!(run.out.contains("1 kernel") && !run.out.contains("internal error"), "{run:?}");
    }
}
