//! The printers: each turns a finished kernel into text.

pub(crate) mod bytecode;
pub(crate) mod cpu;
pub(crate) mod cuda;
pub(crate) mod ptx;
