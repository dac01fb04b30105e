//! Modules and their constants, worked out at build time without running Python.

mod library;
mod object;
mod value;

#[derive(Clone, Debug)]
pub(crate) struct Scope;
