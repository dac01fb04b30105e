//! A kernel as text, and how it expects to be launched.

use std::fmt;

use chalco_compiler::interpreter::Build;
use chalco_compiler::{Body, Dtype, Element, Options, Param, ParamType, Promotion, Request};

use crate::numbers::{TYPES, spelling};

/// A kernel. Its launches are built round a number of rows and of columns: `n` and most 1-D arrays
/// go by the rows, `m`, `w` and `h` by the columns, and 2-D arrays by both.
pub struct Program {
    pub(crate) params: Vec<Parameter>,
    pub(crate) body: String,
    pub(crate) promotion: Promotion,
    pub(crate) threads: Threads,
}

/// How a kernel spreads its threads over the rows and columns.
#[derive(Clone, Copy)]
pub(crate) struct Threads {
    /// Whether the grid's y axis covers the columns.
    pub planar: bool,
    pub rows_each: u64,
    /// The threads of a block along x, if the kernel depends on that.
    pub block: Option<u64>,
    /// The dynamic shared memory that it wants for each of them.
    pub shared_bytes: u64,
}

#[derive(Clone)]
pub(crate) struct Parameter {
    pub name: String,
    pub element: Element,
    /// 0 for a scalar.
    pub rank: usize,
    pub strided: bool,
    pub mutable: bool,
}

impl Threads {
    pub const ONE_A_ROW: Self = Self { planar: false, rows_each: 1, block: None, shared_bytes: 0 };
}

impl Program {
    /// A kernel with a thread for each row, from parameters in Rust and a body in Python.
    ///
    /// # Panics
    /// If a parameter is not a number, a slice or an `Array<T,N>` (with no space inside).
    pub fn new(signature: &str, body: &str) -> Self {
        let parameter =
            |text| Parameter::parse(text).unwrap_or_else(|| panic!("can't read {text}"));
        let params = signature.split(", ").map(parameter).collect();
        Self { params, body: body.into(), promotion: Promotion::Weak, threads: Threads::ONE_A_ROW }
    }

    /// Compiles it with each pass validated, and with no fused multiply-add.
    ///
    /// # Errors
    /// The compiler's messages, or its panic's.
    pub fn build(&self) -> Result<Build, String> {
        build(&self.request())
    }

    pub(crate) fn request(&self) -> Request {
        Request {
            name: "kernel".into(),
            params: self.params.iter().map(Parameter::declared).collect(),
            body: Body::Inline {
                text: self.body.clone(),
                file: "kernel".into(),
                folder: ".".into(),
                line: 1,
            },
            root: ".".into(),
            consts: Vec::new(),
            generics: Vec::new(),
            same: Vec::new(),
            options: Options {
                promotion: Some(self.promotion),
                no_fma: true,
                mirror: true,
                ..Options::default()
            },
        }
    }
}

/// Makes an error of a panic.
pub(crate) fn build(request: &Request) -> Result<Build, String> {
    caught(|| Build::new(request))
}

/// Makes an error of the compiler's panic.
pub(crate) fn caught<T>(
    compile: impl FnOnce() -> Result<T, String> + std::panic::UnwindSafe,
) -> Result<T, String> {
    std::panic::catch_unwind(compile).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        Err(format!("the compiler panicked: {cause}"))
    })
}

impl Parameter {
    fn parse(text: &str) -> Option<Self> {
        let (name, ty) = text.split_once(": ")?;
        let mut words = ty.split(|c: char| !c.is_alphanumeric());
        let dtype = words.find_map(|word| TYPES.iter().find(|row| row.rust == word))?.dtype;
        let strided = ty.contains("Array");
        let rank = if strided { words.next()?.parse().ok()? } else { ty.contains('[').into() };
        Some(Self {
            name: name.into(),
            element: Element::Number(dtype),
            rank,
            strided,
            mutable: ty.starts_with("&mut"),
        })
    }

    /// The type of a scalar, or of a plain array's elements.
    pub fn dtype(&self) -> Dtype {
        self.parts()[0].1
    }

    /// The real numbers in an element, each with its offset in bytes.
    pub fn parts(&self) -> Vec<(u64, Dtype)> {
        parts(&self.element)
    }

    /// The type of the number that starts at this byte of an array.
    pub fn dtype_at(&self, byte: i64) -> Dtype {
        let offset = byte.rem_euclid(self.element.size() as i64) as u64;
        self.parts().into_iter().find(|part| part.0 == offset).expect("a number starts there").1
    }

    fn declared(&self) -> Param {
        let (element, &Self { rank, mutable, .. }) = (self.element.clone(), self);
        let ty = match (rank, self.strided) {
            (0, _) => ParamType::Value(element),
            (_, false) => ParamType::Slice { element, mutable },
            (_, true) => ParamType::Array { element, rank, mutable },
        };
        Param { name: self.name.clone(), ty }
    }
}

fn parts(element: &Element) -> Vec<(u64, Dtype)> {
    match element {
        Element::Number(Dtype::C64) => vec![(0, Dtype::F32), (4, Dtype::F32)],
        Element::Number(Dtype::C128) => vec![(0, Dtype::F64), (8, Dtype::F64)],
        Element::Number(dtype) => vec![(0, *dtype)],
        Element::Vector(_) => unreachable!("no parameter is generated with this type"),
        Element::Record(record) => Vec::from_iter(record.layout().flat_map(|(field, start)| {
            let items = (0..field.shape.iter().product())
                .map(move |at: u64| start + at * field.element.size());
            items.flat_map(|item| {
                parts(&field.element).into_iter().map(move |it| (item + it.0, it.1))
            })
        })),
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.parts().iter().map(|part| spelling(part.1).rust).collect();
        let (name, ty) = (&self.name, parts.join("+"));
        let borrow = if self.mutable { "&mut " } else { "&" };
        match (self.rank, self.strided) {
            (0, _) => write!(f, "{name}: {ty}"),
            (_, false) => write!(f, "{name}: {borrow}[{ty}]"),
            (rank, true) => write!(f, "{name}: {borrow}Array<{ty},{rank}>"),
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let params: Vec<_> = self.params.iter().map(Parameter::to_string).collect();
        write!(f, "# {}\n# promotion: {:?}\n{}", params.join(", "), self.promotion, self.body)
    }
}
