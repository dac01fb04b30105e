//! Compiles a Python kernel to PTX, CUDA C++ and Rust.
//!
//! This crate serves chalco's macro, and its interface may change in any release.

mod back;
mod compiled;
mod diagnostic;
mod front;
mod ir;
mod limits;
mod render;
mod request;
mod source;

pub use compiled::*;
pub use request::*;
