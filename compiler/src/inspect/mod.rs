//! What the `chalco` command asks of the compiler, beyond compiling.

mod explain;
mod infer;
mod launch;

use std::path::Path;

pub use self::explain::{Check, Excerpt, Explanation, Line, Version};
pub use self::launch::{Argument, Launch};
use crate::{Dtype, Literal, Message, Param, Request, guarded};

/// A kernel of a Python module.
#[derive(Clone, Debug)]
pub struct Listed {
    /// What the attribute's `name` calls it.
    pub name: String,
    /// The line that defines it.
    pub line: u32,
    /// Present if it is a function under `vectorize`, and so a map.
    pub map: Option<MapTypes>,
}

/// The types in a map's first signature. Those that it lacks are `None`.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct MapTypes {
    pub params: Vec<(String, Option<Dtype>)>,
    pub result: Option<Dtype>,
}

/// The kernels of a Python module.
#[derive(Debug)]
pub struct Contents {
    /// In the order of the text.
    pub kernels: Vec<Listed>,
    /// Whether it is Triton's, and its imports can't all be followed.
    pub needs_lazy_imports: bool,
}

/// The types of numbers that are only known to be floats or integers. By default they have 64 bits,
/// and 32 in a tile kernel.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Defaults {
    pub float: Option<Dtype>,
    pub int: Option<Dtype>,
}

/// Types for a kernel's parameters, and what the compiler says to them.
#[derive(Debug)]
pub struct Inferred {
    /// The parameters, under their Python names.
    pub params: Vec<Param>,
    /// For each parameter, what about its type is a guess.
    pub guesses: Vec<Option<&'static str>>,
    /// The guessed values of a tile kernel's constants.
    pub consts: Vec<(String, Literal)>,
    /// The guessed values that its heuristics may give.
    pub lists: Vec<(String, Vec<Literal>)>,
    /// Whether the option of this name is a guess too, which only the caller can tell.
    pub lazy_imports: bool,
    /// Whether some of the doubts are about names that have no value at build time.
    pub needs_values: bool,
    /// The errors that no guess has a bearing on.
    pub errors: Vec<Message>,
    /// The errors that may be due to a wrong guess.
    pub doubts: Vec<Message>,
    /// The warnings that no guess has a bearing on.
    pub warnings: Vec<Message>,
}

/// Does `work`, in which consecutive requests about one module mostly evaluate it only once.
pub fn sharing_modules<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Vec<Message>> {
    guarded(|| crate::front::consteval::sharing_modules(work))
}

/// The kernels of the module at `path`. The request gives the root and the constants.
pub fn kernels(request: &Request, path: &Path) -> Result<Contents, Vec<Message>> {
    guarded(|| infer::kernels(request, path))?
}

/// Finds types for a request that has no parameters. It fails if the kernel can't be found.
pub fn infer(request: &Request, defaults: Defaults) -> Result<Inferred, Vec<Message>> {
    guarded(|| infer::infer(request, defaults))?
}

/// Whether a kernel fails only for want of values that `consts` or a factory's call may give.
pub fn lacks_only_values(request: &Request) -> bool {
    guarded(|| infer::lacks_only_values(request)).unwrap_or(false)
}

/// Says what the compiler makes of each line of a kernel, and which conditions `launch` misses.
/// `choose` picks one of its configurations by their names.
pub fn explain(
    request: &Request,
    launch: Option<&Launch>,
    choose: &(dyn Fn(&[String]) -> usize + Sync),
) -> Result<Explanation, Vec<Message>> {
    guarded(|| explain::explain(request, launch, choose))?
}
