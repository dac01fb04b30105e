//! The commands on Triton's modules.

use chalco::prelude::*;

use crate::{Run, chalco, command, finish};

#[allow(missing_docs)]
mod bound {
    include!("kernels/tiled.rs");
}

const IMPORTS: &str = "import os, torch, triton\nimport triton.language as tl\n";
const FILL: &str = "def fill(x, BLOCK: tl.constexpr):\n    tl.store(x + tl.arange(0, BLOCK), ";

/// Runs the command on the first of these files.
fn in_project(files: &[(&str, &str)], arguments: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    finish(command(&folder).args(arguments).arg(files[0].0))
}

fn on(code: &str, arguments: &[&str]) -> Run {
    in_project(&[("k.py", &format!("{IMPORTS}{code}\n"))], arguments)
}

#[track_caller]
fn assert_says(run: &Run, code: i32, text: &str) {
    assert!(run.code == code && (run.out.contains(text) || run.err.contains(text)), "{run:#?}");
}

#[test]
fn what_bind_prints_is_what_these_tests_compile() {
    let run = chalco(&["bind", "tiled.py"]);
    let mend = "accept it with `chalco bind tiled.py > tiled.rs` in cli/tests/kernels";
    assert!(run.out == include_str!("kernels/tiled.rs"), "{}\n{mend}", run.out);
    assert_eq!((run.code, &*run.err), (0, ""));
}

