//! What the `chalco` command asks of the compiler, beyond compiling.

mod explain;
mod infer;
mod launch;

use std::path::Path;

pub use self::explain::{Check, Excerpt, Explanation, Line, Version};
pub use self::launch::{Argument, Launch};
use crate::{Dtype, Message, Param, Request, guarded};

/// A kernel of a Python module.
#[derive(Clone, Debug)]
pub struct Listed {
    /// What the attribute's `name` calls it.
    pub name: String,
    /// The line that defines it.
    pub line: u32,
}

/// The types of numbers that are only known to be floats or integers.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Defaults {
    pub float: Dtype,
    pub int: Dtype,
}

/// Types for a kernel's parameters, and what the compiler says to them.
#[derive(Debug)]
pub struct Inferred {
    /// The parameters, under their Python names.
    pub params: Vec<Param>,
    /// For each parameter, what about its type is a guess.
    pub guesses: Vec<Option<&'static str>>,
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
pub fn kernels(request: &Request, path: &Path) -> Result<Vec<Listed>, Vec<Message>> {
    guarded(|| infer::kernels(request, path))?
}

/// Finds types for a request that has no parameters. It fails if the kernel can't be found.
pub fn infer(request: &Request, defaults: Defaults) -> Result<Inferred, Vec<Message>> {
    guarded(|| infer::infer(request, defaults))?
}

/// Says what the compiler makes of each line of a kernel, and which conditions `launch` misses.
pub fn explain(request: &Request, launch: Option<&Launch>) -> Result<Explanation, Vec<Message>> {
    guarded(|| explain::explain(request, launch))?
}
