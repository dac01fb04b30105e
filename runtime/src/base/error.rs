//! Everything that can go wrong at run time.

use std::path::PathBuf;
use std::{fmt, io};

use crate::Fault;

/// The result of a call into chalco.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. `Debug` prints what `Display` does, so that `main` can return one.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A kernel raised an exception, such as an `IndexError`.
    #[error(transparent)]
    Fault(Fault),

    /// A device can't be opened: the driver or the GPU is missing, or feature `gpu` is off.
    #[error("{device} is not available: {reason}")]
    #[non_exhaustive]
    Unavailable {
        /// The device that was asked for.
        device: String,
        /// What is missing.
        reason: String,
    },

    /// The driver refused a kernel's PTX.
    #[error("the driver refused the PTX of kernel '{kernel}': {log}")]
    #[non_exhaustive]
    Ptx {
        /// The kernel's name.
        kernel: String,
        /// The driver's own account.
        log: String,
    },

    /// An allocation found no room.
    #[error("out of memory: cannot allocate {bytes} bytes of {memory} memory")]
    #[non_exhaustive]
    OutOfMemory {
        /// The size that was asked for.
        bytes: usize,
        /// The kind that ran out: `device`, `pinned`, `managed`, `temporary` or `host`.
        memory: &'static str,
    },

    /// No array can have this shape.
    #[error("the size of an array of shape {shape:?} with {element_bytes}-byte elements overflows")]
    #[non_exhaustive]
    SizeOverflow {
        /// The shape that was asked for.
        shape: Vec<usize>,
        /// The size of one element.
        element_bytes: usize,
    },

    /// A GPU would refuse this grid, block or amount of shared memory.
    #[error("cannot launch kernel '{kernel}': {reason}")]
    #[non_exhaustive]
    LaunchShape {
        /// The kernel's name.
        kernel: String,
        /// The limit that was passed.
        reason: String,
    },

    /// A launch or a copy was given another device's buffer.
    #[error("{buffer} is on {found}, but is needed on {expected}")]
    #[non_exhaustive]
    WrongDevice {
        /// Which buffer.
        buffer: String,
        /// Its device.
        found: String,
        /// The device of the launch, or of the copy's target.
        expected: String,
    },

    /// An array to be written shares memory with another, or has elements that share an address.
    #[error("{written} is written, but overlaps {other}")]
    #[non_exhaustive]
    Overlap {
        /// The array to be written.
        written: String,
        /// What it overlaps.
        other: String,
    },

    /// An index, range, shape, pointer or value doesn't suit the call.
    #[error("{reason}")]
    #[non_exhaustive]
    Invalid {
        /// What doesn't suit, and why.
        reason: String,
    },

    /// A file can't be read or written, or doesn't hold what was asked for.
    #[error("cannot {action} {}: {reason}", path.display())]
    #[non_exhaustive]
    File {
        /// `load` or `save`.
        action: &'static str,
        /// The file, as it was given.
        path: PathBuf,
        /// The system's error, or else `InvalidData`.
        kind: io::ErrorKind,
        /// What is wrong.
        reason: String,
    },

    /// The device or the build can't do this.
    #[error("{reason}")]
    #[non_exhaustive]
    Unsupported {
        /// What it lacks.
        reason: String,
    },

    /// Any other failure of the CUDA driver, cuBLAS or NCCL.
    #[error("{call} failed: {message}")]
    #[non_exhaustive]
    Driver {
        /// The function.
        call: &'static str,
        /// Its `CUresult`, `cublasStatus_t` or `ncclResult_t`.
        code: u32,
        /// The name and description of that code.
        message: String,
    },
}

impl Error {
    /// An [`Error::Invalid`], for a library of kernels whose argument doesn't suit the call.
    pub fn invalid(reason: impl Into<String>) -> Error {
        Error::Invalid { reason: reason.into() }
    }

    /// An [`Error::Unsupported`], for a library of kernels that can't do something on a device.
    pub fn unsupported(reason: impl Into<String>) -> Error {
        Error::Unsupported { reason: reason.into() }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Returns an [`Error::Invalid`] with a formatted reason unless the condition holds.
macro_rules! require {
    ($condition:expr, $($reason:tt)+) => {
        if !$condition {
            return Err($crate::Error::Invalid { reason: format!($($reason)+) });
        }
    };
}
pub(crate) use require;
