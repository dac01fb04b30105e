use super::{PRELUDE, Project, show};
use crate::front::consteval::{Declared, Dialect, Evaluator};
use crate::front::syntax::ast::StmtKind;
use crate::request::{Body, Dtype, Literal, Request};
use crate::source::Span;

fn project(code: &str, name: &str, consts: &[(&str, Literal)]) -> Project {
    Project::new(&[("main.py", &format!("{PRELUDE}{code}"))], name, consts)
}

#[test]
fn options_and_signatures_are_found_through_any_alias() {
    let options = "fastmath=True, max_registers=40, launch_bounds=(128, 2)";
    for code in [
        format!("@nb.cuda.jit('void(f4[:, ::1], int32)', {options})\ndef k(a, n): pass"),
        format!(
            "j = cuda.jit([nb.void(nb.float32[:, :], nb.i4)], {options})\n@missing.a\n@j\ndef k(a, n): pass"
        ),
        format!(
            "def mine(**options): return cuda.jit((nb.f4[:, :], nb.i4), **options)\n\
             def f(a, n): pass\nk = mine({options})(f)"
        ),
    ] {
        let jit = project(&code, "k", &[]).entry().function.jit.clone();
        let limits = (jit.max_registers, jit.max_threads, jit.min_blocks);
        assert!(jit.fastmath && limits == (Some(40), Some(128), Some(2)), "{code}");
        let array = Declared::Array { dtype: Dtype::F32, rank: 2 };
        assert_eq!(jit.signatures[0].params, [array, Declared::Number(Dtype::I32)]);
    }
}

#[test]
fn a_wrapper_replaces_a_helper_but_not_the_kernel() {
    let code = "def wrap(f):\n @functools.wraps(f)\n def wrapper(*args): return 2 * f(*args)\n return wrapper\n\
        class Own:\n def __init__(self, f): self.f = f\n\
        @wrap\ndef helper(): pass\n@Own\ndef replaced(): pass\n@wrap\n@wrap\n@cuda.jit\ndef k(): pass";
    let mut project = project(code, "k", &[]);
    assert_eq!(&*project.entry().function.def.name, "k");
    assert_eq!(project.value("helper"), "def wrapper");
    assert!(project.error("replaced").contains("an instance of a class"));
}

#[test]
fn kernels_come_from_factories_and_from_inside_functions() {
    let code = "
cache = {}
@functools.lru_cache(maxsize=None)
def make(n, op=lambda a: a):
    m = n * 2
    if n not in cache:
        cache[n] = cuda.jit(lambda: m)
    return cache[n]
class Solver:
    def run(self, n, step=3):
        if not self.ready: return
        m = n * step
        changing = 1
        @cuda.jit
        def k(): pass
        k[1, 1]()
        changing = 2
";
    assert_eq!(project(code, "make(16)", &[]).value("m"), "32");
    assert_eq!(
        project(code, "make(SIZE)", &[("SIZE", Literal::Int(2))]).value("op"),
        "def <lambda>"
    );
    assert_eq!(project(code, "Solver.run.k", &[("n", Literal::Int(5))]).value("m"), "15");
    let mut bare = project(code, "Solver.run.k", &[]);
    assert!(bare.error("m").contains("`n` is a parameter of `run`"));
    assert!(bare.error("changing").contains("assigned again"));
}

#[test]
fn a_kernel_that_is_not_there_says_why() {
    let code = "N = 1\nmade = cuda.jit(missing.f())\ndef saxpy():\n def inner(): pass";
    for (name, cause) in [
        ("saxpi", "did you mean `saxpy`?"),
        ("inner", "`name = \"saxpy.inner\"`"),
        ("N", "`N` is an integer, not a function"),
        ("made", "`missing.f(..)` can't be worked out"),
        ("saxpy(", "invalid syntax"),
    ] {
        let mut project = project(code, name, &[]);
        let errors = project.evaluator.kernel().err().unwrap();
        assert!(project.text(&errors[0]).contains(cause), "{}", project.text(&errors[0]));
    }
    let mut project = project("", "k", &[]);
    std::fs::remove_file(project.folder.path().join("main.py")).unwrap();
    assert!(project.evaluator.kernel().err().unwrap()[0].message.starts_with("can't read `"));
}

#[test]
fn imports_choose_the_dialect() {
    for (import, dialect) in [
        ("import numba", Dialect::Numba),
        ("from own import cuda", Dialect::Numba),
        ("from pyccel.decorators import kernel", Dialect::Pyccel),
        ("import math", Dialect::Plain),
    ] {
        let files = [("main.py", import), ("own.py", "from numba import cuda")];
        assert_eq!(Project::of(&files, &[]).entry().dialect, dialect, "{import}");
    }
}

#[test]
fn an_inline_body_imports_from_its_folder_and_the_root() {
    let project = Project::of(&[("src/near.py", "A = 1"), ("far.py", "B = 2")], &[]);
    let text = "\n    from near import A\n    from far import *\n".into();
    let mut evaluator = Evaluator::new(&Request {
        body: Body::Inline { text, file: "src/main.rs".into(), folder: "src".into(), line: 1 },
        same: vec![("out".into(), "x".into())],
        ..project.evaluator.request.clone()
    });
    let kernel = evaluator.kernel().unwrap().function;
    assert_eq!(&*kernel.def.params[0].name, "out");
    let mut values = Vec::new();
    for stmt in &kernel.def.body {
        let StmtKind::Import(imports) = &stmt.kind else { panic!("not an import") };
        values.extend(
            evaluator.import(&kernel.scope, &imports[0]).unwrap().iter().map(|it| show(&it.1)),
        );
    }
    for name in ["np", "float32"] {
        values
            .push(show(&evaluator.lookup(&kernel.scope, name, Span::default()).unwrap().unwrap()));
    }
    assert_eq!(values, ["1", "2", "numpy", "float32"]);
}
