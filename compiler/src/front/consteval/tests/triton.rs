//! What Triton's modules ask of their surroundings, and lazy imports.

use super::Project;

fn lazy(files: &[(&str, &str)]) -> Project {
    let mut project = Project::of(files, &[]);
    project.evaluator.request.options.lazy_imports = true;
    project
}

#[test]
fn a_module_finds_triton_3_6_and_pytorchs_limits() {
    let imports = "import torch, triton, importlib.metadata\nimport triton.language as tl\n\
        from packaging.version import Version";
    for (code, expected) in [
        ("Version(triton.__version__) >= Version('3.10')", "False"),
        ("Version(importlib.metadata.version('triton')) > Version('3.5.1')", "True"),
        ("tuple(map(int, triton.__version__.split('.')[:2]))", "(3, 6)"),
        ("hasattr(tl, 'gather'), hasattr(tl, '_experimental_descriptor_load')", "(True, False)"),
        ("torch.finfo(torch.float16).min, torch.iinfo(torch.int8).max", "(-65504.0, 127)"),
        (
            "torch.finfo(torch.bfloat16).eps, torch.finfo(torch.float8_e4m3fn).tiny",
            "(0.0078125, 0.015625)",
        ),
        ("torch.version.hip", "None"),
    ] {
        assert_eq!(Project::script(&format!("{imports}\nX = {code}")).value("X"), expected);
    }
    Project::script(&format!("{imports}\nX = hasattr(tl, 'anything')")).error("X");
}

#[test]
fn lazy_imports_read_only_what_is_used() {
    let main = "from p.sub.a import A\nfrom .unused import U\nfrom . import sub\nfrom .all import *\n\
        try:\n    from .b import B\nexcept ImportError:\n    B = None";
    let mut project = lazy(&[
        ("p/main.py", main),
        ("p/__init__.py", "from . import sub"),
        ("p/sub/__init__.py", "from .a import A as AGAIN"),
        ("p/sub/a.py", "from ..b import B\nA = B + 1"),
        ("p/b.py", "import missing\nB = 1"),
        ("p/all.py", "from .b import B as C\nfrom .unused import V"),
        ("p/unused.py", "U = V = 0"),
    ]);
    assert_eq!(["A", "B", "C", "sub.AGAIN"].map(|name| project.value(name)), ["2", "1", "1", "2"]);
    assert!(project.evaluator.sources.files().all(|file| !file.name.contains("unused")));
}

#[test]
fn lazy_imports_still_follow_what_a_module_does_to_its_own_names() {
    for code in [
        "if missing.test(): N = 2",
        "with missing.it(): N = missing.other",
        "exec(missing.text)",
        "def later():\n    global N\n    N = 2",
        "def later(): T[0] = 2",
        "with missing.it(): T[0] = 2",
        "for _ in missing.items: T[0] = 2",
        "missing.fill(T)",
    ] {
        let main = format!("import missing\nfrom a import N, T\n{code}");
        let mut project = lazy(&[("main.py", &main), ("a.py", "N = 1\nT = [1]")]);
        let name = if code.contains('T') { "T" } else { "N" };
        assert!(!["1", "[1]"].contains(&&*project.value(name)), "{code}");
    }
}

#[test]
fn a_circle_of_lazy_imports_ends() {
    let files = [("a.py", "from b import X"), ("b.py", "from a import X")];
    lazy(&files).error("X");
}
