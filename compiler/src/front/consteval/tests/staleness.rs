//! Code that can't be evaluated leaves no wrong value behind, and invalidates no more than it must.

use super::Project;

const TABLE: &str = "T = np.zeros(2, 'i4')\n";

#[test]
fn an_unknown_name_shows_its_cause_and_the_remedy() {
    let code = "import os\nA = int(os.environ['A'])\nN = A * 2\ndef kernel(): return N\n";
    let mut project = Project::new(&[("main.py", code)], "kernel", &[]);
    let error = project.error("N");
    for part in [
        "`N` is not a constant",
        "main.py:3:5",
        "`os.environ` can't be",
        "main.py:2:9",
        "`consts(N = ...)`",
    ] {
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn values_that_may_differ_are_refused() {
    for code in [
        "X = 1\nX = missing.f()",
        "X = 1\nif missing.a: X = 2",
        "if missing.a: X = 1\nelif True: X = 1.0",
        "X = 1 if sys.platform == 'win32' else 2",
        "X = missing.a is None",
        "X = 1\nfor X in missing.a: pass",
        "X = 1\nfor i in range(3):\n if missing.a: break\n X += 1",
        "X = 1\nwith missing.a() as X: pass",
        "X = 1\nmatch missing.a:\n case [X]: pass",
        "try:\n import cupy\n X = True\nexcept ImportError: X = False",
        "try:\n X = 1\n missing.f()\n X = 2\nexcept Exception: pass",
        "def f():\n if missing.a: return 1\n return 2\nX = f()",
        "def f(): yield 1\nX = f()",
        "X = 1\ndef f():\n global X\n X = 2",
        "N = 1\ndef f():\n global N\n N = 2\nmissing.run(f)\nX = N",
        "N = 1\ndef f():\n global N\n N = 2\nif missing.a: f()\nX = N",
        "N = 1\nclass A:\n def __len__(self): return 1\n def __init__(self):\n  global N\n  N = 2\nA()\nX = N",
        "class A: n = 1\nif missing.a: A.n = 2\nX = A.n",
        "class A: n = 1\nsetattr(A, missing.a, 2)\nX = A.n",
        "X = 1\nglobals().update(missing.a)",
        "class A:\n n = 1\n @classmethod\n def f(cls): cls.n = missing.f()\nA.f()\nX = A.n",
        "class A: n = 1\ndef f(c):\n if missing.a: return\n c.n = 2\nf(A)\nX = A.n",
        "X = (1, missing.f())",
        "d = {'a': 1}\nd.update(missing.a)\nX = d['a']",
        "a = [1]\nif missing.a: a.append(2)\nX = len(a)",
        "@nb.njit\ndef f(): return 2**62 * 4\nX = f()",
    ] {
        let value = Project::script(code).value("X");
        assert!(value.starts_with("`X` is not a constant"), "{code}\n{value}");
    }
}

#[test]
fn values_that_cannot_differ_are_kept() {
    for code in [
        "X = 1\nY = missing.f(X)",
        "X = missing.f()\nX = 1",
        "if missing.a: X = 1",
        "if missing.a: X = 1\nelse: X = 2 - 1",
        "X = 2\nif missing.a: X = 1\nelse: raise SystemExit",
        "X = 1\nif missing.a and False: X = 2",
        "X = 1\nif __name__ == '__main__' or typing.TYPE_CHECKING or not cuda.is_available(): X = 2",
        "try:\n from numba import cuda\n X = 1\nexcept ImportError: X = 2",
        "try:\n from .absent import X\nexcept ImportError: X = 1",
        "with missing.a():\n X = 1",
        "X = {'a': 1, 'b': {2}, 'c': missing.f()}['a']",
        "def f(unused):\n missing.log('hello')\n if missing.a: raise ValueError\n return 1\nX = f(missing.g())",
        "X = 1\ndef f():\n global X\n return X",
        "def f():\n global X\n X = 1\nf()",
        "X = 1\nwhile True: pass",
    ] {
        assert_eq!(Project::script(code).value("X"), "1", "{code}");
    }
}

#[test]
fn a_table_that_may_change_is_refused() {
    for code in [
        "T[0] = missing.f()",
        "T[missing.a] = 1",
        "if missing.a: T[0] = 1",
        "if missing.a:\n U = T\n U += 1",
        "missing.f(T)",
        "missing.f([{'a': T[1:]}])",
        "T.sort()",
        "np.random.shuffle(T)",
        "np.add(T, 1, T)",
        "np.cumsum(T, out=T)",
        "missing.a.copy_to_host(T)",
        "U = np.squeeze(T)\nU[0] = 1",
        "U = T if missing.a else None\nU.fill(1)",
        "if missing.a: U = T\nelse: U = None\nU[0] = 1",
        "for name, table in zip(missing.a, [T]): table[0] = 1",
        "def get(a):\n if a: return T\nget(missing.a)[0] = 1",
        "def f(): T[0] = 1",
        "def get(): return T\ndef f(): get()[0] = 1",
        "def f(v): T[0] = v\nf(0)",
        "def g(a): a[0] = 1\ndef f(): g(T)",
        "def f(): missing.g(T)",
        "def f(a=T): a.fill(2)",
        "def f():\n def g(): T[0] += 1\n return g",
        "class A:\n def f(self): T[:] = 1",
        "def f(): T[0] += 0\nf()\ndef g(): f()",
    ] {
        let value = Project::script(&format!("{TABLE}{code}")).value("T");
        assert!(value.starts_with("`T` is not a constant"), "{code}\n{value}");
    }
}

#[test]
fn a_table_that_is_only_read_is_kept() {
    for code in [
        "print(T, f'{T}')\nmissing.f(T[0], T.shape, len(T), T + 1, T.copy())",
        "d = cuda.to_device(T)\nmissing.f(d)\nd[0] = 1",
        "import matplotlib.pyplot as plt\nplt.plot(T)",
        "def f():\n T = np.ones(2)\n T[0] = 1",
        "def g(a, b): b[0] = a[0]\ndef f(x): g(T, x)",
        "def f():\n v = T[0]\n v += 1\n for w in T: missing.g(w)",
        "@cuda.jit\ndef k(x, f):\n c = cuda.const.array_like(T)\n x[0] = f(c)\nk[1, 1](missing.a, 0)",
        "@cuda.jit\ndef k(x, t): x[0] = t[0]\nk[1, 1](missing.a, T)",
        "T[0] = 5\ndef fill(): T[0] = 0\nfill()",
        "del T\nif missing.a:\n T = np.ones(2, 'i4')\n T[:] = 0",
    ] {
        assert_eq!(
            Project::script(&format!("{TABLE}{code}")).value("T"),
            "int32[2] 0, 0",
            "{code}"
        );
    }
}

#[test]
fn a_compiled_kernel_keeps_the_globals_that_numba_saw() {
    for (decorator, launch, expected) in
        [("jit('void()')", "", "1"), ("jit", "", "2"), ("jit", "N = 2\nif unknown: k[1, 1]()", "2")]
    {
        let code =
            format!("from numba.cuda import jit\nN = 1\n@{decorator}\ndef k(): N\n{launch}\nN = 2");
        assert_eq!(Project::new(&[("main.py", &code)], "k", &[]).value("N"), expected, "{code}");
    }
}
