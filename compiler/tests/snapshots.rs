//! What each printer makes of the kernels in `snapshots.py`.
//!
//! The snapshots are plain texts, which ptxas and nvcc can take. To accept a change, run the tests
//! with `INSTA_UPDATE=always`, and read git's diff.

use chalco_compiler::Dtype::{self, F16, F32, F64, I8, I32, I64, U32};
use chalco_compiler::{Body, Compiled, Element, Options, Param, ParamType, Request, compile};

fn value(dtype: Dtype) -> ParamType {
    ParamType::Value(Element::Number(dtype))
}

fn slice(dtype: Dtype, mutable: bool) -> ParamType {
    ParamType::Slice { element: Element::Number(dtype), mutable }
}

fn kernel(name: &str, params: &[(&str, ParamType)]) -> (String, Compiled) {
    let param = |(name, ty): &(&str, ParamType)| Param { name: (*name).into(), ty: ty.clone() };
    let outcome = compile(&Request {
        name: name.into(),
        params: params.iter().map(param).collect(),
        body: Body::File { path: "tests/snapshots.py".into(), name: name.into() },
        root: env!("CARGO_MANIFEST_DIR").into(),
        consts: Vec::new(),
        generics: Vec::new(),
        same: Vec::new(),
        // A mirrored build keeps the calls of small functions, and gives small tiles a producer.
        options: Options {
            print_ir: true,
            mirror: matches!(name, "calls" | "tiles"),
            ..Options::default()
        },
    });
    let errors: Vec<_> = outcome.errors.into_iter().map(|error| error.full).collect();
    (name.into(), outcome.kernel.unwrap_or_else(|| panic!("{}", errors.join("\n"))))
}

fn kernels() -> [(String, Compiled); 10] {
    let rows = ParamType::Array { element: Element::Number(I32), rank: 2, mutable: false };
    let halves = ParamType::Array { element: Element::Number(F16), rank: 2, mutable: false };
    let numbers = [
        ("a", value(I64)),
        ("b", value(I64)),
        ("x", value(F64)),
        ("y", value(F64)),
        ("ints", slice(I64, true)),
        ("floats", slice(F64, true)),
        ("halves", slice(F16, true)),
    ];
    [
        kernel("saxpy", &[("a", value(F32)), ("x", slice(F32, false)), ("y", slice(F32, true))]),
        kernel("gather", &[("keys", slice(I32, false)), ("x", slice(F32, true))]),
        kernel("numbers", &numbers),
        kernel("rough", &[("x", slice(F32, true))]),
        kernel("search", &[("rows", rows), ("wanted", value(I32)), ("found", slice(I64, true))]),
        kernel("together", &[("x", slice(F32, true)), ("counts", slice(U32, true))]),
        kernel("tensor", &[("a", halves), ("c", slice(F32, true))]),
        kernel("packed", &[("x", slice(I8, false)), ("pairs", slice(U32, true))]),
        kernel("calls", &[("x", slice(F32, true))]),
        kernel(
            "tiles",
            &[
                ("a", slice(F16, false)),
                ("c", slice(F32, true)),
                ("d", slice(F32, true)),
                ("n", value(I32)),
            ],
        ),
    ]
}

#[test]
fn the_printed_texts_are_unchanged() {
    let mut settings = insta::Settings::clone_current();
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let _bound = settings.bind_to_scope();
    for (name, Compiled { versions, cuda, rust, ir, .. }) in kernels() {
        let ptx = versions.iter().map(|version| version.modules[0].1.clone());
        let older = versions.iter().filter_map(|version| version.modules[1..].last());
        let versions = (0..).zip(ptx).map(|(number, text)| (format!("version{number}.ptx"), text));
        let turing = older.map(|(_, text)| ("turing.ptx".into(), text.clone()));
        let versions = versions.chain(turing.take(1));
        let others = [("cuda.cu", cuda), ("rust.rs", rust), ("ir.ir", ir)];
        for (file, text) in versions.chain(others.map(|(file, text)| (file.into(), text))) {
            insta::assert_binary_snapshot!(&format!("{name}-{file}"), text.into_bytes());
        }
    }
}

#[test]
fn the_kernels_use_every_operation() {
    let (_, table) = include_str!("../src/ir/op.rs").split_once("\noperations! {").unwrap();
    let operations: Vec<_> = table.lines().filter_map(|row| row.split('"').nth(1)).collect();
    assert!(operations.contains(&"param") && operations.contains(&"print"));

    let ir: String = kernels().into_iter().map(|(_, compiled)| compiled.ir).collect();
    let is_used = |name: &&str| ir.split([' ', '.', '\n']).any(|word| word == *name);
    let unused: Vec<_> = operations.into_iter().filter(|name| !is_used(name)).collect();
    assert_eq!(unused, ["assigned"], "only the sanitizer's own operation is in no version");
}
