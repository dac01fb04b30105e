//! From Python text to the IR.

mod host;
mod syntax;
