//! Vectors, records and objects are values. What could show that, or has no meaning, is refused.

use chalco_compiler::Dtype::{F32, I32};
use chalco_compiler::{
    Body, Constant, Definition, Element, Field, Literal, Options, Record, Request, compile,
};

use crate::project::{compile_files, module};

const TOP: &str = "
class Counter:
    def __init__(self, count):
        self.count = count

    def step(self):
        self.count += 1

    @classmethod
    def zero(cls):
        return cls(0)

class Keeper:
    def __init__(self, how):
        self.a = 0
        if how == 'field':
            self.child = Counter(self)
        if how == 'method':
            self.f = self.get
        if how == 'alias':
            me = self
            self.a = 1
            assert me.a

    def get(self):
        return self.a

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
        ("x[0] = Keeper('field').a", "`self` can't be kept in a field"),
        ("x[0] = Keeper('method').a", "`self` can't be kept in a field"),
        ("x[0] = Keeper('alias').a", "`self` can't be kept in a field"),
        ("x[0] = Counter.zero().count", "method"),
        ("for i, e in enumerate(v):\n  v[i - 1] += e\nx[0] = v[0]", "a loop is going through"),
        ("for e in v[1:]:\n  v *= e\nx[0] = v[0]", "a loop is going through"),
        ("for row in np.outer(v, v):\n  row -= 1\n  x[0] += row[0]", "a copy of the loop's item"),
        ("v[0] += (v := v * 10)[1]\nx[0] = v[0]", "`:=` can't assign `v`"),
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

#[test]
fn what_would_change_a_rust_value_is_refused() {
    let record = |name: &str, fields: [&str; 2], dtype| {
        let field = |name: &str| Field {
            name: name.into(),
            element: Element::Number(dtype),
            shape: Vec::new(),
        };
        let record = Record { name: name.into(), fields: fields.map(field).into() };
        (name.to_owned(), Definition::Type(Element::Record(record)))
    };
    let constant = |name: &str, value| (name.to_owned(), Definition::Constant(value));
    let int = |value| Constant::Plain(Literal::Int(value));
    let items = vec![
        record("A", ["x", "y"], F32),
        record("Swapped", ["y", "x"], F32),
        record("Whole", ["x", "y"], I32),
        constant("SWAPPED", Constant::Record(vec![("y".into(), int(1)), ("x".into(), int(2))])),
        constant("BIG", int(u64::MAX.into())),
    ];
    for (text, expected) in [
        ("cuda.local.array(1, A)[0] = Swapped(1, 2)", "fields (y, x) can't be stored"),
        ("cuda.local.array(1, A)[0] = SWAPPED", "fields (y, x) can't be stored"),
        ("r = A(1, 2) if cuda.grid(1) else Whole(1, 2); print(r.x)", "their fields differ"),
        ("print(cuda.grid(1) == BIG)", "a kernel's `usize` is an int64"),
    ] {
        let outcome = compile(&Request {
            name: "k".into(),
            params: Vec::new(),
            body: Body::Inline {
                text: text.into(),
                file: "k.rs".into(),
                folder: ".".into(),
                line: 1,
            },
            root: ".".into(),
            consts: Vec::new(),
            generics: Vec::new(),
            same: Vec::new(),
            options: Options { items: items.clone(), ..Options::default() },
        });
        let errors = Vec::from_iter(outcome.errors.iter().map(|error| &error.full));
        assert!(matches!(errors[..], [only] if only.contains(expected)), "{text}\n{errors:#?}");
    }
}
