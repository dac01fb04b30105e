//! What the compiler gives back.

use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

pub use chalco_contract::{
    ArrayWords, Edit, Geometry, Input, Replacement, Roles, Target, TensorMap,
};

/// The result of [`compile`](crate::compile).
#[derive(Debug, Default)]
pub struct Outcome {
    /// `None` if there are errors.
    pub kernel: Option<Compiled>,
    /// Every error, in source order.
    pub errors: Vec<Message>,
    /// Every warning, in source order.
    pub warnings: Vec<Message>,
    /// The absolute paths of the Python files that were read, even if there are errors.
    pub files: Vec<PathBuf>,
    /// The paths at which a new file would change what is imported, and the folders in which any would.
    pub absent: Vec<PathBuf>,
}

/// A rendered error or warning.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// The cause, then `file:line:column`, the line with a caret, and any notes and help.
    pub full: String,
    /// Present if it is about an inline body.
    pub inline: Option<Inline>,
}

/// The place of a message in an inline body: the kernel's, or a helper's.
#[derive(Clone, Debug, PartialEq)]
pub struct Inline {
    /// The body's text.
    pub code: String,
    /// The line on which that starts.
    pub line: u32,
    /// Which bytes of it.
    pub bytes: Range<usize>,
    /// The message without its first snippet, for a tool that shows that place itself.
    pub text: String,
}

/// A kernel's printed texts, and what a launch must know.
#[derive(Debug)]
pub struct Compiled {
    /// The entry point's name in the PTX and the CUDA C++.
    pub entry: String,
    /// What a GPU can run, fastest first. The last is right for every launch.
    pub versions: Vec<PrintedVersion>,
    /// CUDA C++ that takes the same arguments.
    pub cuda: String,
    /// Rust items: the functions and the `SITES` of the runtime's description of a kernel.
    pub rust: String,
    /// One more item for that module: `BYTECODE`, which the sanitizer runs.
    pub bytecode: String,
    /// The text form of each version, if [`Options::print_ir`](crate::Options) asks for it.
    pub ir: String,
    /// The bytes of statically sized shared arrays.
    pub static_shared_bytes: u32,
    /// The largest block that the kernel accepts.
    pub max_threads: u32,
    /// Whether the kernel synchronises the whole grid.
    pub cooperative: bool,
    /// Whether it is a map's, and can leave bytes of its target unwritten: at a fault, or as padding.
    pub leaves_gaps: bool,
    /// Whether a launch must give the size of the dynamic shared memory.
    pub has_dynamic_shared: bool,
    /// How many axes a launch of `threads` may have.
    pub axes: RangeInclusive<usize>,
    /// The words with the surplus threads along each axis.
    pub surplus_words: Range<usize>,
    /// How many words a launch has in all.
    pub words: usize,
    /// The words of each argument in order, with tuples taken apart. The runtime fills the rest.
    pub arguments: Vec<Argument>,
    /// Whether it is a tile kernel.
    pub is_tiled: bool,
    /// The constants that were chosen for it, such as `BLOCK=256 num_warps=4`.
    pub configuration: String,
    /// Whether it can go on a tape. `rust` then has `DERIVATIVES` too.
    pub is_differentiable: bool,
    /// Its adjoint and its tangent, if it has them. One that writes no floats has neither.
    pub derived: Vec<Compiled>,
    /// The kernel's other configurations, which take the same arguments.
    pub others: Vec<Compiled>,
}

/// The contents of a [`chalco_contract::Version`].
#[derive(Debug)]
pub struct PrintedVersion {
    /// Such as `proved` or `general`.
    pub name: String,
    /// How many of the launch's blocks each real block does the work of, along each axis.
    pub coarsening: [u32; 3],
    /// Its PTX modules, newest target first.
    pub modules: Vec<(Target, String)>,
    /// What specialises the first of those.
    pub edits: Vec<Edit>,
    /// Whether its warps pass over an argument several times, each on its own.
    pub rereads: bool,
    /// The dynamic shared memory that a tile kernel's program needs.
    pub shared_bytes: u32,
    /// What its copy engine needs.
    pub maps: Vec<TensorMap>,
    /// If its block has a producer.
    pub roles: Option<Roles>,
}

/// Where an argument goes among a launch's words.
#[derive(Clone, Debug)]
pub enum Argument {
    /// In a [`chalco_contract::ArrayWords`].
    Array {
        /// The first of them.
        word: usize,
    },
    /// The word of each of its numbers, and the way from the argument to that number.
    Value(Vec<(usize, Vec<Part>)>),
}

/// A step from a value to a part of it.
#[derive(Clone, Debug)]
pub enum Part {
    /// A record's field.
    Field(String),
    /// An item of a field that is an array.
    Item(usize),
    /// A complex number's real part.
    Real,
    /// A complex number's imaginary part.
    Imag,
}

impl Compiled {
    /// Each version's PTX for the newest GPUs.
    pub fn ptx(&self) -> Vec<&str> {
        self.versions.iter().map(|version| &*version.modules[0].1).collect()
    }
}
