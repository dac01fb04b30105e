use super::Project;
use crate::front::consteval::{Object, library};
use crate::request::Literal;

#[test]
fn modules_are_found_beside_the_file_and_above_its_package() {
    let main = "import near, pkg.sub.deep\nfrom ..top import *\nfrom . import sibling as s\n\
        from pkg import again, top\nfrom unused import nothing\nimport broken";
    let mut project = Project::of(
        &[
            ("src/pkg/sub/main.py", main),
            ("src/pkg/__init__.py", "from . import top\nfrom .top import A as again"),
            ("src/pkg/top.py", "A = 1\nB = 2\n__all__ = ['A']"),
            ("src/pkg/sub/__init__.py", ""),
            ("src/pkg/sub/near.py", "N = 3"),
            ("src/pkg/sub/sibling.py", "from .main import A\nN = A + 3"),
            ("src/pkg/sub/deep.py", "N = 5"),
            ("src/pkg/sub/unused.py", "nothing = 0"),
            ("src/pkg/sub/broken.py", "N = = 1\nM = ("),
        ],
        &[],
    );
    let names = ["A", "again", "top.B", "B", "near.N", "s.N", "pkg.sub.deep.N"];
    assert_eq!(names.map(|name| project.value(name)), ["1", "1", "2", "undefined", "3", "4", "5"]);
    assert!(project.error("top.b").contains("did you mean `B`?"));
    let error = project.error("broken");
    assert!(error.contains("broken.py:1") && error.contains("broken.py:2"), "{error}");
}

#[test]
fn a_test_file_imports_its_own_project() {
    for (marker, package) in [("pyproject.toml", "src/tool"), ("setup.py", "tool")] {
        let (marker, package) = (format!("tool/{marker}"), format!("tool/{package}/__init__.py"));
        let main = ("tool/tests/unit/main.py", "from tool import N");
        let mut project = Project::of(&[main, (&marker, ""), (&package, "N = 7")], &[]);
        assert_eq!(project.value("N"), "7");
    }
}

#[test]
fn a_broken_star_import_explains_an_undefined_name() {
    let mut project = Project::of(&[("a.py", "from b import *"), ("b.py", "N = = 1")], &[]);
    assert!(project.error("N").contains("b.py:1"));
    assert_eq!(project.value("len"), "builtins.len");
}

#[test]
fn a_circle_of_imports_ends() {
    let files = [
        ("a.py", "from b import *\nfrom b import X"),
        ("b.py", "from a import *\nfrom a import X\nY = 1"),
    ];
    let mut project = Project::of(&files, &[]);
    assert_eq!(project.value("Y"), "1");
    assert!(project.error("X").contains("is not defined"));
}

#[test]
fn an_import_sees_the_values_of_its_own_moment() {
    let main = "import config, early\nfrom config import N, T\nconfig.N = 2\nT[0] = 9\n\
        from config import N as LATE\ndef set_up(): config.M = 0";
    let early = "import config\nN = config.N\nFIRST = config.T[0]";
    let files = [("main.py", main), ("config.py", "N = M = 1\nT = [1]"), ("early.py", early)];
    let mut project = Project::of(&files, &[]);
    let names = ["N", "early.N", "early.FIRST", "LATE", "config.N"];
    assert_eq!(names.map(|name| project.value(name)), ["1", "1", "1", "2", "2"]);
    assert!(project.error("config.M").contains("`consts(config.M = ...)`"));
}

#[test]
fn external_paths_are_canonical() {
    for (import, name, expected) in [
        ("import numba as nb", "nb.cuda.shared.array", "cuda.shared.array"),
        ("import numba.cuda", "numba.cuda.grid", "cuda.grid"),
        ("from numba_cuda_mlir import cuda as c", "c.grid", "cuda.grid"),
        ("from numba.cuda.libdevice import fast_expf as f", "f", "cuda.libdevice.fast_expf"),
        ("from pyccel import cuda", "cuda.threadIdx", "pyccel.cuda.threadIdx"),
        ("from numba.core import types", "types.int32", "int32"),
        ("from numba import *", "f4", "float32"),
        ("from numba import *", "i8", "int64"),
        ("from numba import *", "prange", "numba.prange"),
        ("from numpy import *", "intp", "int64"),
        ("from math import *", "tau", "6.283185307179586"),
        ("from math import *\nfrom cmath import *", "sqrt", "cmath.sqrt"),
        ("", "ValueError", "builtins.ValueError"),
        ("from scipy.constants import c", "c", "scipy.constants.c"),
        ("from numba.cuda.random import xoroshiro128p_next as f", "f", "def xoroshiro128p_next"),
        ("from numba import cuda", "cuda.random.xoroshiro128p_dtype", "record of 16 bytes"),
    ] {
        assert_eq!(Project::of(&[("main.py", import)], &[]).value(name), expected, "{import}");
    }
}

#[test]
fn every_name_of_the_library_has_a_value() {
    let mut evaluator = Project::script("").evaluator;
    for (path, _) in library::FILES {
        let module = path.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".");
        for name in evaluator.library_module(&module).unwrap().unwrap().names() {
            match evaluator.library(&module, &name) {
                Ok(Some(Object::External(path))) => {
                    let is_module = matches!(&*path, "numpy" | "cuda" | "triton.language");
                    assert!(is_module || path.starts_with("intrinsics"), "{path}")
                }
                Ok(value) => assert!(value.is_some()),
                Err(error) => {
                    panic!("{module}.{name}: {}", error.render(&evaluator.sources, false).full)
                }
            }
        }
    }
}

