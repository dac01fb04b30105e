//! What the compiler is asked to build: one instance of one kernel.

use std::path::PathBuf;

use crate::items::Definition;
pub use crate::types::*;

/// One instance of a kernel.
#[derive(Clone, Debug)]
pub struct Request {
    /// The Rust function's name.
    pub name: String,
    /// The Rust function's parameters, with generics replaced.
    pub params: Vec<Param>,
    /// The Python code.
    pub body: Body,
    /// The folder that file names are relative to.
    pub root: PathBuf,
    /// Values for Python names, which may be dotted: `consts(..)` and the instance's generics.
    pub consts: Vec<(String, Literal)>,
    /// The names in `consts` that are generics, which the Python code need not use.
    pub generics: Vec<String>,
    /// Pairs of a Python parameter that the Rust signature leaves out, and the Rust parameter
    /// that it stands for.
    pub same: Vec<(String, String)>,
    /// The remaining options.
    pub options: Options,
}

/// Where a kernel's Python code is.
#[derive(Clone, Debug)]
pub enum Body {
    /// Statements inside a Rust file.
    Inline {
        /// The text, with its indentation.
        text: String,
        /// The Rust file, as messages should name it.
        file: String,
        /// The folder of the Rust file, where imports are looked up.
        folder: PathBuf,
        /// The line on which `text` starts.
        line: u32,
    },
    /// A function of a Python module.
    File {
        /// The module, relative to [`Request::root`].
        path: PathBuf,
        /// A name in the module, or an expression such as `make_kernel(32)`.
        name: String,
    },
}

/// A value given in the attribute.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Literal {
    None,
    Bool(bool),
    Int(i128),
    Float(f64),
    Str(String),
    Type(Dtype),
    Tuple(Vec<Literal>),
    /// A Python expression, evaluated in the kernel's module.
    Python(String),
}

/// The attribute's switches.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `None` chooses by the body's kind and imports.
    pub promotion: Option<Promotion>,
    /// Allows approximate f32 division, roots and elementary functions.
    pub fastmath: bool,
    /// Keeps multiplications and additions apart.
    pub no_fma: bool,
    /// Also derives the kernel's adjoint and tangent. A thread may save this many values of each type in loops.
    pub differentiable: Option<u32>,
    /// Leaves out the bounds checks.
    pub unchecked: bool,
    /// Makes the CPU run the very versions that the GPU runs, to test the passes without one. A tile
    /// kernel gets a version with a producer wherever it can, and one without too.
    pub mirror: bool,
    /// Proves nothing about bounds, so that the benchmarks can measure the checks.
    pub keep_checks: bool,
    /// Also prints the IR, which a build has no use for.
    pub print_ir: bool,
    /// Reads a module of the project only when a name from it is used.
    pub lazy_imports: bool,
    /// The warps of a tile kernel's program.
    pub num_warps: Option<u32>,
    /// The iterations that a tile kernel's loop has loads in flight for.
    pub num_stages: Option<u32>,
    /// The values that a name may have, among which tuning or a heuristic chooses.
    pub lists: Vec<(String, Vec<Literal>)>,
    /// The names in `lists` that are tuned.
    pub tuned: Vec<String>,
    /// A Python expression for the programs or threads of a launch.
    pub grid: Option<String>,
    /// The most threads of a block, and the blocks that a multiprocessor should hold.
    pub launch_bounds: Option<(u32, Option<u32>)>,
    /// The most registers of a thread.
    pub max_registers: Option<u32>,
    /// The names that the Rust module defines, and then the kernel's generics that are not `consts`.
    pub items: Vec<(String, Definition)>,
    /// The Python code is the function of a `#[gpu_map]`, and this kernel calls it.
    pub map: Option<MapKernel>,
}

/// A kernel of `library/maps.py`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapKernel {
    /// It takes an operand for each of the function's parameters, and then the target.
    Apply,
    /// It takes an array and the target, under the names of the function's two parameters.
    Fold,
}

/// How operands of different types combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promotion {
    /// Python numbers take the other operand's type, as in NumPy 2.
    Weak,
    /// Numba's rules.
    Numba,
    /// Triton's rules, which are those of tile kernels and of no others.
    Triton,
}

/// A parameter of the Rust function.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Param {
    pub name: String,
    pub ty: ParamType,
}

/// As Python would write it, but with no spaces or quotes.
impl std::fmt::Display for Literal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::None => f.write_str("None"),
            Self::Bool(value) => f.write_str(if *value { "True" } else { "False" }),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Str(text) | Self::Python(text) => f.write_str(text),
            Self::Type(dtype) => f.write_str(dtype.name()),
            Self::Tuple(items) => {
                write!(f, "({})", Vec::from_iter(items.iter().map(Self::to_string)).join(","))
            }
        }
    }
}
