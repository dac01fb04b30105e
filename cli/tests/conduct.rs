//! Exit codes, colours, pipes and bad input.

use crate::{chalco, command, finish, with_file};

#[test]
fn misuse_is_explained_on_standard_error() {
    let gather = |more: &[&'static str]| [&["emit", "untyped.py", "-k", "gather"], more].concat();
    for (arguments, cause) in [
        (vec![], "Usage:"),
        (vec!["chekc"], "'check'"),
        (vec!["check", "absent.py"], "can't read absent.py"),
        (vec!["check", "."], "it is a folder"),
        (vec!["bind", "bound.rs"], "this is Rust"),
        (vec!["emit", "untyped.py"], "choose a kernel with --kernel"),
        (vec!["emit", "bound.rs", "-k", "nothing"], "it has `gather`"),
        (vec!["emit", "untyped.py", "-k", "gahter"], "did you mean `gather`?"),
        (vec!["bind", "mistakes.py", "-k", "nothing"], "has these kernels: `allocates`"),
        (gather(&["-s", "(x: &[f32]"]), "unpaired bracket"),
        (gather(&["-s", "(x &[f32])"]), "write it like this"),
        (gather(&["-s", "(x: Vec<f32>)"]), "1 | (x: Vec<f32>)\n  |     ^^^^^^^^"),
        (gather(&["--options", "fastmath, fast"]), "1 | fastmath, fast\n  |           ^^^^"),
        (gather(&["--to", "cuda", "--kernel-version", "general"]), "goes with"),
    ] {
        let run = chalco(&arguments);
        assert!(
            run.code == 2 && run.out.is_empty() && run.err.contains(cause),
            "{arguments:?}: {run:?}"
        );
    }
}

#[test]
fn a_file_without_a_good_kernel_fails() {
    for (name, content, cause) in [
        ("k.py", "def f(:\n", "invalid syntax"),
        ("k.py", "x = 1\n", "has no kernels"),
        ("k.rs", "fn main() {", "unpaired bracket"),
        ("k.rs", "fn k() { py! {\n x[i // 2] = 1\n} }", "a raw string"),
        ("k.rs", "#[gpu_kernel]\nfn k(x: Vec<f32>) { py! { pass } }", "declare a `Vec`"),
        ("k.rs", "#[gpu_kernel]\nfn k(x: &DeviceBuffer<f32>) { py! { pass } }", "passes a buffer"),
        ("k.rs", "#[gpu_kernel]\nfn k(x: &mut f32) { py! { pass } }", "array of one element"),
        ("k.rs", "#[gpu_kernel]\nfn k(x: [f32]) { py! { pass } }", "k.rs:2:9"),
        (
            "k.rs",
            "#[gpu_kernel]\r\nfn k(x: &[f32]) {\r\n py! {\r\n  x[0] = 1\r\n }\r\n}",
            "k.rs:4:3",
        ),
    ] {
        let run = with_file(name, content, &["check"]);
        assert!(run.code == 1 && (run.out.contains(cause) || run.err.contains(cause)), "{run:?}");
    }
}

#[test]
fn one_bad_file_does_not_hide_the_others() {
    let run = chalco(&["check", "absent.py", "mistakes.py", "-k", "right"]);
    assert!(run.code == 2 && run.err.contains("absent.py"), "{run:?}");
    assert!(run.out.contains("1 kernel, 1 ok; 1 file not checked"), "{run:?}");
}

#[test]
fn colour_follows_the_option_and_the_environment() {
    let coloured = |option: &str, settings: &[(&str, &str)]| {
        let arguments = ["check", "mistakes.py", "-k", "halves", "--color", option];
        finish(command("tests/kernels").args(arguments).envs(settings.iter().copied()))
            .out
            .contains('\x1b')
    };
    assert!(!coloured("auto", &[]), "a pipe is no terminal");
    assert!(coloured("auto", &[("CLICOLOR_FORCE", "1")]));
    assert!(!coloured("auto", &[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
    assert!(coloured("always", &[("NO_COLOR", "1")]));
    assert!(!coloured("never", &[("CLICOLOR_FORCE", "1")]));
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = finish(command("tests/kernels").args(["check", "mistakes.py"]).stdout(writer));
    assert_eq!((run.code, &*run.err), (141, ""));
}

#[test]
fn what_one_kernel_does_to_its_module_is_not_seen_by_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let kernel =
        |name, body| format!("@cuda.jit('void(float32[:])')\ndef {name}(x):\n    {body}\n");
    let plain = "x[0] = cuda.shared.array(sizes.N, float32)[0]";
    let module = "import sizes\nfrom numba import cuda, float32\n".to_owned()
        + &kernel("before", plain)
        + &kernel("imports", &format!("import meddler; {plain}"))
        + &kernel("after", plain);
    let files =
        [("k.py", &*module), ("sizes.py", "N = 4"), ("meddler.py", "import sizes\nsizes.N = -1")];
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let run = finish(command(&folder).args(["check", "k.py"]));
    let verdicts = ["ok        before", "undecided imports", "ok        after"];
    assert!(verdicts.iter().all(|verdict| run.out.contains(verdict)), "{run:?}");
}

#[test]
fn inference_ends_on_tuples_that_share_their_parts() {
    let module = "from numba import cuda\nT = (1, 2)\n".to_owned()
        + &"T = (T, T)\n".repeat(60)
        + "@cuda.jit\ndef k(x):\n    x[0] = len(T)\n";
    let run = with_file("k.py", &module, &["check"]);
    assert!(run.out.contains("limit of 500000 expressions"), "{run:?}");
}
