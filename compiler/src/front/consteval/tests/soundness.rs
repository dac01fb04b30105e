//! Each route by which code that isn't run can change a value. Python would give `X` another
//! value than the one that was last seen, so it must be refused.

use super::{PRELUDE, Project};

#[track_caller]
fn refused(cases: &[&str]) {
    for code in cases {
        let value = Project::script(code).value("X");
        assert!(value.starts_with("`X` is not a constant"), "{code}\n{value}");
    }
}

#[test]
fn a_function_that_may_be_replaced_is_unknown() {
    refused(&[
        "@missing.twice\ndef X(): return 1",
        "@missing.twice\n@cuda.jit(device=True)\ndef X(): return 1",
        "class Twice:\n def __init__(self, f): self.f = f\n@Twice\ndef f(): return 1\nX = f()",
        "@functools.singledispatch\ndef f(a): return 1\nX = f(1.0)",
        "def X(a): return 1\n@nb.extending.overload(X)\ndef _(a): return lambda a: 2",
        "def X(a): return 1\nfor f in missing.same([X]): nb.extending.overload(f)",
        "def f(a=1): return a\nf.__defaults__ = (2,)\nX = f()",
        "def f(a=1): return a\nmissing.same(f).__defaults__ = (2,)\nX = f()",
        "@cuda.jit(missing.signature(), device=True)\ndef X(a): return a",
        "@cuda.jit('f4(UniTuple(f4, 2))', device=True)\ndef X(a): return a[0]",
        "@nb.njit(locals={'b': nb.f4})\ndef X(a): return a",
        "math.pi = 3\nX = math.pi",
        "class E(enum.IntEnum): A = 1\nclass S:\n def __add__(self, m): m._value_ = 2\n\
         (lambda m: sum([m], S()))(E.A)\nX = E.A.value",
        "T = [1]\ndef f(): missing.g(np.array([{'a': T}]))\nmissing.g(f)\nX = T[0]",
        "T = [1]\ndef f(): missing.g(np.array([dict(a=T)]))\nmissing.g(f)\nX = T[0]",
    ]);
}

#[test]
fn only_host_code_around_a_kernel_is_passed_over() {
    let launcher = "class launcher:\n def __init__(self, f): self.f = f\n \
        def key(self, args): return [np.dtype(type(a)) for a in args]\n \
        def __getitem__(self, shape): return cuda.jit(self.f)[shape]\n";
    let rewriter = "class rewriter:\n def __init__(self, f):\n  g = cuda.jit(f)\n  \
        self.kernel = cuda.jit(lambda: (g(), g()))\n";
    for (decorators, is_found) in [
        ("@missing.timed\n@cuda.jit", true),
        ("@launcher", true),
        ("@missing.timed", false),
        ("@cuda.jit\n@missing.timed", false),
        ("@rewriter", false),
    ] {
        let code = format!("{PRELUDE}{launcher}{rewriter}{decorators}\ndef k(): pass");
        let found = Project::new(&[("main.py", &code)], "k", &[]).evaluator.kernel();
        assert_eq!(found.is_ok(), is_found, "{decorators}");
    }
}

#[test]
fn a_table_is_followed_through_its_aliases() {
    for code in [
        "np.nan_to_num(T, copy=False)",
        "T.shape = (2, 1)",
        "class A:\n def __len__(self): return 1\n def __init__(self):\n  self.t = T\n  self.t[0] = 5\nA()",
        "class A:\n t = T\n def __len__(self): return 1\n def f(self): self.t[0] = 5\nA().f()",
        "@cuda.jit\ndef fill(a): cuda.atomic.add(a, 0, 5)\nfill[1, 1](T)",
        "a = b = None\nfor _ in missing.a:\n a[0] = 5\n a = b\n b = T",
        "a, b = np.split(T, 2)\na[0] = 5",
        "part = slice(missing.a)\nview = T[part]\nview += 1",
        "box = [T]\ndef f(a):\n if missing.a: return\n a[0] = 5\nf(box.pop())",
        "box = []\nmissing.keep(box)\nbox.append(T)",
        "def f(): U[0] = 5\nmissing.keep(f)\nU = T\nmissing.run()",
        "missing.run(lambda: T)",
        "try:\n missing.f()\n T[0] = 5\nexcept Exception: pass",
        "def f(a=T): pass\nf.__defaults__[0][0] = 5",
        "def g(): yield T\nfor a in g(): a[0] = 5",
        "class A(missing.Base): t = T",
        "exec(missing.a)",
        "def f(a): a[0] = 5\nmissing.Box(copy=f).copy(T)",
        "import json\nclass A(json.JSONEncoder):\n def default(self, o): T[0] = 5\njson.dumps(0, cls=A)",
        "@cuda.jit\ndef fill(a): a[0][0] = 5\nfill[1, 1](T.reshape(missing.a, -1))",
    ] {
        refused(&[&format!("T = np.zeros(2)\n{code}\nX = len(T), T[0]")]);
    }
}

