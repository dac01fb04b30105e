//! What the compiler says of a kernel's source. To accept a change, run with `INSTA_UPDATE=always`.
//!
//! Outside `suspect.py`, each Python function here whose first parameters are `x, y` has a
//! mistake. All are compiled for `(x: &[f32], y: &mut [f32], table: &mut Array<i32, 2>, n: i64)`.

mod habits;
mod numpy_types;
mod saved_files;

use std::fs;
use std::path::Path;

use chalco_compiler::{
    Body, Dtype, Element, Field, Options, Outcome, Param, ParamType, Promotion, Record, Request,
};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sources");

fn compile(folder: &Path, file: &str, name: &str, options: Options) -> Outcome {
    compile_body(folder, Body::File { path: file.into(), name: name.into() }, options)
}

fn compile_body(folder: &Path, body: Body, options: Options) -> Outcome {
    let slice = |mutable| ParamType::Slice { element: Element::Number(Dtype::F32), mutable };
    let table = ParamType::Array { element: Element::Number(Dtype::I32), rank: 2, mutable: true };
    let count = ParamType::Value(Element::Number(Dtype::I64));
    let params = [("x", slice(false)), ("y", slice(true)), ("table", table), ("n", count)];
    compile_for(&params, folder, body, options)
}

fn inline(text: &str) -> Body {
    Body::Inline { text: text.into(), file: "kernel.rs".into(), folder: FOLDER.into(), line: 1 }
}

fn compile_for(
    params: &[(&str, ParamType)],
    folder: &Path,
    body: Body,
    options: Options,
) -> Outcome {
    chalco_compiler::compile(&Request {
        name: "kernel".into(),
        params: params.iter().cloned().map(|(name, ty)| Param { name: name.into(), ty }).collect(),
        body,
        root: folder.into(),
        consts: Vec::new(),
        generics: Vec::new(),
        same: Vec::new(),
        options,
    })
}

/// The errors of each kernel in the file, all of which must be refused.
fn errors(file: &str) -> String {
    let source = fs::read_to_string(Path::new(FOLDER).join(file)).unwrap();
    let names = source.lines().filter_map(|line| line.strip_prefix("def ")?.split_once("(x, y"));
    let reports = names.map(|(name, _)| {
        let outcome = compile(FOLDER.as_ref(), file, name, Options::default());
        assert!(outcome.kernel.is_none(), "`{name}` was accepted");
        let errors = outcome.errors.iter().map(|error| format!("error: {}\n", error.full));
        format!("== {name}\n{}\n", errors.collect::<String>())
    });
    reports.collect()
}

#[test]
fn mistakes_are_explained() {
    for topic in [
        "annotations",
        "calls",
        "enums",
        "intrinsics",
        "lookalikes",
        "names",
        "operands",
        "rebinding",
        "syntax",
        "tiles",
        "weak",
    ] {
        insta::assert_snapshot!(topic, errors(&format!("{topic}.py")), "errors");
    }
}

#[test]
fn a_record_and_its_arrays_are_not_tuples() {
    let field = Field { name: "v".into(), element: Element::Number(Dtype::F32), shape: vec![3] };
    let record = Element::Record(Record { name: "Body".into(), fields: vec![field] });
    let body = inline(
        "a = p.v + p.v[1:]\nb = bool(p.v[1:] < p.v[:2])\nc = p + p\nd = not p.v\ne = p.v[0] + len(p.v)\np.v[0] = e",
    );
    let outcome =
        compile_for(&[("p", ParamType::Value(record))], FOLDER.as_ref(), body, Options::default());
    let expected = [
        "the shapes (3,) and (2,) don't broadcast",
        "a vector of 2 bool is neither true nor false",
        "`+` can't be used on a record and a record",
        "a vector of 3 float32 is neither true nor false",
        "the record `p` can't be changed in place, since it is an argument, which the caller would not see change",
    ];
    assert_eq!(
        Vec::from_iter(outcome.errors.iter().flat_map(|it| it.full.lines().next())),
        expected
    );
}

fn warnings(name: &str, promotion: Option<Promotion>) -> String {
    let options = Options { promotion, ..Options::default() };
    let outcome = compile(FOLDER.as_ref(), "suspect.py", name, options);
    assert!(outcome.kernel.is_some(), "`{name}` was refused");
    outcome.warnings.iter().map(|warning| format!("warning: {}\n", warning.full)).collect()
}

#[test]
fn likely_mistakes_are_warned_of() {
    let names = ["literals", "accumulator", "extreme", "join", "barrier_that_is_not_called"];
    let reports = names.map(|name| format!("== {name}\n{}", warnings(name, None)));
    insta::assert_snapshot!("suspect", reports.join("\n"), "warnings");
}

#[test]
fn float64_that_was_asked_for_is_not_warned_of() {
    assert_eq!(warnings("deliberate", None), "");
    assert_eq!(warnings("literals", Some(Promotion::Numba)), "");
    assert_eq!(warnings("literals", Some(Promotion::Weak)), "");
}
