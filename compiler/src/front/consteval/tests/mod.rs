//! Modules are written to a temporary folder, and their names read as a kernel would.

mod entry;
mod imports;
mod soundness;
mod staleness;
mod triton;
mod values;

use tempfile::TempDir;

use super::{Entry, Evaluator, Object, dtype};
use crate::diagnostic::Diagnostic;
use crate::request::{Body, Element, Literal, Options, Request};
use crate::source::Span;

const PRELUDE: &str = "import math, cmath, sys, operator, functools, enum, collections, typing, \
    missing\nimport numpy as np, numba as nb\nfrom numba import cuda\n";

struct Project {
    evaluator: Evaluator,
    folder: TempDir,
}

impl Project {
    /// The kernel is `name` in the first file.
    fn new(files: &[(&str, &str)], name: &str, consts: &[(&str, Literal)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (path, text) in files {
            let path = folder.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let request = Request {
            name: "kernel".into(),
            params: Vec::new(),
            body: Body::File { path: files[0].0.into(), name: name.into() },
            root: folder.path().into(),
            consts: consts.iter().map(|(name, value)| (name.to_string(), value.clone())).collect(),
            generics: Vec::new(),
            same: Vec::new(),
            options: Options::default(),
        };
        Self { evaluator: Evaluator::new(&request), folder }
    }

    /// The kernel is a function that is made after the first file has run.
    fn of(files: &[(&str, &str)], consts: &[(&str, Literal)]) -> Self {
        Self::new(files, "lambda: 0", consts)
    }

    fn script(code: &str) -> Self {
        Self::of(&[("main.py", &format!("{PRELUDE}{code}"))], &[])
    }

    fn entry(&mut self) -> Entry {
        self.evaluator.kernel().unwrap_or_else(|errors| panic!("{}", self.text(&errors[0])))
    }

    fn text(&self, error: &Diagnostic) -> String {
        error.render(&self.evaluator.sources, false).full
    }

    /// What the kernel gets for a dotted name.
    fn object(&mut self, dotted: &str) -> Result<Object, String> {
        let (scope, span) = (self.entry().function.scope.clone(), Span::default());
        let mut parts = dotted.split('.');
        let first = self.evaluator.lookup(&scope, parts.next().unwrap(), span);
        let first = first.map_err(|error| self.text(&error))?.ok_or("undefined")?;
        let value =
            parts.try_fold(first, |owner, name| self.evaluator.attribute(&owner, name, span));
        value.map_err(|error| self.text(&error))
    }

    #[track_caller]
    fn value(&mut self, dotted: &str) -> String {
        self.object(dotted).map_or_else(|error| error, |value| show(&value))
    }

    #[track_caller]
    fn error(&mut self, dotted: &str) -> String {
        self.object(dotted).map(|value| show(&value)).unwrap_err()
    }
}

fn show(object: &Object) -> String {
    let all = |items: &[Object]| items.iter().map(show).collect::<Vec<_>>().join(", ");
    match &object.unspelled() {
        Object::None => "None".into(),
        Object::Bool(value) => if *value { "True" } else { "False" }.into(),
        Object::Int(value) => value.to_string(),
        Object::Float(value) => format!("{value:?}"),
        Object::Complex(real, imag) => format!("complex({real:?}, {imag:?})"),
        Object::Typed(dtype, value) => format!("{}({})", dtype::name(*dtype), show(value)),
        Object::Str(text) => format!("'{text}'"),
        Object::Tuple(items) | Object::NamedTuple(_, items) => format!("({})", all(items)),
        Object::List(items) => format!("[{}]", all(&items.borrow())),
        Object::Table(table) => {
            let table = table.borrow();
            format!(
                "{}{:?} {}",
                dtype::name(table.dtype),
                table.shape,
                all(table.values().unwrap())
            )
        }
        Object::Type(Element::Number(dtype)) => dtype::name(*dtype).into(),
        Object::Type(record) => format!("record of {} bytes", record.size()),
        Object::Function(function) => format!("def {}", function.def.name),
        Object::External(path) => path.to_string(),
        Object::Member(member) => show(&member.value),
        other => other.kind().into(),
    }
}

/// Runs `test` on the stack that the compiler has.
fn with_stack(test: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(crate::limits::STACK_BYTES);
    thread.spawn(test).unwrap().join().unwrap();
}