#[test]
fn a_name_is_followed_through_unknown_control() {
    refused(&[
        "class B: n = 1\nclass C(B):\n if missing.a: n = 2\nX = C.n",
        "if missing.a: max = min\nX = max(1, 2)",
        "if missing.a: N = 1\ntry: X = N\nexcept NameError: X = 2",
        "def f():\n global N\n N = 1\n missing.f()\n N = 2\ntry: f()\nexcept Exception: pass\nX = N",
        "X = 1\nwith missing.a():\n missing.f()\n X = 2",
        "def f():\n global N\n N = 2\nmissing.keep(f)\nN = 1\nmissing.run()\nX = N",
        "class A: n = 1\ntype(A()).n = 2\nX = A.n",
        "X = 1\nfrom missing import *",
        "X = 1\nsys._getframe().f_globals[missing.a] = 2",
        "n = 1\n@functools.cache\ndef f(): return n\nif missing.a: f()\nn = 2\nX = f()",
        "g = (i for i in range(4))\nsum(g)\nX = sum(g)",
        "a = [1, 1]\na.extend(a[-1] + a[-2] for _ in range(5))\nX = a[-1]",
        "a = [1, 2]\nb: a.pop() = 1\nX = len(a)",
        "import logging\nX = logging.DEBUG == 10",
        "X = int('1000') is 1000",
        "X = []\nX.append((X,))",
    ]);
}

#[test]
fn a_class_with_its_own_behaviour_is_unknown() {
    refused(&[
        "class X(typing.NamedTuple):\n a: int\n def __getitem__(self, at): return self",
        "X = collections.namedtuple('X', 'a')\nX.__len__ = lambda self: 5",
        "class E(enum.Enum):\n A = 1\n def __eq__(self, other): return True\nX = E.A",
        "class E(enum.IntEnum):\n if missing.a: A = enum.auto()\n B = enum.auto()\nX = E.B",
        "class F(enum.IntFlag):\n A = 1\n B = 2\nX = ~F.A",
        "class B:\n def __init_subclass__(cls): cls.n = 2\nclass C(B): n = 1\nX = C.n",
        "class C(metaclass=missing.Meta): n = 1\nX = C.n",
        "@missing.register\nclass C: n = 1\nX = C.n",
    ]);
}

#[test]
fn a_value_that_changes_after_a_launch_is_refused() {
    for (before, used, after) in [
        ("N = 1", "N", "N = 2"),
        ("T = np.zeros(1)", "T", "T[0] = 1"),
        ("class C: n = 1", "C.n", "C.n = 2"),
    ] {
        let code = format!("{PRELUDE}{before}\n@cuda.jit\ndef k(): {used}\nk[1, 1]()\n{after}");
        let error = Project::new(&[("main.py", &code)], "k", &[]).error(used);
        assert!(error.contains("after Numba may have compiled"), "{code}\n{error}");
    }
}

#[test]
fn numbas_types_are_not_numpys() {
    let code = "X = nb.float32 == np.float32, {np.float32: nb.float64}[np.float32] == nb.float64";
    assert_eq!(Project::script(code).value("X"), "(False, True)");
}

#[test]
fn what_python_does_behind_an_operator_or_an_iterator_is_not_guessed() {
    refused(&[
        "X = np.float32(0.1) in {0.1}",
        "X = np.dtype('f4') in {np.float32}",
        "g = ((X := i) for i in (5,))\nX = 1\nlist(g)",
        "L = []\ndef f(x):\n missing.stop(x)\n L.append(x)\nlist(map(f, [1, 2]))\nX = len(L)",
        "T = [1]\nclass C:\n def __eq__(s, t): t[0] = 2\nT in [C()]\nX = T[0]",
        "A = [1]\nO = np.empty((1, 1), object)\n\
         for _ in missing.items:\n O[:, 0] = [{0: A}]\n O[0, 0][0][0] = 2\nX = A[0]",
        "class C: n = 1\nnp.array([C])[0].n = 2\nX = C.n",
        "class C:\n def __f(): pass\n n = len(__f.__name__)\nX = C.n",
    ]);
}

