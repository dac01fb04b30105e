//! What `check` makes of Numba's code as projects write it.

use crate::{Run, with_file};

fn check(code: &str, arguments: &[&str]) -> Run {
    let module = format!("import numpy as np\nfrom numba import cuda\n{code}\n");
    with_file("m.py", &module, &[&["check"], arguments].concat())
}

#[track_caller]
fn says(run: &Run, code: i32, text: &str) {
    assert!(run.code == code && run.out.contains(text), "expected {code} and {text:?}\n{run:#?}");
}

#[test]
fn a_function_that_is_given_to_jit_is_listed() {
    for (code, name) in [
        ("def f(x): x[0] = 1\nALL = {}\nALL[1] = cuda.jit('void(f4[:])')(f)", "f"),
        ("def make():\n def f(x): x[0] = 1\n return cuda.jit(f)", "make.f"),
        (
            "def make(inner):\n def f(x): x[0] = 1\n f = cuda.jit(device=inner)(f)\n \
             if inner: return lambda x: f(x)\n return lambda x: f[1, 1](x)",
            "make.f",
        ),
        (
            "def make(on):\n if on:\n  @cuda.jit\n  def f(x): x[0] = 1\n else:\n  def f(x): pass\n return f",
            "make.f",
        ),
    ] {
        let run = check(code, &[]);
        says(&run, 0, &format!("ok        {name} at"));
        says(&run, 0, "1 kernel, 1 ok");
    }
    let helpers =
        "def f(x): x[0] = 1\ndef g(x): return x\nALL = [cuda.jit(f, device=True), cuda.jit(g)]";
    assert!(check(helpers, &[]).err.contains("has no kernels"));
}

#[test]
fn a_factory_may_be_a_method_or_give_a_launch() {
    let kernel = "\n  @cuda.jit\n  def k(x): x[0] = size\n  return";
    let class =
        "class Blur:\n def __init__(self, n): self.n = n\n def make(self):\n  size = self.n";
    for (code, name) in [
        (format!("{class}{kernel} k"), "Blur(3).make()"),
        (format!("def make(size):{kernel} k[1, 1]"), "make(3)"),
        (format!("def make(size):{kernel} k.forall(8)"), "make(3)"),
    ] {
        says(&check(&code, &["-k", name]), 0, "1 ok");
    }
    says(&check(&format!("{class}{kernel} k"), &[]), 3, "--kernel \"Blur(...).make(...)\"");
}

#[test]
fn a_kernel_that_only_lacks_values_is_undecided() {
    let kernel = "@cuda.jit\ndef k(x): x[N] = N";
    for (code, remedy) in [
        ("N = 1\ndef load(n):\n global N\n N = n", "`consts(N = ...)`"),
        ("from generated import *", "the module `generated` was not found"),
        ("def prepare():\n N = 1\n globals().update(locals())", "call `prepare`"),
    ] {
        let code = format!("{code}\n{kernel}");
        for arguments in [&[][..], &["-s", "(x: &mut [f64])"]] {
            let run = check(&code, arguments);
            says(&run, 3, remedy);
            assert_eq!(run.out.matches("undecided:").count(), 1, "{}", run.out);
        }
        says(&check(&code, &["--options", "consts(N = 2)"]), 0, "1 ok");
    }
    let run = check("def make(f):\n @cuda.jit\n def k(x): f(x[1:])\n return k", &[]);
    says(&run, 3, "--kernel \"make(...)\"");
    says(&run, 3, "x: &mut [f64]");
    let linked = "f = cuda.declare_device('f', 'f4()')\n@cuda.jit\ndef k(x): x[0] = f()";
    says(&check(linked, &[]), 1, "can't be linked");
}

#[test]
fn a_given_table_replaces_one_that_a_function_fills() {
    let code = "from numba import cuda\nT = None\ndef fill(n):\n global T\n T = [0] * n\n T[0] = 1\n\
                @cuda.jit\ndef k(x): x[0] = T[1]";
    let run =
        with_file("m.py", code, &["check", "--options", "consts(T = py(\"np.arange(2.0)\"))"]);
    says(&run, 0, "1 ok");
}