#[test]
fn consts_override_names_where_they_are_bound() {
    let main = "import config\nfrom scipy.constants import c\nN = 1\nM = N * 2\nC2 = c * c\n\
        args = parse()\nSIZE = args.size + ABSENT\nclass A: n = 1\nK = 5\ndef f(N): return N\nOWN = f(0)";
    let consts = [
        ("N", Literal::Int(4)),
        ("config.W", Literal::Int(7)),
        ("scipy.constants.c", Literal::Float(3.0)),
        ("args.size", Literal::Int(10)),
        ("ABSENT", Literal::Int(1)),
        ("A.n", Literal::Int(2)),
        ("K", Literal::Python("K + M".into())),
    ];
    let mut project =
        Project::of(&[("main.py", main), ("config.py", "N = W = 0\nV = N + W")], &consts);
    let names = ["M", "config.V", "C2", "SIZE", "A.n", "K", "OWN"];
    assert_eq!(names.map(|name| project.value(name)), ["8", "11", "9.0", "11", "2", "13", "0"]);
    assert!(project.evaluator.unused_consts().is_empty());
}

#[test]
fn a_const_that_nothing_could_use_is_an_error() {
    let main =
        "import config\nIDLE = 1\ndef k():\n LOCAL = 1\n if False: return TILE + LOCAL + config.N";
    let consts = ["TILE", "config.N", "TYLE", "LOCAL", "IDLE", "confg.N"]
        .map(|name| (name, Literal::Int(1)));
    let mut project = Project::new(&[("main.py", main)], "k", &consts);
    project.entry();
    let errors = project.evaluator.unused_consts();
    let names: Vec<_> =
        errors.iter().map(|error| error.message.split('`').nth(3).unwrap()).collect();
    assert_eq!(names, ["TYLE", "LOCAL", "IDLE", "confg.N"]);
    assert_eq!(errors[0].help.as_deref(), Some("did you mean `TILE`?"));
}

#[test]
fn imports_take_effect_in_pythons_order() {
    let others = [
        ("cfg.py", "N = 1"),
        ("patch.py", "import cfg\ncfg.N += 1"),
        ("reader.py", "import cfg\nM = cfg.N"),
        ("pkg/__init__.py", "from . import cfg\ncfg.N = 2"),
        ("table.py", "import cfg\nT = [cfg.N]"),
        ("pkg/cfg.py", "N = 1"),
        ("lib/cfg.py", "N = 2"),
        ("hooked/__init__.py", "__path__.append('lib')"),
        ("circle/__init__.py", ""),
        ("circle/cfg.py", "N = 3\nimport circle.cfg, cfg\nfrom circle import *\nX = cfg.N"),
        ("partial/__init__.py", "import patch"),
        ("lib/extra.py", "X = 2"),
    ];
    let run = |code: &str| {
        let main = format!("import os, sys, importlib, pathlib, missing\n{code}");
        Project::of(&[&[("main.py", &*main)], &others[..]].concat(), &[]).value("X")
    };
    for code in [
        "import cfg, patch\nX = cfg.N",
        "import cfg\ndef f(): import patch\nf()\nf()\nX = cfg.N",
        "import cfg\nimportlib.import_module('patch')\nX = cfg.N",
        "from pkg.cfg import N as X",
        "sys.path.insert(0, os.path.join(os.path.dirname(__file__), 'lib'))\nfrom cfg import N as X",
        "X = 1\nsys.path.append(str(pathlib.Path(__file__).parent / 'lib'))\nfrom extra import *",
        "import cfg\ncfg.N = 2\nif missing.a: import reader\nimport reader\nX = reader.M",
    ] {
        assert_eq!(run(code), "2", "{code}");
    }
    for code in [
        "import cfg\nif missing.a: import patch\nX = cfg.N",
        "import cfg\nimportlib.import_module(missing.a)\nX = cfg.N",
        "import cfg\nif missing.a: import reader\ncfg.N = 2\nimport reader\nX = reader.M",
        "sys.path.insert(0, 'lib')\nfrom cfg import N as X",
        "sys.path.insert(0, missing.a)\nfrom cfg import N as X",
        "def f():\n import table\n missing.keep(table)\nimport cfg\nmissing.keep(f)\nX = cfg.N",
        "sys.modules['cfg'] = missing.a\nfrom cfg import N as X",
        "import cfg, patch\ndel sys.modules['patch']\nimport patch\nX = cfg.N",
        "if missing.a: import cfg\nsys.path.insert(0, os.path.dirname(__file__) + '/lib')\nfrom cfg import N as X",
        "from circle.cfg import X",
        "import cfg\nimport hooked.extra\nX = cfg.N",
        "import cfg\ntry: import partial.absent\nexcept ImportError: pass\nX = cfg.N",
    ] {
        assert!(run(code).starts_with("`X` is not a constant"), "{code}\n{}", run(code));
    }
}

#[test]
fn a_helper_in_a_package_does_not_import_its_siblings_by_their_bare_names() {
    let files = [
        ("main.py", "from pkg.helper import N"),
        ("cfg.py", "N = 2"),
        ("pkg/__init__.py", ""),
        ("pkg/helper.py", "from cfg import N"),
        ("pkg/cfg.py", "N = 1"),
    ];
    assert_eq!(Project::of(&files, &[]).value("N"), "2");
}
