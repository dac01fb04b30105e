//! A kernel instance, as it lives in a `static`.

use std::sync::Mutex;

#[cfg(feature = "__driver")]
use super::cuda::Loaded;
#[cfg(feature = "__driver")]
use crate::abi::Version;
use crate::abi::bytecode::Bytecode;
use crate::abi::{Code, Derivatives, Geometry};
use crate::profiler::RegisteredString;
use crate::{Error, lock};

/// A kernel's adjoint, and its tangent if it has one, each with the number of its words.
type Derived = &'static [(&'static Kernel, usize)];

/// A kernel's code, and what has been loaded of it on each GPU.
pub struct Kernel {
    pub(crate) code: Code,
    pub(crate) name: RegisteredString,
    pub(crate) bytecode: Option<&'static Bytecode>,
    pub(crate) derivatives: Option<(&'static Derivatives, Derived)>,
    #[cfg(feature = "__driver")]
    pub(crate) loaded: Loaded,
}

impl Kernel {
    /// Loads nothing yet.
    pub const fn new(code: Code) -> Kernel {
        Kernel {
            name: RegisteredString::new(code.name),
            code,
            bytecode: None,
            derivatives: None,
            #[cfg(feature = "__driver")]
            loaded: Loaded::new(),
        }
    }

    /// Lets the sanitizer watch the kernel. The bytecode must do what the code does.
    pub const fn with_bytecode(mut self, bytecode: &'static Bytecode) -> Kernel {
        self.bytecode = Some(bytecode);
        self
    }

    /// Lets the kernel go on a tape.
    pub const fn with_derivatives(
        mut self,
        words: &'static Derivatives,
        kernels: Derived,
    ) -> Kernel {
        self.derivatives = Some((words, kernels));
        self
    }

    /// A version's module for a GPU of this compute capability, and what is true of that module.
    #[cfg(feature = "__driver")]
    pub(crate) fn ptx(
        &self,
        version: usize,
        compute_capability: (usize, usize),
    ) -> (String, Version) {
        let (own, source) = (self.code.versions[version], *lock(&PTX_SOURCE));
        match (source.and_then(|source| source(&self.code, version)), own.ptx(compute_capability)) {
            (Some(ptx), _) => (ptx, Version::plain(&[])),
            (None, ptx) if ptx == own.modules[0].1 => (ptx.into(), own),
            (None, ptx) => (ptx.into(), Version { edits: &[], ..own }),
        }
    }
}

type PtxSource = fn(&Code, usize) -> Option<String>;

static PTX_SOURCE: Mutex<Option<PtxSource>> = Mutex::new(None);

/// Lets `source` replace the PTX for each version of a kernel that is loaded from now on.
///
/// # Safety
/// That PTX must take the same words, and keep to the same memory, as the kernel's own. It is
/// launched with every block, as the CUDA C++ is.
pub unsafe fn set_ptx_source(source: fn(&Code, usize) -> Option<String>) {
    *lock(&PTX_SOURCE) = Some(source);
}

/// The error of a kernel whose macro saw no source text, as happens in an editor.
pub fn not_compiled(name: &'static str) -> Error {
    let reason = format!("kernel '{name}' was not compiled: its macro was given no source text");
    Error::Unsupported { reason }
}

impl Error {
    pub(crate) fn grid_not_resident(code: &Code, geometry: &Geometry) -> Error {
        let Geometry { grid, block, .. } = geometry;
        let reason = format!(
            "it synchronises the whole grid, but {grid:?} blocks of {block:?} threads don't fit \
             on the device at once"
        );
        Error::LaunchShape { kernel: code.name.into(), reason }
    }
}