#[test]
fn a_field_has_the_axes_of_its_array() {
    for (body, ty) in [
        ("a['f'][0, a.shape[1] - 1] = 1.5", "&mut Array<A, 2>"),
        ("a.f[0, a.shape[1] - 1] = 1.5", "&mut Array<A, 2>"),
        ("a[0, a.shape[:-1][1]]['f'][0] = 1.5", "&mut Array<A, 3>"),
        ("print(np.mean(a[0]))", "&Array<f64, 2>"),
    ] {
        says(&check(&format!("@cuda.jit\ndef k(a): {body}"), &[]), 0, ty);
    }
}

#[test]
fn only_a_misspelling_gets_a_suggestion() {
    let hint = |call| check(&format!("@cuda.jit\ndef k(x): x[0] = {call}(x[0])"), &[]).out;
    assert!(hint("np.sqtr").contains("did you mean `sqrt`?"));
    for call in ["np.median", "np.sort", "np.sinc", "np.cumprod", "hex", "map"] {
        let out = hint(call);
        assert!(out.contains("not available") && !out.contains("did you mean"), "{out}");
    }
}

#[test]
fn an_argument_that_is_tested_for_none_is_an_option() {
    let run = check("@cuda.jit\ndef k(x, w):\n if w is not None: x[0] *= w[0]", &[]);
    says(&run, 0, "(x: &mut [f64], w: Option<&[f64]>)");
}

#[test]
fn a_function_that_is_vectorized_for_the_gpu_is_a_map() {
    let code = "from numba import cuda, vectorize\n\
                @vectorize(['f4(f4, i8)'], target='cuda')\ndef power(X, n): return X**n\n\
                @vectorize\ndef on_the_host(x): return open(x)\n\
                @cuda.jit\ndef k(x): x[0] = 1\n";
    let run = |arguments: &[&str]| with_file("m.py", code, arguments);
    says(&run(&["check"]), 0, "(x: f32, n: i64) -> f32, a map");
    says(&run(&["bind"]), 0, "#[gpu_map(file = \"m.py\")]\npub fn power(x: f32, n: i64) -> f32;");
    says(&run(&["check", "-s", "(x: f32, n: i64) -> f32"]), 0, "ok        power");
    says(&run(&["check", "-s", "(x: &mut [u8])"]), 0, "ok        k");
    says(&run(&["emit"]), 0, ".entry k");
    says(&run(&["explain", "-k", "power"]), 0, "X: float32, n: int64");
}

#[test]
fn a_derivative_is_emitted_and_its_functions_show_types() {
    let code = "from numba import cuda\ndef f(a, i): return a * 0.5 * (i & 1)\ndef df(a, i): return 0.5 * (i & 1), 0\n\
                @cuda.jit\ndef k(x, n, y): y[0] = cuda.stop_gradient(x[0]) * x[1]\n\
                @cuda.jit\ndef custom(x, n): x[0] = cuda.with_derivative(f, df, x[0], n)\n";
    let emit = |more: &[&str]| {
        with_file("m.py", code, &[&["emit", "-k", "k", "--to", "ir"], more].concat())
    };
    let [forward, adjoint, tangent] =
        [&[][..], &["--derivative", "adjoint"], &["--derivative", "tangent"]]
            .map(|mode| emit(&[&["--options", "differentiable"], mode].concat()));
    [&forward, &adjoint, &tangent].into_iter().for_each(|run| says(run, 0, "load"));
    assert!(forward.out != adjoint.out && forward.out != tangent.out && adjoint.out != tangent.out);
    assert!(emit(&["--derivative", "adjoint"]).err.contains("`differentiable`"));
    says(&with_file("m.py", code, &["check", "-k", "custom"]), 0, "(x: &mut [f64], n: i64)");
}

#[test]
fn explain_shows_a_helper_of_one_line_and_no_generated_code() {
    let code = "#[gpu_fn]\nfn half(x: f32) -> f32 {\n    py! { return x / 2 }\n}\n";
    let run = with_file("main.rs", code, &["explain"]);
    says(&run, 0, "3 |  return x / 2");
    assert!(!run.out.contains("_result ="), "{}", run.out);
}