#[test]
fn bound_kernels_run() -> chalco::Result<()> {
    let device = Device::cpu();
    let (table, mut out) = (device.upload(&[1.0, -2.0, 3.0, 4.0])?, device.zeros(3)?);
    bound::lookup(device.programs(1), &table, &device.upload(&[2, 1, 0])?, &mut out, 3, 2.0)?;
    assert_eq!(out.to_vec()?, [6.0, 0.0, 2.0]);

    bound::row_sums(device.programs(2), &table, &mut out, 2)?;
    assert_eq!(out.to_vec()?, [-1.0, 7.0, 2.0]);

    let (matrix, mut out) = (table.reshape([2, 2])?, device.zeros(8)?);
    bound::corner(device.programs(1), &matrix, &mut out, (0, 1))?;
    assert_eq!(out.to_vec()?, [-2.0, 0.0, 0.0, 0.0, 4.0, 0.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn check_lists_kernels_but_not_helpers() {
    insta::assert_snapshot!("check", chalco(&["check", "tiled.py"]).out);
}

#[test]
fn explain_gives_layouts_checks_and_the_version_of_a_launch() {
    let explain =
        |more: &[&str]| chalco(&[&["explain", "tiled.py", "-k", "row_sums"], more].concat());
    let launch = ["--programs", "9", "-a", "x=900", "-a", "sums=9", "-a"];
    let run = explain(&[&launch[..], &["width=99", "--configuration", "num_warps = 1"]].concat());
    insta::assert_snapshot!("explain", run.out);
    assert_says(&explain(&[&launch[..], &["width=96"]].concat()), 0, "This launch runs aligned.");
    assert_says(&explain(&["--threads", "9"]), 2, "--programs");
    assert_says(&explain(&["--configuration", "BLOCK=1"]), 2, "`BLOCK=128 num_warps=2");
}

#[test]
fn the_guessed_flags_can_be_pasted() {
    let command = ["emit", "tiled.py", "-k", "lookup", "--configuration", "WHOLE=False"];
    let guessed = chalco(&[&command[..], &["--options", "consts(BLOCK = 32)"]].concat());
    let (_, flags) = guessed.err.trim_end().split_once("change ").unwrap();
    let flags = flags.split_terminator('\'').map(str::trim);
    let pasted = chalco(&Vec::from_iter(command.into_iter().chain(flags)));
    assert_eq!((pasted.code, &*pasted.err, &pasted.out), (0, "", &guessed.out));
    assert_says(&chalco(&[&command[..], &["--to", "cuda"]].concat()), 2, "no CUDA C++");
}

#[test]
fn constants_are_guessed_from_their_uses() {
    let code = "@triton.heuristics({'WIDE': lambda args: triton.next_power_of_2(args['n'])})\n\
        @triton.jit\n\
        def k(x, n, WIDE: tl.constexpr, SIDE: tl.constexpr, T: tl.constexpr, ON: tl.constexpr):\n    \
            tl.static_assert(SIDE > 32)\n    \
            if ON: tl.store(x + tl.arange(0, WIDE), tl.sum(tl.zeros([SIDE], T)))";
    assert_says(
        &on(code, &["check"]),
        0,
        "consts(SIDE = 64, T = f32, ON = true), WIDE = [64, 128]",
    );
}

#[test]
fn all_the_arrays_in_an_index_become_integers() {
    let code = "@triton.jit\ndef k(a_ptr, b_ptr, c_ptr, x):\n    \
        tl.store(x + (tl.load(c_ptr) - tl.load(b_ptr)) // 2, tl.load(a_ptr))";
    assert_says(
        &on(code, &["check"]),
        0,
        "(a_ptr: &[f32], b_ptr: &[i32], c_ptr: &[i32], x: &mut [f32])",
    );
}

#[test]
fn habits_of_public_kernels_compile() {
    let code = "from triton.language.standard import _log2\n@triton.jit\ndef k(x):\n    \
        tl.static_assert(_log2(32) == 5)\n    \
        tl.static_assert(tl.program_id(0)[:, None].shape == (1,))";
    assert_says(&on(code, &["check"]), 0, "1 ok");
}

#[test]
fn what_no_guess_cures_is_an_error() {
    let code = "@triton.jit\ndef k(x):\n    tl.store(tl.load(x).to(tl.pointer_type(tl.int32)), 1)";
    assert_says(&on(code, &["check"]), 1, "casting an integer to a pointer");
}

#[test]
fn decorators_that_cannot_be_read_leave_their_constants_to_the_attribute() {
    let with_default = FILL.replace("constexpr", "constexpr = 8");
    let code = format!("@triton.heuristics(torch.rules())\n@triton.jit\n{with_default}1)");
    assert_says(&on(&code, &["check", "-s", "(x: &mut [f32])"]), 1, "`BLOCK` has no value");

    let tuned = |config: &str, more: &str| {
        let configs = format!("[triton.Config({{'BLOCK': n}}, {config}) for n in (16, 64)]");
        on(&format!("@triton.autotune({configs}, [], {more})\n@triton.jit\n{FILL}1)"), &["check"])
    };
    let pruned = tuned("", "prune_configs_by={'early_config_prune': torch.prune}");
    assert_says(&pruned, 0, "consts(BLOCK = 16), guessed");
    let staged = tuned("num_stages=torch.stages()", "");
    assert!(staged.code == 0 && !staged.out.contains("consts("), "{staged:?}");
}

#[test]
fn only_the_user_can_leave_out_a_hook() {
    let list = "[triton.Config({'BLOCK': 16}, pre_hook=HOOK)]";
    for (hook, configs) in
        [("torch.clear", "ALL"), ("lambda args: args['x'].zero_()", "ALL[torch.first():]")]
    {
        let code = format!(
            "HOOK = {hook}\nALL = {list}\n@triton.autotune({configs}, [])\n@triton.jit\n{FILL}1)"
        );
        let check = |options| on(&code, &["check", "-s", "(x: &mut [f32])", "--options", options]);
        assert_says(&check("consts(BLOCK = 16)"), 1, "can't run the `pre_hook`");
        assert_says(&check("consts(BLOCK = 16, pre_hook = None)"), 0, "1 ok");
    }
    let code = format!(
        "HOOK = torch.clear\n@triton.autotune({list}, [], **torch.more())\n@triton.jit\n{FILL}1)"
    );
    assert_says(&on(&code, &["check"]), 3, "can't run the `pre_hook`");
}

#[test]
fn a_condition_on_the_surroundings_is_guessed() {
    for (test, guess) in [
        ("os.getenv('ROUGH') == '1'", ", os.getenv = py(\"{}.get\")"),
        ("ON_AMD", "ON_AMD = false"),
        ("not has_cuda()", "has_cuda = py(\"lambda: True\")"),
    ] {
        let code = format!(
            "from cards import ON_AMD, has_cuda\nV = 2\nif {test}: V = 1\n\
             @triton.jit\n{FILL}V)\n    tl.static_assert(V == 2)"
        );
        assert_says(&on(&code, &["check"]), 0, guess);
    }
}

#[test]
fn triton_may_come_through_a_module_that_tests_for_it() {
    let shim = "import importlib.util\nHAS_TRITON = importlib.util.find_spec('triton') is not None\n\
        if HAS_TRITON:\n    import triton, triton.language as tl\nelse:\n    triton = tl = object()";
    let kernel = format!("from shim import tl, triton\n@triton.jit\n{FILL}tl.program_id(0))");
    assert_says(
        &in_project(&[("k.py", &kernel), ("shim.py", shim)], &["bind"]),
        0,
        "HAS_TRITON = true",
    );
}

#[test]
fn a_package_that_cannot_be_followed_needs_lazy_imports() {
    let kernel = format!("{IMPORTS}from .values import ONE\n@triton.jit\n{FILL}ONE)\n");
    let package = "from . import k\nexec(input())";
    let files = [("p/k.py", &*kernel), ("p/values.py", "ONE = 1"), ("p/__init__.py", package)];
    assert_says(&in_project(&files, &["bind"]), 0, "// guessed: BLOCK, lazy_imports");
    let declared = ["check", "-k", "fill", "-s", "(x: &mut [f32])", "--options"];
    let run = |options| in_project(&files, &[&declared[..], &[options]].concat());
    assert_says(&run("consts(BLOCK = 4)"), 2, "the option `lazy_imports`");
    assert_says(&run("consts(BLOCK = 4), lazy_imports"), 0, "1 ok");
}