#[test]
fn a_module_is_known_by_the_name_that_imports_it() {
    let value = |code: &str, others: &[(&str, &str)]| {
        let lib = "sys.path.insert(0, os.path.join(os.path.dirname(__file__), 'lib'))";
        let main = format!("{PRELUDE}import os, sys\n{lib}\n{code}");
        Project::of(&[&[("main.py", &*main)], others].concat(), &[]).value("X")
    };
    assert_eq!(value("import ns.a\nX = ns.a.N", &[("ns/a.py", "N = len(__name__)")]), "4");
    let attempt = |body| format!("try:\n {body}\n X = 1\nexcept Exception:\n X = 2");
    let package = [("pkg/__init__.py", ""), ("pkg/b.py", ""), ("lib/pkg/__init__.py", "")];
    let perhaps = "import pkg\nif 'UNSET' in os.environ:\n import pkg.b\n";
    for found in [
        value("import a, lib.a\na.N = 2\nX = lib.a.N", &[("lib/a.py", "N = 1")]),
        value("X = 1\nfrom ns import a, b", &[("ns/a.py", ""), ("lib/ns/b.py", "")]),
        value(&attempt("import pkg.b"), &package),
        value(&attempt("from .a import N"), &[("a.py", "N = 1")]),
        value(&format!("{perhaps}{}", attempt("pkg.b")), &package[..2]),
    ] {
        assert!(found.starts_with("`X` is not a constant"), "{found}");
    }
}

#[test]
fn an_instance_is_unknown_once_code_that_is_not_run_has_it() {
    let class =
        "T = [1]\nclass C:\n def __init__(s): s.n = 1; s.t = T\n def bump(s): s.n += 1\nc = C()\n";
    let cases = [
        "missing.f(c)\nX = c.n",
        "missing.f(c)\nX = T[0]",
        "missing.f(c.bump)\nX = c.n",
        "for _ in missing.f(): c.bump()\nX = c.n",
        "for it in missing.same([c]): it.bump()\nX = c.n",
        "if missing.f(): c.bump()\nX = c.n",
        "(c if missing.f() else C()).bump()\nX = c.n",
        "C.n = property(lambda s: 2)\nX = c.n",
        "C.__repr__ = lambda s: s.t.insert(0, 2) or ''\nprint(c)\nX = T[0]",
        "missing.f(C)\nX = c.n",
        "type(c).k = 2\nX = C.k",
        "class D(C):\n def __init__(s): s.n = 2; super().__init__()\nX = D().n",
        "class D:\n @property\n def p(s): return 1\n @p.setter\n def p(s, v): pass\nd = D()\nd.p = 2\nX = d.p",
        "import dataclasses\n@dataclasses.dataclass\nclass D:\n k: int = 1\nX = D() == D()",
        "class A:\n @staticmethod\n def f(*a): return len(a)\nclass B: f = A.f\nX = B().f()",
        "class D:\n def __init__(s): s.t = np.zeros(1)\n def set(s): s.t[0] = 1\nd = D()\nX = d.t\n\
         def later(): d.set()",
        "X = c",
    ];
    cases.iter().for_each(|case| refused(&[&format!("{class}{case}")]));
}

#[test]
fn records_and_device_arrays_are_unknown_once_they_may_change() {
    for change in [
        "missing.f(X[0])",
        "missing.f(X['a'])",
        "X[missing.f()] = (2,)",
        "def later(i):\n row = X[i]\n row['a'] = 2",
        "def later(i): X[i].a = 2",
        "def later(): X['a'][0] = 2",
    ] {
        refused(&[&format!("X = np.zeros(2, [('a', 'f4')])\n{change}")]);
    }
    let store = "@cuda.jit\ndef k(a): a[0] = 1\n";
    for change in [
        "X[0] = 1",
        "k[1, 1](X)",
        "def later(): k[1, 1](X[1:])",
        "def later(a): X.copy_to_device(a)",
        "missing.f(X.gpu_data)",
        "cuda.to_device(X)[0] = 1",
        "import cupy\ncupy.asarray(X)[0] = 1",
    ] {
        refused(&[&format!("{store}X = cuda.to_device(np.zeros(2))\n{change}")]);
    }
    let read = "X = cuda.to_device(np.zeros(2))\nprint(X.copy_to_host())";
    assert_eq!(Project::script(read).value("X"), "a device array");
}
