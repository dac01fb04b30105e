//! Compiles kernels from files in a temporary folder.

use chalco_compiler::Dtype::{F32, I64};
use chalco_compiler::{Body, Element, Options, Outcome, Param, ParamType, Request, compile};

/// Compiles `k(x: &mut [f32], grid: &mut Array<i64, 2>, n: i64)` from the first of `files`, and
/// validates the IR after each pass.
pub fn compile_files(files: &[(&str, &str)]) -> Outcome {
    compile_with(files, Options::default())
}

pub fn compile_with(files: &[(&str, &str)], options: Options) -> Outcome {
    let params = [
        ("x", ParamType::Slice { element: Element::Number(F32), mutable: true }),
        ("grid", ParamType::Array { element: Element::Number(I64), rank: 2, mutable: true }),
        ("n", ParamType::Value(Element::Number(I64))),
    ];
    compile_params(files, params, options)
}

pub fn compile_params(
    files: &[(&str, &str)],
    params: [(&str, ParamType); 3],
    options: Options,
) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    compile(&Request {
        name: "k".into(),
        params: params.map(|(name, ty)| Param { name: name.into(), ty }).into(),
        body: Body::File { path: files[0].0.into(), name: "k".into() },
        root: folder.path().into(),
        consts: Vec::new(),
        generics: Vec::new(),
        same: Vec::new(),
        options: Options { mirror: true, print_ir: true, ..options },
    })
}

/// A module with `top` before the kernel, whose statements are `body`.
pub fn module(top: &str, body: &str) -> String {
    module_of("x, grid, n", top, body)
}

pub fn module_of(params: &str, top: &str, body: &str) -> String {
    let body = body.replace('\n', "\n    ");
    format!("import numpy as np\nfrom numba import cuda\n{top}\ndef k({params}):\n    {body}\n")
}
