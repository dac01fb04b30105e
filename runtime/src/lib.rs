//! GPU kernels written in Python inside Rust.

mod abi;

/// What generated code calls. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::abi::*;
}
