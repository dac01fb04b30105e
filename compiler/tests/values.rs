//! Vectors, records and objects are values. What could show that, or has no meaning, is refused.

use crate::project::{compile_files, module};

const TOP: &str = "
class Counter:
    def __init__(self, count):
        self.count = count

    def step(self):
        self.count += 1

def clear(v):
    v[0] = 0
    return v

def doubled(v):
    v *= 2
    return v
";

#[test]
fn a_value_is_checked_for_none_only_where_no_test_rules_that_out() {
    for (statements, is_checked) in [
        ("if w is not None:\n  x[0] = w", false),
        ("if w is None:\n  return\nx[0] = w", false),
        ("x[0] = 1 if None == w else w", false),
        ("if w is None:\n  x[0] = w", true),
        ("if w is not None:\n  x[0] = 1\nx[1] = w", true),
        ("if w is not None:\n  for i in range(n):\n    x[0], w = w, None", true),
    ] {
        let body = format!("w = x[2] if x[3] > 0 else None\n{statements}");
        let kernel = compile_files(&[("k.py", &module("", &body))]).kernel.unwrap();
        assert_eq!(kernel.rust.contains("TypeError"), is_checked, "{statements}");
    }
}

#[test]
fn mistakes_are_explained() {
    for (body, expected) in [
        ("x[0] = clear(v)[1]", "`v` can't be changed in place, since it is an argument"),
        ("x[0] = doubled(v)[1]", "`v` can't be changed in place, since it is an argument"),
        (
            "for i in range(n):\n  w = v\n  if w[0] > 1:\n    w[0] = 1",
            "nothing reads it afterwards",
        ),
        ("def f():\n  v[0] = 1\nf()\nx[0] = v[0]", "belongs to the function around this one"),
        ("pair = v, v\npair[0][1] = 2\nx[0] = pair[1][1]", "a part of a vector of 3 float32 that"),
        (
            "t = cuda.const.array_like((1, 2))\nt += 1\nx[0] = t[0]",
            "a constant array can't be written",
        ),
        ("c = Counter(n)\nc.step()", "an object can't be changed once its `__init__`"),
        ("c = Counter(n)\nc.count = 2\nx[0] = c.count", "an object can't be changed once"),
        ("x[0] = Counter(n) == Counter(n)", "can't be compared"),
        ("x[0] = (v + v[:2])[0]", "the shapes (3,) and (2,) don't broadcast"),
        ("x[0] = (np.eye(2) @ v)[0]", "the shapes (2, 2) and (3,) have no matrix product"),
        ("x[0] = v[3]", "index 3 is out of range for `v`, a vector of 3 float32"),
        ("x[0] = v[0, 0]", "too many indices"),
        ("x[0] = v[:n].sum()", "the bounds of a vector's slice must be constants"),
        ("x[0] = v", "expected a number, but this is a vector of 3 float32"),
        ("x[0] = v.x", "index it, or unpack it"),
        ("if v == v:\n  x[0] = 1", "use its `.any()` or `.all()`"),
        ("x[0] = grid[int64(v[:2])]", "use `tuple(..)` of it"),
        ("w = int32(v)\nw += 0.5\nx[0] = w[0]", "`+=` can't change a vector of 3 int32 to"),
        ("v += np.eye(3, dtype=float32)\nx[0] = v[0]", "to a 3 x 3 matrix of float32"),
        ("x[0] = np.zeros(n)[0]", "a vector's shape must be a constant"),
        ("x[0] = np.zeros((17, 16))[0, 0]", "limit of 256 numbers"),
        ("x[0] = np.array([v, v[1:]])[0, 0]", "have the shapes (3,) and (2,)"),
        ("x[0] = np.linalg.det(v)", "needs a square matrix"),
        ("x[0] = np.linalg.norm(np.eye(2), 2)", "this `ord` is not supported"),
        ("x[0] = v.reshape(2, -1)[0, 0]", "can't be given this shape"),
        ("x[0] = (x + x)[0]", "since its shape is not constant"),
        ("x[0] = ((1, 2) * x[0])[0]", "make it a vector with `np.array(..)`"),
        ("w = cuda.local.array(3, float32) if n else v\nx[0] = w[0]", "with `.copy()`"),
        ("x[0] = sum([i for i in range(n)])", "whose length is not constant"),
        ("x[0] = sum([it for it in v if it > 0])", "whose `if` is not constant"),
        ("x[0] = [lambda: i for i in range(2)][0]()", "can't read `i` of a comprehension"),
        ("items = (it for it in v)\nx[0] = sum(items)", "a generator expression in this place"),
    ] {
        let body =
            format!("from numba import float32, int32, int64\nv = float32((x[0], 1, n))\n{body}");
        let errors = compile_files(&[("k.py", &module(TOP, &body))]).errors;
        let errors = Vec::from_iter(errors.iter().map(|error| &error.full));
        assert!(matches!(errors[..], [only] if only.contains(expected)), "{body}\n{errors:#?}");
    }
}
